//! A match that the computer plays as fast as it can.

use std::{
    path::PathBuf,
    thread,
    time::{Duration, Instant},
};

use tierra::World;

use crate::{
    Result,
    game::Game,
    state::{self, STEP},
};

/// A peer that leaves at once could take with it the last inputs that the other needs.
const FAREWELL: Duration = Duration::from_millis(500);

pub fn play(mut world: World, mut game: Game, limit: u64, save: Option<PathBuf>) -> Result {
    let (start, first) = (Instant::now(), world.time().step());
    let shared = world.pool().parallel_time();
    let (last, checksum) = loop {
        let last = game.outcome(&world).map_or(limit, |outcome| outcome.step + 1).max(first);
        match game.net().map(|net| net.confirmed_checksum(last)) {
            Some(Some(checksum)) => break (last, checksum),
            None if world.time().step() >= last => break (last, world.checksum()?),
            _ => frame(&mut world, &mut game)?,
        }
    };
    let milliseconds = start.elapsed().as_secs_f64() * 1e3 / (last - first).max(1) as f64;
    let serial = 1.0 - (world.pool().parallel_time() - shared).div_duration_f64(start.elapsed());
    let [blue, red] = state::score(&world).alive;
    eprintln!(
        "{blue} blue and {red} red soldiers stand; a step took {milliseconds:.2} ms, {:.0}% of it on one thread",
        100.0 * serial
    );
    match game.outcome(&world).filter(|outcome| outcome.step < last) {
        Some(outcome) => println!("{outcome} after {last} steps, with checksum {checksum:016x}"),
        None => println!("Undecided after {last} steps, with checksum {checksum:016x}"),
    }
    if let Some(path) = save {
        world.save(path)?;
    }

    let end = Instant::now();
    while game.net().is_some() && end.elapsed() < FAREWELL {
        frame(&mut world, &mut game)?;
    }
    Ok(())
}

fn frame(world: &mut World, game: &mut Game) -> Result {
    for _ in 0..world.begin_frame(STEP) {
        if !game.step(world, |_| None)? {
            thread::sleep(Duration::from_millis(1));
        }
    }
    world.prepare_render();
    Ok(world.end_frame().check()?)
}
