use serde_json::json;
use tierra_core::Topology::{Lines, Points, Triangles};
use tierra_core::glam::Vec3;
use tierra_core::{Graphic, MorphWeights};

use crate::fixture::*;

#[test]
fn every_mode_becomes_a_list_with_the_same_winding() {
    let expected: [(_, &[u32]); 7] = [
        (Points, &[0, 1, 2, 3]),
        (Lines, &[0, 1, 2, 3]),
        (Lines, &[0, 1, 1, 2, 2, 3, 3, 0]),
        (Lines, &[0, 1, 1, 2, 2, 3]),
        (Triangles, &[0, 1, 2]),
        (Triangles, &[0, 1, 2, 1, 3, 2]),
        (Triangles, &[1, 2, 0, 2, 3, 0]),
    ];
    for (mode, (topology, indices)) in expected.into_iter().enumerate() {
        let mut gltf = Gltf::triangle();
        gltf.attribute("POSITION", "VEC3", &[0f32; 12]);
        gltf.primitive("mode", mode);
        for model in [gltf.load(), gltf.indices(&[0u8, 1, 2, 3]).load()] {
            assert_eq!(geometry(&model).topology, topology, "mode {mode}");
            assert!(geometry(&model).drawn_indices().eq(indices.iter().copied()), "mode {mode}");
        }
    }
}

fn skinned(joints: &[[u8; 4]], weights: &[[f32; 4]]) -> Gltf {
    let mut gltf = Gltf::triangle();
    for (set, (joints, weights)) in joints.iter().zip(weights).enumerate() {
        gltf.attribute(&format!("JOINTS_{set}"), "VEC4", &joints.repeat(3));
        gltf.attribute(&format!("WEIGHTS_{set}"), "VEC4", &weights.repeat(3));
    }
    let joints: Vec<_> =
        (0..8).map(|x| gltf.push("nodes", json!({"translation": [x, 0, 0]}))).collect();
    gltf.set("/skins", json!([{"joints": joints}])).set("/nodes/0/skin", 0);
    gltf
}

#[test]
fn skin_weights_are_normalised_and_unused_joints_may_be_anything() {
    let model = skinned(&[[1, 2, 255, 255]], &[[3.0, 1.0, 0.0, 0.0]]).load();
    assert_eq!(geometry(&model).weights[0], [0.75, 0.25, 0.0, 0.0]);
    assert_eq!(geometry(&model).joints[0], [1, 2, 0, 0]);
}

#[test]
fn a_joint_beyond_the_skin_is_refused() {
    let gltf = skinned(&[[8, 0, 0, 0]], &[[1.0, 0.0, 0.0, 0.0]]);
    assert_refused(gltf.try_load(), tierra_assets::ImportErrorKind::OutOfBounds, "joint 8");
}

#[test]
fn sixteen_joints_pull_a_vertex_and_of_more_the_strongest_are_kept_with_a_warning() {
    let joints = [[0, 1, 2, 3], [4, 5, 6, 7]];
    let model = skinned(&joints, &[[4.0, 0.5, 1.0, 0.5], [0.0, 1.0, 0.0, 1.0]]).load();
    let pulls: Vec<_> = geometry(&model).pulls(0).collect();
    assert_eq!(pulls, [(0, 0.5), (1, 0.0625), (2, 0.125), (3, 0.0625), (5, 0.125), (7, 0.125)]);
    assert_eq!((mesh(&model).joint_count(), model.warnings().len()), (8, 0));

    let empty_set = skinned(&joints, &[[1.0; 4], [0.0; 4]]).load();
    assert!(geometry(&empty_set).more_influences.is_empty());

    let weights = [[1.0; 4], [1.0, 0.5, 1.0, 1.0], [1.0; 4], [1.0; 4], [0.0, 0.25, 1.0, 0.0]];
    let crowded = skinned(&[[0; 4], [0, 1, 0, 0], [0; 4], [0; 4], [2, 3, 4, 5]], &weights).load();
    assert!(geometry(&crowded).pulls(0).filter(|it| it.0 > 0).eq([(4, 0.0625)]));
    assert_warns(&crowded, "more than 16");
}

#[test]
fn joints_that_the_scene_leaves_out_still_pose_the_skin() {
    let mut gltf = skinned(&[[2, 0, 0, 0]], &[[1.0, 0.0, 0.0, 0.0]]);
    let holder = gltf.push("nodes", json!({"children": [3], "mesh": 0}));
    let model = gltf.load();
    let prefab = model.prefab();
    let skin = prefab.assets().get(prefab.get::<Graphic>(1).unwrap().skin.unwrap()).unwrap();
    assert_eq!(Some(skin.joints()[2].node), model.nodes()[3]);
    assert_eq!(prefab.parent(skin.joints()[2].node), model.nodes()[holder]);
    assert!(prefab.get::<Graphic>(model.nodes()[holder].unwrap()).is_none());
}

#[test]
fn morph_weights_come_from_the_node_else_the_mesh_else_zero() {
    let weights = |gltf: &Gltf| gltf.load().prefab().get::<MorphWeights>(1).unwrap().0.clone();
    let mut gltf = Gltf::triangle();
    gltf.primitive("targets", json!([{"POSITION": 0}, {"NORMAL": 0}]));
    assert_eq!(weights(&gltf), [0.0, 0.0]);
    assert_eq!(weights(gltf.set("/meshes/0/weights", json!([0.5]))), [0.5, 0.0]);
    assert_eq!(weights(gltf.set("/nodes/0/weights", json!([0.25, 1, 7]))), [0.25, 1.0]);
}

#[test]
fn numbers_that_are_not_finite_are_repaired_with_a_warning() {
    let mut gltf = Gltf::triangle();
    gltf.attribute("POSITION", "VEC3", &[&TRIANGLE[..], &[f32::NAN; 3]].concat());
    gltf.attribute("NORMAL", "VEC3", &[0f32; 12]);
    gltf.attribute("TEXCOORD_0", "VEC2", &[f32::INFINITY; 8]);
    let model = gltf.indices(&[0u16, 1, 2, 1, 2, 3]).load();
    assert_eq!(geometry(&model).indices, Some(vec![0, 1, 2]));
    assert!(geometry(&model).normals.is_empty() && geometry(&model).uvs[0][0].is_finite());
    assert_eq!(mesh(&model).bounds().max, Vec3::new(1.0, 1.0, 0.0));
    for words in ["positions", "normals", "TEXCOORD_0"] {
        assert_warns(&model, words);
    }
}

#[test]
fn primitives_take_only_their_part_of_a_shared_vertex_array() {
    let mut gltf = Gltf::triangle();
    let all = gltf.accessor("VEC3", &(0..30_000).map(|i| i as f32).collect::<Vec<_>>());
    let primitives = [[9_999u16, 5, 7], [0, 1, 2]].map(|indices| {
        json!({"attributes": {"POSITION": all}, "indices": gltf.accessor("SCALAR", &indices)})
    });
    let model = gltf.set("/meshes/0/primitives", json!(primitives)).load();
    let geometry = geometry(&model);
    assert_eq!(geometry.positions.len(), 3);
    let drawn = geometry.drawn_indices().map(|index| geometry.positions[index as usize].x);
    assert!(drawn.eq([29_997.0, 15.0, 21.0]));
}
