//! The tables that tell the compute passes what one segment holds, and where their results go. `seats.wgsl`
//! explains them. They are made again only when runs or pieces change.

use std::ops::Range;

use bytemuck::{Pod, Zeroable};
use tierra_core::glam::Vec4;

use crate::{
    catalog::{Level, Piece, Sweep},
    scene::{PACK, Page, Run, Scene},
    sight::MOST_CASCADES,
    store::{BLOCK_BYTES, BLOCK_WORDS, Row},
};

/// The words at the start of the marks, before the counts.
pub(super) const COUNTERS: u32 = 8;
/// A draw's arguments, and then what its vertex shader is told.
pub(super) const RECORD_WORDS: u32 = 9;
pub(super) const ARGUMENT_WORDS: u32 = 5;
/// The cells whose instances are summed together.
const STRETCH: u32 = 32;

/// `Tables` in `seats.wgsl`, without its rows.
#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Header {
    pub packs: u32,
    cells: u32,
    pub draws: u32,
    pub cascades: u32,
    pub sums: u32,
    masks: u32,
    cameras: u32,
    pub marks_end: u32,
    starts: u32,
    candidates: u32,
    jobs: u32,
    pub records: u32,
    items: u32,
    pub first_free_pose: u32,
    pub poses_end: u32,
    first_draw: u32,
}

/// All instances of one piece in the segment, mirrored or not.
pub(super) struct Batch {
    pub piece: u32,
    pub mirrored: bool,
    /// In [`Layout::runs`].
    pub runs: Range<usize>,
    /// The number of its first level's first draw.
    pub first_draw: u32,
    pub room: u32,
}

#[derive(Default)]
pub(super) struct Layout {
    pub header: Header,
    /// The header's, and then the rest.
    pub rows: Vec<Row>,
    pub batches: Vec<Batch>,
    /// The position of each run's page, and its own there.
    pub runs: Vec<(usize, usize)>,
    /// The words that the marks and the work need.
    pub marks_words: u32,
    /// Those of the marks that each camera starts by clearing.
    pub cleared_words: u32,
    pub work_words: u32,
    /// The blocks of poses that the finer levels would take if every instance had its finest.
    pub most_free_poses: u64,
    pub has_poses: bool,
    pub has_occludable: bool,
    draw_rows: Vec<Row>,
    level_rows: Vec<Row>,
}

/// The pose that each instance has room for whatever happens: that of its coarsest level.
fn own_pose_blocks(levels: &[Level]) -> u32 {
    levels[levels.len() - 1].plan.blocks
}

/// The most bytes that a page's instances need in any one buffer.
pub(super) fn load_of(page: &Page, scene: &Scene) -> u64 {
    let (mut work, mut poses) = (0, 0);
    for &Run { piece, room, .. } in &page.seating.runs {
        let levels = scene.catalog.piece(piece).levels(scene.uses_made_levels);
        let draws: usize = levels.iter().map(|level| level.draws.len()).sum();
        let (seats, views) = (room.next_multiple_of(PACK) as usize, MOST_CASCADES + 2);
        work += 4 * (seats * (4 + 2 * (views - 1)) + draws * views * RECORD_WORDS as usize) as u64;
        poses += u64::from(room) * u64::from(own_pose_blocks(levels)) * BLOCK_BYTES;
    }
    work.max(poses)
}

impl Layout {
    /// All but the ends of the buffers, which [`Layout::finish`] adds.
    pub fn build(&mut self, scene: &mut Scene, segment: usize, [cascades, cameras]: [u32; 2]) {
        self.find_batches(scene, segment);
        let packs_of = |runs: &[(usize, usize)], pages: &[Page]| -> u32 {
            runs.iter().map(|&(page, run)| pages[page].seating.runs[run].room.div_ceil(PACK)).sum()
        };
        let packs = packs_of(&self.runs, &scene.pages);
        self.rows.clear();
        self.rows.resize(size_of::<Header>() / size_of::<Row>(), [0; 4]);
        self.draw_rows.clear();
        self.level_rows.clear();
        (self.most_free_poses, self.has_poses, self.has_occludable) = (0, false, false);

        let (mut cells, mut pose) = (0, 0);
        for batch in &mut self.batches {
            let (piece, runs) = (scene.catalog.piece(batch.piece), &self.runs[batch.runs.clone()]);
            let (levels, stride) =
                (piece.levels(scene.uses_made_levels), packs_of(runs, &scene.pages));
            self.level_rows
                .push(bytemuck::cast(piece.half_size.map_or(Vec4::ZERO, |size| size.extend(1.0))));
            let (first_level, own_blocks) =
                (2 * packs + self.level_rows.len() as u32, own_pose_blocks(levels));
            let mut cell = cells;
            for &(page, number) in runs {
                let Page { area, seating, .. } = &mut scene.pages[page];
                let (first_block, Run { room, first_word, first_presence, .. }) =
                    (area.place().first_block, seating.runs[number]);
                seating.first_poses.resize(seating.runs.len(), 0);
                seating.first_poses[number] = pose;
                for first in (0..room).step_by(PACK as usize) {
                    let [members, presence] = [first_word + first, first_presence + first / PACK]
                        .map(|word| first_block * BLOCK_WORDS as u32 + word);
                    let lanes = PACK.min(room - first);
                    self.rows.extend([
                        [members, presence, first_block, piece_word(piece, levels)],
                        [cell, stride, first_level, pose],
                    ]);
                    (cell, pose) = (cell + 1, pose + lanes * own_blocks);
                }
            }
            batch.first_draw = self.draw_rows.len() as u32 / 2;
            for level in levels {
                let is_own = level.plan == levels[levels.len() - 1].plan;
                let flags = u32::from(!level.draws.is_empty())
                    | u32::from(level.has(Sweep::Solid)) << 1
                    | u32::from(is_own) << 2;
                self.level_rows.push([
                    level.threshold.to_bits(),
                    level.plan.row,
                    level.plan.blocks,
                    flags,
                ]);
                for draw in &level.draws {
                    self.draw_rows.extend([
                        [cells, cells + stride, draw.surface.corners(), 0],
                        [draw.offsets[0], draw.offsets[1], 0, 0],
                    ]);
                }
                cells += stride;
            }
            let finer = levels.iter().filter(|level| level.plan != levels[levels.len() - 1].plan);
            self.most_free_poses += u64::from(batch.room)
                * finer.map(|level| u64::from(level.plan.blocks)).max().unwrap_or(0);
            self.has_poses |= piece.key.placement.is_posed();
            self.has_occludable |= piece.is_occludable;
        }
        let first_draw = 2 * packs + self.level_rows.len() as u32;
        self.rows.extend(self.level_rows.iter().chain(&self.draw_rows));
        let draws = self.draw_rows.len() as u32 / 2;
        self.header = Header {
            packs,
            cells: cells.next_multiple_of(STRETCH),
            draws,
            cascades,
            cameras,
            first_draw,
            first_free_pose: pose,
            ..Header::default()
        };
        self.place_regions();
    }

    /// Given the sizes in bytes of the buffers of marks and of poses.
    pub fn finish(&mut self, marks: u64, poses: u64) {
        (self.header.marks_end, self.header.poses_end) =
            ((marks / 4) as u32, (poses / BLOCK_BYTES) as u32);
        let header: &[Row] = bytemuck::cast_slice(std::slice::from_ref(&self.header));
        self.rows[..header.len()].copy_from_slice(header);
    }

    fn find_batches(&mut self, scene: &Scene, segment: usize) {
        let run = |&(page, run): &(usize, usize)| &scene.pages[page].seating.runs[run];
        self.runs.clear();
        for (position, page) in
            scene.pages.iter().enumerate().filter(|(_, page)| page.area.place().segment == segment)
        {
            self.runs.extend((0..page.seating.runs.len()).map(|run| (position, run)));
        }
        self.runs.sort_unstable_by_key(|it| (run(it).piece, run(it).mirrored, it.0));
        self.batches.clear();
        for own in self
            .runs
            .chunk_by(|a, b| (run(a).piece, run(a).mirrored) == (run(b).piece, run(b).mirrored))
        {
            let (&Run { piece, mirrored, .. }, start) =
                (run(&own[0]), self.batches.last().map_or(0, |it| it.runs.end));
            let room = own.iter().map(|it| run(it).room).sum();
            self.batches.push(Batch {
                piece,
                mirrored,
                runs: start..start + own.len(),
                first_draw: 0,
                room,
            });
        }
        self.batches
            .sort_unstable_by_key(|batch| (&scene.catalog.piece(batch.piece).key, batch.mirrored));
    }

    fn place_regions(&mut self) {
        let header = &mut self.header;
        let (views, seats) = (header.cascades + 2, header.packs * PACK);
        header.sums = COUNTERS + views * header.draws;
        header.masks = header.sums + views * header.cells / STRETCH;
        self.cleared_words = header.masks + views * header.cells;
        self.marks_words = self.cleared_words + header.packs * header.cameras;

        header.starts = seats;
        header.candidates = header.starts + views * header.cells / STRETCH + 1;
        header.jobs = header.candidates + seats;
        header.records = header.jobs + 2 * seats;
        header.items = (header.records + views * header.draws * RECORD_WORDS).next_multiple_of(2);
        // The camera draws each instance early or late, never both.
        self.work_words = header.items + 2 * (views - 1) * seats;
    }
}

fn piece_word(piece: &Piece, levels: &[Level]) -> u32 {
    levels.len() as u32
        | (piece.metric as u32) << 8
        | u32::from(piece.is_occludable) << 10
        | u32::from(piece.key.placement.is_posed()) << 11
}
