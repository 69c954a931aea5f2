//! Quantised keys, which are sampled as they are.
//!
//! Each key time has a record of words. A float of one track is a few bits of one word, and that of the next lane
//! is in the next word, so a vector of them is one load and one mask. Lanes with no bits ignore what they load,
//! which lets the rows of a clip interlock.

use std::sync::Arc;

use super::{
    interpolate::{dot, mix, short_slerp},
    timeline::Timeline,
};
use crate::base::math::{
    lanes::{LANES, Real, Row, Words},
    shared::prefetch,
};

/// The keys of all packed tracks of a clip, which have the same times.
#[derive(Debug)]
pub(crate) struct Records {
    pub timeline: Timeline,
    /// The words of a record.
    pub stride: usize,
    /// With [`LANES`] more before and after them, for lanes to load in vain.
    pub words: Box<[u32]>,
    /// For each segment, whether no rotation turns far.
    pub gentle: Box<[bool]>,
}

/// One float of each lane: `base + step × (word & mask)`, where that is signed.
#[derive(Clone, Debug, Default)]
pub(crate) struct Field {
    pub base: Row,
    pub step: Row,
    pub mask: Words,
}

/// Up to sixteen tracks of one property.
#[derive(Clone, Debug)]
pub(crate) enum PackedKeys {
    /// A row for each float.
    Constant(Arc<[Row]>),
    Varying {
        fields: Arc<[Field]>,
        /// Where the word of each field's first lane is, from the start of a record's padding.
        offsets: [u32; 4],
        records: Arc<Records>,
    },
}

/// The keys on either side of one time.
#[derive(Clone, Copy)]
pub(crate) struct PackedSegment<'a> {
    fields: &'a [Field],
    offsets: &'a [u32; 4],
    from: &'a [u32],
    to: &'a [u32],
    pub is_gentle: bool,
}

impl Records {
    /// Asks for the memory of the keys around `time`, if they are evenly spaced.
    #[inline]
    pub fn request(&self, time: f32) {
        let words =
            self.words.get(LANES + self.timeline.guess(time) * self.stride..).unwrap_or_default();
        words.iter().take(2 * self.stride + LANES).step_by(LANES).for_each(prefetch);
    }

    /// Segment `index` lies between the keys `index - 1` and `index`, or else is held by the only one there is.
    #[inline(always)]
    pub fn segment<'a>(
        &'a self,
        index: usize,
        fields: &'a [Field],
        offsets: &'a [u32; 4],
    ) -> PackedSegment<'a> {
        let (from, to) = (index.saturating_sub(1), index.min(self.gentle.len() - 2));
        let record = |key: usize| &self.words[key * self.stride..];
        PackedSegment {
            fields,
            offsets,
            from: record(from),
            to: record(to),
            is_gentle: self.gentle[index],
        }
    }
}

impl PackedKeys {
    /// The key times of a lane; `None` if it never changes.
    pub fn times(&self, lane: usize) -> Option<&[f32]> {
        match self {
            PackedKeys::Varying { fields, records, .. }
                if fields.iter().any(|it| it.mask.0[lane] != 0) =>
            {
                Some(&records.timeline.times)
            }
            _ => None,
        }
    }
}

impl PackedSegment<'_> {
    /// The values of the lanes from `first` on, the fraction `u` of the way.
    #[inline(always)]
    pub fn sample<F: Real, const N: usize>(&self, u: F, first: usize, is_gentle: bool) -> [F; N] {
        let (mut from, mut to, fields) = ([u; N], [u; N], &self.fields[..N]);
        for i in 0..N {
            let (field, at) = (&fields[i], self.offsets[i] as usize + first);
            let (base, step) = (u.load(&field.base, first), u.load(&field.step, first));
            from[i] = base + step * u.unpack(&self.from[at..], &field.mask, first);
            to[i] = base + step * u.unpack(&self.to[at..], &field.mask, first);
        }
        if N != 4 {
            return mix(from, to, u);
        }
        let mut turn = if is_gentle { short_slerp(from, to, u) } else { mix(from, to, u) };
        // One step of Newton's method is enough, since the length is nearly 1.
        let correction = u.splat(1.5) - u.splat(0.5) * dot(turn, turn);
        for float in &mut turn {
            *float = *float * correction;
        }
        turn
    }
}
