//! One page of ids that is lent to shared nodes, and the way from an id in it to its node.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{
    edits::{Edits, OwnLinks, OwnLocal},
    template::{Section, Template, TemplateNode, index_of_node},
};
use crate::{
    base::{
        id::{ID_PAGE, PageMask, RETIRED, split},
        math::{between::between_locals, trs::Trs},
    },
    tree::{
        node::{Links, NONE, RigNode},
        storage::LocalBlock,
    },
};

/// A run of ids in a page. It is in use, and its generation odd, as long as one of its nodes lives.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Instance {
    pub generation: u32,
    /// The index of the rig's root, which a detached node can outlive. [`NONE`] for a free run.
    pub root: u32,
}

/// Who has the ids of a page. All of this is simulation state.
#[derive(Default)]
pub(crate) struct Occupancy {
    /// `None` while no run is in use. Any template may then have the page.
    pub template: Option<Arc<Template>>,
    /// Which of the template's sections it holds.
    pub section: usize,
    /// The generation of the ids that are in no run, and the least of any run's. It is even.
    pub least_generation: u32,
    pub instances: Vec<Instance>,
    pub alive: PageMask,
}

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

/// Which of a shared node's local transforms to read.
#[derive(Clone, Copy)]
pub(crate) enum Moment {
    Now,
    LastSweep,
    /// This fraction of the way through the last step.
    Drawn(f32),
}

/// A node of a run that is in use. It may have been despawned.
#[derive(Clone, Copy)]
pub(crate) struct SharedNode<'a> {
    pub template: &'a Template,
    pub instance: Instance,
    /// Its number in the template.
    pub node: u32,
    /// The index of node 1.
    pub first: u32,
    pub(super) edits: &'a Edits,
}

impl Instance {
    pub fn is_in_use(self) -> bool {
        self.generation % 2 == 1
    }

    fn is_free(self) -> bool {
        !self.is_in_use() && self.generation < RETIRED
    }
}

impl Clone for Occupancy {
    fn clone(&self) -> Self {
        Occupancy { template: self.template.clone(), instances: self.instances.clone(), ..*self }
    }

    /// Reuses the allocation, which snapshots count on.
    fn clone_from(&mut self, source: &Self) {
        if self.template_address() != source.template_address() {
            self.template.clone_from(&source.template);
        }
        self.instances.clone_from(&source.instances);
        (self.section, self.least_generation) = (source.section, source.least_generation);
        self.alive = source.alive;
    }
}

impl Occupancy {
    #[inline(always)]
    pub fn section(&self) -> Option<&Section> {
        Some(&self.template.as_ref()?.sections[self.section])
    }

    /// Whether both have the same section of the same template, or none.
    pub fn is_laid_out_as(&self, other: &Occupancy) -> bool {
        let id = |occupancy: &Occupancy| occupancy.template.as_ref().map(|template| template.id());
        self.section == other.section
            && (self.template_address() == other.template_address() || id(self) == id(other))
    }

    /// The position of the run that has the place `at`, and the place's position in it.
    #[inline(always)]
    pub fn run_at(&self, at: usize) -> Option<(usize, usize)> {
        let len = self.section()?.len as u32;
        let (run, offset) = ((at as u32 / len) as usize, (at as u32 % len) as usize);
        (run < self.instances.len()).then_some((run, offset))
    }

    /// The first index of each run, free or not, if this is the page `number`.
    pub fn firsts(&self, number: usize) -> impl Iterator<Item = u32> + use<> {
        let len = self.section().map_or(0, |section| section.len);
        (0..self.instances.len()).map(move |run| (number * ID_PAGE + run * len) as u32)
    }

    /// The places of one run.
    pub fn places_of(&self, run: usize) -> PageMask {
        self.section().map_or(PageMask::EMPTY, |it| PageMask::run(run * it.len, it.len))
    }

    /// A node that dies before the rest of its run has the generation that they all will have.
    #[inline]
    pub fn generation(&self, at: usize) -> u32 {
        let Some((run, _)) = self.run_at(at) else { return self.least_generation };
        let instance = self.instances[run];
        instance.generation + u32::from(instance.is_in_use() && !self.alive.has(at))
    }

    /// What the template has for the place `at`.
    pub fn template_node(&self, at: usize) -> Option<&TemplateNode> {
        let (_, offset) = self.run_at(at)?;
        Some(&self.template.as_ref()?.nodes[self.section()?.start + offset])
    }

    /// At least the places that have a later generation here than in `other`.
    pub fn maybe_newer_than(&self, other: Option<&Occupancy>) -> PageMask {
        let Some(other) = other.filter(|other| {
            self.is_laid_out_as(other) && self.least_generation == other.least_generation
        }) else {
            return PageMask::FULL;
        };
        let runs = self.instances.iter().zip(&other.instances).enumerate();
        let newer = runs.filter(|(_, (own, theirs))| own.generation > theirs.generation);
        newer.fold(other.alive.without(&self.alive), |all, (run, _)| all.or(&self.places_of(run)))
    }

    /// The living nodes whose entities do not live in `other`.
    pub fn alive_only_here(&self, other: &Occupancy) -> PageMask {
        let mut kept = self.alive.and(&other.alive);
        if !self.is_laid_out_as(other) {
            let differ = kept.places().filter(|&at| self.generation(at) != other.generation(at));
            return self.alive.without(&kept).or(&PageMask::of(differ));
        }
        for (run, (own, theirs)) in self.instances.iter().zip(&other.instances).enumerate() {
            if own.generation != theirs.generation {
                kept = kept.without(&self.places_of(run));
            }
        }
        self.alive.without(&kept)
    }

    /// The node with this index, which is in this page. `edits` gives those of a run.
    #[inline(always)]
    pub(super) fn node<'a>(
        &'a self,
        index: u32,
        edits: impl FnOnce(usize) -> &'a Edits,
    ) -> Option<SharedNode<'a>> {
        let ((run, offset), earlier) = (self.run_at(split(index).1)?, self.section * ID_PAGE);
        Some(SharedNode {
            template: self.template.as_ref()?,
            instance: Some(self.instances[run]).filter(|instance| instance.is_in_use())?,
            node: (1 + earlier + offset) as u32,
            first: index - (2 * earlier + offset) as u32,
            edits: edits(run),
        })
    }

    fn template_address(&self) -> Option<*const Template> {
        self.template.as_ref().map(Arc::as_ptr)
    }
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

impl<'a> SharedNode<'a> {
    /// The index of any node of its rig.
    #[inline(always)]
    pub fn index_of(self, node: u32) -> u32 {
        match node {
            NONE => NONE,
            0 => self.instance.root,
            _ => index_of_node(self.first, node),
        }
    }

    #[inline(always)]
    pub fn in_template(self) -> &'a TemplateNode {
        &self.template.nodes[self.node as usize - 1]
    }

    #[inline(always)]
    pub fn default_links(self) -> Links {
        let Links { parent, first_child, next, previous } = self.template.links[self.node as usize];
        Links {
            parent: self.index_of(parent),
            first_child: self.index_of(first_child),
            next: self.index_of(next),
            previous: self.index_of(previous),
        }
    }

    #[inline(always)]
    pub fn default_joint(self) -> RigNode {
        RigNode { rig: self.instance.root, node: self.node }
    }

    #[inline(always)]
    pub fn links(self) -> Links {
        self.edits.own_links(self.node).map_or_else(|| self.default_links(), |own| own.links)
    }

    #[inline(always)]
    pub fn joint(self) -> RigNode {
        self.edits.own_links(self.node).map_or(self.default_joint(), |own| own.joint)
    }

    /// Its authored transform.
    #[inline]
    pub fn local(self, moment: Moment) -> Trs<f32> {
        self.edits
            .locals
            .get(self.node)
            .map_or_else(|| self.rest_local(), |own| read_at(own, moment))
    }

    /// Its transform, unless it has one of its own.
    #[inline]
    pub(super) fn rest_local(self) -> Trs<f32> {
        self.edits.rest.as_ref().map_or(self.in_template().local, |rest| rest.local(self.node))
    }

    /// The transforms of its whole rig, but for the [own ones](SharedNode::has_own_locals), and whether
    /// any of them is scaled.
    #[inline]
    pub fn rest_blocks(self) -> (&'a [LocalBlock], bool) {
        match &self.edits.rest {
            Some(rest) => (&rest.blocks, rest.is_scaled),
            None => (&self.template.blocks, self.template.is_scaled),
        }
    }

    /// Whether it is known that all nodes of its run have their template's transforms.
    pub fn has_template_locals(self) -> bool {
        self.edits.rest.is_none() && !self.has_own_locals()
    }

    /// Whether any node of its run has a transform of its own.
    #[inline(always)]
    pub fn has_own_locals(self) -> bool {
        !self.edits.locals.is_empty()
    }

    /// Whether it is known that all nodes of its instance have their template's links and transforms.
    pub fn is_unedited(self) -> bool {
        self.template.sections.len() == 1
            && self.edits.links.is_empty()
            && self.has_template_locals()
    }

    /// Gives the number and the transform of each node that has one of its own, in any order.
    pub fn for_each_own_local(self, moment: Moment, mut visit: impl FnMut(usize, Trs<f32>)) {
        self.edits.locals.for_each(&mut |own| visit(own.node as usize, read_at(own, moment)));
    }

    /// Whether each node of its run that `is_alive` has the parent and the number that the template
    /// gives it.
    #[inline]
    pub fn has_template_parents(self, is_alive: impl Fn(u32) -> bool) -> bool {
        self.edits.links.iter().all(|own| {
            let shared = SharedNode { node: own.node, ..self };
            let parent = self.index_of(shared.in_template().parent);
            (own.joint, own.links.parent) == (shared.default_joint(), parent)
                || !is_alive(self.index_of(own.node))
        })
    }

    pub(super) fn own_local(self) -> &'a OwnLocal {
        self.edits.locals.get_or_add(self.node, || self.rest_local())
    }
}

fn read_at(own: &OwnLocal, moment: Moment) -> Trs<f32> {
    match moment {
        Moment::LastSweep => own.swept,
        Moment::Drawn(fraction) if own.is_in_motion() => {
            between_locals(&own.previous, &own.read(), fraction)
        }
        Moment::Now | Moment::Drawn(_) => own.read(),
    }
}
