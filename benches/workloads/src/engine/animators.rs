//! What it costs to choose a crowd's clips, beside what it costs to move that crowd.

use std::time::Instant;

use tierra_addons::animator::{
    Animated, AnimatorGraph, AnimatorLayer, AnimatorState, Guard, Motion, Parameter, ParameterDef,
    Transition, WorldAnimators,
};
use tierra_core::{Component, Entity, Phase, Query, Random, Timing, Transform, World, glam::Vec3};

use super::{
    crowd::add_clip,
    scene::prefab_of,
    setup::{Error, Setup},
};
use crate::{Check, Report, Shape, Timer, millis, phase, velocity};

const CHARACTERS: usize = 100_000;
const NODES: usize = 25;
const STATES: usize = 4;
/// One in so many changes state in a step.
const RARITY: usize = 50;
/// The steps that it takes for as many fades to end as start.
const SETTLING: usize = 20;

struct Marching(Vec3);

impl Component for Marching {}

struct Crowd {
    world: World,
    roots: Vec<Entity>,
    mood: Parameter<f32>,
}

/// Times steps in which parameters are set, transitions taken and fades ended. `move_ms` is a step of a second crowd,
/// in turn with those, in which a parallel system moves all roots instead. `idle_ms` is a step in which nothing changes.
pub(super) fn run(setup: &Setup) -> Result<Report, Error> {
    let (case, mut random) = (&setup.case, Random::new(1));
    let count = case.scaled(CHARACTERS);
    let (mut changing, mut moving) =
        (Crowd::new(setup.world(), count)?, Crowd::new(setup.world(), count)?);
    moving.world.add_system(Phase::Update, |mut units: Query<(&mut Transform, &Marching)>| {
        units.par_for_each(|(mut transform, unit)| transform.translate(unit.0));
    })?;

    let (mut report, mut moods, mut moves, mut orders) =
        (Report::new(count), vec![0; count], Vec::new(), Vec::new());
    for (_, is_timed) in (0..SETTLING).map(|_| (0, false)).chain(case.frames(100)) {
        // One from each run, so that none is chosen twice.
        orders.clear();
        for run in (0..count).step_by(RARITY) {
            let chosen = run + random.below(RARITY.min(count - run));
            moods[chosen] = (moods[chosen] + 1 + random.below(STATES - 1)) % STATES;
            orders.push((changing.roots[chosen], moods[chosen] as f32));
        }
        let timer = Timer::start(case);
        for &(root, mood) in &orders {
            changing
                .world
                .get_mut::<Animated>(root)
                .ok_or("it has an animator")?
                .set(changing.mood, mood);
        }
        changing.step();
        let (sample, move_ms) = (timer.stop(), moving.step());
        if is_timed {
            report.add(sample);
            moves.push(move_ms);
        }
    }
    let idle: Vec<f64> = (0..3 * SETTLING).map(|_| changing.step()).skip(SETTLING).collect();
    report.extra.extend([("move_ms", median(moves)), ("idle_ms", median(idle))]);

    let (mut check, world) = (Check::new(0.0), &mut changing.world);
    for (&root, mood) in changing.roots.iter().zip(moods) {
        let playing = world.playbacks(root).map(|status| {
            world.assets().get(status.clip?)?.name().strip_prefix("wave")?.parse().ok()
        });
        let playing: Option<Vec<f32>> = playing.collect();
        check.node(
            playing.and_then(|it| Some([*it.first()?, it.len() as f32, 0.0])),
            Some([mood as f64, 1.0, 0.0]),
        );
    }
    (report.check, report.state_hash) = (Some(check), Some(super::setup::state_hash(world)));
    Ok(report)
}

/// The middle one, or 0.
pub fn median(mut times: Vec<f64>) -> f64 {
    times.sort_by(f64::total_cmp);
    times.get(times.len() / 2).copied().unwrap_or_default()
}

impl Crowd {
    fn new(mut world: World, count: usize) -> Result<Self, Error> {
        world.set_timing(Timing::lockstep(Timing::DEFAULT_STEP))?;
        let mut prefab = prefab_of(Shape { size: NODES, arity: 2 });
        let names: Vec<_> = (0..STATES).map(|state| format!("wave{state}")).collect();
        let states = names.iter().map(|name| AnimatorState::new(name, Motion::Loop(name.clone())));
        let mut layer = AnimatorLayer::new("body", states.collect::<Vec<_>>());
        for (state, name) in names.iter().enumerate() {
            add_clip(&mut prefab, state, 1);
            layer =
                layer.from_any(Transition::to(name).when(Guard::Is("mood".into(), state as f32)));
        }
        let graph = AnimatorGraph::new([ParameterDef::Number("mood".into(), 0.0)], [layer]);
        let animator = world.add_animator("unit", &graph, &prefab)?;
        let spawn = |unit| {
            world.spawn_prefab(
                &prefab,
                (Marching(velocity(unit).into()), animator.start().with_phase(phase(unit))),
            )
        };
        let roots = (0..count).map(spawn).collect::<Result<_, _>>()?;
        let mut crowd = Crowd { world, roots, mood: animator.number("mood")? };
        crowd.step();
        Ok(crowd)
    }

    /// Returns the milliseconds that it took.
    fn step(&mut self) -> f64 {
        let began = Instant::now();
        self.world.step();
        self.world.propagate();
        millis(began)
    }
}
