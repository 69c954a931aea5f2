//! Drawing between steps follows motion, and does not sweep across a jump.

use tierra_core::{glam::*, *};

use crate::{common::*, scenes::*};

/// A node that is written, a joint that is posed, or one that a level of detail leaves unsampled.
struct Stage {
    world: World,
    root: Entity,
    node: Entity,
    clips: usize,
}

impl Stage {
    fn all() -> impl Iterator<Item = Stage> {
        (0..3).map(|kind| {
            let mut world = lockstep();
            world.set_animation_lod((kind == 2).then_some(AnimationLod::VISIBLE));
            let nodes = match kind {
                0 => vec![world.spawn(Transform::IDENTITY).unwrap(); 2],
                _ => spawn(&mut world, &chain(&["hips"])),
            };
            frames(&mut world, 3, STEP / 2);
            Stage { world, root: nodes[0], node: nodes[1], clips: 0 }
        })
    }

    fn clip(&mut self, track: impl Fn(u32) -> Track) -> Playback {
        self.clips += 1;
        let clip = Clip::new("clip", [track(u32::from(self.root != self.node))]).unwrap();
        Playback::new(self.world.assets_mut().insert(&self.clips.to_string(), clip))
    }

    fn play(&mut self, xs: &[f32], how: impl Fn(Playback) -> Playback) -> PlaybackId {
        let playback = self.clip(|node| along(node, xs));
        self.world.play(self.root, how(playback)).unwrap()
    }

    fn drawn(&self) -> f32 {
        self.world.drawn_transform(self.node).unwrap().translation.x
    }

    /// Where it is drawn halfway through each of the next steps.
    fn halfway(&mut self, steps: usize) -> Vec<f32> {
        let step = |_| {
            frames(&mut self.world, 1, STEP);
            self.drawn()
        };
        (0..steps).map(step).collect()
    }
}

fn cycle(playback: Playback) -> Playback {
    playback.looping(LoopMode::Cycle)
}

#[track_caller]
fn assert_outside(drawn: &[f32], gap: std::ops::Range<f32>) {
    assert!(!drawn.iter().any(|x| gap.contains(x)), "{drawn:?} sweeps through {gap:?}");
}

#[test]
fn the_step_that_wraps_is_drawn_near_an_end_and_the_others_halfway() {
    for (speed, [from, to]) in [(1.0, [0.0, 1.0]), (-1.0, [0.0, 1.0]), (0.5, [0.25, 0.75])] {
        for mut stage in Stage::all() {
            stage.play(&[0.0, 10.0], |it| cycle(it).speed(speed).range(from, to));
            let drawn = stage.halfway(23);
            let [start, end] =
                if speed < 0.0 { [to, from] } else { [from, to] }.map(|it| it * 10.0);
            assert_close(drawn[5], start + (end - start) * 4.5 / 20.0);
            let is_near_an_end = |x: &f32| (x - start).abs().min((x - end).abs()) < 1.0;
            assert!(drawn[19..].iter().all(is_near_an_end), "{drawn:?}");
        }
    }
}

#[test]
fn loops_with_no_seam_are_drawn_halfway_through_the_wrap() {
    let cases = [
        (&[0.0, 10.0, 0.0][..], LoopMode::Cycle, 0.5),
        (&[0.0, 10.0], LoopMode::Yoyo, 9.75),
        (&[0.0, 10.0], LoopMode::Relative, 9.75),
    ];
    for (xs, mode, x) in cases {
        for mut stage in Stage::all() {
            stage.play(xs, |it| it.looping(mode));
            assert_close(stage.halfway(21)[20], x);
        }
    }
    for mut stage in Stage::all() {
        let motion = RootMotion::new(u32::from(stage.root != stage.node));
        stage.play(&[0.0, 10.0], |it| cycle(it).root_motion(motion));
        assert_close(stage.halfway(21)[20], 9.75);
    }
}

#[test]
fn step_keys_and_repeated_times_are_not_swept_across() {
    let values = [0.0, 0.0, 10.0, 10.0].map(|x| Vec3::X * x);
    let keys =
        [Keys::step([0.0, 0.1, 0.12, 1.0], values), Keys::linear([0.0, 0.1, 0.1, 1.0], values)];
    for keys in keys {
        for mut stage in Stage::all() {
            let playback = stage.clip(|node| Track::translation(node, keys.clone()));
            stage.world.play(stage.root, playback).unwrap();
            let drawn = stage.halfway(6);
            assert_outside(&drawn, 0.01..9.99);
            assert_close(drawn[5], 10.0);
        }
    }
}

#[test]
fn edits_that_show_at_once_are_not_swept_across() {
    type Edit = fn(&mut World, PlaybackId, &Playback);
    let edits: [Edit; 7] = [
        |world, id, _| world.seek_playback(id, 0.99).unwrap(),
        |world, id, _| world.reset_playback(id).unwrap(),
        |world, id, _| world.stop_playback(id).unwrap(),
        |world, id, _| world.pause_playback(id).unwrap(),
        |world, id, far| _ = world.play(id.entity(), far.clone()).unwrap(),
        |world, id, far| _ = world.play(id.entity(), far.clone().stop_others(true)).unwrap(),
        |world, id, far| _ = world.play(id.entity(), far.clone().cross_fade(0.0)).unwrap(),
    ];
    for (case, edit) in edits.into_iter().enumerate() {
        for is_in_step in [false, true] {
            for mut stage in Stage::all() {
                let far = stage.clip(|node| along(node, &[400.0, 400.0]));
                stage.play(&[-400.0, -400.0], cycle);
                stage.halfway(1);
                let id = stage.play(&[-300.0, -300.0, 100.0, 100.0, 100.0, 600.0, 600.0], |it| {
                    cycle(it).phase(0.4)
                });
                let mut drawn = stage.halfway(2);
                if is_in_step {
                    let step = stage.world.time().step();
                    let once = move |world: &mut World| {
                        if world.time().step() == step {
                            edit(world, id, &far);
                        }
                    };
                    stage.world.add_system(Phase::Update, once).unwrap();
                } else {
                    edit(&mut stage.world, id, &far);
                    frames(&mut stage.world, 1, STEP / 10);
                    drawn.push(stage.drawn());
                }
                drawn.extend(stage.halfway(2));
                let is_shown = |x: &f32| {
                    [-400.0, -300.0, 100.0, 400.0, 600.0].iter().any(|it| (it - x).abs() < 0.1)
                };
                assert!(drawn.iter().all(is_shown), "case {case}, {is_in_step}: {drawn:?}");
            }
        }
    }
}

#[test]
fn a_playback_that_resumes_over_another_is_not_swept_to() {
    for mut stage in Stage::all() {
        stage.play(&[0.0, 0.0], cycle);
        let id = stage.play(&[10.0, 10.0], cycle);
        stage.halfway(2);
        stage.world.pause_playback(id).unwrap();
        assert_eq!(stage.halfway(2), [0.0; 2]);
        stage.world.resume_playback(id).unwrap();
        assert_eq!(stage.halfway(2), [10.0; 2]);
    }
}

#[test]
fn a_cross_fade_is_drawn_halfway() {
    for mut stage in Stage::all() {
        stage.play(&[0.0, 0.0], cycle);
        stage.halfway(1);
        stage.play(&[10.0, 10.0], |it| cycle(it).cross_fade(0.5));
        stage
            .halfway(9)
            .into_iter()
            .zip(0..)
            .for_each(|(x, step)| assert_close(x, step as f32 + 0.5));
    }
}

#[test]
fn a_joint_that_jumps_rides_on_its_moving_rig() {
    let mut stage = Stage::all().nth(1).unwrap();
    stage.play(&[0.0, 10.0], cycle);
    stage.world.play(stage.root, Tween::new("Transform.translation.z", 40.0, 2.0)).unwrap();
    stage.halfway(21);
    // It is sampled at the drawn time, so it is just short of its wrap, and then just past it.
    for want in [[9.75, 0.0, 19.5], [0.25, 0.0, 20.5]] {
        assert_near(stage.world.drawn_transform(stage.node).unwrap().translation.into(), want);
        stage.halfway(1);
    }
}

#[test]
fn what_is_picked_up_is_drawn_in_the_hand_or_where_it_lay() {
    for (keep, x) in [(Keep::Local, 50.0), (Keep::World, 0.0)] {
        let mut stage = Stage::all().next().unwrap();
        let (sword, hand) = (stage.node, stage.world.spawn(at(50.0, 0.0, 0.0)).unwrap());
        stage.halfway(1);
        let pick_up = move |world: &mut World| world.reparent(sword, hand, keep).unwrap();
        stage.world.add_system(Phase::Update, pick_up).unwrap();
        assert_eq!(stage.halfway(2), [x; 2]);
    }
}
