//! Tierra's world: hierarchy, transforms, components, animation and snapshots.
//!
//! It needs no GPU, window or C library, so a server can depend on it alone. Start with [`World`].

#![cfg_attr(not(test), warn(clippy::disallowed_methods))]

// Each module uses only those listed before it.
pub mod math;

mod id;

mod asset;
mod component;
mod storage;
mod time;

mod graphics;
mod hierarchy;

mod animation;

mod prefab;
mod scene;

mod world;

mod gamepad;
mod sound;
mod spatial;

mod binding;

mod mirror;
mod outline;
mod query;
mod registry;

mod playing;

mod snapshot;
mod system;

mod action;

mod input;

mod frame;

pub use action::*;
pub use animation::*;
pub use asset::*;
pub use binding::{Action, Binding, Owner, Subject, *};
pub use component::*;
pub use frame::*;
pub use gamepad::*;
pub use graphics::{Joint, Layers, *};
pub use hierarchy::*;
pub use id::Entity;
pub use input::*;
pub use math::{SimdError, SimdLevel, Transform};
pub use mirror::*;
pub use outline::*;
pub use playing::*;
pub use prefab::*;
pub use query::*;
pub use registry::*;
pub use scene::*;
pub use snapshot::*;
pub use sound::*;
pub use spatial::*;
pub use system::{Place, *};
pub use time::*;
pub use world::*;
pub use {glam, tierra_jobs as jobs};
