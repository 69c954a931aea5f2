//! Nodes in a file. Links are not stored but rebuilt from each node's parent, so no file can make
//! them disagree.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use tierra_jobs::Pool;

use super::{
    SaveError, Snapshot, capture::is_simulated, error::require, shared_nodes::places_in_use,
};
use crate::{
    animation::Rig,
    base::{
        id::{Entity, ID_PAGE, IdSet, IdTable, PageMask, split},
        math::trs::{Trs, all_finite},
    },
    tree::{
        hierarchy::{LinkTable, Links, NONE, NodeState, RigNode, is_same},
        instances::{Moment, PageState, SharedNode},
    },
};

const MAX_INDEX: u32 = 1 << 30;
/// Each page of nodes with slots costs some 100 kB, so a file may use this many, and one more for every 64 ids.
const SPARSE_PAGES: usize = 2048;

#[derive(Serialize, Deserialize)]
pub(super) struct Node {
    pub index: u32,
    pub generation: u32,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub parent: Option<u32>,
    /// The index of its rig's root, and which of the rig's nodes it is.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub joint: Option<(u32, u32)>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub hidden: bool,
    pub local: Trs<f32>,
    /// It is a shared node that has not left the place among its siblings that its template gives it.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub stays: bool,
}

/// The living nodes, parents first and siblings in order, and the free ids that have been used. Of the
/// shared nodes it lists only those that have been moved, renumbered or given other transforms. `links`
/// are those of the world that the snapshot was just taken of.
pub(super) fn list(snapshot: &Snapshot, links: &LinkTable) -> (Vec<Node>, Vec<(u32, u32)>) {
    let states = &snapshot.nodes;
    let indices = || states.page_numbers().flat_map(|page| PageMask::FULL.indices(page));
    let edited = || snapshot.shared.pages().flat_map(|(_, page)| &page.edited);
    let living =
        indices().map(|index| (index, states[index])).filter(|(_, state)| state.is_alive());
    let roots = living.chain(edited().copied()).filter(|(_, state)| state.links.parent == NONE);
    let mut roots: Vec<u32> = roots.map(|(index, _)| index).collect();
    roots.sort_unstable();
    let (is_edited, mut moved): (IdSet, _) =
        (edited().map(|(index, _)| *index).collect(), IdSet::default());
    let mut nodes = Vec::new();
    // Nothing beneath a node of an unedited instance differs from its template.
    let after = |node, root| match links.instances.node(node).is_some_and(SharedNode::is_unedited) {
        true => links.after_subtree(node, root),
        false => links.after(node, root),
    };
    let in_order = roots
        .into_iter()
        .flat_map(|root| std::iter::successors(Some(root), move |&node| after(node, root)));
    for index in in_order.filter(|&index| is_simulated(split(index).0)) {
        let (shared, own) = (links.instances.node(index), links.of(index));
        // The children that stay come first, in their template's order.
        let stays = shared.is_some_and(|shared| {
            let follows = |before| {
                (shared.first..index).contains(&before)
                    && links.is_shared(before)
                    && !moved.contains(before)
            };
            // An orphan may hang under a later entity that has its root's index.
            let is_orphan = || {
                shared.in_template().parent == 0
                    && !snapshot.column::<Rig>().get(own.parent).is_some_and(|rig| {
                        rig.has(Entity::new(index, shared.instance.generation), shared.joint())
                    })
            };
            own.parent == shared.default_links().parent
                && links.previous_sibling(index).is_none_or(follows)
                && !is_orphan()
        });
        if stays
            && shared.is_some_and(SharedNode::has_template_locals)
            && !is_edited.contains(index)
        {
            continue;
        }
        moved.set(index, shared.is_some() && !stays);
        let NodeState { generation, joint, hidden, local, .. } = snapshot.node(index);
        if stays
            && shared.is_some_and(|it| {
                joint == it.default_joint() && is_same(&local, &it.in_template().local)
            })
        {
            continue;
        }
        let parent = (own.parent != NONE).then_some(own.parent);
        let joint = (joint != RigNode::NONE).then_some((joint.rig, joint.node));
        nodes.push(Node { index, generation, parent, joint, hidden, local, stays });
    }
    let dead = indices().filter(|&index| !states[index].is_alive() && states[index].generation > 0);
    (nodes, dead.map(|index| (index, states[index].generation)).collect())
}

/// A file's nodes, checked.
pub(super) struct Forest {
    /// Those with slots. Their links are not filled in yet.
    states: IdTable<NodeState>,
    /// It also holds the shared nodes.
    pub links: LinkTable,
    hidden_shared: IdSet,
    with_slots: Vec<u32>,
    /// No index from this one on has been used.
    unused: u32,
}

impl Forest {
    pub fn new(
        nodes: &[Node],
        dead: &[(u32, u32)],
        shared: &[(usize, PageState)],
    ) -> Result<Self, SaveError> {
        let indices = || nodes.iter().map(|node| node.index).chain(dead.iter().map(|dead| dead.0));
        let mut pages: BTreeSet<usize> = indices().map(|index| split(index).0).collect();
        shared.iter().for_each(|(page, _)| _ = pages.remove(page));
        let are_dense = pages.len() <= SPARSE_PAGES + indices().count() / 64;
        let mut pages = pages.into_iter().chain(shared.iter().map(|(page, _)| *page));
        let are_valid = pages.all(|page| is_simulated(page) && page < MAX_INDEX as usize / ID_PAGE);
        require(are_dense && are_valid, "its entities' indices are out of range")?;
        let last_shared = shared.last().map(|(page, _)| ((page + 1) * ID_PAGE - 1) as u32);
        let unused = indices().chain(last_shared).max().map_or(0, |last| last + 1);
        let (states, links, hidden_shared, with_slots) = Default::default();
        let mut forest = Forest { states, links, hidden_shared, with_slots, unused };
        for (number, page) in shared {
            forest.links.instances.add_page(*number);
            forest.links.instances.restore_page(*number, page);
            forest.hidden_shared.insert_page(*number, &page.hidden());
        }
        for &(index, generation) in dead {
            let is_free = generation % 2 == 0 && generation > 0 && !forest.links.is_shared(index);
            require(is_free, "a free id is alive")?;
            forest.states[index] = NodeState::dead(generation);
        }
        let mut moved = IdSet::default();
        nodes.iter().try_for_each(|node| forest.add(node, &mut moved))?;
        forest.link_templates(shared, &moved)?;
        for &Node { index, parent, stays, .. } in nodes {
            let Some(parent) = parent.filter(|_| !stays) else { continue };
            let is_sound = forest.is_alive(parent) && !forest.links.is_within(parent, index);
            require(is_sound, "an entity has no parent, or lies beneath itself")?;
            forest.links.link(index, parent, |_| ());
        }
        Ok(forest)
    }

    fn add(&mut self, node: &Node, moved: &mut IdSet) -> Result<(), SaveError> {
        let &Node { index, generation, joint, hidden, local, stays, .. } = node;
        require(generation % 2 == 1 && generation < u32::MAX, "an entity has no valid generation")?;
        require(all_finite(local), "a transform is infinite or NaN")?;
        let joint = joint.map_or(RigNode::NONE, |(rig, node)| RigNode { rig, node });
        if self.links.is_shared(index) {
            require(
                self.generation(index) == generation && !moved.contains(index),
                "an entity appears twice",
            )?;
            moved.set(index, !stays);
            self.set_joint(index, joint);
            self.set_local(index, local);
        } else {
            require(self.states[index].generation == 0 && !stays, "an entity appears twice")?;
            self.states[index] =
                NodeState { generation, joint, hidden, local, ..self.states[index] };
            self.with_slots.push(index);
        }
        Ok(())
    }

    /// Hangs each instance under its root, without the nodes that are dead or have `moved`.
    fn link_templates(
        &mut self,
        shared: &[(usize, PageState)],
        moved: &IdSet,
    ) -> Result<(), SaveError> {
        let (fault, mut loose) = ("the nodes of a rig do not fit their prefab", Vec::new());
        for (number, PageState { occupancy, .. }) in shared {
            let (in_use, staying) =
                (places_in_use(occupancy), occupancy.alive.without(moved.page(*number)));
            for places in
                (0..occupancy.instances.len()).map(|run| occupancy.places_of(run).and(&in_use))
            {
                let Some(any) =
                    places.indices(*number).next().and_then(|it| self.links.instances.node(it))
                else {
                    continue;
                };
                if any.template.sections.len() == 1 && places.without(&staying).is_empty() {
                    let (root, first_child) =
                        (any.instance.root, any.index_of(any.template.links[0].first_child));
                    require(self.can_adopt(root), fault)?;
                    self.links.of_mut(root).first_child = first_child;
                } else {
                    places
                        .indices(*number)
                        .for_each(|index| *self.links.of_mut(index) = Links::ALONE);
                    loose.extend(places.and(&staying).indices(*number));
                }
            }
        }
        // The other instances are linked node by node. Indices ascend as the template's numbers do.
        for index in loose {
            let shared = self.links.instances.node(index).expect("it lives");
            let parent = shared.default_links().parent;
            let lives = match shared.in_template().parent {
                0 => self.states[parent].is_alive(),
                _ => self.is_alive(parent),
            };
            require(lives && !self.links.is_within(parent, index), fault)?;
            self.links.link(index, parent, |_| ());
        }
        Ok(())
    }

    fn can_adopt(&self, root: u32) -> bool {
        self.states[root].is_alive() && self.links.of(root).first_child == NONE
    }

    pub fn generation(&self, index: u32) -> u32 {
        match self.links.is_shared(index) {
            true => self.links.instances.generation(index),
            false => self.states[index].generation,
        }
    }

    pub fn is_alive(&self, index: u32) -> bool {
        self.generation(index) % 2 == 1
    }

    pub fn contains(&self, entity: Entity) -> bool {
        self.is_alive(entity.index()) && self.generation(entity.index()) == entity.generation()
    }

    pub fn living(&self) -> IdSet {
        let mut all: IdSet = self.with_slots.iter().copied().collect();
        self.links
            .instances
            .pages()
            .for_each(|(number, page)| all.insert_page(number, &page.occupancy.alive));
        all
    }

    pub fn joint(&self, index: u32) -> RigNode {
        self.links.instances.node(index).map_or(self.states[index].joint, |shared| shared.joint())
    }

    pub fn local(&self, index: u32) -> Trs<f32> {
        self.links
            .instances
            .node(index)
            .map_or(self.states[index].local, |it| it.local(Moment::Now))
    }

    pub fn set_joint(&mut self, index: u32, joint: RigNode) {
        match self.links.is_shared(index) {
            true => self.links.instances.set_joint(index, joint),
            false => self.states[index].joint = joint,
        }
    }

    pub fn set_local(&mut self, index: u32, local: Trs<f32>) {
        match self.links.is_shared(index) {
            true => self.links.instances.write(index, 0, &local),
            false => self.states[index].local = local,
        }
    }

    /// Adds a node with an id that nothing in the file can refer to.
    pub fn spawn(
        &mut self,
        parent: u32,
        local: Trs<f32>,
        hidden: bool,
    ) -> Result<Entity, SaveError> {
        let skipped = if is_simulated(split(self.unused).0) { 0 } else { ID_PAGE as u32 };
        let index = self.unused + skipped;
        require(index < MAX_INDEX, "its entities' indices are out of range")?;
        self.unused = index + 1;
        self.states[index] = NodeState { local, hidden, ..NodeState::dead(1) };
        self.links.link(index, parent, |_| ());
        self.with_slots.push(index);
        Ok(Entity::new(index, 1))
    }

    /// Gives `snapshot` the shared nodes as they are so far.
    pub fn copy_shared(&self, snapshot: &mut Snapshot) {
        let mut all = IdSet::default();
        self.links.instances.pages().for_each(|(number, _)| all.touch(number));
        snapshot.shared.update(&self.links.instances, &all, &self.hidden_shared, &Pool::new(1));
    }

    /// Gives `snapshot` all nodes.
    pub fn finish(mut self, snapshot: &mut Snapshot) {
        let pages = self.links.instances.pages();
        let firsts: Vec<_> =
            pages.flat_map(|(number, page)| page.occupancy.firsts(number)).collect();
        firsts.into_iter().for_each(|first| self.links.instances.fold_locals(first, false));
        self.copy_shared(snapshot);
        self.with_slots.iter().for_each(|&index| self.states[index].links = self.links.of(index));
        snapshot.nodes = self.states;
    }
}
