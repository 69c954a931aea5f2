use fearless_simd::Level;
use tierra_core::World;

use super::cull::Viewpoint;

/// What differs from the frame before, for every chunk alike.
pub(super) struct Frame<'a> {
    pub world: &'a World,
    pub number: u64,
    pub simd: Level,
    /// Each viewpoint, and whether it has changed.
    pub views: &'a [(Viewpoint, bool)],
    pub assets_changed: bool,
    /// The drawn revision of the frame before, if it is no longer the world's.
    pub moved_since: Option<u64>,
}
