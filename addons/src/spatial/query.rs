use std::{fmt, marker::PhantomData, ops::ControlFlow, sync::Arc};

use fearless_simd::{Level, dispatch};
use glam::Vec3;
use serde::{Deserialize, Serialize};

use super::{
    Bounds, Frustum, Matches, Ray, Volume,
    index::{Place, Trees},
    probe::{Limit, Probe, Slabs},
    tracker::updated_trees,
    tree::WIDTH,
    volume::Placement,
};
use tierra_core::{Aabb, Entity, Layers, World, addon::bits, jobs::Pool};

/// Where a ray met an entity.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Hit {
    /// The entity.
    pub entity: Entity,
    /// From the ray's origin.
    pub distance: f32,
    /// In world space.
    pub point: Vec3,
}

/// Finds entities by the world box around their [`Bounds`], or, as `Spatial<Graphic>`, around their
/// graphic. It is an argument of a system, or comes from [`spatial`](crate::spatial::WorldSpatial::spatial).
///
/// It holds the boxes as they were when the system began or it was asked for, so a system can move
/// what it finds, from any number of threads. Touching counts. Hidden entities are found too, and
/// cosmetic ones except in a step. Results are in the same order on every run and after a rollback.
///
/// ```
/// use tierra_addons::spatial::Spatial;
/// use tierra_core::{Commands, glam::Vec3};
///
/// fn explode(spatial: Spatial, mut commands: Commands) {
///     spatial.in_sphere(Vec3::ZERO, 5.0).for_each(|victim| commands.despawn(victim.entity));
/// }
/// # tierra_core::World::new().add_system(tierra_core::Phase::Update, explode).unwrap();
/// ```
pub struct Spatial<V: Volume = Bounds> {
    pub(super) trees: Arc<Trees>,
    pub(super) pool: Pool,
    pub(super) level: Level,
    pub(super) layers: u32,
    sees_cosmetic: bool,
    volume: PhantomData<fn() -> V>,
}

pub(crate) fn spatial<V: Volume>(world: &mut World) -> Spatial<V> {
    spatial_at(world, Placement::Simulated)
}

pub(super) fn spatial_at<V: Volume>(world: &mut World, placement: Placement) -> Spatial<V> {
    Spatial {
        trees: updated_trees::<V>(world, placement),
        pool: world.pool().clone(),
        level: world.simd_level(),
        layers: Layers::ALL.0,
        sees_cosmetic: !world.time().is_in_step(),
        volume: PhantomData,
    }
}

impl<V: Volume> Spatial<V> {
    /// The same boxes, but only those on one of `layers`. Parts of space without any are skipped,
    /// so this is quicker than filtering. Call it once, and not for each query.
    #[must_use]
    pub fn on_layers(&self, layers: Layers) -> Self {
        Spatial { trees: self.trees.clone(), pool: self.pool.clone(), layers: layers.0, ..*self }
    }

    /// The boxes within `radius` of `center`, in the order of their [indices](Entity::index).
    pub fn in_sphere(&self, center: Vec3, radius: f32) -> Matches<'_> {
        self.overlapping(&center, reach_squared(center, radius))
    }

    /// The boxes that touch `region`, in the order of their indices.
    pub fn in_box(&self, region: Aabb) -> Matches<'_> {
        self.overlapping(&region, if region.min.cmple(region.max).all() { 0.0 } else { -1.0 })
    }

    /// The boxes that are not wholly outside one side of `frustum`, in the order of their indices.
    pub fn in_frustum(&self, frustum: &Frustum) -> Matches<'_> {
        let planes = &frustum.planes[..];
        self.overlapping(planes, if planes.iter().any(|plane| plane.is_nan()) { -1.0 } else { 0.0 })
    }

    /// Up to `count` boxes within `radius` of `point` that `accept` passes, the nearest first and
    /// equally near ones in the order of their indices.
    ///
    /// Which entities `accept` is asked about is not specified, so it must have no effects.
    pub fn nearest(
        &self,
        point: Vec3,
        count: usize,
        radius: f32,
        accept: impl Fn(Entity) -> bool,
    ) -> Matches<'_> {
        let limit = if count > 0 { reach_squared(point, radius) } else { -1.0 };
        self.nearest_within(point, count, Limit::at(limit), accept)
    }

    pub(super) fn nearest_within(
        &self,
        point: Vec3,
        count: usize,
        limit: Limit,
        accept: impl Fn(Entity) -> bool,
    ) -> Matches<'_> {
        // A squared distance is not negative, so its bits sort as it does.
        let order = |&key: &u64| (key >> 32, self.trees.get(Place(key as u32)).id);
        let mut best = Matches::new(&self.trees);
        self.search(&point, limit, |place, squared, limit| {
            if !accept(self.trees.found(place).entity) {
                return;
            }
            let key = u64::from(squared.to_bits()) << 32 | u64::from(place.0);
            let at = best.keys().partition_point(|other| order(other) < order(&key));
            if best.len() < count {
                best.push(0, place);
            }
            let keys = best.keys();
            if at < keys.len() {
                keys.copy_within(at..keys.len() - 1, at + 1);
                keys[at] = key;
            }
            if let Some(worst) = keys.get(count - 1) {
                let (squared, id) = order(worst);
                *limit = Limit { measure: f32::from_bits(squared as u32), id };
            }
        });
        best
    }

    /// The first box along `ray` that `accept` passes, at distance 0 if the ray starts inside it.
    /// Of equally near ones, that with the lowest index. [`pick`](crate::spatial::WorldSpatial::pick) tests triangles too.
    ///
    /// Which entities `accept` is asked about is not specified, so it must have no effects.
    pub fn cast_ray(&self, ray: Ray, accept: impl Fn(Entity) -> bool) -> Option<Hit> {
        let mut first = None;
        self.along(ray, |entity, distance, limit| {
            if accept(entity) {
                first = Some(Hit { entity, distance, point: ray.at(distance) });
                *limit = Limit { measure: distance, id: entity.index() };
            }
        });
        first
    }

    /// Gives `visit` the entities whose boxes `ray` enters within a limit that `visit` may lower,
    /// each with the distance.
    pub(super) fn along(&self, ray: Ray, mut visit: impl FnMut(Entity, f32, &mut Limit)) {
        let Some(slabs) = Slabs::of(ray) else { return };
        self.search(&slabs, Limit::at(ray.reach), |place, entered, limit| {
            visit(self.trees.found(place).entity, entered, limit)
        });
    }

    #[inline(always)]
    pub(super) fn sees(&self, index: u32) -> bool {
        self.sees_cosmetic || !Entity::is_cosmetic_index(index)
    }

    #[inline(always)]
    fn overlapping(&self, probe: &(impl Probe + ?Sized), limit: f32) -> Matches<'_> {
        let mut matches = Matches::new(&self.trees);
        dispatch!(self.level, simd => for (number, tree) in self.trees.trees.iter().enumerate() {
            _ = tree.overlap(simd, probe, limit, self.layers, #[inline(always)] |block, slot, lanes| {
                for lane in bits(lanes).map(|lane| lane % WIDTH).filter(|&lane| self.sees(block.ids[lane])) {
                    matches.push(block.ids[lane], Place::new(number, slot + lane));
                }
                ControlFlow::Continue(())
            });
        });
        matches.keys().sort_unstable();
        matches
    }

    #[inline(always)]
    fn search(
        &self,
        probe: &impl Probe,
        mut limit: Limit,
        mut visit: impl FnMut(Place, f32, &mut Limit),
    ) {
        dispatch!(self.level, simd => for (number, tree) in self.trees.trees.iter().enumerate() {
            tree.search(simd, probe, &mut limit, self.layers, |slot, measure, limit| {
                if self.sees(tree.get(slot).id) {
                    visit(Place::new(number, slot), measure, limit);
                }
            });
        });
    }
}

/// Negative, so that nothing is found, for a sphere that makes no sense.
#[inline(always)]
pub(super) fn reach_squared(center: Vec3, radius: f32) -> f32 {
    if radius >= 0.0 && center.is_finite() { radius * radius } else { -1.0 }
}

impl<V: Volume> fmt::Debug for Spatial<V> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Spatial").field("layers", &self.layers).finish_non_exhaustive()
    }
}
