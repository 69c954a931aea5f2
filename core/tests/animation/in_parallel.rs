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
