//! A small game in which inputs move ships, fire shots that are trees, and destroy them.

use serde::{Deserialize, Serialize};
use tierra::{
    Commands, Component, Entity, Event, Phase, PlayerInputs, Query, Random, Res, ResMut, Time,
    Timing, Transform, World, describe, glam::Vec3,
};

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Pad {
    pub steer: i8,
    pub fire: bool,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Ship(pub usize);
impl Component for Ship {}

#[derive(Clone, Serialize, Deserialize)]
pub struct Shot {
    pub fuse: u32,
}
impl Component for Shot {}

/// The step and the player.
#[derive(Clone, Debug, PartialEq)]
pub struct Fired(pub u64, pub usize);
impl Event for Fired {}

pub fn new_game() -> World {
    let mut world = World::new();
    world.set_timing(Timing::lockstep(Timing::DEFAULT_STEP)).unwrap();
    world.register_component(describe!(Ship { 0 })).unwrap();
    world.register_component(describe!(Shot { fuse })).unwrap();
    for player in 0..2 {
        let ship = world.spawn(Transform::IDENTITY).unwrap();
        world.insert(ship, Ship(player)).unwrap();
    }
    world.add_system(Phase::Update, fly).unwrap();
    world.add_system(Phase::Update, burn).unwrap();
    world
}

fn fly(
    inputs: Res<PlayerInputs<Pad>>,
    time: &Time,
    mut random: ResMut<Random>,
    mut ships: Query<(Entity, &Ship, &mut Transform)>,
    mut commands: Commands,
) {
    for (entity, ship, mut transform) in ships.iter_mut() {
        transform.translate(Vec3::X * f32::from(inputs[ship.0].steer));
        if inputs[ship.0].fire {
            let shot = commands.spawn_child(entity, Transform::from_xyz(random.unit(), 0.0, 0.0));
            let tail = commands.spawn_child(shot, Transform::IDENTITY);
            commands.spawn_child(tail, Transform::IDENTITY);
            commands.insert(shot, Shot { fuse: 1 + random.below(12) as u32 });
            commands.send(Fired(time.step(), ship.0));
        }
    }
}

fn burn(mut shots: Query<(Entity, &mut Shot)>, mut commands: Commands) {
    for (entity, mut shot) in shots.iter_mut() {
        shot.fuse -= 1;
        if shot.fuse == 0 {
            commands.despawn(entity);
        }
    }
}

/// The input that a player gives the `nth` time that they are asked. It is hard to guess.
pub fn script(player: usize, nth: u64) -> Pad {
    let mut random = Random::new(player as u64).fork(nth / 2);
    Pad { steer: random.below(3) as i8 - 1, fire: random.below(3) == 0 }
}

/// The checksum after `steps` steps with no session, and the shots fired.
pub fn straight_run(steps: u64, input_delay: u64) -> (u64, Vec<Fired>) {
    let mut world = new_game();
    let shots = world.subscribe::<Fired>();
    for step in 0..steps {
        let pad =
            |player| step.checked_sub(input_delay).map_or(Pad::default(), |n| script(player, n));
        world.insert_resource(PlayerInputs::new([pad(0), pad(1)]));
        world.step();
    }
    (world.checksum().unwrap(), world.receive(&shots).map(|sent| sent.event).collect())
}
