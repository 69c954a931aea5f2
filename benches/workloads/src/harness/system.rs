//! What the operating system says about this process.

/// Cores that this process may use (`taskset` lowers it).
pub fn cores() -> usize {
    std::thread::available_parallelism().map_or(1, usize::from)
}

/// Resident memory in MiB (Linux; 0 elsewhere).
pub fn rss_mb() -> f64 {
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    let kib = status.lines().find_map(|l| l.strip_prefix("VmRSS:")?.split_whitespace().next());
    kib.and_then(|k| k.parse::<f64>().ok()).unwrap_or(0.0) / 1024.0
}

/// Ticks that the hypervisor took from this machine, and all ticks (Linux; 0 elsewhere).
pub fn cpu_ticks() -> (f64, f64) {
    let stat = std::fs::read_to_string("/proc/stat").unwrap_or_default();
    let ticks: Vec<f64> = stat.split_whitespace().skip(1).take(8).flat_map(str::parse).collect();
    (ticks.last().copied().unwrap_or(0.0), ticks.iter().sum())
}
