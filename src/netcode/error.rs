use tierra_core::{Difference, SnapshotError};

/// Why a [`NetSession`](super::NetSession) could not start or go on.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum NetError {
    /// Peers agree only on steps of a fixed length.
    #[error("netcode needs steps of a fixed length; give the world `Timing::lockstep`")]
    NotLockstep,
    /// A number is outside the range that a session supports.
    #[error("the {setting} must be from {min} to {max}, but is {value}")]
    OutOfRange {
        /// What the number counts.
        setting: &'static str,
        /// The number.
        value: usize,
        /// The least that is allowed.
        min: usize,
        /// The most that is allowed.
        max: usize,
    },
    /// Two players on one machine gave inputs that ggrs could not tell apart in a packet.
    #[error("the inputs of players who share a machine must serialise to the same size")]
    UnevenInputs,
    /// The world was stepped, restored or loaded behind the session's back.
    #[error(
        "the world is at step {found} and the session at {expected}; only the session may step or restore it"
    )]
    OutOfStep {
        /// The step that the session would run next.
        expected: u64,
        /// The step that the world would.
        found: u64,
    },
    /// A peer's state is not ours, and never will be again.
    #[error(
        "player {player} has another state at step {step}: checksum {theirs:016x}, ours {ours:016x}"
    )]
    Desync {
        /// The step that the compared states come before.
        step: u64,
        /// The first player at that peer.
        player: usize,
        /// This world's checksum.
        ours: u64,
        /// The peer's.
        theirs: u64,
    },
    /// In a sync test, a replayed step turned out differently.
    #[error("replaying step {step} gave another state{}", after_colon(difference))]
    Diverged {
        /// The first step that did.
        step: u64,
        /// What differed after it.
        difference: Option<Difference>,
    },
    /// The world could not be captured or restored.
    #[error(transparent)]
    Snapshot(#[from] SnapshotError),
    /// ggrs refused, for this reason.
    #[error("{0}")]
    Refused(String),
}

fn after_colon(difference: &Option<Difference>) -> String {
    difference.as_ref().map(|difference| format!(": {difference}")).unwrap_or_default()
}

pub(super) fn refused(error: impl ToString) -> NetError {
    NetError::Refused(error.to_string())
}

pub(super) fn in_range(
    setting: &'static str,
    value: usize,
    [min, max]: [usize; 2],
) -> Result<usize, NetError> {
    let fits = (min..=max).contains(&value);
    fits.then_some(value).ok_or(NetError::OutOfRange { setting, value, min, max })
}
