//! Maths, ids, time, and the plain data of assets and graphics. None of it knows of a tree.

// Each module uses only those listed before it.
pub mod math;

pub(crate) mod id;
pub(crate) mod interner;

pub(crate) mod asset;
pub mod time;

pub(crate) mod graphics;
pub(crate) mod later_field;
