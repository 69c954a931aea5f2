use glam::{Vec3, Vec4};
use serde::{Deserialize, Serialize};

/// A half-line, or a part of one. One with no direction, or that is not finite, hits nothing.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Ray {
    pub(super) origin: Vec3,
    pub(super) direction: Vec3,
    pub(super) reach: f32,
}

impl Ray {
    /// An endless ray. `direction` may have any length.
    pub fn new(origin: Vec3, direction: Vec3) -> Self {
        let direction = direction.as_dvec3().normalize_or_zero().as_vec3();
        Ray { origin, direction, reach: f32::INFINITY }
    }

    /// The ray that ends after this distance.
    #[must_use]
    pub fn with_reach(self, reach: f32) -> Self {
        Ray { reach, ..self }
    }

    /// Where it starts.
    pub fn origin(self) -> Vec3 {
        self.origin
    }

    /// Which way it goes, at unit length.
    pub fn direction(self) -> Vec3 {
        self.direction
    }

    /// How far it goes.
    pub fn reach(self) -> f32 {
        self.reach
    }

    /// The point at this distance from its origin.
    pub fn at(self, distance: f32) -> Vec3 {
        self.origin + self.direction * distance
    }

    /// Where it meets the plane through `point` that `normal` stands on, if it does.
    ///
    /// ```
    /// use tierra_addons::spatial::Ray;
    /// use tierra_core::glam::Vec3;
    ///
    /// let down = Ray::new(Vec3::new(3.0, 2.0, 0.0), Vec3::NEG_Y);
    /// assert_eq!(down.meet_plane(Vec3::ZERO, Vec3::Y), Some(Vec3::X * 3.0));
    /// assert_eq!(down.meet_plane(Vec3::Y * 5.0, Vec3::Y), None);
    /// assert_eq!(down.meet_plane(Vec3::ZERO, Vec3::X), None);
    /// ```
    pub fn meet_plane(self, point: Vec3, normal: Vec3) -> Option<Vec3> {
        let distance = (point - self.origin).dot(normal) / self.direction.dot(normal);
        (distance.is_finite() && (0.0..=self.reach).contains(&distance)).then(|| self.at(distance))
    }

    pub(super) fn is_valid(self) -> bool {
        self.origin.is_finite() && self.direction != Vec3::ZERO
    }
}

/// The space between six planes, such as what a camera sees through a rectangle of the screen.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Frustum {
    pub(super) planes: [Vec4; 6],
}

impl Frustum {
    /// The points `p` for which `plane.dot(p.extend(1.0))` is negative for none of the planes.
    pub fn from_planes(planes: [Vec4; 6]) -> Self {
        Frustum { planes }
    }

    /// Moves the far side of a camera's frustum to `point`.
    pub(super) fn ending_at(mut self, point: Vec3) -> Self {
        self.planes[5].w = -self.planes[5].truncate().dot(point);
        self
    }

    /// Whether `point` is inside or on a side.
    pub fn contains(&self, point: Vec3) -> bool {
        self.planes.iter().all(|plane| plane.truncate().dot(point) + plane.w >= 0.0)
    }
}
