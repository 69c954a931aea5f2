//! Builds a [`Tree`] from the top down, cutting each set of entries across its longest side at a
//! count that leaves the blocks full.

use tierra_core::jobs::Pool;

use super::tree::{Block, Entry, Tree, WIDTH};

/// Entries that one job sorts to the end.
const PER_JOB: usize = 4096;

/// The entries of the next tree, and scratch kept for its memory.
#[derive(Default)]
pub(super) struct Builder {
    pub entries: Vec<Entry>,
    points: Vec<Point>,
}

#[derive(Clone, Copy)]
struct Point {
    center: [f32; 3],
    entry: u32,
}

impl Builder {
    /// Replaces all of `tree` with the entries, which it uses up.
    pub fn build(&mut self, tree: &mut Tree, pool: &Pool) {
        let Builder { entries, points } = self;
        points.clear();
        points.extend(entries.iter().zip(0..).map(|(Entry { bounds, .. }, entry)| Point {
            center: (bounds.min * 0.5 + bounds.max * 0.5).to_array(),
            entry,
        }));

        // After the pass for a `run`, every aligned run of half that length is a part of space.
        let mut run = points.len().next_power_of_two();
        while run > PER_JOB {
            pool.for_each(points.chunks_mut(run), |points| cut(points, run / 2, entries));
            run /= 2;
        }
        let leaves = tree.reset(points.len());
        let jobs = points.chunks_mut(PER_JOB).zip(leaves.chunks_mut(PER_JOB / WIDTH));
        pool.for_each(jobs, |(points, leaves)| finish(points, entries, leaves));
        tree.refit_all(pool);
        entries.clear();
    }
}

fn finish(points: &mut [Point], entries: &[Entry], leaves: &mut [Block]) {
    let mut run = points.len().next_power_of_two();
    while run > WIDTH {
        points.chunks_mut(run).for_each(|points| cut(points, run / 2, entries));
        run /= 2;
    }
    for (slot, point) in points.iter().enumerate() {
        leaves[slot / WIDTH].set(slot % WIDTH, &entries[point.entry as usize]);
    }
}

/// Puts first the `count` points that are lowest along the longest side.
fn cut(points: &mut [Point], count: usize, entries: &[Entry]) {
    if count >= points.len() {
        return;
    }
    let centers = points.iter().map(|point| glam::Vec3A::from_array(point.center));
    let none = (glam::Vec3A::INFINITY, glam::Vec3A::NEG_INFINITY);
    let (min, max) = centers.fold(none, |(min, max), center| (min.min(center), max.max(center)));
    let axis = (max - min).max_position() % 3;
    if min == max {
        // A search among equals looks for the lowest ids.
        points.select_nth_unstable_by_key(count, |point| entries[point.entry as usize].id);
        return;
    }
    points.select_nth_unstable_by(count, |a, b| a.center[axis].total_cmp(&b.center[axis]));
}
