//! Components as slices, whose order depends on history, against a plain map.

use std::{
    collections::BTreeMap,
    sync::atomic::{AtomicUsize, Ordering::Relaxed},
};

use serde::{Deserialize, Serialize};
use tierra_core::{
    Changed, Component, Entity, Phase, Query, Random, Snapshot, With, Without, World, describe,
    drawing::Drawn,
};

use crate::common::*;

/// It owns memory, so a value that was lent twice or lost would show.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Gain(Box<u64>);

impl Component for Gain {}

type Parts = (Option<u64>, Option<u64>, bool);

fn registered(threads: usize) -> World {
    let mut world = world_with(threads);
    world.register_component(describe!(Score)).unwrap();
    world.register_component(describe!(Gain)).unwrap();
    world.register_component(describe!(Flag)).unwrap();
    world
}

fn random_parts(random: &mut Random) -> Parts {
    let [score, gain] =
        [4, 2].map(|odds| (random.below(odds) > 0).then(|| random.below(1000) as u64));
    (score, gain, random.below(3) == 0)
}

fn edit(world: &mut World, plain: &mut BTreeMap<Entity, Parts>, random: &mut Random) {
    let born: Vec<_> = (0..[0, 5, 1500][random.below(3)]).map(|_| random_parts(random)).collect();
    let bundle = |&(score, gain, flag): &Parts| {
        (score.map(Score), gain.map(|it| Gain(it.into())), flag.then_some(Flag))
    };
    plain.extend(world.spawn_many(born.iter().map(bundle)).unwrap().into_iter().zip(born));
    let odds = [3, 30, 3000][random.below(3)];
    let chosen: Vec<Entity> = plain.keys().copied().filter(|_| random.below(odds) == 0).collect();
    for entity in chosen {
        let (score, gain, flag) = plain.get_mut(&entity).unwrap();
        match random.below(7) {
            0 => assert_eq!(world.remove(entity), Ok(score.take().map(Score))),
            1 => assert_eq!(world.remove::<Gain>(entity).unwrap().map(|it| *it.0), gain.take()),
            2 => assert_eq!(world.remove::<Flag>(entity).unwrap().is_some(), std::mem::take(flag)),
            3 => world
                .insert(entity, (Score(*score.insert(7)), Gain((*gain.insert(8)).into())))
                .unwrap(),
            4 => {
                world.remove::<Flag>(entity).unwrap();
                world.insert(entity, Flag).unwrap();
                *flag = true;
            }
            _ => world.despawn(plain.remove_entry(&entity).unwrap().0).unwrap(),
        }
    }
}

fn earn((scores, gains): (&mut [Score], &[Gain])) {
    assert_eq!(scores.len(), gains.len());
    scores.iter_mut().zip(gains).for_each(|(score, gain)| score.0 += *gain.0);
}

#[test]
fn slices_agree_with_a_plain_map_under_random_edits_and_rollbacks() {
    for seed in 0..4 {
        let (mut world, mut random) = (registered(3), Random::new(seed));
        let (mut plain, mut kept) = (BTreeMap::new(), None);
        for round in 0..25 {
            let earlier: Vec<Entity> = plain.keys().copied().collect();
            edit(&mut world, &mut plain, &mut random);
            match (random.below(5), &kept) {
                (0, _) => {
                    let mut snapshot = Snapshot::default();
                    world.snapshot(&mut snapshot).unwrap();
                    kept = Some((snapshot, plain.clone(), world.checksum().unwrap()));
                }
                (1, Some((snapshot, then, checksum))) => {
                    world.restore(snapshot).unwrap();
                    assert_eq!(world.checksum().unwrap(), *checksum);
                    plain.clone_from(then);
                }
                _ => {}
            }
            // Nothing has packed the edits yet.
            let total = AtomicUsize::new(0);
            let count = |gains: &[Gain]| _ = total.fetch_add(gains.len(), Relaxed);
            world.query::<&Gain, With<Score>>().unwrap().for_each_slice(count);
            assert_eq!(
                total.into_inner(),
                plain.values().filter(|it| it.0.and(it.1).is_some()).count()
            );

            world.query_all_mut::<(&mut Score, &Gain)>().unwrap().par_for_each_slice(earn);
            if round > 8 {
                world
                    .query_mut::<(&mut Score, &Gain), Without<Flag>>()
                    .unwrap()
                    .for_each_slice(earn);
            }
            world
                .query_mut::<&mut Gain, With<Flag>>()
                .unwrap()
                .par_for_each(|mut gain| *gain.0 += 1);
            for (score, gain, flag) in plain.values_mut() {
                let times = if round > 8 && !*flag { 2 } else { 1 };
                *score = score.map(|score| score + times * gain.unwrap_or(0));
                *gain = gain.map(|gain| gain + u64::from(*flag));
            }
            let all = world.query_all::<(Entity, Option<&Score>, Option<&Gain>, Option<&Flag>)>();
            let got = all.iter().map(|(id, score, gain, flag)| {
                (id, (score.map(|it| it.0), gain.map(|it| *it.0), flag.is_some()))
            });
            assert!(got.eq(plain.clone()), "seed {seed}, round {round}");
            // Some of the earlier ones are dead, and others have their indices.
            let unflagged = world.query::<(&Score, &Gain), Without<Flag>>().unwrap();
            for &id in earlier.iter().chain(plain.keys()) {
                let wanted = plain.get(&id).filter(|it| !it.2).and_then(|it| it.0.zip(it.1));
                assert_eq!(unflagged.get(id).map(|(score, gain)| (score.0, *gain.0)), wanted);
            }
        }
    }
}

#[test]
fn a_join_is_one_slice_however_its_entities_have_come_and_gone() {
    let (mut world, mut random, mut plain) = (registered(1), Random::new(9), BTreeMap::new());
    for round in 0..20 {
        edit(&mut world, &mut plain, &mut random);
        let calls = AtomicUsize::new(0);
        world
            .query_all_mut::<(&mut Score, &Gain)>()
            .unwrap()
            .for_each_slice(|_| _ = calls.fetch_add(1, Relaxed));
        assert!(round < 10 || calls.into_inner() == 1, "round {round}");
    }
}

#[test]
fn what_slices_write_is_a_change_to_systems_checksums_and_renderers() {
    let run = |by_slices: bool| {
        let (mut world, log) = (registered(2), Log::new());
        let write = move |mut earners: Query<(&mut Score, &Gain)>| match by_slices {
            true => earners.for_each_slice(earn),
            false => earners.for_each(|(mut score, gain)| score.0 += *gain.0),
        };
        let seen = log.share();
        let watch = move |changed: Query<Entity, Changed<Score>>| {
            seen.push(changed.iter().collect::<Vec<_>>())
        };
        world.add_system(Phase::Update, write).unwrap();
        world.add_system(Phase::BeforeStep, watch).unwrap();
        let (mut random, mut plain, mut sums) = (Random::new(3), BTreeMap::new(), Vec::new());
        for _ in 0..12 {
            edit(&mut world, &mut plain, &mut random);
            let revision = |world: &World| {
                Drawn::of(world).chunks::<Score>().next().map(|chunk| chunk.revision())
            };
            let before = revision(&world);
            world.step();
            assert!(before.is_none() || revision(&world) != before);
            world
                .query_all::<(Entity, &Score)>()
                .iter()
                .for_each(|(id, score)| plain.get_mut(&id).unwrap().0 = Some(score.0));
            sums.extend((random.below(2) == 0).then(|| world.checksum().unwrap()));
        }
        (log.take(), sums)
    };
    assert!(run(true) == run(false));
}

#[test]
fn slices_in_a_step_leave_out_cosmetic_entities() {
    let mut world = registered(1);
    let bundle = || (Score(0), Gain(1.into()));
    let entities = [world.spawn(bundle()).unwrap(), world.spawn_cosmetic(None, bundle()).unwrap()];
    for phase in [Phase::Update, Phase::BeforeRender] {
        world
            .add_system(phase, |mut all: Query<(&mut Score, &Gain)>| all.for_each_slice(earn))
            .unwrap();
    }
    (0..3).for_each(|_| world.frame(FRAME).check().unwrap());
    assert_eq!(entities.map(|entity| world.get::<Score>(entity).unwrap().0), [6, 3]);
}
