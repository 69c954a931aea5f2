use serde::{Deserialize, Serialize};
use smallvec::SmallVec;
use tierra_core::{Component, Handle, Mut};

use super::{
    asset::Animator,
    parameter::{Parameter, key_of},
};

pub(super) const NEVER: i64 = i64::MAX;

/// The component that has an [`Animator`] choose the clips of a rig's root: see [`Animator::start`]. It holds the
/// character's parameters and states, in 64 bytes for up to five of them.
///
/// Removing it leaves playing what was playing.
#[derive(Debug, PartialEq, Serialize, Deserialize)]
#[must_use]
pub struct Animated {
    animator: Handle<Animator>,
    /// The nanoseconds of the animation clock from which a transition may be taken. Nothing is looked at before.
    pub(super) due: i64,
    /// By key: the parameters that have been set, each layer's state, and the lap that each exit time waits for.
    cells: SmallVec<[(u32, u32); 5]>,
}

impl Component for Animated {}

impl Clone for Animated {
    fn clone(&self) -> Self {
        Animated { cells: SmallVec::from_slice(&self.cells), ..*self }
    }

    fn clone_from(&mut self, source: &Self) {
        (self.animator, self.due) = (source.animator, source.due);
        self.cells.clear();
        self.cells.extend_from_slice(&source.cells);
    }
}

pub(super) fn phase_key() -> u32 {
    key_of(["phase"])
}

/// All NaNs are one, since processors differ in which they make.
fn bits_of(value: f32) -> u32 {
    if value.is_nan() { f32::NAN } else { value }.to_bits()
}

impl Animator {
    /// The component for a character that is to start in each layer's first state.
    pub fn start(&self) -> Animated {
        Animated { animator: self.handle(), due: 0, cells: SmallVec::new() }
    }

    /// The names of each layer and of the state that a character is in there, once it has started.
    pub fn states(&self, animated: &Animated) -> impl Iterator<Item = (&str, &str)> {
        self.0.layers.iter().filter_map(|layer| {
            let (state, _) = layer.find(animated.cell(layer.key)?)?;
            Some((&*layer.name, &*layer.states[state].name))
        })
    }
}

impl Animated {
    /// Has first states that cycle start this fraction of the way through, so that a crowd is out of step.
    pub fn with_phase(mut self, fraction: f32) -> Self {
        self.store(phase_key(), bits_of(fraction));
        self
    }

    /// Its animator, among the world's assets.
    pub fn animator(&self) -> Handle<Animator> {
        self.animator
    }

    /// Sets a number or a flag.
    #[inline]
    pub fn set<T: Into<f32>>(&mut self, parameter: Parameter<T>, value: T) {
        let bits = bits_of(value.into());
        if self.cell(parameter.key) != Some(bits) {
            self.store(parameter.key, bits);
            self.due = 0;
        }
    }

    /// Fires a trigger.
    #[inline]
    pub fn fire(&mut self, trigger: Parameter<()>) {
        self.set(trigger.as_number(), 1.0);
    }

    /// The value of a number.
    #[inline]
    pub fn number(&self, parameter: Parameter<f32>) -> f32 {
        self.cell(parameter.key).map_or(parameter.initial, f32::from_bits)
    }

    /// Whether a flag is on.
    #[inline]
    pub fn flag(&self, parameter: Parameter<bool>) -> bool {
        self.number(parameter.as_number()) != 0.0
    }

    /// Takes a turn under `new`, in which the layers start again whose states play something else than under `old`.
    pub(super) fn follow_edit(&mut self, old: &Animator, new: &Animator) {
        for layer in &new.0.layers {
            let Some(cell) = self.cell(layer.key) else { continue };
            let before = old
                .0
                .layers
                .iter()
                .find(|it| it.key == layer.key)
                .and_then(|it| it.playback_in(cell));
            if before != layer.playback_in(cell) {
                self.take(layer.key);
            }
        }
        self.due = 0;
    }

    #[inline]
    pub(super) fn holds(&self, key: u32, value: f32) -> bool {
        self.cell(key) == Some(bits_of(value))
    }

    #[inline]
    pub(super) fn cell(&self, key: u32) -> Option<u32> {
        self.cells.iter().find(|cell| cell.0 == key).map(|cell| cell.1)
    }

    #[inline]
    pub(super) fn store(&mut self, key: u32, value: u32) {
        match self.cells.iter_mut().find(|cell| cell.0 == key) {
            Some(cell) => cell.1 = value,
            None => self.cells.push((key, value)),
        }
    }

    #[inline]
    pub(super) fn take(&mut self, key: u32) -> Option<u32> {
        Some(self.cells.swap_remove(self.cells.iter().position(|cell| cell.0 == key)?).1)
    }
}

/// [`Animated::set`] for a query's `&mut Animated`. Setting the value that is there does not count as a write, so a
/// system may set every character's parameters in every step, and only those that change cost anything more.
pub trait SetParameters {
    /// Sets a number or a flag.
    fn set<T: Into<f32>>(&mut self, parameter: Parameter<T>, value: T);
}

impl SetParameters for Mut<'_, Animated> {
    #[inline]
    fn set<T: Into<f32>>(&mut self, parameter: Parameter<T>, value: T) {
        let value = value.into();
        if !self.holds(parameter.key, value) {
            Animated::set(self, parameter.as_number(), value);
        }
    }
}
