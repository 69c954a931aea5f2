//! Games' own data: components on entities, and resources and events beside them.

mod bundle;
mod column;
mod copy;
mod event;
mod lent;
pub(crate) mod names;
mod packing;
mod presence;
mod resource;
mod shared;
mod table;
mod values;

pub use bundle::{Bundle, Component};
pub(crate) use bundle::{Target, Targets};
pub(crate) use column::{AnyColumn, AnyPage, Column, Fate};
pub(crate) use copy::ColumnCopy;
pub(crate) use event::{Channels, Delivery, Occasion};
pub use event::{Event, Sent, Subscription};
pub use lent::Mut;
pub(crate) use names::{intern, plain_name, short_name};
pub(crate) use packing::{Demand, Packing};
pub(crate) use presence::{Presence, PresencePage};
pub(crate) use resource::{ResourceSlot, Resources};
pub(crate) use shared::{SharedPage, SharedValues, may_be_shared};
pub(crate) use table::{Components, TypeTable};
pub use tierra_derive::{Component, Event, Resource};
pub(crate) use values::{PageMatches, PageReader, PageWriter, TableWriter, Values, Writer};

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
