//! A cosmetic child, or an unsaved component, goes only when its entity's death is final.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use tierra_core::{
    Camera, Component, Entity, Keep, Phase, Playback, Random, Snapshot, Timing, Transform, Tween,
    WillDespawn, World, describe,
};

use crate::common::{FRAME, Flag, Score, assert_near, at, position};

/// Unsaved. The test counts how many there are.
struct Handle(#[allow(dead_code)] Arc<()>);

impl Component for Handle {}

#[derive(Clone, Serialize, Deserialize)]
struct Bullet;

impl Component for Bullet {}

/// What the next step does.
#[derive(Clone, Copy, Default)]
enum Order {
    #[default]
    Wait,
    Unit(u64),
    Bullet,
    Kill(u64),
}

fn unit(world: &World, number: u64) -> Option<Entity> {
    let units = world.query::<(Entity, &Score), ()>().unwrap();
    units.iter().find(|(_, score)| score.0 == number).map(|(entity, _)| entity)
}

fn game() -> World {
    let mut world = World::new();
    world.set_timing(Timing::lockstep(FRAME)).unwrap();
    world.register_component(describe!(Score { 0 })).unwrap();
    world.register_component(describe!(Flag)).unwrap();
    world.register_component(describe!(Bullet)).unwrap();
    world.register_unsaved::<Handle>();
    let obey = |world: &mut World| match *world.resource::<Order>().unwrap() {
        Order::Wait => {}
        Order::Unit(number) => {
            let unit = world.spawn(at(number as f32, 0.0, 0.0)).unwrap();
            world.insert(unit, Score(number)).unwrap();
        }
        Order::Bullet => {
            let bullet = world.spawn(Transform::IDENTITY).unwrap();
            world.insert(bullet, Bullet).unwrap();
        }
        Order::Kill(number) => _ = unit(world, number).map(|unit| world.despawn(unit).unwrap()),
    };
    world.add_system(Phase::Update, obey).unwrap();
    world
}

fn run(world: &mut World, orders: &[Order]) {
    for &order in orders {
        world.insert_resource(order);
        world.step();
    }
}

fn taken(world: &mut World) -> Snapshot {
    let mut snapshot = Snapshot::new();
    world.snapshot(&mut snapshot).unwrap();
    snapshot
}

/// Gives a unit a bar with a camera beneath it.
fn decorate(world: &mut World, unit: Entity) -> [Entity; 2] {
    let bar = world.spawn_cosmetic(Some(unit), at(0.0, 2.0, 0.0)).unwrap();
    let camera = world.spawn_child(bar, at(0.0, 0.0, 5.0)).unwrap();
    world.insert(camera, Camera::default()).unwrap();
    world.set_name(camera, "camera").unwrap();
    [bar, camera]
}

#[track_caller]
fn assert_decorated(world: &World, unit: Entity, [bar, camera]: [Entity; 2]) {
    assert!(world.descendants(unit).eq([bar, camera]) && world.is_drawn(camera));
    assert!(world.get::<Camera>(camera).is_some() && world.name(camera) == Some("camera"));
    assert_near(position(world, camera) - position(world, unit), [0.0, 2.0, 5.0]);
}

#[test]
fn a_unit_that_a_rollback_revives_has_all_that_it_had() {
    for confirms in [false, true] {
        let (mut world, handle) = (game(), Arc::new(()));
        run(&mut world, &[Order::Unit(7)]);
        confirms.then(|| world.confirm(1));
        let (unit, saved) = (unit(&world, 7).unwrap(), taken(&mut world));
        let [bar, camera] = decorate(&mut world, unit);
        world.insert(unit, Handle(handle.clone())).unwrap();
        world.play(bar, Playback::from(Tween::new("Transform.scale.x", 2.0, 1.0))).unwrap();

        run(&mut world, &[Order::Kill(7), Order::Wait]);
        // The camera works, where it was, for as long as the death is only a guess.
        assert!(world.contains(camera) == confirms && !world.is_drawn(bar));
        confirms.then(|| assert_near(position(&world, camera), [7.0, 2.0, 5.0]));
        let spark = world.spawn_cosmetic(None, Transform::IDENTITY).unwrap();

        world.restore(&saved).unwrap();
        assert_decorated(&world, unit, [bar, camera]);
        assert!(world.get::<Handle>(unit).is_some() && world.contains(spark) && world.len() == 4);
        (0..70).for_each(|_| world.frame(FRAME).check().unwrap());
        assert_eq!(world.transform(bar).unwrap().scale.x, 2.0);
    }
}

#[test]
fn a_unit_that_a_replay_spawns_again_keeps_its_children_and_another_thing_does_not_get_them() {
    for (confirms, again) in [false, true].into_iter().flat_map(|c| [(c, true), (c, false)]) {
        let mut world = game();
        confirms.then(|| world.confirm(0));
        let (saved, mut orders) = (taken(&mut world), [Order::Wait; 8]);
        orders[5] = Order::Unit(1);
        run(&mut world, &orders);
        let unit = unit(&world, 1).unwrap();
        let children = decorate(&mut world, unit);

        world.restore(&saved).unwrap();
        orders[5] = if again { Order::Unit(1) } else { Order::Bullet };
        run(&mut world, &orders);
        world.confirm(8);
        assert!(world.contains(unit));
        match again {
            true => assert_decorated(&world, unit, children),
            false => assert_eq!(world.len(), 1),
        }
    }
}

#[test]
fn a_child_that_the_replay_makes_again_is_not_doubled() {
    for confirms in [false, true] {
        let mut world = game();
        confirms.then(|| world.confirm(0));
        let adorn = |world: &mut World| {
            if let Order::Unit(number) = *world.resource().unwrap() {
                decorate(world, unit(world, number).unwrap());
            }
        };
        world.add_system(Phase::AfterStep, adorn).unwrap();
        let saved = taken(&mut world);
        for _ in 0..3 {
            world.restore(&saved).unwrap();
            run(&mut world, &[Order::Unit(1), Order::Wait]);
            assert_eq!(world.len(), 3);
        }
    }
}

#[test]
fn a_confirmed_death_takes_the_children_and_announces_them_once() {
    let mut world = game();
    run(&mut world, &[Order::Unit(1)]);
    world.confirm(1);
    let (unit, deaths) = (unit(&world, 1).unwrap(), world.subscribe_confirmed::<WillDespawn>());
    let ([bar, camera], saved) = (decorate(&mut world, unit), taken(&mut world));
    for _ in 0..2 {
        world.restore(&saved).unwrap();
        run(&mut world, &[Order::Kill(1)]);
        world.confirm(1);
        assert!(world.contains(camera));
    }
    world.confirm(2);
    assert!(world.is_empty());
    assert!(world.receive(&deaths).map(|sent| sent.event.0).eq([unit, bar, camera]));
}

#[test]
fn a_child_that_the_game_despawns_or_moves_away_stays_so() {
    let mut world = game();
    run(&mut world, &[Order::Unit(1)]);
    let (unit, saved) = (unit(&world, 1).unwrap(), taken(&mut world));
    let [bar, camera] = decorate(&mut world, unit);
    world.detach(camera, Keep::World).unwrap();
    world.despawn_all(&[unit, bar]).unwrap();
    world.restore(&saved).unwrap();
    assert!(!world.contains(bar) && world.parent(camera).is_none() && world.len() == 2);
}

#[test]
fn nothing_is_kept_for_the_dead_whom_no_snapshot_can_bring_back() {
    let (mut world, handle) = (game(), Arc::new(()));
    let (_level_start, mut ring) = (taken(&mut world), [(); 4].map(|()| Snapshot::new()));
    let mut highest = 0;
    for number in 0..500 {
        run(&mut world, &[Order::Unit(number)]);
        let unit = unit(&world, number).unwrap();
        world.insert(unit, Handle(handle.clone())).unwrap();
        highest = highest.max(decorate(&mut world, unit)[1].index());
        world.snapshot(&mut ring[number as usize % 4]).unwrap();
        run(&mut world, &[Order::Kill(number)]);
    }
    assert!(Arc::strong_count(&handle) < 25 && highest < 1024 + 50);
}

#[test]
fn a_load_leaves_attachments_only_on_what_is_known_to_be_the_same_entity() {
    let saved_by_another = |name: Option<&str>| {
        let mut world = game();
        run(&mut world, &[Order::Unit(2)]);
        name.map(|name| world.set_name(unit(&world, 2).unwrap(), name));
        world.save_to_bytes().unwrap()
    };
    let cases = [
        (Some("goblin"), Some(saved_by_another(Some("chest"))), false),
        (None, Some(saved_by_another(None)), false),
        (Some("hero"), Some(saved_by_another(Some("hero"))), true),
        (None, None, true),
    ];
    for (name, file, is_same) in cases {
        let mut world = game();
        run(&mut world, &[Order::Unit(1)]);
        let unit = unit(&world, 1).unwrap();
        name.map(|name| world.set_name(unit, name));
        let file = file.unwrap_or_else(|| world.save_to_bytes().unwrap());
        let children = decorate(&mut world, unit);
        world.insert(unit, Handle(Arc::new(()))).unwrap();
        world.load_from_bytes(&file).unwrap();
        assert_eq!(world.get::<Handle>(unit).is_some(), is_same, "{name:?}");
        match is_same {
            true => assert_decorated(&world, unit, children),
            false => assert_eq!(world.len(), 1, "{name:?}"),
        }
    }
}

/// Each unit gets its children once. A run with none must have the same checksums, and a unit that no
/// load has touched must still have the children that it was given.
#[test]
fn random_rollbacks_restores_and_loads_lose_no_child_and_change_no_checksum() {
    for seed in 0..24 {
        let (mut random, confirms) = (Random::new(seed), seed % 2 == 1);
        let mut worlds = [game(), game()];
        let (mut orders, mut history) = (Vec::new(), Vec::<[Snapshot; 2]>::new());
        let (mut given, mut file) = (Vec::<(Entity, [Entity; 2])>::new(), None);
        let mut floor = 0;
        for round in 0..120 {
            let now = orders.len();
            let back_to = match random.below(12) {
                0..=3 => now - random.below((now - floor).min(8) + 1),
                4 if !confirms => {
                    // A new start: what was spawned since is gone for good.
                    let step = random.below(now + 1).min(now.saturating_sub(40));
                    if now - step >= 40 {
                        for (world, saved) in worlds.iter_mut().zip(&history[step]) {
                            world.restore(saved).unwrap();
                            world.frame(std::time::Duration::ZERO).check().unwrap();
                        }
                        orders.truncate(step);
                        history.truncate(step);
                        (file, floor) = (None, 0);
                    }
                    orders.len()
                }
                5 => {
                    file =
                        Some((now, worlds.each_mut().map(|world| world.save_to_bytes().unwrap())));
                    floor = now;
                    now
                }
                6 if file.is_some() => {
                    let (step, files) = file.as_ref().unwrap();
                    for (world, bytes) in worlds.iter_mut().zip(files) {
                        world.load_from_bytes(bytes).unwrap();
                    }
                    orders.truncate(*step);
                    history.truncate(*step);
                    floor = *step;
                    given.retain(|(_, [bar, _])| worlds[0].contains(*bar) || !confirms);
                    *step
                }
                _ => now,
            };
            if back_to == orders.len() && orders.len() < now {
                given.retain(|(unit, _)| worlds[0].contains(*unit));
            }
            if back_to < orders.len() {
                for (world, saved) in worlds.iter_mut().zip(&history[back_to]) {
                    world.restore(saved).unwrap();
                }
                // Every kill since turns out to have been a wrong guess, or not.
                let kills = orders[back_to..].iter_mut().filter(|o| matches!(o, Order::Kill(_)));
                kills.filter(|_| random.below(2) == 0).for_each(|order| *order = Order::Wait);
                history.truncate(back_to);
            }
            orders.push(match random.below(3) {
                0 => Order::Unit(round),
                _ => Order::Kill(round.saturating_sub(random.below(12) as u64)),
            });
            for &order in &orders[back_to..] {
                history.push(worlds.each_mut().map(taken));
                worlds.iter_mut().for_each(|world| run(world, &[order]));
            }
            if confirms {
                floor = floor.max(orders.len().saturating_sub(8));
                worlds.iter_mut().for_each(|world| world.confirm(floor as u64));
            }

            let [decorated, plain] = &mut worlds;
            assert_eq!(decorated.checksum(), plain.checksum(), "seed {seed}, round {round}");
            let units = decorated.query::<Entity, tierra_core::With<Score>>().unwrap();
            let units: Vec<_> = units.iter().collect();
            // An id that a rollback has taken out of use may later be another unit's.
            if back_to + 1 < orders.len() {
                given.retain(|(unit, _)| units.contains(unit));
            }
            for &unit in &units {
                match given.iter().find(|(owner, _)| *owner == unit) {
                    Some(&(_, children)) => assert_decorated(decorated, unit, children),
                    None if decorated.children(unit).count() == 0 => {
                        given.push((unit, decorate(decorated, unit)));
                    }
                    None => assert_eq!(decorated.descendants(unit).count(), 2),
                }
            }
        }
        worlds[0].stop_confirming();
        assert_eq!(worlds[0].len(), 3 * worlds[1].len(), "seed {seed}");
    }
}

#[test]
fn what_a_step_spawns_is_there_once_after_any_replays_and_carries_on() {
    for (confirms, is_young) in [(false, false), (false, true), (true, false), (true, true)] {
        let mut world = game();
        let flash = |world: &mut World| {
            if world.time().step() == 1 {
                let flash = world.spawn_cosmetic(unit(world, 1), Transform::IDENTITY).unwrap();
                let slide =
                    Tween::new("Transform.translation.x", 1000.0, 1000.0 * FRAME.as_secs_f32());
                world.play(flash, Playback::from(slide)).unwrap();
            }
        };
        world.add_system(Phase::AfterStep, flash).unwrap();
        let _confirming = confirms.then(|| world.start_confirming());
        let orders = [Order::Unit(1), Order::Wait, Order::Wait];
        let (early, late) = orders.split_at(usize::from(!is_young));
        run(&mut world, early);
        let saved = taken(&mut world);
        run(&mut world, late);
        let unit = unit(&world, 1).unwrap();
        // The host adds one that is just like it, and one beneath it.
        let first = world.children(unit).next();
        let [bar, camera] =
            [Some(unit), first].map(|at| world.spawn_cosmetic(at, Transform::IDENTITY).unwrap());

        let mut last = 0.0;
        for _ in 0..4 {
            world.restore(&saved).unwrap();
            run(&mut world, late);
            world.animate_cosmetic(FRAME);
            let flash = world.parent(camera).unwrap();
            assert!(world.len() == 4 && [bar, flash].map(|e| world.parent(e)) == [Some(unit); 2]);
            let x = world.transform(flash).unwrap().translation.x;
            assert!(x > last + 0.5, "{x} after {last}");
            last = x;
        }
    }
}

#[test]
fn an_id_that_two_branches_gave_to_different_entities_keeps_no_attachments() {
    for by_file in [false, true] {
        let mut world = game();
        run(&mut world, &[Order::Unit(0)]);
        let (hero, fork) = (unit(&world, 0).unwrap(), taken(&mut world));
        run(&mut world, &[Order::Unit(1)]);
        let (snapshot, file) = (taken(&mut world), world.save_to_bytes().unwrap());
        world.restore(&fork).unwrap();
        run(&mut world, &[Order::Unit(2)]);
        let goblin = unit(&world, 2).unwrap();
        let [heros, _] = [hero, goblin].map(|unit| decorate(&mut world, unit));

        match by_file {
            true => world.load_from_bytes(&file).unwrap(),
            false => world.restore(&snapshot).unwrap(),
        }
        assert_eq!((unit(&world, 1), world.children(goblin).count()), (Some(goblin), 0));
        assert_decorated(&world, hero, heros);
    }
}

#[test]
fn deaths_are_final_once_whoever_confirmed_them_is_dropped() {
    let mut world = game();
    run(&mut world, &[Order::Unit(1)]);
    let (unit, confirming) = (unit(&world, 1).unwrap(), world.start_confirming());
    decorate(&mut world, unit);
    run(&mut world, &[Order::Kill(1)]);
    assert!(!world.is_empty());
    drop(confirming);
    run(&mut world, &[Order::Wait]);
    assert!(world.is_empty());
}

#[test]
fn a_step_that_detaches_a_units_children_leaves_it_the_cosmetic_ones() {
    let mut world = game();
    run(&mut world, &[Order::Unit(1)]);
    let unit = unit(&world, 1).unwrap();
    let children = decorate(&mut world, unit);
    world
        .add_system(Phase::Update, move |world: &mut World| {
            world.detach_children(unit, Keep::World)
        })
        .unwrap();
    run(&mut world, &[Order::Wait]);
    assert_decorated(&world, unit, children);
}
