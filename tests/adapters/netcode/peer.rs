//! One side of a game over a bad network on 127.0.0.1.

use std::{
    net::SocketAddr,
    thread,
    time::{Duration, Instant},
};

use tierra::{
    NetError, NetSession, NetSettings, Player, Random, Subscription, Transport, UdpTransport, World,
};

use super::game::{Fired, Pad, new_game, script};

pub const INPUT_DELAY: u64 = 1;
/// Long enough for a busy machine. Only a failing test waits for it.
pub const PATIENCE: Duration = Duration::from_secs(600);

pub fn bind() -> UdpTransport {
    UdpTransport::bind("127.0.0.1:0").unwrap()
}

/// Drops a seventh of the packets, and holds each of the rest for up to 12 ms, which reorders them.
struct BadNetwork {
    udp: UdpTransport,
    random: Random,
    held: Vec<(Instant, Vec<u8>, SocketAddr)>,
}

impl Transport for BadNetwork {
    fn send(&mut self, packet: &[u8], to: SocketAddr) {
        if self.random.below(7) != 0 {
            let delay = Duration::from_millis(2 + self.random.below(11) as u64);
            self.held.push((Instant::now() + delay, packet.to_vec(), to));
        }
    }

    fn receive(&mut self, buffer: &mut [u8]) -> Option<(usize, SocketAddr)> {
        for (_, packet, to) in self.held.extract_if(.., |held| held.0 <= Instant::now()) {
            self.udp.send(&packet, to);
        }
        self.udp.receive(buffer)
    }
}

pub struct Peer {
    pub world: World,
    pub net: NetSession<Pad>,
    pub confirmed_shots: Subscription<Fired>,
    pub all_shots: Subscription<Fired>,
    asked: u64,
    began: Instant,
}

impl Peer {
    pub fn new(player: usize, udp: UdpTransport, other: SocketAddr, timeout: Duration) -> Self {
        let (mut world, mut players) = (new_game(), [Player::Remote(other); 2]);
        players[player] = Player::Local;
        let network = BadNetwork { udp, random: Random::new(player as u64), held: Vec::new() };
        let settings = NetSettings::default().with_input_delay(INPUT_DELAY as usize);
        let net =
            NetSession::connect(&mut world, network, &players, settings.with_timeout(timeout));
        let (confirmed_shots, all_shots) = (world.subscribe_confirmed(), world.subscribe());
        Peer {
            world,
            net: net.unwrap(),
            confirmed_shots,
            all_shots,
            asked: 0,
            began: Instant::now(),
        }
    }

    /// Two peers in this process.
    pub fn pair(timeout: Duration) -> [Peer; 2] {
        let [first, second] = [bind(), bind()];
        let addresses = [first.address(), second.address()];
        [Peer::new(0, first, addresses[1], timeout), Peer::new(1, second, addresses[0], timeout)]
    }

    pub fn tick(&mut self) -> Result<bool, NetError> {
        assert!(self.began.elapsed() < PATIENCE, "stuck at step {}", self.world.time().step());
        thread::sleep(Duration::from_millis(1));
        self.net.step(&mut self.world, |player| {
            self.asked += 1;
            script(player, self.asked - 1)
        })
    }
}
