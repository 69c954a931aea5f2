//! From the screen into the world.

use glam::{Vec2, Vec3};

use super::{
    Frustum, Ray,
    strokes::{Cone, SLACK_PIXELS},
    volume::Placement,
};
use tierra_core::{Camera, Entity, Layers, LodMetric, Projection, World};

/// A camera as it stands, on a screen: see [`camera_view`](crate::spatial::WorldSpatial::camera_view). Points on the screen are in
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

pub(crate) fn camera_view(world: &World, camera: Entity, screen: Vec2) -> Option<CameraView> {
    let placed = Camera::world_from_view(&Placement::current(world).of(world, camera)?);
    let camera = *world.get::<Camera>(camera)?;
    let frame = [placed.x_axis, placed.y_axis, -placed.z_axis, placed.translation].map(Vec3::from);
    let (origin, size) = (camera.viewport.origin * screen, camera.viewport.size * screen);
    Some(CameraView { camera, frame, origin, size })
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
