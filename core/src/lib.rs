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

mod reflection;

mod animation;

mod tracking;

mod prefab;
mod scene;

mod world;

pub mod drawing;

mod mirror;
mod outline;
mod query;
mod registry;

mod snapshot;
mod system;

mod frame;

pub mod addon;
pub mod prelude;

pub use addon::{Addon, AddonError};
pub use animation::*;
pub use asset::*;
pub use component::*;
pub use frame::*;
pub use graphics::{Joint, Layers, *};
pub use hierarchy::*;
pub use id::Entity;
pub use math::{SimdError, SimdLevel, Transform};
pub use mirror::*;
pub use outline::*;
pub use prefab::*;
pub use query::*;
pub use reflection::*;
pub use registry::*;
pub use scene::*;
pub use snapshot::*;
pub use storage::{Invariant, InvariantError};
pub use system::{Place, *};
pub use time::*;
pub use world::*;
pub use {glam, tierra_jobs as jobs};

/// What the derives' code names.
#[doc(hidden)]
pub mod __derive {
    pub use serde::Serialize;

    pub use crate::{
        component::{Component, Event, names::plain_name},
        reflection::{Description, Saved},
        registry::RegistryError,
        system::{
            SystemError, SystemParam,
            param::{Moment, Needs, Origin, Supply},
        },
        world::{Register, World},
    };
}
