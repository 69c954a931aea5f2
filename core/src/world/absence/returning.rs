//! Gives entities that are back what they had, and drops what can no longer return.

use super::{Absences, SnapshotIds, absent::Living, placeholder::Placeholder};
use crate::world::World;

impl World {
    /// Gives the entities that a restore has revived what they had.
    pub(crate) fn reunite_after_restore(&mut self, restored: &SnapshotIds) {
        self.absences.expects_respawns = true;
        self.absences.step_spawns.roll_back(self.time.step());
        self.leave_placeholders(true);
        self.return_what_is_aside(Some(restored));
    }

    /// Gives the entities that replayed steps have spawned again what they had.
    pub(in crate::world) fn reunite_after_steps(&mut self) {
        self.leave_placeholders(false);
        if self.absences.expects_respawns {
            self.return_what_is_aside(None);
            self.remove_doubles();
            if !self.time.is_replaying() {
                self.absences.expects_respawns = false;
                self.absences.aside.mark_undone(&self.scene.hierarchy);
            }
        }
    }

    /// Stops waiting for respawns, since the steps that follow are new.
    pub(in crate::world) fn stop_expecting_respawns(&mut self) {
        self.absences.expects_respawns = false;
        self.absences.step_spawns.clear();
        self.absences.aside.mark_undone(&self.scene.hierarchy);
        self.remove_placeholders(u64::MAX);
    }

    /// Drops, now and then, what no snapshot can bring back any more.
    pub(crate) fn drop_expired_aside(&mut self) {
        let Absences { aside, snapshots, expects_respawns, .. } = &mut self.absences;
        let may_respawn = *expects_respawns && self.time.is_replaying();
        if !aside.is_empty() && !may_respawn && aside.decide_expiries(snapshots) {
            self.settle_aside();
        }
    }

    /// Drops all that is set aside or under a placeholder.
    pub(crate) fn forget_absences(&mut self) {
        self.stop_expecting_respawns();
        self.absences.aside.decide_to_drop_all();
        self.settle_aside();
    }

    /// Despawns the children of the entities whose death is final once the steps before `step` are.
    pub(in crate::world) fn remove_placeholders(&mut self, step: u64) {
        let mut placeholders = std::mem::take(&mut self.absences.placeholders);
        for Placeholder { entity, .. } in placeholders.extract_if(.., |it| it.final_at <= step) {
            // The game is told of its own entities, and not of the placeholder.
            while let Some(child) = { self.children(entity).next() } {
                self.despawn(child).expect("it lives");
            }
            if self.contains(entity) {
                self.remove_subtrees(&[entity]);
            }
        }
        // Observers of those despawns may have added more.
        placeholders.append(&mut self.absences.placeholders);
        self.absences.placeholders = placeholders;
    }

    /// Moves children back to those of their parents that live again.
    fn leave_placeholders(&mut self, by_restore: bool) {
        let mut placeholders = std::mem::take(&mut self.absences.placeholders);
        let mut children = std::mem::take(&mut self.spawned);
        placeholders.retain(|Placeholder { entity, absent, .. }| {
            let is_back = self.living().includes(absent, by_restore);
            if is_back && self.contains(*entity) {
                children.clear();
                children.extend(self.children(*entity));
                for child in &children {
                    self.scene.hierarchy.relink(child.index(), Some(absent.entity.index()));
                    self.redraw_relinked(child.index());
                }
                self.remove_subtrees(&[*entity]);
            }
            !is_back
        });
        (self.absences.placeholders, self.spawned) = (placeholders, children);
    }

    fn return_what_is_aside(&mut self, restored: Option<&SnapshotIds>) {
        let Absences { unsaved, aside, .. } = &mut self.absences;
        let living = Living { scene: &self.scene, components: &self.components, unsaved };
        aside.decide_returns(living, restored);
        self.settle_aside();
    }

    /// Carries out what has been decided about the items that are set aside.
    fn settle_aside(&mut self) {
        if !self.absences.aside.has_decisions() {
            return;
        }
        let mut aside = std::mem::take(&mut self.absences.aside);
        let mut returned = std::mem::take(&mut self.spawned);
        returned.clear();
        aside.settle_nodes(&mut self.scene.hierarchy, &mut returned);
        self.dead.clear();
        returned.iter().for_each(|entity| self.dead.insert(entity.index()));
        let indices = std::mem::take(&mut self.dead);
        self.share_values_in(&indices, |_| false);
        self.dead = indices;
        self.columns_mut().for_each(|column| aside.settle_values(column));
        for index in returned.iter().map(|entity| entity.index()) {
            if self.scene.animation.rigs.get(index).is_some() {
                self.scene.animation.rig_arrived(index);
            }
            if self.scene.animation.playlists.get(index).is_some() {
                self.player().playbacks_changed(index);
            }
        }
        aside.settle_items(|entity, hidden_locally| {
            self.scene.hierarchy.set_hidden_locally(entity.index(), hidden_locally);
        });
        (self.absences.aside, self.spawned) = (aside, returned);
        self.redraw_tinted();
    }
}
