//! Uploads scattered blocks in one copy, and lets a compute shader put them in their places.
//!
//! An upload is a list of parcels. Each is a row of four addresses and then those four blocks.

use std::sync::OnceLock;

use tierra_core::jobs::Pool;

use super::{
    area::{Area, Block, Row},
    staging::{IDLE_FRAMES, Staging},
};
use crate::{RenderError, context::Context};

const PARCEL_BYTES: u64 = (size_of::<Row>() + 4 * size_of::<Block>()) as u64;
/// As in `scatter.wgsl`.
const PARCELS_PER_WORKGROUP: u64 = 16;
/// Keeps staging buffers small enough to be worth reusing.
const MOST_PARCELS: u64 = (16 << 20) / PARCEL_BYTES;
/// About how fast one thread fills a staging buffer.
const BYTES_PER_NANO: u64 = 21;

pub(super) struct Scatter {
    pipeline: wgpu::ComputePipeline,
    layout: wgpu::BindGroupLayout,
    staging: Staging,
    /// Where the shader reads parcels, since it cannot read a mappable buffer.
    inbox: Option<wgpu::Buffer>,
    /// How long the inbox has been needlessly large.
    idle_frames: u32,
}

fn parcels(area: &Area) -> u64 {
    area.outbox.len().div_ceil(4) as u64
}

/// How many of `areas` the next upload covers, and the segment that it goes to.
pub(super) fn next_load(
    areas: &mut [impl AsMut<Area>],
    most_storage_bytes: u64,
) -> Option<(usize, usize)> {
    let most = MOST_PARCELS.min(most_storage_bytes / 2 / PARCEL_BYTES);
    let queued = areas.iter_mut().map(AsMut::as_mut).zip(1..);
    let mut queued = queued.filter(|(area, _)| !area.outbox.is_empty());
    let (first, mut count) = queued.next()?;
    let (segment, mut total) = (first.place().segment, parcels(first));
    for (area, end) in queued {
        total += parcels(area);
        if total > most || area.place().segment != segment {
            break;
        }
        count = end;
    }
    Some((count, segment))
}

impl Scatter {
    pub fn new(context: &Context) -> Self {
        let module = context.shader("scatter", include_str!("../shaders/scatter.wgsl"));
        let pipeline = context.device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
            label: Some("scatter"),
            layout: None,
            module: &module,
            entry_point: None,
            compilation_options: Default::default(),
            cache: None,
        });
        let layout = pipeline.get_bind_group_layout(0);
        Self { pipeline, layout, staging: Staging::default(), inbox: None, idle_frames: 0 }
    }

    pub fn begin_frame(&mut self) {
        self.staging.begin_frame();
        self.idle_frames = self.idle_frames.saturating_add(1);
        self.inbox.take_if(|_| self.idle_frames > IDLE_FRAMES);
    }

    /// Empties the areas' outboxes into `segment`. Returns the bytes uploaded.
    pub fn upload(
        &mut self,
        context: &Context,
        encoder: &mut wgpu::CommandEncoder,
        pool: &Pool,
        areas: &mut [impl AsMut<Area> + Send],
        segment: &wgpu::Buffer,
    ) -> Result<u64, RenderError> {
        let total: u64 = areas.iter_mut().map(|area| parcels(area.as_mut())).sum();
        let size = total * PARCEL_BYTES;
        let staged = self.staging.take(context, encoder, size);
        let mut end = 0;
        let queued = areas.iter_mut().map(AsMut::as_mut).filter(|m| !m.outbox.is_empty());
        let jobs = queued.map(|area| {
            let start = end;
            end += parcels(area) * PARCEL_BYTES;
            (area, start..end)
        });
        let failure = OnceLock::new();
        let job = |(area, range)| match staged.get_mapped_range_mut(range) {
            Ok(view) => write_parcels(area, view),
            Err(error) => drop(failure.set(RenderError::Device(error.to_string()))),
        };
        pool.for_each_if_worth((size / BYTES_PER_NANO) as usize, jobs, job);
        failure.into_inner().map_or(Ok(()), Err)?;
        staged.unmap();

        self.inbox.take_if(|inbox| inbox.size() < size);
        let usage = wgpu::BufferUsages::STORAGE | wgpu::BufferUsages::COPY_DST;
        let inbox = self.inbox.get_or_insert_with(|| context.buffer("inbox", staged.size(), usage));
        if inbox.size() <= 4 * staged.size() {
            self.idle_frames = 0;
        }
        encoder.copy_buffer_to_buffer(staged, 0, inbox, 0, size);
        let filled = wgpu::BufferBinding { buffer: inbox, offset: 0, size: size.try_into().ok() };
        let buffers = [wgpu::BindingResource::Buffer(filled), segment.as_entire_binding()];
        let mut pass = encoder.begin_compute_pass(&Default::default());
        pass.set_pipeline(&self.pipeline);
        pass.set_bind_group(0, &context.bind(&self.layout, buffers), &[]);
        pass.dispatch_workgroups(total.div_ceil(PARCELS_PER_WORKGROUP) as u32, 1, 1);
        Ok(size)
    }

    pub fn gpu_bytes(&self) -> u64 {
        self.staging.gpu_bytes() + self.inbox.as_ref().map_or(0, wgpu::Buffer::size)
    }
}

fn write_parcels(area: &mut Area, mut view: wgpu::BufferViewMut) {
    let (first_block, last) = (area.place().first_block, area.outbox.len() - 1);
    // A short parcel repeats its last block.
    area.outbox.resize(area.outbox.len().next_multiple_of(4), area.outbox[last]);
    area.addresses.resize(area.outbox.len(), area.addresses[last]);
    let (parcels, _) = view.slice(..).into_chunks::<{ PARCEL_BYTES as usize }>();
    let contents = area.addresses.as_chunks::<4>().0.iter().zip(area.outbox.as_chunks::<4>().0);
    for (parcel, (indices, blocks)) in parcels.into_iter().zip(contents) {
        let (mut head, mut body) = wgpu::WriteOnly::<[u8]>::from(parcel).split_at(size_of::<Row>());
        head.copy_from_slice(bytemuck::bytes_of(&indices.map(|index| first_block + index)));
        body.copy_from_slice(bytemuck::bytes_of(blocks));
    }
    area.clear_outbox();
}
