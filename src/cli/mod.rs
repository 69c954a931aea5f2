//! The command line. Each command is a module with its `Args` and a `run`.

mod diff;
mod info;
mod model;
mod outcome;
mod pose;
mod progress;
mod render;
mod render_view;
mod stage;
mod stress;
mod view;

use std::error::Error;
use std::io::{self, ErrorKind};
use std::process::ExitCode;

use clap::{Parser, Subcommand};

pub(crate) use outcome::Result;

/// A data-oriented, job-parallel game engine core.
#[derive(Parser)]
#[command(name = "tierra", version)]
struct Cli {
    #[command(subcommand)]
    command: Option<Command>,
}

#[derive(Subcommand)]
enum Command {
    /// Open a window on animated copies of a model (the default, with a built-in crowd)
    View(view::Args),
    /// Save one picture of a model, or of a crowd of it
    Render(render::Args),
    /// Print every node's world matrix, and the bounds, at one moment of a clip, as JSON
    Pose(pose::Args),
    /// List a model's nodes, meshes, joints and clips, and anything in it that is ignored
    Info(info::Args),
    /// Name the first entity and field in which two saved states differ
    Diff(diff::Args),
    /// Time a workload, and check its result
    Stress(stress::Args),
}

/// Exits with 1 on an error. clap exits with 2 on wrong usage.
pub fn main() -> ExitCode {
    let result = match Cli::parse().command.unwrap_or_else(|| Command::View(Default::default())) {
        Command::View(args) => view::run(args),
        Command::Render(args) => render::run(&args),
        Command::Pose(args) => pose::run(&args),
        Command::Info(args) => info::run(&args),
        Command::Diff(args) => diff::run(&args),
        Command::Stress(args) => stress::run(&args),
    };
    match result {
        Err(error) if !is_closed_pipe(&*error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
        _ => ExitCode::SUCCESS,
    }
}

/// A reader such as `head` has seen enough.
fn is_closed_pipe(error: &(dyn Error + 'static)) -> bool {
    error.downcast_ref::<io::Error>().is_some_and(|error| error.kind() == ErrorKind::BrokenPipe)
}
