//! Adding bindings, and all that can be found wrong with one before it runs.

use std::sync::Arc;

use super::{
    ActionError,
    error::MAX_DEPTH,
    subjects::{Lookups, with_lookups},
    value::Use,
};
use tierra_core::{Entity, Prefab, Property, World};

use crate::actions::data::{
    Action, Binding, BindingId, Bindings, Condition, Effect, Firing, Owner, Subject, Test,
    bindings_mut, bindings_of,
};

/// An error, and the way to the action that it is in: a place in the chain, and in each action
/// from there inwards, innermost first.
pub(super) struct Fault {
    pub cause: ActionError,
    pub way: Vec<usize>,
}

impl From<ActionError> for Fault {
    fn from(cause: ActionError) -> Self {
        Fault { cause, way: Vec::new() }
    }
}

pub(crate) fn bind(
    world: &mut World,
    owner: impl Into<Owner>,
    binding: Binding,
) -> Result<BindingId, ActionError> {
    let owner = owner.into();
    check_binding(world, owner, &binding).map_err(|fault| fault.cause)?;
    Ok(add_binding(world, owner, binding))
}

pub(super) fn add_binding(world: &mut World, owner: Owner, binding: Binding) -> BindingId {
    match owner {
        _ if bindings_of(world, owner).is_some() => {}
        Owner::Scene => world.insert_resource(Bindings::default()),
        Owner::Entity(entity) => world.insert(entity, Bindings::default()).expect("checked"),
    }
    BindingId { owner, serial: bindings_mut(world, owner).expect("just added").add(binding) }
}

pub(super) fn check_binding(
    world: &mut World,
    owner: Owner,
    binding: &Binding,
) -> Result<(), Fault> {
    owner
        .entity()
        .map(|entity| world.check_alive(entity))
        .transpose()
        .map_err(ActionError::from)?;
    check_shape(binding, owner == Owner::Scene)?;
    with_lookups(world, |world, lookups| {
        let has_other = binding.trigger.overlap().is_some();
        let mut checker = Checker { world, lookups, owner: owner.entity(), has_other };
        if let Some(other) = binding.trigger.overlap().and_then(|overlap| overlap.subject()) {
            checker.watched(other)?;
        }
        each(&binding.chain, |action| checker.action(action, &Subject::Owner))
    })
}

pub(crate) fn bind_node(
    prefab: &mut Prefab,
    node: u32,
    binding: Binding,
) -> Result<(), ActionError> {
    check_shape(&binding, false).map_err(|fault| fault.cause)?;
    let mut bindings = prefab.get::<Bindings>(node).cloned().unwrap_or_default();
    bindings.add(binding);
    Ok(prefab.insert(node, bindings)?)
}

fn each(
    actions: &[Action],
    mut check: impl FnMut(&Action) -> Result<(), Fault>,
) -> Result<(), Fault> {
    actions.iter().enumerate().try_for_each(|(place, action)| {
        check(action).map_err(|mut fault| {
            fault.way.push(place);
            fault
        })
    })
}

/// What needs no world.
pub(super) fn check_shape(binding: &Binding, on_scene: bool) -> Result<(), Fault> {
    fn check_depth(action: &Action, depth: usize) -> Result<(), Fault> {
        let own = if let Effect::When(condition, _) = &*action.0 {
            condition.layers().count()
        } else {
            0
        };
        if depth + own > MAX_DEPTH {
            return Err(ActionError::TooDeep.into());
        }
        each(action.parts(), |part| check_depth(part, depth + 1))
    }

    if !binding.trigger.suits(on_scene) {
        return Err(ActionError::WrongOwner(binding.trigger.clone()).into());
    } else if binding.chain.is_empty() {
        return Err(ActionError::EmptyChain.into());
    }
    each(&binding.chain, |action| check_depth(action, 1))
}

struct Checker<'a> {
    world: &'a World,
    lookups: &'a mut Lookups,
    owner: Option<Entity>,
    has_other: bool,
}

impl Checker<'_> {
    fn action(&mut self, action: &Action, subject: &Subject) -> Result<(), Fault> {
        self.effect(&action.0, subject)?;
        let subject = if let Effect::On(inner, _) = &*action.0 { inner } else { subject };
        each(action.parts(), |part| self.action(part, subject))
    }

    fn effect(&mut self, effect: &Effect, subject: &Subject) -> Result<(), ActionError> {
        match effect {
            Effect::Toggle(path) => Ok(self.property(path, subject)?.check_type::<bool>()?),
            Effect::Set(path, value) => self.usable(path, Use::Set(value), subject),
            Effect::Increment(path, by) => self.usable(path, Use::Add(*by), subject),
            Effect::SetState(_) | Effect::SetVisible(_) | Effect::Stop => self.entity(subject),
            Effect::SetParent(parent) => self.entity(subject).and(self.entity(parent)),
            Effect::Play(play) => self.entity(subject).and(play.check()),
            Effect::Interpolate(interpolate) => {
                self.entity(subject)?;
                interpolate.tween(self.property(&interpolate.property, subject)?).map(drop)
            }
            Effect::Call(function) => Ok(function
                .name()
                .map(|name| self.world.check_function::<Firing, ()>(name))
                .transpose()
                .map(drop)?),
            Effect::When(condition, _) => self.condition(condition),
            Effect::On(subject, _) => self.entity(subject),
            Effect::Nothing | Effect::PlaySound(_) | Effect::StopSound(_) | Effect::Combine(_) => {
                Ok(())
            }
        }
    }

    fn condition(&mut self, condition: &Condition) -> Result<(), ActionError> {
        let mut subject = &Subject::Owner;
        condition.layers().try_for_each(|test| match test {
            Test::Equal(path, value) | Test::Different(path, value) => {
                self.usable(path, Use::Equate(value), subject)
            }
            Test::Greater(path, with) | Test::Less(path, with) => {
                self.usable(path, Use::Compare(*with), subject)
            }
            Test::State(_) => self.entity(subject),
            Test::Call(function) => {
                let found = function
                    .name()
                    .map(|name| self.world.check_function::<Option<Entity>, bool>(name));
                Ok(found.transpose().map(drop)?)
            }
            Test::Of(inner, _) => {
                subject = inner;
                self.entity(inner)
            }
            Test::Labelled(..) => Ok(()),
        })
    }

    fn usable(
        &mut self,
        path: &Arc<str>,
        purpose: Use<'_>,
        subject: &Subject,
    ) -> Result<(), ActionError> {
        purpose.of(self.property(path, subject)?).map(drop)
    }

    fn property(&mut self, path: &Arc<str>, subject: &Subject) -> Result<&Property, ActionError> {
        if !self.lookups.property(self.world, path)?.is_of_resource() {
            self.entity(subject)?;
        }
        self.lookups.property(self.world, path)
    }

    fn entity(&mut self, subject: &Subject) -> Result<(), ActionError> {
        match subject {
            Subject::Other if self.has_other => Ok(()),
            Subject::Entity(_) => self.watched(subject),
            _ => self.lookups.fixed(self.world, subject, self.owner, true).map(drop),
        }
    }

    /// For an entity whose id the owner's state will hold.
    fn watched(&mut self, subject: &Subject) -> Result<(), ActionError> {
        let entity = self.lookups.fixed(self.world, subject, self.owner, true)?;
        self.world.check_alive(entity)?;
        match entity.is_cosmetic() && !self.owner.is_some_and(Entity::is_cosmetic) {
            true => Err(ActionError::Cosmetic(entity)),
            false => Ok(()),
        }
    }
}
