//! The buffers that the compute passes fill for one segment. Cameras take turns with them.

use wgpu::BufferUsages;

use super::layout::{ARGUMENT_WORDS, COUNTERS, Layout, RECORD_WORDS};
use crate::{
    context::{Context, Elastic},
    store::BLOCK_BYTES,
};

/// The bytes that all segments together may take for the poses of the finer levels, and that each may.
const FREE_POSE_BYTES: u64 = 120 << 20;
const LEAST_FREE_POSE_BYTES: u64 = 40 << 20;

pub(crate) struct Segment {
    pub(super) layout: Layout,
    tables: Elastic,
    pub(super) marks: Elastic,
    pub(super) work: Elastic,
    pub(super) poses: Elastic,
    /// The arguments of the indirect dispatches, and their bindings.
    pub(super) dispatches: (wgpu::Buffer, wgpu::BindGroup),
    /// The buffers that were bound, and their groups for computing and for drawing.
    bound: Option<([wgpu::Buffer; 6], [wgpu::BindGroup; 2])>,
}

impl Segment {
    pub(super) fn new(context: &Context) -> Self {
        let storage = |label, more| Elastic::new(context, label, BufferUsages::STORAGE | more);
        let usage = BufferUsages::STORAGE | BufferUsages::INDIRECT;
        let dispatches =
            context.buffer_of("dispatches", bytemuck::bytes_of(&[[0_u32, 1, 1]; 3]), usage);
        let bindings = context.bind(&context.layouts.dispatches, [dispatches.as_entire_binding()]);
        Self {
            layout: Layout::default(),
            dispatches: (dispatches, bindings),
            tables: storage("tables", BufferUsages::empty()),
            marks: storage("marks", BufferUsages::COPY_SRC),
            work: storage(
                "lists",
                BufferUsages::INDIRECT | BufferUsages::VERTEX | BufferUsages::COPY_SRC,
            ),
            poses: storage("poses", BufferUsages::COPY_SRC),
            bound: None,
        }
    }

    /// Follows a new layout, as one of so many `segments`. Returns the bytes uploaded.
    pub(super) fn fit(&mut self, context: &Context, segments: usize) -> u64 {
        let layout = &mut self.layout;
        let free = (layout.most_free_poses * BLOCK_BYTES)
            .min(LEAST_FREE_POSE_BYTES.max(FREE_POSE_BYTES / segments as u64));
        self.poses.fit(context, u64::from(layout.header.first_free_pose) * BLOCK_BYTES + free);
        self.marks.fit(context, u64::from(layout.marks_words) * 4);
        self.work.fit(context, u64::from(layout.work_words) * 4);
        layout.finish(self.marks.buffer.size(), self.poses.buffer.size());
        self.tables.replace(context, &layout.rows)
    }

    pub(super) fn bind(
        &mut self,
        context: &Context,
        library: &wgpu::Buffer,
        instances: &wgpu::Buffer,
    ) {
        let buffers = [
            library,
            instances,
            &self.tables.buffer,
            &self.marks.buffer,
            &self.work.buffer,
            &self.poses.buffer,
        ];
        if self.bound.as_ref().is_none_or(|(old, _)| old.each_ref() != buffers) {
            let drawn = [instances, &self.poses.buffer, &self.work.buffer];
            let groups = [
                context
                    .bind(&context.layouts.segment, buffers.map(wgpu::Buffer::as_entire_binding)),
                context
                    .bind(&context.layouts.instances, drawn.map(wgpu::Buffer::as_entire_binding)),
            ];
            self.bound = Some((buffers.map(Clone::clone), groups));
        }
    }

    pub(super) fn compute_bindings(&self) -> &wgpu::BindGroup {
        &self.bound.as_ref().expect("a segment is bound in every frame").1[0]
    }

    pub fn draw_bindings(&self) -> &wgpu::BindGroup {
        &self.bound.as_ref().expect("a segment is bound in every frame").1[1]
    }

    /// The word of the marks that counts the instances of a draw in a view.
    pub fn count_word(&self, view: View, draw: u32) -> u32 {
        COUNTERS + self.record_number(view, draw)
    }

    /// The buffer, and the offset there of a draw's arguments in a view; and what its vertex shader is told.
    pub fn record(&self, view: View, draw: u32) -> (&wgpu::Buffer, u64, wgpu::BufferSlice<'_>) {
        let first = self.layout.header.records + self.record_number(view, draw) * RECORD_WORDS;
        let [start, told, end] =
            [0, ARGUMENT_WORDS, RECORD_WORDS].map(|word| u64::from(first + word) * 4);
        (&self.work.buffer, start, self.work.buffer.slice(told..end))
    }

    /// The marks, and how many words at their start tell what was drawn and posed.
    pub fn figures(&self) -> (&wgpu::Buffer, u32) {
        (&self.marks.buffer, self.layout.header.sums)
    }

    pub(super) fn gpu_bytes(&self) -> u64 {
        [&self.tables, &self.marks, &self.work, &self.poses].iter().map(|it| it.buffer.size()).sum()
    }

    fn record_number(&self, view: View, draw: u32) -> u32 {
        let header = &self.layout.header;
        let view = match view {
            View::Cascade(number) => number as u32,
            View::Early => header.cascades,
            View::Late => header.cascades + 1,
        };
        view * header.draws + draw
    }
}

/// One of the lists that culling makes for a camera.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum View {
    Cascade(usize),
    /// What is in view, and was not hidden in the frame before.
    Early,
    /// What was, and is no longer.
    Late,
}
