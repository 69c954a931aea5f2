//! Turns glTF's seven drawing modes into plain lists of points, lines and triangles.

use tierra_core::Topology;

use crate::error::{Result, fail};

/// Whether the mode's vertices are already a list.
pub fn is_list(mode: u32) -> bool {
    matches!(mode, 0 | 1 | 4)
}

pub fn of_mode(mode: u32) -> Result<Topology> {
    Ok(match mode {
        0 => Topology::Points,
        1..=3 => Topology::Lines,
        4..=6 => Topology::Triangles,
        _ => fail!(Malformed, "{mode} is not a primitive mode"),
    })
}

/// Unrolls loops, strips and fans, keeping every triangle's winding.
pub fn to_list(mode: u32, indices: Vec<u32>) -> Vec<u32> {
    match (mode, &indices[..]) {
        (2, &[first, .., last]) => {
            indices.windows(2).flatten().copied().chain([last, first]).collect()
        }
        (2 | 3, _) => indices.windows(2).flatten().copied().collect(),
        (5, _) => (indices.windows(3).enumerate())
            .flat_map(|(i, corners)| [corners[0], corners[1 + i % 2], corners[2 - i % 2]])
            .collect(),
        (6, [hub, rim @ ..]) => rim.windows(2).flat_map(|edge| [edge[0], edge[1], *hub]).collect(),
        _ => indices,
    }
}
