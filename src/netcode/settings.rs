use std::time::Duration;

/// How a [`NetSession`](super::NetSession) trades delay against rollbacks, and how patient it is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[must_use]
pub struct NetSettings {
    pub(super) input_delay: usize,
    pub(super) max_rollback: usize,
    pub(super) timeout: Duration,
}

impl NetSettings {
    /// Local input takes effect this many steps late, from 0 to 30, which makes rollbacks shorter.
    /// The default is 2.
    pub fn with_input_delay(self, steps: usize) -> Self {
        Self { input_delay: steps, ..self }
    }

    /// The session waits, and guesses no further, once it is this many steps ahead of a peer's
    /// inputs: from 2 to 30. The default is 8.
    pub fn with_max_rollback(self, steps: usize) -> Self {
        Self { max_rollback: steps, ..self }
    }

    /// A peer that has been silent for this long is disconnected. The default is 5 seconds, and
    /// more than a day counts as a day.
    pub fn with_timeout(self, timeout: Duration) -> Self {
        Self { timeout: timeout.min(Duration::from_hours(24)), ..self }
    }
}

impl Default for NetSettings {
    fn default() -> Self {
        Self { input_delay: 2, max_rollback: 8, timeout: Duration::from_secs(5) }
    }
}
