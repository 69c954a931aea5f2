//! The world matrices of shared nodes, for a world that stores them all. The instances of a template
//! are kept [`LANES`] to a group, each in a lane, whichever pages they are in.

use std::{collections::BTreeMap, sync::Arc};

use super::{table::Instances, template::Template};
use crate::{
    base::{
        id::split,
        math::{
            lanes::{LANES, Row},
            trs::Matrix,
        },
    },
    tree::storage::{WorldBlock, read_lane},
};

#[derive(Default)]
pub(crate) struct JointMatrices {
    /// Nothing has changed since they were computed.
    pub is_current: bool,
    pub batches: Vec<Batch>,
    /// For each page of ids, its batch and the position there of its first run.
    places: Vec<Option<(u32, u32)>>,
    by_template: BTreeMap<u64, usize>,
}

/// The instances of one template.
pub(crate) struct Batch {
    pub template: Arc<Template>,
    /// The index of node 1 of each run of its pages, free or not.
    pub firsts: Vec<u32>,
    /// For each group, the lanes that have been computed.
    pub computed: Vec<u16>,
    /// Group after group, a block for each shared node.
    pub blocks: Vec<WorldBlock>,
}

impl JointMatrices {
    /// Gives each instance a lane, unless its template needs more than a page of ids.
    pub fn lay_out(&mut self, instances: &Instances) {
        self.places.clear();
        self.batches.retain(|batch| !batch.firsts.is_empty());
        if self.batches.len() != self.by_template.len() {
            let ids = self.batches.iter().map(|batch| batch.template.id());
            self.by_template = ids.zip(0..).collect();
        }
        self.batches.iter_mut().for_each(|batch| batch.firsts.clear());
        for (number, page) in instances.pages() {
            let template = page.occupancy.template.as_ref();
            let Some(template) = template.filter(|it| it.sections.len() == 1) else { continue };
            let position = *self.by_template.entry(template.id()).or_insert_with(|| {
                let (firsts, computed, blocks) = Default::default();
                self.batches.push(Batch { template: template.clone(), firsts, computed, blocks });
                self.batches.len() - 1
            });
            let firsts = &mut self.batches[position].firsts;
            self.places.resize(number, None);
            self.places.push(Some((position as u32, firsts.len() as u32)));
            firsts.extend(page.occupancy.firsts(number));
        }
        for Batch { template, firsts, computed, blocks } in &mut self.batches {
            let groups = firsts.len().div_ceil(LANES);
            computed.resize(groups, 0);
            blocks.resize(groups * template.nodes.len(), [Row::default(); 12]);
        }
    }

    /// The matrix of a living shared node as it was last computed, if it was.
    #[inline]
    pub fn get(&self, index: u32) -> Option<Matrix<f32>> {
        let (number, at) = split(index);
        let (batch, start) = (*self.places.get(number)?)?;
        let Batch { template, computed, blocks, .. } = &self.batches[batch as usize];
        let len = template.nodes.len();
        let position = start as usize + at / len;
        let (group, lane) = (position / LANES, position % LANES);
        (computed[group] >> lane & 1 == 1).then(|| read_lane(&blocks[group * len + at % len], lane))
    }
}
