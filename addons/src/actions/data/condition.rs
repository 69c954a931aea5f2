use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{Constant, Function, Subject};
use tierra_core::{Component, Entity, World};

/// The component that holds an entity's state string, for [`Condition::state`] and
/// [`Action::set_state`](crate::actions::Action::set_state). An entity without one is in the state `""`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct ActionState(pub Arc<str>);

impl Component for ActionState {}

/// A question about the owner of a binding, or [another entity](Condition::of).
///
/// It is answered afresh whenever it is asked, unless it is [labelled](Condition::labelled).
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(transparent)]
#[must_use]
pub struct Condition(pub(crate) Arc<Test>);

type Predicate = dyn Fn(&World, Option<Entity>) -> bool + Send + Sync;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename = "Condition")]
pub(crate) enum Test {
    Equal(Arc<str>, Constant),
    Different(Arc<str>, Constant),
    Greater(Arc<str>, f64),
    Less(Arc<str>, f64),
    State(Arc<str>),
    Call(Function<Predicate>),
    Of(Subject, Condition),
    Labelled(Arc<str>, Condition),
}

impl Condition {
    fn new(test: Test) -> Self {
        Condition(Arc::new(test))
    }

    /// Whether the [property](World::property) has this value.
    pub fn equal(property: &str, value: impl Into<Constant>) -> Self {
        Self::new(Test::Equal(property.into(), value.into()))
    }

    /// Whether the property has another value.
    pub fn different(property: &str, value: impl Into<Constant>) -> Self {
        Self::new(Test::Different(property.into(), value.into()))
    }

    /// Whether the property, a number, is greater than `value`.
    pub fn greater(property: &str, value: impl Into<f64>) -> Self {
        Self::new(Test::Greater(property.into(), value.into()))
    }

    /// Whether the property, a number, is less than `value`.
    pub fn less(property: &str, value: impl Into<f64>) -> Self {
        Self::new(Test::Less(property.into(), value.into()))
    }

    /// Whether the [`ActionState`] is `state`.
    pub fn state(state: &str) -> Self {
        Self::new(Test::State(state.into()))
    }

    /// Asks a closure about the entity, which is `None` for the scene. It cannot be saved.
    pub fn predicate(ask: impl Fn(&World, Option<Entity>) -> bool + Send + Sync + 'static) -> Self {
        Self::new(Test::Call(Function::Closure(Arc::new(ask))))
    }

    /// Asks a [registered function](World::register_function) from `Option<Entity>` to `bool`.
    pub fn call(name: &str) -> Self {
        Self::new(Test::Call(Function::Named(name.into())))
    }

    /// The same question about another entity than the binding's owner.
    pub fn of(self, subject: impl Into<Subject>) -> Self {
        Self::new(Test::Of(subject.into(), self))
    }

    /// The same question, answered at most once in a frame, or in a step of lockstep, when it is first
    /// asked. Equal conditions about one entity with this label share that answer, even if the data
    /// then changes.
    pub fn labelled(self, label: &str) -> Self {
        Self::new(Test::Labelled(label.into(), self))
    }

    /// Itself, the condition that it wraps, and so on.
    pub(crate) fn layers(&self) -> impl Iterator<Item = &Test> {
        std::iter::successors(Some(&*self.0), |test| match test {
            Test::Of(_, inner) | Test::Labelled(_, inner) => Some(&inner.0),
            _ => None,
        })
    }

    pub(crate) fn is_labelled(&self) -> bool {
        self.layers().any(|test| matches!(test, Test::Labelled(..)))
    }

    /// What is left when the subject, which has been resolved by then, is put aside.
    pub(crate) fn question(&self) -> impl Iterator<Item = Result<&str, &Test>> {
        self.layers().filter_map(|test| match test {
            Test::Of(..) => None,
            Test::Labelled(label, _) => Some(Ok(&**label)),
            _ => Some(Err(test)),
        })
    }
}
