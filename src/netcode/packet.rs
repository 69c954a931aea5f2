//! A packet is a [`Header`], the sender's [`Report`], any other [`Item`]s, and a hash of all that.

use serde::{Deserialize, Serialize};

/// The most that one datagram holds.
pub(super) const MAX_PACKET: usize = 1 << 16;
/// A packet takes no item that would grow it past this, so that networks do not split it.
const USUAL_PACKET: usize = 1200;
/// Seeds the hash, so that the packets of another protocol count as damaged.
const PROTOCOL: u64 = u64::from_le_bytes(*b"TIERRA\0\x01");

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
}

impl FromIterator<usize> for PeerSet {
    fn from_iter<T: IntoIterator<Item = usize>>(peers: T) -> Self {
        PeerSet(peers.into_iter().fold(0, |bits, peer| bits | 1 << peer))
    }
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) struct Header {
    /// The sender's [`Report::session`].
    pub from: u64,
    /// The recipient's, which proves that the packet is not left over from an earlier match.
    pub to: Option<u64>,
    /// A hash of which players are at which peer, and of the sender's and recipient's numbers.
    pub lineup: u64,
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
    pub is_paused: bool,
    pub has_left: bool,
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
pub(super) fn read(packet: &[u8]) -> Option<(Header, impl Iterator<Item = Item<'_>>)> {
    let (body, sum) = packet.split_last_chunk()?;
    (hash(body.iter().copied()) == u64::from_le_bytes(*sum)).then_some(())?;
    let (header, items) = postcard::take_from_bytes(body).ok()?;
    Some((header, values(items)))
}

/// Sends the items in up to `most` packets, each of which begins with `header` and `report`.
pub(super) fn write<'a>(
    buffer: &mut Vec<u8>,
    (header, report): (&Header, &Item<'_>),
    items: impl Iterator<Item = Item<'a>>,
    most: usize,
    mut send: impl FnMut(&[u8]),
) {
    buffer.clear();
    append(buffer, &(header, report));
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
