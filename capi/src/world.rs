//! Creating worlds and running their steps.

use std::{ffi::c_void, mem::MaybeUninit, time::Duration};

use tierra_core::{Entity, Timing, World, jobs::Pool};

use crate::{
    events::Events,
    geometry::{TierraEntity, entity},
    layout::Layout,
    memory::given,
    moves::Moves,
    scheduler::{Context, HostScheduler, TierraRunTasks},
    status::{
        Outcome, TierraStatus,
        TierraStatus::{TierraErrorInternal, TierraErrorLimit},
        call, fail,
    },
    table::{Named, Table},
};

const MOST_THREADS: u32 = 1024;

/// Entities in one hierarchy, with their components and animation.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct TierraWorld {
    /// 0 names none.
    pub id: u64,
}

/// Start from `tierra_default_world_def`.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct TierraWorldDef {
    /// The time that a step simulates. The default is a sixtieth of a second. Saves and checksums do not have it.
    pub step_nanoseconds: u64,
    /// How many tasks can run at once, up to 1,024. The default, 0, is one for each core.
    pub threads: u32,
    /// The host's job system. If it is null, as by default, the world starts threads of its own.
    pub run_tasks: TierraRunTasks,
    /// What `run_tasks` is given last.
    pub context: *mut c_void,
    /// The `TIERRA_EVENT_` bits of the events to keep for `tierra_take_events`. By default none.
    pub events: u32,
    /// Has `tierra_propagate` pose every rig and store all joints' matrices. By default a joint is posed when it is
    /// read, which is quicker unless most are. No result changes.
    pub stores_joints: bool,
}

/// A world, with what the API keeps beside it.
pub(crate) struct Host {
    pub world: World,
    pub events: Events,
    /// Made when it is first asked for.
    pub moves: Option<Moves>,
    pub layouts: Vec<Layout>,
    /// Scratch, kept for its memory.
    pub entities: Vec<Entity>,
    pub value: Vec<MaybeUninit<u8>>,
}

impl Named for Host {
    const KIND: &str = "world";
    const LETTER: u8 = b'W';
}

pub(crate) static WORLDS: Table<Host> = Table::new();

impl Host {
    /// Makes `entities` those with these ids, all of which live.
    pub fn list(&mut self, ids: &[TierraEntity]) -> Outcome {
        self.list_unchecked(ids)?;
        Ok(self.entities.iter().try_for_each(|&entity| self.world.check_alive(entity))?)
    }

    /// [`Host::list`], for a call of the world that checks them itself.
    pub fn list_unchecked(&mut self, ids: &[TierraEntity]) -> Outcome {
        self.entities.clear();
        ids.iter().try_for_each(|&id| entity(id).map(|entity| self.entities.push(entity)))
    }

    /// The first of what has been refused since the last call.
    pub fn check_refusals(&mut self) -> Outcome {
        self.world.take_refusals().into_iter().next().map_or(Ok(()), |refusal| Err(refusal.into()))
    }
}

/// The entity with this id, which lives.
#[inline]
pub(crate) fn living(world: &World, id: TierraEntity) -> Outcome<Entity> {
    let entity = entity(id)?;
    Ok(world.check_alive(entity).map(|()| entity)?)
}

/// The body of an exported function that changes a world.
pub(crate) fn edit(world: TierraWorld, body: impl FnOnce(&mut Host) -> Outcome) -> TierraStatus {
    call(|| WORLDS.write(world.id, body))
}

/// The body of one that only reads.
pub(crate) fn read(world: TierraWorld, body: impl FnOnce(&Host) -> Outcome) -> TierraStatus {
    call(|| WORLDS.read(world.id, body))
}

/// The body of one that reads a single value.
pub(crate) fn answer<T>(
    world: TierraWorld,
    out: Option<&mut MaybeUninit<T>>,
    find: impl FnOnce(&Host) -> Outcome<T>,
) -> TierraStatus {
    read(world, |host| {
        given(out, "out")?.write(find(host)?);
        Ok(())
    })
}

/// Lends `work` a world that a C host has created, for a game that has some of its rules in Rust. A panic is
/// reported as a status.
///
/// ```
/// use std::mem::MaybeUninit;
/// use tierra_c::*;
///
/// let mut world = MaybeUninit::uninit();
/// // SAFETY: the defaults have no callback, and the call writes the id.
/// let world = unsafe {
///     _ = tierra_create_world(Some(&tierra_default_world_def()), Some(&mut world));
///     world.assume_init()
/// };
/// let status = with_world(world, |world| _ = world.add_system(tierra_core::Phase::Update, || println!("a step")));
/// assert_eq!([status, tierra_step(world)], [TierraStatus::TierraOk; 2]);
/// ```
pub fn with_world(world: TierraWorld, work: impl FnOnce(&mut World)) -> TierraStatus {
    edit(world, |host| {
        work(&mut host.world);
        Ok(())
    })
}

/// The defaults.
#[unsafe(no_mangle)]
pub extern "C" fn tierra_default_world_def() -> TierraWorldDef {
    TierraWorldDef {
        step_nanoseconds: Timing::DEFAULT_STEP.as_nanos() as u64,
        threads: 0,
        run_tasks: None,
        context: std::ptr::null_mut(),
        events: 0,
        stores_joints: false,
    }
}

/// An empty world.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tierra_create_world(
    def: Option<&TierraWorldDef>,
    world: Option<&mut MaybeUninit<TierraWorld>>,
) -> TierraStatus {
    call(|| {
        let (out, def) = (given(world, "world")?.write(TierraWorld::default()), given(def, "def")?);
        let threads = match def.threads {
            0 => Pool::default().threads(),
            threads @ ..=MOST_THREADS => threads as usize,
            threads => {
                return fail(
                    TierraErrorLimit,
                    format_args!("{threads} threads are more than {MOST_THREADS}"),
                );
            }
        };
        let mut world = World::with_pool(match def.run_tasks {
            Some(run_tasks) => Pool::from_scheduler(
                threads,
                HostScheduler { run_tasks, context: Context(def.context) },
            ),
            None => Pool::new(threads),
        });
        // A linker takes from a static library only what is called, which the add-ons' own installer is not.
        tierra_addons::install(&mut world).or_else(|error| fail(TierraErrorInternal, error))?;
        world.set_timing(Timing::lockstep(Duration::from_nanos(def.step_nanoseconds)))?;
        if def.stores_joints {
            world.set_animation_lod(None);
        }
        let events = Events::new(&mut world, def.events);
        let host = Host {
            world,
            events,
            moves: None,
            layouts: Vec::new(),
            entities: Vec::new(),
            value: Vec::new(),
        };
        WORLDS.insert(host).map(|id| out.id = id)
    })
}

/// Frees a world and all that is in it.
#[unsafe(no_mangle)]
pub extern "C" fn tierra_destroy_world(world: TierraWorld) -> TierraStatus {
    call(|| WORLDS.remove(world.id))
}

/// Runs one step: animators take their transitions, and playbacks advance.
#[unsafe(no_mangle)]
pub extern "C" fn tierra_step(world: TierraWorld) -> TierraStatus {
    edit(world, |host| {
        host.world.step();
        host.check_refusals()
    })
}

/// Stores every world matrix that is out of date, in parallel. It changes no result, only what reading costs.
#[unsafe(no_mangle)]
pub extern "C" fn tierra_propagate(world: TierraWorld) -> TierraStatus {
    edit(world, |host| {
        host.world.propagate();
        Ok(())
    })
}

/// The number of the next step, from 0.
#[unsafe(no_mangle)]
pub extern "C" fn tierra_get_step(
    world: TierraWorld,
    out: Option<&mut MaybeUninit<u64>>,
) -> TierraStatus {
    answer(world, out, |host| Ok(host.world.time().step()))
}

/// How many entities are alive.
#[unsafe(no_mangle)]
pub extern "C" fn tierra_count_entities(
    world: TierraWorld,
    out: Option<&mut MaybeUninit<usize>>,
) -> TierraStatus {
    answer(world, out, |host| Ok(host.world.len()))
}
