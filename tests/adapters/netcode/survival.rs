//! Matches in which peers pause, lag and leave.

use std::{collections::BTreeMap, time::Duration};

use serde::{Deserialize, Serialize};
use tierra::{
    Commands, Connection, Event, NetSession, NetSettings, Phase, PlayerInputs, Random, Res, ResMut,
    Subscription, Timing, World, describe,
};

use super::network::{Network, TICK};

/// The default timeout, and a little.
const TIMEOUT: usize = 330;

/// A hash of all inputs so far.
#[derive(Clone, Serialize, Deserialize)]
struct Tally(u64);

/// What a step saw: each player's input, or `None` if they had left.
#[derive(Clone, Debug, PartialEq)]
struct Seen(Vec<Option<u32>>);
impl Event for Seen {}

fn tally(inputs: Res<PlayerInputs<u32>>, mut tally: ResMut<Tally>, mut commands: Commands) {
    let seen = (0..inputs.len()).map(|player| (!inputs.has_left(player)).then(|| inputs[player]));
    let seen = Seen(seen.collect());
    for input in &seen.0 {
        tally.0 = tally.0.wrapping_mul(31).wrapping_add(input.map_or(7, u64::from));
    }
    commands.send(seen);
}

struct Peer {
    world: World,
    net: NetSession<u32>,
    inbox: Subscription<Seen>,
    /// For each confirmed step.
    seen: Vec<Seen>,
    /// What each local player has given. No input is the default, and some repeat the last.
    given: BTreeMap<usize, Vec<u32>>,
}

impl Peer {
    fn new(network: &Network, peer: usize, seats: &[usize], settings: NetSettings) -> Self {
        let mut world = World::with_pool(tierra::jobs::Pool::new(1));
        world.set_timing(Timing::lockstep(TICK)).unwrap();
        world.register_resource(describe!(Tally)).unwrap();
        world.insert_resource(Tally(0));
        world.add_system(Phase::Update, tally).unwrap();
        let net = network.join(&mut world, peer, seats, settings);
        let inbox = world.subscribe_confirmed();
        Peer { world, net, inbox, seen: Vec::new(), given: BTreeMap::new() }
    }

    fn step(&mut self) {
        let input = |player| {
            let given = self.given.entry(player).or_default();
            given.push(1 + (given.len() / (3 + player)) as u32 * 64 + player as u32);
            given[given.len() - 1]
        };
        self.net.step(&mut self.world, input).unwrap();
        self.seen.extend(self.world.receive(&self.inbox).map(|sent| sent.event));
        assert_eq!(self.seen.len() as u64, self.net.confirmed_step());
    }

    fn left(&self) -> Vec<bool> {
        self.seen.last().unwrap().0.iter().map(Option::is_none).collect()
    }
}

fn peers<const N: usize>(network: &Network) -> [Peer; N] {
    let seats: Vec<_> = (0..N).collect();
    std::array::from_fn(|peer| Peer::new(network, peer, &seats, NetSettings::default()))
}

fn run(network: &Network, ticks: usize, stepping: &mut [&mut Peer], polling: &mut [&mut Peer]) {
    for _ in 0..ticks {
        network.tick();
        stepping.iter_mut().for_each(|peer| peer.step());
        polling.iter_mut().for_each(|peer| peer.net.poll());
    }
}

/// They go on at a fair pace, have confirmed the same inputs and states, and have used each of
/// their own inputs once and in order.
#[track_caller]
fn assert_play_on(network: &Network, peers: &mut [&mut Peer], case: &str) {
    let before = peers.iter().map(|peer| peer.seen.len()).max().unwrap();
    run(network, 60, peers, &mut []);
    let common = peers.iter().map(|peer| peer.seen.len()).min().unwrap();
    assert!(common > before + 20, "{case}: from step {before} to {common}");
    let checksum = peers[0].net.confirmed_checksum(common as u64).expect(case);
    for peer in &*peers {
        assert!(peer.seen[..common] == peers[0].seen[..common], "{case}: other inputs");
        assert_eq!(peer.net.confirmed_checksum(common as u64), Some(checksum), "{case}");
        for (&player, given) in &peer.given {
            let used = peer.seen.iter().map(|seen| seen.0[player].expect(case));
            let used: Vec<_> = used.filter(|&input| input != 0).collect();
            assert!(given.starts_with(&used) && used.len() + 40 > given.len(), "{case}");
        }
    }
}

#[test]
fn two_play_on_when_a_quitters_last_inputs_reached_only_one() {
    for says_goodbye in [false, true] {
        let network = Network::new(0);
        let [mut a, mut b, mut c] = peers(&network);
        run(&network, 30, &mut [&mut a, &mut b, &mut c], &mut []);
        network.cut(&[(2, 1)]);
        run(&network, 3, &mut [&mut a, &mut b, &mut c], &mut []);
        let given = c.given[&2].len();
        if !says_goodbye {
            network.cut(&[(2, 0), (2, 1)]);
        }
        c.net.end(&mut c.world);
        run(&network, if says_goodbye { 5 } else { TIMEOUT }, &mut [&mut a, &mut b], &mut []);
        assert_play_on(&network, &mut [&mut a, &mut b], "a quitter");
        assert_eq!(b.seen.iter().filter(|seen| seen.0[2] > Some(0)).count(), given);
        assert_eq!(b.left(), [false, false, true]);
    }
}

#[test]
fn a_peer_that_was_ahead_and_paused_when_the_other_quit_plays_on() {
    for ahead in 0..6 {
        let network = Network::new(0);
        let [mut a, mut b] = peers(&network);
        run(&network, 30, &mut [&mut a, &mut b], &mut []);
        run(&network, ahead, &mut [&mut a], &mut [&mut b]);
        run(&network, 40, &mut [], &mut [&mut a]);
        assert_eq!(a.net.connection(1), Some(Connection::Interrupted));
        run(&network, TIMEOUT, &mut [], &mut [&mut a]);
        assert_eq!(a.net.connection(1), Some(Connection::Disconnected));
        assert_play_on(&network, &mut [&mut a], "a pause");
    }
}

#[test]
fn a_long_pause_holds_the_others_until_the_timeout_and_is_then_caught_up() {
    let network = Network::new(0);
    let [mut a, mut b] = peers(&network);
    run(&network, 30, &mut [&mut a, &mut b], &mut []);
    run(&network, 280, &mut [&mut a], &mut [&mut b]);
    assert!(a.seen.len() < 40 && a.net.is_paused(1) && !a.net.is_paused(0));
    run(&network, 400, &mut [&mut a], &mut [&mut b]);
    assert!(a.seen.len() > 380 && a.net.connection(1) == Some(Connection::Connected));
    assert_eq!(a.seen[380].0[1], Some(0));

    run(&network, 70, &mut [&mut a, &mut b], &mut []);
    assert_play_on(&network, &mut [&mut a, &mut b], "a long pause");
    assert!(!a.net.is_paused(1) && a.seen.last().unwrap().0[1] > Some(0));
}

#[test]
fn peers_that_pause_or_freeze_together_lose_nothing() {
    let network = Network::new(0);
    let [mut a, mut b] = peers(&network);
    run(&network, 30, &mut [&mut a, &mut b], &mut []);
    run(&network, 2 * TIMEOUT, &mut [], &mut [&mut a, &mut b]);
    run(&network, 2 * TIMEOUT, &mut [], &mut []);
    run(&network, 30, &mut [&mut a], &mut [&mut b]);
    assert_play_on(&network, &mut [&mut a, &mut b], "together");
    assert!(a.seen[2..].iter().all(|seen| seen.0.iter().all(|&input| input > Some(0))));
}

#[test]
fn peers_that_cannot_reach_each_other_play_on_through_a_third() {
    let network = Network::new(0);
    let [mut a, mut b, mut c] = peers(&network);
    network.cut(&[(0, 1), (1, 0)]);
    run(&network, TIMEOUT, &mut [&mut a, &mut b, &mut c], &mut []);
    assert_play_on(&network, &mut [&mut a, &mut b, &mut c], "a broken link");
    assert_eq!(a.left(), [false; 3]);
}

#[test]
fn a_peer_that_hears_nothing_takes_nobody_with_it() {
    let network = Network::new(0);
    let [mut a, mut b, mut c] = peers(&network);
    run(&network, 30, &mut [&mut a, &mut b, &mut c], &mut []);
    network.cut(&[(0, 2)]);
    run(&network, 5, &mut [&mut a, &mut b, &mut c], &mut []);
    network.cut(&[(0, 2), (1, 2)]);
    run(&network, TIMEOUT, &mut [&mut a, &mut b, &mut c], &mut []);
    assert_play_on(&network, &mut [&mut a, &mut b], "a deaf peer");
    assert!(!a.net.was_dropped());
    assert_eq!(a.left(), [false, false, true]);
}

#[test]
fn a_peer_that_comes_back_after_it_was_dropped_is_told_and_disturbs_nobody() {
    let network = Network::new(0);
    let [mut a, mut b, mut c] = peers(&network);
    run(&network, 30, &mut [&mut a, &mut b, &mut c], &mut []);
    run(&network, 3 * TIMEOUT, &mut [&mut a, &mut b], &mut []);
    run(&network, 5, &mut [&mut a, &mut b, &mut c], &mut []);
    assert_eq!([&a, &b, &c].map(|peer| peer.net.was_dropped()), [false, false, true]);
    assert_play_on(&network, &mut [&mut a, &mut b], "a return");
    assert_play_on(&network, &mut [&mut c], "the one who returned");
    assert_eq!((a.left(), c.left()), (vec![false, false, true], vec![true, true, false]));
}

#[test]
fn a_match_waits_for_a_late_peer_but_starts_without_one_that_never_comes() {
    let network = Network::new(0);
    let [mut a, mut b, mut c, _absent] = peers(&network);
    run(&network, 7 * TIMEOUT, &mut [&mut a], &mut []);
    run(&network, 2 * TIMEOUT, &mut [&mut a, &mut b], &mut []);
    assert_eq!((a.world.time().step(), a.net.connection(2)), (0, Some(Connection::Connecting)));
    run(&network, 1810, &mut [&mut a, &mut b, &mut c], &mut []);
    assert_play_on(&network, &mut [&mut a, &mut b, &mut c], "an absent peer");
    assert_eq!(c.left(), [false, false, false, true]);
}

#[test]
fn a_second_match_at_the_same_addresses_ignores_the_packets_of_the_first() {
    let network = Network::new(0);
    network.0.borrow_mut().noise = 100;
    let [mut a, mut b] = peers(&network);
    run(&network, 50, &mut [&mut a, &mut b], &mut []);
    a = Peer::new(&network, 0, &[0, 1], NetSettings::default());
    run(&network, 10, &mut [&mut a, &mut b], &mut []);
    b = Peer::new(&network, 1, &[0, 1], NetSettings::default());
    run(&network, 20, &mut [&mut a, &mut b], &mut []);
    assert_play_on(&network, &mut [&mut a, &mut b], "a second match");
    assert_eq!(a.left(), [false; 2]);
}

#[test]
fn a_peer_that_is_ahead_lets_the_other_catch_up() {
    let network = Network::new(0);
    let [mut a, mut b] = peers(&network);
    run(&network, 10, &mut [&mut a, &mut b], &mut []);
    run(&network, 7, &mut [&mut a], &mut [&mut b]);
    run(&network, 150, &mut [&mut a, &mut b], &mut []);
    let steps = [&a, &b].map(|peer| peer.world.time().step());
    assert!(steps[0].abs_diff(steps[1]) <= 2 && steps[1] > 150, "{steps:?}");
    assert!(a.net.ping(1).unwrap() <= 2 * TICK && a.net.ping(0).is_none());
}

#[test]
fn those_who_stay_agree_through_random_pauses_losses_and_departures() {
    let seeds = std::env::var("TIERRA_MATCHES").map_or(40, |count| count.parse().unwrap());
    let (mut departures, mut shared) = (0, 0);
    for seed in 0..seeds {
        let (mut random, network) = (Random::new(seed), Network::new(seed));
        let count = 2 + random.below(3);
        let seats: Vec<_> = (0..count + random.below(3)).map(|player| player % count).collect();
        let mut peers: Vec<_> = (0..count)
            .map(|peer| {
                let settings = NetSettings::default()
                    .with_timeout(Duration::from_millis(600))
                    .with_start_timeout(Duration::from_secs(1))
                    .with_input_delay(random.below(4))
                    .with_max_rollback(2 + random.below(7));
                Some(Peer::new(&network, peer, &seats, settings))
            })
            .collect();
        misbehave(&mut random, &network, &mut peers);

        network.cut(&[]);
        (network.0.borrow_mut().loss, network.0.borrow_mut().latency) = (5, 0);
        let mut staying: Vec<_> = peers.iter_mut().enumerate().collect();
        staying.retain(|(_, peer)| peer.is_some());
        let (numbers, mut staying): (Vec<_>, Vec<_>) =
            staying.into_iter().map(|(number, peer)| (number, peer.as_mut().unwrap())).unzip();
        run(&network, 120, &mut staying, &mut []);

        // A long enough outage splits a match, and each part must then agree within itself.
        let mut parts: BTreeMap<Vec<usize>, Vec<&mut Peer>> = BTreeMap::new();
        for peer in staying {
            let state = |other| peer.net.connection(other).unwrap();
            let has_met_nobody =
                (0..count).filter(|&p| state(p) != Connection::Connecting).count() == 1;
            if !(has_met_nobody && numbers.len() == 1) {
                let part = (0..count).filter(|&p| state(p) != Connection::Disconnected).collect();
                parts.entry(part).or_default().push(peer);
            }
        }
        for (part, peers) in &mut parts {
            assert_eq!(part.len(), peers.len(), "seed {seed}: the members of {part:?} differ");
            assert_play_on(&network, peers, &format!("seed {seed}"));
            departures += usize::from(part.len() < count && part.len() > 1);
            shared += usize::from(part.len() == count);
        }
    }
    assert!(departures >= 5 && shared >= 3, "{departures} with departures, {shared} without");
}

/// Peers freeze, pause and quit, with or without a goodbye, while links fail and recover.
fn misbehave(random: &mut Random, network: &Network, peers: &mut [Option<Peer>]) {
    let count = peers.len();
    let (mut frozen, mut paused) = (vec![0; count], vec![0; count]);
    for tick in 0..200 {
        let (peer, mut conditions) = (random.below(count), network.0.borrow_mut());
        // The first ticks, of connecting, are the most eventful.
        let event = random.below(if tick < 5 { 40 } else { 250 });
        match event {
            0..2 => frozen[peer] = tick + random.below(50),
            2..5 => paused[peer] = tick + random.below(90),
            5..9 => conditions.cut.push((peer, random.below(count))),
            9..12 => conditions.cut.clear(),
            12..16 => conditions.loss = random.below(60),
            16..19 => conditions.latency = random.below(8),
            19..21 => conditions.noise = random.below(30),
            _ => {}
        }
        let (quits, cut) = (event == 21, conditions.cut.clone());
        if quits {
            let unaware = (0..count).filter(|_| random.below(3) > 0);
            conditions.cut.extend(unaware.map(|other| (peer, other)));
        }
        drop(conditions);
        peers[peer].take_if(|_| quits);
        network.cut(&cut);

        network.tick();
        for (number, peer) in peers.iter_mut().enumerate().filter(|(n, _)| frozen[*n] <= tick) {
            match peer {
                Some(peer) if paused[number] > tick => peer.net.poll(),
                Some(peer) => peer.step(),
                None => {}
            }
        }
    }
}
