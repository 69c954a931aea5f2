//! Bevy's transform and animation systems, without its renderer.
//!
//! Variant options:
//! - `static` / `dynamic`: `StaticTransformOptimizations` on / off.
//! - `1thread`: a compute pool of one thread, which is what Bevy's defaults give on up to
//!   three cores. Otherwise the pool has one thread a core.
//! - `levels`: spawn the forest a depth at a time with `spawn_batch`, not a tree at a time.
//! - `gltf` / `even`: the curves that Bevy's glTF loader makes (binary search, slerp) /
//!   evenly spaced samples with normalised linear interpolation, the cheapest it offers.
//! - `rows` / `slices` / `untracked`: in `iterate`, an entity at a time / a table's columns as
//!   slices / those without marking them as changed. In the component workloads, `slices` marks nothing.
//! - `sparse`: velocities are in a sparse set, not in the tables.

mod bodies;
mod crowd;
mod population;
mod scene;

use std::process::ExitCode;

use bevy_tasks::{AsyncComputeTaskPool, ComputeTaskPool, IoTaskPool, TaskPoolBuilder};
use tierra_workloads::{
    self as harness, BODY_WORKLOADS, CROWD_WORKLOADS, POPULATION_WORKLOADS, SCENE_WORKLOADS,
};

use crate::{bodies::BevyBodies, crowd::BevyCrowd, population::BevyPopulation, scene::BevyScene};

fn main() -> ExitCode {
    let on_components = POPULATION_WORKLOADS.map(|(name, _)| name);
    let workloads =
        [&SCENE_WORKLOADS[..], &on_components, &CROWD_WORKLOADS, &BODY_WORKLOADS, &["reads"]]
            .concat();
    let peer = if cfg!(feature = "work-queue") { "bevy 0.20.1" } else { "bevy 0.20.1 (recursive)" };
    harness::main(peer, &workloads, variants, |case| {
        let pool = |threads| move || TaskPoolBuilder::new().num_threads(threads).build();
        ComputeTaskPool::get_or_init(pool(if case.has("1thread") { 1 } else { case.threads }));
        AsyncComputeTaskPool::get_or_init(pool(1));
        IoTaskPool::get_or_init(pool(1));
        Ok(match case.workload.as_str() {
            "crowd" | "crowd_blend" => {
                harness::run_crowd(case, |rigs, clips| BevyCrowd::new(case, rigs, clips))
            }
            "movers" | "iterate" => harness::run_bodies(case, |count| BevyBodies::new(case, count)),
            "reads" => harness::run_reads(case, || BevyScene::new(case)),
            name if on_components.contains(&name) => {
                harness::run_population(case, || BevyPopulation::new(case))
            }
            _ => harness::run_scene(case, || BevyScene::new(case)),
        })
    })
}

fn variants(workload: &str) -> &'static [&'static str] {
    match workload {
        "crowd" | "crowd_blend" => &["dynamic+even", "dynamic+gltf"],
        "movers" => &["dynamic", "dynamic+1thread"],
        "iterate" => &["rows", "slices", "slices+untracked"],
        "reads" => &["dynamic"],
        "toggle" | "toggle_aged" | "turnover" | "turnover_aged" => &["slices", "sparse"],
        _ if POPULATION_WORKLOADS.iter().any(|&(name, _)| name == workload) => &["rows", "slices"],
        // The recursive propagation ignores the marks that `static` makes.
        _ if !cfg!(feature = "work-queue") => &["dynamic", "dynamic+levels"],
        "spawn" | "despawn" => &["dynamic", "dynamic+levels", "static"],
        "sparse" | "static" | "churn" => &["static", "static+levels", "static+1thread", "dynamic"],
        _ => &["dynamic", "dynamic+levels", "dynamic+1thread", "static"],
    }
}
