use std::time::Duration;

use web_time::Instant;

use super::Refusal;

/// What happened in a frame.
#[derive(Clone, Debug, Default)]
#[must_use = "it lists the commands that were refused; `check` makes the first an error"]
#[non_exhaustive]
pub struct FrameReport {
    /// How many steps ran, replayed ones included.
    pub steps: u32,
    /// The time that was given up to stay within [`Timing::max_backlog`](crate::Timing::max_backlog).
    pub dropped: Duration,
    /// What was asked for and not done, in order. The rest of the frame ran all the same.
    pub refused: Vec<Refusal>,
}

impl FrameReport {
    /// The first refusal as an error, if there was any.
    pub fn check(self) -> Result<(), Refusal> {
        self.refused.into_iter().next().map_or(Ok(()), Err)
    }
}

/// The frame that is under way.
#[derive(Default)]
pub(crate) struct OpenFrame {
    pub report: FrameReport,
    pub delta: Duration,
    /// The time that cosmetic playbacks have yet to get.
    pub cosmetic_delta: Option<Duration>,
    pub began: Option<Instant>,
    pub handed_off: Option<Instant>,
}
