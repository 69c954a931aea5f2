use tierra_core::*;
use tierra_render::*;

use crate::studio::*;

#[test]
fn what_has_been_prepared_is_drawn_alike_with_nothing_to_compile_or_upload() {
    let model = tierra_assets::character();
    let [(cold, cold_work), (warm, warm_work)] = [false, true].map(|prepares| {
        let mut studio = Studio::new();
        *studio.renderer.settings_mut() = RenderSettings::default().with_shadows(1, 256);
        studio.sun([1.0, 1.0, 1.0]);
        studio.world.insert(studio.camera, Bloom::default()).unwrap();
        let image = studio.image(1, &[[0, 255, 0, 255]]);
        studio.square([0.0, 0.0, -1.0], 3.0, matte(Color::WHITE).with_texture(Texture::new(image)));
        let mut prefab = model.prefab().clone();
        prefab.insert(Prefab::ROOT, Bar::new(1.0, 0.5, RED)).unwrap();
        prefab
            .insert(Prefab::ROOT, Emitter::burst(9).with_region(EmitterRegion::Ball(3.0)))
            .unwrap();
        if prepares {
            let preparation = studio
                .renderer
                .prepare(&mut studio.world, &[&prefab], wgpu::TextureFormat::Rgba8UnormSrgb)
                .unwrap();
            preparation.wait().unwrap();
            assert!(preparation.is_finished() && preparation.progress() == 1.0);
        }
        studio.world.spawn_prefab(&prefab, Transform::IDENTITY).unwrap();
        (studio.shoot(), studio.renderer.stats().unprepared)
    });
    assert!(cold_work >= 8 && warm_work == 0, "{cold_work} {warm_work}");
    assert!(cold.drawn() > 500 && cold == warm);
}

#[test]
fn preparing_names_a_broken_shader() {
    let mut studio = Studio::new();
    let broken = studio.add(Shader::new("fn shade("));
    studio.square([0.0; 3], 1.0, Material::default().with_shader(broken));
    let preparation = studio
        .renderer
        .prepare(&mut studio.world, &[], wgpu::TextureFormat::Rgba8UnormSrgb)
        .unwrap();
    assert!(matches!(preparation.wait(), Err(RenderError::Shader { .. })));
}
