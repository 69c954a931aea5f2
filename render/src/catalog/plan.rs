//! The steps by which `pose.wgsl` works out one palette. Only the nodes that the palette needs are posed,
//! depth first, so that most find their parent's matrix in registers.

use tierra_core::glam::Affine3A;

use super::library::Library;
use crate::store::{BLOCK_WORDS, Row, matrix_block};

// The first word of a step, as in `pose.wgsl`. A step of zeros ends the plan.
const NODE: u32 = 1;
const MORPH: u32 = 2;
const BIND: u32 = 3;
const ATTACH: u32 = 4;
// In place of the block that a node's parent is in, or that it is kept in.
const ROOT: u32 = u32::MAX - 1;
const NONE: u32 = u32::MAX;

/// One matrix of a palette.
#[derive(Clone, Copy)]
pub(super) struct Entry {
    pub node: u32,
    /// Takes vertices to the node's space. `None` for what is attached, which has its own in each instance.
    pub bind: Option<Affine3A>,
}

/// A pose is its palette, then its morph weights, then scratch.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Plan {
    /// In the library.
    pub row: u32,
    /// The size of a pose.
    pub blocks: u32,
}

/// The rig that a piece is on.
pub(super) struct Skeleton {
    /// By node. Parents come first.
    pub parents: Vec<u32>,
    /// A node, and how many morph weights it has.
    pub morphs: (u32, usize),
}

impl Skeleton {
    /// Entries of `None` are left as they are.
    pub fn plan(&self, palette: &[Option<Entry>], library: &mut Library) -> Plan {
        let (mut children, mut binds) =
            (vec![Vec::new(); self.parents.len()], vec![Vec::new(); self.parents.len()]);
        for (block, entry) in
            (0..).zip(palette).filter_map(|(block, entry)| Some((block, (*entry)?)))
        {
            binds[entry.node as usize].push((block, entry.bind));
        }
        for node in (1..self.parents.len()).rev() {
            if !binds[node].is_empty() || !children[node].is_empty() {
                children[self.parents[node] as usize].push(node);
            }
        }

        let first_weight = (palette.len() * BLOCK_WORDS) as u32;
        let weights = 0..self.morphs.1 as u32;
        let mut rows: Vec<Row> =
            weights.map(|target| [MORPH, self.morphs.0, target, first_weight + target]).collect();
        let mut blocks = (palette.len() + self.morphs.1.div_ceil(BLOCK_WORDS)) as u32;
        // Each node, where its parent's matrix is, and the first block of scratch that is free.
        let mut waiting = vec![(0, ROOT, blocks)];
        while let Some((node, parent, mut free)) = waiting.pop() {
            let mut kept = ROOT;
            if node > 0 {
                kept = if children[node].len() > 1 { free } else { NONE };
                free += u32::from(kept != NONE);
                rows.push([NODE, node as u32, parent, kept]);
            }
            for &(block, bind) in &binds[node] {
                rows.push([if bind.is_some() { BIND } else { ATTACH }, block, 0, 0]);
                rows.extend(bind.iter().flat_map(matrix_block));
            }
            let last = children[node].last().copied();
            waiting.extend(
                children[node]
                    .iter()
                    .map(|&child| (child, if Some(child) == last { NONE } else { kept }, free)),
            );
            blocks = blocks.max(free);
        }
        rows.push([0; 4]);
        Plan { row: library.add_plan(&rows), blocks }
    }
}
