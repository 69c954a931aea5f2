//! Which instances have the ids of a page, and which of their nodes live.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::template::{Section, Template, TemplateNode};
use crate::base::id::{ID_PAGE, PageMask, RETIRED};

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

impl Instance {
    pub fn is_in_use(self) -> bool {
        self.generation % 2 == 1
    }

    pub(super) fn is_free(self) -> bool {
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

    fn template_address(&self) -> Option<*const Template> {
        self.template.as_ref().map(Arc::as_ptr)
    }
}
