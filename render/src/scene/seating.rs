//! Groups the instances of a page by piece, in the order of their entities. The GPU keeps that order, so
//! that surfaces at one depth always cover each other alike.

use std::ops::Range;

use smallvec::SmallVec;
use tierra_core::addon::PageMask;

use super::{describe::Renewal, look::Seat};
use crate::{
    catalog::Catalog,
    store::{Area, BLOCK_WORDS, Extent},
};

/// The instances in a *pack*, which have a bit each in one word on the GPU.
pub(crate) const PACK: u32 = 32;

/// What one entity draws.
#[derive(Default)]
pub(super) struct Object {
    pub seats: SmallVec<[Seat; 1]>,
    /// Holds its record, and the looks that are not beside its matrix.
    pub extent: Extent,
    pub renewal: Renewal,
    /// See [`Describer::is_simple`](super::describe::Describer::is_simple).
    pub is_simple: bool,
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
    /// The words of the area at which they are listed, and at which each pack has a bit for those of its
    /// instances that are present.
    pub first_word: u32,
    pub first_presence: u32,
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
    /// Of the lists, and of the bits.
    extents: [Extent; 2],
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
        let mut packs = 0;
        for own in self.sorted.chunk_by(|a, b| a.0 == b.0) {
            let (piece, count, run) = (own[0].0 / 2, own.len() as u32, self.runs.len() as u32);
            let room = count.next_power_of_two().min(count.next_multiple_of(PACK));
            let (first_word, start) =
                (self.words.len() as u32, self.ranges.last().map_or(0, |range| range.end));
            self.runs.push(Run {
                piece,
                mirrored: own[0].0 % 2 == 1,
                room,
                first_word,
                first_presence: packs,
            });
            packs += room.div_ceil(PACK);
            self.ranges.push(start..start + own.len());
            // As `seats.wgsl` reads it.
            let word = |&(_, SeatId { at, position }): &_| {
                objects[usize::from(at)].seats[position as usize].block << 10 | u32::from(at)
            };
            self.words.extend(own.iter().map(word));
            self.words.resize((first_word + room) as usize, 0);
            if catalog.piece(piece).is_blended {
                self.blended.extend((0..).zip(own).map(|(rank, &(_, seat))| Blended {
                    seat,
                    run,
                    rank,
                }));
            }
        }
        self.blended.sort_unstable_by_key(|it| it.seat);

        area.resize(&mut self.extents[0], self.words.len().div_ceil(BLOCK_WORDS));
        area.resize(&mut self.extents[1], (packs as usize).div_ceil(BLOCK_WORDS));
        area.write_words(self.extents[0].start, &self.words);
        let [lists, bits] = self.extents.map(|extent| extent.start * BLOCK_WORDS as u32);
        for run in &mut self.runs {
            (run.first_word, run.first_presence) =
                (run.first_word + lists, run.first_presence + bits);
        }
        self.runs != self.former_runs
    }

    /// Tells the GPU which seats to look at: those of the `present` places.
    pub(super) fn send_presence(&mut self, present: &PageMask, area: &mut Area) {
        let bits = |pack: &[(u32, SeatId)]| {
            pack.iter().rfold(0, |bits, it| bits << 1 | u32::from(present.has(it.1.at.into())))
        };
        self.words.clear();
        self.words.extend(
            self.ranges
                .iter()
                .flat_map(|run| self.sorted[run.clone()].chunks(PACK as usize).map(bits)),
        );
        area.write_words(self.extents[1].start, &self.words);
    }
}
