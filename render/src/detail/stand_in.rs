//! The farthest level: an octahedron that covers as much of the screen as its source, in the same colours,
//! and follows one joint.

use std::collections::BTreeMap;

use tierra_core::glam::{BVec3, Vec3, Vec3Swizzles};

use super::{
    level::{CoarseLevel, Corner, LevelBuilder},
    silhouette::{Sighting, Silhouette},
    source::Source,
    welded::Welded,
};

/// As a share of the source's size. At an error of one pixel, it is drawn where that is under four.
const ERROR: f32 = 0.27;

pub(super) fn stand_in(
    source: &Source,
    surface: &Welded,
    whole: &Silhouette,
) -> Option<CoarseLevel> {
    // Seen along X, an octahedron with the half-axes a, b and c covers 2bc.
    let areas = whole.areas;
    let half_axes = (areas.yzx() * areas.zxy() / (2.0 * areas)).map(f32::sqrt);
    let morphs = source.parts.iter().flat_map(|part| &part.geometry.morph_targets);
    let morphs_far =
        morphs.flat_map(|it| &it.positions).any(|moved| moved.length() > ERROR * surface.size);
    if !source.is_solid || morphs_far || !half_axes.cmplt(Vec3::ONE).all() {
        return None;
    }
    let seen = whole.sightings.iter();
    let center = seen.clone().map(|it| it.at * it.area).sum::<Vec3>() / (2.0 * areas.element_sum());
    let entry = commonest(seen.clone().flat_map(|it| {
        let (part, vertex) = surface.origins[it.vertex as usize];
        source.parts[part].pulls(vertex).map(|(entry, weight)| (entry, weight * it.area))
    }))?;
    let rest = source.rest[entry as usize];
    let from_rest = Some(rest.inverse()).filter(|inverse| inverse.is_finite())?;

    let mut level = LevelBuilder::new(source, surface);
    for octant in 0..8 {
        let is_high = BVec3::new(octant & 1 != 0, octant & 2 != 0, octant & 4 != 0);
        let own: Vec<_> =
            seen.clone().filter(|it| it.at.cmpge(center) == is_high).copied().collect();
        let paint = typical_vertex(surface, if own.is_empty() { &whole.sightings } else { &own })?;
        let signs = Vec3::select(is_high, Vec3::ONE, Vec3::NEG_ONE);
        for axis in if signs.element_product() > 0.0 { [0, 1, 2] } else { [2, 1, 0] } {
            let outward = Vec3::AXES[axis] * signs;
            let at = surface.center + (center + outward * half_axes) * surface.size;
            let normal = rest.matrix3.transpose() * outward;
            level.add(
                Corner::Rigid { entry, position: from_rest.transform_point3(at), normal },
                paint,
            );
        }
    }
    Some(level.finish(ERROR))
}

/// One from the middle of the chart that covers most of `seen`.
fn typical_vertex(surface: &Welded, seen: &[Sighting]) -> Option<u32> {
    let chart_of = |it: &Sighting| surface.charts[it.vertex as usize];
    let chart = commonest(seen.iter().map(|it| (chart_of(it), it.area)))?;
    let mut own = seen.iter().filter(|it| chart_of(it) == chart);
    let middle = own.clone().count() / 2;
    Some(own.nth(middle)?.vertex)
}

fn commonest(weighted: impl Iterator<Item = (u32, f32)>) -> Option<u32> {
    let mut totals = BTreeMap::new();
    weighted.for_each(|(key, weight)| *totals.entry(key).or_insert(0.0) += weight);
    totals.into_iter().max_by(|a, b| f32::total_cmp(&a.1, &b.1)).map(|(key, _)| key)
}
