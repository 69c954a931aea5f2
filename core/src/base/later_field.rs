//! Fields that the engine's types have gained since version 1 of the save format. That format goes by position, and a
//! game's own types may hold ours, so while it is read such a field takes no bytes.

use std::cell::Cell;

use serde::{Deserialize, Deserializer};

thread_local! {
    // serde passes no context down.
    static READS_VERSION_1: Cell<bool> = const { Cell::new(false) };
}

/// Such fields are left out for as long as it lives.
pub(crate) struct ReadingVersion1(bool);

impl ReadingVersion1 {
    pub fn begin() -> Self {
        Self(READS_VERSION_1.replace(true))
    }
}

impl Drop for ReadingVersion1 {
    fn drop(&mut self) {
        READS_VERSION_1.set(self.0);
    }
}

pub(crate) fn is_left_out<T>(_: &T) -> bool {
    READS_VERSION_1.get()
}

pub(crate) fn deserialize<'de, D: Deserializer<'de>, T: Default + Deserialize<'de>>(
    from: D,
) -> Result<T, D::Error> {
    if READS_VERSION_1.get() { Ok(T::default()) } else { T::deserialize(from) }
}
