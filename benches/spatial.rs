//! The spatial index, against testing every object and against parry's BVH.
//!
//! `cargo bench -p tierra-benches --bench spatial`. Each iteration runs every contender in turn on
//! the same input and checks that they agree, so the ratios printed at the end are interleaved.

use std::{
    sync::atomic::{AtomicUsize, Ordering::Relaxed},
    time::{Duration, Instant},
};

use criterion::{Criterion, SamplingMode};
use parry3d::{
    bounding_volume::Aabb as ParryAabb,
    partitioning::{Bvh, BvhBuildStrategy, BvhLeafUpdateStatus, BvhNode, BvhWorkspace},
};
use tierra_addons::spatial::{Bounds, Ray, Spatial, WorldSpatial};
use tierra_core::{
    Aabb, Entity, Graphic, Mesh, Random, Transform, World, WorldTransform, glam::Vec3, jobs::Pool,
};

/// Objects are cubes of this half size, one for every `SPACING` cubed.
const HALF: f32 = 0.25;
const SPACING: f32 = 2.0;
/// A query finds about eight objects.
const RADIUS: f32 = 2.0;
/// The most that an object moves along each axis in a frame.
const SPEED: f32 = 0.1;
/// More than any object has.
const MOST_NEIGHBOURS: usize = 64;
const PER_JOB: usize = 1024;

fn scatter(count: usize, reach: f32, random: &mut Random) -> Vec<Vec3> {
    (0..count).map(|_| Vec3::from([(); 3].map(|()| random.range(-reach..reach)))).collect()
}

fn half_side(count: usize) -> f32 {
    (count as f32).cbrt() * SPACING / 2.0
}

fn timed<R>(work: impl FnOnce() -> R) -> (Duration, R) {
    let start = Instant::now();
    let result = work();
    (start.elapsed(), result)
}

/// Reports each contender to criterion, and then its time as a multiple of the first's. `set_up`
/// gives a function that runs one round of all.
fn contest<const N: usize, R: FnMut() -> [Duration; N]>(
    criterion: &mut Criterion,
    name: &str,
    contenders: [&str; N],
    set_up: impl Fn() -> R,
) {
    let (mut round, mut totals, mut rounds) = (None, [Duration::ZERO; N], 0);
    let mut group = criterion.benchmark_group(name);
    group.sampling_mode(SamplingMode::Flat);
    for (reported, contender) in contenders.into_iter().enumerate() {
        group.bench_function(contender, |bencher| {
            let round = round.get_or_insert_with(&set_up);
            bencher.iter_custom(|count| {
                let before = totals[reported];
                for _ in 0..count {
                    totals.iter_mut().zip(round()).for_each(|(total, took)| *total += took);
                    rounds += 1;
                }
                totals[reported] - before
            });
        });
    }
    group.finish();
    for (contender, total) in contenders.into_iter().zip(totals).filter(|_| rounds > 0) {
        let (mean, ratio) = (total / rounds, total.div_duration_f64(totals[0]));
        println!("{name}/{contender}: {mean:.2?} in {rounds} rounds, {ratio:.2} times the first's");
    }
}

/// The nearest of some boxes along a ray, with nothing but the slab test.
fn first_box(boxes: impl Iterator<Item = Aabb>, ray: Ray) -> Option<f32> {
    let (origin, inverse) = (ray.origin().to_vec3a(), ray.direction().recip().to_vec3a());
    let hits = boxes.filter_map(|bounds| {
        let [a, b] = [bounds.min, bounds.max].map(|corner| (corner.to_vec3a() - origin) * inverse);
        let enter = a.min(b).max_element().max(0.0);
        (enter <= a.max(b).min_element()).then_some(enter)
    });
    hits.reduce(f32::min)
}

/// A whole pick, with the check for changes and the triangles, against testing only boxes: those
/// of every entity in the world, and the same ones ready made in an array.
fn picking(count: usize) -> impl FnMut() -> [Duration; 3] {
    const PICKS: usize = 64;
    let (mut world, mut random, reach) = (World::new(), Random::new(1), half_side(count));
    let cube = Graphic::new(world.assets_mut().insert("cube", Mesh::cube()));
    let spawn = |center| {
        let place = Transform::from_translation(center).with_scale(Vec3::splat(HALF * 2.0));
        let entity = world.spawn(place).expect("finite");
        world.insert(entity, cube).expect("alive");
        Aabb { min: center - HALF, max: center + HALF }
    };
    let boxes: Vec<_> = scatter(count, reach, &mut random).into_iter().map(spawn).collect();
    let eye = Vec3::new(0.0, reach, reach * 3.0);
    let (took, _) = timed(|| world.pick(Ray::new(eye, -eye), |_, _| true));
    println!("the first pick among {count}, which builds the index, took {took:.2?}");

    move || {
        let aims = scatter(PICKS, reach, &mut random);
        let rays: [Ray; PICKS] = std::array::from_fn(|i| Ray::new(eye, aims[i] - eye));
        let (ours, hits) = timed(|| rays.map(|ray| world.pick(ray, |_, _| true)));
        let entities = timed(|| {
            let all = world.query::<(&WorldTransform, &Graphic), ()>().expect("read only");
            let local = Aabb { min: Vec3::splat(-0.5), max: Vec3::splat(0.5) };
            first_box(all.iter().map(|(at, _)| local.transformed(&at)), rays[0])
        });
        let array = timed(|| first_box(boxes.iter().copied(), rays[0]));
        for first in [entities.1, array.1] {
            let [got, want] = [hits[0].map(|hit| hit.distance), first].map(|at| at.unwrap_or(-1.0));
            assert!((got - want).abs() < 1e-2, "picked at {got}, not {want}");
        }
        [ours / PICKS as u32, entities.0, array.0]
    }
}

/// Has `find` count the neighbours of every point, on all threads.
fn count_neighbours(pool: &Pool, points: &[Vec3], find: impl Fn(Vec3) -> usize + Sync) -> usize {
    let total = AtomicUsize::new(0);
    pool.for_each(points.chunks(PER_JOB), |points| {
        total.fetch_add(points.iter().map(|&point| find(point)).sum(), Relaxed);
    });
    total.into_inner()
}

#[inline]
fn is_near(min: Vec3, max: Vec3, point: Vec3) -> bool {
    point.distance_squared(point.clamp(min, max)) <= RADIUS * RADIUS
}

/// parry's tree, kept as rapier's broad phase keeps it, with its parallel update and refit.
struct Parry {
    tree: Bvh,
    workspace: BvhWorkspace,
    updates: Vec<(ParryAabb, u32, f32)>,
    statuses: Vec<BvhLeafUpdateStatus>,
    /// Whether it tests nodes against the sphere itself, and not with its own query for boxes.
    by_sphere: bool,
    /// The points in the order of its leaves, in which the queries find most of their nodes in the cache.
    sorted: Option<Vec<Vec3>>,
}

fn parry_box(center: Vec3, half: f32) -> ParryAabb {
    ParryAabb::new((center - half).to_array().into(), (center + half).to_array().into())
}

impl Parry {
    fn new(points: &[Vec3], (by_sphere, sorts): (bool, bool)) -> Self {
        let boxes: Vec<_> = points.iter().map(|&point| parry_box(point, HALF)).collect();
        let tree = Bvh::from_leaves(BvhBuildStrategy::Binned, &boxes);
        let (workspace, updates, statuses) = Default::default();
        Parry { tree, workspace, updates, statuses, by_sphere, sorted: sorts.then(Vec::new) }
    }

    fn frame(&mut self, pool: &Pool, points: &[Vec3]) -> usize {
        self.updates.clear();
        self.updates.extend(points.iter().zip(0..).map(|(&at, id)| (parry_box(at, HALF), id, 0.0)));
        self.tree.insert_or_update_batch_partially_parallel(&self.updates, &mut self.statuses);
        self.tree.optimize_incremental(&mut self.workspace);
        self.tree.refit_parallel(&mut self.workspace);
        if let Some(sorted) = &mut self.sorted {
            sorted.clear();
            sorted.extend(self.tree.leaves(|_| true).map(|id| points[id as usize]));
        }
        count_neighbours(pool, self.sorted.as_deref().unwrap_or(points), |point| {
            if self.by_sphere {
                let is_near = |node: &BvhNode| {
                    is_near(node.mins().to_array().into(), node.maxs().to_array().into(), point)
                };
                return self.tree.leaves(is_near).count();
            }
            let region = parry_box(point, RADIUS + 1e-3);
            let found = self.tree.intersect_aabb(&region).map(|id| points[id as usize]);
            found.filter(|&other| is_near(other - HALF, other + HALF, point)).count()
        })
    }
}

/// Every object moves, and then asks for its neighbours. Moving them is not timed.
fn neighbours(count: usize) -> impl FnMut() -> [Duration; 5] {
    let (mut world, mut random, reach) = (World::new(), Random::new(2), half_side(count));
    let (mut points, mut steps) =
        (scatter(count, reach, &mut random), scatter(count, SPEED, &mut random));
    let spawn = |&point| {
        let entity = world.spawn(Transform::from_translation(point)).expect("finite");
        world
            .insert(entity, Bounds::from_half_size(Vec3::splat(HALF)))
            .map(|()| entity)
            .expect("alive")
    };
    let entities: Vec<Entity> = points.iter().map(spawn).collect();
    let mut parry =
        [(false, false), (true, false), (false, true)].map(|way| Parry::new(&points, way));
    let pool = world.pool().clone();
    // As parry's, its first tree is built before the clock runs.
    drop(world.spatial::<Bounds>());

    move || {
        for ((point, step), &entity) in points.iter_mut().zip(&mut steps).zip(&entities) {
            *step = Vec3::select((*point + *step).abs().cmpgt(Vec3::splat(reach)), -*step, *step);
            *point += *step;
            world.set_translation(entity, *point).expect("finite");
        }
        let (update, spatial) = timed(|| pool.run(|| world.spatial::<Bounds>()));
        let together =
            timed(|| pool.run(|| count_neighbourhoods(&spatial, &entities, MOST_NEIGHBOURS)));
        let singly = timed(|| {
            pool.run(|| {
                count_neighbours(&pool, &points, |point| spatial.in_sphere(point, RADIUS).count())
            })
        });
        let [boxes, spheres, sorted] =
            parry.each_mut().map(|parry| timed(|| pool.run(|| parry.frame(&pool, &points))));
        assert_eq!(
            [singly.1, boxes.1, spheres.1, sorted.1],
            [together.1; 4],
            "all find the same neighbours"
        );
        [update + together.0, update + singly.0, boxes.0, spheres.0, sorted.0]
    }
}

/// With each object itself, as the other ways count.
fn count_neighbourhoods(spatial: &Spatial, entities: &[Entity], most: usize) -> usize {
    let counts = spatial.neighbourhoods(RADIUS, most, |_, others| 1 + others.count());
    entities.iter().map(|&entity| counts.get(entity).expect("it has bounds")).sum()
}

/// The eight nearest of each object, where they are spread out, where all touch, and where all are on one spot.
fn huddles(count: usize) -> impl FnMut() -> [Duration; 3] {
    let mut crowds = [half_side(count), HALF / 4.0, 0.0].map(|reach| {
        let (mut world, points) = (World::new(), scatter(count, 1.0, &mut Random::new(3)));
        let bundle = |&point: &Vec3| {
            (Transform::from_translation(point * reach), Bounds::from_half_size(Vec3::splat(HALF)))
        };
        let entities = world.spawn_many(points.iter().map(bundle)).expect("finite");
        (world.spatial::<Bounds>(), entities)
    });
    move || {
        crowds
            .each_mut()
            .map(|(spatial, entities)| timed(|| count_neighbourhoods(spatial, entities, 8)).0)
    }
}

fn main() {
    let mut criterion = Criterion::default()
        .sample_size(10)
        .warm_up_time(Duration::from_millis(500))
        .measurement_time(Duration::from_secs(4))
        .configure_from_args();
    let contenders = ["tierra", "every_entity", "array_of_boxes"];
    contest(&mut criterion, "pick_1m", contenders, || picking(1_000_000));
    let contenders =
        ["tierra", "tierra_singly", "parry_by_box", "parry_by_sphere", "parry_in_leaf_order"];
    contest(&mut criterion, "neighbours_100k", contenders, || neighbours(100_000));
    contest(&mut criterion, "huddle_100k", ["spread", "touching", "one_spot"], || huddles(100_000));
    criterion.final_summary();
}
