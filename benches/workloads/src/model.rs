//! The reference: what a scene should hold, by node index.

use std::ops::Range;

use crate::{
    harness::Check,
    math::{Lcg, Local, Pose, local},
};

const NO_PARENT: u32 = u32::MAX;

/// A tree in which `parent(j) = (j - 1) / arity`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Shape {
    /// How many nodes it has.
    pub size: usize,
    /// How many children a full node has.
    pub arity: usize,
}

impl Shape {
    /// The trees of `forest` and of the workloads that edit it.
    pub const FOREST_TREE: Shape = Shape { size: 100, arity: 3 };

    /// The parent of node `j`, unless that is the root.
    pub fn parent(self, j: usize) -> Option<usize> {
        j.checked_sub(1).map(|j| j / self.arity)
    }

    /// The children of node `j`.
    pub fn children(self, j: usize) -> Range<usize> {
        let first = j * self.arity + 1;
        first.min(self.size)..(first + self.arity).min(self.size)
    }
}

#[derive(Default)]
pub struct Model {
    parent: Vec<u32>,
    /// False where a despawn began. What lies beneath such a node is gone too.
    kept: Vec<bool>,
    pub locals: Vec<Local>,
    /// The roots that are alive.
    pub roots: Vec<usize>,
    /// The engine's name for each node.
    pub handles: Vec<u64>,
}

impl Model {
    pub fn len(&self) -> usize {
        self.parent.len()
    }

    pub fn add(&mut self, parent: Option<usize>, local: Local) -> usize {
        let node = self.len();
        if parent.is_none() {
            self.roots.push(node);
        }
        self.parent.push(parent.map_or(NO_PARENT, |parent| parent as u32));
        self.kept.push(true);
        self.locals.push(local);
        self.handles.push(u64::MAX);
        node
    }

    pub fn grow(&mut self, shape: Shape, trees: usize) {
        for _ in 0..trees {
            let root = self.len();
            for j in 0..shape.size {
                self.add(shape.parent(j).map(|parent| root + parent), local(root + j));
            }
        }
    }

    pub fn parent(&self, node: usize) -> Option<usize> {
        Some(self.parent[node]).filter(|&parent| parent != NO_PARENT).map(|parent| parent as usize)
    }

    pub fn set_parent(&mut self, node: usize, parent: usize) {
        self.parent[node] = parent as u32;
    }

    /// Forgets a subtree and returns its top's handle, unless a despawn began there already.
    pub fn remove(&mut self, node: usize) -> Option<u64> {
        std::mem::take(&mut self.kept[node]).then(|| self.handles[node])
    }

    /// Forgets a random tree and returns its root's handle.
    pub fn remove_tree(&mut self, rng: &mut Lcg) -> u64 {
        let root = self.roots.swap_remove(rng.below(self.roots.len()));
        self.remove(root).expect("only living roots are listed")
    }

    /// Forgets every tree and returns the roots' handles.
    pub fn remove_all(&mut self) -> Vec<u64> {
        self.kept.fill(false);
        self.roots.iter().map(|&root| self.handles[root]).collect()
    }

    /// Moves a random live non-root node under the root of another tree.
    pub fn move_node(&mut self, rng: &mut Lcg) -> (usize, usize) {
        loop {
            let node = rng.below(self.len());
            let (from, to) = (self.root_of(node), self.roots[rng.below(self.roots.len())]);
            if node != from && from != to && self.kept[from] {
                self.set_parent(node, to);
                return (node, to);
            }
        }
    }

    /// Drops the despawned trees and numbers the rest afresh. Returns the handles dropped.
    pub fn compact(&mut self) -> Vec<u64> {
        let alive: Vec<bool> = (0..self.len()).map(|node| self.kept[self.root_of(node)]).collect();
        let mut count = 0;
        let mut number = |&alive: &bool| {
            count += usize::from(alive);
            count.wrapping_sub(1)
        };
        let numbers: Vec<usize> = alive.iter().map(&mut number).collect();
        let (old, mut dropped) = (std::mem::take(self), Vec::new());
        for (node, &handle) in old.handles.iter().enumerate() {
            if alive[node] {
                let added = self.add(old.parent(node).map(|p| numbers[p]), old.locals[node]);
                self.handles[added] = handle;
            } else {
                dropped.push(handle);
            }
        }
        dropped
    }

    /// Every node's pose in the world, or `None` if it is despawned. Linear even for one chain.
    pub fn worlds(&self) -> Vec<Option<Pose>> {
        let (mut worlds, mut known) = (vec![None::<Pose>; self.len()], vec![false; self.len()]);
        let mut pending = Vec::new();
        for start in 0..self.len() {
            pending.extend(self.ancestry(start).take_while(|&node| !known[node]));
            while let Some(node) = pending.pop() {
                let local = Some(Pose::from(self.locals[node])).filter(|_| self.kept[node]);
                worlds[node] = match self.parent(node) {
                    Some(parent) => worlds[parent].zip(local).map(|(above, own)| above.then(own)),
                    None => local,
                };
                known[node] = true;
            }
        }
        worlds
    }

    /// Compares the `position` of every handle with the model's.
    pub fn check(&self, check: &mut Check, position: impl Fn(u64) -> Option<[f32; 3]>) {
        for (&handle, want) in self.handles.iter().zip(self.worlds()) {
            check.node(position(handle), want.map(|pose| pose.t));
        }
    }

    fn ancestry(&self, node: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(node), |&node| self.parent(node))
    }

    fn root_of(&self, node: usize) -> usize {
        self.ancestry(node).last().unwrap_or(node)
    }
}
