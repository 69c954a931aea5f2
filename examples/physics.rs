//! A wall of bricks, a sweeping arm and a cannon. Space fires, and R rewinds to the start.

use tierra::{
    App, Body, BodyKind, Camera, Collider, ColliderShape, Color, Commands, Contact, Entity, Events,
    Graphic, Key, Light, Mesh, OrbitCamera, Phase, Query, Rapier, Snapshot, Time, Timing,
    Transform, World,
    glam::{Quat, Vec3},
};

type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error>>;
type Part = (Graphic, Collider);

const DYNAMIC: Body = Body::new(BodyKind::Dynamic);

fn main() -> Result {
    let mut world = World::new();
    world.set_timing(Timing::lockstep(Timing::DEFAULT_STEP).max_backlog(Timing::DEFAULT_STEP))?;
    Rapier::install(&mut world, None)?;
    let cube = Graphic::new(world.assets_mut().insert("cube", Mesh::cube()));
    let cube = (cube, Collider::new(ColliderShape::Cuboid { size: Vec3::ONE }));
    let ball = Graphic::new(world.assets_mut().insert("ball", Mesh::sphere(16)));
    let ball = (ball, Collider::new(ColliderShape::Sphere { radius: 0.5 }).with_density(12.0));

    let floor = Transform::from_xyz(0.0, -0.5, 0.0).with_scale(Vec3::new(24.0, 1.0, 24.0));
    add(&mut world, cube, floor, Color::srgb8(150, 160, 150))?;
    add_wall(&mut world, cube)?;
    add_arm(&mut world, cube, ball)?;
    add_pit(&mut world)?;
    fire(&mut world, ball, Vec3::new(-2.0, 2.0, 10.0))?;

    let sun = world.spawn(Transform::from_xyz(-2.0, 3.0, 2.0).looking_at(Vec3::ZERO, Vec3::Y))?;
    world.insert(sun, Light::directional(3.0).with_shadows())?;
    // A cosmetic camera stays where it is when the world rewinds.
    let camera = world.spawn_cosmetic(None, Transform::from_xyz(7.0, 7.0, 14.0))?;
    world.insert(camera, Camera::default())?;

    let mut start = Snapshot::new();
    world.snapshot(&mut start)?;
    let app = App::new(world).with_title("Physics: Space fires, R rewinds");
    let app = app.with_plugin(OrbitCamera::new(camera, Vec3::Y * 2.0)).on_update(move |app| {
        if app.input.pressed(Key::Space) {
            let muzzle = app.world.transform(camera)?.translation - Vec3::Y;
            fire(app.world, ball, muzzle)?;
        }
        if app.input.pressed(Key::KeyR) {
            app.world.restore(&start)?;
        }
        Ok(())
    });
    Ok(app.run()?)
}

fn add(world: &mut World, (graphic, collider): Part, at: Transform, tint: Color) -> Result<Entity> {
    let entity = world.spawn(at)?;
    world.insert(entity, graphic.with_tint(tint))?;
    world.insert(entity, collider)?;
    Ok(entity)
}

fn add_wall(world: &mut World, cube: Part) -> Result {
    for row in 0..10u8 {
        for column in 0..10 - row {
            let x = f32::from(column) + f32::from(row) / 2.0 - 4.5;
            let at = Transform::from_xyz(x * 1.05, 0.3 + f32::from(row) * 0.6, -2.0);
            let tint = Color::srgb8(220, 80 + row * 12, 40 + column % 3 * 15);
            let brick = add(world, cube, at.with_scale(Vec3::new(1.0, 0.6, 0.6)), tint)?;
            world.insert(brick, DYNAMIC)?;
        }
    }
    Ok(())
}

/// One kinematic body, whose colliders are its children.
fn add_arm(world: &mut World, cube: Part, ball: Part) -> Result {
    let arm = world.spawn(Transform::from_xyz(2.0, 0.5, 2.0))?;
    world.insert(arm, Body::new(BodyKind::Kinematic))?;
    let bar = (cube, Transform::from_scale(Vec3::new(5.0, 0.4, 0.4)));
    let [left, right] = [-2.5, 2.5].map(|x| (ball, Transform::from_xyz(x, 0.0, 0.0)));
    for (part, at) in [bar, left, right] {
        let part = add(world, part, at, Color::srgb8(60, 140, 230))?;
        world.add_child(arm, part)?;
    }
    world.add_system(Phase::Update, move |time: &Time, mut all: Query<&mut Transform>| {
        let turn = Quat::from_rotation_y(time.delta_seconds());
        all.get_mut(arm).into_iter().for_each(|mut arm| arm.rotate(turn));
    })?;
    Ok(())
}

/// A sensor beneath the floor, which despawns what falls into it.
fn add_pit(world: &mut World) -> Result {
    let pit = world.spawn(Transform::from_xyz(0.0, -40.0, 0.0))?;
    let size = Vec3::new(1000.0, 20.0, 1000.0);
    world.insert(pit, Collider::new(ColliderShape::Cuboid { size }).sensor())?;
    world.add_system(
        Phase::AfterPhysics,
        move |contacts: Events<Contact>, mut commands: Commands| {
            let fallen = contacts.iter().filter(|c| c.began).filter_map(|c| c.other(pit));
            fallen.for_each(|entity| commands.despawn(entity));
        },
    )?;
    Ok(())
}

fn fire(world: &mut World, ball: Part, from: Vec3) -> Result {
    let shot = add(world, ball, Transform::from_translation(from), Color::srgb8(50, 50, 60))?;
    let aim = (Vec3::new(0.0, 3.5, -2.0) - from).normalize_or_zero();
    Ok(world.insert(shot, DYNAMIC.with_velocity(aim * 20.0).bullet())?)
}
