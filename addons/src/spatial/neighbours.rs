//! Finds the neighbours of all boxes at once. The eight entries of a block are near each other, so they share one
//! walk through the trees, and the next block finds most of that in the cache.

use std::{fmt, ops::ControlFlow, sync::PoisonError};

use fearless_simd::{dispatch, prelude::*, u32x8};
use smallvec::SmallVec;
use tierra_core::{
    Aabb, Entity,
    addon::{IdTable, bits},
};

use super::{
    Found, Matches, Spatial, Volume,
    index::{Place, Trees},
    probe::{Around, Limit, Probe},
    query::reach_squared,
    tree::{Block, Entry, WIDTH},
};

const SLOTS_PER_JOB: usize = 1024;
/// About how long it takes to find the neighbours of one box.
const NANOS_PER_BOX: usize = 100;
/// With more blocks than this near one, each of its entries searches by itself.
const MOST_NEAR: usize = 64;
/// So many neighbours are sorted by counting, which no branch is mispredicted in.
const MOST_COUNTED: usize = 2 * WIDTH;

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

/// The blocks near some entries: each with its first place, and the lanes that are near.
struct Near<'a> {
    blocks: [(&'a Block, Place, u8); MOST_NEAR],
    len: usize,
}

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
                let mut seeds = Seeds::new();
                for (slot, own) in (first..).step_by(WIDTH).zip(own.as_chunks_mut::<WIDTH>().0) {
                    self.search_block(
                        (tree, slot),
                        (radius, most),
                        &mut seeds,
                        &mut |lane, found, others| {
                            own[lane] = Some((found.entity, work(found, others)));
                        },
                    );
                }
            },
        );
        for (position, result) in (0..).zip(&*by_slot) {
            result.iter().for_each(|(entity, _)| positions[entity.index()] = position);
        }
        Neighbourhoods { results: Some(results), trees }
    }

    /// Gives `visit` the lane, the box and the neighbours of each entry of the block that starts at a slot.
    fn search_block<'a>(
        &'a self,
        (tree, slot): (usize, usize),
        (radius, most): (f32, usize),
        seeds: &mut Seeds,
        visit: &mut dyn FnMut(usize, Found, Matches<'a>),
    ) {
        let block = &self.trees.trees[tree].levels[0][slot / WIDTH];
        let is_member =
            |&lane: &usize| block.layers[lane] & self.layers != 0 && self.sees(block.ids[lane]);
        let members = (0..WIDTH)
            .filter(is_member)
            .map(|lane| (lane, self.trees.found(Place::new(tree, slot + lane))));
        let region = members.clone().fold(Aabb::EMPTY, |region, (_, found)| {
            region.union(Aabb { min: found.bounds.center(), max: found.bounds.center() })
        });
        let (limit, mut near) = (
            reach_squared(region.center(), radius),
            Near { blocks: [(block, Place(0), 0); MOST_NEAR], len: 0 },
        );
        dispatch!(self.level, simd => {
            let are_few = limit >= 0.0 && self.find_near(simd, (region, limit), &mut near).is_continue();
            for (lane, found) in members {
                let mut others = Matches::new(&self.trees);
                if !are_few || self.pick_from(simd, &near, (found, limit), &mut others) > most {
                    others = self.search_alone(found, (radius, most), seeds);
                }
                visit(lane, found, others);
            }
        });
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

    /// Breaks off if there are too many.
    #[inline(always)]
    fn find_near<'a, S: Simd>(
        &'a self,
        simd: S,
        (region, limit): (Aabb, f32),
        near: &mut Near<'a>,
    ) -> ControlFlow<()> {
        for (number, tree) in self.trees.trees.iter().enumerate() {
            tree.overlap(
                simd,
                &Around(region),
                limit,
                self.layers,
                #[inline(always)]
                |block, slot, lanes| {
                    let Some(free) = near.blocks.get_mut(near.len) else {
                        return ControlFlow::Break(());
                    };
                    *free = (block, Place::new(number, slot), lanes as u8);
                    near.len += usize::from(lanes != 0);
                    ControlFlow::Continue(())
                },
            )?;
        }
        ControlFlow::Continue(())
    }

    /// Lists the others within the `limit` of a box's centre, and returns how many they are.
    #[inline(always)]
    fn pick_from<S: Simd>(
        &self,
        simd: S,
        near: &Near<'_>,
        (found, limit): (Found, f32),
        out: &mut Matches<'_>,
    ) -> usize {
        let (center, mut lanes) = (found.bounds.center(), [0; MOST_NEAR]);
        for (lanes, &(block, _, candidates)) in lanes.iter_mut().zip(&near.blocks[..near.len]) {
            *lanes = center.measure(simd, block).simd_le(limit).to_bitmask() as u8 & candidates;
        }
        let mut ids = [u32::MAX; MOST_COUNTED];
        for (word, &lanes) in lanes.as_chunks().0.iter().enumerate().take(near.len.div_ceil(8)) {
            for bit in bits(u64::from_le_bytes(lanes)) {
                let (block, first, _) = near.blocks[word * 8 + bit / WIDTH];
                let id = block.ids[bit % WIDTH];
                if id != found.entity.index() && self.sees(id) {
                    ids[out.len() % MOST_COUNTED] = id;
                    out.push(id, first.plus(bit % WIDTH));
                }
            }
        }
        let keys = out.keys();
        if keys.len() > MOST_COUNTED {
            keys.sort_unstable();
            return keys.len();
        }
        let (halves, mut unsorted) =
            ([0, WIDTH].map(|at| u32x8::from_slice(simd, &ids[at..][..WIDTH])), [0; MOST_COUNTED]);
        unsorted[..keys.len()].copy_from_slice(keys);
        for (&id, key) in ids.iter().zip(unsorted).take(keys.len()) {
            let lower =
                halves[0].simd_lt(id).to_bitmask() << WIDTH | halves[1].simd_lt(id).to_bitmask();
            keys[lower.count_ones() as usize] = key;
        }
        keys.len()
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
