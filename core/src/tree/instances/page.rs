//! One page of ids that is lent to shared nodes, with its instances' edits.

use std::sync::Arc;

use super::{
    edits::{Edits, OwnLinks},
    node::SharedNode,
    occupancy::{Instance, Occupancy},
    template::Template,
};
use crate::{
    base::id::{PageMask, RETIRED, split},
    tree::node::NONE,
};

pub(crate) struct InstancePage {
    pub occupancy: Occupancy,
    /// The living nodes that have lost their template's graphic.
    pub without_graphic: PageMask,
    /// One for each run.
    pub(super) edits: Vec<Edits>,
    /// Dead cosmetic nodes that may come back, and so keep their run in use.
    pub(super) held: PageMask,
    /// No run before this one is free.
    pub(super) free_from: usize,
    /// What it is listed under among the pages with room.
    pub(super) listed_as: Option<u64>,
    /// The revision of the last sweep that found an edit here.
    pub revision: u64,
}

impl InstancePage {
    pub(super) fn new() -> Self {
        InstancePage {
            occupancy: Occupancy::default(),
            without_graphic: PageMask::EMPTY,
            edits: Vec::new(),
            held: PageMask::EMPTY,
            free_from: 0,
            listed_as: None,
            revision: 0,
        }
    }

    /// The node with this index, which is in this page.
    #[inline(always)]
    pub fn node(&self, index: u32) -> Option<SharedNode<'_>> {
        self.occupancy.node(index, |run| &self.edits[run])
    }

    /// The node's own links, which start as its template's.
    pub(super) fn own_links(&mut self, index: u32) -> &mut OwnLinks {
        let shared = self.node(index).expect("only a node that is in use is edited");
        let (node, links, joint) = (shared.node, shared.default_links(), shared.default_joint());
        let (run, _) = self.occupancy.run_at(split(index).1).expect("found above");
        let list = &mut self.edits[run].links;
        let position = list.binary_search_by_key(&node, |own| own.node).unwrap_or_else(|at| {
            list.reserve_exact(list.len() / 2 + 1);
            list.insert(at, OwnLinks { node, links, joint });
            at
        });
        &mut list[position]
    }

    /// Gives an empty page to one section of a template.
    pub(super) fn lay_out(&mut self, template: &Arc<Template>, section: usize, generation: u32) {
        let (occupancy, capacity) = (&mut self.occupancy, template.sections[section].capacity());
        (occupancy.template, occupancy.section) = (Some(template.clone()), section);
        occupancy.least_generation = generation;
        occupancy.instances.resize(capacity, Instance { generation, root: NONE });
        self.edits.resize_with(capacity, Edits::default);
        self.free_from = 0;
    }

    /// The first run that is free.
    pub(super) fn free_run(&mut self) -> Option<usize> {
        let instances = &self.occupancy.instances;
        let taken = instances[self.free_from..].iter().take_while(|it| !it.is_free());
        self.free_from += taken.count();
        (self.free_from < instances.len()).then_some(self.free_from)
    }

    /// The id of the template that it has room for, or 0 if it has room for any.
    pub(super) fn room(&mut self) -> Option<u64> {
        match self.occupancy.template.as_ref().map(|template| template.id()) {
            Some(id) => self.free_run().map(|_| id),
            None => (self.occupancy.least_generation < RETIRED).then_some(0),
        }
    }

    /// Frees each run that has one of the `dead` places and no node left, and then the page if that
    /// was the last.
    pub(super) fn free_empty_runs(&mut self, dead: &PageMask) {
        let (occupancy, mut left) = (&mut self.occupancy, *dead);
        let kept = occupancy.alive.or(&self.held);
        self.without_graphic = self.without_graphic.and(&kept);
        while let Some((run, _)) = left.places().next().and_then(|at| occupancy.run_at(at)) {
            let places = occupancy.places_of(run);
            left = left.without(&places);
            if kept.and(&places).is_empty() {
                let generation = occupancy.instances[run].generation + 1;
                occupancy.instances[run] = Instance { generation, root: NONE };
                (self.edits[run], self.free_from) = (Edits::default(), self.free_from.min(run));
            }
        }
        if kept.is_empty() {
            let generations = occupancy.instances.drain(..).map(|instance| instance.generation);
            occupancy.least_generation = generations.fold(occupancy.least_generation, u32::max);
            (occupancy.template, occupancy.section, self.free_from) = (None, 0, 0);
            self.edits.clear();
        }
    }
}
