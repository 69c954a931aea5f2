use minicbor::{Encoder, data::Tag};
use serde::Serialize;

use super::{
    Mismatch,
    read::decode,
    token::SOME_TAG,
    walk::{Group, Scalar, Sink, Walk},
};
use crate::base::id::Entity;

/// A value as CBOR, in the form that `docs/saves.md` describes.
pub(crate) fn encode<T: Serialize + ?Sized>(value: &T) -> Result<Vec<u8>, Mismatch> {
    let mut writer = Writer::new();
    value.serialize(Walk(&mut writer)).map(|()| writer.finish())
}

pub(crate) struct Writer {
    cbor: Encoder<Vec<u8>>,
    /// How many options the next value is directly inside.
    options: u32,
    /// Where the innermost group starts, if that is an entity's id.
    entity_start: Option<usize>,
}

impl Writer {
    pub fn new() -> Self {
        Writer { cbor: Encoder::new(Vec::with_capacity(64)), options: 0, entity_start: None }
    }

    pub fn finish(self) -> Vec<u8> {
        self.cbor.into_writer()
    }
}

const GROWS: &str = "a vector takes any bytes";

impl Sink for Writer {
    /// Where the first item starts, and where each ends.
    type Items = Vec<usize>;

    /// serde reads `flatten`, `tag` and `untagged` through a buffer that claims to be.
    #[inline]
    fn is_human_readable(&self) -> bool {
        true
    }

    #[inline(never)]
    fn scalar(&mut self, scalar: Scalar<'_>) {
        let (cbor, options) = (&mut self.cbor, std::mem::take(&mut self.options));
        if matches!(scalar, Scalar::None | Scalar::Unit) {
            (0..options).for_each(|_| _ = cbor.tag(Tag::new(SOME_TAG)).expect(GROWS));
        }
        let written = match scalar {
            Scalar::Bool(value) => cbor.bool(value),
            Scalar::Unsigned(value, _) => cbor.u64(value),
            Scalar::Signed(value, _) => cbor.i64(value),
            Scalar::U128(value) => cbor.u128(value),
            Scalar::I128(value) => cbor.i128(value),
            Scalar::F32(value) => cbor.f32(value),
            Scalar::F64(value) => cbor.f64(value),
            Scalar::Text(text) => cbor.str(text),
            Scalar::Bytes(bytes) => cbor.bytes(bytes),
            Scalar::Unit => cbor.undefined(),
            Scalar::None => cbor.null(),
        };
        written.expect(GROWS);
    }

    fn some(&mut self) {
        self.options += 1;
    }

    fn variant(&mut self, _: &'static str, _: u32, name: &'static str) {
        self.scalar(Scalar::Text(name));
    }

    #[inline(never)]
    fn field(&mut self, _: &'static str, name: &'static str) {
        self.scalar(Scalar::Text(name));
    }

    #[inline(never)]
    fn begin(&mut self, group: Group) {
        self.options = 0;
        self.entity_start = (group == Group::Entity).then(|| self.cbor.writer().len());
        let is_array = matches!(group, Group::Tuple | Group::List);
        if is_array { self.cbor.begin_array() } else { self.cbor.begin_map() }.expect(GROWS);
    }

    fn end(&mut self, _: Group, _: usize) {
        self.cbor.end().expect(GROWS);
        // In another world, the id of a cosmetic entity could be that of an unrelated one.
        if let Some(start) = self.entity_start.take()
            && decode(&self.cbor.writer()[start..]).is_ok_and(Entity::is_cosmetic)
        {
            self.cbor.writer_mut().truncate(start);
            Entity::NONE.serialize(Walk(self)).expect("plain numbers");
        }
    }

    fn begin_unordered(&mut self) -> Vec<usize> {
        vec![self.cbor.writer().len()]
    }

    fn end_item(&mut self, bounds: &mut Vec<usize>) {
        bounds.push(self.cbor.writer().len());
    }

    fn end_unordered(&mut self, bounds: Vec<usize>) {
        let bytes = self.cbor.writer_mut();
        let mut items: Vec<_> = bounds.windows(2).map(|ends| &bytes[ends[0]..ends[1]]).collect();
        items.sort_unstable();
        let sorted = items.concat();
        bytes[bounds[0]..][..sorted.len()].copy_from_slice(&sorted);
    }
}
