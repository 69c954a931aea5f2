use serde::{Deserialize, Serialize};

use super::{
    EntityError,
    cascade::Cascade,
    compact::Compactor,
    drawn::Interpolation,
    links::{LinkTable, Links, NONE},
    place::Placer,
    visibility::Visibility,
};
use crate::{
    id::{Audience, Entity, Ids, Journal, Kind, Marks, Paged, split},
    math::{shared::prefetch, trs::Trs},
    storage::{Address, Local, Store, Sweeper},
};

/// Which rig a node was spawned in, by the index of its root, and which of the rig's nodes it is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Joint {
    pub rig: u32,
    pub node: u32,
}

impl Joint {
    pub const NONE: Joint = Joint { rig: NONE, node: NONE };
}

impl Default for Joint {
    fn default() -> Self {
        Joint::NONE
    }
}

/// Every node. New and reparented subtrees wait in staging until [`Hierarchy::settle`] gives them
/// places, so everything beneath a staged node is staged too.
#[derive(Default)]
pub(crate) struct Hierarchy {
    pub ids: Ids<Address>,
    pub links: LinkTable,
    pub store: Store,
    pub joints: Paged<Joint>,
    /// What the simulation has hidden.
    pub(super) visibility: Visibility,
    /// What is hidden from this machine's player alone. It is not simulation state.
    pub(super) local_visibility: Visibility,
    pub(super) interpolation: Interpolation,
    /// Local transforms written since the journal last heard; covers nothing while it has no readers.
    pub written: Marks,
    /// Changes to local transforms.
    pub(super) moves: Journal,
    /// Changes to everything else about a node: life, links and visibility.
    pub edits: Journal,
    /// Scratch for restoring.
    pub(super) restructured: Vec<u32>,
    pub(super) cascade: Cascade,
    pub(super) placer: Placer,
    pub(super) compactor: Compactor,
    pub(super) sweeper: Sweeper,
}

impl Hierarchy {
    #[inline(always)]
    pub fn address(&self, entity: Entity) -> Result<Address, EntityError> {
        self.ids.get(entity).ok_or(EntityError::Despawned(entity))
    }

    /// The index of a living entity.
    #[inline(always)]
    pub fn index(&self, entity: Entity) -> Result<u32, EntityError> {
        self.address(entity).map(|_| entity.index())
    }

    #[inline(always)]
    pub fn local(&self, index: u32) -> Local<'_> {
        self.store.local(self.ids.value(index))
    }

    /// Starts loading a node's links and its place in its rig, to be read soon.
    #[inline(always)]
    pub fn request_links(&self, index: u32) {
        prefetch(&self.links.nodes[index]);
        prefetch(&self.joints[index]);
    }

    /// Writes part of the local transform of the node `index`, which is `local`, from any thread.
    #[inline(always)]
    pub fn write<const N: usize>(
        &self,
        index: u32,
        local: Local<'_>,
        first: usize,
        values: [f32; N],
    ) {
        local.write(first, values);
        self.written.mark(index);
    }

    /// The journal of local transforms, brought up to date.
    pub fn moves(&mut self) -> &mut Journal {
        self.written.drain(|page, mask| self.moves.record_page(page, mask));
        &mut self.moves
    }

    /// Stops marking writes once the last reader of them has gone.
    pub fn drop_abandoned_readers(&mut self) {
        if self.moves.has_readers() {
            self.moves.drop_abandoned_readers();
            if !self.moves.has_readers() {
                self.written = Marks::default();
            }
        }
    }

    pub fn add_move_reader(&mut self, audience: Audience) -> usize {
        self.moves();
        self.ids.alive_pages().for_each(|(page, _)| self.written.cover(page));
        self.moves.add_reader(audience, self.ids.alive_pages())
    }

    /// Brings a free or reserved id to life, as a root.
    #[inline(always)]
    pub fn spawn(&mut self, entity: Entity, local: Trs<f32>, joint: Joint) {
        let index = entity.index();
        self.ids.set_generation(index, entity.generation());
        self.ids.set_value(index, self.store.stage(index, local));
        self.links.nodes[index] = Links::ALONE;
        self.links.guests.reset(index);
        self.set_joint(index, joint);
        self.cascade.cover(split(index).0);
        if self.moves.has_readers() {
            self.written.cover(split(index).0);
            self.written.mark(index);
        }
        self.edits.record(index);
        if self.store.keeps_previous() {
            self.interpolation.new.insert(index);
        }
    }

    /// Uses up a reserved id whose spawn was refused, so that it never names another entity.
    pub fn forfeit(&mut self, entity: Entity) {
        self.ids.set_generation(entity.index(), entity.generation() + 1);
        self.edits.record(entity.index());
    }

    /// Hangs a node that was just spawned under `parent`.
    #[inline(always)]
    pub fn adopt(&mut self, parent: u32, child: u32) {
        self.links.link(child, parent, |index| self.edits.record(index));
        self.visibility.adopt(parent, child);
        self.local_visibility.adopt(parent, child);
    }

    #[inline]
    pub(super) fn set_joint(&mut self, index: u32, joint: Joint) {
        match joint {
            Joint::NONE => self.joints.reset(index),
            _ => self.joints[index] = joint,
        }
    }

    /// Checks that an entity of this kind may be a child of `parent`, and returns its index.
    #[inline]
    pub fn check_parent(&self, parent: Entity, kind: Kind) -> Result<u32, EntityError> {
        let index = self.index(parent)?;
        if parent.is_cosmetic() && kind == Kind::Simulated {
            return Err(EntityError::CosmeticParent(parent));
        }
        Ok(index)
    }

    pub fn check_link(&self, child: Entity, parent: Entity) -> Result<(), EntityError> {
        let top = self.index(child)?;
        if self.links.is_within(self.check_parent(parent, Kind::of(top))?, top) {
            return Err(EntityError::Cycle { child, parent });
        }
        Ok(())
    }

    /// Makes `child` the last child of `parent`, which has been checked, or a root.
    pub fn relink(&mut self, child: u32, parent: Option<u32>) {
        if self.store.keeps_previous() {
            self.mark_dormant_as_new(child);
        }
        self.lift(child);
        self.links.unlink(child, |index| self.edits.record(index));
        if let Some(parent) = parent {
            self.links.link(child, parent, |index| self.edits.record(index));
        }
        self.inherit_visibility(child);
    }

    /// Moves the subtree of `top` to staging.
    pub(super) fn lift(&mut self, top: u32) {
        let mut next = Some(top);
        while let Some(node) = next {
            let address = self.ids.value(node);
            next = if self.store.is_staged(address) {
                self.links.after_subtree(node, top)
            } else {
                self.ids.set_value(node, self.store.lift(node, address));
                self.links.after(node, top)
            };
        }
    }

    #[inline(always)]
    pub(super) fn is_staged(&self, index: u32) -> bool {
        self.store.is_staged(self.ids.value(index))
    }
}
