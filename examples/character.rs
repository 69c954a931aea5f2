//! A character that stands, walks and runs round a ring, waves with its upper body as it goes, plants
//! its feet on a mound, and keeps looking at a ball.

use std::error::Error;

use tierra::{Easing, Environment, Ik, Inspector, OrbitCamera, prelude::*};

const RING_RADIUS: f32 = 2.0;
const SECONDS_BETWEEN_WAVES: f32 = 3.0;

/// Each gait lies at the speed that its feet match.
const ANIMATOR: &str = r#"(
    parameters: [Number("speed", 0.0), Trigger("greet")],
    layers: [
        (name: "legs", states: [
            (name: "moving", motion: Line("speed", [(0.0, "idle"), (1.0, "walk"), (3.0, "run")])),
        ]),
        (name: "arms", mask: ["chest"], states: [
            (name: "free", motion: Empty, transitions: [(to: "waving", when: [On("greet")], fade: 0.3)]),
            (name: "waving", motion: Once("wave"), transitions: [(to: "free", exit: 0.8, fade: 0.3)]),
        ]),
    ],
)"#;

#[derive(Component)]
struct Ground;

fn main() -> Result<(), Box<dyn Error>> {
    let (mut world, model) = (World::new(), tierra::assets::character());
    let (ball, camera) = stage(&mut world)?;
    let animator =
        world.add_animator("hero", &AnimatorGraph::from_ron(ANIMATOR)?, model.prefab())?;
    let (speed, greet) = (animator.number("speed")?, animator.trigger("greet")?);
    let hero = world.spawn_prefab(model.prefab(), animator.start())?;

    let joint = |name| world.find_descendant(hero, name).ok_or("the character lacks a joint");
    let (head, feet) = (joint("head")?, [joint("foot_l")?, joint("foot_r")?]);
    world.set_ik(head, Ik::look_at(ball, Vec3::Z, 1.3))?;
    world.add_system(Phase::AfterAnimations, move |world: &mut World| {
        let planted = world.plant_feet(&feet, 0.5, |world, it| world.get::<Ground>(it).is_some());
        planted.unwrap_or_else(|error| world.refuse("the hero's feet", error));
    })?;

    let (mut angle, mut before, mut next_wave) = (0.0, 0.0, 1.0);
    let app = App::new(world).with_plugin(OrbitCamera::new(camera, Vec3::Y));
    let app = app.with_plugin(Inspector::new().with_open(false)).on_update(move |app| {
        let now = app.elapsed.as_secs_f32();
        let pace = 1.5 - 1.5 * (now * 0.6).cos();
        angle += pace * (now - std::mem::replace(&mut before, now)) / RING_RADIUS;
        let facing = Quat::from_rotation_y(angle);
        let place = Transform::from_translation(facing * Vec3::NEG_X * RING_RADIUS);
        app.world.set_transform(hero, place.with_rotation(facing))?;

        let animated = app.world.get_mut::<Animated>(hero).ok_or("the hero is gone")?;
        animated.set(speed, pace);
        if now >= next_wave {
            animated.fire(greet);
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
    world.spawn((ground, slab.with_tint(Color::srgb8(140, 156, 104)).without_shadow(), Ground))?;
    let sun = Transform::from_xyz(1.0, 3.0, 2.0).looking_at(Vec3::ZERO, Vec3::Y);
    world.spawn((sun, Light::directional(3.0).with_shadows()))?;

    let sphere = Graphic::new(world.assets_mut().insert("sphere", Mesh::sphere(16)));
    let mound = Transform::from_xyz(-2.6, 0.0, 0.0).with_scale(Vec3::new(1.6, 0.7, 3.0));
    world.spawn((mound, sphere.with_tint(Color::srgb8(150, 130, 96)), Ground))?;
    let place = Transform::from_xyz(0.0, 0.6, 0.0).with_scale(Vec3::splat(0.3));
    let ball = world.spawn((place, sphere.with_tint(Color::srgb8(230, 70, 50))))?;
    let bob = Tween::new("Transform.translation.y", 2.6, 2.0).easing(Easing::SINE.in_out());
    world.play(ball, Playback::from(bob).looping(LoopMode::Yoyo))?;

    let day = Environment::default();
    let day = day.with_fog(day.fog_color, 0.015).with_shadow_distance(25.0);
    Ok((ball, world.spawn((Transform::from_xyz(0.0, 2.2, 5.4), Camera::default(), day))?))
}
