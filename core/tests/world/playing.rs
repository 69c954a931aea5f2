//! Properties, loop modes, controls and events.

use std::time::Duration;

use tierra_core::{glam::*, *};

use crate::common::*;

pub fn pass(world: &mut World, seconds: f64) {
    world.animate(Duration::from_secs_f64(seconds));
}

/// Takes a node's `x` from 0 to 2 in a second.
pub fn slide(node: u32) -> Clip {
    let keys = Keys::linear([0.0, 1.0], [Vec3::ZERO, Vec3::X * 2.0]);
    Clip::new("slide", [Track::translation(node, keys)]).unwrap()
}

/// The same promises hold for a plain entity, which is written, and for a rig, which is posed.
fn on_both(clip: &Clip, test: impl Fn(&mut World, Entity, Playback)) {
    for is_rig in [false, true] {
        let (mut world, mut prefab) = (world_with(1), Prefab::new(Transform::IDENTITY));
        if is_rig {
            prefab.make_rig();
        }
        let entity = world.spawn_prefab(&prefab, at(7.0, 0.0, 0.0)).unwrap();
        let clip = world.assets_mut().insert("clip", clip.clone());
        test(&mut world, entity, Playback::new(clip));
    }
}

fn x_after(world: &mut World, entity: Entity, seconds: f64) -> f32 {
    pass(world, seconds);
    world.propagate();
    position(world, entity).x
}

/// Markers by name, wraps as `|` and ends as `.` or `!`, each with any count.
fn listen(world: &mut World) -> impl Fn() -> String + use<> {
    let log = Log::<String>::new();
    let (markers, wraps, ends) = (log.share(), log.share(), log.share());
    let counted =
        |name: &str, count| if count == 1 { name.into() } else { format!("{name}{count}") };
    world.observe(Observer::<MarkerReached>::new(move |n| {
        markers.push(counted(&n.event.name, n.event.count))
    }));
    world.observe(Observer::<PlaybackWrapped>::new(move |n| {
        wraps.push(counted("|", n.event.count))
    }));
    world.observe(Observer::<PlaybackEnded>::new(move |n| {
        ends.push(if n.event.finished { "." } else { "!" }.into())
    }));
    move || log.take().concat()
}

fn marked() -> Clip {
    let markers = [("a", 0.0), ("m", 0.3), ("z", 1.0)];
    markers.into_iter().fold(slide(0), |clip, (name, time)| clip.with_marker(name, time).unwrap())
}

#[test]
fn every_crossing_fires_once_and_in_order_at_any_step_size() {
    let cases = [
        (LoopMode::Cycle, 1.0, "amz|amz|am"),
        (LoopMode::Relative, 1.0, "amz|amz|am"),
        (LoopMode::Cycle, -1.0, "zma|zma|z"),
        (LoopMode::Once, 1.0, "amz."),
        (LoopMode::Constant, 1.0, "amz"),
        (LoopMode::Yoyo, 1.0, "amz|ma|m"),
    ];
    for (mode, speed, expected) in cases {
        for steps in [1, 10, 25] {
            on_both(&marked(), |world, entity, playback| {
                let heard = listen(world);
                world.play(entity, playback.looping(mode).speed(speed)).unwrap();
                pass(world, 9.0);
                (0..steps).for_each(|_| pass(world, 2.5 / f64::from(steps)));
                assert_eq!(heard(), expected, "{mode:?} at {speed} in {steps} steps");
            });
        }
    }
}

#[test]
fn turning_round_crosses_the_same_markers_backwards_and_seeking_skips_them() {
    on_both(&marked(), |world, entity, playback| {
        let (heard, id) =
            (listen(world), world.play(entity, playback.looping(LoopMode::Cycle)).unwrap());
        [0.0, 1.1].into_iter().for_each(|seconds| pass(world, seconds));
        assert_eq!(heard(), "amz|a");
        world.set_playback_speed(id, -1.0).unwrap();
        pass(world, 1.2);
        assert_eq!(heard(), "a|zma|z");
        world.seek_playback(id, 0.25).unwrap();
        assert_eq!(x_after(world, entity, 0.125), 0.25);
        assert_eq!(world.playback(id).unwrap().lap, -1);
        world.stop_playback(id).unwrap();
        assert_eq!(heard(), "!");
    });
}

#[test]
fn a_huge_delta_reports_whole_laps_together() {
    let clip = slide(0).with_marker("m", 0.5).unwrap().with_marker_once("o", 0.75).unwrap();
    on_both(&clip, |world, entity, playback| {
        let heard = listen(world);
        world.play(entity, playback.looping(LoopMode::Cycle)).unwrap();
        pass(world, 0.0);
        assert_eq!(x_after(world, entity, 1_000_000.75), 1.5);
        assert_eq!(heard(), "mo|999999m999999|m");
        world.animate(Duration::MAX);
        assert!(heard().len() < 60);
    });
}

#[test]
fn yoyo_keeps_an_even_pace_and_relative_builds_on_steps_and_turns() {
    on_both(&slide(0), |world, entity, playback| {
        world.play(entity, playback.looping(LoopMode::Yoyo)).unwrap();
        assert_eq!(
            [0.0, 0.25, 1.0, 0.75].map(|seconds| x_after(world, entity, seconds)),
            [0.0, 0.5, 1.5, 0.0]
        );
    });
    let (tilt, turn) = (Quat::from_rotation_x(0.5), Quat::from_rotation_y);
    let tracks = [
        Track::translation(0, Keys::step([0.0, 1.0], [Vec3::X, Vec3::X * 3.0])),
        Track::rotation(0, Keys::linear([0.0, 1.0], [tilt, turn(0.4) * tilt])),
        Track::scale(0, Keys::linear([0.0, 0.25], [Vec3::ONE; 2])),
    ];
    on_both(&Clip::new("stairs", tracks).unwrap(), |world, entity, playback| {
        world.play(entity, playback.looping(LoopMode::Relative)).unwrap();
        assert_eq!([0.0, 3.5].map(|seconds| x_after(world, entity, seconds)), [1.0, 7.0]);
        assert!(world.transform(entity).unwrap().rotation.abs_diff_eq(turn(1.4) * tilt, 1e-5));
    });
}

#[test]
fn a_short_track_holds_until_the_shared_playhead_wraps() {
    let short = Track::translation(0, Keys::linear([0.0, 0.25], [Vec3::ZERO, Vec3::X]));
    let long = Track::scale(0, Keys::linear([0.0, 1.0], [Vec3::ONE, Vec3::splat(2.0)]));
    on_both(&Clip::new("both", [short, long]).unwrap(), |world, entity, playback| {
        world.play(entity, playback.looping(LoopMode::Cycle)).unwrap();
        assert_eq!(
            [0.0, 0.625, 0.5].map(|seconds| x_after(world, entity, seconds)),
            [0.0, 1.0, 0.5]
        );
    });
}

#[test]
fn pausing_writes_nothing_and_resetting_restores_what_was_found() {
    on_both(&slide(0), |world, entity, playback| {
        let id = world.play(entity, playback.weight(0.5)).unwrap();
        assert_eq!([0.0, 0.5].map(|seconds| x_after(world, entity, seconds)), [3.5, 4.0]);
        world.pause_playback(id).unwrap();
        assert_eq!(x_after(world, entity, 5.0), 4.0);
        world.seek_playback(id, 0.25).unwrap();
        assert_eq!(x_after(world, entity, 5.0), 3.75);
        world.set_translation(entity, Vec3::X * 9.0).unwrap();
        assert_eq!(x_after(world, entity, 5.0), 9.0);
        world.resume_playback(id).unwrap();
        assert_eq!(x_after(world, entity, 0.5), 4.25);
        world.reset_playback(id).unwrap();
        assert_eq!(position(world, entity).x, 7.0);
        assert_eq!([0.3, 0.5].map(|seconds| x_after(world, entity, seconds)), [3.5, 4.0]);
    });
}

#[test]
fn blending_in_takes_its_duration_at_any_frame_rate_and_speed() {
    for steps in [1, 8] {
        on_both(&slide(0), |world, entity, playback| {
            world.play(entity, playback.speed(0.5).blend_in(2.0)).unwrap();
            world.set_translation(entity, Vec3::X * 5.0).unwrap();
            pass(world, 0.0);
            (0..steps).for_each(|_| pass(world, 1.0 / f64::from(steps)));
            assert_eq!(position(world, entity).x, 3.0);
        });
    }
}

#[test]
fn an_interrupted_cross_fade_never_jumps_or_sags_to_the_rest_value() {
    on_both(&slide(0), |world, entity, _| {
        let [first, second, third] = [1.0, 3.0, 6.0].map(|x: f32| {
            let clip = Clip::new("hold", [Track::translation(0, Keys::step([0.0], [Vec3::X * x]))]);
            Playback::new(world.assets_mut().insert(&x.to_string(), clip.unwrap()))
                .looping(LoopMode::Cycle)
        });
        let heard = listen(world);
        world.play(entity, first.clone()).unwrap();
        pass(world, 0.0);
        world.play(entity, second.cross_fade(1.0)).unwrap();
        assert_eq!([0.0, 0.5].map(|seconds| x_after(world, entity, seconds)), [1.0, 2.0]);
        world.play(entity, third.cross_fade(1.0)).unwrap();
        assert_eq!(
            [0.0, 0.25, 0.75].map(|seconds| x_after(world, entity, seconds)),
            [2.0, 3.0, 6.0]
        );
        assert_eq!((heard(), world.playbacks(entity).count()), ("!!".into(), 1));
        world.play(entity, first).unwrap();
        assert_eq!(x_after(world, entity, 0.0), 1.0);
    });
}

#[test]
fn stopping_one_layer_leaves_the_rest_value_of_the_others() {
    on_both(&slide(0), |world, entity, playback| {
        let held = playback.looping(LoopMode::Constant).phase(1.0);
        let ids = [held.clone().weight(0.5), held.clone().weight(0.25), held.additive()]
            .map(|it| world.play(entity, it).unwrap());
        assert_eq!(x_after(world, entity, 0.0), 5.25);
        world.stop_playback(ids[1]).unwrap();
        assert_eq!(x_after(world, entity, 0.0), 6.5);
        world.fade_out_playback(ids[2], 1.0).unwrap();
        assert_eq!([0.5, 0.5].map(|seconds| x_after(world, entity, seconds)), [5.5, 4.5]);
        assert_eq!(world.stop_clip(entity, "slide"), Ok(true));
        assert_eq!(x_after(world, entity, 1.0), 4.5);
    });
}

#[test]
fn attached_clips_start_over_a_named_range_down_a_hierarchy() {
    let mut world = world_with(1);
    let clip = world.assets_mut().insert("slide", slide(0).with_range("late", 0.5, 9.0).unwrap());
    let mut nodes = Vec::new();
    world.spawn_batch(&tree(4, 1), 1, &mut nodes).unwrap();
    for node in [0, 1, 3] {
        world.insert(nodes[node], AttachedClips::new([clip])).unwrap();
    }
    let (late, other) = (
        Playback::attached().named_range("late"),
        world.play(nodes[0], Playback::new(clip)).unwrap(),
    );
    let error = world.play_hierarchy(
        nodes[0],
        Playback::attached().named_range("lost"),
        Reach::Descendants,
    );
    assert_eq!(
        error.unwrap_err().to_string(),
        r#"there is no range `lost`; the ranges are ["late"]"#
    );
    world.play(nodes[0], late.clone().weight(0.0)).unwrap();
    assert!(world.playback(other).is_some());

    for (reach, started) in [(Reach::Children, &[0, 1][..]), (Reach::Descendants, &[0, 1, 3])] {
        let ids = world.play_hierarchy(nodes[0], late.clone(), reach).unwrap();
        assert!(ids.iter().map(|id| id.entity()).eq(started.iter().map(|&node| nodes[node])));
    }
    assert_eq!((world.playback(other), world.playbacks(nodes[0]).count()), (None, 1));
    assert_eq!(x_after(&mut world, nodes[0], 0.0), 1.0);
    world.stop_all_playbacks();
    assert_eq!(x_after(&mut world, nodes[0], 1.0), 1.0);
}

#[test]
fn a_prefabs_clip_drives_lights_and_materials_and_they_roll_back() {
    let mut prefab = tree(2, 1);
    let material = prefab.assets_mut().insert("paint", Material::new(Color::BLACK.with_alpha(0.5)));
    prefab.insert(1, Light::point(1.0, 5.0)).unwrap();
    let ramp = || Keys::linear([0.0, 1.0], [0.0, 8.0]);
    let tracks = [
        Track::property(1, "Light.intensity", ramp()),
        Track::field(
            1,
            "Light.range",
            |light: &mut Light| &mut light.range,
            ramp().easing(Easing::custom(|t| t * t)),
        ),
        Track::material(material, "base_color", Keys::linear([0.0, 1.0], [Vec3::ZERO, Vec3::ONE])),
    ];
    let clip = prefab.add_clip("glow", Clip::new("glow", tracks).unwrap());
    let mut world = world_with(1);
    let root = world.spawn_prefab(&prefab, Transform::IDENTITY).unwrap();
    let shown = |world: &World| {
        let light = world.get::<Light>(world.rig_nodes(root).unwrap()[1]).unwrap();
        (light.intensity, light.range, world.assets().get(material).unwrap().base_color.to_array())
    };
    let (mut before, mut during) = (Snapshot::new(), Snapshot::new());
    world.snapshot(&mut before).unwrap();
    world.play(root, Playback::new(clip)).unwrap();
    [0.0, 0.5].into_iter().for_each(|seconds| pass(&mut world, seconds));
    world.snapshot(&mut during).unwrap();
    let file = world.save_to_bytes().unwrap();
    pass(&mut world, 1.0);
    assert_eq!(shown(&world), (8.0, 8.0, [1.0, 1.0, 1.0, 0.5]));
    world.restore(&during).unwrap();
    assert_eq!(shown(&world), (4.0, 2.0, [0.5; 4]));
    world.restore(&before).unwrap();
    assert_eq!(shown(&world), (1.0, 5.0, [0.0, 0.0, 0.0, 0.5]));

    let mut other = world_with(1);
    other.assets_mut().merge(prefab.assets());
    other.load_from_bytes(&file).unwrap();
    assert_eq!(shown(&other), (4.0, 2.0, [0.5; 4]));
    pass(&mut other, 0.25);
    assert_eq!(shown(&other).0, 6.0);
}

#[test]
fn a_tween_starts_from_the_present_value_and_survives_a_save() {
    let mut world = world_with(1);
    let entity = world.spawn(at(1.0, 0.0, 0.0)).unwrap();
    world.play(entity, Tween::new("Transform.scale.y", 5.0, 0.0)).unwrap();
    assert_eq!(world.transform(entity).unwrap().scale, Vec3::new(1.0, 5.0, 1.0));
    world
        .play(entity, Tween::new("Transform.translation.x", 5.0, 0.1).easing(Easing::QUADRATIC))
        .unwrap();
    assert_eq!([1.0, 0.05].map(|seconds| x_after(&mut world, entity, seconds)), [1.0, 2.0]);

    let mut loaded = world_with(1);
    loaded.load_from_bytes(&world.save_to_bytes().unwrap()).unwrap();
    let heard = listen(&mut loaded);
    assert_eq!((x_after(&mut loaded, entity, 0.05), heard()), (5.0, ".".into()));
}

#[test]
fn mistakes_in_properties_are_named_and_start_nothing() {
    let mut world = world_with(1);
    let entity = world.spawn(Transform::IDENTITY).unwrap();
    let tween = |path| Tween::new(path, 1.0, 1.0);
    let cases = [
        (tween("Transform.scael.x"), "`scael`"),
        (tween("Transform.scale"), "`Transform.scale` is a `Vec3`"),
        (tween("Light.range"), "no `Light.range`"),
        (tween("Material.roughness"), "no `Material.roughness`"),
        (tween("Transform.scale.x").starting_at(f32::NAN), "NaN"),
        (tween("Transform.scale.x").starting_at(Vec2::ONE), "not a `Vec2`"),
        (tween("Transform.scale.x").easing(Easing::bezier(2.0, 0.0, 1.0, 1.0)), "Bézier"),
        (tween("Transform.scale.x").easing(Easing::custom(|t| t)), "custom easing"),
        (Tween::new("Transform.scale.x", 1.0, -1.0), "duration"),
    ];
    let checksum = world.checksum().unwrap();
    for (tween, words) in cases {
        let message = world.play(entity, tween).unwrap_err().to_string();
        assert!(message.contains(words), "{message}");
    }
    assert_eq!(world.checksum().unwrap(), checksum);
    assert!(slide(0).with_marker("late", 1.5).unwrap_err().to_string().contains("marker `late`"));
}

#[test]
fn matrices_go_by_their_parts_and_refuse_to_loop_relatively() {
    #[derive(Clone)]
    struct Frame(Mat4);
    impl Component for Frame {}

    let matrix = |u: f32| {
        Mat4::from_scale_rotation_translation(
            Vec3::splat(1.0 + u),
            Quat::from_rotation_z(2.0 * u),
            Vec3::X * u,
        )
    };
    let track = Track::field(
        0,
        "Frame",
        |frame: &mut Frame| &mut frame.0,
        Keys::linear([0.0, 1.0], [matrix(0.0), matrix(1.0)]),
    );
    on_both(&Clip::new("turn", [track]).unwrap(), |world, entity, playback| {
        world.insert(entity, Frame(Mat4::IDENTITY)).unwrap();
        let relative = world.play(entity, playback.clone().looping(LoopMode::Relative));
        assert!(matches!(relative, Err(PlayError::RelativeMatrix(_))));
        let held = playback.looping(LoopMode::Constant).phase(0.5);
        for (playback, u) in [(held.clone(), 0.5), (held.weight(0.5), 0.5)] {
            world.play(entity, playback).unwrap();
            pass(world, 0.0);
            assert!(world.get::<Frame>(entity).unwrap().0.abs_diff_eq(matrix(u), 1e-5));
        }
    });
}

#[test]
fn bezier_easing_is_exact_at_its_ends_and_close_where_it_is_steep() {
    for [x1, y1, x2, y2] in [[0.0, 0.0, 1.0, 1.0], [1.0, 0.0, 0.0, 1.0], [0.0, 2.0, 0.0, -1.0]] {
        let easing = Easing::bezier(x1, y1, x2, y2);
        assert_eq!([0.0, 1.0].map(|t| easing.apply(t)), [0.0, 1.0]);
        for s in (1..16).map(|i| i as f32 / 16.0) {
            let cubic = |a: f32, b: f32| 3.0 * (1.0 - s) * s * ((1.0 - s) * a + s * b) + s * s * s;
            assert!(
                (easing.apply(cubic(x1, x2)) - cubic(y1, y2)).abs() <= 1e-6,
                "{easing:?} at {s}"
            );
        }
    }
}
