//! The hierarchy workloads on trees of one shape.

use crate::{
    harness::{Case, Check, Report, Sample, Timer, rss_mb},
    math::{Lcg, Local, Pose, Y, axis_angle},
    model::{Model, Shape},
};

/// The workloads that [`run_scene`] knows.
pub const SCENE_WORKLOADS: [&str; 9] =
    ["forest", "forest_100k", "tree", "chains", "sparse", "static", "churn", "spawn", "despawn"];

const FOREST_TREES: usize = 10_000;
/// Repeats of `spawn` and `despawn`, each on a new scene.
const REPEATS: usize = 5;
const CHURN_TREES: usize = 100;
const CHURN_MOVES: usize = 1000;
const AGEING_FRAMES: usize = 2000;
const READS: usize = 100_000;
const TOLERANCE: f64 = 1e-4;

/// What an engine's hierarchy must do. Nodes are its own handles, as `u64`.
pub trait Scene {
    /// Spawns `out.len() / shape.size` trees. Node `k` of `out` has `local(first + k)`.
    fn spawn(&mut self, shape: Shape, first: usize, out: &mut [u64]);
    /// Gives each node a local rotation.
    fn set_rotations(&mut self, edits: &[(u64, [f32; 4])]);
    /// Gives each node a local translation.
    fn set_translations(&mut self, edits: &[(u64, [f32; 3])]);
    /// Despawns each root with everything below it.
    fn despawn(&mut self, roots: &[u64]);
    /// Applies `(node, new parent)` in order, keeping local transforms.
    fn reparent(&mut self, moves: &[(u64, u64)]);
    /// Brings every world matrix up to date.
    fn propagate(&mut self);
    /// The stored world position, or `None` for a despawned node. It must evaluate nothing.
    fn position(&self, node: u64) -> Option<[f32; 3]>;
    /// See [`Report::state_hash`].
    fn state_hash(&self) -> Option<u64> {
        None
    }
}

/// A [`Scene`] that game code looks things up in.
pub trait Reads: Scene {
    /// Takes `point` through the world transform of each of `nodes`, looked up by its handle.
    fn transform_points(&self, nodes: &[u64], point: [f32; 3], out: &mut [[f32; 3]]);
}

/// An engine's scene beside the model of it.
pub(crate) struct Run<'a, S> {
    pub case: &'a Case,
    pub scene: S,
    pub model: Model,
    pub rng: Lcg,
    pub check: Check,
    pub report: Report,
    rss_before: f64,
}

impl<'a, S: Scene> Run<'a, S> {
    /// The scene is left empty.
    pub fn new(case: &'a Case, model: Model, new: impl FnOnce() -> S) -> Self {
        let (report, rss_before) = (Report::new(model.len()), rss_mb());
        let check = Check::new(TOLERANCE);
        Run { case, scene: new(), model, rng: Lcg(1), check, report, rss_before }
    }

    pub fn of_trees(case: &'a Case, shape: Shape, trees: usize, new: impl FnOnce() -> S) -> Self {
        let mut model = Model::default();
        model.grow(shape, trees);
        Self::new(case, model, new)
    }

    pub fn spawn_all(&mut self, shape: Shape) -> Sample {
        self.time(|scene, model| scene.spawn(shape, 0, &mut model.handles))
    }

    /// Times `edit` and the propagation after it.
    pub fn time(&mut self, edit: impl FnOnce(&mut S, &mut Model)) -> Sample {
        let mut timer = Timer::start(self.case);
        edit(&mut self.scene, &mut self.model);
        timer.edited();
        self.scene.propagate();
        timer.stop()
    }

    /// Runs the warm-up and the timed frames.
    pub fn frames(&mut self, usual: usize, mut frame: impl FnMut(&mut Self, usize) -> Sample) {
        for (number, is_timed) in self.case.frames(usual) {
            let sample = frame(self, number);
            if is_timed {
                self.report.add(sample);
            }
        }
        self.report.memory(self.rss_before);
    }

    pub fn rotate_roots(&mut self, frame: usize) -> Sample {
        self.turn_roots(|root| axis_angle(Y, 0.01 * (root % 11 + frame) as f32))
    }

    pub fn turn_roots(&mut self, rotation: impl Fn(usize) -> [f32; 4]) -> Sample {
        let Model { roots, locals, handles, .. } = &mut self.model;
        let edit = |&root: &usize| {
            locals[root].rotation = rotation(root);
            (handles[root], locals[root].rotation)
        };
        let edits: Vec<_> = roots.iter().map(edit).collect();
        self.time(|scene, _| scene.set_rotations(&edits))
    }

    /// Gives 1% of the nodes, drawn with replacement, another translation.
    pub fn draw_translations(
        &mut self,
        draw: impl Fn(&mut Lcg) -> [f32; 3],
    ) -> Vec<(u64, [f32; 3])> {
        let nodes = self.model.len();
        let edit = |_| {
            let node = self.rng.below(nodes);
            self.model.locals[node].translation = draw(&mut self.rng);
            (self.model.handles[node], self.model.locals[node].translation)
        };
        (0..nodes / 100).map(edit).collect()
    }

    fn translate_some(&mut self, _frame: usize) -> Sample {
        let edits = self.draw_translations(|rng| [1.0 + rng.below(1000) as f32 * 0.001, 0.2, 0.1]);
        self.time(|scene, _| scene.set_translations(&edits))
    }

    /// Checks and drops the model's dead nodes if it has grown beyond `times` its first size.
    fn forget_dead_beyond(&mut self, times: usize) {
        if self.model.len() > times * self.report.nodes {
            for dead in self.model.compact() {
                self.check.node(self.scene.position(dead), None);
            }
        }
    }

    fn churn(&mut self, _frame: usize) -> Sample {
        // That changes the edits that follow, so it is left until some 1,900 frames have run.
        self.forget_dead_beyond(20);
        let Run { case, model, rng, .. } = self;
        let (trees, moves) = (case.scaled(CHURN_TREES), case.scaled(CHURN_MOVES));
        let dead: Vec<_> = (0..trees).map(|_| model.remove_tree(rng)).collect();
        let first = model.len();
        model.grow(Shape::FOREST_TREE, trees);
        let moves: Vec<_> = (0..moves).map(|_| model.move_node(rng)).collect();
        let mut by_handle = Vec::with_capacity(moves.len());
        self.time(|scene, Model { handles, .. }| {
            scene.despawn(&dead);
            scene.spawn(Shape::FOREST_TREE, first, &mut handles[first..]);
            by_handle.extend(moves.iter().map(|&(node, parent)| (handles[node], handles[parent])));
            scene.reparent(&by_handle);
        })
    }

    pub fn despawn_all(&mut self) -> Sample {
        let roots = self.model.remove_all();
        self.time(|scene, _| scene.despawn(&roots))
    }

    pub fn check_nodes(&mut self) {
        self.model.check(&mut self.check, |node| self.scene.position(node));
    }

    pub fn finish(mut self) -> Report {
        self.check_nodes();
        self.report.check = Some(self.check);
        self.report.state_hash = self.report.state_hash.or(self.scene.state_hash());
        self.report.weigh(self.scene);
        self.report
    }
}

/// Runs one of [`SCENE_WORKLOADS`] on scenes made by `new`.
pub fn run_scene<S: Scene>(case: &Case, new: impl Fn() -> S) -> Report {
    let workload = case.workload.as_str();
    let (shape, trees) = match workload {
        "forest_100k" => (Shape::FOREST_TREE, case.scaled(1000)),
        "tree" => (Shape { size: case.scaled(1_000_000), arity: 4 }, 1),
        "chains" => (Shape { size: 250, arity: 1 }, case.scaled(1000)),
        "churn" => (Shape::FOREST_TREE, churned_trees(case)),
        _ => (Shape::FOREST_TREE, case.scaled(FOREST_TREES)),
    };
    let mut run = Run::of_trees(case, shape, trees, &new);
    if matches!(workload, "spawn" | "despawn") {
        for repeat in case.progress.count(case.frames.unwrap_or(REPEATS)) {
            if repeat > 0 {
                run.scene = new();
            }
            let spawned = run.spawn_all(shape);
            let sample = if workload == "spawn" { spawned } else { run.despawn_all() };
            run.report.add(sample);
            if repeat == 0 {
                run.report.memory(run.rss_before);
            }
        }
        return run.finish();
    }

    run.spawn_all(shape);
    match workload {
        "static" => run.frames(100, |run, _| run.time(|_, _| ())),
        "sparse" => run.frames(100, Run::translate_some),
        "churn" => run.frames(30, Run::churn),
        _ => run.frames(100, Run::rotate_roots),
    }
    run.finish()
}

/// A move needs a second tree.
fn churned_trees(case: &Case) -> usize {
    case.scaled(FOREST_TREES).max(2)
}

/// `aged`: frames of `forest` after 2,000 frames of `churn`.
pub fn run_aged<S: Scene>(case: &Case, new: impl Fn() -> S) -> Report {
    let mut run = Run::of_trees(case, Shape::FOREST_TREE, churned_trees(case), new);
    run.spawn_all(Shape::FOREST_TREE);
    for frame in 1..=AGEING_FRAMES {
        run.churn(frame);
        run.forget_dead_beyond(2);
    }
    run.forget_dead_beyond(0);
    run.report.nodes = run.model.len();
    run.frames(100, Run::rotate_roots);
    run.finish()
}

/// `reads`: 100,000 whole world transforms, looked up at random in a propagated forest.
pub fn run_reads<S: Reads>(case: &Case, new: impl Fn() -> S) -> Report {
    const POINT: [f32; 3] = [1.0, 2.0, 3.0];
    let mut run = Run::of_trees(case, Shape::FOREST_TREE, case.scaled(FOREST_TREES), new);
    run.spawn_all(Shape::FOREST_TREE);
    let (mut nodes, mut points) = (Vec::new(), vec![[0.0; 3]; case.scaled(READS)]);
    run.frames(30, |run, _| {
        nodes = points.iter().map(|_| run.rng.below(run.model.len())).collect();
        let handles: Vec<u64> = nodes.iter().map(|&node| run.model.handles[node]).collect();
        let timer = Timer::start(case);
        run.scene.transform_points(&handles, std::hint::black_box(POINT), &mut points);
        timer.stop()
    });
    let worlds = run.model.worlds();
    let point = Pose::from(Local { translation: POINT, rotation: [0.0, 0.0, 0.0, 1.0] });
    for (&node, &got) in nodes.iter().zip(&points) {
        run.check.node(Some(got), worlds[node].map(|world| world.then(point).t));
    }
    run.finish()
}
