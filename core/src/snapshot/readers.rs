//! Gives what a file's systems had yet to see to the systems that the game has now.

use serde::{Deserialize, Serialize};

use crate::world::{
    World,
    registry::{Entry, Role},
};

#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct Reader {
    /// Empty if the file does not say.
    pub system: String,
    /// The indices of changed entities, or the positions of events among their type's values.
    pub unseen: Vec<u32>,
}

impl Reader {
    pub fn list(systems: Vec<&str>, unseen: impl IntoIterator<Item = Vec<u32>>) -> Vec<Reader> {
        let reader = |(system, unseen): (&str, _)| Reader { system: system.into(), unseen };
        systems.into_iter().zip(unseen).map(reader).collect()
    }
}

/// The names of the step's systems that read an event or a component's changes, in order.
pub(super) fn of(entry: &Entry, world: &mut World) -> Vec<&'static str> {
    if entry.role == Role::Event {
        return world.channels.get(entry.key).map_or(Vec::new(), |all| all.step_reader_names());
    }
    let column = entry.empty.live_column(world);
    column.map_or(Vec::new(), |column| column.journal().step_reader_names().collect())
}

/// For each of `systems`, the saved readers that it may be: one if that can be told, and none if it
/// is new. Those whose names are gone on one side are taken for renamed.
pub(super) fn matches<'a>(saved: &'a [Reader], systems: &[&str]) -> Vec<Vec<&'a Reader>> {
    let is_shared = |name: &str| systems.contains(&name) && saved.iter().any(|r| r.system == name);
    let is_alike = |a: &str, b: &str| if is_shared(a) { a == b } else { !is_shared(b) };
    let candidates = |(position, &name): (usize, &&str)| {
        let old: Vec<_> = saved.iter().filter(|reader| is_alike(name, &reader.system)).collect();
        let count = |names: &[&str]| names.iter().filter(|other| is_alike(name, other)).count();
        // Closures share a name. They keep their order, but others may have come or gone anywhere.
        let (rank, now) = (count(&systems[..position]), count(systems));
        let (added, removed) = (now.saturating_sub(old.len()), old.len().saturating_sub(now));
        old.into_iter().take(rank + removed + 1).skip(rank.saturating_sub(added)).collect()
    };
    systems.iter().enumerate().map(candidates).collect()
}
