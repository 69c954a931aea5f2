//! Raising triggers: which bindings run, in what order, and how their cursors move.

use super::{
    ActionError,
    effect::{admit, perform},
    error::refuse_action,
    queue::{Run, firing, queue},
};
use tierra_core::{Entity, Keep, World};

use crate::actions::data::{
    Bound, Firing, Owner, Subject, Trigger, bindings, bindings_mut, bindings_of,
};

/// The triggers that one trigger may lead to.
const MAX_RAISED: usize = 65_536;

pub(crate) fn fire(
    world: &mut World,
    source: impl Into<Owner>,
    trigger: Trigger,
) -> Result<(), ActionError> {
    let source = source.into();
    source.entity().map(|entity| world.check_alive(entity)).transpose()?;
    if !trigger.suits(source == Owner::Scene) {
        return Err(ActionError::WrongOwner(trigger));
    }
    raise(world, source, trigger, None);
    Ok(())
}

/// Raises a trigger that comes round all the time, and so is not worth an event of its own.
pub(crate) fn raise_if_bound(world: &mut World, trigger: Trigger) {
    if bindings(world, Owner::Scene).any(|(_, binding)| binding.trigger == trigger) {
        raise(world, Owner::Scene, trigger, None);
    }
}

pub(crate) fn raise(world: &mut World, owner: Owner, trigger: Trigger, other: Option<Entity>) {
    let mut waiting = Some(firing(world, owner, trigger, other));
    world.with_resource(|world, run: &mut Run| {
        // Left over only by a panic, or by triggers that had no end.
        run.reparents.clear();
        queue(world).clear();
        for _ in 0..=MAX_RAISED {
            let Some(firing) = waiting.take() else { break };
            deliver(world, firing, run);
            waiting = queue(world).pop_front();
        }
        if let Some(firing) = waiting.take() {
            refuse_action(world, ActionError::Runaway(firing.trigger));
        }
        for (child, parent) in run.reparents.drain(..) {
            world
                .reparent(child, parent, Keep::World)
                .unwrap_or_else(|e| refuse_action(world, e.into()));
        }
    });
    if let Some(firing) = waiting {
        queue(world).push_back(firing);
    }
}

/// Whose bindings run when `trigger` is raised on `source`.
pub(crate) fn server_of(world: &World, source: Entity, trigger: &Trigger) -> Option<Entity> {
    let serves = |&entity: &Entity| {
        let mut bindings = bindings(world, entity).map(|(_, binding)| binding);
        bindings.any(|b| b.trigger.answers(trigger) && (entity == source || b.for_descendants))
    };
    let ancestors = world.ancestors(source).take_while(|_| trigger.is_of_pointer());
    std::iter::once(source).chain(ancestors).find(serves)
}

fn deliver(world: &mut World, mut firing: Firing, run: &mut Run) {
    let server = firing.source.and_then(|source| server_of(world, source, &firing.trigger));
    firing.owner = server.map_or(firing.owner, Owner::Entity);
    if world.is_heard::<Firing>() {
        let concerned = [firing.source, firing.hit.map(|hit| hit.entity)];
        match concerned.into_iter().flatten().any(Entity::is_cosmetic) {
            true => world.send_cosmetic(firing.clone()),
            false => world.send(firing.clone()),
        }
    }

    // Bindings come and go while they run, so each is found anew. New ones wait their turn.
    let (mut next, end) =
        (0, bindings_of(world, firing.owner).map_or(0, |bindings| bindings.added));
    let is_direct = firing.owner.entity() == firing.source;
    let runs = |bound: &&Bound| {
        bound.binding.trigger.answers(&firing.trigger)
            && (is_direct || bound.binding.for_descendants)
    };
    while let Some(bindings) = bindings_of(world, firing.owner) {
        let rest = &bindings.list[bindings.list.partition_point(|bound| bound.serial < next)..];
        let Some(bound) = rest.iter().take_while(|bound| bound.serial < end).find(runs) else {
            break;
        };
        next = bound.serial + 1;
        take_turn(world, bound.clone(), &firing, run);
    }
}

fn take_turn(
    world: &mut World,
    Bound { serial, binding, cursor }: Bound,
    firing: &Firing,
    run: &mut Run,
) {
    let Some(action) = binding.chain.get(cursor as usize) else { return };
    let admitted = admit(world, action, &Subject::Owner, firing);
    let wraps = cursor as usize + 1 == binding.chain.len() && !binding.once;
    let moved = if wraps { 0 } else { cursor + 1 };
    if (admitted.is_some() || binding.never_waiting) && moved != cursor {
        let list =
            bindings_mut(world, firing.owner).into_iter().flat_map(|bindings| &mut bindings.list);
        list.filter(|bound| bound.serial == serial).for_each(|bound| bound.cursor = moved);
    }
    if let Some((effect, subject)) = admitted {
        perform(world, effect, subject, firing, run);
    }
}
