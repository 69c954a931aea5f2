//! What a renderer reads from a world: what to draw where, and whether that has changed.
//!
//! ```
//! use tierra_core::{Transform, World, drawing::Drawn};
//!
//! let mut world = World::new();
//! let rock = world.spawn(Transform::IDENTITY)?;
//! world.propagate();
//! let uploaded = Drawn::of(&world).revision();
//! assert!(!Drawn::of(&world).changed_since(rock, uploaded));
//!
//! world.set_transform(rock, Transform::from_xyz(1.0, 0.0, 0.0))?;
//! world.propagate();
//! assert!(Drawn::of(&world).changed_since(rock, uploaded));
//! # Ok::<(), tierra_core::EntityError>(())
//! ```

mod changes;
mod rig;
mod view;

pub use changes::DrawnChanges;
pub use rig::{DrawnRig, OwnNode, OwnNodes};
pub use view::{Chunk, Drawn, DrawnGroup};

pub use crate::{
    animation::for_drawing::{
        Channel, ClipTiming, ClipWeight, Interpolation, PlayingClip, PoseKey, PoseTrack, sync_spans,
    },
    world::identity::WorldId,
};
