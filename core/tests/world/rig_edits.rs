//! Posing all rigs gives each a lane, and takes short cuts for simple keys. The model
//! for it is evaluating each node alone, which does neither.

use tierra_core::{
    AnimationLod, Clip, Entity, JointOverride, Keep, Keys, LoopMode, Playback, Prefab, Random,
    SimdLevel, Snapshot, Track, World, WorldTransform,
};

use crate::common::{FRAME, bits, random_rotation, random_transform, random_vector, world_with};

/// A rig whose joints are in depth order or in none, with clips of shared or uneven key times, of
/// small or large turns, and on all joints or some.
fn rig(random: &mut Random, name: usize) -> Prefab {
    let (mut prefab, size) = (Prefab::new(random_transform(random)), 2 + random.below(60) as u32);
    let is_ordered = random.below(2) == 0;
    for node in 1..size {
        let parent = if is_ordered { (node - 1) / 3 } else { random.below(node as usize) as u32 };
        prefab.add(parent, random_transform(random)).unwrap();
    }
    for clip in 0..3 {
        let [is_uneven, is_sparse, is_wild] = [(); 3].map(|()| random.below(4) == 0);
        let mut tracks = Vec::new();
        for node in random.below(2) as u32..size {
            let times = [0.0, if is_uneven { random.range(0.01..0.09) } else { 0.05 }, 0.1];
            let mut is_driven = || !is_sparse || random.below(2) == 0;
            let driven = [is_driven(), is_driven(), is_driven() && is_sparse];
            let start = random_rotation(random);
            let mut turn =
                |_| start.slerp(random_rotation(random), if is_wild { 1.0 } else { 0.1 });
            let turns = Keys::linear(times, times.map(&mut turn));
            let mut vectors = || Keys::linear(times, times.map(|_| random_vector(random)));
            let all = [
                Track::translation(node, vectors()),
                Track::rotation(node, turns),
                Track::scale(node, vectors()),
            ];
            tracks
                .extend(all.into_iter().zip(driven).filter_map(|(track, is)| is.then_some(track)));
        }
        let name = format!("{name}/{clip}");
        prefab.add_clip(&name, Clip::new(name.as_str(), tracks).unwrap());
    }
    prefab
}

fn edit(world: &mut World, prefabs: &[Prefab], random: &mut Random) {
    let alive: Vec<Entity> = world.query::<Entity, ()>().unwrap().iter().collect();
    let prefab = &prefabs[random.below(prefabs.len())];
    let looped = |random: &mut Random| {
        Playback::new(prefab.clips()[random.below(3)]).looping(LoopMode::Cycle).phase(random.unit())
    };
    if alive.len() < 3000 {
        let root = world.spawn_prefab(prefab, random_transform(random)).unwrap();
        world.play(root, looped(random)).unwrap();
        if random.below(2) == 0 {
            world.play(root, looped(random).cross_fade(random.unit())).unwrap();
        }
        return;
    }
    let [node, other] = [(); 2].map(|()| alive[random.below(alive.len())]);
    let root = world.rig_nodes(node).map_or(node, |nodes| nodes[0]);
    // Cycles, dead roots and joints that have outlived their rigs are refused.
    match random.below(7) {
        0 | 1 => _ = world.despawn(root),
        2 => _ = world.despawn(node),
        3 => _ = world.detach(node, Keep::Local),
        4 => _ = world.reparent(node, other, Keep::Local),
        5 => _ = world.override_joint(node, JointOverride::new().rotation(random_rotation(random))),
        _ => _ = world.set_transform(node, random_transform(random)),
    }
}

#[test]
fn a_sweep_stores_what_each_joint_gives_alone_whatever_happens_to_the_rigs() {
    for (seed, level) in (0..6).zip(SimdLevel::available().collect::<Vec<_>>().repeat(6)) {
        let (mut world, mut random) = (world_with(1 + seed % 2), Random::new(seed as u64));
        world.set_simd(level).unwrap();
        world.set_animation_lod(None);
        let prefabs: Vec<_> = (0..5).map(|name| rig(&mut random, name)).collect();
        let (mut snapshot, mut compared) = (Snapshot::new(), 0);
        for frame in 0..50 {
            let check = |world: &World| {
                assert_eq!(world.check_invariants(), Ok(()), "seed {seed}, frame {frame}");
            };
            for _ in 0..25 {
                edit(&mut world, &prefabs, &mut random);
                // A check reads every node, so the other runs make theirs only around the sweep.
                if seed == 0 {
                    check(&world);
                }
            }
            match frame % 10 {
                2 => world.snapshot(&mut snapshot).unwrap(),
                5 => world.restore(&snapshot).unwrap(),
                7 => {
                    world.set_animation_lod((random.below(2) == 0).then_some(AnimationLod::VISIBLE))
                }
                _ => {}
            }
            check(&world);
            world.animate(FRAME);
            let places = world.query::<(Entity, &WorldTransform), ()>().unwrap();
            let alone: Vec<_> = places.iter().collect();
            world.propagate();
            check(&world);
            for (node, want) in alone {
                let got = world.world_transform(node).unwrap();
                assert_eq!(bits(got), bits(want), "seed {seed}, {level}, frame {frame}, {node:?}");
                compared += usize::from(world.stored_transform(node).is_some());
            }
        }
        assert!(compared > 10_000, "seed {seed}: only {compared} were stored");
    }
}
