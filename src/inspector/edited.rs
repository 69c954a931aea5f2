use std::error::Error;

/// An edit that the world refuses is shown, and does not end the app.
pub(super) type Edited = Result<(), Box<dyn Error>>;
