//! Finds the characters whose turn it is, and gives it to them in parallel.
//!
//! A character's state says when it is due. All that is kept here only saves looking at the others, so no result
//! depends on it.

use std::mem::take;

use tierra_core::{
    Entity, Event, Mut, World,
    addon::{
        ChangeReader, Components, ID_PAGE, IdSet, PageMask, Steering, is_cosmetic_page, prefetch,
    },
    jobs::with_standard_floats,
};

use super::{
    animated::{Animated, NEVER},
    error::AnimatorError,
    events::{StateEntered, StateLeft},
    following::{Following, followed_value},
    parameter::Parameter,
    step::step,
};

/// About how long it takes to look at a character.
const NANOS_PER_LOOK: usize = 30;

#[derive(Default)]
pub(super) struct Runner {
    reader: Option<ChangeReader>,
    following: Following,
    /// By page of ids. Most of those hold joints, and have no character.
    pages: Vec<Option<Box<Page>>>,
    /// The numbers of the others, ascending.
    occupied: Vec<usize>,
    scratch: IdSet,
}

#[derive(Default)]
struct Page {
    /// The places to be looked at.
    suspects: PageMask,
    /// The places that wait for a time, those times, and one that is not after any.
    waiting: PageMask,
    times: Vec<i64>,
    earliest: Option<i64>,

    // What its jobs have found.
    due: PageMask,
    lagging: Vec<(Entity, Parameter<f32>, f32)>,
    changes: Vec<(Option<StateLeft>, StateEntered)>,
    orphans: Vec<Entity>,
}

impl Runner {
    /// `kinds` says whether the simulated characters take part, and whether the cosmetic ones do.
    pub fn run(&mut self, world: &mut World, kinds: [bool; 2]) {
        profiling::scope!("animators");
        let clocks = world.animation_clocks().map(|clock| clock.as_nanos() as i64);
        self.find_suspects(world);
        let Runner { pages, occupied, scratch: due, .. } = self;

        let now = |page| {
            Some(usize::from(is_cosmetic_page(page)))
                .filter(|&kind| kinds[kind])
                .map(|kind| clocks[kind])
        };
        let has_work = |number, page: &Page| {
            now(number).filter(|&now| {
                !page.suspects.is_empty() || page.earliest.is_some_and(|time| time <= now)
            })
        };
        let busy = occupied.iter().filter_map(|&number| {
            pages[number].as_deref().filter(|it| has_work(number, it).is_some())
        });
        let nanos: usize = busy.map(|page| (1 + page.suspects.count()) * NANOS_PER_LOOK).sum();
        if nanos == 0 {
            return;
        }
        let jobs = each(pages, occupied)
            .filter_map(|(number, page)| Some((number, has_work(number, page)?, page)));
        let shared = &*world;
        shared.pool().for_each_if_worth(nanos, jobs, |(number, now, page)| {
            with_standard_floats(|| page.look(shared, number, now))
        });

        due.clear();
        for (number, page) in each(pages, occupied).filter(|(_, page)| !page.due.is_empty()) {
            due.insert_page(number, &take(&mut page.due));
            for (entity, parameter, value) in page.lagging.drain(..) {
                world
                    .get_mut::<Animated>(entity)
                    .into_iter()
                    .for_each(|animated| animated.set(parameter, value));
            }
        }
        let is_heard = world.is_heard::<StateEntered>() || world.is_heard::<StateLeft>();
        world.steer(due, pages, |animated, steering, page: &mut Option<Box<Page>>| {
            page.get_or_insert_default().step(
                animated,
                steering,
                clocks[usize::from(steering.entity().is_cosmetic())],
                is_heard,
            );
        });
        for (number, _) in due.pages() {
            pages[number].iter_mut().for_each(|page| page.report(world));
        }
    }

    fn find_suspects(&mut self, world: &mut World) {
        let Runner { reader, following, pages, occupied, scratch } = self;
        let mut add = |number: usize, places: &PageMask| {
            pages.resize_with(pages.len().max(number + 1), || None);
            let page = pages[number].get_or_insert_with(|| {
                occupied.insert(occupied.partition_point(|&other| other < number), number);
                Box::default()
            });
            page.suspects = page.suspects.or(places);
        };
        let mut add_all =
            |set: &IdSet| set.pages().for_each(|(number, places)| add(number, places));
        reader
            .get_or_insert_with(|| ChangeReader::of_component::<Animated>(world))
            .read_indices(world, scratch);
        add_all(scratch);
        if following.read(world, scratch, add_all) {
            Components::<Animated>::of(world)
                .pages()
                .for_each(|(number, places)| add(number, &places));
        }
    }
}

/// The pages with these ascending numbers.
fn each<'a>(
    pages: &'a mut [Option<Box<Page>>],
    numbers: &'a [usize],
) -> impl Iterator<Item = (usize, &'a mut Page)> {
    let (mut rest, mut passed) = (pages.iter_mut(), 0);
    numbers.iter().filter_map(move |&number| {
        let page = rest.nth(number - std::mem::replace(&mut passed, number + 1))?;
        Some((number, page.as_deref_mut()?))
    })
}

impl Page {
    fn look(&mut self, world: &World, number: usize, now: i64) {
        if self.earliest.take_if(|time| *time <= now).is_some() {
            for at in self.waiting.places() {
                match self.times[at] {
                    time if time <= now => self.suspects.set(at, true),
                    time => self.wait_for(time),
                }
            }
        }
        let (all, suspects) = (Components::<Animated>::of(world), take(&mut self.suspects));
        self.waiting = self.waiting.without(&suspects);
        let characters = suspects
            .and(all.page(number))
            .indices(number)
            .filter_map(|index| Some((index, all.get(index)?)));
        characters.clone().for_each(|(_, animated)| prefetch(animated));
        let mut last = None;
        for (index, animated) in characters {
            let (at, lagged) = (index as usize % ID_PAGE, self.lagging.len());
            last = last.filter(|&(handle, _)| handle == animated.animator());
            let (_, animator) = *last.get_or_insert_with(|| {
                (animated.animator(), world.assets().get(animated.animator()))
            });
            for followed in animator.iter().flat_map(|animator| &animator.0.followed) {
                let (entity, parameter) =
                    (world.entity_at(index).unwrap_or(Entity::NONE), followed.0.as_number());
                let value = followed_value(world, entity, followed)
                    .filter(|&it| !animated.holds(parameter.key, it));
                self.lagging.extend(value.map(|value| (entity, parameter, value)));
            }
            if animated.due <= now || self.lagging.len() > lagged {
                self.due.set(at, true);
            } else if animated.due != NEVER {
                self.times.resize(ID_PAGE, NEVER);
                self.times[at] = animated.due;
                self.waiting.set(at, true);
                self.wait_for(animated.due);
            }
        }
    }

    fn wait_for(&mut self, time: i64) {
        self.earliest = Some(self.earliest.map_or(time, |earliest| earliest.min(time)));
    }

    /// Writing the component has the next run look at it again, and learn when it is due.
    fn step(
        &mut self,
        mut animated: Mut<'_, Animated>,
        steering: &mut Steering<'_>,
        now: i64,
        is_heard: bool,
    ) {
        let entity = steering.entity();
        let Some(animator) = steering.assets().get(animated.animator()) else {
            self.suspects.set(entity.index() as usize % ID_PAGE, true);
            return self.orphans.push(entity);
        };
        step(&animator.0, (&mut animated, steering), now, |layer, from, to| {
            if is_heard {
                let left = from.map(|from| StateLeft {
                    entity,
                    layer: layer.name.clone(),
                    state: from.name.clone(),
                });
                self.changes.push((
                    left,
                    StateEntered { entity, layer: layer.name.clone(), state: to.name.clone() },
                ));
            }
        });
    }

    fn report(&mut self, world: &mut World) {
        for (left, entered) in self.changes.drain(..) {
            left.into_iter().for_each(|left| send(world, left.entity, left));
            send(world, entered.entity, entered);
        }
        self.orphans
            .drain(..)
            .take(1)
            .for_each(|entity| world.refuse("animators", AnimatorError::Missing(entity)));
    }
}

fn send(world: &mut World, entity: Entity, event: impl Event) {
    if entity.is_cosmetic() { world.send_cosmetic(event) } else { world.send(event) }
}
