//! Pages of shared nodes as snapshots and checksums see them: only what differs from the template
//! now, whatever has been edited on the way.

use std::sync::Arc;

use smallvec::SmallVec;
use tierra_jobs::Pool;

use super::{
    edits::Edits,
    node::{Moment, SharedNode},
    occupancy::Occupancy,
    rest::RestPose,
    table::Instances,
    template::TemplateNode,
};
use crate::{
    base::{
        graphics::Graphic,
        id::{ID_PAGE, IdSet, PageMask, split},
        math::hash::StableHasher,
    },
    tree::node::{NodeState, is_same},
};

#[derive(Default)]
pub(crate) struct PageState {
    pub occupancy: Occupancy,
    /// The places of the living nodes that are hidden though their template's is not, or the reverse.
    pub toggled: Vec<u16>,
    /// The places of those that have lost their template's graphic.
    pub without_graphic: Vec<u16>,
    /// Those with other links, or another transform than their rest pose's, in the order of their indices.
    /// Their hidden flags are false.
    pub edited: Vec<(u32, NodeState)>,
    /// The runs whose rest pose is not their template's, ascending.
    pub rest_poses: Vec<(usize, Arc<RestPose>)>,
}

/// The state of all pages of shared nodes, by their numbers.
#[derive(Default)]
pub(crate) struct SavedPages(Vec<Option<Box<PageState>>>);

fn mask_of(places: &[u16]) -> PageMask {
    PageMask::of(places.iter().map(|&at| at.into()))
}

impl PageState {
    /// About how long it takes to copy one, or to hash it.
    pub const NANOS_PER_COPY: usize = 700;

    /// The living nodes that are hidden themselves.
    pub fn hidden(&self) -> PageMask {
        let Some(section) = self.occupancy.section() else { return PageMask::EMPTY };
        section.hidden.and(&self.occupancy.alive).differences(&mask_of(&self.toggled))
    }

    /// A hash of all but the template's names and graphics, and a hash of those.
    pub fn hashes(&self, number: usize) -> [u64; 2] {
        let Occupancy { template, section, least_generation, instances, alive } = &self.occupancy;
        let mut hasher = StableHasher::new(number as u64);
        hasher.pair(*section as u32, *least_generation);
        hasher.word(template.as_ref().map_or(0, |template| template.shape_hash));
        instances.iter().for_each(|it| _ = hasher.pair(it.generation, it.root));
        alive.0.iter().for_each(|&word| _ = hasher.word(word));
        for (list, places) in [&self.toggled, &self.without_graphic].into_iter().enumerate() {
            places.iter().for_each(|&at| _ = hasher.pair(list as u32, at.into()));
        }
        hasher.word(self.hash_edits(number));
        let look = |hash| StableHasher::new(number as u64).word(hash).finish();
        [hasher.finish(), template.as_ref().map_or(0, |template| look(template.look_hash))]
    }

    /// A sum over the links and transforms that differ from the template's.
    fn hash_edits(&self, number: usize) -> u64 {
        let (occupancy, no_edits) = (&self.occupancy, Edits::default());
        let Some((template, section)) = occupancy.template.as_ref().zip(occupancy.section()) else {
            return 0;
        };
        // An odd factor for each run, so that two instances that swap their poses change the sum.
        let of_run =
            |run: usize, hash: u64| hash.wrapping_mul(StableHasher::new(run as u64).finish() | 1);
        let mut sum = 0u64;
        for (run, rest) in &self.rest_poses {
            let dead = occupancy.places_of(*run).without(&occupancy.alive).places();
            let dead = dead.map(|at| (at - run * section.len + 1) as u32);
            let living = dead.fold(rest.sum, |sum, node| {
                sum.wrapping_sub(template.hash_local(node, &rest.local(node)))
            });
            sum = sum.wrapping_add(of_run(*run, living));
        }
        for &(index, state) in &self.edited {
            let shared = occupancy.node(index, |_| &no_edits).expect("only living nodes are saved");
            let (run, node) = ((index as usize - number * ID_PAGE) / section.len, shared.node);
            let at_rest =
                self.rest_pose(run).map_or(0, |rest| template.hash_local(node, &rest.local(node)));
            sum = sum.wrapping_add(of_run(
                run,
                template.hash_local(node, &state.local).wrapping_sub(at_rest),
            ));
            if (state.links, state.joint) != (shared.default_links(), shared.default_joint()) {
                sum = sum.wrapping_add(NodeState { local: [0.0; 10], ..state }.hash(index));
            }
        }
        sum
    }

    fn rest_pose(&self, run: usize) -> Option<&Arc<RestPose>> {
        Some(&self.rest_poses[self.rest_poses.binary_search_by_key(&run, |rest| rest.0).ok()?].1)
    }

    /// The state of the node with this index, which is in this page.
    pub fn node(&self, index: u32) -> NodeState {
        let at = split(index).1;
        let rest = self.occupancy.run_at(at).and_then(|(run, _)| self.rest_pose(run)).cloned();
        let at_rest = Edits { rest, ..Edits::default() };
        let Some(shared) = self.occupancy.node(index, |_| &at_rest).filter(|_| self.is_alive(at))
        else {
            return NodeState::dead(self.occupancy.generation(at));
        };
        let found = self.edited.binary_search_by_key(&index, |edited| edited.0);
        let state = found.map_or_else(|_| shared.state(), |position| self.edited[position].1);
        let hidden = shared.in_template().hidden != self.toggled.contains(&(at as u16));
        NodeState { hidden, ..state }
    }

    /// What the template has for the place `at`, if a node lives there.
    pub fn template_node(&self, at: usize) -> Option<&TemplateNode> {
        self.occupancy.template_node(at).filter(|_| self.is_alive(at))
    }

    /// The graphic that the node at the place `at` has from its template.
    pub fn graphic(&self, at: usize) -> Option<&Graphic> {
        self.template_node(at)?
            .graphic
            .as_ref()
            .filter(|_| !self.without_graphic.contains(&(at as u16)))
    }

    fn is_alive(&self, at: usize) -> bool {
        self.occupancy.alive.has(at)
    }
}

impl SharedNode<'_> {
    /// As if it lived and were not hidden.
    fn state(self) -> NodeState {
        let (generation, local) = (self.instance.generation, self.local(Moment::Now));
        NodeState { generation, links: self.links(), joint: self.joint(), hidden: false, local }
    }
}

impl SavedPages {
    #[inline]
    pub fn page(&self, number: usize) -> Option<&PageState> {
        self.0.get(number)?.as_deref()
    }

    pub fn pages(&self) -> impl Iterator<Item = (usize, &PageState)> {
        (0..self.0.len()).filter_map(|number| Some((number, self.page(number)?)))
    }

    /// Makes the pages that the sorted set `changed` touches what they are in `instances`.
    pub fn update(&mut self, instances: &Instances, changed: &IdSet, hidden: &IdSet, pool: &Pool) {
        let shared =
            changed.pages().map(|(number, _)| number).filter(|&it| instances.page(it).is_some());
        let (count, end) = shared.fold((0, 0), |(count, _), number| (count + 1, number + 1));
        self.0.resize_with(self.0.len().max(end), || None);
        let pages = changed.zip_pages(&mut self.0);
        pool.for_each_if_worth(count * PageState::NANOS_PER_COPY, pages, |(number, _, saved)| {
            match instances.page(number) {
                Some(_) => {
                    instances.copy_page(number, hidden.page(number), saved.get_or_insert_default())
                }
                None => *saved = None,
            }
        });
    }
}

impl Instances {
    /// Replaces `out` with the state of a page that exists, given its nodes that are `hidden`.
    pub fn copy_page(&self, number: usize, hidden: &PageMask, out: &mut PageState) {
        let page = self.page(number).expect("it is one of these");
        let alive = &page.occupancy.alive;
        out.occupancy.clone_from(&page.occupancy);
        let by_default = page.occupancy.section().map_or(&PageMask::EMPTY, |it| &it.hidden);
        let lists = [&mut out.toggled, &mut out.without_graphic];
        for (list, mask) in
            lists.into_iter().zip([hidden.differences(by_default), page.without_graphic])
        {
            list.clear();
            list.extend(mask.and(alive).places().map(|at| at as u16));
        }
        out.edited.clear();
        out.rest_poses.clear();
        let Some(section) = page.occupancy.section() else { return };
        let mut nodes = SmallVec::<[u32; 256]>::new();
        for (run, edits) in page.edits.iter().enumerate() {
            out.rest_poses.extend(edits.rest.clone().map(|rest| (run, rest)));
            if edits.links.is_empty() && edits.locals.is_empty() {
                continue;
            }
            nodes.clear();
            edits.links.iter().for_each(|own| nodes.push(own.node));
            edits.locals.for_each(&mut |own| nodes.push(own.node));
            nodes.sort_unstable();
            nodes.dedup();
            for &node in &nodes {
                let at = run * section.len + (node as usize - 1 - section.start);
                let index = (number * ID_PAGE + at) as u32;
                let Some(shared) = page.node(index).filter(|_| alive.has(at)) else { continue };
                let state = shared.state();
                let is_default = (state.links, state.joint)
                    == (shared.default_links(), shared.default_joint())
                    && is_same(&state.local, &shared.rest_local());
                out.edited.extend((!is_default).then_some((index, state)));
            }
        }
    }

    /// Makes a page that exists what `saved` says, but for its hidden flags.
    pub fn restore_page(&mut self, number: usize, saved: &PageState) {
        let page = self.edit(number);
        let (now, then) = (&page.occupancy, &saved.occupancy);
        let (before, is_alike) = (now.alive.count(), now.is_laid_out_as(then));
        page.edits.resize_with(then.instances.len(), Edits::default);
        for (run, edits) in page.edits.iter_mut().enumerate() {
            let rest = saved.rest_pose(run).cloned();
            let Some((template, true)) = then
                .template
                .as_ref()
                .map(|template| (template, is_alike && now.instances[run] == then.instances[run]))
            else {
                *edits = Edits { rest, ..Edits::default() };
                continue;
            };
            // The instance stays, so its transforms keep their memory and their previous values.
            edits.links.clear();
            edits.locals.for_each(&mut |own| {
                let in_template = template.nodes[own.node as usize - 1].local;
                own.write(0, &rest.as_ref().map_or(in_template, |rest| rest.local(own.node)));
            });
            edits.rest = rest;
        }
        page.occupancy.clone_from(then);
        (page.without_graphic, page.free_from) = (mask_of(&saved.without_graphic), 0);
        for &(index, NodeState { links, joint, local, .. }) in &saved.edited {
            let shared = page.node(index).expect("only living nodes are saved");
            if !is_same(&local, &shared.rest_local()) {
                let is_new = shared.edits.locals.get(shared.node).is_none();
                shared.own_local().write(0, &local);
                if is_new {
                    shared.own_local().mark_jump();
                }
            }
            if (links, joint) != (shared.default_links(), shared.default_joint()) {
                let own = page.own_links(index);
                (own.links, own.joint) = (links, joint);
            }
        }
        self.alive[number % 2] = self.alive[number % 2] + then.alive.count() - before;
        self.relist(number);
    }
}
