//! Writes a value of a frozen type again, by name.

use serde::{Serialize, de::DeserializeOwned};

use super::layout::{Layout, Part};
use crate::{
    ecs::reflection::walk::{Group, Scalar, Sink, Walk},
    world::registry::encoding::{Blob, Writer, from_postcard},
};

/// Deeper than anything that could be read afterwards, and well within the stack.
const MAX_DEPTH: u32 = 1024;

/// Gives the value that `bytes` start with, and the bytes that follow it.
pub(super) fn rewrite(layout: Part, bytes: &[u8]) -> Option<(Blob, &[u8])> {
    let mut rewriter = Rewriter { bytes, writer: Writer::new(), depth: 0 };
    rewriter.value(layout)?;
    Some((Blob(rewriter.writer.finish()), rewriter.bytes))
}

struct Rewriter<'a> {
    bytes: &'a [u8],
    writer: Writer,
    depth: u32,
}

impl Rewriter<'_> {
    fn take<T: DeserializeOwned>(&mut self) -> Option<T> {
        let value;
        (value, self.bytes) = from_postcard(self.bytes)?;
        Some(value)
    }

    /// Not inlined, to keep the frames of the recursion small.
    #[inline(never)]
    fn copy<T: Serialize + DeserializeOwned>(&mut self) -> Option<()> {
        self.take::<T>()?.serialize(Walk(&mut self.writer)).ok()
    }

    fn value(&mut self, layout: Part) -> Option<()> {
        if self.depth == MAX_DEPTH {
            return None;
        }
        self.depth += 1;
        match layout() {
            Layout::Unit => self.writer.scalar(Scalar::Unit),
            Layout::Bool => self.copy::<bool>()?,
            Layout::U8 => self.copy::<u8>()?,
            Layout::U16 => self.copy::<u16>()?,
            Layout::U32 => self.copy::<u32>()?,
            Layout::U64 => self.copy::<u64>()?,
            Layout::I32 => self.copy::<i32>()?,
            Layout::I64 => self.copy::<i64>()?,
            Layout::F32 => self.copy::<f32>()?,
            Layout::F64 => self.copy::<f64>()?,
            Layout::Text => self.copy::<String>()?,
            Layout::Option(inner) => self.option(inner)?,
            Layout::List(item) => {
                let count = self.take()?;
                self.items(Group::List, count, &|_| item)?;
            }
            Layout::Array(item, count) => self.items(Group::Tuple, count, &|_| item)?,
            Layout::Tuple(items) => self.items(Group::Tuple, items.len(), &|at| items[at])?,
            Layout::Struct(name, fields) => self.fields(name, fields)?,
            Layout::Enum(variants) => self.variant(variants)?,
            Layout::Untagged(variants) => {
                let index = self.take::<u32>()?;
                self.value(*variants.get(index as usize)?)?;
            }
        }
        self.depth -= 1;
        Some(())
    }

    fn option(&mut self, inner: Part) -> Option<()> {
        if self.take()? {
            self.writer.some();
            return self.value(inner);
        }
        self.writer.scalar(Scalar::None);
        Some(())
    }

    fn items(&mut self, group: Group, count: usize, item: &dyn Fn(usize) -> Part) -> Option<()> {
        self.writer.begin(group);
        for at in 0..count {
            self.value(item(at))?;
        }
        self.writer.end(group, count);
        Some(())
    }

    fn fields(&mut self, owner: &'static str, fields: &[(&'static str, Part)]) -> Option<()> {
        let group = Group::of_struct(owner, fields.len());
        self.writer.begin(group);
        for &(name, layout) in fields {
            self.writer.field(owner, name);
            self.value(layout)?;
        }
        self.writer.end(group, fields.len());
        Some(())
    }

    fn variant(&mut self, variants: &[(&'static str, Option<Part>)]) -> Option<()> {
        let index = self.take::<u32>()?;
        let &(name, contents) = variants.get(index as usize)?;
        let Some(contents) = contents else {
            self.writer.variant("", index, name);
            return Some(());
        };
        self.writer.begin(Group::Variant);
        self.writer.variant("", index, name);
        self.value(contents)?;
        self.writer.end(Group::Variant, 1);
        Some(())
    }
}
