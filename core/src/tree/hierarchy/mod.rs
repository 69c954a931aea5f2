//! The tree: ids and links, which are state, kept in step with the storage, which is derived.
//!
//! [`Hierarchy`] is all that the other layers see. It owns the parts in the first group of modules,
//! which know nothing of it, and the second group holds its methods by subject. [`Roots`] follows it
//! from outside.

mod cascade;
mod compact;
mod error;
mod interpolation;

mod layout;
mod links;

mod place;
mod visibility;

mod attached;
mod batch;
mod check;
mod despawn;
mod drawn;
mod evaluate;
mod hiding;
mod setters;
mod sharing;
mod state;
mod tree;

mod roots;

pub(crate) use batch::MOST_PLANTED_NODES;
pub use error::EntityError;
pub(crate) use evaluate::JointPoser;
pub(crate) use links::LinkTable;
pub(crate) use roots::Roots;
pub(crate) use tree::Hierarchy;

pub(crate) use super::node::{Links, NONE, Name, NodeState, RigNode, is_same};
