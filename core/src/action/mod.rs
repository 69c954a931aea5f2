//! Checks, runs, saves and loads bindings, and tests the overlaps that they watch.

mod animate;
mod check;
mod effect;
mod error;
mod fire;
mod listeners;
mod names;
mod overlaps;
mod subjects;
mod text;
mod value;

pub use error::ActionError;
pub(crate) use fire::LastPointer;
pub(crate) use overlaps::Watchers;
