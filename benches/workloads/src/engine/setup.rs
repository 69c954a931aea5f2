use std::sync::Arc;

use tierra_core::{Entity, SimdLevel, Transform, World, WorldTransform, glam::Quat, jobs::Pool};

use crate::{Case, Check, Local, Report};

/// Why a workload could not run.
pub type Error = Box<dyn std::error::Error + Send + Sync>;

/// Tierra's name in a report.
pub const PEER: &str = concat!("tierra ", env!("CARGO_PKG_VERSION"));

/// Where frames run: inside `Pool::run`, as a headless host's would, or on a thread of the caller's,
/// which wakes the pool for each parallel section. The first is the default.
pub const VARIANTS: [&str; 2] = ["in-pool", "caller"];

/// A [`Case`], with the threads and the SIMD level that it asks for.
pub struct Setup {
    /// What to run.
    pub case: Case,
    /// The threads of its worlds.
    pub pool: Pool,
    /// Whether a workload that draws uses a real device, not wgpu's noop back end.
    pub gpu: bool,
    simd: SimdLevel,
}

impl Setup {
    /// Fails on an unknown variant, or a SIMD level that this processor lacks.
    pub fn new(mut case: Case) -> Result<Self, Error> {
        if case.variant.is_empty() {
            case.variant = VARIANTS[0].into();
        } else if !VARIANTS.contains(&case.variant.as_str()) {
            return Err(format!("no variant `{}`; there are {VARIANTS:?}", case.variant).into());
        }
        let simd: SimdLevel = case.simd.as_deref().unwrap_or("auto").parse()?;
        let pool = Pool::new(case.threads);
        let timed = pool.clone();
        case.simd = Some(simd.to_string());
        case.parallel_time = Some(Arc::new(move || timed.parallel_time()));
        Ok(Setup { case, pool, gpu: false, simd })
    }

    /// Sets [`Setup::gpu`].
    pub fn on_gpu(self, gpu: bool) -> Self {
        Setup { gpu, ..self }
    }

    /// An empty world on those threads, at that level.
    pub fn world(&self) -> World {
        let mut world = World::with_pool(self.pool.clone());
        world.set_simd(self.simd).expect("only an available level parses");
        world
    }
}

/// A named workload.
#[derive(Clone, Copy)]
pub struct Workload {
    /// Its name on a command line.
    pub name: &'static str,
    /// What it does, in a line.
    pub about: &'static str,
    run: fn(&Setup) -> Result<Report, Error>,
    rolls_back: bool,
}

impl Workload {
    /// `run` builds a scene in [`Setup::world`] and times its frames.
    pub const fn new(
        name: &'static str,
        about: &'static str,
        run: fn(&Setup) -> Result<Report, Error>,
    ) -> Self {
        Workload { name, about, run, rolls_back: false }
    }

    /// Says that it follows [`Case::rollback`], which others refuse.
    pub const fn with_rollback(self) -> Self {
        Workload { rolls_back: true, ..self }
    }

    /// Runs it where the variant says, and adds how often the pool was woken in all.
    pub fn run(&self, setup: &Setup) -> Result<Report, Error> {
        if setup.case.rollback > 0 && !self.rolls_back {
            return Err(format!("`{}` does not roll back; `battle` does", self.name).into());
        }
        let run = || (self.run)(setup);
        let mut report = if setup.case.has("caller") { run() } else { setup.pool.run(run) }?;
        report.extra.push(("wakes", setup.pool.wakes() as f64));
        Ok(report)
    }
}

/// A hash (FNV-1a, by words) of the bits of every world transform, in the order of the ids.
pub fn state_hash(world: &World) -> u64 {
    let transforms = world.query::<&WorldTransform, ()>().expect("it borrows one thing");
    let words = transforms.iter().flat_map(|matrix| matrix.to_cols_array()).map(f32::to_bits);
    words.fold(0xcbf2_9ce4_8422_2325, |hash, word| {
        (hash ^ u64::from(word)).wrapping_mul(0x100_0000_01b3)
    })
}

/// Where the last propagation put an entity. `None` if it is dead or anything is out of date.
pub(super) fn stored_position(world: &World, entity: Entity) -> Option<[f32; 3]> {
    Some(world.stored_transform(entity)?.translation.into())
}

#[inline]
pub(super) fn transform(local: Local) -> Transform {
    Transform::from_translation(local.translation.into())
        .with_rotation(Quat::from_array(local.rotation))
}

/// For a world that has no model and is not yet propagated: what a sweep stores must be, to the
/// bit, what each node gives when it is evaluated alone.
pub fn check_sweep(world: &mut World) -> Result<Check, Error> {
    let places = world.query::<(Entity, &WorldTransform), ()>()?;
    let alone: Vec<_> = places.iter().map(|(node, matrix)| (node, matrix.translation)).collect();
    world.propagate();
    let mut check = Check::new(0.0);
    for (node, alone) in alone {
        check.node(stored_position(world, node), Some(alone.as_dvec3().to_array()));
    }
    Ok(check)
}
