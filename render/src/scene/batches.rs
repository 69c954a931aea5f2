//! Merges the chunks' visible lists into one list of instances and a few ranges of it.

use std::ops::Range;

use super::{kinds::BatchKey, visible::VisibleList};
use crate::{map::HashMap, store::Place};

/// Instances that one draw call takes, for each primitive of their mesh.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Batch {
    pub key: BatchKey,
    /// The buffer that their data is in.
    pub segment: u32,
    /// Their range in [`Batches::instances`].
    pub instances: Range<u32>,
}

/// All that one viewpoint draws. It lasts until a chunk's list changes.
#[derive(Default)]
pub(crate) struct Batches {
    /// The block of each instance's record.
    pub instances: Vec<u32>,
    /// The part of `instances` that differs from the frame before.
    pub changed: Range<usize>,
    /// In order of key, so that the picture does not depend on the scene's history.
    pub unsorted: Vec<Batch>,
    /// From far to near.
    pub sorted: Vec<Batch>,
    /// How many graphics are drawn.
    pub graphics: usize,
    previous: Vec<u32>,
    /// For each unsorted batch: first its size, then where its next instance goes.
    cursors: HashMap<(BatchKey, u32), u32>,
    /// The blended items' batches, as in each list, with their segments.
    blended_batches: Vec<(BatchKey, bool, u32)>,
    /// Each blended item's block and its index in `blended_batches`.
    blended: Vec<(u32, u32)>,
    /// Descending depth in the high half, and the index in `blended` in the low.
    order: Vec<u64>,
}

impl Batches {
    pub(super) fn merge<'a>(
        &mut self,
        lists: impl Iterator<Item = (&'a VisibleList, Place)> + Clone,
    ) {
        std::mem::swap(&mut self.instances, &mut self.previous);
        self.graphics = lists.clone().map(|(list, _)| list.count).sum();
        self.merge_unsorted(lists.clone());
        self.merge_sorted(lists);

        let (new, old) = (&self.instances, &self.previous);
        let same = |index: &usize| old.get(*index) == Some(&new[*index]);
        let start = (0..new.len()).take_while(same).count();
        self.changed = start..new.len() - (start..new.len()).rev().take_while(same).count();
    }

    fn merge_unsorted<'a>(
        &mut self,
        lists: impl Iterator<Item = (&'a VisibleList, Place)> + Clone,
    ) {
        self.cursors.clear();
        for (list, place) in lists.clone() {
            for (key, run) in &list.runs {
                *self.cursors.entry((*key, place.segment)).or_default() += run.len() as u32;
            }
        }
        self.unsorted.clear();
        let sizes = self.cursors.iter();
        self.unsorted.extend(sizes.map(|(&(key, segment), &n)| Batch {
            key,
            segment,
            instances: 0..n,
        }));
        self.unsorted.sort_unstable_by_key(|batch| (batch.key, batch.segment));
        let mut end = 0;
        for batch in &mut self.unsorted {
            batch.instances = end..end + batch.instances.end;
            self.cursors.insert((batch.key, batch.segment), end);
            end = batch.instances.end;
        }

        self.instances.resize(end as usize, 0);
        for (list, place) in lists {
            for (key, run) in &list.runs {
                let cursor = self.cursors.entry((*key, place.segment)).or_default();
                let blocks = self.instances[*cursor as usize..].iter_mut();
                for (block, &item) in blocks.zip(&list.items[run.clone()]) {
                    *block = place.first_block + u32::from(item);
                }
                *cursor += run.len() as u32;
            }
        }
    }

    fn merge_sorted<'a>(&mut self, lists: impl Iterator<Item = (&'a VisibleList, Place)>) {
        self.blended_batches.clear();
        self.blended.clear();
        self.order.clear();
        for (list, place) in lists {
            let first_batch = self.blended_batches.len() as u32;
            let batches = list.blended_batches.iter();
            self.blended_batches.extend(batches.map(|&(key, joins)| (key, joins, place.segment)));
            for item in &list.blended {
                self.order
                    .push(u64::from(descending(item.depth)) << 32 | self.blended.len() as u64);
                let block = place.first_block + u32::from(item.item);
                self.blended.push((block, first_batch + u32::from(item.batch)));
            }
        }
        self.order.sort_unstable();

        self.sorted.clear();
        for &entry in &self.order {
            let (block, batch) = self.blended[entry as u32 as usize];
            let (key, joins, segment) = self.blended_batches[batch as usize];
            let at = self.instances.len() as u32;
            self.instances.push(block);
            match self.sorted.last_mut() {
                Some(last) if joins && last.key == key && last.segment == segment => {
                    last.instances.end += 1;
                }
                _ => self.sorted.push(Batch { key, segment, instances: at..at + 1 }),
            }
        }
    }
}

/// A key that is smaller for greater depths.
fn descending(depth: f32) -> u32 {
    // Adding zero turns −0 into 0.
    let bits = (depth + 0.0).to_bits();
    if depth < 0.0 { bits } else { !bits & (u32::MAX >> 1) }
}
