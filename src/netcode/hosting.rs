//! A member's side of its *guests*: spectators, and those who catch up in order to take a seat.

use std::{
    hash::{BuildHasher, RandomState},
    time::Duration,
};

use super::{
    Address,
    feed::{Message, Sender},
    link::{Link, RESEND},
    log::InputLog,
    packet::{self, Admission, Call, Opening, Refusal, Reply},
    roster::Roster,
};

/// A guest is given up when the turns that it lacks take more bytes than this.
const MOST_BACKLOG: u64 = 64 << 20;

struct Guest<A> {
    address: A,
    /// Its latest.
    call: Call,
    heard_at: Duration,
    /// `None` until it has been given a state.
    feed: Option<Sender>,
    most_backlog: u64,
    admission: Option<Admission>,
}

pub(super) struct Hosting<A> {
    guests: Vec<Guest<A>>,
    passes: RandomState,
    sent_at: Duration,
    entries: Vec<u8>,
}

impl<A: Address> Hosting<A> {
    pub fn new() -> Self {
        Self {
            guests: Vec::new(),
            passes: RandomState::new(),
            sent_at: Duration::ZERO,
            entries: Vec::new(),
        }
    }

    /// `None` if the caller is being fed, or has to wait.
    pub fn answer(
        &mut self,
        (call, address): (Call, A),
        roster: &Roster,
        now: Duration,
    ) -> Option<Reply<'static>> {
        let pass = self.passes.hash_one((address, call.session));
        if call.pass != Some(pass) {
            return Some(Reply::Pass(pass));
        } else if let Some(guest) =
            self.guests.iter_mut().find(|guest| guest.call.pass == call.pass)
        {
            guest.feed.iter_mut().for_each(|feed| feed.acknowledge(call.receipt));
            (guest.call, guest.heard_at) = (Call { seat: guest.call.seat, ..call }, now);
            return None;
        } else if call.receipt.end > 0 || call.has_left {
            return Some(Reply::Over);
        }
        let alike = self.guests.iter().filter(|guest| guest.call.seat == call.seat).count();
        match call.seat {
            None if alike >= roster.settings.spectators => {
                return Some(Reply::Refused(Refusal::NoRoom));
            }
            Some((peer, _))
                if alike > 0 || !roster.is_doorkeeper() || !roster.peers[peer].is_dropped => {}
            _ => self.guests.push(Guest {
                address,
                call,
                heard_at: now,
                feed: None,
                most_backlog: 0,
                admission: None,
            }),
        }
        None
    }

    pub fn wants_state(&self) -> bool {
        self.guests.iter().any(|guest| guest.feed.is_none())
    }

    /// Starts the feeds of those that have none. Without a state, it refuses them.
    pub fn welcome(&mut self, state: Option<&Message<'_>>, link: &mut Link<A>) {
        let Some(state) = state else {
            let refused = self.guests.extract_if(.., |guest| guest.feed.is_none());
            return refused.for_each(|guest| guest.reply(Reply::Refused(Refusal::Unsavable), link));
        };
        for guest in self.guests.iter_mut().filter(|guest| guest.feed.is_none()) {
            let feed = guest.feed.insert(Sender::default());
            feed.push(state);
            guest.most_backlog = feed.backlog() + MOST_BACKLOG;
        }
    }

    /// Passes on a turn that has just been confirmed.
    pub fn feed(&mut self, logs: &[InputLog], turn: u64, checksum: u64) {
        if self.guests.is_empty() {
            return;
        }
        self.entries.clear();
        logs.iter().for_each(|log| packet::append(&mut self.entries, &log.entry_or_guess(turn)));
        let hungry =
            self.guests.iter_mut().filter(|guest| guest.admission.is_none_or(|it| turn < it.turn));
        hungry
            .filter_map(|guest| guest.feed.as_mut())
            .for_each(|feed| feed.push(&Message::Turn { entries: &self.entries, checksum }));
    }

    /// Promises its seat to a guest that has caught up, if the roster allows that now.
    pub fn admit_one(&mut self, roster: &Roster, logs: &[InputLog]) -> Option<(Admission, A)> {
        self.guests
            .iter_mut()
            .filter(|guest| guest.call.has_caught_up && guest.admission.is_none())
            .find_map(|guest| {
                let admission =
                    roster.next_admission(logs, (guest.call.seat?.0, guest.call.session))?;
                guest.feed.as_mut()?.push(&Message::Seat {
                    admission,
                    dropped: roster.dropped().without(admission.peer),
                });
                guest.admission = Some(admission);
                Some((admission, guest.address))
            })
    }

    /// Forgets those who have gone, have their seats, or cannot get them here.
    pub fn dismiss(&mut self, roster: &Roster, now: Duration) {
        self.guests.retain(|guest| {
            let is_wanted = guest.call.seat.is_none_or(|(peer, _)| {
                match (&roster.peers[peer], guest.admission) {
                    (peer, None) => peer.is_dropped && roster.is_doorkeeper(),
                    (peer, admission) => {
                        peer.admission == admission && peer.report.is_none() && !peer.is_dropped
                    }
                }
            });
            let keeps_up =
                guest.feed.as_ref().is_none_or(|feed| feed.backlog() <= guest.most_backlog);
            is_wanted
                && keeps_up
                && !guest.call.has_left
                && now - guest.heard_at <= roster.settings.timeout
        });
    }

    pub fn send(&mut self, link: &mut Link<A>, is_last: bool) {
        if !is_last && link.now - self.sent_at < RESEND {
            return;
        }
        self.sent_at = link.now;
        for Guest { address, call, feed, .. } in &mut self.guests {
            let mut send = |offset, bytes: &[u8]| {
                link.send(
                    &Opening::Answer { to: call.session, reply: Reply::Chunk { offset, bytes } },
                    *address,
                )
            };
            feed.iter_mut().for_each(|feed| feed.send(&mut send));
        }
    }
}

impl<A: Address> Guest<A> {
    fn reply(&self, reply: Reply<'_>, link: &mut Link<A>) {
        link.send(&Opening::Answer { to: self.call.session, reply }, self.address);
    }
}
