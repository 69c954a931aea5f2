//! Groups the instances of a page by piece, in the order of their entities. The GPU keeps that order, so
//! that surfaces at one depth always cover each other alike.

use std::ops::Range;

use smallvec::SmallVec;
use tierra_core::{Layers, addon::PageMask};

use super::describe::Renewal;
use crate::{
    bounds::Sphere,
    catalog::Catalog,
    store::{Area, BLOCK_WORDS, Extent, word_blocks},
};

/// The instances in a *pack*, which have a bit each in one word on the GPU.
pub(crate) const PACK: u32 = 32;

/// An instance of a piece. Its spheres are relative to its entity.
#[derive(Clone, Copy)]
pub(super) struct Seat {
    pub piece: u32,
    /// Where in the page's area its look is.
    pub block: u32,
    pub layers: Layers,
    pub bounds: Sphere,
    pub gauge: Sphere,
}

/// What one entity draws.
#[derive(Default)]
pub(super) struct Object {
    pub seats: SmallVec<[Seat; 1]>,
    /// Holds its record, and the looks that are not beside its matrix.
    pub extent: Extent,
    pub renewal: Renewal,
}

/// A seat, by its entity's place and its position among that entity's.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct SeatId {
    pub(super) at: u16,
    pub(super) position: u32,
}

/// The instances of one piece in one page.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Run {
    pub piece: u32,
    /// Whether their entities' transforms turn them inside out.
    pub mirrored: bool,
    /// How many the GPU's tables have room for, so that few spawns and despawns change those.
    pub room: u32,
    /// The word of the area at which they are listed.
    pub first_word: u32,
}

/// An instance that is drawn from far to near.
pub(super) struct Blended {
    pub seat: SeatId,
    pub run: u32,
    /// Its position in the run.
    pub rank: u32,
}

#[derive(Default)]
pub(crate) struct Seating {
    pub runs: Vec<Run>,
    /// For each run, its range of `sorted`.
    ranges: Vec<Range<usize>>,
    /// For each run, the block of its segment's poses that its first instance has to itself.
    pub first_poses: Vec<u32>,
    /// In the order of their entities.
    pub(super) blended: Vec<Blended>,
    /// Twice each seat's piece, plus 1 if it is mirrored.
    sorted: Vec<(u32, SeatId)>,
    extent: Extent,
    former_runs: Vec<Run>,
    words: Vec<u32>,
}

impl Seating {
    pub fn seats(&self, run: usize) -> impl ExactSizeIterator<Item = SeatId> {
        self.sorted[self.ranges[run].clone()].iter().map(|it| it.1)
    }

    /// Lists the seats anew, and says whether the runs differ.
    pub(super) fn arrange(
        &mut self,
        objects: &[Object],
        [occupied, mirrored]: [&PageMask; 2],
        catalog: &Catalog,
        area: &mut Area,
    ) -> bool {
        self.sorted.clear();
        for at in occupied.places() {
            self.sorted.extend((0..).zip(&objects[at].seats).map(|(position, seat)| {
                let flips = mirrored.has(at) && catalog.piece(seat.piece).is_one_sided;
                (2 * seat.piece + u32::from(flips), SeatId { at: at as u16, position })
            }));
        }
        self.sorted.sort_unstable();

        std::mem::swap(&mut self.runs, &mut self.former_runs);
        self.runs.clear();
        self.ranges.clear();
        self.blended.clear();
        self.words.clear();
        for own in self.sorted.chunk_by(|a, b| a.0 == b.0) {
            let (piece, count, run) = (own[0].0 / 2, own.len() as u32, self.runs.len() as u32);
            let room = count.next_power_of_two().min(count.next_multiple_of(PACK));
            let (first_word, start) =
                (self.words.len() as u32, self.ranges.last().map_or(0, |range| range.end));
            self.runs.push(Run { piece, mirrored: own[0].0 % 2 == 1, room, first_word });
            self.ranges.push(start..start + own.len());
            // As `seats.wgsl` reads it.
            let word = |&(_, SeatId { at, position }): &_| {
                objects[usize::from(at)].seats[position as usize].block << 10 | u32::from(at)
            };
            self.words.extend(own.iter().map(word));
            self.words.resize((first_word + room) as usize, u32::MAX);
            if catalog.piece(piece).is_blended {
                self.blended.extend((0..).zip(own).map(|(rank, &(_, seat))| Blended {
                    seat,
                    run,
                    rank,
                }));
            }
        }
        self.blended.sort_unstable_by_key(|it| it.seat);

        area.resize(&mut self.extent, self.words.len().div_ceil(BLOCK_WORDS));
        (self.extent.start..)
            .zip(word_blocks(&self.words, u32::MAX))
            .for_each(|(at, block)| area.write(at, &block));
        self.runs
            .iter_mut()
            .for_each(|run| run.first_word += self.extent.start * BLOCK_WORDS as u32);
        self.runs != self.former_runs
    }
}
