//! A data-oriented, job-parallel game engine core.
//!
//! Start with [`World`]. An [`App`] runs one in a window, a [`Renderer`] draws one on your own
//! device, and [`assets`] loads glTF models into it.

mod app;
#[cfg(feature = "audio")]
mod audio;
#[cfg(feature = "gamepad")]
mod gamepad;
#[cfg(feature = "inspector")]
mod inspector;
#[cfg(feature = "netcode")]
mod netcode;
#[cfg(feature = "physics")]
mod physics;

pub use app::{App, AppContext, AppError, OrbitCamera, Plugin, PluginResult};
#[cfg(feature = "audio")]
pub use audio::*;
#[cfg(feature = "egui")]
pub use egui;
#[cfg(feature = "gamepad")]
pub use gamepad::*;
#[cfg(feature = "inspector")]
pub use inspector::Inspector;
#[cfg(feature = "netcode")]
pub use netcode::*;
#[cfg(feature = "physics")]
pub use physics::*;
#[cfg(feature = "actions")]
pub use tierra_addons::actions::{self, *};
#[cfg(feature = "gamepad-state")]
pub use tierra_addons::gamepads::{self, *};
pub use tierra_addons::input::{self, *};
#[cfg(feature = "sound")]
pub use tierra_addons::sound::{self, *};
#[cfg(feature = "spatial")]
pub use tierra_addons::spatial::{self, *};
pub use tierra_assets as assets;
pub use tierra_core::*;
// These take the place of the core's derives, whose code names a crate that a game may lack.
pub use tierra_derive::{
    TierraComponent as Component, TierraEvent as Event, TierraResource as Resource,
    TierraSystemParam as SystemParam,
};
pub use tierra_render::*;
pub use winit;

/// What most games use, and the traits that give a [`World`] the add-ons' methods.
pub mod prelude {
    pub use tierra_addons::prelude::*;
    pub use tierra_core::prelude::*;

    pub use crate::{
        App, AppContext, Component, Event, Plugin, PluginResult, Resource, SystemParam,
    };
}

/// The manual's examples, run as tests.
#[cfg(doctest)]
mod manual {
    #[doc = include_str!("../README.md")]
    struct Readme;
    #[cfg(feature = "egui")]
    #[doc = include_str!("../docs/getting-started.md")]
    struct GettingStarted;
    #[doc = include_str!("../docs/determinism.md")]
    struct Determinism;
    #[doc = include_str!("../docs/add-ons.md")]
    struct AddOns;
    #[doc = include_str!("../docs/saves.md")]
    struct Saves;
    #[doc = include_str!("../docs/hierarchy.md")]
    struct Hierarchy;
    #[doc = include_str!("../docs/systems.md")]
    struct Systems;
    #[doc = include_str!("../docs/animation.md")]
    struct Animation;
    #[doc = include_str!("../docs/embedding.md")]
    struct Embedding;
    #[doc = include_str!("../docs/gltf.md")]
    struct Gltf;
    #[cfg(feature = "inspector")]
    #[doc = include_str!("../docs/inspector.md")]
    struct Inspector;
    #[cfg(feature = "netcode")]
    #[doc = include_str!("../docs/netcode.md")]
    struct Netcode;
    #[cfg(feature = "physics")]
    #[doc = include_str!("../docs/physics.md")]
    struct Physics;
    #[cfg(all(feature = "audio", feature = "gamepad"))]
    #[doc = include_str!("../docs/sound-and-gamepads.md")]
    struct SoundAndGamepads;
    #[doc = include_str!("../docs/interaction.md")]
    struct Interaction;
    #[doc = include_str!("../docs/rendering.md")]
    struct Rendering;
}
