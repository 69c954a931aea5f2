use super::{
    EntityError, cascade::Cascade, compact::Compactor, interpolation::Interpolation,
    layout::Layout, links::LinkTable, place::Placer, visibility::Visibility,
};
use crate::{
    base::{
        id::{
            Audience, Entity, IdSet, IdTable, Ids, Journal, Kind, Marks, PageMarks, PageMask, split,
        },
        math::trs::{self, Trs},
    },
    tree::{
        instances::{Instances, JointMatrices, Moment},
        node::{Links, RigNode},
        storage::{Address, Locals, Store, Sweeper},
    },
};

/// Every node. A method that takes an `index` needs it to be that of a living entity.
///
/// New nodes wait in staging, and reparented subtrees where they were, until
/// [`Hierarchy::prepare_sweep`] gives them places. The address of a
/// [shared node](crate::tree::instances) is [`Address::NONE`].
#[derive(Default)]
pub(crate) struct Hierarchy {
    /// Which entities live, and where each is stored.
    pub(super) ids: Ids<Address>,
    pub(super) links: LinkTable,
    pub(super) store: Store,
    pub(super) joints: IdTable<RigNode>,
    /// The nodes that have been reparented, and whose slots do not know of it yet.
    pub(super) displaced: IdSet,
    /// The nodes that have slots and lie beneath a shared node. The matrix that a sweep stores for
    /// one is relative to the nearest such ancestor.
    pub(super) attached: IdSet,
    /// Their local transforms at the last [`Hierarchy::remember_attached`].
    pub(super) attached_locals: IdTable<Trs<f32>>,
    /// The nodes that have become attached, or ceased to be, or have moved to another joint.
    pub(super) reattached: IdSet,
    pub(super) joint_matrices: JointMatrices,
    /// What the simulation has hidden.
    pub(super) visibility: Visibility,
    /// What is hidden from this machine's player alone. It is not simulation state.
    pub(super) local_visibility: Visibility,
    pub(super) interpolation: Interpolation,
    /// The nodes whose local transform was written, until they are passed on to `moves`. While that
    /// has no readers, this has no pages and marking does nothing.
    pub(super) written: Marks,
    /// Changes to local transforms.
    pub(super) moves: Journal,
    /// Changes to everything else about a node: life, links and visibility.
    pub(super) edits: Journal,
    /// Scratch for restoring.
    pub(super) unrestored: IdSet,
    pub(super) restructured: Vec<u32>,
    pub(super) relinked: Vec<u32>,
    /// Scratch for spawning many.
    pub(super) born: IdSet,
    pub(super) planted: Vec<Address>,
    pub(super) cascade: Cascade,
    pub(super) placer: Placer,
    pub(super) compactor: Compactor,
    pub(super) sweeper: Sweeper,
}

impl Hierarchy {
    #[inline(always)]
    pub fn ids(&self) -> &Ids<Address> {
        &self.ids
    }

    #[inline(always)]
    pub fn links(&self) -> &LinkTable {
        &self.links
    }

    #[inline(always)]
    pub fn instances(&self) -> &Instances {
        &self.links.instances
    }

    pub fn len_of(&self, kind: Kind) -> usize {
        self.ids.len_of(kind) + self.instances().len_of(kind)
    }

    /// The living nodes of a page of ids.
    #[inline(always)]
    pub fn alive_in(&self, page: usize) -> &PageMask {
        self.instances()
            .page(page)
            .map_or_else(|| self.ids.alive_in(page), |it| &it.occupancy.alive)
    }

    /// [`Hierarchy::alive_in`] for each page that has been used.
    pub fn alive_pages(&self) -> impl Iterator<Item = (usize, PageMask)> {
        all_alive(&self.ids, self.instances())
    }

    /// The node's place in its rig, or [`RigNode::NONE`].
    #[inline(always)]
    pub fn joint(&self, index: u32) -> RigNode {
        let (page, at) = split(index);
        match self.joints.page(page) {
            Some(joints) => joints[at],
            None => self.instances().node(index).map_or(RigNode::NONE, |shared| shared.joint()),
        }
    }

    /// The generation of `index`, which may be any number. It is odd if an entity lives there.
    #[inline(always)]
    pub fn generation(&self, index: u32) -> u32 {
        let (page, at) = split(index);
        match self.ids.records_if_any(page) {
            Some(records) => records[at].0,
            None => self.instances().generation(index),
        }
    }

    #[inline(always)]
    pub fn entity(&self, index: u32) -> Entity {
        Entity::new(index, self.generation(index))
    }

    /// Whether an entity lives at `index`, which may be any number.
    #[inline(always)]
    pub fn is_alive(&self, index: u32) -> bool {
        self.generation(index) % 2 == 1
    }

    #[inline(always)]
    pub fn address(&self, entity: Entity) -> Result<Address, EntityError> {
        match self.ids.get(entity) {
            Some(address) => Ok(address),
            None if self.instances().contains(entity) => Ok(Address::NONE),
            None => Err(EntityError::Despawned(entity)),
        }
    }

    #[inline(always)]
    pub fn address_of(&self, index: u32) -> Address {
        let (page, at) = split(index);
        self.ids.records_if_any(page).map_or(Address::NONE, |records| records[at].1)
    }

    /// The index of a living entity.
    #[inline(always)]
    pub fn index(&self, entity: Entity) -> Result<u32, EntityError> {
        self.address(entity).map(|_| entity.index())
    }

    /// The node's stored local transform, which shows wherever no clip drives it.
    #[inline(always)]
    pub fn authored(&self, index: u32) -> Trs<f32> {
        self.authored_at(index, Moment::Now)
    }

    /// `moment` counts only for a shared node.
    #[inline(always)]
    pub fn authored_at(&self, index: u32, moment: Moment) -> Trs<f32> {
        match self.address_of(index) {
            Address::NONE => self.instances().node(index).expect("it lives").local(moment),
            address => self.store.local(address).read(0),
        }
    }

    /// Starts loading the node's local transform, and returns its address.
    #[inline(always)]
    pub fn request_local(&self, index: u32) -> Address {
        let address = self.address_of(index);
        if address != Address::NONE {
            self.store.local(address).request();
        }
        address
    }

    /// Has the next sweep treat the node as moved.
    #[inline]
    pub fn mark_dirty(&self, index: u32) {
        match self.address_of(index) {
            Address::NONE => self.instances().touch(index),
            address => self.store.local(address).mark_dirty(),
        }
    }

    /// The local transforms of a page of the storage. Whoever writes one must also mark its node in
    /// [`Hierarchy::written_marks`].
    #[inline(always)]
    pub fn locals(&self, page: usize) -> Locals<'_> {
        self.store.locals(page)
    }

    /// Where writes to the nodes of a page of ids are noted, if anyone reads them.
    #[inline(always)]
    pub fn written_marks(&self, id_page: usize) -> Option<PageMarks<'_>> {
        self.written.page(id_page)
    }

    /// Writes `values` into a node's local transform, from the float `first` on, from any thread.
    #[inline(always)]
    pub fn write<const N: usize>(&self, index: u32, first: usize, values: [f32; N]) {
        self.write_at(index, self.address_of(index), first, values);
    }

    #[inline(always)]
    fn write_at<const N: usize>(
        &self,
        index: u32,
        address: Address,
        first: usize,
        values: [f32; N],
    ) {
        match address {
            Address::NONE => self.instances().write(index, first, &{ values }),
            _ => self.store.local(address).write(first, values),
        }
        self.written.mark(index);
    }

    /// [`Hierarchy::write`] for an entity that may be dead, and values that may not be finite.
    #[inline(always)]
    pub fn try_write<const N: usize>(
        &self,
        entity: Entity,
        first: usize,
        values: [f32; N],
    ) -> Result<(), EntityError> {
        let address = self.address(entity)?;
        if !trs::all_finite(values) {
            return Err(EntityError::NotFinite(Some(entity)));
        }
        self.write_at(entity.index(), address, first, values);
        Ok(())
    }

    /// The journal of spawns, despawns, links and visibility.
    pub fn edits(&mut self) -> &mut Journal {
        &mut self.edits
    }

    /// Adds a reader of [`Hierarchy::edits`], to whom every living entity is news.
    pub fn add_edit_reader(&mut self, audience: Audience) -> usize {
        self.edits.add_reader(audience, all_alive(&self.ids, &self.links.instances))
    }

    /// The journal of local transforms, brought up to date.
    pub fn moves(&mut self) -> &mut Journal {
        self.written.drain(|page, mask| self.moves.record_page(page, mask));
        &mut self.moves
    }

    /// Stops marking writes once the last reader of them has gone.
    pub(super) fn drop_abandoned_readers(&mut self) {
        if self.moves.has_readers() {
            self.moves.drop_abandoned_readers();
            if !self.moves.has_readers() {
                self.written = Marks::default();
            }
        }
    }

    /// Adds a reader of [`Hierarchy::moves`], to whom every living entity is news.
    pub fn add_move_reader(&mut self, audience: Audience) -> usize {
        self.moves();
        let alive = || all_alive(&self.ids, &self.links.instances);
        alive().for_each(|(page, _)| self.written.cover(page));
        self.moves.add_reader(audience, alive())
    }

    /// The id that the next entity of this kind gets.
    #[inline]
    pub fn next_id(&mut self, kind: Kind) -> Entity {
        self.ids.next_free(kind)
    }

    /// Keeps a free id from being given to another entity.
    pub fn reserve(&mut self, entity: Entity) {
        self.ids.reserve(entity);
    }

    /// Frees the index of a reserved id that will not come to life, and that no reader has to hear
    /// of. The id never names another entity.
    pub fn release(&mut self, entity: Entity) {
        match self.links.is_shared(entity.index()) {
            true => self.links.instances.release(entity.index()),
            false => self.ids.set_generation(entity.index(), entity.generation() + 1),
        }
    }

    /// Brings a free or reserved id to life, as a root.
    #[inline(always)]
    pub fn spawn(&mut self, entity: Entity, local: Trs<f32>, joint: RigNode) {
        let index = entity.index();
        self.ids.set_generation(index, entity.generation());
        self.ids.set_value(index, self.store.stage(index, local));
        self.links.nodes[index] = Links::ALONE;
        self.links.first_cosmetic.reset(index);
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

    /// [`Hierarchy::release`] for an id whose spawn was refused. Snapshots must hear of that.
    pub fn forfeit(&mut self, entity: Entity) {
        self.release(entity);
        self.edits.record(entity.index());
    }

    /// Hangs a node that was just spawned under `parent`.
    #[inline(always)]
    pub fn adopt(&mut self, parent: u32, child: u32) {
        self.links.link(child, parent, |index| self.edits.record(index));
        self.visibility.inherit_new(parent, child);
        self.local_visibility.inherit_new(parent, child);
        if self.is_on_demand(parent) && !self.links.is_shared(child) {
            self.attached.insert(child);
        }
    }

    #[inline]
    pub(super) fn set_joint(&mut self, index: u32, joint: RigNode) {
        match joint {
            RigNode::NONE => self.joints.reset(index),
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
        let was_on_demand = self.is_on_demand(child);
        self.displace(child);
        self.links.unlink(child, |index| self.edits.record(index));
        if let Some(parent) = parent {
            self.links.link(child, parent, |index| self.edits.record(index));
        }
        self.inherit_visibility(child);
        if was_on_demand || parent.is_some_and(|parent| self.is_on_demand(parent)) {
            self.reattach(child);
        }
    }

    /// Has the subtree of `top` given new slots before the next sweep.
    pub(super) fn displace(&mut self, top: u32) {
        if !self.links.is_shared(top) {
            self.displaced.insert(top);
            self.mark_dirty(top);
        }
    }

    pub(super) fn layout(&mut self) -> (Layout<'_>, &mut Placer, &mut Compactor) {
        let Hierarchy { ids, store, links, joints, displaced, placer, compactor, .. } = self;
        (Layout { ids, store, links, joints, displaced }, placer, compactor)
    }
}

fn all_alive(ids: &Ids<Address>, instances: &Instances) -> impl Iterator<Item = (usize, PageMask)> {
    (0..ids.page_count()).filter_map(|page| match instances.page(page) {
        Some(shared) => Some((page, shared.occupancy.alive)),
        None => ids.records_if_any(page).map(|_| (page, *ids.alive_in(page))),
    })
}
