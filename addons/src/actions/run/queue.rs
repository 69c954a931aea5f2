//! What waits while bindings run.

use std::collections::VecDeque;

use glam::Vec2;
use tierra_core::{Entity, World};

use crate::{
    actions::data::{Firing, Owner, Trigger},
    spatial::Hit,
};

/// The pointer that was used last, for [`Firing`].
#[derive(Clone, Copy, Default)]
pub(crate) struct LastPointer {
    pub position: Option<Vec2>,
    pub hit: Option<Hit>,
}

/// The triggers that actions have raised.
#[derive(Default)]
pub(super) struct Queue(VecDeque<Firing>);

/// A resource that is out of the world while bindings run.
#[derive(Default)]
pub(super) struct Run {
    /// Each child and its new parent.
    pub reparents: Vec<(Entity, Entity)>,
}

pub(super) fn queue(world: &mut World) -> &mut VecDeque<Firing> {
    &mut world.resource_mut::<Queue>().expect("the add-on is in every world").0
}

pub(super) fn firing(
    world: &World,
    owner: Owner,
    trigger: Trigger,
    other: Option<Entity>,
) -> Firing {
    let last = world.resource::<LastPointer>().filter(|_| !world.time().is_in_step());
    let LastPointer { position: pointer, hit } = last.copied().unwrap_or_default();
    Firing { trigger, source: owner.entity(), owner, other, pointer, hit }
}
