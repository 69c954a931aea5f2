//! The *shared nodes*: all nodes of a rig but its root.
//!
//! They are the same in every instance of a prefab, so a [`Template`] stores them once. An instance
//! has a run of ids for them, in a page that is lent to that template, and stores only what differs
//! from it. A shared node has no slot in the storage, and no entry in any table.

mod edits;
mod matrices;
mod node;
mod occupancy;
mod page;
mod rest;
mod saved;
mod table;
mod template;

pub(crate) use matrices::JointMatrices;
pub(crate) use node::{Moment, SharedNode};
pub(crate) use occupancy::{Instance, Occupancy};
pub(crate) use page::InstancePage;
pub(crate) use saved::{PageState, SavedPages};
pub(crate) use table::Instances;
pub(crate) use template::{Section, Template, TemplateNode, index_of_node};
