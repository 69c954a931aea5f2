//! Plain functions that a frame runs side by side, as far as what they ask for allows.

mod custom;
mod error;
mod function;
mod local;
mod local_value;
mod manage;
pub(crate) mod param;
mod phase;
mod presence;
mod schedule;
mod stage;
mod state;
mod systems;
mod task;

pub use custom::{CustomParam, Reads};
pub use error::{SystemError, SystemId};
pub use function::{IntoSystem, RunCondition, System};
pub use local::Local;
pub use param::{Confirmed, Events, Removed, Res, ResMut, SystemParam};
pub use phase::{CustomPhase, Phase, Place};
pub(crate) use schedule::Schedule;
pub(crate) use state::{BySystem, Claim, LOCALS, Locals, Purpose, SwitchedOff, UnseenChanges};
pub(crate) use systems::Systems;
pub use tierra_derive::SystemParam;
