//! Tierra's add-ons, each behind a cargo feature. They use only the public API of `tierra-core`, as
//! [an add-on of yours](tierra_core::Addon) does.
//!
//! Every world of a program that links this crate has them, except physics, which
//! `Rapier::install` adds. Their methods on a `World` come from traits, such as `WorldSpatial`,
//! which the [`prelude`] brings into scope.

#![cfg_attr(not(test), warn(clippy::disallowed_methods))]

// Each module uses only those listed before it.
#[cfg(any(feature = "animator", feature = "gamepads", feature = "input", feature = "spatial"))]
mod scratch;

#[cfg(feature = "animator")]
pub mod animator;
#[cfg(feature = "gamepads")]
pub mod gamepads;
#[cfg(feature = "input")]
pub mod input;
#[cfg(feature = "physics")]
pub mod physics;
#[cfg(feature = "sound")]
pub mod sound;
#[cfg(feature = "spatial")]
pub mod spatial;

#[cfg(feature = "actions")]
pub mod actions;

/// The traits that give a `World` the add-ons' methods, and their most used types.
pub mod prelude {
    #[cfg(feature = "actions")]
    pub use crate::actions::{Action, Binding, Condition, PrefabActions, Trigger, WorldActions};
    #[cfg(feature = "animator")]
    pub use crate::animator::{
        Animated, Animator, AnimatorGraph, Parameter, SetParameters, WorldAnimators,
    };
    #[cfg(feature = "gamepads")]
    pub use crate::gamepads::{Gamepads, WorldGamepads};
    #[cfg(feature = "input")]
    pub use crate::input::{Input, Key, PointerButton, WorldInput};
    #[cfg(feature = "sound")]
    pub use crate::sound::SoundRequest;
    #[cfg(feature = "spatial")]
    pub use crate::spatial::{Bounds, Ray, Spatial, WorldSpatial};
}

tierra_core::install_in_every_world!(|_world| {
    #[cfg(feature = "gamepads")]
    _world.install(gamepads::GamepadsAddon)?;
    #[cfg(feature = "input")]
    _world.install(input::InputAddon)?;
    #[cfg(feature = "spatial")]
    _world.install(spatial::SpatialAddon)?;
    #[cfg(feature = "actions")]
    _world.install(actions::ActionsAddon)?;
    #[cfg(feature = "animator")]
    _world.install(animator::AnimatorAddon)?;
    Ok(())
});
