use std::{any::TypeId, fmt, sync::Arc};

use crate::{
    animation::{AnimationState, Playlist, Rig, RigNodes},
    base::{
        asset::Assets,
        id::{ID_PAGE, IdSet, IdTable, Journal, Kind, PageMask, split},
        time::TimeState,
    },
    ecs::component::short_name,
    tracking::{History, NANOS_PER_NODE, Since, Tracking, Version},
    tree::{
        hierarchy::NodeState,
        instances::{SavedPages, TemplateNode},
    },
    world::{
        Absences, Hook, SnapshotIds, World,
        registry::{Entry, Registry, Role, Stored},
        scene::Scene,
    },
};

/// All of a world's simulation state at one moment: see [`World::snapshot`].
///
/// It is a whole copy, of about 72 bytes an entity plus the components; a rig counts as one.
/// Keep a few and take them
/// again in turn: that reuses their memory and copies only what has changed.
#[derive(Default)]
pub struct Snapshot {
    /// `None` until it is first taken.
    pub(super) registry: Option<Arc<Registry>>,
    pub(super) version: Option<Version>,
    pub(super) time: TimeState,
    pub(super) animation: AnimationState,
    pub(super) assets: Assets,
    pub(super) nodes: IdTable<NodeState>,
    pub(super) shared: SavedPages,
    /// The moves that each of the step's systems has yet to see.
    pub(super) backlogs: Vec<IdSet>,
    /// One for each entry of the registry.
    pub(super) parts: Vec<Part>,
    pub(super) ids: SnapshotIds,
}

pub(super) struct Part {
    pub stored: Box<dyn Stored>,
    pub backlogs: Vec<IdSet>,
}

impl Part {
    pub fn empty(entry: &Entry) -> Self {
        Part { stored: entry.empty.empty(), backlogs: Vec::new() }
    }
}

/// Why a world's state could not be captured, hashed or restored. The world has not changed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum SnapshotError {
    /// A component on a simulated entity, a resource that a step writes or an event that a step
    /// has yet to read is of a type that was never registered.
    #[error(
        "`{0}` is simulation state but is not registered; register it, or leave it out with `register_unsaved`"
    )]
    Unregistered(&'static str),
    /// The `Serialize` of the named type failed.
    #[error("`{0}` could not be serialised")]
    Unserialisable(&'static str),
    /// State is whole only between steps.
    #[error("a step is running; do this between steps")]
    InStep,
    /// The snapshot was never taken.
    #[error("the snapshot is empty")]
    Empty,
}

impl Snapshot {
    /// An empty snapshot, to be filled by [`World::snapshot`].
    pub fn new() -> Self {
        Self::default()
    }

    /// The id of the step that comes next in it.
    pub fn step(&self) -> u64 {
        self.time.step
    }

    /// The pages of ids that it has any state for.
    pub(super) fn page_numbers(&self) -> impl Iterator<Item = usize> {
        self.nodes.page_numbers().chain(self.shared.pages().map(|(page, _)| page))
    }

    /// The state of any index, whether its node has a slot or is shared.
    pub(super) fn node(&self, index: u32) -> NodeState {
        self.shared.page(split(index).0).map_or(self.nodes[index], |page| page.node(index))
    }

    #[inline]
    pub(super) fn generation(&self, index: u32) -> u32 {
        let (page, at) = split(index);
        self.shared
            .page(page)
            .map_or(self.nodes[index].generation, |it| it.occupancy.generation(at))
    }

    /// What its template has for a living shared node.
    pub(super) fn template_node(&self, index: u32) -> Option<&TemplateNode> {
        let (page, at) = split(index);
        self.shared.page(page)?.template_node(at)
    }

    /// Its parts with their entries.
    pub(super) fn entries(&self) -> impl Iterator<Item = (&Entry, &Part)> {
        self.registry.iter().flat_map(|registry| &registry.entries).zip(&self.parts)
    }

    pub(super) fn part(&self, wanted: &Entry) -> Option<&Part> {
        Some(&self.parts[self.registry.as_ref()?.position(wanted.key, wanted.role)?])
    }
}

impl fmt::Debug for Snapshot {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Snapshot").field("step", &self.step()).finish_non_exhaustive()
    }
}

impl World {
    /// Copies all simulation state into `snapshot`: ids, links, transforms, playbacks, time, and
    /// the [registered](World::register_component) components, resources and events.
    ///
    /// ```
    /// use tierra_core::{Snapshot, Transform, World};
    ///
    /// let mut world = World::new();
    /// let ship = world.spawn(Transform::IDENTITY)?;
    /// let (mut before, checksum) = (Snapshot::new(), world.checksum()?);
    /// world.snapshot(&mut before)?;
    ///
    /// world.despawn(ship)?;
    /// world.restore(&before)?;
    /// assert!(world.contains(ship) && world.checksum()? == checksum);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn snapshot(&mut self, snapshot: &mut Snapshot) -> Result<(), SnapshotError> {
        profiling::scope!("snapshot");
        self.run_hooks(Hook::BeforeSnapshot);
        let registry = self.checked_registry()?;
        self.with_tracking(|world, Tracking { history, changed, .. }| {
            let now = world.advance_history(history, &registry);
            let since = history.since(snapshot.version.as_ref());
            world.update_roster(snapshot, since, changed);
            world.capture(snapshot, registry, since, changed);
            snapshot.version = Some(now);
        });
        self.drop_expired_aside();
        Ok(())
    }

    /// Makes the simulation what it was in `snapshot`, which may come from another world.
    ///
    /// Old ids work again, and new spawns get the ids that they got the first time. Cosmetic entities
    /// stay; those whose simulated parent goes are back when it is. No despawn is announced. Assets
    /// that were removed since come back. Steps that have run before count as
    /// [replayed](crate::Time::is_replaying), unless a frame is shown more than 32 steps before the
    /// last of them: then the restore is a new start, as of a level.
    pub fn restore(&mut self, snapshot: &Snapshot) -> Result<(), SnapshotError> {
        // Another world's ids are taken to mean what this one's do.
        let Absences { snapshots, branches, .. } = &self.absences;
        let serial = snapshots.serial_of(&snapshot.ids).unwrap_or(snapshots.next_serial());
        self.restore_related(snapshot, serial, branches.kinship(serial))
    }

    /// The registry, if `snapshot` can be restored.
    pub(super) fn registry_to_restore(
        &mut self,
        snapshot: &Snapshot,
    ) -> Result<Arc<Registry>, SnapshotError> {
        snapshot.registry.as_ref().ok_or(SnapshotError::Empty)?;
        let registry = self.checked_registry()?;
        let known = |entry: &Entry| registry.position(entry.key, entry.role).is_some();
        match snapshot.entries().find(|(entry, _)| !known(entry)) {
            Some((entry, _)) => Err(SnapshotError::Unregistered(entry.name)),
            None => Ok(registry),
        }
    }

    pub(super) fn restore_state(&mut self, snapshot: &Snapshot, registry: &Registry) {
        profiling::scope!("restore");
        self.redraw_tinted();
        self.with_tracking(|world, Tracking { history, changed, lost, .. }| {
            if history.since(snapshot.version.as_ref()).is_some() {
                world.advance_history(history, registry);
            }
            let since = history.since(snapshot.version.as_ref());
            world.restore_nodes(snapshot, since, changed, lost);
            world.restore_values(snapshot, registry, since, changed, lost);
        });
        self.add_assets(&snapshot.assets);
        self.time.restore(snapshot.time);
        self.scene.animation.state = snapshot.animation;
        self.scene.animation.moved |= !self.scene.animation.playlists.is_empty();
        self.player().restore_materials();
        self.redraw_restored();
        self.reunite_after_restore(&snapshot.ids);
        self.redraw_tinted();
    }

    /// A snapshot that leaves no tracking switched on behind it.
    pub(super) fn lone_snapshot(&mut self) -> Result<Snapshot, SnapshotError> {
        let (registry, mut snapshot) = (self.checked_registry()?, Snapshot::new());
        self.capture(&mut snapshot, registry, None, &mut IdSet::default());
        Ok(snapshot)
    }

    /// The registry, if it covers all that is state.
    pub(super) fn checked_registry(&mut self) -> Result<Arc<Registry>, SnapshotError> {
        let registry = self.registry().clone();
        let is_saved = |key: &TypeId| registry.position(*key, Role::Component).is_some();
        self.absences.unsaved.clear();
        self.absences.unsaved.extend(registry.unsaved.iter().filter(|key| !is_saved(key)));
        let is_missing =
            |key, role| registry.position(key, role).is_none() && !registry.unsaved.contains(&key);
        let columns = self.components.iter().filter(|&(key, column)| {
            let mut masks = column.presence().masks();
            is_missing(key, Role::Component)
                && masks.any(|(page, mask)| is_simulated(page) && !mask.is_empty())
        });
        let resources = self
            .resources
            .iter()
            .filter(|&(key, resource)| resource.written_in_step && is_missing(key, Role::Resource));
        let channels = self
            .channels
            .iter()
            .filter(|&(key, channel)| channel.holds_state() && is_missing(key, Role::Event));
        let names = (columns.map(|(_, column)| column.type_name()))
            .chain(resources.map(|(_, resource)| resource.type_name))
            .chain(channels.map(|(_, channel)| channel.type_name()));
        match names.min() {
            _ if self.time.in_step => Err(SnapshotError::InStep),
            Some(name) => Err(SnapshotError::Unregistered(short_name(name))),
            None => Ok(registry),
        }
    }

    /// If `work` panics the world forgets, and its next snapshot and checksum start afresh.
    pub(super) fn with_tracking<R>(
        &mut self,
        work: impl FnOnce(&mut World, &mut Tracking) -> R,
    ) -> R {
        let mut tracking = self.tracking.take().unwrap_or_default();
        let result = work(self, &mut tracking);
        self.tracking = Some(tracking);
        result
    }

    fn advance_history(&mut self, history: &mut History, registry: &Registry) -> Version {
        let now = history.advance(&mut self.scene.hierarchy);
        for (position, entry) in registry.entries.iter().enumerate() {
            if let Some(column) = entry.empty.live_column(self) {
                history.advance_column(position, column);
            }
        }
        now
    }

    fn update_roster(
        &mut self,
        snapshot: &mut Snapshot,
        since: Option<Since<'_>>,
        changed: &mut IdSet,
    ) {
        let (ids, instances) = (self.scene.hierarchy.ids(), self.scene.hierarchy.instances());
        let snapshots = &mut self.absences.snapshots;
        changed.clear();
        match since {
            Some(since) => {
                since.add_edits(changed);
                changed.retain_pages(|page, _| instances.page(page).is_none());
            }
            None => {
                snapshot.ids = snapshots.add();
                let pages = ids.alive_pages().filter(|&(page, _)| is_simulated(page));
                pages.for_each(|(page, alive)| changed.insert_page(page, &alive));
            }
        }
        snapshots.update(&snapshot.ids, self.time.step(), changed, |index| ids.generation(index));
    }

    fn capture(
        &mut self,
        snapshot: &mut Snapshot,
        registry: Arc<Registry>,
        since: Option<Since<'_>>,
        changed: &mut IdSet,
    ) {
        if since.is_none() {
            snapshot.parts.clear();
        }
        self.changed_nodes(snapshot, since, changed);
        let hierarchy = &self.scene.hierarchy;
        // Before a restore, a page of shared nodes may have had nodes with slots.
        let had_slots = |page| snapshot.nodes.page(page).is_some();
        hierarchy.save_shared(&mut snapshot.shared, changed, had_slots, &self.pool);
        let copy = |(page, mask, states): (usize, &PageMask, &mut [NodeState; ID_PAGE])| {
            hierarchy.visit_states(page, mask, states, |_, state, saved| *saved = state);
        };
        let nanos = changed.len() * NANOS_PER_NODE;
        self.pool.for_each_if_worth(nanos, snapshot.nodes.pages_of(changed), copy);
        copy_backlogs(self.scene.hierarchy.moves(), &mut snapshot.backlogs);

        for (position, entry) in registry.entries.iter().enumerate() {
            let is_new = position == snapshot.parts.len();
            snapshot.parts.extend(is_new.then(|| Part::empty(entry)));
            let Part { stored, backlogs } = &mut snapshot.parts[position];
            self.changed_values(&**stored, since.filter(|_| !is_new), position, changed);
            stored.capture(self, changed);
            if let Some(column) = stored.live_column(self) {
                copy_backlogs(column.journal(), backlogs);
            }
        }
        (snapshot.time, snapshot.animation) = (self.time.state, self.scene.animation.state);
        snapshot.assets.clone_from(&self.scene.assets);
        snapshot.registry = Some(registry);
    }

    /// Leaves in `lost` the indices whose entities are no more.
    fn restore_nodes(
        &mut self,
        snapshot: &Snapshot,
        since: Option<Since<'_>>,
        changed: &mut IdSet,
        lost: &mut IdSet,
    ) {
        self.changed_nodes(snapshot, since, changed);
        let (saved, hierarchy) = ((&snapshot.nodes, &snapshot.shared), &self.scene.hierarchy);
        hierarchy.find_lost(saved, changed, lost);
        let mut were_shared = std::mem::take(&mut self.dead);
        were_shared.clear();
        for (page, mask) in changed.pages() {
            let mut undone = *mask;
            if let Some(now) = hierarchy.instances().page(page) {
                were_shared.insert_page(page, mask);
                undone = now
                    .occupancy
                    .maybe_newer_than(snapshot.shared.page(page).map(|it| &it.occupancy))
                    .and(mask);
            }
            for index in undone.indices(page) {
                if hierarchy.generation(index) > snapshot.generation(index) {
                    self.absences.branches.undo_after(index, snapshot.generation(index));
                }
            }
        }
        if self.tracks_absences() || self.scene.hierarchy.links().has_had_cosmetic_children() {
            self.empty_before_restore(lost);
        }
        self.scene.hierarchy.restore(saved, changed, lost, &self.pool);
        self.share_values_in(changed, |page| !were_shared.page(page).is_empty());
        self.dead = were_shared;
        restore_backlogs(self.scene.hierarchy.moves(), &snapshot.backlogs);
    }

    fn restore_values(
        &mut self,
        snapshot: &Snapshot,
        registry: &Registry,
        since: Option<Since<'_>>,
        changed: &mut IdSet,
        lost: &IdSet,
    ) {
        // A detached joint of a rig that goes may stay, and no longer has the pose that it was swept in.
        for (page, mask) in lost.pages() {
            let rigs = self.scene.animation.playlists.presence.mask(page).and(mask);
            rigs.indices(page).for_each(|rig| self.player().repose(rig));
        }
        let (columns, pool) = (self.components.iter_mut(), &self.pool);
        for (_, column) in
            columns.filter(|&(key, _)| registry.position(key, Role::Component).is_none())
        {
            column.remove_all(lost, pool);
        }
        for channel in &mut self.channels.entries {
            channel.roll_back(snapshot.time.step);
            channel.end_replay(false);
        }

        for (position, entry) in registry.entries.iter().enumerate() {
            let part = snapshot.part(entry);
            let stored = part.map_or(&*entry.empty, |part| &*part.stored);
            self.changed_values(stored, since.filter(|_| part.is_some()), position, changed);
            stored.restore(self, changed);
            if let Some(column) = stored.live_column(self) {
                restore_backlogs(column.journal(), part.map_or(&[], |part| &part.backlogs));
            }
            if entry.key == TypeId::of::<Playlist>() {
                changed.iter().for_each(|rig| self.player().playbacks_changed(rig));
            } else if entry.key == TypeId::of::<Rig>() {
                let Scene { hierarchy, animation, .. } = &mut self.scene;
                for root in changed.iter() {
                    let Some(rig) = animation.rigs.get(root) else { continue };
                    if rig.shared.is_none() {
                        hierarchy.rejoin_rig(
                            root,
                            RigNodes::new(hierarchy.entity(root), Some(rig)).iter(),
                        );
                    }
                    animation.rig_arrived(root);
                }
            }
        }
    }

    /// Makes `changed` the nodes that may differ between the world and `saved`, sorted.
    fn changed_nodes(&self, saved: &Snapshot, since: Option<Since<'_>>, changed: &mut IdSet) {
        changed.clear();
        match since {
            Some(since) => since.add_nodes(changed),
            None => {
                let pages = self.scene.hierarchy.alive_pages().map(|(page, _)| page);
                let pages = pages.chain(saved.page_numbers()).filter(|&page| is_simulated(page));
                pages.for_each(|page| changed.insert_page(page, &PageMask::FULL));
            }
        }
        changed.sort();
    }

    /// Makes `changed` the entities whose values may differ between the world and `stored`, sorted.
    fn changed_values(
        &mut self,
        stored: &dyn Stored,
        since: Option<Since<'_>>,
        position: usize,
        changed: &mut IdSet,
    ) {
        changed.clear();
        match since {
            Some(since) => since.add_values(position, changed),
            None => {
                stored.add_holders(changed);
                let masks = stored.live_column(self).into_iter().flat_map(|column| {
                    // This also keeps what queries have written to shared values.
                    column.journal();
                    column.parts_mut().0.masks()
                });
                masks
                    .filter(|&(page, _)| is_simulated(page))
                    .for_each(|(page, mask)| changed.insert_page(page, &mask));
            }
        }
        changed.sort();
    }
}

pub(super) fn is_simulated(page: usize) -> bool {
    Kind::of_page(page) == Kind::Simulated
}

fn copy_backlogs(journal: &mut Journal, saved: &mut Vec<IdSet>) {
    saved.resize_with(journal.step_backlogs().count(), IdSet::default);
    saved.iter_mut().zip(journal.step_backlogs()).for_each(|(saved, live)| saved.copy_from(live));
}

/// A system that the snapshot knows nothing of keeps what it has, with all that the restore changed.
fn restore_backlogs(journal: &mut Journal, saved: &[IdSet]) {
    journal.step_backlogs().zip(saved).for_each(|(live, saved)| live.copy_from(saved));
}
