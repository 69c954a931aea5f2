//! Reading and writing the transforms of lists of entities.

use std::{mem::MaybeUninit, sync::OnceLock};

use tierra_core::{Entity, EntityError, Transform, TransformMut, World};

use crate::{
    geometry::{TierraEntity, TierraMatrix, TierraQuat, TierraTransform, TierraVec3, entity},
    memory::{array, room},
    status::{Outcome, TierraStatus},
    world::{TierraWorld, edit, read},
};

const READS_PER_JOB: usize = 2048;
/// About how long it takes to read a transform that is not in the cache.
const NANOS_PER_READ: usize = 20;

/// # Safety
/// The header's rules.
unsafe fn set<T: Copy + Sync>(
    world: TierraWorld,
    (entities, count, values): (*const TierraEntity, usize, *const T),
    as_transform: impl Fn(T) -> Transform,
    write: impl Fn(TransformMut<'_>, T) + Sync,
) -> TierraStatus {
    edit(world, |host| {
        // SAFETY: the caller's promise.
        let (entities, values) =
            unsafe { (array(entities, count, "entities")?, array(values, count, "values")?) };
        host.list_unchecked(entities)?;
        for (&entity, &value) in host.entities.iter().zip(values) {
            as_transform(value).check(Some(entity))?;
        }
        host.world.edit_transforms(&host.entities, |at, own| write(own, values[at]))?;
        host.check_refusals()
    })
}

/// Sets each entity's transform relative to its parent, in parallel. Clips override the parts that they drive.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tierra_set_transforms(
    world: TierraWorld,
    entities: *const TierraEntity,
    count: usize,
    values: *const TierraTransform,
) -> TierraStatus {
    // SAFETY: the header's rules.
    unsafe {
        set(world, (entities, count, values), Into::into, |mut own, value| own.set(value.into()))
    }
}

/// Sets only their translations.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tierra_set_translations(
    world: TierraWorld,
    entities: *const TierraEntity,
    count: usize,
    values: *const TierraVec3,
) -> TierraStatus {
    let whole = |value: TierraVec3| Transform::from_translation(value.into());
    // SAFETY: the header's rules.
    unsafe {
        set(world, (entities, count, values), whole, |mut own, value| {
            own.set_translation(value.into())
        })
    }
}

/// Sets only their rotations.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tierra_set_rotations(
    world: TierraWorld,
    entities: *const TierraEntity,
    count: usize,
    values: *const TierraQuat,
) -> TierraStatus {
    let whole = |value: TierraQuat| Transform::from_rotation(value.into());
    // SAFETY: the header's rules.
    unsafe {
        set(world, (entities, count, values), whole, |mut own, value| {
            own.set_rotation(value.into())
        })
    }
}

/// # Safety
/// The header's rules.
unsafe fn get<T: Send>(
    world: TierraWorld,
    (entities, count, out): (*const TierraEntity, usize, *mut T),
    find: impl Fn(&World, Entity) -> Result<T, EntityError> + Sync,
) -> TierraStatus {
    read(world, |host| {
        // SAFETY: the caller's promise.
        let (entities, out) =
            unsafe { (array(entities, count, "entities")?, room(out, count, "out")?) };
        let (world, failure) = (&host.world, OnceLock::new());
        let jobs = entities.chunks(READS_PER_JOB).zip(out.chunks_mut(READS_PER_JOB));
        world.pool().for_each_if_worth(
            count.saturating_mul(NANOS_PER_READ),
            jobs,
            |(entities, out)| {
                let write = |(&id, out): (&TierraEntity, &mut MaybeUninit<T>)| -> Outcome {
                    out.write(find(world, entity(id)?)?);
                    Ok(())
                };
                entities
                    .iter()
                    .zip(out)
                    .try_for_each(write)
                    .unwrap_or_else(|own| _ = failure.set(own));
            },
        );
        failure.into_inner().map_or(Ok(()), Err)
    })
}

/// Each entity's transform relative to its parent, as animated.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tierra_get_transforms(
    world: TierraWorld,
    entities: *const TierraEntity,
    count: usize,
    out: *mut TierraTransform,
) -> TierraStatus {
    // SAFETY: the header's rules.
    unsafe {
        get(world, (entities, count, out), |world, entity| world.transform(entity).map(Into::into))
    }
}

/// Each entity's matrix relative to the world. It is never out of date, and after `tierra_propagate` is a look-up.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tierra_get_world_matrices(
    world: TierraWorld,
    entities: *const TierraEntity,
    count: usize,
    out: *mut TierraMatrix,
) -> TierraStatus {
    // SAFETY: the header's rules.
    unsafe {
        get(world, (entities, count, out), |world, entity| {
            world.world_transform(entity).map(Into::into)
        })
    }
}
