//! When each rig, or what plays on it, last changed. Renderers go by this.

use super::{rig::Rig, running::Playlist};
use crate::{
    base::id::{Audience, IdSet, IdTable, PageMask},
    ecs::component::{AnyColumn, Column},
    tree::hierarchy::Hierarchy,
};

#[derive(Default)]
pub(crate) struct RigRevisions {
    /// By the index of the root, which may have been despawned.
    each: IdTable<u64>,
    /// The latest revision in each page of ids, and the latest at which a rig there came or went.
    pages: Vec<[u64; 2]>,
    /// The readers of the journals of rigs and of playlists.
    readers: Option<[usize; 2]>,
    /// The sum of those columns' revisions at the last look.
    seen: u64,
    news: IdSet,
}

impl RigRevisions {
    pub fn is_current(&self, rigs: &Column<Rig>, playlists: &Column<Playlist>) -> bool {
        rigs.values.revision == 0 || self.seen == rigs.values.revision + playlists.values.revision
    }

    pub fn follow(
        &mut self,
        rigs: &mut Column<Rig>,
        playlists: &mut Column<Playlist>,
        hierarchy: &Hierarchy,
    ) {
        if self.is_current(rigs, playlists) {
            return;
        }
        let join = || [rigs.add_reader(Audience::Frame), playlists.add_reader(Audience::Frame)];
        let [of_rigs, of_playlists] = *self.readers.get_or_insert_with(join);
        let revision = hierarchy.new_revision();
        playlists.journal().take(of_playlists, &mut self.news);
        self.news.restrict(|page| rigs.presence.mask(page));
        self.stamp_news(revision, false);
        rigs.journal().take(of_rigs, &mut self.news);
        self.stamp_news(revision, true);
        self.seen = rigs.values.revision + playlists.values.revision;
    }

    pub fn of(&self, root: u32) -> u64 {
        self.each[root]
    }

    /// Lists the roots that changed after `revision`: in `changed` if it is known that only their playbacks
    /// did, and else in `replaced`.
    pub fn list(&self, revision: u64, changed: &mut IdSet, replaced: &mut IdSet) {
        for (page, stamps) in
            self.pages.iter().enumerate().filter(|(_, stamps)| stamps[0] > revision)
        {
            let each = self.each.page(page).map_or(&[][..], |each| each);
            let mut mask = PageMask::EMPTY;
            for (group, own) in each.as_chunks::<16>().0.iter().enumerate() {
                mask.set_group(
                    group,
                    u16::MAX,
                    own.iter().rfold(0, |bits, &own| bits << 1 | u16::from(own > revision)),
                );
            }
            if stamps[1] > revision {
                replaced.insert_page(page, &mask)
            } else {
                changed.insert_page(page, &mask)
            }
        }
    }

    fn stamp_news(&mut self, revision: u64, are_rigs: bool) {
        for (page, mask) in self.news.pages().filter(|(_, mask)| !mask.is_empty()) {
            self.pages.resize(self.pages.len().max(page + 1), [0; 2]);
            self.pages[page][..=usize::from(are_rigs)].fill(revision);
            mask.indices(page).for_each(|index| self.each[index] = revision);
        }
    }
}
