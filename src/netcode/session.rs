use std::{fmt, net::SocketAddr, time::Duration};

use ggrs::{
    DesyncDetection, Frame, GgrsError, GgrsEvent, GgrsRequest, InputStatus, P2PSession, PlayerType,
    SessionBuilder, SessionState, SyncTestSession,
};
use tierra_core::{Difference, World};

use super::{
    NetError, NetInput, NetSettings, Transport,
    error::{in_range, refused},
    inputs::{self, Types},
    ring::Ring,
    transport::Socket,
};

const PLAYERS: [usize; 2] = [1, 64];
/// ggrs queues 128 inputs, which must hold the delay and the rollback of two peers.
const MAX_STEPS: usize = 30;
/// Peers compare checksums every so many steps.
const CHECK_INTERVAL: u32 = 10;
/// A peer that is ahead sits out one step in so many, which is easier on the eye than a freeze.
const WAIT_SPACING: u32 = 4;

/// Where a player's input comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Player {
    /// This process.
    Local,
    /// The peer at this address.
    Remote(SocketAddr),
}

/// How things stand with a player.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Connection {
    /// Their peer has not answered yet.
    Connecting,
    /// They are local, or their packets arrive.
    Connected,
    /// Their peer has been silent for half a second.
    Interrupted,
    /// Their peer was silent until the timeout, and the game goes on without it.
    Disconnected,
}

enum Driver<I: NetInput> {
    Peers(Box<P2PSession<Types<I>>>),
    SyncTest(Box<SyncTestSession<Types<I>>>),
}

/// Runs a world's steps in agreement with other machines, through ggrs. It guesses the inputs that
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
    driver: Driver<I>,
    players: Vec<(Player, Connection)>,
    ring: Ring,
    /// The world's step at ggrs's frame 0.
    origin: u64,
    confirmed: u64,
    /// The frame that local inputs were last asked for.
    asked: Option<Frame>,
    /// Steps over which to let a slower peer catch up.
    waiting: u32,
    /// In a sync test, the first replayed state that differed.
    difference: Option<Difference>,
    failure: Option<NetError>,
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
        let locals = players.iter().filter(|&&player| player == Player::Local).count();
        in_range("number of local players", locals, PLAYERS)?;
        let depth = in_range("longest rollback", settings.max_rollback, [2, MAX_STEPS])?;
        let mut builder = Self::builder(world, players.len())?
            .with_input_delay(in_range("input delay", settings.input_delay, [0, MAX_STEPS])?)
            .with_max_prediction_window(depth)
            .with_disconnect_timeout(settings.timeout)
            .with_desync_detection_mode(DesyncDetection::On { interval: CHECK_INTERVAL });
        for (number, player) in players.iter().enumerate() {
            let kind = match *player {
                Player::Local => PlayerType::Local,
                Player::Remote(address) => PlayerType::Remote(address),
            };
            builder = builder.add_player(kind, number).map_err(refused)?;
        }
        let session = builder.start_p2p_session(Socket::new(transport)).map_err(refused)?;
        Ok(Self::new(world, Driver::Peers(Box::new(session)), players, depth))
    }

    /// Starts ggrs's sync test, with no network and all players local: before each step it goes
    /// back `rollback` steps, from 2 to 30, and checks that they replay alike.
    pub fn sync_test(world: &mut World, players: usize, rollback: usize) -> Result<Self, NetError> {
        let depth = in_range("rollback of a sync test", rollback, [2, MAX_STEPS])?;
        let builder = Self::builder(world, players)?.with_max_prediction_window(depth + 1);
        let session = builder.with_check_distance(depth).start_synctest_session();
        let driver = Driver::SyncTest(Box::new(session.map_err(refused)?));
        Ok(Self::new(world, driver, &vec![Player::Local; players], depth))
    }

    /// Does the network's work, replays the steps that were guessed wrongly, and runs the next.
    /// Returns `false` if that has to wait for a peer.
    ///
    /// `input` is asked for each local player by number. All that it returns is used, once; it is
    /// not asked while the session waits. After an error, every later call returns that error.
    pub fn step(
        &mut self,
        world: &mut World,
        input: impl FnMut(usize) -> I,
    ) -> Result<bool, NetError> {
        self.poll();
        let before = self.step_at(self.frame());
        if self.failure.is_none() {
            self.failure = self.advance(world, input).err();
        }
        self.failure.clone().map_or(Ok(world.time().step() > before), Err)
    }

    /// Does only the network's work, to stay connected while no steps run.
    pub fn poll(&mut self) {
        let Driver::Peers(session) = &mut self.driver else { return };
        session.poll_remote_clients();
        for event in session.events() {
            let (address, now) = match event {
                GgrsEvent::Synchronizing { .. } => continue,
                GgrsEvent::Synchronized { addr } | GgrsEvent::NetworkResumed { addr } => {
                    (addr, Connection::Connected)
                }
                GgrsEvent::NetworkInterrupted { addr, .. } => (addr, Connection::Interrupted),
                GgrsEvent::Disconnected { addr } => (addr, Connection::Disconnected),
                GgrsEvent::WaitRecommendation { skip_frames } => {
                    self.waiting = skip_frames * WAIT_SPACING;
                    continue;
                }
                GgrsEvent::DesyncDetected { frame, local_checksum, remote_checksum, addr } => {
                    let player = self.players.iter().position(|p| p.0 == Player::Remote(addr));
                    self.failure.get_or_insert(NetError::Desync {
                        step: self.origin + frame as u64,
                        player: player.expect("ggrs hears only from players"),
                        ours: local_checksum as u64,
                        theirs: remote_checksum as u64,
                    });
                    continue;
                }
            };
            let there = self.players.iter_mut().filter(|p| p.0 == Player::Remote(address));
            there.for_each(|(_, connection)| *connection = now);
        }
    }

    /// How things stand with a player, if there is one of that number.
    pub fn connection(&self, player: usize) -> Option<Connection> {
        Some(self.players.get(player)?.1)
    }

    /// The time of a round trip to a remote player, once it has been measured for a second.
    pub fn ping(&self, player: usize) -> Option<Duration> {
        let Driver::Peers(session) = &self.driver else { return None };
        Some(Duration::from_millis(session.network_stats(player).ok()?.ping as u64))
    }

    /// No step before this one will turn out differently.
    pub fn confirmed_step(&self) -> u64 {
        self.confirmed
    }

    /// The checksum of the state before `step`, which all peers share. It is known from when that
    /// state is confirmed until it is further back than the longest rollback.
    pub fn confirmed_checksum(&self, step: u64) -> Option<u64> {
        self.ring.checksum(step).filter(|_| step <= self.confirmed)
    }

    /// Leaves the game. The world keeps its state, guesses included, and can run by itself again.
    pub fn end(self, world: &mut World) {
        world.stop_confirming();
    }

    fn builder(world: &mut World, players: usize) -> Result<SessionBuilder<Types<I>>, NetError> {
        if !world.time().is_lockstep() {
            return Err(NetError::NotLockstep);
        }
        world.checksum()?;
        let players = in_range("number of players", players, PLAYERS)?;
        let rate = (60.0 / world.time().animation_ratio()).round().clamp(1.0, 1000.0) as usize;
        SessionBuilder::new()
            .with_num_players(players)
            .and_then(|b| b.with_fps(rate))
            .map_err(refused)
    }

    fn new(world: &mut World, driver: Driver<I>, players: &[Player], depth: usize) -> Self {
        let origin = world.time().step();
        world.stop_confirming();
        world.confirm(origin);
        inputs::publish(world, &vec![(I::default(), InputStatus::Confirmed); players.len()]);
        let first = |&player| match player {
            Player::Local => (player, Connection::Connected),
            Player::Remote(_) => (player, Connection::Connecting),
        };
        Self {
            driver,
            players: players.iter().map(first).collect(),
            ring: Ring::new(depth),
            origin,
            confirmed: origin,
            asked: None,
            waiting: 0,
            difference: None,
            failure: None,
        }
    }

    fn advance(
        &mut self,
        world: &mut World,
        input: impl FnMut(usize) -> I,
    ) -> Result<(), NetError> {
        let (expected, found) = (self.step_at(self.frame()), world.time().step());
        if expected != found {
            return Err(NetError::OutOfStep { expected, found });
        } else if self.sits_out() {
            return Ok(());
        }
        self.ask(input)?;
        let (requests, first_unsure) = match &mut self.driver {
            Driver::Peers(session) => (session.advance_frame(), session.confirmed_frame() + 1),
            Driver::SyncTest(session) => {
                (session.advance_frame(), session.current_frame() - session.check_distance() as i32)
            }
        };
        for request in requests.map_err(|error| self.explain(error))? {
            self.fulfil(world, request)?;
        }
        self.confirmed = self.confirmed.max(self.step_at(first_unsure.clamp(0, self.frame())));
        world.confirm(self.confirmed);
        Ok(())
    }

    fn sits_out(&mut self) -> bool {
        let Driver::Peers(session) = &self.driver else { return false };
        self.waiting = self.waiting.saturating_sub(1);
        session.current_state() != SessionState::Running || self.waiting % WAIT_SPACING == 1
    }

    /// While it waits for a peer, ggrs keeps the first input for a frame and drops later ones.
    fn ask(&mut self, mut input: impl FnMut(usize) -> I) -> Result<(), NetError> {
        let (frame, mut size) = (self.frame(), None);
        if self.asked.replace(frame) == Some(frame) {
            return Ok(());
        }
        for player in (0..self.players.len()).filter(|&p| self.players[p].0 == Player::Local) {
            let input = input(player);
            let bytes = bincode::serialized_size(&input).map_err(refused)?;
            if *size.get_or_insert(bytes) != bytes && matches!(self.driver, Driver::Peers(_)) {
                return Err(NetError::UnevenInputs);
            }
            let added = match &mut self.driver {
                Driver::Peers(session) => session.add_local_input(player, input),
                Driver::SyncTest(session) => session.add_local_input(player, input),
            };
            added.map_err(refused)?;
        }
        Ok(())
    }

    fn fulfil(
        &mut self,
        world: &mut World,
        request: GgrsRequest<Types<I>>,
    ) -> Result<(), NetError> {
        match request {
            GgrsRequest::SaveGameState { cell, frame } => {
                let checksum = world.checksum()?;
                if matches!(self.driver, Driver::SyncTest(_)) && self.difference.is_none() {
                    self.difference = self.ring.difference(world, checksum);
                }
                self.ring.save(world, checksum)?;
                cell.save(frame, None, Some(checksum.into()));
            }
            GgrsRequest::LoadGameState { frame, .. } => {
                self.ring.restore(world, self.step_at(frame))?;
            }
            GgrsRequest::AdvanceFrame { inputs } => {
                inputs::publish(world, &inputs);
                world.step();
            }
        }
        Ok(())
    }

    fn explain(&mut self, error: GgrsError) -> NetError {
        match error {
            GgrsError::MismatchedChecksum { mismatched_frames, .. } => NetError::Diverged {
                step: self.step_at(mismatched_frames[0] - 1),
                difference: self.difference.take(),
            },
            other => refused(other),
        }
    }

    fn frame(&self) -> Frame {
        match &self.driver {
            Driver::Peers(session) => session.current_frame(),
            Driver::SyncTest(session) => session.current_frame(),
        }
    }

    fn step_at(&self, frame: Frame) -> u64 {
        self.origin + frame as u64
    }
}

impl<I: NetInput> fmt::Debug for NetSession<I> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("NetSession")
            .field("players", &self.players)
            .field("confirmed", &self.confirmed)
            .finish_non_exhaustive()
    }
}
