//! The change feed for hosts that keep a node tree of their own.

use std::{collections::BTreeMap, sync::Arc};

use glam::Affine3A;

use crate::{
    base::{
        graphics::Graphic,
        id::{Audience, Entity, IdSet, IdTable},
    },
    ecs::component::AnyColumn,
    tree::hierarchy::NONE,
    world::{World, WorldId, drawing::Drawn},
};

/// One edit of a host's tree, which has a node for each entity with a [`Graphic`].
///
/// A node's parent is the node of its entity's nearest ancestor that has one, or else (`None`) the
/// host's scene root, and its transform is relative to that.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Change {
    /// Make a node for this entity, visible and untransformed under the scene root, unless it has
    /// one; and give it this graphic.
    GraphicSet(Entity, Graphic),
    /// Move the node under that of another entity, or under the scene root.
    Reparented(Entity, Option<Entity>),
    /// Set the node's transform.
    Moved(Entity, Affine3A),
    /// Show or hide the node. Descendants are told for themselves.
    Shown(Entity, bool),
    /// Free the node, which has no children left; the entity lives on.
    GraphicRemoved(Entity),
    /// Free the node, which has no children left.
    Despawned(Entity),
}

/// What the host's node for an entity is like.
#[derive(Clone, Copy)]
struct Node {
    graphic: Graphic,
    place: Place,
    visible: bool,
}

#[derive(Clone, Copy, PartialEq)]
struct Place {
    parent: Option<Entity>,
    transform: Affine3A,
}

const ORIGIN: Place = Place { parent: None, transform: Affine3A::IDENTITY };

/// A mirror's numbers in the journals of one world.
struct Readers {
    world: WorldId,
    moves: usize,
    edits: usize,
    graphics: usize,
    /// The journals drop the readers when this goes.
    _owner: Arc<()>,
}

impl Readers {
    fn new(world: &mut World) -> Self {
        let (owner, hierarchy) = (Arc::new(()), &mut world.scene.hierarchy);
        let moves = hierarchy.add_move_reader(Audience::Frame);
        hierarchy.moves().set_owner(moves, &owner);
        let edits = hierarchy.add_edit_reader(Audience::Frame);
        hierarchy.edits().set_owner(edits, &owner);
        let column = world.components.column_mut::<Graphic>();
        let graphics = column.add_reader(Audience::Frame);
        column.journal().set_owner(graphics, &owner);
        Readers { world: world.id().clone(), moves, edits, graphics, _owner: owner }
    }
}

/// A feed of the [changes](Change) that keep a host's retained tree equal to a world's: through
/// edits, animation and rollbacks. It reports net changes, and costs a world nothing before it is made or
/// after it is dropped.
pub struct Mirror {
    readers: Readers,
    nodes: BTreeMap<Entity, Node>,
    /// For each index, the entity that has a node.
    mirrored: IdTable<Option<Entity>>,
    /// Each index's generation, parent and whether it was hidden when last looked at.
    seen: IdTable<(u32, u32, bool)>,
    changed: IdSet,
    spare: IdSet,
    /// The rigs that had a playlist at the last poll. One that has lost it has lost its pose too.
    posed: Vec<u32>,
    /// The entities brought up to date in this poll, and where their children hang.
    visited: IdSet,
    places: IdTable<Place>,
    /// Visited entities beneath which nothing changes on their account.
    screens: IdSet,
    path: Vec<u32>,
    gone: Vec<Entity>,
    changes: Vec<Change>,
}

impl Mirror {
    /// Starts following `world`. The first poll describes all that is in it.
    pub fn new(world: &mut World) -> Self {
        Mirror {
            readers: Readers::new(world),
            nodes: BTreeMap::new(),
            mirrored: IdTable::default(),
            seen: IdTable::new((0, NONE, false)),
            changed: IdSet::default(),
            spare: IdSet::default(),
            posed: Vec::new(),
            visited: IdSet::default(),
            places: IdTable::new(ORIGIN),
            screens: IdSet::default(),
            path: Vec::new(),
            gone: Vec::new(),
            changes: Vec::new(),
        }
    }

    /// The changes since the last poll, to be applied in order. None names a node that was freed
    /// or not yet made, and none makes a cycle.
    /// Given another world than the last, it turns the host's tree into that one's.
    pub fn poll(&mut self, world: &mut World) -> &[Change] {
        self.changes.clear();
        self.visited.clear();
        self.screens.clear();
        self.gather(world);
        let changed = std::mem::take(&mut self.changed);
        for index in changed.iter() {
            let stays = |entity: Entity| world.get::<Graphic>(entity).is_some();
            if let Some(entity) = self.mirrored[index].filter(|&entity| !stays(entity)) {
                self.mirrored[index] = None;
                self.gone.push(entity);
            }
        }
        for index in changed.iter().filter(|&index| world.scene.hierarchy.is_alive(index)) {
            self.update_from(index, world);
        }
        self.changed = changed;
        self.free_gone(world);
        &self.changes
    }

    /// Fills `changed` with the entities that moved, are animated, or differ in graphic or links.
    fn gather(&mut self, world: &mut World) {
        let is_new_world = *world.id() != self.readers.world;
        if is_new_world {
            self.readers = Readers::new(world);
        }
        let Readers { moves, edits, graphics, .. } = self.readers;
        world.send_redraws();
        world.components.column_mut::<Graphic>().journal().take(graphics, &mut self.changed);

        if is_new_world {
            self.nodes.keys().for_each(|entity| self.changed.insert(entity.index()));
        }
        let hierarchy = &mut world.scene.hierarchy;
        hierarchy.moves().take(moves, &mut self.spare);
        self.changed.insert_all(&self.spare);

        // An edit may be no more than a new sibling.
        hierarchy.edits().take(edits, &mut self.spare);
        for index in self.spare.iter() {
            let now = (
                hierarchy.generation(index),
                hierarchy.links().of(index).parent,
                hierarchy.is_hidden(index) || hierarchy.is_hidden_locally(index),
            );
            if std::mem::replace(&mut self.seen[index], now) != now {
                self.changed.insert(index);
            }
        }
        let (animation, before) = (&world.scene.animation, self.posed.len());
        self.posed.extend(animation.playlists.iter().map(|(rig, _)| rig));
        let is_due = |&(position, &rig): &(usize, &u32)| {
            animation.rigs.get(rig).is_some()
                && (position >= before || animation.playlists.get(rig).is_none())
        };
        for (_, &rig) in self.posed.iter().enumerate().filter(is_due) {
            let nodes = animation.nodes(&world.scene.hierarchy, rig).iter();
            nodes
                .filter(|&node| world.contains(node))
                .for_each(|node| self.changed.insert(node.index()));
        }
        self.posed.drain(..before);
        self.changed.sort();
    }

    /// Updates `top`, and beneath it as far as that can matter: down to nodes that were there
    /// before, and are as visible as they were.
    fn update_from(&mut self, top: u32, world: &World) {
        let links = world.scene.hierarchy.links();
        let mut next = Some(top);
        while let Some(index) = next {
            self.update_lineage(index, world);
            next = if self.screens.contains(index) {
                links.after_subtree(index, top)
            } else {
                // Once its subtree has been walked, it screens that too.
                self.screens.insert(index);
                links.after(index, top)
            };
        }
    }

    /// Updates `index` after those of its ancestors that this poll has not yet.
    fn update_lineage(&mut self, index: u32, world: &World) {
        let hierarchy = &world.scene.hierarchy;
        self.path.extend(
            hierarchy.links().lineage(index).take_while(|&node| !self.visited.contains(node)),
        );
        while let Some(node) = self.path.pop() {
            let entity = hierarchy.entity(node);
            let above = hierarchy.links().parent(node).map_or(ORIGIN, |parent| self.places[parent]);
            let local = world.transform(entity).unwrap_or_default().to_affine();
            let place = Place { transform: above.transform * local, ..above };
            self.visited.insert(node);
            self.places[node] = match world.get::<Graphic>(entity) {
                Some(graphic) => {
                    let graphic = Drawn::of(world).graphic(entity, graphic);
                    self.update_node(
                        entity,
                        Node { graphic, place, visible: hierarchy.is_drawn(node) },
                    );
                    Place { parent: Some(entity), ..ORIGIN }
                }
                None => place,
            };
        }
    }

    fn update_node(&mut self, entity: Entity, now: Node) {
        self.mirrored[entity.index()] = Some(entity);
        let old = self.nodes.insert(entity, now);
        let (place, visible) = old.map_or((ORIGIN, true), |old| (old.place, old.visible));
        self.screens.set(entity.index(), old.is_some() && visible == now.visible);
        let changes = [
            old.is_none_or(|old| old.graphic != now.graphic)
                .then_some(Change::GraphicSet(entity, now.graphic)),
            (place.parent != now.place.parent)
                .then_some(Change::Reparented(entity, now.place.parent)),
            (place.transform != now.place.transform)
                .then_some(Change::Moved(entity, now.place.transform)),
            (visible != now.visible).then_some(Change::Shown(entity, now.visible)),
        ];
        self.changes.extend(changes.into_iter().flatten());
    }

    /// Frees the nodes that are gone, children first. The others have moved out by now.
    fn free_gone(&mut self, world: &World) {
        let mut children: BTreeMap<Entity, usize> =
            self.gone.iter().map(|&entity| (entity, 0)).collect();
        for parent in self.gone.iter().filter_map(|entity| self.nodes[entity].place.parent) {
            children.entry(parent).and_modify(|count| *count += 1);
        }
        self.gone.retain(|entity| children[entity] == 0);
        while let Some(entity) = self.gone.pop() {
            self.changes.push(if world.contains(entity) {
                Change::GraphicRemoved(entity)
            } else {
                Change::Despawned(entity)
            });
            let parent = self.nodes.remove(&entity).and_then(|node| node.place.parent);
            if let Some((parent, count)) =
                parent.and_then(|parent| Some((parent, children.get_mut(&parent)?)))
            {
                *count -= 1;
                self.gone.extend((*count == 0).then_some(parent));
            }
        }
    }
}
