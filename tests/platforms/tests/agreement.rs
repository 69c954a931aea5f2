//! Compares Rust, the C API, and the programs in `TIERRA_OTHER_PLATFORMS`, which `make check-platforms` builds. That has
//! a command on each line, with `|` between its words.

#![cfg(target_os = "linux")]

use std::{env, path::Path, process::Command};

use tierra_platforms::{FURTHER_STEPS, game, hashes_after};

const FOLDER: &str = env!("CARGO_TARGET_TMPDIR");

fn run(command: &str, arguments: &[&str]) -> String {
    let words = Vec::from_iter(command.split('|'));
    let output = Command::new(words[0])
        .args(&words[1..])
        .args(arguments)
        .current_dir(FOLDER)
        .output()
        .unwrap();
    assert!(output.status.success(), "{command} {arguments:?}: {output:?}");
    String::from_utf8(output.stdout).unwrap()
}

fn build_c_program() -> String {
    let (here, program) = (env!("CARGO_MANIFEST_DIR"), format!("{FOLDER}/through_c"));
    let library = env::current_exe().unwrap().with_file_name("libtierra_platforms.so");
    let (source, include) = (format!("{here}/through_c.c"), format!("-I{here}/../../capi/include"));
    let compiler = "cc|-std=c99|-Wall|-Wextra|-Wpedantic|-Werror";
    run(compiler, &[&include, &source, library.to_str().unwrap(), "-o", &program]);
    program
}

#[test]
fn the_pinned_scene_has_its_hashes_and_its_saves_open_on_every_platform() {
    let mut programs = vec![env!("CARGO_BIN_EXE_tierra-platforms").to_owned(), build_c_program()];
    programs
        .extend(env::var("TIERRA_OTHER_PLATFORMS").unwrap_or_default().lines().map(String::from));
    let (seed, steps, pinned) = game::PINNED;
    let (pinned, later) =
        (pinned.join(" "), hashes_after(&mut game::new(seed, 1), steps + FURTHER_STEPS));
    let saves = Vec::from_iter((0..programs.len()).map(|number| format!("platform-{number}.save")));
    for (program, save) in programs.iter().zip(&saves) {
        _ = std::fs::remove_file(Path::new(FOLDER).join(save));
        let played = run(program, &["play", save]);
        print!("{program}\n{played}");
        assert!(
            played.lines().count() >= 2 && played.lines().all(|line| line.starts_with(&pinned))
        );
    }
    for (reader, (writer, save)) in
        programs.iter().flat_map(|it| programs.iter().zip(&saves).map(move |own| (it, own)))
    {
        assert!(
            run(reader, &["open", save]).lines().eq([&pinned, &later]),
            "{reader} opens the save of {writer}"
        );
    }
    println!("Each of the {} opens the saves of all, and plays on to {later}.", programs.len());
}
