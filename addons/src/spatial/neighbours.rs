//! Finds the neighbours of all boxes at once, a block at a time. The next block finds most of its walk in the cache.

use std::{fmt, sync::PoisonError};

use fearless_simd::dispatch;
use smallvec::SmallVec;
use tierra_core::{
    Entity,
    addon::{IdTable, bits},
};

use super::{
    Found, Matches, Spatial, Volume,
    candidates::Candidates,
    index::{Place, Trees},
    probe::Limit,
    query::reach_squared,
    tree::{Block, Entry, WIDTH},
};

const SLOTS_PER_JOB: usize = 1024;
/// About how long it takes to find the neighbours of one box.
const NANOS_PER_BOX: usize = 100;

/// What [`Spatial::neighbourhoods`] has worked out for each entity.
pub struct Neighbourhoods<'a, R: Send + Sync + 'static> {
    /// Goes back to the trees, for its memory.
    results: Option<Box<Results<R>>>,
    trees: &'a Trees,
}

struct Results<R> {
    /// For each slot of one tree and then of the other.
    by_slot: Vec<Option<(Entity, R)>>,
    /// By entity index. It may be left over from an earlier call.
    positions: IdTable<u32>,
}

impl<R: Send + Sync + 'static> Neighbourhoods<'_, R> {
    /// `None` for an entity whose box was not among those searched.
    #[inline]
    pub fn get(&self, entity: Entity) -> Option<&R> {
        let Results { by_slot, positions } = &**self.results.as_ref()?;
        let (owner, result) = by_slot.get(positions[entity.index()] as usize)?.as_ref()?;
        (*owner == entity).then_some(result)
    }
}

impl<R: Send + Sync + 'static> Drop for Neighbourhoods<'_, R> {
    fn drop(&mut self) {
        if let Some(mut results) = self.results.take() {
            results.by_slot.clear();
            self.trees.spare_results.lock().unwrap_or_else(PoisonError::into_inner).push(results);
        }
    }
}

impl<R: Send + Sync + 'static> fmt::Debug for Neighbourhoods<'_, R> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Neighbourhoods").finish_non_exhaustive()
    }
}

type Seeds = SmallVec<[Place; 64]>;

impl<V: Volume> Spatial<V> {
    /// Calls `work`, in parallel, with each box and the others within `radius` of its centre, and keeps what it
    /// returns. That is several times as quick as [`Spatial::in_sphere`] from each.
    ///
    /// The neighbours come in the order of their indices. Of more than `most` it gets the [nearest](Spatial::nearest),
    /// so a crowd on one spot does not cost its size squared. The order of the calls is not specified.
    ///
    /// ```
    /// use tierra_addons::spatial::Spatial;
    /// use tierra_core::{Entity, Query, Transform, glam::Vec3};
    ///
    /// fn keep_apart(spatial: Spatial, mut units: Query<(Entity, &mut Transform)>) {
    ///     let pushes = spatial.neighbourhoods(1.0, 16, |unit, others| {
    ///         others.map(|other| unit.bounds.center() - other.bounds.center()).sum::<Vec3>()
    ///     });
    ///     units.par_for_each(|(unit, mut transform)| {
    ///         if let Some(&push) = pushes.get(unit) {
    ///             transform.translate(push * 0.1);
    ///         }
    ///     });
    /// }
    /// # tierra_core::World::new().add_system(tierra_core::Phase::Update, keep_apart).unwrap();
    /// ```
    pub fn neighbourhoods<R: Send + Sync + 'static>(
        &self,
        radius: f32,
        most: usize,
        work: impl Fn(Found, Matches<'_>) -> R + Sync,
    ) -> Neighbourhoods<'_, R> {
        profiling::scope!("find neighbours");
        let (trees, mut results) = (&*self.trees, spare_results(&self.trees));
        let Results { by_slot, positions } = &mut *results;
        let [settled, active] =
            trees.trees.each_ref().map(|tree| tree.slots.next_multiple_of(WIDTH));
        by_slot.resize_with(settled + active, || None);
        let halves = <[_; 2]>::from(by_slot.split_at_mut(settled)).into_iter().enumerate();
        let jobs = halves.flat_map(|(tree, own)| {
            own.chunks_mut(SLOTS_PER_JOB)
                .enumerate()
                .map(move |(job, own)| (tree, job * SLOTS_PER_JOB, own))
        });
        self.pool.for_each_if_worth(
            (settled + active) * NANOS_PER_BOX,
            jobs,
            |(tree, first, own)| {
                let (mut seeds, mut candidates) = (Seeds::new(), Candidates::NONE);
                for (slot, own) in (first..).step_by(WIDTH).zip(own.as_chunks_mut::<WIDTH>().0) {
                    let (members, are_few) = self.search_block(
                        &trees.trees[tree].levels[0][slot / WIDTH],
                        radius,
                        &mut candidates,
                    );
                    for lane in bits(members.into()) {
                        let (found, mut others) =
                            (trees.found(Place::new(tree, slot + lane)), Matches::new(trees));
                        if are_few {
                            candidates.for_each_near(lane, |place| others.push(0, place));
                        }
                        if !are_few || others.len() > most {
                            others = self.search_alone(found, (radius, most), &mut seeds);
                        }
                        own[lane] = Some((found.entity, work(found, others)));
                    }
                }
            },
        );
        for (position, result) in (0..).zip(&*by_slot) {
            result.iter().for_each(|(entity, _)| positions[entity.index()] = position);
        }
        Neighbourhoods { results: Some(results), trees }
    }

    /// The lanes of a block that are searched from, and whether their neighbours are few enough to be the `candidates`.
    #[inline(never)]
    fn search_block(&self, block: &Block, radius: f32, candidates: &mut Candidates) -> (u8, bool) {
        let is_member =
            |lane: usize| block.layers[lane] & self.layers != 0 && self.sees(block.ids[lane]);
        let members =
            (0..WIDTH).fold(0, |members, lane| members | u8::from(is_member(lane)) << lane);
        let (from, within) = ((block, members), (radius, self.layers));
        (
            members,
            members != 0
                && dispatch!(self.level, simd => candidates.find(simd, &self.trees, from, within, |id| self.sees(id))),
        )
    }

    /// The same as [`Spatial::nearest`] finds. Those that the last search found bound this one from its start, which
    /// matters among boxes that overlap: they are equally near, so no walk can go to the best first.
    #[inline(never)]
    fn search_alone(
        &self,
        found: Found,
        (radius, most): (f32, usize),
        seeds: &mut Seeds,
    ) -> Matches<'_> {
        let center = found.bounds.center();
        let mut limit = Limit::at(if most > 0 { reach_squared(center, radius) } else { -1.0 });
        if seeds.len() == most
            && seeds.iter().all(|&seed| self.trees.get(seed).id != found.entity.index())
        {
            let of_seed = |&seed: &Place| {
                let Entry { bounds, id, .. } = self.trees.get(seed);
                Limit { measure: center.distance_squared(center.clamp(bounds.min, bounds.max)), id }
            };
            let farthest = seeds.iter().map(of_seed).max_by_key(|seed| seed.key());
            limit = farthest.filter(|seed| seed.measure < limit.measure).unwrap_or(limit);
        }
        let mut others = self.nearest_within(center, most, limit, |other| other != found.entity);
        seeds.clear();
        seeds.extend(others.keys().iter().take(seeds.inline_size()).map(|&key| Place(key as u32)));
        others.sort_by_index();
        others
    }
}

fn spare_results<R: Send + Sync + 'static>(trees: &Trees) -> Box<Results<R>> {
    let mut spare = trees.spare_results.lock().unwrap_or_else(PoisonError::into_inner);
    let position = spare.iter().position(|results| results.is::<Results<R>>());
    let found = position.and_then(|position| spare.swap_remove(position).downcast().ok());
    found.unwrap_or_else(|| {
        Box::new(Results { by_slot: Vec::new(), positions: IdTable::new(u32::MAX) })
    })
}
