//! Finding entities by where they are: queries, picking and overlap tests.
//!
//! The index is derived data. Its shape depends on its history, so every result is put in an order
//! that depends on the entities alone.

mod argument;
mod build;
mod candidates;
mod feet;
mod index;
mod matches;
mod neighbours;
mod oriented;
mod paint;
mod pick;
mod probe;
mod query;
mod ray;
mod strokes;
mod surface;
mod tracker;
mod tree;
mod triangles;
mod view;
mod volume;
mod world;

pub use matches::{Found, Matches};
pub use neighbours::Neighbourhoods;
use oriented::OrientedBox;
pub use pick::Unpickable;
pub use query::{Hit, Spatial};
pub use ray::{Frustum, Ray};
pub use view::CameraView;
pub use volume::{Bounds, Volume};
pub(crate) use world::SpatialAddon;
pub use world::WorldSpatial;
#[cfg(feature = "actions")]
pub(crate) use {pick::pick_on_screen, volume::Pose};
