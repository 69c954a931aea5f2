//! Whole frames of the `horde` example, and of particles. Each is timed in turn with a twin that has less to show.

#[path = "../../../examples/horde/look.rs"]
mod look;
#[path = "../../../examples/horde/rules.rs"]
mod rules;

use tierra::{Gpu, Offscreen, Renderer, prelude::*};
use tierra_workloads::{
    Report, Timer,
    engine::{Error, Setup, median, state_hash},
};

use self::rules::{Game, Order};
use super::frames::add_figures;
use crate::cli::Result;

/// Frames until the fight is under way, and until as many particles die as are born.
const SETTLING: usize = 130;
const EMITTERS: usize = 100;

/// `plain_ms` is a frame of the same game with no sparks, numbers, bars or flashes.
pub fn horde(setup: &Setup) -> std::result::Result<Report, Error> {
    let game = |has_effects: bool| -> Result<World> {
        let mut world = setup.world();
        rules::set_up(&mut world)?.muster(&mut world, setup.case.scaled(50_000) as u32)?;
        look::add_scenery(&mut world)?;
        has_effects.then(|| look::add_effects(&mut world)).transpose()?;
        Ok(world)
    };
    let worlds = [game(true), game(false)].map(|world| world.map_err(|error| error.to_string()));
    let [full, plain] = worlds;
    let (mut report, world) = in_turn(setup, [full?, plain?], "plain_ms", |world, frame| {
        world.insert_resource(Order {
            heading: Vec2::from_angle(frame as f32 / 100.0),
            blasts: true,
        });
    })?;
    let (bars, numbers) =
        (world.query_all::<&Bar>().iter().count(), world.query_all::<&Text>().iter().count());
    let kills = world.resource::<Game>().map_or(0, |game| game.kills);
    report.extra.extend([
        ("bars", bars as f64),
        ("numbers", numbers as f64),
        ("kills", f64::from(kills)),
    ]);
    Ok(report)
}

/// `thousand_ms` is a frame in which the same emitters keep a thousand alive.
pub fn particles(setup: &Setup) -> std::result::Result<Report, Error> {
    let fountains = |living: usize| -> std::result::Result<World, Error> {
        let mut world = setup.world();
        world.spawn((Transform::from_xyz(0.0, 5.0, 80.0), Camera::default()))?;
        let spray = Emitter::stream((living / EMITTERS) as f32)
            .with_scatter(3.0)
            .with_velocity(Vec3::Y * 9.0);
        world.spawn_many(
            (0..EMITTERS).map(|at| (Transform::from_xyz(at as f32 - 50.0, 0.0, 0.0), spray)),
        )?;
        Ok(world)
    };
    let worlds = [fountains(setup.case.scaled(1_000_000))?, fountains(1000)?];
    Ok(in_turn(setup, worlds, "thousand_ms", |_, _| {})?.0)
}

/// Reports on the first world, and gives the time of the second as `twin`.
fn in_turn(
    setup: &Setup,
    worlds: [World; 2],
    twin: &'static str,
    orders: impl Fn(&mut World, usize),
) -> std::result::Result<(Report, World), Error> {
    let gpu = if setup.gpu { Gpu::new() } else { Gpu::noop() }?;
    let (screen, mut report, mut twins) =
        (Offscreen::new(&gpu, 1280, 720)?, Report::new(worlds[0].len()), Vec::new());
    let mut games = worlds.map(|world| (world, Renderer::new(gpu.device(), gpu.queue())));
    let frames = std::iter::repeat_n(false, SETTLING)
        .chain(setup.case.frames(300).map(|(_, is_timed)| is_timed));
    for (frame, is_timed) in frames.enumerate() {
        for (index, (world, renderer)) in games.iter_mut().enumerate() {
            let timer = Timer::start(&setup.case);
            orders(world, frame);
            world.frame(Timing::DEFAULT_STEP).check()?;
            let is_drawn = !setup.gpu || frame >= SETTLING;
            renderer
                .render(world, if is_drawn { screen.target() } else { &tierra::Target::EMPTY })?;
            gpu.wait()?;
            match (timer.stop(), index) {
                _ if !is_timed => {}
                (sample, 0) => report.add(sample),
                (sample, _) => twins.push(sample.total_ms),
            }
        }
    }
    let [(world, renderer), _] = games;
    add_figures(&mut report, setup, &renderer);
    report.extra.extend([(twin, median(twins)), ("particles", renderer.stats().particles as f64)]);
    report.state_hash = Some(state_hash(&world));
    Ok((report, world))
}
