//! Layers, root motion, IK, retargeting and the level of detail.

use std::f32::consts::FRAC_PI_2;

use tierra_core::{drawing::Drawn, glam::*, *};

use crate::{
    common::*,
    playing::{pass, slide},
};

/// A chain of five named nodes, each `bone` further along Y.
fn chain(bone: f32) -> Prefab {
    let mut prefab = Prefab::new(Transform::IDENTITY);
    for (parent, name) in (0..).zip(["hips", "arm", "elbow", "hand"]) {
        let node = prefab.add(parent, at(0.0, bone, 0.0)).unwrap();
        prefab.set_name(node, name).unwrap();
    }
    prefab.make_rig();
    prefab
}

fn spawn(prefab: &Prefab) -> (World, Vec<Entity>) {
    let (mut world, mut nodes) = (world_with(1), Vec::new());
    world.spawn_batch(prefab, 1, &mut nodes).unwrap();
    (world, nodes)
}

/// Turns and shifts every joint of a chain.
fn sway(prefab: &mut Prefab, seconds: f32, angle: f32) -> Playback {
    let times = [0.0, seconds / 2.0, seconds];
    let tracks = (1..5).flat_map(|node| {
        [
            Track::rotation(
                node,
                Keys::linear(times, [0.0, angle, 0.0].map(Quat::from_rotation_z)),
            ),
            Track::translation(
                node,
                Keys::linear(times, [Vec3::Y, Vec3::new(angle, 1.0, 0.0), Vec3::Y]),
            ),
        ]
    });
    Playback::new(prefab.add_clip(&angle.to_string(), Clip::new("sway", tracks).unwrap()))
        .looping(LoopMode::Cycle)
}

fn local_x(world: &World, nodes: &[Entity]) -> Vec<f32> {
    nodes[1..].iter().map(|&node| world.transform(node).unwrap().translation.x).collect()
}

#[test]
fn a_masked_layer_takes_over_its_joints_and_gives_them_back() {
    let mut prefab = chain(1.0);
    let (low, high) = (sway(&mut prefab, 2.0, 1.0), sway(&mut prefab, 2.0, 3.0));
    let (mut world, nodes) = spawn(&prefab);
    world.play(nodes[0], low.phase(1.0).speed(0.0)).unwrap();
    let arm = prefab.mask("arm").unwrap().without(&prefab.mask("hand").unwrap());
    world
        .play(
            nodes[0],
            high.looping(LoopMode::Once).layer(1).mask(arm).cross_fade(0.5).fade_out(1.0),
        )
        .unwrap();
    for (seconds, x) in [(0.0, 1.0), (1.0, 3.0), (0.5, 1.25), (0.5, 1.0)] {
        pass(&mut world, seconds);
        assert_eq!(local_x(&world, &nodes), [1.0, x, x, 1.0]);
    }
    assert_eq!(world.playbacks(nodes[0]).count(), 1);
}

#[test]
fn an_additive_clip_over_its_reference_pose_gives_the_clip_back() {
    let mut prefab = chain(1.0);
    let (base, full) = (sway(&mut prefab, 2.0, 1.0), sway(&mut prefab, 2.0, -0.5));
    let [reference, clip] =
        [0, 1].map(|index| prefab.assets().get(prefab.clips()[index]).unwrap().clone());
    let difference = prefab.add_clip("difference", clip.additive(&reference, 1.0).unwrap());
    let ((mut layered, nodes), (mut plain, _)) = (spawn(&prefab), spawn(&prefab));
    layered.play(nodes[0], base.phase(1.0)).unwrap();
    layered.play(nodes[0], Playback::new(difference).additive().phase(0.6)).unwrap();
    plain.play(nodes[0], full.phase(0.6)).unwrap();
    assert_near(position(&layered, nodes[4]), position(&plain, nodes[4]).into());
}

#[test]
fn a_blend_space_keeps_its_clips_in_phase_as_it_moves() {
    let mut prefab = chain(1.0);
    let _ = (sway(&mut prefab, 3.0, 1.0), sway(&mut prefab, 1.0, 3.0));
    let (mut world, nodes) = spawn(&prefab);
    let space = Playback::blend_space([(4.0, prefab.clips()[1]), (2.0, prefab.clips()[0])], 3.0);
    let id = world.play(nodes[0], space).unwrap();
    for (position, seconds, x) in
        [(3.0, 0.0, 0.0), (3.0, 1.0, 2.0), (9.0, 0.0, 3.0), (9.0, 0.25, 1.5), (0.0, 0.0, 0.5)]
    {
        world.set_blend_position(id, position).unwrap();
        pass(&mut world, seconds);
        assert_eq!(local_x(&world, &nodes), [x; 4], "at {position}");
    }
}

#[test]
fn root_motion_and_events_are_the_same_at_any_step_size() {
    for (node, steps) in [(0, 1), (0, 15), (1, 1), (1, 15)] {
        let mut prefab = chain(1.0);
        let clip = prefab.add_clip("walk", slide(node).with_marker("step", 0.5).unwrap());
        let (mut world, nodes) = spawn(&prefab);
        let (markers, wraps) =
            (world.subscribe::<MarkerReached>(), world.subscribe::<PlaybackWrapped>());
        let id = world
            .play(
                nodes[0],
                Playback::new(clip).looping(LoopMode::Cycle).root_motion(RootMotion::new(node)),
            )
            .unwrap();
        pass(&mut world, 0.0);
        (0..steps).for_each(|_| pass(&mut world, 3.75 / f64::from(steps)));
        assert_eq!((world.receive(&markers).count(), world.receive(&wraps).count()), (4, 3));
        assert_eq!(world.playback(id).unwrap().time, 0.75);
        assert_near(position(&world, nodes[0]), [7.5, 0.0, 0.0]);
        assert_eq!(local_x(&world, &nodes)[0], 0.0);
    }
}

#[test]
fn root_motion_played_back_and_forth_adds_up_to_nothing() {
    let mut prefab = chain(1.0);
    let clip = prefab.add_clip("walk", slide(1));
    let (mut world, nodes) = spawn(&prefab);
    let (moves, motion) = (world.subscribe::<RootMoved>(), RootMotion::new(1).unapplied());
    world.play(nodes[0], Playback::new(clip).looping(LoopMode::Yoyo).root_motion(motion)).unwrap();
    let mut travelled = Vec3::ZERO;
    for (seconds, x) in [(0.0, 0.0), (0.4, 0.8), (0.6, 2.0), (1.0, 0.0), (2.5, 1.0)] {
        pass(&mut world, seconds);
        travelled += world.receive(&moves).map(|moved| moved.translation).sum::<Vec3>();
        assert_near(travelled, [x, 0.0, 0.0]);
    }
    assert_eq!(position(&world, nodes[0]), Vec3::ZERO);
}

#[test]
fn extracting_motion_under_a_turned_and_scaled_armature_moves_no_joint() {
    let mut prefab = Prefab::new(Transform::IDENTITY);
    let armature = at(0.5, 0.0, 0.0)
        .with_rotation(Quat::from_rotation_x(FRAC_PI_2))
        .with_scale(Vec3::splat(0.5));
    for (parent, local) in (0..).zip([armature, Transform::IDENTITY, at(1.0, 2.0, 3.0)]) {
        prefab.add(parent, local).unwrap();
    }
    let tracks = [
        Track::translation(2, Keys::linear([0.0, 1.0], [Vec3::X, Vec3::new(3.0, 4.0, -1.0)])),
        Track::rotation(
            2,
            Keys::linear([0.0, 1.0], [Quat::from_rotation_x(0.2), Quat::from_rotation_z(1.0)]),
        ),
    ];
    let playback = Playback::new(prefab.add_clip("veer", Clip::new("veer", tracks).unwrap()));
    let ((mut moving, nodes), (mut plain, _)) = (spawn(&prefab), spawn(&prefab));
    moving.play(nodes[0], playback.clone().root_motion(RootMotion::new(2).turning())).unwrap();
    plain.play(nodes[0], playback).unwrap();
    for seconds in [0.0, 0.3, 0.3, 0.9] {
        [&mut moving, &mut plain].into_iter().for_each(|world| pass(world, seconds));
        assert_near(position(&moving, nodes[3]), position(&plain, nodes[3]).into());
    }
    let root = moving.transform(nodes[0]).unwrap();
    assert!(
        root.translation.length() > 1.0
            && root.translation.y.abs() < 1e-6
            && root.rotation.y.abs() > 0.4
    );
}

#[test]
fn two_bone_ik_reaches_its_target_with_the_elbow_towards_the_pole() {
    let mut random = Random::new(3);
    for case in 0..100 {
        let (mut world, nodes) = spawn(&chain(1.0));
        // The first cases start from a straight arm.
        for &node in nodes.iter().filter(|_| case >= 10) {
            world.set_rotation(node, random_rotation(&mut random)).unwrap();
        }
        world.set_scale(nodes[0], Vec3::new(-0.5, 0.5, 0.5)).unwrap();
        let shoulder = position(&world, nodes[2]);
        let (offset, pole) = (random_vector(&mut random), random_vector(&mut random));
        world.set_ik(nodes[4], Ik::two_bone_with_pole(shoulder + offset, shoulder + pole)).unwrap();
        world.propagate();
        assert_near(position(&world, nodes[4]), (shoulder + offset.clamp_length_max(1.0)).into());
        let bend = (position(&world, nodes[3]) - shoulder).reject_from(offset);
        assert!(
            offset.length() > 0.99
                || bend.normalize().dot(pole.reject_from(offset).normalize()) > 0.999
        );
    }
}

#[test]
fn overrides_and_look_at_win_over_clips_until_released() {
    let mut prefab = chain(1.0);
    let swaying = sway(&mut prefab, 2.0, 1.0);
    let (mut world, nodes) = spawn(&prefab);
    world.play(nodes[0], swaying.phase(1.0).speed(0.0)).unwrap();
    let (free, ball) = (position(&world, nodes[4]), world.spawn(Transform::IDENTITY).unwrap());
    world
        .override_joint(nodes[1], JointOverride::new().translation(Vec3::X * 3.0).weight(0.5))
        .unwrap();
    world.set_ik(nodes[3], Ik::look_at(ball, Vec3::Z, 4.0)).unwrap();
    world.set_translation(ball, Vec3::new(4.0, 1.0, 2.0)).unwrap();
    pass(&mut world, 0.1);
    world.propagate();
    assert_near(position(&world, nodes[1]), [2.0, 0.5, 0.0]);
    let forward = |world: &World| Vec3::from(world.world_transform(nodes[3]).unwrap().z_axis);
    assert_near(
        forward(&world),
        (position(&world, ball) - position(&world, nodes[3])).normalize().into(),
    );
    world.set_ik(nodes[3], Ik::look_at(ball, Vec3::Z, 0.25)).unwrap();
    assert!((forward(&world).angle_between(Vec3::Z) - 0.25).abs() < 1e-4);

    [1, 3].into_iter().for_each(|node| world.release_joint(nodes[node]).unwrap());
    world.propagate();
    assert_eq!(position(&world, nodes[4]), free);
    assert_eq!(world.set_ik(nodes[1], Ik::two_bone(ball)), Err(PlayError::NotAJoint(nodes[1])));
}

#[test]
fn a_clip_plays_on_another_rig_with_the_same_joint_names() {
    let (mut source, mut giant) = (chain(1.0), Prefab::new(Transform::IDENTITY));
    let _ = sway(&mut source, 2.0, 1.0);
    assert_eq!(
        giant.retarget(&source, source.clips()[0]).unwrap_err(),
        PrefabError::NoMatch("sway".into())
    );
    for (parent, name) in (0..).zip(["armature", "hips", "arm"]) {
        let node = giant.add(parent, at(0.0, 2.0, 0.0)).unwrap();
        giant.set_name(node, name).unwrap();
    }
    let clip = giant.add_clip("sway", giant.retarget(&source, source.clips()[0]).unwrap());
    let (mut world, nodes) = spawn(&giant);
    world.play(nodes[0], Playback::new(clip).phase(1.0)).unwrap();
    assert_eq!(local_x(&world, &nodes), [0.0, 2.0, 2.0]);
    assert!(
        world.transform(nodes[3]).unwrap().rotation.abs_diff_eq(Quat::from_rotation_z(1.0), 1e-6)
    );
}

#[test]
fn a_hit_box_on_a_joint_replays_bit_for_bit_from_the_middle_of_a_fade() {
    let mut prefab = chain(1.0);
    let (walk, run) = (sway(&mut prefab, 1.0, 0.5), sway(&mut prefab, 0.7, 1.0));
    let (mut world, nodes) = spawn(&prefab);
    let hit_box = world.spawn_child(nodes[4], at(0.1, 0.2, 0.3)).unwrap();
    world.play(nodes[0], walk.root_motion(RootMotion::new(1))).unwrap();
    world.set_ik(nodes[2], Ik::look_at(Vec3::splat(5.0), Vec3::Z, 1.0).weight(0.5)).unwrap();
    let run_ticks = |world: &mut World, ticks| -> Vec<_> {
        let tick = |_| {
            pass(world, 1.0 / 60.0);
            world.propagate();
            (bits(world.world_transform(hit_box).unwrap()), world.checksum().unwrap())
        };
        (0..ticks).map(tick).collect()
    };
    run_ticks(&mut world, 10);
    world.play(nodes[0], run.cross_fade(0.15).blend_in(0.1)).unwrap();
    run_ticks(&mut world, 4);
    let (mut saved, file) = (Snapshot::new(), world.save_to_bytes().unwrap());
    world.snapshot(&mut saved).unwrap();
    let first = run_ticks(&mut world, 8);
    assert_eq!(world.playbacks(nodes[0]).count(), 1);
    world.restore(&saved).unwrap();
    assert_eq!(run_ticks(&mut world, 8), first);
    let (mut loaded, _) = spawn(&prefab);
    loaded.load_from_bytes(&file).unwrap();
    assert_eq!(run_ticks(&mut loaded, 8), first);
}

#[test]
fn the_level_of_detail_changes_no_result_and_its_bounds_hold_every_pose() {
    let mut prefab = chain(1.0);
    let mut clips = vec![sway(&mut prefab, 1.0, 0.5), sway(&mut prefab, 0.7, 4.0)];
    clips.push(Playback::new(prefab.add_clip("root", slide(0))).looping(LoopMode::Yoyo));
    let run = |has_lod: bool| {
        let (mut world, mut nodes, mut random) = (world_with(2), Vec::new(), Random::new(5));
        world.spawn_batch(&prefab, 500, &mut nodes).unwrap();
        let (roots, mut seen): (Vec<_>, _) =
            (nodes.iter().copied().step_by(5).collect(), Vec::new());
        let (mut pose, mut reach, mut known) =
            (Vec::new(), Vec::new(), vec![(None, Vec::new()); 500]);
        for round in 0..30 {
            world.set_animation_lod((has_lod && round % 10 != 7).then_some(AnimationLod::VISIBLE));
            for _ in 0..60 {
                let [node, other] = [(); 2].map(|()| nodes[random.below(nodes.len())]);
                let (root, clip) = (roots[random.below(500)], clips[random.below(3)].clone());
                // Edits of what has died, and cycles, are refused.
                match random.below(12) {
                    0 => _ = world.reparent(node, other, Keep::Local),
                    1 => nodes.extend(world.spawn_child(node, at(0.0, 1.0, 0.0))),
                    2 => _ = world.set_scale(node, Vec3::splat(1.5)),
                    3 => _ = world.stop_playbacks(root),
                    4 => {
                        _ = world
                            .override_joint(node, JointOverride::new().translation(Vec3::Z * 9.0))
                    }
                    5 => _ = world.play(root, clip.additive()),
                    6 => _ = world.play(root, clip.blend_in(0.4).stop_others(true)),
                    _ => _ = world.play(root, clip.cross_fade(0.3)),
                }
            }
            pass(&mut world, 0.11);
            world.propagate();
            seen.push((
                world.checksum().unwrap(),
                nodes
                    .iter()
                    .map(|&node| bits(world.world_transform(node).unwrap()))
                    .collect::<Vec<_>>(),
            ));
            for (&root, (revision, bounds)) in
                roots.iter().zip(&mut known).filter(|_| world.animation_lod().is_some())
            {
                world.rig_pose(root, &mut pose);
                if std::mem::replace(revision, Drawn::of(&world).rig_revision(root)) != *revision {
                    world.rig_reach(root, &mut reach);
                    bounds.clone_from(&reach);
                }
                for ((&node, posed), bound) in
                    world.rig_nodes(root).unwrap().iter().zip(&pose).zip(&*bounds).skip(1)
                {
                    let (posed, exact) = (posed.unwrap(), world.world_transform(node).unwrap());
                    assert_eq!(world.stored_transform(node), None);
                    assert!(
                        (world.world_transform(root).unwrap() * posed).abs_diff_eq(exact, 0.05),
                        "round {round}"
                    );
                    assert!(posed.translation.length() <= bound.distance * 1.0001, "round {round}");
                }
            }
        }
        world
            .add_system(Phase::Update, |mut all: Query<'_, (&mut Transform, &WorldTransform)>| {
                all.iter_mut()
                    .for_each(|(mut local, world)| local.set_translation(world.translation.into()));
            })
            .unwrap();
        world.frame(FRAME).check().unwrap();
        (seen, world.checksum().unwrap())
    };
    assert!(run(true) == run(false));
}

#[test]
fn a_rig_that_has_lost_a_joint_can_be_despawned() {
    let mut prefab = chain(1.0);
    let grow = Track::scale(2, Keys::linear([0.0, 1.0], [Vec3::ONE, Vec3::splat(3.0)]));
    let grow = prefab.add_clip("grow", Clip::new("grow", [grow]).unwrap());
    for is_stopped in [false, true] {
        let (mut world, nodes) = spawn(&prefab);
        let playback = world.play(nodes[0], Playback::new(grow).phase(0.5)).unwrap();
        world.frame(FRAME).check().unwrap();
        world.despawn(nodes[4]).unwrap();
        if is_stopped {
            world.stop_playback(playback).unwrap();
            world.propagate();
            assert_near(position(&world, nodes[3]), [0.0, 4.0, 0.0]);
        }
        world.despawn(nodes[0]).unwrap();
        assert!(world.is_empty());
    }
}

#[test]
fn a_detached_joint_keeps_its_override_when_its_rig_dies() {
    let (mut world, nodes) = spawn(&chain(1.0));
    world.detach(nodes[4], Keep::Local).unwrap();
    world.override_joint(nodes[4], JointOverride::new().translation(Vec3::X)).unwrap();
    world.propagate();
    world.despawn(nodes[0]).unwrap();
    world.propagate();
    assert_eq!(world.transform(nodes[4]).unwrap().translation, Vec3::X);
    assert_near(position(&world, nodes[4]), [1.0, 0.0, 0.0]);
}

#[test]
fn a_cross_fade_between_clips_leaves_a_tween_running() {
    let mut prefab = chain(1.0);
    let still = Track::translation(1, Keys::linear([0.0, 1.0], [Vec3::Y; 2]));
    let still = Playback::new(prefab.add_clip("still", Clip::new("still", [still]).unwrap()));
    let (mut world, nodes) = spawn(&prefab);
    world.play(nodes[0], still.clone()).unwrap();
    world.play(nodes[0], Tween::new("Transform.translation.x", 10.0, 0.5)).unwrap();
    (0..10).for_each(|_| world.animate(FRAME));
    world.play(nodes[0], still.cross_fade(0.1)).unwrap();
    (0..30).for_each(|_| world.animate(FRAME));
    assert_near(position(&world, nodes[0]), [10.0, 0.0, 0.0]);
}

#[test]
fn slips_with_rotations_names_and_counts_are_refused_with_their_cause() {
    let (prefab, (mut world, nodes)) = (chain(1.0), spawn(&chain(1.0)));
    let refused = world.play(nodes[0], Tween::new("Transform.rotation.y", 3.0, 1.0)).unwrap_err();
    assert!(refused.to_string().contains("not an angle"), "{refused}");
    assert!(prefab.node("Hand").unwrap_err().to_string().contains("\"hand\""));
    let refused = world.spawn_batch(&prefab, usize::MAX, &mut Vec::new());
    assert_eq!((refused, world.len()), (Err(EntityError::TooMany(usize::MAX)), 5));
}
