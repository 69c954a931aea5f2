//! Plain functions that a frame runs side by side, as far as what they ask for allows.

mod function;
mod param;
mod phase;
mod schedule;
mod stage;

pub use function::{IntoSystem, System};
pub use param::{Confirmed, Events, Res, ResMut, SystemParam};
pub use phase::Phase;
pub(crate) use schedule::Schedule;
pub use schedule::{SystemError, SystemId};
