//! What a clip remembers of the prefab that it was made for, since its tracks know nodes by index.

use std::sync::Arc;

use crate::base::math::hash::StableHasher;

/// A node's parent and its name, if it has one.
pub(crate) type Bone = (u32, Option<Arc<str>>);

#[derive(Debug, PartialEq)]
pub(crate) struct Skeleton {
    /// See [`Skeleton::id_of`].
    pub id: u64,
    /// The nodes that the clip drives, ascending, without the root.
    pub driven: Box<[(u32, Bone)]>,
}

impl Skeleton {
    /// The same for prefabs with the same nodes, and never 0, which stands for an unknown one.
    pub fn id_of(bones: impl Iterator<Item = Bone>) -> u64 {
        let mut hasher = StableHasher::new(0);
        for (parent, name) in bones {
            hasher.word(parent.into()).bytes(name.as_deref().unwrap_or_default().as_bytes());
        }
        hasher.finish().max(1)
    }
}
