//! What all pages' jobs read in one frame.

use tierra_core::{World, drawing::DrawnChanges};

use super::guests::Guests;
use crate::{catalog::Catalog, sight::Sight};

pub(super) struct Frame<'a> {
    pub world: &'a World,
    pub number: u64,
    pub changes: &'a DrawnChanges,
    pub catalog: &'a Catalog,
    pub guests: &'a Guests,
    /// One for each camera.
    pub sights: &'a [Sight],
    pub sights_changed: bool,
    /// Some entity's shader values may have.
    pub values_changed: bool,
}
