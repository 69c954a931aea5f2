//! Animators, through the public API.

mod mistakes;
mod replay;
mod stage;
mod transitions;
