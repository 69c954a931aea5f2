use std::{
    collections::{BTreeMap, BTreeSet, VecDeque},
    sync::Arc,
};

use crate::{
    Component, Entity, EntityError, Graphic, Keep, Light, MorphWeights, Prefab, PrefabError, World,
    addon::Components, world::shown_export::ShownExport,
};

/// Has the instances of a prefab follow later exports of its model, for reloading in development.
///
/// The game goes on using the first export's prefab, handles and node indices. So a joint that is new follows its nearest
/// ancestor that is not, and clips that are new cannot be played.
pub struct LivePrefab {
    /// Its address tells its instances from those of others.
    id: Arc<()>,
    /// The first, and then each later one in the terms of that.
    exports: Vec<Prefab>,
    /// Where the assets of the latest are put.
    keys: BTreeSet<u64>,
}

impl LivePrefab {
    /// Marks `prefab`, so that its instances, and those of its later clones, can be found.
    pub fn new(prefab: &mut Prefab) -> Self {
        let id = Arc::new(());

        prefab
            .insert(Prefab::ROOT, ShownExport { id: id.clone(), export: 0 })
            .expect("there is always a root");
        Self { id, exports: vec![prefab.clone()], keys: BTreeSet::new() }
    }

    /// Puts the assets of `export` in the place of those before. [`LivePrefab::update`] then changes the instances.
    pub fn replace(&mut self, world: &mut World, export: &Prefab) -> Result<(), PrefabError> {
        let (mut revised, mut keys) = (self.exports[0].revised(export)?, BTreeSet::new());
        std::mem::take(revised.assets_mut()).for_each_entry(|key, entry| {
            world.assets_mut().overwrite((key, entry), entry);
            keys.insert(key);
        });
        let stale = self
            .keys
            .difference(&keys)
            .filter(|&&key| self.exports[0].assets().entry(key).is_none());
        stale.for_each(|&key| world.assets_mut().remove_entry(key));
        self.keys = keys;
        self.exports.push(revised);
        Ok(())
    }

    /// Makes in each instance the changes to nodes that it has yet to show: to their parents, transforms, meshes and lights,
    /// and to which there are. What the exports agree on stays as the game has made it. Call it once a frame.
    pub fn update(&self, world: &mut World) -> Result<(), EntityError> {
        let latest = self.exports.len() - 1;
        if latest == 0 {
            return Ok(());
        }
        let behind = Components::<ShownExport>::of(world)
            .iter()
            .filter(|(_, it)| Arc::ptr_eq(&it.id, &self.id) && it.export < latest);
        let (behind, mut revisions) =
            (Vec::from_iter(behind.map(|(root, it)| (root, it.export))), BTreeMap::new());
        for (root, export) in behind {
            // It may have been beneath a node that has gone.
            if let Some(shows) = world.get_mut::<ShownExport>(root) {
                shows.export = latest;
                revisions
                    .entry(export)
                    .or_insert_with(|| {
                        Revision::between(&self.exports[export], &self.exports[latest])
                    })
                    .apply(world, root)?;
            }
        }
        Ok(())
    }
}

/// How two exports differ.
struct Revision<'a> {
    from: &'a Prefab,
    to: &'a Prefab,
    /// For nodes of `to`, those of `from`.
    nodes: BTreeMap<u32, u32>,
    is_empty: bool,
}

impl<'a> Revision<'a> {
    fn between(from: &'a Prefab, to: &'a Prefab) -> Self {
        let nodes = from.counterparts(to);
        let facts = |prefab: &'a Prefab, node| {
            (
                prefab.transform(node),
                prefab.name(node),
                prefab.get::<Graphic>(node),
                prefab.get::<Light>(node),
                prefab.get::<MorphWeights>(node),
            )
        };
        let is_same = |(&new, &old): (&u32, &u32)| {
            facts(from, old) == facts(to, new)
                && from.parent(old) == to.parent(new).map(|parent| nodes[&parent])
        };
        let is_empty =
            from.len() == to.len() && nodes.len() == to.len() && nodes.iter().all(is_same);
        Self { from, to, nodes, is_empty }
    }

    fn apply(&self, world: &mut World, root: Entity) -> Result<(), EntityError> {
        if self.is_empty {
            return Ok(());
        }
        let (Self { from, to, .. }, mut left) = (self, self.find_nodes(world, root));
        let mut entities = vec![Some(root)];
        for (node, &(parent, local)) in (0..).zip(to.nodes()).skip(1) {
            let (old, parent_entity) = (self.nodes.get(&node).copied(), entities[parent as usize]);
            let entity = match (old, parent_entity) {
                (Some(old), _) => left[old as usize].take(),
                (None, Some(parent)) if root.is_cosmetic() => {
                    Some(world.spawn_cosmetic(Some(parent), local)?)
                }
                (None, Some(parent)) => Some(world.spawn_child(parent, local)?),
                (None, None) => None,
            };
            entities.push(entity);
            let Some(entity) = entity else { continue };
            if let Some(old) = old {
                if let Some(new) =
                    parent_entity.filter(|_| from.parent(old) != self.nodes.get(&parent).copied())
                {
                    world.reparent(entity, new, Keep::Local)?;
                }
                if from.transform(old) != Some(local) {
                    world.set_transform(entity, local)?;
                }
            }
            if let Some(name) =
                to.name(node).filter(|&name| old.and_then(|old| from.name(old)) != Some(name))
            {
                world.set_name(entity, name)?;
            }
            self.follow(world, entity, (old, node), |own: Graphic, new| Graphic {
                shape: new.shape,
                skin: new.skin,
                ..own
            })?;
            self.follow::<Light>(world, entity, (old, node), |_, new| new)?;
            self.follow::<MorphWeights>(world, entity, (old, node), |_, new| new)?;
        }
        left.into_iter().skip(1).flatten().for_each(|gone| _ = world.despawn(gone));
        Ok(())
    }

    /// The instance's entity for each node of `from`, unless the game has taken it away.
    fn find_nodes(&self, world: &World, root: Entity) -> Vec<Option<Entity>> {
        let (mut entities, mut children) = (vec![Some(root)], BTreeMap::new());
        for (node, &(parent, _)) in (0..).zip(self.from.nodes()).skip(1) {
            let by_name = children.entry(parent).or_insert_with(|| {
                let mut by_name = BTreeMap::<_, VecDeque<_>>::new();
                let all =
                    entities[parent as usize].into_iter().flat_map(|parent| world.children(parent));
                all.filter(|child| child.is_cosmetic() == root.is_cosmetic()).for_each(|child| {
                    by_name.entry(world.name(child)).or_default().push_back(child)
                });
                by_name
            });
            entities.push(by_name.get_mut(&self.from.name(node)).and_then(VecDeque::pop_front));
        }
        entities
    }

    /// `join` makes the entity's new component from the one that it has and the export's.
    fn follow<T: Component + Clone + PartialEq>(
        &self,
        world: &mut World,
        entity: Entity,
        (old, node): (Option<u32>, u32),
        join: impl Fn(T, T) -> T,
    ) -> Result<(), EntityError> {
        match self.to.get::<T>(node) {
            new if new == old.and_then(|old| self.from.get(old)) => Ok(()),
            Some(new) => world.insert(
                entity,
                world
                    .get::<T>(entity)
                    .map_or_else(|| new.clone(), |own| join(own.clone(), new.clone())),
            ),
            None => {
                _ = world.remove::<T>(entity);
                Ok(())
            }
        }
    }
}
