//! The host's own job system.

use std::ffi::c_void;

use tierra_core::jobs::Scheduler;

/// One of Tierra's tasks.
pub type TierraTask = unsafe extern "C" fn(index: u32, task_context: *mut c_void);

/// Calls `task(index, task_context)` once for each index below `count`, and returns when all of those calls have.
///
/// They may run on any threads, the caller's too, in any order or one after the other. No task waits for another,
/// and a world has one call of this under way at a time.
pub type TierraRunTasks = Option<
    unsafe extern "C" fn(
        task: TierraTask,
        task_context: *mut c_void,
        count: u32,
        context: *mut c_void,
    ),
>;

/// A pointer that Tierra only hands back to the host.
#[derive(Clone, Copy)]
pub(crate) struct Context(pub *mut c_void);

// SAFETY: it is never followed here, and the header says on which threads the host gets it back.
unsafe impl Send for Context {}
// SAFETY: as above.
unsafe impl Sync for Context {}

pub(crate) struct HostScheduler {
    pub run_tasks: unsafe extern "C" fn(TierraTask, *mut c_void, u32, *mut c_void),
    pub context: Context,
}

type Task<'a> = &'a (dyn Fn(usize) + Sync);

impl Scheduler for HostScheduler {
    fn run(&self, count: usize, mut task: Task<'_>) {
        unsafe extern "C" fn run_one(index: u32, task: *mut c_void) {
            // SAFETY: it is the pointer made below, which lasts until the host's calls have returned.
            let task = unsafe { *task.cast::<Task<'_>>() };
            task(index as usize);
        }
        // SAFETY: whoever created the world promised a function that does what `TierraRunTasks` says.
        unsafe { (self.run_tasks)(run_one, (&raw mut task).cast(), count as u32, self.context.0) };
    }
}
