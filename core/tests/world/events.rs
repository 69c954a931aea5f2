use tierra_core::{
    Commands, Entity, Event, Events, Observer, Phase, Transform, WillDespawn, World,
};

use crate::common::*;

#[derive(Clone, Copy, Debug, PartialEq)]
struct Ping(u32);

impl Event for Ping {}

fn logger(log: &Log<&'static str>, name: &'static str) -> Observer<Ping> {
    let log = log.share();
    Observer::new(move |_| log.push(name))
}

#[test]
fn every_reader_gets_every_event_once_in_order() {
    let (mut world, log) = (World::new(), Log::new());
    for phase in [Phase::Input, Phase::AfterAnimations] {
        let log = log.share();
        world
            .add_system(phase, move |pings: Events<Ping>| {
                pings.iter().for_each(|ping| log.push((phase, ping.0)))
            })
            .unwrap();
    }
    world.add_system(Phase::Update, |mut commands: Commands| commands.send(Ping(2))).unwrap();
    let host = world.subscribe::<Ping>();
    world.send(Ping(1));
    (0..2).for_each(|_| world.frame(FRAME).check().unwrap());

    let (early, late) = (Phase::Input, Phase::AfterAnimations);
    assert_eq!(log.take(), [(early, 1), (late, 1), (late, 2), (early, 2), (late, 2)]);
    assert!(world.receive(&host).map(|ping| (ping.0, ping.step)).eq([(1, 0), (2, 0), (2, 1)]));
    assert_eq!(world.receive(&host).count(), 0);
}

#[test]
fn observers_run_in_order_unless_first_once_masked_or_removed() {
    let (mut world, log) = (World::new(), Log::new());
    let plain = world.observe(logger(&log, "plain"));
    world.observe(logger(&log, "once").once());
    world.observe(logger(&log, "masked").mask(0b10));
    world.observe(logger(&log, "first").first());
    world.send_masked(Ping(0), 0b01);
    assert_eq!(log.take(), ["first", "plain", "once"]);
    assert!(world.unobserve(plain) && !world.unobserve(plain));
    world.send(Ping(0));
    assert_eq!(log.take(), ["first", "masked"]);
}

#[test]
fn an_observer_can_stop_remove_and_add_others() {
    let (mut world, log) = (World::new(), Log::new());
    let removed = world.observe(logger(&log, "removed"));
    world.observe(logger(&log, "kept"));
    let late = log.share();
    let meddler = Observer::<Ping>::new(move |notice| match notice.event.0 {
        0 => {
            let added = logger(&late, "added");
            notice.remove(removed);
            notice.commands.run(|world| Ok::<_, String>(world.observe(added)));
        }
        1 => notice.stop(),
        _ => (),
    });
    world.observe(meddler.first());
    let heard = [0, 1, 2].map(|n| {
        world.send(Ping(n));
        log.take()
    });
    assert_eq!(heard, [vec!["kept"], vec![], vec!["kept", "added"]]);
}

#[test]
fn will_despawn_comes_parents_first_while_all_is_readable_and_its_commands_after() {
    let (mut world, mut nodes, log) = (World::new(), Vec::new(), Log::new());
    let mut prefab = tree(7, 2);
    (0..7).for_each(|node| prefab.insert(node, Score(node.into())).unwrap());
    world.spawn_batch(&prefab, 1, &mut nodes).unwrap();
    let (seen, root, top) = (log.share(), nodes[0], nodes[1]);
    world.observe(Observer::<WillDespawn>::new(move |notice| {
        let (WillDespawn(entity), world) = (notice.event.event, notice.world);
        assert!(world.len() == 7 && world.children(root).any(|child| child == top));
        seen.push(world.get::<Score>(entity).unwrap().0);
        notice.commands.insert(entity, Flag);
        notice.commands.spawn_child(root, Transform::IDENTITY);
    }));

    world.despawn_all(&[nodes[4], top, top]).unwrap();
    assert_eq!(log.take(), [1, 3, 4]);
    assert_eq!(world.take_refusals().len(), 3, "the entities were gone by then");
    assert_eq!(world.children(root).count(), 4);
}

#[test]
fn a_long_chain_of_observers_commands_does_not_recurse() {
    let mut world = World::new();
    let entities: Vec<Entity> =
        (0..50_000).map(|_| world.spawn(Transform::IDENTITY).unwrap()).collect();
    let mut rest = entities.clone().into_iter().skip(1);
    world.observe(Observer::<WillDespawn>::new(move |notice| {
        rest.next().into_iter().for_each(|next| notice.commands.despawn(next));
    }));
    world.despawn(entities[0]).unwrap();
    assert!(world.is_empty());
}
