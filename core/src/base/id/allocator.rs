//! Hands out the lowest free index. There is no free list whose order would have to be saved: the
//! next id depends only on each index's generation, however the others came to die.

use tierra_jobs::Pool;

use super::{Entity, ID_PAGE, IdSet, Kind, PageMask, split};
use crate::base::math::slab::{SlabBox, Slabs};

/// Generations count up on spawn and on despawn, so they are odd while an entity lives. An index
/// that reaches this one is never used again, rather than wrap around and revive old ids.
pub(crate) const RETIRED: u32 = u32::MAX - 1;

/// Pages of ids; the last index of the last one would collide with "no entity".
const MAX_PAGES: usize = (u32::MAX as usize) / ID_PAGE;

/// About how long it takes to free the dead of one page of ids.
const NANOS_PER_PAGE: usize = 200;

/// All ids, each with a value that shares a cache line with its generation.
pub(crate) struct Ids<T> {
    pages: Vec<Option<SlabBox<Page<T>>>>,
    slabs: Slabs<Page<T>>,
    /// How many indices of each page are taken; apart from the pages, so that it is quick to scan.
    taken_counts: Vec<u16>,
    /// For each kind, an index below which none is free.
    search_from: [u32; 2],
    /// For each kind, a page below which none is [unused](Ids::is_page_unused).
    unused_from: [usize; 2],
    /// How many of each kind live.
    alive: [usize; 2],
}

struct Page<T> {
    alive: PageMask,
    /// Alive, retired, or promised to a command that has not been applied yet.
    taken: PageMask,
    records: [(u32, T); ID_PAGE],
}

impl<T> Default for Ids<T> {
    fn default() -> Self {
        let search_from = [0, ID_PAGE as u32];
        Ids {
            pages: Vec::new(),
            slabs: Slabs::default(),
            taken_counts: Vec::new(),
            search_from,
            unused_from: [0, 1],
            alive: [0; 2],
        }
    }
}

impl<T: Copy + Default + Send> Ids<T> {
    pub fn len(&self) -> usize {
        self.alive[0] + self.alive[1]
    }

    pub fn len_of(&self, kind: Kind) -> usize {
        self.alive[kind as usize]
    }

    /// One more than the last page that has ever been used.
    pub fn page_count(&self) -> usize {
        self.pages.len()
    }

    #[inline(always)]
    pub fn get(&self, entity: Entity) -> Option<T> {
        let (page, at) = split(entity.index());
        let (generation, value) = self.page(page)?.records[at];
        (generation == entity.generation() && generation % 2 == 1).then_some(value)
    }

    #[inline(always)]
    pub fn generation(&self, index: u32) -> u32 {
        let (page, at) = split(index);
        self.page(page).map_or(0, |page| page.records[at].0)
    }

    /// The living entity at `index`.
    #[inline(always)]
    pub fn entity(&self, index: u32) -> Entity {
        Entity::new(index, self.generation(index))
    }

    #[inline(always)]
    pub fn value(&self, index: u32) -> T {
        let (page, at) = split(index);
        self.records(page)[at].1
    }

    #[inline(always)]
    pub fn set_value(&mut self, index: u32, value: T) {
        let (page, at) = split(index);
        self.pages[page].as_mut().expect("a living entity has a page").records[at].1 = value;
    }

    /// The generations and values of a page in which some entity has lived.
    #[inline(always)]
    pub fn records(&self, page: usize) -> &[(u32, T); ID_PAGE] {
        self.records_if_any(page).expect("a living entity has a page")
    }

    #[inline(always)]
    pub fn records_if_any(&self, page: usize) -> Option<&[(u32, T); ID_PAGE]> {
        Some(&self.page(page)?.records)
    }

    #[inline(always)]
    pub fn alive_in(&self, page: usize) -> &PageMask {
        self.page(page).map_or(&PageMask::EMPTY, |page| &page.alive)
    }

    #[inline(always)]
    pub fn is_page_used(&self, page: usize) -> bool {
        self.taken_counts[page] > 0
    }

    pub fn alive_pages(&self) -> impl Iterator<Item = (usize, PageMask)> {
        (0..self.pages.len()).filter_map(|page| Some((page, self.page(page)?.alive)))
    }

    /// The id that the next entity of this kind gets.
    #[inline]
    pub fn next_free(&mut self, kind: Kind) -> Entity {
        let (mut page, mut at) = split(self.search_from[kind as usize]);
        while self.taken_counts.get(page) == Some(&(ID_PAGE as u16)) {
            (page, at) = (page + 2, 0);
        }
        let taken = self.page(page).map_or(&PageMask::EMPTY, |page| &page.taken);
        let word = (at / 64..PageMask::WORDS).find(|&word| taken.0[word] != !0).expect("not full");
        let index = (page * ID_PAGE + word * 64) as u32 + taken.0[word].trailing_ones();
        self.search_from[kind as usize] = index;
        Entity::new(index, self.generation(index) + 1)
    }

    /// Takes the `count` lowest free simulated indices, and makes `taken` the sorted set of them.
    /// [`Ids::begin_lives`] must follow.
    pub fn take_lowest(&mut self, mut count: usize, taken: &mut IdSet) {
        taken.clear();
        self.alive[Kind::Simulated as usize] += count;
        while count > 0 {
            let number = split(self.next_free(Kind::Simulated).index()).0;
            if self.page(number).is_none() {
                self.add_page(number);
            }
            let page = self.pages[number].as_mut().expect("just added");
            let (mut own, free) = (
                PageMask::FULL.without(&page.taken),
                ID_PAGE - usize::from(self.taken_counts[number]),
            );
            if free > count {
                own = PageMask::of(own.places().take(count));
            }
            (page.taken, page.alive) = (page.taken.or(&own), page.alive.or(&own));
            self.taken_counts[number] += free.min(count) as u16;
            count -= free.min(count);
            taken.insert_page(number, &own);
        }
    }

    /// Gives the indices that were `taken` their next generations, and writes those entities to `out`. That
    /// takes about so many `nanos`.
    pub fn begin_lives(
        &mut self,
        taken: &IdSet,
        mut out: &mut [Entity],
        (nanos, pool): (usize, &Pool),
    ) {
        let jobs = taken.pages().zip(self.records_of(taken)).map(|((number, mask), records)| {
            (
                mask.indices(number),
                records,
                out.split_off_mut(..mask.count()).expect("room for each"),
            )
        });
        pool.for_each_if_worth(nanos, jobs, |(indices, records, out)| {
            for (index, out) in indices.zip(out) {
                let generation = &mut records[split(index).1].0;
                *generation += 1;
                *out = Entity::new(index, *generation);
            }
        });
    }

    /// The generations and values of each page of a sorted set of living entities.
    pub fn records_of<'a>(
        &'a mut self,
        set: &'a IdSet,
    ) -> impl Iterator<Item = &'a mut [(u32, T); ID_PAGE]> {
        set.zip_pages(&mut self.pages)
            .map(|(.., page)| &mut page.as_mut().expect("they live").records)
    }

    /// Whether no index of the page has been given out, and the page has not been lent.
    pub fn is_page_unused(&self, page: usize) -> bool {
        self.taken_counts.get(page).is_none_or(|&taken| taken == 0)
            && self.page(page).is_none_or(|page| page.records.iter().all(|record| record.0 == 0))
    }

    /// The lowest page of this kind that is unused.
    pub fn first_unused_page(&mut self, kind: Kind) -> usize {
        while !self.is_page_unused(self.unused_from[kind as usize]) {
            self.unused_from[kind as usize] += 2;
        }
        self.unused_from[kind as usize]
    }

    /// Leaves the ids of an unused page to the caller, who keeps their generations. Here they count
    /// as taken, and none as alive.
    pub fn lend_page(&mut self, number: usize) {
        assert!(number < MAX_PAGES, "there are no more ids");
        self.cover(number);
        (self.pages[number], self.taken_counts[number]) = (None, ID_PAGE as u16);
    }

    /// Undoes [`Ids::lend_page`].
    pub fn take_page_back(&mut self, number: usize) {
        self.taken_counts[number] = 0;
        let kind = number % 2;
        self.search_from[kind] = self.search_from[kind].min((number * ID_PAGE) as u32);
        self.unused_from[kind] = self.unused_from[kind].min(number);
    }

    /// Keeps others from getting an id that [`FreeIds`] promised.
    pub fn reserve(&mut self, entity: Entity) {
        self.set_taken(entity.index(), true);
    }

    /// Brings `index` to life or death, whichever `generation` says.
    #[inline]
    pub fn set_generation(&mut self, index: u32, generation: u32) {
        let (number, at) = split(index);
        let alive = generation % 2 == 1;
        self.set_taken(index, alive || generation == RETIRED);
        let page = self.pages[number].as_mut().expect("just taken");
        let count = &mut self.alive[number % 2];
        *count = *count + usize::from(alive) - usize::from(page.alive.has(at));
        page.alive.set(at, alive);
        page.records[at].0 = generation;
        if generation == 0 {
            self.unused_from[number % 2] = self.unused_from[number % 2].min(number);
        }
    }

    /// Ends the lives of `dead`, which is sorted. It passes over the pages that are lent.
    pub fn free_all(&mut self, dead: &IdSet, pool: &Pool) {
        let free = |(_, dead, page): (usize, &PageMask, &mut Option<SlabBox<Page<T>>>)| {
            let Some(page) = page else { return };
            page.alive = page.alive.without(dead);
            page.taken = page.taken.without(dead);
            dead.places().for_each(|at| {
                page.records[at].0 += 1;
                if page.records[at].0 == RETIRED {
                    page.taken.set(at, true);
                }
            });
        };
        let pages = dead.zip_pages(&mut self.pages);
        pool.for_each_if_worth(dead.pages().len() * NANOS_PER_PAGE, pages, free);
        for (number, dead) in dead.pages() {
            let Some(taken) = self.page(number).map(|page| page.taken.count()) else { continue };
            self.alive[number % 2] -= dead.count();
            self.taken_counts[number] = taken as u16;
            let from = &mut self.search_from[number % 2];
            *from = (*from).min((number * ID_PAGE) as u32);
        }
    }

    /// Checks the masks and counts against the generations, and says what is wrong.
    pub fn check(&self) -> Result<(), String> {
        let mut alive = [0; 2];
        for number in 0..self.pages.len() {
            let page = self.page(number);
            if page.is_none() && usize::from(self.taken_counts[number]) == ID_PAGE {
                continue; // It is lent.
            }
            let taken = page.map_or(&PageMask::EMPTY, |page| &page.taken);
            if usize::from(self.taken_counts[number]) != taken.count() {
                return Err(format!("page {number} miscounts its taken ids"));
            }
            let first_free = PageMask::FULL.without(taken).indices(number).next();
            if let Some(index) = first_free.filter(|&free| free < self.search_from[number % 2]) {
                return Err(format!("the free index {index} is passed over"));
            }
            let Some(page) = page else { continue };
            for (at, &(generation, _)) in page.records.iter().enumerate() {
                let lives = generation % 2 == 1;
                if page.alive.has(at) != lives || (lives || generation == RETIRED) && !taken.has(at)
                {
                    let index = number * ID_PAGE + at;
                    return Err(format!("index {index} is marked against its generation"));
                }
            }
            alive[number % 2] += page.alive.count();
        }
        if alive == self.alive { Ok(()) } else { Err("the living are miscounted".into()) }
    }

    #[inline]
    fn set_taken(&mut self, index: u32, taken: bool) {
        let (number, at) = split(index);
        if self.page(number).is_none() {
            self.add_page(number);
        }
        let page = self.pages[number].as_mut().expect("just added");
        self.taken_counts[number] += u16::from(taken);
        self.taken_counts[number] -= u16::from(page.taken.has(at));
        page.taken.set(at, taken);
        if !taken {
            self.search_from[number % 2] = self.search_from[number % 2].min(index);
        }
    }

    #[inline(always)]
    fn page(&self, page: usize) -> Option<&Page<T>> {
        self.pages.get(page)?.as_deref()
    }

    fn cover(&mut self, number: usize) {
        let len = self.pages.len().max(number + 1);
        self.pages.resize_with(len, || None);
        self.taken_counts.resize(len, 0);
    }

    #[cold]
    fn add_page(&mut self, number: usize) {
        self.cover(number);
        let records = [(0, T::default()); ID_PAGE];
        self.pages[number] = Some(self.slabs.boxed(|| Page {
            alive: PageMask::EMPTY,
            taken: PageMask::EMPTY,
            records,
        }));
    }
}

/// Finds the n-th free id without taking it, for ascending n, so that jobs which share the
/// allocator can each promise ids from their own part of the sequence.
#[derive(Clone, Copy)]
pub(crate) struct FreeIds {
    page: usize,
    /// The free ids in the pages before `page`.
    passed: u64,
}

impl FreeIds {
    pub fn new(kind: Kind) -> Self {
        FreeIds { page: kind as usize, passed: 0 }
    }

    /// # Panics
    /// If there are not that many ids.
    pub fn nth<T: Copy + Default + Send>(&mut self, ids: &Ids<T>, n: u64) -> Entity {
        loop {
            let free = ID_PAGE as u64 - u64::from(*ids.taken_counts.get(self.page).unwrap_or(&0));
            if n < self.passed + free {
                break;
            }
            (self.page, self.passed) = (self.page + 2, self.passed + free);
            assert!(self.page < MAX_PAGES, "one phase spawned more entities than there are ids");
        }
        let taken = ids.page(self.page).map_or(&PageMask::EMPTY, |page| &page.taken);
        let (mut word, mut left) = (0, (n - self.passed) as u32);
        while left >= taken.0[word].count_zeros() {
            left -= taken.0[word].count_zeros();
            word += 1;
        }
        let bit = super::bits(!taken.0[word]).nth(left as usize).expect("counted above");
        let index = (self.page * ID_PAGE + word * 64 + bit) as u32;
        Entity::new(index, ids.generation(index) + 1)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn spawn(ids: &mut Ids<()>) -> Entity {
        let entity = ids.next_free(Kind::Simulated);
        ids.set_generation(entity.index(), entity.generation());
        entity
    }

    #[test]
    fn an_index_retires_instead_of_reviving_old_ids() {
        let mut ids = Ids::<()>::default();
        ids.set_generation(0, RETIRED - 1);
        ids.free_all(&IdSet::from_iter([0]), &Pool::new(1));
        assert_eq!(spawn(&mut ids).index(), 1);
        assert_eq!(ids.len(), 1);
    }

    #[test]
    fn each_kind_of_damage_is_found() {
        let cases: [fn(&mut Ids<()>); 5] = [
            |ids| ids.alive[0] += 1,
            |ids| ids.taken_counts[0] -= 1,
            |ids| ids.search_from[0] = 9,
            |ids| ids.pages[0].as_mut().unwrap().records[1].0 += 1,
            |ids| ids.pages[0].as_mut().unwrap().records[7].0 = RETIRED,
        ];
        for (case, damage) in cases.iter().enumerate() {
            let mut ids = Ids::<()>::default();
            (0..3).for_each(|_| _ = spawn(&mut ids));
            assert_eq!(ids.check(), Ok(()));
            damage(&mut ids);
            assert!(ids.check().is_err(), "case {case}");
        }
    }

    #[test]
    fn promised_ids_are_those_that_spawning_would_give() {
        let mut ids = Ids::<()>::default();
        let spawned: Vec<_> = (0..3000).map(|_| spawn(&mut ids)).collect();
        ids.free_all(&spawned.iter().step_by(7).map(|e| e.index()).collect(), &Pool::new(1));
        let mut free = FreeIds::new(Kind::Simulated);
        let promised: Vec<_> = (0..3000).map(|n| free.nth(&ids, n)).collect();
        assert_eq!(promised, (0..3000).map(|_| spawn(&mut ids)).collect::<Vec<_>>());
        assert!(promised.iter().all(|entity| !entity.is_cosmetic()));
    }
}
