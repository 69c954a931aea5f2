//! Runs the systems of one phase, and then applies their commands. A system starts when those that it waits for
//! are done. One that needs the whole world for a moment, to be prepared or to run, starts a new *stretch*.

use std::{
    panic::{self, AssertUnwindSafe},
    time::Duration,
};

use tierra_jobs::{Cycle, JobGraph, Pool};
use web_time::Instant;

use super::{
    System, SystemError, SystemId,
    function::{Body, Outcome},
    param::{Moment, Origin},
    task::{LeftBehind, Task, skip_changes},
};
use crate::{
    ecs::component::intern,
    world::{CommandBuffer, IdShare, World, query::Loans},
};

/// A stretch ends after so many systems in a row, which bounds the stack that running it takes.
const LONGEST_CHAIN: usize = 64;

#[derive(Default)]
pub(super) struct Stage {
    entries: Vec<Entry>,
    graph: JobGraph,
    stretches: Vec<Stretch>,
    /// The graph is made anew by the first run after a change.
    is_planned: bool,
    /// The readers that removed systems left behind, which each run empties.
    left_behind: Vec<LeftBehind>,
}

/// Systems that run without a pause in which anything has the whole world.
struct Stretch {
    /// Their positions, ascending.
    members: Vec<usize>,
    graph: JobGraph,
}

struct Entry {
    id: SystemId,
    task: Task,
    conditions: Vec<Task>,
    buffer: CommandBuffer,
    id_share: IdShare,
    /// The positions of the systems that have been ordered after this one.
    followers: Vec<usize>,
    /// Whether it runs in the stretch that is under way.
    is_due: bool,
    outcome: Outcome,
    /// How long its last run took, and when that would have ended with threads to spare.
    took: Duration,
    ended: Duration,
}

impl Stage {
    pub fn is_empty(&self) -> bool {
        self.entries.is_empty() && self.left_behind.is_empty()
    }

    /// `key` is what the state of a step's system is filed under.
    pub fn add(
        &mut self,
        id: SystemId,
        system: System,
        key: Option<&'static str>,
        world: &mut World,
    ) {
        let mut start = |callable, key| {
            let origin = Origin { name: system.name, phase: id.phase, key };
            Task::new(callable, world, origin, &mut self.left_behind)
        };
        let task = start(system.callable, key);
        let conditions = (1..).zip(system.conditions).map(|(number, condition)| {
            start(condition, key.map(|key| intern(format!("{key}:condition {number}"))))
        });
        self.entries.push(Entry {
            id,
            task,
            conditions: conditions.collect(),
            buffer: CommandBuffer::default(),
            id_share: IdShare::ONLY,
            followers: Vec::new(),
            is_due: false,
            outcome: Ok(true),
            took: Duration::ZERO,
            ended: Duration::ZERO,
        });
        self.is_planned = false;
    }

    pub fn remove(&mut self, id: SystemId, world: &mut World) {
        let Some(position) = self.position(id) else { return };
        let Entry { task, conditions, followers: inherited, .. } = self.entries.remove(position);
        for Entry { followers, .. } in &mut self.entries {
            if followers.contains(&position) {
                followers.retain(|&follower| follower != position);
                followers.extend(&inherited);
            }
            followers.iter_mut().filter(|later| **later > position).for_each(|later| *later -= 1);
        }
        let tasks = conditions.into_iter().chain([task]);
        self.left_behind.extend(tasks.flat_map(|task| task.remove(world)));
        self.is_planned = false;
    }

    pub fn order(&mut self, earlier: SystemId, later: SystemId) -> Result<(), SystemError> {
        let positions = self.position(earlier).zip(self.position(later));
        let (earlier, later) = positions.ok_or(SystemError::NotInOnePhase(earlier, later))?;
        let makes_cycle = self.leads_to(later, earlier);
        self.entries[earlier].followers.push(later);
        self.is_planned = false;
        // Planning finds the systems that the cycle goes through.
        if makes_cycle && let Err(Cycle(positions)) = self.plan() {
            self.entries[earlier].followers.pop();
            let names = positions.iter().map(|&position| self.entries[position].task.name);
            return Err(SystemError::Cycle(names.collect()));
        }
        Ok(())
    }

    fn position(&self, id: SystemId) -> Option<usize> {
        self.entries.iter().position(|entry| entry.id == id)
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
            self.entries.iter().map(|e| e.task.callable.needs.data.access.clone()).collect();
        let orderings = self.entries.iter().enumerate();
        let orderings =
            orderings.flat_map(|(at, entry)| entry.followers.iter().map(move |&f| (at, f)));
        self.graph = JobGraph::new(&accesses, &orderings.collect::<Vec<_>>())?;
        self.is_planned = true;
        self.plan_stretches();
        let spawns = |entry: &&mut Entry| entry.task.callable.needs.commands > 0;
        let systems = self.entries.iter_mut().filter(spawns).count();
        for (system, entry) in self.entries.iter_mut().filter(spawns).enumerate() {
            entry.id_share = IdShare { system, systems, lane: None };
        }
        Ok(())
    }

    fn plan_stretches(&mut self) {
        // Each system's stretch, and how many run in a row there up to it.
        let (mut places, mut all) = (vec![(0, 1); self.entries.len()], Vec::<Vec<usize>>::new());
        for &position in self.graph.order() {
            let entry = &self.entries[position];
            let starts_alone =
                entry.is_exclusive() || entry.task.starts_alone() || !entry.conditions.is_empty();
            let after = |&earlier: &usize| {
                let ((stretch, chain), other) = (places[earlier], &self.entries[earlier]);
                let pauses = starts_alone
                    || other.is_exclusive()
                    || other.task.ends_alone()
                    || chain == LONGEST_CHAIN;
                if pauses { (stretch + 1, 1) } else { (stretch, chain + 1) }
            };
            places[position] =
                self.graph.waits_for(position).iter().map(after).max().unwrap_or((0, 1));
            all.resize(all.len().max(places[position].0 + 1), Vec::new());
        }
        places.iter().enumerate().for_each(|(position, &(stretch, _))| all[stretch].push(position));
        self.stretches = all
            .into_iter()
            .map(|members| Stretch { graph: self.graph.among(&members), members })
            .collect();
    }

    /// # Panics
    /// If a system does. The commands that were not applied yet are dropped.
    pub fn run(&mut self, world: &mut World) {
        if !self.is_planned {
            self.plan().expect("cycles were refused");
        }
        self.left_behind.iter_mut().for_each(|left| skip_changes(&mut left.watched, world));
        let run = AssertUnwindSafe(|| {
            for number in 0..self.stretches.len() {
                match self.stretches[number].members[0] {
                    first if self.entries[first].is_exclusive() => self.run_alone(first, world),
                    _ => self.stretches[number].run(&mut self.entries, world),
                }
            }
            self.sync(world);
        });
        if let Err(panic) = panic::catch_unwind(run) {
            for entry in &mut self.entries {
                entry.buffer = CommandBuffer::default();
                entry.tell_all(world, Moment::AfterRun);
                entry.task.report_bad_writes(world);
            }
            panic::resume_unwind(panic);
        }
    }

    fn run_alone(&mut self, position: usize, world: &mut World) {
        self.sync(world);
        let entry = &mut self.entries[position];
        if entry.should_run(world)
            && let Body::Exclusive(body) = &mut entry.task.callable.body
        {
            let name = entry.task.name;
            profiling::scope!("system", name);
            if let Err(cause) = body(world) {
                world.refusals.add(name, cause);
            }
            world.refusals.report_bad_writes(name);
        }
    }

    /// A sync point: applies all commands so far, in the order of the systems.
    fn sync(&mut self, world: &mut World) {
        for entry in &mut self.entries {
            entry.buffer.reserve(&mut world.scene.hierarchy);
        }
        for &position in self.graph.order() {
            let entry = &mut self.entries[position];
            entry.buffer.apply(world, entry.task.name);
        }
    }
}

impl Stretch {
    fn run(&self, entries: &mut [Entry], world: &mut World) {
        let in_order = || self.graph.order().iter().map(|&member| self.members[member]);
        for position in in_order() {
            let entry = &mut entries[position];
            entry.is_due = entry.should_run(world);
            if entry.is_due {
                entry.task.prepare(world);
            }
        }
        let (pool, has_choice) =
            (world.pool.clone(), world.pool.threads() > 1 && self.members.len() > 1);
        let shares =
            has_choice && self.saving(entries).as_nanos() >= Pool::WORTH_SHARING_NANOS as u128;
        Loans::of(world, |loans| match shares {
            true => self
                .graph
                .run(&pool, members_of(entries, &self.members), |entry| entry.run(loans, true)),
            false => in_order().for_each(|position| entries[position].run(loans, has_choice)),
        });
        for position in in_order() {
            let Entry { task, outcome, is_due: true, .. } = &mut entries[position] else {
                continue;
            };
            task.finish(world, std::mem::replace(outcome, Ok(true)));
        }
    }

    /// What running side by side would have saved the last time.
    fn saving(&self, entries: &mut [Entry]) -> Duration {
        let (mut total, mut longest) = (Duration::ZERO, Duration::ZERO);
        for &member in self.graph.order() {
            let earlier = self
                .graph
                .waits_for(member)
                .iter()
                .map(|&earlier| entries[self.members[earlier]].ended);
            let (start, entry) =
                (earlier.max().unwrap_or_default(), &mut entries[self.members[member]]);
            let took = if entry.is_due { entry.took } else { Duration::ZERO };
            entry.ended = start + took;
            (total, longest) = (total + took, longest.max(entry.ended));
        }
        total - longest
    }
}

impl Entry {
    fn is_exclusive(&self) -> bool {
        matches!(self.task.callable.body, Body::Exclusive(_))
    }

    fn tell_all(&mut self, world: &mut World, moment: Moment) {
        self.task.tell(world, moment);
        self.conditions.iter_mut().for_each(|condition| condition.tell(world, moment));
    }

    /// Whether it is switched on and its conditions hold, which are asked until one does not.
    fn should_run(&mut self, world: &mut World) -> bool {
        if !world.systems.is_on(self.id, &world.resources) {
            self.tell_all(world, Moment::WhileOff);
            return false;
        }
        self.conditions.iter_mut().all(|condition| {
            condition.prepare(world);
            let outcome = Loans::of(world, |loans| condition.run(loans, None));
            condition.finish(world, outcome)
        })
    }

    fn run(&mut self, loans: &Loans<'_, '_>, is_timed: bool) {
        if self.is_due {
            profiling::scope!("system", self.task.name);
            let start = is_timed.then(Instant::now);
            self.outcome = self.task.run(loans, Some((&mut self.buffer, self.id_share)));
            self.took = start.map_or(Duration::ZERO, |start| start.elapsed());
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
