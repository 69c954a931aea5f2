//! One page's part of the instance data. The CPU keeps no copy of it, only a hash of each block.

use std::hash::BuildHasher;

use tierra_core::{
    addon::prefetch,
    glam::{Affine3A, Mat4},
};

/// Four words, which the shaders read as one vector.
pub(crate) type Row = [u32; 4];

/// The unit of instance data, which is the size of a matrix.
pub(crate) type Block = [Row; 3];

pub(crate) const BLOCK_WORDS: usize = 12;
pub(crate) const BLOCK_BYTES: u64 = size_of::<Block>() as u64;

/// The rows of an affine matrix.
#[inline]
pub(crate) fn matrix_block(matrix: &Affine3A) -> Block {
    let rows = Mat4::from(*matrix).transpose();
    bytemuck::cast([rows.x_axis, rows.y_axis, rows.z_axis])
}

/// `words` in whole blocks, the last of which is filled up with zeros.
pub(crate) fn word_blocks(words: &[u32]) -> impl Iterator<Item = Block> {
    let block = |part: &[u32]| -> [u32; BLOCK_WORDS] {
        std::array::from_fn(|i| *part.get(i).unwrap_or(&0))
    };
    words.chunks(BLOCK_WORDS).map(block).map(bytemuck::cast)
}

/// Where an area's blocks are on the GPU.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Place {
    pub segment: usize,
    pub first_block: u32,
    pub(super) blocks: u32,
}

/// Some neighbouring blocks of an area.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Extent {
    pub start: u32,
    len: u32,
}

#[derive(Default)]
pub(crate) struct Area {
    /// A hash of what the GPU has in each block, or 0.
    sent: Vec<u64>,
    /// The blocks from here on have never been handed out.
    used: u32,
    /// For each length, where the extents start that were given back.
    free: Vec<(u32, Vec<u32>)>,
    /// The blocks to upload in this frame, and where each goes. None goes to the same place as another.
    pub(super) outbox: Vec<Block>,
    pub(super) addresses: Vec<u32>,
    has_uploaded: bool,
    pub(super) place: Option<Place>,
    /// The most bytes that its instances need in any other buffer of its segment.
    pub load: u64,
}

impl Area {
    /// Makes the first `len` blocks the caller's to lay out, if the area is new.
    pub fn open(&mut self, len: u32) {
        if self.used == 0 {
            self.used = len;
            self.sent.resize(len as usize, 0);
            // Thousands of outboxes that doubled side by side would leave as much again in holes.
            self.outbox.reserve(2 * len as usize);
        }
    }

    /// Gives `extent` room for `len` blocks. It may move, and then holds anything.
    #[inline]
    pub fn resize(&mut self, extent: &mut Extent, len: usize) {
        // Few distinct lengths, so that what one gives back suits another.
        let len = len.next_multiple_of(len.next_power_of_two().div_ceil(8)) as u32;
        if extent.len == len {
            return;
        }
        if extent.len > 0 {
            self.free_list(extent.len).push(extent.start);
        }
        let reused = if len == 0 { Some(0) } else { self.free_list(len).pop() };
        *extent = Extent { start: reused.unwrap_or_else(|| self.grow(len)), len };
    }

    /// Starts loading what writing at `index` reads.
    #[inline]
    pub fn request(&self, index: u32) {
        self.sent.get(index as usize).inspect(|&hash| prefetch(hash));
    }

    /// Has the GPU get `block`, unless it has it. A frame may write each index once.
    #[inline]
    pub fn write(&mut self, index: u32, block: &Block) {
        let [a, b, c]: [u128; 3] = bytemuck::cast(*block);
        let hash = foldhash::fast::FixedState::default().hash_one((a, b, c)) | 1;
        if std::mem::replace(&mut self.sent[index as usize], hash) != hash {
            self.outbox.push(*block);
            self.addresses.push(index);
        }
    }

    pub fn write_words(&mut self, first: u32, words: &[u32]) {
        (first..).zip(word_blocks(words)).for_each(|(index, block)| self.write(index, &block));
    }

    /// Valid once the store has placed it.
    pub fn place(&self) -> Place {
        self.place.unwrap_or_default()
    }

    /// Whether its place, if any, is not the size that it needs.
    pub fn is_misplaced(&self) -> bool {
        self.place().blocks != self.blocks()
    }

    pub(super) fn blocks(&self) -> u32 {
        self.sent.len() as u32
    }

    /// Empties the outbox. The first upload is far larger than those that follow, so its memory is given back.
    pub(super) fn clear_outbox(&mut self) {
        self.outbox.clear();
        self.addresses.clear();
        if !std::mem::replace(&mut self.has_uploaded, true) {
            (self.outbox, self.addresses) = Default::default();
        }
    }

    fn grow(&mut self, len: u32) -> u32 {
        let start = self.used;
        self.used += len;
        if self.used > self.blocks() {
            self.sent.resize((self.used + self.used / 8) as usize, 0);
        }
        start
    }

    fn free_list(&mut self, len: u32) -> &mut Vec<u32> {
        let position = self.free.iter().position(|list| list.0 == len).unwrap_or_else(|| {
            self.free.push((len, Vec::new()));
            self.free.len() - 1
        });
        &mut self.free[position].1
    }
}
