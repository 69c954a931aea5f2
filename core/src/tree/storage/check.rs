//! Checks that the pages agree with themselves and with the tree, for tests.

use std::{fmt, sync::atomic::Ordering::Relaxed};

use super::{
    address::{Address, SLOTS},
    page::{Page, STAGED},
    store::Store,
};
use crate::base::math::lanes::LANES;

/// A rule that the tree and its storage always keep: see [`InvariantError`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Invariant {
    /// The sets and counts of living and of taken ids agree with the ids' generations.
    Ids,
    /// Parents, children and siblings name each other, and make a forest of all living entities.
    Links,
    /// Each living entity has one slot, which names it and its parent's slot. No other slot is in use.
    Addresses,
    /// A parent is in an earlier slot of its child's page, or in a page of a lower tier.
    ParentFirst,
    /// A page lists each other page that holds a child of one of its nodes.
    Dependents,
    /// New nodes wait for a place in the staging pages. So does all beneath them that has not been reparented.
    Staging,
    /// A stored matrix is up to date, unless its node or an ancestor is marked for the next sweep.
    DirtyMarks,
    /// A page's summaries tell where its nodes' parents are.
    Summaries,
    /// A node is invisible exactly if it or an ancestor is hidden.
    Visibility,
    /// A page knows which of its slots hold the joints of each rig.
    Joints,
}

/// What [`World::check_invariants`](crate::World::check_invariants) found broken.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("the tree's invariant {invariant:?} is broken: {detail}")]
#[non_exhaustive]
pub struct InvariantError {
    /// Which rule.
    pub invariant: Invariant,
    /// Where and how. Nodes are named by their entity's index.
    pub detail: String,
}

impl Invariant {
    /// An error unless `holds`, which says that the node or page `number` has this `fault`.
    #[inline]
    pub(crate) fn require(
        self,
        holds: bool,
        (what, number): (&str, impl fmt::Display),
        fault: &str,
    ) -> Result<(), InvariantError> {
        match holds {
            true => Ok(()),
            false => {
                Err(InvariantError { invariant: self, detail: format!("{what} {number} {fault}") })
            }
        }
    }
}

fn is_used(page: &Page, slot: usize) -> bool {
    page.nodes.used_lanes(slot / LANES) >> (slot % LANES) & 1 == 1
}

impl Store {
    /// Checks all that does not depend on a node's relatives, in a store of `nodes` nodes.
    pub fn check_pages(&self, nodes: usize) -> Result<(), InvariantError> {
        for (number, page) in self.pages.iter().enumerate() {
            let at = ("page", number);
            let is_listed = self.vacant.contains(&number) == page.is_none();
            Invariant::Addresses.require(is_listed, at, "is wrongly listed as vacant or open")?;
            let is_staging = page.as_ref().is_some_and(|page| page.tier == STAGED);
            let is_listed = self.staging.contains(&number) == is_staging;
            Invariant::Staging.require(is_listed, at, "is wrongly listed for staging, or not")?;

            let Some(page) = page else { continue };
            let used = page.nodes.used.iter().map(|word| word.load(Relaxed).count_ones() as usize);
            Invariant::Addresses.require(page.len == used.sum(), at, "miscounts its nodes")?;
            let is_sorted = page.dependents.is_sorted_by(|a, b| a < b);
            Invariant::Dependents.require(is_sorted, at, "lists its dependents out of order")?;
        }
        for (position, &number) in self.staging.iter().enumerate() {
            let hole = self.page(number).hole_from(0);
            let is_ahead = hole.is_none_or(|hole| position * SLOTS + hole >= self.next_staged);
            Invariant::Staging.require(
                is_ahead,
                ("page", number),
                "has a hole that is passed over",
            )?;
        }
        let used: usize = self.pages().map(|(_, page)| page.len).sum();
        let fault = "slots in use, and another number of entities";
        Invariant::Addresses.require(used == nodes, ("there are", used), fault)
    }

    /// Checks the slot of the node `index`. That of its parent, which is `None` if the node is
    /// displaced, has been checked already.
    pub fn check_node(
        &self,
        index: u32,
        address: Address,
        parent: Option<Address>,
    ) -> Result<(), InvariantError> {
        let (at, slot) = (("node", index), address.slot());
        let page = self.pages.get(address.page()).and_then(Option::as_ref);
        let is_own = page.is_some_and(|p| is_used(p, slot) && p.nodes.entities[slot] == index);
        Invariant::Addresses.require(is_own, at, "has a slot that is free or another's")?;

        let (page, local) = (self.page(address.page()), self.local(address));
        let is_found = !local.is_dirty() || self.is_dirty() && self.dirty.contains(address.page());
        Invariant::DirtyMarks.require(is_found, at, "is dirty in a page that is not")?;
        let Some(parent) = parent.filter(|_| page.tier != STAGED) else {
            return Invariant::DirtyMarks.require(
                local.is_dirty(),
                at,
                "waits for a place and is clean",
            );
        };

        let above = (parent != Address::NONE).then(|| self.page(parent.page()));
        let is_placed = above.is_none_or(|above| above.tier != STAGED);
        Invariant::Staging.require(is_placed, at, "has a place beneath a staged parent")?;
        let is_named = page.nodes.parent(slot) == parent;
        Invariant::Addresses.require(is_named, at, "has the wrong address for its parent")?;
        let is_top = parent.page() != address.page();
        let is_marked = page.nodes.tops[address.block()] >> address.lane() & 1 == 1;
        Invariant::Summaries.require(
            is_marked == is_top,
            at,
            "is wrongly marked as a top, or not",
        )?;
        match above {
            None => Ok(()),
            Some(above) if is_top => {
                let is_lower = above.tier < page.tier;
                Invariant::ParentFirst.require(
                    is_lower,
                    at,
                    "is in no higher tier than its parent",
                )?;
                let is_listed = above.dependents.contains(&(address.page() as u32));
                Invariant::Dependents.require(is_listed, at, "is in a page unknown to its parent's")
            }
            Some(_) => {
                Invariant::ParentFirst.require(parent.slot() < slot, at, "precedes its parent")?;
                let is_source = page.nodes.sources[address.block()] >> parent.block() & 1 == 1;
                Invariant::Summaries.require(
                    is_source,
                    at,
                    "has a parent outside its block's sources",
                )
            }
        }
    }

    /// Checks each page's list of joints. For an entity index, `joint_of` gives its rig and node, if
    /// any, and `is_in_rig` whether that rig still lives.
    pub fn check_joints(
        &self,
        joint_of: &dyn Fn(u32) -> Option<(u32, u32)>,
        is_in_rig: &dyn Fn(u32) -> bool,
    ) -> Result<(), InvariantError> {
        for (_, page) in self.pages().filter(|(_, page)| page.tier != STAGED) {
            let (joints, mut is_listed) = (page.joints.as_deref(), [false; SLOTS]);
            for (slot, rig, node) in joints.into_iter().flat_map(|joints| joints.lasting()) {
                let index = page.nodes.entities[slot];
                let is_right = !is_used(page, slot) || joint_of(index) == Some((rig, node));
                Invariant::Joints.require(
                    is_right,
                    ("node", index),
                    "is listed as another joint",
                )?;
                is_listed[slot] = true;
            }
            for slot in page.nodes.used_slots().filter(|&slot| !is_listed[slot]) {
                let index = page.nodes.entities[slot];
                let Some((rig, _)) = joint_of(index) else { continue };
                let is_due = joints.is_some_and(|joints| joints.has_arrived(rig));
                let fault = "is a joint that its page does not list";
                Invariant::Joints.require(is_due || !is_in_rig(index), ("node", index), fault)?;
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{
        base::{id::Entity, math::Transform},
        tree::storage::JointSlots,
    };

    /// Node 0 with its child 1, which is a joint, in page 1; 1's child 2 in page 2; and node 3 staged.
    struct Sample {
        store: Store,
        addresses: [Address; 4],
        parents: [Option<usize>; 4],
    }

    impl Sample {
        fn new() -> Self {
            let (mut store, local) = (Store::default(), Transform::IDENTITY.to_trs());
            let staged = [0, 1, 2].map(|index| store.stage(index, local));
            let mut beds = [0, 1].map(|tier| store.find_bed((tier, 1), &mut 0, 0));
            let a = beds[0].open(&store).place(0, staged[0], 0, Address::NONE);
            let b = beds[0].open(&store).place(1, staged[1], 20, a);
            let c = beds[1].open(&store).place(2, staged[2], 0, b);
            beds.into_iter().for_each(|bed| store.return_bed(bed));
            store.add_dependent(b, c.page());
            store.page_mut(b.page()).add_rig(0);
            store.end_staging();
            let addresses = [a, b, c, store.stage(3, local)];
            Sample { store, addresses, parents: [None, Some(0), Some(1), None] }
        }

        fn page(&mut self, number: usize) -> &mut Page {
            self.store.page_mut(number)
        }

        /// Has page 1 list the joint as being in `slot`.
        fn list_joint(&mut self, slot: usize) {
            let Page { nodes, joints, .. } = self.page(1);
            let found = JointSlots::new(Entity::new(0, 1), 0, |lane| (lane == 1).then_some(slot));
            joints.as_mut().unwrap().update(&nodes.used, |_, out| out.push(found));
        }

        fn check(&self) -> Result<(), InvariantError> {
            self.store.check_pages(4)?;
            for (index, (address, parent)) in (0..).zip(self.addresses.iter().zip(self.parents)) {
                let parent = parent.map_or(Address::NONE, |parent| self.addresses[parent]);
                self.store.check_node(index, *address, Some(parent))?;
            }
            self.store.check_joints(&|index| (index == 1).then_some((0, 1)), &|_| true)
        }
    }

    #[test]
    fn each_kind_of_damage_to_the_pages_is_named() {
        let mut sound = Sample::new();
        assert_eq!(sound.check(), Ok(()));
        sound.list_joint(20);
        assert_eq!(sound.check(), Ok(()));

        type Damage = fn(&mut Sample);
        let cases: &[(Invariant, Damage)] = &[
            (Invariant::Addresses, |it| it.page(1).len += 1),
            (Invariant::Addresses, |it| it.page(1).nodes.entities[20] = 2),
            (Invariant::Addresses, |it| it.page(2).nodes.parents[0][0] -= 1),
            (Invariant::Addresses, |it| it.store.vacant.push(1)),
            (Invariant::Addresses, |it| _ = it.store.stage(9, [1.0; 10])),
            (Invariant::ParentFirst, |it| it.page(2).tier = 0),
            (Invariant::ParentFirst, |it| {
                let [root, child, ..] = it.addresses;
                it.page(1).nodes.set_parent(root, child);
                it.parents[0] = Some(1);
            }),
            (Invariant::Dependents, |it| it.page(1).dependents.clear()),
            (Invariant::Dependents, |it| it.page(1).dependents.push(0)),
            (Invariant::Staging, |it| it.store.staging.clear()),
            (Invariant::Staging, |it| it.store.next_staged += 1),
            (Invariant::Staging, |it| it.parents[2] = Some(3)),
            (Invariant::DirtyMarks, |it| it.store.dirty.drain(drop)),
            (Invariant::DirtyMarks, |it| *it.page(0).nodes.dirty[0].get_mut() = 0),
            (Invariant::Summaries, |it| it.page(2).nodes.tops[0] = 0),
            (Invariant::Summaries, |it| it.page(1).nodes.sources[1] = 0),
            (Invariant::Joints, |it| it.page(1).joints = None),
            (Invariant::Joints, |it| it.list_joint(0)),
        ];
        for (case, (invariant, damage)) in cases.iter().enumerate() {
            let mut sample = Sample::new();
            damage(&mut sample);
            assert_eq!(sample.check().map_err(|it| it.invariant), Err(*invariant), "case {case}");
        }
    }
}
