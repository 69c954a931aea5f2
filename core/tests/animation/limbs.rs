//! Long chains, and feet on uneven ground.

use tierra_core::{glam::*, *};

use crate::{common::*, scenes::*};

fn place(world: &World, node: Entity) -> Vec3 {
    world.world_transform(node).unwrap().translation.into()
}

#[test]
fn a_chain_of_any_length_reaches_its_target_or_points_at_it() {
    let mut random = Random::new(1);
    for joints in [2, 3, 7, 40] {
        let mut world = world_with(1);
        let nodes = spawn(&mut world, &chain(&vec!["link"; joints + 1]));
        world.set_transform(nodes[0], at(5.0, 0.0, 0.0).with_scale(Vec3::splat(2.0))).unwrap();
        let (base, length, tip) = (place(&world, nodes[1]), 2.0 * joints as f32, nodes[joints + 1]);
        let anywhere = (0..20).map(|_| Vec3::from([(); 3].map(|()| random.range(-0.8..0.8))));
        for offset in anywhere.chain([Vec3::Y * 0.5, Vec3::Y * -0.5]).map(|offset| offset * length)
        {
            world.set_ik(tip, Ik::chain(base + offset, joints as u32)).unwrap();
            let off = place(&world, tip).distance(base + offset.clamp_length_max(length));
            assert!(off < 2e-3 * length, "{joints} joints are {off} from {offset}");
            assert_eq!(place(&world, nodes[1]), base);
        }
        assert_eq!(
            world.set_ik(tip, Ik::chain(base, joints as u32 + 2)),
            Err(PlayError::NotAJoint(tip))
        );
    }
}

/// Hips at a height of 1 on straight legs, with the ankles at 0.1. The clip lifts the right foot by 0.2.
fn biped() -> (Prefab, Playback) {
    let mut prefab = Prefab::new(Transform::IDENTITY);
    let hips = prefab.add(0, at(0.0, 1.0, 0.0)).unwrap();
    for x in [0.2, -0.2] {
        let leg = [at(x, 0.0, 0.0), at(0.0, -0.45, 0.0), at(0.0, -0.45, 0.0)];
        leg.into_iter().fold(hips, |parent, local| prefab.add(parent, local).unwrap());
    }
    let angle = (0.7_f32 / 0.9).acos();
    let bent = [(5, -angle), (6, 2.0 * angle), (7, -angle)];
    let playback = add(
        &mut prefab,
        "lift",
        bent.map(|(node, it)| {
            Track::rotation(node, Keys::linear([0.0], [Quat::from_rotation_x(it)]))
        }),
    );
    (prefab, playback.looping(LoopMode::Constant))
}

#[test]
fn feet_stand_on_their_ground_and_keep_their_lift_while_the_hips_sink_to_the_lower() {
    let ((prefab, lift), slope) = (biped(), Vec3::new(0.0, 1.0, -0.3).normalize());
    for stand in [
        Transform::IDENTITY,
        at(7.0, 3.0, 1.0).with_rotation(Quat::from_rotation_y(1.0)).with_scale(Vec3::splat(2.0)),
    ] {
        let mut world = world_with(1);
        let (nodes, into_world) = (spawn(&mut world, &prefab), stand.to_affine());
        world.set_transform(nodes[0], stand).unwrap();
        world.play(nodes[0], lift.clone()).unwrap();
        // The left foot's plane is given at a point away from it.
        for (foot, ground, normal) in
            [(4, Vec3::new(0.0, 0.45, 1.0), slope), (7, Vec3::Y * -0.25, Vec3::Y)]
        {
            world
                .set_ik(
                    nodes[foot],
                    Ik::foot(into_world.transform_point3(ground), stand.rotation * normal),
                )
                .unwrap();
        }
        pass(&mut world, 0.1);
        let local = |world: &World, node: usize| {
            into_world.inverse().transform_point3(place(world, nodes[node]))
        };
        for (node, want) in [(1, [0.0, 0.75, 0.0]), (4, [0.2, 0.25, 0.0]), (7, [-0.2, 0.05, 0.0])] {
            assert!(
                local(&world, node).abs_diff_eq(want.into(), 1e-4),
                "node {node} is at {}",
                local(&world, node)
            );
        }
        assert!(local(&world, 3).z > 0.1, "the knee bends forwards");
        let sole = Vec3::from(world.world_transform(nodes[4]).unwrap().y_axis).normalize();
        assert!(sole.abs_diff_eq(stand.rotation * slope, 1e-4));

        [4, 7].into_iter().for_each(|foot| world.release_joint(nodes[foot]).unwrap());
        assert!(local(&world, 1).abs_diff_eq(Vec3::Y, 1e-5));
    }
}
