use serde_json::Value;

use super::tierra;

fn forest(options: &[&str]) -> Value {
    let args = [&["stress", "forest", "--scale", "0.02", "--frames", "3", "--json"], options];
    let (status, out, errors) = tierra(&args.concat());
    assert_eq!((status, out.lines().count()), (0, 1), "{errors}");
    serde_json::from_str(&out).unwrap()
}

#[test]
fn stress_prints_the_peers_fields_and_a_hash_that_its_options_do_not_change() {
    let plain = forest(&["--threads", "1", "--simd", "scalar"]);
    assert_eq!([&plain["nodes"], &plain["frames"], &plain["cores"]], [20_000, 3, 1]);
    assert_eq!(plain["simd"], "scalar");
    for field in ["median_ms", "p99_ms", "min_ms", "propagate_ms", "checksum", "max_error"] {
        assert!(plain[field].as_f64().unwrap() > 0.0, "{field}");
    }
    assert_eq!(plain["state_hash"].as_str().unwrap().len(), 16);
    assert_eq!(forest(&["--threads", "8"])["state_hash"], plain["state_hash"]);
}

#[test]
fn stress_names_what_is_wrong_with_its_arguments() {
    let cases: [(&[&str], i32, &str); 7] = [
        (&["wood"], 2, "forest"),
        (&["forest", "--scale", "nan"], 2, "above 0"),
        (&["forest", "--scale", "1e9"], 2, "at most 100"),
        (&["forest", "--frames", "0"], 2, "--frames"),
        (&["forest", "--threads", "0"], 2, "--threads"),
        (&["forest", "--simd", "mmx"], 2, "scalar"),
        (&["forest", "--rollback", "8"], 1, "`battle` does"),
    ];
    for (args, expected, hint) in cases {
        let (status, out, errors) = tierra(&[&["stress"], args].concat());
        assert!(
            status == expected && out.is_empty() && errors.contains(hint),
            "{args:?}: {errors}"
        );
    }
}

#[test]
fn whole_frames_draw_what_is_in_view_in_a_call_for_each_material() {
    let cases = [("cubes", 400.0..600.0, 16.0, true), ("foxes", 100.0..101.0, 1.0, false)];
    for (workload, in_view, calls, moves) in cases {
        let (status, out, errors) =
            tierra(&["stress", workload, "--scale", "0.1", "--frames", "2", "--gpu", "--json"]);
        assert_eq!(status, 0, "{errors}");
        let report: Value = serde_json::from_str(&out).unwrap();
        let figure = |name: &str| report[name].as_f64().unwrap();
        assert!(in_view.contains(&figure("meshes_in_view")), "{out}");
        assert!(
            figure("draw_calls") == calls && (figure("uploaded_bytes") > 0.0) == moves,
            "{out}"
        );
    }
}

#[test]
fn the_horde_has_a_bar_for_each_fighter_and_the_fountains_their_particles() {
    let cases = [("horde", "bars", 300.0..502.0), ("particles", "particles", 10_000.0..11_500.0)];
    for (workload, field, wanted) in cases {
        let (status, out, errors) =
            tierra(&["stress", workload, "--scale", "0.01", "--frames", "1", "--json"]);
        assert_eq!(status, 0, "{errors}");
        let report: Value = serde_json::from_str(&out).unwrap();
        assert!(wanted.contains(&report[field].as_f64().unwrap()), "{out}");
    }
}

#[test]
fn a_legion_is_all_in_view_and_sends_at_most_64_bytes_a_character() {
    let (status, out, errors) =
        tierra(&["stress", "legion", "--scale", "0.03", "--frames", "1", "--gpu", "--json"]);
    assert_eq!(status, 0, "{errors}");
    let report: Value = serde_json::from_str(&out).unwrap();
    let each = |name: &str| report[name].as_f64().unwrap() / 3000.0;
    assert!(each("meshes_in_view") == 1.0 && (0.15..0.25).contains(&each("cross_fading")), "{out}");
    assert!((48.0..=64.0).contains(&each("uploaded_bytes")) && each("triangles") < 200.0, "{out}");
}
