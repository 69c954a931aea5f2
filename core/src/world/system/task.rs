//! One function that has been added to a world, a system or a run condition, with the readers of the
//! changes that it asks for.

use std::{any::TypeId, sync::Arc};

use super::{
    function::{Body, Callable, Outcome},
    param::{Moment, Origin, Supply},
    presence,
};
use crate::{
    base::id::{Audience, IdSet, Journal},
    ecs::component::AnyColumn,
    world::{
        BadWrites, CommandBuffer, IdShare, World,
        query::{Data, Lender, Loans, PresenceChanges, Watched},
    },
};

pub(super) struct Task {
    /// The system's name.
    pub name: &'static str,
    pub callable: Callable,
    audience: Audience,
    /// One for each `Changed` filter.
    watched: Vec<Watched>,
    /// In the step, the position of each of those among its journal's backlogs.
    backlogs: Vec<usize>,
    /// One for each type in an `Added` filter or a `Removed` argument.
    presence: Vec<PresenceChanges>,
    bad_writes: BadWrites,
    /// For its lease, kept for its memory.
    borrowed: Vec<usize>,
}

/// A reader of changes whose system was removed from the step. It has to stay, because snapshots know
/// the readers by their positions, and the next system of that name takes it over.
pub(super) struct LeftBehind {
    system: &'static str,
    pub watched: Watched,
    backlog: usize,
}

impl Task {
    pub fn new(
        mut callable: Callable,
        world: &mut World,
        origin: Origin,
        left_behind: &mut Vec<LeftBehind>,
    ) -> Self {
        let audience = if origin.phase.is_in_step() { Audience::Step } else { Audience::Frame };
        if let Body::Shared(body) = &mut callable.body {
            body.init(world, origin);
        }
        let declared = &callable.needs.data;
        declared.columns.iter().for_each(|make| make(&mut world.components));
        let watched = declared.watched.iter().map(|&data| {
            let fits = |left: &LeftBehind| left.system == origin.name && left.watched.data == data;
            if let Some(position) = left_behind.iter().position(fits) {
                let LeftBehind { watched, backlog, .. } = left_behind.remove(position);
                start_afresh(world, data, backlog);
                return (watched, backlog);
            }
            let backlog = journal(world, data).step_backlogs().count();
            let reader = add_reader(world, data, audience);
            journal(world, data).set_name(reader, origin.name);
            (Watched { data, reader, changed: IdSet::default() }, backlog)
        });
        let (watched, backlogs) = watched.unzip();
        let presence = declared.tracked.iter().map(|&component| {
            let (tracker, (added, removed)) =
                (presence::add(world, component, origin), Default::default());
            PresenceChanges { component, tracker, added, removed }
        });
        Task {
            name: origin.name,
            presence: presence.collect(),
            callable,
            audience,
            watched,
            backlogs,
            bad_writes: BadWrites::default(),
            borrowed: Vec::new(),
        }
    }

    /// Frees what it holds in the world. It returns the step's readers of changes.
    pub fn remove(mut self, world: &mut World) -> Vec<LeftBehind> {
        self.tell(world, Moment::Removal);
        self.presence.iter().for_each(|changes| presence::remove(world, changes.tracker));
        if self.audience == Audience::Frame {
            for Watched { data, reader, .. } in self.watched.drain(..) {
                journal(world, data).set_owner(reader, &Arc::new(()));
            }
        }
        let left = |(watched, backlog)| LeftBehind { system: self.name, watched, backlog };
        self.watched.into_iter().zip(self.backlogs).map(left).collect()
    }

    pub fn tell(&mut self, world: &mut World, moment: Moment) {
        if let Body::Shared(body) = &mut self.callable.body {
            body.update(world, moment);
        }
    }

    pub fn prepare(&mut self, world: &mut World) {
        if self.reads_stored_world_transforms() {
            world.propagate_and_remember();
        }
        for Watched { data, reader, changed } in &mut self.watched {
            journal(world, *data).take(*reader, changed);
            if let Data::Component(key) = *data {
                let presence = column(world, key).presence();
                changed.restrict(|page| presence.holders(page));
            }
        }
        self.presence.iter_mut().for_each(|changes| presence::take(world, changes));
        self.tell(world, Moment::BeforeRun);
    }

    /// Whether [`Task::prepare`] must wait for the systems that this one waits for: it depends on them, or takes news
    /// that would be lost if one of them panicked.
    pub fn starts_alone(&self) -> bool {
        self.callable.needs.is_prepared
            || !self.watched.is_empty()
            || !self.presence.is_empty()
            || self.reads_stored_world_transforms()
    }

    /// Whether the systems that wait for this one must wait for [`Task::finish`] too.
    pub fn ends_alone(&self) -> bool {
        self.watched.iter().any(|watched| self.callable.needs.data.access.writes(&watched.data))
    }

    pub fn run(
        &mut self,
        loans: &Loans<'_, '_>,
        commands: Option<(&mut CommandBuffer, IdShare)>,
    ) -> Outcome {
        let reads_stored = self.reads_stored_world_transforms();
        let lease = loans.lease(&mut self.borrowed);
        let mut lender = Lender::leasing(loans, &lease, self.audience);
        lender.around.bad_writes = &self.bad_writes;
        lender.reads_stored_world_transforms = reads_stored;
        (lender.watched, lender.presence_changes) = (&self.watched, &self.presence);
        let Body::Shared(body) = &mut self.callable.body else { unreachable!("it runs alone") };
        body.run(&mut Supply { system: self.name, lender, commands })
    }

    /// Reports what went wrong in a run, and returns the function's answer; `false` for an error.
    pub fn finish(&mut self, world: &mut World, outcome: Outcome) -> bool {
        self.tell(world, Moment::AfterRun);
        let answer = outcome.map_err(|cause| world.refusals.add(self.name, cause));
        self.report_bad_writes(world);
        let access = &self.callable.needs.data.access;
        // A system is not told of its own writes, and nobody else can have made any.
        let written = self.watched.iter_mut().filter(|watched| access.writes(&watched.data));
        written.for_each(|watched| skip_changes(watched, world));
        answer == Ok(true)
    }

    pub fn report_bad_writes(&mut self, world: &mut World) {
        self.bad_writes
            .take()
            .into_iter()
            .for_each(|(_, cause)| world.refusals.add(self.name, cause.into()));
    }

    /// A system that writes transforms cannot work out world transforms as it goes.
    fn reads_stored_world_transforms(&self) -> bool {
        let declared = &self.callable.needs.data;
        declared.reads_world_transforms && declared.access.writes(&Data::Transforms)
    }
}

/// Adds a reader to whom everything is news, and returns its number.
fn add_reader(world: &mut World, data: Data, audience: Audience) -> usize {
    match data {
        Data::Component(key) => column(world, key).add_reader(audience),
        _ => world.scene.hierarchy.add_move_reader(audience),
    }
}

/// Makes everything news to the step's reader at this position, as it is to a new one.
fn start_afresh(world: &mut World, data: Data, backlog: usize) {
    let (new, mut all) = (add_reader(world, data, Audience::Capture), IdSet::default());
    let journal = journal(world, data);
    journal.take(new, &mut all);
    journal.set_owner(new, &Arc::new(()));
    *journal.step_backlogs().nth(backlog).expect("the step's readers stay") = all;
}

/// Counts all changes so far as seen.
pub(super) fn skip_changes(watched: &mut Watched, world: &mut World) {
    journal(world, watched.data).take(watched.reader, &mut watched.changed);
}

fn column(world: &mut World, key: TypeId) -> &mut dyn AnyColumn {
    &mut **world.components.get_mut(key).expect("made when the system was added")
}

fn journal(world: &mut World, data: Data) -> &mut Journal {
    match data {
        Data::Component(key) => column(world, key).journal(),
        _ => world.scene.hierarchy.moves(),
    }
}
