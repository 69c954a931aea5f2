//! What a simulated entity has that no snapshot holds (cosmetic children, unsaved components and
//! local hiding), kept for as long as a restore or a replay may bring the entity back.
//!
//! While a death waits to be [confirmed](crate::World::confirm), the children live on under a
//! placeholder. Everything else is set aside: it looks despawned, and returns with the same ids.

mod absent;
mod aside;
mod branches;
mod doubles;
mod leaving;
mod placeholder;
mod returning;
mod snapshots;
mod state;
mod step_spawns;

pub(crate) use branches::Kinship;
pub(crate) use snapshots::{LONGEST_ROLLBACK, SnapshotIds};
pub(crate) use state::Absences;
