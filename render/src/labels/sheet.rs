//! All labels of one kind, and their buffers.

use std::ops::Range;

use bytemuck::Pod;
use tierra_core::{
    World,
    drawing::{Drawn, DrawnChanges},
    glam::Vec4,
};
use wgpu::BufferUsages;

use super::{
    page::{Page, Stretch},
    quad::{Label, Paint, Quad},
};
use crate::{
    RenderError,
    context::{Context, Elastic},
    error::check_size,
};

/// About how long it takes to read or to place a label.
const NANOS_EACH: usize = 10;
/// Sending this many bytes again costs about as much as one more write does.
const MOST_BRIDGED_BYTES: usize = 16 << 10;

#[derive(Default)]
pub(crate) struct Sheet {
    /// Ascending.
    pub(super) pages: Vec<Page>,
    /// The quads of each paint.
    pub calls: Vec<(Paint, Range<u32>)>,
    /// Each stretch of quads, in the buffer's order: its paint, its page's position, and its own there.
    order: Vec<(Paint, usize, usize)>,
    is_rearranged: bool,
    on_gpu: Option<([Elastic; 2], wgpu::BindGroup)>,
}

impl Sheet {
    /// Notes which pages have changed. With `all`, the labels' source has.
    pub(super) fn survey<L: Label>(&mut self, world: &World, all: bool) {
        for chunk in Drawn::of(world).chunks::<L>() {
            let position = match self.pages.binary_search_by_key(&chunk.index(), |page| page.number)
            {
                Ok(position) => position,
                Err(_) if chunk.is_empty() => continue,
                Err(position) => {
                    self.pages.insert(position, Page::new(chunk.index()));
                    self.is_rearranged = true;
                    position
                }
            };
            let page = &mut self.pages[position];
            page.is_stale |= page.revision.replace(chunk.revision()) != page.revision || all;
        }
    }

    pub(super) fn update<L: Label>(
        &mut self,
        world: &World,
        source: &L::Source,
        changes: &DrawnChanges,
    ) {
        let nanos = self.pages.iter().map(|page| page.due(changes).count() * NANOS_EACH).sum();
        if nanos > 0 {
            world.pool().for_each_if_worth(nanos, self.pages.iter_mut(), |page| {
                page.update::<L>(world, source, changes)
            });
        }
    }

    /// Returns the bytes uploaded.
    pub(super) fn upload(&mut self, context: &Context) -> Result<u64, RenderError> {
        self.is_rearranged |= self.pages.extract_if(.., |page| page.is_empty()).count() > 0;
        let is_misfit = |page: &Page| {
            !page.spots.fits() || page.quads.iter().any(|quads| !quads.stretch.fits())
        };
        if std::mem::take(&mut self.is_rearranged) || self.pages.iter().any(is_misfit) {
            self.arrange(context)?;
        }
        let Some(([quads, spots], _)) = &self.on_gpu else { return Ok(0) };
        let all_quads = self.order.iter().map(|&(_, page, own)| {
            (&self.pages[page].quads[own].stretch, self.pages[page].spots.room.start as u32)
        });
        let bytes = send(context, &quads.buffer, all_quads, Quad::shifted)
            + send(
                context,
                &spots.buffer,
                self.pages.iter().map(|page| (&page.spots, 0)),
                |spot, _| spot,
            );
        for page in &mut self.pages {
            page.spots.unsent = 0..0;
            page.quads.iter_mut().for_each(|quads| quads.stretch.unsent = 0..0);
        }
        Ok(bytes)
    }

    /// Gives every stretch new room, and has all of it sent.
    fn arrange(&mut self, context: &Context) -> Result<(), RenderError> {
        self.order.clear();
        self.calls.clear();
        let (mut quads, mut spots) = (0, 0);
        for (position, page) in self.pages.iter_mut().enumerate() {
            page.spots.move_to(&mut spots);
            page.quads.retain(|quads| !quads.stretch.items.is_empty());
            self.order.extend(
                page.quads.iter().enumerate().map(|(own, quads)| (quads.paint, position, own)),
            );
        }
        self.order.sort_unstable();
        for &(paint, page, own) in &self.order {
            let start = quads as u32;
            self.pages[page].quads[own].stretch.move_to(&mut quads);
            match self.calls.last_mut() {
                Some((last, range)) if *last == paint => range.end = quads as u32,
                _ => self.calls.push((paint, start..quads as u32)),
            }
        }

        let sizes = [quads * size_of::<Quad>(), spots * size_of::<Vec4>()].map(|size| size as u64);
        let old = self.on_gpu.take();
        check_size(
            || "the list of labels, in bytes,".into(),
            sizes[0].max(sizes[1]),
            context.most_storage_bytes(),
        )?;
        if quads > 0 {
            let new = || {
                ["label quads", "label spots"]
                    .map(|name| Elastic::new(context, name, BufferUsages::STORAGE))
            };
            let mut buffers = old.map_or_else(new, |(buffers, _)| buffers);
            buffers.iter_mut().zip(sizes).for_each(|(buffer, size)| _ = buffer.fit(context, size));
            let bindings = context.bind(
                &context.layouts.labels,
                buffers.each_ref().map(|it| it.buffer.as_entire_binding()),
            );
            self.on_gpu = Some((buffers, bindings));
        }
        Ok(())
    }

    /// `None` if there is nothing to draw.
    pub fn bindings(&self) -> Option<&wgpu::BindGroup> {
        self.on_gpu.as_ref().map(|(_, bindings)| bindings)
    }

    pub(super) fn gpu_bytes(&self) -> u64 {
        self.on_gpu.iter().flat_map(|(buffers, _)| buffers).map(|it| it.buffer.size()).sum()
    }
}

impl<T> Stretch<T> {
    fn fits(&self) -> bool {
        (self.items.len()..4 * self.items.len() + 64).contains(&self.room.len())
    }

    /// Takes room at the `end` of a buffer, so much that few edits outgrow it.
    fn move_to(&mut self, end: &mut usize) {
        let len = self.items.len() + self.items.len() / 8 + 16;
        (self.room, self.unsent) = (*end..*end + len, 0..len);
        *end += len;
    }
}

/// Writes what is unsent of some stretches that lie side by side, each with a number to `adjust` its items by. Returns the
/// bytes written.
fn send<'a, T: Pod>(
    context: &Context,
    buffer: &wgpu::Buffer,
    mut stretches: impl Iterator<Item = (&'a Stretch<T>, u32)> + Clone,
    adjust: impl Fn(T, u32) -> T,
) -> u64 {
    let unsent = |it: &Stretch<T>| {
        it.room.start + it.unsent.start..it.room.end.min(it.room.start + it.unsent.end)
    };
    let mut total = 0;
    while let Some(first) = stretches.find(|it| !unsent(it.0).is_empty()) {
        let (mut span, mut more) = (unsent(first.0), 0);
        for (next, _) in stretches.clone() {
            if unsent(next).is_empty()
                || (unsent(next).start - span.end) * size_of::<T>() > MOST_BRIDGED_BYTES
            {
                break;
            }
            (span.end, more) = (unsent(next).end, more + 1);
        }
        let [offset, size] = [span.start, span.len()].map(|rows| (rows * size_of::<T>()) as u64);
        let view = size
            .try_into()
            .ok()
            .and_then(|size| context.queue.write_buffer_with(buffer, offset, size));
        // The device is lost.
        let Some(mut view) = view else { break };
        for (stretch, by) in std::iter::once(first).chain(stretches.by_ref().take(more)) {
            let rows = stretch.room.start.max(span.start)..stretch.room.end.min(span.end);
            let own = stretch.items.get(rows.start - stretch.room.start..).unwrap_or_default();
            let own = &own[..own.len().min(rows.len())];
            let mut out = view.slice(
                (rows.start - span.start) * size_of::<T>()
                    ..(rows.end - span.start) * size_of::<T>(),
            );
            for (number, part) in own.chunks(64).enumerate() {
                let mut adjusted = [T::zeroed(); 64];
                adjusted.iter_mut().zip(part).for_each(|(new, &old)| *new = adjust(old, by));
                let start = number * size_of_val(&adjusted);
                out.slice(start..start + size_of_val(part))
                    .copy_from_slice(bytemuck::cast_slice(&adjusted[..part.len()]));
            }
            out.slice(size_of_val(own)..).fill(0);
        }
        total += size;
    }
    total
}
