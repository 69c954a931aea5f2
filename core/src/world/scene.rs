//! The shape of a world, which no system can change while it runs and so any may read.

use crate::{
    animation::{Animation, Clip, PlaybackId, PlaybackStatus, Poses, RigNodes, Running},
    base::{
        asset::{Assets, Handle},
        id::{Entity, Kind},
    },
    ecs::component::Column,
    tree::hierarchy::{EntityError, Hierarchy, Name, RigNode},
};

/// The entities of a [`World`](crate::World), with their links, names, rigs and assets.
///
/// A world dereferences to its scene. A system asks for `&Scene`, which conflicts with nothing.
/// Questions about a despawned entity get `None`, `false` or an empty list. Within a step of
/// lockstep, counts and walks of the simulated entities leave out the cosmetic ones.
#[derive(Default)]
pub struct Scene {
    pub(crate) hierarchy: Hierarchy,
    pub(crate) names: Column<Name>,
    pub(crate) animation: Animation,
    pub(crate) assets: Assets,
    /// A step of lockstep is running, which must not depend on cosmetic entities.
    pub(crate) omits_cosmetic: bool,
}

impl Scene {
    /// How many entities are alive.
    pub fn len(&self) -> usize {
        let cosmetic = if self.omits_cosmetic { 0 } else { self.hierarchy.len_of(Kind::Cosmetic) };
        self.hierarchy.len_of(Kind::Simulated) + cosmetic
    }

    /// Whether no entity is alive.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Whether `entity` is alive.
    #[inline]
    pub fn contains(&self, entity: Entity) -> bool {
        self.index(entity).is_some()
    }

    /// [`Scene::contains`] as a `Result`.
    #[inline]
    pub fn check_alive(&self, entity: Entity) -> Result<(), EntityError> {
        self.hierarchy.index(entity).map(drop)
    }

    /// The living entity with this [index](Entity::index).
    #[inline]
    pub fn entity_at(&self, index: u32) -> Option<Entity> {
        let generation = self.hierarchy.generation(index);
        (generation % 2 == 1).then(|| Entity::new(index, generation))
    }

    /// The entity's parent, if it has one.
    #[inline]
    pub fn parent(&self, entity: Entity) -> Option<Entity> {
        self.ancestors(entity).next()
    }

    /// Its children, in the order added. Cosmetic children of a simulated entity come last.
    pub fn children(&self, entity: Entity) -> impl Iterator<Item = Entity> {
        let links = self.hierarchy.links();
        self.seen_from(
            entity,
            self.index(entity).into_iter().flat_map(|index| links.children(index)),
        )
    }

    /// Its parent, its parent's parent, and so on.
    #[inline]
    pub fn ancestors(&self, entity: Entity) -> impl Iterator<Item = Entity> {
        let links = self.hierarchy.links();
        self.entities(self.index(entity).into_iter().flat_map(|index| links.lineage(index).skip(1)))
    }

    /// Everything beneath it, depth first, parents before their children.
    pub fn descendants(&self, entity: Entity) -> impl Iterator<Item = Entity> {
        let links = self.hierarchy.links();
        let beneath = self.index(entity).into_iter().flat_map(|index| links.subtree(index).skip(1));
        self.seen_from(entity, beneath)
    }

    /// The entity's name, if it has one.
    pub fn name(&self, entity: Entity) -> Option<&str> {
        Some(&self.names.get(self.index(entity)?)?.0)
    }

    /// Follows names such as `"turret/barrel"` down from `from`, taking the first child of each
    /// name. An empty path is `from` itself.
    pub fn find(&self, from: Entity, path: &str) -> Option<Entity> {
        self.index(from)?;
        path.split('/').filter(|name| !name.is_empty()).try_fold(from, |parent, name| {
            self.children(parent).find(|&child| self.name(child) == Some(name))
        })
    }

    /// The first entity of this name at any depth beneath `from`. The name may contain `/`.
    pub fn find_descendant(&self, from: Entity, name: &str) -> Option<Entity> {
        self.descendants(from).find(|&entity| self.name(entity) == Some(name))
    }

    /// Whether neither the entity nor any ancestor is hidden.
    #[inline]
    pub fn is_visible(&self, entity: Entity) -> bool {
        self.index(entity).is_some_and(|index| self.hierarchy.is_visible(index))
    }

    /// Whether the entity itself is hidden, whatever its ancestors are.
    pub fn is_hidden_itself(&self, entity: Entity) -> bool {
        self.index(entity).is_some_and(|index| self.hierarchy.is_hidden(index))
    }

    /// The root of the rigged prefab instance that `entity` was spawned in, and which of the prefab's
    /// nodes the entity is.
    #[inline]
    pub fn place_in_rig(&self, entity: Entity) -> Option<(Entity, u32)> {
        let joint = self.hierarchy.joint(self.index(entity)?);
        self.poses().rig_of(entity, joint).map(|_| (self.hierarchy.entity(joint.rig), joint.node))
    }

    /// The entity for one of the prefab's nodes, in the rig that `entity` was spawned in. It may have
    /// been despawned since. With [`Prefab::node`](crate::Prefab::node), this is the quickest way to a joint.
    #[inline]
    pub fn rig_node(&self, entity: Entity, node: u32) -> Option<Entity> {
        self.animation.nodes(&self.hierarchy, self.place_in_rig(entity)?.0.index()).get(node)
    }

    /// [`Scene::rig_node`] for all of the prefab's nodes. From the first call on, the rig keeps this
    /// list, which takes 8 bytes a node.
    pub fn rig_nodes(&self, entity: Entity) -> Option<&[Entity]> {
        let (root, _) = self.place_in_rig(entity)?;
        let rig = self.animation.rigs.get(root.index())?;
        let nodes = RigNodes::new(root, Some(rig));
        Some(match rig.shared {
            Some(_) => self.animation.lists.of(root.index(), || nodes.iter().collect()),
            None => &rig.listed,
        })
    }

    /// The root of the rig whose nodes pose an entity's [skin](crate::Graphic::skin): the one that it was
    /// spawned in, or else that of its nearest ancestor in any. So armour fits whoever it is a child of.
    pub fn skin_rig(&self, entity: Entity) -> Option<Entity> {
        // A joint that has outlived its rig does not take to another.
        let is_joint = |entity: &Entity| self.hierarchy.joint(entity.index()) != RigNode::NONE;
        let mut lineage =
            self.contains(entity).then_some(entity).into_iter().chain(self.ancestors(entity));
        Some(self.place_in_rig(lineage.find(is_joint)?)?.0)
    }

    /// What is playing on an entity, by layer and then in the order started.
    pub fn playbacks(&self, entity: Entity) -> impl Iterator<Item = PlaybackStatus> {
        let playlist = self.index(entity).and_then(|index| self.animation.playlists.get(index));
        let playbacks = playlist.into_iter().flat_map(|playlist| &playlist.playbacks);
        playbacks.map(move |running| {
            running.status(entity, &self.assets, self.animation.clock(entity.index()))
        })
    }

    /// The clips of a playback, each with its share of the playback's weight: in a blend space, they add up to 1.
    pub fn playback_shares(&self, id: PlaybackId) -> impl Iterator<Item = (Handle<Clip>, f32)> {
        let playlist =
            self.index(id.entity()).and_then(|index| self.animation.playlists.get(index));
        let running =
            playlist.and_then(|it| it.playbacks.iter().find(|running| running.serial == id.serial));
        running.into_iter().flat_map(|Running { source, .. }| {
            (0..source.count())
                .filter_map(|index| Some((source.handle(index)?, source.share(index))))
        })
    }

    /// How a playback stands; `None` once it has ended.
    pub fn playback(&self, id: PlaybackId) -> Option<PlaybackStatus> {
        self.playbacks(id.entity()).find(|status| status.id == id)
    }

    /// The meshes, materials, clips and other assets that entities refer to.
    #[inline]
    pub fn assets(&self) -> &Assets {
        &self.assets
    }

    #[inline(always)]
    pub(crate) fn poses(&self) -> Poses<'_> {
        self.animation.poses(&self.assets)
    }

    #[inline(always)]
    pub(crate) fn index(&self, entity: Entity) -> Option<u32> {
        self.hierarchy.index(entity).ok()
    }

    #[inline(always)]
    fn seen_from(
        &self,
        top: Entity,
        beneath: impl Iterator<Item = u32>,
    ) -> impl Iterator<Item = Entity> {
        let sees_all = !self.omits_cosmetic || top.is_cosmetic();
        self.entities(beneath.filter(move |&index| sees_all || Kind::of(index) == Kind::Simulated))
    }

    #[inline(always)]
    fn entities(&self, indices: impl Iterator<Item = u32>) -> impl Iterator<Item = Entity> {
        indices.map(|index| self.hierarchy.entity(index))
    }
}
