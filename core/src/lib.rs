//! Tierra's world: hierarchy, transforms, components, animation and snapshots.
//!
//! It needs no GPU, window or C library, so a server can depend on it alone. Start with [`World`].
//!
//! The modules go by subject. Each of their names can also be imported from the crate's root, as in
//! `use tierra_core::Entity`, and the [`prelude`] has the most used.

#![cfg_attr(not(test), warn(clippy::disallowed_methods))]

// The layers. Each uses only those listed before it, which a test checks.
mod base;

mod tree;

mod ecs;

pub mod animation;

mod tracking;

mod world;

pub mod snapshot;

mod frame;

pub mod addon;

pub mod prelude;

/// Entities, their tree and their transforms.
pub mod hierarchy {
    pub use crate::{
        base::{id::Entity, math::Transform},
        tree::{
            hierarchy::EntityError,
            storage::{Invariant, InvariantError},
        },
        world::{
            Keep, WillDespawn,
            mirror::{Change, Mirror},
            outline::Outline,
            prefab::{JointMap, Prefab, PrefabError},
            scene::Scene,
        },
    };
}

/// Components, queries, systems, commands and events, and the frame that runs them.
pub mod systems {
    pub use crate::{
        ecs::component::{Bundle, Component, Event, Mut, Resource, Sent, Subscription},
        frame::Physics,
        world::{
            Commands, Confirming, FrameReport, Notice, Observer, ObserverId, Refusal,
            query::{
                Added, Changed, Child, Children, Parent, Query, QueryData, QueryError, QueryFilter,
                ReadOnly, SliceData, TransformMut, With, Without, WorldTransform,
            },
            system::*,
        },
    };
}

/// Making types known to snapshots and saves, and reaching their fields by name.
pub mod registry {
    pub use crate::{
        ecs::reflection::*,
        world::{Register, registry::RegistryError},
    };
}

/// What is drawn: meshes, materials, lights and cameras, and the table of assets that holds them.
pub mod graphics {
    pub use crate::base::{asset::*, graphics::*};
}

pub use base::{math, time};
pub use glam;
pub use tierra_jobs as jobs;
pub use world::{Reach, World, drawing};
#[doc(hidden)]
#[doc(no_inline)]
pub use {
    addon::{Addon, AddonError},
    animation::*,
    graphics::*,
    hierarchy::*,
    math::{SimdError, SimdLevel},
    registry::*,
    snapshot::*,
    systems::*,
    time::*,
};

/// What the derives' code names.
#[doc(hidden)]
pub mod __derive {
    pub use serde::Serialize;

    pub use crate::{
        ecs::{
            component::{Component, Event, names::plain_name},
            reflection::{Description, Saved},
        },
        world::{
            Register, World,
            registry::RegistryError,
            system::{
                SystemError, SystemParam,
                param::{Moment, Needs, Origin, Supply},
            },
        },
    };
}
