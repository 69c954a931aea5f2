use serde_json::{Value, json};
use tierra_assets::ImportErrorKind::*;
use tierra_assets::{Importer, Limits, Source};

use crate::fixture::*;

/// A model with one of most things.
fn rich() -> Gltf {
    let mut gltf = Gltf::triangle();
    gltf.indices(&[0u16, 1, 2]).attribute("JOINTS_0", "VEC4", &[0u8; 12]);
    gltf.attribute("WEIGHTS_0", "VEC4", &[0.25f32; 12]);
    gltf.channel(json!({"node": 1, "path": "scale"}), &[0.0, 1.0, 2.0], "VEC3", &TRIANGLE);
    let image = gltf.view(&png());
    gltf.textured(json!({"bufferView": image})).primitive("targets", json!([{"POSITION": 0}]));
    gltf.set("/nodes", json!([{"mesh": 0, "skin": 0, "children": [1]}, {"scale": [1, 2, 3]}]));
    gltf.set("/skins", json!([{"joints": [1]}]));
    gltf
}

#[test]
fn a_fault_is_an_error_that_names_it() {
    rich().load();
    let sparse = |count| json!({"count": count, "indices": {"bufferView": 3, "componentType": 5125}, "values": {"bufferView": 0}});
    let cases = [
        (
            "/extensionsRequired",
            json!(["KHR_materials_unlit", "ACME_x"]),
            Unsupported,
            "extension ACME_x",
        ),
        ("/asset/minVersion", json!("2.1"), Unsupported, "version 2.1"),
        ("/asset/version", json!("1.0.3"), Unsupported, "version 1.0"),
        ("/asset", json!(null), Malformed, "asset.version"),
        ("/nodes/1/children", json!([0]), Cycle, "nodes[0] is its own ancestor"),
        ("/nodes/1/children", json!([1]), Cycle, "nodes[1] is its own ancestor"),
        ("/nodes", json!([{}, {"children": [2]}, {"children": [1]}]), Cycle, "nodes[1]"),
        ("/nodes", json!([{"children": [1, 2]}, {"children": [2]}, {}]), Malformed, "two parents"),
        ("/nodes/1/scale/0", json!(1e39), Malformed, "nodes[1]: the transform is not finite"),
        ("/nodes/1/mesh", json!(-1), Malformed, "nodes[1].mesh"),
        ("/scene", json!(9), OutOfBounds, "scenes[9]"),
        ("/scenes/0/nodes/0", json!(9), OutOfBounds, "nodes[9]"),
        ("/nodes/0/children/0", json!(9), OutOfBounds, "nodes[9]"),
        ("/nodes/0/mesh", json!(9), OutOfBounds, "meshes[9]"),
        ("/nodes/0/skin", json!(9), OutOfBounds, "skins[9]"),
        ("/nodes/0/camera", json!(9), OutOfBounds, "cameras[9]"),
        ("/nodes/0/extensions/KHR_lights_punctual/light", json!(9), OutOfBounds, "lights[9]"),
        ("/skins/0/joints/0", json!(9), OutOfBounds, "nodes[9]"),
        ("/skins/0/inverseBindMatrices", json!(0), Malformed, "VEC3"),
        ("/meshes/0/primitives/0/material", json!(9), OutOfBounds, "materials[9]"),
        ("/meshes/0/primitives/0/indices", json!(9), OutOfBounds, "accessors[9]"),
        ("/meshes/0/primitives/0/mode", json!(9), Malformed, "mode"),
        ("/materials/0/normalTexture/index", json!(9), OutOfBounds, "textures[9]"),
        ("/textures/0/source", json!(9), OutOfBounds, "images[9]"),
        ("/textures/0/sampler", json!(9), OutOfBounds, "samplers[9]"),
        ("/images/0/bufferView", json!(0), Malformed, "images[0]: is not an image"),
        ("/bufferViews/6/byteLength", json!(45), Malformed, "images[0]: cannot be decoded"),
        ("/animations/0/channels/0/sampler", json!(9), OutOfBounds, "samplers[9]"),
        ("/animations/0/channels/0/target/node", json!(9), OutOfBounds, "nodes[9]"),
        ("/animations/0/channels/0/target/path", json!("rotation"), Malformed, "4 are needed"),
        ("/accessors/5/count", json!(2), OutOfBounds, "3 key times"),
        ("/accessors/0/count", json!(2), OutOfBounds, "index 2"),
        ("/accessors/0/count", json!(4), OutOfBounds, "accessors[0]: 48 bytes"),
        ("/accessors/3/count", json!(2), OutOfBounds, "WEIGHTS_0: accessors[3]"),
        ("/accessors/0/byteOffset", json!(u64::MAX), OutOfBounds, "accessors[0]"),
        ("/accessors/0/bufferView", json!(9), OutOfBounds, "bufferViews[9]"),
        ("/accessors/0/sparse", sparse(1), OutOfBounds, "sparse index"),
        ("/accessors/0/sparse", sparse(4), OutOfBounds, "sparse: 48 bytes"),
        ("/accessors/0/count", json!(u64::MAX), TooLarge, "accessor_elements"),
        ("/bufferViews/0/buffer", json!(9), OutOfBounds, "buffers[9]"),
        ("/bufferViews/0/byteLength", json!(9999), OutOfBounds, "bufferViews[0]"),
        ("/bufferViews/0/byteStride", json!(4), Malformed, "byteStride"),
        ("/buffers/0/byteLength", json!(9999), Truncated, "buffers[0]"),
        ("/buffers/0/uri", json!("data:;base64,!!"), Malformed, "base64"),
    ];
    for (pointer, value, kind, words) in cases {
        assert_refused(rich().set(pointer, value).try_load(), kind, words);
    }
}

#[test]
fn a_file_cut_anywhere_is_refused_as_truncated() {
    let gltf = rich();
    for whole in [gltf.glb(), gltf.text(&data_uri(&gltf.bin)).into()] {
        for length in 4..whole.len() {
            assert_refused(load_bytes(&whole[..length]), Truncated, "test.glb: truncated");
        }
    }
    assert_refused(load_bytes(""), Truncated, "empty");
    assert_refused(load_bytes(png()), Malformed, "not a glTF file");
}

#[test]
fn each_limit_refuses_and_says_which_it_is() {
    let lowerings: [(_, fn(&mut Limits)); 5] = [
        ("memory_bytes", |limits| limits.memory_bytes = rich().glb().len() as u64 + 50),
        ("json_bytes", |limits| limits.json_bytes = 100),
        ("accessor_elements", |limits| limits.accessor_elements = 2),
        ("nodes", |limits| limits.nodes = 2),
        ("image_side", |limits| limits.image_side = 1),
    ];
    for (name, lower) in lowerings {
        let mut limits = Limits::default();
        lower(&mut limits);
        let result = Importer::new().limits(limits).load(Source::bytes("x.glb", rich().glb()));
        assert_refused(result, TooLarge, &format!("Limits::{name}"));
    }
}

#[test]
fn a_small_file_cannot_ask_for_a_huge_mesh_or_deep_nesting() {
    let empty = json!({"componentType": 5126, "count": 100_000_000, "type": "VEC3"});
    assert_refused(
        Gltf::triangle().set("/accessors/0", empty).try_load(),
        TooLarge,
        "no bufferView",
    );
    assert_refused(
        load_bytes(format!("{{\"a\":{}", "[".repeat(100_000))),
        Malformed,
        "recursion limit",
    );
}

#[test]
fn no_single_wrong_value_causes_a_panic() {
    fn pointers(value: &Value, at: &str, found: &mut Vec<String>) {
        let members = value.as_object().into_iter().flatten().map(|(key, it)| (key.clone(), it));
        let items =
            value.as_array().into_iter().flatten().enumerate().map(|(i, it)| (i.to_string(), it));
        for (key, child) in members.chain(items) {
            found.push(format!("{at}/{key}"));
            pointers(child, &format!("{at}/{key}"), found);
        }
    }
    let (gltf, mut places) = (rich(), Vec::new());
    pointers(&gltf.json, "", &mut places);
    let wrong = json!([null, 0, 1, 2, 5, 5121, 4_294_967_296_u64, u64::MAX, -1.5, "MAT4", [], {}]);
    for place in places {
        for value in wrong.as_array().unwrap() {
            match gltf.clone().set(&place, value.clone()).try_load() {
                Ok(model) if model.clips().len() > 0 => drop(posed(&model, "0", 0.5)),
                Ok(_) => {}
                Err(error) => assert!(error.to_string().starts_with("test.glb: "), "{place}"),
            }
        }
    }
}
