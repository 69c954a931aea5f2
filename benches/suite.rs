//! The workloads at sizes from 1,000 to 1,000,000 nodes, with throughput in nodes a second.
//!
//! `cargo bench -p tierra-benches --bench suite -- forest` runs those whose names match.

use std::time::Duration;

use criterion::{BenchmarkId, Criterion, SamplingMode, Throughput};
use tierra_workloads::{
    Case, CountingAllocator, Report,
    engine::{Setup, WORKLOADS, Workload},
};

// Reports free their scenes only when there is something to count.
#[global_allocator]
static ALLOCATOR: CountingAllocator = CountingAllocator;

const SIZES: [usize; 4] = [1000, 10_000, 100_000, 1_000_000];
/// The first is `forest` at one of those sizes. The others are about long runs.
const LEFT_OUT: [&str; 3] = ["forest_100k", "aged", "soak"];

fn run(workload: &Workload, scale: f64, frames: usize) -> Report {
    let case = Case { scale, frames: Some(frames), ..Case::new(workload.name) };
    let report = workload.run(&Setup::new(case).expect("the defaults")).expect(workload.name);
    assert!(report.passed(), "{} left a node in the wrong place", workload.name);
    report
}

/// The harness builds a scene for each sample, and leaves that and the check out of its time.
fn bench(criterion: &mut Criterion, workload: &Workload) {
    const PROBE_SCALE: f64 = 0.02;
    let usual_nodes = run(workload, PROBE_SCALE, 1).nodes as f64 / PROBE_SCALE;
    let mut group = criterion.benchmark_group(workload.name);
    group.sampling_mode(SamplingMode::Flat);
    for size in SIZES {
        let scale = size as f64 / usual_nodes;
        // Scenes are made of whole trees and rigs, so a small one may miss its size.
        let nodes = if size <= 10_000 { run(workload, scale, 1).nodes } else { size };
        group.throughput(Throughput::Elements(nodes as u64));
        group.bench_function(BenchmarkId::from_parameter(nodes), |bencher| {
            bencher.iter_custom(|frames| {
                let report = run(workload, scale, frames as usize);
                let millis: f64 = report.samples().iter().map(|sample| sample.total_ms).sum();
                Duration::from_secs_f64(millis / 1e3)
            });
        });
    }
    group.finish();
}

fn main() {
    let mut criterion = Criterion::default()
        .sample_size(10)
        .warm_up_time(Duration::from_millis(200))
        .measurement_time(Duration::from_secs(1))
        .configure_from_args();
    for workload in WORKLOADS.iter().filter(|workload| !LEFT_OUT.contains(&workload.name)) {
        bench(&mut criterion, workload);
    }
    criterion.final_summary();
}
