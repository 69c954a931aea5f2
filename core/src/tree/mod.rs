//! The tree of entities: their links, and the storage and propagation of their transforms.

// Each module uses only those listed before it.
mod node;

pub(crate) mod shape;
pub(crate) mod storage;

pub(crate) mod instances;

pub(crate) mod hierarchy;
