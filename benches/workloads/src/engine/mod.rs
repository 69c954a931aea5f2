//! Tierra's side of the workloads, through the public API of `tierra-core` alone.

mod animators;
mod battle;
mod bodies;
mod crowd;
mod floor;
mod knights;
mod population;
mod scene;
mod setup;
mod snapshot;
mod soak;

use std::{process::ExitCode, sync::LazyLock};

pub use animators::median;
pub use bodies::TierraBodies;
pub use crowd::TierraCrowd;
pub use knights::{Kit, run_units};
pub use population::TierraPopulation;
pub use scene::TierraScene;
pub use setup::{Error, PEER, Setup, VARIANTS, Workload, check_sweep, state_hash};

use crate::{
    Case, POPULATION_WORKLOADS, Report, run_aged, run_bodies, run_crowd, run_extreme, run_mixed,
    run_population, run_reads, run_scene, run_siblings,
};

/// Every workload that needs nothing but `tierra-core`.
pub static WORKLOADS: LazyLock<Vec<Workload>> = LazyLock::new(|| {
    let on_components =
        POPULATION_WORKLOADS.map(|(name, about)| Workload::new(name, about, population));
    [OTHERS, &on_components].concat()
});

const OTHERS: &[Workload] = &[
    Workload::new("forest", "10,000 trees of 100 nodes; all roots turn", scene),
    Workload::new("forest_100k", "1,000 trees of 100 nodes; all roots turn", scene),
    Workload::new("tree", "one tree of 1,000,000 nodes; the root turns", scene),
    Workload::new("chains", "1,000 chains of 250 nodes; all roots turn", scene),
    Workload::new("sparse", "the forest; 10,000 random nodes move", scene),
    Workload::new("static", "the forest; nothing moves", scene),
    Workload::new("churn", "the forest; 100 trees die, 100 spawn, 1,000 nodes reparent", scene),
    Workload::new("spawn", "building the forest", scene),
    Workload::new("despawn", "despawning the forest", scene),
    Workload::new("crowd", "2,000 rigs of 64 joints play a clip", crowd),
    Workload::new("crowd_blend", "2,000 rigs of 64 joints blend two clips", crowd),
    Workload::new("aged", "`forest` after 2,000 frames of `churn`", |setup| {
        Ok(run_aged(&setup.case, || TierraScene::new(setup.world())))
    }),
    Workload::new("deep", "one chain of 1,000,000 nodes", extreme),
    Workload::new("flat", "one parent of 1,000,000 nodes", extreme),
    Workload::new("siblings_1k", "1,000 children die, each one of a thousand", siblings),
    Workload::new("siblings_1m", "1,000 children die, each one of a million", siblings),
    Workload::new("mixed", "`forest` with random trees, spawned in shuffled order", |setup| {
        Ok(run_mixed(&setup.case, || TierraScene::new(setup.world())))
    }),
    Workload::new("reads", "100,000 random reads of world transforms in the forest", |setup| {
        Ok(run_reads(&setup.case, || TierraScene::new(setup.world())))
    }),
    Workload::new("movers", "a parallel system moves 1,000,000 roots", |setup| {
        Ok(run_bodies(&setup.case, |count| TierraBodies::movers(setup.world(), count)))
    }),
    Workload::new(
        "iterate",
        "one thread adds one component to another, 1,000,000 times",
        |setup| Ok(run_bodies(&setup.case, |count| TierraBodies::plain(setup.world(), count))),
    ),
    Workload::new("battle", "10,000 animated units fight, with a snapshot each step", battle::run)
        .with_rollback(),
    Workload::new(
        "units",
        "20,000 moving cubes are rolled back 8 steps: see `knights`",
        knights::cubes,
    ),
    Workload::new(
        "animators",
        "100,000 animators, of which 2% change state in a step",
        animators::run,
    ),
    Workload::new("soak", "100,000 steps of churn and rollbacks; memory must stay flat", soak::run),
    Workload::new("snapshot", "the forest; 100 trees are captured, 100 restored", snapshot::run),
    Workload::new("floor", "no engine: reads 44 and writes 48 bytes a node", floor::forest),
    Workload::new("movers_floor", "no engine: streams the bytes of `movers`", floor::movers),
];

/// Tierra as a peer: [`crate::main`] over [`WORKLOADS`].
pub fn main() -> ExitCode {
    let names: Vec<_> = WORKLOADS.iter().map(|workload| workload.name).collect();
    crate::main(
        PEER,
        &names,
        |_| &VARIANTS,
        |case| {
            let workload = WORKLOADS.iter().find(|workload| workload.name == case.workload);
            let setup = Setup::new(case.clone())?;
            *case = setup.case.clone();
            workload.expect("one of the names").run(&setup)
        },
    )
}

fn scene(setup: &Setup) -> Result<Report, Error> {
    Ok(run_scene(&setup.case, || TierraScene::new(setup.world())))
}

fn crowd(setup: &Setup) -> Result<Report, Error> {
    Ok(run_crowd(&setup.case, |rigs, clips| TierraCrowd::new(setup.world(), rigs, clips)))
}

/// On one thread, as the peers are.
fn population(setup: &Setup) -> Result<Report, Error> {
    let alone = Setup::new(Case { threads: 1, ..setup.case.clone() })?;
    Ok(run_population(&setup.case, || TierraPopulation::new(alone.world())))
}

fn extreme(setup: &Setup) -> Result<Report, Error> {
    Ok(run_extreme(&setup.case, || TierraScene::new(setup.world())))
}

fn siblings(setup: &Setup) -> Result<Report, Error> {
    Ok(run_siblings(&setup.case, || TierraScene::new(setup.world())))
}
