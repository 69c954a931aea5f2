use serde_json::json;
use tierra_assets::{ImportErrorKind, Importer, Source};
use tierra_core::glam::{Affine3A, Mat4, Quat, Vec3};
use tierra_core::{Camera, Color, Graphic, Light, Prefab, Transform};

use crate::fixture::*;

fn local(model: &tierra_assets::Model, node: u32) -> Transform {
    model.prefab().transform(node).unwrap()
}

#[test]
fn roots_hang_under_one_added_root_and_children_keep_their_order() {
    let mut gltf = Gltf::triangle();
    gltf.set("/nodes", json!([{}, {}, {"children": [3, 0]}, {}, {}]));
    let model = gltf.set("/scenes/0/nodes", json!([2, 1])).load();
    assert_eq!(model.nodes(), [Some(4), Some(2), Some(1), Some(3), None]);
    let parents = [1, 2, 3, 4].map(|node| model.prefab().parent(node).unwrap());
    assert_eq!(parents, [Prefab::ROOT, Prefab::ROOT, 1, 1]);
}

#[test]
fn a_scene_is_the_default_or_chosen_by_index_or_name() {
    let mut gltf = Gltf::triangle();
    gltf.push("nodes", json!({}));
    gltf.set("/scenes", json!([{"name": "day", "nodes": [0]}, {"name": "night", "nodes": [1]}]));
    assert_eq!(gltf.load().nodes(), [Some(1), None]);
    assert_eq!(gltf.set("/scene", 1).load().nodes(), [None, Some(1)]);
    let load = |importer: Importer| importer.load(Source::bytes("two.glb", gltf.glb()));
    assert_eq!(load(Importer::new().scene("day")).unwrap().scene(), Some(0));
    assert_eq!(load(Importer::new().scene(0)).unwrap().scene_names(), ["day", "night"]);
    assert_refused(
        load(Importer::new().scene("dusk")),
        ImportErrorKind::OutOfBounds,
        "1 \"night\"",
    );
}

#[test]
fn a_file_without_scenes_gives_all_its_nodes() {
    let mut gltf = Gltf::triangle();
    gltf.set("/nodes", json!([{}, {"children": [0]}, {}])).set("/scenes", json!(null));
    assert_eq!(gltf.load().nodes(), [Some(3), Some(1), Some(2)]);
    assert_eq!(load_bytes(r#"{"asset": {"version": "2.0"}}"#).unwrap().prefab().len(), 1);
}

#[test]
fn a_node_that_is_listed_beside_its_parent_appears_once() {
    let mut gltf = Gltf::triangle();
    gltf.push("nodes", json!({"children": [0, 0]}));
    let model = gltf.set("/scenes/0/nodes", json!([0, 1, 1])).load();
    assert_eq!((model.nodes(), model.prefab().len()), (&[Some(2), Some(1)][..], 3));
    assert_warns(&model, "nodes[0] is in the scene twice");
}

#[test]
fn a_very_deep_chain_needs_no_stack() {
    let mut nodes: Vec<_> = (1..100_000).map(|child| json!({"children": [child]})).collect();
    nodes.push(json!({}));
    assert_eq!(Gltf::triangle().set("/nodes", nodes).load().prefab().len(), 100_001);
}

#[test]
fn matrices_are_decomposed_and_shear_is_a_warning() {
    let with = |matrix: Affine3A| {
        Gltf::triangle().set("/nodes/0/matrix", json!(Mat4::from(matrix))).load()
    };
    for scale in [Vec3::new(1.0, -2.0, 3.0), Vec3::ZERO] {
        let matrix =
            Affine3A::from_scale_rotation_translation(scale, Quat::from_rotation_y(1.0), Vec3::X);
        assert!(local(&with(matrix), 1).to_affine().abs_diff_eq(matrix, 1e-6), "{scale}");
    }
    let sheared =
        with(Affine3A::from_scale(Vec3::new(1.1, 1.0, 1.0)) * Affine3A::from_rotation_z(0.7));
    assert!(local(&sheared, 1).rotation.abs_diff_eq(Quat::from_rotation_z(0.7), 0.02));
    assert_warns(&sheared, "shear");
}

#[test]
fn rotations_are_made_unit_length() {
    for (given, expected) in [([0, 0, 2, 0], [0., 0., 1., 0.]), ([0; 4], [0., 0., 0., 1.])] {
        let model = Gltf::triangle().set("/nodes/0/rotation", json!(given)).load();
        assert_eq!(local(&model, 1).rotation.to_array(), expected);
    }
}

#[test]
fn gpu_instances_become_children_that_draw_the_mesh() {
    let mut gltf = Gltf::triangle();
    let model =
        gltf.set("/nodes/0/extensions/EXT_mesh_gpu_instancing/attributes/TRANSLATION", 0).load();
    let prefab = model.prefab();
    let drawn: Vec<_> =
        (0..prefab.len() as u32).filter(|&it| prefab.get::<Graphic>(it).is_some()).collect();
    assert_eq!(drawn, [2, 3, 4]);
    assert_eq!(
        (prefab.parent(4), local(&model, 4)),
        (Some(1), Transform::from_translation(Vec3::Y))
    );
}

#[test]
fn cameras_and_lights_become_components() {
    let mut gltf = Gltf::triangle();
    let lamp = json!({"type": "spot", "color": [1, 0, 0], "intensity": 5, "range": 9, "spot": {"outerConeAngle": 0.5}});
    gltf.set("/extensions/KHR_lights_punctual/lights", json!([lamp]));
    gltf.set("/nodes/0/extensions/KHR_lights_punctual/light", 0).set("/nodes/0/camera", 0);
    let lenses = [
        (
            "perspective",
            json!({"yfov": 1, "znear": 2}),
            Camera::perspective(1.0).with_range(2.0, f32::INFINITY),
        ),
        (
            "orthographic",
            json!({"xmag": 1, "ymag": 3, "znear": 0, "zfar": 7}),
            Camera::orthographic(6.0).with_range(0.0, 7.0),
        ),
    ];
    for (kind, lens, mut camera) in lenses {
        let model = gltf.set("/cameras", json!([{"type": kind, kind: lens}])).load();
        camera.active = false;
        assert_eq!(model.prefab().get(1), Some(&camera));
        let light =
            Light::spot(5.0, 9.0).with_cone(0.0, 0.5).with_color(Color::linear(1.0, 0.0, 0.0));
        assert_eq!(model.prefab().get(1), Some(&light));
    }
}

#[test]
fn extras_are_kept_as_written() {
    let extras = json!({"health": 3.0, "none": null, "extensions": {"mine": 1}});
    let model =
        Gltf::triangle().set("/nodes/0/extras", extras.clone()).set("/extras", "top").load();
    assert_eq!(model.extras("/nodes/0"), Some(&extras));
    assert_eq!((model.extras(""), model.extras("/meshes/0")), (Some(&json!("top")), None));
    assert_eq!(model.warnings(), [""; 0]);
}

#[test]
fn optional_extensions_are_warnings_whether_or_not_they_are_declared() {
    let mut gltf = Gltf::triangle();
    gltf.set("/extensionsUsed", json!(["ACME_one", "KHR_texture_transform"]));
    let model = gltf.set("/nodes/0/extensions/ACME_two", json!({})).load();
    assert_eq!(model.warnings().len(), 2);
    assert_warns(&model, "ACME_one");
    assert_warns(&model, "ACME_two");
}
