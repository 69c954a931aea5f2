//! State machines that choose characters' clips. `docs/animators.md` is the guide.
//!
//! An [`AnimatorGraph`] is what an author writes, an [`Animator`] is the checked asset that characters share, and
//! [`Animated`] is the component with one character's state.

mod animated;
mod asset;
mod building;
mod error;
mod events;
mod following;
mod graph;
mod parameter;
mod run;
mod step;
mod world;

pub use animated::{Animated, SetParameters};
pub use asset::Animator;
pub use error::AnimatorError;
pub use events::{StateEntered, StateLeft};
pub use graph::{
    AnimatorGraph, AnimatorLayer, AnimatorState, Guard, Interruption, Motion, ParameterDef,
    Transition,
};
pub use parameter::{AnyParameter, Parameter};
pub(crate) use world::AnimatorAddon;
pub use world::WorldAnimators;
