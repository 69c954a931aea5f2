//! The counter sees every thread of the process, so this binary has a single test.

use tierra_workloads::{
    Case, CountingAllocator,
    engine::{Setup, WORKLOADS},
};

#[global_allocator]
static ALLOCATOR: CountingAllocator = CountingAllocator;

#[test]
fn thousands_of_steps_of_churn_and_rollbacks_replay_exactly_in_flat_memory() {
    let soak = WORKLOADS.iter().find(|workload| workload.name == "soak").unwrap();
    let case = Case { scale: 0.2, frames: Some(400), ..Case::new("soak") };
    let report = soak.run(&Setup::new(case).unwrap()).unwrap();
    let (_, growth) = report.extra.iter().find(|(name, _)| *name == "heap_growth").unwrap();
    assert!((0.8..1.2).contains(growth), "{growth}");
}
