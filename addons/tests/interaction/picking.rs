//! Rays against graphics.

use tierra_addons::spatial::{Bounds, Ray, Unpickable, WorldSpatial};
use tierra_core::{
    Camera, Clip, Entity, Geometry, Graphic, Handle, Joint, Keys, Layers, Material, Mesh,
    MorphTarget, MorphWeights, Playback, Prefab, Primitive, Random, Rect, Skin, Sprite, Track,
    Transform, World,
    glam::{Affine3A, Quat, Vec2, Vec3},
};

use crate::common::*;

fn mesh(geometry: Geometry) -> Mesh {
    Mesh::new([Primitive::new(geometry, None).unwrap()])
}

fn geometry_of(mesh: Mesh) -> Geometry {
    Geometry::clone(mesh.primitives()[0].geometry())
}

fn show(world: &mut World, graphic: Graphic, transform: Transform) -> Entity {
    let entity = world.spawn(transform).unwrap();
    world.insert(entity, graphic).unwrap();
    entity
}

/// Looks along −Z from z = 10.
fn pick(world: &mut World, x: f32, y: f32) -> Option<(Entity, f32)> {
    let hit = world.pick(Ray::new(Vec3::new(x, y, 10.0), Vec3::NEG_Z), |_, _| true);
    hit.map(|hit| (hit.entity, hit.distance))
}

/// Where the ray meets the front of the triangle's plane, if that is inside all three edges.
fn plain_hit([a, b, c]: [Vec3; 3], ray: Ray) -> Option<f32> {
    let normal = (b - a).cross(c - a);
    let distance = normal.dot(a - ray.origin()) / normal.dot(ray.direction());
    let inside =
        |from: Vec3, to: Vec3| (to - from).cross(ray.at(distance) - from).dot(normal) >= 0.0;
    (distance >= 0.0
        && normal.dot(ray.direction()) < 0.0
        && inside(a, b)
        && inside(b, c)
        && inside(c, a))
    .then_some(distance)
}

#[test]
fn a_pick_agrees_with_testing_every_drawn_face() {
    let (mut world, mut random) = (world_with(1), Random::new(3));
    let shapes =
        [geometry_of(Mesh::cube()), geometry_of(Mesh::sphere(12)), geometry_of(Mesh::quad())];
    let mut sheet = Material::default();
    sheet.double_sided = true;
    let (sheet, mut triangles) = (world.assets_mut().insert("sheet", sheet), Vec::new());
    for i in 0..60 {
        let geometry = &shapes[i % 3];
        let handle = world.assets_mut().insert(&format!("{}", i % 3), mesh(geometry.clone()));
        let (translation, scale) =
            (random_vector(&mut random) * 4.0, random_vector(&mut random) * 3.0);
        let transform = Transform { translation, rotation: random_rotation(&mut random), scale };
        let graphic = Graphic::new(handle);
        let entity = show(
            &mut world,
            if i % 2 == 0 { graphic.with_material(sheet) } else { graphic },
            transform,
        );
        let corners = geometry.drawn_indices().map(|i| geometry.positions[i as usize]);
        let corners: Vec<_> = corners.map(|p| transform.to_affine().transform_point3(p)).collect();
        for &[a, b, c] in corners.as_chunks().0 {
            let faces = if scale.element_product() < 0.0 {
                [[c, b, a], [a, b, c]]
            } else {
                [[a, b, c], [c, b, a]]
            };
            triangles.extend(faces.into_iter().take(2 - i % 2).map(|face| (entity, face)));
        }
    }
    let mut hits = 0;
    for case in 0..300 {
        let origin = random_vector(&mut random) * 9.0;
        let ray = Ray::new(origin, random_vector(&mut random) * 3.0 - origin);
        let all = triangles.iter().filter_map(|&(entity, t)| Some((plain_hit(t, ray)?, entity)));
        let (want, got) = (all.min_by(|a, b| a.0.total_cmp(&b.0)), world.pick(ray, |_, _| true));
        assert_eq!(got.map(|hit| hit.entity), want.map(|hit| hit.1), "ray {case}");
        if let Some((got, (distance, _))) = got.zip(want) {
            assert!(got.point.abs_diff_eq(ray.at(distance), 1e-3), "ray {case}");
            hits += 1;
        }
    }
    assert!(hits > 150, "only {hits} rays hit");
}

#[test]
fn picking_passes_through_what_is_hidden_barred_or_filtered() {
    let mut world = world_with(1);
    let quad = Graphic::new(world.assets_mut().insert("quad", Mesh::quad()));
    let [near, middle, far] = [3.0, 2.0, 1.0].map(|z| show(&mut world, quad, at(0.0, 0.0, z)));
    let group = world.spawn(Transform::IDENTITY).unwrap();
    world.add_child(group, near).unwrap();
    world.insert(group, Bounds::from_half_size(Vec3::splat(5.0))).unwrap();
    assert_eq!(pick(&mut world, 0.0, 0.0), Some((near, 7.0)), "on the edge between two triangles");

    world.set_visible(group, false).unwrap();
    assert_eq!(pick(&mut world, 0.1, 0.0), Some((middle, 8.0)));
    world.set_visible(group, true).unwrap();
    world.insert(group, Unpickable).unwrap();
    let hit = world.pick(Ray::new(Vec3::Z * 10.0, Vec3::NEG_Z), |_, entity| entity != middle);
    assert_eq!(hit.unwrap().entity, far);
}

#[test]
fn skinned_and_morphed_meshes_are_hit_as_posed() {
    let mut geometry = geometry_of(Mesh::quad());
    let vertices = geometry.positions.len();
    (geometry.joints, geometry.weights) =
        (vec![[0; 4]; vertices], vec![[1.0, 0.0, 0.0, 0.0]; vertices]);
    let mut lift = MorphTarget::default();
    lift.positions = vec![Vec3::Y * 6.0; vertices];
    geometry.morph_targets.push(lift);

    let mut prefab = Prefab::new(Transform::IDENTITY);
    let node = prefab.add(Prefab::ROOT, Transform::IDENTITY).unwrap();
    let skin = prefab
        .assets_mut()
        .insert("skin", Skin::new([Joint { node, inverse_bind: Affine3A::IDENTITY }]));
    let graphic = Graphic::new(prefab.assets_mut().insert("flag", mesh(geometry))).with_skin(skin);
    prefab.insert(Prefab::ROOT, graphic).unwrap();
    prefab.insert(Prefab::ROOT, MorphWeights(vec![0.0])).unwrap();
    let keys = Keys::linear([0.0, 1.0], [Vec3::ZERO, Vec3::X * 8.0]);
    let slide =
        prefab.add_clip("slide", Clip::new("slide", [Track::translation(node, keys)]).unwrap());

    let mut world = world_with(1);
    let flag = world.spawn_prefab(&prefab, Transform::IDENTITY).unwrap();
    assert_eq!(pick(&mut world, 0.0, 0.0), Some((flag, 10.0)));
    world.play(flag, Playback::new(slide).phase(0.5)).unwrap();
    world.frame(FRAME).check().unwrap();
    assert_eq!([0.0, 4.0].map(|x| pick(&mut world, x, 0.0)), [None, Some((flag, 10.0))]);
    world.get_mut::<MorphWeights>(flag).unwrap().0[0] = 0.5;
    assert_eq!([0.0, 3.0].map(|y| pick(&mut world, 4.0, y)), [None, Some((flag, 10.0))]);
}

#[test]
fn a_replaced_mesh_is_picked_by_its_new_shape() {
    let mut world = world_with(1);
    let ball = show(&mut world, Graphic::new(Handle::<Mesh>::named("ball")), Transform::IDENTITY);
    assert_eq!(pick(&mut world, 0.0, 0.0), None, "it is not loaded yet");
    for (shift, other) in [(0.0, 5.0), (5.0, 0.0)] {
        let mut sphere = geometry_of(Mesh::sphere(16));
        sphere.positions.iter_mut().for_each(|position| position.x += shift);
        world.assets_mut().insert("ball", mesh(sphere));
        assert_eq!(pick(&mut world, shift, 0.0).unwrap().0, ball);
        assert_eq!(pick(&mut world, other, 0.0), None);
        assert_eq!(pick(&mut world, shift + 0.45, 0.45), None, "inside its box, outside it");
    }
}

#[test]
fn sprites_boxes_and_flattened_meshes_are_hit_where_they_are_drawn() {
    let mut world = world_with(1);
    let sprite = Sprite::new(Handle::<Material>::named("atlas"), Rect::FULL, Vec2::new(2.0, 1.0));
    let sprite = Graphic::new(world.assets_mut().insert("sign", sprite.with_pivot(Vec2::ZERO)));
    let sign = show(&mut world, sprite, Transform::IDENTITY);
    assert_eq!([-0.5, 0.5].map(|y| pick(&mut world, 1.5, y)), [Some((sign, 10.0)), None]);

    let turned =
        world.spawn(at(10.0, 0.0, 0.0).with_rotation(Quat::from_rotation_z(0.785))).unwrap();
    world.insert(turned, Bounds::from_half_size(Vec3::ONE).pickable()).unwrap();
    assert_eq!(
        [0.0, 1.0].map(|y| pick(&mut world, 11.0, y).map(|hit| hit.0)),
        [Some(turned), None]
    );

    let cube = Graphic::new(world.assets_mut().insert("cube", Mesh::cube()));
    let flat = show(&mut world, cube, at(20.0, 0.0, 1.0).with_scale(Vec3::new(1.0, 1.0, 0.0)));
    assert_eq!(pick(&mut world, 20.2, 0.1), Some((flat, 9.0)));
}

#[test]
fn each_viewport_picks_through_its_own_camera_and_layers() {
    let mut world = world_with(1);
    let quad = Graphic::new(world.assets_mut().insert("quad", Mesh::quad()));
    let front = show(&mut world, quad.with_layers(Layers(2)), at(0.0, 0.0, 1.0));
    let back = show(&mut world, quad, Transform::IDENTITY);
    for (half, layers) in [(0, Layers::ALL), (1, Layers::DEFAULT)] {
        let eye = world.spawn(at(0.0, 0.0, 5.0)).unwrap();
        let camera = Camera::default().with_viewport(Rect::cell(2, 1, half)).with_layers(layers);
        world.insert(eye, camera).unwrap();
    }
    let under =
        |x| Some(world.pick_at(Vec2::new(x, 50.0), Vec2::new(400.0, 100.0), |_, _| true)?.entity);
    assert_eq!([100.0, 200.0, 300.0, 500.0].map(under), [Some(front), None, Some(back), None]);
}
