use serde_json::{Value, json};
use tierra_assets::Model;
use tierra_core::glam::{Vec2, Vec3};
use tierra_core::{Camera, Light, Material, World};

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

/// Animates each pointer from 0 to twice its values, so that they hold at 0.5 s.
fn half_way(gltf: &mut Gltf, list: &str, values: &[(&str, &[f32])]) -> Model {
    for (property, value) in values {
        let shape = ["SCALAR", "VEC2", "VEC3", "VEC4"][value.len() - 1];
        let keys: Vec<_> =
            [0.0, 2.0].iter().flat_map(|by| value.iter().map(move |it| it * by)).collect();
        gltf.channel(pointing(&format!("{list}/0/{property}")), &[0.0, 1.0], shape, &keys);
    }
    gltf.load()
}

fn animated_material<'w>(world: &'w World, model: &Model) -> &'w Material {
    world.assets().get(mesh(model).primitives()[0].material().unwrap()).unwrap()
}

#[test]
fn pointers_animate_materials() {
    let mut gltf = Gltf::triangle();
    gltf.textured(json!({"uri": data_uri(&png())}));
    let values: [(_, &[f32]); 8] = [
        ("pbrMetallicRoughness/baseColorFactor", &[0.1, 0.2, 0.3, 0.4]),
        ("emissiveFactor", &[0.5, 0.25, 0.125]),
        ("pbrMetallicRoughness/metallicFactor", &[1.0]),
        ("pbrMetallicRoughness/roughnessFactor", &[2.0]),
        ("normalTexture/scale", &[3.0]),
        ("occlusionTexture/strength", &[4.0]),
        ("alphaCutoff", &[5.0]),
        ("extensions/KHR_materials_emissive_strength/emissiveStrength", &[6.0]),
    ];
    let model = half_way(&mut gltf, "/materials", &values);
    let (world, _) = posed(&model, "0", 0.5);
    let it = animated_material(&world, &model);
    assert_eq!(it.base_color.to_array(), [0.1, 0.2, 0.3, 0.4]);
    assert_eq!(it.emissive.to_array(), [0.5, 0.25, 0.125, 1.0]);
    assert_eq!([it.metallic, it.roughness, it.normal_scale], [1.0, 2.0, 3.0]);
    assert_eq!([it.occlusion_strength, it.alpha_cutoff, it.emissive_strength], [4.0, 5.0, 6.0]);
}

#[test]
fn pointers_move_each_texture_that_is_there() {
    let slots = [
        "pbrMetallicRoughness/baseColorTexture",
        "pbrMetallicRoughness/metallicRoughnessTexture",
        "normalTexture",
        "occlusionTexture",
        "emissiveTexture",
    ];
    for (place, slot) in slots.into_iter().enumerate() {
        let mut gltf = Gltf::triangle();
        gltf.textured(json!({"uri": data_uri(&png())})).set("/materials/0", json!({}));
        let [offset, rotation, scale] = ["offset", "rotation", "scale"]
            .map(|it| format!("{slot}/extensions/KHR_texture_transform/{it}"));
        let without = half_way(
            &mut gltf,
            "/materials",
            &[(&offset, &[1.0, 2.0]), (&rotation, &[3.0]), (&scale, &[4.0, 5.0])],
        );
        assert_warns(&without, "cannot be animated");
        posed(&without, "0", 0.5);

        let model = gltf.set(&format!("/materials/0/{slot}/index"), 0).load();
        let (world, _) = posed(&model, "0", 0.5);
        let it = animated_material(&world, &model);
        let all = [
            it.base_color_texture,
            it.metallic_roughness_texture,
            it.normal_texture,
            it.occlusion_texture,
            it.emissive_texture,
        ];
        let it = all[place].unwrap();
        assert_eq!(
            (it.offset, it.rotation, it.scale),
            (Vec2::new(1., 2.), 3., Vec2::new(4., 5.)),
            "{slot}"
        );
    }
}

#[test]
fn pointers_animate_every_node_that_carries_a_light_or_camera() {
    let mut gltf = Gltf::triangle();
    let carrier = json!({"camera": 0, "extensions": {"KHR_lights_punctual": {"light": 0}}});
    gltf.set("/nodes", json!([carrier, carrier])).set("/scenes/0/nodes", json!([0, 1]));
    gltf.set("/extensions/KHR_lights_punctual/lights", json!([{"type": "spot"}]));
    let lamp: [(_, &[f32]); 5] = [
        ("color", &[0.5, 0.25, 0.125]),
        ("intensity", &[1.5]),
        ("range", &[2.0]),
        ("spot/innerConeAngle", &[0.25]),
        ("spot/outerConeAngle", &[0.5]),
    ];
    let lenses = [
        ("perspective", "yfov", Camera::perspective(0.5)),
        ("orthographic", "ymag", Camera::orthographic(1.0)),
    ];
    for (kind, size, camera) in lenses {
        let mut gltf = gltf.set("/cameras", json!([{"type": kind, kind: {}}])).clone();
        half_way(&mut gltf, "/extensions/KHR_lights_punctual/lights", &lamp);
        let [size, near, far] = [size, "znear", "zfar"].map(|it| format!("{kind}/{it}"));
        let model =
            half_way(&mut gltf, "/cameras", &[(&size, &[0.5]), (&near, &[3.0]), (&far, &[4.0])]);
        let (world, entities) = posed(&model, "0", 0.5);
        let mut camera = camera.with_range(3.0, 4.0);
        camera.active = false;
        let light =
            Light::spot(1.5, 2.0).with_cone(0.25, 0.5).with_color([0.5, 0.25, 0.125].into());
        for &entity in &entities[1..] {
            assert_eq!(
                (world.get(entity), world.get(entity)),
                (Some(&light), Some(&camera)),
                "{kind}"
            );
        }
    }
}
