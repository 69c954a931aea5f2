//! Blended instances, from far to near. Their order decides the draw calls, so the CPU works it out. It
//! lasts until one of them or the camera moves.

use std::ops::Range;

use tierra_core::World;

use super::page::Page;
use crate::{
    catalog::{Catalog, Sweep},
    sight::{Sight, level_at},
    store::Row,
};

/// About how long it takes to cull one.
const NANOS_EACH: usize = 12;

/// Which of the catalog's draws a call is for, and where its instances are.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct DrawId {
    pub segment: usize,
    pub piece: u32,
    pub level: usize,
    pub position: usize,
    /// Whether the instances' entities are mirrored.
    pub mirrored: bool,
}

/// What one camera draws in order.
#[derive(Default)]
pub(crate) struct Sorted {
    /// For each instance of each call: its look, its pose, and the draw's offsets into that.
    pub items: Vec<Row>,
    /// The part of `items` that differs from the frame before.
    pub changed: Range<usize>,
    pub calls: Vec<(DrawId, Range<u32>)>,
    /// The graphics among them that have nothing but blended surfaces.
    pub graphics: u64,
    made_for: Option<(Sight, u64)>,
    previous: Vec<Row>,
    /// Descending depth, and the positions of the page and of the instance among those in view there.
    order: Vec<(u32, u32, u32)>,
}

impl Sorted {
    /// `revision` differs whenever a blended instance does.
    pub(super) fn update(
        &mut self,
        pages: &mut [Page],
        (world, catalog): (&World, &Catalog),
        sight: &Sight,
        revision: u64,
    ) {
        self.changed = 0..0;
        if self.made_for.replace((*sight, revision)) == self.made_for {
            return;
        }
        profiling::scope!("sort");
        let nanos = pages.iter().map(|page| page.seating.blended.len() * NANOS_EACH).sum();
        world
            .pool()
            .for_each_if_worth(nanos, pages.iter_mut(), |page| cull(page, world, catalog, sight));
        self.order.clear();
        for (number, page) in (0..).zip(&*pages) {
            self.order
                .extend((0..).zip(&page.in_view).map(|(position, it)| (it.0, number, position)));
        }
        self.order.sort_unstable_by_key(|&(depth, page, position)| {
            u128::from(depth) << 64 | u128::from(page) << 32 | u128::from(position)
        });

        std::mem::swap(&mut self.items, &mut self.previous);
        self.items.clear();
        self.calls.clear();
        self.graphics = 0;
        for index in 0..self.order.len() {
            let (_, page, position) = self.order[index];
            self.add(&pages[page as usize], position as usize, catalog);
        }
        let (new, old) = (&self.items, &self.previous);
        let same = |index: &usize| old.get(*index) == Some(&new[*index]);
        let start = (0..new.len()).take_while(same).count();
        self.changed = start..new.len() - (start..new.len()).rev().take_while(same).count();
    }

    fn add(&mut self, page: &Page, position: usize, catalog: &Catalog) {
        let ((_, blended, level), place) = (page.in_view[position], page.area.place());
        let blended = &page.seating.blended[blended as usize];
        let run = &page.seating.runs[blended.run as usize];
        let drawn = &catalog.piece(run.piece).levels(false)[usize::from(level)];
        let look = place.first_block + page.block_of(blended.seat);
        let pose =
            page.seating.first_poses[blended.run as usize] + blended.rank * drawn.plan.blocks;
        let (segment, mut count) = (place.segment, 0);
        for (position, draw) in drawn
            .draws
            .iter()
            .enumerate()
            .filter(|it| it.1.surface.traits.sweep() == Sweep::Blended)
        {
            let id = DrawId {
                segment,
                piece: run.piece,
                level: level.into(),
                position,
                mirrored: run.mirrored,
            };
            let at = self.items.len() as u32;
            self.items.push([look, pose, draw.offsets[0], draw.offsets[1]]);
            match self.calls.last_mut() {
                Some((last, instances)) if *last == id => instances.end += 1,
                _ => self.calls.push((id, at..at + 1)),
            }
            count += 1;
        }
        self.graphics += u64::from(count > 0 && count == drawn.draws.len());
    }
}

fn cull(page: &mut Page, world: &World, catalog: &Catalog, sight: &Sight) {
    let mut in_view = std::mem::take(&mut page.in_view);
    in_view.clear();
    in_view.extend((0..).zip(&page.seating.blended).filter_map(|(position, blended)| {
        let [bounds, gauge] = page
            .spheres(blended.seat, world, sight)
            .filter(|it| sight.own_frustum().touches(it[0]))?;
        let piece = catalog.piece(page.seating.runs[blended.run as usize].piece);
        let level = match piece.levels(false) {
            [_] => 0,
            levels => level_at(levels, sight.measure(piece.metric, bounds, gauge)),
        };
        Some((descending(sight.forward.dot(gauge.center - sight.eye)), position, level as u8))
    }));
    page.in_view = in_view;
}

/// A key that is smaller for greater depths.
fn descending(depth: f32) -> u32 {
    // Adding zero turns −0 into 0.
    let bits = (depth + 0.0).to_bits();
    if depth < 0.0 { bits } else { !bits & (u32::MAX >> 1) }
}
