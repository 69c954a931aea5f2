//! What one instance has of its own, because it differs from the template or once did.

use std::sync::{
    Arc, OnceLock,
    atomic::{AtomicBool, AtomicU32, Ordering::Relaxed},
};

use super::rest::RestPose;
use crate::{
    base::math::trs::Trs,
    tree::node::{Links, RigNode, is_same},
};

#[derive(Default)]
pub(crate) struct Edits {
    /// Sorted by node.
    pub links: Vec<OwnLinks>,
    pub locals: OwnLocals,
    /// What the nodes without an own transform have in place of the template's.
    pub rest: Option<Arc<RestPose>>,
}

#[derive(Clone, Copy)]
pub(crate) struct OwnLinks {
    pub node: u32,
    pub links: Links,
    pub joint: RigNode,
}

/// The local transforms of the nodes that have been written.
///
/// Parallel queries write any node through a shared reference, so this is a tree that can grow
/// without a lock. The digits of a node's number, in base 4, lead to it.
#[derive(Default)]
pub(crate) struct OwnLocals(OnceLock<Box<OwnLocal>>);

pub(crate) struct OwnLocal {
    pub node: u32,
    now: [AtomicU32; 10],
    /// It is not to be drawn on its way from `previous`.
    has_jumped: AtomicBool,
    /// What the last sweep found.
    pub swept: Trs<f32>,
    /// What it was before the last step, while drawing is interpolated.
    pub previous: Trs<f32>,
    below: [OwnLocals; 4],
}

impl Edits {
    #[inline]
    pub fn own_links(&self, node: u32) -> Option<&OwnLinks> {
        Some(&self.links[self.links.binary_search_by_key(&node, |own| own.node).ok()?])
    }
}

impl OwnLocals {
    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.0.get().is_none()
    }

    #[inline]
    pub fn get(&self, node: u32) -> Option<&OwnLocal> {
        let (mut own, mut digits) = (self.0.get()?, node as usize);
        while own.node != node {
            (own, digits) = (own.below[digits % 4].0.get()?, digits / 4);
        }
        Some(own)
    }

    /// The node's own transform, which starts as `rest`.
    pub fn get_or_add(&self, node: u32, rest: impl Fn() -> Trs<f32>) -> &OwnLocal {
        let new = || {
            let rest = rest();
            let now = rest.map(|float| AtomicU32::new(float.to_bits()));
            let (has_jumped, below) = Default::default();
            Box::new(OwnLocal { node, now, has_jumped, swept: rest, previous: rest, below })
        };
        let (mut own, mut digits) = (self.0.get_or_init(new), node as usize);
        while own.node != node {
            (own, digits) = (own.below[digits % 4].0.get_or_init(new), digits / 4);
        }
        own
    }

    /// Drops all but those that it `keeps`.
    pub fn retain(&mut self, keeps: impl Fn(&OwnLocal) -> bool) {
        std::mem::take(self).for_each(&mut |own| {
            if keeps(own) {
                self.get_or_add(own.node, || own.previous).write(0, &own.read());
            }
        });
    }

    /// In an order that depends on history.
    pub fn for_each(&self, visit: &mut impl FnMut(&OwnLocal)) {
        if let Some(own) = self.0.get() {
            visit(own);
            own.below.iter().for_each(|below| below.for_each(visit));
        }
    }

    pub fn for_each_mut(&mut self, visit: &mut impl FnMut(&mut OwnLocal)) {
        if let Some(own) = self.0.get_mut() {
            visit(own);
            own.below.iter_mut().for_each(|below| below.for_each_mut(visit));
        }
    }
}

impl OwnLocal {
    #[inline]
    pub fn read(&self) -> Trs<f32> {
        std::array::from_fn(|i| f32::from_bits(self.now[i].load(Relaxed)))
    }

    pub fn write(&self, first: usize, values: &[f32]) {
        let floats = self.now[first..].iter().zip(values);
        floats.for_each(|(float, value)| float.store(value.to_bits(), Relaxed));
    }

    pub fn mark_jump(&self) {
        self.has_jumped.store(true, Relaxed);
    }

    fn has_jumped(&self) -> bool {
        self.has_jumped.load(Relaxed)
    }

    /// Whether drawing would show it on its way to where it is.
    pub fn is_in_motion(&self) -> bool {
        !self.has_jumped() && !is_same(&self.previous, &self.read())
    }

    /// Makes the swept transform the start of the next step's motion.
    pub fn begin_step(&mut self) {
        (self.previous, *self.has_jumped.get_mut()) = (self.swept, false);
    }
}
