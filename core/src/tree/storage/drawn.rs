//! The matrices of all moving nodes between two steps, worked out once a frame, parents first.

use glam::Affine3A;
use tierra_jobs::Pool;

use super::{
    address::{Address, BLOCKS},
    page::{Matrices, new_matrices},
    store::Store,
};
use crate::base::{
    id::bits,
    math::{between::Span, lanes::LANES, slab::SlabBox},
};

/// How a node's motion in the last step began.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Start {
    /// At its previous matrix.
    Previous,
    /// It has a previous matrix, but jumped from there to its place on its parent.
    Jump,
    /// It has no previous matrix.
    New,
}

#[derive(Default)]
pub(crate) struct DrawnPages {
    /// By page number. Only the blocks in motion mean anything.
    pages: Vec<Option<SlabBox<Matrices>>>,
    /// The [`Store::motion_revision`] and the fraction that they hold for.
    made_for: Option<([u64; 2], f32)>,
    /// The tier and number of each page with anything in motion.
    moving: Vec<(u32, usize)>,
    jobs: Vec<(usize, SlabBox<Matrices>)>,
}

struct Blend<'a, F> {
    store: &'a Store,
    /// Holds the pages of lower tiers.
    finished: &'a [Option<SlabBox<Matrices>>],
    start_of: &'a F,
    fraction: f32,
}

impl DrawnPages {
    pub fn invalidate(&mut self) {
        self.made_for = None;
    }

    /// The drawn matrix of a node of a clean `store`, if the last update still holds.
    #[inline]
    pub fn get(&self, store: &Store, address: Address, fraction: f32) -> Option<Affine3A> {
        if !store.in_motion(address) {
            return Some(Affine3A::from_cols_array(&store.world(address)));
        }
        self.made_for.filter(|&made_for| made_for == (store.motion_revision(), fraction))?;
        Some(matrix_at(self.pages.get(address.page())?.as_ref()?, address))
    }

    /// `store` is clean, and `start_of` takes an entity's index.
    pub fn update<F>(&mut self, store: &Store, fraction: f32, start_of: &F, pool: &Pool)
    where
        F: Fn(u32) -> Start + Sync,
    {
        let wanted = Some((store.motion_revision(), fraction));
        if !store.any_in_motion() || std::mem::replace(&mut self.made_for, wanted) == wanted {
            return;
        }
        let moves = |number| (0..BLOCKS).any(|b| store.in_motion(Address::new(number, b * LANES)));
        let moving = store.pages().filter(|&(number, _)| moves(number));
        self.moving.clear();
        self.moving.extend(moving.map(|(number, page)| (page.tier, number)));
        self.moving.sort_unstable();
        self.pages.resize_with(store.pages.len(), || None);

        for tier in self.moving.chunk_by(|a, b| a.0 == b.0) {
            self.jobs.extend(tier.iter().map(|&(_, number)| {
                let matrices = self.pages[number].take();
                (number, matrices.unwrap_or_else(|| new_matrices(&store.matrix_slabs)))
            }));
            let blend = Blend { store, finished: &self.pages, start_of, fraction };
            pool.for_each(&mut self.jobs, |(number, out)| blend.page(*number, out));
            self.jobs.drain(..).for_each(|(number, out)| self.pages[number] = Some(out));
        }
    }
}

impl<F: Fn(u32) -> Start> Blend<'_, F> {
    fn page(&self, number: usize, out: &mut Matrices) {
        let nodes = &self.store.page(number).nodes;
        let mut parent = (Address::NONE, Span::ORIGIN);
        for block in (0..BLOCKS).filter(|b| self.store.in_motion(Address::new(number, b * LANES))) {
            for lane in bits(nodes.used_lanes(block).into()) {
                let address = Address::new(number, block * LANES + lane);

                let above = nodes.parent(address.slot());
                if above != parent.0 {
                    parent = (above, self.span(above, (number, out)));
                }
                let (start, from, to) = self.ends(address);
                let from = (start == Start::Previous).then_some(from);
                let drawn = parent.1.child(from, to, self.fraction);
                out[block].set(lane, drawn.to_cols_array());
            }
        }
    }

    /// For a node that has been done, in an earlier page or in this one.
    fn span(&self, address: Address, (number, own): (usize, &Matrices)) -> Span {
        if address == Address::NONE {
            return Span::ORIGIN;
        }
        let (_, from, to) = self.ends(address);
        if !self.store.in_motion(address) {
            return Span::still(to);
        }
        let earlier = || &**self.finished[address.page()].as_ref().expect("it is in motion");
        let matrices = if address.page() == number { own } else { earlier() };
        Span { from, to, drawn: matrix_at(matrices, address) }
    }

    fn ends(&self, address: Address) -> (Start, Affine3A, Affine3A) {
        let index = self.store.page(address.page()).nodes.entities[address.slot()];
        let (start, to) = ((self.start_of)(index), self.store.world(address));
        let from = self.store.previous(address).filter(|_| start != Start::New).unwrap_or(to);
        (start, Affine3A::from_cols_array(&from), Affine3A::from_cols_array(&to))
    }
}

#[inline]
fn matrix_at(matrices: &Matrices, address: Address) -> Affine3A {
    Affine3A::from_cols_array(&matrices[address.block()].get(address.lane()))
}
