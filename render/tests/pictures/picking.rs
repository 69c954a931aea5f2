//! Picking, against the pixels that the renderer draws.

use std::sync::{Arc, Mutex};

use tierra_addons::{
    actions::{Action, Binding, Trigger, WorldActions},
    input::{PointerChange, WorldInput},
    spatial::*,
};
use tierra_core::{glam::*, *};

use crate::studio::*;

const SCREEN: Vec2 = Vec2::splat(SIDE as f32);

fn under(world: &mut World, x: f32, y: f32) -> Option<Entity> {
    let point = (Vec2::new(x, -y) / 8.0 + 0.5) * SCREEN;
    world.pick_at(point, SCREEN, |_, _| true).map(|hit| hit.entity)
}

/// A graphic of a random kind, with a random material that is either solid or clear at each point.
fn random_graphic(studio: &mut Studio, random: &mut Random) -> Graphic {
    let mut choose = |count: u8| random.range(0.0..f32::from(count)) as usize;
    let texels: Vec<_> = (0..16).map(|_| [255, 255, 255, 255 * choose(2) as u8]).collect();
    let mut texture = Texture::new(studio.image(4, &texels));
    (texture.sampler.magnify, texture.sampler.minify) = (Filter::Nearest, Filter::Nearest);
    (texture.sampler.wrap_u, texture.sampler.mipmaps) =
        ([Wrap::Repeat, Wrap::Mirror, Wrap::Clamp][choose(3)], None);
    (texture.rotation, texture.offset.x, texture.scale.y) =
        (choose(2) as f32, 0.3 * choose(3) as f32, 1.0 + choose(2) as f32);
    let shape = choose(5);
    // Blended surfaces are sorted by their centres, so only those that are flat or clear are comparable.
    let mode = [AlphaMode::Opaque, AlphaMode::Mask, AlphaMode::Mask, AlphaMode::Blend][choose(4)];
    let alpha = f32::from(mode != AlphaMode::Blend && choose(6) > 0);
    let mut material = Material::unlit(Color::WHITE.with_alpha(alpha)).with_texture(texture);
    (material.alpha_mode, material.double_sided) = (mode, choose(2) == 0);
    let material = studio.add(material);
    let mut mesh = match shape {
        0 => {
            let size = Vec2::new([-1.0, 1.0][choose(2)], 1.5);
            let sprite = Sprite::new(material, Rect::cell(2, 1, choose(2) as u32), size);
            return Graphic::new(studio.add(sprite.with_pivot(Vec2::new(0.2, 0.7))));
        }
        1 => Mesh::cube(),
        2 => Mesh::sphere(8),
        _ => {
            let mut geometry = square_geometry();
            geometry.colors = [0.0, 1.0, 1.0, 1.0].map(|a| Vec4::ONE.with_w(a)).into();
            let mut slide = MorphTarget::default();
            slide.positions = vec![Vec3::X; 4];
            geometry.morph_targets.extend((shape == 4).then_some(slide));
            Mesh::new([Primitive::new(geometry, None).unwrap()])
        }
    };
    let coarse = [None, Some(studio.add(Mesh::cube()))][choose(2)];
    match choose(4) {
        0 => mesh.add_lod(10.0, coarse),
        1 => {
            mesh.set_lod_metric(LodMetric::ScreenCoverage);
            mesh.add_lod(0.2, coarse);
        }
        _ => {}
    }
    Graphic::new(studio.add(mesh)).with_material(material).with_layers(Layers(1 + choose(5) as u32))
}

#[test]
fn each_pixel_of_a_random_scene_picks_the_entity_that_it_shows() {
    let mut studio = Studio::new();
    let timing = Timing::lockstep(Timing::DEFAULT_STEP).interpolated();
    studio.world.set_timing(timing).unwrap();
    let slide = |mut things: Query<&mut Transform, With<Graphic>>| {
        things.par_for_each(|mut thing| {
            let by = thing.translation().x.max(0.0);
            thing.translate(Vec3::new(-0.3 * by, 0.3 * by, 0.0));
        });
    };
    studio.world.add_system(Phase::Update, slide).unwrap();
    let (mut random, mut drawn) = (Random::new(4), 0);
    for scene in 0..8 {
        let lens = [Camera::orthographic(8.0), Camera::perspective(0.8)][scene % 2];
        *studio.lens() = lens.with_range(8.0, 12.5).with_layers(Layers(3));
        let mut things = Vec::new();
        for number in 1..=24 {
            let tint = Color::srgb8(10 * number, 0, 0);
            let graphic = random_graphic(&mut studio, &mut random).with_tint(tint);
            let mut vector = || Vec3::from(std::array::from_fn(|_| random.range(-1.0..1.0)));
            let (translation, rotation) = (vector() * 3.0, Quat::from_scaled_axis(vector() * 3.0));
            let scale = vector() + vector().signum() * 2.0;
            things.push(studio.spawn(Transform { translation, rotation, scale }, graphic));
            studio.world.insert(*things.last().unwrap(), MorphWeights(vec![0.5])).unwrap();
        }
        for steps in [2.3, 0.4] {
            studio.world.frame(Timing::DEFAULT_STEP.mul_f32(steps)).check().unwrap();
            let photo = studio.shoot();
            let wrong = photo.pixels.iter().enumerate().filter(|(at, pixel)| {
                let point = UVec2::new(*at as u32 % SIDE, *at as u32 / SIDE).as_vec2() + 0.5;
                let shown = ((usize::from(pixel[0]) + 5) / 10).checked_sub(1).map(|it| things[it]);
                studio.world.pick_at(point, SCREEN, |_, _| true).map(|hit| hit.entity) != shown
            });
            let wrong = wrong.count();
            assert!(wrong <= 8, "scene {scene}: {wrong} pixels of {}", photo.drawn());
            drawn += photo.drawn();
        }
        studio.world.despawn_all(&things).unwrap();
    }
    assert!(drawn > 15_000, "only {drawn} pixels were drawn");
}

/// A chest, and in front of it a wall that faces away on the left and a sprite on the right, whose
/// top half is clear.
fn chest_behind_things(studio: &mut Studio) -> [Entity; 3] {
    let chest = studio.square([0.0; 3], 8.0, Material::unlit(GREEN));
    let wall = studio.square([-2.0, 0.0, 1.0], 2.0, Material::unlit(RED));
    studio.world.set_rotation(wall, Quat::from_rotation_y(std::f32::consts::PI)).unwrap();
    let atlas = studio.image(1, &[[0; 4], [0; 4], [255; 4], [255; 4]]);
    let material = studio.add(Material::sprite(atlas));
    let sprite = Graphic::new(studio.add(Sprite::new(material, Rect::FULL, Vec2::splat(2.0))));
    [chest, wall, studio.spawn(Transform::from_xyz(2.0, 0.0, 1.0), sprite)]
}

#[test]
fn a_click_passes_through_an_undrawn_back_and_a_clear_corner_but_a_lockstep_step_sees_no_looks() {
    let mut studio = Studio::new();
    let [chest, wall, sprite] = chest_behind_things(&mut studio);
    let photo = studio.shoot();
    let points = [(-2.0, 0.0), (2.8, 0.8), (2.0, -0.8)];
    assert_eq!(points.map(|(x, y)| photo.at(x, y)), [[0, 255, 0], [0, 255, 0], [255; 3]]);
    let clicks = move |world: &mut World| points.map(|(x, y)| under(world, x, y).unwrap());
    assert_eq!(clicks(&mut studio.world), [chest, chest, sprite]);

    let seen = Arc::new(Mutex::new(Vec::new()));
    let log = seen.clone();
    let look = move |world: &mut World| {
        let ray = |(x, y)| Ray::new(Vec3::new(x, y, 5.0), Vec3::NEG_Z);
        let rays = points.map(|point| world.pick(ray(point), |_, _| true).unwrap().entity);
        log.lock().unwrap().extend([rays, clicks(world)]);
    };
    studio.world.add_system(Phase::Update, look).unwrap();
    studio.world.frame(Timing::DEFAULT_STEP).check().unwrap();
    studio.world.set_timing(Timing::lockstep(Timing::DEFAULT_STEP)).unwrap();
    studio.world.step();
    let solid = [wall, sprite, sprite];
    assert_eq!(*seen.lock().unwrap(), [solid, [chest, chest, sprite], solid, solid]);
}

#[test]
fn of_sprites_at_one_depth_the_one_on_top_is_picked() {
    let mut studio = Studio::new();
    let atlas = studio.image(1, &[[255; 4]]);
    let material = studio.add(Material::sprite(atlas));
    let sprite = Graphic::new(studio.add(Sprite::new(material, Rect::FULL, Vec2::splat(3.0))));
    let top = studio.spawn(Transform::IDENTITY, sprite.with_tint(RED));
    studio.square([0.0; 3], 8.0, Material::unlit(GREEN));
    let later = studio.spawn(Transform::from_xyz(2.0, 0.3, 0.0), sprite.with_tint(BLUE));
    let photo = studio.shoot();
    assert_eq!([0.0, 1.0].map(|x| photo.at(x, 0.0)), [[255, 0, 0], [0, 0, 255]]);
    assert_eq!([0.0, 1.0].map(|x| under(&mut studio.world, x, 0.0)), [Some(top), Some(later)]);
}

#[test]
fn a_wireframe_or_a_line_is_picked_beside_its_strokes_and_not_between_them() {
    let mut studio = Studio::new();
    let chest = studio.square([0.0; 3], 8.0, Material::unlit(GREEN));
    let mut wire = Material::unlit(RED);
    wire.wireframe = true;
    let cage = studio.square([0.0, 0.0, 1.0], 4.0, wire);
    let mut line = Geometry::new(vec![Vec3::X * -3.0, Vec3::X * 3.0]);
    line.topology = Topology::Lines;
    let line = Graphic::new(studio.mesh(line));
    let line = studio.spawn(Transform::from_xyz(0.0, 3.0, 1.0), line);
    for lens in [Camera::orthographic(8.0), Camera::perspective(2.0 * (4.0_f32 / 9.0).atan())] {
        *studio.lens() = lens;
        let points = [(2.2, 0.0), (1.0, 1.0), (0.0, 3.2), (0.0, 3.6)];
        let picked = points.map(|(x, y)| under(&mut studio.world, x, y).unwrap());
        assert_eq!(picked, [cage, chest, line, chest]);
    }
}

#[test]
fn a_cameras_background_hides_the_cameras_below_it_from_the_pointer() {
    let mut studio = Studio::new();
    let chest = studio.square([0.0; 3], 8.0, Material::unlit(GREEN));
    let map = Camera::orthographic(8.0).with_order(1).with_layers(Layers(2));
    let map = studio.spawn(Transform::IDENTITY, map);
    studio.world.insert(chest, Bounds::from_half_size(Vec3::ONE).pickable()).unwrap();
    for (background, want) in [(Background::Color(RED), None), (Background::Keep, Some(chest))] {
        studio.world.insert(map, Environment::default().with_background(background)).unwrap();
        assert_eq!(studio.shoot().at(0.0, 0.0) == [0, 255, 0], want.is_some());
        assert_eq!(under(&mut studio.world, 0.0, 0.0), want);
    }
}

#[test]
fn what_one_machine_tints_or_hides_is_drawn_and_picked_so_but_not_in_a_step() {
    let mut studio = Studio::new();
    let chest = studio.square([0.0; 3], 8.0, Material::unlit(BLUE));
    let glass = Material::unlit(Color::WHITE).with_alpha_mode(AlphaMode::Blend);
    let (unit, body) = (
        studio.world.spawn(Transform::IDENTITY).unwrap(),
        studio.square([0.0, 0.0, 1.0], 2.0, glass),
    );
    studio.world.add_child(unit, body).unwrap();
    let in_step = move |world: &mut World| assert_eq!(under(world, 0.0, 0.0), Some(body));
    studio.world.add_system(Phase::Update, in_step).unwrap();
    for (tint, visible, color, picked) in [
        (Color::WHITE, true, [255; 3], body),
        (RED, true, [255, 0, 0], body),
        (RED, false, [0, 0, 255], chest),
        (RED.with_alpha(0.0), true, [0, 0, 255], chest),
        (Color::WHITE, true, [255; 3], body),
    ] {
        studio.world.set_local_tint(unit, tint).unwrap();
        studio.world.set_locally_visible(unit, visible).unwrap();
        studio.world.frame(Timing::DEFAULT_STEP).check().unwrap();
        studio.shoot().expect(0.0, 0.0, color);
        assert_eq!(under(&mut studio.world, 0.0, 0.0), Some(picked));
    }
}

#[test]
fn the_pointer_finds_a_unit_where_the_last_frame_drew_it() {
    let mut studio = Studio::new();
    let unit = studio.square([-3.0, 0.0, 0.0], 0.5, Material::unlit(RED));
    let world = &mut studio.world;
    world.set_timing(Timing::lockstep(Timing::DEFAULT_STEP).interpolated()).unwrap();
    world.bind(unit, Binding::on(Trigger::Pick).then(Action::set_state("picked"))).unwrap();
    world.pointer_settings_mut().screen = SCREEN;
    let run = |mut units: Query<&mut Transform, With<Graphic>>| {
        units.par_for_each(|mut unit| unit.translate(Vec3::X * 2.0));
    };
    world.add_system(Phase::Update, run).unwrap();
    world.frame(Timing::DEFAULT_STEP).check().unwrap();
    for _ in 0..6 {
        let row = studio.shoot().pixels.split_off(32 * SIDE as usize);
        let x = row.iter().position(|&pixel| pixel != [0; 3]).unwrap() as f32 + 2.0;
        studio.world.feed_pointer(0, PointerChange::Moved(Vec2::new(x, 32.0)));
        studio.world.frame(Timing::DEFAULT_STEP.mul_f32(0.4)).check().unwrap();
        assert_eq!(studio.world.pointer(0).unwrap().hit().map(|hit| hit.entity), Some(unit));
    }
}
