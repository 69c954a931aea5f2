//! A step that spawns a cosmetic entity spawns it again when it is replayed. The new one stays, since
//! the step may have kept its id, and carries on from where the old one was.

use std::time::Duration;

use crate::{base::id::Entity, world::World};

impl World {
    /// Notes the entities that the running step has spawned, if they are cosmetic.
    #[inline]
    pub(in crate::world) fn note_spawned(&mut self, entities: &[Entity]) {
        if entities[0].is_cosmetic() && self.time.in_step && !self.absences.snapshots.is_empty() {
            entities.iter().for_each(|&new| self.absences.step_spawns.add(self.time.step(), new));
        }
    }

    /// Removes each entity of a step's earlier run that the replay has made again: in the same step,
    /// under the same parent, with the same name and types of component. One that it has not made
    /// stays, as a game may spawn effects only on a step's first run.
    pub(super) fn remove_doubles(&mut self) {
        let mut spawns = std::mem::take(&mut self.absences.step_spawns);
        let since = std::mem::replace(&mut spawns.compared_to, self.time.step());
        let first = spawns.standing.partition_point(|&(step, _)| step < since);
        for &(step, new) in spawns.standing.range(first..).filter(|(_, new)| self.contains(*new)) {
            let (living, pairs) = (self.living(), &spawns.pairs);
            let successor =
                |old| pairs.iter().rfind(|pair| pair.0 == old).map_or(old, |pair| pair.1);
            let is_double = |&(_, old): &(u64, Entity)| {
                self.contains(old)
                    && self.parent(old).map(successor) == self.parent(new)
                    && living.signature(old) == living.signature(new)
            };
            let start = spawns.rolled_back.partition_point(|&(made, _)| made < step);
            let mut same_step = spawns.rolled_back[start..].iter().take_while(|old| old.0 == step);
            if let Some(offset) = same_step.position(is_double) {
                spawns.pairs.push((spawns.rolled_back.remove(start + offset).1, new));
            }
        }
        // A playback's first pass takes no time, so it is over with before the playback is moved on.
        if spawns.pairs.iter().any(|&(_, new)| self.playbacks(new).next().is_some()) {
            self.animate_cosmetic(Duration::ZERO);
        }
        // Children go before their parents, so what is left under an old one is not a double.
        for (old, new) in spawns.pairs.drain(..).rev() {
            // An observer of that pass may have despawned either.
            if !self.contains(old) || !self.contains(new) {
                continue;
            }
            self.carry_on_playbacks(old, new);
            while let Some(child) = self.scene.hierarchy.links().first_child(old.index()) {
                self.scene.hierarchy.relink(child, Some(new.index()));
            }
            self.remove_subtrees(&[old]);
        }
        self.absences.step_spawns = spawns;
    }

    fn carry_on_playbacks(&mut self, old: Entity, new: Entity) {
        // The oldest playbacks are the likeliest to have ended.
        let ended = self.playbacks(new).count().saturating_sub(self.playbacks(old).count());
        for position in (0..self.playbacks(new).count()).rev() {
            let Some(own) = self.playbacks(new).nth(position) else { continue };
            let earlier = position.checked_sub(ended).and_then(|at| self.playbacks(old).nth(at));
            let time = earlier.map_or(own.range[1], |earlier| earlier.time);
            self.seek_playback(own.id, time).expect("it plays, and the time is finite");
        }
    }
}
