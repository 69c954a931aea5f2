use super::{
    common::{Handle, Layers, Vec2, Vec3},
    layout::{Frozen, Layout, frozen},
};

frozen! {
    struct Color { r: f32, g: f32, b: f32, a: f32 }

    pub struct Graphic {
        shape: Shape,
        material: Option<Handle>,
        skin: Option<Handle>,
        tint: Color,
        layers: Layers,
        casts_shadow: bool,
    }
    enum Shape { Mesh(Handle), Sprite(Handle) }

    pub struct Light {
        kind: LightKind,
        color: Color,
        intensity: f32,
        range: f32,
        inner_angle: f32,
        outer_angle: f32,
        shadows: bool,
    }
    enum LightKind { Directional, Point, Spot }

    pub struct Camera {
        projection: Projection,
        vertical_fov: f32,
        height: f32,
        near: f32,
        far: f32,
        active: bool,
        viewport: Rect,
        layers: Layers,
        order: i32,
        target: Option<Handle>,
    }
    enum Projection { Perspective, Orthographic }
    struct Rect { origin: Vec2, size: Vec2 }

    pub struct Environment {
        background: Background,
        sky: Sky,
        sky_intensity: f32,
        ambient: Color,
        fog_color: Color,
        fog_density: f32,
        exposure: f32,
        tone_mapping: ToneMapping,
        shadow_distance: f32,
    }
    enum Background { Sky, Color(Color), Keep }
    enum Sky { Gradient { zenith: Color, horizon: Color, ground: Color }, Image(Handle) }
    enum ToneMapping { None, Neutral, Filmic }

    pub struct Bounds { local: Aabb, layers: Layers, pickable: bool }
    struct Aabb { min: Vec3, max: Vec3 }
}
