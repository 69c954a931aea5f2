//! The living puffs that are drawn together, from the oldest on.

use bytemuck::{bytes_of, cast_slice};
use tierra_core::{Handle, Layers, Material, Mesh};
use wgpu::BufferUsages;

use super::puff::Puff;
use crate::{
    context::{Context, Elastic},
    store::Row,
};

/// A draw call of more would stall any GPU.
pub(super) const MOST_PARTICLES: u32 = 1 << 24;
/// They fit a binding twice over.
const MOST_PUFFS: usize = 1 << 18;
/// The buffer starts with the range of the living puffs, which the vertex shader is told.
const HEADER_BYTES: u64 = size_of::<Row>() as u64;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct BatchKey {
    pub material: Option<Handle<Material>>,
    /// `None` for a sprite or a dot.
    pub mesh: Option<Handle<Mesh>>,
    pub is_dot: bool,
    pub(super) layers: u32,
    /// Puffs leave only from the front, so those that live twice as long are kept apart.
    pub(super) life_class: u32,
}

pub(crate) struct Batch {
    pub key: BatchKey,
    puffs: Vec<Puff>,
    /// For each puff, the nanoseconds at which its last particle has died.
    ends: Vec<i64>,
    /// How many puffs at the front have, and how many the GPU has.
    dead: usize,
    sent: usize,
    next_number: u32,
    on_gpu: Option<OnGpu>,
}

struct OnGpu {
    puffs: Elastic,
    bindings: wgpu::BindGroup,
    header: Row,
}

impl Batch {
    pub(super) fn new(key: BatchKey) -> Self {
        Self {
            key,
            puffs: Vec::new(),
            ends: Vec::new(),
            dead: 0,
            sent: 0,
            next_number: 0,
            on_gpu: None,
        }
    }

    /// With those that have died while older ones live, and those that are yet to be born.
    pub fn particles(&self) -> u32 {
        self.puffs.get(self.dead).map_or(0, |oldest| self.next_number.wrapping_sub(oldest.first))
    }

    pub fn is_on(&self, layers: Layers) -> bool {
        self.particles() > 0 && Layers(self.key.layers).intersects(layers)
    }

    /// Returns the number of the puff's first particle, if there was room.
    pub(super) fn add(&mut self, mut puff: Puff, count: u32, end: i64) -> Option<u32> {
        let fits =
            count <= MOST_PARTICLES - self.particles() && self.puffs.len() - self.dead < MOST_PUFFS;
        fits.then(|| {
            puff.first = self.next_number;
            self.next_number = self.next_number.wrapping_add(count);
            self.puffs.push(puff);
            self.ends.push(end);
            puff.first
        })
    }

    /// Has the last `count` particles of the puff with this number never be born.
    pub(super) fn cancel(&mut self, number: u32, count: u32) {
        let oldest = self.puffs.first().map_or(0, |puff| puff.first);
        if let Ok(position) =
            self.puffs.binary_search_by_key(&number.wrapping_sub(oldest), |puff| {
                puff.first.wrapping_sub(oldest)
            })
        {
            self.puffs[position].cancel(count.min(MOST_PARTICLES - 1));
            self.sent = self.sent.min(position);
        }
    }

    /// Drops the puffs that are over, and says whether the latest ended less than `grace` ago.
    pub(super) fn expire(&mut self, now: i64, grace: i64) -> bool {
        self.dead += self.ends[self.dead..].iter().take_while(|&&end| end <= now).count();
        // The last stays, to tell when it ended.
        let spare = self.dead.min(self.puffs.len().saturating_sub(1));
        if 2 * spare > self.puffs.len() {
            self.puffs.drain(..spare);
            self.ends.drain(..spare);
            (self.dead, self.sent) = (self.dead - spare, 0);
        }
        self.particles() > 0 || self.ends.last().is_some_and(|&end| now - end < grace)
    }

    pub(super) fn forget_device(&mut self) {
        (self.on_gpu, self.sent) = (None, 0);
    }

    /// Returns the bytes uploaded.
    pub(super) fn upload(&mut self, context: &Context) -> u64 {
        let size = HEADER_BYTES + size_of_val(&self.puffs[..]) as u64;
        // Halving at each drain and growing again would replace the buffer over and over.
        if self
            .on_gpu
            .as_ref()
            .is_none_or(|it| !(size..size * 8 + (1 << 16)).contains(&it.puffs.buffer.size()))
        {
            let mut puffs =
                Elastic::new(context, "particles", BufferUsages::STORAGE | BufferUsages::VERTEX);
            puffs.fit(context, 2 * size);
            let bindings = context.bind(
                &context.layouts.instances,
                [(); 3].map(|()| puffs.buffer.as_entire_binding()),
            );
            (self.on_gpu, self.sent) = (Some(OnGpu { puffs, bindings, header: [0; 4] }), 0);
        }
        let OnGpu { puffs: Elastic { buffer, .. }, header, .. } =
            self.on_gpu.as_mut().expect("it was just made");
        let living = [self.dead as u32, self.puffs.len() as u32, 0, 0];
        if std::mem::replace(header, living) != living {
            context.queue.write_buffer(buffer, 0, bytes_of(header));
        }
        let first = std::mem::replace(&mut self.sent, self.puffs.len()).max(self.dead);
        let fresh: &[u8] = cast_slice(&self.puffs[first..]);
        if !fresh.is_empty() {
            context.queue.write_buffer(
                buffer,
                HEADER_BYTES + (first * size_of::<Puff>()) as u64,
                fresh,
            );
        }
        fresh.len() as u64
    }

    /// Gives a pass its puffs, once they are uploaded.
    pub fn bind(&self, pass: &mut wgpu::RenderPass<'_>) {
        let OnGpu { puffs, bindings, .. } =
            self.on_gpu.as_ref().expect("every frame that draws uploads");
        pass.set_vertex_buffer(0, puffs.buffer.slice(..HEADER_BYTES));
        pass.set_bind_group(1, bindings, &[]);
    }

    pub(super) fn gpu_bytes(&self) -> u64 {
        self.on_gpu.as_ref().map_or(0, |it| it.puffs.buffer.size())
    }
}
