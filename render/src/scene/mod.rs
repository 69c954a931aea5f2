//! The CPU's side of drawing: bounds, culling, levels of detail and batches. It makes no GPU call.
//!
//! Each chunk of the world's graphics is one job that keeps its results between frames. Only
//! merging their lists is serial, and that is skipped while no list changes.

mod batches;
mod chunk;
mod cull;
mod deform;
mod frame;
mod items;
mod kinds;
mod record;
mod rigs;
mod visible;

pub(crate) use batches::{Batch, Batches};
pub(crate) use cull::{Frustum, Sphere, Viewpoint};
use fearless_simd::Level;
use tierra_core::{
    Graphic, World,
    drawing::{self, Drawn, WorldId},
};

use self::{chunk::Chunk, frame::Frame};
use crate::{RenderError, store::Mirror};

fn occupied_chunks(world: &World) -> impl Iterator<Item = drawing::Chunk<'_, Graphic>> {
    Drawn::of(world).chunks().filter(|chunk| !chunk.is_empty())
}

#[derive(Default)]
pub(crate) struct Scene {
    world: Option<WorldId>,
    /// In the order of the world's.
    chunks: Vec<Chunk>,
    /// Each viewpoint, and whether it differs from the frame before.
    views: Vec<(Viewpoint, bool)>,
    /// One for each viewpoint.
    pub batches: Vec<Batches>,
    chunks_changed: bool,
    assets_revision: Option<u64>,
    drawn_revision: Option<u64>,
    frames: u64,
}

impl Scene {
    /// Culls the world for each viewpoint, and queues the instance data that the GPU lacks.
    pub fn cull(&mut self, world: &World, viewpoints: impl Iterator<Item = Viewpoint>) {
        profiling::scope!("cull");
        if self.world.as_ref() != Some(Drawn::of(world).world_id()) {
            *self = Self { world: Some(Drawn::of(world).world_id().clone()), ..Self::default() };
        }
        let mut count = 0;
        for view in viewpoints {
            match self.views.get_mut(count) {
                Some(old) => *old = (view, old.0 != view),
                None => self.views.push((view, true)),
            }
            count += 1;
        }
        self.views.truncate(count);
        self.follow_chunks(world);

        let (assets, drawn) = (world.assets().table_revision(), Drawn::of(world).revision());
        self.frames += 1;
        let frame = Frame {
            number: self.frames,
            world,
            simd: Level::new(),
            views: &self.views,
            assets_changed: self.assets_revision.replace(assets) != Some(assets),
            moved_since: self.drawn_revision.replace(drawn).filter(|&before| before != drawn),
        };
        let jobs = self.chunks.iter_mut().zip(occupied_chunks(world));
        world.pool().for_each(jobs, |(chunk, graphics)| chunk.update(&graphics, &frame));
    }

    /// Adds and drops chunks so that ours pair up with the world's.
    fn follow_chunks(&mut self, world: &World) {
        let indices = || occupied_chunks(world).map(|chunk| chunk.index());
        self.chunks_changed = !indices().eq(self.chunks.iter().map(|chunk| chunk.index));
        if self.chunks_changed {
            let mut theirs = indices().peekable();
            self.chunks.retain(|ours| {
                while theirs.next_if(|&index| index < ours.index).is_some() {}
                theirs.peek() == Some(&ours.index)
            });
            let kept = self.chunks.len();
            for index in indices() {
                if self.chunks[..kept].binary_search_by_key(&index, |ours| ours.index).is_err() {
                    self.chunks.push(Chunk::new(index));
                }
            }
            self.chunks.sort_unstable_by_key(|chunk| chunk.index);
        }
    }

    pub fn mirrors(&mut self) -> &mut [impl AsMut<Mirror> + Send] {
        &mut self.chunks
    }

    /// Merges the lists that changed. Call it once the mirrors have their places, saying whether
    /// any of those is new.
    pub fn batch(&mut self, places_changed: bool) {
        profiling::scope!("batch");
        self.batches.resize_with(self.views.len(), Batches::default);
        for (view, batches) in self.batches.iter_mut().enumerate() {
            let lists = self.chunks.iter().map(|chunk| (&chunk.lists[view], chunk.mirror.place()));
            batches.changed = 0..0;
            if places_changed || self.chunks_changed || lists.clone().any(|(list, _)| list.changed)
            {
                batches.merge(lists);
            }
        }
    }

    /// The first graphic that is not drawn as it asks.
    pub fn fault(&self) -> Option<&RenderError> {
        self.chunks.iter().find_map(|chunk| chunk.fault.as_ref())
    }
}
