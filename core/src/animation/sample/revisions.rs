//! When each rig, or what plays on it, last changed. Renderers go by this.

use super::{rig::Rig, running::Animator};
use crate::{
    base::id::{Audience, ID_PAGE, IdSet, IdTable},
    ecs::component::{AnyColumn, Column},
    tree::hierarchy::Hierarchy,
};

#[derive(Default)]
pub(crate) struct RigRevisions {
    /// By the index of the root, which may have been despawned.
    pub each: IdTable<u64>,
    /// The latest in each page of ids.
    pages: Vec<u64>,
    /// The readers of the journals of rigs and of animators.
    readers: Option<[usize; 2]>,
    /// The sum of those columns' revisions at the last look.
    seen: u64,
    news: IdSet,
}

impl RigRevisions {
    pub fn is_current(&self, rigs: &Column<Rig>, animators: &Column<Animator>) -> bool {
        rigs.values.revision == 0 || self.seen == rigs.values.revision + animators.values.revision
    }

    pub fn follow(
        &mut self,
        rigs: &mut Column<Rig>,
        animators: &mut Column<Animator>,
        hierarchy: &Hierarchy,
    ) {
        if self.is_current(rigs, animators) {
            return;
        }
        let join = || [rigs.add_reader(Audience::Frame), animators.add_reader(Audience::Frame)];
        let [of_rigs, of_animators] = *self.readers.get_or_insert_with(join);
        let revision = hierarchy.new_revision();
        rigs.journal().take(of_rigs, &mut self.news);
        self.stamp_news(revision);
        animators.journal().take(of_animators, &mut self.news);
        self.news.restrict(|page| rigs.presence.mask(page));
        self.stamp_news(revision);
        self.seen = rigs.values.revision + animators.values.revision;
    }

    /// Adds to `out` the roots that changed after `revision`.
    pub fn list(&self, revision: u64, out: &mut IdSet) {
        for page in (0..self.pages.len()).filter(|&page| self.pages[page] > revision) {
            let each = self.each.page(page).into_iter().flatten().zip((page * ID_PAGE) as u32..);
            each.filter(|&(&own, _)| own > revision).for_each(|(_, index)| out.insert(index));
        }
    }

    fn stamp_news(&mut self, revision: u64) {
        for (page, mask) in self.news.pages().filter(|(_, mask)| !mask.is_empty()) {
            self.pages.resize(self.pages.len().max(page + 1), 0);
            self.pages[page] = revision;
            mask.indices(page).for_each(|index| self.each[index] = revision);
        }
    }
}
