//! The indirect draw calls of one camera. The CPU does not know which of them will have instances, but for a
//! piece with only a few it is cheaper to find that out than to issue them all.

use tierra_core::World;

use super::{
    layout::{Batch, Layout},
    segment::{Segment, View},
};
use crate::{
    catalog::Sweep,
    scene::{DrawId, Scene},
    sight::{MOST_CASCADES, Sight, level_at},
};

/// Testing this many instances costs about as much as one draw call.
const MOST_TESTED: u32 = 16;

pub(crate) struct Call {
    pub id: DrawId,
    /// Its number in the segment's tables.
    pub draw: u32,
    /// The graphics that each instance counts as. Of a level's calls, only the first has any.
    pub graphics: u32,
    sweep: Sweep,
    /// A bit for each of the sight's frusta that it may have instances in.
    frusta: u8,
    is_occludable: bool,
}

#[derive(Default)]
pub(crate) struct Calls {
    list: Vec<Call>,
    cascades: usize,
}

impl Calls {
    pub fn choose(&mut self, segments: &[Segment], scene: &Scene, world: &World, sight: &Sight) {
        self.list.clear();
        self.cascades = sight.cascades;
        for (segment, layout) in segments.iter().map(|it| &it.layout).enumerate() {
            for batch @ &Batch { piece: number, mirrored, .. } in &layout.batches {
                let (piece, mut draw) = (scene.catalog.piece(number), batch.first_draw);
                let possible = possible_levels((layout, batch), scene, world, sight);
                for (level, own) in piece.levels(scene.uses_made_levels).iter().enumerate() {
                    let frusta = possible
                        .iter()
                        .rfold(0, |all, levels| all << 1 | (levels >> level & 1) as u8);
                    let mut graphics = piece.key.parts.len() as u32;
                    for (position, sweep) in
                        own.draws.iter().map(|it| it.surface.traits.sweep()).enumerate()
                    {
                        if frusta != 0 && sweep != Sweep::Blended {
                            let id = DrawId { segment, piece: number, level, position, mirrored };
                            let graphics = std::mem::take(&mut graphics);
                            self.list.push(Call {
                                id,
                                draw,
                                graphics,
                                sweep,
                                frusta,
                                is_occludable: piece.is_occludable,
                            });
                        }
                        draw += 1;
                    }
                }
            }
        }
    }

    pub fn of(&self, view: View, sweep: Sweep) -> impl Iterator<Item = &Call> {
        let frustum = if let View::Cascade(number) = view { number } else { self.cascades };
        let is_in_view = move |call: &Call| {
            call.frusta >> frustum & 1 == 1 && (view != View::Late || call.is_occludable)
        };
        self.list.iter().filter(move |call| call.sweep == sweep && is_in_view(call))
    }
}

/// For each of the sight's frusta, a bit for each level that may be drawn in it.
fn possible_levels(
    (layout, batch): (&Layout, &Batch),
    scene: &Scene,
    world: &World,
    sight: &Sight,
) -> [u64; MOST_CASCADES + 1] {
    if batch.room > MOST_TESTED {
        return [u64::MAX; MOST_CASCADES + 1];
    }
    let (piece, mut possible) = (scene.catalog.piece(batch.piece), [0; MOST_CASCADES + 1]);
    for (page, run) in
        layout.runs[batch.runs.clone()].iter().map(|&(page, run)| (&scene.pages[page], run))
    {
        for [bounds, gauge] in
            page.seating.seats(run).filter_map(|seat| page.spheres(seat, world, sight))
        {
            // The GPU rounds otherwise, and may choose a neighbour.
            let measure = sight.measure(piece.metric, bounds, gauge);
            let [first, last] = [-0.01, 0.01].map(|slack| {
                level_at(piece.levels(scene.uses_made_levels), measure + slack * measure.abs())
            });
            let levels = if measure.is_finite() {
                u64::MAX << first & u64::MAX >> (63 - last)
            } else {
                u64::MAX
            };
            for (possible, _) in
                possible.iter_mut().zip(sight.frusta()).filter(|(_, it)| it.touches(bounds))
            {
                *possible |= levels;
            }
        }
    }
    possible
}
