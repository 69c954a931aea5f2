//! The scenery and the camera. All of it is cosmetic, so a match is the same with or without it.

use tierra::{CameraView, Environment, Image, Pixels, Texture, prelude::*};

use crate::{
    Result,
    state::{STEP, Team},
};

const FIELD_METRES: f32 = 4000.0;
const TURF_METRES: f32 = 40.0;
const TURF_TEXELS: u32 = 32;

/// A camera that looks down on a point of the field.
pub struct View {
    camera: Entity,
    focus: Vec3,
    yaw: f32,
    distance: f32,
}

impl View {
    /// Builds the scenery, and looks at it from behind `team`.
    pub fn new(world: &mut World, team: Team) -> Result<View> {
        world.set_timing(Timing::lockstep(STEP).interpolated())?;
        add_ground(world)?;
        let sun = Transform::from_xyz(-3.0, 4.0, 2.0).looking_at(Vec3::ZERO, Vec3::Y);
        let light = Light::directional(3.2).with_color(Color::srgb8(255, 240, 215));
        world.spawn_cosmetic(None, (sun, light.with_shadows()))?;

        let lens = Camera::default().with_range(1.0, FIELD_METRES);
        let haze = Environment::default().with_fog(Color::srgb8(190, 205, 220), 0.002);
        let camera = world.spawn_cosmetic(None, (lens, haze.with_shadow_distance(160.0)))?;
        let yaw = team.forward().z.acos() + 3.8;
        Ok(View { camera, focus: team.forward() * -8.0, yaw, distance: 42.0 })
    }

    /// W, A, S and D slide it, Q and E turn it, and the wheel moves it nearer.
    pub fn steer(&mut self, app: &mut AppContext<'_>) -> Result {
        let (input, dt) = (app.input, app.delta.as_secs_f32().min(0.25));
        self.yaw += input.axis(Key::KeyE, Key::KeyQ) * 1.5 * dt;
        self.distance = (self.distance * 0.88f32.powf(input.scroll().y)).clamp(6.0, 600.0);
        let turn = Quat::from_rotation_y(self.yaw);
        let slide =
            Vec3::new(input.axis(Key::KeyA, Key::KeyD), 0.0, input.axis(Key::KeyW, Key::KeyS));
        self.focus += turn * slide * self.distance * dt;
        let eye = self.focus + turn * Vec3::new(0.0, 0.5, 0.87) * self.distance;
        let aimed = Transform::from_translation(eye).looking_at(self.focus, Vec3::Y);
        Ok(app.world.set_transform(self.camera, aimed)?)
    }

    pub fn on_screen(&self, app: &AppContext<'_>) -> Option<CameraView> {
        app.world.camera_view(self.camera, Vec2::from(app.size.map(|side| side as f32)))
    }
}

fn add_ground(world: &mut World) -> Result {
    let mut random = Random::new(3);
    let texels = (0..TURF_TEXELS * TURF_TEXELS).flat_map(|_| {
        let dry = random.below(16) as u8;
        [88 + dry, 116 + dry / 2, 62, 255]
    });
    let turf = Image::new(TURF_TEXELS, TURF_TEXELS, Pixels::Rgba8(texels.collect()))?;
    let assets = world.assets_mut();
    let mut turf = Texture::new(assets.insert("turf", turf));
    turf.scale = Vec2::splat(FIELD_METRES / TURF_METRES);
    let turf = Material::new(Color::WHITE).with_texture(turf).with_roughness(1.0);
    let (turf, plane) = (assets.insert("turf", turf), assets.insert("plane", Mesh::plane()));
    let ground = Graphic::new(plane).with_material(turf).without_shadow();
    world.spawn_cosmetic(None, (Transform::from_scale(Vec3::splat(FIELD_METRES)), ground))?;
    Ok(())
}
