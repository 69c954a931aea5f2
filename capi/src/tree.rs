//! Spawning, despawning and linking.

use std::{ffi::c_char, mem::MaybeUninit};

use tierra_core::{Entity, Keep, Transform};

use crate::{
    geometry::{TierraEntity, TierraTransform, entity, optional_entity},
    memory::{List, array, given, room, text},
    prefab::{PREFABS, TierraPrefab},
    status::{TierraStatus, TierraStatus::TierraErrorNotFound, fail},
    world::{Host, TierraWorld, answer, edit, living, read},
};

/// Adds an entity as the last child of `parent`, or as a root if that is 0. A null `transform` is the identity.
#[unsafe(no_mangle)]
pub extern "C" fn tierra_spawn(
    world: TierraWorld,
    parent: TierraEntity,
    transform: Option<&TierraTransform>,
    out: Option<&mut MaybeUninit<TierraEntity>>,
) -> TierraStatus {
    edit(world, |Host { world, .. }| {
        let (out, transform) =
            (given(out, "out")?, transform.map_or(Transform::IDENTITY, |&it| it.into()));
        let spawned = match optional_entity(parent)? {
            Some(parent) => world.spawn_child(parent, transform),
            None => world.spawn(transform),
        };
        out.write(spawned?.to_bits());
        Ok(())
    })
}

/// Adds `count` instances of a prefab.
///
/// Each of the arrays may be null. `transforms` has one for each root, in place of the prefab's own, and `roots` gets
/// their ids. `nodes` gets the ids of all the nodes of each instance in turn.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tierra_spawn_prefabs(
    world: TierraWorld,
    prefab: TierraPrefab,
    count: usize,
    transforms: *const TierraTransform,
    roots: *mut TierraEntity,
    nodes: *mut TierraEntity,
) -> TierraStatus {
    edit(world, |Host { world, entities, .. }| {
        PREFABS.read(prefab.id, |kit| {
            let (size, len) =
                (kit.prefab.len(), |is_null: bool, len: usize| if is_null { 0 } else { len });
            // SAFETY: the header's rules.
            let (transforms, roots, nodes) = unsafe {
                (
                    array(transforms, len(transforms.is_null(), count), "transforms")?,
                    room(roots, len(roots.is_null(), count), "roots")?,
                    room(nodes, len(nodes.is_null(), count.saturating_mul(size)), "nodes")?,
                )
            };
            transforms.iter().try_for_each(|&it| Transform::from(it).check(None))?;
            entities.clear();
            world.spawn_batch(kit.share(), count, entities)?;
            nodes.iter_mut().zip(&*entities).for_each(|(out, node)| _ = out.write(node.to_bits()));
            (0..count).for_each(|instance| entities[instance] = entities[instance * size]);
            roots.iter_mut().zip(&*entities).for_each(|(out, root)| _ = out.write(root.to_bits()));
            world.edit_transforms(&entities[..transforms.len()], |at, mut own| {
                own.set(transforms[at].into())
            })?;
            // It has held every node.
            entities.truncate(count);
            entities.shrink_to(count.max(1 << 16));
            Ok(())
        })
    })
}

/// Adds the clips and skins of a prefab, as spawning it does. A world needs those of a save file before it loads that.
#[unsafe(no_mangle)]
pub extern "C" fn tierra_add_prefab(world: TierraWorld, prefab: TierraPrefab) -> TierraStatus {
    edit(world, |host| PREFABS.read(prefab.id, |kit| Ok(host.world.add_prefab(kit.share())?)))
}

/// Removes entities and everything beneath them. They may repeat or lie beneath each other.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tierra_despawn(
    world: TierraWorld,
    entities: *const TierraEntity,
    count: usize,
) -> TierraStatus {
    edit(world, |host| {
        // SAFETY: the header's rules.
        host.list_unchecked(unsafe { array(entities, count, "entities") }?)?;
        Ok(host.world.despawn_all(&host.entities)?)
    })
}

/// Whether an id, which may be any number, names a living entity.
#[unsafe(no_mangle)]
pub extern "C" fn tierra_is_alive(
    world: TierraWorld,
    entity: TierraEntity,
    out: Option<&mut MaybeUninit<bool>>,
) -> TierraStatus {
    answer(world, out, |host| {
        Ok(Entity::from_bits(entity).is_some_and(|entity| host.world.contains(entity)))
    })
}

/// Makes `child` the last child of `parent`, or a root if that is 0. It keeps its local transform, unless it
/// `stays_in_place`.
#[unsafe(no_mangle)]
pub extern "C" fn tierra_reparent(
    world: TierraWorld,
    child: TierraEntity,
    parent: TierraEntity,
    stays_in_place: bool,
) -> TierraStatus {
    edit(world, |Host { world, .. }| {
        let (child, keep) =
            (entity(child)?, if stays_in_place { Keep::World } else { Keep::Local });
        Ok(match optional_entity(parent)? {
            Some(parent) => world.reparent(child, parent, keep),
            None => world.detach(child, keep),
        }?)
    })
}

/// An entity's parent, or 0.
#[unsafe(no_mangle)]
pub extern "C" fn tierra_get_parent(
    world: TierraWorld,
    entity: TierraEntity,
    out: Option<&mut MaybeUninit<TierraEntity>>,
) -> TierraStatus {
    answer(world, out, |Host { world, .. }| {
        Ok(world.parent(living(world, entity)?).map_or(0, Entity::to_bits))
    })
}

/// An entity's children, in the order added.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tierra_get_children(
    world: TierraWorld,
    entity: TierraEntity,
    out: *mut TierraEntity,
    capacity: usize,
    count: Option<&mut MaybeUninit<usize>>,
) -> TierraStatus {
    read(world, |Host { world, .. }| {
        // SAFETY: the header's rules.
        let out = unsafe { List::new(out, capacity, count) }?;
        out.fill(world.children(living(world, entity)?).map(Entity::to_bits))
    })
}

/// The entity for one of the nodes of a prefab with clips or skins, in the instance that `entity` is part of.
#[unsafe(no_mangle)]
pub extern "C" fn tierra_get_joint(
    world: TierraWorld,
    entity: TierraEntity,
    node: u32,
    out: Option<&mut MaybeUninit<TierraEntity>>,
) -> TierraStatus {
    answer(world, out, |Host { world, .. }| {
        let entity = living(world, entity)?;
        let missing = || {
            fail(TierraErrorNotFound, format_args!("{entity} is in no rig that has a node {node}"))
        };
        world.rig_node(entity, node).map_or_else(missing, |joint| Ok(joint.to_bits()))
    })
}

/// Names an entity. Names need not be unique.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tierra_set_name(
    world: TierraWorld,
    entity: TierraEntity,
    name: *const c_char,
) -> TierraStatus {
    edit(world, |Host { world, .. }| {
        // SAFETY: the header's rules.
        Ok(world.set_name(living(world, entity)?, unsafe { text(name, "name") }?)?)
    })
}

/// The first entity of this name at any depth beneath `top`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tierra_find_descendant(
    world: TierraWorld,
    top: TierraEntity,
    name: *const c_char,
    out: Option<&mut MaybeUninit<TierraEntity>>,
) -> TierraStatus {
    answer(world, out, |Host { world, .. }| {
        // SAFETY: the header's rules.
        let (top, name) = (living(world, top)?, unsafe { text(name, "name") }?);
        let missing =
            || fail(TierraErrorNotFound, format_args!("nothing beneath {top} is called `{name}`"));
        world.find_descendant(top, name).map_or_else(missing, |found| Ok(found.to_bits()))
    })
}

/// Shows or hides an entity. Hiding it hides everything beneath it.
#[unsafe(no_mangle)]
pub extern "C" fn tierra_set_visible(
    world: TierraWorld,
    entity: TierraEntity,
    is_visible: bool,
) -> TierraStatus {
    edit(world, |Host { world, .. }| Ok(world.set_visible(living(world, entity)?, is_visible)?))
}

/// Whether neither an entity nor any ancestor is hidden.
#[unsafe(no_mangle)]
pub extern "C" fn tierra_is_visible(
    world: TierraWorld,
    entity: TierraEntity,
    out: Option<&mut MaybeUninit<bool>>,
) -> TierraStatus {
    answer(world, out, |Host { world, .. }| Ok(world.is_visible(living(world, entity)?)))
}
