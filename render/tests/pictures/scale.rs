//! What a frame costs, and scenes too large for one buffer.

use tierra_core::{glam::*, *};
use tierra_render::{Offscreen, RenderSettings, Renderer, wgpu};

use crate::{deformation, embedding::draw_as_host, studio::*};

/// Spawns `count` copies of `prefab` in the rows of a square grid that fills the studio's view.
pub fn grid(studio: &mut Studio, prefab: &Prefab, count: usize, side: usize) -> Vec<Entity> {
    let mut nodes = Vec::new();
    studio.world.spawn_batch(prefab, count, &mut nodes).unwrap();
    let roots: Vec<_> = nodes.into_iter().step_by(prefab.len()).collect();
    let cell = 8.0 / side as f32;
    for (index, &root) in roots.iter().enumerate() {
        let (x, y) = ((index % side) as f32 + 0.5, (index / side) as f32 + 0.5);
        let place = Transform::from_xyz(x * cell - 4.0, 4.0 - y * cell, 0.0);
        studio.world.set_transform(root, place.with_scale(Vec3::splat(cell))).unwrap();
    }
    roots
}

pub fn single(graphic: Graphic) -> Prefab {
    let mut prefab = Prefab::new(Transform::IDENTITY);
    prefab.insert(Prefab::ROOT, graphic).unwrap();
    prefab
}

#[test]
fn draw_calls_follow_meshes_and_materials_and_not_instances_or_tints() {
    for count in [6, 4000] {
        let mut studio = Studio::new();
        let meshes = [Mesh::quad(), Mesh::cube()].map(|mesh| studio.add(mesh));
        let materials = [RED, GREEN, BLUE].map(|color| studio.add(Material::unlit(color)));
        for (i, entity) in
            grid(&mut studio, &Prefab::new(Transform::IDENTITY), count, 64).into_iter().enumerate()
        {
            let graphic = Graphic::new(meshes[i % 2]).with_material(materials[i % 3]);
            studio.world.insert(entity, graphic.with_tint(Color::hsl(i as f32, 0.5, 0.5))).unwrap();
        }
        assert_eq!(studio.shoot().drawn(), count);
        assert_eq!(studio.renderer.stats().draw_calls, 6);
    }
}

#[test]
fn splitting_instances_over_small_buffers_does_not_change_the_picture() {
    let host = device_with(wgpu::Limits {
        max_storage_buffer_binding_size: 1 << 19,
        ..Default::default()
    });
    let mut studio = Studio::new();
    let glass = studio.add(Material::unlit(BLUE.with_alpha(0.5)).with_alpha_mode(AlphaMode::Blend));
    let (square, solid) =
        (studio.mesh(deformation::rubber_square()), studio.add(Material::unlit(RED)));
    let mut split = Renderer::new(&host.0, &host.1).with_settings(RenderSettings::PLAIN);
    let rig = deformation::rig(Graphic::new(square).with_material(solid));
    let pane = single(Graphic::new(studio.add(Mesh::quad())).with_material(glass));
    let mut spawned = Vec::new();
    for (prefab, count) in [(&rig, 3000), (&pane, 4000), (&pane, 2000), (&rig, 100)] {
        if count == 100 {
            studio.world.despawn_all(&spawned[500..]).unwrap();
        }
        spawned.extend(grid(&mut studio, prefab, count, 64));
        let expected = studio.shoot();
        let photo = draw_as_host(&host, wgpu::TextureFormat::Rgba8UnormSrgb, |target| {
            split.render(&studio.world, target).unwrap();
        });
        assert!(split.stats().draw_calls > studio.renderer.stats().draw_calls || count == 100);
        assert!(photo == expected && photo.drawn() >= 500, "after adding {count}");
    }
}

#[test]
fn three_million_visible_instances_each_draw_their_own_pixel() {
    const SIDE: usize = 2000;
    const COUNT: usize = 3_000_000;
    let mut studio = Studio::new();
    studio.picture = Offscreen::new(gpu(), SIDE as u32, SIDE as u32).unwrap();
    let mut dot = Geometry::new(vec![Vec3::ZERO]);
    dot.topology = Topology::Points;
    let prefab = single(Graphic::new(studio.mesh(dot)));
    let bits = |index: usize| [1, 2, 4].map(|bit| (index % 7 + 1) & bit != 0);
    for (index, entity) in grid(&mut studio, &prefab, COUNT, SIDE).into_iter().enumerate() {
        studio.world.get_mut::<Graphic>(entity).unwrap().tint = bits(index).map(f32::from).into();
    }
    let photo = studio.shoot();
    let expected =
        |index| if index < COUNT { bits(index).map(|on| u8::from(on) * 255) } else { [0; 3] };
    assert_eq!((0..SIDE * SIDE).find(|&index| photo.pixels[index] != expected(index)), None);
    let stats = studio.renderer.stats();
    assert_eq!((stats.graphics, stats.draw_calls), (COUNT as u64, 4));
}

#[test]
fn of_solid_surfaces_at_one_depth_the_last_spawned_always_shows() {
    let mut studio = Studio::new();
    let graphic = Graphic::new(studio.add(Mesh::quad()))
        .with_material(studio.add(Material::unlit(Color::WHITE)));
    let all: Vec<_> =
        (0..6000).map(|_| studio.spawn(Transform::IDENTITY, graphic.with_tint(RED))).collect();
    for last in [5999, 5000, 1023, 31] {
        studio
            .world
            .despawn_all(&Vec::from_iter(
                all[last + 1..].iter().copied().filter(|&it| studio.world.contains(it)),
            ))
            .unwrap();
        studio.world.get_mut::<Graphic>(all[last]).unwrap().tint = GREEN;
        (0..3).for_each(|_| studio.shoot().expect(0.0, 0.0, [0, 255, 0]));
    }
}

#[test]
fn a_mesh_with_few_instances_is_no_draw_call_while_they_are_out_of_view() {
    let mut studio = Studio::new();
    for x in 0..200 {
        studio.square([x as f32 * 3.0, 0.0, 0.0], 1.0, Material::unlit(RED));
    }
    studio.renderer.settings_mut().occlusion = false;
    let stats = studio.render().unwrap();
    assert_eq!((stats.graphics, stats.draw_calls, stats.empty_draw_calls), (2, 2, 0));
    let has_clock = gpu().device().features().contains(wgpu::Features::TIMESTAMP_QUERY);
    assert_eq!(stats.gpu_time.is_some_and(|time| !time.drawing.is_zero()), has_clock);
}
