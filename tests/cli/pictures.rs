//! `tierra render`, and `tierra view` without a display.

use std::{
    path::{Path, PathBuf},
    process::{Command, Output},
};

use image::RgbImage;

use crate::tierra;

/// An empty folder for one test.
pub fn scratch(name: &str) -> PathBuf {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join(name);
    let _ = std::fs::remove_dir_all(&folder);
    std::fs::create_dir_all(&folder).unwrap();
    folder
}

pub fn open(path: impl AsRef<Path>) -> RgbImage {
    image::open(path).unwrap().into_rgb8()
}

/// The binary, in `folder`, with no display.
pub fn headless(folder: &Path) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_tierra"));
    for variable in ["DISPLAY", "WAYLAND_DISPLAY", "WAYLAND_SOCKET", "TIERRA_SCREENSHOT"] {
        command.env_remove(variable);
    }
    command.current_dir(folder);
    command
}

fn said(output: &Output) -> String {
    [&output.stdout, &output.stderr].map(|bytes| String::from_utf8_lossy(bytes)).concat()
}

const VIEW: &str = r#"{"width": 48, "height": 64, "clip": "walk", "time": 0.2,
    "camera": {"position": [4, 1, 0], "target": [0, 1, 0], "up": [0, 1, 0], "vertical_fov_degrees": 40, "near": 1, "far": 9},
    "light": {"ambient": {"color": [1, 1, 1], "intensity": 3}}, "background_srgb8": [32, 40, 64]}"#;

#[test]
fn a_crowd_takes_five_draw_calls_with_its_sky_ground_shadows_and_tone_mapping() {
    let folder = scratch("crowd");
    let arguments = ["render", "--count", "200", "--size", "160x90", "--out", "crowd.png"];
    let output = headless(&folder).args(arguments).output().unwrap();
    let text = said(&output);
    assert!(text.contains("201 graphics") && text.contains("in 5 draw calls"), "{text}");
    let picture = open(folder.join("crowd.png"));
    let not_grass =
        picture.pixels().filter(|pixel| pixel[0].max(pixel[2]) > pixel[1].saturating_add(20));
    assert!(picture.dimensions() == (160, 90) && not_grass.count() > 500);
}

#[test]
fn a_stated_view_sets_the_size_background_and_moment() {
    let folder = scratch("stated");
    std::fs::write(folder.join("view.json"), VIEW).unwrap();
    let [stated, same, later] = [&[][..], &["--time", "0.2"], &["--time", "0.5"]].map(|more| {
        let mut command = headless(&folder);
        let output = command
            .args(["render", "--view", "view.json", "--out", "o.png"])
            .args(more)
            .output()
            .unwrap();
        assert!(output.status.success(), "{}", said(&output));
        open(folder.join("o.png"))
    });
    assert_eq!((stated.dimensions(), stated[(0, 0)].0), ((48, 64), [32, 40, 64]));
    assert!(stated == same && stated != later);
}

#[test]
fn the_inspector_is_in_a_picture_only_when_asked_for() {
    let folder = scratch("inspector");
    let [plain, inspected] = [&[][..], &["--inspector"]].map(|more| {
        let arguments = ["render", "--count", "1", "--size", "480x200", "--out", "o.png"];
        let output = headless(&folder).args(arguments).args(more).output().unwrap();
        assert!(output.status.success(), "{}", said(&output));
        open(folder.join("o.png"))
    });
    let is_panel = |picture: &RgbImage| picture[(2, 100)].0.iter().all(|&value| value < 40);
    assert!(!is_panel(&plain) && is_panel(&inspected));
    assert_eq!(plain[(470, 100)], inspected[(470, 100)]);
}

#[test]
fn mistakes_name_their_cause_and_write_no_picture() {
    let folder = scratch("mistakes");
    let path = |name| folder.join(name).to_str().unwrap().to_owned();
    let (out, flat, missing) = (path("o.png"), path("flat.json"), path("no/such.png"));
    std::fs::write(&flat, VIEW.replace("\"near\": 1", "\"near\": 0")).unwrap();
    let cases: [(&[&str], i32, &str); 7] = [
        (&["--view", &flat, "--out", &out], 1, "flat.json: the camera needs 0 < near < far"),
        (&["nothing.glb", "--out", &out], 1, "nothing.glb"),
        (&["--clip", "fly", "--out", &out], 1, "fly"),
        (&["--count", "4000000000", "--out", &out], 1, "at most 50000000"),
        (&["--count", "1", "--size", "9000x1", "--out", &out], 1, "the device allows 8192"),
        (&["--count", "1", "--size", "8x8", "--out", &missing], 1, "such.png"),
        (&["--count", "0", "--out", &out], 2, "--count"),
    ];
    for (arguments, status, cause) in cases {
        let (found, _, stderr) = tierra(&[&["render"], arguments].concat());
        assert!(found == status && stderr.contains(cause), "{arguments:?}: {found}, {stderr}");
        assert!(!Path::new(&out).exists());
    }
}

#[test]
fn a_missing_driver_is_an_error_that_says_what_to_install() {
    let mut command = headless(&scratch("driverless"));
    command
        .env("WGPU_BACKEND", "vulkan")
        .env("VK_DRIVER_FILES", "none.json")
        .env("VK_ICD_FILENAMES", "none.json");
    let output = command.args(["render", "--count", "1", "--out", "o.png"]).output().unwrap();
    assert_eq!(output.status.code(), Some(1));
    assert!(said(&output).contains("mesa-vulkan-drivers"), "{}", said(&output));
}

#[test]
#[cfg(target_os = "linux")]
fn with_no_display_view_saves_a_picture_and_prints_its_figures() {
    let folder = scratch("displayless");
    let output = headless(&folder).args(["view", "--count", "1"]).output().unwrap();
    assert!(
        output.status.success() && said(&output).contains("tierra.png: 1 graphics"),
        "{}",
        said(&output)
    );
    assert_eq!(open(folder.join("tierra.png")).dimensions(), (1280, 720));
}
