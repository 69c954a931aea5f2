//! Spawning and editing many at once, against doing so one at a time.

use tierra_core::{
    Commands, Entity, EntityError, Phase, Prefab, Query, Random, Time, Transform, World, describe,
    glam::Vec3,
};

use crate::common::*;

fn random_prefab(random: &mut Random) -> Prefab {
    let mut prefab = Prefab::new(random_transform(random));
    for node in 1..[1, 2, 30, 250][random.below(4)] {
        let local = if node % 2 == 0 { random_transform(random) } else { at(1.0, 0.0, 0.0) };
        prefab.add(random.below(node) as u32, local).unwrap();
    }
    let some = random.below(prefab.len()) as u32;
    prefab.set_name(some, "part").unwrap();
    prefab.set_visible(some, false).unwrap();
    prefab.insert(some, Score(5)).unwrap();
    prefab
}

#[track_caller]
fn assert_same([first, second]: &mut [World; 2]) {
    assert_eq!(first.checksum().unwrap(), second.checksum().unwrap());
    first.check_invariants().unwrap();
    first.propagate();
    first.check_invariants().unwrap();
    for entity in &second.query_all::<Entity>() {
        assert_eq!(
            first.stored_transform(entity).map(bits),
            second.world_transform(entity).ok().map(bits)
        );
        assert_eq!(first.is_visible(entity), second.is_visible(entity));
    }
}

#[test]
fn batches_make_the_world_that_single_edits_make() {
    for seed in 0..3 {
        let (mut worlds, mut random) = ([world_with(3), world_with(1)], Random::new(seed));
        worlds.iter_mut().for_each(|world| world.register_component(describe!(Score)).unwrap());
        let mut roots = Vec::new();
        for _ in 0..8 {
            let [batched, single] = &mut worlds;
            let (prefab, mut nodes) = (random_prefab(&mut random), Vec::new());
            batched.spawn_batch(&prefab, random.below(6000 / prefab.len()), &mut nodes).unwrap();
            for &root in nodes.iter().step_by(prefab.len()) {
                assert_eq!(single.spawn_prefab(&prefab, ()), Ok(root));
                roots.push(root);
            }

            // Of two parts of one type, the later counts.
            let bundle = |n: u64| {
                (
                    Score(n),
                    (n > 40 && !n.is_multiple_of(3)).then(|| at(n as f32, 0.0, 0.0)),
                    n.is_multiple_of(5).then_some(Score(1)),
                )
            };
            let count = random.below(3000) as u64;
            let spawned = batched.spawn_many((0..count).map(bundle)).unwrap();
            assert!(
                (0..count).map(|n| single.spawn(bundle(n)).unwrap()).eq(spawned.iter().copied())
            );
            nodes.extend(&spawned);
            roots.extend(spawned);

            let edits: Vec<_> = nodes
                .iter()
                .map(|_| (nodes[random.below(nodes.len())], random_transform(&mut random)))
                .collect();
            let listed: Vec<_> = edits.iter().map(|edit| edit.0).collect();
            batched
                .edit_transforms(&listed, |position, mut own| own.set(edits[position].1))
                .unwrap();
            edits
                .iter()
                .for_each(|&(entity, transform)| single.set_transform(entity, transform).unwrap());
            assert_same(&mut worlds);

            let dead: Vec<_> = roots.extract_if(.., |_| random.below(3) == 0).collect();
            worlds.iter_mut().for_each(|world| world.despawn_all(&dead).unwrap());
        }
    }
}

#[test]
fn transforms_that_parallel_commands_set_arrive_in_order_and_each_refusal_is_reported() {
    let mut world = world_with(3);
    let all = world.spawn_many((0..5000).map(Score)).unwrap();
    let (shared, dead) = (all[0], world.spawn(()).unwrap());
    world.despawn(dead).unwrap();
    let scatter =
        move |mut scores: Query<(Entity, &Score)>, time: &Time, mut commands: Commands| {
            scores.par_for_each_with(&mut commands, |(entity, &Score(n)), commands| {
                for target in [entity, shared] {
                    commands.set_transform(target, at(n as f32, time.step() as f32, 0.0));
                }
                match (time.step(), n) {
                    (1, 2000) => commands.set_transform(dead, Transform::IDENTITY),
                    (1, 3000) => commands.set_transform(entity, at(f32::NAN, 0.0, 0.0)),
                    (2, 2000) => commands.insert(entity, Flag),
                    _ => {}
                }
            });
        };
    world.add_system(Phase::Update, scatter).unwrap();
    for (step, refused) in [0, 2, 0].into_iter().enumerate() {
        assert_eq!(world.frame(FRAME).refused.len(), refused);
        let expected =
            (0..5000).map(|n| Vec3::new(if n == 0 { 4999.0 } else { n as f32 }, step as f32, 0.0));
        assert!(all.iter().map(|&entity| position(&world, entity)).eq(expected), "step {step}");
    }
}

#[test]
fn a_list_with_a_dead_entity_edits_none_and_a_bad_value_is_reported() {
    let mut world = world_with(2);
    let all = world.spawn_many(vec![Transform::IDENTITY; 10_000]).unwrap();
    world.despawn_all(&[all[9000], all[5000]]).unwrap();
    let refused = world.edit_transforms(&all, |_, mut own| own.translate(Vec3::X));
    assert_eq!(
        (refused, position(&world, all[0])),
        (Err(EntityError::Despawned(all[5000])), Vec3::ZERO)
    );

    world.edit_transforms(&all[..2], |i, mut own| own.translate([Vec3::NAN, Vec3::X][i])).unwrap();
    assert_eq!([all[0], all[1]].map(|entity| position(&world, entity)), [Vec3::ZERO, Vec3::X]);
    assert_eq!(
        world.frame(FRAME).check().unwrap_err().cause(),
        Some(&EntityError::NotFinite(Some(all[0])))
    );
}
