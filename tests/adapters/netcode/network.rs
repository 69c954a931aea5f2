//! A network in memory, with a clock of its own, and matches on it.

use std::{
    cell::RefCell,
    net::SocketAddr,
    rc::Rc,
    time::{Duration, Instant},
};

use tierra::{NetInput, NetSession, NetSettings, Player, Random, Timing, Transport, World};

pub const TICK: Duration = Timing::DEFAULT_STEP;

pub struct Conditions {
    /// Of a hundred packets, how many are lost, and how many also arrive again or damaged.
    pub loss: usize,
    pub noise: usize,
    /// Each packet takes up to so many ticks.
    pub latency: usize,
    /// The senders and recipients between whom nothing passes.
    pub cut: Vec<(usize, usize)>,
    pub tick: u32,
    random: Random,
    began: Instant,
    /// The tick of arrival, the sender, the recipient and the packet.
    in_flight: Vec<(u32, usize, usize, Vec<u8>)>,
}

#[derive(Clone)]
pub struct Network(pub Rc<RefCell<Conditions>>);

impl Network {
    pub fn new(seed: u64) -> Self {
        Network(Rc::new(RefCell::new(Conditions {
            loss: 0,
            noise: 0,
            latency: 0,
            cut: Vec::new(),
            tick: 0,
            random: Random::new(seed),
            began: Instant::now(),
            in_flight: Vec::new(),
        })))
    }

    pub fn tick(&self) {
        self.0.borrow_mut().tick += 1;
    }

    pub fn cut(&self, links: &[(usize, usize)]) {
        self.0.borrow_mut().cut = links.to_vec();
    }

    /// The session at `peer`, where `seats` gives the peer of each player.
    pub fn join<I: NetInput>(
        &self,
        world: &mut World,
        peer: usize,
        seats: &[usize],
        settings: NetSettings,
    ) -> NetSession<I> {
        let player =
            |&at: &usize| if at == peer { Player::Local } else { Player::Remote(address(at)) };
        let players: Vec<_> = seats.iter().map(player).collect();
        NetSession::connect(world, Socket(Numbered(self.clone(), peer)), &players, settings)
            .unwrap()
    }
}

fn address(peer: usize) -> SocketAddr {
    ([127, 0, 0, 1], peer as u16).into()
}

/// One that calls peers by their numbers.
pub struct Numbered(pub Network, pub usize);

struct Socket(Numbered);

impl Transport for Socket {
    fn send(&mut self, packet: &[u8], to: SocketAddr) {
        self.0.send(packet, to.port().into());
    }

    fn receive(&mut self, buffer: &mut [u8]) -> Option<(usize, SocketAddr)> {
        self.0.receive(buffer).map(|(length, from)| (length, address(from)))
    }

    fn now(&self) -> Instant {
        self.0.now()
    }
}

impl Transport<usize> for Numbered {
    fn send(&mut self, packet: &[u8], to: usize) {
        let (net, from) = (&mut *self.0.0.borrow_mut(), self.1);
        if net.cut.contains(&(from, to)) {
            return;
        }
        if net.random.below(100) < net.noise {
            let (mut copy, at) = (packet.to_vec(), net.random.below(packet.len()));
            match net.random.below(4) {
                0 => copy.truncate(at),
                1 => copy[at] ^= 1 << net.random.below(8),
                2 => copy.fill_with(|| net.random.below(256) as u8),
                _ => {}
            }
            net.in_flight.push((net.tick + net.random.below(100) as u32, from, to, copy));
        }
        if net.random.below(100) >= net.loss {
            let due = net.tick + net.random.below(net.latency + 1) as u32;
            net.in_flight.push((due, from, to, packet.to_vec()));
        }
        // A full buffer loses packets too.
        if net.in_flight.len() > 400 {
            net.in_flight.retain(|&(due, ..)| due + 10 > net.tick);
        }
    }

    fn receive(&mut self, buffer: &mut [u8]) -> Option<(usize, usize)> {
        let net = &mut *self.0.0.borrow_mut();
        let at = net.in_flight.iter().position(|sent| sent.0 <= net.tick && sent.2 == self.1)?;
        let (_, from, _, packet) = net.in_flight.remove(at);
        buffer[..packet.len()].copy_from_slice(&packet);
        Some((packet.len(), from))
    }

    fn now(&self) -> Instant {
        let net = self.0.0.borrow();
        net.began + TICK * net.tick
    }
}
