//! A *puff* is the particles that one emitter gives off at a time. It is all that is kept of them: `particle.wgsl`
//! works out each from its number and its age.

use bytemuck::{Pod, Zeroable};
use tierra_core::{
    Rect, Sprite,
    glam::{Affine3A, Vec2, Vec3},
};

use crate::{
    Emitter, EmitterRegion,
    packing::{color_words, region_words},
    store::{Block, matrix_block},
};

/// Ages are microseconds in one word.
const LONGEST_LIFE: f32 = 1000.0;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Puff {
    /// How many particles its batch had been given before it, modulo 2³².
    pub first: u32,
    /// When its last particle was born, in wrapping microseconds.
    birth: u32,
    /// That particle's. The others count down from it.
    seed: u32,
    /// Two bits for the kind of region, three each for the numbers of sizes and of colours, and then how many of its last
    /// particles are cancelled.
    counts: u32,
    /// The emitter's, at that time.
    matrix: Block,
    /// From each particle's start to that of the one before it, in space and in seconds.
    trail: Vec3,
    interval: f32,
    region: Vec3,
    outward: f32,
    velocity: Vec3,
    scatter: f32,
    gravity: Vec3,
    drag: f32,
    lifetime: [f32; 2],
    spin: f32,
    stretch: f32,
    sizes: [f32; 4],
    colors: [[u32; 2]; 4],
    card_region: [u32; 2],
    card_size: Vec2,
}

/// When and where the last particle of a puff was born, and the others before it.
pub(super) struct Births {
    pub nanos: i64,
    pub matrix: Affine3A,
    pub trail: Vec3,
    pub interval: f32,
    pub seed: u32,
}

impl EmitterRegion {
    /// Its number in `particle.wgsl`, and how far it reaches each way.
    fn parts(self) -> (u8, Vec3) {
        match self {
            Self::Ball(radius) => (0, Vec3::splat(radius)),
            Self::Box(half_size) => (1, half_size),
            Self::Disc(radius) => (2, Vec3::splat(radius)),
        }
    }
}

impl Puff {
    pub fn cancel(&mut self, count: u32) {
        self.counts |= count << 8;
    }

    pub fn new(emitter: &Emitter, sprite: Option<&Sprite>, births: &Births) -> Self {
        let (kind, region) = emitter.region.parts();
        let &Emitter {
            velocity,
            outward,
            scatter,
            gravity,
            drag,
            lifetime,
            spin,
            stretch,
            sizes,
            colors,
            ..
        } = emitter;
        Self {
            first: 0,
            birth: (births.nanos / 1000) as u32,
            seed: births.seed,
            counts: u32::from(kind | sizes.len << 2 | colors.len << 5),
            matrix: matrix_block(&births.matrix),
            trail: births.trail,
            interval: births.interval,
            region,
            outward,
            velocity,
            scatter,
            gravity,
            drag,
            lifetime,
            spin,
            stretch,
            sizes: sizes.keys,
            colors: std::array::from_fn(|key| {
                if key < colors.len.into() { color_words(colors.keys[key]) } else { [0; 2] }
            }),
            card_region: region_words(sprite.map_or(Rect::FULL, |it| it.region)),
            card_size: sprite.map_or(Vec2::ONE, |it| it.size),
        }
    }
}

/// Why an emitter cannot give off particles.
pub(super) fn fault_of(emitter: &Emitter) -> Option<&'static str> {
    let &Emitter {
        rate,
        velocity,
        outward,
        scatter,
        gravity,
        drag,
        lifetime: [least, most],
        spin,
        stretch,
        sizes,
        ..
    } = emitter;
    let numbers = [
        rate,
        outward,
        scatter,
        drag,
        spin,
        stretch,
        velocity.element_sum(),
        gravity.element_sum(),
        emitter.region.parts().1.element_sum(),
        emitter.colors.keys.iter().map(|it| it.r + it.g + it.b + it.a).sum(),
    ];
    let rules = [
        (
            numbers.iter().chain(&sizes.keys).all(|it| it.is_finite()),
            "one of its numbers is not finite",
        ),
        (rate >= 0.0 && drag >= 0.0, "its rate or its drag is negative"),
        (
            0.0 <= least && least <= most && most <= LONGEST_LIFE,
            "its lifetimes do not ascend from 0 to at most 1,000 seconds",
        ),
    ];
    rules.into_iter().find(|(holds, _)| !holds).map(|(_, cause)| cause)
}
