use std::collections::BTreeSet;

/// What a job reads and writes. `K` names a piece of data.
#[derive(Clone, Debug)]
pub struct Access<K> {
    reads: Vec<K>,
    writes: Vec<K>,
    everything: bool,
}

impl<K> Default for Access<K> {
    fn default() -> Self {
        Access { reads: Vec::new(), writes: Vec::new(), everything: false }
    }
}

impl<K: PartialEq> Access<K> {
    /// The access of a job that must run alone.
    pub fn everything() -> Self {
        Access { everything: true, ..Access::default() }
    }

    /// Declares that the job reads `data`.
    pub fn read(&mut self, data: K) {
        self.reads.push(data);
    }

    /// Declares that the job writes `data`.
    pub fn write(&mut self, data: K) {
        self.writes.push(data);
    }

    /// Whether the job was declared to read `data`.
    pub fn reads(&self, data: &K) -> bool {
        self.reads.contains(data)
    }

    /// Whether the job was declared to write `data`.
    pub fn writes(&self, data: &K) -> bool {
        self.writes.contains(data)
    }

    fn conflicts_with(&self, other: &Self) -> bool {
        let disturbs = |a: &Self, b: &Self| a.writes.iter().any(|k| b.reads(k) || b.writes(k));
        self.everything || other.everything || disturbs(self, other) || disturbs(other, self)
    }
}

/// Jobs that each have to run before the next, and the last before the first.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("jobs {0:?} wait for each other")]
pub struct Cycle(pub Vec<usize>);

/// Sorts jobs into waves. Running the waves in turn, the jobs of each side by side, gives the same
/// result as running [`JobGraph::order`] one job at a time.
///
/// ```
/// use tierra_jobs::{Access, JobGraph};
///
/// let mut jobs = vec![Access::default(); 3];
/// jobs[0].write("health");
/// jobs[1].read("health");
/// jobs[2].write("sound");
/// let graph = JobGraph::new(&jobs, &[])?;
/// assert_eq!(graph.waves(), [vec![0, 2], vec![1]]);
/// # Ok::<(), tierra_jobs::Cycle>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct JobGraph {
    order: Vec<usize>,
    waves: Vec<Vec<usize>>,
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

        let mut waves: Vec<Vec<usize>> = Vec::new();
        let mut wave_of = vec![0; jobs.len()];
        for (position, &job) in order.iter().enumerate() {
            // Latest first: those are in the last waves, and spare asking about most of the rest.
            let mut wave = 0;
            for &earlier in order[..position].iter().rev() {
                if wave == waves.len() {
                    break;
                }
                if wave_of[earlier] >= wave
                    && (prerequisites[job].contains(&earlier)
                        || jobs[earlier].conflicts_with(&jobs[job]))
                {
                    wave = wave_of[earlier] + 1;
                }
            }
            wave_of[job] = wave;
            waves.resize(waves.len().max(wave_of[job] + 1), Vec::new());
            waves[wave_of[job]].push(job);
        }
        Ok(JobGraph { order, waves })
    }

    /// The jobs in the order whose result the waves reproduce.
    pub fn order(&self) -> &[usize] {
        &self.order
    }

    /// Groups of jobs that may run side by side.
    pub fn waves(&self) -> &[Vec<usize>] {
        &self.waves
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
    use super::*;

    #[test]
    fn an_ordering_overrides_the_order_of_adding() {
        let graph = JobGraph::new(&vec![Access::<u8>::default(); 3], &[(2, 0)]).unwrap();
        assert_eq!(graph.order(), [1, 2, 0]);
        assert_eq!(graph.waves(), [vec![1, 2], vec![0]]);
    }

    #[test]
    fn readers_share_a_wave_and_an_exclusive_job_does_not() {
        let mut reader = Access::default();
        reader.read(1);
        let jobs = [reader.clone(), reader.clone(), Access::everything(), reader];
        assert_eq!(JobGraph::new(&jobs, &[]).unwrap().waves(), [vec![0, 1], vec![2], vec![3]]);
    }

    #[test]
    fn a_cycle_names_only_its_members() {
        let jobs = vec![Access::<u8>::default(); 4];
        let Cycle(mut members) = JobGraph::new(&jobs, &[(1, 0), (1, 2), (2, 1)]).unwrap_err();
        members.sort_unstable();
        assert_eq!(members, [1, 2]);
    }
}
