use std::{any::type_name, ops::Range};

use fearless_simd::{Level, dispatch};
use tierra_jobs::Pool;

use super::{
    Lender, Loans, QueryData, QueryError, QueryFilter, ReadOnly, SliceData,
    filter::Test,
    iter::{Iter, Matcher, visit_all},
    lender::Surroundings,
};
use crate::{
    base::id::{Audience, Entity, Kind, PageMask, split},
    ecs::component::{Demand, Packing, plain_name},
    world::{Commands, LANES_PER_SYSTEM, World},
};

const ROWS_PER_JOB: usize = 4096;

type Tests<'w, D, F> = <(<D as QueryData>::Filter, F) as QueryFilter>::Test<'w>;

/// The entities that have the [data](QueryData) `D` and pass the [filter](QueryFilter) `F`, in the
/// order of their indices. A system asks for one, and a host calls [`World::query`].
///
/// ```
/// use tierra_core::{Component, Query, Time, Transform, glam::Vec3};
///
/// #[derive(Component)]
/// struct Velocity(Vec3);
///
/// fn fly(mut movers: Query<(&mut Transform, &Velocity)>, time: &Time) {
///     let dt = time.delta_seconds();
///     movers.par_for_each(|(mut transform, velocity)| transform.translate(velocity.0 * dt));
/// }
/// # tierra_core::World::new().add_system(tierra_core::Phase::Update, fly).unwrap();
/// ```
pub struct Query<'w, D: QueryData, F: QueryFilter = ()> {
    borrow: D::Borrow<'w>,
    matcher: Matcher<'w, Tests<'w, D, F>>,
    pool: &'w Pool,
    packing: &'w Packing,
    level: Level,
}

impl<'w, D: QueryData, F: QueryFilter> Query<'w, D, F> {
    #[inline]
    pub(crate) fn new(lender: &Lender<'_, 'w>) -> Result<Self, QueryError> {
        let (hierarchy, test) = (&lender.around.scene.hierarchy, <(D::Filter, F)>::test(lender)?);
        let matcher = Matcher { hierarchy, audience: lender.audience, test };
        let Surroundings { pool, packing, level, .. } = lender.around;
        Ok(Query { borrow: D::borrow(lender)?, matcher, pool, packing, level })
    }

    /// How many entities match.
    pub fn count(&self) -> usize {
        let pages = self.matcher.candidates(self.pages());
        pages.filter_map(|page| self.matcher.mask(page)).map(|mask| mask.count()).sum()
    }

    /// Whether `entity` is alive and matches.
    #[inline]
    pub fn contains(&self, entity: Entity) -> bool {
        let (page, at) = split(entity.index());
        self.matcher.hierarchy.address(entity).is_ok() && self.matcher.matches(page, at)
    }

    /// The item of one entity.
    #[inline]
    pub fn get(&self, entity: Entity) -> Option<D::Item<'_>>
    where
        D: ReadOnly,
    {
        if !D::finds() {
            return self.contains(entity).then(|| fetch::<D>(D::share(&self.borrow), entity));
        }
        // The fewer instructions a lookup has, the more of them wait for memory side by side.
        let (Matcher { hierarchy, audience, test: (_, test) }, (page, at)) =
            (self.matcher, split(entity.index()));
        let passes = hierarchy.address(entity).is_ok()
            && Matcher { hierarchy, audience, test }.matches(page, at);
        passes.then(|| D::find(D::share(&self.borrow), page, at))?
    }

    /// The item of one entity, to be written.
    #[inline]
    pub fn get_mut(&mut self, entity: Entity) -> Option<D::Item<'_>> {
        self.contains(entity).then(|| fetch::<D>(D::reborrow(&mut self.borrow), entity))
    }

    /// The item of the one entity that matches.
    pub fn single(&self) -> Result<D::Item<'_>, QueryError>
    where
        D: ReadOnly,
    {
        only(self.iter(), type_name::<D>())
    }

    /// The item of the one entity that matches, to be written.
    pub fn single_mut(&mut self) -> Result<D::Item<'_>, QueryError> {
        only(self.iter_mut(), type_name::<D>())
    }

    /// Every item, as in `for item in &query`.
    #[inline]
    pub fn iter(&self) -> impl Iterator<Item = D::Item<'_>>
    where
        D: ReadOnly,
    {
        self.into_iter()
    }

    /// Every item, to be written, as in `for item in &mut query`.
    #[inline]
    pub fn iter_mut(&mut self) -> impl Iterator<Item = D::Item<'_>> {
        self.into_iter()
    }

    /// Calls `visit` for every item in turn, which is quicker than a loop over [`Query::iter_mut`].
    #[inline]
    pub fn for_each(&mut self, visit: impl FnMut(D::Item<'_>)) {
        let pages = self.pages();
        visit_all::<D, _>(self.matcher, D::reborrow(&mut self.borrow), pages, visit);
    }

    /// Calls `visit` for every item, in parallel and in any order. A job is at least the 1,024 ids of one page.
    #[expect(clippy::redundant_closure, reason = "a call through `&visit` is not inlined")]
    pub fn par_for_each(&mut self, visit: impl Fn(D::Item<'_>) + Sync) {
        let (matcher, pool) = (self.matcher, self.pool);
        pool.for_each(self.lanes(matcher.candidates(self.pages())), |(borrow, pages)| {
            visit_all::<D, _>(
                matcher,
                borrow,
                pages,
                #[inline(always)]
                |item| visit(item),
            );
        });
    }

    /// [`Query::par_for_each`] with commands. They take effect in the order of the items, and the
    /// ids that they spawn do not depend on the threads.
    pub fn par_for_each_with(
        &mut self,
        commands: &mut Commands<'_>,
        visit: impl Fn(D::Item<'_>, &mut Commands<'_>) + Sync,
    ) {
        if commands.is_lane() {
            return self.for_each(|item| visit(item, commands));
        }
        let (matcher, pool) = (self.matcher, self.pool);
        // Recordings depend on these cuts, through the ids that each lane spawns.
        let used = self.pages().filter(move |&page| matcher.sees_page(page));
        commands.in_lanes(|lanes| {
            pool.for_each(self.lanes(used).zip(lanes), |((borrow, pages), mut commands)| {
                visit_all::<D, _>(matcher, borrow, pages, |item| visit(item, &mut commands));
            });
        });
    }

    fn pages(&self) -> Range<usize> {
        0..self.matcher.hierarchy.ids().page_count()
    }

    /// Cuts the pages into lanes that each have an equal share of those that `count`. The cuts depend on the
    /// entities alone, never on the threads.
    fn lanes<P>(
        &mut self,
        mut counted: P,
    ) -> impl Iterator<Item = (D::Borrow<'_>, Range<usize>)> + Send
    where
        P: Iterator<Item = usize> + Clone + Send,
    {
        let (count, end, mut start) = (counted.clone().count(), self.pages().end, 0);
        let per_lane = count.div_ceil(LANES_PER_SYSTEM).max(1);
        let mut borrow = D::reborrow(&mut self.borrow);
        (0..count.div_ceil(per_lane)).map(move |_| {
            let end = counted.nth(per_lane - 1).map_or(end, |last| last + 1);
            (D::split(&mut borrow, end), std::mem::replace(&mut start, end)..end)
        })
    }
}

impl<'w, D: SliceData, F: QueryFilter> Query<'w, D, F> {
    /// Calls `visit` with slices of the components, in which each matching entity has one position. It is the
    /// quickest way through them, and costs nothing for the entities that do not match.
    ///
    /// The order and the lengths of the slices are not specified, and differ after a rollback: treat each entity
    /// by itself. Every value in a `&mut` slice counts as changed.
    ///
    /// ```
    /// use tierra_core::{Component, Query};
    ///
    /// #[derive(Component)]
    /// struct Health(f32);
    /// #[derive(Component)]
    /// struct Poison(f32);
    ///
    /// fn sicken(mut victims: Query<(&mut Health, &Poison)>) {
    ///     victims.for_each_slice(|(healths, poisons)| {
    ///         healths.iter_mut().zip(poisons).for_each(|(health, poison)| health.0 -= poison.0);
    ///     });
    /// }
    /// # tierra_core::World::new().add_system(tierra_core::Phase::Update, sicken).unwrap();
    /// ```
    #[inline]
    pub fn for_each_slice(&mut self, visit: impl Fn(D::Slices<'_>)) {
        let Some(matches) = self.tables() else {
            return self.for_each(|item| visit(D::alone(item)));
        };
        let mut tables = D::tables(D::reborrow(&mut self.borrow));
        dispatch!(self.level, _ => for (number, _) in matches {
            visit(D::table(&mut tables, number));
        });
    }

    /// [`Query::for_each_slice`] in parallel.
    pub fn par_for_each_slice(&mut self, visit: impl Fn(D::Slices<'_>) + Sync) {
        let Some(matches) = self.tables() else {
            return self.par_for_each(|item| visit(D::alone(item)));
        };
        let (mut tables, level) = (D::tables(D::reborrow(&mut self.borrow)), self.level);
        let jobs = matches.flat_map(move |(number, rows)| {
            let mut rest = D::table(&mut tables, number);
            (0..rows)
                .step_by(ROWS_PER_JOB)
                .map(move |first| D::split_off(&mut rest, ROWS_PER_JOB.min(rows - first)))
        });
        self.pool.for_each(jobs, |slices| dispatch!(level, _ => visit(slices)));
    }

    /// The number and length of each table that matches, if those hold every match.
    #[inline]
    fn tables(&self) -> Option<impl Iterator<Item = (usize, usize)> + Send + use<'w, D, F>> {
        let mut demand = Demand::new(self.matcher.audience.sees(Kind::Cosmetic));
        self.matcher.test.demand(&mut demand, true);
        self.packing.matches(demand)
    }
}

impl<'a, 'w, D: ReadOnly, F: QueryFilter> IntoIterator for &'a Query<'w, D, F> {
    type Item = D::Item<'a>;
    type IntoIter = Iter<'a, 'w, D, Tests<'w, D, F>>;

    #[inline]
    fn into_iter(self) -> Self::IntoIter {
        Iter::new(self.matcher, D::share(&self.borrow), self.pages())
    }
}

impl<'a, 'w, D: QueryData, F: QueryFilter> IntoIterator for &'a mut Query<'w, D, F> {
    type Item = D::Item<'a>;
    type IntoIter = Iter<'a, 'w, D, Tests<'w, D, F>>;

    #[inline]
    fn into_iter(self) -> Self::IntoIter {
        let pages = self.pages();
        Iter::new(self.matcher, D::reborrow(&mut self.borrow), pages)
    }
}

impl<'w, D: QueryData, F: QueryFilter> IntoIterator for Query<'w, D, F> {
    type Item = D::Item<'w>;
    type IntoIter = Iter<'w, 'w, D, Tests<'w, D, F>>;

    #[inline]
    fn into_iter(self) -> Self::IntoIter {
        let pages = self.pages();
        Iter::new(self.matcher, self.borrow, pages)
    }
}

fn only<T>(mut items: impl Iterator<Item = T>, query: &'static str) -> Result<T, QueryError> {
    match (items.next(), items.next()) {
        (Some(item), None) => Ok(item),
        (None, _) => Err(QueryError::NoMatch(plain_name(query))),
        _ => Err(QueryError::ManyMatches(plain_name(query))),
    }
}

#[inline(always)]
fn fetch<'a, D: QueryData>(mut borrow: D::Borrow<'a>, entity: Entity) -> D::Item<'a> {
    let (number, at) = split(entity.index());
    D::prepare(&mut borrow, number, &PageMask::of([at]));
    D::item(&mut D::page(&mut borrow, number), at)
}

impl World {
    /// A query with no filter that only reads.
    ///
    /// ```
    /// use tierra_core::{Component, World};
    ///
    /// #[derive(Component)]
    /// struct Coins(u32);
    ///
    /// let mut world = World::new();
    /// world.spawn_many([Coins(1), Coins(2)])?;
    /// for mut coins in world.query_all_mut::<&mut Coins>()? {
    ///     coins.0 *= 10;
    /// }
    /// assert_eq!(world.query_all::<&Coins>().iter().map(|coins| coins.0).sum::<u32>(), 30);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn query_all<D: ReadOnly>(&self) -> Query<'_, D> {
        self.query().expect("only a filter or a write can be refused")
    }

    /// A query with no filter that may write.
    pub fn query_all_mut<D: QueryData>(&mut self) -> Result<Query<'_, D>, QueryError> {
        self.query_mut()
    }

    /// A query with the filter `F` that may write.
    ///
    /// ```
    /// use tierra_core::{Child, Transform, Without, World, glam::Vec3};
    ///
    /// let mut world = World::new();
    /// let root = world.spawn(Transform::IDENTITY)?;
    /// let child = world.spawn_child(root, Transform::IDENTITY)?;
    /// world.query_mut::<&mut Transform, Without<Child>>()?.par_for_each(|mut t| t.translate(Vec3::X));
    /// assert_eq!(world.world_transform(child)?.translation.x, 1.0);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn query_mut<D: QueryData, F: QueryFilter>(
        &mut self,
    ) -> Result<Query<'_, D, F>, QueryError> {
        let (propagates, audience) =
            (D::WRITES_TRANSFORMS && D::READS_WORLD_TRANSFORMS, self.audience());
        if propagates {
            self.propagate_and_remember();
        }
        Loans::of(self, |loans| {
            let mut lender = Lender::new(loans, audience);
            lender.reads_stored_world_transforms = propagates;
            Query::new(&lender)
        })
    }

    /// A query with the filter `F` that only reads.
    pub fn query<D: ReadOnly, F: QueryFilter>(&self) -> Result<Query<'_, D, F>, QueryError> {
        Query::new(&Lender::read_only(self))
    }

    /// Decides what a query sees: within a step, no cosmetic entities.
    pub(super) fn audience(&self) -> Audience {
        if self.time.in_step { Audience::Step } else { Audience::Frame }
    }
}
