//! Asking for levels of detail, and hearing that they are ready.

use tierra_core::jobs::Pool;
use tierra_core::{Handle, Mesh, World};

use super::queue::{Job, Level, Queue};

/// A mesh, and the levels of detail to make for it in the background.
///
/// ```
/// use tierra_assets::Simplification;
/// use tierra_core::{Graphic, Transform, World};
///
/// let mut world = World::new();
/// let walker = world.spawn_prefab(tierra_assets::character().prefab(), Transform::IDENTITY)?;
/// let mesh = world.get::<Graphic>(walker).and_then(Graphic::mesh).unwrap();
/// Simplification::new(mesh).level(0.5, 20.0).level(0.2, 50.0).start(&mut world)?;
///
/// // Or carry on, and a later frame installs them.
/// Simplification::finish_all(&mut world);
/// assert_eq!(world.assets().get(mesh).unwrap().lods().len(), 2);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Simplification {
    mesh: Handle<Mesh>,
    levels: Vec<Level>,
    weld: bool,
    pool: Pool,
}

impl Simplification {
    /// A task with no levels yet.
    pub fn new(mesh: Handle<Mesh>) -> Self {
        Self { mesh, levels: Vec::new(), weld: true, pool: Pool::new(1) }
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

    /// Makes the levels side by side on `pool`, not in turn. Frames would wait for the world's own.
    pub fn pool(self, pool: Pool) -> Self {
        Self { pool, ..self }
    }

    /// Queues the task for the mesh as it is now. A world's tasks run one at a time, first in,
    /// first out, on a thread that starts with the first and ends with the world.
    ///
    /// Once all the levels exist, the next [`Phase::EveryFrame`](tierra_core::Phase::EveryFrame)
    /// gives them to the mesh and sends [`Simplified`](crate::Simplified).
    pub fn start(self, world: &mut World) -> Result<(), SimplifyError> {
        let Self { mesh, levels, weld, pool } = self;
        let source = world.assets().get(mesh).ok_or(SimplifyError::MissingMesh(mesh))?.clone();
        for (index, &Level { quality, threshold }) in levels.iter().enumerate() {
            if !(0.0..=1.0).contains(&quality) {
                return Err(SimplifyError::Quality(quality));
            }
            let taken = levels[..index].iter().any(|level| level.threshold == threshold);
            if taken || !(0.0..f32::INFINITY).contains(&threshold) {
                return Err(SimplifyError::Threshold(threshold));
            }
        }
        Queue::push(world, Job { mesh, source, levels, weld, pool }).ok_or(SimplifyError::NoThread)
    }

    /// Waits for all of a world's tasks and installs them now, as a loading screen would.
    pub fn finish_all(world: &mut World) {
        Queue::finish(world);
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
