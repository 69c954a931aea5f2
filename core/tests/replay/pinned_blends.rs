//! The exact results of each kind of blend, for poses, morph weights and properties.

use std::time::Duration;

use tierra_core::{
    Clip, Entity, Handle, JointMask, Keys, Light, LoopMode, Playback, Random, SimdLevel, Track,
    World,
};

use crate::{common::*, game};

/// A clip of a few joints, a light and a joint's scale.
fn flicker(random: &mut Random) -> Clip {
    let times = [0.0, 0.11, 0.25];
    let mut tracks = vec![
        Track::property(0, "Light.intensity", Keys::linear(times, times.map(|_| random.unit()))),
        Track::morph_weight(3, 0, Keys::linear(times, times.map(|_| random.unit()))),
        Track::scale(4, Keys::linear(times, times.map(|_| random_vector(random)))),
    ];
    for node in [0, 1, 5, 17] {
        tracks.push(Track::rotation(
            node,
            Keys::linear(times, times.map(|_| random_rotation(random))),
        ));
    }
    Clip::new("flicker", tracks).unwrap()
}

/// Starts the playbacks a pass apart, and hashes all results of the passes that follow. `is_rig`
/// says whether they play on a rig, or on a plain entity whose rotation is then a property.
fn hash_of(playbacks: &[Playback], level: SimdLevel, is_rig: bool) -> u64 {
    let (mut world, mut random) = (world_with(1), Random::new(3));
    world.set_simd(level).unwrap();
    let prefab = game::soldier();
    world.assets_mut().merge(prefab.assets());
    let root = world.spawn_prefab(&prefab, random_transform(&mut random)).unwrap();
    let root = if is_rig { root } else { world.spawn(random_transform(&mut random)).unwrap() };
    world.insert(root, Light::point(2.0, 5.0)).unwrap();
    for name in ["a", "b", "c"] {
        let clip = flicker(&mut random);
        let tracks = clip.tracks();
        let own = tracks.iter().filter(|track| is_rig || track.node() == 0).cloned();
        world.assets_mut().insert(name, Clip::new(name, own).unwrap());
    }
    let mut hash = 0;
    for pass in 0..10 {
        if let Some(playback) = playbacks.get(pass) {
            world.play(root, playback.clone()).unwrap();
        }
        world.animate(Duration::from_millis(37));
        hash = results(&mut world, root)
            .fold(hash, |hash, word| Random::new(hash).fork(word).next_u64());
    }
    hash
}

/// A joint that is read before a sweep is sampled on its own, and must have the sweep's bits.
fn results(world: &mut World, root: Entity) -> impl Iterator<Item = u64> + use<> {
    let nodes = world.rig_nodes(root).map_or(vec![root], <[_]>::to_vec);
    let read: Vec<_> = nodes.iter().map(|&node| world.world_transform(node).unwrap()).collect();
    let mut floats = Vec::new();
    world.morph_weights(nodes[3.min(nodes.len() - 1)], &mut floats);
    floats.push(world.get::<Light>(root).unwrap().intensity);
    // A rig's nodes come first, as they did when the hashes were pinned.
    let mut all: Vec<Entity> = world.query_all::<Entity>().iter().collect();
    all.sort_by_key(|&entity| world.place_in_rig(entity).is_none());
    let swept = game::derived_of(world, &all);
    for (&node, read) in nodes.iter().zip(read) {
        assert_eq!(bits(world.stored_transform(node).unwrap()), bits(read));
    }
    floats.into_iter().map(|float| float.to_bits().into()).chain([swept])
}

fn looped(name: &str) -> Playback {
    Playback::new(Handle::named(name)).looping(LoopMode::Cycle)
}

/// Each kind of blend, made of three clips.
fn blends([a, b, c]: [&str; 3]) -> Vec<(&'static str, Vec<Playback>)> {
    let space = [a, b, c].map(Handle::named);
    let space = Playback::blend_space([0.0, 1.0, 2.0].into_iter().zip(space), 1.3);
    let (a, b, c) = (|| looped(a), || looped(b), || looped(c).speed(1.7));
    let mask = || JointMask::new([0, 2, 3, 5, 17]);
    vec![
        ("alone", vec![a()]),
        ("the latest wins", vec![a(), b(), c()]),
        ("cross-fade", vec![a(), b().cross_fade(0.2)]),
        ("interrupted cross-fade", vec![a(), b().cross_fade(0.3), c().cross_fade(0.2)]),
        ("weights below 1", vec![a().weight(0.3), b().weight(0.4)]),
        ("weights above 1", vec![a().weight(0.9), b().weight(0.6), c().weight(0.7)]),
        ("a weight too small to count", vec![a().weight(1e-9), b().weight(1.0), c().weight(0.0)]),
        ("weighted over unweighted", vec![a(), b().weight(0.4), c()]),
        ("additive", vec![a().additive().weight(0.5), b(), c().additive().blend_in(0.2)]),
        ("layers", vec![a().layer(2).weight(0.5), b().weight(0.8), c().layer(1)]),
        (
            "masks",
            vec![
                a().weight(0.5),
                b().mask(mask()).weight(0.7),
                c().mask(mask()).layer(1).weight(0.2),
            ],
        ),
        ("blend space", vec![space]),
        ("blend in, fade out", vec![a(), b().looping(LoopMode::Once).blend_in(0.1).fade_out(0.1)]),
        ("relative laps", vec![a().looping(LoopMode::Relative).weight(0.6), b().weight(0.6)]),
    ]
}

#[test]
fn every_kind_of_blend_has_its_pinned_results_at_every_simd_level() {
    // Clips of the same joints, clips of different joints, and properties alone.
    let sets =
        [(["walk", "strike", "walk"], true), (["a", "walk", "b"], true), (["a", "b", "c"], false)];
    for level in SimdLevel::available() {
        let mut found = String::new();
        for kind in 0..blends(sets[0].0).len() {
            let hashes = sets.map(|(clips, is_rig)| hash_of(&blends(clips)[kind].1, level, is_rig));
            let [same, different, properties] = hashes.map(|hash| hash as u32);
            let name = blends(sets[0].0)[kind].0;
            found += &format!("{same:08x} {different:08x} {properties:08x} {name}\n");
        }
        assert!(found == PINNED, "at {level} they are:\n{found}");
    }
}

const PINNED: &str = "\
27922de6 acfdc1b7 5389a1be alone
644a181d 4cced322 928f2e94 the latest wins
c6ac13ab d9463721 be07dd4f cross-fade
a97c805a 76221e46 1411b48c interrupted cross-fade
38205f4e a813e093 f7c4f132 weights below 1
3a49f17e 951efdf5 08b8fd48 weights above 1
18ef9d2d f3f93754 341e16cb a weight too small to count
fa9f4c6e e06aa608 61d5daf2 weighted over unweighted
c1eb2479 e6798138 845a9e93 additive
7362520a 08f57f8d 4301bd92 layers
86947cf3 4985d605 9554c626 masks
e42df2d1 4228158d 7f6f73c1 blend space
3b22f01d 755c5620 d7432676 blend in, fade out
237d63d3 aa2adaae 483aa7fc relative laps
";
