//! A session that is fed a match by one of its members: a spectator's, or a newcomer's until it has its seat.

use std::time::Duration;

use tierra_core::World;

use super::{
    Address, Connection, NetError, NetInput, NetSettings, PlayerInputs,
    feed::{Message, Receiver},
    inputs::Codec,
    lineup::Lineup,
    link::{GOODBYES, INTAKE, Link, RESEND},
    pacing::CATCH_UP,
    packet::{self, Admission, Call, Opening, PeerSet, Refusal, Reply},
    ring::Checksums,
    roster::INTERRUPTION,
};

/// It runs one turn a call while no more than these are waiting, which evens out the network's jitter.
const RESERVE: usize = 4;
/// A spectator calls one host at a time, each for this long.
const RINGING: Duration = Duration::from_millis(250);

pub(super) struct Guest<A: Address> {
    pub link: Link<A>,
    pub settings: NetSettings,
    pub build: u64,
    /// `None` for a spectator.
    pub lineup: Option<Lineup<A>>,
    /// Those that may be called, each with the pass that it has sent.
    hosts: Vec<(A, Option<u64>)>,
    host: Option<A>,
    session: u64,
    heard_at: Duration,
    sent_at: Option<Duration>,
    /// The host has said that no more will come.
    is_over: bool,
    feed: Receiver,
    /// From its first state on. It outlasts a change of host.
    pub followed: Option<Followed>,
    /// Whether the state that it follows came by this feed.
    is_current: bool,
    seat: Option<(Admission, PeerSet)>,
    pub failure: Option<NetError>,
}

pub(super) struct Followed {
    codec: Codec,
    host: usize,
    pub origin: u64,
    pub checksums: Checksums,
    departed: Vec<bool>,
}

impl Followed {
    /// The one that runs next.
    pub fn turn(&self) -> u64 {
        self.checksums.end() - 1
    }

    fn confirm(&mut self, world: &mut World, theirs: u64) -> Result<(), NetError> {
        let ours = world.checksum()?;
        self.checksums.push(ours);
        let step = self.origin + self.turn();
        (ours == theirs).then(|| world.confirm(step)).ok_or(NetError::Desync {
            step,
            player: self.host,
            ours,
            theirs,
        })
    }
}

impl<A: Address> Guest<A> {
    pub fn new(
        link: Link<A>,
        hosts: impl Iterator<Item = A>,
        lineup: Option<Lineup<A>>,
        (settings, build): (NetSettings, u64),
    ) -> Self {
        Self {
            session: link.new_session(),
            link,
            settings,
            build,
            lineup,
            hosts: hosts.map(|host| (host, None)).collect(),
            host: None,
            heard_at: Duration::ZERO,
            sent_at: None,
            is_over: false,
            feed: Receiver::default(),
            followed: None,
            is_current: false,
            seat: None,
            failure: None,
        }
    }

    pub fn connection(&self, player: usize) -> Option<Connection> {
        let Some(followed) = &self.followed else {
            let exists = self
                .lineup
                .as_ref()
                .is_none_or(|it| it.seats.iter().flatten().any(|&known| known == player));
            return exists.then_some(Connection::Connecting);
        };
        Some(match followed.departed.get(player)? {
            _ if self.lineup.as_ref().is_some_and(|it| it.seats[it.own].contains(&player)) => {
                Connection::Connecting
            }
            true => Connection::Disconnected,
            false if self.link.now - self.heard_at >= INTERRUPTION => Connection::Interrupted,
            false => Connection::Connected,
        })
    }

    /// Its admission and the seats that are empty, once it has been fed all that it will be.
    pub fn seat(&self) -> Option<(Admission, PeerSet)> {
        self.seat.filter(|(admission, _)| {
            self.followed.as_ref().is_some_and(|it| it.turn() == admission.turn)
        })
    }

    pub fn poll(&mut self) {
        self.link.tick(&self.settings);
        let mut buffer = std::mem::take(&mut self.link.incoming);
        for _ in 0..INTAKE {
            let Some((length, from)) = self.link.transport.receive(&mut buffer) else { break };
            if let Some((Opening::Answer { to, reply }, _)) =
                buffer.get(..length).and_then(packet::read)
                && to == self.session
            {
                self.take_in(reply, from);
            }
        }
        self.link.incoming = buffer;

        let (now, is_idle) =
            (self.link.now, self.feed.messages().next().is_none() && self.seat().is_none());
        let silence = now - self.heard_at;
        if is_idle && self.host.is_some() && (self.is_over || silence > self.settings.timeout) {
            (self.host, self.session, self.heard_at, self.is_over) =
                (None, self.link.new_session(), now, false);
            (self.feed, self.is_current, self.seat) = Default::default();
        } else if self.host.is_none()
            && self.lineup.is_none()
            && self.followed.is_some()
            && silence > self.settings.timeout
        {
            self.failure.get_or_insert(NetError::HostsGone);
        }
        if self.failure.is_none() && self.sent_at.is_none_or(|at| now - at >= RESEND) {
            self.sent_at = Some(now);
            self.call(false);
        }
    }

    /// Runs the turns that are due, and says whether there were any.
    pub fn advance<I: NetInput>(&mut self, world: &mut World) -> Result<bool, NetError> {
        let mut steps = 0;
        while steps == 0 || steps < CATCH_UP && self.is_behind() {
            let Some(bytes) = self.feed.messages().next() else { break };
            match (packet::values(bytes).next(), &mut self.followed) {
                (Some(Message::State { seats, host, origin, turn, checksum, save }), followed) => {
                    world
                        .load_from_bytes(save)
                        .map_err(|error| NetError::Handover(error.to_string()))?;
                    let (departed, checksums) =
                        (vec![false; seats.iter().flatten().count()], Checksums::starting_at(turn));
                    let codec = Codec::new::<I>(seats);
                    codec.publish::<I>(world, std::iter::empty())?;
                    followed
                        .insert(Followed { codec, host, origin, checksums, departed })
                        .confirm(world, checksum)?;
                    self.is_current = true;
                }
                (Some(Message::Turn { entries, checksum }), Some(followed)) => {
                    let (expected, found) =
                        (followed.origin + followed.turn(), world.time().step());
                    (expected == found)
                        .then_some(())
                        .ok_or(NetError::OutOfStep { expected, found })?;
                    followed.codec.publish::<I>(world, packet::values(entries))?;
                    let inputs =
                        world.resource::<PlayerInputs<I>>().expect("they were just published");
                    (0..)
                        .zip(&mut followed.departed)
                        .for_each(|(player, departed)| *departed = inputs.has_left(player));
                    world.step();
                    followed.confirm(world, checksum)?;
                    steps += 1;
                }
                (Some(Message::Seat { admission, dropped }), _) => {
                    self.seat = Some((admission, dropped))
                }
                _ => return Err(NetError::Handover("the host's feed cannot be read".into())),
            }
            self.feed.drop_message();
        }
        Ok(steps > 0)
    }

    /// Frees its place at its host.
    pub fn leave(&mut self) {
        (0..GOODBYES).for_each(|_| self.call(true));
    }

    /// A newcomer keeps no reserve once it is awaited.
    fn is_behind(&self) -> bool {
        self.seat.is_some() || self.feed.messages().nth(RESERVE).is_some()
    }

    fn take_in(&mut self, reply: Reply<'_>, from: A) -> Option<()> {
        let position = self
            .hosts
            .iter()
            .position(|&(host, _)| host == from)
            .filter(|_| self.host.is_none_or(|host| host == from))?;
        match reply {
            Reply::Pass(pass) => self.hosts[position].1 = Some(pass),
            Reply::Over => self.is_over = self.host.is_some(),
            Reply::Chunk { offset, bytes } => {
                (self.host, self.heard_at) = (Some(from), self.link.now);
                self.feed.offer(offset, bytes);
            }
            Reply::Refused(Refusal::NoRoom) if self.hosts.len() > 1 => {
                _ = self.hosts.remove(position)
            }
            Reply::Refused(refusal) => {
                let host = self.lineup.as_ref().and_then(|it| {
                    Some(it.seats[it.addresses.iter().position(|&it| it == Some(from))?][0])
                });
                self.failure.get_or_insert(match refusal {
                    Refusal::OtherBuild => NetError::OtherBuild,
                    Refusal::OtherPlayers => NetError::OtherPlayers { player: host.unwrap_or(0) },
                    Refusal::Uninvited => NetError::Uninvited,
                    Refusal::NoRoom => NetError::NoRoom,
                    Refusal::Unsavable => NetError::Handover("the host cannot save it".into()),
                });
            }
        }
        Some(())
    }

    fn call(&mut self, has_left: bool) {
        let seat = self.lineup.as_ref().map(|it| (it.own, it.hash(it.own, it.own)));
        let has_caught_up = self.is_current && self.feed.messages().nth(2 * RESERVE).is_none();
        let call = Call {
            session: self.session,
            build: self.build,
            seat,
            pass: None,
            receipt: self.feed.receipt(),
            has_caught_up,
            has_left,
        };
        let rung = (self.link.now.as_millis() / RINGING.as_millis()) as usize % self.hosts.len();
        for (position, &(address, pass)) in self.hosts.iter().enumerate() {
            if self.host.map_or(seat.is_some() || position == rung, |host| host == address) {
                self.link.send(&Opening::Call(Call { pass, ..call }), address);
            }
        }
    }
}

impl<A: Address> Drop for Guest<A> {
    fn drop(&mut self) {
        if !std::thread::panicking() {
            self.leave();
        }
    }
}
