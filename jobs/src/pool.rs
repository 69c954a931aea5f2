use std::{
    fmt,
    sync::{
        Arc, OnceLock,
        atomic::{AtomicBool, AtomicU64, AtomicUsize, Ordering::Relaxed},
    },
    time::Duration,
};

use bumpalo::Bump;
use crossbeam_utils::CachePadded;
use rayon::{ThreadPool, ThreadPoolBuilder};
use web_time::Instant;

use crate::{FrameArenas, Scheduler, handout::Handout, scheduler::Hosted, with_standard_floats};

/// The threads that parallel work runs on: Tierra's own or the host's. Clones share them.
#[derive(Clone)]
pub struct Pool(Arc<Shared>);

struct Shared {
    threads: usize,
    /// Started on first use. `None` if the system refused, when the caller does the work.
    workers: OnceLock<Option<Arc<ThreadPool>>>,
    /// Takes the place of `workers`.
    hosted: Option<Hosted>,
    wakes: AtomicU64,
    /// Whether a parallel section is being timed, so that those inside it are not counted again.
    timing: AtomicBool,
    parallel_nanos: AtomicU64,
    /// For the items of parallel sections.
    arenas: FrameArenas,
}

/// Times an outermost parallel section, even one that panics.
struct Section<'a>(&'a Shared, Instant);

impl Drop for Section<'_> {
    fn drop(&mut self) {
        self.0.parallel_nanos.fetch_add(self.1.elapsed().as_nanos() as u64, Relaxed);
        self.0.timing.store(false, Relaxed);
    }
}

impl Pool {
    /// The least work, in nanoseconds on one thread, that ends sooner for waking the other threads.
    pub const WORTH_SHARING_NANOS: usize = 50_000;

    /// A pool of `threads` threads, which start when first needed. With one (or zero), everything
    /// runs on the calling thread.
    pub fn new(threads: usize) -> Self {
        Self::with(threads, OnceLock::new(), None)
    }

    /// Runs on the host's rayon pool.
    pub fn from_rayon(pool: Arc<ThreadPool>) -> Self {
        Self::with(pool.current_num_threads(), OnceLock::from(Some(pool)), None)
    }

    /// Runs on the host's own job system, which is asked for up to `threads` tasks at a time. The
    /// jobs of a [`JobGraph`](crate::JobGraph) then take turns, and each shares out its own loops.
    pub fn from_scheduler(threads: usize, scheduler: impl Scheduler) -> Self {
        Self::with(threads, OnceLock::from(None), Some(Hosted::new(scheduler)))
    }

    fn with(
        threads: usize,
        workers: OnceLock<Option<Arc<ThreadPool>>>,
        hosted: Option<Hosted>,
    ) -> Self {
        let (threads, (wakes, timing, parallel_nanos, arenas)) =
            (threads.max(1), Default::default());
        Pool(Arc::new(Shared { threads, workers, hosted, wakes, timing, parallel_nanos, arenas }))
    }

    /// How many jobs can run at once.
    pub fn threads(&self) -> usize {
        self.0.threads
    }

    /// How many times work has been handed to the threads.
    pub fn wakes(&self) -> u64 {
        self.0.wakes.load(Relaxed)
    }

    /// The wall time so far in which work was shared among the threads. The rest of a frame is
    /// serial, and more cores will not shorten it.
    pub fn parallel_time(&self) -> Duration {
        Duration::from_nanos(self.0.parallel_nanos.load(Relaxed))
    }

    /// Runs `work` on one of the pool's threads and waits for it.
    ///
    /// Parallel calls made inside it find the threads awake, which saves some tens of
    /// microseconds each. A headless game can run its whole loop this way.
    pub fn run<R: Send>(&self, work: impl FnOnce() -> R + Send) -> R {
        let work = || with_standard_floats(work);
        match self.workers() {
            Some(workers) => workers.install(work),
            None => work(),
        }
    }

    /// Calls `job` for every item, in parallel, and returns when all are done. Threads take the
    /// items one at a time, so each should be worth some microseconds: pass chunks. All items may be
    /// gathered before the first job starts.
    ///
    /// ```
    /// let mut values = vec![1; 10_000];
    /// tierra_jobs::Pool::new(2).for_each(values.chunks_mut(1024), |chunk| chunk.fill(7));
    /// assert!(values.iter().all(|&v| v == 7));
    /// ```
    ///
    /// # Panics
    /// If a job does, once the others have finished. The pool stays usable.
    pub fn for_each<I>(&self, items: I, job: impl Fn(I::Item) + Sync)
    where
        I: IntoIterator<Item: Send>,
    {
        self.for_each_with(items, || (), |(), item| job(item));
    }

    /// [`Pool::for_each`], unless the work is so little that the calling thread finishes it before
    /// the others could wake. `nanos` estimates how long all of it takes on one thread.
    ///
    /// ```
    /// let (pool, mut values) = (tierra_jobs::Pool::new(2), vec![1; 10_000]);
    /// pool.for_each_if_worth(values.len(), values.chunks_mut(1024), |chunk| chunk.fill(7));
    /// assert_eq!(pool.wakes(), 0);
    /// ```
    #[inline]
    pub fn for_each_if_worth<I>(&self, nanos: usize, items: I, job: impl Fn(I::Item) + Sync)
    where
        I: IntoIterator<Item: Send>,
    {
        match nanos < Pool::WORTH_SHARING_NANOS {
            true => items.into_iter().for_each(job),
            false => self.for_each(items, job),
        }
    }

    /// [`Pool::for_each`] with scratch state, which `init` makes once for each thread that joins in.
    pub fn for_each_with<I, S>(
        &self,
        items: I,
        init: impl Fn() -> S + Sync,
        job: impl Fn(&mut S, I::Item) + Sync,
    ) where
        I: IntoIterator<Item: Send>,
    {
        let items = items.into_iter();
        let work_off = |items: &mut dyn Iterator<Item = I::Item>| {
            let mut state = None;
            with_standard_floats(|| {
                items.for_each(|item| job(state.get_or_insert_with(&init), item))
            });
        };
        if self.threads() == 1 || items.size_hint().1.is_some_and(|most| most <= 1) {
            return work_off(&mut { items });
        }
        let share_out = |items: &Handout<'_, I::Item>, arena: &Bump| {
            // Each task starts on a share of its own, which its cache may hold from the last frame.
            let tasks = items.len().clamp(1, self.threads());
            let start_of = |task: usize| task * items.len() / tasks;
            let cursors = &*arena.alloc_slice_fill_with(tasks, |task| {
                CachePadded::new(AtomicUsize::new(start_of(task)))
            });
            self.fan_out(tasks, &|own| {
                let shares = (own..tasks).chain(0..own).flat_map(|task| {
                    let positions =
                        std::iter::repeat_with(move || cursors[task].fetch_add(1, Relaxed));
                    positions.take_while(move |&position| position < start_of(task + 1))
                });
                work_off(&mut shares.map(|position| items.take(position)));
            });
        };
        with_standard_floats(|| Handout::of(self.arenas(), items, share_out));
    }

    pub(crate) fn arenas(&self) -> &FrameArenas {
        &self.0.arenas
    }

    /// Runs `section`, which forks, among the threads. Says `false` if there are none.
    pub(crate) fn share(&self, section: impl FnOnce() + Send) -> bool {
        let Some(workers) = self.workers() else { return false };
        let _section = self.begin_section();
        workers.install(section);
        true
    }

    fn begin_section(&self) -> Option<Section<'_>> {
        self.0.wakes.fetch_add(1, Relaxed);
        let is_outermost = !self.0.timing.swap(true, Relaxed);
        is_outermost.then(|| Section(&self.0, Instant::now()))
    }

    /// A task takes over what the others have not begun, so the first can do all alone.
    fn fan_out(&self, tasks: usize, task: &(dyn Fn(usize) + Sync)) {
        fn split(first: usize, count: usize, task: &(dyn Fn(usize) + Sync)) {
            if count == 1 {
                return task(first);
            }
            rayon::join(
                || split(first, count / 2, task),
                || split(first + count / 2, count - count / 2, task),
            );
        }

        let share = || match &self.0.hosted {
            Some(hosted) => {
                let _section = self.begin_section();
                hosted.run(tasks, task)
            }
            None => self.share(|| split(0, tasks, task)),
        };
        if tasks == 1 || !share() {
            task(0);
        }
    }

    fn workers(&self) -> Option<&ThreadPool> {
        let start = || {
            let builder = ThreadPoolBuilder::new().num_threads(self.threads());
            builder.thread_name(|i| format!("tierra-{i}")).build().ok().map(Arc::new)
        };
        (self.threads() > 1).then(|| self.0.workers.get_or_init(start).as_deref()).flatten()
    }
}

/// One thread for each core that the process may use.
impl Default for Pool {
    fn default() -> Self {
        Pool::new(std::thread::available_parallelism().map_or(1, usize::from))
    }
}

impl fmt::Debug for Pool {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Pool").field("threads", &self.threads()).finish_non_exhaustive()
    }
}

#[cfg(test)]
mod tests {
    use std::{
        panic,
        sync::{Barrier, Mutex},
        thread,
    };

    use super::*;

    #[test]
    fn every_item_runs_once_at_any_thread_count() {
        for threads in [0, 1, 2, 8] {
            let mut runs = vec![0; 1000];
            Pool::new(threads).for_each(&mut runs, |count| *count += 1);
            assert!(runs.iter().all(|&count| count == 1), "{threads} threads");
        }
    }

    #[test]
    fn items_run_side_by_side_on_the_hosts_threads() {
        let builder = ThreadPoolBuilder::new().num_threads(2).thread_name(|_| "host".into());
        let both = Barrier::new(2);
        Pool::from_rayon(Arc::new(builder.build().unwrap())).for_each(0..2, |_| {
            both.wait();
            assert_eq!(thread::current().name(), Some("host"));
        });
    }

    /// It fails if it is called from one of its own tasks, or if one panics.
    #[derive(Default)]
    struct Strict(Mutex<()>);

    impl Scheduler for Strict {
        fn run(&self, count: usize, task: &(dyn Fn(usize) + Sync)) {
            let _alone = self.0.try_lock().unwrap();
            thread::scope(|scope| (0..count).for_each(|n| _ = scope.spawn(move || task(n))));
        }
    }

    #[test]
    fn a_hosts_scheduler_runs_items_side_by_side_and_sees_no_nesting_and_no_panic() {
        let (pool, both) = (Pool::from_scheduler(2, Strict::default()), Barrier::new(2));
        let failing = || pool.for_each(0..8, |i| assert_ne!(i, 5));
        assert!(panic::catch_unwind(panic::AssertUnwindSafe(failing)).is_err());
        let mut runs = [[0; 50]; 2];
        pool.for_each(&mut runs, |own| {
            both.wait();
            pool.for_each(own, |count| *count += 1);
        });
        assert_eq!(runs, [[1; 50]; 2]);
    }

    #[test]
    fn a_single_item_stays_on_the_caller() {
        let (pool, caller) = (Pool::new(4), thread::current().id());
        pool.for_each(0..1, |_| assert_eq!(thread::current().id(), caller));
        assert_eq!(pool.wakes(), 0);
    }

    #[test]
    fn only_enough_work_wakes_the_threads() {
        let pool = Pool::new(2);
        for (nanos, wakes) in [(Pool::WORTH_SHARING_NANOS - 1, 0), (Pool::WORTH_SHARING_NANOS, 1)] {
            let mut done = [false; 8];
            pool.for_each_if_worth(nanos, &mut done, |done| *done = true);
            assert_eq!((done, pool.wakes()), ([true; 8], wakes));
        }
    }

    #[test]
    fn parallel_time_counts_nested_sections_once_and_serial_work_never() {
        let (pool, nap) = (Pool::new(2), Duration::from_millis(5));
        pool.for_each(0..1, |_| thread::sleep(nap));
        assert_eq!(pool.parallel_time(), Duration::ZERO);
        let start = Instant::now();
        pool.for_each(0..2, |_| pool.for_each(0..2, |_| thread::sleep(nap)));
        assert!((nap..=start.elapsed()).contains(&pool.parallel_time()));
    }

    #[test]
    fn a_panic_reaches_the_caller_and_leaves_the_pool_usable() {
        let pool = Pool::new(2);
        let failing = || pool.for_each(0..8, |i| assert_ne!(i, 5));
        assert!(panic::catch_unwind(panic::AssertUnwindSafe(failing)).is_err());
        let mut done = [false; 8];
        pool.for_each(&mut done, |done| *done = true);
        assert_eq!(done, [true; 8]);
    }
}
