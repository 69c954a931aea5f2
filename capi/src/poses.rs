//! What a host's renderer needs of animated meshes.

use std::{cell::Cell, mem::MaybeUninit};

use tierra_core::{Entity, Graphic, Skin, World, glam::Affine3A};

use crate::{
    geometry::{TierraEntity, TierraMatrix},
    memory::{List, array},
    scratch::with_scratch,
    status::{Outcome, TierraStatus, TierraStatus::TierraErrorNotFound, fail},
    world::{Host, TierraWorld, living, read},
};

const SKINS_PER_JOB: usize = 32;
/// About how long it takes to pose a joint.
const NANOS_PER_JOINT: usize = 30;

// Scratch, kept for its memory.
thread_local! {
    static POSE: Cell<Vec<Option<Affine3A>>> = Cell::default();
    static WEIGHTS: Cell<Vec<f32>> = Cell::default();
}

/// An entity's skin, and the root of the rig that poses it.
fn skin_of(world: &World, id: TierraEntity) -> Outcome<(&Skin, Entity)> {
    let entity = living(world, id)?;
    let skin = world.get::<Graphic>(entity).and_then(|graphic| world.assets().get(graphic.skin?));
    let missing =
        || fail(TierraErrorNotFound, format_args!("{entity} has no skin, or no rig to pose it"));
    skin.zip(world.skin_rig(entity)).map_or_else(missing, Ok)
}

fn count_joints(world: &World, entities: &[TierraEntity]) -> Outcome<usize> {
    entities.iter().map(|&id| Ok(skin_of(world, id)?.0.joints().len())).sum()
}

fn pose_skins(world: &World, entities: &[TierraEntity], out: &mut [MaybeUninit<TierraMatrix>]) {
    let mut out = out.iter_mut();
    with_scratch(&POSE, |pose| {
        for (skin, root) in entities.iter().filter_map(|&id| skin_of(world, id).ok()) {
            world.rig_pose(root, pose);
            let place = world.drawn_transform(root).unwrap_or_default();
            for (joint, out) in skin.joints().iter().zip(&mut out) {
                let posed = pose.get(joint.node as usize).copied().flatten();
                out.write(posed.map_or(place, |posed| place * posed * joint.inverse_bind).into());
            }
        }
    });
}

/// For each of some entities with a skinned mesh in turn, the matrix of each of its skin's joints, which takes rest
/// vertices into the world. They are posed in parallel. A joint that was despawned leaves its vertices at rest.
///
/// They are for drawing: their last bits may differ between machines.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tierra_get_skin_matrices(
    world: TierraWorld,
    entities: *const TierraEntity,
    entity_count: usize,
    out: *mut TierraMatrix,
    capacity: usize,
    count: Option<&mut MaybeUninit<usize>>,
) -> TierraStatus {
    read(world, |Host { world, .. }| {
        // SAFETY: the header's rules.
        let (mut out, entities) = unsafe {
            (List::new(out, capacity, count)?, array(entities, entity_count, "entities")?)
        };
        let joints = count_joints(world, entities)?;
        out.set_len(joints)?;
        let jobs = entities.chunks(SKINS_PER_JOB).filter_map(|entities| {
            Some((entities, out.room.split_off_mut(..count_joints(world, entities).ok()?)?))
        });
        let nanos = joints.saturating_mul(NANOS_PER_JOINT);
        world
            .pool()
            .for_each_if_worth(nanos, jobs, |(entities, out)| pose_skins(world, entities, out));
        Ok(())
    })
}

/// The weights of the morph targets of an entity's mesh, as animated.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tierra_get_morph_weights(
    world: TierraWorld,
    entity: TierraEntity,
    out: *mut f32,
    capacity: usize,
    count: Option<&mut MaybeUninit<usize>>,
) -> TierraStatus {
    read(world, |Host { world, .. }| {
        // SAFETY: the header's rules.
        let out = unsafe { List::new(out, capacity, count) }?;
        with_scratch(&WEIGHTS, |weights| {
            world.morph_weights(living(world, entity)?, weights);
            out.fill(weights.iter().copied())
        })
    })
}
