//! The lives of shared nodes, as far as they concern the rest of the hierarchy.

use std::sync::Arc;

use tierra_jobs::Pool;

use super::tree::Hierarchy;
use crate::{
    base::{
        id::{Entity, IdSet, Kind, PageMask, split},
        math::trs::Trs,
    },
    tree::{
        instances::{PageState, SavedPages, Template, index_of_node},
        node::RigNode,
    },
};

impl Hierarchy {
    /// Gives a root that was just spawned the nodes of `template`, and returns node 1.
    pub fn spawn_shared(&mut self, root: u32, template: &Arc<Template>) -> Entity {
        let kind = Kind::of(root);
        let unused = (kind, self.ids.first_unused_page(kind));
        let is_unused = |page| self.ids.is_page_unused(page);
        let first_page = self.instances().first_page_for(template, unused, is_unused);
        for page in (first_page..).step_by(2).take(template.sections.len()) {
            self.lend_page(page);
        }
        let born = |page, section: usize, places: &PageMask| {
            let section = &template.sections[section];
            self.visibility.hidden.insert_page(page, &section.hidden.and(places));
            self.visibility.invisible.insert_page(page, &section.invisible.and(places));
            self.edits.record_page(page, places);
            if self.moves.has_readers() {
                self.written.cover(page);
                self.moves.record_page(page, places);
            }
        };
        let first = self.links.instances.spawn((template, root), first_page, born);
        self.links.nodes[root].first_child =
            index_of_node(first.index(), template.links[0].first_child);
        first
    }

    /// See [`Instances::fold_locals`](crate::tree::instances::Instances::fold_locals).
    pub fn fold_locals(&mut self, index: u32) {
        self.links.instances.fold_locals(index, self.store.keeps_previous());
    }

    /// Notes that a shared node has lost the graphic that its template gives it, if it does.
    pub fn remove_shared_graphic(&mut self, index: u32) {
        self.links.instances.remove_graphic(index);
        self.edits.record(index);
    }

    /// Keeps the ids of the shared nodes among `nodes`, which are about to die, from going to others.
    pub fn hold_shared(&mut self, nodes: &IdSet) {
        for (page, places) in nodes.pages() {
            if self.instances().page(page).is_some() {
                self.links.instances.hold(page, places);
            }
        }
    }

    /// [`Hierarchy::spawn`] for a node whose id was held or reserved when it died.
    pub fn respawn(&mut self, entity: Entity, local: Trs<f32>, joint: RigNode) {
        let index = entity.index();
        if !self.links.is_shared(index) {
            return self.spawn(entity, local, joint);
        }
        self.links.instances.revive(index);
        self.written.mark(index);
        self.edits.record(index);
    }

    /// Replaces `out` with the state of a page of shared nodes.
    pub fn copy_shared_page(&self, page: usize, out: &mut PageState) {
        self.instances().copy_page(page, self.visibility.hidden.page(page), out);
    }

    /// Brings the pages of `saved` that `changed` touches up to date, and takes those of shared nodes
    /// out of `changed`, but for the ones that `keeps`.
    pub fn save_shared(
        &self,
        saved: &mut SavedPages,
        changed: &mut IdSet,
        keeps: impl Fn(usize) -> bool,
        pool: &Pool,
    ) {
        saved.update(self.instances(), changed, &self.visibility.hidden, pool);
        changed.retain_pages(|page, _| self.instances().page(page).is_none() || keeps(page));
    }

    /// Makes an unused page one of shared nodes, unless it is already.
    pub(super) fn lend_page(&mut self, page: usize) {
        if self.instances().page(page).is_none() {
            self.ids.lend_page(page);
            self.links.nodes.remove_page(page);
            self.links.first_cosmetic.remove_page(page);
            self.joints.remove_page(page);
            self.links.instances.add_page(page);
            self.cascade.cover(page);
        }
    }

    /// Makes a page what `saved` says, or gives it back to the nodes with slots. `changed` are the
    /// places that may differ, and `lost` those whose entities are no more.
    pub(super) fn restore_shared(
        &mut self,
        page: usize,
        saved: Option<&PageState>,
        (changed, lost): (&PageMask, &PageMask),
    ) {
        for sets in [&mut self.visibility, &mut self.local_visibility] {
            sets.forget_page(page, lost);
        }
        self.edits.record_page(page, changed);
        self.visibility.hidden.remove_page(page, &PageMask::FULL);
        let Some(saved) = saved else {
            self.links.instances.remove_page(page);
            self.store.new_revision();
            return self.ids.take_page_back(page);
        };
        self.lend_page(page);
        let edited = saved.edited.iter().map(|edited| edited.0);
        for index in self.links.instances.with_own_links(page).chain(edited) {
            let (at, instances) = (split(index).1, &self.links.instances);
            let stays = changed.has(at) && !lost.has(at) && instances.generation(index) % 2 == 1;
            if stays && instances.parent(index) != saved.node(index).links.parent {
                self.relinked.push(index);
            }
        }
        self.links.instances.restore_page(page, saved);
        self.visibility.hidden.insert_page(page, &saved.hidden());
        if self.moves.has_readers() {
            self.written.cover(page);
            self.moves.record_page(page, &changed.and(&saved.occupancy.alive));
        }
    }
}
