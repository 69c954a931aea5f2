use std::{env, fs, process::Command};

fn run(program: &str, arguments: &[&str]) -> String {
    let output = Command::new(program).args(arguments).output().unwrap();
    let [printed, complaints] =
        [&output.stdout, &output.stderr].map(|bytes| String::from_utf8_lossy(bytes).into_owned());
    assert!(output.status.success(), "{program} {arguments:?}:\n{printed}{complaints}");
    printed
}

#[test]
fn the_example_builds_from_the_installed_package_and_is_clean_under_the_sanitizers() {
    let (here, folder) =
        (env!("CARGO_MANIFEST_DIR"), concat!(env!("CARGO_TARGET_TMPDIR"), "/cmake"));
    let [package, prefix, example] =
        ["package", "prefix", "example"].map(|name| format!("{folder}/{name}"));
    let libraries = env::current_exe().unwrap().with_file_name("");
    _ = fs::remove_dir_all(folder);
    run(
        "cmake",
        &["-S", here, "-B", &package, &format!("-DTIERRA_PREBUILT={}", libraries.display())],
    );
    run("cmake", &["--install", &package, "--prefix", &prefix]);
    let flags = "-DCMAKE_CXX_FLAGS=-Wall -Wextra -Wpedantic -Werror -fsanitize=address,undefined -fno-sanitize-recover=all";
    run(
        "cmake",
        &[
            "-S",
            &format!("{here}/examples"),
            "-B",
            &example,
            &format!("-DCMAKE_PREFIX_PATH={prefix}"),
            flags,
        ],
    );
    run("cmake", &["--build", &example, "--parallel"]);
    let printed =
        ["static", "shared"].map(|linkage| run(&format!("{example}/crowd_{linkage}"), &["1200"]));
    assert!(printed[0] == printed[1] && printed[0].contains("28800 skin matrices"), "{printed:?}");
}

fn run_c(name: &str, text: &str) -> String {
    let [source, program] =
        [".c", ""].map(|end| format!("{}/{name}{end}", env!("CARGO_TARGET_TMPDIR")));
    let library = env::current_exe().unwrap().with_file_name("libtierra_c.so");
    let include = concat!("-I", env!("CARGO_MANIFEST_DIR"), "/include");
    fs::write(&source, text).unwrap();
    run(
        "cc",
        &[
            "-std=c99",
            "-Wall",
            "-Wextra",
            "-Werror",
            include,
            &source,
            library.to_str().unwrap(),
            "-o",
            &program,
        ],
    );
    run(&program, &[])
}

#[test]
fn the_program_in_the_guide_runs() {
    let guide = include_str!("../../../docs/c-api.md");
    let text = guide.split_once("```c\n").unwrap().1.split_once("```").unwrap().0;
    assert_eq!(run_c("guide", text), "24 joints\n");
}

#[test]
fn calls_work_in_an_exit_handler() {
    let printed = run_c("at_exit", include_str!("at_exit.c"));
    assert_eq!(printed.matches("and room for 0\n").count(), 2, "{printed}");
}
