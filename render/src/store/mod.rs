//! Instance data on the GPU: where each page's blocks live, and how changed ones get there.
//!
//! The pages are cut, in their order, into *segments*, each of which fits the device's bindings.

mod area;
mod scatter;
mod staging;

pub(crate) use area::{
    Area, BLOCK_BYTES, BLOCK_WORDS, Block, Extent, Row, matrix_block, word_blocks,
};
use tierra_core::jobs::Pool;
use wgpu::BufferUsages;

use self::{area::Place, scatter::Scatter};
use crate::{RenderError, context::Context, error::check_size};

const MOST_UNSUBMITTED_BYTES: u64 = 12 << 20;

/// One buffer of instance data.
struct Segment {
    buffer: wgpu::Buffer,
    /// Blocks are handed out from the start, and reclaimed only by repacking.
    used_blocks: u64,
}

pub(crate) struct Store {
    segments: Vec<Segment>,
    scatter: Scatter,
}

impl Store {
    pub fn new(context: &Context) -> Self {
        Self { segments: Vec::new(), scatter: Scatter::new(context) }
    }

    /// Gives every area a place, and moves what the GPU has of it there.
    pub fn place(
        &mut self,
        context: &Context,
        encoder: &mut wgpu::CommandEncoder,
        mut areas: &mut [impl AsMut<Area>],
    ) -> Result<(), RenderError> {
        // The rest is room to grow in, and for the poses that are not tied to an instance.
        let most = context.most_storage_bytes() / 4 * 3;
        let old: Vec<_> = self.buffers().cloned().collect();
        let mut number = 0;
        while areas.iter_mut().any(|area| area.as_mut().blocks() > 0) {
            let (mut bytes, mut load, mut count) = (0, 0, 0);
            for area in areas.iter_mut().map(AsMut::as_mut) {
                let own = u64::from(area.blocks()) * BLOCK_BYTES;
                let what = || "the data of a thousand neighbouring entities, in bytes,".into();
                check_size(what, own.max(area.load), most)?;
                if (bytes + own).max(load + area.load) > most {
                    break;
                }
                (bytes, load, count) = (bytes + own, load + area.load, count + 1);
            }
            let (own, rest) = areas.split_at_mut(count);
            self.fill(context, encoder, (number, own), &old);
            (areas, number) = (rest, number + 1);
        }
        self.segments.truncate(number);
        Ok(())
    }

    /// Puts `areas` in the segment with this `number`. `old` are the buffers that their places refer to.
    fn fill(
        &mut self,
        context: &Context,
        encoder: &mut wgpu::CommandEncoder,
        (number, areas): (usize, &mut [impl AsMut<Area>]),
        old: &[wgpu::Buffer],
    ) {
        let must_move = |area: &Area| area.is_misplaced() || area.place().segment != number;
        let (mut live, mut moving) = (0, 0);
        for area in areas.iter_mut().map(AsMut::as_mut) {
            live += u64::from(area.blocks());
            moving += u64::from(area.blocks()) * u64::from(must_move(area));
        }
        let fits = |it: &Segment| {
            (it.used_blocks + moving..=4 * live).contains(&(it.buffer.size() / BLOCK_BYTES))
        };
        let repacks = !self.segments.get(number).is_some_and(fits);
        let usage = BufferUsages::STORAGE | BufferUsages::COPY_SRC | BufferUsages::COPY_DST;
        if repacks {
            // Spare room makes repacking cost a constant for each block that was ever placed.
            let spare = if number < self.segments.len() { live / 3 } else { live / 32 };
            let blocks = (live + spare).min(context.most_storage_bytes() / BLOCK_BYTES);
            let buffer = context.buffer("instances", blocks * BLOCK_BYTES, usage);
            let replaced = number..self.segments.len().min(number + 1);
            self.segments.splice(replaced, [Segment { buffer, used_blocks: 0 }]);
        }

        let Segment { buffer, used_blocks } = &mut self.segments[number];
        for area in areas.iter_mut().map(AsMut::as_mut).filter(|area| repacks || must_move(area)) {
            let place =
                Place { segment: number, first_block: *used_blocks as u32, blocks: area.blocks() };
            *used_blocks += u64::from(place.blocks);
            let Some(before) = area.place.replace(place).filter(|before| before.blocks > 0) else {
                continue;
            };
            let [from, to, size] = [before.first_block, place.first_block, before.blocks]
                .map(|it| u64::from(it) * BLOCK_BYTES);
            let source = &old[before.segment];
            if source == buffer {
                // No copy may have one buffer at both ends.
                let between = context.buffer("moving instances", size, usage);
                encoder.copy_buffer_to_buffer(source, from, &between, 0, size);
                encoder.copy_buffer_to_buffer(&between, 0, buffer, to, size);
            } else {
                encoder.copy_buffer_to_buffer(source, from, buffer, to, size);
            }
        }
    }

    /// Uploads the blocks in the areas' outboxes, and returns their size in bytes.
    pub fn upload(
        &mut self,
        context: &Context,
        encoder: &mut wgpu::CommandEncoder,
        pool: &Pool,
        mut areas: &mut [impl AsMut<Area> + Send],
    ) -> Result<u64, RenderError> {
        profiling::scope!("upload");
        self.scatter.begin_frame();
        let (mut bytes, mut submitted) = (0, 0);
        while let Some((count, segment)) = scatter::next_load(areas, context.most_storage_bytes()) {
            if bytes - submitted > MOST_UNSUBMITTED_BYTES {
                // The GPU starts on these, and their staging buffers may come back in time for the rest.
                let next = context.device.create_command_encoder(&Default::default());
                context.queue.submit([std::mem::replace(encoder, next).finish()]);
                submitted = bytes;
            }
            let (load, rest) = areas.split_at_mut(count);
            bytes += self.scatter.upload(
                context,
                encoder,
                pool,
                load,
                &self.segments[segment].buffer,
            )?;
            areas = rest;
        }
        Ok(bytes)
    }

    /// Each segment's.
    pub fn buffers(&self) -> impl ExactSizeIterator<Item = &wgpu::Buffer> {
        self.segments.iter().map(|segment| &segment.buffer)
    }

    pub fn gpu_bytes(&self) -> u64 {
        self.buffers().map(wgpu::Buffer::size).sum::<u64>() + self.scatter.gpu_bytes()
    }
}
