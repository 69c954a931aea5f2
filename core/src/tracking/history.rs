//! Remembers what changed between one capture or restore and the next, so that a snapshot of any
//! age can be brought up to date, or gone back to, by copying only that.

use std::{collections::VecDeque, sync::Arc};

use crate::{
    base::id::{Audience, IdSet, Journal},
    ecs::component::AnyColumn,
    tree::hierarchy::Hierarchy,
};

/// Older intervals are merged, which makes snapshots from before them copy more than they must.
const INTERVALS: usize = 32;

/// A moment in one world's history.
#[derive(Clone)]
pub(crate) struct Version {
    world: Arc<()>,
    number: u64,
}

#[derive(Default)]
struct Intervals {
    /// Oldest first, each with the version that it ended at.
    sets: VecDeque<(u64, IdSet)>,
}

impl Intervals {
    fn close(&mut self, version: u64, journal: &mut Journal, reader: usize) {
        let mut set = IdSet::default();
        if self.sets.len() == INTERVALS {
            // Merging the smaller, newer set into the older one keeps this cheap.
            self.sets.swap(0, 1);
            let (end, newer) = self.sets.pop_front().expect("it is full");
            self.sets[0].0 = end;
            self.sets[0].1.insert_all(&newer);
            set = newer;
        }
        journal.take(reader, &mut set);
        self.sets.push_back((version, set));
    }

    fn add_since(&self, version: u64, out: &mut IdSet) {
        let later = self.sets.iter().rev().take_while(|(end, _)| *end > version);
        later.for_each(|(_, set)| out.insert_all(set));
    }
}

#[derive(Default)]
pub(crate) struct History {
    world: Arc<()>,
    version: u64,
    moves: Option<(usize, Intervals)>,
    edits: Option<(usize, Intervals)>,
    /// For each entry of the registry that is a component.
    columns: Vec<Option<(usize, Intervals)>>,
}

impl History {
    /// Ends an interval, and returns the present. [`History::advance_column`] must follow for each
    /// registered component.
    pub fn advance(&mut self, hierarchy: &mut Hierarchy) -> Version {
        self.version += 1;
        let start = |reader| (reader, Intervals::default());
        let (reader, moves) =
            self.moves.get_or_insert_with(|| start(hierarchy.add_move_reader(Audience::Capture)));
        moves.close(self.version, hierarchy.moves(), *reader);
        let (reader, edits) = self.edits.get_or_insert_with(|| {
            start(hierarchy.edits().add_reader(Audience::Capture, std::iter::empty()))
        });
        edits.close(self.version, hierarchy.edits(), *reader);
        Version { world: self.world.clone(), number: self.version }
    }

    /// For the entry at `position` in the registry.
    pub fn advance_column(&mut self, position: usize, column: &mut dyn AnyColumn) {
        self.columns.resize_with(self.columns.len().max(position + 1), || None);
        let start = || (column.add_reader(Audience::Capture), Intervals::default());
        let (reader, intervals) = self.columns[position].get_or_insert_with(start);
        intervals.close(self.version, column.journal(), *reader);
    }

    /// What has happened since `version`, if it is one of this world's.
    pub fn since(&self, version: Option<&Version>) -> Option<Since<'_>> {
        let version = version.filter(|version| Arc::ptr_eq(&version.world, &self.world))?;
        Some(Since { history: self, version: version.number })
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Since<'a> {
    history: &'a History,
    version: u64,
}

impl Since<'_> {
    pub fn add_nodes(self, out: &mut IdSet) {
        let both = [&self.history.moves, &self.history.edits].into_iter().flatten();
        both.for_each(|(_, intervals)| intervals.add_since(self.version, out));
    }

    /// The nodes that were spawned, despawned, linked or hidden.
    pub fn add_edits(self, out: &mut IdSet) {
        self.history.edits.iter().for_each(|(_, intervals)| intervals.add_since(self.version, out));
    }

    /// For the entry at `position` in the registry.
    pub fn add_values(self, position: usize, out: &mut IdSet) {
        if let Some(Some((_, intervals))) = self.history.columns.get(position) {
            intervals.add_since(self.version, out);
        }
    }
}
