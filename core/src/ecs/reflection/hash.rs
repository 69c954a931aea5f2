use serde::Serialize;

use super::{
    mismatch::Mismatch,
    walk::{Group, Scalar, Sink, Walk, walk_erased},
};
use crate::base::{
    id::{Entity, Kind},
    math::hash::StableHasher,
};

/// What a value adds to a checksum. It allocates nothing.
#[inline]
pub(crate) fn hash<T: Serialize + ?Sized>(seed: u64, value: &T) -> Result<u64, Mismatch> {
    let mut hasher = ValueHasher::<false>::new(seed);
    value.serialize(Walk(&mut hasher)).map(|()| hasher.finish())
}

/// [`hash`] for saves and diffs, which do not need a copy of it inlined.
#[inline(never)]
pub(crate) fn hash_rarely<T: Serialize>(value: &T) -> Result<u64, Mismatch> {
    hash(0, value)
}

/// [`hash`] that also depends on the names, order and widths of the value's fields.
pub(crate) fn fingerprint<T: Serialize>(value: &T) -> Result<u64, Mismatch> {
    let mut sink = Fingerprinter { hasher: ValueHasher::new(0), unordered: Vec::new() };
    walk_erased(value, &mut sink).map(|()| sink.hasher.finish())
}

/// Packs numbers into whole words before it hashes them.
#[derive(Clone, Copy)]
struct ValueHasher<const LAYOUT: bool> {
    state: StableHasher,
    word: u64,
    filled: u32,
}

impl<const LAYOUT: bool> ValueHasher<LAYOUT> {
    #[inline(always)]
    fn new(seed: u64) -> Self {
        ValueHasher { state: StableHasher::new(seed), word: 0, filled: 0 }
    }

    #[inline(always)]
    fn push(&mut self, value: u64, bits: u32) {
        if LAYOUT {
            self.state.word(bits.into());
        }
        if self.filled + bits > 64 {
            self.state.word(self.word);
            (self.word, self.filled) = (0, 0);
        }
        self.word |= value << self.filled;
        self.filled += bits;
    }

    #[inline(always)]
    fn push_bytes(&mut self, bytes: &[u8]) {
        self.state.word(self.word).bytes(bytes);
        (self.word, self.filled) = (0, 0);
    }

    #[inline(always)]
    fn finish(mut self) -> u64 {
        self.state.word(self.word).finish()
    }
}

impl<const LAYOUT: bool> Sink for ValueHasher<LAYOUT> {
    /// The state before the group, and the sum of the items' hashes.
    type Items = (Self, u64);

    #[inline(always)]
    fn scalar(&mut self, scalar: Scalar<'_>) {
        if LAYOUT {
            let is_float = matches!(scalar, Scalar::F32(_) | Scalar::F64(_));
            self.state.pair(is_float.into(), matches!(scalar, Scalar::Signed(..)).into());
        }
        match scalar {
            Scalar::Bool(value) => self.push(value.into(), 8),
            Scalar::Unsigned(value, bits) => self.push(value, bits),
            Scalar::Signed(value, bits) => self.push(value as u64 & u64::MAX >> (64 - bits), bits),
            Scalar::U128(value) => self.push_bytes(&value.to_le_bytes()),
            Scalar::I128(value) => self.push_bytes(&value.to_le_bytes()),
            Scalar::F32(value) => self.push(value.to_bits().into(), 32),
            Scalar::F64(value) => self.push(value.to_bits(), 64),
            Scalar::Text(text) => self.push_bytes(text.as_bytes()),
            Scalar::Bytes(bytes) => self.push_bytes(bytes),
            Scalar::Unit => {}
            Scalar::None => self.push(0, 8),
        }
    }

    #[inline(always)]
    fn some(&mut self) {
        self.push(1, 8);
    }

    #[inline(always)]
    fn variant(&mut self, owner: &'static str, index: u32, name: &'static str) {
        self.field(owner, name);
        self.push(index.into(), 32);
    }

    #[inline(always)]
    fn field(&mut self, _: &'static str, name: &'static str) {
        if LAYOUT {
            self.push_bytes(name.as_bytes());
        }
    }

    fn skipped_field(&mut self) {
        self.push_bytes(&[]);
    }

    #[inline(always)]
    fn begin(&mut self, group: Group) {
        // An id gets a word to itself.
        if group == Group::Entity {
            self.state.word(self.word);
            (self.word, self.filled) = (0, 0);
        }
    }

    #[inline(always)]
    fn end(&mut self, group: Group, count: usize) {
        if matches!(group, Group::List | Group::Map) {
            self.push(count as u64, 64);
        } else if group == Group::Entity && Kind::of(self.word as u32) == Kind::Cosmetic {
            // Peers give their cosmetic entities different ids, and a file has none of them.
            self.word = Entity::NONE.to_bits();
        }
    }

    fn begin_unordered(&mut self) -> (Self, u64) {
        (std::mem::replace(self, Self::new(0)), 0)
    }

    fn end_item(&mut self, (_, sum): &mut (Self, u64)) {
        *sum = sum.wrapping_add(std::mem::replace(self, Self::new(0)).finish());
    }

    fn end_unordered(&mut self, (before, sum): (Self, u64)) {
        *self = before;
        self.push(sum, 64);
    }
}

/// Keeps the open unordered groups itself, so that it can be [erased](walk_erased).
struct Fingerprinter {
    hasher: ValueHasher<true>,
    unordered: Vec<(ValueHasher<true>, u64)>,
}

const BEGUN: &str = "a group begins before it ends";

impl Sink for Fingerprinter {
    type Items = ();

    fn scalar(&mut self, scalar: Scalar<'_>) {
        self.hasher.scalar(scalar);
    }

    fn some(&mut self) {
        self.hasher.some();
    }

    fn variant(&mut self, owner: &'static str, index: u32, name: &'static str) {
        self.hasher.variant(owner, index, name);
    }

    fn field(&mut self, owner: &'static str, name: &'static str) {
        self.hasher.field(owner, name);
    }

    fn skipped_field(&mut self) {
        self.hasher.skipped_field();
    }

    fn begin(&mut self, group: Group) {
        self.hasher.begin(group);
    }

    fn end(&mut self, group: Group, count: usize) {
        self.hasher.end(group, count);
    }

    fn begin_unordered(&mut self) {
        self.unordered.push(self.hasher.begin_unordered());
    }

    fn end_item(&mut self, (): &mut ()) {
        self.hasher.end_item(self.unordered.last_mut().expect(BEGUN));
    }

    fn end_unordered(&mut self, (): ()) {
        self.hasher.end_unordered(self.unordered.pop().expect(BEGUN));
    }
}
