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
    /// An input could not be serialised, or its bytes could not be read as an input.
    #[error(
        "the input of player {player} cannot be sent and read back; all peers need the same type, without serde's `tag`, `untagged`, `flatten` or `skip_serializing_if`"
    )]
    UnreadableInput {
        /// Whose input it is.
        player: usize,
    },
    /// A peer was given another list of players.
    #[error("the peer of player {player} lists other players, or lists them in another order")]
    OtherPlayers {
        /// The first player at that peer, by this list.
        player: usize,
    },
    /// A peer runs another build of the game or of Tierra, or steps of another length.
    #[error(
        "a peer has another build of the game, another version of Tierra or another length of step"
    )]
    OtherBuild,
    /// A peer began the match from another state.
    #[error("the peer of player {player} starts from another state")]
    OtherStart {
        /// The first player at that peer.
        player: usize,
    },
    /// The seat that this peer asked for is kept for another address.
    #[error("the seat is kept for another address; its new one must be invited")]
    Uninvited,
    /// Each host has all the spectators that its settings allow, which by default is none.
    #[error("no host has room for a spectator")]
    NoRoom,
    /// The host could not save the match's state, or this peer could not load it.
    #[error("the state of the match cannot be taken over: {0}")]
    Handover(String),
    /// Nobody has fed this spectator for the timeout, as after the end of the match.
    #[error("the hosts have gone")]
    HostsGone,
    /// The simulation was changed between two steps, which no peer would know of.
    #[error(
        "the simulation was edited before step {step}{}; in a session only a step's systems may change it",
        after_colon(difference)
    )]
    Edited {
        /// The step that would have run next.
        step: u64,
        /// What was changed.
        difference: Option<Difference>,
    },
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
}

fn after_colon(difference: &Option<Difference>) -> String {
    difference.as_ref().map(|difference| format!(": {difference}")).unwrap_or_default()
}

pub(super) fn in_range(
    setting: &'static str,
    value: usize,
    [min, max]: [usize; 2],
) -> Result<usize, NetError> {
    let fits = (min..=max).contains(&value);
    fits.then_some(value).ok_or(NetError::OutOfRange { setting, value, min, max })
}
