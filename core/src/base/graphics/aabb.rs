use glam::{Affine3A, Vec3, Vec3A};
use serde::{Deserialize, Serialize};

/// An axis-aligned box.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Aabb {
    /// The least corner.
    pub min: Vec3,
    /// The greatest corner.
    pub max: Vec3,
}

impl Aabb {
    /// The box that holds nothing. Its union with any box is that box.
    pub const EMPTY: Self = Self { min: Vec3::INFINITY, max: Vec3::NEG_INFINITY };

    /// The smallest box that holds all the points.
    pub fn from_points(points: impl IntoIterator<Item = Vec3>) -> Self {
        points.into_iter().fold(Self::EMPTY, Self::including)
    }

    /// Whether the box holds no point at all. A box around a single point is not empty.
    pub fn is_empty(self) -> bool {
        self.min.cmpgt(self.max).any()
    }

    /// Whether `point` is inside the box or on its surface.
    pub fn contains(self, point: Vec3) -> bool {
        self.min.cmple(point).all() && point.cmple(self.max).all()
    }

    /// The middle of a box that is not empty.
    pub fn center(self) -> Vec3 {
        (self.min + self.max) * 0.5
    }

    /// The lengths of the sides of a box that is not empty.
    pub fn size(self) -> Vec3 {
        self.max - self.min
    }

    /// The smallest box that holds this one and `point`.
    #[must_use]
    pub fn including(self, point: Vec3) -> Self {
        Self { min: self.min.min(point), max: self.max.max(point) }
    }

    /// The smallest box that holds both.
    #[must_use]
    pub fn union(self, other: Self) -> Self {
        Self { min: self.min.min(other.min), max: self.max.max(other.max) }
    }

    /// This box with every face moved outwards by `margin`.
    #[must_use]
    pub fn grown(self, margin: Vec3) -> Self {
        Self { min: self.min - margin, max: self.max + margin }
    }

    /// The smallest box that holds this one after `transform`.
    #[must_use]
    #[inline]
    pub fn transformed(self, transform: &Affine3A) -> Self {
        if self.is_empty() {
            return Self::EMPTY;
        }
        let center = transform.transform_point3a(self.center().into());
        let half = transform.matrix3.abs() * Vec3A::from(self.size() * 0.5);
        Self { min: (center - half).into(), max: (center + half).into() }
    }
}
