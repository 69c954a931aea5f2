//! Passes, IK and steering are parallel jobs, and nobody can tell.

use std::sync::{Arc, Mutex};

use tierra_core::{addon::IdSet, glam::*, *};

use crate::{common::*, scenes::*};

const RIGS: usize = 2500;

#[derive(Clone, Copy)]
struct Order(Option<(usize, f32)>);

impl Component for Order {}

fn crowd(threads: usize) -> (World, Vec<Vec<Entity>>, Vec<Playback>) {
    let (mut world, mut prefab) = (world_with(threads), chain(&["hips", "arm", "elbow", "hand"]));
    let marked = Clip::new("marked", [along(1, &[0.0, 1.0]), along(2, &[1.0, 0.0])])
        .unwrap()
        .with_marker("step", 0.1)
        .unwrap();
    let marked = Playback::new(prefab.add_clip("marked", marked)).looping(LoopMode::Cycle);
    let playbacks = vec![
        marked.clone(),
        marked.clone().speed(3.0).synced(),
        add(&mut prefab, "root", [along(0, &[0.0, 2.0]), along(1, &[2.0, 0.0])])
            .looping(LoopMode::Yoyo),
        add(&mut prefab, "short", [along(3, &[0.0, 2.0])]).speed(8.0),
        marked.clone().layer(1).mask(JointMask::new([2])),
        marked.root_motion(RootMotion::new(1)),
        Tween::new("Transform.scale.y", 2.0, 0.2).into(),
    ];
    let rigs = (0..RIGS).map(|_| spawn(&mut world, &prefab)).collect();
    (world, rigs, playbacks)
}

#[test]
fn threads_change_no_result_and_events_come_in_the_order_of_entities() {
    let run = |threads| {
        let ((mut world, rigs, playbacks), mut random) = (crowd(threads), Random::new(1));
        let heard = Arc::new(Mutex::new(Vec::new()));
        let [markers, moves, ends] = [(); 3].map(|()| heard.clone());
        world.observe(Observer::new(move |notice: &mut Notice<'_, MarkerReached>| {
            markers.lock().unwrap().push((0, notice.event.event.playback.entity().index()))
        }));
        world.observe(Observer::new(move |notice: &mut Notice<'_, RootMoved>| {
            moves.lock().unwrap().push((0, notice.event.event.root.index()))
        }));
        world.observe(Observer::new(move |notice: &mut Notice<'_, PlaybackEnded>| {
            ends.lock().unwrap().push((1, notice.event.event.playback.entity().index()))
        }));
        // Some follow the hands of others, before and after them.
        for (at, nodes) in rigs.iter().enumerate().step_by(5) {
            let target = if at % 3 == 0 {
                IkTarget::from(rigs[random.below(RIGS / 5) * 5][4])
            } else {
                Vec3::ONE.into()
            };
            world.set_ik(nodes[4], Ik::two_bone(target)).unwrap();
        }
        let mut history = Vec::new();
        for _ in 0..12 {
            for nodes in &rigs {
                let playback = playbacks.get(random.below(3 * playbacks.len()));
                playback.inspect(|&playback| {
                    _ = world.play(nodes[0], playback.clone().cross_fade(0.1)).unwrap()
                });
            }
            heard.lock().unwrap().clear();
            pass(&mut world, 0.05);
            assert!(heard.lock().unwrap().is_sorted());
            history.push((world.checksum().unwrap(), heard.lock().unwrap().clone()));
        }
        assert!(history[11].1.len() > RIGS / 10);
        history
    };
    assert!(run(1) == run(3));
}

#[test]
fn steering_gives_the_poses_that_playing_does() {
    let ((mut steered, rigs, playbacks), (mut plain, ..), mut random) =
        (crowd(3), crowd(1), Random::new(2));
    let (mut all, mut pages) = (IdSet::default(), Vec::<Vec<Entity>>::new());
    for step in 0..12 {
        for nodes in &rigs {
            let order =
                Some((random.below(3 * playbacks.len()), [0.0, 0.08, 0.3][random.below(3)]))
                    .filter(|it| it.0 < playbacks.len());
            steered.insert(nodes[0], Order(order)).unwrap();
            order.inspect(|&(which, fade)| {
                _ = plain.play(nodes[0], playbacks[which].clone().cross_fade(fade)).unwrap()
            });
            all.insert(nodes[0].index());
        }
        steered.steer::<Order, _>(&mut all, &mut pages, |order, steering, seen| {
            seen.push(steering.entity());
            order.0.inspect(|&(which, fade)| {
                steering.play(&playbacks[which].clone().cross_fade(fade))
            });
        });
        assert!(
            pages.iter_mut().flat_map(|seen| seen.drain(..)).eq(rigs.iter().map(|nodes| nodes[0]))
        );
        for world in [&mut steered, &mut plain] {
            pass(world, 0.05);
            world.propagate();
        }
        for &node in rigs.iter().flatten() {
            assert_eq!(steered.world_transform(node), plain.world_transform(node), "step {step}");
        }
    }
    assert!(steered.take_refusals().is_empty());
    steered.steer::<Order, _>(
        &mut IdSet::from_iter([rigs[0][0].index()]),
        &mut pages,
        |_, steering, _| steering.set_speed(0, f32::NAN),
    );
    assert_eq!(steered.take_refusals()[0].cause(), Some(&PlayError::NotFinite("speed")));
}

/// A tween that has a playlist to itself is written by its page's job. A material's track beside it has all of that
/// playlist written on one thread, which is the reference.
#[test]
fn tweens_that_jobs_write_do_what_they_do_on_one_thread() {
    let run = |threads, is_serial: bool| {
        let (mut world, mut random, changed) = (world_with(threads), Random::new(2), Log::new());
        let paint = world.assets_mut().insert("paint", Material::default());
        let keys = || Keys::linear([0.0, 0.1], [5.0, 20.0]);
        let mut clip = |name, track| {
            Playback::new(world.assets_mut().insert(name, Clip::new(name, [track]).unwrap()))
        };
        let shine =
            clip("shine", Track::material(paint, "roughness", keys())).looping(LoopMode::Cycle);
        let playbacks = [
            clip(
                "range",
                Track::field(0, "Light.range", |light: &mut Light| &mut light.range, keys()),
            ),
            clip("morph", Track::morph_weight(0, 1, keys())).looping(LoopMode::Yoyo),
            Tween::new("Light.intensity", 9.0, 0.08).into(),
            Playback::from(Tween::new("Light.intensity", 2.0, 0.2)).weight(0.3),
            Tween::new("Transform.scale", Vec3::splat(3.0), 0.2).into(),
            Tween::new("Transform.scale.y", 2.0, 0.1).into(),
            Tween::new("Transform.rotation", Quat::from_xyzw(0.0, 0.6, 0.0, 0.8), 0.2).into(),
        ];
        let lamps = world
            .spawn_many(vec![(Light::point(1.0, 1.0), MorphWeights(vec![0.0; 2])); RIGS])
            .unwrap();
        let log = changed.share();
        let listen = move |lit: Query<Entity, Changed<Light>>| log.push(Vec::from_iter(lit.iter()));
        world.add_system(Phase::AfterStep, listen).unwrap();
        lamps
            .iter()
            .filter(|_| is_serial)
            .for_each(|&lamp| _ = world.play(lamp, shine.clone()).unwrap());
        let mut seen = Vec::new();
        for _ in 0..10 {
            for _ in 0..RIGS / 2 {
                let (lamp, playback) =
                    (lamps[random.below(RIGS)], &playbacks[random.below(playbacks.len())]);
                world.play(lamp, playback.clone().stop_others(false)).unwrap();
            }
            // Some lose what is animated.
            world.remove::<Light>(lamps[0]).unwrap();
            world.frame(FRAME).check().unwrap();
            world.insert(lamps[0], Light::point(1.0, 1.0)).unwrap();
            let all = world.query_all::<(&Transform, &Light, &MorphWeights)>();
            seen.extend(
                all.iter().map(|(transform, light, weights)| (transform, *light, weights.clone())),
            );
        }
        assert!(seen[9 * RIGS..] != seen[8 * RIGS..9 * RIGS]);
        (seen, changed.take())
    };
    assert!(run(3, false) == run(1, true));
}
