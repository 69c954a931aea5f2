use std::f32::consts::FRAC_PI_2;

use tierra_core::{
    Entity, Transform,
    glam::{Vec2, Vec3},
};

use tierra_addons::input::{Key, PointerButton};

use super::{AppContext, Plugin, PluginResult};

/// Just short of straight up or down, where "up" has no meaning.
const STEEPEST: f32 = FRAC_PI_2 - 0.01;
/// Radians for a drag of the window's height.
const DRAG_TURN: f32 = 3.0;
/// Radians a second.
const KEY_TURN: f32 = 1.5;
const ZOOM_PER_NOTCH: f32 = 0.88;

/// A plug-in that lets the player circle a camera around a point. The left button or the arrow keys
/// turn it, the right button slides it, and the wheel moves it nearer.
#[derive(Clone, Copy, Debug)]
pub struct OrbitCamera {
    camera: Entity,
    center: Vec3,
}

impl OrbitCamera {
    /// Moves the entity `camera`, from wherever it is, around `center` in its parent's space.
    pub fn new(camera: Entity, center: Vec3) -> Self {
        Self { camera, center }
    }
}

impl Plugin for OrbitCamera {
    fn start(&mut self, app: &mut AppContext<'_>) -> PluginResult {
        let aimed = app.world.transform(self.camera)?.looking_at(self.center, Vec3::Y);
        Ok(app.world.set_transform(self.camera, aimed)?)
    }

    fn update(&mut self, app: &mut AppContext<'_>) -> PluginResult {
        let (input, height) = (app.input, app.size[1].max(1) as f32);
        let keys = Vec2::new(
            input.axis(Key::ArrowRight, Key::ArrowLeft),
            input.axis(Key::ArrowDown, Key::ArrowUp),
        );
        let turn = input.drag(PointerButton::Left) / height * DRAG_TURN
            + keys * KEY_TURN * app.delta.as_secs_f32();
        let (slide, zoom) = (input.drag(PointerButton::Right) / height, input.scroll().y);
        if turn == Vec2::ZERO && slide == Vec2::ZERO && zoom == 0.0 {
            return Ok(());
        }

        let before = app.world.transform(self.camera)?;
        let (back, distance) = (before.translation - self.center).normalize_and_length();
        let yaw = back.x.atan2(back.z) - turn.x;
        let pitch = (back.y.clamp(-1.0, 1.0).asin() + turn.y).clamp(-STEEPEST, STEEPEST);
        let back = Vec3::new(yaw.sin() * pitch.cos(), pitch.sin(), yaw.cos() * pitch.cos());
        let distance = (distance * ZOOM_PER_NOTCH.powf(zoom)).clamp(1e-4, 1e8);
        self.center += before.rotation * Vec3::new(-slide.x, slide.y, 0.0) * distance;
        let moved = Transform::from_translation(self.center + back * distance);
        Ok(app.world.set_transform(self.camera, moved.looking_at(self.center, Vec3::Y))?)
    }
}
