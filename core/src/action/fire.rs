//! Raising triggers: which bindings run, in what order, and how their cursors move.

use std::collections::VecDeque;

use glam::Vec2;

use super::ActionError;
use crate::{
    binding::{Bound, Firing, Owner, Subject, Trigger},
    id::Entity,
    spatial::Hit,
    world::{Keep, World},
};

/// The triggers that one trigger may lead to.
const MAX_RAISED: usize = 65_536;

/// What the input layer last saw, for [`Firing`].
#[derive(Clone, Copy, Default)]
pub(crate) struct LastPointer {
    pub position: Option<Vec2>,
    pub hit: Option<Hit>,
}

/// Triggers that actions have raised.
#[derive(Default)]
struct Queue(VecDeque<Firing>);

/// Out of the world while bindings run. It holds each child and its new parent.
#[derive(Default)]
pub(super) struct Run {
    pub reparents: Vec<(Entity, Entity)>,
}

impl World {
    /// Raises a trigger by hand, and runs the bindings for it in the order added. From inside an
    /// action, it is queued behind the trigger that is running.
    pub fn fire(&mut self, source: impl Into<Owner>, trigger: Trigger) -> Result<(), ActionError> {
        let source = source.into();
        source.entity().map(|entity| self.scene.hierarchy.index(entity)).transpose()?;
        if !trigger.suits(source == Owner::Scene) {
            return Err(ActionError::WrongOwner(trigger));
        }
        self.raise(source, trigger, None);
        Ok(())
    }

    /// Raises a trigger that comes round all the time, and so is not worth an event of its own.
    pub(crate) fn raise_if_bound(&mut self, trigger: Trigger) {
        if self.bindings(Owner::Scene).any(|(_, binding)| binding.trigger == trigger) {
            self.raise(Owner::Scene, trigger, None);
        }
    }

    pub(crate) fn raise(&mut self, owner: Owner, trigger: Trigger, other: Option<Entity>) {
        let last = self.attachment::<LastPointer>().filter(|_| !self.time.in_step);
        let LastPointer { position: pointer, hit } = last.copied().unwrap_or_default();
        let mut waiting =
            Some(Firing { trigger, source: owner.entity(), owner, other, pointer, hit });
        self.with_attachment(|world, run: &mut Run| {
            // Left over only by a panic, or by triggers that had no end.
            run.reparents.clear();
            world.edit_queue(VecDeque::clear);
            for _ in 0..=MAX_RAISED {
                let Some(firing) = waiting.take() else { break };
                world.deliver(firing, run);
                waiting = world.edit_queue(VecDeque::pop_front);
            }
            if let Some(firing) = waiting.take() {
                world.refuse_action(ActionError::Runaway(firing.trigger));
            }
            for (child, parent) in run.reparents.drain(..) {
                world
                    .reparent(child, parent, Keep::World)
                    .unwrap_or_else(|e| world.refuse_action(e.into()));
            }
        });
        if let Some(firing) = waiting {
            self.edit_queue(|queue| queue.push_back(firing));
        }
    }

    /// Whose bindings run when `trigger` is raised on `source`.
    pub(crate) fn server_of(&self, source: Entity, trigger: &Trigger) -> Option<Entity> {
        let serves = |&entity: &Entity| {
            let mut bindings = self.bindings(entity).map(|(_, binding)| binding);
            bindings.any(|b| b.trigger.answers(trigger) && (entity == source || b.for_descendants))
        };
        let ancestors = self.ancestors(source).take_while(|_| trigger.is_of_pointer());
        std::iter::once(source).chain(ancestors).find(serves)
    }

    pub(super) fn refuse_action(&mut self, cause: ActionError) {
        self.refusals.add("an action", cause.into());
    }

    fn edit_queue<R>(&mut self, edit: impl FnOnce(&mut VecDeque<Firing>) -> R) -> R {
        self.with_attachment(|_, queue: &mut Queue| edit(&mut queue.0)).expect("edits do not nest")
    }

    fn deliver(&mut self, mut firing: Firing, run: &mut Run) {
        let server = firing.source.and_then(|source| self.server_of(source, &firing.trigger));
        firing.owner = server.map_or(firing.owner, Owner::Entity);
        if self.is_heard::<Firing>() {
            let concerned = [firing.source, firing.hit.map(|hit| hit.entity)];
            self.publish(
                firing.clone(),
                u64::MAX,
                concerned.into_iter().flatten().any(Entity::is_cosmetic),
            );
            self.run_followups();
        }

        // Bindings come and go while they run, so each is found anew. New ones wait their turn.
        let (mut next, end) =
            (0, self.bindings_of(firing.owner).map_or(0, |bindings| bindings.added));
        let is_direct = firing.owner.entity() == firing.source;
        let runs = |bound: &&Bound| {
            bound.binding.trigger.answers(&firing.trigger)
                && (is_direct || bound.binding.for_descendants)
        };
        while let Some(bindings) = self.bindings_of(firing.owner) {
            let rest = &bindings.list[bindings.list.partition_point(|bound| bound.serial < next)..];
            let Some(bound) = rest.iter().take_while(|bound| bound.serial < end).find(runs) else {
                break;
            };
            next = bound.serial + 1;
            self.take_turn(bound.clone(), &firing, run);
        }
    }

    fn take_turn(
        &mut self,
        Bound { serial, binding, cursor }: Bound,
        firing: &Firing,
        run: &mut Run,
    ) {
        let Some(action) = binding.chain.get(cursor as usize) else { return };
        let admitted = self.admit(action, &Subject::Owner, firing);
        let wraps = cursor as usize + 1 == binding.chain.len() && !binding.once;
        let moved = if wraps { 0 } else { cursor + 1 };
        if (admitted.is_some() || binding.never_waiting) && moved != cursor {
            let list =
                self.bindings_mut(firing.owner).into_iter().flat_map(|bindings| &mut bindings.list);
            list.filter(|bound| bound.serial == serial).for_each(|bound| bound.cursor = moved);
        }
        if let Some((effect, subject)) = admitted {
            self.perform(effect, subject, firing, run);
        }
    }
}
