use std::{any::TypeId, sync::Arc};

use crate::{
    base::{
        graphics::Graphic,
        id::{Audience, Entity, IdSet, IdTable, Journal},
    },
    ecs::{
        component::{AnyColumn, Component},
        reflection::{Property, Root},
    },
    world::{World, WorldId},
};

/// Tells which entities have changed in one respect since it last looked, whether by an edit, a
/// restore or a load. At first all that exists is news. It costs nothing once it is dropped.
///
/// It is for caches and mirrors. What it reports depends on rollbacks, so a step may use it to keep
/// derived data up to date, but not to decide anything: for that there is [`Changed`](crate::Changed).
///
/// ```
/// use tierra_core::{Component, Transform, World, addon::ChangeReader};
///
/// struct Health(u32);
/// impl Component for Health {}
///
/// let mut world = World::new();
/// let mut reader = ChangeReader::of_component::<Health>(&mut world);
/// let unit = world.spawn(Transform::IDENTITY)?;
/// world.insert(unit, Health(3))?;
/// assert_eq!(reader.read(&mut world).changed, [unit]);
/// world.despawn(unit)?;
/// assert_eq!(reader.read(&mut world).removed, [unit]);
/// # Ok::<(), tierra_core::EntityError>(())
/// ```
pub struct ChangeReader {
    source: Source,
    world: WorldId,
    /// `None` until there is a journal to join.
    number: Option<usize>,
    /// The journal drops the reader when this goes.
    owner: Arc<()>,
    /// For each index, the entity that [`ChangeReader::read`] last reported as there.
    known: IdTable<Option<Entity>>,
    indices: IdSet,
    changed: Vec<Entity>,
    removed: Vec<Entity>,
}

/// What a [`ChangeReader`] found, each list in the order of the entities' indices.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Changes<'a> {
    /// The entities that have gained what is watched, or whose value may differ.
    pub changed: &'a [Entity],
    /// The entities that were reported before, and have lost it or been despawned. One may share its
    /// index with one that has changed, so deal with these first.
    pub removed: &'a [Entity],
}

#[derive(Clone, Copy)]
enum Source {
    /// With what makes its column, if its type is known.
    Component(TypeId, fn(&mut World)),
    Names,
    Hierarchy,
    Transforms,
}

impl Source {
    /// The number of a new reader; `None` while a component has no column.
    fn join(self, world: &mut World) -> Option<usize> {
        Some(match self {
            Source::Component(key, make) => {
                make(world);
                world.components.get_mut(key)?.add_reader(Audience::Frame)
            }
            Source::Names => world.scene.names.add_reader(Audience::Frame),
            Source::Hierarchy => world.scene.hierarchy.add_edit_reader(Audience::Frame),
            Source::Transforms => world.scene.hierarchy.add_move_reader(Audience::Frame),
        })
    }

    fn journal(self, world: &mut World) -> &mut Journal {
        match self {
            Source::Component(key, _) => {
                if key == TypeId::of::<Graphic>() {
                    world.send_redraws();
                }
                world.components.get_mut(key).expect("it has been joined").journal()
            }
            Source::Names => world.scene.names.journal(),
            Source::Hierarchy => world.scene.hierarchy.edits(),
            Source::Transforms => world.scene.hierarchy.moves(),
        }
    }

    fn has(self, world: &World, entity: Entity) -> bool {
        match self {
            Source::Component(key, _) => {
                world.components.get(key).is_some_and(|all| all.get_any(entity.index()).is_some())
            }
            Source::Names => world.name(entity).is_some(),
            Source::Hierarchy | Source::Transforms => true,
        }
    }
}

impl ChangeReader {
    /// Reports the entities whose `T` was added, written or removed. For a [`Graphic`], that includes a
    /// change of the [`Appearance`](crate::Appearance) that it is under.
    pub fn of_component<T: Component>(world: &mut World) -> Self {
        Self::new(
            world,
            Source::Component(TypeId::of::<T>(), |world| _ = world.components.column_mut::<T>()),
        )
    }

    /// Reports the entities whose component or transform that has this property has changed, in any field.
    /// `None` for a property of a resource.
    pub fn of_property(world: &mut World, property: &Property) -> Option<Self> {
        match property.root() {
            Root::Transform => Some(Self::of_transforms(world)),
            Root::Component(key) => Some(Self::new(world, Source::Component(key, |_| ()))),
            Root::Resource(_) => None,
        }
    }

    /// Reports the entities that were named or renamed, and the named ones that were despawned.
    pub fn of_names(world: &mut World) -> Self {
        Self::new(world, Source::Names)
    }

    /// Reports the entities that were spawned, despawned, hidden or shown, or whose parent, children
    /// or siblings changed.
    pub fn of_hierarchy(world: &mut World) -> Self {
        Self::new(world, Source::Hierarchy)
    }

    /// Reports the entities that were spawned, or whose own transform was written. Animation is no
    /// write, and despawns are for [`ChangeReader::of_hierarchy`].
    pub fn of_transforms(world: &mut World) -> Self {
        Self::new(world, Source::Transforms)
    }

    fn new(world: &mut World, source: Source) -> Self {
        let mut reader = ChangeReader {
            source,
            world: world.id().clone(),
            number: None,
            owner: Arc::new(()),
            known: IdTable::default(),
            indices: IdSet::default(),
            changed: Vec::new(),
            removed: Vec::new(),
        };
        reader.join(world);
        reader
    }

    /// What has changed since the last call. Given another world, it reports the difference.
    pub fn read(&mut self, world: &mut World) -> Changes<'_> {
        let mut indices = std::mem::take(&mut self.indices);
        self.read_indices(world, &mut indices);
        indices.sort();
        self.changed.clear();
        self.removed.clear();
        for index in indices.iter() {
            let now = world.entity_at(index).filter(|&entity| self.source.has(world, entity));
            let before = std::mem::replace(&mut self.known[index], now);
            self.removed.extend(before.filter(|_| before != now));
            self.changed.extend(now);
        }
        self.indices = indices;
        Changes { changed: &self.changed, removed: &self.removed }
    }

    /// Replaces `out` with the indices of all that [`ChangeReader::read`] would look at. That takes
    /// constant time, and suits a cache that goes by index. Use one of the two on any one reader.
    pub fn read_indices(&mut self, world: &mut World, out: &mut IdSet) {
        let is_new_world = *world.id() != self.world;
        if is_new_world || self.number.is_none() {
            self.join(world);
        }
        match self.number {
            Some(number) => self.source.journal(world).take(number, out),
            None => out.clear(),
        }
        for page in self.known.page_numbers().take_while(|_| is_new_world) {
            out.insert_page(page, &crate::base::id::PageMask::FULL);
        }
    }

    fn join(&mut self, world: &mut World) {
        (self.world, self.owner) = (world.id().clone(), Arc::new(()));
        self.number = self.source.join(world);
        if let Some(number) = self.number {
            self.source.journal(world).set_owner(number, &self.owner);
        }
    }
}
