use std::{
    collections::BTreeSet,
    sync::atomic::{AtomicUsize, Ordering::AcqRel},
};

use crate::{Access, Pool, handout::Handout, with_standard_floats};

/// Jobs that each have to run before the next, and the last before the first.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("jobs {0:?} wait for each other")]
pub struct Cycle(pub Vec<usize>);

/// Which jobs have to wait for which. Starting each as soon as those are done gives the same result as
/// running [`JobGraph::order`] one job at a time.
///
/// ```
/// use tierra_jobs::{Access, JobGraph, Pool};
///
/// let mut jobs = vec![Access::default(); 3];
/// jobs[0].write("health");
/// jobs[1].read("health");
/// jobs[2].write("sound");
/// let graph = JobGraph::new(&jobs, &[])?;
/// assert_eq!((graph.waits_for(1), graph.waits_for(2)), (&[0][..], &[][..]));
///
/// let mut runs = [0; 3];
/// graph.run(&Pool::new(2), &mut runs, |runs| *runs += 1);
/// assert_eq!(runs, [1; 3]);
/// # Ok::<(), tierra_jobs::Cycle>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct JobGraph {
    order: Vec<usize>,
    waits_for: Vec<Vec<usize>>,
    followers: Vec<Vec<usize>>,
    /// The jobs that wait for none.
    leaders: Vec<usize>,
}

impl JobGraph {
    /// Plans `jobs`, which keep their order except where a pair `(earlier, later)` of `orderings`
    /// demands another.
    ///
    /// # Panics
    /// If an ordering names a job that does not exist.
    pub fn new<K: PartialEq>(
        jobs: &[Access<K>],
        orderings: &[(usize, usize)],
    ) -> Result<Self, Cycle> {
        let mut prerequisites = vec![BTreeSet::new(); jobs.len()];
        for &(earlier, later) in orderings {
            assert!(earlier < jobs.len(), "no job {earlier}");
            prerequisites[later].insert(earlier);
        }
        let order = serial_order(&prerequisites)?;

        let mut waits_for = vec![Vec::new(); jobs.len()];
        // For each job, a bit for all that it waits for, directly or not.
        let mut ancestors = vec![Vec::new(); jobs.len()];
        for (position, &job) in order.iter().enumerate() {
            let mut own = vec![0_u64; jobs.len().div_ceil(64)];
            // Latest first, since waiting for those spares waiting for most of the rest.
            for &earlier in order[..position].iter().rev() {
                if own[earlier / 64] >> (earlier % 64) & 1 == 0
                    && (prerequisites[job].contains(&earlier)
                        || jobs[earlier].conflicts_with(&jobs[job]))
                {
                    own.iter_mut()
                        .zip(&ancestors[earlier])
                        .for_each(|(own, theirs)| *own |= theirs);
                    own[earlier / 64] |= 1 << (earlier % 64);
                    waits_for[job].push(earlier);
                }
            }
            ancestors[job] = own;
        }
        Ok(Self::of(order, waits_for))
    }

    /// The graph of `members` alone, each numbered by its position there. No other job may lie between two of them.
    pub fn among(&self, members: &[usize]) -> Self {
        let number = |job: &usize| members.iter().position(|member| member == job);
        let waits_for =
            members.iter().map(|&job| self.waits_for[job].iter().filter_map(number).collect());
        Self::of(self.order.iter().filter_map(number).collect(), waits_for.collect())
    }

    fn of(order: Vec<usize>, waits_for: Vec<Vec<usize>>) -> Self {
        let mut followers = vec![Vec::new(); order.len()];
        for &job in &order {
            waits_for[job].iter().for_each(|&earlier| followers[earlier].push(job));
        }
        let leaders = order.iter().copied().filter(|&job| waits_for[job].is_empty()).collect();
        JobGraph { order, waits_for, followers, leaders }
    }

    /// The jobs in the order whose result any run reproduces.
    pub fn order(&self) -> &[usize] {
        &self.order
    }

    /// The jobs that `job` waits for, without those that they wait for.
    pub fn waits_for(&self, job: usize) -> &[usize] {
        &self.waits_for[job]
    }

    /// Calls `work` for each job's item, as soon as the jobs that it waits for are done.
    ///
    /// # Panics
    /// Unless there is an item for each job. If `work` panics, those that wait for that job do not run.
    pub fn run<T: Send>(
        &self,
        pool: &Pool,
        items: impl IntoIterator<Item = T>,
        work: impl Fn(T) + Sync,
    ) {
        Handout::of(pool.arenas(), items, |items, arena| {
            assert_eq!(items.len(), self.order.len(), "an item for each job");
            let waiting =
                self.waits_for.iter().map(|earlier| AtomicUsize::new(earlier.len().max(1)));
            let work = |job| with_standard_floats(|| work(items.take(job)));
            let run =
                Run { graph: self, waiting: arena.alloc_slice_fill_iter(waiting), work: &work };
            if !pool.share(|| run.release(&self.leaders)) {
                self.order.iter().copied().for_each(work);
            }
        });
    }
}

struct Run<'a> {
    graph: &'a JobGraph,
    /// How often each job has yet to be released.
    waiting: &'a [AtomicUsize],
    work: &'a (dyn Fn(usize) + Sync),
}

impl Run<'_> {
    /// Tells each of `jobs` that one that it waited for is done, and runs all that this sets free.
    fn release<'j>(&'j self, mut jobs: &'j [usize]) {
        while let &[job] = jobs {
            if self.waiting[job].fetch_sub(1, AcqRel) > 1 {
                return;
            }
            (self.work)(job);
            jobs = &self.graph.followers[job];
        }
        if !jobs.is_empty() {
            let (first, second) = jobs.split_at(jobs.len() / 2);
            rayon::join(|| self.release(first), || self.release(second));
        }
    }
}

/// Repeatedly takes the first job whose prerequisites have all been taken.
fn serial_order(prerequisites: &[BTreeSet<usize>]) -> Result<Vec<usize>, Cycle> {
    let mut waiting: BTreeSet<usize> = (0..prerequisites.len()).collect();
    let mut order = Vec::new();
    while let Some(&first) = waiting.first() {
        let blocker = |job: usize| prerequisites[job].intersection(&waiting).next().copied();
        let Some(&ready) = waiting.iter().find(|&&job| blocker(job).is_none()) else {
            let mut path = vec![first];
            loop {
                let next = blocker(path[path.len() - 1]).expect("every waiting job is blocked");
                if let Some(start) = path.iter().position(|&job| job == next) {
                    return Err(Cycle(path.drain(start..).rev().collect()));
                }
                path.push(next);
            }
        };
        waiting.remove(&ready);
        order.push(ready);
    }
    Ok(order)
}

#[cfg(test)]
mod tests {
    use std::sync::{Barrier, Mutex};

    use super::*;
    use crate::Region;

    fn writer(data: u8, with: &[u8], without: &[u8]) -> Access<u8> {
        let mut access = Access::default();
        access.write_in(data, Region { with: with.into(), without: without.into() });
        access
    }

    fn waits(jobs: &[Access<u8>], orderings: &[(usize, usize)]) -> Vec<Vec<usize>> {
        JobGraph::new(jobs, orderings).unwrap().waits_for
    }

    #[test]
    fn an_ordering_overrides_the_order_of_adding() {
        let jobs = vec![Access::<u8>::default(); 3];
        assert_eq!(JobGraph::new(&jobs, &[(2, 0)]).unwrap().order(), [1, 2, 0]);
        assert_eq!(waits(&jobs, &[(2, 0)]), [vec![2], vec![], vec![]]);
    }

    #[test]
    fn readers_wait_only_for_an_exclusive_job() {
        let mut reader = Access::default();
        reader.read(1);
        let jobs = [reader.clone(), reader.clone(), Access::everything(), reader];
        assert_eq!(waits(&jobs, &[]), [vec![], vec![], vec![1, 0], vec![2]]);
    }

    #[test]
    fn writers_wait_for_each_other_only_where_their_regions_meet() {
        let jobs = [
            writer(0, &[1], &[]),
            writer(0, &[2], &[1]),
            writer(0, &[3], &[2]),
            writer(0, &[], &[]),
        ];
        assert_eq!(waits(&jobs, &[]), [vec![], vec![], vec![0], vec![2, 1]]);
    }

    /// With a barrier after the first two, the last would never start.
    #[test]
    fn a_job_starts_while_one_that_it_does_not_wait_for_runs() {
        let graph =
            JobGraph::new(&[writer(0, &[], &[]), writer(1, &[], &[]), writer(1, &[], &[])], &[])
                .unwrap();
        let both = Barrier::new(2);
        graph.run(&Pool::new(2), [true, false, true], |meets| _ = meets.then(|| both.wait()));
    }

    #[test]
    fn every_job_runs_once_and_after_all_that_it_conflicts_with() {
        let jobs: Vec<_> = (0..200_u32)
            .map(|n| writer((n * n % 7) as u8, &[(n % 3) as u8], &[(n % 4) as u8]))
            .collect();
        let graph = JobGraph::new(&jobs, &[]).unwrap();
        for threads in [1, 2, 8] {
            let done = Mutex::new(Vec::new());
            graph.run(&Pool::new(threads), 0..jobs.len(), |job| {
                let mut done = done.lock().unwrap();
                let mut conflicting =
                    (0..job).filter(|&earlier| jobs[earlier].conflicts_with(&jobs[job]));
                assert!(!done.contains(&job) && conflicting.all(|earlier| done.contains(&earlier)));
                done.push(job);
            });
            assert_eq!(done.into_inner().unwrap().len(), jobs.len());
        }
    }

    #[test]
    fn a_cycle_names_only_its_members() {
        let jobs = vec![Access::<u8>::default(); 4];
        let Cycle(mut members) = JobGraph::new(&jobs, &[(1, 0), (1, 2), (2, 1)]).unwrap_err();
        members.sort_unstable();
        assert_eq!(members, [1, 2]);
    }
}
