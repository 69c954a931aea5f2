//! What artists' tools write beyond plain glTF. The pictures have a red, a green, a blue and a grey quarter.

use serde_json::json;
use tierra_assets::{ImportErrorKind, Model};
use tierra_core::glam::{Vec3, Vec4};
use tierra_core::{Color, Graphic, Image, Pixels, Transform, World};

use crate::fixture::*;

fn with_source(extension: &str, bytes: &[u8]) -> Gltf {
    let mut gltf = Gltf::triangle();
    gltf.textured(json!({"uri": data_uri(bytes)}));
    gltf.set("/textures/0", json!({"extensions": {extension: {"source": 0}}}));
    gltf.set("/extensionsRequired", json!([extension]));
    gltf
}

fn image(model: &Model) -> &Image {
    model.prefab().assets().get(material(model).base_color_texture.unwrap().image).unwrap()
}

#[track_caller]
fn assert_quarters(model: &Model, last_alpha: u8) {
    let (Pixels::Rgba8(bytes), []) = (image(model).pixels(), model.warnings()) else {
        panic!("{model:?}")
    };
    let texel = |x: usize, y: usize| &bytes[(y * 64 + x) * 4..][..4];
    for (found, wanted) in [
        (texel(16, 16), [255, 0, 0, 255]),
        (texel(48, 16), [0, 255, 0, 255]),
        (texel(16, 48), [0, 0, 255, 255]),
    ] {
        assert!(
            found.iter().zip(wanted).all(|(a, b)| a.abs_diff(b) < 10),
            "{found:?}, not {wanted:?}"
        );
    }
    assert_eq!(texel(48, 48)[3], last_alpha);
}

#[test]
fn a_webp_texture_is_read_with_its_alpha_and_goes_before_its_fallback() {
    let mut gltf = with_source("EXT_texture_webp", include_bytes!("pictures/lossy.webp"));
    let fallback = gltf.push("images", json!({"uri": data_uri(&png())}));
    assert_quarters(&gltf.set("/textures/0/source", fallback).load(), 0);
}

#[cfg(feature = "ktx2")]
#[test]
fn both_kinds_of_ktx2_give_pixels_and_the_blocks_of_every_level() {
    use tierra_core::BlockFormat;
    for (bytes, alpha) in [
        (&include_bytes!("pictures/uastc.ktx2")[..], 0),
        (include_bytes!("pictures/etc1s.ktx2"), 255),
    ] {
        let model = with_source("KHR_texture_basisu", bytes).load();
        assert_quarters(&model, alpha);
        for format in [BlockFormat::Bc7, BlockFormat::Astc, BlockFormat::Etc2] {
            let levels = image(&model).blocks().unwrap().levels(format).unwrap();
            assert!(levels.iter().map(|level| level.len() / 16).eq([256, 64, 16, 4, 1, 1, 1]));
        }
    }
}

#[cfg(feature = "ktx2")]
#[test]
fn a_damaged_ktx2_file_is_refused_or_read_but_never_panics() {
    use tierra_assets::{Importer, Limits, Source};
    let mut limits = Limits::default();
    limits.memory_bytes = 1 << 20;
    let load =
        |bytes: &[u8]| Importer::new().limits(limits).load_image(Source::bytes("a.ktx2", bytes));
    for whole in
        [&include_bytes!("pictures/uneven.ktx2")[..], include_bytes!("pictures/etc1s.ktx2")]
    {
        assert!((0..whole.len()).step_by(7).all(|length| load(&whole[..length]).is_err()));
        for (at, bits) in (0..whole.len()).flat_map(|at| [(at, 1), (at, 0xf0)]) {
            let mut damaged = whole.to_vec();
            damaged[at] ^= bits;
            load(&damaged)
                .ok()
                .and_then(|image| image.blocks()?.levels(tierra_core::BlockFormat::Bc7));
        }
    }
}

#[test]
fn specular_ior_transmission_and_clearcoat_arrive_with_their_textures() {
    let mut gltf = Gltf::triangle();
    gltf.textured(json!({"uri": data_uri(&png())}));
    let turned = |angle: u8| json!({"index": 0, "scale": 3, "extensions": {"KHR_texture_transform": {"rotation": angle}}});
    let extensions = json!({
        "KHR_materials_ior": {"ior": 1.25},
        "KHR_materials_specular": {
            "specularFactor": 0.5, "specularColorFactor": [2, 1, 0], "specularTexture": turned(1), "specularColorTexture": turned(2),
        },
        "KHR_materials_transmission": {"transmissionFactor": 0.75, "transmissionTexture": turned(3)},
        "KHR_materials_clearcoat": {
            "clearcoatFactor": 0.25, "clearcoatRoughnessFactor": 0.125,
            "clearcoatTexture": turned(4), "clearcoatRoughnessTexture": turned(5), "clearcoatNormalTexture": turned(6),
        },
    });
    let model = gltf.set("/materials/0", json!({"extensions": extensions})).load();
    let it = material(&model).finish;
    assert_eq!(
        [it.ior, it.specular, it.transmission, it.clearcoat, it.clearcoat_roughness],
        [1.25, 0.5, 0.75, 0.25, 0.125]
    );
    assert_eq!((it.specular_color, it.clearcoat_normal_scale), (Color::linear(2.0, 1.0, 0.0), 3.0));
    let textures = [
        it.specular_texture,
        it.specular_color_texture,
        it.transmission_texture,
        it.clearcoat_texture,
        it.clearcoat_roughness_texture,
        it.clearcoat_normal_texture,
    ];
    assert_eq!(textures.map(|it| it.unwrap().rotation), [1.0, 2.0, 3.0, 4.0, 5.0, 6.0]);
    assert_eq!(model.warnings(), [""; 0]);
}

#[test]
fn a_normal_mapped_mesh_gets_tangents_and_is_split_where_its_uvs_are_mirrored() {
    // Two triangles that face +Z and share the Y axis. U grows away from it, and V down it.
    let mut gltf = Gltf::triangle();
    gltf.attribute("POSITION", "VEC3", &[0f32, 0., 0., 0., 1., 0., 1., 0., 0., -1., 0., 0.]);
    gltf.attribute("NORMAL", "VEC3", &[0f32, 0., 1.].repeat(4));
    gltf.attribute("TEXCOORD_0", "VEC2", &[0f32, 1., 0., 0., 1., 1., 1., 1.]);
    gltf.indices(&[0u8, 2, 1, 0, 1, 3]).textured(json!({"uri": data_uri(&png())}));
    assert!(geometry(&gltf.load()).tangents.is_empty());

    let model = gltf.set("/materials/0/normalTexture", json!({"index": 0})).load();
    let geometry = geometry(&model);
    assert_eq!(geometry.positions.len(), 6);
    for (corner, vertex) in geometry.drawn_indices().enumerate() {
        let (tangent, side) =
            (geometry.tangents[vertex as usize], if corner < 3 { 1.0 } else { -1.0 });
        assert!(tangent.abs_diff_eq(Vec4::new(side, 0.0, 0.0, side), 1e-6), "{tangent}");
        assert!((Vec3::Z.cross(tangent.truncate()) * tangent.w).abs_diff_eq(Vec3::Y, 1e-6));
    }
}

#[test]
fn a_variant_dresses_a_prefab_or_an_instance_and_one_without_a_mapping_gives_the_default() {
    let mut gltf = Gltf::triangle();
    let rough = |roughness: f32| json!({"pbrMetallicRoughness": {"roughnessFactor": roughness}});
    gltf.set("/materials", json!([rough(0.0), rough(0.25), rough(0.5)])).primitive("material", 0);
    gltf.set(
        "/extensions/KHR_materials_variants/variants",
        json!([{"name": "a"}, {"name": "b"}, {"name": "plain"}]),
    );
    let mappings = json!([{"material": 1, "variants": [0]}, {"material": 2, "variants": [1]}]);
    let model = gltf.primitive("extensions/KHR_materials_variants/mappings", mappings).load();

    let mut world = World::new();
    let root = world
        .spawn_prefab(&model.variant("b").unwrap().dress(model.prefab()), Transform::IDENTITY)
        .unwrap();
    let roughness = |world: &World| {
        let mesh =
            world.descendants(root).find_map(|node| world.get::<Graphic>(node)?.mesh()).unwrap();
        let material = world.assets().get(mesh).unwrap().primitives()[0].material().unwrap();
        world.assets().get(material).unwrap().roughness
    };
    assert_eq!(roughness(&world), 0.5);
    for (name, wanted) in [("a", 0.25), ("plain", 0.0), ("b", 0.5)] {
        model.variant(name).unwrap().apply(&mut world, root).unwrap();
        assert_eq!(roughness(&world), wanted);
    }
    assert!(model.variant("c").unwrap_err().to_string().contains("only 0 \"a\", 1 \"b\""));
    gltf.primitive("extensions/KHR_materials_variants/mappings/0/variants/0", 3);
    assert_refused(gltf.try_load(), ImportErrorKind::OutOfBounds, "variants[3]");
}
