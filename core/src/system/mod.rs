//! Plain functions that a frame runs side by side, as far as what they ask for allows.

mod custom;
mod function;
mod param;
mod phase;
mod schedule;
mod stage;

pub use custom::{CustomParam, Reads};
pub use function::{IntoSystem, System};
pub use param::{Confirmed, Events, Res, ResMut, SystemParam};
pub use phase::{CustomPhase, Phase, Place};
pub(crate) use schedule::Schedule;
pub use schedule::{SystemError, SystemId};
