//! Rigid bodies through rapier. Components say what is wanted, and each step makes rapier agree.

mod bodies;
mod body;
mod collider;
mod colliders;
mod contact;
mod error;
mod plugin;
mod pose;
mod shape;
mod solver;

pub use body::{Body, BodyKind, Gravity};
pub use collider::{Collider, ColliderShape};
pub use contact::Contact;
pub use error::PhysicsError;
pub use plugin::Rapier;
