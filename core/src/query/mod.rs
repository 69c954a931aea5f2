//! Typed views of the entities that have certain components, in the order of their indices.

mod access;
mod components;
mod data;
mod filter;
mod iter;
mod lender;
mod relations;
mod transforms;
mod view;

pub(crate) use access::{Data, Declared};
pub use components::Mut;
pub use data::{QueryData, ReadOnly};
pub use filter::{Changed, QueryFilter, With, Without};
pub(crate) use lender::{Lender, Loans, Watched};
pub use relations::{Child, Children, Parent};
pub use transforms::{TransformMut, WorldTransform};
pub use view::{Query, QueryError};

/// Implements something for tuples of up to eight.
macro_rules! for_tuples {
    ($implement:ident) => {
        $implement!();
        $implement!(A 0);
        $implement!(A 0, B 1);
        $implement!(A 0, B 1, C 2);
        $implement!(A 0, B 1, C 2, D 3);
        $implement!(A 0, B 1, C 2, D 3, E 4);
        $implement!(A 0, B 1, C 2, D 3, E 4, F 5);
        $implement!(A 0, B 1, C 2, D 3, E 4, F 5, G 6);
        $implement!(A 0, B 1, C 2, D 3, E 4, F 5, G 6, H 7);
    };
}
pub(crate) use for_tuples;
