//! Keeps one copy of values that many owners arrive at by themselves.

use std::{
    collections::HashMap,
    sync::{Arc, Weak},
};

/// The values that are still in use, by their hashes. What is shared is never simulation state.
pub(crate) struct Interner<T>(HashMap<u64, Weak<T>>);

impl<T> Default for Interner<T> {
    fn default() -> Self {
        Interner(HashMap::new())
    }
}

impl<T> Interner<T> {
    /// Replaces `value` with an earlier one that has its `hash` and `is_same`, or else remembers it.
    pub fn share(&mut self, value: &mut Arc<T>, hash: u64, is_same: impl FnOnce(&T, &T) -> bool) {
        if let Some(known) =
            self.0.get(&hash).and_then(Weak::upgrade).filter(|known| is_same(known, value))
        {
            *value = known;
            return;
        }
        if self.0.len() == self.0.capacity() {
            self.0.retain(|_, known| known.strong_count() > 0);
            self.0.reserve(self.0.len());
        }
        self.0.insert(hash, Arc::downgrade(value));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_equal_values_are_shared_and_unused_ones_are_forgotten() {
        let mut interner = Interner::default();
        let mut share = |value: u64, hash| {
            let mut value = Arc::new(value);
            interner.share(&mut value, hash, u64::eq);
            value
        };
        let first = share(1, 0);
        (1..1000).for_each(|value| drop(share(value, value)));
        assert!(Arc::ptr_eq(&first, &share(1, 0)));
        assert_eq!(*share(2, 0), 2);
        assert!(interner.0.len() < 20);
    }
}
