use image::ImageFormat;
use serde_json::json;
use tierra_assets::{Importer, Source};
use tierra_core::glam::Vec2;
use tierra_core::{AlphaMode, Color, Filter, Pixels, UvSet, Wrap};

use crate::fixture::*;

fn first_pixel(model: &tierra_assets::Model) -> &[u8] {
    let image = model.prefab().assets().get(material(model).base_color_texture.unwrap().image);
    let Pixels::Rgba8(pixels) = image.unwrap().pixels() else { panic!("not 8-bit") };
    &pixels[..4]
}

#[test]
fn a_primitive_without_a_material_gets_gltfs_default() {
    let model = Gltf::triangle().load();
    let material = material(&model);
    assert_eq!(
        (material.base_color, material.metallic, material.roughness),
        (Color::WHITE, 1.0, 1.0)
    );
}

#[test]
fn images_are_decoded_by_content_whatever_their_label() {
    let mut gltf = Gltf::triangle();
    let view = gltf.view(&png());
    let model = gltf.textured(json!({"bufferView": view, "mimeType": "image/jpeg"})).load();
    assert_eq!(first_pixel(&model), [10, 20, 30, 255]);
    let jpeg = picture(8, [200, 200, 200], ImageFormat::Jpeg);
    assert_eq!(
        first_pixel(&gltf.textured(json!({"uri": data_uri(&jpeg)})).load()),
        [200, 200, 200, 255]
    );
}

#[test]
fn a_texture_in_another_format_is_left_out_with_a_warning() {
    let model = Gltf::triangle().textured(json!({"uri": data_uri(b"GIF89a")})).load();
    assert!(material(&model).base_color_texture.is_none());
    assert_warns(&model, "textures[0]");
}

#[test]
fn every_material_value_arrives() {
    let mut gltf = Gltf::triangle();
    gltf.textured(json!({"uri": data_uri(&png())})).set("/textures/0/sampler", 0);
    gltf.set(
        "/samplers",
        json!([{"magFilter": 9728, "minFilter": 9985, "wrapS": 33071, "wrapT": 33648}]),
    );
    let moved = json!({"KHR_texture_transform": {"offset": [1, 2], "rotation": 3, "scale": [4, 5], "texCoord": 1}});
    let source = json!({
        "pbrMetallicRoughness": {
            "baseColorFactor": [0.1, 0.2, 0.3, 0.4],
            "metallicFactor": 0.5,
            "roughnessFactor": 0.6,
            "metallicRoughnessTexture": {"index": 0},
        },
        "normalTexture": {"index": 0, "scale": 2},
        "occlusionTexture": {"index": 0, "strength": 0.7},
        "emissiveTexture": {"index": 0, "extensions": moved},
        "emissiveFactor": [1, 0.5, 0],
        "alphaMode": "MASK",
        "alphaCutoff": 0.8,
        "doubleSided": true,
        "extensions": {"KHR_materials_unlit": {}, "KHR_materials_emissive_strength": {"emissiveStrength": 9}},
    });
    let model = gltf.set("/materials/0", source).load();
    let it = material(&model);
    assert_eq!(it.base_color.to_array(), [0.1, 0.2, 0.3, 0.4]);
    assert_eq!(
        [it.metallic, it.roughness, it.normal_scale, it.occlusion_strength],
        [0.5, 0.6, 2.0, 0.7]
    );
    assert_eq!((it.emissive, it.emissive_strength), (Color::linear(1.0, 0.5, 0.0), 9.0));
    assert_eq!(
        (it.alpha_mode, it.alpha_cutoff, it.double_sided, it.unlit),
        (AlphaMode::Mask, 0.8, true, true)
    );
    assert!(it.base_color_texture.is_none() && it.metallic_roughness_texture.is_some());
    let texture = it.emissive_texture.unwrap();
    assert_eq!(
        (texture.offset, texture.rotation, texture.scale),
        (Vec2::new(1., 2.), 3., Vec2::new(4., 5.))
    );
    assert_eq!(texture.uv_set, UvSet::Second);
    let sampler = texture.sampler;
    assert_eq!((sampler.magnify, sampler.minify), (Filter::Nearest, Filter::Linear));
    assert_eq!(
        (sampler.mipmaps, sampler.wrap_u, sampler.wrap_v),
        (Some(Filter::Nearest), Wrap::Clamp, Wrap::Mirror)
    );
    assert_eq!(model.warnings(), [""; 0]);
}

#[test]
fn a_later_uv_set_takes_the_place_of_an_unused_one() {
    let mut gltf = Gltf::triangle();
    gltf.attribute("TEXCOORD_3", "VEC2", &[0.5f32; 6]);
    gltf.textured(json!({"uri": data_uri(&png())}));
    let model = gltf.set("/materials/0/pbrMetallicRoughness/baseColorTexture/texCoord", 3).load();
    assert_eq!(material(&model).base_color_texture.unwrap().uv_set, UvSet::Second);
    assert_eq!(geometry(&model).uvs[1], [Vec2::splat(0.5); 3]);
}

#[test]
fn a_colour_may_have_or_lack_its_alpha() {
    let mut gltf = Gltf::triangle();
    let source = json!({"pbrMetallicRoughness": {"baseColorFactor": [1, 0, 0]}, "emissiveFactor": [0, 1, 0, 0]});
    let model = gltf.set("/materials", json!([source])).primitive("material", 0).load();
    assert_eq!(material(&model).base_color, Color::linear(1.0, 0.0, 0.0));
    assert_eq!(material(&model).emissive, Color::linear(0.0, 1.0, 0.0));
}

#[test]
fn an_image_loads_on_its_own_and_hdr_keeps_its_range() {
    let load = |bytes: &[u8]| Importer::new().load_image(Source::bytes("sky", bytes));
    assert_eq!(load(&png()).unwrap().pixels(), &Pixels::Rgba8([10, 20, 30, 255].repeat(4)));
    let hdr = b"#?RADIANCE\nFORMAT=32-bit_rle_rgbe\n\n-Y 1 +X 1\n\x80\x40\x20\x83";
    assert_eq!(load(hdr).unwrap().pixels(), &Pixels::Rgba32F(vec![4.0, 2.0, 1.0, 1.0]));
    assert_eq!(
        load(b"GIF89a").unwrap_err().to_string(),
        "sky: only PNG, JPEG, WebP, KTX2 and HDR are read"
    );
}
