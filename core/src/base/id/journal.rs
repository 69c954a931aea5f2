use std::sync::{Arc, Weak};

use super::{IdSet, Kind, PageMask};

/// Tells each of its readers which entities changed since that reader last looked.
#[derive(Default)]
pub(crate) struct Journal {
    /// In the order of their numbers.
    readers: Vec<Reader>,
    added: usize,
}

struct Reader {
    number: usize,
    changed: IdSet,
    audience: Audience,
    /// The system that it reads for, if any.
    name: &'static str,
    /// Without an owner it lasts as long as the journal.
    owner: Option<Weak<()>>,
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
        existing: impl Iterator<Item = (usize, PageMask)>,
    ) -> usize {
        self.drop_abandoned_readers();
        let (number, changed) = (self.added, IdSet::default());
        let mut reader = Reader { number, changed, audience, name: "", owner: None };
        existing.for_each(|(page, mask)| reader.record_page(page, &mask));
        self.readers.push(reader);
        self.added += 1;
        number
    }

    /// Says which system a reader belongs to.
    pub fn set_name(&mut self, reader: usize, name: &'static str) {
        self.reader(reader).name = name;
    }

    /// Has a reader last only as long as `owner`.
    pub fn set_owner(&mut self, reader: usize, owner: &Arc<()>) {
        self.reader(reader).owner = Some(Arc::downgrade(owner));
    }

    pub fn drop_abandoned_readers(&mut self) {
        self.readers.retain(|reader| !reader.is_abandoned());
    }

    #[inline]
    pub fn record(&mut self, index: u32) {
        self.tell_readers(Kind::of(index), |changed| changed.insert(index));
    }

    /// Tells only the readers that belong to no system and no snapshot.
    pub fn record_for_mirrors(&mut self, index: u32) {
        let is_mirror =
            |reader: &&mut Reader| reader.audience == Audience::Frame && reader.name.is_empty();
        self.readers.iter_mut().filter(is_mirror).for_each(|reader| reader.changed.insert(index));
    }

    pub fn record_page(&mut self, page: usize, mask: &PageMask) {
        self.tell_readers(Kind::of_page(page), |changed| changed.insert_page(page, mask));
    }

    /// Replaces `out` with what `reader` has not seen yet.
    pub fn take(&mut self, reader: usize, out: &mut IdSet) {
        out.clear();
        std::mem::swap(out, &mut self.reader(reader).changed);
    }

    /// What each of the step's systems has yet to see, in the order in which they were added.
    pub fn step_backlogs(&mut self) -> impl Iterator<Item = &mut IdSet> {
        self.readers
            .iter_mut()
            .filter(|reader| reader.audience == Audience::Step)
            .map(|reader| &mut reader.changed)
    }

    /// The name of the system of each of [`Journal::step_backlogs`].
    pub fn step_reader_names(&self) -> impl Iterator<Item = &'static str> {
        let of_step = self.readers.iter().filter(|reader| reader.audience == Audience::Step);
        of_step.map(|reader| reader.name)
    }

    #[inline(always)]
    fn tell_readers(&mut self, kind: Kind, mut tell: impl FnMut(&mut IdSet)) {
        let mut any_abandoned = false;
        for reader in &mut self.readers {
            any_abandoned |= reader.is_abandoned();
            if reader.audience.sees(kind) {
                tell(&mut reader.changed);
            }
        }
        if any_abandoned {
            std::hint::cold_path();
            self.drop_abandoned_readers();
        }
    }

    fn reader(&mut self, number: usize) -> &mut Reader {
        let found = self.readers.binary_search_by_key(&number, |reader| reader.number);
        &mut self.readers[found.expect("a reader lasts as long as its owner")]
    }
}

impl Reader {
    #[inline(always)]
    fn is_abandoned(&self) -> bool {
        self.owner.as_ref().is_some_and(|owner| owner.strong_count() == 0)
    }

    fn record_page(&mut self, page: usize, mask: &PageMask) {
        if self.audience.sees(Kind::of_page(page)) {
            self.changed.insert_page(page, mask);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_reader_goes_with_its_owner_and_the_others_keep_their_news() {
        let (mut journal, owner) = (Journal::default(), Arc::new(()));
        let [owned, lasting] =
            [(); 2].map(|()| journal.add_reader(Audience::Frame, [].into_iter()));
        journal.set_owner(owned, &owner);
        journal.record(3);
        drop(owner);
        journal.record(4);
        assert_eq!(journal.readers.len(), 1);

        let mut news = IdSet::default();
        journal.take(lasting, &mut news);
        assert!(news.iter().eq([3, 4]));
    }
}
