//! The hierarchy workloads on extreme and untidy shapes, which are built a node at a time.

use crate::{
    harness::{Case, Check, Report, Sample},
    math::{Lcg, Local, local},
    model::{Model, Shape},
    scene::{Run, Scene},
};

const NODES: usize = 1_000_000;
const REMOVALS: usize = 1000;

/// Turns that permute the axes. With whole translations they keep `f32` exact down a chain of a
/// million, where the rounding of any others would add up to more than a check could allow.
const EXACT_TURNS: [[f32; 4]; 4] =
    [[0.5; 4], [0.0, 1.0, 0.0, 0.0], [0.5, -0.5, 0.5, 0.5], [0.0, 0.0, 0.0, 1.0]];

/// A [`Scene`] that takes single nodes.
pub trait Nodes: Scene {
    /// Spawns a root, or the last child of `parent`.
    fn spawn_node(&mut self, parent: Option<u64>, local: Local) -> u64;
}

/// Spawns the model's nodes in order, and propagates.
fn build<S: Nodes>(run: &mut Run<S>) -> Sample {
    run.time(|scene, model| {
        for node in 0..model.len() {
            let parent = model.parent(node).map(|parent| model.handles[parent]);
            model.handles[node] = scene.spawn_node(parent, model.locals[node]);
        }
    })
}

/// `deep` (one chain) and `flat` (one parent). A frame turns the root. Building, one edit (1% of the
/// nodes translated and the middle one reparented) and despawning are timed once each.
pub fn run_extreme<S: Nodes>(case: &Case, new: impl Fn() -> S) -> Report {
    let size = case.scaled(NODES).max(4);
    let shape = Shape { size, arity: if case.workload == "deep" { 1 } else { size } };
    let mut model = Model::default();
    for j in 0..size {
        let translation = [1.0, (j % 3) as f32 - 1.0, 0.0];
        model.add(shape.parent(j), Local { translation, rotation: EXACT_TURNS[j % 7 % 4] });
    }
    let mut run = Run::new(case, model, &new);
    run.check = Check::new(0.0);
    let built = build(&mut run);
    run.frames(20, |run, frame| run.turn_roots(|_| EXACT_TURNS[frame % 4]));

    let edits = run.draw_translations(|rng| [rng.below(3) as f32 - 1.0, 1.0, 0.0]);
    run.model.set_parent(size / 2, 1);
    let edited = run.time(|scene, model| {
        scene.set_translations(&edits);
        scene.reparent(&[(model.handles[size / 2], model.handles[1])]);
    });
    run.check_nodes();
    run.report.state_hash = run.scene.state_hash();

    // Weighing uses a scene up, so another is built to be despawned.
    run.report.weigh(std::mem::replace(&mut run.scene, new()));
    build(&mut run);
    let despawned = run.despawn_all();
    run.check_nodes();
    let times = [("build_ms", built), ("edit_ms", edited), ("despawn_ms", despawned)];
    run.report.extra.extend(times.map(|(name, sample)| (name, sample.total_ms)));
    run.report.check = Some(run.check);
    run.report
}

/// `siblings_1k` and `siblings_1m`: a million children, under a thousand parents or under one. A
/// frame despawns 1,000 of them one by one.
pub fn run_siblings<S: Nodes>(case: &Case, new: impl Fn() -> S) -> Report {
    let children = case.scaled(NODES);
    let siblings = if case.workload == "siblings_1k" { children.min(1000) } else { children };
    let mut model = Model::default();
    model.grow(Shape { size: siblings + 1, arity: siblings }, children / siblings);
    let mut run = Run::new(case, model, new);
    build(&mut run);
    run.frames(30, |run, _| {
        let Run { model, rng, .. } = run;
        let pick = |_| {
            let node = rng.below(model.len());
            model.parent(node).and_then(|_| model.remove(node))
        };
        let dead: Vec<u64> = (0..case.scaled(REMOVALS)).filter_map(pick).collect();
        run.time(|scene, _| dead.chunks(1).for_each(|child| scene.despawn(child)))
    });
    run.finish()
}

/// `mixed`: trees of 1 to 512 nodes, from chains to bushes, whose nodes are spawned in shuffled
/// order. A frame rotates all roots.
pub fn run_mixed<S: Nodes>(case: &Case, new: impl Fn() -> S) -> Report {
    let (nodes, mut rng) = (case.scaled(NODES), Lcg(2));
    // Each tree's nodes so far, and among how many of the latest a new one picks its parent.
    let mut trees: Vec<(Vec<usize>, usize)> = Vec::new();
    let mut turns = Vec::with_capacity(nodes);
    while turns.len() < nodes {
        let largest = 2 << rng.below(9);
        let size = (1 + rng.below(largest)).min(nodes - turns.len());
        turns.extend(std::iter::repeat_n(trees.len(), size));
        trees.push((Vec::new(), 1 << rng.below(10)));
    }
    for last in (1..nodes).rev() {
        turns.swap(last, rng.below(last + 1));
    }

    let mut model = Model::default();
    for (node, &tree) in turns.iter().enumerate() {
        let (members, reach) = &mut trees[tree];
        let parent = members.iter().rev().nth(rng.below(members.len().min(*reach)));
        model.add(parent.copied(), local(node));
        members.push(node);
    }
    let mut run = Run::new(case, model, new);
    let built = build(&mut run);
    run.report.extra.push(("build_ms", built.total_ms));
    run.frames(100, Run::rotate_roots);
    run.finish()
}
