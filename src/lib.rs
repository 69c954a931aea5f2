//! A data-oriented, job-parallel game engine core.
//!
//! Start with [`World`]. An [`App`] runs one in a window, a [`Renderer`] draws one on
//! your own device, and [`assets`] loads glTF models into it.
//!
//! The modules go by subject. Each of their names can also be imported from the crate's root, as in
//! `use tierra::Entity`, and the [`prelude`] has the most used.

mod app;
#[cfg(feature = "audio")]
pub mod audio;
#[cfg(feature = "gamepad")]
mod gamepad;
#[cfg(feature = "inspector")]
mod inspector;
#[cfg(feature = "netcode")]
pub mod netcode;
mod reload;

pub use app::{App, AppContext, AppError, OrbitCamera, Plugin, PluginResult};
#[cfg(feature = "egui")]
pub use egui;
#[cfg(feature = "gamepad")]
pub use gamepad::*;
#[cfg(feature = "inspector")]
pub use inspector::Inspector;
pub use reload::{ReloadError, Reloader};
#[cfg(feature = "actions")]
pub use tierra_addons::actions;
#[cfg(feature = "animator")]
pub use tierra_addons::animator;
#[cfg(feature = "gamepad-state")]
pub use tierra_addons::gamepads;
pub use tierra_addons::input;
#[cfg(feature = "physics")]
pub use tierra_addons::physics;
#[cfg(feature = "sound")]
pub use tierra_addons::sound;
#[cfg(feature = "spatial")]
pub use tierra_addons::spatial;
pub use tierra_assets as assets;
pub use tierra_core::{
    World, addon, animation, describe, drawing, glam, graphics, hierarchy, install_in_every_world,
    jobs, math, registry, snapshot, time,
};
pub use tierra_render as render;
pub use winit;

#[doc(hidden)]
#[doc(no_inline)]
pub use flat::*;

/// Components, queries, systems, commands and events, and the frame that runs them.
pub mod systems {
    pub use tierra_core::systems::*;
    // These take the place of the core's derives, whose code names a crate that a game may lack.
    pub use tierra_derive::{
        TierraComponent as Component, TierraEvent as Event, TierraResource as Resource,
        TierraSystemParam as SystemParam,
    };
}

/// Every module's names, for the crate's root. It is public so that rustdoc does not list them there.
#[doc(hidden)]
pub mod flat {
    pub use tierra_core::*;
    pub use tierra_render::*;

    #[cfg(feature = "actions")]
    pub use crate::actions::*;
    #[cfg(feature = "animator")]
    pub use crate::animator::*;
    #[cfg(feature = "audio")]
    pub use crate::audio::*;
    #[cfg(feature = "gamepad-state")]
    pub use crate::gamepads::*;
    #[cfg(feature = "netcode")]
    pub use crate::netcode::*;
    #[cfg(feature = "physics")]
    pub use crate::physics::*;
    #[cfg(feature = "sound")]
    pub use crate::sound::*;
    #[cfg(feature = "spatial")]
    pub use crate::spatial::*;
    pub use crate::{
        input::*,
        systems::{Component, Event, Resource, SystemParam},
    };
}

/// What most games use, and the traits that give a [`World`] the add-ons' methods.
pub mod prelude {
    pub use tierra_addons::prelude::*;
    pub use tierra_core::prelude::*;
    #[cfg(feature = "text")]
    pub use tierra_render::Text;
    pub use tierra_render::{Anchor, Bar, Billboard, Bloom, Emitter};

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
    #[cfg(feature = "animator")]
    #[doc = include_str!("../docs/animators.md")]
    struct Animators;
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
    #[cfg(feature = "text")]
    #[doc = include_str!("../docs/effects.md")]
    struct Effects;
    #[cfg(all(feature = "actions", feature = "animator"))]
    #[doc = include_str!("../docs/reloading.md")]
    struct Reloading;
}
