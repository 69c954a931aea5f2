use serde_json::{Value, json};
use tierra_assets::Model;
use tierra_core::glam::Vec3;

use crate::fixture::*;

fn moving(node: usize) -> Value {
    json!({"node": node, "path": "translation"})
}

fn pointing(pointer: &str) -> Value {
    json!({"path": "pointer", "extensions": {"KHR_animation_pointer": {"pointer": pointer}}})
}

fn place(model: &Model, node: usize, time: f32) -> Vec3 {
    let (world, entities) = posed(model, "0", time);
    world
        .world_transform(entities[model.nodes()[node].unwrap() as usize])
        .unwrap()
        .translation
        .into()
}

/// Node 0 moves along x through these keys.
fn sliding(times: &[f32], xs: &[f32]) -> Gltf {
    let values: Vec<_> = xs.iter().flat_map(|&x| [x, 0.0, 0.0]).collect();
    Gltf::triangle().channel(moving(0), times, "VEC3", &values).clone()
}

/// assimp/assimp#3368, bdero/flutter_scene#122
#[test]
fn every_channel_moves_only_the_node_whose_index_it_gives() {
    let mut gltf = Gltf::triangle();
    gltf.set("/nodes", json!([{"name": "twin"}, {"name": "twin"}, {}, {}]));
    gltf.set("/scenes/0/nodes", json!([3, 1, 0, 2]));
    for node in [2, 0, 3, 1] {
        gltf.channel(
            moving(node),
            &[0.0, 1.0],
            "VEC3",
            &[0., 0., 0., 2.0 + 2.0 * node as f32, 0., 0.],
        );
    }
    let model = gltf.load();
    for node in 0..4 {
        assert_eq!(place(&model, node, 0.5), Vec3::X * (1.0 + node as f32), "node {node}");
    }
}

#[test]
fn a_repeated_key_time_is_a_jump() {
    let model = sliding(&[0.0, 1.0, 1.0, 2.0], &[0.0, 2.0, 10.0, 12.0]).load();
    assert_eq!([0.5, 1.0, 1.5].map(|time| place(&model, 0, time).x), [1.0, 10.0, 11.0]);
    assert_eq!(model.warnings(), [""; 0]);
}

#[test]
fn keys_before_time_zero_shape_what_follows() {
    let model = sliding(&[-1.0, 1.0], &[0.0, 4.0]).load();
    assert_eq!([0.0, 0.5, 1.0].map(|time| place(&model, 0, time).x), [2.0, 3.0, 4.0]);
}

#[test]
fn unsorted_and_broken_keys_are_repaired_with_a_warning() {
    let model = sliding(&[2.0, 0.0, 1.0, f32::NAN], &[4.0, 0.0, f32::INFINITY, 9.0]).load();
    assert_eq!(place(&model, 0, 1.5).x, 3.0);
    assert_warns(&model, "out of order");
    assert_warns(&model, "not finite");
}

#[test]
fn keys_may_be_strided() {
    let mut gltf = sliding(&[0.0, 9.0, 1.0, 9.0], &[0.0, 9.0, 4.0, 9.0]);
    gltf.set("/bufferViews/1/byteStride", 8).set("/bufferViews/2/byteStride", 24);
    let model = gltf.set("/accessors/1/count", 2).set("/accessors/2/count", 2).load();
    assert_eq!(place(&model, 0, 0.25).x, 1.0);
}

#[test]
fn step_and_cubic_keys_follow_the_specification() {
    let with = |mut gltf: Gltf, mode: &str| {
        gltf.set("/animations/0/samplers/0/interpolation", mode).load()
    };
    assert_eq!(place(&with(sliding(&[0.0, 2.0], &[1.0, 5.0]), "STEP"), 0, 1.9).x, 1.0);
    let cubic = with(sliding(&[0.0, 2.0], &[99.0, 1.0, 4.0, -2.0, 5.0, 99.0]), "CUBICSPLINE");
    assert!((place(&cubic, 0, 1.0).x - 4.5).abs() < 1e-5);
}

#[test]
fn of_two_channels_with_one_target_the_later_wins() {
    let mut gltf = sliding(&[0.0], &[1.0]);
    let model =
        gltf.channel(pointing("/nodes/0/translation"), &[0.0], "VEC3", &[0., 2., 0.]).load();
    assert_eq!(place(&model, 0, 0.0), Vec3::Y * 2.0);
    assert_warns(&model, "channels[0]");
}

#[test]
fn morph_weights_are_animated_together_or_one_by_pointer() {
    let weights = |target: Value, values: &[f32]| {
        let mut gltf = Gltf::triangle();
        gltf.primitive("targets", json!([{"POSITION": 0}, {"POSITION": 0}]));
        gltf.set("/meshes/0/weights", json!([0.125, 0.125]));
        let (world, entities) =
            posed(&gltf.channel(target, &[0.0, 1.0], "SCALAR", values).load(), "0", 0.5);
        let mut weights = Vec::new();
        world.morph_weights(entities[1], &mut weights);
        weights
    };
    assert_eq!(weights(json!({"node": 0, "path": "weights"}), &[0., 1., 1., 0.5]), [0.5, 0.75]);
    assert_eq!(weights(pointing("/nodes/0/weights"), &[0., 1., 1., 0.5]), [0.5, 0.75]);
    assert_eq!(weights(pointing("/nodes/0/weights/1"), &[0., 1.]), [0.125, 0.5]);
}

#[test]
fn channels_that_cannot_apply_are_warnings_and_clips_keep_their_indices() {
    let mut gltf = Gltf::triangle();
    gltf.channel(json!({"node": 0, "path": "weights"}), &[0.0], "SCALAR", &[1.0]);
    gltf.channel(json!({"path": "scale"}), &[0.0], "VEC3", &[1.0; 3]);
    gltf.channel(pointing("/extensions/ACME/volume"), &[0.0], "SCALAR", &[1.0]);
    gltf.push("animations", json!({"name": "second"}));
    let model = gltf.load();
    assert_eq!(model.warnings().len(), 3);
    assert!(model.clips().map(|(name, _)| name).eq(["animation_0", "second"]));
    assert_eq!(place(&model, 0, 1.0), Vec3::ZERO);
}

#[test]
fn clips_that_share_a_name_are_told_apart_by_index() {
    let mut gltf = sliding(&[0.0], &[1.0]);
    gltf.set("/animations/0/name", "take");
    let output = gltf.accessor("VEC3", &[2f32, 0.0, 0.0]);
    gltf.push("animations", gltf.json["animations"][0].clone());
    let model = gltf.set("/animations/1/samplers/0/output", output).load();
    for (clip, x) in [("0", 1.0), ("1", 2.0)] {
        let (world, entities) = posed(&model, clip, 0.0);
        assert_eq!(world.world_transform(entities[1]).unwrap().translation.x, x);
    }
    assert!(model.clip("take").unwrap_err().to_string().contains("choose one by index"));
    assert!(model.clip(2).unwrap_err().to_string().contains("only 0 \"take\", 1 \"take\""));
}
