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
fn both_peers_learn_of_states_lists_builds_and_steps_that_differ() {
    for case in ["state", "list", "build", "step"] {
        let (network, mut worlds) = (Network::new(0), [new_game(), new_game()]);
        worlds[1].spawn(Transform::IDENTITY).unwrap();
        worlds[1]
            .set_timing(Timing::lockstep(if case == "step" { 2 * TICK } else { TICK }))
            .unwrap();
        let seats = [[0, 1], if case == "list" { [1, 0] } else { [0, 1] }];
        let settings = ["1.0", if case == "build" { "1.1" } else { "1.0" }]
            .map(|build| NetSettings::default().with_build(build));
        let mut nets = [0, 1]
            .map(|peer| network.join::<Pad>(&mut worlds[peer], peer, &seats[peer], settings[peer]));
        let mut results = [Ok(false), Ok(false)];
        for _ in 0..10 {
            network.tick();
            results = [0, 1].map(|peer| nets[peer].step(&mut worlds[peer], |_| Pad::default()));
        }
        let wanted = [1, 0].map(|player| match case {
            "state" => Err(NetError::OtherStart { player }),
            "list" => Err(NetError::OtherPlayers { player: 1 }),
            _ => Err(NetError::OtherBuild),
        });
        assert_eq!(results, wanted);
    }
}

#[cfg(feature = "cli")]
#[test]
fn after_a_desync_tierra_diff_names_the_first_step_entity_and_field() {
    use std::{fs, path::Path, process::Command};

    use tierra::{Query, Time};

    use super::game::Shot;

    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("desync");
    for field in ["Transform.translation.y", "Shot.fuse"] {
        _ = fs::remove_dir_all(&folder);
        fs::create_dir_all(&folder).unwrap();
        let (network, mut worlds) = (Network::new(0), [new_game(), new_game()]);
        network.0.borrow_mut().latency = 4;
        let mines = worlds.each_mut().map(|world| world.spawn(Shot { fuse: 1000 }).unwrap());
        let fault = move |time: &Time, mut all: Query<(&mut Shot, &mut Transform)>| match all
            .get_mut(mines[1])
            .filter(|_| time.step() == 30)
        {
            Some((mut shot, _)) if field == "Shot.fuse" => shot.fuse += 1,
            Some((_, mut place)) => place.translate(Vec3::Y),
            None => {}
        };
        worlds[1].add_system(Phase::Update, fault).unwrap();
        let mut nets = [0, 1].map(|peer| {
            network.join::<Pad>(&mut worlds[peer], peer, &[0, 1], NetSettings::default())
        });
        let mut results = [Ok(false), Ok(false)];
        for tick in 0..80 {
            network.tick();
            results = [0, 1]
                .map(|peer| nets[peer].step(&mut worlds[peer], |player| script(player, tick)));
        }
        assert!(results.iter().all(|it| matches!(it, Err(NetError::Desync { .. }))), "{results:?}");
        let folders = ["a", "b"].map(|name| folder.join(name));
        for ((net, world), folder) in nets.iter().zip(&mut worlds).zip(&folders) {
            let before = world.checksum().unwrap();
            net.save_states(world, folder).unwrap();
            assert!(world.checksum().unwrap() == before && net.save_states(world, folder).is_err());
        }
        let diff = |paths: [&Path; 2]| {
            let output = Command::new(env!("CARGO_BIN_EXE_tierra"))
                .arg("diff")
                .args(paths)
                .output()
                .unwrap();
            (
                output.status.success(),
                String::from_utf8([output.stdout, output.stderr].concat()).unwrap(),
            )
        };
        let (is_done, said) = diff([&folders[0], &folders[1]]);
        assert!(
            is_done
                && said.starts_with("before step 31")
                && said.ends_with(&format!(": `{field}` of entity {} differs\n", mines[1])),
            "{said}"
        );
        let (file, broken) = (folders[0].join("step-31.save"), folder.join("broken.save"));
        assert_eq!(diff([&file, &file]), (true, "no difference\n".into()));
        fs::write(&broken, &fs::read(&file).unwrap()[..40]).unwrap();
        let (is_done, said) = diff([&file, &broken]);
        assert!(!is_done && said.contains("broken.save: the file is truncated"), "{said}");
    }
}
