//! Spatial queries, against testing every entity.

use std::sync::{Arc, Mutex};

use tierra_addons::spatial::{Bounds, Matches, Ray, Spatial, WorldSpatial};
use tierra_core::{
    Aabb, Camera, Clip, Entity, JointOverride, Keep, Keys, Layers, LoopMode, Phase, Playback,
    Prefab, Query, Random, SimdLevel, Snapshot, Track, Transform, With, World,
    glam::{Vec2, Vec3},
};

use crate::common::*;

fn entities(matches: Matches<'_>) -> Vec<Entity> {
    matches.map(|found| found.entity).collect()
}

fn boxes_on(world: &World, layers: Layers) -> Vec<(Entity, Aabb)> {
    let query = world.query::<(Entity, &Bounds), ()>().unwrap();
    let on_layers = query.iter().filter(|(_, bounds)| bounds.layers.intersects(layers));
    on_layers.filter_map(|(entity, _)| Some((entity, world.world_bounds(entity)?))).collect()
}

fn squared_gap(bounds: Aabb, point: Vec3) -> f32 {
    point.distance_squared(point.clamp(bounds.min, bounds.max))
}

fn entry(bounds: Aabb, ray: Ray) -> Option<f32> {
    let [a, b] = [bounds.min, bounds.max].map(|at| (at - ray.origin()) * ray.direction().recip());
    let enter = a.min(b).max_element().max(0.0);
    (enter <= a.max(b).min_element().min(ray.reach())).then_some(enter)
}

#[track_caller]
fn check_queries(world: &mut World, random: &mut Random, context: &str) {
    let layers = [Layers::ALL, Layers(1), Layers(6)][random.below(3)];
    let (spatial, all) = (world.spatial::<Bounds>().on_layers(layers), boxes_on(world, layers));
    let those = |test: &dyn Fn(Aabb) -> bool| -> Vec<Entity> {
        all.iter().filter(|(_, bounds)| test(*bounds)).map(|(entity, _)| *entity).collect()
    };
    let everything = spatial.in_sphere(Vec3::ZERO, f32::INFINITY);
    assert_eq!(everything.map(|f| (f.entity, f.bounds)).collect::<Vec<_>>(), all, "{context}");

    let (radius, most) =
        ([0.0, 2.0, 6.0, 100.0][random.below(4)], [0, 3, 20, 1000][random.below(4)]);
    let around =
        spatial.neighbourhoods(radius, most, |found, others| (found.bounds, entities(others)));
    for &(entity, bounds) in all.iter().step_by(1 + all.len() / 20) {
        let others = all.iter().filter(|other| other.0 != entity);
        let mut near: Vec<_> =
            others.map(|&(other, own)| (squared_gap(own, bounds.center()), other)).collect();
        near.retain(|&(gap, _)| gap <= radius * radius);
        near.sort_by(|a, b| a.partial_cmp(b).unwrap());
        let mut near: Vec<_> = near.iter().take(most).map(|&(_, other)| other).collect();
        near.sort();
        assert_eq!(around.get(entity), Some(&(bounds, near)), "neighbours, {context}");
    }
    assert_eq!(
        world.query_all::<Entity>().iter().filter_map(|entity| around.get(entity)).count(),
        all.len()
    );

    for _ in 0..3 {
        let (point, radius) = (random_vector(random) * 20.0, random.range(0.0..12.0));
        let near = those(&|bounds| squared_gap(bounds, point) <= radius * radius);
        assert_eq!(entities(spatial.in_sphere(point, radius)), near, "sphere, {context}");

        let region = Aabb::from_points([point, random_vector(random) * 20.0]);
        let touching = those(&|b| b.min.cmple(region.max).all() && region.min.cmple(b.max).all());
        assert_eq!(entities(spatial.in_box(region)), touching, "box, {context}");

        let accept = |entity: Entity| !entity.index().is_multiple_of(3);
        let ranked = |measure: &dyn Fn(Aabb) -> Option<f32>| {
            let accepted = all.iter().filter(|(entity, _)| accept(*entity));
            let mut ranked: Vec<_> =
                accepted.filter_map(|&(e, b)| Some((measure(b)?, e))).collect();
            ranked.sort_by(|a, b| a.partial_cmp(b).unwrap());
            ranked
        };
        let count = random.below(50);
        let nearest =
            ranked(&|b| Some(squared_gap(b, point)).filter(|&gap| gap <= radius * radius));
        let nearest: Vec<_> = nearest.iter().take(count).map(|(_, entity)| *entity).collect();
        assert_eq!(entities(spatial.nearest(point, count, radius, accept)), nearest, "{context}");

        let ray = Ray::new(point, random_vector(random)).with_reach(radius * 4.0);
        let hit = spatial.cast_ray(ray, accept).map(|hit| (hit.distance, hit.entity));
        assert_eq!(hit, ranked(&|bounds| entry(bounds, ray)).first().copied(), "ray, {context}");
    }
}

fn random_bounds(random: &mut Random) -> Bounds {
    let half = random_vector(random).abs() * [0.0, 1.0, 1.0, 4.0][random.below(4)];
    Bounds::from_half_size(half).with_layers(Layers(random.below(8) as u32))
}

fn scattered(random: &mut Random) -> Transform {
    Transform { translation: random_vector(random) * 12.0, ..random_transform(random) }
}

/// A root, an arm that a clip slides from x = 0 to 8 in a second, and a hand with bounds.
fn waving() -> Prefab {
    let mut prefab = Prefab::new(Transform::IDENTITY);
    let arm = prefab.add(Prefab::ROOT, Transform::IDENTITY).unwrap();
    let hand = prefab.add(arm, Transform::IDENTITY).unwrap();
    prefab.insert(hand, Bounds::point()).unwrap();
    let keys = Keys::linear([0.0, 1.0], [Vec3::ZERO, Vec3::X * 8.0]);
    prefab.add_clip("wave", Clip::new("wave", [Track::translation(arm, keys)]).unwrap());
    prefab
}

/// Edits that are refused, as of a despawned entity, are part of the test.
fn edit(world: &mut World, known: &mut Vec<Entity>, rig: &Prefab, random: &mut Random) {
    let [a, b] = [(); 2].map(|()| known[random.below(known.len())]);
    match random.below(16) {
        0..3 => {
            let entity = world.spawn_child(a, scattered(random));
            known.push(entity.unwrap_or_else(|_| world.spawn(scattered(random)).unwrap()));
            world.insert(known[known.len() - 1], random_bounds(random)).unwrap();
        }
        3 => _ = world.despawn(a),
        4 => _ = world.reparent(a, b, Keep::Local),
        5 => _ = world.detach(a, Keep::Local),
        6 => _ = world.remove::<Bounds>(a),
        7 => _ = world.insert(a, random_bounds(random)),
        8 => {
            let root = world.spawn_prefab(rig, scattered(random)).unwrap();
            world.play(root, Playback::new(rig.clips()[0]).looping(LoopMode::Cycle)).unwrap();
            known.extend(world.rig_nodes(root).unwrap());
        }
        9 => _ = world.stop_playbacks(a),
        10 => _ = world.override_joint(a, JointOverride::new().translation(random_vector(random))),
        _ => _ = world.set_transform(a, scattered(random)),
    }
}

#[test]
fn queries_agree_with_brute_force_through_edits_animation_and_rollbacks() {
    for seed in 0..8 {
        let (mut world, mut random) = (world_with(1 + seed % 2), Random::new(seed as u64));
        if seed % 3 == 0 {
            world.set_simd(SimdLevel::Scalar).unwrap();
        }
        let mut known = Vec::new();
        for _ in 0..[1, 70, 600, 1, 70, 300, 9, 4500][seed] {
            known.push(world.spawn(scattered(&mut random)).unwrap());
            world.insert(known[known.len() - 1], random_bounds(&mut random)).unwrap();
        }
        let (rig, mut snapshot) = (waving(), Snapshot::new());
        world.snapshot(&mut snapshot).unwrap();
        for round in 0..40 {
            for _ in 0..[0, 1, 10, known.len() / 3][random.below(4)] {
                edit(&mut world, &mut known, &rig, &mut random);
            }
            match random.below(8) {
                0 => world.snapshot(&mut snapshot).unwrap(),
                1 => world.restore(&snapshot).unwrap(),
                2 | 3 => world.frame(FRAME).check().unwrap(),
                4 | 5 => world.animate(FRAME),
                _ => {}
            }
            check_queries(&mut world, &mut random, &format!("seed {seed}, round {round}"));
        }
    }
}

#[test]
fn a_dragged_rectangle_selects_the_points_that_are_drawn_in_it() {
    let (screen, mut random) = (Vec2::new(800.0, 600.0), Random::new(5));
    for camera in [Camera::perspective(1.0).with_range(1.0, 30.0), Camera::orthographic(20.0)] {
        let mut world = world_with(1);
        let eye = world.spawn(at(3.0, 9.0, 20.0).looking_at(Vec3::ZERO, Vec3::Y)).unwrap();
        world.insert(eye, camera).unwrap();
        let from_world = camera.clip_from_view(screen.x / screen.y)
            * world.world_transform(eye).unwrap().inverse();
        let (mut inside, view) = (Vec::new(), world.camera_view(eye, screen).unwrap());
        for _ in 0..2000 {
            let point = random_vector(&mut random) * 15.0;
            let unit = world.spawn(Transform::from_translation(point)).unwrap();
            world.insert(unit, Bounds::point()).unwrap();
            let clip = from_world.project_point3(point);
            let pixel = (clip.truncate() * Vec2::new(0.5, -0.5) + 0.5) * screen;
            if (100.0..500.0).contains(&pixel.x)
                && (250.0..450.0).contains(&pixel.y)
                && (0.0..1.0).contains(&clip.z)
            {
                inside.push(unit);
                assert!(view.project(point).unwrap().abs_diff_eq(pixel, 0.01));
                let ray = view.ray(pixel);
                assert!(ray.at(point.distance(ray.origin())).abs_diff_eq(point, 0.01));
            }
        }
        let frustum = view.frustum(Vec2::new(500.0, 250.0), Vec2::new(100.0, 450.0));
        assert!(inside.len() > 50);
        assert_eq!(entities(world.spatial::<Bounds>().in_frustum(&frustum)), inside);
    }
}

#[test]
fn steering_in_parallel_replays_and_ignores_cosmetic_entities() {
    let run = |threads, decorated: bool| {
        let (mut world, mut random) = (world_with(threads), Random::new(1));
        for _ in 0..2100 {
            let place = Transform::from_translation(random_vector(&mut random) * 10.0);
            let unit = world.spawn(place).unwrap();
            let spark = decorated.then(|| world.spawn_cosmetic(None, place).unwrap());
            spark.into_iter().chain([unit]).for_each(|e| world.insert(e, Bounds::point()).unwrap());
        }
        let steer = |spatial: Spatial, mut units: Query<&mut Transform, With<Bounds>>| {
            units.par_for_each(|mut unit| {
                let here = unit.translation();
                let push: Vec3 =
                    spatial.in_sphere(here, 2.0).map(|f| here - f.bounds.center()).sum();
                unit.translate(push * 0.05);
            });
        };
        world.add_system(Phase::Update, steer).unwrap();
        let mut start = Snapshot::new();
        world.snapshot(&mut start).unwrap();
        let [first, again] = [(); 2].map(|()| {
            world.restore(&start).unwrap();
            [(); 6].map(|()| (world.step(), world.checksum().unwrap()).1)
        });
        assert_eq!(first, again, "the index has another history the second time");
        first
    };
    assert_eq!(run(1, false), run(3, true));
}

#[test]
fn a_system_sees_what_the_systems_before_it_moved() {
    let (mut world, seen) = (world_with(2), Arc::new(Mutex::new(Vec::new())));
    let unit = world.spawn(Transform::IDENTITY).unwrap();
    world.insert(unit, Bounds::point()).unwrap();
    let walk =
        |mut units: Query<&mut Transform>| units.iter_mut().for_each(|mut u| u.translate(Vec3::X));
    let log = seen.clone();
    let look = move |spatial: Spatial| {
        log.lock().unwrap().extend(spatial.in_sphere(Vec3::ZERO, 9.0).map(|f| f.bounds.min.x));
    };
    world.add_system(Phase::Update, walk).unwrap();
    world.add_system(Phase::Update, look).unwrap();
    (0..2).for_each(|_| world.step());
    assert_eq!(*seen.lock().unwrap(), [1.0, 2.0]);
}

#[test]
fn finding_animated_units_poses_no_rigs() {
    let (mut world, mut prefab) = (world_with(1), tree(40, 3));
    let keys = Keys::linear([0.0, 1.0], [Vec3::ZERO, Vec3::X]);
    let clip = prefab.add_clip("idle", Clip::new("idle", [Track::translation(1, keys)]).unwrap());
    prefab.insert(Prefab::ROOT, Bounds::point()).unwrap();
    let units: Vec<_> =
        (0..200).map(|_| world.spawn_prefab(&prefab, at(0.0, 0.0, 0.0)).unwrap()).collect();
    world.propagate();
    for &unit in &units {
        world.play(unit, Playback::new(clip)).unwrap();
        world.set_translation(unit, Vec3::Y * 5.0).unwrap();
    }
    world.animate(FRAME);
    assert_eq!(entities(world.spatial::<Bounds>().in_sphere(Vec3::Y * 5.0, 0.0)), units);
    assert_eq!(world.stored_transform(units[0]), None, "the world was not swept");
}

#[test]
fn a_very_deep_chain_is_indexed_in_linear_time() {
    let mut world = world_with(1);
    let mut last = world.spawn(Transform::IDENTITY).unwrap();
    let root = last;
    for _ in 0..50_000 {
        last = world.spawn_child(last, at(1.0, 0.0, 0.0)).unwrap();
        world.insert(last, Bounds::point()).unwrap();
    }
    for y in [0.0, 3.0] {
        world.set_translation(root, Vec3::Y * y).unwrap();
        assert_eq!(
            entities(world.spatial::<Bounds>().in_sphere(Vec3::new(5e4, y, 0.0), 0.5)),
            [last]
        );
    }
}

#[test]
fn senseless_queries_and_boxes_find_nothing() {
    let mut world = world_with(1);
    let shapes = [
        Bounds::from_half_size(Vec3::ONE),
        Bounds::new(Aabb::EMPTY),
        Bounds::from_half_size(Vec3::NAN),
        Bounds::from_half_size(Vec3::INFINITY),
        Bounds::from_half_size(-Vec3::ONE),
    ];
    let all = shapes.map(|bounds| {
        let entity = world.spawn(Transform::IDENTITY).unwrap();
        world.insert(entity, bounds).map(|()| entity).unwrap()
    });
    let spatial = world.spatial::<Bounds>();
    assert_eq!(
        entities(spatial.in_box(Aabb { min: Vec3::NEG_INFINITY, max: Vec3::INFINITY })),
        all[..1]
    );
    assert_eq!(
        spatial.in_sphere(Vec3::NAN, 1.0).len() + spatial.in_sphere(Vec3::ZERO, -1.0).len(),
        0
    );
    assert_eq!(
        spatial.in_box(Aabb::EMPTY).len() + spatial.nearest(Vec3::ZERO, 0, 9.0, |_| true).len(),
        0
    );
    for direction in [Vec3::ZERO, Vec3::NAN] {
        assert_eq!(spatial.cast_ray(Ray::new(Vec3::ZERO, direction), |_| true), None);
    }
    for y in [-1.0, 1.0] {
        let grazing = spatial.cast_ray(Ray::new(Vec3::new(-3.0, y, 0.0), Vec3::X), |_| true);
        assert_eq!(grazing.map(|hit| hit.distance), Some(2.0), "touching counts");
    }
}
