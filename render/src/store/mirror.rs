use std::ops::Range;

/// Four words, which the shaders read as one vector.
pub(crate) type Row = [u32; 4];

/// The unit of instance data: one instance's record, or part of its joints or morph weights.
pub(crate) type Block = [Row; 4];

/// Where a mirror's blocks are on the GPU.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Place {
    pub segment: u32,
    pub first_block: u32,
}

/// The CPU's copy of one chunk's instance data, which knows what the GPU lacks.
///
/// Writing and sending are apart, so that what changes out of view is not uploaded.
#[derive(Default)]
pub(crate) struct Mirror {
    pub(super) blocks: Vec<Block>,
    /// Whether each block may differ from the GPU's.
    unsent: Vec<bool>,
    /// The blocks to upload in this frame.
    pub(super) queued: Vec<u32>,
    pub(super) place: Option<Place>,
}

impl Mirror {
    /// Makes room for `len` blocks. All must be written again before they are sent.
    pub fn fit(&mut self, len: usize) {
        let capacity = self.blocks.len();
        if len > capacity || len < capacity / 4 {
            let capacity = if len <= 1024 { len.next_power_of_two() } else { len + len / 8 };
            (self.blocks, self.unsent) = (vec![Block::default(); capacity], vec![true; capacity]);
            self.place = None;
        }
    }

    #[inline]
    pub fn write(&mut self, index: usize, block: &Block) {
        // Unlike `!=`, this is no call, so the processor can wait for several cold blocks at once.
        let words = self.blocks[index].as_flattened().iter().zip(block.as_flattened());
        self.unsent[index] |= words.fold(0, |any, (old, new)| any | old ^ new) != 0;
        self.blocks[index] = *block;
    }

    /// Writes `words` from block `first` on, padded with zeros to a whole block.
    pub fn write_words(&mut self, first: usize, words: &[u32]) {
        let (whole, rest) = words.as_chunks::<16>();
        for (index, block) in (first..).zip(whole) {
            self.write(index, bytemuck::cast_ref(block));
        }
        if !rest.is_empty() {
            let mut last = [0; 16];
            last[..rest.len()].copy_from_slice(rest);
            self.write(first + whole.len(), bytemuck::cast_ref(&last));
        }
    }

    /// Queues those of the blocks that the GPU lacks.
    #[inline]
    pub fn send(&mut self, blocks: Range<usize>) {
        for index in blocks {
            if std::mem::take(&mut self.unsent[index]) {
                self.queued.push(index as u32);
            }
        }
    }

    /// Valid once the store has uploaded this mirror.
    pub fn place(&self) -> Place {
        self.place.unwrap_or_default()
    }
}
