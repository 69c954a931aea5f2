//! Cosmetic subtrees and unsaved components that are out of the world until their entity is back.

use std::collections::HashMap;

use super::{Absent, Cause, Likeness, Roster, roster::Moment};
use crate::{
    component::Fate,
    graphics::Graphic,
    hierarchy::Joint,
    id::{Entity, IdSet, Paged},
    math::trs::Trs,
    world::World,
};

/// How many bundles each step or snapshot pays for looking at, to drop those that cannot return.
const CHECKS_PER_TURN: usize = 64;

#[derive(Default)]
pub(super) struct Aside {
    /// By the top of a cosmetic subtree, or by a simulated entity for what is on itself.
    bundles: HashMap<Entity, Bundle>,
    /// Parents first, and siblings in order.
    nodes: Vec<Node>,
    /// What the removal under way is to set aside: cosmetic nodes, simulated ones, and their keys.
    cosmetic: IdSet,
    simulated: IdSet,
    keys: Paged<Option<Entity>>,
    checks_saved: usize,
}

struct Bundle {
    absent: Absent,
    went: Moment,
    contents: Contents,
    /// The simulation has gone on without spawning the entity, so its id will be another's. Only a
    /// snapshot from before still holds this one.
    is_undone: bool,
    fate: Fate,
}

enum Contents {
    Subtree(Likeness),
    Own { hidden_locally: bool },
}

struct Node {
    key: Entity,
    entity: Entity,
    parent: u32,
    local: Trs<f32>,
    joint: Joint,
    hidden: bool,
    hidden_locally: bool,
}

impl World {
    /// Has the next removal set aside what `leaving` has, if a snapshot may bring it back.
    pub(super) fn plan_setting_aside(&mut self, leaving: &IdSet, cause: Cause) {
        let mut aside = std::mem::take(&mut self.absences.aside);
        let (hierarchy, rosters) = (&self.scene.hierarchy, &self.absences.rosters);
        let went = rosters.now(self.time.step() + u64::from(self.time.in_step));
        let unsaved = || self.absences.unsaved.iter().filter_map(|&key| self.components.get(key));
        for index in leaving.iter() {
            let (entity, hidden_locally) =
                (hierarchy.entity(index), hierarchy.is_hidden_locally(index));
            let has_own = hidden_locally || unsaved().any(|c| c.presence().locate(index).is_some());
            let has_any = has_own || hierarchy.links().cosmetic_children(index).next().is_some();
            if !has_any || cause == Cause::Despawn && !rosters.may_bring_back(entity, went) {
                continue;
            }
            let absent = Absent { entity, likeness: Likeness::of(self, entity), cause };
            let bundle = |contents| Bundle {
                absent: absent.clone(),
                went,
                contents,
                is_undone: false,
                fate: Fate::Wait,
            };
            if has_own {
                aside.bundles.insert(entity, bundle(Contents::Own { hidden_locally }));
                aside.simulated.insert(index);
                aside.keys[index] = Some(entity);
            }
            for key in hierarchy.links().cosmetic_children(index).map(|top| hierarchy.entity(top)) {
                aside.bundles.insert(key, bundle(Contents::Subtree(Likeness::of(self, key))));
                for node in hierarchy.links().subtree(key.index()) {
                    aside.cosmetic.insert(node);
                    aside.keys[node] = Some(key);
                    aside.nodes.push(Node {
                        key,
                        entity: hierarchy.entity(node),
                        parent: hierarchy.links().of(node).parent,
                        local: hierarchy.local(node).read(0),
                        joint: hierarchy.joint(node),
                        hidden: hierarchy.is_hidden(node),
                        hidden_locally: hierarchy.is_hidden_locally(node),
                    });
                }
            }
        }
        self.absences.aside = aside;
    }

    /// Takes out the components that were planned for, just before a removal would drop them.
    pub(in crate::world) fn set_values_aside(&mut self) {
        if self.absences.aside.cosmetic.is_untouched()
            && self.absences.aside.simulated.is_untouched()
        {
            return;
        }
        let mut aside = std::mem::take(&mut self.absences.aside);
        let key_of = |index| aside.keys[index].expect("planned");
        self.columns_mut().for_each(|column| column.set_aside(&aside.cosmetic, &key_of));
        for &key in &self.absences.unsaved {
            if let Some(column) = self.components.get_mut(key) {
                column.set_aside(&aside.simulated, &key_of);
            }
        }
        aside.simulated.clear();
        self.absences.aside = aside;
    }

    /// Keeps the ids of the nodes that were just set aside from going to other entities.
    pub(in crate::world) fn reserve_ids_set_aside(&mut self) {
        let Aside { cosmetic, nodes, .. } = &mut self.absences.aside;
        for node in &nodes[nodes.len() - cosmetic.len()..] {
            self.scene.hierarchy.reserve(node.entity);
        }
        cosmetic.clear();
    }

    /// Returns what belongs to the entities that are back, by steps or else by being `restored`.
    pub(super) fn return_what_is_aside(&mut self, restored: Option<&Roster>) {
        self.settle_aside(|world, Bundle { absent, contents, went, is_undone, .. }| {
            let may_be_back = !is_undone || restored.is_some_and(|of| of.is_from_before(*went));
            if !may_be_back || !absent.is_back(world, restored.is_some()) {
                return Fate::Wait;
            }
            let is_replaced = matches!(contents, Contents::Subtree(likeness)
                if world.has_child_like(absent.entity, likeness));
            if is_replaced { Fate::Drop } else { Fate::Return }
        });
    }

    /// Notes which entities a replay has neither spawned nor despawned again.
    pub(super) fn mark_undone_aside(&mut self) {
        let ids = self.scene.hierarchy.ids();
        for Bundle { absent, is_undone, .. } in self.absences.aside.bundles.values_mut() {
            *is_undone |= ids.generation(absent.entity.index()) <= absent.entity.generation();
        }
    }

    /// Drops, now and then, what no snapshot can bring back any more.
    pub(crate) fn drop_expired_aside(&mut self) {
        let aside = &mut self.absences.aside;
        if aside.bundles.is_empty() || self.absences.expects_respawns && self.time.is_replaying() {
            return;
        }
        aside.checks_saved += CHECKS_PER_TURN;
        if aside.checks_saved >= aside.bundles.len() {
            aside.checks_saved = 0;
            self.settle_aside(|world, bundle| {
                let rosters = &world.absences.rosters;
                if rosters.may_bring_back(bundle.absent.entity, bundle.went) {
                    Fate::Wait
                } else {
                    Fate::Drop
                }
            });
        }
    }

    /// Drops all that is set aside or under a stand-in.
    pub(crate) fn forget_absences(&mut self) {
        self.stop_expecting_respawns();
        self.settle_aside(|_, _| Fate::Drop);
    }

    fn settle_aside(&mut self, decide: impl Fn(&World, &Bundle) -> Fate) {
        let mut aside = std::mem::take(&mut self.absences.aside);
        let Aside { bundles, nodes, cosmetic: returned, .. } = &mut aside;
        bundles.values_mut().for_each(|bundle| bundle.fate = decide(self, bundle));
        if bundles.values().any(|bundle| bundle.fate != Fate::Wait) {
            let fate_of = |key| bundles[&key].fate;
            for node in nodes.extract_if(.., |node| fate_of(node.key) != Fate::Wait) {
                let (hierarchy, index) = (&mut self.scene.hierarchy, node.entity.index());
                if fate_of(node.key) == Fate::Drop {
                    hierarchy.release(node.entity);
                    continue;
                }
                hierarchy.spawn(node.entity, node.local, node.joint);
                hierarchy.adopt(node.parent, index);
                hierarchy.set_hidden(index, node.hidden);
                hierarchy.set_hidden_locally(index, node.hidden_locally);
                returned.insert(index);
            }
            self.columns_mut().for_each(|column| column.settle(&fate_of));
            for index in returned.iter() {
                if self.scene.animation.animators.get(index).is_some() {
                    self.playbacks_changed(index);
                }
            }
            returned.clear();
            for (key, bundle) in bundles.extract_if(|_, bundle| bundle.fate != Fate::Wait) {
                if let (Contents::Own { hidden_locally }, Fate::Return) =
                    (bundle.contents, bundle.fate)
                {
                    self.scene.hierarchy.set_hidden_locally(key.index(), hidden_locally);
                    // Its local tint may have returned.
                    self.components.column_mut::<Graphic>().revise_page_of(key.index());
                }
            }
        }
        self.absences.aside = aside;
    }
}
