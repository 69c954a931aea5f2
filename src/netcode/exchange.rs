//! Copies logs and reports between peers. Every packet repeats all that its recipient has not
//! reported to hold, so a lost one needs no handling.

use std::{
    hash::{BuildHasher, RandomState},
    net::SocketAddr,
    time::{Duration, Instant},
};

use super::{
    NetError, Transport,
    log::InputLog,
    packet::{self, Header, Item, MAX_PACKET, Report},
    ring::Checksums,
    roster::{INTERRUPTION, Peer, Roster},
};

/// With no news, packets are sent again this often.
const RESEND: Duration = Duration::from_millis(15);
/// The most packets that one peer is sent at once.
const BURST: usize = 16;
/// The most packets that one call takes in, so that a flood cannot hold up the frame.
const INTAKE: usize = 10_000;
/// Nobody answers a goodbye, so it is repeated.
const GOODBYES: usize = 3;

pub(super) struct Exchange {
    pub roster: Roster,
    /// One for each peer.
    pub logs: Vec<InputLog>,
    pub checksums: Checksums,
    /// The world's step at turn 0.
    pub origin: u64,
    /// The turn that runs next.
    pub turn: u64,
    /// The session's clock.
    pub now: Duration,
    pub has_started: bool,
    /// This peer's log is being filled for it, until it has caught up.
    pub is_away: bool,
    pub failure: Option<NetError>,
    transport: Box<dyn Transport>,
    polled: Instant,
    stepped_at: Duration,
    /// For how long of the present pause others have wanted to step.
    kept_waiting: Duration,
    /// The last report, and when it was sent.
    report: Report,
    sent_at: Option<Duration>,
    /// Where the logs ended then, and room for where they end now.
    held: [Vec<u8>; 2],
    incoming: Vec<u8>,
    outgoing: Vec<u8>,
}

impl Exchange {
    pub fn new(roster: Roster, transport: impl Transport, origin: u64) -> Self {
        let polled = transport.now();
        Exchange {
            logs: roster.peers.iter().map(|_| InputLog::default()).collect(),
            roster,
            checksums: Checksums::default(),
            origin,
            turn: 0,
            now: Duration::ZERO,
            has_started: false,
            is_away: false,
            failure: None,
            transport: Box::new(transport),
            polled,
            stepped_at: Duration::ZERO,
            kept_waiting: Duration::ZERO,
            report: Report { session: RandomState::new().hash_one(polled), ..Report::default() },
            sent_at: None,
            held: Default::default(),
            incoming: vec![0; MAX_PACKET],
            outgoing: Vec::new(),
        }
    }

    /// The first turn for which some input may still come.
    pub fn first_unknown(&self) -> u64 {
        let open = self.logs.iter().filter(|log| !log.is_closed());
        open.map(InputLog::end).min().expect("this peer's own log is never closed")
    }

    /// By how many turns this peer is ahead of the slowest that steps. Each side's news of the
    /// other is old by the same latency, which cancels out.
    pub fn lead(&self) -> i64 {
        let (own, delay) = (self.roster.own, self.roster.settings.input_delay as u64);
        let leads = self.roster.members().filter_map(|(_, peer)| {
            let theirs = peer.report.filter(|report| !report.is_paused)?.turn;
            let ours_there = peer.held[own].saturating_sub(delay);
            let gap = |from: u64, to: u64| i64::from(to.wrapping_sub(from) as i32);
            Some((gap(theirs, self.turn) - gap(ours_there, theirs)) / 2)
        });
        leads.max().unwrap_or(0)
    }

    pub fn is_paused(&self) -> bool {
        self.is_away || self.now - self.stepped_at >= INTERRUPTION
    }

    /// Takes in the packets that have come, and acts on them and on the time that has passed.
    pub fn receive(&mut self, is_stepping: bool) {
        let polled = self.transport.now();
        // A process that was frozen cannot tell who was silent, so one gap never makes a timeout.
        let passed = polled.saturating_duration_since(std::mem::replace(&mut self.polled, polled));
        let passed = passed.min(RESEND.max(self.roster.settings.timeout / 2));
        self.now += passed;

        let mut buffer = std::mem::take(&mut self.incoming);
        for _ in 0..INTAKE {
            let Some((length, from)) = self.transport.receive(&mut buffer) else { break };
            buffer.get(..length).and_then(|packet| self.take_in(packet, from));
        }
        self.incoming = buffer;

        self.roster.settle(&mut self.logs, self.now);
        if !self.has_started && self.roster.is_complete(self.report.session) {
            self.has_started = true;
            self.logs[self.roster.own].idle_until(self.roster.settings.input_delay as u64);
        }
        self.let_others_play(passed, is_stepping);
        self.forget_old_entries();
    }

    /// Compares the members' checksums with those that are confirmed here.
    pub fn compare_checksums(&mut self) {
        for number in 0..self.roster.peers.len() {
            let end = self.checksums.end();
            let claim = self.roster.peers[number].claim.take_if(|(turn, _)| *turn < end);
            claim.into_iter().for_each(|claim| self.compare(number, claim));
        }
    }

    /// Sends what has changed, or all again if it is time to.
    pub fn send(&mut self) {
        if !self.report.has_left {
            self.send_report(false);
        }
    }

    /// Tells the others to go on at once, and sends nothing after that.
    pub fn leave(&mut self) {
        if !self.report.has_left {
            (0..GOODBYES).for_each(|_| self.send_report(true));
        }
    }

    fn take_in(&mut self, packet: &[u8], from: SocketAddr) -> Option<()> {
        let (own, now, timeout) = (self.roster.own, self.now, self.roster.settings.timeout);
        let number = self.roster.peers.iter().position(|peer| peer.address == Some(from))?;
        let (header, mut items) = packet::read(packet)?;
        let Item::Report { report, held, .. } = items.next()? else { return None };
        let lineup = self.roster.lineup(number, own);

        let peer = &mut self.roster.peers[number];
        if peer.caller.replace(header.from).is_none() {
            self.sent_at = None;
        }
        if peer.session() != Some(header.from) {
            return None;
        } else if peer.is_dropped && !report.dropped.has(own) && !report.has_left {
            peer.told_until = now + timeout;
        }
        if peer.is_dropped || header.to != Some(self.report.session) {
            return None;
        } else if header.lineup != lineup {
            self.failure.get_or_insert(NetError::OtherPlayers { player: peer.players[0] });
            return None;
        }
        if peer.heard.is_none_or(|(_, clock)| clock < header.clock) {
            peer.heard = Some((now, header.clock));
            let echo = header.echo.map(Duration::from_micros);
            peer.ping = echo.map(|sent| now.saturating_sub(sent)).or(peer.ping);
        }

        self.learn(number, report, held);
        for item in items {
            match item {
                Item::Report { peer, report, held } => self.learn(peer, report, held),
                Item::Entry { peer, .. } if peer == own => {}
                Item::Entry { peer, turn, entry } => self.logs.get_mut(peer)?.offer(turn, entry),
            }
        }
        Some(())
    }

    fn learn(&mut self, number: usize, report: Report, held: &[u8]) {
        if !self.roster.learn(number, report, held, self.now) {
            return;
        }
        match report.checksum {
            Some(claim) if claim.0 < self.checksums.end() => self.compare(number, claim),
            Some(claim) => _ = self.roster.peers[number].claim.get_or_insert(claim),
            None => {}
        }
        if report.has_left {
            self.roster.drop_peer(number, self.now);
        }
    }

    fn compare(&mut self, number: usize, (turn, theirs): (u64, u64)) {
        let peer = &self.roster.peers[number];
        let is_same_match = !peer.is_dropped && !peer.has_dropped(self.roster.own);
        if let Some(ours) = self.checksums.get(turn).filter(|&ours| is_same_match && ours != theirs)
        {
            let (step, player) = (self.origin + turn, peer.players[0]);
            self.failure.get_or_insert(NetError::Desync { step, player, ours, theirs });
        }
    }

    /// After a long pause, writes idle entries as far as those who step may need them.
    fn let_others_play(&mut self, passed: Duration, is_stepping: bool) {
        let stepping = self.roster.members().filter(|(_, peer)| peer.is_stepping(self.now));
        let farthest = stepping.map(|(number, _)| self.logs[number].end()).max();
        if is_stepping {
            (self.stepped_at, self.kept_waiting) = (self.now, Duration::ZERO);
        }
        let Some(farthest) = farthest.filter(|_| self.has_started) else { return };
        let settings = &self.roster.settings;
        if !is_stepping {
            self.kept_waiting += passed;
            let before_first_step = self.checksums.end() == 0;
            let grace = if before_first_step { settings.start_timeout() } else { Duration::ZERO };
            self.is_away |= self.kept_waiting > settings.pause_timeout().max(grace);
        }
        if self.is_away {
            self.logs[self.roster.own].idle_until(farthest + settings.max_rollback as u64);
        }
    }

    fn forget_old_entries(&mut self) {
        let confirmed = self.checksums.end().saturating_sub(1);
        for (number, log) in self.logs.iter_mut().enumerate() {
            let held = self.roster.members().map(|(_, peer)| peer.held[number]);
            log.forget_before(held.fold(confirmed, u64::min));
        }
    }

    fn send_report(&mut self, has_left: bool) {
        let (roster, now) = (&self.roster, self.now);
        let checksum = match self.failure {
            // The other peer has confirmed this turn, so it sees the difference at once.
            Some(NetError::Desync { step, ours, .. }) => Some((step - self.origin, ours)),
            _ => self.checksums.last(),
        };
        let report = Report {
            members: roster.sum_of_sessions(self.report.session),
            turn: self.turn,
            unheard: roster.unheard(now),
            suspected: roster.suspected(now),
            dropped: roster.dropped(),
            is_paused: self.is_paused(),
            has_left,
            checksum,
            ..self.report
        };
        let [sent, held] = &mut self.held;
        held.clear();
        self.logs.iter().for_each(|log| packet::append(held, &log.end()));
        let is_due = has_left || self.sent_at.is_none_or(|at| now - at >= RESEND);
        if !is_due && report == self.report && held == sent {
            return;
        }
        sent.clone_from(held);
        (self.report, self.sent_at) = (Report { serial: report.serial + 1, ..report }, Some(now));

        let report = Item::Report { peer: roster.own, report: self.report, held };
        for (number, peer) in roster.peers.iter().enumerate() {
            let is_told = !peer.is_dropped || now < peer.told_until;
            let Some(address) = peer.address.filter(|_| is_told) else { continue };
            let micros = |time: Duration| time.as_micros() as u64;
            let header = Header {
                from: self.report.session,
                to: peer.session(),
                lineup: roster.lineup(roster.own, number),
                clock: micros(now),
                echo: peer.heard.map(|(at, clock)| clock.saturating_add(micros(now - at))),
            };
            let items = lacking(roster, &self.logs, peer);
            let send = |packet: &[u8]| self.transport.send(packet, address);
            packet::write(&mut self.outgoing, (&header, &report), items, BURST, send);
        }
    }
}

impl Drop for Exchange {
    fn drop(&mut self) {
        if !std::thread::panicking() {
            self.leave();
        }
    }
}

/// What a member needs from this peer: its own entries, and the news of those whom the member does
/// not hear. The entries of the dropped are among that.
fn lacking<'a>(
    roster: &'a Roster,
    logs: &'a [InputLog],
    member: &'a Peer,
) -> impl Iterator<Item = Item<'a>> {
    let wishes = member.report.filter(|_| !member.is_dropped);
    wishes.into_iter().flat_map(move |wishes| {
        let unheard = roster.members().filter(move |&(number, _)| wishes.unheard.has(number));
        let reports = unheard.filter_map(|(number, peer)| {
            Some(Item::Report { peer: number, report: peer.report?, held: &peer.held_bytes })
        });
        let is_wanted =
            move |&n: &usize| n == roster.own || wishes.unheard.has(n) || wishes.dropped.has(n);
        let entries = (0..logs.len()).filter(is_wanted).flat_map(move |peer| {
            let entries = logs[peer].entries_from(member.held[peer]);
            entries.map(move |(turn, entry)| Item::Entry { peer, turn, entry })
        });
        reports.chain(entries)
    })
}
