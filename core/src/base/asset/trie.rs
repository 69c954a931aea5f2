//! A map whose clones share their nodes, so that editing one copies only the path to the key.

use std::sync::Arc;

const BITS: u32 = 4;
const WIDTH: usize = 1 << BITS;

/// Its keys are hashes already, and each level is indexed by the next [`BITS`] of them.
pub(super) struct Trie<V>(Slot<V>);

enum Slot<V> {
    Empty,
    Leaf(u64, Arc<V>),
    Branch(Arc<[Slot<V>; WIDTH]>),
}

impl<V> Clone for Slot<V> {
    fn clone(&self) -> Self {
        match self {
            Slot::Empty => Slot::Empty,
            Slot::Leaf(key, value) => Slot::Leaf(*key, value.clone()),
            Slot::Branch(slots) => Slot::Branch(slots.clone()),
        }
    }
}

impl<V> Clone for Trie<V> {
    fn clone(&self) -> Self {
        Trie(self.0.clone())
    }
}

impl<V> Default for Trie<V> {
    fn default() -> Self {
        Trie(Slot::Empty)
    }
}

#[inline]
fn digit(key: u64, shift: u32) -> usize {
    (key >> shift) as usize % WIDTH
}

impl<V> Trie<V> {
    #[inline]
    pub fn get(&self, key: u64) -> Option<&V> {
        let (mut slot, mut shift) = (&self.0, 0);
        loop {
            match slot {
                Slot::Branch(slots) => (slot, shift) = (&slots[digit(key, shift)], shift + BITS),
                Slot::Leaf(own, value) if *own == key => return Some(value),
                _ => return None,
            }
        }
    }

    pub fn get_mut(&mut self, key: u64) -> Option<&mut Arc<V>> {
        self.get(key)?;
        let Slot::Leaf(_, value) = self.slot_for(key) else { return None };
        Some(value)
    }

    pub fn insert(&mut self, key: u64, value: Arc<V>) {
        *self.slot_for(key) = Slot::Leaf(key, value);
    }

    pub fn remove(&mut self, key: u64) {
        self.0.remove(key, 0);
    }

    pub fn for_each<'a>(&'a self, mut visit: impl FnMut(u64, &'a Arc<V>)) {
        self.0.visit(&Slot::Empty, &mut visit);
    }

    /// [`Trie::for_each`], passing over the branches that it shares with `other`.
    pub fn for_each_unshared<'a>(&'a self, other: &Self, mut visit: impl FnMut(u64, &'a Arc<V>)) {
        self.0.visit(&other.0, &mut visit);
    }

    /// The leaf of `key`, or the empty slot where it belongs.
    fn slot_for(&mut self, key: u64) -> &mut Slot<V> {
        let (mut slot, mut shift) = (&mut self.0, 0);
        loop {
            if let Slot::Leaf(own, _) = *slot
                && own != key
            {
                let mut slots = [const { Slot::Empty }; WIDTH];
                slots[digit(own, shift)] = slot.clone();
                *slot = Slot::Branch(Arc::new(slots));
            }
            let Slot::Branch(slots) = slot else { return slot };
            (slot, shift) = (&mut Arc::make_mut(slots)[digit(key, shift)], shift + BITS);
        }
    }
}

impl<V> Slot<V> {
    fn remove(&mut self, key: u64, shift: u32) {
        let is_spent = match self {
            Slot::Branch(slots) => {
                Arc::make_mut(slots)[digit(key, shift)].remove(key, shift + BITS);
                slots.iter().all(|slot| matches!(slot, Slot::Empty))
            }
            Slot::Leaf(own, _) => *own == key,
            Slot::Empty => false,
        };
        if is_spent {
            *self = Slot::Empty;
        }
    }

    fn visit<'a>(&'a self, other: &Self, visit: &mut impl FnMut(u64, &'a Arc<V>)) {
        match (self, other) {
            (Slot::Empty, _) => {}
            (Slot::Leaf(key, value), _) => visit(*key, value),
            (Slot::Branch(own), Slot::Branch(others)) if Arc::ptr_eq(own, others) => {}
            (Slot::Branch(own), Slot::Branch(others)) => {
                own.iter().zip(&**others).for_each(|(own, other)| own.visit(other, visit));
            }
            (Slot::Branch(own), _) => own.iter().for_each(|own| own.visit(&Slot::Empty, visit)),
        }
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use super::*;
    use crate::base::math::hash::mix;

    #[test]
    fn a_trie_and_its_earlier_clones_agree_with_plain_maps() {
        let (mut trie, mut model, mut clones) = (Trie::default(), BTreeMap::new(), Vec::new());
        for turn in 0..3000 {
            // Few bits vary, the highest among them, so keys share long paths.
            let key = mix(turn) & 0xc000_0000_0001_0113;
            match (mix(!turn) % 3, trie.get_mut(key)) {
                (0, _) => drop((trie.remove(key), model.remove(&key))),
                (1, Some(value)) => drop((*Arc::make_mut(value) = turn, model.insert(key, turn))),
                _ => drop((trie.insert(key, Arc::new(turn)), model.insert(key, turn))),
            }
            clones.extend((turn % 100 == 0).then(|| (trie.clone(), model.clone())));
        }
        for (trie, model) in clones {
            let mut found = BTreeMap::new();
            trie.for_each(|key, value| assert!(found.insert(key, **value).is_none()));
            assert_eq!(found, model);
            assert!(model.iter().all(|(&key, value)| trie.get(key) == Some(value)));
        }
    }

    #[test]
    fn an_edit_leaves_all_but_a_few_of_many_entries_shared() {
        let mut trie = Trie::default();
        (0..20_000).for_each(|n| trie.insert(mix(n), Arc::new(n)));
        let before = trie.clone();
        *Arc::make_mut(trie.get_mut(mix(7)).unwrap()) = 0;
        let mut unshared = Vec::new();
        before.for_each_unshared(&trie, |_, value| unshared.push(**value));
        assert!(unshared.contains(&7) && unshared.len() <= 2 * WIDTH, "{unshared:?}");
    }
}
