//! Checks, runs, saves and loads bindings, and tests the overlaps that they watch.

mod animate;
mod answers;
mod check;
mod completions;
mod effect;
mod error;
mod fire;
mod listeners;
mod names;
mod overlaps;
mod queue;
mod subjects;
mod text;
mod value;

use tierra_core::World;

pub(crate) use answers::forget_answers;
pub(crate) use check::{bind, bind_node};
pub(crate) use completions::{drop_stopped_completions, raise_completions};
pub use error::ActionError;
pub(crate) use fire::{fire, raise, raise_if_bound, server_of};
pub(crate) use listeners::listens_to_pointer;
pub(crate) use overlaps::{Watchers, test_overlaps};
pub(crate) use queue::LastPointer;
pub(crate) use text::{bind_node_ron, bind_ron, bindings_to_ron};

use crate::scratch::add_scratch;

pub(crate) fn add_scratch_resources(world: &mut World) {
    add_scratch::<answers::Answers>(world);
    add_scratch::<completions::Scratch>(world);
    add_scratch::<listeners::Listeners>(world);
    add_scratch::<overlaps::Scratch>(world);
    add_scratch::<queue::LastPointer>(world);
    add_scratch::<queue::Queue>(world);
    add_scratch::<queue::Run>(world);
    add_scratch::<subjects::Lookups>(world);
}
