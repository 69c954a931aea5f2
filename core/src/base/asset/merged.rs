//! Spares each spawn of a prefab the comparison of all its assets with the world's.

use super::Assets;

/// Remembers which tables one table has been found to hold already.
#[derive(Default)]
pub(crate) struct Merged {
    /// The revisions of both tables, at a place that the other's decides. A forgotten pair costs only time.
    pairs: [[u64; 2]; 31],
}

impl Merged {
    /// [`Assets::merge_checked`].
    #[inline]
    pub fn merge(&mut self, own: &mut Assets, other: &Assets) -> Result<(), &'static str> {
        let pair = &mut self.pairs[(other.table_revision() % 31) as usize];
        if *pair != [own.table_revision(), other.table_revision()] {
            own.merge_checked(other)?;
            *pair = [own.table_revision(), other.table_revision()];
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::graphics::Mesh;

    #[test]
    fn an_edit_of_either_table_has_them_merged_again() {
        let (mut own, mut other, mut merged) = (Assets::new(), Assets::new(), Merged::default());
        let first = other.insert("first", Mesh::cube());
        merged.merge(&mut own, &other).unwrap();
        assert!(own.remove(first));
        merged.merge(&mut own, &other).unwrap();
        let second = other.insert("second", Mesh::cube());
        merged.merge(&mut own, &other).unwrap();
        assert!(own.get(first).is_some() && own.get(second).is_some());
    }
}
