//! From the screen into the world.

use glam::{Affine3A, Vec2, Vec3, Vec4};
use serde::{Deserialize, Serialize};

use super::strokes::{Cone, SLACK_PIXELS};
use crate::{
    graphics::{Camera, Layers, LodMetric, Projection},
    id::Entity,
    world::World,
};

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
    /// use tierra_core::{Ray, glam::Vec3};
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

/// A camera as it stands, on a screen: see [`World::camera_view`]. Points on the screen are in
/// pixels from its top left.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct CameraView {
    camera: Camera,
    /// Its right, up and forward, and its position.
    frame: [Vec3; 4],
    /// The viewport, in pixels.
    origin: Vec2,
    size: Vec2,
}

impl World {
    /// How this entity's [`Camera`] sees a screen of this size; `None` if it has no camera.
    ///
    /// The camera is where it is drawn, or in a step where it is simulated.
    pub fn camera_view(&self, camera: Entity, screen: Vec2) -> Option<CameraView> {
        let world: Affine3A = Camera::world_from_view(&self.placement().of(self, camera)?);
        let camera = *self.get::<Camera>(camera)?;
        let frame = [world.x_axis, world.y_axis, -world.z_axis, world.translation].map(Vec3::from);
        let (origin, size) = (camera.viewport.origin * screen, camera.viewport.size * screen);
        Some(CameraView { camera, frame, origin, size })
    }
}

impl CameraView {
    /// Whether `point` is in the camera's viewport.
    pub fn contains(&self, point: Vec2) -> bool {
        self.origin.cmple(point).all() && point.cmplt(self.origin + self.size).all()
    }

    /// The layers that the camera draws.
    pub fn layers(&self) -> Layers {
        self.camera.layers
    }

    /// The ray through `point`, from the near plane to the far one.
    pub fn ray(&self, point: Vec2) -> Ray {
        let (Camera { near, far, .. }, [right, up, forward, eye]) = (self.camera, self.frame);
        let offset = self.offset(point);
        let aside = right * offset.x + up * offset.y;
        let (start, along) = match self.camera.projection {
            Projection::Perspective => (eye, forward + aside),
            Projection::Orthographic => (eye + aside, forward),
        };
        Ray::new(start + along * near, along).with_reach((far - near) * along.length())
    }

    /// What is seen through the rectangle with these opposite corners, for selecting by dragging.
    pub fn frustum(&self, corner: Vec2, opposite: Vec2) -> Frustum {
        let (Camera { near, far, .. }, [right, up, forward, eye]) = (self.camera, self.frame);
        let (a, b) = (self.offset(corner), self.offset(opposite));
        let (low, high) = (a.min(b), a.max(b));
        let plane = |normal: Vec3, from_eye: f32| normal.extend(-from_eye - normal.dot(eye));
        let side = |axis: Vec3, edge: f32| match self.camera.projection {
            Projection::Perspective => plane(axis - forward * edge, 0.0),
            Projection::Orthographic => plane(axis, edge),
        };
        Frustum::from_planes([
            side(right, low.x),
            side(-right, -high.x),
            side(up, low.y),
            side(-up, -high.y),
            plane(forward, near),
            plane(-forward, -far),
        ])
    }

    /// Where a point of the world is on the screen; `None` if it is behind the camera.
    pub fn project(&self, point: Vec3) -> Option<Vec2> {
        let [right, up, forward, eye] = self.frame;
        let depth = match self.camera.projection {
            Projection::Perspective => forward.dot(point - eye),
            Projection::Orthographic => 1.0,
        };
        let offset = Vec2::new(right.dot(point - eye), -up.dot(point - eye)) / depth;
        (depth > 0.0).then(|| self.origin + self.size * 0.5 + offset / self.units_per_pixel())
    }

    pub(super) fn forward(&self) -> Vec3 {
        self.frame[2]
    }

    /// The ray through `point`, as wide as a pointer's slack.
    pub(super) fn cone(&self, point: Vec2) -> Cone {
        let (ray, slack) = (self.ray(point), SLACK_PIXELS * self.units_per_pixel());
        match self.camera.projection {
            Projection::Perspective => {
                let spread = slack * self.forward().dot(ray.direction);
                Cone { ray, radius: slack * self.camera.near, spread }
            }
            Projection::Orthographic => Cone { ray, radius: slack, spread: 0.0 },
        }
    }

    /// What the thresholds of a mesh within this sphere are compared with.
    pub(super) fn lod_measure(&self, metric: LodMetric, center: Vec3, radius: f32) -> f32 {
        let distance = center.distance(self.frame[3]);
        let pixels = match (metric, self.camera.projection) {
            (LodMetric::Distance, _) => return distance,
            (_, Projection::Perspective) => radius / distance / self.units_per_pixel(),
            (_, Projection::Orthographic) => radius / self.units_per_pixel(),
        };
        std::f32::consts::PI * pixels * pixels / (self.size.x * self.size.y)
    }

    /// How far right of and above the view's middle a point is; in perspective, at a depth of 1.
    fn offset(&self, point: Vec2) -> Vec2 {
        (point - self.origin - self.size * 0.5) * Vec2::new(1.0, -1.0) * self.units_per_pixel()
    }

    fn units_per_pixel(&self) -> f32 {
        let height = match self.camera.projection {
            Projection::Perspective => 2.0 * libm::tanf(self.camera.vertical_fov * 0.5),
            Projection::Orthographic => self.camera.height,
        };
        height / self.size.y
    }
}
