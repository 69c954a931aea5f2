//! Runs the systems of one phase, wave by wave, and then applies their commands.

use std::{
    any::TypeId,
    panic::{self, AssertUnwindSafe},
    time::{Duration, Instant},
};

use tierra_jobs::{Cycle, JobGraph};

use super::{
    Phase, System,
    function::{Body, Outcome},
    param::{Origin, Supply},
};
use crate::{
    component::AnyColumn,
    id::{Audience, IdSet, Journal},
    query::{Data, Lender, Loans, Watched},
    world::{CommandBuffer, Stream, World},
};

#[derive(Default)]
pub(super) struct Stage {
    entries: Vec<Entry>,
    graph: JobGraph,
    /// The graph's waves, each in ascending order.
    waves: Vec<Vec<usize>>,
    /// The graph is made anew by the first run after a change.
    is_planned: bool,
    spare: IdSet,
}

struct Entry {
    system: System,
    audience: Audience,
    watched: Vec<Watched>,
    buffer: CommandBuffer,
    stream: Stream,
    /// The systems that have been ordered after this one.
    followers: Vec<usize>,
    outcome: Outcome,
    took: Duration,
}

impl Stage {
    pub fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }

    pub fn name(&self, position: usize) -> Option<&'static str> {
        Some(self.entries.get(position)?.system.name)
    }

    /// Returns the system's position.
    pub fn add(&mut self, mut system: System, world: &mut World, phase: Phase) -> usize {
        let audience = if phase.is_in_step() { Audience::Step } else { Audience::Frame };
        if let Body::Shared(body) = &mut system.body {
            body.init(world, Origin { name: system.name, phase });
        }
        let watched = system.needs.data.watched.iter().map(|watch| {
            (watch.prepare)(&mut world.components);
            let reader = match watch.data {
                Data::Component(key) => column(world, key).add_reader(audience),
                _ => world.scene.hierarchy.add_move_reader(audience),
            };
            journal(world, watch.data).set_name(reader, system.name);
            Watched { data: watch.data, reader, changed: IdSet::default() }
        });
        let (watched, buffer) = (watched.collect(), CommandBuffer::default());
        let (stream, outcome, took) = (Stream::ONLY, Ok(()), Duration::ZERO);
        self.entries.push(Entry {
            system,
            audience,
            watched,
            buffer,
            stream,
            followers: Vec::new(),
            outcome,
            took,
        });
        self.is_planned = false;
        self.entries.len() - 1
    }

    pub fn order(&mut self, earlier: usize, later: usize) -> Result<(), Cycle> {
        let makes_cycle = self.leads_to(later, earlier);
        self.entries[earlier].followers.push(later);
        self.is_planned = false;
        if makes_cycle {
            // Planning finds the systems that it goes through.
            return self.plan().inspect_err(|_| _ = self.entries[earlier].followers.pop());
        }
        Ok(())
    }

    /// Whether `last` is `first`, or has been ordered after it, directly or not.
    fn leads_to(&self, first: usize, last: usize) -> bool {
        let (mut reached, mut pending) = (vec![false; self.entries.len()], vec![first]);
        while let Some(position) = pending.pop() {
            if !std::mem::replace(&mut reached[position], true) {
                pending.extend(&self.entries[position].followers);
            }
        }
        reached[last]
    }

    fn plan(&mut self) -> Result<(), Cycle> {
        let accesses: Vec<_> =
            self.entries.iter().map(|e| e.system.needs.data.access.clone()).collect();
        let orderings = self.entries.iter().enumerate();
        let orderings =
            orderings.flat_map(|(at, entry)| entry.followers.iter().map(move |&f| (at, f)));
        self.graph = JobGraph::new(&accesses, &orderings.collect::<Vec<_>>())?;
        self.is_planned = true;
        self.waves = self.graph.waves().to_vec();
        self.waves.iter_mut().for_each(|wave| wave.sort_unstable());
        let spawns = |entry: &&mut Entry| entry.system.needs.commands > 0;
        let systems = self.entries.iter_mut().filter(spawns).count();
        for (system, entry) in self.entries.iter_mut().filter(spawns).enumerate() {
            entry.stream = Stream { system, systems, lane: None };
        }
        Ok(())
    }

    /// # Panics
    /// If a system does. The commands that were not applied yet are dropped.
    pub fn run(&mut self, world: &mut World) {
        if !self.is_planned {
            self.plan().expect("cycles were refused");
        }
        let run = AssertUnwindSafe(|| {
            for wave in 0..self.graph.waves().len() {
                self.run_wave(wave, world);
            }
            self.sync(world);
        });
        if let Err(panic) = panic::catch_unwind(run) {
            self.entries.iter_mut().for_each(|entry| entry.buffer = CommandBuffer::default());
            panic::resume_unwind(panic);
        }
    }

    fn run_wave(&mut self, wave: usize, world: &mut World) {
        let first = self.graph.waves()[wave][0];
        if matches!(self.entries[first].system.body, Body::Exclusive(_)) {
            self.sync(world);
            let System { name, body: Body::Exclusive(body), .. } = &mut self.entries[first].system
            else {
                unreachable!("matched above")
            };
            profiling::scope!("system", name);
            body(world).unwrap_or_else(|cause| world.refusals.add(name, cause));
            return world.refusals.blame_bad_writes(name);
        }

        let (mut total, mut longest) = (Duration::ZERO, Duration::ZERO);
        let (members, entries) = (&self.waves[wave], &mut self.entries);
        for &position in members {
            let entry = &mut entries[position];
            entry.prepare(world);
            (total, longest) = (total + entry.took, longest.max(entry.took));
        }
        let pool = world.pool.clone();
        Loans::of(world, |loans| {
            let entries = members_of(entries, members);
            // What running side by side would have saved the last time.
            let saving = (total - longest).as_nanos().try_into().unwrap_or(usize::MAX);
            pool.for_each_if_worth(saving, entries, |entry| entry.run(loans));
        });
        for &position in &self.graph.waves()[wave] {
            self.entries[position].finish(world, &mut self.spare);
        }
    }

    fn sync(&mut self, world: &mut World) {
        for entry in &mut self.entries {
            entry.buffer.reserve(&mut world.scene.hierarchy.ids);
        }
        for &position in self.graph.order() {
            let entry = &mut self.entries[position];
            entry.buffer.apply(world, entry.system.name);
        }
    }
}

impl Entry {
    fn writes(&self, data: Data) -> bool {
        self.system.needs.data.access.writes(&data)
    }

    fn is_frozen(&self) -> bool {
        self.system.needs.data.reads_world_transforms && self.writes(Data::Transforms)
    }

    fn prepare(&mut self, world: &mut World) {
        if self.is_frozen() {
            world.propagate_fully();
        }
        for Watched { data, reader, changed } in &mut self.watched {
            journal(world, *data).take(*reader, changed);
            if let Data::Component(key) = *data {
                let presence = column(world, key).presence();
                changed.restrict(|page| presence.mask(page));
            }
        }
        if let Body::Shared(body) = &mut self.system.body {
            body.prepare(world);
        }
    }

    fn run<'w>(&'w mut self, loans: &Loans<'_, 'w>) {
        profiling::scope!("system", self.system.name);
        let (start, frozen) = (Instant::now(), self.is_frozen());
        let Body::Shared(body) = &mut self.system.body else { return };
        let mut lender = Lender::new(loans, self.audience);
        (lender.watched, lender.frozen) = (&self.watched, frozen);
        let commands = Some((&mut self.buffer, self.stream));
        self.outcome = body.run(&mut Supply { system: self.system.name, lender, loans, commands });
        self.took = start.elapsed();
    }

    fn finish(&mut self, world: &mut World, spare: &mut IdSet) {
        let name = self.system.name;
        std::mem::replace(&mut self.outcome, Ok(()))
            .unwrap_or_else(|cause| world.refusals.add(name, cause));
        if self.writes(Data::Transforms) {
            world.refusals.blame_bad_writes(name);
        }
        // A system is not told of its own writes, and nobody else can have made any.
        for watched in self.watched.iter().filter(|watched| self.writes(watched.data)) {
            journal(world, watched.data).take(watched.reader, spare);
        }
    }
}

/// The entries at `positions`, which ascend.
fn members_of<'a>(
    entries: &'a mut [Entry],
    positions: &[usize],
) -> impl Iterator<Item = &'a mut Entry> {
    let (mut entries, mut passed) = (entries.iter_mut(), 0);
    positions.iter().map(move |&position| {
        let skipped = position - std::mem::replace(&mut passed, position + 1);
        entries.nth(skipped).expect("it is among the entries")
    })
}

fn column(world: &mut World, key: TypeId) -> &mut dyn AnyColumn {
    &mut **world.components.get_mut(key).expect("prepared when the system was added")
}

fn journal(world: &mut World, data: Data) -> &mut Journal {
    match data {
        Data::Component(key) => column(world, key).journal(),
        _ => world.scene.hierarchy.moves(),
    }
}
