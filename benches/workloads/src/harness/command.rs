//! A peer's command line, and the choice of its best variant.

use std::{
    env,
    process::{Command, ExitCode, Stdio},
};

use super::{Case, Report};

const OPTIONS: &str =
    "[--frames N] [--scale X] [--threads N] [--simd L] [--rollback N] [--variant V] [--model FILE]";

/// A peer's whole program. Only Tierra reads `--simd` and `--rollback`.
///
/// Runs each of a workload's `variants` in a process of its own, so that thread pools and memory
/// start afresh. All go to stderr; the correct one with the lowest median goes to stdout.
pub fn main(
    peer: &str,
    workloads: &[&str],
    variants: impl Fn(&str) -> &'static [&'static str],
    run: impl Fn(&mut Case) -> Result<Report, Box<dyn std::error::Error + Send + Sync>>,
) -> ExitCode {
    let Some(Arguments { mut case, mut chosen, options }) = Arguments::parse(workloads) else {
        eprintln!("usage: {OPTIONS} [{}]...", workloads.join("|"));
        return ExitCode::from(2);
    };
    if let ([workload], false) = (chosen.as_slice(), case.variant.is_empty()) {
        case.workload.clone_from(workload);
        match run(&mut case) {
            Ok(report) if report.passed() => {
                println!("{}", report.json(peer, &case));
                return ExitCode::SUCCESS;
            }
            Ok(report) => eprintln!("  WRONG RESULT {}", report.json(peer, &case)),
            Err(error) => eprintln!("  {error}"),
        }
        return ExitCode::FAILURE;
    }

    if chosen.is_empty() {
        chosen = workloads.iter().map(|workload| workload.to_string()).collect();
    }
    let mut code = ExitCode::SUCCESS;
    for workload in &chosen {
        let named = [case.variant.as_str()];
        let variants = if case.variant.is_empty() { variants(workload) } else { &named[..] };
        let lines: Vec<_> =
            variants.iter().flat_map(|v| run_alone(workload, v, &options)).collect();
        if lines.len() < variants.len() {
            code = ExitCode::FAILURE;
        }
        if let Some(best) = lines.iter().min_by(|a, b| median_of(a).total_cmp(&median_of(b))) {
            print!("{best}");
        }
    }
    code
}

struct Arguments {
    case: Case,
    chosen: Vec<String>,
    /// What is passed on to each variant's process.
    options: Vec<String>,
}

impl Arguments {
    fn parse(workloads: &[&str]) -> Option<Self> {
        let (mut case, mut chosen, mut options) = (Case::new(""), vec![], vec![]);
        let mut args = env::args().skip(1);
        while let Some(arg) = args.next() {
            if workloads.contains(&arg.as_str()) {
                chosen.push(arg);
                continue;
            }
            let value = args.next()?;
            match (arg.as_str(), value.parse::<usize>()) {
                ("--frames", Ok(n @ 1..)) => case.frames = Some(n),
                ("--threads", Ok(n @ 1..)) => case.threads = n,
                ("--rollback", Ok(n)) => case.rollback = n,
                ("--scale", _) => case.scale = Case::parse_scale(&value).ok()?,
                ("--simd", _) => case.simd = Some(value.clone()),
                ("--model", _) => case.model = Some(value.clone().into()),
                ("--variant", _) => {
                    case.variant = value;
                    continue;
                }
                _ => return None,
            }
            options.extend([arg, value]);
        }
        Some(Arguments { case, chosen, options })
    }
}

/// One variant's JSON line, from a process of its own.
fn run_alone(workload: &str, variant: &str, options: &[String]) -> Option<String> {
    let output = Command::new(env::current_exe().expect("own path"))
        .args([workload, "--variant", variant])
        .args(options)
        .stderr(Stdio::inherit())
        .output()
        .expect("start a copy of this program");
    if !output.status.success() {
        eprintln!("  FAILED {workload} {variant}: {}", output.status);
        return None;
    }
    let line = String::from_utf8_lossy(&output.stdout).into_owned();
    eprint!("  {line}");
    Some(line)
}

fn median_of(line: &str) -> f64 {
    let fields: serde_json::Value = serde_json::from_str(line).expect("made by Report::json");
    fields["median_ms"].as_f64().expect("at least one frame")
}
