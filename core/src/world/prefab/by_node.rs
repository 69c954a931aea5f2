//! What trimming needs of the values of a component whose type it does not know.

use std::collections::BTreeMap;

pub(super) trait ByNode {
    fn has(&self, node: u32) -> bool;
    /// `numbers` has each node's new index, or `None` for one that goes.
    fn renumber(&mut self, numbers: &[Option<u32>]);
}

impl<T> ByNode for BTreeMap<u32, T> {
    fn has(&self, node: u32) -> bool {
        self.contains_key(&node)
    }

    fn renumber(&mut self, numbers: &[Option<u32>]) {
        let old = std::mem::take(self).into_iter();
        *self = old.filter_map(|(node, value)| Some((numbers[node as usize]?, value))).collect();
    }
}
