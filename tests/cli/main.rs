//! The `tierra` binary, run as a user would.

mod models;
mod pictures;
#[cfg(target_os = "linux")]
mod screen;
mod skirmish;
mod stress;
mod window;

use std::process::Command;

/// The exit status, stdout and stderr.
fn tierra(args: &[&str]) -> (i32, String, String) {
    let output = Command::new(env!("CARGO_BIN_EXE_tierra")).args(args).output().unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    (output.status.code().unwrap(), text(output.stdout), text(output.stderr))
}
