//! Requests that are refused, and results that a player would notice.

use tierra_core::{glam::*, *};

use crate::{common::*, scenes::*};

#[test]
fn a_clip_plays_on_its_own_skeleton_and_is_refused_on_another() {
    let mut fox = chain(&["hips", "tail"]);
    let run = add(&mut fox, "run", [along(1, &[1.0, 1.0]), along(2, &[41.0, 41.0])]);
    let mut world = world_with(1);
    let own = spawn(&mut world, &fox);
    world.set_name(own[2], "brush").unwrap();
    let file = world.save_to_bytes().unwrap();
    world.load_from_bytes(&file).unwrap();
    world.play(own[0], run.clone()).unwrap();
    let exported_again = spawn(&mut world, &chain(&["hips", "tail", "tip"]));
    world.play(exported_again[0], run.clone()).unwrap();

    let mut knight = chain(&["hips", "spine", "tail"]);
    let (nodes, clip) = (spawn(&mut world, &knight), fox.assets().get(fox.clips()[0]).unwrap());
    let copies = [("copy", clip.clone()), ("sum", clip.additive(clip, 0.0).unwrap())];
    let copies = copies.map(|(name, clip)| Playback::new(knight.add_clip(name, clip)));
    let retargeted = knight.add_clip("own run", knight.retarget(&fox, fox.clips()[0]).unwrap());
    world.assets_mut().merge(knight.assets());
    let checksum = world.checksum();
    for playback in copies.into_iter().chain([run.clone()]) {
        assert_eq!(
            world.play(nodes[0], playback).unwrap_err().to_string(),
            "clip `run` was made for another skeleton, so retarget it: its node 2 is `tail`, but this rig's is `spine`"
        );
    }
    assert_eq!(world.checksum(), checksum);
    world.play(nodes[0], run.mask(JointMask::new([1]))).unwrap();
    world.play(nodes[0], Playback::new(retargeted)).unwrap();
    assert_eq!([2, 3].map(|node| local_x(&world, nodes[node])), [0.0, 41.0]);
}

#[test]
fn nodes_with_no_names_are_told_apart_by_their_parents() {
    let [mut line, mut longer, mut fan] = [tree(4, 1), tree(5, 1), tree(4, 3)];
    let sway = add(&mut line, "sway", [along(3, &[0.0, 1.0])]);
    [&mut longer, &mut fan].into_iter().for_each(Prefab::make_rig);
    let mut world = world_with(1);
    let results = [line, longer, fan].map(|prefab| {
        let root = spawn(&mut world, &prefab)[0];
        world.play(root, sway.clone())
    });
    assert!(matches!(results, [Ok(_), Ok(_), Err(PlayError::OtherSkeleton { node: 3, .. })]));
}

#[test]
fn a_range_that_misses_the_clip_is_refused() {
    let (mut world, mut prefab) = (world_with(1), chain(&["hips"]));
    let walk = add(&mut prefab, "walk", [along(1, &[0.0, 1.0])]);
    let root = spawn(&mut world, &prefab)[0];
    for (from, to) in [(30.0, 60.0), (-1.0, -2.0)] {
        let refused = world.play(root, walk.clone().range(from, to));
        assert_eq!(refused, Err(PlayError::RangeOutside { from, to, duration: 1.0 }));
    }
    let id = world.play(root, walk.range(0.5, 60.0)).unwrap();
    assert_eq!(world.playback(id).unwrap().range, [0.5, 1.0]);
}

#[test]
fn a_joint_that_keeps_its_world_transform_stays_until_it_is_put_back() {
    for (has_lod, reparents) in [(false, false), (false, true), (true, false)] {
        let (mut world, mut prefab) = (world_with(1), chain(&["hips", "arm"]));
        let tracks = || [along(1, &[0.0, 1.0]), along(2, &[0.0, 1.0])];
        let [walk, run] = ["walk", "run"].map(|name| add(&mut prefab, name, tracks()));
        let (nodes, cart) = (spawn(&mut world, &prefab), world.spawn(at(-7.0, 0.0, 0.0)).unwrap());
        world.set_animation_lod(has_lod.then_some(AnimationLod::VISIBLE));
        world.set_translation(nodes[0], Vec3::X * 50.0).unwrap();
        world.play(nodes[0], walk.looping(LoopMode::Cycle).phase(0.25)).unwrap();
        world
            .override_joint(nodes[1], JointOverride::new().translation(Vec3::Y).additive())
            .unwrap();
        match reparents {
            true => world.reparent(nodes[1], cart, Keep::World).unwrap(),
            false => world.detach(nodes[1], Keep::World).unwrap(),
        }
        world.play(nodes[0], run.clone().cross_fade(0.1)).unwrap();
        let mut pose = Vec::new();
        for seconds in [0.0, 0.5, 1.0] {
            pass(&mut world, seconds);
            assert_near(position(&world, nodes[1]), [50.25, 1.0, 0.0]);
            world.propagate();
            assert_near(position(&world, nodes[1]), [50.25, 1.0, 0.0]);
            world.rig_pose(nodes[0], &mut pose);
            assert_near(pose[1].unwrap().translation.into(), [0.25, 1.0, 0.0]);
        }
        assert_eq!(local_x(&world, nodes[2]), 1.0, "the joints beneath it play on");
        world.set_translation(nodes[1], Vec3::X * 3.0).unwrap();
        world.play(nodes[0], run.phase(0.5)).unwrap();
        assert_eq!(local_x(&world, nodes[1]), 3.0);
        world.reparent(nodes[1], nodes[0], Keep::Local).unwrap();
        assert_near(position(&world, nodes[1]), [50.5, 0.0, 0.0]);
    }
}

#[test]
fn an_animated_entity_that_keeps_its_world_transform_stays_and_goes_on_turning() {
    for is_rig in [false, true] {
        let (mut world, mut prefab) = (world_with(1), Prefab::new(Transform::IDENTITY));
        if is_rig {
            prefab.make_rig();
        }
        let chest = world.spawn(at(50.0, 0.0, 0.0)).unwrap();
        let coin = world.spawn_prefab(&prefab, Transform::IDENTITY).unwrap();
        world.add_child(chest, coin).unwrap();
        let bob =
            world.assets_mut().insert("bob", Clip::new("bob", [along(0, &[1.0, 2.0])]).unwrap());
        world.play(coin, Playback::new(bob)).unwrap();
        let turn = Quat::from_rotation_y(1.0);
        world.play(coin, Tween::new("Transform.rotation", turn, 1.0)).unwrap();
        pass(&mut world, 0.0);
        world.detach_children(chest, Keep::World).unwrap();
        pass(&mut world, 1.0);
        assert_near(position(&world, coin), [51.0, 0.0, 0.0]);
        assert!(world.transform(coin).unwrap().rotation.abs_diff_eq(turn, 1e-5));
    }
}

fn fighter() -> (World, Entity, Playback, Playback) {
    let (mut world, mut prefab) = (world_with(1), chain(&["arm"]));
    let swing = Clip::new("swing", [along(1, &[0.0, 1.0])]).unwrap();
    let swing = swing.with_marker("start", 0.0).unwrap().with_marker("blow", 0.5).unwrap();
    let swing = Playback::new(prefab.add_clip("swing", swing));
    let death = add(&mut prefab, "death", [along(1, &[0.0, -1.0])]);
    let root = spawn(&mut world, &prefab)[0];
    (world, root, swing, death)
}

#[test]
fn a_playback_at_weight_0_wraps_but_reaches_no_marker() {
    let (mut world, root, swing, _) = fighter();
    let (markers, wraps) =
        (world.subscribe::<MarkerReached>(), world.subscribe::<PlaybackWrapped>());
    let id = world.play(root, swing.looping(LoopMode::Cycle).weight(0.0)).unwrap();
    [0.0, 3.25].into_iter().for_each(|seconds| pass(&mut world, seconds));
    assert_eq!((world.receive(&markers).count(), world.receive(&wraps).count()), (0, 3));
    world.set_playback_weight(id, 0.25).unwrap();
    pass(&mut world, 0.5);
    assert!(world.receive(&markers).map(|marker| marker.weight).eq([0.25]));
}

#[test]
fn a_marker_says_when_its_playback_is_fading_out_and_none_comes_after_the_fade() {
    for (fade, steps) in [(0.75, 1), (0.75, 10), (0.25, 1), (0.25, 10)] {
        let (mut world, root, swing, death) = fighter();
        let markers = world.subscribe::<MarkerReached>();
        let id = world.play(root, swing.cross_fade(0.1)).unwrap();
        [0.0, 0.125].into_iter().for_each(|seconds| pass(&mut world, seconds));
        world.play(root, death.cross_fade(fade)).unwrap();
        assert!(world.playback(id).unwrap().fading_out);
        (0..steps).for_each(|_| pass(&mut world, 0.5 / f64::from(steps)));
        let stale: Vec<_> = world.receive(&markers).map(|marker| marker.fading_out).collect();
        assert_eq!(stale, [false, true][..if fade > 0.5 { 2 } else { 1 }], "{fade} in {steps}");
    }
}

#[test]
fn a_marker_is_saved_whole_and_has_its_first_layout_by_position() {
    #[derive(Clone, serde::Serialize, serde::Deserialize)]
    struct Last(MarkerReached);

    let (mut world, root, swing, _) = fighter();
    let markers = world.subscribe::<MarkerReached>();
    let id = world.play(root, swing.weight(0.5)).unwrap();
    world.fade_out_playback(id, 1.0).unwrap();
    pass(&mut world, 0.0);
    let sent = world.receive(&markers).next().unwrap().event;
    world.register_resource(describe!(Last)).unwrap();
    world.insert_resource(Last(sent));
    let file = world.save_to_bytes().unwrap();
    world.load_from_bytes(&file).unwrap();
    let Last(loaded) = world.resource().unwrap();
    assert_eq!((loaded.weight, loaded.fading_out), (0.5, true));

    let first_layout = postcard::to_allocvec(&(id, "start", 1u64)).unwrap();
    let old: MarkerReached = postcard::from_bytes(&first_layout).unwrap();
    assert_eq!((&*old.name, old.weight, old.fading_out), ("start", 1.0, false));
}

#[test]
fn a_hand_is_on_its_target_whatever_moves_later_in_the_step() {
    for phase in [None, Some(Phase::AfterAnimations), Some(Phase::AfterStep)] {
        // The ball, the rig's root and a joint above the arm.
        for mover in 0..3 {
            let mut world = world_with(1);
            let nodes = spawn(&mut world, &chain(&["hips", "arm", "elbow", "hand"]));
            let ball = world.spawn(at(0.5, 3.0, 0.0)).unwrap();
            world.set_ik(nodes[4], Ik::two_bone(ball)).unwrap();
            let mover = [ball, nodes[0], nodes[1]][mover];
            let push = move |world: &mut World| {
                let place = world.transform(mover).unwrap().translation;
                world.set_translation(mover, place + Vec3::X * 0.04).unwrap();
            };
            match phase {
                Some(phase) => drop(world.add_system(phase, push).unwrap()),
                None => world.set_physics(move |world: &mut World, _| push(world), None).unwrap(),
            }
            for _ in 0..5 {
                frames(&mut world, 1, FRAME);
                assert_near(position(&world, nodes[4]), position(&world, ball).into());
            }
            assert!(local_x(&world, mover) > 0.19);
        }
    }
}
