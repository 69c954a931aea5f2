//! State machines that choose characters' clips.

use std::{ffi::c_char, mem::MaybeUninit};

use tierra_addons::animator::{Animated, Animator, AnimatorGraph, AnyParameter, WorldAnimators};
use tierra_core::{Entity, Handle, World};

use crate::{
    geometry::TierraEntity,
    memory::{array, text},
    prefab::{PREFABS, TierraPrefab},
    status::{
        Outcome, TierraStatus,
        TierraStatus::{TierraErrorArgument, TierraErrorNotFound},
        fail,
    },
    world::{Host, TierraWorld, answer, edit, living},
};

/// Checks a state machine, given as RON, against a prefab's clips, and adds it to a world under `name`. It replaces
/// any of that name.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tierra_add_animator(
    world: TierraWorld,
    name: *const c_char,
    ron: *const c_char,
    prefab: TierraPrefab,
) -> TierraStatus {
    edit(world, |Host { world, .. }| {
        // SAFETY: the header's rules.
        let (name, ron) = unsafe { (text(name, "name")?, text(ron, "ron")?) };
        let graph = AnimatorGraph::from_ron(ron)?;
        PREFABS
            .read(prefab.id, |kit| Ok(world.add_animator(name, &graph, kit.share()).map(drop)?))
    })
}

fn check_finite(values: &[f32], name: &str) -> Outcome {
    match values.iter().position(|value| !value.is_finite()) {
        Some(at) => fail(TierraErrorArgument, format_args!("`{name}[{at}]` is not finite")),
        None => Ok(()),
    }
}

/// Has the animator `name` choose the clips of the roots of some instances, from the next step on. `phases` may be null.
/// Otherwise each is the fraction of a cycle at which its character starts, so that a crowd is out of step.
///
/// That step is the first to play the clips, and returns `TIERRA_ERROR_REFUSED` if an entity has another skeleton.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tierra_start_animator(
    world: TierraWorld,
    name: *const c_char,
    entities: *const TierraEntity,
    count: usize,
    phases: *const f32,
) -> TierraStatus {
    edit(world, |host| {
        let phase_count = if phases.is_null() { 0 } else { count };
        // SAFETY: the header's rules.
        let (name, entities, phases) = unsafe {
            (
                text(name, "name")?,
                array(entities, count, "entities")?,
                array(phases, phase_count, "phases")?,
            )
        };
        host.list(entities)?;
        check_finite(phases, "phases")?;
        let Some(animator) = host.world.assets().get::<Animator>(Handle::named(name)).cloned()
        else {
            return fail(TierraErrorNotFound, format_args!("there is no animator `{name}`"));
        };
        for (at, &entity) in host.entities.iter().enumerate() {
            let start =
                phases.get(at).copied().into_iter().fold(animator.start(), Animated::with_phase);
            host.world.insert(entity, start)?;
        }
        Ok(())
    })
}

/// Takes their animators from those of the entities that have one. The playbacks that those started go on.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tierra_stop_animator(
    world: TierraWorld,
    entities: *const TierraEntity,
    count: usize,
) -> TierraStatus {
    edit(world, |host| {
        // SAFETY: the header's rules.
        host.list(unsafe { array(entities, count, "entities") }?)?;
        host.entities.iter().for_each(|&entity| _ = host.world.remove::<Animated>(entity));
        Ok(())
    })
}

fn animator_of(world: &World, entity: Entity) -> Outcome<(&Animator, &Animated)> {
    let both = world
        .get::<Animated>(entity)
        .and_then(|own| Some((world.assets().get(own.animator())?, own)));
    both.map_or_else(|| fail(TierraErrorNotFound, format_args!("{entity} has no animator")), Ok)
}

fn parameter_of(animator: &Animator, name: &str) -> Outcome<AnyParameter> {
    let known = || Vec::from_iter(animator.parameters().map(|(name, _)| name));
    let missing = || {
        fail(
            TierraErrorNotFound,
            format_args!("there is no parameter `{name}`; there are {:?}", known()),
        )
    };
    animator.parameters().find(|own| own.0 == name).map_or_else(missing, |own| Ok(own.1))
}

/// Sets a parameter of each entity's animator. A flag is on, and a trigger is fired, by any value but 0. Setting the value
/// that is there costs little.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tierra_set_parameters(
    world: TierraWorld,
    name: *const c_char,
    entities: *const TierraEntity,
    count: usize,
    values: *const f32,
) -> TierraStatus {
    edit(world, |host| {
        // SAFETY: the header's rules.
        let (name, entities, values) = unsafe {
            (
                text(name, "name")?,
                array(entities, count, "entities")?,
                array(values, count, "values")?,
            )
        };
        host.list(entities)?;
        check_finite(values, "values")?;
        let mut last = None;
        let mut find = |world: &World, entity| -> Outcome<AnyParameter> {
            let handle = world.get::<Animated>(entity).map(Animated::animator);
            match last {
                Some((known, parameter)) if known == handle => Ok(parameter),
                _ => {
                    Ok(last.insert((handle, parameter_of(animator_of(world, entity)?.0, name)?)).1)
                }
            }
        };
        host.entities.iter().try_for_each(|&entity| find(&host.world, entity).map(drop))?;
        for (&entity, &value) in host.entities.iter().zip(values) {
            let parameter = find(&host.world, entity)?;
            set(&mut host.world, entity, parameter, value);
        }
        Ok(())
    })
}

/// A value that stays is not written, so it is not copied and hashed again.
fn set(world: &mut World, entity: Entity, parameter: AnyParameter, value: f32) -> Option<()> {
    let (own, is_on) = (world.get::<Animated>(entity)?, value != 0.0);
    match parameter {
        AnyParameter::Number(it) if own.number(it).to_bits() != value.to_bits() => {
            world.get_mut::<Animated>(entity)?.set(it, value)
        }
        AnyParameter::Flag(it) if own.flag(it) != is_on => {
            world.get_mut::<Animated>(entity)?.set(it, is_on)
        }
        AnyParameter::Trigger(it) if is_on => world.get_mut::<Animated>(entity)?.fire(it),
        _ => {}
    }
    Some(())
}

/// The name of the state that a layer of an entity's animator is in, once it has had a step. It lasts as long as the world.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tierra_get_animator_state(
    world: TierraWorld,
    entity: TierraEntity,
    layer: *const c_char,
    out: Option<&mut MaybeUninit<*const c_char>>,
) -> TierraStatus {
    answer(world, out, |Host { world, events, .. }| {
        // SAFETY: the header's rules.
        let (entity, layer) = (living(world, entity)?, unsafe { text(layer, "layer") }?);
        let (animator, own) = animator_of(world, entity)?;
        let missing = || {
            fail(TierraErrorNotFound, format_args!("{entity} has not started a layer `{layer}`"))
        };
        let found = animator.states(own).find(|state| state.0 == layer);
        found.map_or_else(missing, |(_, state)| Ok(events.keep_name(state)))
    })
}
