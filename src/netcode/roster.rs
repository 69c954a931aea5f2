//! Who is in the match, and where the inputs of those who leave it end.
//!
//! A peer *suspects* another when no news of it has come by any path for the timeout, or when that
//! one has dropped it. It *drops* a suspect once all the peers that it still hears suspect it too,
//! so one bad connection throws nobody out. It also drops whoever says goodbye, and whoever a
//! fellow member has dropped. Dropping is for good for that session, and the dropped peer's packets are ignored.
//!
//! The members then pass each other the dropped peer's entries. A member closes that log when every
//! other reports the same length for it, having dropped all that this member has. From then on they
//! hear only each other and none holds more, so all close it at that length. No member loses an
//! entry that it had, so no step that it confirmed can change.
//!
//! A seat that was left is given to a newcomer by the *doorkeeper*, the member with the lowest number, at a time when all
//! members report the same logs closed and the same admission. So admissions come one at a time. Each takes effect at a turn
//! for which the doorkeeper has yet to write an entry, and every packet that carries such an entry also tells of the admission.
//! So nobody confirms that turn without knowing of it.

use std::time::Duration;

use super::{
    NetSettings,
    log::InputLog,
    packet::{self, Admission, PeerSet, Report},
};

/// Silence after which a connection counts as interrupted, and a peer that only polls as paused.
pub(super) const INTERRUPTION: Duration = Duration::from_millis(500);
/// Silence after which others are asked to pass on a peer's news.
const RELAY_AFTER: Duration = Duration::from_millis(100);

/// For so many turns after its admission a newcomer counts as absent, so that nobody waits for its first packets.
const GRACE: u64 = 30;

/// How things stand with a player.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Connection {
    /// Their peer has not answered yet.
    Connecting,
    /// They are local, or their packets arrive, if only by way of another peer.
    Connected,
    /// Their peer has been silent for half a second.
    Interrupted,
    /// Their peer has left, or was silent until the timeout, and the game goes on without it.
    Disconnected,
}

/// What is known of one machine in the match. Times are by the session's clock.
#[derive(Default)]
pub(super) struct Peer {
    pub players: Vec<usize>,
    /// The session that last called from its address, until a report says which one plays.
    pub caller: Option<u64>,
    /// How it got its seat, unless it has had that from the start.
    pub admission: Option<Admission>,
    pub report: Option<Report>,
    /// Where its copy of each log ends, as of that report.
    pub held: Vec<u64>,
    /// The same as it was sent, to pass on.
    pub held_bytes: Vec<u8>,
    /// When a newer report last came, by any path.
    pub reported_at: Duration,
    /// When its newest packet came, and that packet's clock.
    pub heard: Option<(Duration, u64)>,
    pub ping: Option<Duration>,
    /// A checksum of its own that has yet to be compared, with the turn.
    pub claim: Option<(u64, u64)>,
    pub is_dropped: bool,
    /// Until when it is told that it has been dropped.
    pub told_until: Duration,
}

impl Peer {
    pub fn session(&self) -> Option<u64> {
        self.proven_session().or(self.caller)
    }

    pub fn proven_session(&self) -> Option<u64> {
        self.report.map(|report| report.session).or(self.admission.map(|it| it.session))
    }

    pub fn has_dropped(&self, peer: usize) -> bool {
        self.report.is_some_and(|report| report.dropped.has(peer))
    }

    pub fn is_stepping(&self, now: Duration) -> bool {
        now - self.reported_at < INTERRUPTION && self.report.is_some_and(|report| !report.is_paused)
    }
}

pub(super) struct Roster {
    pub peers: Vec<Peer>,
    pub own: usize,
    pub settings: NetSettings,
    /// The latest.
    pub admission: Admission,
    /// When a peer last answered for the first time.
    last_arrival: Option<Duration>,
}

impl Roster {
    pub fn new(seats: &[Vec<usize>], own: usize, settings: NetSettings, now: Duration) -> Self {
        let peer = |players: &Vec<usize>| Peer {
            players: players.clone(),
            held: vec![0; seats.len()],
            reported_at: now,
            ..Peer::default()
        };
        Roster {
            peers: seats.iter().map(peer).collect(),
            own,
            settings,
            admission: Admission::default(),
            last_arrival: None,
        }
    }

    /// What the doorkeeper would admit a newcomer with. `None` on any other peer, and while the members have yet to agree.
    pub fn next_admission(
        &self,
        logs: &[InputLog],
        (peer, session): (usize, u64),
    ) -> Option<Admission> {
        let dropped = self.dropped();
        let agrees = |report: Report| {
            (report.closed, report.dropped, report.admission) == (dropped, dropped, self.admission)
        };
        let is_calm = closed(logs) == dropped
            && self.members().all(|(_, member)| member.report.is_some_and(agrees));
        let turn = logs
            .iter()
            .filter(|log| log.is_closed())
            .map(InputLog::end)
            .fold(logs[self.own].end(), u64::max);
        // Nobody would tell this newcomer of the turns for which the last one counts as absent.
        let is_after_grace = self.admission.epoch == 0 || turn >= self.admission.turn + GRACE;
        (self.is_doorkeeper() && is_calm && is_after_grace && dropped.has(peer))
            .then_some(Admission { epoch: self.admission.epoch + 1, peer, session, turn })
    }

    pub fn is_doorkeeper(&self) -> bool {
        self.members().all(|(number, _)| number > self.own)
    }

    pub fn admit(
        &mut self,
        admission: Admission,
        logs: &mut [InputLog],
        confirmed: u64,
        now: Duration,
    ) {
        let (players, held) =
            (std::mem::take(&mut self.peers[admission.peer].players), vec![0; logs.len()]);
        self.peers[admission.peer] =
            Peer { players, held, admission: Some(admission), reported_at: now, ..Peer::default() };
        logs[admission.peer].reopen(confirmed, admission.turn + GRACE);
        self.admission = admission;
    }

    pub fn peer_of(&self, player: usize) -> Option<&Peer> {
        self.peers.iter().find(|peer| peer.players.contains(&player))
    }

    /// The other peers that have not been dropped, with their numbers.
    pub fn members(&self) -> impl Iterator<Item = (usize, &Peer)> {
        self.peers
            .iter()
            .enumerate()
            .filter(|&(number, peer)| number != self.own && !peer.is_dropped)
    }

    pub fn connection(&self, player: usize, now: Duration) -> Option<Connection> {
        Some(match self.peer_of(player)? {
            _ if self.is_local(player) => Connection::Connected,
            Peer { is_dropped: true, .. } => Connection::Disconnected,
            Peer { report: None, .. } => Connection::Connecting,
            peer if now - peer.reported_at >= INTERRUPTION => Connection::Interrupted,
            _ => Connection::Connected,
        })
    }

    pub fn is_local(&self, player: usize) -> bool {
        self.peers[self.own].players.contains(&player)
    }

    /// Takes in what a peer said of itself, and returns whether that was news.
    pub fn learn(&mut self, number: usize, mut report: Report, held: &[u8], now: Duration) -> bool {
        let (count, own) = (self.peers.len(), self.own);
        let is_member = |peer: &&mut Peer| number != own && !peer.is_dropped;
        let Some(peer) = self.peers.get_mut(number).filter(is_member) else { return false };
        let (epoch, latest) = (report.admission.epoch, self.admission);
        if epoch + 1 < latest.epoch || peer.admission.is_some_and(|it| epoch < it.epoch) {
            return false;
        } else if epoch < latest.epoch {
            // It speaks of the one who had the seat before.
            report.dropped = report.dropped.without(latest.peer);
        }
        match peer.report {
            // It was restarted while connecting, and the members know it as two sessions.
            Some(known) if known.session != report.session => {
                self.drop_peer(number, now);
                return false;
            }
            Some(known) if known.serial >= report.serial => return false,
            Some(_) => {}
            None => self.last_arrival = Some(now),
        }
        (peer.report, peer.reported_at) = (Some(report), now);
        peer.held.iter_mut().zip(packet::values(held)).for_each(|(end, new)| *end = new);
        held.clone_into(&mut peer.held_bytes);
        if !report.dropped.has(own) {
            (0..count).filter(|&n| report.dropped.has(n)).for_each(|n| self.drop_peer(n, now));
        }
        true
    }

    pub fn drop_peer(&mut self, number: usize, now: Duration) {
        let peer = &mut self.peers[number];
        if !std::mem::replace(&mut peer.is_dropped, true) {
            peer.told_until = now + self.settings.timeout;
        }
    }

    /// Drops those whom all suspect, and closes the logs that all agree on.
    pub fn settle(&mut self, logs: &mut [InputLog], now: Duration) {
        let suspected = self.suspected(now);
        for number in (0..self.peers.len()).filter(|&number| suspected.has(number)) {
            let voters = self.members().filter(|&(voter, _)| !suspected.has(voter));
            if voters.filter_map(|(_, voter)| voter.report).all(|vote| vote.suspected.has(number)) {
                self.drop_peer(number, now);
            }
        }
        let dropped = self.dropped();
        for (number, log) in logs.iter_mut().enumerate().filter(|&(n, _)| dropped.has(n)) {
            let agrees = |peer: &Peer| {
                peer.report
                    .is_some_and(|it| it.dropped.covers(dropped) && it.admission == self.admission)
                    && peer.held[number] == log.end()
            };
            if self.members().all(|(_, peer)| agrees(peer)) {
                log.close();
            }
        }
    }

    /// Whether every member has answered, and knows the same sessions as this peer.
    pub fn is_complete(&self, session: u64) -> bool {
        let sum = self.sum_of_sessions(session);
        self.members().all(|(_, peer)| peer.report.is_some_and(|report| report.members == sum))
    }

    pub fn sum_of_sessions(&self, own: u64) -> u64 {
        let reports = self.members().filter_map(|(_, peer)| peer.report);
        reports.fold(own, |sum, report| sum.wrapping_add(report.session))
    }

    pub fn unheard(&self, now: Duration) -> PeerSet {
        self.members_that(|peer| peer.heard.is_none_or(|(at, _)| now - at >= RELAY_AFTER))
    }

    pub fn suspected(&self, now: Duration) -> PeerSet {
        self.members_that(|peer| match peer.report {
            Some(_) => peer.has_dropped(self.own) || now - peer.reported_at > self.settings.timeout,
            None if self.admission.epoch > 0 => now - peer.reported_at > self.settings.timeout,
            None => self.last_arrival.is_some_and(|at| now - at > self.settings.start_timeout()),
        })
    }

    pub fn dropped(&self) -> PeerSet {
        (0..self.peers.len()).filter(|&number| self.peers[number].is_dropped).collect()
    }

    fn members_that(&self, test: impl Fn(&Peer) -> bool) -> PeerSet {
        self.members().filter(|(_, peer)| test(peer)).map(|(number, _)| number).collect()
    }
}

pub(super) fn closed(logs: &[InputLog]) -> PeerSet {
    (0..logs.len()).filter(|&number| logs[number].is_closed()).collect()
}
