//! A packet is an [`Opening`], any [`Item`]s, and a hash of all that.

use serde::{Deserialize, Serialize};

/// The most that one datagram holds.
pub(super) const MAX_PACKET: usize = 1 << 16;
/// A packet takes no item that would grow it past this, so that networks do not split it.
const USUAL_PACKET: usize = 1200;
/// Seeds the hash, so that the packets of another protocol count as damaged.
const PROTOCOL: u64 = u64::from_le_bytes(*b"TIERRA\0\x02");

/// A set of peers, by their numbers.
#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct PeerSet(u64);

impl PeerSet {
    pub fn has(self, peer: usize) -> bool {
        self.0 >> peer & 1 == 1
    }

    pub fn covers(self, other: PeerSet) -> bool {
        other.0 & !self.0 == 0
    }

    pub fn without(self, peer: usize) -> Self {
        PeerSet(self.0 & !(1 << peer))
    }
}

impl FromIterator<usize> for PeerSet {
    fn from_iter<T: IntoIterator<Item = usize>>(peers: T) -> Self {
        PeerSet(peers.into_iter().fold(0, |bits, peer| bits | 1 << peer))
    }
}

#[derive(Serialize, Deserialize)]
pub(super) enum Opening<'a> {
    /// From one member to another, with the sender's report and where its copy of each log ends.
    Member { header: Header, report: Report, held: &'a [u8] },
    /// From a guest to its host, or to one who might be.
    Call(Call),
    /// To the guest with this session.
    Answer { to: u64, reply: Reply<'a> },
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) struct Call {
    pub session: u64,
    pub build: u64,
    /// The peer that it wants to be, and a hash of which players are at which. `None` for a spectator.
    pub seat: Option<(usize, u64)>,
    /// What the host sent to its address, which proves that the address is its own.
    pub pass: Option<u64>,
    pub receipt: Receipt,
    pub has_caught_up: bool,
    pub has_left: bool,
}

/// What has arrived of a feed: all before `end`, and of the chunks from there on, those whose bits are set.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub(super) struct Receipt {
    pub end: u64,
    pub chunks: [u64; 4],
}

#[derive(Serialize, Deserialize)]
pub(super) enum Reply<'a> {
    Pass(u64),
    Refused(Refusal),
    /// It has stopped feeding this session.
    Over,
    Chunk {
        offset: u64,
        bytes: &'a [u8],
    },
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) enum Refusal {
    OtherBuild,
    OtherPlayers,
    Uninvited,
    NoRoom,
    Unsavable,
}

/// A seat that had been left is taken again.
#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Admission {
    /// Counts the admissions of the match.
    pub epoch: u64,
    pub peer: usize,
    pub session: u64,
    /// The newcomer is fed the turns before this, and gets the rest from the members.
    pub turn: u64,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) struct Header {
    /// The sender's [`Report::session`].
    pub from: u64,
    /// The recipient's, which proves that the packet is not left over from an earlier match.
    pub to: Option<u64>,
    /// A hash of which players are at which peer, and of the sender's and recipient's numbers.
    pub lineup: u64,
    /// A hash of all else that peers must share.
    pub build: u64,
    /// The sender's clock, in microseconds.
    pub clock: u64,
    /// The recipient's last `clock`, plus the time since that arrived.
    pub echo: Option<u64>,
}

/// What a peer says of itself. Others pass it on unchanged.
#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Report {
    /// A random number that tells this session from others at the same address.
    pub session: u64,
    /// Greater in each later report.
    pub serial: u64,
    /// The sum of the sessions that it takes to be in the match.
    pub members: u64,
    /// The turn that it runs next.
    pub turn: u64,
    /// Those whose own packets do not reach it, so that it needs their news passed on.
    pub unheard: PeerSet,
    /// Those whom it would drop.
    pub suspected: PeerSet,
    /// Those whom it will never listen to again.
    pub dropped: PeerSet,
    /// Those of them whose logs it has closed.
    pub closed: PeerSet,
    /// The latest that it knows of.
    pub admission: Admission,
    pub is_paused: bool,
    pub has_left: bool,
    /// The checksum of the state that it started from, while the match is young.
    pub start: Option<u64>,
    /// A confirmed turn, and the checksum of the state before it.
    pub checksum: Option<(u64, u64)>,
}

#[derive(Serialize, Deserialize)]
pub(super) enum Item<'a> {
    /// `held` is where that peer's copy of each log ends, as a list of encoded numbers.
    Report {
        peer: usize,
        report: Report,
        held: &'a [u8],
    },
    Entry {
        peer: usize,
        turn: u64,
        entry: &'a [u8],
    },
}

pub(super) fn append(bytes: &mut Vec<u8>, value: &impl Serialize) {
    postcard::to_io(value, bytes).expect("numbers and bytes go into a vector");
}

/// The values that were [appended](append), up to the first that cannot be read.
pub(super) fn values<'a, T: Deserialize<'a>>(mut bytes: &'a [u8]) -> impl Iterator<Item = T> {
    std::iter::from_fn(move || {
        let (value, rest) = postcard::take_from_bytes(bytes).ok()?;
        bytes = rest;
        Some(value)
    })
}

/// FNV-1a. It detects accidents, not tampering.
pub(super) fn hash(bytes: impl IntoIterator<Item = u8>) -> u64 {
    let mix = |hash: u64, byte| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3);
    bytes.into_iter().fold(PROTOCOL, mix)
}

/// `None` if the packet is damaged.
pub(super) fn read(packet: &[u8]) -> Option<(Opening<'_>, impl Iterator<Item = Item<'_>>)> {
    let (body, sum) = packet.split_last_chunk()?;
    (hash(body.iter().copied()) == u64::from_le_bytes(*sum)).then_some(())?;
    let (opening, items) = postcard::take_from_bytes(body).ok()?;
    Some((opening, values(items)))
}

/// Sends the items in up to `most` packets, each of which begins with `opening`.
pub(super) fn write<'a>(
    buffer: &mut Vec<u8>,
    opening: &Opening<'_>,
    items: impl Iterator<Item = Item<'a>>,
    most: usize,
    mut send: impl FnMut(&[u8]),
) {
    buffer.clear();
    append(buffer, opening);
    let (opening, mut items) = (buffer.len(), items.peekable());
    for _ in 0..most {
        buffer.truncate(opening);
        while let Some(item) = items.peek() {
            let before = buffer.len();
            append(buffer, item);
            if buffer.len() > USUAL_PACKET && before > opening {
                buffer.truncate(before);
                break;
            }
            items.next();
        }
        let sum = hash(buffer.iter().copied());
        buffer.extend(sum.to_le_bytes());
        send(buffer);
        if items.peek().is_none() {
            return;
        }
    }
}
