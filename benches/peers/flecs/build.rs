use std::{env, path::PathBuf};

fn main() {
    println!("cargo::rerun-if-env-changed=FLECS_SOURCE");
    println!("cargo::rerun-if-changed=src/scene.c");
    let source = PathBuf::from(
        env::var_os("FLECS_SOURCE").expect("FLECS_SOURCE names the folder of flecs.c"),
    );
    // scene.c includes flecs.c, so that its look-ups are inlined as they would be with LTO.
    cc::Build::new()
        .include(source)
        .file("src/scene.c")
        .define("NDEBUG", None)
        .std("gnu11")
        .warnings(false)
        .compile("scene");
}
