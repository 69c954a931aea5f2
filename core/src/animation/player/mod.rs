//! Starts, steers and advances playbacks, and writes the tracks that are not part of a pose.
//!
//! `context` has the [`Player`], and most other files hold its methods on one subject.

mod alone;
mod assign;
mod authored;
mod checks;
mod context;
mod control;
mod cross_fade;
mod error;
mod events;
mod ik;
mod joints;
mod jumps;
mod launch;
mod leftover;
mod material;
mod material_field;
mod own_writes;
mod pass;
mod playback;
mod progress;
mod quiet;
mod relinking;
mod resolved;
mod returning;
mod root_motion;
mod schedule;
mod solving;
mod start;
mod steer;
mod steering;
mod targets;
mod writes;

pub(crate) use alone::Heard;
pub(crate) use context::{Player, PlayerState};
pub use error::PlayError;
pub(crate) use events::Notification;
pub use events::{MarkerReached, PlaybackEnded, PlaybackWrapped, RootMoved};
pub(crate) use ik::arc;
pub(crate) use leftover::{Leftovers, Returning};
pub(crate) use material::MaterialValues;
pub use playback::{AttachedClips, Playback, PlaybackId, PlaybackStatus};
pub use steering::{LayerProgress, Steering};
