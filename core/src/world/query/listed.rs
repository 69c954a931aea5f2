//! Writes the transforms of a list of entities, in parallel.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use tierra_jobs::Pool;

use super::TransformMut;
use crate::{
    base::id::{Entity, ID_PAGE},
    tree::{hierarchy::EntityError, storage::Address},
    world::World,
};

/// About how long it takes to write a transform that is not in the cache.
const NANOS_PER_EDIT: usize = 30;
const CHECKS_PER_JOB: usize = 4096;
/// The memory of so many entities is requested together.
const TURN: usize = 16;

impl World {
    /// Calls `edit` with each position of `entities` and the local transform of the entity there, in parallel.
    /// For more than some hundreds that is several times as quick as [`World::set_transform`] for each.
    ///
    /// An entity that is listed twice is edited twice, in order. If any is despawned, none is edited.
    ///
    /// ```
    /// use tierra_core::{Transform, World, glam::Vec3};
    ///
    /// let mut world = World::new();
    /// let posts = world.spawn_many([Transform::IDENTITY; 100])?;
    /// world.edit_transforms(&posts, |i, mut post| post.set_translation(Vec3::X * i as f32))?;
    /// assert_eq!(world.transform(posts[7])?.translation.x, 7.0);
    /// # Ok::<(), tierra_core::EntityError>(())
    /// ```
    pub fn edit_transforms(
        &mut self,
        entities: &[Entity],
        edit: impl Fn(usize, TransformMut<'_>) + Sync,
    ) -> Result<(), EntityError> {
        let (scene, bad_writes, nanos) =
            (&self.scene, &self.refusals.bad_writes, entities.len() * NANOS_PER_EDIT);
        let first_dead = AtomicUsize::new(usize::MAX);
        self.pool.for_each_if_worth(
            nanos / 4,
            entities.chunks(CHECKS_PER_JOB).enumerate(),
            |(job, own)| {
                if let Some(position) = own.iter().position(|&entity| !scene.contains(entity)) {
                    first_dead.fetch_min(job * CHECKS_PER_JOB + position, Relaxed);
                }
            },
        );
        entities
            .get(first_dead.into_inner())
            .map_or(Ok(()), |&dead| Err(EntityError::Despawned(dead)))?;

        // Each job takes the entities of some pages of ids, so no two edit one entity.
        let jobs = if nanos < Pool::WORTH_SHARING_NANOS { 1 } else { self.pool.threads() };
        let job_of = |entity: Entity| {
            let scrambled = (entity.index() / (8 * ID_PAGE as u32)).wrapping_mul(0x9e37_79b9);
            ((u64::from(scrambled) * jobs as u64) >> 32) as usize
        };
        self.pool.for_each(0..jobs, |job| {
            let (mut turn, mut next) = ([(0, Address::NONE); TURN], 0);
            while next < entities.len() {
                let mut count = 0;
                while count < TURN && next < entities.len() {
                    turn[count].0 = next;
                    (count, next) = (count + usize::from(job_of(entities[next]) == job), next + 1);
                }
                for (position, address) in &mut turn[..count] {
                    *address = scene.hierarchy.request_local(entities[*position].index());
                }
                for &(position, address) in &turn[..count] {
                    edit(
                        position,
                        TransformMut::new((scene, bad_writes), entities[position].index(), address),
                    );
                }
            }
        });
        Ok(())
    }
}
