//! What each condition asks and each action does.

use std::{any::Any, cmp::Ordering, sync::Arc};

use super::{
    ActionError,
    fire::Run,
    value::{Kind, Use},
};
use crate::{
    asset::Handle,
    binding::{
        Action, ActionState, Condition, Constant, Effect, Firing, Function, Subject, Test, Verdicts,
    },
    graphics::{Material, Shape},
    id::Entity,
    registry::Property,
    sound::SoundRequest,
    world::World,
};

impl World {
    /// What is inside an action's conditions, and whom it acts on, if they all hold.
    pub(super) fn admit<'a>(
        &mut self,
        action: &'a Action,
        subject: &'a Subject,
        firing: &Firing,
    ) -> Option<(&'a Effect, &'a Subject)> {
        match &*action.0 {
            Effect::On(subject, inner) => self.admit(inner, subject, firing),
            Effect::When(condition, inner) => {
                let holds =
                    self.holds(condition, firing).map_err(|cause| self.refuse_action(cause));
                holds.ok()?.then(|| self.admit(inner, subject, firing))?
            }
            effect => Some((effect, subject)),
        }
    }

    pub(super) fn perform(
        &mut self,
        effect: &Effect,
        subject: &Subject,
        firing: &Firing,
        run: &mut Run,
    ) {
        self.try_perform(effect, subject, firing, run)
            .unwrap_or_else(|cause| self.refuse_action(cause));
    }

    fn try_perform(
        &mut self,
        effect: &Effect,
        subject: &Subject,
        firing: &Firing,
        run: &mut Run,
    ) -> Result<(), ActionError> {
        if let Effect::Combine(actions) = effect {
            for action in actions {
                if let Some((effect, subject)) = self.admit(action, subject, firing) {
                    self.perform(effect, subject, firing, run);
                }
            }
            return Ok(());
        }

        let found = self.find_subject(subject, firing)?;
        let entity = || found.ok_or_else(|| ActionError::NoSubject(subject.clone()));
        let sound = |request| SoundRequest { source: found, ..request };
        match effect {
            Effect::Toggle(path) => {
                let (entity, property) = self.find_property(found, path)?;
                self.write(entity, &property, !self.read::<bool>(entity, &property)?)?;
            }
            Effect::Set(path, to) => {
                let shape = self.find_asset(path, to)?;
                self.alter(found, path, Use::Set(to), |kind, value| match shape {
                    Some(shape) => *value.downcast_mut().expect("found for a shape") = shape,
                    None => kind.set(value, to),
                })?
            }
            Effect::Increment(path, by) => {
                self.alter(found, path, Use::Add(*by), |kind, value| kind.add(value, *by))?
            }
            Effect::SetState(state) => self.insert(entity()?, ActionState(state.clone()))?,
            Effect::SetVisible(visible) => self.set_visible(entity()?, *visible)?,
            Effect::SetParent(parent) => {
                let found = self.find_subject(parent, firing)?;
                run.reparents.push((
                    entity()?,
                    found.ok_or_else(|| ActionError::NoSubject(parent.clone()))?,
                ));
            }
            Effect::Play(play) => play.start(self, entity()?)?,
            Effect::Stop => self.stop_playbacks(entity()?)?,
            Effect::Interpolate(interpolate) => {
                let (_, property) = self.find_property(found, &interpolate.property)?;
                interpolate.start(self, entity()?, &property, firing.owner)?;
            }
            Effect::PlaySound(name) => self.send(sound(SoundRequest::play(name.clone()))),
            Effect::StopSound(name) => self.send(sound(SoundRequest::stop(name.clone()))),
            Effect::Call(Function::Named(name)) => self.call::<Firing, ()>(name, firing.clone())?,
            Effect::Call(Function::Closure(code)) => code(self, firing.clone()),
            Effect::Nothing | Effect::Combine(_) | Effect::When(..) | Effect::On(..) => {}
        }
        Ok(())
    }

    fn holds(&mut self, condition: &Condition, firing: &Firing) -> Result<bool, ActionError> {
        let (mut subject, mut question) = (&Subject::Owner, &*condition.0);
        for test in condition.layers() {
            question = test;
            if let Test::Of(inner, _) = test {
                subject = inner;
            }
        }
        let about = self.find_subject(subject, firing)?;
        let is_shared = condition.is_labelled();
        let known = self.attachment::<Verdicts>().filter(|_| is_shared);
        if let Some(answer) = known.and_then(|known| known.get(about, condition)) {
            return Ok(answer);
        }

        let equals = |world: &mut World, path, constant| {
            let shape = world.find_asset(path, constant)?;
            world.look(about, path, Use::Equate(constant), |kind, value| match shape {
                Some(shape) => value.downcast_ref() == Some(&shape),
                None => kind.equals(value, constant),
            })
        };
        let order = |world: &mut World, path, with| {
            world.look(about, path, Use::Compare(with), |kind, value| kind.compare(value, with))
        };
        let answer = match question {
            Test::Equal(path, constant) => equals(self, path, constant)?,
            Test::Different(path, constant) => !equals(self, path, constant)?,
            Test::Greater(path, with) => order(self, path, *with)? == Some(Ordering::Greater),
            Test::Less(path, with) => order(self, path, *with)? == Some(Ordering::Less),
            Test::State(state) => {
                about.and_then(|e| self.get::<ActionState>(e)).map_or("", |own| &own.0) == &**state
            }
            Test::Call(Function::Named(name)) => self.call::<Option<Entity>, bool>(name, about)?,
            Test::Call(Function::Closure(ask)) => ask(self, about),
            Test::Of(..) | Test::Labelled(..) => unreachable!("these wrap another"),
        };
        if is_shared {
            self.with_attachment(|_, known: &mut Verdicts| known.insert(about, condition, answer));
        }
        Ok(answer)
    }

    fn find_subject(
        &mut self,
        subject: &Subject,
        firing: &Firing,
    ) -> Result<Option<Entity>, ActionError> {
        self.with_lookups(|world, lookups| lookups.subject(world, subject, firing))
    }

    /// The scene's bindings use only properties of resources, for which any entity will do.
    fn find_property(
        &mut self,
        entity: Option<Entity>,
        path: &Arc<str>,
    ) -> Result<(Entity, Property), ActionError> {
        let property =
            self.with_lookups(|world, lookups| lookups.property(world, path).cloned())?;
        Ok((entity.unwrap_or(Entity::new(0, u32::MAX)), property))
    }

    /// Checks that a `value` which names an asset for the property at `path` names one that is
    /// loaded. For a shape it says which: a mesh, or else a sprite.
    fn find_asset(
        &mut self,
        path: &Arc<str>,
        value: &Constant,
    ) -> Result<Option<Shape>, ActionError> {
        let Constant::Text(name) = value else { return Ok(None) };
        let (_, property) = self.find_property(None, path)?;
        let missing = |kind| ActionError::MissingAsset { kind, name: name.clone() };
        if property.is::<Shape>() {
            let mesh = self.assets().find(name).map(Shape::Mesh);
            let shape = mesh.or_else(|| self.assets().find(name).map(Shape::Sprite));
            return shape.map(Some).ok_or_else(|| missing("mesh or sprite"));
        }
        let names_material = property.is::<Option<Handle<Material>>>() && !name.is_empty();
        match names_material && self.assets().find::<Material>(name).is_none() {
            true => Err(missing("material")),
            false => Ok(None),
        }
    }

    fn look<R>(
        &mut self,
        entity: Option<Entity>,
        path: &Arc<str>,
        purpose: Use<'_>,
        look: impl FnOnce(&dyn Kind, &dyn Any) -> R,
    ) -> Result<R, ActionError> {
        let (entity, property) = self.find_property(entity, path)?;
        let kind = purpose.of(&property)?;
        Ok(self.inspect(entity, &property, |value| look(kind, value))?)
    }

    fn alter(
        &mut self,
        entity: Option<Entity>,
        path: &Arc<str>,
        purpose: Use<'_>,
        edit: impl FnOnce(&dyn Kind, &mut dyn Any),
    ) -> Result<(), ActionError> {
        let (entity, property) = self.find_property(entity, path)?;
        let kind = purpose.of(&property)?;
        Ok(self.modify(entity, &property, |value| edit(kind, value))?)
    }
}
