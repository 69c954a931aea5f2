//! A *feed* takes a state and then each confirmed turn from a member to a guest, as a stream of bytes in numbered chunks.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::packet::{self, Admission, PeerSet, Receipt};

const CHUNK: u64 = 1024;
/// How many chunks may be on their way: one for each bit of a receipt.
const WINDOW: u64 = 256;
/// The most chunks that are sent at once.
const BURST: usize = 32;

#[derive(Serialize, Deserialize)]
pub(super) enum Message<'a> {
    /// The state before `turn`. `origin` is the step of turn 0, and `host` a player of the sender.
    State {
        seats: Vec<Vec<usize>>,
        host: usize,
        origin: u64,
        turn: u64,
        checksum: u64,
        save: &'a [u8],
    },
    /// Each peer's entry, if it has one, and the checksum after them.
    Turn {
        entries: &'a [u8],
        checksum: u64,
    },
    Seat {
        admission: Admission,
        dropped: PeerSet,
    },
}

impl Receipt {
    fn has(&self, chunk: u64) -> bool {
        chunk.checked_sub(self.end / CHUNK).is_none_or(|at| {
            self.chunks.get(at as usize / 64).is_some_and(|word| word >> (at % 64) & 1 == 1)
        })
    }
}

#[derive(Default)]
pub(super) struct Sender {
    /// From the start of a chunk, whose offset is `first`.
    bytes: Vec<u8>,
    first: u64,
    receipt: Receipt,
    /// Where the last burst ended, so that chunks which are on their way are the last to be repeated.
    next_chunk: u64,
}

impl Sender {
    pub fn push(&mut self, message: &Message<'_>) {
        let start = self.bytes.len();
        self.bytes.extend([0; 8]);
        packet::append(&mut self.bytes, message);
        let length = (self.bytes.len() - start - 8) as u64;
        self.bytes[start..start + 8].copy_from_slice(&length.to_le_bytes());
    }

    /// The bytes that have not arrived.
    pub fn backlog(&self) -> u64 {
        self.first + self.bytes.len() as u64 - self.receipt.end
    }

    pub fn acknowledge(&mut self, receipt: Receipt) {
        if (self.receipt.end..=self.receipt.end + self.backlog()).contains(&receipt.end) {
            self.receipt = receipt;
            let spent = receipt.end / CHUNK * CHUNK - self.first;
            if 2 * spent > self.bytes.len() as u64 {
                self.bytes.drain(..spent as usize);
                self.first += spent;
            }
        }
    }

    /// Gives `send` some of what has not arrived, with its offset; or no bytes, as a sign of life.
    pub fn send(&mut self, mut send: impl FnMut(u64, &[u8])) {
        let (receipt, end) = (self.receipt, self.receipt.end + self.backlog());
        let (first, last) =
            (receipt.end / CHUNK, (end / CHUNK + 1).min(receipt.end / CHUNK + WINDOW));
        let next = self.next_chunk.clamp(first, last);
        for chunk in
            (next..last).chain(first..next).filter(|&chunk| !receipt.has(chunk)).take(BURST)
        {
            let [from, to] = [(chunk * CHUNK).max(receipt.end), ((chunk + 1) * CHUNK).min(end)];
            send(from, &self.bytes[(from - self.first) as usize..(to - self.first) as usize]);
            self.next_chunk = chunk + 1;
        }
    }
}

#[derive(Default)]
pub(super) struct Receiver {
    /// What has arrived in order, of which `read` bytes have been used, and the offset after it.
    bytes: Vec<u8>,
    read: usize,
    end: u64,
    /// Whole chunks beyond that, by number.
    early: BTreeMap<u64, Vec<u8>>,
}

impl Receiver {
    pub fn offer(&mut self, offset: u64, bytes: &[u8]) {
        if offset <= self.end {
            self.extend(offset, bytes);
        } else if bytes.len() as u64 == CHUNK && offset / CHUNK < self.end / CHUNK + WINDOW {
            self.early.entry(offset / CHUNK).or_insert_with(|| bytes.into());
        }
        while let Some(chunk) = self.early.first_entry().filter(|it| it.key() * CHUNK <= self.end) {
            let (number, bytes) = chunk.remove_entry();
            self.extend(number * CHUNK, &bytes);
        }
    }

    /// Adds what is new of bytes that start at or before the end.
    fn extend(&mut self, offset: u64, bytes: &[u8]) {
        let fresh = bytes.get((self.end - offset) as usize..).unwrap_or_default();
        self.bytes.extend(fresh);
        self.end += fresh.len() as u64;
    }

    pub fn receipt(&self) -> Receipt {
        let mut receipt = Receipt { end: self.end, ..Receipt::default() };
        self.early
            .keys()
            .map(|chunk| chunk - self.end / CHUNK)
            .for_each(|at| receipt.chunks[at as usize / 64] |= 1 << (at % 64));
        receipt
    }

    /// The messages that have arrived whole and have not been used, still encoded.
    pub fn messages(&self) -> impl Iterator<Item = &[u8]> {
        let mut rest = &self.bytes[self.read..];
        std::iter::from_fn(move || {
            let (length, after) = rest.split_first_chunk()?;
            let message;
            (message, rest) =
                after.split_at_checked(u64::from_le_bytes(*length).try_into().ok()?)?;
            Some(message)
        })
    }

    pub fn drop_message(&mut self) {
        let length = self.messages().next().map_or(0, |message| 8 + message.len());
        self.read += length;
        if 2 * self.read > self.bytes.len() {
            self.bytes.drain(..std::mem::take(&mut self.read));
        }
    }
}
