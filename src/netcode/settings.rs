use std::time::Duration;

use tierra_core::World;

use super::{NetError, error::in_range, packet::hash};

/// The longest input delay, rollback and history.
pub(super) const MAX_STEPS: usize = 30;

/// How a [`NetSession`](super::NetSession) trades delay against rollbacks, and how patient it is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[must_use]
pub struct NetSettings {
    pub(super) input_delay: usize,
    pub(super) max_rollback: usize,
    pub(super) timeout: Duration,
    pub(super) spectators: usize,
    pub(super) history: usize,
    build: u64,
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

    /// Lets this many [spectators](super::NetSession::spectate) watch through this peer, whoever they are. They get
    /// the whole state. The default is none.
    pub fn with_spectators(self, most: usize) -> Self {
        Self { spectators: most, ..self }
    }

    /// Names the build of the game, as with a version or a commit. Peers whose builds differ are refused, as are those with
    /// another version of Tierra or another length of step.
    pub fn with_build(self, build: &str) -> Self {
        Self { build: hash(build.bytes()), ..self }
    }

    /// Keeps the states of this many steps, up to 30, for [`save_states`](super::NetSession::save_states). The default is the
    /// longest rollback.
    pub fn with_history(self, steps: usize) -> Self {
        Self { history: steps, ..self }
    }

    /// Returns a hash of what peers must share, besides their state.
    pub(super) fn check(&self, world: &mut World) -> Result<u64, NetError> {
        in_range("input delay", self.input_delay, [0, MAX_STEPS])?;
        in_range("longest rollback", self.max_rollback, [2, MAX_STEPS])?;
        in_range("history", self.history, [0, MAX_STEPS])?;
        let step = world.time().lockstep().ok_or(NetError::NotLockstep)?;
        world.checksum()?;
        Ok(hash(
            env!("CARGO_PKG_VERSION")
                .bytes()
                .chain(self.build.to_le_bytes())
                .chain(step.as_nanos().to_le_bytes()),
        ))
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
            spectators: 0,
            history: 0,
            build: 0,
            start_timeout: None,
            pause_timeout: None,
        }
    }
}
