//! Cosmetic subtrees and unsaved components that are out of the world until their entity is back.

use std::collections::HashMap;

use super::{
    absent::{Absent, Cause, Living},
    snapshots::{LiveSnapshots, Moment, SnapshotIds},
};
use crate::{
    base::{
        id::{Entity, IdSet, IdTable},
        math::trs::Trs,
    },
    ecs::component::{AnyColumn, Fate},
    tree::hierarchy::{Hierarchy, RigNode},
};

/// Looking for expired items reads them all. So that it costs each step or snapshot this many on
/// average, it is done only once enough of those have passed.
const CHECKS_PER_TURN: usize = 64;

/// All that is set aside. It leaves in three calls ([`Aside::plan`], [`Aside::take_cosmetic_values`],
/// [`Aside::reserve_ids`]) around a removal, and returns or is dropped as one of the `decide` methods says.
#[derive(Default)]
pub(super) struct Aside {
    /// An item's key is the top of its cosmetic subtree, or else the simulated entity that it was on.
    items: HashMap<Entity, Item>,
    /// The nodes of the cosmetic subtrees: parents first, and siblings in order.
    nodes: Vec<Node>,
    /// The nodes whose values the removal under way sets aside, and the key of each one's item.
    cosmetic: IdSet,
    simulated: IdSet,
    keys: IdTable<Option<Entity>>,
    checks_saved: usize,
}

/// What returns, or is dropped, as a whole.
struct Item {
    /// The entity that it waits for.
    absent: Absent,
    removed_at: Moment,
    contents: Contents,
    /// The simulation has gone on without spawning the entity, so its id will be another's. Only a
    /// snapshot from before still holds this one.
    is_undone: bool,
    fate: Fate,
}

enum Contents {
    /// A cosmetic child, with all beneath it.
    Subtree,
    /// The entity's own unsaved components.
    Own { hidden_locally: bool },
}

struct Node {
    key: Entity,
    entity: Entity,
    parent: u32,
    local: Trs<f32>,
    joint: RigNode,
    hidden: bool,
    hidden_locally: bool,
}

impl Aside {
    pub fn is_empty(&self) -> bool {
        self.items.is_empty()
    }

    /// Has the next removal set aside what `leaving` has, if a snapshot may bring it back.
    pub fn plan(
        &mut self,
        living: Living<'_>,
        (snapshots, now): (&LiveSnapshots, Moment),
        leaving: &IdSet,
        cause: Cause,
    ) {
        let (hierarchy, links) = (&living.scene.hierarchy, living.scene.hierarchy.links());
        for index in leaving.iter() {
            let (entity, hidden_locally) =
                (hierarchy.entity(index), hierarchy.is_hidden_locally(index));
            let has_own = hidden_locally || living.has_unsaved_components(index);
            let has_any = has_own || links.cosmetic_children(index).next().is_some();
            if !has_any
                || cause == Cause::Despawn && !snapshots.may_bring_back(living.witness(entity), now)
            {
                continue;
            }
            let absent = living.about_to_lose(entity, cause);
            let item = |contents| Item {
                absent: absent.clone(),
                removed_at: now,
                contents,
                is_undone: false,
                fate: Fate::Wait,
            };
            if has_own {
                self.items.insert(entity, item(Contents::Own { hidden_locally }));
                self.simulated.insert(index);
                self.keys[index] = Some(entity);
            }
            for top in links.cosmetic_children(index).map(|top| hierarchy.entity(top)) {
                self.items.insert(top, item(Contents::Subtree));
                self.copy_subtree(hierarchy, top);
            }
        }
    }

    fn copy_subtree(&mut self, hierarchy: &Hierarchy, top: Entity) {
        for node in hierarchy.links().subtree(top.index()) {
            self.cosmetic.insert(node);
            self.keys[node] = Some(top);
            self.nodes.push(Node {
                key: top,
                entity: hierarchy.entity(node),
                parent: hierarchy.links().of(node).parent,
                local: hierarchy.authored(node),
                joint: hierarchy.joint(node),
                hidden: hierarchy.is_hidden(node),
                hidden_locally: hierarchy.is_hidden_locally(node),
            });
        }
    }

    /// Whether the removal under way has anything to set aside.
    #[inline]
    pub fn has_plan(&self) -> bool {
        !self.cosmetic.is_untouched() || !self.simulated.is_untouched()
    }

    /// Sets aside the planned cosmetic nodes' values in `column`, before the removal drops them.
    pub fn take_cosmetic_values(&self, column: &mut dyn AnyColumn) {
        column.set_aside(&self.cosmetic, &|index| self.keys[index].expect("planned"));
    }

    /// Likewise for the simulated entities, and a `column` that snapshots leave out.
    pub fn take_unsaved_values(&self, column: &mut dyn AnyColumn) {
        column.set_aside(&self.simulated, &|index| self.keys[index].expect("planned"));
    }

    /// Keeps the ids of the planned shared nodes, which the removal would free with their instances.
    pub fn hold_shared_ids(&self, hierarchy: &mut Hierarchy) {
        hierarchy.hold_shared(&self.cosmetic);
    }

    /// Ends a removal: keeps the ids of the nodes that it set aside from going to other entities.
    pub fn reserve_ids(&mut self, hierarchy: &mut Hierarchy) {
        for node in &self.nodes[self.nodes.len() - self.cosmetic.len()..] {
            if !hierarchy.links().is_shared(node.entity.index()) {
                hierarchy.reserve(node.entity);
            }
        }
        self.cosmetic.clear();
        self.simulated.clear();
    }

    /// Notes which entities a replay has neither spawned nor despawned again.
    pub fn mark_undone(&mut self, hierarchy: &Hierarchy) {
        for Item { absent: Absent { entity, .. }, is_undone, .. } in self.items.values_mut() {
            *is_undone |= hierarchy.generation(entity.index()) <= entity.generation();
        }
    }

    /// Decides to return what belongs to the entities that are back, by steps or by being `restored`.
    pub fn decide_returns(&mut self, living: Living<'_>, restored: Option<&SnapshotIds>) {
        for Item { absent, removed_at, is_undone, fate, .. } in self.items.values_mut() {
            let may_be_back =
                !*is_undone || restored.is_some_and(|ids| ids.is_from_before(*removed_at));
            let is_back = may_be_back && living.includes(absent, restored.is_some());
            *fate = if is_back { Fate::Return } else { Fate::Wait };
        }
    }

    /// Decides, now and then, to drop what no snapshot can bring back. Says whether it has looked.
    pub fn decide_expiries(&mut self, snapshots: &LiveSnapshots) -> bool {
        self.checks_saved += CHECKS_PER_TURN;
        if self.checks_saved < self.items.len() {
            return false;
        }
        self.checks_saved = 0;
        for item in self.items.values_mut() {
            let may_return = snapshots.may_bring_back(item.absent.witness, item.removed_at);
            item.fate = if may_return { Fate::Wait } else { Fate::Drop };
        }
        true
    }

    pub fn decide_to_drop_all(&mut self) {
        self.items.values_mut().for_each(|item| item.fate = Fate::Drop);
    }

    /// Whether any item is to return or be dropped. Then the three `settle` methods must follow, in
    /// the order in which they stand here.
    pub fn has_decisions(&self) -> bool {
        self.items.values().any(|item| item.fate != Fate::Wait)
    }

    /// Spawns the cosmetic nodes that return, lists them in `returned`, and frees the dropped ones' ids.
    pub fn settle_nodes(&mut self, hierarchy: &mut Hierarchy, returned: &mut Vec<Entity>) {
        let fate_of = |key| self.items[&key].fate;
        for node in self.nodes.extract_if(.., |node| fate_of(node.key) != Fate::Wait) {
            if fate_of(node.key) == Fate::Drop {
                hierarchy.release(node.entity);
                continue;
            }
            let index = node.entity.index();
            hierarchy.respawn(node.entity, node.local, node.joint);
            hierarchy.adopt(node.parent, index);
            hierarchy.set_hidden(index, node.hidden);
            hierarchy.set_hidden_locally(index, node.hidden_locally);
            returned.push(node.entity);
        }
    }

    /// Puts back or drops the values that were set aside in `column`.
    pub fn settle_values(&self, column: &mut dyn AnyColumn) {
        column.settle(&|key| self.items[&key].fate);
    }

    /// Forgets the settled items. `own_returned` gets each simulated entity that has its own
    /// components back, and whether it was hidden locally.
    pub fn settle_items(&mut self, mut own_returned: impl FnMut(Entity, bool)) {
        for (key, item) in self.items.extract_if(|_, item| item.fate != Fate::Wait) {
            if let (Contents::Own { hidden_locally }, Fate::Return) = (item.contents, item.fate) {
                own_returned(key, hidden_locally);
            }
        }
    }
}
