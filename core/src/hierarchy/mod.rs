//! The tree: ids and links, which are state, kept in step with the storage, which is derived.

mod cascade;
mod compact;
mod drawn;
mod error;
mod evaluate;
mod links;
mod place;
mod state;
mod tree;
mod visibility;

pub use error::EntityError;
pub(crate) use evaluate::JointPoser;
pub(crate) use links::{LinkTable, Links, NONE};
pub(crate) use state::NodeState;
pub(crate) use tree::{Hierarchy, Joint};
