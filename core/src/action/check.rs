//! Adding bindings, and all that can be found wrong with one before it runs.

use std::sync::Arc;

use super::{ActionError, subjects::Lookups, value::Use};
use crate::{
    binding::{
        Action, Binding, BindingId, Bindings, Condition, Effect, Firing, Owner, Subject, Test,
    },
    id::Entity,
    prefab::Prefab,
    registry::Property,
    world::World,
};

pub(super) const MAX_DEPTH: usize = 24;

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

impl World {
    /// Adds a binding to an entity or to the scene, after those that it has. Its properties,
    /// values, functions and names are checked now.
    ///
    /// ```
    /// use tierra_core::{Action, Binding, Transform, Trigger, World};
    ///
    /// let mut world = World::new();
    /// let lift = world.spawn(Transform::IDENTITY)?;
    /// let rise = Action::increment("Transform.translation.y", 3);
    /// world.bind(lift, Binding::on(Trigger::Pick).then(rise))?;
    /// world.fire(lift, Trigger::Pick)?;
    /// assert_eq!(world.transform(lift)?.translation.y, 3.0);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn bind(
        &mut self,
        owner: impl Into<Owner>,
        binding: Binding,
    ) -> Result<BindingId, ActionError> {
        let owner = owner.into();
        self.check_binding(owner, &binding).map_err(|fault| fault.cause)?;
        Ok(self.add_binding(owner, binding))
    }

    pub(super) fn add_binding(&mut self, owner: Owner, binding: Binding) -> BindingId {
        match owner {
            _ if self.bindings_of(owner).is_some() => {}
            Owner::Scene => self.insert_resource(Bindings::default()),
            Owner::Entity(entity) => self.insert(entity, Bindings::default()).expect("checked"),
        }
        BindingId { owner, serial: self.bindings_mut(owner).expect("just added").add(binding) }
    }

    pub(super) fn check_binding(&mut self, owner: Owner, binding: &Binding) -> Result<(), Fault> {
        owner
            .entity()
            .map(|entity| self.scene.hierarchy.index(entity))
            .transpose()
            .map_err(ActionError::from)?;
        check_shape(binding, owner == Owner::Scene)?;
        self.with_lookups(|world, lookups| {
            let has_other = binding.trigger.overlap().is_some();
            let mut checker = Checker { world, lookups, owner: owner.entity(), has_other };
            if let Some(other) = binding.trigger.overlap().and_then(|overlap| overlap.subject()) {
                checker.watched(other)?;
            }
            each(&binding.chain, |action| checker.action(action, &Subject::Owner))
        })
    }

    pub(super) fn with_lookups<R>(
        &mut self,
        work: impl FnOnce(&mut World, &mut Lookups) -> R,
    ) -> R {
        let work = |world: &mut World, lookups: &mut Lookups| {
            lookups.refresh(world);
            work(world, lookups)
        };
        self.with_attachment(work).expect("no user code runs meanwhile")
    }
}

impl Prefab {
    /// Gives a node a binding, which each instance runs with a cursor of its own. It refers to
    /// other nodes by [`Subject::Path`].
    ///
    /// A prefab knows no world, so a wrong property or name is reported only when it is used.
    pub fn bind(&mut self, node: u32, binding: Binding) -> Result<(), ActionError> {
        check_shape(&binding, false).map_err(|fault| fault.cause)?;
        let mut bindings = self.get::<Bindings>(node).cloned().unwrap_or_default();
        bindings.add(binding);
        Ok(self.insert(node, bindings)?)
    }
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
            Effect::Toggle(path) => Ok(self.property(path, subject)?.expect::<bool>()?),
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
                .map(|name| self.world.function::<Firing, ()>(name))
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
                let found =
                    function.name().map(|name| self.world.function::<Option<Entity>, bool>(name));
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
        self.world.scene.hierarchy.index(entity)?;
        match entity.is_cosmetic() && !self.owner.is_some_and(Entity::is_cosmetic) {
            true => Err(ActionError::Cosmetic(entity)),
            false => Ok(()),
        }
    }
}
