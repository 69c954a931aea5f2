//! Finding entities by where they are.

use std::mem::MaybeUninit;

use tierra_addons::spatial::{Bounds, Found, Matches, Ray, Spatial, WorldSpatial};
use tierra_core::{Aabb, Entity, Layers};

use crate::{
    geometry::{TierraEntity, TierraVec3},
    memory::{List, array, given},
    status::{TierraStatus, TierraStatus::TierraErrorArgument, call, fail},
    table::{Named, Table},
    world::{TierraWorld, edit},
};

/// The boxes of a world's entities as they were at one moment. Any number of threads can search it at once, in a
/// `TierraVisit` too. Results are in the same order on every run and after a rollback.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct TierraSpatial {
    /// 0 names none.
    pub id: u64,
}

/// A box along the axes.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct TierraBox {
    /// Its least corner.
    pub min: TierraVec3,
    /// Its greatest.
    pub max: TierraVec3,
}

/// An entity that a search found.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct TierraFound {
    /// The entity.
    pub entity: TierraEntity,
    /// Its box in the world.
    pub bounds: TierraBox,
}

/// Where a ray met a box.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct TierraHit {
    /// Its entity, or 0 if the ray met none.
    pub entity: TierraEntity,
    /// From the ray's origin.
    pub distance: f32,
    /// In the world.
    pub point: TierraVec3,
}

impl From<TierraBox> for Aabb {
    fn from(TierraBox { min, max }: TierraBox) -> Self {
        Aabb { min: min.into(), max: max.into() }
    }
}

impl Named for Spatial {
    const KIND: &str = "spatial index";
    const LETTER: u8 = b'I';
}

static INDICES: Table<Spatial> = Table::new();

/// Gives entities a box in their own space, on the `layers` whose bits are set. A null box takes theirs away.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tierra_set_bounds(
    world: TierraWorld,
    entities: *const TierraEntity,
    count: usize,
    bounds: Option<&TierraBox>,
    layers: u32,
) -> TierraStatus {
    edit(world, |host| {
        // SAFETY: the header's rules.
        host.list(unsafe { array(entities, count, "entities") }?)?;
        let bounds = bounds.map(|&bounds| Aabb::from(bounds));
        if bounds.is_some_and(|Aabb { min, max }| {
            !((max - min).is_finite() && min.cmple(max).all()) || layers == 0
        }) {
            return fail(
                TierraErrorArgument,
                "nothing would find the box: it is empty, not finite or on no layer",
            );
        }
        Ok(host.entities.iter().try_for_each(|&entity| match bounds {
            Some(bounds) => {
                host.world.insert(entity, Bounds::new(bounds).with_layers(Layers(layers)))
            }
            None => host.world.remove::<Bounds>(entity).map(drop),
        })?)
    })
}

/// The boxes that are on any of the `layers`, as they are now. It costs what has moved since the last one, if that has been
/// destroyed by now. Otherwise it makes a copy too.
#[unsafe(no_mangle)]
pub extern "C" fn tierra_create_spatial(
    world: TierraWorld,
    layers: u32,
    spatial: Option<&mut MaybeUninit<TierraSpatial>>,
) -> TierraStatus {
    edit(world, |host| {
        let out = given(spatial, "spatial")?.write(TierraSpatial::default());
        INDICES
            .insert(host.world.spatial::<Bounds>().on_layers(Layers(layers)))
            .map(|id| out.id = id)
    })
}

/// Frees a spatial index.
#[unsafe(no_mangle)]
pub extern "C" fn tierra_destroy_spatial(spatial: TierraSpatial) -> TierraStatus {
    call(|| INDICES.remove(spatial.id))
}

/// # Safety
/// The header's rules.
unsafe fn search(
    spatial: TierraSpatial,
    (out, capacity, count): (*mut TierraFound, usize, Option<&mut MaybeUninit<usize>>),
    find: impl FnOnce(&Spatial) -> Matches<'_>,
) -> TierraStatus {
    let convert = |Found { entity, bounds, .. }| TierraFound {
        entity: entity.to_bits(),
        bounds: TierraBox { min: bounds.min.into(), max: bounds.max.into() },
    };
    call(|| {
        // SAFETY: the caller's promise.
        let out = unsafe { List::new(out, capacity, count) }?;
        INDICES.read(spatial.id, |spatial| out.fill(find(spatial).map(convert)))
    })
}

/// The boxes within `radius` of `center`, in the order of their entities' indices.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tierra_find_in_sphere(
    spatial: TierraSpatial,
    center: TierraVec3,
    radius: f32,
    out: *mut TierraFound,
    capacity: usize,
    count: Option<&mut MaybeUninit<usize>>,
) -> TierraStatus {
    // SAFETY: the header's rules.
    unsafe {
        search(spatial, (out, capacity, count), |spatial| spatial.in_sphere(center.into(), radius))
    }
}

/// The boxes that touch `region`, in the order of their entities' indices.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tierra_find_in_box(
    spatial: TierraSpatial,
    region: TierraBox,
    out: *mut TierraFound,
    capacity: usize,
    count: Option<&mut MaybeUninit<usize>>,
) -> TierraStatus {
    // SAFETY: the header's rules.
    unsafe { search(spatial, (out, capacity, count), |spatial| spatial.in_box(region.into())) }
}

/// Up to `capacity` boxes within `radius` of `point`, the nearest first, but for that of `ignored`, which may be 0.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tierra_find_nearest(
    spatial: TierraSpatial,
    point: TierraVec3,
    radius: f32,
    ignored: TierraEntity,
    out: *mut TierraFound,
    capacity: usize,
    count: Option<&mut MaybeUninit<usize>>,
) -> TierraStatus {
    let accept = |entity: Entity| entity.to_bits() != ignored;
    // SAFETY: the header's rules.
    unsafe {
        search(spatial, (out, capacity, count), |spatial| {
            spatial.nearest(point.into(), capacity, radius, accept)
        })
    }
}

/// The first box within `reach` along a ray, but for that of `ignored`, which may be 0. `direction` may have any length.
#[unsafe(no_mangle)]
pub extern "C" fn tierra_cast_ray(
    spatial: TierraSpatial,
    origin: TierraVec3,
    direction: TierraVec3,
    reach: f32,
    ignored: TierraEntity,
    out: Option<&mut MaybeUninit<TierraHit>>,
) -> TierraStatus {
    call(|| {
        let (out, ray) =
            (given(out, "out")?, Ray::new(origin.into(), direction.into()).with_reach(reach));
        let hit = INDICES.read(spatial.id, |spatial| {
            Ok(spatial.cast_ray(ray, |entity| entity.to_bits() != ignored))
        })?;
        let hit = hit.map(|hit| TierraHit {
            entity: hit.entity.to_bits(),
            distance: hit.distance,
            point: hit.point.into(),
        });
        out.write(hit.unwrap_or_default());
        Ok(())
    })
}
