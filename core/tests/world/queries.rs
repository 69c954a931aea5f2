use std::collections::BTreeMap;

use tierra_core::{
    Changed, Child, Entity, EntityError, Parent, Phase, Query, QueryError, Random, Transform, With,
    Without, World, WorldTransform, glam::Vec3,
};

use crate::common::*;

#[test]
fn queries_agree_with_a_plain_map_under_random_edits() {
    for seed in 0..4 {
        let (mut world, mut random) = (world_with(3), Random::new(seed));
        let mut plain = BTreeMap::<Entity, (Option<u64>, bool)>::new();
        for round in 0..12 {
            // Long runs of like entities, and scattered edits.
            let (scored, flagged) = (random.below(3) > 0, random.below(2) > 0);
            for _ in 0..random.below(900) {
                let entity = world.spawn(Transform::IDENTITY).unwrap();
                scored.then(|| world.insert(entity, Score(round)).unwrap());
                flagged.then(|| world.insert(entity, Flag).unwrap());
                plain.insert(entity, (scored.then_some(round), flagged));
            }
            let entities: Vec<Entity> =
                plain.keys().copied().filter(|_| random.below(20) == 0).collect();
            for entity in entities {
                let (score, flag) = plain.get_mut(&entity).unwrap();
                match random.below(4) {
                    0 => assert_eq!(world.remove(entity), Ok(score.take().map(Score))),
                    1 => world.insert(entity, Score(*score.insert(99))).unwrap(),
                    2 => assert_eq!(
                        world.remove::<Flag>(entity).unwrap().is_some(),
                        std::mem::take(flag)
                    ),
                    _ => world.despawn(plain.remove_entry(&entity).unwrap().0).unwrap(),
                }
            }

            let mut flagged =
                world.query_mut::<(Entity, Option<&mut Score>), With<Flag>>().unwrap();
            flagged.par_for_each(|(entity, score)| {
                score.into_iter().for_each(|mut s| s.0 += u64::from(entity.index()))
            });
            let mut others = world.query_mut::<&mut Score, Without<Flag>>().unwrap();
            for mut score in others.iter_mut() {
                score.0 *= 3;
            }
            for (entity, (score, flag)) in &mut plain {
                *score = score
                    .map(|score| if *flag { score + u64::from(entity.index()) } else { score * 3 });
            }

            let all = world.query::<(Entity, Option<&Score>, Option<&Flag>), ()>().unwrap();
            let got = all
                .iter()
                .map(|(entity, score, flag)| (entity, (score.map(|s| s.0), flag.is_some())));
            assert!(got.eq(plain.clone()), "seed {seed}, round {round}");
            let both = world.query::<(&Score, &Flag), ()>().unwrap();
            let expected = |&(score, flag): &(Option<u64>, bool)| score.filter(|_| flag);
            assert!(
                plain.iter().all(|(&e, parts)| both.get(e).map(|item| item.0.0) == expected(parts))
            );
            assert_eq!(both.count(), plain.values().filter_map(expected).count());
            // Begun one at a time, and finished by a fold.
            let mut rest = both.iter().map(|item| item.0.0);
            assert_eq!(
                rest.next().unwrap_or(0) + rest.sum::<u64>(),
                plain.values().filter_map(expected).sum()
            );
        }
    }
}

#[test]
fn parent_and_child_are_on_exactly_the_linked_entities_and_agree() {
    let (mut world, mut nodes) = (World::new(), Vec::new());
    world.spawn_batch(&tree(7, 3), 1, &mut nodes).unwrap();
    world.despawn(nodes[2]).unwrap();
    let parents = world.query::<(Entity, &Parent), ()>().unwrap();
    let down: Vec<_> = parents
        .iter()
        .flat_map(|(parent, children)| children.iter().map(move |c| (c, parent)))
        .collect();
    let children = world.query::<(Entity, &Child), ()>().unwrap();
    assert!(children.iter().map(|(entity, child)| (entity, child.parent)).eq(down));
    assert_eq!((parents.count(), children.count()), (2, 5));
    assert!(
        world
            .query::<Entity, (With<Child>, Without<Parent>)>()
            .unwrap()
            .iter()
            .eq(nodes[3..].iter().copied())
    );
}

#[test]
fn a_parallel_query_moves_every_transform() {
    let (mut world, mut nodes) = (world_with(4), Vec::new());
    world.spawn_batch(&tree(2, 1), 20_000, &mut nodes).unwrap();
    world.propagate();
    let mut roots = world.query_mut::<(Entity, &mut Transform), Without<Child>>().unwrap();
    roots.par_for_each(|(entity, mut transform)| {
        transform.translate(Vec3::Z * entity.index() as f32)
    });
    world.propagate();
    assert!(nodes.chunks(2).all(
        |pair| world.stored_transform(pair[1]).unwrap().translation.z == pair[0].index() as f32
    ));
}

#[test]
fn a_write_that_is_not_finite_is_refused_and_reported() {
    let mut world = World::new();
    let entity = world.spawn(at(1.0, 0.0, 0.0)).unwrap();
    fn explode(mut all: Query<&mut Transform>) {
        all.par_for_each(|mut transform| transform.translate(Vec3::NAN));
    }
    world.add_system(Phase::Update, explode).unwrap();
    let refusal = world.frame(FRAME).check().unwrap_err();
    assert_eq!(
        (refusal.asker(), refusal.cause()),
        ("explode", Some(&EntityError::NotFinite(Some(entity))))
    );
    assert_eq!(world.transform(entity), Ok(at(1.0, 0.0, 0.0)));
}

#[test]
fn a_system_that_writes_transforms_reads_world_transforms_from_its_start() {
    let (mut world, mut nodes) = (World::new(), Vec::new());
    world.spawn_batch(&tree(2, 1), 1, &mut nodes).unwrap();
    let log = Log::new();
    let (during, after) = (log.share(), log.share());
    let both = move |mut all: Query<(&mut Transform, &WorldTransform)>| {
        for (mut local, world) in all.iter_mut() {
            local.translate(Vec3::Z);
            during.push(world.translation.z);
        }
    };
    let reader = move |all: Query<&WorldTransform>| {
        all.iter().for_each(|world| after.push(world.translation.z))
    };
    world.add_system(Phase::Update, both).unwrap();
    world.add_system(Phase::Update, reader).unwrap();
    world.frame(FRAME).check().unwrap();
    assert_eq!(log.take(), [0.0, 0.0, 1.0, 2.0]);
}

#[test]
fn each_system_sees_each_change_of_others_once() {
    let mut world = World::new();
    let [a, b, c] = [0; 3].map(|_| world.spawn(Transform::IDENTITY).unwrap());
    [a, b].into_iter().for_each(|entity| world.insert(entity, Score(0)).unwrap());
    let (scores, moves) = (Log::new(), Log::new());
    let (scored, moved) = (scores.share(), moves.share());
    let raise_fives =
        |mut all: Query<&mut Score>| all.iter_mut().filter(|s| s.0 == 5).for_each(|mut s| s.0 = 6);
    let watch = move |mut changed: Query<(Entity, &mut Score), Changed<Score>>,
                      movers: Query<Entity, Changed<Transform>>| {
        for (entity, mut score) in changed.iter_mut() {
            score.0 += 1;
            scored.push(entity);
        }
        movers.iter().for_each(|entity| moved.push(entity));
    };
    world.add_system(Phase::Update, raise_fives).unwrap();
    world.add_system(Phase::Update, watch).unwrap();
    let frame = |world: &mut World| {
        world.frame(FRAME).check().map(|()| (scores.take(), moves.take())).unwrap()
    };

    assert_eq!(frame(&mut world), (vec![a, b], vec![a, b, c]));
    assert_eq!(frame(&mut world), (vec![], vec![]));
    world.insert(b, Score(4)).unwrap();
    world.insert(c, Score(0)).unwrap();
    world.remove::<Score>(c).unwrap();
    world.set_scale(c, Vec3::ONE).unwrap();
    assert_eq!(frame(&mut world), (vec![b], vec![c]));
    assert_eq!(frame(&mut world), (vec![b], vec![]), "the first system wrote it");
    assert_eq!(frame(&mut world), (vec![], vec![]));
}

#[test]
fn an_impossible_query_is_an_error() {
    let mut world = World::new();
    let entity = world.spawn(Transform::IDENTITY).unwrap();
    world.insert(entity, Score(0)).unwrap();
    assert_eq!(
        world.query_mut::<(&mut Score, &Score), ()>().err(),
        Some(QueryError::Aliased("Score"))
    );
    assert_eq!(
        world.query::<Entity, Changed<Score>>().err(),
        Some(QueryError::ChangedOutsideSystem)
    );
}

#[test]
fn an_iterator_that_writes_can_go_to_another_thread() {
    let mut world = World::new();
    let entity = world.spawn(Score(1)).unwrap();
    let scores = world.query_all_mut::<&mut Score>().unwrap().into_iter();
    std::thread::scope(|scope| _ = scope.spawn(|| scores.for_each(|mut score| score.0 += 1)));
    assert_eq!(world.get(entity), Some(&Score(2)));
}
