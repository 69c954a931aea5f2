//! What models bring beyond plain glTF, from the file to the picture.

use tierra_assets::{Importer, Source};
use tierra_core::{glam::*, *};
use tierra_render::*;

use crate::studio::*;

#[test]
fn ktx2_and_webp_textures_show_their_quarters_and_ktx2_stays_compressed() {
    let files: [&[u8]; 3] = [
        include_bytes!("../../../assets/tests/import/pictures/lossy.webp"),
        include_bytes!("../../../assets/tests/import/pictures/uastc.ktx2"),
        include_bytes!("../../../assets/tests/import/pictures/etc1s.ktx2"),
    ];
    let [plain, uastc, etc1s] = files.map(|bytes| {
        let mut studio = Studio::new();
        let image =
            studio.add(Importer::new().load_image(Source::bytes("quarters", bytes)).unwrap());
        studio.square(
            [0.0; 3],
            8.0,
            Material::unlit(Color::WHITE).with_texture(Texture::new(image)),
        );
        let photo = studio.shoot();
        for ((x, y), channel) in [(-2.0, 2.0), (2.0, 2.0), (-2.0, -2.0)].into_iter().zip(0..) {
            assert!((0..3).all(|it| photo.at(x, y)[it].abs_diff(if it == channel {
                255
            } else {
                0
            }) < 10));
        }
        studio.renderer.stats().gpu_bytes
    });
    // With mipmaps, 64 by 64 texels are 5,461, and they take one byte in place of four.
    assert!(gpu().device().features().intersects(
        wgpu::Features::TEXTURE_COMPRESSION_BC | wgpu::Features::TEXTURE_COMPRESSION_ASTC
    ));
    assert!(uastc == etc1s && (plain - uastc).abs_diff(3 * 5461) < 100, "{plain} {uastc} {etc1s}");
}

#[test]
fn eight_joints_pull_on_a_vertex() {
    let mut studio = Studio::new();
    let mut geometry = square_geometry();
    (geometry.joints, geometry.weights) = (vec![[0, 1, 2, 3]; 4], vec![[0.125; 4]; 4]);
    geometry
        .more_influences
        .push(Influences { joints: vec![[4, 5, 6, 7]; 4], weights: vec![[0.125; 4]; 4] });
    let mut prefab = Prefab::new(Transform::IDENTITY);
    let places = (0..8).map(|joint| if joint < 4 { Vec3::X * 4.0 } else { Vec3::Y * joint as f32 });
    let nodes =
        places.map(|place| prefab.add(Prefab::ROOT, Transform::from_translation(place)).unwrap());
    let skin =
        studio.add(Skin::new(nodes.map(|node| Joint { node, inverse_bind: Affine3A::IDENTITY })));
    let graphic =
        Graphic::new(studio.mesh(geometry)).with_material(studio.add(Material::unlit(RED)));
    prefab.insert(Prefab::ROOT, graphic.with_skin(skin)).unwrap();
    prefab.make_rig();
    studio.world.spawn_prefab(&prefab, Transform::IDENTITY).unwrap();
    // The mean of the joints is (16, 4 + 5 + 6 + 7) / 8.
    studio.shoot().expect_box([1.5, 2.25, 2.5, 3.25]);
}

/// Two triangles that share the Y axis, with U growing away from it. The normal map leans 45° towards growing U. A variant is red.
const MIRRORED: &str = r#"{
    "asset": {"version": "2.0"},
    "extensions": {"KHR_materials_variants": {"variants": [{"name": "red"}]}},
    "nodes": [{"mesh": 0, "scale": [4, 4, 4]}],
    "meshes": [{"primitives": [{
        "attributes": {"POSITION": 0, "NORMAL": 1, "TEXCOORD_0": 2}, "indices": 3, "material": 0,
        "extensions": {"KHR_materials_variants": {"mappings": [{"material": 1, "variants": [0]}]}}
    }]}],
    "materials": [
        {"pbrMetallicRoughness": {"metallicFactor": 0}, "normalTexture": {"index": 0}, "extensions": {"KHR_materials_specular": {"specularFactor": 0}}},
        {"pbrMetallicRoughness": {"baseColorFactor": [1, 0, 0, 1]}, "extensions": {"KHR_materials_unlit": {}}}
    ],
    "textures": [{"source": 0}],
    "images": [{"uri": "data:image/png;base64,iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAIAAACQd1PeAAAADElEQVR4nGO41XALAARsAjUQ4/RCAAAAAElFTkSuQmCC"}],
    "accessors": [
        {"bufferView": 0, "componentType": 5126, "type": "VEC3", "count": 4, "min": [-1, 0, 0], "max": [1, 1, 0]},
        {"bufferView": 0, "byteOffset": 48, "componentType": 5126, "type": "VEC3", "count": 4},
        {"bufferView": 0, "byteOffset": 96, "componentType": 5126, "type": "VEC2", "count": 4},
        {"bufferView": 0, "byteOffset": 128, "componentType": 5121, "type": "SCALAR", "count": 6}
    ],
    "bufferViews": [{"buffer": 0, "byteLength": 134}],
    "buffers": [{"byteLength": 134, "uri": "data:application/octet-stream;base64,AAAAAAAAAAAAAAAAAAAAAAAAgD8AAAAAAACAPwAAAAAAAAAAAACAvwAAAAAAAAAAAAAAAAAAAAAAAIA/AAAAAAAAAAAAAIA/AAAAAAAAAAAAAIA/AAAAAAAAAAAAAIA/AAAAAAAAgD8AAAAAAAAAAAAAgD8AAIA/AACAPwAAgD8AAgEAAQM="}]
}"#;

#[test]
fn a_normal_map_leans_with_mirrored_uvs_and_a_variant_takes_its_place() {
    let (mut studio, model) =
        (Studio::new(), Importer::new().load(Source::bytes("mirrored.gltf", MIRRORED)).unwrap());
    let root = studio.world.spawn_prefab(model.prefab(), Transform::IDENTITY).unwrap();
    // The right half faces the sun, and the left is edge on to it.
    studio.sun([1.0, 0.0, 1.0]);
    let photo = studio.shoot();
    photo.expect(1.0, 1.0, [255; 3]);
    assert!(photo.at(-1.0, 1.0)[0] < 16);

    model.variant("red").unwrap().apply(&mut studio.world, root).unwrap();
    studio.shoot().expect(-1.0, 1.0, [255, 0, 0]);
}
