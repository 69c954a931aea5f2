use serde_json::json;
use tierra_core::glam::{Vec2, Vec4};

use crate::fixture::*;

#[test]
fn interleaved_attributes_read_like_packed_ones() {
    let mut gltf = Gltf::triangle();
    let view =
        gltf.view::<f32>(&[1., 2., 3., 0.1, 0.2, 4., 5., 6., 0.3, 0.4, 7., 8., 9., 0.5, 0.6]);
    let uvs = json!({"bufferView": view, "byteOffset": 12, "componentType": 5126, "count": 3, "type": "VEC2"});
    let uvs = gltf.push("accessors", uvs);
    gltf.set("/bufferViews/1/byteStride", 20).set("/accessors/0/bufferView", view);
    let model = gltf.primitive("attributes/TEXCOORD_0", uvs).load();
    assert_eq!(positions(&model), [1., 2., 3., 4., 5., 6., 7., 8., 9.]);
    assert_eq!(geometry(&model).uvs[0][2], Vec2::new(0.5, 0.6));
}

#[test]
fn quantized_positions_are_scaled_only_if_normalised() {
    fn check<T: Number>(corner: [T; 3], plain: [f32; 3], normalised: [f32; 3]) {
        let mut gltf = Gltf::triangle();
        gltf.attribute("POSITION", "VEC3", [corner; 3].as_flattened());
        assert_eq!(positions(&gltf.load())[6..], plain);
        assert_eq!(positions(&gltf.set("/accessors/1/normalized", true).load())[6..], normalised);
    }
    check::<i8>([-128, 0, 127], [-128., 0., 127.], [-1., 0., 1.]);
    check::<u8>([0, 51, 255], [0., 51., 255.], [0., 0.2, 1.]);
    check::<i16>([-32768, 0, 32767], [-32768., 0., 32767.], [-1., 0., 1.]);
    check::<u16>([0, 13107, 65535], [0., 13107., 65535.], [0., 0.2, 1.]);
}

#[test]
fn sparse_values_replace_the_base_or_zeros() {
    let mut gltf = Gltf::triangle();
    let (indices, values) = (gltf.view(&[2u16]), gltf.view(&[7f32, 8., 9.]));
    let indices = json!({"bufferView": indices, "componentType": 5123});
    gltf.set(
        "/accessors/0/sparse",
        json!({"count": 1, "indices": indices, "values": {"bufferView": values}}),
    );
    assert_eq!(positions(&gltf.load()), [0., 0., 0., 1., 0., 0., 7., 8., 9.]);
    gltf.set("/accessors/0/bufferView", json!(null));
    assert_eq!(positions(&gltf.load()), [0., 0., 0., 0., 0., 0., 7., 8., 9.]);
}

#[test]
fn colours_with_three_components_are_opaque() {
    let mut gltf = Gltf::triangle();
    gltf.attribute("COLOR_0", "VEC3", &[255u8, 0, 51].repeat(3));
    let model = gltf.set("/accessors/1/normalized", true).load();
    assert_eq!(geometry(&model).colors, [Vec4::new(1.0, 0.0, 0.2, 1.0); 3]);
}

#[test]
fn data_need_not_be_aligned() {
    let mut gltf = Gltf::triangle();
    let view = gltf.view(&[&[0u8][..], bytemuck::cast_slice(&TRIANGLE)].concat());
    gltf.set("/accessors/0/bufferView", view).set("/accessors/0/byteOffset", 1);
    assert_eq!(positions(&gltf.load()), TRIANGLE);
}
