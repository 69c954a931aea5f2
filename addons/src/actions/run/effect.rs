//! What each condition asks and each action does.

use std::{any::Any, cmp::Ordering, sync::Arc};

use super::{
    ActionError,
    answers::Answers,
    error::refuse_action,
    queue::Run,
    subjects::with_lookups,
    value::{Settable, Use},
};
use tierra_core::{Entity, Handle, Material, Property, Shape, World};

use crate::{
    actions::data::{
        Action, ActionState, Condition, Constant, Effect, Firing, Function, Subject, Test,
    },
    sound::SoundRequest,
};

/// What is inside an action's conditions, and whom it acts on, if they all hold.
pub(super) fn admit<'a>(
    world: &mut World,
    action: &'a Action,
    subject: &'a Subject,
    firing: &Firing,
) -> Option<(&'a Effect, &'a Subject)> {
    match &*action.0 {
        Effect::On(subject, inner) => admit(world, inner, subject, firing),
        Effect::When(condition, inner) => {
            let holds =
                holds(world, condition, firing).map_err(|cause| refuse_action(world, cause));
            holds.ok()?.then(|| admit(world, inner, subject, firing))?
        }
        effect => Some((effect, subject)),
    }
}

pub(super) fn perform(
    world: &mut World,
    effect: &Effect,
    subject: &Subject,
    firing: &Firing,
    run: &mut Run,
) {
    try_perform(world, effect, subject, firing, run)
        .unwrap_or_else(|cause| refuse_action(world, cause));
}

fn try_perform(
    world: &mut World,
    effect: &Effect,
    subject: &Subject,
    firing: &Firing,
    run: &mut Run,
) -> Result<(), ActionError> {
    if let Effect::Combine(actions) = effect {
        for action in actions {
            if let Some((effect, subject)) = admit(world, action, subject, firing) {
                perform(world, effect, subject, firing, run);
            }
        }
        return Ok(());
    }

    let found = find_subject(world, subject, firing)?;
    let entity = || found.ok_or_else(|| ActionError::NoSubject(subject.clone()));
    let sound = |request| SoundRequest { source: found, ..request };
    match effect {
        Effect::Toggle(path) => {
            let (entity, property) = find_property(world, found, path)?;
            world.write(entity, &property, !world.read::<bool>(entity, &property)?)?;
        }
        Effect::Set(path, to) => {
            let shape = find_asset(world, path, to)?;
            alter(world, found, path, Use::Set(to), |kind, value| match shape {
                Some(shape) => *value.downcast_mut().expect("found for a shape") = shape,
                None => kind.set(value, to),
            })?
        }
        Effect::Increment(path, by) => {
            alter(world, found, path, Use::Add(*by), |kind, value| kind.add(value, *by))?
        }
        Effect::SetState(state) => world.insert(entity()?, ActionState(state.clone()))?,
        Effect::SetVisible(visible) => world.set_visible(entity()?, *visible)?,
        Effect::SetParent(parent) => {
            let found = find_subject(world, parent, firing)?;
            run.reparents
                .push((entity()?, found.ok_or_else(|| ActionError::NoSubject(parent.clone()))?));
        }
        Effect::Play(play) => play.start(world, entity()?)?,
        Effect::Stop => world.stop_playbacks(entity()?)?,
        Effect::Interpolate(interpolate) => {
            let (_, property) = find_property(world, found, &interpolate.property)?;
            interpolate.start(world, entity()?, &property, firing.owner)?;
        }
        Effect::PlaySound(name) => world.send(sound(SoundRequest::play(name.clone()))),
        Effect::StopSound(name) => world.send(sound(SoundRequest::stop(name.clone()))),
        Effect::Call(Function::Named(name)) => world.call::<Firing, ()>(name, firing.clone())?,
        Effect::Call(Function::Closure(code)) => code(world, firing.clone()),
        Effect::Nothing | Effect::Combine(_) | Effect::When(..) | Effect::On(..) => {}
    }
    Ok(())
}

fn holds(world: &mut World, condition: &Condition, firing: &Firing) -> Result<bool, ActionError> {
    let (mut subject, mut question) = (&Subject::Owner, &*condition.0);
    for test in condition.layers() {
        question = test;
        if let Test::Of(inner, _) = test {
            subject = inner;
        }
    }
    let about = find_subject(world, subject, firing)?;
    let is_shared = condition.is_labelled();
    let known = world.resource::<Answers>().filter(|_| is_shared);
    if let Some(answer) = known.and_then(|known| known.get(about, condition)) {
        return Ok(answer);
    }

    let equals = |world: &mut World, path, constant| {
        let shape = find_asset(world, path, constant)?;
        look(world, about, path, Use::Equate(constant), |kind, value| match shape {
            Some(shape) => value.downcast_ref() == Some(&shape),
            None => kind.equals(value, constant),
        })
    };
    let order = |world: &mut World, path, with| {
        look(world, about, path, Use::Compare(with), |kind, value| kind.compare(value, with))
    };
    let answer = match question {
        Test::Equal(path, constant) => equals(world, path, constant)?,
        Test::Different(path, constant) => !equals(world, path, constant)?,
        Test::Greater(path, with) => order(world, path, *with)? == Some(Ordering::Greater),
        Test::Less(path, with) => order(world, path, *with)? == Some(Ordering::Less),
        Test::State(state) => {
            about.and_then(|e| world.get::<ActionState>(e)).map_or("", |own| &own.0) == &**state
        }
        Test::Call(Function::Named(name)) => world.call::<Option<Entity>, bool>(name, about)?,
        Test::Call(Function::Closure(ask)) => ask(world, about),
        Test::Of(..) | Test::Labelled(..) => unreachable!("these wrap another"),
    };
    if is_shared {
        world.with_resource(|_, known: &mut Answers| known.insert(about, condition, answer));
    }
    Ok(answer)
}

fn find_subject(
    world: &mut World,
    subject: &Subject,
    firing: &Firing,
) -> Result<Option<Entity>, ActionError> {
    with_lookups(world, |world, lookups| lookups.subject(world, subject, firing))
}

/// The scene's bindings use only properties of resources, for which any entity will do.
fn find_property(
    world: &mut World,
    entity: Option<Entity>,
    path: &Arc<str>,
) -> Result<(Entity, Property), ActionError> {
    let property = with_lookups(world, |world, lookups| lookups.property(world, path).cloned())?;
    Ok((entity.unwrap_or(Entity::NONE), property))
}

/// Checks that a `value` which names an asset for the property at `path` names one that is
/// loaded. For a shape it says which: a mesh, or else a sprite.
fn find_asset(
    world: &mut World,
    path: &Arc<str>,
    value: &Constant,
) -> Result<Option<Shape>, ActionError> {
    let Constant::Text(name) = value else { return Ok(None) };
    let (_, property) = find_property(world, None, path)?;
    let missing = |kind| ActionError::MissingAsset { kind, name: name.clone() };
    if property.is::<Shape>() {
        let mesh = world.assets().find(name).map(Shape::Mesh);
        let shape = mesh.or_else(|| world.assets().find(name).map(Shape::Sprite));
        return shape.map(Some).ok_or_else(|| missing("mesh or sprite"));
    }
    let names_material = property.is::<Option<Handle<Material>>>() && !name.is_empty();
    match names_material && world.assets().find::<Material>(name).is_none() {
        true => Err(missing("material")),
        false => Ok(None),
    }
}

fn look<R>(
    world: &mut World,
    entity: Option<Entity>,
    path: &Arc<str>,
    purpose: Use<'_>,
    look: impl FnOnce(Settable, &dyn Any) -> R,
) -> Result<R, ActionError> {
    let (entity, property) = find_property(world, entity, path)?;
    let kind = purpose.of(&property)?;
    Ok(world.inspect(entity, &property, |value| look(kind, value))?)
}

fn alter(
    world: &mut World,
    entity: Option<Entity>,
    path: &Arc<str>,
    purpose: Use<'_>,
    edit: impl FnOnce(Settable, &mut dyn Any),
) -> Result<(), ActionError> {
    let (entity, property) = find_property(world, entity, path)?;
    let kind = purpose.of(&property)?;
    Ok(world.modify(entity, &property, |value| edit(kind, value))?)
}
