//! Tidies a few pages in each frame: empties those that edits have left thin, and sorts those that
//! they have left out of depth order.

use tierra_jobs::Pool;

use super::layout::Layout;
use crate::tree::storage::{FILL, Repacker, STAGED};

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

impl Compactor {
    /// Displaces the nodes of a few pages that are less than half full, where another such page of
    /// the same tier is sure to have room for them.
    pub fn evacuate_thin_pages(&mut self, layout: &mut Layout<'_>) {
        let ranking = &mut self.ranking;
        ranking.clear();
        let thin =
            layout.store.pages().filter(|(_, p)| p.tier != STAGED && p.len < FILL / 2 && !p.pinned);
        ranking.extend(thin.map(|(number, page)| (page.tier, page.len, number)));
        ranking.sort_unstable();

        let (mut position, mut evacuated) = (0, 0);
        while let Some(&[(tier, _, number), (next_tier, ..)]) =
            self.ranking.get(position..position + 2)
            && evacuated < EVACUATIONS_PER_FRAME
        {
            position += 1;
            if tier == next_tier {
                self.evacuate(layout, number);
                (position, evacuated) = (position + 1, evacuated + 1);
            }
        }
    }

    fn evacuate(&mut self, layout: &mut Layout<'_>, number: usize) {
        let tops = &mut self.tops;
        tops.clear();
        tops.extend(layout.store.page(number).tops());
        // Descendants in other pages would have to move too, so they count.
        let room = tops.iter().try_fold(FILL / 2, |room, &top| {
            room.checked_sub(layout.links.count(top, usize::MAX, room + 1))
        });
        match room {
            Some(_) => tops.iter().for_each(|&top| layout.displaced.insert(top)),
            None => layout.store.page_mut(number).pinned = true,
        }
    }

    /// Repacks the most scattered pages, in a frame that placed `placed` nodes.
    pub fn repack_scattered_pages(&mut self, layout: &mut Layout<'_>, placed: usize, pool: &Pool) {
        let ranking = &mut self.ranking;
        ranking.clear();
        let scattered =
            layout.store.pages().filter(|(_, page)| page.disorder >= TOLERATED_DISORDER);
        ranking.extend(scattered.map(|(number, page)| (0, page.disorder, number)));
        ranking.sort_unstable();

        let budget = (REPACKS_PER_FRAME + placed / FILL).min(MAX_REPACKS_PER_FRAME);
        let worst = ranking.iter().rev().take(budget).map(|&(.., number)| number);
        self.repacker
            .repack(layout.store, worst, pool, |index, to| layout.ids.set_value(index, to));
    }
}
