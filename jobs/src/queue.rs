use std::ops::{Deref, DerefMut};

use crossbeam_queue::ArrayQueue;

/// Collects what parallel jobs produce and gives it back in job order, whichever finished first.
///
/// Its buffers are reused, so a queue that has reached its working size allocates nothing.
#[derive(Debug)]
pub struct OrderedQueue<T> {
    written: ArrayQueue<(usize, Vec<T>)>,
    spare: ArrayQueue<Vec<T>>,
    sorted: Vec<(usize, Vec<T>)>,
}

impl<T> OrderedQueue<T> {
    /// An empty queue with room for one job.
    pub fn new() -> Self {
        OrderedQueue { written: ArrayQueue::new(1), spare: ArrayQueue::new(1), sorted: Vec::new() }
    }

    /// Makes room for `jobs` writers between one drain and the next.
    pub fn reserve_jobs(&mut self, jobs: usize) {
        fn grow<B>(queue: &mut ArrayQueue<B>, capacity: usize) {
            for buffer in std::mem::replace(queue, ArrayQueue::new(capacity)) {
                queue.force_push(buffer);
            }
        }

        if jobs > self.written.capacity() {
            grow(&mut self.written, jobs);
            grow(&mut self.spare, jobs);
        }
    }

    /// The buffer of job number `job`, which joins the queue when dropped. Each job takes one.
    ///
    /// # Panics
    /// If `job` is not below the number given to [`OrderedQueue::reserve_jobs`].
    pub fn writer(&self, job: usize) -> QueueWriter<'_, T> {
        assert!(job < self.written.capacity(), "job {job} was not reserved");
        QueueWriter { job, items: self.spare.pop().unwrap_or_default(), queue: self }
    }

    /// Moves everything to the end of `out`: job by job, each in the order written.
    pub fn drain_into(&mut self, out: &mut Vec<T>) {
        self.sorted.extend(std::iter::from_fn(|| self.written.pop()));
        self.sorted.sort_unstable_by_key(|&(job, _)| job);
        for (_, mut items) in self.sorted.drain(..) {
            out.append(&mut items);
            self.spare.force_push(items);
        }
    }
}

impl<T> Default for OrderedQueue<T> {
    fn default() -> Self {
        Self::new()
    }
}

/// One job's part of an [`OrderedQueue`]; use it as a `Vec`.
#[derive(Debug)]
pub struct QueueWriter<'a, T> {
    job: usize,
    items: Vec<T>,
    queue: &'a OrderedQueue<T>,
}

impl<T> Deref for QueueWriter<'_, T> {
    type Target = Vec<T>;

    fn deref(&self) -> &Vec<T> {
        &self.items
    }
}

impl<T> DerefMut for QueueWriter<'_, T> {
    fn deref_mut(&mut self) -> &mut Vec<T> {
        &mut self.items
    }
}

impl<T> Drop for QueueWriter<'_, T> {
    fn drop(&mut self) {
        let queued = self.queue.written.push((self.job, std::mem::take(&mut self.items))).is_ok();
        assert!(queued || std::thread::panicking(), "a job took more than one writer");
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn jobs_merge_in_their_order_not_in_finishing_order() {
        let mut queue = OrderedQueue::new();
        for round in 0..2 {
            queue.reserve_jobs(3 + round);
            for job in [2, 0, 1] {
                queue.writer(job).extend([job * 10, job * 10 + 1]);
            }
            let mut merged = Vec::new();
            queue.drain_into(&mut merged);
            assert_eq!(merged, [0, 1, 10, 11, 20, 21]);
        }
    }
}
