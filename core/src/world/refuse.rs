//! Reporting and collecting [`Refusal`]s.

use std::error::Error;

use super::{Refusal, World};

impl World {
    /// Reports an error that has no caller to return to, as a plug-in does. It joins the frame's
    /// [report](crate::FrameReport::refused) under the name `asker`.
    pub fn refuse(&mut self, asker: &'static str, cause: impl Error + Send + Sync + 'static) {
        self.refusals.add(asker, Box::new(cause));
    }

    /// What has been refused since the last call, in order, up to 65,536. A frame puts them in its report.
    pub fn take_refusals(&mut self) -> Vec<Refusal> {
        self.refusals.take()
    }
}
