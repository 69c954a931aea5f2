use serde::{Deserialize, Serialize};

use super::{Action, Trigger};

/// A trigger and a chain of actions: see [`bind`](crate::actions::WorldActions::bind).
///
/// The chain is a ring. Each firing runs one action and moves on, from the last back to the first.
/// If that action's condition fails, nothing runs and the chain stays where it is.
///
/// ```
/// use tierra_addons::actions::{Action, Binding, Condition, Trigger};
/// use tierra_core::Color;
///
/// let switch = Binding::on(Trigger::Pick)
///     .then(Action::set("Graphic.tint", Color::BLACK).when(Condition::state("armed")))
///     .then(Action::set("Graphic.tint", Color::WHITE));
/// ```
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[must_use]
pub struct Binding {
    pub(crate) trigger: Trigger,
    pub(crate) chain: Vec<Action>,
    #[serde(default)]
    pub(crate) once: bool,
    #[serde(default)]
    pub(crate) never_waiting: bool,
    #[serde(default)]
    pub(crate) for_descendants: bool,
}

impl Binding {
    /// A binding that has no actions yet.
    pub fn on(trigger: Trigger) -> Self {
        Binding {
            trigger,
            chain: Vec::new(),
            once: false,
            never_waiting: false,
            for_descendants: false,
        }
    }

    /// Adds an action to the end of the chain.
    pub fn then(mut self, action: Action) -> Self {
        self.chain.push(action);
        self
    }

    /// Runs through the chain just once, and then does nothing.
    pub fn once(self) -> Self {
        Binding { once: true, ..self }
    }

    /// Has a failed condition use up its action's turn.
    pub fn never_waiting(self) -> Self {
        Binding { never_waiting: true, ..self }
    }

    /// Also serves the owner's descendants that have no binding for this pointer trigger, such as
    /// the meshes of a model.
    pub fn for_descendants(self) -> Self {
        Binding { for_descendants: true, ..self }
    }

    /// What sets it off.
    pub fn trigger(&self) -> &Trigger {
        &self.trigger
    }
}
