use std::{
    panic::{self, AssertUnwindSafe},
    sync::{
        Mutex, PoisonError,
        atomic::{
            AtomicBool,
            Ordering::{Acquire, Release},
        },
    },
};

/// A host's own job system, for [`Pool::from_scheduler`](crate::Pool::from_scheduler).
///
/// ```
/// use tierra_jobs::{Pool, Scheduler};
///
/// struct FreshThreads;
///
/// impl Scheduler for FreshThreads {
///     fn run(&self, count: usize, task: &(dyn Fn(usize) + Sync)) {
///         std::thread::scope(|scope| (0..count).for_each(|n| _ = scope.spawn(move || task(n))));
///     }
/// }
///
/// let mut values = [1; 100];
/// Pool::from_scheduler(4, FreshThreads).for_each(values.chunks_mut(10), |some| some.fill(7));
/// assert_eq!(values, [7; 100]);
/// ```
pub trait Scheduler: Send + Sync + 'static {
    /// Calls `task` once with each number below `count`, and returns when all of those calls have.
    ///
    /// They may run on any threads, the caller's too, in any order or one after the other. No task
    /// waits for another or panics, and a pool has one call of this under way at a time.
    fn run(&self, count: usize, task: &(dyn Fn(usize) + Sync));
}

/// Keeps the promises that a [`Scheduler`] is made.
pub(crate) struct Hosted {
    scheduler: Box<dyn Scheduler>,
    is_busy: AtomicBool,
}

impl Hosted {
    pub fn new(scheduler: impl Scheduler) -> Self {
        Hosted { scheduler: Box::new(scheduler), is_busy: AtomicBool::new(false) }
    }

    /// Says `false`, and runs nothing, while another call is under way.
    pub fn run(&self, count: usize, task: &(dyn Fn(usize) + Sync)) -> bool {
        if self.is_busy.swap(true, Acquire) {
            return false;
        }
        let first_panic = Mutex::new(None);
        let guarded = |work: &dyn Fn()| {
            if let Err(panic) = panic::catch_unwind(AssertUnwindSafe(work)) {
                first_panic.lock().unwrap_or_else(PoisonError::into_inner).get_or_insert(panic);
            }
        };
        guarded(&|| self.scheduler.run(count, &|number| guarded(&|| task(number))));
        self.is_busy.store(false, Release);
        if let Some(panic) = first_panic.into_inner().unwrap_or_else(PoisonError::into_inner) {
            panic::resume_unwind(panic);
        }
        true
    }
}
