//! Nodes in a file. Links are not stored but rebuilt from each node's parent, so no file can make
//! them disagree.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::{SaveError, capture::is_simulated, error::require};
use crate::{
    base::{
        id::{Entity, ID_PAGE, IdTable, PageMask, split},
        math::trs::{Trs, all_finite},
    },
    tree::hierarchy::{LinkTable, NONE, NodeState, RigNode},
};

const MAX_INDEX: u32 = 1 << 30;
/// Each page of ids costs some 100 kB, so a file may use this many, and one more for every 64 ids.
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
}

/// The living nodes, parents first and siblings in order, and the free ids that have been used.
pub(super) fn list(states: &IdTable<NodeState>, links: &LinkTable) -> (Vec<Node>, Vec<(u32, u32)>) {
    let indices = || states.page_numbers().flat_map(|page| PageMask::FULL.indices(page));
    let roots =
        indices().filter(|&index| states[index].is_alive() && states[index].links.parent == NONE);
    let in_order = roots.flat_map(|root| links.subtree(root));
    let nodes = in_order.filter(|&index| states[index].is_alive()).map(|index| {
        let NodeState { generation, links, joint, hidden, local } = states[index];
        let parent = (links.parent != NONE).then_some(links.parent);
        let joint = (joint != RigNode::NONE).then_some((joint.rig, joint.node));
        Node { index, generation, parent, joint, hidden, local }
    });
    let dead = indices().filter(|&index| !states[index].is_alive() && states[index].generation > 0);
    (nodes.collect(), dead.map(|index| (index, states[index].generation)).collect())
}

/// A file's nodes, checked.
pub(super) struct Forest {
    /// Their links are not filled in yet.
    pub states: IdTable<NodeState>,
    pub links: LinkTable,
    pub living: Vec<u32>,
    /// No index from this one on has been used.
    unused: u32,
}

impl Forest {
    pub fn new(nodes: &[Node], dead: &[(u32, u32)]) -> Result<Self, SaveError> {
        let indices = || nodes.iter().map(|node| node.index).chain(dead.iter().map(|dead| dead.0));
        let pages: BTreeSet<usize> = indices().map(|index| split(index).0).collect();
        let are_dense = pages.len() <= SPARSE_PAGES + indices().count() / 64;
        let are_valid =
            indices().all(|index| index < MAX_INDEX) && pages.into_iter().all(is_simulated);
        require(are_dense && are_valid, "its entities' indices are out of range")?;

        let (mut states, mut links) = (IdTable::<NodeState>::default(), LinkTable::default());
        for &(index, generation) in dead {
            require(generation % 2 == 0 && generation > 0, "a free id is alive")?;
            states[index] = NodeState::dead(generation);
        }
        for &Node { index, generation, parent, joint, hidden, local } in nodes {
            require(states[index].generation == 0, "an entity appears twice")?;
            require(
                generation % 2 == 1 && generation < u32::MAX,
                "an entity has no valid generation",
            )?;
            require(
                parent.is_none_or(|parent| states[parent].is_alive()),
                "an entity comes before its parent",
            )?;
            require(all_finite(local), "a transform is infinite or NaN")?;
            let joint = joint.map_or(RigNode::NONE, |(rig, node)| RigNode { rig, node });
            states[index] = NodeState { generation, joint, hidden, local, ..states[index] };
            parent.inspect(|&parent| links.link(index, parent, |_| ()));
        }
        let living = nodes.iter().map(|node| node.index).collect();
        Ok(Forest { states, links, living, unused: indices().max().map_or(0, |last| last + 1) })
    }

    pub fn contains(&self, entity: Entity) -> bool {
        let state = &self.states[entity.index()];
        state.is_alive() && state.generation == entity.generation()
    }

    /// Adds a node with an id that nothing in the file can refer to.
    pub fn spawn(&mut self, parent: u32, local: Trs<f32>) -> Result<Entity, SaveError> {
        let skipped = if is_simulated(split(self.unused).0) { 0 } else { ID_PAGE as u32 };
        let index = self.unused + skipped;
        require(index < MAX_INDEX, "its entities' indices are out of range")?;
        self.unused = index + 1;
        self.states[index] = NodeState { local, ..NodeState::dead(1) };
        self.links.link(index, parent, |_| ());
        self.living.push(index);
        Ok(Entity::new(index, 1))
    }

    pub fn into_states(mut self) -> IdTable<NodeState> {
        self.living.iter().for_each(|&index| self.states[index].links = self.links.of(index));
        self.states
    }
}
