//! What all instances of a rigged prefab have in common.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::{
    base::{
        graphics::Graphic,
        id::{ID_PAGE, PageMask},
        math::{
            hash::StableHasher,
            lanes::{LANES, Row},
            trs::{SCALE, Trs},
        },
    },
    tree::{
        node::{Links, Name, append_child},
        storage::{LocalBlock, write_lane},
    },
};

/// One shared node. Save files hold these.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct TemplateNode {
    /// The number of an earlier node. The root is 0.
    pub parent: u32,
    pub local: Trs<f32>,
    pub hidden: bool,
    pub name: Option<Name>,
    pub graphic: Option<Graphic>,
}

/// The shared nodes of a prefab. They are numbered from 1, as in the prefab.
pub(crate) struct Template {
    /// Node `n` is at `n - 1`.
    pub nodes: Arc<[TemplateNode]>,
    /// By node number, and in node numbers.
    pub links: Vec<Links>,
    /// The local transforms of [`LANES`] nodes each, from the root on, whose own is left at zero.
    pub blocks: Vec<LocalBlock>,
    /// Whether any node has a scale other than 1.
    pub is_scaled: bool,
    /// One for each page of ids that an instance needs.
    pub sections: Vec<Section>,
    /// A hash of its links, transforms and hidden flags.
    pub shape_hash: u64,
    /// A hash of its names and graphics, which a new export of the same model changes.
    pub look_hash: u64,
}

/// Up to [`ID_PAGE`] nodes of a template, as a page of ids holds them: instance after instance. The
/// masks are for a full page.
pub(crate) struct Section {
    /// The position of its first node in [`Template::nodes`].
    pub start: usize,
    pub len: usize,
    pub named: PageMask,
    pub with_graphic: PageMask,
    pub hidden: PageMask,
    /// Hidden, or beneath a hidden node.
    pub invisible: PageMask,
}

/// The index of node `node`, which is not the root, of the instance whose node 1 has the index
/// `first`. A rig of more than [`ID_PAGE`] shared nodes goes on in the next page of its kind.
#[inline(always)]
pub(crate) fn index_of_node(first: u32, node: u32) -> u32 {
    first + (node - 1) + (node - 1) / ID_PAGE as u32 * ID_PAGE as u32
}

impl Template {
    /// Each node must come after its parent.
    pub fn new(nodes: Vec<TemplateNode>, look_hash: u64) -> Self {
        let mut links = vec![Links::ALONE; nodes.len() + 1];
        let mut blocks = vec![[Row::default(); 10]; links.len().div_ceil(LANES)];
        let (mut invisible, mut shape) = (vec![false], StableHasher::new(0));
        for (number, node) in (1..).zip(&nodes) {
            append_child(&mut links, node.parent, number);
            write_lane(&mut blocks[number as usize / LANES], number as usize % LANES, node.local);
            invisible.push(node.hidden || invisible[node.parent as usize]);
            shape.pair(node.parent, node.hidden.into());
            node.local.iter().for_each(|float| _ = shape.word(float.to_bits().into()));
        }
        let section = |start: usize| {
            let len = (nodes.len() - start).min(ID_PAGE);
            let mask = |holds: &dyn Fn(usize) -> bool| {
                PageMask::of((0..ID_PAGE / len * len).filter(|at| holds(start + at % len)))
            };
            Section {
                start,
                len,
                named: mask(&|at| nodes[at].name.is_some()),
                with_graphic: mask(&|at| nodes[at].graphic.is_some()),
                hidden: mask(&|at| nodes[at].hidden),
                invisible: mask(&|at| invisible[at + 1]),
            }
        };
        let sections = (0..nodes.len()).step_by(ID_PAGE).map(section).collect();
        let is_scaled = nodes.iter().any(|node| node.local[SCALE..] != [1.0; 3]);
        let (nodes, shape_hash) = (nodes.into(), shape.finish());
        Template { nodes, links, blocks, is_scaled, sections, shape_hash, look_hash }
    }

    /// The same for templates with the same contents, and never 0.
    pub fn id(&self) -> u64 {
        StableHasher::new(self.shape_hash).word(self.look_hash).finish().max(1)
    }
}

impl Section {
    /// How many instances a page has room for.
    pub fn capacity(&self) -> usize {
        ID_PAGE / self.len
    }
}
