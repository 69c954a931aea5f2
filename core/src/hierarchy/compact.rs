//! Undoes, a little each frame, the wear that edits leave: emptying pages and scattered ones.

use super::Hierarchy;
use crate::storage::{FILL, Repacker, STAGED};

/// A page is repacked once this many nodes have been put into its holes.
const TOLERATED_DISORDER: usize = FILL / 8;
/// Pages repacked in a frame: this many, and one more for each page's worth of nodes placed.
const REPACKS_PER_FRAME: usize = 2;
const MAX_REPACKS_PER_FRAME: usize = 5;
const EVACUATIONS_PER_FRAME: usize = 2;

#[derive(Default)]
pub(super) struct Compactor {
    repacker: Repacker,
    /// Candidate pages, with what they are ranked by.
    ranking: Vec<(u32, usize, usize)>,
    tops: Vec<u32>,
}

impl Hierarchy {
    /// Stages the nodes of a few pages that are less than half full, where another such page of
    /// the same tier is sure to have room for them.
    pub(super) fn evacuate_thin_pages(&mut self) {
        let Compactor { ranking, .. } = &mut self.compactor;
        ranking.clear();
        let thin =
            self.store.pages().filter(|(_, p)| p.tier != STAGED && p.len < FILL / 2 && !p.pinned);
        ranking.extend(thin.map(|(number, page)| (page.tier, page.len, number)));
        ranking.sort_unstable();

        let (mut position, mut evacuated) = (0, 0);
        while let Some(&[(tier, _, number), (next_tier, ..)]) =
            self.compactor.ranking.get(position..position + 2)
            && evacuated < EVACUATIONS_PER_FRAME
        {
            position += 1;
            if tier == next_tier {
                self.evacuate(number);
                (position, evacuated) = (position + 1, evacuated + 1);
            }
        }
    }

    fn evacuate(&mut self, number: usize) {
        let mut tops = std::mem::take(&mut self.compactor.tops);
        tops.clear();
        tops.extend(self.store.page(number).tops());
        // Descendants in other pages would have to move too, so they count.
        let room = tops.iter().try_fold(FILL / 2, |room, &top| {
            room.checked_sub(self.links.count(top, usize::MAX, room + 1))
        });
        match room {
            Some(_) => tops.iter().for_each(|&top| self.lift(top)),
            None => self.store.page_mut(number).pinned = true,
        }
        self.compactor.tops = tops;
    }

    /// Repacks the most scattered pages, in a frame that placed `placed` nodes.
    pub(super) fn repack_scattered_pages(&mut self, placed: usize) {
        let Compactor { ranking, repacker, .. } = &mut self.compactor;
        ranking.clear();
        let scattered = self.store.pages().filter(|(_, page)| page.disorder >= TOLERATED_DISORDER);
        ranking.extend(scattered.map(|(number, page)| (0, page.disorder, number)));
        ranking.sort_unstable();

        let budget = (REPACKS_PER_FRAME + placed / FILL).min(MAX_REPACKS_PER_FRAME);
        for &(.., number) in ranking.iter().rev().take(budget) {
            repacker.repack(&mut self.store, number, |index, to| self.ids.set_value(index, to));
        }
    }
}
