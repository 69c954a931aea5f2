//! What a despawn or a restore does about the entities that it removes.

use super::{
    Absences,
    absent::{Cause, Living},
    placeholder::Placeholder,
};
use crate::{
    base::id::{Entity, IdSet, Kind},
    world::World,
};

impl World {
    /// Whether a simulated entity that was removed now could come back, and might have lost something.
    pub(crate) fn tracks_absences(&self) -> bool {
        let (hierarchy, Absences { unsaved, snapshots, .. }) =
            (&self.scene.hierarchy, &self.absences);
        let is_used = |&key| self.components.get(key).is_some_and(|c| c.presence().len() > 0);
        (self.time.confirmed.is_some() || !snapshots.is_empty())
            && (hierarchy.links().has_had_cosmetic_children()
                || hierarchy.has_hidden_locally()
                || unsaved.iter().any(is_used))
    }

    /// Before a despawn of `tops` is announced: rescues the cosmetic children that are to live on.
    pub(in crate::world) fn begin_despawn(&mut self, tops: &[Entity]) {
        let mut leaving = std::mem::take(&mut self.absences.leaving);
        leaving.clear();
        for top in tops.iter().filter(|top| !top.is_cosmetic()) {
            let nodes = self.scene.hierarchy.links().subtree(top.index());
            nodes.filter(|&node| Kind::of(node) == Kind::Simulated).for_each(|n| leaving.insert(n));
        }
        self.move_children_to_placeholders(&leaving, Cause::Despawn);
        self.absences.leaving = leaving;
    }

    /// After it is announced: plans what to set aside. Those of `tops` that are cosmetic go for good.
    pub(in crate::world) fn finish_despawn(&mut self, tops: &[Entity]) {
        for top in tops.iter().filter(|top| top.is_cosmetic()) {
            self.scene.hierarchy.relink(top.index(), None);
        }
        let leaving = std::mem::take(&mut self.absences.leaving);
        self.plan_setting_aside(&leaving, Cause::Despawn);
        self.absences.leaving = leaving;
    }

    /// Takes all that is not simulation state from the entities that a restore is about to remove.
    pub(crate) fn empty_before_restore(&mut self, leaving: &IdSet) {
        self.move_children_to_placeholders(leaving, Cause::Restore);
        self.plan_setting_aside(leaving, Cause::Restore);
        self.remove_cosmetic_children(leaving);
    }

    /// Despawns the cosmetic children of `parents` without telling anyone.
    pub(crate) fn remove_cosmetic_children(&mut self, parents: &IdSet) {
        let (mut children, hierarchy) = (std::mem::take(&mut self.spawned), &self.scene.hierarchy);
        let indices = parents.iter().flat_map(|parent| hierarchy.links().cosmetic_children(parent));
        children.clear();
        children.extend(indices.map(|child| hierarchy.entity(child)));
        self.remove_subtrees(&children);
        self.spawned = children;
    }

    /// Takes out the components that were planned for, just before a removal would drop them.
    pub(in crate::world) fn set_values_aside(&mut self) {
        if self.absences.aside.has_plan() {
            let aside = std::mem::take(&mut self.absences.aside);
            aside.hold_shared_ids(&mut self.scene.hierarchy);
            self.columns_mut().for_each(|column| aside.take_cosmetic_values(column));
            for &key in &self.absences.unsaved {
                if let Some(column) = self.components.get_mut(key) {
                    aside.take_unsaved_values(&mut **column);
                }
            }
            self.absences.aside = aside;
        }
    }

    /// Keeps the ids of the nodes that were just set aside from going to other entities.
    pub(in crate::world) fn reserve_ids_set_aside(&mut self) {
        self.absences.aside.reserve_ids(&mut self.scene.hierarchy);
    }

    pub(super) fn living(&self) -> Living<'_> {
        Living { scene: &self.scene, components: &self.components, unsaved: &self.absences.unsaved }
    }

    fn plan_setting_aside(&mut self, leaving: &IdSet, cause: Cause) {
        let Absences { unsaved, snapshots, aside, .. } = &mut self.absences;
        let living = Living { scene: &self.scene, components: &self.components, unsaved };
        let now = snapshots.now(self.time.step() + u64::from(self.time.in_step));
        aside.plan(living, (snapshots, now), leaving, cause);
    }

    fn move_children_to_placeholders(&mut self, leaving: &IdSet, cause: Cause) {
        if self.time.confirmed.is_none() {
            return;
        }
        let final_at = match cause {
            Cause::Despawn => self.time.step() + 1,
            Cause::Restore => self.time.steps_seen,
        };
        for index in leaving.iter() {
            if self.scene.hierarchy.links().cosmetic_children(index).next().is_some() {
                let absent = self.living().about_to_lose(self.scene.hierarchy.entity(index), cause);
                let place = self.world_transform(absent.entity).expect("it lives");
                let made = Placeholder::spawn(&mut self.scene.hierarchy, absent, place, final_at);
                self.absences.placeholders.push(made);
            }
        }
    }
}
