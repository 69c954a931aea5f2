/// Clocks count nanoseconds in 64 bits, so times must lie within about 30 years.
pub(crate) const MAX_SECONDS: f32 = 1e9;
/// A clip may drive nodes and morph targets with indices below this.
pub(crate) const MAX_INDEX: u32 = 1 << 24;

/// Why some tracks, a marker or a range do not make a [`Clip`](crate::Clip).
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("clip `{clip}`, {part}: {fault}")]
pub struct ClipError {
    clip: String,
    part: String,
    fault: Fault,
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub(crate) enum Fault {
    #[error("there are no keys")]
    Empty,
    #[error("there are {0} times but {1} values")]
    Mismatch(usize, usize),
    #[error("key {0} is infinite, NaN or more than {MAX_SECONDS} s away")]
    NotFinite(usize),
    #[error("key {0} is earlier than the one before it")]
    Unsorted(usize),
    #[error("key {0} is a quaternion of length zero")]
    NoRotation(usize),
    #[error("the easing of key {0} has an infinite or NaN setting, or a Bézier x outside 0..=1")]
    Easing(usize),
    #[error("matrices take no tangents")]
    MatrixTangents,
    #[error("indices must be below {MAX_INDEX}")]
    Index,
    #[error("its time must lie between 0 and the clip's duration")]
    Outside,
    #[error("its time is infinite or NaN")]
    Time,
}

impl Fault {
    pub fn of(self, clip: &str, part: impl ToString) -> ClipError {
        ClipError { clip: clip.into(), part: part.to_string(), fault: self }
    }
}
