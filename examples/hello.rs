//! A spinning parent, and a child that it carries around.

use tierra::{OrbitCamera, prelude::*};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut world = World::new();
    let cube = Graphic::new(world.assets_mut().insert("cube", Mesh::cube()));
    let parent = world.spawn(cube.with_tint(Color::srgb8(230, 120, 40)))?;
    let beside = Transform::from_xyz(2.0, 0.0, 0.0).with_scale(Vec3::splat(0.4));
    world.spawn_child(parent, (beside, cube.with_tint(Color::srgb8(60, 140, 230))))?;

    let floor = Transform::from_xyz(0.0, -0.7, 0.0).with_scale(Vec3::new(500.0, 0.1, 500.0));
    world.spawn((floor, cube.with_tint(Color::srgb8(150, 140, 120))))?;
    let sun = Transform::from_xyz(-1.0, 3.0, 2.0).looking_at(Vec3::ZERO, Vec3::Y);
    world.spawn((sun, Light::directional(3.0).with_shadows()))?;
    let camera = world.spawn((Transform::from_xyz(2.5, 1.6, 4.0), Camera::default()))?;

    let app = App::new(world).with_plugin(OrbitCamera::new(camera, Vec3::ZERO));
    let app = app.on_update(move |app| {
        let turn = Quat::from_rotation_y(app.elapsed.as_secs_f32());
        Ok(app.world.set_rotation(parent, turn)?)
    });
    Ok(app.run()?)
}
