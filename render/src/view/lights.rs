//! Sorts point and spot lights into masks for each column, row and depth slice of a view, so that
//! a pixel visits only those near it (Drobot, "Improved Culling for Tiled and Clustered
//! Rendering", 2017, with the tiles split into their two axes).

use bytemuck::{Pod, Zeroable};
use tierra_core::{
    Light, LightKind, World,
    drawing::Drawn,
    glam::{BVec3, Vec2, Vec3},
};

use super::{
    Shot,
    lamps::{Lamp, TILES_PER_LAYER},
};
use crate::{
    RenderSettings,
    bounds::{Frustum, Sphere},
};

/// Along each of the three axes. As in `lighting.wgsl`.
const SLICES: usize = 32;

/// `Light` in `view.wgsl`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct GpuLight {
    position: Vec3,
    inverse_range_squared: f32,
    color: Vec3,
    cone_scale: f32,
    direction: Vec3,
    cone_offset: f32,
    first_tile: u32,
    tiles: u32,
    lens: f32,
    near: f32,
}

#[derive(Default)]
pub(crate) struct Lights {
    /// The directional lights, with any that casts shadows first, and then the local ones in view.
    pub(super) shown: Vec<GpuLight>,
    pub(super) directional: usize,
    pub(super) masks: Vec<u32>,
    pub(super) words: usize,
    /// Where the slices start, and 1 over their depth.
    pub(super) depths: Vec2,
    /// The direction of the light that casts shadows.
    pub sun: Option<Vec3>,
    local: Vec<(GpuLight, Sphere)>,
    /// Those of them that ask for shadows, by their position there.
    lamps: Vec<(usize, Lamp)>,
    /// The reach, in view space, of each local light in view.
    reaches: Vec<Sphere>,
}

impl Lights {
    pub fn gather(&mut self, world: &World) {
        self.shown.clear();
        self.local.clear();
        self.lamps.clear();
        self.sun = None;
        for chunk in Drawn::of(world).chunks::<Light>() {
            for (entity, light) in chunk.iter().filter(|(entity, _)| world.is_drawn(*entity)) {
                let at = world.drawn_transform(entity).unwrap_or_default();
                let gpu = GpuLight::new(light, at.translation.into(), (-at.z_axis).into());
                if light.kind != LightKind::Directional {
                    let casts = light.shadows && light.range > 0.0 && gpu.color != Vec3::ZERO;
                    self.lamps.extend(casts.then(|| {
                        (self.local.len(), Lamp::new(light, gpu.position, gpu.direction))
                    }));
                    self.local.push((gpu, Sphere { center: gpu.position, radius: light.range }));
                } else if light.shadows && self.sun.is_none() {
                    self.sun = Some(gpu.direction);
                    self.shown.insert(0, gpu);
                } else {
                    self.shown.push(gpu);
                }
            }
        }
        self.directional = self.shown.len();
    }

    /// The most layers of the shadow map that any camera's lamps can need, so that turning it does not resize the map.
    pub fn lamp_layers(&self, settings: &RenderSettings) -> u32 {
        let most = settings.shadowed_lamps as usize;
        let cubes = self.lamps.iter().filter(|(_, lamp)| lamp.tile_count() > 1).count().min(most);
        (5 * cubes + self.lamps.len().min(most)).div_ceil(TILES_PER_LAYER) as u32
    }

    /// Gives `shot` the shadows of the nearest lamps that reach into it.
    pub fn choose_lamps(&mut self, shot: &mut Shot, settings: &RenderSettings) {
        let (frustum, eye, local) = (Frustum::new(&shot.clip_from_world), shot.eye(), &self.local);
        self.lamps
            .sort_unstable_by_key(|&(at, _)| (local[at].1.center.distance(eye).to_bits(), at));
        for &(at, lamp) in self
            .lamps
            .iter()
            .filter(|(at, _)| frustum.touches(local[*at].1))
            .take(settings.shadowed_lamps as usize)
        {
            shot.lamps.push((at, shot.tiles.len(), lamp));
            shot.tiles.extend(lamp.tiles(settings.shadow_map_size));
        }
    }

    /// Keeps the local lights that reach into `shot`, and builds their masks.
    pub(super) fn assign(&mut self, shot: &Shot, settings: &RenderSettings) {
        let (frustum, view_from_world) =
            (Frustum::new(&shot.clip_from_world), shot.world_from_view.inverse());
        self.shown.truncate(self.directional);
        self.reaches.clear();
        for (at, &(mut light, reach)) in
            self.local.iter().enumerate().filter(|(_, it)| it.1.radius > 0.0)
        {
            if let Some((_, first_tile, lamp)) = shot.lamps.iter().find(|lamp| lamp.0 == at) {
                (light.first_tile, light.tiles) = (*first_tile as u32, lamp.tile_count() as u32);
                (light.lens, light.near) = lamp.lens(settings.shadow_map_size);
            }
            let radius = if settings.culling { reach.radius } else { f32::INFINITY };
            if frustum.touches(Sphere { radius, ..reach }) {
                self.shown.push(light);
                self.reaches.push(Sphere {
                    center: view_from_world.transform_point3(reach.center),
                    radius,
                });
            }
        }
        let bounded = self.reaches.iter().filter(|reach| reach.radius.is_finite());
        let farthest =
            bounded.clone().map(|reach| reach.radius - reach.center.z).fold(f32::MIN, f32::max);
        let nearest = bounded.map(|reach| -reach.radius - reach.center.z).fold(f32::MAX, f32::min);
        let nearest = nearest.max(shot.camera.near);
        self.depths = if nearest < farthest {
            Vec2::new(nearest, 1.0 / (farthest - nearest))
        } else {
            Vec2::ZERO
        };

        self.words = self.reaches.len().div_ceil(32);
        self.masks.clear();
        self.masks.resize(3 * SLICES * self.words, 0);
        for (index, &reach) in self.reaches.iter().enumerate() {
            let (least, most) = extent(shot, reach, self.depths);
            // The margin covers the shader's rounding, and sampling off a pixel's centre.
            let slice =
                |at: f32, margin: f32| ((at * SLICES as f32 + margin) as usize).min(SLICES - 1);
            for axis in 0..3 {
                for slice in slice(least[axis], -0.1)..=slice(most[axis], 0.1) {
                    self.masks[(axis * SLICES + slice) * self.words + index / 32] |=
                        1 << (index % 32);
                }
            }
        }
    }
}

/// The box around a sphere in view space, in fractions of the viewport and of the depth slices.
fn extent(shot: &Shot, Sphere { center, radius }: Sphere, depths: Vec2) -> (Vec3, Vec3) {
    if radius.is_infinite() {
        return (Vec3::ZERO, Vec3::ONE);
    }
    let corners = (0..8).map(|bits: u8| {
        let high = BVec3::new(bits & 1 != 0, bits & 2 != 0, bits & 4 != 0);
        let mut corner = Vec3::select(high, center + radius, center - radius);
        corner.z = corner.z.min(-shot.camera.near);
        let clip = shot.clip_from_view.project_point3(corner);
        let depth = ((-corner.z - depths.x) * depths.y).max(0.0).sqrt();
        Vec3::new(0.5 + 0.5 * clip.x, 0.5 - 0.5 * clip.y, depth)
    });
    corners.fold((Vec3::MAX, Vec3::MIN), |(least, most), at| (least.min(at), most.max(at)))
}

impl GpuLight {
    fn new(light: &Light, position: Vec3, direction: Vec3) -> Self {
        let (inner, outer) = (light.inner_angle.cos(), light.outer_angle.cos());
        let spot = light.kind == LightKind::Spot;
        let cone_scale = if spot { 1.0 / (inner - outer).max(0.001) } else { 0.0 };
        Self {
            position,
            inverse_range_squared: light.range.powi(-2),
            color: Vec3::new(light.color.r, light.color.g, light.color.b) * light.intensity,
            cone_scale,
            direction: direction.normalize_or(Vec3::NEG_Z),
            cone_offset: if spot { -outer * cone_scale } else { 1.0 },
            ..Self::zeroed()
        }
    }
}
