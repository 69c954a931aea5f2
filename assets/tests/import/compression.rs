use serde_json::{Value, json};
use tierra_assets::ImportErrorKind::Malformed;
use tierra_core::glam::Vec3;

use crate::fixture::*;

/// Points an accessor's view at compressed bytes, with a fallback buffer that has no data.
fn pack(gltf: &mut Gltf, view: usize, packed: &[u8], mut layout: Value) {
    let storage = gltf.view(packed);
    for (key, value) in gltf.json["bufferViews"][storage].as_object().unwrap() {
        layout[key] = value.clone();
    }
    gltf.set(&format!("/bufferViews/{view}/buffer"), 1);
    gltf.set(&format!("/bufferViews/{view}/extensions/EXT_meshopt_compression"), layout);
}

fn meshopt_triangle() -> Gltf {
    let mut gltf = Gltf::triangle();
    gltf.indices(&[0u16; 3]).attribute("NORMAL", "VEC3", &[0i8; 9]);
    gltf.set("/accessors/2/normalized", true).set("/bufferViews/2/byteStride", 4);
    let positions = meshopt::encode_filter_exp::<3>(
        TRIANGLE.as_chunks().0,
        12,
        meshopt::EncodeExpMode::Separate,
    );
    let normals = meshopt::encode_filter_oct::<i8>(&[[0.0, 0.0, -1.0, 0.0]; 3], 8);
    let layout = |mode, stride, filter| json!({"mode": mode, "byteStride": stride, "count": 3, "filter": filter});
    pack(
        &mut gltf,
        0,
        &meshopt::encode_vertex_buffer(&positions).unwrap(),
        layout("ATTRIBUTES", 12, "EXPONENTIAL"),
    );
    pack(
        &mut gltf,
        1,
        &meshopt::encode_index_sequence(&[2, 0, 1], 3).unwrap(),
        layout("INDICES", 2, "NONE"),
    );
    pack(
        &mut gltf,
        2,
        &meshopt::encode_vertex_buffer(&normals).unwrap(),
        layout("ATTRIBUTES", 4, "OCTAHEDRAL"),
    );
    gltf.push("buffers", json!({"byteLength": 1000}));
    gltf.set("/extensionsRequired", json!(["EXT_meshopt_compression", "KHR_mesh_quantization"]));
    gltf
}

#[test]
fn meshopt_views_are_decompressed_and_unfiltered() {
    let model = meshopt_triangle().load();
    assert_eq!(positions(&model), TRIANGLE);
    assert_eq!(geometry(&model).indices, Some(vec![2, 0, 1]));
    assert_eq!(geometry(&model).normals, [Vec3::NEG_Z; 3]);
}

#[test]
fn a_meshopt_layout_that_the_decoder_cannot_take_is_refused() {
    let cases = [
        (0, "byteStride", json!(6), "stride of 6"),
        (0, "byteStride", json!(260), "stride of 260"),
        (0, "filter", json!("QUATERNION"), "QUATERNION"),
        (0, "byteLength", json!(20), "corrupt"),
        (0, "count", json!(1 << 30), "cannot hold"),
        (1, "mode", json!("TRIANGLES"), "corrupt"),
    ];
    for (view, key, value, words) in cases {
        let pointer = format!("/bufferViews/{view}/extensions/EXT_meshopt_compression/{key}");
        assert_refused(meshopt_triangle().set(&pointer, value).try_load(), Malformed, words);
    }
}

/// The triangle as Draco 2.2 stores it with sequential connectivity and no quantization.
pub fn draco_triangle() -> Vec<u8> {
    let header = b"DRACO\x02\x02\x01\x00\x00\x00";
    let (faces, points, plain_indices) = (1, 3, 1);
    let connectivity = [faces, points, plain_indices, 1, 2, 0];
    let (position, float, unique_id, generic_coding) = (0, 9, 7, 0);
    let attributes = [1, 1, position, float, 3, 0, unique_id, generic_coding];
    [&header[..], &connectivity, &attributes, bytemuck::cast_slice(&TRIANGLE)].concat()
}

pub fn with_draco(stream: &[u8], id: u32) -> Gltf {
    let mut gltf = Gltf::triangle();
    let draco = json!({"bufferView": gltf.view(stream), "attributes": {"POSITION": id}});
    gltf.primitive("extensions/KHR_draco_mesh_compression", draco)
        .set("/accessors/0/bufferView", json!(null));
    gltf
}

#[test]
fn draco_primitives_are_decoded_or_refused() {
    let stream = draco_triangle();
    let model = with_draco(&stream, 7).load();
    assert_eq!(positions(&model), TRIANGLE);
    assert_eq!(geometry(&model).indices, Some(vec![1, 2, 0]));
    assert_refused(
        with_draco(&stream, 0).try_load(),
        tierra_assets::ImportErrorKind::OutOfBounds,
        "attribute 0",
    );
    for length in 0..stream.len() {
        assert_refused(with_draco(&stream[..length], 7).try_load(), Malformed, "Draco");
    }
}
