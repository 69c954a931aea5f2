use std::time::Duration;

/// How a [`NetSession`](super::NetSession) trades delay against rollbacks, and how patient it is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[must_use]
pub struct NetSettings {
    pub(super) input_delay: usize,
    pub(super) max_rollback: usize,
    pub(super) timeout: Duration,
    start_timeout: Option<Duration>,
    pause_timeout: Option<Duration>,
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

    /// Once two peers have met, the match starts without one that has not answered, or has not
    /// begun to step, after this long. The default is six times the timeout.
    pub fn with_start_timeout(self, timeout: Duration) -> Self {
        Self { start_timeout: Some(timeout), ..self }
    }

    /// When this peer has kept the others waiting for this long by only
    /// [polling](super::NetSession::poll), it lets them play on, and its players do nothing until
    /// it has caught up. The default is the timeout; with [`Duration::MAX`] they wait.
    pub fn with_pause_timeout(self, timeout: Duration) -> Self {
        Self { pause_timeout: Some(timeout), ..self }
    }

    pub(super) fn start_timeout(&self) -> Duration {
        self.start_timeout.unwrap_or(self.timeout * 6)
    }

    pub(super) fn pause_timeout(&self) -> Duration {
        self.pause_timeout.unwrap_or(self.timeout)
    }
}

impl Default for NetSettings {
    fn default() -> Self {
        Self {
            input_delay: 2,
            max_rollback: 8,
            timeout: Duration::from_secs(5),
            start_timeout: None,
            pause_timeout: None,
        }
    }
}
