use crate::{
    base::id::{IdSet, Kind},
    tree::storage::{DrawnPages, Start},
};

/// What drawing between the last two steps must know, besides their matrices.
#[derive(Default)]
pub(super) struct Interpolation {
    /// The nodes that have no previous matrix.
    pub new: IdSet,
    /// The nodes whose local transform has jumped.
    pub jumped: IdSet,
    pub drawn: DrawnPages,
}

impl Interpolation {
    pub fn start_of(&self, index: u32) -> Start {
        // Cosmetic entities move by frames and not by steps, so they only ride on their parents.
        if Kind::of(index) == Kind::Cosmetic || self.new.contains(index) {
            Start::New
        } else if self.jumped.contains(index) {
            Start::Jump
        } else {
            Start::Previous
        }
    }
}
