//! `soak`: a small `battle` with every other kind of churn added, for as long as a game is played.
//! It fails if a replay diverges or the heap keeps growing.

use serde::{Deserialize, Serialize};
use tierra_addons::spatial::{Bounds, Spatial};
use tierra_core::{
    Commands, Component, Entity, Keep, LoopMode, Phase, Playback, Query, Random, Res, Scene, Time,
    Transform, With, Without, describe, glam::Vec3,
};

use super::{
    battle::{Session, Unit, build},
    setup::{Error, Setup, check_sweep, state_hash},
};
use crate::{CountingAllocator, Lcg, Report, Timer, quantile, rss_mb};

const BIRTHS: usize = 5;
/// A frame is this many new steps, and then a rollback of up to [`LONGEST_ROLLBACK`].
const STEPS_PER_FRAME: usize = 10;
const LONGEST_ROLLBACK: usize = 8;
/// How much larger the heap may be in the last tenth of the run than in the second fifth: by a
/// factor, and then by the bytes of the few spare pages that a world keeps.
const TOLERATED_GROWTH: f64 = 1.05;
const SPARE_BYTES: f64 = 1e6;

/// Hangs on a joint, changes hands, and goes with its holder or of old age.
#[derive(Clone, Serialize, Deserialize)]
struct Trinket {
    until: u64,
}
impl Component for Trinket {}

type Recruit = (With<Unit>, Without<Bounds>);

fn equip(recruits: Query<Entity, Recruit>, mut commands: Commands) {
    recruits.iter().for_each(|unit| commands.insert(unit, Bounds::point()));
}

fn trade(
    trinkets: Query<(Entity, &Trinket)>,
    (units, scene, random, time): (Spatial, &Scene, Res<Random>, &Time),
    mut commands: Commands,
) {
    let (mut random, step) = (random.fork(time.step()), time.step());
    let mut any_joint = || {
        let place = Vec3::new(random.range(0.0..200.0), 0.0, random.range(0.0..200.0));
        let rig = scene.rig_nodes(units.nearest(place, 1, 1e4, |_| true).next()?.entity)?;
        Some((rig[0], rig[random.below(rig.len())]))
    };
    for (entity, trinket) in trinkets.iter() {
        if trinket.until == step {
            commands.despawn(entity);
        } else if (trinket.until - step) % 16 == 0
            && let Some((_, joint)) = any_joint()
        {
            commands.reparent(entity, joint, Keep::Local);
        }
    }
    for (root, joint) in (0..3).filter_map(|_| any_joint()) {
        let trinket = commands.spawn_child(joint, Transform::from_xyz(0.0, 0.1, 0.0));
        commands.insert(trinket, Trinket { until: step + 100 });
        commands.spawn_cosmetic(Some(trinket), Transform::IDENTITY);
        if let Some(clip) = scene.playbacks(root).find_map(|playback| playback.clip) {
            commands.play(root, Playback::new(clip).looping(LoopMode::Cycle).cross_fade(0.2));
        }
    }
}

pub fn run(setup: &Setup) -> Result<Report, Error> {
    let (case, rss_before) = (&setup.case, rss_mb());
    let mut world = build(setup.world(), case.scaled(BIRTHS) as u64)?;
    world.register_component(describe!(Trinket { until }))?;
    world.add_system(Phase::BeforeStep, equip)?;
    world.add_system(Phase::Update, trade)?;
    let (mut session, mut rng) = (Session::new(world, LONGEST_ROLLBACK), Lcg(5));

    // Made whole at the start, so that it does not count as growth.
    let mut frames = Vec::with_capacity(case.frames(10_000).count());
    for (_, is_timed) in case.frames(10_000) {
        let timer = Timer::start(case);
        for _ in 0..STEPS_PER_FRAME {
            session.step(false)?;
            session.world.propagate();
        }
        session.replay(1 + rng.below(LONGEST_ROLLBACK))?;
        let sample = timer.stop();
        frames.extend(is_timed.then(|| (sample, CountingAllocator::live_bytes().unwrap_or(0))));
        session.world.take_refusals().pop().map_or(Ok(()), Err)?;
    }

    let mut report = Report::new(session.world.len());
    frames.iter().for_each(|&(sample, _)| report.add(sample));
    report.memory(rss_before);
    report.check = Some(check_sweep(&mut session.world)?);
    report.state_hash = Some(state_hash(&session.world));
    let count = frames.len();
    let [early, late] = [count / 5..count * 2 / 5, count * 9 / 10..count].map(|part| {
        let times = frames[part.clone()].iter().map(|(sample, _)| sample.total_ms).collect();
        (quantile(times, 0.5), frames[part].iter().map(|&(_, bytes)| bytes as f64).reduce(f64::max))
    });
    let growth =
        |early: Option<f64>, late: Option<f64>| Some(late? / early?).filter(|g| g.is_finite());

    report.extra.push(("steps", session.world.time().step() as f64));
    report.extra.extend(growth(early.0, late.0).map(|growth| ("time_growth", growth)));
    report.extra.extend(growth(early.1, late.1).map(|growth| ("heap_growth", growth)));
    match early
        .1
        .zip(late.1)
        .filter(|(early, late)| count >= 100 && *late > early * TOLERATED_GROWTH + SPARE_BYTES)
    {
        Some((early, late)) => Err(format!("the heap grew from {early} to {late} bytes").into()),
        None => Ok(report),
    }
}
