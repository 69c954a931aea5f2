//! A server's loop with `tierra-core` alone: no GPU and no window. Turrets fire shells, which fly
//! in a parallel system and burst when they land.

use serde::{Deserialize, Serialize};
use tierra_core::prelude::*;

#[derive(Component, Clone, Serialize, Deserialize)]
struct Turret;

#[derive(Component, Clone, Serialize, Deserialize)]
struct Shell {
    velocity: Vec3,
}

#[derive(Event, Clone)]
struct Burst(Vec3);

fn fire(
    turrets: Query<&WorldTransform, With<Turret>>,
    mut random: ResMut<Random>,
    mut commands: Commands,
) {
    for turret in &turrets {
        let velocity = Vec3::new(random.range(-9.0..9.0), 10.0, random.range(-9.0..9.0));
        commands
            .spawn((Transform::from_translation(turret.translation.into()), Shell { velocity }));
    }
}

fn fly(
    mut shells: Query<(Entity, &mut Transform, &mut Shell)>,
    time: &Time,
    mut commands: Commands,
) {
    let dt = time.delta_seconds();
    shells.par_for_each_with(&mut commands, |(entity, mut transform, mut shell), commands| {
        shell.velocity.y -= 9.81 * dt;
        transform.translate(shell.velocity * dt);
        if transform.translation().y < 0.0 {
            commands.send(Burst(transform.translation()));
            commands.despawn(entity);
        }
    });
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut world = World::new();
    world.set_timing(Timing::lockstep(Timing::DEFAULT_STEP))?;
    world.register::<Turret>()?;
    world.register::<Shell>()?;
    world.add_system(Phase::Update, fire)?;
    world.add_system(Phase::Update, fly)?;

    let fort = world.spawn(Transform::from_xyz(0.0, 2.0, 0.0))?;
    for place in 0..200 {
        world.spawn_child(fort, (Transform::from_xyz(place as f32, 0.0, 0.0), Turret))?;
    }

    // A real server would pass the time that went by, and sleep between frames.
    let bursts = world.subscribe::<Burst>();
    for second in 1..=5 {
        (0..60).try_for_each(|_| world.frame(Timing::DEFAULT_STEP).check())?;
        let reach: Vec<f32> = world.receive(&bursts).map(|burst| burst.0.z.abs()).collect();
        let (count, farthest) = (reach.len(), reach.into_iter().fold(0.0, f32::max));
        let (alive, checksum) = (world.len(), world.checksum()?);
        println!(
            "{second} s: {alive} alive, {count} bursts up to {farthest:.1} m off, checksum {checksum:016x}"
        );
    }
    Ok(())
}
