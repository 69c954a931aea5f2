use std::{fmt, fs, net::SocketAddr, path::Path, time::Duration};

use tierra_core::{SaveError, Snapshot, World};

use super::{
    Address, Connection, NetError, NetInput, NetSettings, Player, Transport,
    error::in_range,
    exchange::Exchange,
    guest::Guest,
    lineup::{Lineup, PLAYERS},
    link::Link,
    member::Member,
    settings::MAX_STEPS,
    transport::Offline,
};

/// Runs a world's steps in agreement with other machines. It guesses the inputs that
/// have not arrived, and rolls the world back when a guess was wrong.
///
/// Call [`NetSession::step`] wherever [`World::step`] would be called. Systems find the inputs in
/// the resource [`PlayerInputs<I>`](super::PlayerInputs).
///
/// ```
/// use tierra::{NetSession, Phase, PlayerInputs, Res, ResMut, Timing, World, describe};
///
/// let mut world = World::new();
/// world.set_timing(Timing::lockstep(Timing::DEFAULT_STEP))?;
/// world.register_resource(describe!(u32))?;
/// world.insert_resource(0u32);
/// world.add_system(Phase::Update, |inputs: Res<PlayerInputs<u32>>, mut sum: ResMut<u32>| {
///     *sum += inputs[0] + inputs[1];
/// })?;
///
/// let mut net = NetSession::sync_test(&mut world, 2, 4)?;
/// for _ in 0..10 {
///     net.step(&mut world, |player| player as u32 + 1)?;
/// }
/// assert_eq!(world.resource::<u32>(), Some(&30));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct NetSession<I: NetInput, A: Address = SocketAddr> {
    role: Role<I, A>,
    _confirming: tierra_core::Confirming,
}

enum Role<I, A: Address> {
    Member(Box<Member<I, A>>),
    Guest(Box<Guest<A>>),
}

impl<I: NetInput> NetSession<I> {
    /// Starts a sync test, with no network and all players local: before each step it goes back
    /// `rollback` steps, from 2 to 30, and checks that they replay alike.
    pub fn sync_test(world: &mut World, players: usize, rollback: usize) -> Result<Self, NetError> {
        in_range("rollback of a sync test", rollback, [2, MAX_STEPS])?;
        let players = vec![Player::Local; in_range("number of players", players, PLAYERS)?];
        let settings = NetSettings::default().with_input_delay(0).with_max_rollback(rollback);
        let mut session = Self::connect(world, Offline, &players, settings)?;
        if let Role::Member(member) = &mut session.role {
            member.is_sync_test = true;
        }
        Ok(session)
    }
}

impl<I: NetInput, A: Address> NetSession<I, A> {
    /// Starts a game among `players`, from 1 to 64, who are numbered in this order. Every peer
    /// lists them in the same order, and starts with the same state and systems.
    pub fn connect(
        world: &mut World,
        transport: impl Transport<A>,
        players: &[Player<A>],
        settings: NetSettings,
    ) -> Result<Self, NetError> {
        let (lineup, terms) = (Lineup::new(players)?, (settings, settings.check(world)?));
        let exchange = Exchange::new(Link::new(transport), lineup, terms, world.time().step());
        Ok(Self {
            role: Role::Member(Box::new(Member::new(exchange, world)?)),
            _confirming: world.start_confirming(),
        })
    }

    /// Takes a seat in a game that has begun: one that is [vacant](Player::Vacant), or one that this address has left. The
    /// world needs the game's types, systems and assets, and its state is replaced by the match's.
    ///
    /// The local players are [`Connecting`](Connection::Connecting) until it has caught up. It waits without limit for the
    /// seat to be free.
    pub fn join(
        world: &mut World,
        transport: impl Transport<A>,
        players: &[Player<A>],
        settings: NetSettings,
    ) -> Result<Self, NetError> {
        let lineup = Lineup::new(players)?;
        let hosts = Vec::from_iter(lineup.addresses.iter().flatten().copied());
        Self::visit(world, transport, &hosts, Some(lineup), settings)
    }

    /// Watches a game through the first of `hosts` that [has room](NetSettings::with_spectators), and through another if that
    /// goes. It runs only confirmed steps, and no player waits for it. The world is as for [`NetSession::join`].
    pub fn spectate(
        world: &mut World,
        transport: impl Transport<A>,
        hosts: &[A],
        settings: NetSettings,
    ) -> Result<Self, NetError> {
        Self::visit(world, transport, hosts, None, settings)
    }

    fn visit(
        world: &mut World,
        transport: impl Transport<A>,
        hosts: &[A],
        lineup: Option<Lineup<A>>,
        settings: NetSettings,
    ) -> Result<Self, NetError> {
        in_range("number of remote peers", hosts.len(), PLAYERS)?;
        let guest = Guest::new(
            Link::new(transport),
            hosts.iter().copied(),
            lineup,
            (settings, settings.check(world)?),
        );
        Ok(Self { role: Role::Guest(Box::new(guest)), _confirming: world.start_confirming() })
    }

    /// Keeps a player's seat for whoever [joins](NetSession::join) from `address`, in place of the address that was listed.
    /// Call it on every peer. It says whether that is a remote player of a match that this peer plays in.
    pub fn invite(&mut self, player: usize, address: A) -> bool {
        let Role::Member(member) = &mut self.role else { return false };
        let Lineup { seats, addresses, own } = &mut member.exchange.lineup;
        let seat =
            seats.iter().position(|players| players.contains(&player)).filter(|seat| seat != own);
        seat.map(|seat| addresses[seat] = Some(address)).is_some()
    }

    /// Does the network's work, replays the steps that were guessed wrongly, and runs the next.
    /// Returns `false` if that has to wait for a peer.
    ///
    /// `input` is asked for each local player by number. All that it returns is used, once. It is
    /// not asked while the session waits, nor while it catches up, at several steps a call, on joining or after a
    /// [long pause](NetSettings::with_pause_timeout).
    ///
    /// After an error this peer has left the match, and every later call returns that error.
    pub fn step(
        &mut self,
        world: &mut World,
        input: impl FnMut(usize) -> I,
    ) -> Result<bool, NetError> {
        match &mut self.role {
            Role::Member(member) => {
                member.exchange.receive(true);
                let result = member
                    .exchange
                    .failure
                    .clone()
                    .map_or_else(|| member.advance(world, input), Err);
                result.inspect_err(|failure| {
                    member.exchange.failure = Some(failure.clone());
                    member.exchange.leave();
                })
            }
            Role::Guest(guest) => {
                guest.poll();
                let result = guest.failure.clone().map_or_else(|| guest.advance::<I>(world), Err);
                let has_stepped =
                    result.inspect_err(|failure| guest.failure = Some(failure.clone()))?;
                if let Some((seat, followed)) = guest.seat().zip(guest.followed.as_ref())
                    && let Some(lineup) = guest.lineup.take()
                {
                    let exchange = Exchange::admitted(
                        guest.link.take(),
                        lineup,
                        (guest.settings, guest.build),
                        followed.origin,
                        seat,
                    );
                    self.role = Role::Member(Box::new(Member::new(exchange, world)?));
                }
                Ok(has_stepped)
            }
        }
    }

    /// Does only the network's work, to stay connected while no steps run.
    pub fn poll(&mut self) {
        match &mut self.role {
            Role::Member(member) => {
                member.exchange.receive(false);
                member.exchange.send();
            }
            Role::Guest(guest) => guest.poll(),
        }
    }

    /// How things stand with a player, if there is one of that number. To a spectator that has no state yet, all are connecting.
    pub fn connection(&self, player: usize) -> Option<Connection> {
        match &self.role {
            Role::Member(member) => {
                member.exchange.roster.connection(player, member.exchange.link.now)
            }
            Role::Guest(guest) => guest.connection(player),
        }
    }

    /// Whether a player's peer has only [polled](NetSession::poll) for half a second, or is still
    /// catching up after a long pause.
    pub fn is_paused(&self, player: usize) -> bool {
        self.exchange().is_some_and(|exchange| match exchange.roster.peer_of(player) {
            _ if exchange.roster.is_local(player) => exchange.is_paused(),
            peer => peer.is_some_and(|peer| {
                !peer.is_dropped && peer.report.is_some_and(|report| report.is_paused)
            }),
        })
    }

    /// Whether this peer is alone because the others, by their own word, went on without it. What
    /// happens here is then no longer their match, which it can [join](NetSession::join) again.
    pub fn was_dropped(&self) -> bool {
        self.exchange().is_some_and(|Exchange { roster, .. }| {
            roster.members().next().is_none()
                && roster.peers.iter().any(|peer| peer.has_dropped(roster.own))
        })
    }

    /// The time of the last round trip to a remote player.
    pub fn ping(&self, player: usize) -> Option<Duration> {
        self.exchange()?.roster.peer_of(player).filter(|peer| !peer.is_dropped)?.ping
    }

    /// No step before this one will turn out differently.
    pub fn confirmed_step(&self) -> u64 {
        match &self.role {
            Role::Member(member) => member.exchange.origin + member.confirmed_turn(),
            Role::Guest(guest) => guest.followed.as_ref().map_or(0, |it| it.origin + it.turn()),
        }
    }

    /// The checksum of the state before `step`, which all peers share. It is known for the last
    /// 256 states that were confirmed.
    pub fn confirmed_checksum(&self, step: u64) -> Option<u64> {
        let (checksums, origin) = match &self.role {
            Role::Member(member) => (&member.exchange.checksums, member.exchange.origin),
            Role::Guest(guest) => guest.followed.as_ref().map(|it| (&it.checksums, it.origin))?,
        };
        checksums.get(step.checked_sub(origin)?)
    }

    /// After a [desync](NetError::Desync), writes the confirmed states that it [still has](NetSettings::with_history) into a
    /// new folder. `tierra diff` compares the folders of two peers.
    pub fn save_states(
        &self,
        world: &mut World,
        folder: impl AsRef<Path>,
    ) -> Result<(), SaveError> {
        let folder = folder.as_ref();
        fs::create_dir(folder).map_err(|source| SaveError::Io { path: folder.into(), source })?;
        let save = |world: &mut World| {
            world.save(folder.join(format!("step-{}.save", world.time().step())))
        };
        let Role::Member(member) = &self.role else { return save(world) };
        let mut present = Snapshot::new();
        world.snapshot(&mut present)?;
        let saved = member.remembered_turns().into_iter().flatten().try_for_each(|turn| {
            member.ring.restore(world, turn)?;
            save(world)
        });
        world.restore(&present)?;
        saved
    }

    /// Leaves the game, and tells the peers so. The world keeps its state, guesses included, and
    /// can run by itself again.
    pub fn end(self, world: &mut World) {
        world.stop_confirming();
    }

    fn exchange(&self) -> Option<&Exchange<A>> {
        if let Role::Member(member) = &self.role { Some(&member.exchange) } else { None }
    }
}

impl<I: NetInput, A: Address> fmt::Debug for NetSession<I, A> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let players: Vec<_> = (0..PLAYERS[1]).map_while(|player| self.connection(player)).collect();
        f.debug_struct("NetSession")
            .field("players", &players)
            .field("confirmed", &self.confirmed_step())
            .finish_non_exhaustive()
    }
}
