//! The workloads, scaled down, as tests of the engine.

use tierra_core::SimdLevel;
use tierra_workloads::{
    Case, CountingAllocator, Report, Scene, Shape,
    engine::{Setup, TierraScene, WORKLOADS},
    run_scene,
};

// Reports free their scenes only when there is something to count.
#[global_allocator]
static ALLOCATOR: CountingAllocator = CountingAllocator;

fn case(workload: &str, scale: f64) -> Case {
    Case { scale, frames: Some(3), threads: 2, ..Case::new(workload) }
}

fn run(case: Case) -> Report {
    let workload = WORKLOADS.iter().find(|workload| workload.name == case.workload).unwrap();
    let setup = Setup::new(case).unwrap();
    let report = workload.run(&setup).unwrap();
    assert!(report.check.is_some() && report.passed(), "{}", report.json("", &setup.case));
    report
}

fn wakes(report: &Report) -> f64 {
    report.extra.iter().find(|(name, _)| *name == "wakes").unwrap().1
}

#[test]
fn every_workload_passes_its_check_however_small() {
    for workload in &*WORKLOADS {
        for scale in [1e-9, 0.005] {
            run(case(workload.name, scale));
        }
    }
}

#[test]
fn a_forest_that_is_written_past_the_cache_passes_its_check() {
    run(Case { frames: Some(1), ..case("forest", 0.55) });
}

#[test]
fn threads_and_simd_levels_do_not_change_the_state_hash() {
    let scaled = [("forest", 0.03), ("tree", 0.03), ("churn", 0.03), ("mixed", 0.03)];
    for (workload, scale) in scaled.into_iter().chain([("crowd", 0.2), ("crowd_blend", 0.2)]) {
        let plain = Case { threads: 1, simd: Some("scalar".into()), ..case(workload, scale) };
        let expected = run(plain.clone()).state_hash.unwrap();
        for (threads, level) in [1, 2, 8].into_iter().flat_map(at_every_level) {
            let report = run(Case { threads, simd: Some(level.to_string()), ..plain.clone() });
            assert_eq!(report.state_hash, Some(expected), "{workload}, {threads} threads, {level}");
            assert_eq!(wakes(&report) > 0.0, threads > 1, "{workload} is too small to be parallel");
        }
        let later = run(Case { frames: Some(4), ..plain });
        assert_ne!(later.state_hash, Some(expected), "{workload}'s hash misses a frame");
    }
}

fn at_every_level(threads: usize) -> impl Iterator<Item = (usize, SimdLevel)> {
    SimdLevel::available().map(move |level| (threads, level))
}

#[test]
fn a_world_of_100_nodes_does_not_wake_the_pool() {
    for workload in ["forest", "tree", "sparse", "despawn", "movers"] {
        let report = run(Case { threads: 8, ..case(workload, 1e-4) });
        assert_eq!((report.nodes, wakes(&report)), (100, 0.0), "{workload}");
    }
}

/// Tierra, with one duty left out.
struct Lazy(TierraScene, &'static str);

impl Scene for Lazy {
    fn spawn(&mut self, shape: Shape, first: usize, out: &mut [u64]) {
        self.0.spawn(shape, first, out);
    }
    fn set_rotations(&mut self, edits: &[(u64, [f32; 4])]) {
        self.0.set_rotations(&edits[usize::from(self.1 == "rotate")..]);
    }
    fn set_translations(&mut self, edits: &[(u64, [f32; 3])]) {
        self.0.set_translations(&edits[usize::from(self.1 == "translate")..]);
    }
    fn despawn(&mut self, roots: &[u64]) {
        self.0.despawn(&roots[usize::from(self.1 == "despawn")..]);
    }
    fn reparent(&mut self, moves: &[(u64, u64)]) {
        self.0.reparent(&moves[usize::from(self.1 == "reparent")..]);
    }
    fn propagate(&mut self) {
        if self.1 != "propagate" {
            self.0.propagate();
        }
    }
    fn position(&self, node: u64) -> Option<[f32; 3]> {
        self.0.position(node)
    }
}

#[test]
fn an_engine_that_skips_work_fails_the_check() {
    let duties = [
        ("forest", "rotate"),
        ("forest", "propagate"),
        ("sparse", "translate"),
        ("despawn", "despawn"),
        ("churn", "reparent"),
    ];
    for (workload, duty) in duties {
        let setup = Setup::new(case(workload, 0.01)).unwrap();
        let passes = |duty| run_scene(&setup.case, || Lazy(TierraScene::new(setup.world()), duty));
        assert!(passes("nothing").passed() && !passes(duty).passed(), "{duty}");
    }
}

#[test]
fn a_battle_that_rolls_back_ends_as_one_that_does_not() {
    let hash =
        |rollback, threads| run(Case { rollback, threads, ..case("battle", 0.04) }).state_hash;
    assert_eq!([hash(1, 8), hash(8, 2)], [hash(0, 1); 2]);
}
