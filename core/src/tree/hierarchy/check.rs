//! Checks all invariants of the tree and its storage, for tests.

use super::{evaluate::JointPoser, tree::Hierarchy};
use crate::{
    base::{
        id::{Entity, Kind},
        math::trs,
    },
    tree::{
        node::{Links, NONE, RigNode},
        storage::{Address, Invariant, InvariantError},
    },
};

impl Hierarchy {
    /// `is_in_rig` says whether the rig that a joint was spawned in still lives.
    pub fn check(
        &self,
        poser: &impl JointPoser,
        is_in_rig: &dyn Fn(Entity) -> bool,
    ) -> Result<(), InvariantError> {
        let ids = self.ids.check().and_then(|()| self.instances().check());
        ids.map_err(|detail| InvariantError { invariant: Invariant::Ids, detail })?;
        self.store.check_pages(self.ids.len())?;

        // Each node that is still to be visited, and whether an ancestor's matrix is out of date.
        let (mut pending, mut reached) = (Vec::new(), 0);
        for index in self.alive_pages().flat_map(|(page, mask)| mask.indices(page)) {
            let Links { parent, next, previous, .. } = self.links.of(index);
            if parent == NONE {
                let is_alone = [next, previous] == [NONE; 2];
                Invariant::Links.require(is_alone, ("root", index), "has siblings")?;
                pending.push((index, false));
            }
        }
        while let Some((index, is_beneath_stale)) = pending.pop() {
            let parent = self.links.parent(index);
            self.check_visibility(index, parent)?;
            let is_shared = self.links.is_shared(index);
            let is_attached = !is_shared && parent.is_some_and(|parent| self.is_on_demand(parent));
            let fault = "is wrongly marked as attached to a shared node, or not";
            Invariant::Links.require(
                self.is_attached(index) == is_attached,
                ("node", index),
                fault,
            )?;
            let is_stale = !is_shared && self.check_slot(index, is_beneath_stale, poser)?;
            self.check_children(index, &mut |child| pending.push((child, is_stale)))?;
            reached += 1;
        }
        let all = self.len_of(Kind::Simulated) + self.len_of(Kind::Cosmetic);
        let (lost, fault) = (all - reached, "nodes that lie beneath no root");
        Invariant::Links.require(lost == 0, ("there are", lost), fault)?;

        for sets in [&self.visibility, &self.local_visibility] {
            for index in sets.hidden.iter().chain(sets.invisible.iter()) {
                let at = ("node", index);
                Invariant::Visibility.require(self.is_alive(index), at, "is dead and hidden")?;
            }
        }
        let joint_of = |index| {
            let joint = self.joints[index];
            (joint != RigNode::NONE).then_some((joint.rig, joint.node))
        };
        self.store.check_joints(&joint_of, &|index| is_in_rig(self.entity(index)))
    }

    /// Checks a node's place in the storage, and says whether its matrix may be out of date.
    fn check_slot(
        &self,
        index: u32,
        is_beneath_stale: bool,
        poser: &impl JointPoser,
    ) -> Result<bool, InvariantError> {
        let above = self.links.stored_parent(index).map_or(Address::NONE, |it| self.ids.value(it));
        let known = Some(above).filter(|_| !self.displaced.contains(index));
        self.store.check_node(index, self.ids.value(index), known)?;
        let is_stale = is_beneath_stale || self.is_stale(index, poser);
        if !is_stale {
            self.check_matrix(index, above, poser)?;
        }
        Ok(is_stale)
    }

    /// Walks both lists of `parent`'s children. Since each must name the one before it and none may
    /// lead back to the first, the walk ends however the links are damaged.
    fn check_children(
        &self,
        parent: u32,
        visit: &mut dyn FnMut(u32),
    ) -> Result<(), InvariantError> {
        let lists = [
            (self.links.of(parent).first_child, Some(Kind::of(parent))),
            (
                self.links.first_cosmetic[parent],
                (Kind::of(parent) == Kind::Simulated).then_some(Kind::Cosmetic),
            ),
        ];
        for (first, kind) in lists.into_iter().filter(|&(first, _)| first != NONE) {
            let (mut child, mut last) = (first, NONE);
            while child != NONE {
                let (at, links) = (("node", child), self.links.of(child));
                let belongs = self.is_alive(child) && links.parent == parent;
                Invariant::Links.require(
                    belongs,
                    at,
                    "is listed as a child, but dead or another's",
                )?;
                let fits = Some(Kind::of(child)) == kind;
                Invariant::Links.require(fits, at, "is in the list of the other kind of child")?;
                let follows = links.next != first && (child == first || links.previous == last);
                Invariant::Links.require(follows, at, "has the wrong siblings")?;
                visit(child);
                (child, last) = (links.next, child);
            }
            let names_last = self.links.of(first).previous == last;
            Invariant::Links.require(
                names_last,
                ("node", first),
                "does not name its last sibling",
            )?;
        }
        Ok(())
    }

    fn check_visibility(&self, index: u32, parent: Option<u32>) -> Result<(), InvariantError> {
        for sets in [&self.visibility, &self.local_visibility] {
            let inherits = parent.is_some_and(|parent| sets.invisible.contains(parent));
            let is_right =
                sets.invisible.contains(index) == (inherits || sets.hidden.contains(index));
            Invariant::Visibility.require(
                is_right,
                ("node", index),
                "is wrongly visible, or not",
            )?;
        }
        Ok(())
    }

    fn check_matrix(
        &self,
        index: u32,
        parent: Address,
        poser: &impl JointPoser,
    ) -> Result<(), InvariantError> {
        let above = if parent == Address::NONE { trs::IDENTITY } else { self.store.world(parent) };
        let wanted = trs::compose(&above, &self.posed_local(index, poser));
        let address = self.ids.value(index);
        let is_same = |(a, b): (&f32, f32)| a.to_bits() == b.to_bits() || a.is_nan() && b.is_nan();
        let stored = self.store.page(address.page()).world(address);
        let is_right = stored.is_some_and(|stored| stored.iter().zip(wanted).all(is_same));
        Invariant::DirtyMarks.require(is_right, ("node", index), "is clean and out of date")
    }
}

#[cfg(test)]
mod tests {
    use tierra_jobs::{FrameArenas, Pool};

    use super::*;
    use crate::{
        base::{
            id::ID_PAGE,
            math::{SimdLevel, Transform, trs::Trs},
        },
        tree::storage::{JointSlots, PagePose, Poser},
    };

    struct NoRigs;

    impl JointPoser for NoRigs {
        fn has_moved(&self) -> bool {
            false
        }

        fn pose_joint(&self, _: Entity, _: RigNode, _: &mut Trs<f32>) {}
    }

    impl Poser for NoRigs {
        fn has_moved(&self) -> bool {
            false
        }

        fn is_idle(&self) -> bool {
            true
        }

        fn find_joints(&self, _: u32, _: usize, _: &mut Vec<JointSlots>) {}

        fn pose(&self, _: &[JointSlots], _: &PagePose<'_>) {}
    }

    const COSMETIC: u32 = ID_PAGE as u32;

    /// Node 0 has the children 1, 2 and 3 and a cosmetic one. Node 1 is hidden, and has the child 4.
    fn swept_tree() -> Hierarchy {
        let (mut tree, pool) = (Hierarchy::default(), Pool::new(1));
        for index in [0, 1, 2, 3, 4, COSMETIC] {
            let local = Transform::from_xyz(index as f32, 1.0, 0.0).to_trs();
            tree.spawn(Entity::new(index, 1), local, RigNode::NONE);
        }
        for (parent, child) in [(0, 1), (0, 2), (0, 3), (1, 4), (0, COSMETIC)] {
            tree.adopt(parent, child);
        }
        tree.set_hidden(1, true);
        tree.prepare_sweep(&pool);
        tree.sweep(
            (|_| NoRigs, false),
            &pool,
            &FrameArenas::new(),
            SimdLevel::best().checked().unwrap(),
        );
        tree
    }

    #[test]
    fn each_kind_of_damage_to_the_tree_is_named() {
        assert_eq!(swept_tree().check(&NoRigs, &|_| true), Ok(()));
        type Damage = fn(&mut Hierarchy);
        let cases: &[(Invariant, Damage)] = &[
            (Invariant::Links, |it| it.links.nodes[0].next = 1),
            (Invariant::Links, |it| it.links.nodes[2].parent = 1),
            (Invariant::Links, |it| it.links.nodes[3].previous = 1),
            (Invariant::Links, |it| it.links.nodes[1].previous = 2),
            (Invariant::Links, |it| it.links.nodes[3].next = 1),
            (Invariant::Links, |it| it.links.nodes[3].next = 2),
            (Invariant::Links, |it| it.links.nodes[3].next = COSMETIC),
            (Invariant::Links, |it| it.links.nodes[4].first_child = 77),
            (Invariant::Links, |it| it.links.first_cosmetic[0] = NONE),
            (Invariant::Links, |it| it.links.link(0, 4, drop)),
            (Invariant::Addresses, |it| it.ids.set_value(2, it.ids.value(3))),
            (Invariant::Addresses, |it| it.ids.set_generation(4, 2)),
            (Invariant::Staging, |it| {
                let from = it.ids.value(1);
                it.ids.set_value(1, it.store.restage(1, from, [0.0; 10]));
                it.store.slot_freer().free(from);
                it.store.recount();
            }),
            (Invariant::Visibility, |it| it.visibility.invisible.set(4, false)),
            (Invariant::Visibility, |it| it.local_visibility.hidden.insert(2)),
            (Invariant::Visibility, |it| it.visibility.hidden.insert(77)),
            (Invariant::Joints, |it| it.joints[2] = RigNode { rig: 0, node: 2 }),
        ];
        for (case, (invariant, damage)) in cases.iter().enumerate() {
            let mut tree = swept_tree();
            damage(&mut tree);
            let found = tree.check(&NoRigs, &|_| true).map_err(|error| error.invariant);
            assert_eq!(found, Err(*invariant), "case {case}");
        }
    }

    #[test]
    fn a_pose_that_changes_unannounced_leaves_a_clean_matrix_out_of_date() {
        struct Unannounced;

        impl JointPoser for Unannounced {
            fn has_moved(&self) -> bool {
                false
            }

            fn pose_joint(&self, _: Entity, _: RigNode, local: &mut Trs<f32>) {
                local[0] += 1.0;
            }
        }

        let mut tree = swept_tree();
        tree.joints[4] = RigNode { rig: 1, node: 1 };
        let error = tree.check(&Unannounced, &|_| false).unwrap_err().to_string();
        assert_eq!(
            error,
            "the tree's invariant DirtyMarks is broken: node 4 is clean and out of date"
        );
        tree.mark_dirty(1);
        assert_eq!(tree.check(&Unannounced, &|_| false), Ok(()));
    }
}
