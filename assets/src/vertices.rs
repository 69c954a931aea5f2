//! Choosing and repeating the vertices of a geometry.

use tierra_core::Geometry;

/// Replaces the vertices with those that had the numbers in `picked`. The indices are the caller's to mend.
pub fn pick(geometry: &mut Geometry, picked: &[usize]) {
    fn from<T: Copy>(values: &mut Vec<T>, picked: &[usize]) {
        *values = picked.iter().filter_map(|&vertex| values.get(vertex).copied()).collect();
    }
    from(&mut geometry.positions, picked);
    from(&mut geometry.normals, picked);
    from(&mut geometry.tangents, picked);
    geometry.uvs.iter_mut().for_each(|uvs| from(uvs, picked));
    from(&mut geometry.colors, picked);
    from(&mut geometry.joints, picked);
    from(&mut geometry.weights, picked);
    for set in &mut geometry.more_influences {
        from(&mut set.joints, picked);
        from(&mut set.weights, picked);
    }
    for target in &mut geometry.morph_targets {
        from(&mut target.positions, picked);
        from(&mut target.normals, picked);
        from(&mut target.tangents, picked);
    }
}
