//! Compressed clips against exact ones.

use std::time::Duration;

use tierra_core::{glam::*, *};

use crate::{common::*, scenes::*};

const NODES: u32 = 40;

/// Its tracks have keys of every kind, some at times of their own.
fn random_clip(random: &mut Random, prefab: &Prefab, has_jumps: bool) -> Clip {
    let mut tracks = Vec::new();
    for node in 0..NODES {
        let mut times: Vec<f32> = (0..=30)
            .filter(|key| key % 30 == 0 || node % 7 != 0 || random.below(2) == 0)
            .map(|key| key as f32 / 30.0)
            .collect();
        if has_jumps && node % 11 == 3 {
            times.insert(9, times[9]);
        }
        let (swing, rate) = ([0.0, 1e-7, 0.02, 1.0, 3.0][random.below(5)], random.range(1.0..9.0));
        let waves =
            Vec::from_iter((0..times.len()).map(|key| swing * (key as f32 * rate / 30.0).sin()));
        let axis = Vec3::new(random.range(-1.0..1.0), 0.5, random.range(-1.0..1.0)).normalize();
        // Either sign of a quaternion is the same rotation.
        let turns = Vec::from_iter(
            waves.iter().map(|&it| Quat::from_axis_angle(axis, it) * [1.0, -1.0][random.below(2)]),
        );
        let rest = prefab.transform(node).unwrap().translation;
        let places = Vec::from_iter(waves.iter().map(|&it| rest + axis * it));
        tracks.extend(match random.below(5) {
            0 if has_jumps => vec![Track::rotation(node, Keys::step(times, turns))],
            1 => vec![
                Track::rotation(node, Keys::linear(times.clone(), turns)),
                Track::translation(node, Keys::linear(times, places)),
            ],
            2 if node >= 32 => vec![Track::scale(
                node,
                Keys::linear([0.0, 1.0], [Vec3::ONE, Vec3::splat(1.5)]).easing(Easing::SINE),
            )],
            2 => vec![Track::scale(
                node,
                Keys::linear([0.0, 1.0], [Vec3::ONE, Vec3::new(1.2, 1.0, 0.9)]),
            )],
            3 => vec![],
            _ => vec![Track::rotation(node, Keys::linear(times, turns))],
        });
    }
    Clip::new("random", tracks).unwrap()
}

/// A cube on every node.
fn rigs(seed: u64, tolerance: f32) -> [Prefab; 2] {
    let (mut prefab, mut random) = (tree(NODES, 2), Random::new(seed));
    let cube = Graphic::new(prefab.assets_mut().insert("cube", Mesh::cube()));
    (0..NODES).for_each(|node| prefab.insert(node, cube).unwrap());
    for (name, has_jumps) in [("smooth", false), ("abrupt", true)] {
        prefab.add_clip(name, random_clip(&mut random, &prefab, has_jumps));
    }
    let mut compressed = prefab.clone();
    compressed.compress_clips_within(tolerance).unwrap();
    [prefab, compressed]
}

#[test]
fn no_vertex_is_further_off_than_was_allowed() {
    for (seed, tolerance) in [(0, 1e-3), (1, 1e-2), (2, 0.3)] {
        let prefabs = rigs(seed, tolerance);
        for &clip in prefabs[0].clips() {
            let mut worlds = prefabs.each_ref().map(|prefab| {
                let mut world = world_with(1);
                let nodes = spawn(&mut world, prefab);
                world.play(nodes[0], Playback::new(clip).looping(LoopMode::Constant)).unwrap();
                (world, nodes)
            });
            let mut worst = 0.0_f32;
            for _ in 0..170 {
                let [exact, compressed] = worlds.each_mut().map(|(world, nodes)| {
                    pass(world, 0.00625);
                    let corners = |node| {
                        (0..8).map(move |at| {
                            (node, Vec3::from([1, 2, 4].map(|bit| f32::from(at & bit != 0) - 0.5)))
                        })
                    };
                    let corners = nodes.iter().copied().flat_map(corners);
                    Vec::from_iter(corners.map(|(node, corner)| {
                        world.world_transform(node).unwrap().transform_point3(corner)
                    }))
                });
                worst = exact
                    .iter()
                    .zip(compressed)
                    .fold(worst, |worst, (a, b)| a.distance(b).max(worst));
            }
            assert!(
                worst <= tolerance && worst > tolerance / 100.0,
                "seed {seed}: {worst} of {tolerance}"
            );
        }
    }
}

#[test]
fn blends_of_compressed_clips_have_the_same_bits_however_they_are_sampled() {
    let [_, prefab] = rigs(3, 1e-3);
    let run = |level: Option<SimdLevel>| {
        let mut world = world_with(1);
        level.into_iter().for_each(|level| world.set_simd(level).unwrap());
        let rigs: Vec<_> = (0..5).map(|_| spawn(&mut world, &prefab)).collect();
        let mut all = Vec::new();
        for step in 0..24 {
            let clip = Playback::new(prefab.clips()[step / 5 % 2])
                .looping(LoopMode::Cycle)
                .cross_fade(0.3);
            world
                .play(
                    rigs[step % 5][0],
                    if step % 4 == 0 { clip.root_motion(RootMotion::new(1)) } else { clip },
                )
                .unwrap();
            world.animate(Duration::from_millis(47));
            level.inspect(|_| world.propagate_with_joints());
            all.extend(
                rigs.iter().flatten().map(|&node| bits(world.world_transform(node).unwrap())),
            );
        }
        all
    };
    let read_one_by_one = run(None);
    for level in SimdLevel::available() {
        assert!(run(Some(level)) == read_one_by_one, "{level}");
    }
}

#[test]
fn a_compressed_clip_keeps_its_tracks_and_markers_and_loses_its_needless_keys() {
    let mut prefab = chain(&["hips", "arm"]);
    let straight = Vec::from_iter((0..=20).map(|key| key.min(10) as f32));
    let clip = Clip::new(
        "slide",
        [
            along(1, &straight),
            along(2, &[3.0; 21]),
            Track::morph_weight(2, 0, Keys::linear([0.0, 1.0], [0.0, 1.0])),
        ],
    );
    let clip = prefab.add_clip("slide", clip.unwrap().with_marker("half", 0.5).unwrap());
    prefab.compress_clips();
    let clip = prefab.assets().get(clip).unwrap();
    let times =
        Vec::from_iter(clip.tracks().iter().map(|track| (track.node(), track.times().to_vec())));
    assert_eq!(times, [(1, vec![0.0, 0.5, 1.0]), (2, vec![0.0, 1.0]), (2, vec![0.0])]);
    assert_eq!((clip.duration(), Vec::from_iter(clip.markers())), (1.0, vec![("half", 0.5)]));
    for distance in [0.0, -1.0, f32::NAN, f32::INFINITY] {
        assert_eq!(prefab.compress_clips_within(distance), Err(PrefabError::BadTolerance));
    }
}
