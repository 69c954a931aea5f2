use serde_json::{Value, json};

use crate::{pictures::scratch, tierra};

/// A triangle, morphed to 1.5 times its size, that slides 4 along x in 2 s under a parent at z = 5.
const SLIDE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/cli/slide.gltf");

#[test]
fn pose_holds_a_clip_at_a_time_without_looping() {
    for (clip, time, x) in
        [("slide", "0.5", 1.0), ("0", "2", 4.0), ("0", "1e30", 4.0), ("0", "-1", 0.0)]
    {
        let (status, out, warnings) = tierra(&["pose", SLIDE, "--clip", clip, "--time", time]);
        assert!(status == 0 && warnings.contains("ACME_sparkle"), "{warnings}");
        let sample: Value = serde_json::from_str(&out).unwrap();
        assert_eq!(
            sample["nodes"]["0"]["world"].as_array().unwrap()[12..],
            [x, 0.0, 5.0, 1.0],
            "at {time}"
        );
        assert_eq!(sample["nodes"]["0"]["weights"], json!([0.5]));
        assert_eq!(sample["bounds"], json!({"min": [x, 0.0, 5.0], "max": [x + 1.5, 1.5, 5.0]}));
    }
}

#[test]
fn info_lists_the_contents_and_what_is_ignored() {
    let (status, out, _) = tierra(&["info", SLIDE]);
    assert_eq!(status, 0);
    for line in
        ["nodes      2", "depth      2", "1 triangle,", "0 \"slide\": 2.000 s", "ACME_sparkle"]
    {
        assert!(out.contains(line), "no {line:?} in {out}");
    }
    assert!(tierra(&["info"]).1.contains("joints     24"));
}

#[test]
fn errors_name_the_file_and_the_cause_and_wrong_usage_exits_with_2() {
    let cases: [(&[&str], _, _); 6] = [
        (&["info", "lost.glb"], 1, "lost.glb: "),
        (&["info", env!("CARGO_MANIFEST_PATH")], 1, "Cargo.toml: not a glTF file"),
        (
            &["pose", SLIDE, "--clip", "run"],
            1,
            "slide.gltf: there is no clip \"run\", only 0 \"slide\"",
        ),
        (&["pose", SLIDE, "--scene", "3"], 1, "slide.gltf: there is no scene"),
        (&["pose", SLIDE, "--time", "NaN"], 2, "finite"),
        (&["pose"], 2, "<FILE>"),
    ];
    for (args, expected, words) in cases {
        let (status, out, error) = tierra(args);
        assert!(
            status == expected && out.is_empty() && error.contains(words),
            "{args:?}: {status}, {error}"
        );
    }
}

#[test]
fn a_model_takes_another_files_clips_and_says_what_is_left_over() {
    let (status, _, error) = tierra(&["info", "--clips-from", SLIDE]);
    assert!(
        status == 1 && error.contains("slide.gltf: no node that clip `slide` drives"),
        "{error}"
    );
    let named = scratch("clips").join("named.gltf");
    let text = std::fs::read_to_string(SLIDE).unwrap();
    std::fs::write(&named, text.replace(r#"{"mesh": 0}"#, r#"{"mesh": 0, "name": "sled"}"#))
        .unwrap();
    let (status, out, notes) = tierra(&[
        "info",
        "--clips-from",
        named.to_str().unwrap(),
        "--pair",
        "sled=hips",
        "--compress",
    ]);
    assert!(
        status == 0 && out.contains("clips      1") && out.contains("\"slide\": 2.000 s"),
        "{out}"
    );
    assert!(
        notes.contains("left over in the model: [\"spine\"") && !notes.contains("hips"),
        "{notes}"
    );
}
