use glam::{Affine3A, Mat4, Vec3, Vec4};
use serde::{Deserialize, Serialize};

use super::{Image, Layers, Rect};
use crate::{Component, Handle};

/// How a [`Camera`] flattens the world.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Projection {
    /// Far things look smaller. Uses [`Camera::vertical_fov`].
    Perspective,
    /// Size does not depend on distance. Uses [`Camera::height`].
    Orthographic,
}

/// The component that views the world along its entity's −Z, with +Y up.
///
/// The entity's scale is ignored, and the view is as wide as the viewport's shape makes it.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Camera {
    /// Perspective or orthographic.
    pub projection: Projection,
    /// A perspective view's angle from top to bottom, in radians.
    pub vertical_fov: f32,
    /// An orthographic view's extent from top to bottom, in world units.
    pub height: f32,
    /// The least distance that is drawn. In perspective it must be above 0.
    pub near: f32,
    /// The greatest distance that is drawn. In perspective it may be infinite.
    pub far: f32,
    /// Whether the camera draws. Cameras that come with a model start inactive.
    pub active: bool,
    /// The part of the target that it fills.
    pub viewport: Rect,
    /// It draws the graphics that are on any of these layers.
    pub layers: Layers,
    /// Cameras with the same target draw from the lowest order to the highest.
    pub order: i32,
    /// An image of [`Pixels::Rendered`](super::Pixels::Rendered) to draw into, in place of the
    /// screen. Such cameras draw first.
    pub target: Option<Handle<Image>>,
}

impl Component for Camera {}

impl Default for Camera {
    fn default() -> Self {
        Self::perspective(std::f32::consts::FRAC_PI_4)
    }
}

impl Camera {
    /// A camera that sees this angle, in radians, from a distance of 0.1 onwards.
    pub fn perspective(vertical_fov: f32) -> Self {
        Self {
            projection: Projection::Perspective,
            vertical_fov,
            height: 2.0,
            near: 0.1,
            far: f32::INFINITY,
            active: true,
            viewport: Rect::FULL,
            layers: Layers::ALL,
            order: 0,
            target: None,
        }
    }

    /// A camera that sees `height` world units, up to 1,000 in front of and behind itself.
    pub fn orthographic(height: f32) -> Self {
        let flat = Self { projection: Projection::Orthographic, height, ..Self::default() };
        flat.with_range(-1000.0, 1000.0)
    }

    /// Sets [`Camera::near`] and [`Camera::far`].
    #[must_use]
    pub fn with_range(self, near: f32, far: f32) -> Self {
        Self { near, far, ..self }
    }

    /// Sets [`Camera::viewport`].
    #[must_use]
    pub fn with_viewport(self, viewport: Rect) -> Self {
        Self { viewport, ..self }
    }

    /// Sets [`Camera::layers`].
    #[must_use]
    pub fn with_layers(self, layers: Layers) -> Self {
        Self { layers, ..self }
    }

    /// Sets [`Camera::order`].
    #[must_use]
    pub fn with_order(self, order: i32) -> Self {
        Self { order, ..self }
    }

    /// Sets [`Camera::target`].
    #[must_use]
    pub fn with_target(self, target: Handle<Image>) -> Self {
        Self { target: Some(target), ..self }
    }

    /// Takes view space to clip space, for a viewport `aspect` times as wide as it is high.
    ///
    /// Depth is reversed, from 1 at the near plane to 0 at the far one, which keeps floating-point
    /// depth precise at any distance.
    pub fn clip_from_view(&self, aspect: f32) -> Mat4 {
        let (near, far) = (self.near, self.far);
        let (scale, z_axis, w_axis) = match self.projection {
            Projection::Perspective => {
                let slope = near / (far - near);
                let scale = 1.0 / libm::tanf(self.vertical_fov * 0.5);
                (scale, Vec4::new(0.0, 0.0, slope, -1.0), Vec4::Z * (near * (1.0 + slope)))
            }
            Projection::Orthographic => {
                let slope = 1.0 / (far - near);
                (2.0 / self.height, Vec4::Z * slope, Vec4::new(0.0, 0.0, far * slope, 1.0))
            }
        };
        Mat4::from_cols(Vec4::X * (scale / aspect), Vec4::Y * scale, z_axis, w_axis)
    }

    /// Takes view space to the world: a camera's world transform without its scale or shear.
    pub fn world_from_view(world: &Affine3A) -> Affine3A {
        let back = Vec3::from(world.z_axis).normalize_or(Vec3::Z);
        let right = Vec3::from(world.y_axis).cross(back).try_normalize();
        let right = right.unwrap_or_else(|| back.any_orthonormal_vector());
        Affine3A::from_cols(right.into(), back.cross(right).into(), back.into(), world.translation)
    }
}
