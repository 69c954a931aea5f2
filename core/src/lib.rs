//! Tierra's world: hierarchy, transforms, components, animation and snapshots.
