//! Keeps the index of one kind of [`Volume`] up to date with what changed in a world.

use std::{collections::HashMap, marker::PhantomData, sync::Arc};

use super::{
    Volume,
    index::{Changes, Trees, Upkeep},
    tree::Entry,
    volume::{Placement, Pose},
};
use tierra_core::{
    Assets, Mesh, MorphWeights, Shape, Skin, Sprite, World,
    addon::{ChangeReader, Components, IdSet, MotionReader, PageMask},
};

/// About how many nanoseconds measuring a box takes.
const NANOS_PER_BOX: usize = 24;
/// Boxes are measured and filed this many pages at a time, while they are in the cache.
const PAGES_PER_ROUND: usize = 128;
/// What evaluating one node on demand costs, in nodes of a sweep.
const EVALUATION_COST: usize = 4;
/// About how many nodes a skinned mesh evaluates.
const NODES_PER_SKIN: usize = 256;

/// The resource with a tracker for each [`Placement`] that has been asked for.
pub(super) struct Trackers<V>([Option<Tracker>; 2], PhantomData<fn() -> V>);

impl<V> Default for Trackers<V> {
    fn default() -> Self {
        Trackers([None, None], PhantomData)
    }
}

struct Tracker {
    placement: Placement,
    /// The members that were measured between two steps. They go on moving without any edit.
    gliding: IdSet,
    /// The frame, the step and the fraction that they were drawn at then.
    moment: (u64, u64, Option<f32>),
    /// Shared with the queries that are held, and copied if one outlives a change.
    trees: Arc<Trees>,
    upkeep: Upkeep,
    motion: MotionReader,
    volumes: ChangeReader,
    deforming: IdSet,
    /// The revisions of all meshes, sprites and skins, and of each shape that members have used.
    assets: [u64; 3],
    shapes: HashMap<Shape, Option<u64>>,
    morphs: u64,
    written: IdSet,
    stale: IdSet,
    jobs: Vec<Job>,
}

/// What measuring one page gives, and its scratch.
#[derive(Default)]
struct Job {
    changes: Changes,
    gliding: Vec<u32>,
    pose: Pose,
}

pub(super) fn updated_trees<V: Volume>(world: &mut World, placement: Placement) -> Arc<Trees> {
    let update = |world: &mut World, trackers: &mut Trackers<V>| {
        let tracker = trackers.0[placement as usize]
            .get_or_insert_with(|| Tracker::new::<V>(world, placement));
        tracker.update::<V>(world);
        tracker.trees.clone()
    };
    world.with_resource(update).expect("an update runs no code of the game's")
}

fn revision_of(shape: Shape, assets: &Assets) -> Option<u64> {
    match shape {
        Shape::Mesh(mesh) => assets.revision(mesh),
        Shape::Sprite(sprite) => assets.revision(sprite),
    }
}

impl Tracker {
    fn new<V: Volume>(world: &mut World, placement: Placement) -> Self {
        Tracker {
            placement,
            gliding: IdSet::default(),
            moment: (0, 0, None),
            trees: Arc::default(),
            upkeep: Upkeep::default(),
            motion: MotionReader::new(world),
            volumes: ChangeReader::of_component::<V>(world),
            deforming: IdSet::default(),
            assets: [0; 3],
            shapes: HashMap::new(),
            morphs: 0,
            written: IdSet::default(),
            stale: IdSet::default(),
            jobs: Vec::new(),
        }
    }

    fn update<V: Volume>(&mut self, world: &mut World) {
        profiling::scope!("update spatial index");
        self.find_stale::<V>(world);
        let count: usize = self.stale.pages().map(|(_, mask)| mask.count()).sum();
        if count == 0 {
            return;
        }
        if self.is_sweep_cheaper(world, count) {
            // A skin reads every joint of its rig. As drawn, they are posed together anyway.
            match self.placement == Placement::Simulated && !self.deforming.is_empty() {
                true => world.propagate_with_joints(),
                false => world.propagate(),
            }
        }

        let (world, trees) = (&*world, Arc::make_mut(&mut self.trees));
        let mut pages = self.stale.pages();
        while pages.len() > 0 {
            let round = pages.len().min(PAGES_PER_ROUND);
            self.jobs.resize_with(self.jobs.len().max(round), Default::default);
            let jobs = self.jobs[..round].iter_mut().zip(&mut pages);
            let run = |(job, page)| measure::<V>(world, (self.placement, &self.upkeep), page, job);
            world.pool().for_each_if_worth(count * NANOS_PER_BOX, jobs, run);
            let done = self.jobs[..round].iter();
            done.clone().flat_map(|job| &job.gliding).for_each(|&index| self.gliding.insert(index));
            self.upkeep.put_all(trees, done.map(|job| &job.changes), world.pool());
        }
        self.upkeep.finish(trees, world.pool());
    }

    fn find_stale<V: Volume>(&mut self, world: &mut World) {
        let mut anything = self.motion.read(world, &mut self.stale);
        let morphs = Components::<MorphWeights>::of(world).revision();
        anything |= std::mem::replace(&mut self.morphs, morphs) != morphs;
        self.volumes.read_indices(world, &mut self.written);

        let (column, assets) = (Components::<V>::of(world), world.assets());
        let kinds = [
            assets.kind_revision::<Mesh>(),
            assets.kind_revision::<Sprite>(),
            assets.kind_revision::<Skin>(),
        ];
        if std::mem::replace(&mut self.assets, kinds) != kinds {
            anything = true;
            if self.shapes.iter().any(|(&shape, &seen)| revision_of(shape, assets) != seen) {
                self.shapes.clear();
                column.pages().for_each(|(page, mask)| self.written.insert_page(page, &mask));
            }
        }

        let mut last_shape = None;
        for index in self.written.iter() {
            let volume = column.get(index);
            self.deforming.set(index, volume.is_some_and(|volume| volume.deforms(assets)));
            let Some(volume) = volume else { continue };
            self.motion.watch(world, index);
            if let Some(shape) = volume.shape().filter(|&shape| Some(shape) != last_shape) {
                self.shapes.insert(shape, revision_of(shape, assets));
                last_shape = Some(shape);
                let Shape::Mesh(mesh) = shape else { continue };
                let lods = assets.get(mesh).into_iter().flat_map(|mesh| mesh.lods());
                for level in lods.filter_map(|lod| lod.mesh) {
                    self.shapes.insert(level.into(), assets.revision(level));
                }
            }
        }
        let time = world.time();
        let moment =
            (time.frame(), time.step(), time.is_interpolated().then(|| time.drawn_fraction()));
        if std::mem::replace(&mut self.moment, moment) != moment || anything {
            self.stale.insert_all(&self.gliding);
            self.gliding.clear();
        }
        self.stale.restrict(|page| column.page(page));
        self.stale.insert_all(&self.written);
        if anything {
            self.stale.insert_all(&self.deforming);
        }
    }

    /// Evaluating costs each entity its depth, and a sweep poses every rig. Either gives the same
    /// bits, so this guesses from a few entities.
    fn is_sweep_cheaper(&self, world: &World, count: usize) -> bool {
        let pages = self.stale.pages().step_by(self.stale.pages().len().div_ceil(16));
        let samples = pages.filter_map(|(page, mask)| {
            let entity = mask.indices(page).filter_map(|index| world.entity_at(index)).next()?;
            let skin = if self.deforming.contains(entity.index()) { NODES_PER_SKIN } else { 0 };
            Some(world.ancestors(entity).count() + 1 + skin)
        });
        let (nodes, samples) = samples.fold((0, 0), |(sum, n), nodes| (sum + nodes, n + 1));
        (nodes * EVALUATION_COST).saturating_mul(count) > world.len() * samples
    }
}

fn measure<V: Volume>(
    world: &World,
    (by, upkeep): (Placement, &Upkeep),
    (page, mask): (usize, &PageMask),
    job: &mut Job,
) {
    let (Job { changes, gliding, pose }, column) = (job, Components::<V>::of(world));
    let interpolates = by == Placement::Drawn && world.time().is_interpolated();

    gliding.clear();
    let entries = mask.indices(page).map(|id| {
        let Some((entity, volume)) = column.get_with_entity(id) else {
            return Entry { id, ..Entry::NONE };
        };
        let bounds = volume.world_box(world, entity, by, pose);
        if interpolates
            && (volume.deforms(world.assets())
                || by.of(world, entity) != Placement::Simulated.of(world, entity))
        {
            gliding.push(id);
        }
        let layers = if bounds.is_empty() { 0 } else { volume.layers(world, entity).0 };
        Entry { bounds, layers, id, generation: (entity.to_bits() >> 32) as u32 }
    });
    upkeep.sort_out(entries, changes);
}
