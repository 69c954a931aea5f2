//! Turns the keys and pointers that were fed into triggers, as a frame begins.

mod pointer;
mod settings;
mod triggers;

pub use pointer::Pointer;
pub use settings::PointerSettings;
pub(crate) use triggers::{Gestures, pointer, pointer_settings_mut, raise_input_triggers};
