//! `battle`: a simulation that spawns, despawns, moves and reads joints, and is rolled back.
//!
//! Units are numbered in the order of their birth. In each step the 50 oldest die, 50 are born and
//! every fiftieth reads where its hand is.

use std::{f32::consts::FRAC_1_SQRT_2, time::Duration};

use serde::{Deserialize, Serialize};
use tierra_core::{
    Commands, Component, Entity, LoopMode, Phase, Playback, Prefab, Query, Scene, Snapshot, Time,
    Timing, Transform, World, WorldTransform, describe, glam::Vec3,
};

use super::{
    crowd::add_clip,
    setup::{Error, Setup, state_hash, stored_position, transform},
};
use crate::{
    Check, Lcg, Local, Report, Timer, crowd::sample, local, math::Pose, phase, rss_mb, velocity,
};

const STEP: Duration = Timing::DEFAULT_STEP;
const BIRTHS: usize = 50;
/// The steps that a unit lives. They also run before the warm-up, so that every id is a reused one.
const LIFETIME: u64 = 200;
const READ_EVERY: u64 = 50;
/// Beneath a root that the game moves.
const JOINTS: usize = 24;
const HAND: usize = JOINTS;

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Unit {
    number: u64,
    velocity: Vec3,
    /// Where it last found its hand.
    hand: Option<Vec3>,
}
impl Component for Unit {}

impl Unit {
    fn new(number: u64) -> Self {
        Unit { number, velocity: velocity(number as usize).into(), hand: None }
    }
}

fn start(number: u64) -> Local {
    let translation = [(number % 100) as f32 * 2.0, 0.0, (number / 100 % 100) as f32 * 2.0];
    Local { translation, rotation: [0.0, FRAC_1_SQRT_2, 0.0, FRAC_1_SQRT_2] }
}

pub(super) fn build(mut world: World, births: u64) -> Result<World, Error> {
    let mut prefab = Prefab::new(Transform::IDENTITY);
    for joint in 1..=JOINTS {
        prefab.add(joint as u32 / 2, transform(local(joint)))?;
    }
    let clip = add_clip(&mut prefab, 0, 1);
    let playback = move |number: u64| {
        Playback::new(clip).looping(LoopMode::Cycle).phase(phase(number as usize))
    };
    world.set_timing(Timing::lockstep(STEP))?;
    // Nothing draws it, so a frame stores every matrix, as its peer does.
    world.set_animation_lod(None);
    world.register_component(describe!(Unit { number, velocity, hand }))?;

    // Shuffled, so that those who die together are not neighbours in memory.
    let (mut numbers, mut rng) = (Vec::from_iter(0..births * LIFETIME), Lcg(3));
    while !numbers.is_empty() {
        let number = numbers.swap_remove(rng.below(numbers.len()));
        let root = world.spawn_prefab(&prefab, transform(start(number)))?;
        world.insert(root, Unit::new(number))?;
        world.play(root, playback(number))?;
    }

    let march = |mut units: Query<(&mut Transform, &Unit)>| {
        units.par_for_each(|(mut transform, unit)| transform.translate(unit.velocity));
    };
    let reinforce = move |time: &Time, mut commands: Commands| {
        let first = (time.step() + LIFETIME) * births;
        for number in first..first + births {
            let root = commands.spawn_prefab(&prefab, transform(start(number)));
            commands.insert(root, Unit::new(number));
            commands.play(root, playback(number));
        }
    };
    let fight = move |mut units: Query<(Entity, &mut Unit)>,
                      places: Query<&WorldTransform>,
                      (scene, time): (&Scene, &Time),
                      mut commands: Commands| {
        let step = time.step();
        units.par_for_each_with(&mut commands, |(root, mut unit), commands| {
            if unit.number < (step + 1) * births {
                commands.despawn(root);
            } else if unit.number % READ_EVERY == step % READ_EVERY {
                let hand = scene.rig_node(root, HAND as u32).and_then(|hand| places.get(hand));
                unit.hand = hand.map(|hand| hand.translation.into());
            }
        });
    };
    world.add_system(Phase::Update, march)?;
    world.add_system(Phase::Update, reinforce)?;
    world.add_system(Phase::AfterAnimations, fight)?;
    Ok(world)
}

/// A world with its latest snapshots and their checksums, each at its step modulo their number.
pub(super) struct Session {
    pub world: World,
    ring: Vec<(Snapshot, u64)>,
}

impl Session {
    pub fn new(world: World, longest_rollback: usize) -> Self {
        Session { world, ring: (0..=longest_rollback).map(|_| Default::default()).collect() }
    }

    fn slot(&self, step: u64) -> usize {
        step as usize % self.ring.len()
    }

    pub fn step(&mut self, is_replay: bool) -> Result<(), Error> {
        self.world.step();
        let slot = self.slot(self.world.time().step());
        let (snapshot, checksum) = &mut self.ring[slot];
        self.world.snapshot(snapshot)?;
        let first_time = std::mem::replace(checksum, self.world.checksum()?);
        if is_replay && first_time != *checksum {
            return Err(format!("the replay diverged before step {}", snapshot.step()).into());
        }
        Ok(())
    }

    pub fn replay(&mut self, steps: usize) -> Result<(), Error> {
        if steps > 0 {
            let slot = self.slot(self.world.time().step() - steps as u64);
            self.world.restore(&self.ring[slot].0)?;
        }
        (0..steps).try_for_each(|_| self.step(true))
    }
}

pub fn run(setup: &Setup) -> Result<Report, Error> {
    let (case, births) = (&setup.case, setup.case.scaled(BIRTHS) as u64);
    if case.rollback >= LIFETIME as usize {
        return Err(format!("a rollback is of fewer than {LIFETIME} steps").into());
    }
    let rss_before = rss_mb();
    let mut session = Session::new(build(setup.world(), births)?, case.rollback);
    (0..LIFETIME).try_for_each(|_| session.step(false))?;

    let mut report = Report::new(session.world.len());
    for (_, is_timed) in case.frames(100) {
        let mut timer = Timer::start(case);
        session.replay(case.rollback)?;
        session.step(false)?;
        timer.edited();
        session.world.propagate();
        let sample = timer.stop();
        if is_timed {
            report.add(sample);
        }
    }
    if let Some(refusal) = session.world.take_refusals().pop() {
        return Err(refusal.into());
    }
    report.memory(rss_before);
    report.check = Some(check(&session.world, births)?);
    report.state_hash = Some(state_hash(&session.world));
    report.extra.push(("rollback", case.rollback as f64));
    Ok(report)
}

/// Who should be alive, where each joint should be, and what each unit should last have read.
fn check(world: &World, births: u64) -> Result<Check, Error> {
    let (mut check, last) = (Check::new(1e-4), world.time().step() - 1);
    let mut numbers = Vec::new();
    for (root, unit) in world.query::<(Entity, &Unit), ()>()?.iter() {
        let born = unit.number / births - LIFETIME;
        let nodes = world.rig_nodes(root).ok_or("a unit lost its rig")?;
        for (&node, want) in nodes.iter().zip(pose(unit.number, last - born)) {
            check.node(stored_position(world, node), Some(want.t));
        }
        let read = (born..=last).rfind(|step| step % READ_EVERY == unit.number % READ_EVERY);
        let hand = read.map(|step| pose(unit.number, step - born)[HAND].t);
        check.node(unit.hand.map(Vec3::into), hand);
        numbers.push(unit.number);
    }
    numbers.sort_unstable();
    let alive = (last + 1) * births..(last + 1 + LIFETIME) * births;
    if world.len() != numbers.len() * (JOINTS + 1) || !numbers.into_iter().eq(alive) {
        return Err("the wrong units are alive".into());
    }
    Ok(check)
}

/// The model of a unit's nodes, `age` steps after the one that it was born in.
fn pose(number: u64, age: u64) -> Vec<Pose> {
    let (mut root, speed) = (Pose::from(start(number)), velocity(number as usize));
    root.t = std::array::from_fn(|axis| root.t[axis] + age as f64 * f64::from(speed[axis]));
    let seconds = f64::from(phase(number as usize)) + age as f64 * STEP.as_secs_f64();
    let mut nodes = vec![root];
    for joint in 1..=JOINTS {
        nodes.push(nodes[joint / 2].then(sample(0, joint, seconds)));
    }
    nodes
}
