//! A data-oriented, job-parallel game engine core.
//!
//! Start with [`World`]. An [`App`] runs one in a window, a [`Renderer`] draws one on your own
//! device, and [`assets`] loads glTF models into it.

mod app;

pub use app::{
    App, AppContext, AppError, Button, Input, InputEvent, Key, OrbitCamera, Plugin, PluginResult,
};
#[cfg(feature = "egui")]
pub use egui;
pub use tierra_assets as assets;
pub use tierra_core::*;
pub use tierra_render::*;
pub use winit;

/// The manual's examples, run as tests.
#[cfg(doctest)]
mod manual {
    #[doc = include_str!("../README.md")]
    struct Readme;
    #[doc = include_str!("../docs/determinism.md")]
    struct Determinism;
    #[doc = include_str!("../docs/hierarchy.md")]
    struct Hierarchy;
    #[doc = include_str!("../docs/systems.md")]
    struct Systems;
    #[doc = include_str!("../docs/embedding.md")]
    struct Embedding;
    #[doc = include_str!("../docs/gltf.md")]
    struct Gltf;
    #[doc = include_str!("../docs/rendering.md")]
    struct Rendering;
}
