//! A character that stands, walks and runs round a ring, waves with its upper body as it goes, and
//! keeps looking at a ball.

use std::error::Error;

use tierra::{Easing, Environment, Ik, OrbitCamera, prelude::*};

const RING_RADIUS: f32 = 2.0;
const SECONDS_BETWEEN_WAVES: f32 = 3.0;

fn main() -> Result<(), Box<dyn Error>> {
    let (mut world, model) = (World::new(), tierra::assets::character());
    let (ball, camera) = stage(&mut world)?;
    let hero = world.spawn_prefab(model.prefab(), Transform::IDENTITY)?;

    // Each clip lies at the speed that its feet match.
    let gaits = [(0.0, model.clip("idle")?), (1.0, model.clip("walk")?), (3.0, model.clip("run")?)];
    let gait = world.play(hero, Playback::blend_space(gaits, 0.0))?;
    let wave = Playback::new(model.clip("wave")?).layer(1).mask(model.prefab().mask("chest")?);
    let wave = wave.cross_fade(0.3).fade_out(0.3);
    let head = world.find_descendant(hero, "head").ok_or("the character has no head")?;
    world.set_ik(head, Ik::look_at(ball, Vec3::Z, 1.3))?;

    let (mut angle, mut before, mut next_wave) = (0.0, 0.0, 1.0);
    let app = App::new(world).with_plugin(OrbitCamera::new(camera, Vec3::Y));
    let app = app.on_update(move |app| {
        let now = app.elapsed.as_secs_f32();
        let speed = 1.5 - 1.5 * (now * 0.6).cos();
        app.world.set_blend_position(gait, speed)?;
        angle += speed * (now - std::mem::replace(&mut before, now)) / RING_RADIUS;
        let facing = Quat::from_rotation_y(angle);
        let place = Transform::from_translation(facing * Vec3::NEG_X * RING_RADIUS);
        app.world.set_transform(hero, place.with_rotation(facing))?;
        if now >= next_wave {
            app.world.play(hero, wave.clone())?;
            next_wave = now + SECONDS_BETWEEN_WAVES;
        }
        Ok(())
    });
    Ok(app.run()?)
}

/// Adds the ground and the sun, and returns the ball and the camera.
fn stage(world: &mut World) -> Result<(Entity, Entity), Box<dyn Error>> {
    let slab = Graphic::new(world.assets_mut().insert("cube", Mesh::cube()));
    let ground = Transform::from_xyz(0.0, -0.1, 0.0).with_scale(Vec3::new(500.0, 0.2, 500.0));
    world.spawn((ground, slab.with_tint(Color::srgb8(140, 156, 104)).without_shadow()))?;
    let sun = Transform::from_xyz(1.0, 3.0, 2.0).looking_at(Vec3::ZERO, Vec3::Y);
    world.spawn((sun, Light::directional(3.0).with_shadows()))?;

    let sphere = Graphic::new(world.assets_mut().insert("sphere", Mesh::sphere(16)));
    let place = Transform::from_xyz(0.0, 0.6, 0.0).with_scale(Vec3::splat(0.3));
    let ball = world.spawn((place, sphere.with_tint(Color::srgb8(230, 70, 50))))?;
    let bob = Tween::new("Transform.translation.y", 2.6, 2.0).easing(Easing::SINE.in_out());
    world.play(ball, Playback::from(bob).looping(LoopMode::Yoyo))?;

    let day = Environment::default();
    let day = day.with_fog(day.fog_color, 0.015).with_shadow_distance(25.0);
    Ok((ball, world.spawn((Transform::from_xyz(0.0, 2.2, 5.4), Camera::default(), day))?))
}
