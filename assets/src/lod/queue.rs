//! Simplifies meshes off the frame's path, one task at a time.

use std::sync::mpsc::{self, Receiver, Sender};
use std::sync::{Arc, Mutex};

use tierra_core::jobs::Pool;
use tierra_core::{Assets, Handle, Mesh};

use super::simplify::simplify;

/// A mesh, and the levels of detail to make for it.
#[derive(Clone, Debug)]
#[must_use]
pub struct Simplification {
    mesh: Handle<Mesh>,
    levels: Vec<Level>,
    weld: bool,
}

#[derive(Clone, Copy, Debug)]
struct Level {
    quality: f32,
    threshold: f32,
}

impl Simplification {
    /// A task with no levels yet.
    pub fn new(mesh: Handle<Mesh>) -> Self {
        Self { mesh, levels: Vec::new(), weld: true }
    }

    /// Adds a level that starts at `threshold`, a distance unless the mesh has another
    /// [`LodMetric`](tierra_core::LodMetric).
    ///
    /// Each primitive gets at most `floor(quality × triangles)` triangles, where that is possible
    /// without moving an open border or flipping a triangle. Points and lines stay as they are.
    pub fn level(mut self, quality: f32, threshold: f32) -> Self {
        self.levels.push(Level { quality, threshold });
        self
    }

    /// Leaves vertices that share a position apart, which keeps every seam and hard edge.
    ///
    /// By default equal vertices are welded first, and seams give way if the target needs it.
    /// Without that, a mesh with flat shading or no indices can hardly be simplified.
    pub fn without_welding(self) -> Self {
        Self { weld: false, ..self }
    }
}

/// Why a [`Simplification`] was refused.
#[derive(Clone, Copy, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the messages explain the variants")]
pub enum SimplifyError {
    #[error("the mesh {0:?} is not among the assets")]
    MissingMesh(Handle<Mesh>),
    #[error("a quality of {0} is not between 0 and 1")]
    Quality(f32),
    #[error("a level cannot start at {0}: it must be finite, not negative, and the only one there")]
    Threshold(f32),
    #[error("the thread that simplifies meshes is not running")]
    NoThread,
}

/// A finished [`Simplification`].
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Simplified {
    /// The mesh that the task named.
    pub mesh: Handle<Mesh>,
    /// Its new levels, in the task's order. None if it was freed or replaced in the meantime.
    pub levels: Vec<Handle<Mesh>>,
}

struct Job {
    task: Simplification,
    source: Mesh,
    results: Vec<Mesh>,
}

/// Makes levels of detail in the background, first in, first out. Its thread starts with the
/// first task and ends when the queue is dropped.
///
/// ```
/// use tierra_assets::{Simplification, SimplificationQueue};
/// use tierra_core::{Graphic, Prefab};
///
/// let model = tierra_assets::character();
/// let mesh = model.prefab().get::<Graphic>(Prefab::ROOT).and_then(Graphic::mesh).unwrap();
/// let mut assets = model.prefab().assets().clone();
///
/// let mut queue = SimplificationQueue::new();
/// queue.push(&assets, Simplification::new(mesh).level(0.5, 20.0).level(0.2, 50.0))?;
/// // A game calls `install` once a frame instead.
/// queue.finish(&mut assets);
/// assert_eq!(assets.get(mesh).unwrap().lods().len(), 2);
/// # Ok::<(), tierra_assets::SimplifyError>(())
/// ```
pub struct SimplificationQueue {
    pool: Pool,
    /// The mutex is never locked. It only makes the queue `Sync`.
    worker: Option<(Sender<Job>, Mutex<Receiver<Job>>)>,
    pending: usize,
}

impl Default for SimplificationQueue {
    fn default() -> Self {
        Self::new()
    }
}

impl SimplificationQueue {
    /// A queue that makes a task's levels one after another.
    pub fn new() -> Self {
        Self::with_pool(Pool::new(1))
    }

    /// A queue that makes a task's levels in parallel on `pool`, which should not be the world's.
    pub fn with_pool(pool: Pool) -> Self {
        Self { pool, worker: None, pending: 0 }
    }

    /// Adds a task for the mesh as it is now.
    pub fn push(&mut self, assets: &Assets, task: Simplification) -> Result<(), SimplifyError> {
        let source = assets.get(task.mesh).ok_or(SimplifyError::MissingMesh(task.mesh))?.clone();
        for (index, &Level { quality, threshold }) in task.levels.iter().enumerate() {
            if !(0.0..=1.0).contains(&quality) {
                return Err(SimplifyError::Quality(quality));
            }
            let taken = task.levels[..index].iter().any(|level| level.threshold == threshold);
            if taken || !(0.0..f32::INFINITY).contains(&threshold) {
                return Err(SimplifyError::Threshold(threshold));
            }
        }
        let (jobs, _) = match &mut self.worker {
            Some(worker) => worker,
            idle => idle.insert(start_worker(self.pool.clone())?),
        };
        jobs.send(Job { task, source, results: Vec::new() })
            .map_err(|_| SimplifyError::NoThread)?;
        self.pending += 1;
        Ok(())
    }

    /// How many tasks have not been reported yet.
    pub fn pending(&self) -> usize {
        self.pending
    }

    /// Gives meshes the levels of the tasks that are complete, and reports each such task once.
    /// It never waits, and allocates nothing if none is.
    pub fn install(&mut self, assets: &mut Assets) -> Vec<Simplified> {
        self.collect(assets, |done| done.try_recv().ok())
    }

    /// Waits for all tasks, and installs them.
    pub fn finish(&mut self, assets: &mut Assets) -> Vec<Simplified> {
        self.collect(assets, |done| done.recv().ok())
    }

    fn collect(
        &mut self,
        assets: &mut Assets,
        next: fn(&Receiver<Job>) -> Option<Job>,
    ) -> Vec<Simplified> {
        let Some((_, done)) = &mut self.worker else { return Vec::new() };
        let done = done.get_mut().expect("a mutex that is never locked is never poisoned");
        let jobs = std::iter::from_fn(|| next(done)).take(self.pending);
        let reports: Vec<_> = jobs.map(|job| job.install(assets)).collect();
        self.pending -= reports.len();
        reports
    }
}

impl std::fmt::Debug for SimplificationQueue {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("SimplificationQueue")
            .field("pending", &self.pending)
            .finish_non_exhaustive()
    }
}

fn start_worker(pool: Pool) -> Result<(Sender<Job>, Mutex<Receiver<Job>>), SimplifyError> {
    let ((jobs, waiting), (finished, done)) = (mpsc::channel::<Job>(), mpsc::channel());
    let work = move || {
        for mut job in waiting {
            job.run(&pool);
            if finished.send(job).is_err() {
                break;
            }
        }
    };
    let thread = std::thread::Builder::new().name("tierra-simplify".into());
    thread.spawn(work).map_err(|_| SimplifyError::NoThread)?;
    Ok((jobs, Mutex::new(done)))
}

impl Job {
    fn run(&mut self, pool: &Pool) {
        self.results = vec![Mesh::new([]); self.task.levels.len()];
        pool.for_each(self.results.iter_mut().zip(&self.task.levels), |(result, level)| {
            *result = simplify(&self.source, level.quality, self.task.weld);
        });
    }

    fn install(self, assets: &mut Assets) -> Simplified {
        let mesh = self.task.mesh;
        let mut report = Simplified { mesh, levels: Vec::new() };
        let unchanged = assets.get(mesh).is_some_and(|now| parts(now).eq(parts(&self.source)));
        let Some(name) = assets.name(mesh).filter(|_| unchanged).map(String::from) else {
            return report;
        };
        for (result, Level { threshold, .. }) in self.results.into_iter().zip(self.task.levels) {
            let level = assets.insert(&format!("{name}/lod/{threshold}"), result);
            assets.get_mut(mesh).expect("it was just found").add_lod(threshold, Some(level));
            report.levels.push(level);
        }
        report
    }
}

/// What makes two meshes the same, whatever their levels of detail.
fn parts(mesh: &Mesh) -> impl Iterator<Item = impl PartialEq + use<>> {
    mesh.primitives().iter().map(|part| (Arc::as_ptr(part.geometry()), part.material()))
}
