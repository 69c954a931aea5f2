//! The tree of entities: their links, and the storage and propagation of their transforms.

// Each module uses only those listed before it.
pub(crate) mod storage;

pub(crate) mod hierarchy;
