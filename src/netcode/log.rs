use std::collections::VecDeque;

/// Buffers that are kept for later entries.
const SPARES: usize = 128;

/// One peer's inputs, as far as they are known here. Only that peer makes entries and none ever
/// changes, so a copy from anyone is as good as its own.
#[derive(Default)]
pub(super) struct InputLog {
    /// The turn of the oldest entry that is kept.
    first: u64,
    /// `None` for a turn between the peer's leaving and its seat's being taken again.
    entries: VecDeque<Option<Vec<u8>>>,
    spares: Vec<Vec<u8>>,
    /// The peer has left, and all who stay have agreed that these are all of its entries.
    is_closed: bool,
    /// The first turn that has turned out otherwise than it was guessed.
    surprise: Option<u64>,
}

impl InputLog {
    pub fn starting_at(first: u64) -> Self {
        Self { first, ..Self::default() }
    }

    /// Has a closed log go on at the turn `end`. No turn before `confirmed` is asked for again.
    pub fn reopen(&mut self, confirmed: u64, end: u64) {
        if self.end() <= confirmed {
            self.entries.clear();
            self.first = confirmed;
        }
        self.entries.extend((self.end()..end).map(|_| None));
        self.is_closed = false;
    }

    /// The first turn that has no entry.
    pub fn end(&self) -> u64 {
        self.first + self.entries.len() as u64
    }

    pub fn is_closed(&self) -> bool {
        self.is_closed
    }

    /// Adds the entry if it is the next. Any other is a repeat, or will be sent again.
    pub fn offer(&mut self, turn: u64, entry: &[u8]) {
        if turn != self.end() || self.is_closed {
            return;
        }
        if self.entry_or_guess(turn) != Some(entry) {
            self.surprise.get_or_insert(turn);
        }
        let mut buffer = self.spares.pop().unwrap_or_default();
        entry.clone_into(&mut buffer);
        self.entries.push_back(Some(buffer));
    }

    /// Adds entries in which the players do nothing.
    pub fn idle_until(&mut self, end: u64) {
        (self.end()..end).for_each(|turn| self.offer(turn, &[]));
    }

    pub fn close(&mut self) {
        if !std::mem::replace(&mut self.is_closed, true) {
            self.surprise.get_or_insert(self.end());
        }
    }

    /// The guess is the last entry. `None` if the peer left before this turn.
    pub fn entry_or_guess(&self, turn: u64) -> Option<&[u8]> {
        match self.entries.get((turn - self.first) as usize) {
            None if self.is_closed => None,
            entry => entry.or(self.entries.back()).map_or(Some(&[]), Option::as_deref),
        }
    }

    pub fn entries_from(&self, turn: u64) -> impl Iterator<Item = (u64, &[u8])> {
        let turns = turn.max(self.first)..self.end();
        turns
            .filter_map(|turn| Some((turn, self.entries[(turn - self.first) as usize].as_deref()?)))
    }

    /// The first turn that [`InputLog::entry_or_guess`] has changed its answer for since the last call.
    pub fn take_surprise(&mut self) -> Option<u64> {
        self.surprise.take()
    }

    /// Keeps the last entry in any case, to guess by.
    pub fn forget_before(&mut self, turn: u64) {
        while self.first < turn && self.entries.len() > 1 {
            let buffer = self.entries.pop_front().flatten();
            self.spares.extend(buffer.filter(|_| self.spares.len() < SPARES));
            self.first += 1;
        }
    }
}
