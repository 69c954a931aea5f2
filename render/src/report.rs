//! Reads back what the GPU drew and how long it took, without ever waiting for it.

use std::{collections::VecDeque, time::Duration};

use wgpu::BufferUsages;

use crate::{FrameStats, GpuTime, context::Context};

/// A frame with more passes is timed only in part.
const MOST_TIMED: u32 = 128;
/// Of more frames in flight, the oldest go unreported.
const MOST_IN_FLIGHT: usize = 8;

#[derive(Clone, Copy)]
pub(crate) enum Stage {
    Culling,
    Shadows,
    Drawing,
}

/// Has the GPU note when a pass begins and ends.
#[derive(Clone, Copy)]
pub(crate) struct Timer<'a> {
    query_set: &'a wgpu::QuerySet,
    first: u32,
}

impl<'a> Timer<'a> {
    pub fn of_render_pass(self) -> wgpu::RenderPassTimestampWrites<'a> {
        let (query_set, [begin, end]) = (self.query_set, [self.first, self.first + 1].map(Some));
        wgpu::RenderPassTimestampWrites {
            query_set,
            beginning_of_pass_write_index: begin,
            end_of_pass_write_index: end,
        }
    }

    pub fn of_compute_pass(self) -> wgpu::ComputePassTimestampWrites<'a> {
        let (query_set, [begin, end]) = (self.query_set, [self.first, self.first + 1].map(Some));
        wgpu::ComputePassTimestampWrites {
            query_set,
            beginning_of_pass_write_index: begin,
            end_of_pass_write_index: end,
        }
    }
}

/// What each instance of a draw call adds to the figures.
#[derive(Clone, Copy, Default)]
pub(crate) struct Tally {
    pub graphics: u32,
    pub vertices: u32,
    pub indices: u32,
}

impl Tally {
    pub fn add_to(self, stats: &mut FrameStats, instances: u32) {
        let all = |each: u32| u64::from(each) * u64::from(instances);
        stats.graphics += all(self.graphics);
        stats.vertices += all(self.vertices);
        stats.indices += all(self.indices);
        *if instances > 0 { &mut stats.draw_calls } else { &mut stats.empty_draw_calls } += 1;
    }
}

/// One frame's.
#[derive(Default)]
pub(crate) struct Report {
    /// What the CPU has counted itself.
    pub known: FrameStats,
    /// Each indirect call, by the word that has its number of instances.
    pub tallies: Vec<(u32, Tally)>,
    /// The words that count joints.
    pub joints: Vec<u32>,
    /// Holds those words, and then the timestamps.
    buffer: Option<wgpu::Buffer>,
    words: u32,
    queries: Option<wgpu::QuerySet>,
    stages: Vec<Stage>,
    nanos_per_tick: f64,
}

impl Report {
    pub fn timer(&mut self, stage: Stage) -> Option<Timer<'_>> {
        let (query_set, count) = (self.queries.as_ref()?, self.stages.len() as u32);
        (count < MOST_TIMED).then(|| {
            self.stages.push(stage);
            Timer { query_set, first: 2 * count }
        })
    }

    /// Has the first `words` of `source` read back, from the word `at` on.
    pub fn copy(
        &self,
        encoder: &mut wgpu::CommandEncoder,
        (source, words): (&wgpu::Buffer, u32),
        at: u32,
    ) {
        let buffer = self.buffer.as_ref().expect("it was opened for these words");
        encoder.copy_buffer_to_buffer(source, 0, buffer, u64::from(at) * 4, u64::from(words) * 4);
    }

    /// `None` until the GPU has finished the frame.
    fn read(&self) -> Option<FrameStats> {
        let Some(buffer) = &self.buffer else { return Some(self.known) };
        let (bytes, mut stats) = (buffer.get_mapped_range(..).ok()?, self.known);
        let word = |at: u32| bytemuck::pod_read_unaligned::<u32>(&bytes[at as usize * 4..][..4]);
        self.tallies.iter().for_each(|&(at, tally)| tally.add_to(&mut stats, word(at)));
        stats.joints = self.joints.iter().map(|&at| u64::from(word(at))).sum();
        let ticks = bytes[self.words as usize * 4..]
            .chunks_exact(16)
            .map(bytemuck::pod_read_unaligned::<[u64; 2]>);
        for (stage, [begin, end]) in self.stages.iter().zip(ticks) {
            let time: &mut GpuTime = stats.gpu_time.get_or_insert_default();
            *match stage {
                Stage::Culling => &mut time.culling,
                Stage::Shadows => &mut time.shadows,
                Stage::Drawing => &mut time.drawing,
            } += Duration::from_nanos(
                (end.saturating_sub(begin) as f64 * self.nanos_per_tick) as u64,
            );
        }
        Some(stats)
    }
}

pub(crate) struct Reports {
    /// From the oldest on.
    in_flight: VecDeque<Report>,
    finished: FrameStats,
    spare: Option<Report>,
    /// And the buffer that they are resolved into.
    queries: Option<(wgpu::QuerySet, wgpu::Buffer)>,
}

impl Reports {
    pub fn new(context: &Context) -> Self {
        let queries =
            context.device.features().contains(wgpu::Features::TIMESTAMP_QUERY).then(|| {
                let set = wgpu::QuerySetDescriptor {
                    label: Some("pass times"),
                    ty: wgpu::QueryType::Timestamp,
                    count: 2 * MOST_TIMED,
                };
                let usage = BufferUsages::QUERY_RESOLVE | BufferUsages::COPY_SRC;
                (
                    context.device.create_query_set(&set),
                    context.buffer("pass times", u64::from(MOST_TIMED) * 16, usage),
                )
            });
        Self { in_flight: VecDeque::new(), finished: FrameStats::default(), spare: None, queries }
    }

    /// The figures of the latest frame that is finished.
    pub fn latest(&self) -> FrameStats {
        self.in_flight.iter().rev().find_map(Report::read).unwrap_or(self.finished)
    }

    /// Takes note of a frame that drew nothing.
    pub fn add_empty(&mut self) {
        self.in_flight.clear();
        self.finished = FrameStats::default();
    }

    /// A report for a frame that reads back so many `words`.
    pub fn open(&mut self, context: &Context, words: u32) -> Report {
        while let Some(stats) = self.in_flight.front().and_then(Report::read) {
            (self.finished, self.spare) = (stats, self.in_flight.pop_front());
            self.spare.iter().flat_map(|report| &report.buffer).for_each(wgpu::Buffer::unmap);
        }
        self.in_flight.drain(..self.in_flight.len().saturating_sub(MOST_IN_FLIGHT));

        let mut report = self.spare.take().unwrap_or_default();
        let size = (u64::from(words) * 4
            + self.queries.as_ref().map_or(0, |(_, times)| times.size()))
        .next_power_of_two()
        .max(16);
        if report.buffer.as_ref().is_none_or(|buffer| buffer.size() != size) {
            report.buffer = Some(context.buffer(
                "figures",
                size,
                BufferUsages::MAP_READ | BufferUsages::COPY_DST,
            ));
        }
        report.tallies.clear();
        report.joints.clear();
        report.stages.clear();
        let (queries, nanos_per_tick) = (
            self.queries.as_ref().map(|it| it.0.clone()),
            context.queue.get_timestamp_period().into(),
        );
        Report { known: FrameStats::default(), words, queries, nanos_per_tick, ..report }
    }

    /// Call it last, before `encoder` is submitted.
    pub fn close(&mut self, encoder: &mut wgpu::CommandEncoder, report: Report) {
        let timed = report.stages.len() as u32;
        if let Some((set, times)) = self.queries.as_ref().filter(|_| timed > 0) {
            encoder.resolve_query_set(set, 0..2 * timed, times, 0);
            report.copy(encoder, (times, 4 * timed), report.words);
        }
        report
            .buffer
            .iter()
            .for_each(|buffer| encoder.map_buffer_on_submit(buffer, wgpu::MapMode::Read, .., drop));
        self.in_flight.push_back(report);
    }
}
