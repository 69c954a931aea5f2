mod agreement;
mod game;
mod joining;
mod network;
mod peer;
mod survival;

use std::{
    env,
    io::{self, BufRead, BufReader},
    process::{Command, Stdio},
    sync::mpsc,
    thread,
    time::Duration,
};

use game::{Fired, Pad, Ship, new_game, script, straight_run};
use peer::{INPUT_DELAY, PATIENCE, Peer, bind};
use tierra::{
    App, Camera, Component, Connection, NetError, NetSession, NetSettings, Phase, Player,
    PlayerInputs, Query, SnapshotError, Time, Transform, Transport, WillDespawn, With, World,
    glam::Vec3,
};

#[test]
fn the_sync_test_passes_for_a_thousand_steps_with_spawns_and_cascades() {
    let mut world = new_game();
    let (shots, deaths) = (world.subscribe_confirmed(), world.subscribe_confirmed::<WillDespawn>());
    let mut net = NetSession::sync_test(&mut world, 2, 7).unwrap();
    for step in 0..1000 {
        assert_eq!(net.step(&mut world, |player| script(player, step)), Ok(true));
    }
    assert_eq!(net.confirmed_step(), 993);
    net.end(&mut world);
    let shots: Vec<Fired> = world.receive(&shots).map(|sent| sent.event).collect();
    assert_eq!(world.receive(&deaths).count(), 3 * shots.len() + 2 - world.len());
    assert!(shots.len() > 500 && world.len() < 50);
    assert_eq!((world.checksum().unwrap(), shots), straight_run(1000, 0));
}

#[test]
fn the_sync_test_names_the_step_and_the_field_that_do_not_replay() {
    let (mut world, mut hidden_state) = (new_game(), 0.0);
    let drift = move |time: &Time, mut ships: Query<&mut Transform, With<Ship>>| {
        hidden_state += f32::from(time.step() == 20);
        if time.step() == 20 {
            ships.iter_mut().for_each(|mut ship| ship.translate(Vec3::Y * hidden_state));
        }
    };
    world.add_system(Phase::Update, drift).unwrap();
    let mut net = NetSession::sync_test(&mut world, 2, 2).unwrap();
    let error = (0..30).find_map(|step| net.step(&mut world, |p| script(p, step)).err()).unwrap();
    let NetError::Diverged { step: 20, difference: Some(difference) } = error else {
        panic!("{error}")
    };
    assert_eq!(difference.field, "Transform.translation.y");
    assert!(world.get::<Ship>(difference.entity.unwrap()).is_some());
}

#[test]
fn an_app_leaves_its_steps_to_the_session() {
    let (mut world, (stepped, steps)) = (new_game(), mpsc::channel());
    let camera = world.spawn_cosmetic(None, Transform::IDENTITY).unwrap();
    world.insert(camera, Camera::default()).unwrap();
    let mut net = NetSession::sync_test(&mut world, 2, 2).unwrap();
    let app = App::new(world).on_step(move |app| {
        let step = app.world.time().step();
        net.step(app.world, |player| script(player, step))?;
        Ok(stepped.send(app.world.checksum()?)?)
    });
    let picture = concat!(env!("CARGO_TARGET_TMPDIR"), "/netcode.png");
    app.with_size(8, 8).with_screenshot(picture).with_screenshot_frame(20).run().unwrap();
    assert_eq!(steps.iter().nth(15), Some(straight_run(16, 0).0));
}

const STEPS: u64 = 300;

/// Returns the confirmed checksum at `STEPS`, having checked the events on the way.
fn play(peer: &mut Peer) -> u64 {
    while peer.net.confirmed_checksum(STEPS).is_none() {
        peer.tick().unwrap();
    }
    assert!(peer.world.receive(&peer.all_shots).any(|sent| sent.replayed), "nothing rolled back");
    let heard = peer.world.receive(&peer.confirmed_shots).filter(|sent| sent.step < STEPS);
    let heard: Vec<Fired> = heard.map(|sent| sent.event).collect();
    assert_eq!(heard, straight_run(STEPS, INPUT_DELAY).1);
    peer.net.confirmed_checksum(STEPS).unwrap()
}

/// The second process is this test again, told the first's address.
#[test]
fn two_processes_on_a_bad_network_end_with_equal_checksums() {
    const FIRST: &str = "TIERRA_TEST_FIRST_PEER";
    let udp = bind();
    if let Ok(first) = env::var(FIRST) {
        println!("\nsays {}", udp.address());
        let mut peer = Peer::new(1, udp, first.parse().unwrap(), PATIENCE);
        println!("says {}", play(&mut peer));
        let dismissed = thread::spawn(|| io::stdin().lines().count());
        while !dismissed.is_finished() {
            peer.tick().unwrap();
        }
        return;
    }
    let name = "netcode::two_processes_on_a_bad_network_end_with_equal_checksums";
    let mut second = Command::new(env::current_exe().unwrap())
        .args(["--exact", name, "--nocapture"])
        .env(FIRST, udp.address().to_string())
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    let (output, (said, heard)) = (BufReader::new(second.stdout.take().unwrap()), mpsc::channel());
    thread::spawn(move || {
        for line in output.lines().map_while(Result::ok) {
            line.strip_prefix("says ").map(|word| said.send(word.to_owned()));
        }
    });
    let mut peer = Peer::new(0, udp, heard.recv().unwrap().parse().unwrap(), PATIENCE);
    let ours = play(&mut peer);
    let theirs: u64 = loop {
        match heard.try_recv() {
            Err(mpsc::TryRecvError::Empty) => _ = peer.tick().unwrap(),
            word => break word.expect("the second process failed").parse().unwrap(),
        }
    };
    assert!(second.wait().unwrap().success());
    assert_eq!([ours, theirs], [straight_run(STEPS, INPUT_DELAY).0; 2]);
}

#[test]
fn peers_whose_states_part_are_told_of_the_desync() {
    let [mut first, mut second] = Peer::pair(PATIENCE);
    let fault = |time: &Time, mut commands: tierra::Commands| {
        if time.step() == 5 {
            commands.spawn(Transform::IDENTITY);
        }
    };
    second.world.add_system(Phase::Update, fault).unwrap();
    let (error, other) = loop {
        match (first.tick(), second.tick()) {
            (Err(error), _) => break (error, 1),
            (_, Err(error)) => break (error, 0),
            _ => {}
        }
    };
    let NetError::Desync { step, player, ours, theirs } = error else { panic!("{error}") };
    let [clean, spoilt] = if other == 1 { [ours, theirs] } else { [theirs, ours] };
    assert_eq!((player, clean), (other, straight_run(step, INPUT_DELAY).0));
    assert_ne!(clean, spoilt);
}

#[test]
fn a_game_waits_for_its_peer_and_goes_on_when_that_falls_silent() {
    let [here, there] = [bind(), bind()];
    let (address, other) = (here.address(), there.address());
    let mut first = Peer::new(0, here, other, Duration::from_secs(1));
    bind().send(b"not a message", address);
    assert_eq!((first.tick(), first.net.connection(1)), (Ok(false), Some(Connection::Connecting)));

    let mut second = Peer::new(1, there, address, PATIENCE);
    while first.world.time().step() < 20 {
        _ = (first.tick().unwrap(), second.tick().unwrap());
    }
    drop(second);
    while first.net.confirmed_step() < 60 {
        first.tick().unwrap();
    }
    let inputs = first.world.resource::<PlayerInputs<Pad>>().unwrap();
    assert_eq!((inputs.has_left(0), inputs.has_left(1), inputs[1]), (false, true, Pad::default()));
    assert_eq!(first.net.connection(1), Some(Connection::Disconnected));
}

#[test]
fn mistakes_in_using_a_session_are_named() {
    struct Secret;
    impl Component for Secret {}
    let start = |world: &mut World| NetSession::<Pad>::sync_test(world, 2, 2);
    assert_eq!(start(&mut World::new()).unwrap_err(), NetError::NotLockstep);

    let mut world = new_game();
    let mut connect = |players: &[Player], settings| {
        NetSession::<Option<u8>>::connect(&mut world, bind(), players, settings)
    };
    let error = connect(&[Player::Local], NetSettings::default().with_input_delay(31)).unwrap_err();
    assert_eq!(error.to_string(), "the input delay must be from 0 to 30, but is 31");
    assert!(matches!(connect(&[], NetSettings::default()), Err(NetError::OutOfRange { .. })));

    let mut net = start(&mut world).unwrap();
    world.step();
    let error = net.step(&mut world, |_| Pad::default());
    assert_eq!(error, Err(NetError::OutOfStep { expected: 0, found: 1 }));

    let entity = world.spawn(Transform::IDENTITY).unwrap();
    world.insert(entity, Secret).unwrap();
    assert_eq!(start(&mut world).unwrap_err(), SnapshotError::Unregistered("Secret").into());
}
