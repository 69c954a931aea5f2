//! Drawing between two steps blends local transforms, so shapes stay rigid.

use std::f32::consts::FRAC_PI_2;

use tierra_core::{
    Entity, Keep, Random, Timing, Transform, World,
    glam::{Affine3A, Quat, Vec3},
};

use crate::common::{FRAME, assert_near, at, random_transform, world_with};

fn interpolating(threads: usize) -> World {
    let mut world = world_with(threads);
    world.set_timing(Timing::lockstep(FRAME).interpolated()).unwrap();
    world
}

/// Runs a step in which `edit` happens, and stops `fraction` of the way to the next.
fn step_with(world: &mut World, fraction: f32, edit: impl FnOnce(&mut World)) {
    let delta = FRAME + FRAME.mul_f32(fraction) - world.time().remainder();
    assert_eq!(world.begin_frame(delta), 1);
    world.step();
    edit(world);
}

fn drawn(world: &World, entity: Entity) -> Affine3A {
    world.drawn_transform(entity).unwrap()
}

#[test]
fn a_turning_wheel_keeps_its_radius_and_its_corners() {
    let mut world = interpolating(1);
    let wheel = world.spawn(Transform::IDENTITY).unwrap();
    let tilted = at(1.0, 0.0, 0.0).with_rotation(Quat::from_rotation_y(0.8));
    let bolt = world.spawn_child(wheel, tilted).unwrap();
    let rolled = at(4.0, 0.0, 0.0).with_rotation(Quat::from_rotation_z(FRAC_PI_2));
    step_with(&mut world, 0.5, |world| world.set_transform(wheel, rolled).unwrap());
    world.prepare_render();

    let halfway = at(2.0, 0.0, 0.0).with_rotation(Quat::from_rotation_z(FRAC_PI_2 / 2.0));
    assert!(drawn(&world, bolt).abs_diff_eq(halfway.to_affine() * tilted.to_affine(), 1e-5));
}

#[test]
fn jumps_are_not_swept_across_and_ride_on_their_parents() {
    let mut world = interpolating(1);
    let ship = world.spawn(Transform::IDENTITY).unwrap();
    let [crate_, sprite, sword] =
        [(); 3].map(|()| world.spawn_child(ship, at(0.0, 1.0, 0.0)).unwrap());
    let mut flash = None;
    step_with(&mut world, 0.25, |world| {
        world.set_translation(ship, Vec3::X * 4.0).unwrap();
        world.set_translation(crate_, Vec3::Y * 9.0).unwrap();
        world.teleport(crate_).unwrap();
        world.set_scale(sprite, Vec3::new(-1.0, 1.0, 1.0)).unwrap();
        world.detach(sword, Keep::World).unwrap();
        flash = Some(world.spawn_child(ship, at(0.0, 0.0, 3.0)).unwrap());
    });
    world.prepare_render();
    assert_near(drawn(&world, crate_).translation.into(), [1.0, 9.0, 0.0]);
    assert_near(drawn(&world, flash.unwrap()).translation.into(), [1.0, 0.0, 3.0]);
    assert_near(drawn(&world, sword).translation.into(), [1.0, 1.0, 0.0]);
    assert_near(drawn(&world, sprite).x_axis.into(), [-1.0, 0.0, 0.0]);
}

#[test]
fn a_parent_that_grows_from_nothing_is_drawn_finite() {
    let mut world = interpolating(1);
    let parent = world.spawn(Transform::from_scale(Vec3::ZERO)).unwrap();
    let child = world.spawn_child(parent, at(2.0, 0.0, 0.0)).unwrap();
    step_with(&mut world, 0.5, |world| world.set_scale(parent, Vec3::ONE).unwrap());
    world.prepare_render();
    assert_near(drawn(&world, child).translation.into(), [1.0, 0.0, 0.0]);
    assert_near(drawn(&world, child).y_axis.into(), [0.0, 0.5, 0.0]);
}

#[test]
fn every_node_is_drawn_where_blending_the_local_transforms_puts_it() {
    let (mut world, mut random) = (interpolating(2), Random::new(3));
    let mut nodes: Vec<(Entity, Option<usize>, Transform)> = Vec::new();
    for round in 0..8 {
        // One tree outgrows its page, and later rounds fill holes and repack.
        for _ in 0..if round == 0 { 5000 } else { 300 } {
            let parent = (!nodes.is_empty()).then(|| random.below(nodes.len()));
            let local = random_transform(&mut random);
            let spawned = parent.map(|parent| world.spawn_child(nodes[parent].0, local));
            nodes.push((spawned.unwrap_or_else(|| world.spawn(local)).unwrap(), parent, local));
        }
        let (before, fraction) = (nodes.clone(), random.range(0.1..0.9));
        step_with(&mut world, fraction, |world| {
            for (entity, _, local) in &mut nodes[round % 2..] {
                if random.below([2, 400][round % 2]) == 0 {
                    *local = random_transform(&mut random);
                    world.set_transform(*entity, *local).unwrap();
                }
            }
        });

        let mut expected: Vec<Affine3A> = Vec::new();
        for (&(_, parent, to), &(_, _, from)) in nodes.iter().zip(&before) {
            let local = Transform {
                translation: from.translation.lerp(to.translation, fraction),
                rotation: from.rotation.slerp(to.rotation, fraction),
                scale: from.scale.lerp(to.scale, fraction),
            };
            expected.push(parent.map_or(Affine3A::IDENTITY, |p| expected[p]) * local.to_affine());
        }
        // First one at a time, and then as stored for the frame.
        for stride in [37, 1] {
            for (&(entity, ..), expected) in nodes.iter().zip(&expected).step_by(stride) {
                assert!(
                    drawn(&world, entity).abs_diff_eq(*expected, 2e-3),
                    "round {round}, {entity}"
                );
            }
            world.prepare_render();
        }
        world.end_frame().check().unwrap();
    }
}
