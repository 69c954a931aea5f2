use serde_json::Value;

use super::{Case, Check, CountingAllocator, Sample, rss_mb, system::cpu_ticks};

const MIB: f64 = 1024.0 * 1024.0;

/// The measurements of one [`Case`].
pub struct Report {
    /// How many nodes the figures per node are divided by.
    pub nodes: usize,
    /// The comparison with the model, if the workload has one.
    pub check: Option<Check>,
    /// The checksum of a workload that has no model to be checked against.
    pub checksum: f64,
    /// A hash of the bits of all world transforms, from an engine that promises them.
    pub state_hash: Option<u64>,
    /// More numbers for the JSON line.
    pub extra: Vec<(&'static str, f64)>,
    samples: Vec<Sample>,
    rss_mb: f64,
    grown_mb: f64,
    ticks_at_start: (f64, f64),
}

impl Report {
    /// A report with no frames yet.
    pub fn new(nodes: usize) -> Self {
        Report {
            nodes,
            check: None,
            checksum: 0.0,
            state_hash: None,
            extra: Vec::new(),
            samples: Vec::new(),
            rss_mb: 0.0,
            grown_mb: 0.0,
            ticks_at_start: cpu_ticks(),
        }
    }

    /// Adds a frame that a [`Timer`](crate::Timer) measured.
    pub fn add(&mut self, sample: Sample) {
        self.samples.push(sample);
    }

    /// Adds a frame of which only the times are known.
    pub fn frame(&mut self, total_ms: f64, propagate_ms: Option<f64>) {
        self.add(Sample { total_ms, propagate_ms, ..Sample::default() });
    }

    /// The timed frames, in order.
    pub fn samples(&self) -> &[Sample] {
        &self.samples
    }

    /// Records resident memory now, and its growth since before the engine held anything.
    pub fn memory(&mut self, rss_mb_before: f64) {
        self.rss_mb = rss_mb();
        self.grown_mb = self.rss_mb - rss_mb_before;
    }

    /// Drops an engine's scene and records the heap bytes that this frees, which leaves out the
    /// harness's own. With no [`CountingAllocator`] it leaks the scene, as dropping can take seconds.
    pub fn weigh<T>(&mut self, scene: T) {
        let Some(before) = CountingAllocator::live_bytes() else { return std::mem::forget(scene) };
        drop(scene);
        let freed = before.saturating_sub(CountingAllocator::live_bytes().unwrap_or(before));
        self.extra.push(("heap_bytes_per_node", freed as f64 / self.nodes as f64));
    }

    /// Whether no node was found wrong.
    pub fn passed(&self) -> bool {
        self.check.is_none_or(|check| check.passed())
    }

    /// Every figure by name, in the order of the JSON line.
    pub fn fields(&self, peer: &str, case: &Case) -> Vec<(&'static str, Value)> {
        let number = |value: f64, decimals| {
            let unit = 10_f64.powi(decimals);
            Value::from((value * unit).round() / unit)
        };
        let time = |q| self.quantile(q, |sample| Some(sample.total_ms)).map(|ms| number(ms, 6));
        let median = |of: fn(&Sample) -> Option<f64>| self.quantile(0.5, of);
        let allocations: Option<usize> = self.samples.iter().map(|s| s.allocations).sum();
        let ((stolen, all), (stolen_now, all_now)) = (self.ticks_at_start, cpu_ticks());
        let fields = [
            ("peer", Some(peer.into())),
            ("workload", Some(case.workload.as_str().into())),
            ("variant", Some(case.variant.as_str().into())),
            ("nodes", Some(self.nodes.into())),
            ("frames", Some(self.samples.len().into())),
            ("cores", Some(case.threads.into())),
            ("median_ms", time(0.5)),
            ("p99_ms", time(0.99)),
            ("min_ms", time(0.0)),
            ("propagate_ms", median(|sample| sample.propagate_ms).map(|ms| number(ms, 6))),
            ("rss_mb", Some(number(self.rss_mb, 1))),
            ("bytes_per_node", Some(((self.grown_mb * MIB) as usize / self.nodes.max(1)).into())),
            ("checksum", Some(number(self.check.map_or(self.checksum, |c| c.checksum), 1))),
            ("max_error", self.check.map(|check| number(check.max_error, 9))),
            (
                "steal_pct",
                Some(number(100.0 * (stolen_now - stolen) / (all_now - all).max(1.0), 1)),
            ),
            ("serial_pct", median(|sample| sample.serial_pct).map(|pct| number(pct, 1))),
            ("allocations", allocations.map(Value::from)),
            ("simd", case.simd.as_deref().map(Value::from)),
            ("state_hash", self.state_hash.map(|hash| format!("{hash:016x}").into())),
        ];
        let known = fields.into_iter().filter_map(|(name, value)| Some((name, value?)));
        known.chain(self.extra.iter().map(|&(name, value)| (name, number(value, 6)))).collect()
    }

    /// [`Report::fields`] as one line of JSON.
    pub fn json(&self, peer: &str, case: &Case) -> String {
        let pair = |(name, value)| format!("{}:{value}", Value::from(name));
        format!(
            "{{{}}}",
            self.fields(peer, case).into_iter().map(pair).collect::<Vec<_>>().join(",")
        )
    }

    fn quantile(&self, q: f64, of: impl Fn(&Sample) -> Option<f64>) -> Option<f64> {
        quantile(self.samples.iter().filter_map(of).collect(), q)
    }
}

/// The value a share `q` of the way up `values`, by nearest rank.
pub fn quantile(mut values: Vec<f64>, q: f64) -> Option<f64> {
    values.sort_by(f64::total_cmp);
    values.get(((values.len() as f64 * q).ceil() as usize).max(1) - 1).copied()
}
