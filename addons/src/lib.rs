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

use tierra_core::{Addon, AddonError, World};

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

/// Gives a world those of the add-ons that it lacks. Every new world has had this done, except where Tierra is in a
/// static library, from which a linker may leave that out.
pub fn install(_world: &mut World) -> Result<(), AddonError> {
    #[allow(dead_code, reason = "there may be no add-ons")]
    fn once<A: Addon>(world: &mut World, addon: A) -> Result<(), AddonError> {
        if world.has_addon::<A>() { Ok(()) } else { world.install(addon) }
    }
    #[cfg(feature = "gamepads")]
    once(_world, gamepads::GamepadsAddon)?;
    #[cfg(feature = "input")]
    once(_world, input::InputAddon)?;
    #[cfg(feature = "spatial")]
    once(_world, spatial::SpatialAddon)?;
    #[cfg(feature = "actions")]
    once(_world, actions::ActionsAddon)?;
    #[cfg(feature = "animator")]
    once(_world, animator::AnimatorAddon)?;
    Ok(())
}

tierra_core::install_in_every_world!(install);
