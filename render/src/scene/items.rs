//! What is kept of each graphic of a chunk between frames.

use tierra_core::{Entity, Layers, glam::Affine3A};

use super::{
    cull::{GROUP, Sphere, SphereGroup},
    kinds::{Kind, Kinds},
};

/// The parts of a graphic that only matter once it is in view.
#[derive(Clone, Copy)]
pub(super) struct Look {
    pub tint: [u32; 2],
    pub layers: Layers,
    /// Its index among the deformed graphics.
    pub deformed: Option<u16>,
    /// Whether [`Rigs`](super::rigs::Rigs) has charge of it.
    pub in_rig: bool,
    pub casts_shadow: bool,
    pub mirrored: bool,
}

/// A chunk's graphics, in columns. The index of an item is also the block of its record.
#[derive(Default)]
pub(super) struct Items {
    pub entities: Vec<Entity>,
    /// The drawn transforms of the items that [`Rigs`](super::rigs::Rigs) has charge of.
    pub posed: Vec<Affine3A>,
    pub kind_indices: Vec<u16>,
    pub looks: Vec<Look>,
    pub spheres: Vec<SphereGroup>,
    /// Their kinds' spheres, and bits for the items that just carry those around.
    pub rigid: Vec<(SphereGroup, u16)>,
    /// Bits for the items whose records are out of date. They are written when next in view.
    pub stale: Vec<u16>,
    pub kinds: Kinds,
}

impl Items {
    #[inline]
    pub fn sphere(&self, item: usize) -> Sphere {
        self.spheres[item / GROUP].get(item % GROUP)
    }

    #[inline]
    pub fn kind(&self, item: usize) -> &Kind {
        &self.kinds.kinds[usize::from(self.kind_indices[item])]
    }

    #[inline]
    pub fn moved_to(&mut self, item: usize, sphere: Sphere) {
        self.spheres[item / GROUP].set(item % GROUP, sphere);
        self.stale[item / GROUP] |= 1 << (item % GROUP);
    }
}
