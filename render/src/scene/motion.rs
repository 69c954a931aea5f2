//! Sends the matrices of a page's entities that have moved.
//!
//! What keeps moving where no camera sees it is *withheld*: the GPU is only told that it is not there. It
//! is sent when it comes into view, or has stopped for a while. So a still world is never looked at.

use fearless_simd::{Level, Simd, dispatch};
use tierra_core::{
    Entity,
    addon::{ID_PAGE, PageMask, bits},
    drawing::{Drawn, DrawnGroup},
};

use super::frame::Frame;
use crate::{
    bounds::{self, GROUP, Sphere, SphereGroup},
    store::Area,
};

const GROUPS: usize = ID_PAGE / GROUP;
/// What has moved within so many frames is taken to go on moving, as it does with steps slower than frames.
const PATIENCE: u64 = 8;

/// Each place of a page starts with two blocks: its matrix, and room for a look.
pub(super) const FIXED_BLOCKS: u32 = 2 * ID_PAGE as u32;

pub(super) fn matrix_block_of(at: usize) -> u32 {
    2 * at as u32
}

pub(super) struct Motion {
    pub entities: Vec<Entity>,
    /// Around all that each entity draws: in its own space, and in the world unless it is hidden.
    local: Vec<SphereGroup>,
    placed: Vec<SphereGroup>,
    /// The places that draw anything.
    pub occupied: PageMask,
    pub mirrored: PageMask,
    /// Those whose parts say for themselves whether they are visible.
    always_visible: PageMask,
    /// Those that have been described since the last look.
    fresh: PageMask,
    on_demand: PageMask,
    withheld: PageMask,
    /// Those whose matrix the GPU is to use.
    pub present: PageMask,
    /// For each group, the frame until which it counts as moving.
    restless_until: [u64; GROUPS],
}

impl Default for Motion {
    fn default() -> Self {
        let (spheres, none) = (vec![SphereGroup::NOTHING; GROUPS], PageMask::EMPTY);
        Self {
            entities: vec![Entity::NONE; ID_PAGE],
            local: spheres.clone(),
            placed: spheres,
            occupied: none,
            mirrored: none,
            always_visible: none,
            fresh: none,
            on_demand: none,
            withheld: none,
            present: none,
            restless_until: [0; GROUPS],
        }
    }
}

impl Motion {
    /// Takes note of a new description. With no `bounds` the place draws nothing.
    pub fn set(
        &mut self,
        at: usize,
        entity: Entity,
        bounds: Option<Sphere>,
        is_always_visible: bool,
    ) {
        self.entities[at] = entity;
        self.local[at / GROUP].set(at % GROUP, bounds.unwrap_or(Sphere::NOTHING));
        self.occupied.set(at, bounds.is_some());
        self.always_visible.set(at, is_always_visible);
        self.fresh.set(at, true);
    }

    pub fn local(&self, at: usize) -> Sphere {
        self.local[at / GROUP].get(at % GROUP)
    }

    #[inline]
    pub fn placed(&self, at: usize) -> Sphere {
        self.placed[at / GROUP].get(at % GROUP)
    }

    /// The places that may have moved.
    pub fn suspects(&self, page: usize, frame: &Frame<'_>) -> PageMask {
        let moved =
            if frame.changes.many_moved { &PageMask::FULL } else { frame.changes.moved.page(page) };
        let posed = if frame.changes.any_motion { &self.on_demand } else { &PageMask::EMPTY };
        moved.or(posed).and(&self.occupied)
    }

    /// Says whether anything has moved.
    pub fn follow(&mut self, page: usize, area: &mut Area, frame: &Frame<'_>) -> bool {
        let suspects = self.suspects(page, frame);
        (self.fresh, self.withheld) =
            (self.fresh.and(&self.occupied), self.withheld.and(&self.occupied));
        !suspects.or(&self.fresh).or(&self.withheld).is_empty()
            && dispatch!(Level::new(), simd => self.follow_with(simd, &suspects, area, frame))
    }

    #[inline(always)]
    fn follow_with<S: Simd>(
        &mut self,
        simd: S,
        suspects: &PageMask,
        area: &mut Area,
        frame: &Frame<'_>,
    ) -> bool {
        let (mut found, mut any, fresh) =
            (DrawnGroup::default(), false, std::mem::take(&mut self.fresh));
        for group in 0..GROUPS {
            let (is_restless, withheld) =
                (frame.number < self.restless_until[group], self.withheld.group(group));
            let is_suspect = suspects.group(group) != 0;
            let is_due = fresh.group(group) != 0
                || withheld != 0
                    && (!is_restless
                        || frame.sights_changed
                            && seen(simd, &self.placed[group], frame) & withheld != 0);
            if !is_suspect && !is_due {
                continue;
            }
            let (entities, since) = (&self.entities[group * GROUP..][..GROUP], frame.changes.since);
            Drawn::of(frame.world).group(
                entities,
                self.occupied.group(group),
                since.filter(|_| !is_due),
                &mut found,
            );
            if found.changed == 0 {
                continue;
            }
            any = true;
            if is_suspect && since.is_some() {
                self.restless_until[group] = frame.number + PATIENCE;
            }
            found.visible |= self.always_visible.group(group) & found.changed;
            let mirrored =
                bounds::transform(simd, &self.local[group], &found, &mut self.placed[group]);
            let sent = found.visible
                & if is_restless { seen(simd, &self.placed[group], frame) } else { u16::MAX };
            self.mirrored.set_group(group, sent, mirrored);
            self.on_demand.set_group(group, found.changed, found.on_demand);
            self.withheld.set_group(group, found.changed, found.visible & !sent);
            self.present.set_group(group, found.changed, sent);
            for lane in bits(sent.into()).map(|lane| lane % GROUP) {
                let row = |axis: usize| {
                    std::array::from_fn(|column| found.floats[3 * column + axis][lane].to_bits())
                };
                area.write(matrix_block_of(group * GROUP + lane), &[row(0), row(1), row(2)]);
            }
        }
        any
    }
}

/// The lanes that some camera or cascade sees.
#[inline(always)]
fn seen<S: Simd>(simd: S, spheres: &SphereGroup, frame: &Frame<'_>) -> u16 {
    let mut seen = 0;
    for sight in frame.sights {
        // The camera's own comes last, and is the likeliest to see them all.
        for frustum in sight.frusta().iter().rev() {
            if seen != u16::MAX {
                seen |= bounds::touching(simd, frustum, spheres);
            }
        }
    }
    seen
}
