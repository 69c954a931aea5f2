//! Rigid bodies through rapier. Components say what is wanted, and each step makes rapier agree.

mod bodies;
mod body;
mod collider;
mod colliders;
mod contact;
mod engine;
mod error;
mod plugin;
mod pose;
mod shape;
mod solver;
mod state;
mod stepper;
#[cfg(test)]
mod tests;
mod timestep;
mod tunnels;
mod version_1;

pub use body::{Body, BodyKind, Gravity};
pub use collider::{Collider, ColliderShape};
pub use contact::Contact;
pub use error::PhysicsError;
pub use plugin::Rapier;
