use super::ID_PAGE;

/// Which of the [`ID_PAGE`] entity indices of one page are in a set.
///
/// A *place* is an index's position within its page: `index % ID_PAGE`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct PageMask(pub(crate) [u64; PageMask::WORDS]);

/// The positions of the set bits of `word`, lowest first.
#[inline(always)]
pub fn bits(mut word: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let bit = (word != 0).then(|| word.trailing_zeros() as usize)?;
        word &= word - 1;
        Some(bit)
    })
}

impl PageMask {
    pub(crate) const WORDS: usize = ID_PAGE / 64;
    /// No index.
    pub const EMPTY: PageMask = PageMask([0; PageMask::WORDS]);
    /// Every index of the page.
    pub const FULL: PageMask = PageMask([!0; PageMask::WORDS]);

    /// The `len` places from `start` on.
    #[inline]
    pub(crate) fn run(start: usize, len: usize) -> PageMask {
        let (mut mask, end) = (PageMask::EMPTY, start + len);
        let below =
            |end: usize, word: usize| !u64::MAX.unbounded_shl(end.saturating_sub(word * 64) as u32);
        for word in start / 64..end.div_ceil(64).min(PageMask::WORDS) {
            mask.0[word] = below(end, word) & !below(start, word);
        }
        mask
    }

    /// The set of these places.
    #[inline]
    pub(crate) fn of(places: impl IntoIterator<Item = usize>) -> PageMask {
        let mut mask = PageMask::EMPTY;
        places.into_iter().for_each(|at| mask.set(at, true));
        mask
    }

    /// Turns a byte for each index, 0 or 1, into bits, and clears the bytes.
    pub(crate) fn take_bytes(bytes: &mut [u8; ID_PAGE]) -> PageMask {
        let mut mask = PageMask::EMPTY;
        for (word, bytes) in mask.0.iter_mut().zip(bytes.as_chunks_mut().0) {
            *word = crate::base::math::take_flags(bytes);
        }
        mask
    }

    /// Whether the place `at` is in the set.
    ///  
    /// # Panics
    /// If `at` is not below [`ID_PAGE`].
    #[inline(always)]
    pub fn has(&self, at: usize) -> bool {
        self.0[at / 64] >> (at % 64) & 1 == 1
    }

    /// The bits of the sixteen places from `16 * group` on.
    #[inline(always)]
    pub fn group(&self, group: usize) -> u16 {
        (self.0[group / 4] >> (group % 4 * 16)) as u16
    }

    /// Replaces those of the bits of a [group](PageMask::group) that are among `lanes`.
    #[inline(always)]
    pub fn set_group(&mut self, group: usize, lanes: u16, bits: u16) {
        let (word, shift) = (&mut self.0[group / 4], group % 4 * 16);
        *word = *word & !(u64::from(lanes) << shift) | u64::from(lanes & bits) << shift;
    }

    /// Adds or removes the place `at`.
    #[inline(always)]
    pub fn set(&mut self, at: usize, value: bool) {
        let word = &mut self.0[at / 64];
        *word = *word & !(1 << (at % 64)) | u64::from(value) << (at % 64);
    }

    /// Whether no place is in the set.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.0.iter().fold(0, |any, word| any | word) == 0
    }

    /// How many places are in the set.
    pub fn count(&self) -> usize {
        self.0.iter().map(|word| word.count_ones() as usize).sum()
    }

    /// How many places before `at` are in the set.
    #[inline]
    pub(crate) fn rank(&self, at: usize) -> usize {
        let whole = self.0[..at / 64].iter().map(|word| word.count_ones()).sum::<u32>();
        (whole + (self.0[at / 64] & !(!0 << (at % 64))).count_ones()) as usize
    }

    /// Those of its places that are among `wanted`, each with its [rank](PageMask::rank).
    #[inline]
    pub(crate) fn ranked(&self, wanted: PageMask) -> impl Iterator<Item = (usize, usize)> {
        let (mut word, mut before) = (0, 0);
        self.and(&wanted).places().map(move |at| {
            for passed in &self.0[std::mem::replace(&mut word, at / 64)..at / 64] {
                before += passed.count_ones();
            }
            (at, (before + (self.0[word] & !(!0 << (at % 64))).count_ones()) as usize)
        })
    }

    /// The places that are in both.
    #[inline]
    pub fn and(&self, other: &PageMask) -> PageMask {
        PageMask(std::array::from_fn(|i| self.0[i] & other.0[i]))
    }

    /// The places that are in either.
    #[inline]
    pub fn or(&self, other: &PageMask) -> PageMask {
        PageMask(std::array::from_fn(|i| self.0[i] | other.0[i]))
    }

    /// The places that are in this mask and not in `other`.
    #[inline]
    pub fn without(&self, other: &PageMask) -> PageMask {
        PageMask(std::array::from_fn(|i| self.0[i] & !other.0[i]))
    }

    /// The places that are in one and not in the other.
    #[inline]
    pub(crate) fn differences(&self, other: &PageMask) -> PageMask {
        PageMask(std::array::from_fn(|i| self.0[i] ^ other.0[i]))
    }

    /// The places whose bit is set, in order.
    #[inline]
    pub fn places(self) -> impl Iterator<Item = usize> + Clone {
        let (mut word, mut left) = (0, self.0[0]);
        std::iter::from_fn(move || {
            while left == 0 {
                word += 1;
                left = *self.0.get(word)?;
            }
            let bit = left.trailing_zeros() as usize;
            left &= left - 1;
            Some(word * 64 + bit)
        })
    }

    /// The indices whose bit is set, if this is the mask of `page`.
    #[inline]
    pub fn indices(self, page: usize) -> impl Iterator<Item = u32> + Clone {
        self.places().map(move |at| (page * ID_PAGE + at) as u32)
    }
}
