use super::{IdSet, Kind, Mask};

/// Tells each of its readers which entities changed since that reader last looked.
#[derive(Default)]
pub(crate) struct Journal {
    readers: Vec<Reader>,
}

struct Reader {
    changed: IdSet,
    audience: Audience,
}

/// Who reads. Only [`Audience::Frame`] hears of cosmetic entities.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Audience {
    /// A system of the step. What it has yet to see is simulation state.
    Step,
    /// Snapshots and checksums.
    Capture,
    /// A per-frame system, or the host.
    Frame,
}

impl Audience {
    #[inline(always)]
    pub fn sees(self, kind: Kind) -> bool {
        self == Audience::Frame || kind == Kind::Simulated
    }
}

impl Journal {
    #[inline(always)]
    pub fn has_readers(&self) -> bool {
        !self.readers.is_empty()
    }

    /// Adds a reader, to whom everything in `existing` is news, and returns its number.
    pub fn add_reader(
        &mut self,
        audience: Audience,
        existing: impl Iterator<Item = (usize, Mask)>,
    ) -> usize {
        let mut reader = Reader { changed: IdSet::default(), audience };
        existing.for_each(|(page, mask)| reader.record_page(page, &mask));
        self.readers.push(reader);
        self.readers.len() - 1
    }

    #[inline]
    pub fn record(&mut self, index: u32) {
        for reader in &mut self.readers {
            if reader.audience.sees(Kind::of(index)) {
                reader.changed.insert(index);
            }
        }
    }

    pub fn record_page(&mut self, page: usize, mask: &Mask) {
        self.readers.iter_mut().for_each(|reader| reader.record_page(page, mask));
    }

    /// Replaces `out` with what `reader` has not seen yet.
    pub fn take(&mut self, reader: usize, out: &mut IdSet) {
        out.clear();
        std::mem::swap(out, &mut self.readers[reader].changed);
    }

    /// What each of the step's systems has yet to see, in the order in which they were added.
    pub fn step_backlogs(&mut self) -> impl Iterator<Item = &mut IdSet> {
        self.readers
            .iter_mut()
            .filter(|reader| reader.audience == Audience::Step)
            .map(|reader| &mut reader.changed)
    }
}

impl Reader {
    fn record_page(&mut self, page: usize, mask: &Mask) {
        if self.audience.sees(Kind::of_page(page)) {
            self.changed.insert_page(page, mask);
        }
    }
}
