//! What an add-on needs beyond a game's API: [installing](Addon), [hooks](Hook), readers of
//! [changes](ChangeReader), and containers that go by entity index.
//!
//! `docs/add-ons.md` is the guide.

mod changes;
mod components;
mod install;
mod live_prefab;
mod motion;
mod steering;

pub use changes::{ChangeReader, Changes};
pub use components::Components;
pub use install::{Addon, AddonError, InstallResult};
pub use live_prefab::LivePrefab;
pub use motion::MotionReader;
#[doc(hidden)]
pub use {install::EveryWorld, inventory::submit};

pub use crate::{
    animation::for_addons::{LayerProgress, Steering},
    base::{
        id::{ID_PAGE, IdSet, IdTable, PageMask, bits},
        math::shared::prefetch,
    },
    world::{Hook, byte_component::ByteComponent, query::BytePage},
};

/// Whether the ids of a page are those of cosmetic entities.
pub fn is_cosmetic_page(page: usize) -> bool {
    crate::base::id::Kind::of_page(page) == crate::base::id::Kind::Cosmetic
}
