//! What a unit costs to spawn, keep, snapshot, save and roll back: as a character, or as one cube.

use std::time::Instant;

use serde::{Deserialize, Serialize};
use tierra_core::{
    Clip, Component, Entity, Graphic, LoopMode, Mesh, Phase, Playback, Prefab, Query, Timing,
    Transform, World, glam::Vec3,
};

use super::{
    battle::Session,
    setup::{Error, Setup, stored_position},
};
use crate::{Check, CountingAllocator, Report, Timer, millis, phase, rss_mb, velocity};

const UNITS: usize = 20_000;
const ROLLBACK: usize = 8;

#[derive(Component, Clone, Serialize, Deserialize)]
struct Marching(Vec3);

/// What each unit of [`run_units`] is.
pub struct Kit<'a> {
    /// It plays the first clip whose name begins with "Run", or else the first, if there is any.
    pub prefab: &'a Prefab,
    /// The node that gets a sword as its child.
    pub hand: Option<u32>,
}

fn cube() -> Prefab {
    let mut prefab = Prefab::new(Transform::IDENTITY);
    let mesh = prefab.assets_mut().insert("cube", Mesh::cube());
    prefab.insert(Prefab::ROOT, Graphic::new(mesh)).expect("there is a root");
    prefab
}

pub(super) fn cubes(setup: &Setup) -> Result<Report, Error> {
    run_units(setup, &Kit { prefab: &cube(), hand: None })
}

/// Times frames that each restore a snapshot and run 8 steps again, in which all units move. It also
/// reports `spawn_ms`, which includes starting their clips, and the `world_bytes`, `ring_bytes` and
/// `save_bytes` of all of them. The first two need a [`CountingAllocator`].
pub fn run_units(setup: &Setup, kit: &Kit<'_>) -> Result<Report, Error> {
    let (case, count, rss_before) = (&setup.case, setup.case.scaled(UNITS), rss_mb());
    let heap = || CountingAllocator::live_bytes().unwrap_or(0) as f64;
    let (mut world, sword) = (setup.world(), cube());
    world.set_timing(Timing::lockstep(Timing::DEFAULT_STEP))?;
    world.register::<Marching>()?;
    world.add_system(Phase::Update, |mut units: Query<(&mut Transform, &Marching)>| {
        units.par_for_each(|(mut transform, unit)| transform.translate(unit.0));
    })?;
    world.add_prefab(kit.prefab)?;
    world.add_prefab(&sword)?;

    let (empty, began) = (heap(), Instant::now());
    let last = spawn(&mut world, kit, count, sword.get(Prefab::ROOT).copied())?;
    world.propagate();
    let spawn_ms = millis(began);
    world.step();
    let spawned = heap();

    let mut session = Session::new(world, ROLLBACK);
    (0..=ROLLBACK).try_for_each(|_| session.step(false))?;
    let mut report = Report::new(session.world.len());
    for (_, is_timed) in case.frames(50) {
        let timer = Timer::start(case);
        session.replay(ROLLBACK)?;
        session.world.propagate();
        let sample = timer.stop();
        if is_timed {
            report.add(sample);
        }
        session.step(false)?;
    }
    let with_ring = heap();
    report.memory(rss_before);

    let (file, mut loaded) = (session.world.save_to_bytes()?, setup.world());
    loaded.register::<Marching>()?;
    loaded.add_prefab(kit.prefab)?;
    loaded.add_prefab(&sword)?;
    loaded.load_from_bytes(&file)?;
    let is_whole = loaded.checksum()? == session.world.checksum()?
        && loaded.world_transform(last)? == session.world.world_transform(last)?;
    if !is_whole {
        return Err("the save file did not bring the units back".into());
    }
    loaded.propagate();
    report.check = Some(check(&loaded));
    report.state_hash = Some(loaded.checksum()?);
    report.extra.extend([
        ("spawn_ms", spawn_ms),
        ("world_bytes", spawned - empty),
        ("ring_bytes", with_ring - spawned),
        ("save_bytes", file.len() as f64),
    ]);
    Ok(report)
}

fn start(unit: usize) -> Vec3 {
    Vec3::new((unit % 200) as f32 * 2.0, 0.0, (unit / 200) as f32 * 2.0)
}

/// Where each unit should be. They have their indices in the order in which they were spawned.
fn check(world: &World) -> Check {
    let (mut check, steps) = (Check::new(1e-4), world.time().step() as f64);
    for (unit, (root, _)) in world.query_all::<(Entity, &Marching)>().iter().enumerate() {
        let want = start(unit).as_dvec3() + Vec3::from(velocity(unit)).as_dvec3() * steps;
        check.node(stored_position(world, root), Some(want.to_array()));
    }
    check
}

/// Returns the last node of the last unit.
fn spawn(
    world: &mut World,
    kit: &Kit<'_>,
    count: usize,
    sword: Option<Graphic>,
) -> Result<Entity, Error> {
    let (prefab, mut root) = (kit.prefab, Entity::NONE);
    let is_run = |&&clip: &&_| {
        prefab.assets().get(clip).is_some_and(|it: &Clip| it.name().starts_with("Run"))
    };
    let clip = prefab.clips().iter().find(is_run).or(prefab.clips().first());
    for unit in 0..count {
        let place = Transform::from_translation(start(unit));
        root = world.spawn_prefab(prefab, (place, Marching(velocity(unit).into())))?;
        if let Some(&clip) = clip {
            world.play(root, Playback::new(clip).looping(LoopMode::Cycle).phase(phase(unit)))?;
        }
        if let Some(hand) = kit.hand.and_then(|hand| world.rig_node(root, hand)) {
            world.spawn_child(hand, sword)?;
        }
    }
    Ok(world.descendants(root).last().unwrap_or(root))
}
