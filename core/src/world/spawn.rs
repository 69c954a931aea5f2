use smallvec::SmallVec;

use super::World;
use crate::{
    animation::Rig,
    base::{
        asset::{Assets, Merged},
        id::{Entity, ID_PAGE, Kind, PageMask, split},
        math::{Transform, trs::Trs},
    },
    ecs::component::{Bundle, Target, Targets},
    tree::{
        hierarchy::{EntityError, Hierarchy, Name, RigNode},
        instances::index_of_node,
        shape::TreeShape,
    },
    world::prefab::Prefab,
};

/// A big batch is moved into the tree's storage every so many nodes, while they are still in the cache.
const MOST_STAGED: usize = 8000;
/// As many as a save file can hold.
const MOST_ENTITIES: usize = 1 << 30;

impl World {
    /// Adds an entity with no parent. It is given a [`Transform`], or a tuple of that and
    /// components: any [`Bundle`]. Without a transform it gets the identity.
    #[inline]
    pub fn spawn(&mut self, bundle: impl Bundle) -> Result<Entity, EntityError> {
        self.spawn_node(Kind::Simulated, None, bundle)
    }

    /// [`World::spawn`] for each bundle, or, if one is refused, for none.
    ///
    /// ```
    /// use tierra_core::{Component, Transform, World};
    ///
    /// #[derive(Component)]
    /// struct Tree;
    ///
    /// let row = (0..100).map(|x| (Transform::from_xyz(x as f32, 0.0, 0.0), Tree));
    /// assert_eq!(World::new().spawn_many(row)?.len(), 100);
    /// # Ok::<(), tierra_core::EntityError>(())
    /// ```
    pub fn spawn_many<B: Bundle>(
        &mut self,
        bundles: impl IntoIterator<Item = B>,
    ) -> Result<Vec<Entity>, EntityError> {
        let mut bundles = bundles.into_iter();
        self.check_room(bundles.size_hint().0, 1)?;
        let (mut lists, mut count) = (B::Lists::default(), 0);
        // Those that come before the first with a transform, which may be all, have none here.
        let (mut locals, mut first) = (Vec::new(), 0);
        while let Some(bundle) = bundles.next() {
            self.check_room(count + 1, 1)?;
            let (given, more) = (bundle.given_transform(), bundles.size_hint().0);
            given.map_or(Ok(()), |transform| transform.check(None))?;
            if given.is_some() || !locals.is_empty() {
                locals.reserve(1 + more);
                locals.push(given.unwrap_or(Transform::IDENTITY).to_trs());
            } else {
                first += 1;
            }
            bundle.list_components(count as u32, more, &mut lists);
            count += 1;
        }
        let entities = self.spawn_roots(first, &locals);
        self.insert_lists::<B>(&mut lists, &entities);
        Ok(entities)
    }

    /// Gives `entities`, whose indices ascend, the components that were listed for their positions.
    pub(super) fn insert_lists<B: Bundle>(&mut self, lists: &mut B::Lists, entities: &[Entity]) {
        B::insert_lists(
            lists,
            &mut Targets { components: &mut self.components, entities, pool: &self.pool },
        );
    }

    /// So many with the identity, and then one for each of `locals`.
    fn spawn_roots(&mut self, plain: usize, locals: &[Trs<f32>]) -> Vec<Entity> {
        let (count, identity) = (plain + locals.len(), Transform::IDENTITY.to_trs());
        let local = |root: usize| *locals.get(root.wrapping_sub(plain)).unwrap_or(&identity);
        let (hierarchy, mut entities) = (&mut self.scene.hierarchy, Vec::with_capacity(count));
        if Hierarchy::can_plant(TreeShape::lone(), count) {
            hierarchy.spawn_trees(
                (TreeShape::lone(), count),
                |root, _| local(root),
                &mut entities,
                &self.pool,
            );
        }
        for root in entities.len()..count {
            entities.push(hierarchy.next_id(Kind::Simulated));
            hierarchy.spawn(entities[root], local(root), RigNode::NONE);
        }
        entities
    }

    /// Adds an entity as the last child of `parent`. Under a cosmetic parent it is cosmetic too.
    #[inline]
    pub fn spawn_child(
        &mut self,
        parent: Entity,
        bundle: impl Bundle,
    ) -> Result<Entity, EntityError> {
        self.spawn_node(Kind::of(parent.index()), Some(parent), bundle)
    }

    /// Adds an entity that only decorates the simulation, such as a camera or a spark, as a root or
    /// under any `parent`.
    ///
    /// It is left out of snapshots, checksums and save files, a step's queries do not see it, and
    /// simulated entities get the same ids with or without it. It cannot have simulated children.
    pub fn spawn_cosmetic(
        &mut self,
        parent: Option<Entity>,
        bundle: impl Bundle,
    ) -> Result<Entity, EntityError> {
        self.spawn_node(Kind::Cosmetic, parent, bundle)
    }

    /// Adds an instance of `prefab` and returns its root, which gets the transform and components
    /// of `bundle` in place of the prefab's own.
    pub fn spawn_prefab(
        &mut self,
        prefab: &Prefab,
        bundle: impl Bundle,
    ) -> Result<Entity, EntityError> {
        let root = self.scene.hierarchy.next_id(Kind::Simulated);
        self.spawn_prefab_as(root, prefab, bundle).map(|()| root)
    }

    /// [`World::spawn_prefab`] with every entity [cosmetic](World::spawn_cosmetic).
    pub fn spawn_cosmetic_prefab(
        &mut self,
        prefab: &Prefab,
        bundle: impl Bundle,
    ) -> Result<Entity, EntityError> {
        let root = self.scene.hierarchy.next_id(Kind::Cosmetic);
        self.spawn_prefab_as(root, prefab, bundle).map(|()| root)
    }

    /// Adds `count` instances of `prefab`, and appends their entities to `out`: instance after
    /// instance, each in the prefab's order, so every `prefab.len()`-th is a root.
    pub fn spawn_batch(
        &mut self,
        prefab: &Prefab,
        count: usize,
        out: &mut Vec<Entity>,
    ) -> Result<(), EntityError> {
        let transform = prefab.nodes()[0].1;
        transform.check(None)?;
        self.check_room(count, prefab.len())?;
        out.reserve(count * prefab.len());
        self.add_prefab(prefab)?;
        if let Some(shape) = prefab.shape().filter(|shape| Hierarchy::can_plant(shape, count)) {
            self.plant_batch(prefab, (shape, count), out);
            return Ok(());
        }
        let per_settle = MOST_STAGED.div_ceil(prefab.len());
        for done in (0..count).step_by(per_settle) {
            self.settle_if_many_wait();
            let start = out.len();
            for _ in done..count.min(done + per_settle) {
                let root = self.scene.hierarchy.next_id(Kind::Simulated);
                self.spawn_instance(root, prefab, transform, out);
            }
            self.insert_prefab_components(prefab, &out[start..]);
        }
        Ok(())
    }

    /// Adds the assets of `prefab` that the world lacks, as spawning it does. A game that
    /// [loads](World::load) before it has spawned anything calls this for each of its prefabs.
    ///
    /// It is refused if another prefab has brought a [different](crate::Asset::same_as) asset under
    /// one of the same names. An asset that the game inserted itself takes the place of any prefab's.
    pub fn add_prefab(&mut self, prefab: &Prefab) -> Result<(), EntityError> {
        self.edit_assets(|own, merged| merged.merge(own, prefab.assets()))
            .map_err(EntityError::AssetClash)
    }

    /// Names an entity, for [`Scene::find`](crate::Scene::find). Names need not be unique.
    pub fn set_name(&mut self, entity: Entity, name: &str) -> Result<(), EntityError> {
        let index = self.scene.hierarchy.index(entity)?;
        self.scene.names.insert(index, Name(name.into()));
        Ok(())
    }

    fn plant_batch(&mut self, prefab: &Prefab, trees: (&TreeShape, usize), out: &mut Vec<Entity>) {
        let locals: SmallVec<[_; 256]> =
            prefab.nodes().iter().map(|node| node.1.to_trs()).collect();
        let (start, locals) = (out.len(), &locals[..]);
        self.scene.hierarchy.spawn_trees(trees, |_, node| locals[node], out, &self.pool);
        out[start..].chunks(prefab.len()).for_each(|instance| self.name_and_hide(prefab, instance));
        self.insert_prefab_components(prefab, &out[start..]);
    }

    #[inline]
    fn check_room(&self, count: usize, nodes_each: usize) -> Result<(), EntityError> {
        let fits = count <= MOST_ENTITIES.saturating_sub(self.len()) / nodes_each;
        fits.then_some(()).ok_or(EntityError::TooMany(count))
    }

    #[inline]
    fn settle_if_many_wait(&mut self) {
        self.scene.hierarchy.limit_staging(MOST_STAGED, &self.pool);
    }

    #[inline]
    fn spawn_node(
        &mut self,
        kind: Kind,
        parent: Option<Entity>,
        bundle: impl Bundle,
    ) -> Result<Entity, EntityError> {
        let entity = self.scene.hierarchy.next_id(kind);
        self.spawn_as(entity, parent, bundle).map(|()| entity)
    }

    /// Spawns an entity with an id that is free or reserved.
    #[inline]
    pub(super) fn spawn_as(
        &mut self,
        entity: Entity,
        parent: Option<Entity>,
        bundle: impl Bundle,
    ) -> Result<(), EntityError> {
        self.add_node(entity, parent, bundle.given_transform().unwrap_or(Transform::IDENTITY))?;
        let index = entity.index();
        bundle.insert_components(&mut Target { components: &mut self.components, index });
        Ok(())
    }

    #[inline]
    fn add_node(
        &mut self,
        entity: Entity,
        parent: Option<Entity>,
        transform: Transform,
    ) -> Result<(), EntityError> {
        transform.check(None)?;
        let hierarchy = &mut self.scene.hierarchy;
        let kind = Kind::of(entity.index());
        let parent = parent.map(|parent| hierarchy.check_parent(parent, kind)).transpose()?;
        hierarchy.spawn(entity, transform.to_trs(), RigNode::NONE);
        if let Some(parent) = parent {
            hierarchy.adopt(parent, entity.index());
        }
        self.note_spawned(&[entity]);
        Ok(())
    }

    /// [`World::spawn_as`] for the root of an instance.
    pub(super) fn spawn_prefab_as(
        &mut self,
        root: Entity,
        prefab: &Prefab,
        bundle: impl Bundle,
    ) -> Result<(), EntityError> {
        self.add_instance(root, prefab, bundle.given_transform().unwrap_or(prefab.nodes()[0].1))?;
        let index = root.index();
        bundle.insert_components(&mut Target { components: &mut self.components, index });
        Ok(())
    }

    fn add_instance(
        &mut self,
        root: Entity,
        prefab: &Prefab,
        transform: Transform,
    ) -> Result<(), EntityError> {
        transform.check(None)?;
        self.add_prefab(prefab)?;
        let mut nodes = std::mem::take(&mut self.spawned);
        nodes.clear();
        self.spawn_instance(root, prefab, transform, &mut nodes);
        self.insert_prefab_components(prefab, &nodes);
        self.note_spawned(&nodes);
        self.spawned = nodes;
        Ok(())
    }

    /// Adds those of a snapshot's `assets` that the world lacks.
    pub(crate) fn add_assets(&mut self, assets: &Assets) {
        self.edit_assets(|own, _| own.bring_back(assets));
    }

    fn edit_assets<R>(&mut self, edit: impl FnOnce(&mut Assets, &mut Merged) -> R) -> R {
        let before = self.scene.assets.table_revision();
        let result = edit(&mut self.scene.assets, &mut self.merged);
        if self.scene.assets.table_revision() != before {
            self.scene.animation.clips_may_change();
        }
        result
    }

    /// Spawns all of an instance but its components, and appends its entities to `out`.
    fn spawn_instance(
        &mut self,
        root: Entity,
        prefab: &Prefab,
        transform: Transform,
        out: &mut Vec<Entity>,
    ) {
        let start = out.len();
        self.spawn_prefab_node(root, (prefab, root, Prefab::ROOT), transform);
        out.push(root);
        if self.shares_nodes_of(prefab) {
            let template = prefab.template();
            let first =
                template.map_or(root, |it| self.scene.hierarchy.spawn_shared(root.index(), it));
            let rig = Rig::of_shared(first, prefab.len(), prefab.skeleton());
            for node in (1..prefab.len()).step_by(ID_PAGE) {
                let (index, len) =
                    (index_of_node(first.index(), node as u32), ID_PAGE.min(prefab.len() - node));
                out.extend(
                    (index..index + len as u32).map(|index| Entity::new(index, first.generation())),
                );
                let (page, at) = split(index);
                self.share_values(page, &PageMask::run(at, len));
            }
            self.scene.animation.rigs.insert(root.index(), rig);
        } else {
            for (node, &(parent, transform)) in (1..).zip(&prefab.nodes()[1..]) {
                let entity = self.scene.hierarchy.next_id(Kind::of(root.index()));
                self.spawn_prefab_node(entity, (prefab, root, node), transform);
                self.scene.hierarchy.adopt(out[start + parent as usize].index(), entity.index());
                out.push(entity);
            }
            if prefab.is_rig() {
                let rig = Rig::of_list(out[start..].into(), prefab.skeleton());
                self.scene.animation.rigs.insert(root.index(), rig);
            }
        }
        if prefab.is_rig() {
            self.scene.animation.rig_arrived(root.index());
        }
        self.name_and_hide(prefab, &out[start..]);
    }

    fn name_and_hide(&mut self, prefab: &Prefab, instance: &[Entity]) {
        let with_slots = if self.shares_nodes_of(prefab) { 1 } else { prefab.len() as u32 };
        for (node, name) in prefab.names().take_while(|&(node, _)| node < with_slots) {
            self.scene.names.insert(instance[node as usize].index(), Name(name.clone()));
        }
        for node in prefab.hidden_nodes().take_while(|&node| node < with_slots) {
            self.scene.hierarchy.set_hidden(instance[node as usize].index(), true);
        }
    }

    #[inline(always)]
    fn spawn_prefab_node(
        &mut self,
        entity: Entity,
        (prefab, root, node): (&Prefab, Entity, u32),
        transform: Transform,
    ) {
        let joint =
            if prefab.is_rig() { RigNode { rig: root.index(), node } } else { RigNode::NONE };
        self.scene.hierarchy.spawn(entity, transform.to_trs(), joint);
    }

    /// Gives `entities`, which are whole instances, the components that their template does not hold.
    fn insert_prefab_components(&mut self, prefab: &Prefab, entities: &[Entity]) {
        prefab.insert_components(entities, self.shares_nodes_of(prefab), &mut self.components);
    }

    fn shares_nodes_of(&self, prefab: &Prefab) -> bool {
        prefab.is_rig() && !self.lists_rigs
    }
}
