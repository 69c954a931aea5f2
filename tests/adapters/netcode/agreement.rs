//! What would make peers drift apart is made right, or refused by name.

use serde::{Deserialize, Serialize};
use tierra::{
    Connection, Entity, NetError, NetInput, NetSession, NetSettings, Phase, PlayerInputs, Res,
    ResMut, Timing, Transform, With, World, describe, glam::Vec3,
};

use super::{
    game::{Pad, Ship, new_game, script},
    network::{Network, TICK},
};

/// Plays 60 ticks on two peers, the first of which has two players. Returns the bits that each
/// player's input had in the last confirmed step, and how many steps ran in all.
fn play<I: NetInput>(input: fn(usize, u64) -> I, bits: fn(&I) -> u32) -> (Vec<u32>, u64) {
    #[derive(Clone, Default, Serialize, Deserialize)]
    struct History(Vec<Vec<u32>>);

    let network = Network::new(1);
    network.0.borrow_mut().latency = 6;
    let mut peers = [0, 1].map(|peer| {
        let mut world = World::new();
        world.set_timing(Timing::lockstep(TICK)).unwrap();
        world.register_resource(describe!(History)).unwrap();
        world.insert_resource(History::default());
        let note = move |inputs: Res<PlayerInputs<I>>, mut history: ResMut<History>| {
            history.0.push(inputs.iter().map(bits).collect());
        };
        world.add_system(Phase::Update, note).unwrap();
        let settings = NetSettings::default().with_input_delay(0);
        (network.join::<I>(&mut world, peer, &[0, 1, 0], settings), world)
    });
    for _ in 0..60 {
        network.tick();
        for (net, world) in &mut peers {
            let step = world.time().step();
            net.step(world, |player| input(player, step)).unwrap();
        }
    }
    let [first, second] = peers.each_ref().map(|(net, _)| net.confirmed_checksum(31).unwrap());
    assert_eq!(first, second);
    let (_, world) = &mut peers[1];
    let replayed = u64::from(world.end_frame().steps) - world.time().step();
    (world.resource::<History>().unwrap().0[30].clone(), replayed)
}

#[test]
fn inputs_are_told_apart_by_their_bits() {
    for input in [|_, _| -0.0f32, |_, _| f32::NAN] {
        let (seen, replayed) = play(input, |input| input.to_bits());
        assert_eq!(seen, [input(0, 0).to_bits(); 3]);
        assert!(replayed <= 8, "only the first guess is wrong, but {replayed} steps were replayed");
    }
    play(|_, step| if step % 3 == 0 { 0.0f32 } else { -0.0 }, |input| input.to_bits());
}

#[test]
fn inputs_may_differ_in_size() {
    let input = |player: usize, step: u64| {
        (player as u64 + step).is_multiple_of(2).then_some(1u32 << (step % 32))
    };
    assert_eq!(play(input, |input| input.unwrap_or(0)).0, [1 << 30, 0, 1 << 30]);
    let large = |_, step| [[step as u32 * 1_000_000; 32]; 32];
    assert_eq!(play(large, |input| input[31][31]).0, [30_000_000; 3]);
}

#[test]
fn what_an_input_does_not_send_is_not_seen_at_home_either() {
    #[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
    struct Partial(u32, #[serde(skip)] u32);
    assert_eq!(play(|_, _| Partial(1, 2), |input| input.0 + input.1).0, [1; 3]);
}

#[test]
fn an_input_that_cannot_be_read_back_is_named() {
    #[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
    struct Sparse {
        #[serde(skip_serializing_if = "Option::is_none")]
        aim: Option<u8>,
    }
    let mut world = World::new();
    world.set_timing(Timing::lockstep(TICK)).unwrap();
    let mut net = NetSession::sync_test(&mut world, 2, 2).unwrap();
    let error = net.step(&mut world, |player| Sparse { aim: [Some(1), None][player] });
    assert_eq!((error, world.time().step()), (Err(NetError::UnreadableInput { player: 1 }), 0));
}

#[test]
fn an_edit_between_steps_is_refused_by_entity_and_field() {
    for is_sync_test in [false, true] {
        let (network, mut world, mut other) = (Network::new(0), new_game(), new_game());
        let mut peer = network.join(&mut other, 1, &[0, 1], NetSettings::default());
        let mut net = match is_sync_test {
            true => NetSession::sync_test(&mut world, 2, 2).unwrap(),
            false => network.join(&mut world, 0, &[0, 1], NetSettings::default()),
        };
        let ship = world.query::<Entity, With<Ship>>().unwrap().iter().next().unwrap();
        for tick in 0..20 {
            network.tick();
            world.begin_frame(TICK);
            net.step(&mut world, |player| script(player, tick)).unwrap();
            world.spawn_cosmetic(Some(ship), Transform::IDENTITY).unwrap();
            world.prepare_render();
            world.end_frame().check().unwrap();
            peer.step(&mut other, |player| script(player, tick)).unwrap();
        }
        let (at, next) = (world.transform(ship).unwrap().translation, world.time().step());
        world.set_translation(ship, at + Vec3::Y).unwrap();
        let error = net.step(&mut world, |_| Pad::default()).unwrap_err();
        let NetError::Edited { step, difference: Some(found) } = error else { panic!("{error}") };
        assert_eq!(
            (step, found.entity, &*found.field),
            (next, Some(ship), "Transform.translation.y")
        );
        assert_eq!(
            (world.time().step(), world.transform(ship).unwrap().translation.y),
            (next, 1.0)
        );

        if !is_sync_test {
            assert_eq!(peer.step(&mut other, |_| Pad::default()), Ok(true));
            assert_eq!(peer.connection(0), Some(Connection::Disconnected));
        }
    }
}

#[test]
fn both_peers_learn_of_a_desync_and_of_lists_that_differ() {
    for lists_differ in [false, true] {
        let (network, mut worlds) = (Network::new(0), [new_game(), new_game()]);
        worlds[1].spawn(Transform::IDENTITY).unwrap();
        let seats = [[0, 1], if lists_differ { [1, 0] } else { [0, 1] }];
        let mut nets = [0, 1].map(|peer| {
            network.join::<Pad>(&mut worlds[peer], peer, &seats[peer], NetSettings::default())
        });
        let mut results = [Ok(false), Ok(false)];
        for _ in 0..10 {
            network.tick();
            results = [0, 1].map(|peer| nets[peer].step(&mut worlds[peer], |_| Pad::default()));
        }
        for result in results {
            match result {
                Err(NetError::OtherPlayers { player: 1 }) if lists_differ => {}
                Err(NetError::Desync { .. }) if !lists_differ => {}
                other => panic!("{other:?}"),
            }
        }
    }
}
