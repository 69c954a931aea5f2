//! Transforms in depth-sorted pages, and the jobs that sweep them.
//!
//! Where a node is stored is derived data: nothing here can be seen in a result. A new node is
//! *staged*: it waits in an unordered page until the next sweep gives it a place. A reparented one is
//! *displaced*, and is staged with its subtree just before that. Two rules hold for every other node,
//! and `docs/architecture.md` explains them:
//!
//! 1. Its parent is in an earlier slot of the same page, or in a page of a lower tier.
//! 2. If its stored world matrix is out of date, it or one of its ancestors is marked dirty.

mod address;
mod bed;
mod check;
mod drawn;
mod history;
mod joints;
mod kernel;

mod page;
mod plan;
mod planting;
mod pose;
mod propagate;
mod repack;
mod store;

pub(crate) use address::{Address, SLOTS};
pub(crate) use bed::Filling;
pub use check::{Invariant, InvariantError};
pub(crate) use drawn::{DrawnPages, Start};
pub(crate) use joints::JointSlots;
pub(crate) use page::{FILL, LocalBlock, STAGED, WorldBlock, read_lane, write_lane};
pub(crate) use pose::{PagePose, Poser};
pub(crate) use propagate::Sweeper;
pub(crate) use repack::Repacker;
pub(crate) use store::{Bed, Local, Locals, Store};
