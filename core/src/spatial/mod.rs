//! Finding entities by where they are: queries, picking and overlap tests.
//!
//! The index is derived data. Its shape depends on its history, so every result is put in an order
//! that depends on the entities alone.

mod argument;
mod build;
mod index;
mod matches;
mod motion;
mod oriented;
mod paint;
mod pick;
mod probe;
mod query;
mod strokes;
mod surface;
mod tracker;
mod tree;
mod triangles;
mod view;
mod volume;

pub use matches::{Found, Matches};
use oriented::OrientedBox;
pub use pick::Unpickable;
pub use query::{Hit, Spatial};
pub use view::{CameraView, Frustum, Ray};
pub(crate) use volume::Pose;
pub use volume::{Bounds, Volume};
