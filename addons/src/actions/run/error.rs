use std::sync::Arc;

use tierra_core::{
    Entity, EntityError, PlayError, PrefabError, PropertyError, RegistryError, World,
};

use crate::actions::data::{Constant, Subject, Trigger};

pub(super) const MAX_DEPTH: usize = 24;

/// Why a binding could not be added, saved, loaded or run.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum ActionError {
    /// An entity is gone, or cannot have that parent.
    #[error(transparent)]
    Entity(#[from] EntityError),
    /// The prefab has no such node.
    #[error(transparent)]
    Prefab(#[from] PrefabError),
    /// A path leads nowhere, or the entity lacks the component.
    #[error(transparent)]
    Property(#[from] PropertyError),
    /// A function is not registered, or has another signature.
    #[error(transparent)]
    Function(#[from] RegistryError),
    /// A playback could not be started.
    #[error(transparent)]
    Play(#[from] PlayError),
    /// The trigger belongs on an entity and this is the scene, or the other way round.
    #[error("the trigger {0:?} belongs on {owner}", owner = if .0.suits(true) { "the scene" } else { "an entity" })]
    WrongOwner(Trigger),
    /// The binding has no actions.
    #[error("the chain has no actions")]
    EmptyChain,
    /// Actions and conditions are nested more than 24 deep.
    #[error("actions and conditions are nested more than {} deep", MAX_DEPTH)]
    TooDeep,
    /// The value cannot be used with the property in this way.
    #[error("cannot {verb} `{property}`, which is a `{kind}`, using {value}")]
    Mismatch {
        /// What was to be done, such as `set`.
        verb: &'static str,
        /// The property's path.
        property: String,
        /// The property's type.
        kind: &'static str,
        /// The value.
        value: Constant,
    },
    /// A time is negative, infinite or not a number.
    #[error("{0} is not a time in seconds")]
    BadTime(f32),
    /// No clip has this name among the assets.
    #[error("there is no clip `{0}` among the assets")]
    MissingClip(Arc<str>),
    /// A value names a mesh, sprite or material that is not among the assets.
    #[error("there is no {kind} `{name}` among the assets")]
    MissingAsset {
        /// What was looked for.
        kind: &'static str,
        /// The name.
        name: Arc<str>,
    },
    /// The subject is no entity: the name or path leads nowhere, the binding is the scene's, or the
    /// trigger concerns no other entity.
    #[error("{0:?} is no entity here")]
    NoSubject(Subject),
    /// Several entities have the name that was to identify one.
    #[error("several entities are named `{0}`")]
    AmbiguousName(Arc<str>),
    /// Simulation state would refer to a cosmetic entity.
    #[error("{0} is cosmetic, so a simulated binding can neither watch it nor hold its id")]
    Cosmetic(Entity),
    /// The entity has no name to be saved by.
    #[error("{0} needs a name of its own to be saved by")]
    UnnamedEntity(Entity),
    /// A closure cannot be saved.
    #[error("a closure cannot be saved; register it as a function, and `call` that")]
    UnnamedFunction,
    /// One trigger led to more than 65,536 others; the rest were dropped.
    #[error("actions kept raising triggers, such as {0:?}, without end")]
    Runaway(Trigger),
    /// The text is not RON, or not a list of bindings.
    #[error("{0}")]
    Syntax(String),
    /// Something is wrong at this place in a text.
    #[error("line {line}, column {column}: {cause}")]
    At {
        /// Counted from 1.
        line: usize,
        /// In characters, counted from 1.
        column: usize,
        /// What is wrong.
        cause: Box<ActionError>,
    },
}

pub(super) fn refuse_action(world: &mut World, cause: ActionError) {
    world.refuse("an action", cause);
}
