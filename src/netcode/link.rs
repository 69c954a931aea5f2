//! A session's transport, with its clock and its buffers.

use std::{
    hash::{BuildHasher, RandomState},
    time::Duration,
};

use web_time::Instant;

use super::{
    Address, NetSettings, Transport,
    packet::{self, MAX_PACKET, Opening},
    transport::Offline,
};

/// With no news, packets are sent again this often.
pub(super) const RESEND: Duration = Duration::from_millis(15);
/// The most packets that one call takes in, so that a flood cannot hold up the frame.
pub(super) const INTAKE: usize = 10_000;
/// Nobody answers a goodbye, so it is repeated.
pub(super) const GOODBYES: usize = 3;

pub(super) struct Link<A> {
    pub transport: Box<dyn Transport<A>>,
    /// The session's clock.
    pub now: Duration,
    pub incoming: Vec<u8>,
    pub outgoing: Vec<u8>,
    polled: Instant,
}

impl<A: Address> Link<A> {
    pub fn new(transport: impl Transport<A>) -> Self {
        let polled = transport.now();
        Link {
            transport: Box::new(transport),
            now: Duration::ZERO,
            incoming: vec![0; MAX_PACKET],
            outgoing: Vec::new(),
            polled,
        }
    }

    /// Leaves one that reaches nobody.
    pub fn take(&mut self) -> Self {
        std::mem::replace(self, Link::new(Offline))
    }

    pub fn new_session(&self) -> u64 {
        RandomState::new().hash_one(self.polled)
    }

    /// Returns the time that has passed.
    pub fn tick(&mut self, settings: &NetSettings) -> Duration {
        let polled = self.transport.now();
        // A process that was frozen cannot tell who was silent, so one gap never makes a timeout.
        let passed = polled.saturating_duration_since(std::mem::replace(&mut self.polled, polled));
        let passed = passed.min(RESEND.max(settings.timeout / 2));
        self.now += passed;
        passed
    }

    /// Sends a packet that has no items.
    pub fn send(&mut self, opening: &Opening<'_>, to: A) {
        packet::write(&mut self.outgoing, opening, std::iter::empty(), 1, |packet| {
            self.transport.send(packet, to)
        });
    }
}
