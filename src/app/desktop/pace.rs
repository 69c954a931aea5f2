//! When the next frame runs if nothing else starts it, and the timer that then wakes the loop.

use std::{
    io,
    sync::mpsc::{self, RecvTimeoutError, Sender},
    thread,
    time::{Duration, Instant},
};

/// The pace of frames that are not shown: a little above that of the default step.
const UNSHOWN_FRAME: Duration = Duration::from_millis(16);
/// How long the game waits for the screen before it goes on without. It is longer than a refresh,
/// and one frame of default lockstep makes up for it.
const PATIENCE: Duration = Duration::from_millis(50);
/// Left free before a frame that the timer starts. Windows delivers the timer's events ahead of
/// input, which would otherwise starve.
const INPUT_GAP: Duration = Duration::from_millis(2);

/// Calls `wake` at a deadline. winit's own timers stop while Windows moves or resizes a window,
/// whereas events from another thread still arrive.
pub(super) struct Pace {
    deadline: Instant,
    timer: Sender<Instant>,
}

impl Pace {
    /// The first frame is due at once.
    pub fn new(wake: impl Fn() + Send + 'static) -> io::Result<Self> {
        let (timer, deadlines) = mpsc::channel::<Instant>();
        thread::Builder::new().name("tierra-timer".into()).spawn(move || {
            while let Ok(mut deadline) = deadlines.recv() {
                loop {
                    match deadlines.recv_timeout(deadline.saturating_duration_since(Instant::now()))
                    {
                        Ok(newer) => deadline = newer,
                        Err(RecvTimeoutError::Timeout) => break wake(),
                        Err(RecvTimeoutError::Disconnected) => return,
                    }
                }
            }
        })?;
        let mut pace = Self { deadline: Instant::now(), timer };
        pace.set(pace.deadline);
        Ok(pace)
    }

    pub fn is_due(&self) -> bool {
        Instant::now() >= self.deadline
    }

    /// Follows a frame that `began` then.
    pub fn frame_ended(&mut self, began: Instant, shown: bool) {
        let now = Instant::now();
        self.set(if shown { now + PATIENCE } else { (began + UNSHOWN_FRAME).max(now + INPUT_GAP) });
    }

    /// There is an image to draw into, so the next frame need wait only for input.
    pub fn hurry(&mut self) {
        self.set(self.deadline.min(Instant::now() + INPUT_GAP));
    }

    fn set(&mut self, deadline: Instant) {
        self.deadline = deadline;
        _ = self.timer.send(deadline);
    }
}

#[test]
fn the_timer_alone_keeps_frames_coming() {
    let (wake, woken) = mpsc::channel();
    let mut pace = Pace::new(move || _ = wake.send(())).unwrap();
    for frame in 0..6 {
        woken.recv_timeout(Duration::from_secs(60)).unwrap();
        assert!(pace.is_due(), "frame {frame} was woken early");
        pace.frame_ended(Instant::now(), frame % 2 == 0);
    }
}
