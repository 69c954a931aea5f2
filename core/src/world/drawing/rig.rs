//! A rig, for a renderer that poses it itself.

use glam::Affine3A;

use crate::{
    animation::{
        Playlist, Rig,
        for_drawing::{Channel, PlayingClip},
    },
    base::{
        graphics::{Appearance, Graphic, Skin},
        id::{Entity, PageMask, split},
        math::{Transform, lanes::LANES, trs},
    },
    ecs::component::Component,
    tree::{instances::SharedNode, storage::read_lane},
    world::{LocalTint, World},
};

/// The skeleton of all rigs that are only a root.
const LONE_ROOT: u64 = 1;

/// What a rig's pose is made of. Its nodes go by their index in the prefab.
///
/// Each node starts from its [rest](DrawnRig::rest), and the [clips](DrawnRig::clips) are blended over that.
/// The few nodes that this does not tell about are its [own](DrawnRig::own_nodes).
#[derive(Clone, Copy)]
pub struct DrawnRig<'w> {
    world: &'w World,
    root: Entity,
    rig: &'w Rig,
    playlist: Option<&'w Playlist>,
    /// Node 1, if the rig has a template of one page.
    shared: Option<SharedNode<'w>>,
    /// Each living node has the parent that the template gives it.
    is_linked_as_template: bool,
}

/// A node whose local transform only the world can work out.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct OwnNode {
    /// Its index in the prefab, which is never the root's.
    pub node: u32,
    /// As drawn.
    pub local: Transform,
    /// Whether that is its pose. If not, it takes the place of its rest.
    pub is_final: bool,
}

/// What [`DrawnRig::own_nodes`] finds.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct OwnNodes {
    /// Ascending.
    pub nodes: Vec<OwnNode>,
    /// Whether the clips do not tell the morph weights either: [`Drawn::morph_weights`](super::Drawn::morph_weights) does.
    pub morphs: bool,
    /// Whether any of this can change with time alone.
    pub is_changing: bool,
}

impl<'w> DrawnRig<'w> {
    #[inline]
    pub(super) fn new(world: &'w World, root: Entity) -> Option<Self> {
        let (hierarchy, animation) = (&world.scene.hierarchy, &world.scene.animation);
        let rig = animation.rigs.get(world.index(root)?)?;
        let shared = rig.first_shared(hierarchy);
        let is_linked_as_template =
            shared.is_none_or(|it| it.has_template_parents(|index| hierarchy.is_alive(index)));
        Some(DrawnRig {
            world,
            root,
            rig,
            playlist: animation.playlists.get(root.index()),
            shared,
            is_linked_as_template,
        })
    }

    /// How many nodes its prefab has.
    pub fn node_count(&self) -> usize {
        self.rig.len()
    }

    /// A number that is the same for rigs with the same [bones](DrawnRig::bones).
    ///
    /// It is `None` for a rig of over 1,024 nodes, and for one from a save file whose nodes are not its
    /// prefab's. Only [`World::rig_pose`] can pose those, and they [hold](DrawnRig::holds) no node.
    pub fn skeleton(&self) -> Option<u64> {
        self.shared.map(|it| it.template.shape_hash).or((self.rig.len() == 1).then_some(LONE_ROOT))
    }

    /// The parent and the local transform of each node from 1 on, as in the prefab. Parents come first.
    pub fn bones(&self) -> impl Iterator<Item = (u32, Transform)> + use<'w> {
        let nodes = self.shared.into_iter().flat_map(|it| it.template.nodes.iter());
        nodes.map(|node| (node.parent, Transform::from_trs(node.local)))
    }

    /// Takes a mesh with this skin to where it is in the prefab, relative to the root, going by the first
    /// joint. Its level of detail and its turn among blended things go by that, whatever its pose.
    pub fn skin_at_rest(&self, skin: &Skin) -> Affine3A {
        let Some((shared, first)) = self.shared.zip(skin.joints().first()) else {
            return Affine3A::IDENTITY;
        };
        let node = |number: u32| shared.template.nodes.get((number as usize).wrapping_sub(1));
        let lineage = std::iter::successors(node(first.node), |own| node(own.parent));
        lineage.fold(first.inverse_bind, |below, own| {
            Affine3A::from_cols_array(&trs::to_matrix(&own.local)) * below
        })
    }

    /// A number that is the same for rigs with the same [rest](DrawnRig::rest).
    pub fn rest_id(&self) -> u64 {
        self.shared.map_or(LONE_ROOT, SharedNode::rest_id)
    }

    /// The local transform of each node from 1 on: the prefab's, or what a clip has left behind.
    pub fn rest(&self) -> impl Iterator<Item = Transform> + use<'w> {
        self.shared.into_iter().flat_map(|shared| {
            let blocks = shared.rest_blocks().0;
            (1..shared.template.links.len()).map(move |node| {
                Transform::from_trs(read_lane(&blocks[node / LANES], node % LANES))
            })
        })
    }

    /// Whether a node lives, and hangs from the root as it does in the prefab.
    #[inline]
    pub fn holds(&self, mut node: u32) -> bool {
        let hierarchy = &self.world.scene.hierarchy;
        let Some(shared) = self.shared.filter(|_| node > 0 && (node as usize) < self.rig.len())
        else {
            return node == 0 && self.skeleton().is_some();
        };
        let (page, at) = split(shared.index_of(node));
        if !hierarchy.alive_in(page).has(at) {
            return false;
        }
        while !self.is_linked_as_template && node > 0 {
            let (index, parent) =
                (shared.index_of(node), shared.template.links[node as usize].parent);
            if hierarchy.links().parent(index) != Some(shared.index_of(parent)) {
                return false;
            }
            node = parent;
        }
        true
    }

    /// Gives the number, entity and [drawn graphic](super::Drawn::graphic) of each visible node that it
    /// holds, but for the root.
    pub fn graphics(&self, mut visit: impl FnMut(u32, Entity, Graphic)) {
        let (world, column) = (self.world, self.world.components.column::<Graphic>());
        let (Some(shared), Some(column)) = (self.shared, column) else { return };
        let ((page, start), generation) = (split(shared.first), shared.instance.generation);

        // Where no node has a look of its own, they all get the root's.
        let is_alike = !self.any_has::<Appearance>(page) && !self.any_has::<LocalTint>(page);
        let mut last: Option<(Graphic, Graphic)> = None;
        for at in column.presence.holders(page).and(&self.held_places(shared.first)).places() {
            let entity = Entity::new(shared.first + (at - start) as u32, generation);
            let is_drawn = world.scene.hierarchy.is_drawn(entity.index());
            let Some(own) = column.get(entity.index()).filter(|_| is_drawn) else { continue };
            let look = |it: &Graphic| (it.tint, it.layers, it.casts_shadow);
            let drawn = match last.filter(|(before, _)| is_alike && look(before) == look(own)) {
                Some((_, drawn)) => drawn,
                None => world.drawn_graphic(if is_alike { self.root } else { entity }, own),
            };
            last = Some((*own, drawn));
            let (tint, layers, casts_shadow) = look(&drawn);
            visit((at - start) as u32 + 1, entity, Graphic { tint, layers, casts_shadow, ..*own });
        }
    }

    /// Gives the clips that shape its pose, by layer and then in the order started.
    pub fn clips(&self, mut visit: impl FnMut(PlayingClip<'w>)) {
        let playbacks = self.playlist.into_iter().flat_map(|it| &it.playbacks);
        let posing = playbacks.filter(|running| running.poses && running.is_active());
        posing.for_each(|running| running.playing(self.world.assets(), &mut visit));
    }

    /// Finds the nodes that have been moved by hand, and those under overrides, IK, root motion, eased keys,
    /// relative loops or a blend-in.
    pub fn own_nodes(&self, out: &mut OwnNodes) {
        let (reader, OwnNodes { nodes, morphs, is_changing }) = (self.world.pose_reader(), out);
        nodes.clear();
        *morphs = false;
        let mut add_final =
            |node| nodes.push(OwnNode { node, local: Transform::IDENTITY, is_final: true });
        if let Some(playlist) = self.playlist {
            let clock = reader.drawn_poses().clocks[usize::from(self.root.is_cosmetic())];
            playlist.rules.iter().for_each(|rule| add_final(rule.node));
            for running in playlist.playbacks.iter().filter(|it| it.poses && it.is_active()) {
                running.untold(reader.assets, clock, &mut |node, channel| match channel {
                    Channel::Transform(_) => add_final(node),
                    Channel::MorphWeight(_) => *morphs = true,
                });
            }
        }
        nodes.retain(|own| own.node > 0 && self.holds(own.node));
        *is_changing = *morphs || !nodes.is_empty();
        let Some(shared) = self.shared else { return };
        shared.for_each_own_local(reader.moment(shared.first), |node, local| {
            nodes.push(OwnNode {
                node: node as u32,
                local: Transform::from_trs(local),
                is_final: false,
            });
        });
        *is_changing |= shared.is_in_motion();
        nodes.sort_unstable_by_key(|own| (own.node, !own.is_final));
        nodes.dedup_by_key(|own| own.node);
        for own in nodes.iter_mut().filter(|own| own.is_final) {
            own.local = Transform::from_trs(reader.drawn_local(shared.index_of(own.node)));
        }
    }

    /// The places of the nodes that it holds, if its node 1 has the index `first`. Some may be dead.
    pub(super) fn held_places(&self, first: u32) -> PageMask {
        let (start, count) = (split(first).1, self.rig.len() - 1);
        match self.shared.filter(|shared| shared.first == first) {
            None => PageMask::EMPTY,
            Some(_) if self.is_linked_as_template => PageMask::run(start, count),
            Some(_) => PageMask::of(
                (0..count).filter(|&at| self.holds(at as u32 + 1)).map(|at| start + at),
            ),
        }
    }

    fn any_has<T: Component>(&self, page: usize) -> bool {
        self.world.components.column::<T>().is_some_and(|all| !all.presence.mask(page).is_empty())
    }
}
