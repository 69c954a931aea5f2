//! `snapshot`: what it costs to capture and to undo a small change in a big world.

use std::{hint::black_box, time::Instant};

use tierra_core::Snapshot;

use super::{
    TierraScene,
    setup::{Error, Setup},
};
use crate::{Report, Scene, Shape, harness::quantile, millis, scene::Run};

const TREES: usize = 10_000;
const CHANGED_TREES: usize = 100;
/// What a snapshot holds of each node.
const STATE_BYTES: usize = 72;

/// In each round, every node of 100 trees moves and a snapshot is taken (`snapshot_ms`). Then 100
/// more move and are restored (`restore_ms`; with the propagation after it, the frame). `copy_ms` is
/// a plain copy of as many bytes as all the state has, into memory that is already mapped.
pub fn run(setup: &Setup) -> Result<Report, Error> {
    let (case, shape) = (&setup.case, Shape::FOREST_TREE);
    let mut run =
        Run::of_trees(case, shape, case.scaled(TREES), || TierraScene::new(setup.world()));
    run.spawn_all(shape);
    let mut snapshot = Snapshot::new();
    run.scene.world.snapshot(&mut snapshot)?;

    let [mut snapshots, mut restores] = [vec![], vec![]];
    run.frames(30, |run, frame| {
        move_trees(run, [1.0, 0.01 * frame as f32, 0.0], true);
        let start = Instant::now();
        run.scene.world.snapshot(&mut snapshot).expect("it holds only transforms");
        snapshots.push(millis(start));

        move_trees(run, [9.0; 3], false);
        let restored = run.time(|scene, _| scene.world.restore(&snapshot).expect("its own"));
        restores.push(restored.total_ms - restored.propagate_ms.unwrap_or(0.0));
        restored
    });

    let [from, mut to] = [1_u8, 2].map(|byte| vec![byte; run.model.len() * STATE_BYTES]);
    let copy = |_| {
        let start = Instant::now();
        black_box(&mut to).copy_from_slice(black_box(&from));
        millis(start)
    };
    let copies = (0..9).map(copy).collect();
    for (name, times) in [("snapshot_ms", snapshots), ("restore_ms", restores), ("copy_ms", copies)]
    {
        run.report.extra.extend(quantile(times, 0.5).map(|median| (name, median)));
    }
    Ok(run.finish())
}

/// Translates all nodes of some random trees. The model follows only a change that `will_stay`.
fn move_trees(run: &mut Run<TierraScene>, translation: [f32; 3], will_stay: bool) {
    for _ in 0..run.case.scaled(CHANGED_TREES) {
        let root = run.model.roots[run.rng.below(run.model.roots.len())];
        for node in root..root + Shape::FOREST_TREE.size {
            run.scene.set_translations(&[(run.model.handles[node], translation)]);
            if will_stay {
                run.model.locals[node].translation = translation;
            }
        }
    }
    run.scene.propagate();
}
