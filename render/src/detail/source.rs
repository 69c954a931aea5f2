//! What is to be simplified.

use std::{hash::BuildHasher, sync::Arc};

use smallvec::SmallVec;
use tierra_core::{
    Geometry,
    glam::{Affine3A, Mat3A},
};

/// Triangles that are placed by a *palette* of matrices.
pub(crate) struct Source {
    pub parts: Vec<SourcePart>,
    /// The palette in the rest pose.
    pub rest: Vec<Affine3A>,
    /// It has no holes cut by a mask, and nothing mirrored, so that a closed shape can stand in for it.
    pub is_solid: bool,
}

pub(crate) struct SourcePart {
    pub geometry: Arc<Geometry>,
    /// The parts of one group have the same material and attributes, and become one geometry.
    pub group: usize,
    /// The palette's entry for the whole part or, if it is skinned, for its joint 0.
    pub first_entry: u32,
    pub skinned: bool,
}

impl Source {
    /// The same for equal sources, for as long as one of them keeps its geometry from being freed.
    pub(super) fn id(&self) -> u64 {
        let parts = self
            .parts
            .iter()
            .map(|it| (Arc::as_ptr(&it.geometry), it.group, it.first_entry, it.skinned));
        let rest = self.rest.iter().map(|matrix| matrix.to_cols_array().map(f32::to_bits));
        let contents = (Vec::from_iter(parts), Vec::from_iter(rest), self.is_solid);
        foldhash::quality::FixedState::default().hash_one(contents)
    }

    /// The matrix that takes a vertex to the rest pose.
    pub(super) fn rest_of(&self, part: &SourcePart, vertex: usize) -> Affine3A {
        let zero = Affine3A { matrix3: Mat3A::ZERO, translation: Default::default() };
        part.pulls(vertex).fold(zero, |sum, (entry, weight)| {
            let own = self.rest[entry as usize];
            Affine3A {
                matrix3: sum.matrix3 + own.matrix3 * weight,
                translation: sum.translation + own.translation * weight,
            }
        })
    }
}

impl SourcePart {
    /// The entries that move a vertex, with their weights.
    pub(super) fn pulls(&self, vertex: usize) -> impl Iterator<Item = (u32, f32)> {
        let joints = self
            .geometry
            .pulls(vertex)
            .take_while(|_| self.skinned)
            .chain((!self.skinned).then_some((0, 1.0)));
        joints.map(|(joint, weight)| (self.first_entry + u32::from(joint), weight))
    }

    /// The strongest four of them, which are all that a level has.
    pub(super) fn strongest_pulls(&self, vertex: usize) -> impl Iterator<Item = (u32, f32)> {
        let (mut pulls, mut total) =
            (SmallVec::<[_; Geometry::MOST_JOINTS]>::from_iter(self.pulls(vertex)), 1.0);
        if pulls.len() > 4 {
            pulls.sort_by(|a, b| b.1.total_cmp(&a.1));
            pulls.truncate(4);
            total = pulls.iter().map(|pull| pull.1).sum();
        }
        pulls.into_iter().map(move |(entry, weight)| (entry, weight / total))
    }
}
