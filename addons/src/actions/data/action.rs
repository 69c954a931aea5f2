use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{Condition, Constant, Firing, Function, Interpolate, Play, Subject, Test};
use tierra_core::World;

/// One turn of a [`Binding`](crate::actions::Binding). It acts on the binding's owner, or
/// [on another entity](Action::on), and names properties as [`World::property`] does.
///
/// One that fails, as when its entity is gone, is reported as a [`Refusal`](tierra_core::Refusal).
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(transparent)]
#[must_use]
pub struct Action(pub(crate) Arc<Effect>);

type Callback = dyn Fn(&mut World, Firing) + Send + Sync;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename = "Action")]
pub(crate) enum Effect {
    Nothing,
    Toggle(Arc<str>),
    Set(Arc<str>, Constant),
    Increment(Arc<str>, f64),
    SetState(Arc<str>),
    SetVisible(bool),
    SetParent(Subject),
    Play(Play),
    Stop,
    PlaySound(Arc<str>),
    StopSound(Arc<str>),
    Interpolate(Interpolate),
    Call(Function<Callback>),
    Combine(Vec<Action>),
    When(Condition, Action),
    On(Subject, Action),
}

impl Action {
    fn new(effect: Effect) -> Self {
        Action(Arc::new(effect))
    }

    /// Uses up a turn.
    pub fn nothing() -> Self {
        Self::new(Effect::Nothing)
    }

    /// Negates a `bool`.
    pub fn toggle(property: &str) -> Self {
        Self::new(Effect::Toggle(property.into()))
    }

    /// Assigns to a property.
    pub fn set(property: &str, value: impl Into<Constant>) -> Self {
        Self::new(Effect::Set(property.into(), value.into()))
    }

    /// Adds to a number. An integer stops at the end of its range.
    pub fn increment(property: &str, by: impl Into<f64>) -> Self {
        Self::new(Effect::Increment(property.into(), by.into()))
    }

    /// Assigns the entity's [`ActionState`](crate::actions::ActionState).
    pub fn set_state(state: &str) -> Self {
        Self::new(Effect::SetState(state.into()))
    }

    /// Shows or hides the entity and all beneath it.
    pub fn set_visible(visible: bool) -> Self {
        Self::new(Effect::SetVisible(visible))
    }

    /// Makes the entity a child of `parent` where it stands, once this trigger and those that it
    /// raises have run.
    pub fn set_parent(parent: impl Into<Subject>) -> Self {
        Self::new(Effect::SetParent(parent.into()))
    }

    /// Starts clips in place of the entity's playbacks.
    pub fn play(play: Play) -> Self {
        Self::new(Effect::Play(play))
    }

    /// Starts moving a property to a value. The chain moves on without waiting.
    pub fn interpolate(interpolate: Interpolate) -> Self {
        Self::new(Effect::Interpolate(interpolate))
    }

    /// Stops all of the entity's playbacks.
    pub fn stop() -> Self {
        Self::new(Effect::Stop)
    }

    /// Sends a [`SoundRequest`](crate::sound::SoundRequest) to play, from the entity if there is one.
    pub fn play_sound(sound: &str) -> Self {
        Self::new(Effect::PlaySound(sound.into()))
    }

    /// Sends a [`SoundRequest`](crate::sound::SoundRequest) to stop.
    pub fn stop_sound(sound: &str) -> Self {
        Self::new(Effect::StopSound(sound.into()))
    }

    /// Calls a closure. It rolls back, but cannot be saved.
    pub fn execute(code: impl Fn(&mut World, Firing) + Send + Sync + 'static) -> Self {
        Self::new(Effect::Call(Function::Closure(Arc::new(code))))
    }

    /// Calls a [registered function](World::register_function) from [`Firing`] to `()`.
    pub fn call(name: &str) -> Self {
        Self::new(Effect::Call(Function::Named(name.into())))
    }

    /// Runs all of `actions` in one turn, skipping those whose own condition fails.
    pub fn combine(actions: impl IntoIterator<Item = Action>) -> Self {
        Self::new(Effect::Combine(actions.into_iter().collect()))
    }

    /// The same action, only if `condition` holds. Otherwise a chain waits at it.
    pub fn when(self, condition: Condition) -> Self {
        Self::new(Effect::When(condition, self))
    }

    /// The same action on another entity than the binding's owner. Conditions are not affected.
    pub fn on(self, subject: impl Into<Subject>) -> Self {
        Self::new(Effect::On(subject.into(), self))
    }

    /// The actions directly inside it.
    pub(crate) fn parts(&self) -> &[Action] {
        match &*self.0 {
            Effect::Combine(actions) => actions,
            Effect::When(_, action) | Effect::On(_, action) => std::slice::from_ref(action),
            _ => &[],
        }
    }

    pub(crate) fn has_closure(&self) -> bool {
        let is_closure = |test: &Test| matches!(test, Test::Call(Function::Closure(_)));
        match &*self.0 {
            Effect::Call(function) => function.name().is_none(),
            Effect::When(condition, _) if condition.layers().any(is_closure) => true,
            _ => self.parts().iter().any(Action::has_closure),
        }
    }
}
