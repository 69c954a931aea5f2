//! Simplifies meshes off the frame's path, one task at a time.

use std::convert::Infallible;
use std::sync::mpsc::{self, Receiver};
use std::sync::{Arc, Mutex};

use tierra_core::jobs::Pool;
use tierra_core::{Event, Handle, Mesh, Notice, Observer, Phase, World};

use super::simplify::simplify;

/// The event that a [`Simplification`](crate::Simplification) has finished, sent once.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Simplified {
    /// The mesh that the task named.
    pub mesh: Handle<Mesh>,
    /// Its new levels, in the task's order. None if it was freed or replaced in the meantime.
    pub levels: Vec<Handle<Mesh>>,
}

impl Event for Simplified {}

#[derive(Clone, Copy, Debug)]
pub struct Level {
    pub quality: f32,
    pub threshold: f32,
}

pub struct Job {
    pub mesh: Handle<Mesh>,
    pub source: Mesh,
    pub levels: Vec<Level>,
    pub weld: bool,
    pub pool: Pool,
}

/// A job, and a mesh for each of its levels.
type Done = (Job, Vec<Mesh>);

/// A resource of the worlds that have simplified anything.
pub struct Queue {
    /// Has a job done. `None` if the thread has gone.
    submit: Box<dyn Fn(Job) -> Option<()> + Send + Sync>,
    /// The mutex is never locked. It only makes the queue `Sync`.
    done: Mutex<Receiver<Done>>,
    pending: usize,
}

impl Queue {
    /// `None` if there is no thread to do the job.
    pub fn push(world: &mut World, job: Job) -> Option<()> {
        if world.resource::<Self>().is_none() {
            world.insert_resource(Self::start()?);
            // Unlike a system, an observer can be added while systems run.
            world.observe(Observer::new(Self::on_frame).mask(Phase::EveryFrame.mask()));
        }
        let queue = world.resource_mut::<Self>()?;
        (queue.submit)(job)?;
        queue.pending += 1;
        Some(())
    }

    pub fn finish(world: &mut World) {
        Self::install(world, |done| done.recv().ok());
    }

    fn start() -> Option<Self> {
        let (finished, done) = mpsc::channel();
        let (run, done) = (move |job: Job| finished.send(job.run()).ok(), Mutex::new(done));
        // A browser has no other thread.
        if cfg!(target_family = "wasm") {
            return Some(Self { submit: Box::new(run), done, pending: 0 });
        }
        let (waiting, jobs) = mpsc::channel();
        let thread = std::thread::Builder::new().name("tierra-simplify".into());
        thread.spawn(move || jobs.into_iter().try_for_each(run)).ok()?;
        Some(Self { submit: Box::new(move |job| waiting.send(job).ok()), done, pending: 0 })
    }

    fn on_frame(notice: &mut Notice<Phase>) {
        if notice.world.resource::<Self>().is_some_and(|queue| queue.pending > 0) {
            notice.commands.run(|world| {
                Self::install(world, |done| done.try_recv().ok());
                Ok::<_, Infallible>(())
            });
        }
    }

    fn install(world: &mut World, next: fn(&Receiver<Done>) -> Option<Done>) {
        while let Some(queue) = world.resource_mut::<Self>().filter(|queue| queue.pending > 0)
            && let Some((job, results)) = queue.done.get_mut().ok().and_then(|done| next(done))
        {
            queue.pending -= 1;
            let report = Simplified { mesh: job.mesh, levels: job.install(results, world) };
            world.send(report);
        }
    }
}

impl Job {
    fn run(self) -> Done {
        let mut results = vec![Mesh::new([]); self.levels.len()];
        self.pool.for_each(results.iter_mut().zip(&self.levels), |(result, level)| {
            *result = simplify(&self.source, level.quality, self.weld);
        });
        (self, results)
    }

    fn install(&self, results: Vec<Mesh>, world: &mut World) -> Vec<Handle<Mesh>> {
        let assets = world.assets_mut();
        let unchanged = assets.get(self.mesh).is_some_and(|now| parts(now).eq(parts(&self.source)));
        let Some(name) = assets.name(self.mesh).filter(|_| unchanged).map(String::from) else {
            return Vec::new();
        };
        let add = |(result, &Level { threshold, .. })| {
            let level = assets.insert(&format!("{name}/lod/{threshold}"), result);
            assets.get_mut(self.mesh).expect("it was just found").add_lod(threshold, Some(level));
            level
        };
        results.into_iter().zip(&self.levels).map(add).collect()
    }
}

/// What makes two meshes the same, whatever their levels of detail.
fn parts(mesh: &Mesh) -> impl Iterator<Item = impl PartialEq + use<>> {
    mesh.primitives().iter().map(|part| (Arc::as_ptr(part.geometry()), part.material()))
}
