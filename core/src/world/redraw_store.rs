use crate::base::id::IdSet;

/// The changes of inherited looks that renderers have yet to be told of. All of it is derived data.
#[derive(Default)]
pub(super) struct Redraws {
    /// The world's reader of the journal of appearances, and their column's revision at its last look.
    pub reader: Option<usize>,
    pub seen: u64,
    /// The tops of the subtrees in which every graphic may look otherwise.
    pub tops: IdSet,
    /// The tops of those in which only skins may, since they have other parents.
    pub relinked: IdSet,
    /// Counts the additions to those two.
    pub count: u64,
    pub visited: IdSet,
}
