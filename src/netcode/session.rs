use std::{fmt, marker::PhantomData, time::Duration};

use tierra_core::World;

use super::{
    Connection, NetError, NetInput, NetSettings, Player, Transport, error::in_range,
    exchange::Exchange, inputs::Codec, pacing::Pacing, ring::Ring, roster::Roster,
    transport::Offline,
};

const PLAYERS: [usize; 2] = [1, 64];
/// The longest input delay, and the longest rollback.
const MAX_STEPS: usize = 30;
/// The most steps that one call runs to catch up after a long pause.
const CATCH_UP: usize = 8;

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
pub struct NetSession<I: NetInput> {
    exchange: Exchange,
    codec: Codec,
    ring: Ring,
    pacing: Pacing,
    is_sync_test: bool,
    _confirming: tierra_core::Confirming,
    input: PhantomData<I>,
}

impl<I: NetInput> NetSession<I> {
    /// Starts a game among `players`, from 1 to 64, who are numbered in this order. Every peer
    /// lists them in the same order, and starts with the same state and systems.
    pub fn connect(
        world: &mut World,
        transport: impl Transport,
        players: &[Player],
        settings: NetSettings,
    ) -> Result<Self, NetError> {
        in_range("number of players", players.len(), PLAYERS)?;
        let locals = players.iter().filter(|&&player| player == Player::Local).count();
        in_range("number of local players", locals, PLAYERS)?;
        in_range("input delay", settings.input_delay, [0, MAX_STEPS])?;
        let depth = in_range("longest rollback", settings.max_rollback, [2, MAX_STEPS])?;
        if !world.time().is_lockstep() {
            return Err(NetError::NotLockstep);
        }
        world.checksum()?;

        let (roster, origin) = (Roster::new(players, settings), world.time().step());
        let codec = Codec::new::<I>(roster.peers.iter().map(|p| p.players.clone()).collect());
        let exchange = Exchange::new(roster, transport, origin);
        let _confirming = world.start_confirming();
        codec.publish::<I>(world, &exchange.logs, 0)?;
        let (ring, pacing) = (Ring::new(depth), Pacing::default());
        Ok(Self {
            exchange,
            codec,
            ring,
            pacing,
            is_sync_test: false,
            input: PhantomData,
            _confirming,
        })
    }

    /// Starts a sync test, with no network and all players local: before each step it goes back
    /// `rollback` steps, from 2 to 30, and checks that they replay alike.
    pub fn sync_test(world: &mut World, players: usize, rollback: usize) -> Result<Self, NetError> {
        in_range("rollback of a sync test", rollback, [2, MAX_STEPS])?;
        let players = vec![Player::Local; in_range("number of players", players, PLAYERS)?];
        let settings = NetSettings::default().with_input_delay(0).with_max_rollback(rollback);
        Ok(Self { is_sync_test: true, ..Self::connect(world, Offline, &players, settings)? })
    }

    /// Does the network's work, replays the steps that were guessed wrongly, and runs the next.
    /// Returns `false` if that has to wait for a peer.
    ///
    /// `input` is asked for each local player by number. All that it returns is used, once. It is
    /// not asked while the session waits, nor while it catches up, at several steps a call, after a
    /// [long pause](NetSettings::with_pause_timeout).
    ///
    /// After an error this peer has left the match, and every later call returns that error.
    pub fn step(
        &mut self,
        world: &mut World,
        input: impl FnMut(usize) -> I,
    ) -> Result<bool, NetError> {
        self.exchange.receive(true);
        let result = match self.exchange.failure.clone() {
            Some(failure) => Err(failure),
            None => self.advance(world, input),
        };
        if let Err(failure) = &result {
            self.exchange.failure = Some(failure.clone());
            self.exchange.leave();
        }
        result
    }

    /// Does only the network's work, to stay connected while no steps run.
    pub fn poll(&mut self) {
        self.exchange.receive(false);
        self.exchange.send();
    }

    /// How things stand with a player, if there is one of that number.
    pub fn connection(&self, player: usize) -> Option<Connection> {
        self.exchange.roster.connection(player, self.exchange.now)
    }

    /// Whether a player's peer has only [polled](NetSession::poll) for half a second, or is still
    /// catching up after a long pause.
    pub fn is_paused(&self, player: usize) -> bool {
        self.exchange.roster.peer_of(player).is_some_and(|peer| match peer.address {
            Some(_) => !peer.is_dropped && peer.report.is_some_and(|report| report.is_paused),
            None => self.exchange.is_paused(),
        })
    }

    /// Whether this peer is alone because the others, by their own word, went on without it. What
    /// happens here is then no longer their match.
    pub fn was_dropped(&self) -> bool {
        let roster = &self.exchange.roster;
        roster.members().next().is_none()
            && roster.peers.iter().any(|peer| peer.has_dropped(roster.own))
    }

    /// The time of the last round trip to a remote player.
    pub fn ping(&self, player: usize) -> Option<Duration> {
        self.exchange.roster.peer_of(player).filter(|peer| !peer.is_dropped)?.ping
    }

    /// No step before this one will turn out differently.
    pub fn confirmed_step(&self) -> u64 {
        self.exchange.origin + self.confirmed_turn()
    }

    /// The checksum of the state before `step`, which all peers share. It is known for the last
    /// 256 states that were confirmed.
    pub fn confirmed_checksum(&self, step: u64) -> Option<u64> {
        self.exchange.checksums.get(step.checked_sub(self.exchange.origin)?)
    }

    /// Leaves the game, and tells the peers so. The world keeps its state, guesses included, and
    /// can run by itself again.
    pub fn end(self, world: &mut World) {
        world.stop_confirming();
    }

    fn advance(
        &mut self,
        world: &mut World,
        input: impl FnMut(usize) -> I,
    ) -> Result<bool, NetError> {
        self.check_untouched(world)?;
        let (turn, steps) = (self.exchange.turn, self.steps_to_run());
        let own = self.exchange.roster.own;
        let delayed = turn + self.exchange.roster.settings.input_delay as u64;
        let log = &mut self.exchange.logs[own];
        if steps > 0 && log.end() <= delayed {
            // Catching up can use all the entries, and the input delay then begins again.
            log.idle_until(delayed);
            log.offer(delayed, self.codec.encode(own, input)?);
        }
        self.exchange.send();

        if steps > 0 && turn == 0 {
            let checksum = world.checksum()?;
            self.ring.save(world, 0, checksum)?;
            self.exchange.checksums.push(checksum);
        }
        self.replay(world)?;
        for turn in turn..turn + steps {
            let checksum = self.run(world, turn)?;
            self.exchange.turn += 1;
            // Saving takes the place of the oldest state, whose checksum may yet be needed.
            self.confirm(world, turn);
            self.ring.save(world, turn + 1, checksum)?;
        }
        self.confirm(world, self.exchange.turn);
        self.exchange.compare_checksums();
        self.exchange.failure.clone().map_or(Ok(steps > 0), Err)
    }

    /// The first step starts from the world as it is then, so edits before it last.
    fn check_untouched(&self, world: &mut World) -> Result<(), NetError> {
        let turn = self.exchange.turn;
        self.check_step(world, turn)?;
        if !world.time().is_lockstep() {
            return Err(NetError::NotLockstep);
        } else if turn > 0 && world.checksum()? != self.ring.checksum(turn) {
            let step = self.exchange.origin + turn;
            return Err(NetError::Edited { step, difference: self.ring.difference(world, turn) });
        }
        Ok(())
    }

    fn check_step(&self, world: &World, turn: u64) -> Result<(), NetError> {
        let (expected, found) = (self.exchange.origin + turn, world.time().step());
        (expected == found).then_some(()).ok_or(NetError::OutOfStep { expected, found })
    }

    fn steps_to_run(&mut self) -> u64 {
        let exchange = &mut self.exchange;
        let (turn, unknown) = (exchange.turn, exchange.first_unknown());
        if exchange.is_away {
            let behind = unknown.saturating_sub(turn);
            exchange.is_away = behind > CATCH_UP as u64;
            if behind > 0 {
                return behind.min(CATCH_UP as u64);
            }
        }
        let has_room = turn < unknown + exchange.roster.settings.max_rollback as u64;
        u64::from(exchange.has_started && has_room && !self.pacing.sits_out(exchange.lead()))
    }

    /// Runs the turns again from the first that was guessed wrongly; a sync test, from the first
    /// that is not confirmed.
    fn replay(&mut self, world: &mut World) -> Result<(), NetError> {
        let surprise = self.exchange.logs.iter_mut().filter_map(|log| log.take_surprise()).min();
        let first = if self.is_sync_test { Some(self.confirmed_turn()) } else { surprise };
        let Some(first) = first.filter(|&first| first < self.exchange.turn) else { return Ok(()) };
        self.ring.restore(world, first)?;
        for turn in first..self.exchange.turn {
            let checksum = self.run(world, turn)?;
            if self.is_sync_test && checksum != self.ring.checksum(turn + 1) {
                let difference = self.ring.difference(world, turn + 1);
                return Err(NetError::Diverged { step: self.exchange.origin + turn, difference });
            }
            self.ring.save(world, turn + 1, checksum)?;
        }
        Ok(())
    }

    /// Returns the checksum after the turn.
    fn run(&self, world: &mut World, turn: u64) -> Result<u64, NetError> {
        self.codec.publish::<I>(world, &self.exchange.logs, turn)?;
        world.step();
        self.check_step(world, turn + 1)?;
        Ok(world.checksum()?)
    }

    /// Confirms the states that no input can change, up to that before the turn `saved`.
    fn confirm(&mut self, world: &mut World, saved: u64) {
        let exchange = &mut self.exchange;
        let last = match self.is_sync_test {
            true => exchange.turn.saturating_sub(exchange.roster.settings.max_rollback as u64),
            false => exchange.first_unknown(),
        };
        for turn in exchange.checksums.end().max(1)..=last.min(saved) {
            exchange.checksums.push(self.ring.checksum(turn));
        }
        world.confirm(self.confirmed_step());
    }

    fn confirmed_turn(&self) -> u64 {
        self.exchange.checksums.end().saturating_sub(1)
    }
}

impl<I: NetInput> fmt::Debug for NetSession<I> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let players: Vec<_> = (0..).map_while(|player| self.connection(player)).collect();
        f.debug_struct("NetSession")
            .field("players", &players)
            .field("confirmed", &self.confirmed_step())
            .finish_non_exhaustive()
    }
}
