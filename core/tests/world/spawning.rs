//! Spawning with components, and the short forms of queries.

use tierra_core::{
    Commands, Entity, EntityError, Phase, Prefab, QueryError, Transform, With, World,
};

use crate::common::*;

#[test]
fn a_bundle_gives_what_a_spawn_and_inserts_do() {
    let mut prefab = Prefab::new(at(0.0, 5.0, 0.0));
    prefab.insert(Prefab::ROOT, Score(1)).unwrap();
    let mut world = World::new();
    let root = world.spawn((Score(1), (at(1.0, 0.0, 0.0), Score(2)), None::<Flag>)).unwrap();
    let child = world.spawn_child(root, Some(Flag)).unwrap();
    let instance = world.spawn_prefab(&prefab, Score(3)).unwrap();
    assert_eq!((world.get(root), world.get::<Flag>(root)), (Some(&Score(2)), None));
    assert_eq!(world.get(child), Some(&Flag));
    assert_near(position(&world, child), [1.0, 0.0, 0.0]);
    assert_eq!(world.get(instance), Some(&Score(3)));
    assert_near(position(&world, instance), [0.0, 5.0, 0.0]);

    world.insert(instance, (at(2.0, 0.0, 0.0), Flag)).unwrap();
    assert_eq!(world.get(instance), Some(&Flag));
    assert_near(position(&world, instance), [2.0, 0.0, 0.0]);
}

#[test]
fn a_refused_bundle_leaves_nothing() {
    let (mut world, broken) = (World::new(), at(f32::NAN, 0.0, 0.0));
    let entity = world.spawn(()).unwrap();
    assert!(world.spawn((Flag, broken)).is_err());
    assert!(world.insert(entity, (Flag, broken)).is_err());
    assert!(world.spawn_many([(Flag, Transform::IDENTITY), (Flag, broken)]).is_err());
    let endless = world.spawn_many(std::iter::repeat(Flag));
    assert!(matches!(endless, Err(EntityError::TooMany(_))));
    assert_eq!((world.len(), world.query_all::<&Flag>().count()), (1, 0));
}

#[test]
fn many_are_spawned_in_order_by_the_world_and_by_commands() {
    let row = |from: u64| (from..from + 9000).map(|n| (at(n as f32, 0.0, 0.0), Score(n)));
    let mut world = World::new();
    let ids = world.spawn_many(row(0)).unwrap();
    assert!(ids.iter().map(|&id| world.get::<Score>(id).unwrap().0).eq(0..9000));
    let more = move |mut commands: Commands| commands.spawn_many(row(9000));
    world.add_system(Phase::Update, more).unwrap();
    world.frame(FRAME).check().unwrap();

    let all = world.query_all::<(&Transform, &Score)>();
    assert_eq!(all.count(), 18000);
    for (n, (transform, score)) in (0..).zip(&all) {
        assert_eq!((transform.translation.x, score.0), (n as f32, n));
    }
}

#[test]
fn single_wants_exactly_one_match() {
    let mut world = World::new();
    assert_eq!(world.query_all::<&Score>().single(), Err(QueryError::NoMatch("&Score")));
    let flagged = world.spawn((Score(1), Flag)).unwrap();
    world.spawn(Score(2)).unwrap();
    assert_eq!(world.query_all::<&Score>().single(), Err(QueryError::ManyMatches("&Score")));
    assert_eq!(world.query::<Entity, With<Flag>>().unwrap().single(), Ok(flagged));

    world.query_mut::<&mut Score, With<Flag>>().unwrap().single_mut().unwrap().0 = 5;
    for mut score in &mut world.query_all_mut::<&mut Score>().unwrap() {
        score.0 *= 10;
    }
    assert!(world.query_all::<&Score>().into_iter().eq(&[Score(50), Score(20)]));
}
