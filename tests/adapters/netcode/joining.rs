//! Spectators, and players who come late or come back, on a transport that calls peers by numbers.

use std::{collections::BTreeMap, time::Duration};

use serde::{Deserialize, Serialize};
use tierra::{
    Connection, NetError, NetSession, NetSettings, Player, PlayerInputs, jobs::Pool, prelude::*,
};

use super::network::{Network, Numbered, TICK};

#[derive(Component, Clone, Serialize, Deserialize)]
struct Unit(usize);

/// For each player, how many steps have had an input of theirs; and a hash of all inputs and absences.
#[derive(Resource, Clone, Default, Serialize, Deserialize)]
struct Tally {
    played: [u32; 4],
    hash: u64,
}

fn march(
    inputs: Res<PlayerInputs<u8>>,
    mut tally: ResMut<Tally>,
    mut units: Query<(&Unit, &mut Transform)>,
) {
    for (player, &input) in inputs.iter().enumerate() {
        tally.played[player] += u32::from(input > 0);
        tally.hash = tally.hash.wrapping_mul(31).wrapping_add(if inputs.has_left(player) {
            999
        } else {
            input.into()
        });
    }
    units.par_for_each(|(unit, mut place)| {
        place.translate(Vec3::X * f32::from(inputs[unit.0 % inputs.len()]))
    });
}

fn game(units: usize) -> World {
    let (mut world, mut random) = (World::with_pool(Pool::new(1)), Random::new(1));
    world.set_timing(Timing::lockstep(TICK)).unwrap();
    world.register::<Unit>().unwrap();
    world.register::<Tally>().unwrap();
    world.insert_resource(Tally::default());
    world.add_system(Phase::Update, march).unwrap();
    world
        .spawn_many(
            (0..units)
                .map(|unit| (Unit(unit), Transform::from_xyz(random.unit(), random.unit(), 0.0))),
        )
        .unwrap();
    world
}

struct Peer {
    world: World,
    net: NetSession<u8, usize>,
    /// Those that it has confirmed, by step. The last of one who leaves may rest on inputs that reached nobody.
    checksums: BTreeMap<u64, u64>,
}

/// The peers by their addresses. A player's is their number, unless they have moved.
struct Match {
    network: Network,
    peers: BTreeMap<usize, Peer>,
    listed: Vec<Player<usize>>,
    settings: NetSettings,

    /// A player who never leaves. Whoever has lost them was given up, plays alone, and is taken out.
    steady: Option<usize>,
}

impl Match {
    fn new(seed: u64, present: &[bool], units: usize, settings: NetSettings) -> Self {
        let listed = (0..)
            .zip(present)
            .map(|(at, &is_there)| if is_there { Player::Remote(at) } else { Player::Vacant })
            .collect();
        let mut new = Self {
            network: Network::new(seed),
            peers: BTreeMap::new(),
            listed,
            settings,
            steady: None,
        };
        for at in (0..present.len()).filter(|&at| present[at]) {
            let mut world = game(units);
            let net = NetSession::connect(
                &mut world,
                Numbered(new.network.clone(), at),
                &new.list(at),
                settings,
            )
            .unwrap();
            new.peers.insert(at, Peer { world, net, checksums: BTreeMap::new() });
        }
        new
    }

    fn list(&self, player: usize) -> Vec<Player<usize>> {
        self.listed
            .iter()
            .enumerate()
            .map(|(at, &other)| if at == player { Player::Local } else { other })
            .collect()
    }

    fn join(&mut self, player: usize, at: usize) {
        let mut world = game(0);
        let net = NetSession::join(
            &mut world,
            Numbered(self.network.clone(), at),
            &self.list(player),
            self.settings,
        )
        .unwrap();
        self.peers.insert(at, Peer { world, net, checksums: BTreeMap::new() });
    }

    fn spectate(&mut self, at: usize, hosts: &[usize]) {
        let mut world = game(0);
        let net = NetSession::spectate(
            &mut world,
            Numbered(self.network.clone(), at),
            hosts,
            self.settings,
        )
        .unwrap();
        self.peers.insert(at, Peer { world, net, checksums: BTreeMap::new() });
    }

    /// With no goodbye.
    fn crash(&mut self, at: usize) {
        self.network.cut(&Vec::from_iter((0..20).map(|other| (at, other))));
        self.peers.remove(&at);
        self.network.cut(&[]);
    }

    fn try_run(&mut self, ticks: usize) -> Result<(), (usize, NetError)> {
        for _ in 0..ticks {
            self.network.tick();
            let is_lost = |net: &NetSession<u8, usize>| {
                self.steady.is_some_and(|it| net.connection(it) == Some(Connection::Disconnected))
            };
            for (&at, Peer { world, net, checksums }) in &mut self.peers {
                let step = world.time().step();
                net.step(world, |player| 1 + ((step / 7 + player as u64) % 5) as u8)
                    .map_err(|error| (at, error))?;
                let confirmed = (0..=net.confirmed_step()).rev().take(16);
                checksums.extend(
                    confirmed.filter_map(|step| Some((step, net.confirmed_checksum(step)?))),
                );
            }
            self.peers.retain(|_, peer| !is_lost(&peer.net));
        }
        Ok(())
    }

    #[track_caller]
    fn run(&mut self, ticks: usize) {
        self.try_run(ticks).unwrap();
    }

    /// All go on at a fair pace with one checksum, and exactly these players' inputs count.
    #[track_caller]
    fn assert_playing(&mut self, players: &[usize]) {
        let tallies = |all: &Self| {
            Vec::from_iter(
                all.peers.values().map(|peer| peer.world.resource::<Tally>().unwrap().played),
            )
        };
        let before = tallies(self);
        self.run(50);
        for (before, after) in before.into_iter().zip(tallies(self)) {
            assert!(
                (0..4)
                    .filter(|&player| after[player] > before[player] + 15)
                    .eq(players.iter().copied()),
                "{before:?} {after:?}"
            );
        }
        let common = self.peers.values().map(|peer| peer.net.confirmed_step()).min().unwrap();
        let mut agreed = BTreeMap::new();
        for (at, peer) in &self.peers {
            assert!(peer.checksums.contains_key(&common));
            assert!(
                peer.checksums
                    .iter()
                    .all(|(step, checksum)| *agreed.entry(step).or_insert(checksum) == checksum),
                "peer {at}"
            );
        }
    }
}

fn brisk() -> NetSettings {
    NetSettings::default().with_timeout(Duration::from_millis(700)).with_spectators(1)
}

#[test]
fn on_a_bad_link_one_joins_a_match_of_10_000_units_another_returns_and_a_spectator_watches() {
    let mut all = Match::new(1, &[true, true, false], 10_000, brisk());
    let mut conditions = all.network.0.borrow_mut();
    (conditions.loss, conditions.noise, conditions.latency) = (10, 3, 3);
    drop(conditions);
    all.run(20);
    all.join(2, 2);
    all.spectate(9, &[1, 0]);
    assert_eq!(all.peers[&2].net.connection(2), Some(Connection::Connecting));
    all.run(130);
    assert!(all.peers.values().all(|peer| peer.net.connection(2) == Some(Connection::Connected)));
    all.crash(1);
    all.join(1, 1);
    all.run(190);
    all.assert_playing(&[0, 1, 2]);
    assert!(all.peers.values().all(|peer| peer.world.len() == 10_000));
}

#[test]
fn a_match_outlives_all_who_began_it_and_a_spectator_learns_of_its_end() {
    let mut all = Match::new(2, &[true, false], 10, brisk());
    all.run(20);
    all.spectate(9, &[0, 1]);
    all.join(1, 1);
    all.run(80);
    all.assert_playing(&[0, 1]);
    all.peers.remove(&0);
    all.run(120);
    all.assert_playing(&[1]);
    all.peers.remove(&1);
    assert_eq!(all.try_run(200), Err((9, NetError::HostsGone)));
}

#[test]
fn strangers_are_refused_by_default_and_a_player_who_has_moved_needs_an_invitation() {
    let mut all = Match::new(3, &[true; 3], 10, NetSettings::default());
    all.run(20);
    all.peers.remove(&2);
    let refusal = |all: &mut Match| {
        let error = all.try_run(40).unwrap_err();
        assert!(all.peers.remove(&9).unwrap().world.is_empty() && error.0 == 9);
        error.1
    };
    all.spectate(9, &[0, 1]);
    assert_eq!(refusal(&mut all), NetError::NoRoom);
    all.join(2, 9);
    assert_eq!(refusal(&mut all), NetError::Uninvited);

    assert!(all.peers.values_mut().all(|peer| peer.net.invite(2, 9)));
    all.settings = NetSettings::default().with_build("patched");
    all.join(2, 9);
    assert_eq!(refusal(&mut all), NetError::OtherBuild);
    all.settings = NetSettings::default();
    all.join(2, 9);
    all.run(60);
    all.assert_playing(&[0, 1, 2]);
}

#[test]
fn a_guest_that_lacks_a_type_is_told_and_disturbs_nobody() {
    let mut all = Match::new(4, &[true, true], 10, brisk());
    let mut world = World::new();
    world.set_timing(Timing::lockstep(TICK)).unwrap();
    let net =
        NetSession::spectate(&mut world, Numbered(all.network.clone(), 9), &[0], brisk()).unwrap();
    all.peers.insert(9, Peer { world, net, checksums: BTreeMap::new() });
    assert!(
        matches!(all.try_run(60), Err((9, NetError::Handover(cause))) if cause.contains("not registered"))
    );
    all.peers.remove(&9);
    all.assert_playing(&[0, 1]);
}

#[test]
fn all_agree_through_random_crashes_and_returns() {
    let seeds = std::env::var("TIERRA_MATCHES").map_or(12, |count| count.parse().unwrap());
    for seed in 0..seeds {
        let mut random = Random::new(seed);
        let mut all = Match::new(
            seed,
            &[true; 4],
            3,
            brisk().with_input_delay(random.below(4)).with_max_rollback(4 + random.below(5)),
        );
        let steady = *all.steady.insert(random.below(4));
        println!("seed {seed}");
        all.run(10);
        all.spectate(9, &[steady]);
        for _ in 0..14 {
            let (player, mut conditions) = (random.below(4), all.network.0.borrow_mut());
            (conditions.loss, conditions.noise, conditions.latency) =
                (random.below(25), random.below(10), random.below(5));
            drop(conditions);
            match all.peers.get(&player) {
                _ if player == steady => {}
                None => all.join(player, player),
                Some(_) if random.below(2) == 0 => all.crash(player),
                Some(_) => drop(all.peers.remove(&player)),
            }
            all.run(random.below(50));
        }
        (all.network.0.borrow_mut().loss, all.network.0.borrow_mut().latency) = (3, 1);
        for tick in 0..330 {
            let absent =
                (0..4).find(|player| !all.peers.contains_key(player)).filter(|_| tick < 200);
            absent.into_iter().for_each(|player| all.join(player, player));
            all.run(1);
        }
        all.assert_playing(&[0, 1, 2, 3]);
    }
}
