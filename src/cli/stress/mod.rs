//! `tierra stress`: times a workload through the public API.

mod frames;
mod horde;
mod marches;
mod rigs;

use std::io::{self, Write};
use std::path::PathBuf;

use clap::builder::{PossibleValue, PossibleValuesParser, RangedU64ValueParser};
use tierra_core::SimdLevel;
use tierra_workloads::engine::{self, PEER, Setup, VARIANTS, Workload};
use tierra_workloads::{Case, CountingAllocator};

use super::{Result, progress};

#[global_allocator]
static ALLOCATOR: CountingAllocator = CountingAllocator;

/// The workloads that need more than `tierra-core`, such as a model or the renderer. Each is a
/// module beside this one.
const WORKLOADS: &[Workload] = &[
    Workload::new(
        "cubes",
        "a whole frame of 160,000 turning cubes, a twentieth in view",
        frames::cubes,
    ),
    Workload::new("foxes", "a whole frame of 1,000 running copies of the model", frames::foxes),
    Workload::new(
        "crowd_mixed",
        "2,000 models on random clips, a fifth cross-fading",
        rigs::crowd_mixed,
    ),
    Workload::new(
        "crowd_exact",
        "`crowd_mixed` with clips that are not compressed",
        rigs::crowd_exact,
    ),
    Workload::new(
        "knights",
        "20,000 moving, animated models are rolled back 8 steps",
        rigs::knights,
    ),
    Workload::new(
        "armed_knights",
        "`knights`, with a sword in a hand of each",
        rigs::armed_knights,
    ),
    Workload::new(
        "army",
        "whole frames of 100,000 moving models, about 5,000 in view",
        marches::army,
    ),
    Workload::new(
        "legion",
        "whole frames of 100,000 moving models on mixed clips, all in view with shadows",
        marches::legion,
    ),
    Workload::new(
        "horde",
        "whole frames of the `horde` example: 50,000 enemies, with sparks, numbers and bars",
        horde::horde,
    ),
    Workload::new(
        "particles",
        "whole frames of a million particles from 100 emitters",
        horde::particles,
    ),
];

#[derive(clap::Args)]
pub struct Args {
    /// What to time
    #[arg(value_parser = workload_names())]
    workload: String,
    /// Timed frames, after the warm-up [default: the workload's own]
    #[arg(long, value_name = "N", value_parser = count(1..=10_000_000))]
    frames: Option<usize>,
    /// Threads to run on [default: one for each core]
    #[arg(long, value_name = "N", value_parser = count(1..=1024))]
    threads: Option<usize>,
    /// The kernels' instructions: auto, scalar, sse2, sse4, avx2, avx512 or neon
    #[arg(long, value_name = "LEVEL", default_value = "auto")]
    simd: SimdLevel,
    /// The scene's size, as a multiple of the usual
    #[arg(long, value_name = "X", default_value = "1", value_parser = Case::parse_scale)]
    scale: f64,
    /// The glTF model, for a workload that animates one
    #[arg(long, value_name = "FILE")]
    model: Option<PathBuf>,
    /// In `battle`, restore and replay this many steps in every frame
    #[arg(long, value_name = "N", default_value = "0", value_parser = count(0..=60))]
    rollback: usize,
    /// Draw on a real device, not on wgpu's noop back end
    #[arg(long)]
    gpu: bool,
    /// Run frames inside the thread pool, or on a thread that wakes it for each parallel section
    #[arg(long, default_value = VARIANTS[0], value_parser = VARIANTS)]
    variant: String,
    /// Print one line of JSON
    #[arg(long)]
    json: bool,
}

fn workloads() -> impl Iterator<Item = &'static Workload> {
    engine::WORKLOADS.iter().chain(WORKLOADS)
}

fn workload_names() -> PossibleValuesParser {
    workloads().map(|workload| PossibleValue::new(workload.name).help(workload.about)).into()
}

fn count(range: std::ops::RangeInclusive<u64>) -> RangedU64ValueParser<usize> {
    range.into()
}

pub fn run(args: &Args) -> Result {
    let workload = workloads().find(|known| known.name == args.workload).expect("clap checked it");
    let usual = Case::new(workload.name);
    let case = Case {
        variant: args.variant.clone(),
        frames: args.frames,
        scale: args.scale,
        threads: args.threads.unwrap_or(usual.threads),
        model: args.model.clone(),
        simd: Some(args.simd.to_string()),
        rollback: args.rollback,
        ..usual
    };
    let unsend = |error: engine::Error| error as Box<dyn std::error::Error>;
    let setup = Setup::new(case).map_err(unsend)?.on_gpu(args.gpu);
    let done = || setup.case.progress.fraction();
    let report = progress::during(workload.name, done, || workload.run(&setup)).map_err(unsend)?;
    if !report.passed() {
        let figures = report.json(PEER, &setup.case);
        return Err(format!("`{}` left a node in the wrong place: {figures}", workload.name).into());
    }

    let mut out = io::stdout().lock();
    if args.json {
        return Ok(writeln!(out, "{}", report.json(PEER, &setup.case))?);
    }
    writeln!(out, "{}: {}", workload.name, workload.about)?;
    for (name, value) in report.fields(PEER, &setup.case) {
        match value.as_str() {
            Some(text) => writeln!(out, "  {name:<20} {text}")?,
            None => writeln!(out, "  {name:<20} {value}")?,
        }
    }
    Ok(())
}
