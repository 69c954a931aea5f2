use std::{error::Error, marker::PhantomData};

use super::{
    Keep, World,
    batched::{Despawn, Insert, Move, Remove, Run, Spawn},
    buffer::{CommandBuffer, IdShare},
};
use crate::{
    animation::Playback,
    base::{
        id::{Entity, Ids, Kind},
        math::Transform,
    },
    ecs::component::{Bundle, Component, Event},
    tree::{hierarchy::EntityError, storage::Address},
    world::prefab::Prefab,
};

/// Edits that a system or an observer asks for. They are applied at the next sync point: system
/// after system, each in the order asked.
///
/// Each does what the [`World`] method of its name does. One that fails is reported as a
/// [`Refusal`](crate::Refusal), and the rest go ahead.
pub struct Commands<'w> {
    buffer: &'w mut CommandBuffer,
    ids: &'w Ids<Address>,
    id_share: IdShare,
}

impl<'w> Commands<'w> {
    pub(crate) fn new(
        buffer: &'w mut CommandBuffer,
        ids: &'w Ids<Address>,
        id_share: IdShare,
    ) -> Self {
        Commands { buffer, ids, id_share }
    }

    /// Has `work` fill the commands of each lane of a parallel query, and lists them in lane order.
    pub(crate) fn in_lanes(
        &mut self,
        work: impl FnOnce(&mut (dyn Iterator<Item = Commands<'_>> + Send)),
    ) {
        let (ids, id_share) = (self.ids, self.id_share);
        let lanes = self.buffer.lanes().iter_mut().enumerate();
        work(&mut lanes.map(|(lane, buffer)| Commands {
            buffer,
            ids,
            id_share: IdShare { lane: Some(lane), ..id_share },
        }));
        self.buffer.join_lanes();
    }

    /// Whether these belong to one lane of a parallel query, and so cannot be split again.
    pub(crate) fn is_lane(&self) -> bool {
        self.id_share.lane.is_some()
    }

    /// Asks for any edit.
    ///
    /// ```
    /// # use tierra_core::{Commands, Entity};
    /// fn rename(commands: &mut Commands, boss: Entity) {
    ///     commands.run(move |world| world.set_name(boss, "boss"));
    /// }
    /// ```
    pub fn run<T, E: Into<Box<dyn Error + Send + Sync>>>(
        &mut self,
        edit: impl FnOnce(&mut World) -> Result<T, E> + Send + 'static,
    ) {
        self.buffer.push(Run(move |world: &mut World| edit(world).map(drop).map_err(Into::into)));
    }

    /// Spawns a root with a transform and components. Later commands can use the id, and it can be
    /// stored.
    pub fn spawn(&mut self, bundle: impl Bundle) -> Entity {
        let root = self.buffer.promise(Kind::Simulated, self.id_share, self.ids);
        self.buffer.push(Spawn(root, bundle));
        root
    }

    /// Spawns a root for each bundle. For their ids, call [`Commands::spawn`] in a loop.
    pub fn spawn_many(&mut self, bundles: impl IntoIterator<Item: Bundle>) {
        bundles.into_iter().for_each(|bundle| _ = self.spawn(bundle));
    }

    /// Spawns the last child of `parent`.
    pub fn spawn_child(&mut self, parent: Entity, bundle: impl Bundle) -> Entity {
        let kind = Kind::of(parent.index());
        self.spawn_with(kind, move |world, id| world.spawn_as(id, Some(parent), bundle))
    }

    /// Spawns a cosmetic entity. Simulation state must not hold its id.
    pub fn spawn_cosmetic(&mut self, parent: Option<Entity>, bundle: impl Bundle) -> Entity {
        self.spawn_with(Kind::Cosmetic, move |world, id| world.spawn_as(id, parent, bundle))
    }

    /// Spawns an instance of a prefab, and returns its root.
    pub fn spawn_prefab(&mut self, prefab: &Prefab, bundle: impl Bundle) -> Entity {
        let prefab = prefab.clone();
        self.spawn_with(Kind::Simulated, move |world, id| {
            world.spawn_prefab_as(id, &prefab, bundle)
        })
    }

    /// Spawns a cosmetic instance of a prefab, and returns its root.
    pub fn spawn_cosmetic_prefab(&mut self, prefab: &Prefab, bundle: impl Bundle) -> Entity {
        let prefab = prefab.clone();
        self.spawn_with(Kind::Cosmetic, move |world, id| world.spawn_prefab_as(id, &prefab, bundle))
    }

    /// Despawns a subtree. If it is gone by then, nothing happens.
    pub fn despawn(&mut self, entity: Entity) {
        self.buffer.push(Despawn(entity));
    }

    /// Gives an entity a component, such as its [`Graphic`](crate::Graphic), or a tuple of them.
    pub fn insert<B: Bundle>(&mut self, entity: Entity, bundle: B) {
        self.buffer.push(Insert(entity, bundle));
    }

    /// Takes a component from an entity.
    pub fn remove<T: Component>(&mut self, entity: Entity) {
        self.buffer.push(Remove::<T>(entity, PhantomData));
    }

    /// Makes a root the last child of `parent`.
    pub fn add_child(&mut self, parent: Entity, child: Entity) {
        self.run(move |world| world.add_child(parent, child));
    }

    /// Moves `child` under `parent`.
    pub fn reparent(&mut self, child: Entity, parent: Entity, keep: Keep) {
        self.run(move |world| world.reparent(child, parent, keep));
    }

    /// Makes `child` a root.
    pub fn detach(&mut self, child: Entity, keep: Keep) {
        self.run(move |world| world.detach(child, keep));
    }

    /// Makes all children of `parent` roots.
    pub fn detach_children(&mut self, parent: Entity, keep: Keep) {
        self.run(move |world| world.detach_children(parent, keep));
    }

    /// Sets an entity's transform relative to its parent, such as the one that it has just been given.
    pub fn set_transform(&mut self, entity: Entity, transform: Transform) {
        self.buffer.push(Move(entity, transform));
    }

    /// Shows or hides a subtree.
    pub fn set_visible(&mut self, entity: Entity, visible: bool) {
        self.run(move |world| world.set_visible(entity, visible));
    }

    /// Draws a subtree at its new place at once, with no blend from where it was.
    pub fn teleport(&mut self, entity: Entity) {
        self.run(move |world| world.teleport(entity));
    }

    /// Starts a clip or a tween. Once it has begun, [`Scene::playbacks`](crate::Scene::playbacks)
    /// has its id.
    pub fn play(&mut self, entity: Entity, playback: impl Into<Playback>) {
        let playback = playback.into();
        self.run(move |world| world.play(entity, playback));
    }

    /// Sends an event.
    pub fn send<E: Event>(&mut self, event: E) {
        self.buffer.push(Run(move |world: &mut World| {
            world.send(event);
            Ok(())
        }));
    }

    fn spawn_with(
        &mut self,
        kind: Kind,
        spawn: impl FnOnce(&mut World, Entity) -> Result<(), EntityError> + Send + 'static,
    ) -> Entity {
        let entity = self.buffer.promise(kind, self.id_share, self.ids);
        self.run(move |world| {
            spawn(world, entity).inspect_err(|_| world.scene.hierarchy.forfeit(entity))
        });
        entity
    }
}
