//! Runs of one kind of command are applied together. Each is compared with the same edits as closures, which
//! are applied one by one.

use tierra_core::{
    Added, Changed, Commands, Entity, EntityError, Phase, Query, Random, Removed, Time, describe,
};

use crate::common::*;

#[derive(Clone, Copy, Debug)]
enum Edit {
    Spawn,
    Insert,
    InsertEither,
    InsertOnOne,
    Remove,
}

const EDITS: [Edit; 5] =
    [Edit::Spawn, Edit::Insert, Edit::InsertEither, Edit::InsertOnOne, Edit::Remove];

fn ask(
    edit: Edit,
    (entity, first): (Entity, Entity),
    n: u64,
    singly: bool,
    commands: &mut Commands<'_>,
) {
    let mut insert = |entity, bundle: (Option<Score>, Option<Flag>, Option<Score>)| match singly {
        true => commands.run(move |world| world.insert(entity, bundle)),
        false => commands.insert(entity, bundle),
    };
    let either = (
        (n.is_multiple_of(3)).then_some(Score(n)),
        (n.is_multiple_of(5)).then_some(Flag),
        (n.is_multiple_of(2)).then_some(Score(1)),
    );
    match edit {
        Edit::Insert => insert(entity, (Some(Score(n)), Some(Flag), None)),
        Edit::InsertEither => insert(entity, either),
        Edit::InsertOnOne => insert(first, either),
        Edit::Remove if singly => commands.run(move |world| world.remove::<Flag>(entity)),
        Edit::Remove => commands.remove::<Flag>(entity),
        Edit::Spawn => {
            commands.spawn((at((n % 100) as f32, 0.0, 0.0), Score(n), either.1));
            if singly {
                commands.run(|_| Ok::<(), EntityError>(()));
            }
        }
    }
}

/// The checksum after each step, and what a system was told of.
fn run(seed: u64, threads: usize, singly: bool) -> (Vec<u64>, Vec<[Vec<Entity>; 3]>) {
    let (mut world, news) = (world_with(threads), Log::new());
    world.register_component(describe!(Score)).unwrap();
    world.register_component(describe!(Flag)).unwrap();
    let first = world.spawn_many((0..20_000).map(Score)).unwrap()[0];
    let edit = move |mut all: Query<(Entity, &Score)>, time: &Time, mut commands: Commands| {
        let random = Random::new(seed).fork(time.step());
        let (edit, one_in) =
            (EDITS[time.step() as usize % EDITS.len()], [1, 2, 9, 400][random.fork(0).below(4)]);
        all.par_for_each_with(&mut commands, |(entity, _), commands| {
            let mut random = random.fork(entity.to_bits());
            if random.below(one_in) == 0 {
                ask(edit, (entity, first), random.next_u64(), singly, commands);
            }
        });
    };
    let log = news.share();
    let listen = move |changed: Query<Entity, Changed<Score>>,
                       added: Query<Entity, Added<Flag>>,
                       lost: Removed<Flag>| {
        log.push([changed.iter().collect(), added.iter().collect(), lost.to_vec()]);
    };
    world.add_system(Phase::Update, edit).unwrap();
    world.add_system(Phase::AfterStep, listen).unwrap();
    if seed.is_multiple_of(2) {
        // Asking for slices has the values packed.
        let pack = |mut both: Query<(&Score, &Flag)>| both.for_each_slice(|_| ());
        world.add_system(Phase::AfterStep, pack).unwrap();
    }
    let step = |step| {
        world.frame(FRAME).check().unwrap();
        world.check_invariants().unwrap();
        let dead = Vec::from_iter(world.query_all::<Entity>().iter().skip(1 + step).step_by(7));
        world.despawn_all(&dead).unwrap();
        world.checksum().unwrap()
    };
    ((0..2 * EDITS.len()).map(step).collect(), news.take())
}

#[test]
fn commands_that_go_together_do_what_they_do_one_by_one() {
    for seed in 0..2 {
        assert!(run(seed, 3, false) == run(seed, 1, true), "seed {seed}");
    }
}

#[test]
fn a_mistake_among_many_commands_is_reported_and_the_rest_go_ahead() {
    let mut world = world_with(2);
    let all = world.spawn_many((0..500).map(Score)).unwrap();
    world.despawn(all[7]).unwrap();
    let listed = all.clone();
    let edit = move |mut commands: Commands| {
        listed.iter().for_each(|&entity| commands.insert(entity, Flag));
        listed.iter().for_each(|&entity| commands.remove::<Score>(entity));
        commands.spawn_many((0..100).map(|n| at(if n == 50 { f32::NAN } else { 0.0 }, 0.0, 0.0)));
    };
    world.add_system(Phase::Update, edit).unwrap();
    let refused = world.frame(FRAME).refused;
    let causes = Vec::from_iter(refused.iter().map(|it| *it.cause::<EntityError>().unwrap()));
    let dead = EntityError::Despawned(all[7]);
    assert_eq!(causes, [dead, dead, EntityError::NotFinite(None)]);
    let counts =
        [world.query_all::<&Flag>().count(), world.query_all::<&Score>().count(), world.len()];
    assert_eq!(counts, [499, 0, 598]);
}
