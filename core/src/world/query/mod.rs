//! Typed views of the entities that have certain components, in the order of their indices.

mod access;
mod bytes;
mod components;
mod data;
mod error;
mod filter;
mod iter;
mod lender;
mod listed;
mod loans;
mod relations;
mod transforms;
mod view;

pub(crate) use access::{Data, Declared};

pub use bytes::BytePage;
pub use data::{QueryData, ReadOnly, SliceData};
pub use error::QueryError;
pub use filter::{Added, Changed, QueryFilter, With, Without};
pub(crate) use lender::{Lender, Loans, PresenceChanges, Watched};
pub use relations::{Child, Children, Parent};
pub use transforms::{TransformMut, WorldTransform};
pub use view::Query;
