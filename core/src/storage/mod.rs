//! Transforms in depth-sorted pages, and the jobs that sweep them.
//!
//! Where a node is stored is derived data: nothing here can be seen in a result. Two rules hold for
//! every node that is not staged, and `docs/architecture.md` explains them:
//!
//! 1. Its parent is in an earlier slot of the same page, or in a page of a lower tier.
//! 2. If its stored world matrix is out of date, it or one of its ancestors is marked dirty.

mod address;
mod dormant;
mod drawn;
mod history;
mod kernel;
mod page;
mod plan;
mod pose;
mod propagate;
mod repack;
mod seating;
mod store;

pub(crate) use address::{Address, SLOTS};
pub(crate) use dormant::Dormancy;
pub(crate) use drawn::{DrawnPages, Start};
pub(crate) use page::{FILL, STAGED};
pub(crate) use pose::{PagePose, Poser};
pub(crate) use propagate::Sweeper;
pub(crate) use repack::Repacker;
pub(crate) use seating::Seats;
pub(crate) use store::{Local, Locals, Store};
