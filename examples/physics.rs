//! A wall of bricks, a sweeping arm and a cannon. Space fires, and R rewinds to the start.

use tierra::{Body, BodyKind, Collider, ColliderShape, Contact, OrbitCamera, Rapier, prelude::*};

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
    world.spawn((floor, tinted(cube, Color::srgb8(150, 160, 150))))?;
    add_wall(&mut world, cube)?;
    add_arm(&mut world, cube, ball)?;
    add_pit(&mut world)?;
    fire(&mut world, ball, Vec3::new(-2.0, 2.0, 10.0))?;

    let sun = Transform::from_xyz(-2.0, 3.0, 2.0).looking_at(Vec3::ZERO, Vec3::Y);
    world.spawn((sun, Light::directional(3.0).with_shadows()))?;
    // A cosmetic camera stays where it is when the world rewinds.
    let eye = Transform::from_xyz(7.0, 7.0, 14.0);
    let camera = world.spawn_cosmetic(None, (eye, Camera::default()))?;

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

fn tinted((graphic, collider): Part, tint: Color) -> Part {
    (graphic.with_tint(tint), collider)
}

fn add_wall(world: &mut World, cube: Part) -> Result {
    for row in 0..10u8 {
        for column in 0..10 - row {
            let x = f32::from(column) + f32::from(row) / 2.0 - 4.5;
            let at = Transform::from_xyz(x * 1.05, 0.3 + f32::from(row) * 0.6, -2.0);
            let tint = Color::srgb8(220, 80 + row * 12, 40 + column % 3 * 15);
            world.spawn((at.with_scale(Vec3::new(1.0, 0.6, 0.6)), tinted(cube, tint), DYNAMIC))?;
        }
    }
    Ok(())
}

/// One kinematic body, whose colliders are its children.
fn add_arm(world: &mut World, cube: Part, ball: Part) -> Result {
    let arm = world.spawn((Transform::from_xyz(2.0, 0.5, 2.0), Body::new(BodyKind::Kinematic)))?;
    let bar = (cube, Transform::from_scale(Vec3::new(5.0, 0.4, 0.4)));
    let [left, right] = [-2.5, 2.5].map(|x| (ball, Transform::from_xyz(x, 0.0, 0.0)));
    for (part, at) in [bar, left, right] {
        world.spawn_child(arm, (at, tinted(part, Color::srgb8(60, 140, 230))))?;
    }
    world.add_system(Phase::Update, move |time: &Time, mut all: Query<&mut Transform>| {
        let turn = math::rotation_y(time.delta_seconds());
        all.get_mut(arm).into_iter().for_each(|mut arm| arm.rotate(turn));
    })?;
    Ok(())
}

/// A sensor beneath the floor, which despawns what falls into it.
fn add_pit(world: &mut World) -> Result {
    let shape = ColliderShape::Cuboid { size: Vec3::new(1000.0, 20.0, 1000.0) };
    let pit = world.spawn((Transform::from_xyz(0.0, -40.0, 0.0), Collider::new(shape).sensor()))?;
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
    let aim = (Vec3::new(0.0, 3.5, -2.0) - from).normalize_or_zero();
    let body = DYNAMIC.with_velocity(aim * 20.0).bullet();
    world.spawn((
        Transform::from_translation(from),
        tinted(ball, Color::srgb8(50, 50, 60)),
        body,
    ))?;
    Ok(())
}
