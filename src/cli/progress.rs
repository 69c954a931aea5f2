//! A line on a terminal's stderr that shows how far a long piece of work has come.

use std::{
    io::{self, IsTerminal, Write},
    sync::atomic::{AtomicBool, Ordering::Relaxed},
    thread::{self, Thread},
    time::{Duration, Instant},
};

/// Also how long work may take without any line being shown.
const INTERVAL: Duration = Duration::from_millis(250);
const BAR: usize = 24;
/// The most that a line has besides its label.
const WIDTH: usize = BAR + 20;

/// Runs `work`, and meanwhile shows `label`, the time taken and `fraction`, if that is known.
/// Showing allocates nothing, since `stress` counts the allocations of all threads.
pub fn during<R>(
    label: &str,
    fraction: impl Fn() -> Option<f32> + Sync,
    work: impl FnOnce() -> R,
) -> R {
    if !io::stderr().is_terminal() {
        return work();
    }
    let (start, done) = (Instant::now(), AtomicBool::new(false));
    let show = || {
        let mut shown = false;
        thread::park_timeout(INTERVAL);
        while !done.load(Relaxed) {
            shown |= draw(&mut io::stderr().lock(), label, fraction(), start.elapsed()).is_ok();
            thread::park_timeout(INTERVAL);
        }
        if shown {
            let _ = write!(io::stderr(), "{:1$}\r", "", label.len() + WIDTH);
        }
    };
    thread::scope(|scope| {
        // If there is no thread to be had, the work goes on unseen.
        let shower = thread::Builder::new().spawn_scoped(scope, show).ok();
        let _stop = shower.map(|shower| Stop(&done, shower.thread().clone()));
        work()
    })
}

/// Ends the showing, even if the work panics.
struct Stop<'a>(&'a AtomicBool, Thread);

impl Drop for Stop<'_> {
    fn drop(&mut self) {
        self.0.store(true, Relaxed);
        self.1.unpark();
    }
}

/// Leaves the cursor at the start of the line, so that other output replaces it.
fn draw(
    out: &mut impl Write,
    label: &str,
    fraction: Option<f32>,
    taken: Duration,
) -> io::Result<()> {
    write!(out, "{label} ")?;
    if let Some(fraction) = fraction.map(|fraction| fraction.clamp(0.0, 1.0)) {
        let (full, percent) = ((fraction * BAR as f32) as usize, fraction * 100.0);
        write!(out, "[{:#<full$}{:.<2$}] {percent:3.0}% ", "", "", BAR - full)?;
    }
    write!(out, "{:.1} s\r", taken.as_secs_f32())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_line_has_a_bar_only_if_the_fraction_is_known() {
        let line = |fraction| {
            let mut line = Vec::new();
            draw(&mut line, "loading", fraction, Duration::from_millis(1500)).unwrap();
            String::from_utf8(line).unwrap()
        };
        assert_eq!(line(Some(0.25)), "loading [######..................]  25% 1.5 s\r");
        assert_eq!(line(Some(7.0)), "loading [########################] 100% 1.5 s\r");
        assert_eq!(line(None), "loading 1.5 s\r");
    }
}
