//! The links of a small tree that is spawned many times.

use std::sync::LazyLock;

use super::node::{Links, NONE, append_child};

/// Its nodes are numbered from 0, the root, and each comes after its parent.
#[derive(Clone, Debug)]
pub(crate) struct TreeShape {
    /// By node, with nodes' numbers in place of indices.
    links: Vec<Links>,
    /// The nodes of each depth, those of one parent together.
    levels: Vec<Vec<u32>>,
}

impl TreeShape {
    /// Takes the parent of each node but the root.
    pub fn new(parents: impl IntoIterator<Item = u32>) -> Self {
        let mut links = vec![Links::ALONE];
        for (node, parent) in (1..).zip(parents) {
            links.push(Links::ALONE);
            append_child(&mut links, parent, node);
        }
        let some = |node: u32| (node != NONE).then_some(node);
        let children = |&node: &u32| {
            std::iter::successors(some(links[node as usize].first_child), |&child| {
                some(links[child as usize].next)
            })
        };
        let below = |level: &Vec<u32>| {
            Some(Vec::from_iter(level.iter().flat_map(children))).filter(|it| !it.is_empty())
        };
        TreeShape { levels: std::iter::successors(Some(vec![0]), below).collect(), links }
    }

    /// That of a root alone.
    pub fn lone() -> &'static TreeShape {
        static LONE: LazyLock<TreeShape> = LazyLock::new(|| TreeShape::new([]));
        &LONE
    }

    #[inline(always)]
    pub fn len(&self) -> usize {
        self.links.len()
    }

    pub fn levels(&self) -> &[Vec<u32>] {
        &self.levels
    }

    #[inline(always)]
    pub fn parent(&self, node: usize) -> Option<usize> {
        Some(self.links[node].parent).filter(|&parent| parent != NONE).map(|parent| parent as usize)
    }

    /// The links of a node in the tree whose nodes have the indices that `index_of` gives.
    #[inline(always)]
    pub fn links(&self, node: usize, index_of: impl Fn(usize) -> u32) -> Links {
        let Links { parent, first_child, next, previous } = self.links[node];
        let index = |node| if node == NONE { NONE } else { index_of(node as usize) };
        Links {
            parent: index(parent),
            first_child: index(first_child),
            next: index(next),
            previous: index(previous),
        }
    }
}
