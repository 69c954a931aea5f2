use std::error::Error;

/// A command's error names the file and the cause.
pub(crate) type Result<T = ()> = std::result::Result<T, Box<dyn Error>>;
