use tierra_core::{
    AnimationLod, Color, Graphic, JointOverride, Keep, LoopMode, Playback, Random, SimdLevel,
    Snapshot, Transform, World, WorldTransform,
};

use super::model::{CLIPS, Kind, Mark, Pairs, new_world};
use crate::common::{FRAME, bits, random_rotation, random_transform, random_vector};

/// A snapshot of each world, with the pairs and the checksum of its time.
type Kept = ([Snapshot; 2], Option<(Pairs, u64)>);

struct Run {
    kinds: Vec<Kind>,
    worlds: [World; 2],
    pairs: Pairs,
    kept: [Kept; 3],
    random: Random,
}

impl Run {
    fn new(seed: u64, sizes: &[u32]) -> Run {
        let mut random = Random::new(seed);
        let kinds: Vec<_> = sizes
            .iter()
            .enumerate()
            .map(|(name, &size)| Kind::random(&mut random, name, size))
            .collect();
        let mut worlds = [1 + seed as usize % 2, 1].map(|threads| new_world(&kinds, threads));
        let levels: Vec<_> = SimdLevel::available().collect();
        worlds[0].set_simd(levels[seed as usize % levels.len()]).unwrap();
        Run { kinds, worlds, pairs: Pairs::default(), kept: Default::default(), random }
    }

    fn change_an_instance(&mut self) {
        let Run { kinds, worlds, pairs, random, .. } = self;
        if pairs.instances.is_empty() || random.below(3) == 0 && worlds[0].len() < 3000 {
            let kind = random.below(kinds.len());
            return pairs.spawn(worlds, (kind, &kinds[kind]), random_transform(random));
        }
        let (kind, start) = pairs.instances[random.below(pairs.instances.len())];
        let (phase, nodes) = (random.unit(), &pairs.all[start..][..kinds[kind].nodes.len()]);
        match random.below(6) {
            0 | 1 => (0..2).for_each(|side| _ = worlds[side].despawn(nodes[0][side])),
            2 => {
                _ = worlds[0].stop_playbacks(nodes[0][0]);
                nodes.iter().for_each(|pair| _ = worlds[1].stop_playbacks(pair[1]));
            }
            _ => pairs.play(worlds, (&kinds[kind], start), random.below(CLIPS), |playback| {
                playback.looping(LoopMode::Cycle).phase(phase).cross_fade(0.05)
            }),
        }
    }

    fn change_a_node(&mut self) {
        let Run { worlds, pairs, random, .. } = self;
        let alive: Vec<_> =
            pairs.all.iter().copied().filter(|pair| worlds[0].contains(pair[0])).collect();
        if alive.is_empty() {
            return;
        }
        let [node, other] = [(); 2].map(|()| alive[random.below(alive.len())]);
        let (choice, number, local) =
            (random.below(15), random.below(100), random_transform(random));
        let (offset, turn) = (random_vector(random), random_rotation(random));
        let tint = Color::from([0.5, number as f32, 0.5, 1.0]);
        let graphic = alive.iter().find_map(|pair| worlds[0].get::<Graphic>(pair[0]).copied());
        let spawned = [0, 1].map(|side| {
            let (world, node, other) = (&mut worlds[side], node[side], other[side]);
            match choice {
                0 => world.despawn(node).unwrap(),
                1 => world.detach(node, Keep::Local).unwrap(),
                // A cycle is refused.
                2 => _ = world.reparent(node, other, Keep::Local),
                3 => world.set_transform(node, local).unwrap(),
                4 => world.set_visible(node, number % 2 == 0).unwrap(),
                5 => world.insert(node, Mark(number as u32)).unwrap(),
                6 => _ = world.remove::<Graphic>(node).unwrap(),
                7 => world.insert(node, graphic).unwrap(),
                8 => _ = world.get_mut::<Graphic>(node).map(|graphic| graphic.tint = tint),
                9 => world.set_name(node, "renamed").unwrap(),
                10 => {
                    let mut query = world.query_all_mut::<(&mut Transform, Option<&mut Graphic>)>().unwrap();
                    let (mut transform, graphic) = query.get_mut(node).unwrap();
                    transform.rotate(turn);
                    graphic.into_iter().for_each(|mut graphic| graphic.tint = tint);
                }
                11 => {
                    let mut query = world.query_all_mut::<(&mut Transform, &WorldTransform, &Mark, Option<&mut Graphic>)>().unwrap();
                    query.par_for_each(|(mut transform, place, mark, graphic)| {
                        transform.set_translation(offset + place.translation.to_vec3() * 0.01);
                        graphic.filter(|_| mark.0 % 2 == 0).into_iter().for_each(|mut it| it.tint = tint);
                    });
                }
                12 => {
                    // Swapping a child back in leaves the rest in another order.
                    let parent = world.parent(node);
                    world.detach(node, Keep::Local).unwrap();
                    parent.into_iter().for_each(|parent| world.add_child(parent, node).unwrap());
                }
                _ => return Some(world.spawn_child(node, (local, graphic)).unwrap()),
            }
            None
        });
        pairs.all.extend(spawned[0].zip(spawned[1]).map(<[_; 2]>::from));
    }

    /// Nothing here may show in the checksum.
    fn decorate(&mut self, case: &str) {
        let Run { worlds: [world, _], pairs, random, .. } = self;
        let (node, before) =
            (pairs.all[random.below(pairs.all.len())][0], world.checksum().unwrap());
        if let Ok(spark) = world.spawn_cosmetic(Some(node), Transform::IDENTITY) {
            world.get_mut::<Graphic>(node);
            world.set_local_tint(node, Color::BLACK).unwrap();
            world.set_locally_visible(node, false).unwrap();
            world.query_all_mut::<&mut Graphic>().unwrap().for_each(|_| ());
            assert_eq!(world.checksum().unwrap(), before, "{case}");
            world.despawn(spark).unwrap();
        }
    }

    fn travel(&mut self, case: &str) {
        let (choice, threads) = (self.random.below(5), self.worlds[0].pool().threads());
        let (snapshots, kept) = &mut self.kept[self.random.below(3)];
        let checksum = self.worlds[0].checksum().unwrap();
        match (choice, &*kept) {
            (0 | 1, Some((pairs, then))) => {
                (0..2).for_each(|side| self.worlds[side].restore(&snapshots[side]).unwrap());
                assert_eq!(self.worlds[0].checksum().unwrap(), *then, "{case}: restored");
                self.pairs = pairs.clone();
            }
            (2, _) => {
                let (file, mut loaded) =
                    (self.worlds[0].save_to_bytes().unwrap(), new_world(&self.kinds, threads));
                loaded.load_from_bytes(&file).unwrap_or_else(|error| panic!("{case}: {error}"));
                let [mut first, mut second] = Default::default();
                self.worlds[0].snapshot(&mut first).unwrap();
                loaded.snapshot(&mut second).unwrap();
                assert_eq!(
                    loaded.checksum().unwrap(),
                    checksum,
                    "{case}: {:?}",
                    first.diff(&second)
                );
                match self.random.below(2) {
                    0 => self.worlds[0] = loaded,
                    _ => self.worlds[0].load_from_bytes(&file).unwrap(),
                }
            }
            _ => {
                (0..2).for_each(|side| self.worlds[side].snapshot(&mut snapshots[side]).unwrap());
                *kept = Some((self.pairs.clone(), checksum));
            }
        }
    }

    fn play(mut self, seed: u64, rounds: usize) {
        for round in 0..rounds {
            let case = format!("seed {seed}, round {round}");
            for _ in 0..6 {
                match self.random.below(2) {
                    0 => self.change_an_instance(),
                    _ => self.change_a_node(),
                }
                self.pairs.stop_orphans(&mut self.worlds, &self.kinds);
                assert_eq!(self.worlds[0].check_invariants(), Ok(()), "{case}");
            }
            if self.pairs.all.is_empty() {
                continue;
            }
            self.decorate(&case);
            self.travel(&case);
            assert_eq!(self.worlds[0].check_invariants(), Ok(()), "{case}");
            self.worlds.iter_mut().for_each(|world| world.animate(FRAME));
            self.pairs.assert_alike(&self.worlds, &case);
            if self.random.below(2) == 0 {
                self.worlds[0].set_animation_lod(
                    (self.random.below(2) == 0).then_some(AnimationLod::VISIBLE),
                );
                self.worlds.iter_mut().for_each(World::propagate);
                self.pairs.assert_alike(&self.worlds, &format!("{case}, propagated"));
            }
        }
    }
}

#[test]
fn instances_have_the_bits_of_plain_entities_through_edits_restores_and_loads() {
    (0..12).for_each(|seed| Run::new(seed, &[1, 2, 7, 19, 58, 400]).play(seed, 40));
}

#[test]
fn so_do_rigs_with_more_nodes_than_a_page_of_ids() {
    (0..3).for_each(|seed| Run::new(seed, &[5, 1025, 1100]).play(seed, 25));
}

#[test]
fn a_replay_gives_instances_the_ids_that_they_had() {
    for seed in 0..6 {
        let mut run = Run::new(seed, &[3, 40, 600]);
        (0..40).for_each(|_| run.change_an_instance());
        let (mut start, pairs, random) =
            ([Snapshot::new(), Snapshot::new()], run.pairs.clone(), run.random.clone());
        (0..2).for_each(|side| run.worlds[side].snapshot(&mut start[side]).unwrap());
        let outcomes = [false, true, false].map(|is_in_new_world| {
            if is_in_new_world {
                run.worlds[0] = new_world(&run.kinds, 1);
            }
            (0..2).for_each(|side| run.worlds[side].restore(&start[side]).unwrap());
            (run.pairs, run.random) = (pairs.clone(), random.clone());
            for _ in 0..60 {
                run.change_an_instance();
                run.change_a_node();
            }
            let ids: Vec<_> = run.pairs.all.iter().map(|pair| pair[0]).collect();
            (ids, run.worlds[0].checksum().unwrap())
        });
        assert!(outcomes[1] == outcomes[0] && outcomes[2] == outcomes[0], "seed {seed}");
    }
}

#[test]
fn stored_joints_have_the_bits_of_those_that_are_read_alone_under_overrides() {
    for (seed, level) in (0..).zip(SimdLevel::available()) {
        let (mut random, mut nodes) = (Random::new(seed), Vec::new());
        let kinds = [Kind::random(&mut random, 0, 45)];
        let mut world = new_world(&kinds, 2);
        world.set_simd(level).unwrap();
        world.spawn_batch(&kinds[0].rig, 150, &mut nodes).unwrap();
        for rig in nodes.chunks(45) {
            let clip = Playback::new(kinds[0].rig.clips()[random.below(CLIPS)]);
            world.play(rig[0], clip.looping(LoopMode::Cycle).phase(random.unit())).unwrap();
            let with = JointOverride::new().scale(random_vector(&mut random)).weight(0.5);
            (random.below(9) == 0)
                .then(|| world.override_joint(rig[random.below(45)], with).unwrap());
        }
        world.animate(FRAME);
        let alone: Vec<_> =
            nodes.iter().map(|&node| bits(world.world_transform(node).unwrap())).collect();
        world.set_animation_lod(None);
        world.propagate();
        assert!(
            nodes.iter().map(|&node| bits(world.stored_transform(node).unwrap())).eq(alone),
            "{level}"
        );
    }
}
