use std::f32::consts::PI;

use smallvec::SmallVec;
use tierra_core::{
    Background, Camera, Entity, Environment, Projection, ToneMapping, World,
    glam::{Affine3A, Mat4, UVec2, Vec2, Vec3},
};

use super::{
    cascades::{self, Cascade},
    lamps::{Lamp, TILES_PER_LAYER, Tile},
};
use crate::{
    Bloom, RenderError, RenderSettings, Target,
    bounds::Frustum,
    context::LIGHT_FORMAT,
    resources::Output,
    sight::{MOST_CASCADES, Sight},
};

/// One camera's picture in this frame.
pub(crate) struct Shot {
    pub entity: Entity,
    pub camera: Camera,
    pub environment: Environment,
    pub target: wgpu::TextureView,
    pub output: Output,
    /// The viewport in pixels.
    pub origin: UVec2,
    pub size: UVec2,
    /// Whether it is drawn straight into the target. If not, it is drawn aside and copied, which
    /// spares the rest of the target and lets a camera see the texture that it draws to.
    pub direct: bool,
    pub world_from_view: Affine3A,
    pub clip_from_view: Mat4,
    pub clip_from_world: Mat4,
    pub cascades: [Option<Cascade>; MOST_CASCADES],
    /// The local lights that cast shadows in it: each one's position among all, and that of its first tile.
    pub(super) lamps: SmallVec<[(usize, usize, Lamp); 4]>,
    pub tiles: SmallVec<[Tile; 24]>,
    pub bloom: Option<Bloom>,
    /// Whether the scene has any, which is known only once that has been followed.
    pub has_glass: bool,
}

impl Shot {
    /// `None` if the viewport has no pixels.
    pub fn new(
        world: &World,
        (entity, camera): (Entity, &Camera),
        target: &Target,
        settings: &RenderSettings,
        sun: Option<Vec3>,
    ) -> Result<Option<Self>, RenderError> {
        let Some(view) = &target.view else { return Ok(None) };
        let full = UVec2::from(target.size());
        let pixel = |at: Vec2| (at * full.as_vec2()).round().as_uvec2().min(full);
        let origin = pixel(camera.viewport.origin);
        let size = pixel(camera.viewport.origin + camera.viewport.size).saturating_sub(origin);
        if size.min_element() == 0 {
            return Ok(None);
        }
        if let Some(cause) = projection_fault(camera) {
            return Err(RenderError::Camera { entity, cause });
        }

        let environment = world.get::<Environment>(entity).copied().unwrap_or_default();
        let world_from_view =
            Camera::world_from_view(&world.drawn_transform(entity).unwrap_or_default());
        let clip_from_view = camera.clip_from_view(size.x as f32 / size.y as f32);
        let keeps = environment.background == Background::Keep;
        let mut shot = Self {
            entity,
            camera: *camera,
            environment,
            target: view.clone(),
            output: Output { format: target.format(), samples: if settings.msaa { 4 } else { 1 } },
            origin,
            size,
            direct: size == full && !keeps && camera.target.is_none(),
            world_from_view,
            clip_from_view,
            clip_from_world: clip_from_view * world_from_view.inverse(),
            cascades: [None; MOST_CASCADES],
            lamps: SmallVec::new(),
            tiles: SmallVec::new(),
            bloom: world.get::<Bloom>(entity).copied().filter(|it| it.intensity > 0.0),
            has_glass: false,
        };
        if let Some(direction) = sun {
            let reach = environment.shadow_distance;
            let depths = camera.near.max(-reach)..camera.far.min(reach);
            shot.cascades =
                cascades::fit(&world_from_view, &clip_from_view, depths, direction, settings);
        }
        Ok(Some(shot))
    }

    pub fn eye(&self) -> Vec3 {
        self.world_from_view.translation.into()
    }

    pub fn forward(&self) -> Vec3 {
        (-self.world_from_view.z_axis).into()
    }

    pub fn is_perspective(&self) -> bool {
        self.camera.projection == Projection::Perspective
    }

    /// Whether the target shows the values that it is given without a transfer function.
    pub fn encodes_srgb(&self) -> bool {
        !self.output.format.is_srgb() && self.output.format != wgpu::TextureFormat::Rgba16Float
    }

    /// Whether the scene is drawn as light, and then developed. If not, it goes straight into the picture.
    pub fn has_film(&self) -> bool {
        self.environment.tone_mapping != ToneMapping::None || self.bloom.is_some() || self.has_glass
    }

    /// What the scene is drawn into.
    pub fn scene_output(&self) -> Output {
        if self.has_film() { Output { format: LIGHT_FORMAT, ..self.output } } else { self.output }
    }

    /// One for each layer of its lamps' tiles, which are culled as the cascades of a camera that sees nothing.
    pub fn lamp_sights(&self, own: Sight, reach: f32) -> impl ExactSizeIterator<Item = Sight> {
        self.tiles.chunks(TILES_PER_LAYER).map(move |tiles| {
            let mut frusta = [Frustum::NOTHING; MOST_CASCADES + 1];
            for (frustum, tile) in frusta.iter_mut().zip(tiles) {
                *frustum =
                    if own.culls { tile.frustum.widened(reach) } else { Frustum::EVERYTHING };
            }
            Sight { frusta, cascades: tiles.len(), ..own }
        })
    }

    /// `reach` is how far a shader may move a vertex out of its bounds.
    pub fn sight(&self, settings: &RenderSettings, reach: f32) -> Sight {
        let mut frusta = [Frustum::EVERYTHING; MOST_CASCADES + 1];
        let shadows = self
            .cascades
            .iter()
            .flatten()
            .map(|it| Frustum::new(&it.clip_from_world).without_near_plane());
        // A point or a line can show from just beyond the edge.
        let margin =
            Mat4::from_scale((self.size.as_vec2() / (self.size + 2).as_vec2()).extend(1.0));
        let all = shadows
            .chain([Frustum::new(&(margin * self.clip_from_world))])
            .filter(|_| settings.culling);
        frusta.iter_mut().zip(all).for_each(|(frustum, own)| *frustum = own.widened(reach));
        let (across, up) = (self.clip_from_view.x_axis.x, self.clip_from_view.y_axis.y);
        Sight {
            frusta,
            cascades: self.cascades.iter().flatten().count(),
            layers: self.camera.layers,
            eye: self.eye(),
            forward: self.forward(),
            unit_coverage: PI / 4.0 * across * up,
            unit_error: 2.0 * settings.lod_pixels as f32 / (up * self.size.y as f32),
            perspective: self.is_perspective(),
            culls: settings.culling,
        }
    }
}

fn projection_fault(camera: &Camera) -> Option<&'static str> {
    let positive = |value: f32| value > 0.0 && value.is_finite();
    let mut rules = match camera.projection {
        Projection::Perspective => [
            (
                positive(camera.vertical_fov) && camera.vertical_fov < PI,
                "its vertical_fov is not between 0 and π radians",
            ),
            (positive(camera.near), "its near distance is not above 0"),
            (camera.far > camera.near, "its far distance is not beyond its near one"),
        ],
        _ => [
            (positive(camera.height), "its height is not above 0"),
            (camera.far.is_finite(), "it is orthographic, and its far distance is not finite"),
            (positive(camera.far - camera.near), "its far distance is not beyond its near one"),
        ],
    }
    .into_iter();
    rules.find(|(holds, _)| !holds).map(|(_, cause)| cause)
}
