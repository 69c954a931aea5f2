//! A small game that uses every kind of simulation state.

use serde::{Deserialize, Serialize};
use tierra_core::{
    Changed, Clip, Commands, Component, Easing, Entity, Event, Events, Graphic, Handle, Keep, Keys,
    LoopMode, Mesh, MorphWeights, Phase, Playback, Prefab, Query, Random, Res, ResMut, Scene,
    Snapshot, Time, Timing, Track, Transform, Tween, WillDespawn, With, World, WorldTransform,
    describe, glam::Vec3,
};

use crate::common::*;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Unit {
    pub velocity: Vec3,
    pub health: i32,
    pub target: Option<Entity>,
}

impl Component for Unit {}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Hit(pub Entity);

impl Event for Hit {}

pub const JOINTS: u32 = 20;
pub const UNITS: usize = 260;

/// The seed and the steps of the pinned scene, and its checksum and [`derived`] hash after them.
pub const PINNED: (u64, usize, [&str; 2]) = (2026, 30, ["4c61e80cf187ab03", "25c1e5715397d402"]);

pub fn soldier() -> Prefab {
    let (mut prefab, mut random) = (tree(JOINTS, 2), Random::new(5));
    for name in ["walk", "strike"] {
        let times = [0.0, 0.07, 0.2, 0.3];
        let mut tracks: Vec<_> = (1..JOINTS)
            .map(|node| {
                // The first sixteen nodes turn a little from key to key, which is sampled otherwise.
                let turn = |_| {
                    let [x, y, z, w] = random_rotation(&mut random).to_array();
                    let parts = [x, y, z, if node < 16 { 6.0 } else { w }];
                    let length = parts.iter().map(|part| part * part).sum::<f32>().sqrt();
                    tierra_core::glam::Quat::from_array(parts.map(|part| part / length))
                };
                Track::rotation(node, Keys::linear(times, times.map(turn)))
            })
            .collect();
        tracks.push(Track::translation(
            2,
            Keys::cubic(times, times.map(|_| [0; 3].map(|_| random_vector(&mut random)))),
        ));
        tracks.push(Track::morph_weight(3, 0, Keys::step(times, times)));
        prefab.add_clip(name, Clip::new(name, tracks).unwrap());
    }
    prefab.insert(3, MorphWeights(vec![0.0])).unwrap();
    prefab.insert(3, Graphic::new(Handle::<Mesh>::named("not loaded"))).unwrap();
    prefab.set_name(JOINTS - 1, "hand").unwrap();
    prefab
}

fn recruit(commands: &mut Commands, prefab: &Prefab, random: &mut Random) {
    let root = commands.spawn_prefab(prefab, random_transform(random));
    commands.insert(root, Unit { velocity: random_vector(random), health: 3, target: None });
    commands.play(
        root,
        Playback::new(prefab.clips()[0]).looping(LoopMode::Cycle).phase(random.unit()).weight(0.7),
    );
}

/// The game's types and systems, with nobody in it.
pub fn empty(threads: usize) -> World {
    let mut world = world_with(threads);
    add_rules(&mut world);
    world
}

pub fn add_rules(world: &mut World) {
    let prefab = soldier();
    world.set_timing(Timing::lockstep(FRAME).max_steps(100).interpolated()).unwrap();
    world.assets_mut().merge(prefab.assets());
    world.register_component(describe!(Unit { velocity, health, target })).unwrap();
    world.register_component(describe!(Flag)).unwrap();
    world.register_resource(describe!(Score { 0 })).unwrap();
    world.register_event(describe!(Hit)).unwrap();

    let strike = prefab.clips()[1];
    let walk = |mut units: Query<(&mut Transform, &Unit)>, time: &Time| {
        units.par_for_each(|(mut transform, unit)| {
            transform.translate(unit.velocity * time.delta_seconds())
        });
    };
    let suffer = |hits: Events<Hit>, mut units: Query<&mut Unit>| {
        hits.iter()
            .for_each(|hit| units.get_mut(hit.0).into_iter().for_each(|mut unit| unit.health -= 1));
    };
    let die = |hurt: Query<(Entity, &Unit), Changed<Unit>>, mut commands: Commands| {
        hurt.iter()
            .filter(|(_, unit)| unit.health <= 0)
            .for_each(|(entity, _)| commands.despawn(entity));
    };
    let act = move |mut units: Query<Entity, With<Unit>>,
                    places: Query<&WorldTransform>,
                    random: Res<Random>,
                    scene: &Scene,
                    mut commands: Commands| {
        let everyone: Vec<Entity> = units.iter().collect();
        units.par_for_each_with(&mut commands, |entity, commands| {
            let mut random = random.fork(entity.to_bits());
            let (other, nodes) =
                (everyone[random.below(everyone.len())], scene.rig_nodes(entity).unwrap());
            let joint = nodes[1 + random.below(nodes.len() - 1)];
            match random.below(100) {
                0..12 if places.get(joint).is_some_and(|place| place.translation.y > -0.5) => {
                    commands.send(Hit(other))
                }
                12..15 => commands
                    .play(entity, Playback::new(strike).speed(random.range(1.0..4.0)).weight(0.5)),
                15..17 => commands.reparent(joint, other, Keep::Local),
                17 => commands.despawn(joint),
                24 | 25 => {
                    let walk = Playback::new(prefab.clips()[0]).looping(LoopMode::Cycle);
                    commands.play(entity, walk.cross_fade(0.1));
                }
                26 => commands.play(
                    joint,
                    Tween::new("Transform.scale.x", 1.5, 0.2).easing(Easing::SINE.out()),
                ),
                18 => commands.set_visible(joint, random.below(2) == 0),
                19 => {
                    let badge = commands.spawn_child(joint, random_transform(&mut random));
                    commands.insert(badge, Flag);
                    commands.run(move |world| {
                        world
                            .get_mut::<Unit>(entity)
                            .map(|unit| unit.target = Some(badge))
                            .ok_or("dead")
                    });
                }
                20..24 => recruit(commands, &prefab, &mut random),
                _ => (),
            }
        });
    };
    let count = |deaths: Events<WillDespawn>,
                 moved: Query<Entity, Changed<Transform>>,
                 mut score: ResMut<Score>,
                 mut random: ResMut<Random>| {
        let entities = deaths.iter().map(|death| death.0).chain(moved.iter());
        score.0 = entities.fold(score.0 ^ random.next_u64(), |score, entity| {
            score.rotate_left(5) ^ entity.to_bits()
        });
    };
    // These two come first, so that events and change marks are pending between steps.
    world.add_system(Phase::BeforeStep, count).unwrap();
    world.add_system(Phase::BeforeStep, die).unwrap();
    world.add_system(Phase::Update, walk).unwrap();
    world.add_system(Phase::Update, suffer).unwrap();
    world.add_system(Phase::Update, act).unwrap();
}

pub fn new(seed: u64, threads: usize) -> World {
    of_size(UNITS, seed, threads)
}

pub fn of_size(units: usize, seed: u64, threads: usize) -> World {
    let mut world = empty(threads);
    add_units(&mut world, units, seed);
    world
}

pub fn add_units(world: &mut World, units: usize, seed: u64) {
    let (prefab, mut random) = (soldier(), Random::new(seed));
    for _ in 0..units {
        let root = world.spawn_prefab(&prefab, random_transform(&mut random)).unwrap();
        world
            .insert(root, Unit { velocity: random_vector(&mut random), health: 2, target: None })
            .unwrap();
        world
            .play(
                root,
                Playback::new(prefab.clips()[0]).looping(LoopMode::Cycle).phase(random.unit()),
            )
            .unwrap();
    }
    world.insert_resource(Score(0));
    world.insert_resource(random);
}

/// A hash of what is derived from the state: every simulated entity's world transform and
/// visibility.
pub fn derived(world: &mut World) -> u64 {
    let all: Vec<Entity> =
        world.query_all::<Entity>().iter().filter(|it| !it.is_cosmetic()).collect();
    derived_of(world, &all)
}

pub fn derived_of(world: &mut World, entities: &[Entity]) -> u64 {
    world.set_animation_lod(None);
    world.propagate();
    let words = entities.iter().flat_map(|&entity| {
        bits(world.stored_transform(entity).unwrap())
            .into_iter()
            .chain([world.is_visible(entity).into()])
    });
    words.fold(0, |hash, word| Random::new(hash).fork(word.into()).next_u64())
}

pub fn taken(world: &mut World) -> Snapshot {
    let mut snapshot = Snapshot::new();
    world.snapshot(&mut snapshot).unwrap();
    snapshot
}
