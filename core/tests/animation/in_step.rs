//! Blend planes, and clips that keep in step.

use tierra_core::{glam::*, *};

use crate::{common::*, scenes::*};

fn constant(prefab: &mut Prefab, point: Vec2) -> (Vec2, Handle<Clip>) {
    let track = Track::translation(1, Keys::linear([0.0, 1.0], [point.extend(0.0); 2]));
    (point, prefab.add_clip(&point.to_string(), Clip::new("still", [track]).unwrap()))
}

/// A loop in which node 1 is at `x` = 0 on each left foot, and at 1 on each right one. It repeats `feet` a lap earlier
/// and later, and is cut to `seconds`.
fn gait(prefab: &mut Prefab, seconds: f32, feet: &[(&str, f32)]) -> Handle<Clip> {
    let keys = [-seconds, 0.0, seconds]
        .into_iter()
        .flat_map(|lap| feet.iter().map(move |it| (lap + it.1, f32::from(it.0 == "right"))));
    let keys: Vec<_> = keys.collect();
    let at = |time: f32| {
        let [from, to] = *keys.array_windows().find(|[_, to]| to.0 >= time).unwrap();
        Vec3::X * (from.1 + (to.1 - from.1) * (time - from.0) / (to.0 - from.0))
    };
    let times: Vec<f32> =
        [0.0].into_iter().chain(feet.iter().map(|it| it.1)).chain([seconds]).collect();
    let name = format!("gait {}", prefab.clips().len());
    let clip = Clip::new(
        &name,
        [Track::translation(
            1,
            Keys::linear(times.clone(), Vec::from_iter(times.into_iter().map(at))),
        )],
    );
    let clip = feet
        .iter()
        .fold(clip.unwrap(), |clip, foot| clip.with_sync_marker(foot.0, foot.1).unwrap());
    prefab.add_clip(&name, clip)
}

/// A limp of one stride in a second, and two strides in 1.2 s that start on the other foot.
fn gaits() -> (Prefab, [Handle<Clip>; 2]) {
    let mut prefab = chain(&["foot"]);
    let limp = gait(&mut prefab, 1.0, &[("left", 0.1), ("right", 0.4)]);
    let run =
        gait(&mut prefab, 1.2, &[("right", 0.05), ("left", 0.3), ("right", 0.7), ("left", 1.0)]);
    (prefab, [limp, run])
}

/// Where every gait has its node at a phase.
fn x_at(phase: f32) -> f32 {
    1.0 - (1.0 - 2.0 * phase.rem_euclid(1.0)).abs()
}

#[test]
fn a_plane_blends_at_most_three_clips_and_holds_to_its_edge() {
    let mut random = Random::new(1);
    let grid = (0..9).map(|at| Vec2::new((at % 3) as f32, (at / 3) as f32) * 2.0 - 2.0);
    let scattered: Vec<_> = grid
        .clone()
        .map(|it| if it.abs() == Vec2::splat(2.0) { it } else { it * random.range(0.3..0.9) })
        .collect();
    for points in [grid.collect(), scattered] {
        let (mut world, mut prefab) = (world_with(1), chain(&["hips"]));
        let points: Vec<_> = points.into_iter().map(|point| constant(&mut prefab, point)).collect();
        let nodes = spawn(&mut world, &prefab);
        let id = world.play(nodes[0], Playback::blend_plane(points.clone(), Vec2::ZERO)).unwrap();
        let anywhere =
            (0..200).map(|_| Vec2::new(random.range(-3.0..3.0), random.range(-3.0..3.0)));
        for point in anywhere.chain(points.iter().map(|point| point.0)) {
            world.set_blend_point(id, point).unwrap();
            let shown = world.transform(nodes[1]).unwrap().translation.truncate();
            assert!(
                shown.abs_diff_eq(point.clamp(Vec2::splat(-2.0), Vec2::splat(2.0)), 1e-4),
                "{shown} at {point}"
            );
            assert!(world.playback_shares(id).filter(|it| it.1 > 0.0).count() <= 3);
        }
    }
}

#[test]
fn a_plane_may_be_a_line_or_a_point_but_may_not_repeat_one() {
    let (mut world, mut prefab) = (world_with(1), chain(&["hips"]));
    let points = [0.0, 2.0, 1.0].map(|along| constant(&mut prefab, Vec2::splat(along)));
    let nodes = spawn(&mut world, &prefab);
    for (count, x) in [(3, 1.5), (1, 0.0)] {
        let plane = Playback::blend_plane(points[..count].to_vec(), Vec2::new(3.0, 0.0));
        world.play(nodes[0], plane.stop_others(true)).unwrap();
        assert_close(local_x(&world, nodes[1]), x);
    }
    for points in [vec![], vec![points[0]; 2], vec![(Vec2::NAN, points[0].1)]] {
        let refused = world.play(nodes[0], Playback::blend_plane(points, Vec2::ZERO));
        assert!(matches!(refused, Err(PlayError::BadBlendSpace(_))));
    }
}

#[test]
fn clips_of_other_lengths_and_step_counts_stay_on_the_same_foot_in_a_blend() {
    let (prefab, [limp, run]) = gaits();
    for speed in [1.0, -0.5] {
        let mut world = world_with(1);
        let (nodes, markers) = (spawn(&mut world, &prefab), world.subscribe::<MarkerReached>());
        let id = world
            .play(nodes[0], Playback::blend_space([(0.0, limp), (1.0, run)], 0.0).speed(speed))
            .unwrap();
        pass(&mut world, 0.0);
        world.receive(&markers).count();
        let mut phase = 0.0_f32;
        for step in 0..400 {
            // It stays put for a while, so that passes have to wake it for its markers.
            let position = (step / 37 % 5) as f32 / 4.0;
            if step % 37 == 0 {
                world.set_blend_position(id, position).unwrap();
            }
            pass(&mut world, 0.0173);
            let before = (2.0 * phase).floor();
            phase += speed * 0.0173 / (1.0 - 0.4 * position);
            assert_close(local_x(&world, nodes[1]), x_at(phase));
            let passed = (2.0 * phase).floor();
            let foot = (passed != before && step > 0)
                .then(|| ["left", "right"][passed.max(before).rem_euclid(2.0) as usize]);
            let heard: Vec<_> =
                world.receive(&markers).map(|sent| sent.event.name.to_string()).collect();
            assert_eq!(heard, Vec::from_iter(foot), "step {step} at speed {speed}");
        }
    }
}

#[test]
fn synced_playbacks_stay_on_the_same_foot_through_interrupted_cross_fades() {
    let (mut prefab, [limp, run]) = gaits();
    // With no markers, a lap counts as a stride.
    let unmarked = add(&mut prefab, "unmarked", [along(1, &[0.0, 1.0, 0.0])]);
    let blend = Playback::blend_space([(0.0, limp), (1.0, run)], 0.5);
    let choices =
        [(Playback::new(limp), 1.0), (Playback::new(run), 0.6), (unmarked, 1.0), (blend, 0.8)];
    let (mut world, mut random) = (world_with(1), Random::new(2));
    let nodes = spawn(&mut world, &prefab);
    let (mut id, mut phase, mut stride, mut speed) =
        (world.play(nodes[0], choices[0].0.clone().synced()).unwrap(), 0.0, 1.0, 1.0);
    pass(&mut world, 0.0);
    let mut most = 0;
    for _ in 0..300 {
        match random.below(8) {
            0 => {
                let (playback, own) = &choices[random.below(4)];
                (id, stride, speed) = (
                    world.play(nodes[0], playback.clone().synced().cross_fade(0.4)).unwrap(),
                    *own,
                    1.0,
                );
            }
            1 => {
                speed = random.range(-1.0..2.0);
                world.set_playback_speed(id, speed).unwrap();
            }
            _ => {}
        }
        pass(&mut world, 0.02);
        phase += 0.02 * speed / stride;
        assert_close(local_x(&world, nodes[1]), x_at(phase));
        most = world.playbacks(nodes[0]).count().max(most);
    }
    assert!(most >= 3);
}

#[test]
fn root_motion_follows_the_clips_own_laps_when_it_goes_by_markers() {
    let (mut world, mut prefab) = (world_with(1), chain(&["hips"]));
    let clip = Clip::new("stride", [along(1, &[0.0, 3.0])]).unwrap();
    let feet = [("right", 0.1), ("left", 0.3), ("right", 0.5), ("left", 0.9)];
    let clip = prefab.add_clip(
        "stride",
        feet.iter().fold(clip, |clip, it| clip.with_sync_marker(it.0, it.1).unwrap()),
    );
    let nodes = spawn(&mut world, &prefab);
    world.play(nodes[0], Playback::new(clip).synced().root_motion(RootMotion::new(1))).unwrap();
    pass(&mut world, 0.0);
    (0..150).for_each(|_| pass(&mut world, 0.02));
    assert_close(local_x(&world, nodes[0]), 9.0);
}

#[test]
fn sync_markers_that_do_not_agree_are_refused() {
    let (mut prefab, [limp, _]) = gaits();
    let hop = gait(&mut prefab, 1.0, &[("left", 0.1), ("right", 0.4), ("right", 0.7)]);
    let uneven = gait(&mut prefab, 1.0, &[("left", 0.1), ("right", 0.4), ("left", 0.7)]);
    for (clips, culprit) in [([limp, hop], "gait 2"), ([uneven, limp], "gait 3")] {
        let blend = Playback::blend_space([0.0, 1.0].into_iter().zip(clips), 0.0);
        assert_eq!(blend.check(prefab.assets()), Err(PlayError::OutOfStep(culprit.into())));
    }
}
