//! Third-party models, which are read where they lie.

use std::path::{Path, PathBuf};

use tierra_assets::{ImportErrorKind, load};

pub fn folder() -> PathBuf {
    let beside_checkout = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../shared");
    std::env::var_os("TIERRA_TEST_DATA").map_or(beside_checkout, PathBuf::from).join("gltf")
}

pub fn models() -> Vec<PathBuf> {
    let folders = std::fs::read_dir(folder()).expect("the folder of glTF models");
    let files = folders.flat_map(|folder| std::fs::read_dir(folder.unwrap().path())).flatten();
    let is_model = |path: &PathBuf| path.extension().is_some_and(|it| it == "glb" || it == "gltf");
    files.map(|file| file.unwrap().path()).filter(is_model).collect()
}

#[test]
#[ignore = "needs the third-party glTF models"]
fn models_with_expected_poses_load_and_the_rest_are_refused_as_unsupported() {
    let models = models();
    assert!(!models.is_empty(), "no models were found");
    for path in models {
        let expected = path.with_file_name("poses.json").exists();
        match load(&path) {
            Ok(_) => assert!(expected, "{} should be refused", path.display()),
            Err(error) => {
                assert!(!expected && error.kind() == ImportErrorKind::Unsupported, "{error}")
            }
        }
    }
}
