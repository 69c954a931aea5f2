//! Save files and recordings that hold imported models and physics.

mod models;
#[cfg(feature = "physics")]
mod physics;

fn file(name: &str) -> std::path::PathBuf {
    std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/saves").join(name)
}
