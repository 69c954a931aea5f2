//! What memory allows: the bytes of a workload streamed on all threads, with no engine.

use std::array::from_fn;

use super::setup::{Error, Setup};
use crate::{Bodies, Check, Report, Timer, local, rss_mb, run_bodies, velocity};

const LANES: usize = 16;
/// About 2,000 nodes.
const BLOCKS_PER_JOB: usize = 128;

/// `N` floats of each of 16 nodes.
#[derive(Clone, Copy)]
#[repr(align(64))]
struct Block<const N: usize>([[f32; LANES]; N]);

fn blocks<const N: usize>(nodes: usize, value: impl Fn(usize, usize) -> f32) -> Vec<Block<N>> {
    let block = |at| Block(from_fn(|row| from_fn(|lane| value(at * LANES + lane, row))));
    (0..nodes.div_ceil(LANES)).map(block).collect()
}

fn position(worlds: &[Block<12>], node: usize) -> [f32; 3] {
    from_fn(|row| worlds[node / LANES].0[row][node % LANES])
}

/// `floor`: reads 44 bytes of each node (a local transform and a parent) and writes 48.
pub fn forest(setup: &Setup) -> Result<Report, Error> {
    let nodes = setup.case.scaled(1_000_000);
    let (mut report, rss_before) = (Report::new(nodes), rss_mb());
    let locals = blocks::<11>(nodes, |node, row| local(node).translation[row % 3]);
    let (mut worlds, mut offset) = (blocks::<12>(nodes, |_, _| 0.0), 0.0);
    for (frame, is_timed) in setup.case.frames(100) {
        offset = frame as f32;
        let timer = Timer::start(&setup.case);
        let jobs = locals.chunks(BLOCKS_PER_JOB).zip(worlds.chunks_mut(BLOCKS_PER_JOB));
        setup.pool.for_each(jobs, |(locals, worlds)| {
            for (local, world) in locals.iter().zip(worlds) {
                for row in 0..12 {
                    world.0[row] = local.0[row % 11].map(|value| value + offset);
                }
            }
        });
        let sample = timer.stop();
        if is_timed {
            report.add(sample);
        }
    }
    report.memory(rss_before);
    let mut check = Check::new(1e-6);
    for node in 0..nodes {
        let want = local(node).translation.map(|value| f64::from(value + offset));
        check.node(Some(position(&worlds, node)), Some(want));
    }
    report.check = Some(check);
    Ok(report)
}

/// `movers_floor`: in one pass, reads 52 bytes of each body (a velocity and a local transform) and
/// writes 60 (the translation and a world matrix).
pub fn movers(setup: &Setup) -> Result<Report, Error> {
    let start = |body, row: usize| local(body).translation[row % 3];
    Ok(run_bodies(&setup.case, |count| Movers {
        setup,
        velocities: blocks(count, |body, row| velocity(body)[row]),
        locals: blocks(count, start),
        worlds: blocks(count, start),
    }))
}

struct Movers<'a> {
    setup: &'a Setup,
    velocities: Vec<Block<3>>,
    locals: Vec<Block<10>>,
    worlds: Vec<Block<12>>,
}

impl Bodies for Movers<'_> {
    fn frame(&mut self) {
        let jobs =
            self.velocities.chunks(BLOCKS_PER_JOB).zip(self.locals.chunks_mut(BLOCKS_PER_JOB));
        let jobs = jobs.zip(self.worlds.chunks_mut(BLOCKS_PER_JOB));
        self.setup.pool.for_each(jobs, |((velocities, locals), worlds)| {
            for ((velocity, local), world) in velocities.iter().zip(locals).zip(worlds) {
                for (translation, step) in local.0.iter_mut().zip(&velocity.0) {
                    *translation = from_fn(|lane| translation[lane] + step[lane]);
                }
                for row in 0..12 {
                    world.0[row] = local.0[row % 10].map(|value| value + 0.0);
                }
            }
        });
    }

    fn position(&self, body: usize) -> Option<[f32; 3]> {
        Some(position(&self.worlds, body))
    }
}
