//! An animator, checked and with its names looked up.

use std::sync::Arc;

use tierra_core::{Asset, Handle, Playback, Property};

use super::{
    error::AnimatorError,
    graph::Interruption,
    parameter::{AnyParameter, Parameter},
};

/// The bits of a layer's cell that say how its last transition may be interrupted. The rest are its state's key.
pub(super) const INTERRUPTION_BITS: u32 = 3;

/// A state machine that any number of characters share: see
/// [`add_animator`](super::WorldAnimators::add_animator). Clones are cheap.
#[derive(Clone, Debug)]
pub struct Animator(pub(super) Arc<Machine>);

impl Asset for Animator {
    const KIND: &str = "animator";
}

#[derive(Debug)]
pub(super) struct Machine {
    pub handle: Handle<Animator>,
    pub parameters: Vec<(String, AnyParameter)>,
    /// Their keys. Sets of them are masks.
    pub triggers: Vec<u32>,
    pub followed: Vec<(AnyParameter, Property)>,
    pub layers: Vec<Layer>,
}

#[derive(Debug)]
pub(super) struct Layer {
    pub name: Arc<str>,
    pub key: u32,
    pub number: u8,
    pub is_additive: bool,
    pub weight: Option<Scaled>,
    pub states: Vec<State>,
    pub start: Way,
    /// What a fraction of the first state's cycle is, as a playback's phase.
    pub start_cycle: f32,
    pub from_any: Vec<Way>,
}

/// A number times a factor.
pub(super) type Scaled = (Parameter<f32>, f32);

#[derive(Debug)]
pub(super) struct State {
    pub name: Arc<str>,
    pub key: u32,
    /// `None` if it is empty.
    pub playback: Option<Playback>,
    pub cycles: bool,
    pub is_synced: bool,
    /// A line has its number twice.
    pub position: Option<[Parameter<f32>; 2]>,
    pub speed: Option<Scaled>,
    pub ways: Vec<Way>,
}

/// A transition.
#[derive(Debug)]
pub(super) struct Way {
    pub key: u32,
    pub to: usize,
    pub is_from_any: bool,
    pub tests: Vec<(Parameter<f32>, Test)>,
    pub triggers: u64,
    pub exit: Option<f64>,
    pub fade: f32,
    pub interruption: Interruption,
    /// `None` into an empty state.
    pub playback: Option<Playback>,
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Test {
    Above(f32),
    Below(f32),
    Is(f32),
    IsNot(f32),
}

impl Layer {
    pub fn playback_in(&self, cell: u32) -> Option<&Option<Playback>> {
        Some(&self.states[self.find(cell)?.0].playback)
    }

    /// The state that a character's cell names, and how the way into it may be interrupted.
    #[inline]
    pub fn find(&self, cell: u32) -> Option<(usize, u32)> {
        let state = self.states.iter().position(|state| state.key == cell & !INTERRUPTION_BITS)?;
        Some((state, cell & INTERRUPTION_BITS))
    }
}

impl Machine {
    pub fn find<T>(
        &self,
        kind: &'static str,
        name: &str,
        of_kind: fn(AnyParameter) -> Option<T>,
    ) -> Result<T, AnimatorError> {
        let all = || {
            self.parameters
                .iter()
                .filter_map(|(name, parameter)| Some((&**name, of_kind(*parameter)?)))
        };
        let found = all().find(|own| own.0 == name).map(|own| own.1);
        found.ok_or_else(|| AnimatorError::unknown(kind, name, all().map(|own| own.0)))
    }

    pub fn number(&self, name: &str) -> Result<Parameter<f32>, AnimatorError> {
        self.find(
            "number",
            name,
            |any| if let AnyParameter::Number(it) = any { Some(it) } else { None },
        )
    }

    pub fn flag(&self, name: &str) -> Result<Parameter<bool>, AnimatorError> {
        self.find(
            "flag",
            name,
            |any| if let AnyParameter::Flag(it) = any { Some(it) } else { None },
        )
    }
}

impl Animator {
    /// Its handle among the world's assets.
    pub fn handle(&self) -> Handle<Animator> {
        self.0.handle
    }

    /// The number with this name.
    pub fn number(&self, name: &str) -> Result<Parameter<f32>, AnimatorError> {
        self.0.number(name)
    }

    /// The flag with this name.
    pub fn flag(&self, name: &str) -> Result<Parameter<bool>, AnimatorError> {
        self.0.flag(name)
    }

    /// The trigger with this name.
    pub fn trigger(&self, name: &str) -> Result<Parameter<()>, AnimatorError> {
        self.0.find("trigger", name, |any| {
            if let AnyParameter::Trigger(it) = any { Some(it) } else { None }
        })
    }

    /// All of its parameters, with their names.
    pub fn parameters(&self) -> impl Iterator<Item = (&str, AnyParameter)> {
        self.0.parameters.iter().map(|(name, parameter)| (&**name, *parameter))
    }
}
