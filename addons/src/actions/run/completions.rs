//! The triggers that wait for the end of an interpolation.

use std::sync::Arc;

use tierra_core::{Entity, PlaybackId, World, addon::Components};

use super::fire::raise;
use crate::actions::data::{Completions, Owner, Trigger};

#[derive(Default)]
pub(super) struct Scratch {
    entities: Vec<Entity>,
    ended: Vec<(Owner, Arc<str>)>,
}

/// A playback that has gone before time advances was stopped, and raises nothing.
pub(crate) fn drop_stopped_completions(world: &mut World) {
    take_ended(world, |_, _, _| ());
}

pub(crate) fn raise_completions(world: &mut World) {
    take_ended(world, |world, owner, name| {
        if owner.entity().is_none_or(|entity| world.contains(entity)) {
            raise(world, owner, Trigger::Custom(name), None);
        }
    });
}

fn take_ended(world: &mut World, visit: fn(&mut World, Owner, Arc<str>)) {
    if Components::<Completions>::of(world).is_empty() {
        return;
    }
    world.with_resource(|world, Scratch { entities, ended }: &mut Scratch| {
        let has_ended = |world: &World, id: PlaybackId| world.playback(id).is_none();
        let all = Components::<Completions>::of(world).iter();
        let changed =
            all.filter(|(_, waiting)| waiting.0.iter().any(|(id, ..)| has_ended(world, *id)));
        entities.extend(changed.map(|(entity, _)| entity));
        for entity in entities.drain(..) {
            let mut waiting =
                world.remove::<Completions>(entity).ok().flatten().expect("just found");
            let over = waiting.0.extract_if(.., |(id, ..)| has_ended(world, *id));
            ended.extend(over.map(|(_, owner, name)| (owner, name)));
            if !waiting.0.is_empty() {
                world.insert(entity, waiting).expect("it lives");
            }
        }
        ended.drain(..).for_each(|(owner, name)| visit(world, owner, name));
    });
}
