//! Tierra's world: hierarchy, transforms, components, animation and snapshots.
#![allow(dead_code)]

mod asset;
mod component;
mod graphics;
mod math;

pub use asset::{Asset, Assets, Handle};
pub use component::Component;
pub use graphics::*;
pub use math::Transform;
pub use {glam, tierra_jobs as jobs};
