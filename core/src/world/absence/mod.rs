//! What a simulated entity has that no snapshot holds (cosmetic children, unsaved components and
//! local hiding), kept for as long as a restore or a replay may bring the entity back.
//!
//! While a death waits to be [confirmed](World::confirm), the children live on under a stand-in.
//! Everything else is set aside: it looks despawned, and returns with the same ids.

mod aside;
mod likeness;
mod roster;
mod stand_in;

use std::any::TypeId;

pub(crate) use roster::Roster;

use super::World;
use crate::id::{Entity, IdSet, Kind};
use likeness::Likeness;

#[derive(Default)]
pub(crate) struct Absences {
    /// The component types that are left out of snapshots.
    pub unsaved: Vec<TypeId>,
    pub rosters: roster::Rosters,
    aside: aside::Aside,
    stand_ins: Vec<stand_in::StandIn>,
    /// A restore has taken the simulation back, and the steps have yet to catch up.
    expects_respawns: bool,
    leaving: IdSet,
}

/// Why an entity is gone.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Cause {
    Despawn,
    /// A restore went back to before its spawn.
    Restore,
}

/// A simulated entity that is gone.
#[derive(Clone)]
struct Absent {
    entity: Entity,
    likeness: Likeness,
    cause: Cause,
}

impl Absent {
    /// Whether it lives again. After a rollback its id may have gone to something else.
    fn is_back(&self, world: &World, by_restore: bool) -> bool {
        let is_revived = by_restore && self.cause == Cause::Despawn;
        world.contains(self.entity)
            && (is_revived || self.likeness.resembles(&Likeness::of(world, self.entity)))
    }
}

impl World {
    /// Whether a simulated entity that went now could come back, and might have lost something.
    pub(crate) fn tracks_absences(&self) -> bool {
        let (hierarchy, Absences { unsaved, rosters, .. }) =
            (&self.scene.hierarchy, &self.absences);
        let is_used = |&key| self.components.get(key).is_some_and(|c| c.presence().len() > 0);
        (self.time.confirmed.is_some() || !rosters.is_empty())
            && (hierarchy.links().has_had_cosmetic_children()
                || hierarchy.has_hidden_locally()
                || unsaved.iter().any(is_used))
    }

    /// The first half of preparing a despawn of `tops`, before it is announced.
    pub(super) fn begin_despawn(&mut self, tops: &[Entity]) {
        let mut leaving = std::mem::take(&mut self.absences.leaving);
        leaving.clear();
        for top in tops.iter().filter(|top| !top.is_cosmetic()) {
            let nodes = self.scene.hierarchy.links().subtree(top.index());
            nodes.filter(|&node| Kind::of(node) == Kind::Simulated).for_each(|n| leaving.insert(n));
        }
        self.move_children_to_stand_ins(&leaving, Cause::Despawn);
        self.absences.leaving = leaving;
    }

    /// The second half. Those of `tops` that are cosmetic go for good.
    pub(super) fn finish_despawn(&mut self, tops: &[Entity]) {
        for top in tops.iter().filter(|top| top.is_cosmetic()) {
            self.scene.hierarchy.relink(top.index(), None);
        }
        let leaving = std::mem::take(&mut self.absences.leaving);
        self.plan_setting_aside(&leaving, Cause::Despawn);
        self.absences.leaving = leaving;
    }

    /// Takes all that is not simulation state from the entities that a restore is about to remove.
    pub(crate) fn empty_before_restore(&mut self, leaving: &IdSet) {
        self.move_children_to_stand_ins(leaving, Cause::Restore);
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

    /// Gives the entities that a restore has revived what they had.
    pub(crate) fn reunite_after_restore(&mut self, restored: &Roster) {
        self.absences.expects_respawns = true;
        self.leave_stand_ins(true);
        self.return_what_is_aside(Some(restored));
    }

    /// Gives the entities that replayed steps have spawned again what they had.
    pub(super) fn reunite_after_steps(&mut self) {
        self.leave_stand_ins(false);
        if self.absences.expects_respawns {
            self.return_what_is_aside(None);
            if !self.time.is_replaying() {
                self.absences.expects_respawns = false;
                self.mark_undone_aside();
            }
        }
    }

    /// Stops waiting for respawns, since the steps that follow are new.
    pub(super) fn stop_expecting_respawns(&mut self) {
        self.absences.expects_respawns = false;
        self.mark_undone_aside();
        self.remove_stand_ins(u64::MAX);
    }

    /// Whether a replay has made `parent` a child like this one already.
    fn has_child_like(&self, parent: Entity, likeness: &Likeness) -> bool {
        let hierarchy = &self.scene.hierarchy;
        let mut children = hierarchy.links().cosmetic_children(parent.index());
        children.any(|child| Likeness::of(self, hierarchy.entity(child)) == *likeness)
    }
}
