use tierra_addons::spatial::WorldSpatial;
use tierra_core::{glam::*, *};

#[test]
fn feet_find_a_step_a_slope_or_nothing_beneath_them() {
    let (mut world, mut prefab) = (World::new(), Prefab::new(Transform::IDENTITY));
    let hips = prefab.add(0, Transform::from_xyz(0.0, 1.0, 0.0)).unwrap();
    let feet = [0.5, -0.5].map(|x| {
        let leg = [Vec3::X * x, Vec3::Y * -0.45, Vec3::Y * -0.45].map(Transform::from_translation);
        leg.into_iter().fold(hips, |parent, local| prefab.add(parent, local).unwrap())
    });
    prefab.make_rig();
    let cube = Graphic::new(world.assets_mut().insert("cube", Mesh::cube()));
    let step = world.spawn((Transform::from_xyz(0.6, -0.2, 0.0), cube)).unwrap();
    // The middle of its top is 0.1 below the root's plane.
    let tilt = Quat::from_rotation_x(0.3);
    let middle = Vec3::new(-0.5, -0.1, 0.0) - tilt * Vec3::Y * 0.5;
    let ramp =
        world.spawn((Transform::from_translation(middle).with_rotation(tilt), cube)).unwrap();
    let hero = world.spawn_prefab(&prefab, Transform::IDENTITY).unwrap();
    let feet = feet.map(|foot| world.rig_node(hero, foot).unwrap());

    for (ground, heights, sole) in
        [(vec![step, ramp], [0.4, 0.0], tilt * Vec3::Y), (vec![step], [0.4, 0.1], Vec3::Y)]
    {
        world.plant_feet(&feet, 0.5, |_, entity| ground.contains(&entity)).unwrap();
        let [left, right] = feet.map(|foot| world.world_transform(foot).unwrap());
        assert!(
            Vec2::new(left.translation.y, right.translation.y).abs_diff_eq(heights.into(), 1e-4),
            "{left} {right}"
        );
        assert!(
            right.y_axis.abs_diff_eq(sole.into(), 1e-4) && left.y_axis.abs_diff_eq(Vec3A::Y, 1e-4)
        );
    }
    assert_eq!(
        world.plant_feet(&[feet[0], step], 0.5, |_, _| true),
        Err(PlayError::NotAJoint(step))
    );
}
