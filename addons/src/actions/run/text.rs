//! Bindings as RON.

use std::sync::Arc;

use ron::{Options, extensions::Extensions, ser::PrettyConfig, value::RawValue};
use serde::Deserialize;

use super::{
    ActionError,
    check::{Fault, add_binding, bind_node, check_binding, check_shape},
    error::MAX_DEPTH,
    subjects::Lookups,
};
use tierra_core::{Prefab, World};

use crate::actions::data::{
    Action, Binding, BindingId, Condition, Effect, Overlap, Owner, Subject, Test, Trigger, bindings,
};

/// The parser counts several levels for each of ours, and has to stop before the stack does.
fn options() -> Options {
    let options = Options::default()
        .with_default_extension(Extensions::IMPLICIT_SOME | Extensions::UNWRAP_VARIANT_NEWTYPES);
    options.with_recursion_limit((MAX_DEPTH + 4) * 6)
}

pub(crate) fn bind_ron(
    world: &mut World,
    owner: impl Into<Owner>,
    text: &str,
) -> Result<Vec<BindingId>, ActionError> {
    let owner = owner.into();
    owner.entity().map(|entity| world.check_alive(entity)).transpose()?;
    let bindings = parse(text, |binding| check_binding(world, owner, binding))?;
    Ok(bindings.into_iter().map(|binding| add_binding(world, owner, binding)).collect())
}

pub(crate) fn bindings_to_ron(
    world: &World,
    owner: impl Into<Owner>,
) -> Result<String, ActionError> {
    let owner = owner.into();
    owner.entity().map(|entity| world.check_alive(entity)).transpose()?;
    let mut namer = Namer { world, owner, lookups: Lookups::default() };
    let named = bindings(world, owner).map(|(_, binding)| namer.binding(binding.clone()));
    let named: Vec<Binding> = named.collect::<Result<_, _>>()?;
    let layout = PrettyConfig::new().depth_limit(3).new_line("\n");
    options()
        .to_string_pretty(&named, layout)
        .map_err(|cause| ActionError::Syntax(cause.to_string()))
}

pub(crate) fn bind_node_ron(prefab: &mut Prefab, node: u32, text: &str) -> Result<(), ActionError> {
    let bindings = parse(text, |binding| check_shape(binding, false))?;
    bindings.into_iter().try_for_each(|binding| bind_node(prefab, node, binding))
}

fn parse(
    text: &str,
    mut check: impl FnMut(&Binding) -> Result<(), Fault>,
) -> Result<Vec<Binding>, ActionError> {
    let text = text.strip_prefix('\u{feff}').unwrap_or(text);
    let bindings: Vec<Binding> = options().from_str(text).map_err(|error| {
        let cause = match error.code {
            ron::Error::ExceededRecursionLimit => ActionError::TooDeep,
            code => ActionError::Syntax(code.to_string()),
        };
        ActionError::At {
            line: error.span.end.line,
            column: error.span.end.col,
            cause: cause.into(),
        }
    })?;
    for (place, binding) in bindings.iter().enumerate() {
        check(binding).map_err(|Fault { cause, way }| {
            let offset = locate(text, place, &way)
                .map_or(0, |part| part.as_ptr().addr() - text.as_ptr().addr());
            let (before, cause) = (&text[..offset], cause.into());
            let column = before.chars().rev().take_while(|&c| c != '\n').count() + 1;
            ActionError::At { line: before.matches('\n').count() + 1, column, cause }
        })?;
    }
    Ok(bindings)
}

/// The part of `text` that is the binding at `place`, or the action that `way` leads to in it.
fn locate<'a>(text: &'a str, place: usize, way: &[usize]) -> Option<&'a str> {
    #[derive(Deserialize)]
    struct Binding<'a> {
        #[serde(borrow)]
        chain: Vec<&'a RawValue>,
    }

    #[derive(Deserialize)]
    enum Action<'a> {
        Combine(#[serde(borrow)] Vec<&'a RawValue>),
        When(serde::de::IgnoredAny, &'a RawValue),
        On(serde::de::IgnoredAny, &'a RawValue),
    }

    let mut part = *options().from_str::<Vec<&RawValue>>(text).ok()?.get(place)?;
    for (depth, &place) in way.iter().rev().enumerate() {
        let parts = match depth {
            0 => {
                options().from_str::<Binding<'_>>(part.get_ron()).ok().map(|binding| binding.chain)
            }
            _ => options().from_str(part.get_ron()).ok().map(|action| match action {
                Action::Combine(parts) => parts,
                Action::When(_, part) | Action::On(_, part) => vec![part],
            }),
        };
        let Some(&inner) = parts.as_ref().and_then(|parts| parts.get(place)) else { break };
        part = inner;
    }
    Some(part.trim().get_ron())
}

/// Replaces ids with names, which mean the same in another world.
struct Namer<'a> {
    world: &'a World,
    owner: Owner,
    lookups: Lookups,
}

impl Namer<'_> {
    fn binding(&mut self, mut binding: Binding) -> Result<Binding, ActionError> {
        if binding.chain.iter().any(Action::has_closure) {
            return Err(ActionError::UnnamedFunction);
        }
        if let Trigger::Enter(overlap) | Trigger::Exit(overlap) = &mut binding.trigger
            && let Overlap::With(other) | Overlap::PreciselyWith(other) = overlap
        {
            self.subject(other)?;
        }
        binding.chain.iter_mut().try_for_each(|action| self.action(action))?;
        Ok(binding)
    }

    fn action(&mut self, action: &mut Action) -> Result<(), ActionError> {
        match Arc::make_mut(&mut action.0) {
            Effect::SetParent(parent) => self.subject(parent),
            Effect::Combine(parts) => parts.iter_mut().try_for_each(|part| self.action(part)),
            Effect::When(condition, inner) => self.condition(condition).and(self.action(inner)),
            Effect::On(subject, inner) => self.subject(subject).and(self.action(inner)),
            _ => Ok(()),
        }
    }

    fn condition(&mut self, condition: &mut Condition) -> Result<(), ActionError> {
        match Arc::make_mut(&mut condition.0) {
            Test::Of(subject, inner) => self.subject(subject).and(self.condition(inner)),
            Test::Labelled(_, inner) => self.condition(inner),
            _ => Ok(()),
        }
    }

    fn subject(&mut self, subject: &mut Subject) -> Result<(), ActionError> {
        let Subject::Entity(entity) = *subject else { return Ok(()) };
        self.world.check_alive(entity)?;
        *subject = match self.world.name(entity) {
            _ if self.owner == Owner::Entity(entity) => Subject::Owner,
            Some(name) => Subject::named(name),
            None => return Err(ActionError::UnnamedEntity(entity)),
        };
        let found = self.lookups.fixed(self.world, subject, self.owner.entity(), true)?;
        (found == entity).then_some(()).ok_or(ActionError::UnnamedEntity(entity))
    }
}
