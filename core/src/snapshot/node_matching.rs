//! Pairs the nodes that a model had with those that it has now.

use std::collections::{HashMap, VecDeque};

use super::models::ModelNode;
use crate::{base::math::trs::Trs, world::prefab::Tree};

/// What two nodes must have in common to be paired.
#[derive(Clone, Copy)]
struct Likeness {
    name: bool,
    parent: bool,
    local: bool,
}

/// Surest first. Parents and transforms tell apart the nodes that share a name or have none, and
/// find those that were renamed.
const LIKENESSES: [Likeness; 4] = [
    Likeness { name: true, parent: true, local: true },
    Likeness { name: true, parent: true, local: false },
    Likeness { name: true, parent: false, local: false },
    Likeness { name: false, parent: true, local: true },
];
/// Pairing a parent can let its children pair in another round.
const MAX_ROUNDS: usize = 8;

type Key<'a> = (Option<&'a str>, Option<u32>, Option<[u32; 10]>);

impl Likeness {
    fn key<'a>(
        self,
        name: Option<&'a str>,
        parent: Option<u32>,
        local: Trs<f32>,
    ) -> Option<Key<'a>> {
        let is_known = if self.parent { parent.is_some() } else { name.is_some() };
        let local = self.local.then(|| local.map(f32::to_bits));
        is_known.then(|| (name.filter(|_| self.name), parent.filter(|_| self.parent), local))
    }
}

/// For each old node, its index in `tree` if it is still there.
pub(super) fn pair(old: &[ModelNode], tree: &Tree) -> Vec<Option<u32>> {
    let (mut pairs, mut taken) = (vec![None; old.len()], vec![false; tree.nodes.len()]);
    if let Some(root) = pairs.first_mut() {
        (*root, taken[0]) = (Some(0), true);
    }
    for _ in 0..MAX_ROUNDS {
        let before = pairs.iter().flatten().count();
        for likeness in LIKENESSES {
            let mut free = HashMap::<Key, VecDeque<u32>>::new();
            for (node, (parent, local)) in (0..).zip(&tree.nodes).filter(|n| !taken[n.0 as usize]) {
                let name = tree.names.get(&node).map(|name| &**name);
                if let Some(key) = likeness.key(name, Some(*parent), local.to_trs()) {
                    free.entry(key).or_default().push_back(node);
                }
            }
            for (at, node) in old.iter().enumerate() {
                let parent = node.parent.and_then(|parent| *pairs.get(parent as usize)?);
                let key = likeness.key(node.name.as_deref(), parent, node.local);
                pairs[at] = pairs[at].or_else(|| free.get_mut(&key?)?.pop_front());
                pairs[at].inspect(|&new| taken[new as usize] = true);
            }
        }
        if pairs.iter().flatten().count() == before {
            break;
        }
    }

    // Nothing is known of a node that was despawned, so it takes the next that is left.
    let mut left = (0..).zip(taken).filter(|node| !node.1).map(|node| node.0);
    let mut previous = 0;
    for (pair, node) in pairs.iter_mut().zip(old) {
        if pair.is_none() && node.parent.is_none() {
            *pair = left.find(|&new| new > previous);
        }
        previous = pair.unwrap_or(previous);
    }
    pairs
}
