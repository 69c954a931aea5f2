//! Copies logs and reports between peers. Every packet repeats all that its recipient has not
//! reported to hold, so a lost one needs no handling.

use std::time::Duration;

use super::{
    Address, NetError, NetSettings,
    hosting::Hosting,
    lineup::Lineup,
    link::{GOODBYES, INTAKE, Link, RESEND},
    log::InputLog,
    packet::{self, Admission, Call, Header, Item, Opening, PeerSet, Refusal, Reply, Report},
    ring::Checksums,
    roster::{self, INTERRUPTION, Peer, Roster},
};

/// The most packets that one peer is sent at once.
const BURST: usize = 16;

pub(super) struct Exchange<A: Address> {
    pub roster: Roster,
    /// One for each peer.
    pub logs: Vec<InputLog>,
    pub checksums: Checksums,
    /// The world's step at turn 0.
    pub origin: u64,
    /// The turn that runs next.
    pub turn: u64,
    pub link: Link<A>,
    /// Its addresses are those that may take each seat.
    pub lineup: Lineup<A>,
    pub hosting: Hosting<A>,
    pub has_started: bool,
    /// This peer's log is being filled for it, until it has caught up.
    pub is_away: bool,
    pub failure: Option<NetError>,
    /// Where each peer is now, if that is known.
    addresses: Vec<Option<A>>,
    build: u64,
    stepped_at: Duration,
    /// For how long of the present pause others have wanted to step.
    kept_waiting: Duration,
    /// The last report, and when it was sent.
    report: Report,
    sent_at: Option<Duration>,
    /// Where the logs ended then, and room for where they end now.
    held: [Vec<u8>; 2],
}

impl<A: Address> Exchange<A> {
    /// The match is at `turn`, and the seats of `empty` have been left before that.
    fn at(
        link: Link<A>,
        lineup: Lineup<A>,
        (settings, build): (NetSettings, u64),
        [origin, turn]: [u64; 2],
        empty: PeerSet,
    ) -> Self {
        let mut roster = Roster::new(&lineup.seats, lineup.own, settings, link.now);
        let mut logs = Vec::from_iter(lineup.seats.iter().map(|_| InputLog::starting_at(turn)));
        for number in (0..logs.len()).filter(|&number| empty.has(number)) {
            roster.peers[number].is_dropped = true;
            logs[number].close();
        }
        Exchange {
            roster,
            logs,
            checksums: Checksums::starting_at(turn),
            origin,
            turn,
            has_started: false,
            is_away: false,
            failure: None,
            hosting: Hosting::new(),
            addresses: lineup.addresses.clone(),
            lineup,
            build,
            stepped_at: link.now,
            kept_waiting: Duration::ZERO,
            report: Report { session: link.new_session(), ..Report::default() },
            link,
            sent_at: None,
            held: Default::default(),
        }
    }

    pub fn new(link: Link<A>, lineup: Lineup<A>, terms: (NetSettings, u64), origin: u64) -> Self {
        let vacant = (0..lineup.seats.len())
            .filter(|&n| n != lineup.own && lineup.addresses[n].is_none())
            .collect();
        Self::at(link, lineup, terms, [origin, 0], vacant)
    }

    /// For a newcomer whose world is at the turn of its admission.
    pub fn admitted(
        link: Link<A>,
        lineup: Lineup<A>,
        terms: (NetSettings, u64),
        origin: u64,
        (admission, empty): (Admission, PeerSet),
    ) -> Self {
        let mut exchange = Self::at(link, lineup, terms, [origin, admission.turn], empty);
        (exchange.report.session, exchange.has_started) = (admission.session, true);
        exchange.roster.admit(admission, &mut exchange.logs, admission.turn, exchange.link.now);
        exchange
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
        self.is_away || self.link.now - self.stepped_at >= INTERRUPTION
    }

    /// Takes in the packets that have come, and acts on them and on the time that has passed.
    pub fn receive(&mut self, is_stepping: bool) {
        let passed = self.link.tick(&self.roster.settings);
        let mut buffer = std::mem::take(&mut self.link.incoming);
        for _ in 0..INTAKE {
            let Some((length, from)) = self.link.transport.receive(&mut buffer) else { break };
            match buffer.get(..length).and_then(packet::read) {
                Some((Opening::Member { header, report, held }, items)) => {
                    _ = self.take_in((header, from), (report, held), items)
                }
                Some((Opening::Call(call), _)) if !self.report.has_left => self.answer(call, from),
                _ => {}
            }
        }
        self.link.incoming = buffer;

        self.roster.settle(&mut self.logs, self.link.now);
        if !self.has_started && self.roster.is_complete(self.report.session) {
            self.has_started = true;
            self.logs[self.roster.own].idle_until(self.roster.settings.input_delay as u64);
        }
        self.hosting.dismiss(&self.roster, self.link.now);
        if let Some((admission, address)) = self.hosting.admit_one(&self.roster, &self.logs) {
            self.admit(admission);
            self.addresses[admission.peer] = Some(address);
        }
        self.let_others_play(passed, is_stepping);
        self.forget_old_entries();
    }

    /// Compares the members' checksums with those that are confirmed here.
    pub fn compare_checksums(&mut self) {
        for number in 0..self.roster.peers.len() {
            self.compare_start(number);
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

    fn answer(&mut self, call: Call, from: A) {
        let lineup = &self.lineup;
        let refusal = match call.seat {
            _ if call.build != self.build => Some(Refusal::OtherBuild),
            Some((peer, hash)) if peer >= lineup.seats.len() || hash != lineup.hash(peer, peer) => {
                Some(Refusal::OtherPlayers)
            }
            Some((peer, _))
                if peer == lineup.own || lineup.addresses[peer].is_some_and(|it| it != from) =>
            {
                Some(Refusal::Uninvited)
            }
            _ => None,
        };
        let reply = refusal
            .map(Reply::Refused)
            .or_else(|| self.hosting.answer((call, from), &self.roster, self.link.now));
        reply
            .into_iter()
            .for_each(|reply| self.link.send(&Opening::Answer { to: call.session, reply }, from));
    }

    fn admit(&mut self, admission: Admission) {
        self.roster.admit(
            admission,
            &mut self.logs,
            self.checksums.end().saturating_sub(1),
            self.link.now,
        );
        self.addresses[admission.peer] = self.lineup.addresses[admission.peer];
    }

    /// A peer that has not been heard yet may be elsewhere than it was listed, and is then known by its session.
    fn sender(&mut self, session: u64, from: A) -> Option<usize> {
        let (peers, addresses) = (&self.roster.peers, &mut self.addresses);
        let Some((number, peer)) =
            self.roster.members().find(|(_, peer)| peer.proven_session() == Some(session))
        else {
            return (0..peers.len())
                .filter(|&number| addresses[number] == Some(from))
                .min_by_key(|&number| peers[number].is_dropped);
        };
        if peer.heard.is_none() {
            addresses[number] = Some(from);
        }
        (addresses[number] == Some(from)).then_some(number)
    }

    fn take_in<'a>(
        &mut self,
        (header, from): (Header, A),
        (report, held): (Report, &[u8]),
        items: impl Iterator<Item = Item<'a>>,
    ) -> Option<()> {
        let (own, now, timeout) = (self.roster.own, self.link.now, self.roster.settings.timeout);
        let number = self.sender(header.from, from)?;
        let lineup = self.lineup.hash(number, own);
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
        } else if header.build != self.build {
            self.failure.get_or_insert(NetError::OtherBuild);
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

        let (admission, known) = (report.admission, self.roster.admission.epoch);
        if admission.epoch > known && !report.dropped.has(own) {
            (admission.epoch == known + 1 && self.logs.get(admission.peer)?.is_closed())
                .then(|| self.admit(admission))?;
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
        if !self.roster.learn(number, report, held, self.link.now) {
            return;
        }
        self.compare_start(number);
        match report.checksum {
            Some(claim) if claim.0 < self.checksums.end() => self.compare(number, claim),
            Some(claim) => _ = self.roster.peers[number].claim.get_or_insert(claim),
            None => {}
        }
        if report.has_left {
            self.roster.drop_peer(number, self.link.now);
        }
    }

    fn compare_start(&mut self, number: usize) {
        let peer = &self.roster.peers[number];
        let starts = peer.report.and_then(|report| report.start).zip(self.checksums.get(0));
        if starts.is_some_and(|(theirs, ours)| theirs != ours)
            && !peer.is_dropped
            && !peer.has_dropped(self.roster.own)
        {
            self.failure.get_or_insert(NetError::OtherStart { player: peer.players[0] });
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
        let stepping = self.roster.members().filter(|(_, peer)| peer.is_stepping(self.link.now));
        let farthest = stepping.map(|(number, _)| self.logs[number].end()).max();
        if is_stepping {
            (self.stepped_at, self.kept_waiting) = (self.link.now, Duration::ZERO);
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
        self.hosting.send(&mut self.link, has_left);
        let (roster, now) = (&self.roster, self.link.now);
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
            closed: roster::closed(&self.logs),
            admission: roster.admission,
            start: self.checksums.get(0),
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

        for (number, peer) in roster.peers.iter().enumerate() {
            let is_told = !peer.is_dropped || now < peer.told_until;
            let Some(address) = self.addresses[number].filter(|_| is_told) else { continue };
            let micros = |time: Duration| time.as_micros() as u64;
            let header = Header {
                from: self.report.session,
                to: peer.session(),
                lineup: self.lineup.hash(roster.own, number),
                build: self.build,
                clock: micros(now),
                echo: peer.heard.map(|(at, clock)| clock.saturating_add(micros(now - at))),
            };
            let items = lacking(roster, &self.logs, peer);
            let send = |packet: &[u8]| self.link.transport.send(packet, address);
            let opening = Opening::Member { header, report: self.report, held };
            packet::write(&mut self.link.outgoing, &opening, items, BURST, send);
        }
    }
}

impl<A: Address> Drop for Exchange<A> {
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
