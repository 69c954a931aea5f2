//! Instance data on the GPU: where each chunk's blocks live, and how changed ones get there.

mod mirror;
mod scatter;
mod staging;

pub(crate) use mirror::{Block, Mirror, Place, Row};
use tierra_core::jobs::Pool;

use self::scatter::Scatter;
use crate::{RenderError, context::Context, error::check_size};

const BLOCK_BYTES: u64 = size_of::<Block>() as u64;
const LEAST_SEGMENT_BLOCKS: u64 = 1024;

/// One buffer of instance data, no larger than a storage binding may be.
struct Segment {
    buffer: wgpu::Buffer,
    bindings: wgpu::BindGroup,
    /// Blocks are handed out from the start, and reclaimed only by repacking.
    used_blocks: u64,
}

impl Segment {
    fn free_blocks(&self) -> u64 {
        self.buffer.size() / BLOCK_BYTES - self.used_blocks
    }
}

pub(crate) struct Store {
    segments: Vec<Segment>,
    scatter: Scatter,
    most_segment_blocks: u64,
}

impl Store {
    pub fn new(context: &Context) -> Self {
        let most_segment_blocks = context.most_storage_bytes() / BLOCK_BYTES;
        Self { segments: Vec::new(), scatter: Scatter::new(context), most_segment_blocks }
    }

    /// Gives every mirror a place. Says whether any got a new one.
    pub fn place(
        &mut self,
        context: &Context,
        encoder: &mut wgpu::CommandEncoder,
        mirrors: &mut [impl AsMut<Mirror>],
    ) -> Result<bool, RenderError> {
        let (mut live, mut homeless) = (0, 0);
        for mirror in mirrors.iter_mut().map(AsMut::as_mut) {
            let blocks = mirror.blocks.len() as u64;
            // An upload of all of it, with its addresses, has to fit one binding too.
            let what = || "the pose data of a thousand neighbouring graphics, in bytes,".into();
            check_size(what, blocks * BLOCK_BYTES, self.most_segment_blocks * BLOCK_BYTES / 2)?;
            live += blocks;
            homeless += if mirror.place.is_none() { blocks } else { 0 };
        }
        let capacity: u64 = self.segments.iter().map(|s| s.buffer.size() / BLOCK_BYTES).sum();
        let wasteful = capacity > (4 * live).max(LEAST_SEGMENT_BLOCKS);
        let repack = wasteful || homeless > self.segments.last().map_or(0, Segment::free_blocks);
        if !repack && homeless == 0 {
            return Ok(false);
        }

        let old = if repack { std::mem::take(&mut self.segments) } else { Vec::new() };
        // Spare room makes repacking cost a constant for each block that was ever placed.
        let mut wanted = live + live / 2;
        for mirror in mirrors.iter_mut().map(AsMut::as_mut).filter(|m| repack || m.place.is_none())
        {
            let blocks = mirror.blocks.len() as u64;
            if self.segments.last().is_none_or(|last| last.free_blocks() < blocks) {
                let size = wanted.max(LEAST_SEGMENT_BLOCKS).min(self.most_segment_blocks);
                self.segments.push(new_segment(context, size));
            }
            wanted -= blocks;
            let index = self.segments.len() - 1;
            let segment = &mut self.segments[index];
            let place = Place { segment: index as u32, first_block: segment.used_blocks as u32 };
            if let Some(before) = mirror.place.replace(place) {
                encoder.copy_buffer_to_buffer(
                    &old[before.segment as usize].buffer,
                    u64::from(before.first_block) * BLOCK_BYTES,
                    &segment.buffer,
                    segment.used_blocks * BLOCK_BYTES,
                    blocks * BLOCK_BYTES,
                );
            }
            segment.used_blocks += blocks;
        }
        Ok(true)
    }

    /// Uploads the blocks that the mirrors have queued, and returns their size in bytes.
    pub fn upload(
        &mut self,
        context: &Context,
        encoder: &mut wgpu::CommandEncoder,
        pool: &Pool,
        mut mirrors: &mut [impl AsMut<Mirror> + Send],
    ) -> Result<u64, RenderError> {
        profiling::scope!("upload");
        self.scatter.begin_frame();
        let mut bytes = 0;
        while let Some((count, segment)) = scatter::next_piece(mirrors, self.most_segment_blocks) {
            let (piece, rest) = mirrors.split_at_mut(count);
            let target = &self.segments[segment as usize].buffer;
            bytes += self.scatter.upload(context, encoder, pool, piece, target)?;
            mirrors = rest;
        }
        Ok(bytes)
    }

    pub fn bindings(&self, segment: u32) -> &wgpu::BindGroup {
        &self.segments[segment as usize].bindings
    }

    pub fn gpu_bytes(&self) -> u64 {
        self.segments.iter().map(|s| s.buffer.size()).sum::<u64>() + self.scatter.gpu_bytes()
    }
}

fn new_segment(context: &Context, blocks: u64) -> Segment {
    use wgpu::BufferUsages as Usage;
    let usage = Usage::STORAGE | Usage::COPY_SRC | Usage::COPY_DST;
    let buffer = context.buffer("instances", blocks * BLOCK_BYTES, usage);
    let bindings = context.bind(&context.layouts.storage, [buffer.as_entire_binding()]);
    Segment { buffer, bindings, used_blocks: 0 }
}
