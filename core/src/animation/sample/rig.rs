//! Which entities are the nodes of a rig.

use std::sync::{Arc, OnceLock};

use serde::{Deserialize, Serialize};

use crate::{
    base::id::{Entity, ID_PAGE, split},
    tree::{
        hierarchy::{Hierarchy, RigNode},
        instances::{SharedNode, index_of_node},
    },
};

/// On the root of an instance of a rigged prefab.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Rig {
    /// Its node 1, or its root if it has no other, and how many nodes it has. Their ids follow from that.
    #[serde(default)]
    pub shared: Option<(Entity, u32)>,
    /// Or else its entities by their index in the prefab. A rig is listed if it is from a file of
    /// version 1, or if its model has been exported again with other nodes since it was saved.
    #[serde(rename = "nodes")]
    pub listed: Arc<[Entity]>,
    /// The `Skeleton::id_of` of its prefab's skeleton, or 0 if that is unknown.
    #[serde(default)]
    pub skeleton: u64,
}

/// The entities of a rig, by their index in the prefab. Some may have been despawned.
#[derive(Clone, Copy)]
pub(crate) struct RigNodes<'a> {
    pub root: Entity,
    rig: Option<&'a Rig>,
}

impl Rig {
    pub fn of_shared(first: Entity, count: usize, skeleton: u64) -> Self {
        Rig { shared: Some((first, count as u32)), listed: Arc::default(), skeleton }
    }

    pub fn of_list(listed: Arc<[Entity]>, skeleton: u64) -> Self {
        Rig { shared: None, listed, skeleton }
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.shared.map_or(self.listed.len(), |(_, count)| count as usize)
    }

    /// Whether the ids of one from a file can be worked out.
    pub fn is_sound(&self) -> bool {
        self.shared.map_or(!self.listed.is_empty(), |(first, count)| {
            first.index() < 1 << 30 && (1..1 << 24).contains(&count)
        })
    }

    /// Whether `entity`, which lives and says that it is this `joint`, still is. A detached joint can
    /// outlive its rig, whose index another may have taken.
    #[inline]
    pub fn has(&self, entity: Entity, joint: RigNode) -> bool {
        match joint.node {
            0 => entity.index() == joint.rig,
            node => self.below_root(node) == Some(entity),
        }
    }

    /// Its node 1, if all of its living nodes are as the template links them and are in one page.
    #[inline]
    pub fn in_template<'a>(&self, hierarchy: &'a Hierarchy) -> Option<SharedNode<'a>> {
        self.first_shared(hierarchy)
            .filter(|it| it.has_template_parents(|index| hierarchy.is_alive(index)))
    }

    /// Its node 1, if its nodes are in one page and any of them lives.
    #[inline]
    pub fn first_shared<'a>(&self, hierarchy: &'a Hierarchy) -> Option<SharedNode<'a>> {
        let (first, count) = self.shared?;
        hierarchy.instances().node(first.index()).filter(|shared| {
            (shared.node, shared.instance.generation) == (1, first.generation())
                && (shared.template.sections.len(), shared.template.links.len())
                    == (1, count as usize)
        })
    }

    #[inline]
    fn below_root(&self, node: u32) -> Option<Entity> {
        match self.shared {
            Some((first, count)) => (node < count)
                .then(|| Entity::new(index_of_node(first.index(), node), first.generation())),
            None => self.listed.get(node as usize).copied(),
        }
    }
}

impl<'a> RigNodes<'a> {
    /// Without a `rig`, the only node is `root`.
    #[inline]
    pub fn new(root: Entity, rig: Option<&'a Rig>) -> Self {
        RigNodes { root, rig }
    }

    #[inline]
    pub fn len(self) -> usize {
        self.rig.map_or(1, Rig::len)
    }

    #[inline]
    pub fn get(self, node: u32) -> Option<Entity> {
        if node == 0 { Some(self.root) } else { self.rig?.below_root(node) }
    }

    #[inline]
    pub fn iter(self) -> impl Iterator<Item = Entity> + Clone + use<'a> {
        (0..self.len() as u32).map_while(move |node| self.get(node))
    }
}

type ListPage = [OnceLock<Box<[Entity]>>; ID_PAGE];

/// The entities of the rigs that a game has asked for as a slice, by the indices of their roots.
#[derive(Default)]
pub(crate) struct RigLists(Vec<OnceLock<Box<ListPage>>>);

impl RigLists {
    /// Drops the list for an index that has been given a rig.
    #[inline]
    pub fn reset(&mut self, root: u32) {
        let (page, at) = split(root);
        self.0.resize_with(self.0.len().max(page + 1), OnceLock::new);
        self.0[page].get_mut().map(|lists| lists[at].take());
    }

    pub fn of(&self, root: u32, list: impl FnOnce() -> Box<[Entity]>) -> &[Entity] {
        let (page, at) = split(root);
        self.0[page].get_or_init(|| Box::new([const { OnceLock::new() }; ID_PAGE]))[at]
            .get_or_init(list)
    }
}
