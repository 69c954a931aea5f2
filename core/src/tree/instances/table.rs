//! All pages of shared nodes. Which ids an instance gets depends on the state alone: the first free
//! run of the lowest page that its template has, or else of the lowest page that nothing has.

use std::{collections::BTreeSet, sync::Arc};

use super::{
    node::{Moment, SharedNode},
    occupancy::Instance,
    page::InstancePage,
    rest::{RestPose, are_same},
    template::Template,
};
use crate::{
    base::{
        id::{Entity, ID_PAGE, IdSet, Kind, PageMask, split},
        interner::Interner,
        math::{
            lanes::LANES,
            shared::{SharedBits, prefetch},
        },
    },
    tree::{
        node::{Links, NONE, RigNode},
        storage::write_lane,
    },
};

/// Fewer own transforms than this, or than one to two blocks, take less memory than a [`RestPose`].
const LEAST_FOLDED: usize = 4;

#[derive(Default)]
pub(crate) struct Instances {
    pub(super) pages: Vec<Option<Box<InstancePage>>>,
    /// By [`Kind`], how many shared nodes live.
    pub(super) alive: [usize; 2],
    /// By kind, each page that has [room](InstancePage::room), after what it has room for.
    with_room: [BTreeSet<(u64, usize)>; 2],
    /// The pages that have been edited since the last sweep.
    pub(super) edited: SharedBits,
    /// The pages in which a transform may differ from its previous one. The masks mean nothing.
    moving: IdSet,
    rest_poses: Interner<RestPose>,
    /// The latest of the pages' revisions.
    pub revision: u64,
}

impl Instances {
    pub fn len_of(&self, kind: Kind) -> usize {
        self.alive[kind as usize]
    }

    #[inline(always)]
    pub fn page(&self, number: usize) -> Option<&InstancePage> {
        self.pages.get(number)?.as_deref()
    }

    pub fn pages(&self) -> impl Iterator<Item = (usize, &InstancePage)> {
        (0..self.pages.len()).filter_map(|number| Some((number, self.page(number)?)))
    }

    /// Whether `index`, which may be any number, is in one of these pages.
    #[inline(always)]
    pub fn has(&self, index: u32) -> bool {
        self.page(split(index).0).is_some()
    }

    #[inline(always)]
    pub fn node(&self, index: u32) -> Option<SharedNode<'_>> {
        self.page(split(index).0)?.node(index)
    }

    /// Starts loading what [`Instances::node`] reads for these indices.
    pub fn request(&self, indices: impl Iterator<Item = u32> + Clone) {
        let pages = || {
            indices.clone().filter_map(|index| Some((self.page(split(index).0)?, split(index).1)))
        };
        for (page, _) in pages() {
            prefetch(&page.occupancy.template);
            prefetch(&page.edits);
        }
        for (page, (run, _)) in
            pages().filter_map(|(page, at)| Some((page, page.occupancy.run_at(at)?)))
        {
            prefetch(&page.occupancy.instances[run]);
            prefetch(&page.edits[run]);
        }
    }

    /// 0 for an index that is in none of these pages.
    #[inline(never)]
    pub fn generation(&self, index: u32) -> u32 {
        let (number, at) = split(index);
        self.page(number).map_or(0, |page| page.occupancy.generation(at))
    }

    /// Whether `entity` is a living shared node.
    #[inline(never)]
    pub fn contains(&self, entity: Entity) -> bool {
        entity.generation() % 2 == 1 && self.generation(entity.index()) == entity.generation()
    }

    #[inline(never)]
    pub fn links(&self, index: u32) -> Links {
        self.node(index).map_or(Links::ALONE, SharedNode::links)
    }

    #[inline(never)]
    pub fn parent(&self, index: u32) -> u32 {
        self.node(index).map_or(NONE, |node| node.links().parent)
    }

    /// The nodes of a page whose links have been edited.
    pub fn with_own_links(&self, number: usize) -> impl Iterator<Item = u32> {
        let runs = self.page(number).into_iter().flat_map(move |page| {
            let start = page.occupancy.section().map_or(0, |section| section.start as u32);
            page.occupancy
                .firsts(number)
                .zip(&page.edits)
                .map(move |(first, edits)| (first, start, edits))
        });
        runs.flat_map(|(first, start, edits)| {
            edits.links.iter().map(move |own| first + (own.node - 1 - start))
        })
    }

    pub fn links_mut(&mut self, index: u32) -> &mut Links {
        &mut self.edit(split(index).0).own_links(index).links
    }

    pub fn set_joint(&mut self, index: u32, joint: RigNode) {
        self.edit(split(index).0).own_links(index).joint = joint;
    }

    /// Writes into a living node's local transform, from the float `first` on, from any thread.
    #[inline(never)]
    pub fn write(&self, index: u32, first: usize, values: &[f32]) {
        self.node(index).expect("it lives").own_local().write(first, values);
        self.touch(index);
    }

    /// Has a node's transform drawn as it is, and not on its way there, until the next step.
    pub fn mark_jump(&self, index: u32) {
        if let Some(own) = self.node(index).and_then(|it| it.edits.locals.get(it.node)) {
            own.mark_jump();
            self.touch(index);
        }
    }

    /// Moves the own transforms of the instance that has the node `index` into a [`RestPose`], if they are
    /// many. No node's transform changes. `is_interpolating` keeps those that are being drawn on their way.
    pub fn fold_locals(&mut self, index: u32, is_interpolating: bool) {
        let Some(shared) = self.node(index).filter(|it| it.template.sections.len() == 1) else {
            return;
        };
        let (template, mut count) = (shared.template, 0);
        shared.edits.locals.for_each(&mut |_| count += 1);
        if count < LEAST_FOLDED.max(template.blocks.len() / 2) {
            return;
        }
        let mut blocks = shared.rest_blocks().0.to_vec();
        shared.for_each_own_local(Moment::Now, |node, local| {
            write_lane(&mut blocks[node / LANES], node % LANES, local)
        });
        let mut rest = (!are_same(&blocks, &template.blocks))
            .then(|| Arc::new(RestPose::new(template, blocks)));
        let (id, (number, at)) = (template.id(), split(index));
        if let Some(rest) = &mut rest {
            let is_same =
                |a: &RestPose, b: &RestPose| a.sum == b.sum && are_same(&a.blocks, &b.blocks);
            let hash = rest.sum ^ id;
            self.rest_poses.share(rest, hash, is_same);
        }
        let page = self.edit(number);
        let (run, _) = page.occupancy.run_at(at).expect("found above");
        page.edits[run].rest = rest;
        page.edits[run].locals.retain(|own| is_interpolating && own.is_in_motion());
    }

    /// Has the next sweep give the page of `index` a new revision.
    #[inline]
    pub fn touch(&self, index: u32) {
        self.edited.insert(split(index).0);
    }

    pub fn remove_graphic(&mut self, index: u32) {
        let (number, at) = split(index);
        let page = self.edit(number);
        if page.occupancy.template_node(at).is_some_and(|node| node.graphic.is_some()) {
            page.without_graphic.set(at, true);
        }
    }

    /// The first page for a new instance of `template`, which may have to be added. `is_unused` says
    /// whether a page can be, and `first_unused` is the lowest that can.
    pub fn first_page_for(
        &self,
        template: &Template,
        (kind, first_unused): (Kind, usize),
        is_unused: impl Fn(usize) -> bool,
    ) -> usize {
        let with_room = |id| self.with_room[kind as usize].range((id, 0)..=(id, usize::MAX));
        let mut empty = with_room(0).map(|&(_, number)| number);
        if template.sections.len() == 1 {
            let own = with_room(template.id()).next().map(|&(_, number)| number);
            return own.or_else(|| empty.next()).unwrap_or(first_unused);
        }
        let is_available = |number| match self.page(number) {
            Some(page) => page.listed_as == Some(0),
            None => is_unused(number),
        };
        let fits =
            |first: &usize| (0..template.sections.len()).all(|i| is_available(first + 2 * i));
        empty.chain((first_unused..).step_by(2)).find(fits).expect("pages never end")
    }

    pub fn add_page(&mut self, number: usize) {
        self.pages.resize_with(self.pages.len().max(number + 1), || None);
        self.pages[number] = Some(Box::new(InstancePage::new()));
        self.edited.cover(number);
        self.relist(number);
    }

    pub fn remove_page(&mut self, number: usize) {
        let page = self.pages[number].take().expect("it is one of these");
        self.alive[number % 2] -= page.occupancy.alive.count();
        page.listed_as.map(|id| self.with_room[number % 2].remove(&(id, number)));
    }

    /// Brings an instance to life, from the page that [`Instances::first_page_for`] chose on, and
    /// returns its node 1. `born` is given the places that it has in each page.
    pub fn spawn(
        &mut self,
        (template, root): (&Arc<Template>, u32),
        first_page: usize,
        mut born: impl FnMut(usize, usize, &PageMask),
    ) -> Entity {
        let numbers = (first_page..).step_by(2).take(template.sections.len());
        let floors = numbers.clone().filter_map(|number| self.page(number));
        let floor = floors.map(|page| page.occupancy.least_generation).max().unwrap_or(0);
        let mut first = None;
        for (section, number) in numbers.enumerate() {
            let (page, len) = (self.edit(number), template.sections[section].len);
            if page.occupancy.template.is_none() {
                page.lay_out(template, section, floor);
            }
            let run = page.free_run().expect("the page was chosen for having room");
            let (occupancy, places) = (&mut page.occupancy, PageMask::run(run * len, len));
            let generation = occupancy.instances[run].generation + 1;
            occupancy.instances[run] = Instance { generation, root };
            occupancy.alive = occupancy.alive.or(&places);
            first.get_or_insert(Entity::new((number * ID_PAGE + run * len) as u32, generation));
            self.alive[number % 2] += len;
            self.relist(number);
            born(number, section, &places);
        }
        first.expect("a template has a node")
    }

    /// Ends the lives of some nodes of one page.
    pub fn free(&mut self, number: usize, dead: &PageMask) {
        self.alive[number % 2] -= dead.count();
        let page = self.edit(number);
        page.occupancy.alive = page.occupancy.alive.without(dead);
        page.free_empty_runs(dead);
        self.relist(number);
    }

    /// Keeps the ids of these living nodes after their death, until each is revived or released.
    pub fn hold(&mut self, number: usize, places: &PageMask) {
        let page = self.edit(number);
        page.held = page.held.or(places);
    }

    pub fn release(&mut self, index: u32) {
        let (number, at) = split(index);
        let page = self.edit(number);
        page.held.set(at, false);
        page.free_empty_runs(&PageMask::of([at]));
        self.relist(number);
    }

    /// Brings a node that was held back to life, with no links. Its transform has been kept.
    pub fn revive(&mut self, index: u32) {
        let (number, at) = split(index);
        let page = self.edit(number);
        page.held.set(at, false);
        page.occupancy.alive.set(at, true);
        page.own_links(index).links = Links::ALONE;
        self.alive[number % 2] += 1;
    }

    /// Whether anything has been edited since the last sweep.
    #[inline(always)]
    pub fn is_dirty(&self) -> bool {
        !self.edited.is_empty()
    }

    /// Whether any transform may differ from what it was before the last step.
    pub fn any_in_motion(&self) -> bool {
        !self.moving.is_untouched()
    }

    /// Takes note of the edits so far. `is_interpolating` says that steps are drawn from the
    /// previous transforms.
    pub fn sweep(&mut self, revision: u64, is_interpolating: bool) {
        self.edited.drain(|number| {
            let Some(page) = &mut self.pages[number] else { return };
            (page.revision, self.revision) = (revision, revision);
            for edits in &mut page.edits {
                edits.locals.for_each_mut(&mut |own| {
                    own.swept = own.read();
                    match is_interpolating {
                        true => self.moving.insert((number * ID_PAGE) as u32),
                        false => own.begin_step(),
                    }
                });
            }
        });
    }

    /// Makes the swept transforms the previous ones.
    pub fn begin_step(&mut self) {
        for (number, _) in self.moving.pages() {
            for edits in self.pages[number].iter_mut().flat_map(|page| &mut page.edits) {
                edits.locals.for_each_mut(&mut |own| own.begin_step());
            }
        }
        self.moving.clear();
    }

    /// Checks the counts and lists against the pages, and says what is wrong.
    pub fn check(&self) -> Result<(), String> {
        let (mut alive, mut listed) = ([0; 2], 0);
        for (number, page) in self.pages() {
            let (occupancy, kept) = (&page.occupancy, page.occupancy.alive.or(&page.held));
            let is_right = |(run, instance): (usize, &Instance)| {
                instance.is_in_use() != kept.and(&occupancy.places_of(run)).is_empty()
                    && (instance.is_in_use() || run >= page.free_from)
            };
            let is_listed = |id| self.with_room[number % 2].contains(&(id, number));
            if kept.is_empty() != occupancy.template.is_none()
                || !occupancy.instances.iter().enumerate().all(is_right)
                || !page.listed_as.is_none_or(is_listed)
            {
                return Err(format!("page {number} misreports which of its instances live"));
            }
            alive[number % 2] += occupancy.alive.count();
            listed += usize::from(page.listed_as.is_some());
        }
        let adds_up =
            alive == self.alive && listed == self.with_room.iter().map(BTreeSet::len).sum();
        adds_up.then_some(()).ok_or_else(|| "the shared nodes are miscounted".into())
    }

    pub(super) fn edit(&mut self, number: usize) -> &mut InstancePage {
        self.edited.insert(number);
        self.pages[number].as_mut().expect("it is one of these")
    }

    pub(super) fn relist(&mut self, number: usize) {
        let page = self.pages[number].as_mut().expect("it is one of these");
        let (room, list) = (page.room(), &mut self.with_room[number % 2]);
        let before = std::mem::replace(&mut page.listed_as, room);
        if before != room {
            before.map(|id| list.remove(&(id, number)));
            list.extend(room.map(|id| (id, number)));
        }
    }
}
