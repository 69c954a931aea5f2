//! A *piece* is what is culled, posed and given a level of detail as one: a graphic, or all the parts of a
//! rig that look alike.

use std::sync::Arc;

use tierra_core::{
    AlphaMode, Geometry, Topology,
    drawing::DrawnRig,
    glam::{Affine3A, Vec3},
};

use super::{
    kind::{Kind, KindKey, Metric, Surface, Sweep},
    library::Library,
    palette::{Palette, Reach},
    plan::{Plan, Skeleton},
};
use crate::detail::{Coarse, CoarseLevel, Source, SourcePart, Workshop};

/// A piece of fewer triangles is not worth a level.
const LEAST_SIMPLIFIED: u64 = 48;

/// Where the matrices of a piece's vertices come from.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Placement {
    /// It has its entity's.
    #[default]
    Own,
    /// The CPU sends a palette that is relative to that.
    Given,
    /// The GPU poses a rig with this skeleton.
    Rigged(u64),
    /// The same, and each instance has a matrix relative to its node.
    Attached(u64),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct PartKey {
    pub kind: KindKey,
    /// 0 unless the GPU poses it.
    pub node: u32,
    /// Whether its palette turns its triangles inside out.
    pub mirrored: bool,
}

/// Pieces are drawn in the order of these, so that the picture does not depend on the scene's history.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct PieceKey {
    pub parts: Vec<PartKey>,
    pub placement: Placement,
}

/// One draw call's worth of a level.
#[derive(Clone)]
pub(crate) struct Draw {
    pub surface: Surface,
    pub mirrored: bool,
    /// The blocks of the pose at which its matrices and its morph weights start.
    pub offsets: [u32; 2],
}

pub(crate) struct Level {
    /// It is drawn where the piece's metric is above this, and not above the next level's.
    pub threshold: f32,
    pub draws: Vec<Draw>,
    pub plan: Plan,
}

pub(crate) struct Piece {
    pub key: PieceKey,
    pub metric: Metric,
    /// Those that the game gave it, and then those that the renderer has made.
    levels: Vec<Level>,
    given_levels: usize,
    pub reach: Vec<Reach>,
    pub triangles: u64,
    /// Some surface hides its back faces, so mirrored instances need a batch of their own.
    pub is_one_sided: bool,
    pub is_blended: bool,
    pub has_glass: bool,
    /// Some surface has a shader of the game's, so each look has a block of values before it.
    pub has_values: bool,
    /// Whether it may be drawn out of turn, as what was hidden in the frame before is.
    pub is_occludable: bool,
    /// Half the size of its box, if it is a rigid mesh with no levels that swell, and so draws nothing where that covers no sample.
    pub half_size: Option<Vec3>,
    /// The levels that it has yet to be given.
    pub(super) coming: Option<Arc<Coarse>>,
    /// Keeps them shared.
    made: Option<Arc<Coarse>>,
    /// What those need: a draw for each of their groups, the palette that they pick from, and the rig.
    groups: Vec<Draw>,
    palette: Palette,
    skeleton: Option<Skeleton>,
}

impl Placement {
    pub fn is_posed(self) -> bool {
        matches!(self, Placement::Rigged(_) | Placement::Attached(_))
    }
}

impl Level {
    pub fn has(&self, sweep: Sweep) -> bool {
        self.draws.iter().any(|draw| draw.surface.traits.sweep() == sweep)
    }
}

impl Piece {
    /// `kinds` are those of the key's parts, and `rig` is one that has the piece.
    pub(super) fn new(
        key: PieceKey,
        kinds: &[&Kind],
        rig: Option<DrawnRig<'_>>,
        (library, workshop): (&mut Library, &mut Workshop),
    ) -> Self {
        let parts: Vec<_> =
            kinds.iter().zip(&key.parts).map(|(&kind, part)| (kind, part.node)).collect();
        let (mut palette, rig) = (Palette::new(&parts), rig.filter(|_| key.placement.is_posed()));
        let rest = match (key.placement, &rig) {
            (Placement::Rigged(_), Some(rig)) => palette.at_rest(rig),
            _ => vec![Affine3A::IDENTITY; palette.entries.len()],
        };
        if let Placement::Attached(_) = key.placement {
            palette.entries.iter_mut().flatten().for_each(|entry| entry.bind = None);
        }
        let skeleton = rig.map(|rig| Skeleton {
            parents: [0].into_iter().chain(rig.bones().map(|(parent, _)| parent)).collect(),
            morphs: (parts[0].1, kinds[0].morph_targets),
        });
        let plan =
            skeleton.as_ref().map(|it| it.plan(&palette.entries, library)).unwrap_or_default();
        let weights =
            if key.placement == Placement::Own { 0 } else { palette.entries.len() as u32 };
        let level = |number: usize| {
            let parts = kinds.iter().zip(&key.parts).zip(&palette.offsets);
            let draws = parts.flat_map(|((kind, part), at)| {
                kind.levels[number].1.iter().map(|surface| Draw {
                    surface: surface.clone(),
                    mirrored: part.mirrored,
                    offsets: [if surface.skinned { at.skin } else { at.rigid }, weights],
                })
            });
            Level { threshold: kinds[0].levels[number].0, draws: draws.collect(), plan }
        };
        let levels: Vec<_> = (0..kinds[0].levels.len()).map(level).collect();

        let triangles =
            levels[0].draws.iter().map(|draw| u64::from(draw.surface.corners() / 3)).sum();
        // Without its skeleton, a skin has no rest pose to be simplified in.
        let has_rest = key.placement.is_posed() || kinds[0].pulls.is_empty();
        let is_simplified =
            has_rest && triangles >= LEAST_SIMPLIFIED && kinds.iter().all(|it| it.is_simplifiable);
        let mut groups = Vec::new();
        let coming =
            is_simplified.then(|| workshop.share(source(&levels[0].draws, rest, &mut groups)));
        let surfaces = || kinds.iter().flat_map(|kind| kind.surfaces());
        let is_rigid =
            key.placement == Placement::Own && kinds[0].morph_targets == 0 && coming.is_none();
        let is_filled = |it: &Surface| {
            it.mesh.is_some()
                && it.geometry.topology == Topology::Triangles
                && !it.is_wireframe()
                && !it.traits.displaces
        };
        Piece {
            metric: kinds[0].metric,
            given_levels: levels.len(),
            levels,
            reach: std::mem::take(&mut palette.reach),

            triangles,
            is_one_sided: surfaces().any(|it| !it.traits.double_sided),
            is_blended: surfaces().any(|it| it.traits.sweep() == Sweep::Blended),
            has_glass: surfaces().any(|it| it.traits.is_glass),
            has_values: surfaces().any(|it| it.traits.has_shader),
            is_occludable: surfaces().all(|it| {
                it.traits.sweep() == Sweep::Solid && it.mesh.is_some() && !it.traits.displaces
            }),
            half_size: is_rigid
                .then_some(kinds[0].half_size)
                .filter(|it| it.is_finite() && surfaces().all(is_filled)),
            coming,
            made: None,
            groups,
            palette,
            skeleton,
            key,
        }
    }

    /// With or without those that the renderer has made.
    pub fn levels(&self, with_made: bool) -> &[Level] {
        &self.levels[..if with_made { self.levels.len() } else { self.given_levels }]
    }

    pub fn geometries(&self) -> impl Iterator<Item = &Arc<Geometry>> {
        self.levels.iter().flat_map(|level| &level.draws).map(|draw| &draw.surface.geometry)
    }

    /// Takes the levels that were coming, if they are ready, and says whether there were any.
    pub(super) fn receive_levels(&mut self, library: &mut Library) -> bool {
        let Some(coarse) = self.coming.take_if(|coarse| coarse.get().is_some()) else {
            return false;
        };
        for level in coarse.finish() {
            self.levels.push(self.level_from(level, library));
        }
        self.made = Some(coarse);
        self.levels.len() > self.given_levels
    }

    fn level_from(&self, coarse: &CoarseLevel, library: &mut Library) -> Level {
        let entries: Vec<_> =
            coarse.entries.iter().map(|&entry| self.palette.entries[entry as usize]).collect();
        let weights = if self.key.placement == Placement::Own { 0 } else { entries.len() as u32 };
        let draws = coarse.groups.iter().map(|(group, geometry)| {
            let Draw { surface, mirrored, .. } = self.groups[*group].clone();
            let surface = Surface {
                geometry: geometry.clone(),
                skinned: !geometry.joints.is_empty(),
                ..surface
            };
            Draw { surface, mirrored, offsets: [0, weights] }
        });
        let plan = self.skeleton.as_ref().map(|it| it.plan(&entries, library)).unwrap_or_default();
        Level { threshold: coarse.error, draws: draws.collect(), plan }
    }
}

/// What `draws` are to the simplifier. `groups` gets the first draw of each group.
fn source(draws: &[Draw], rest: Vec<Affine3A>, groups: &mut Vec<Draw>) -> Source {
    let group_key = |Draw { surface, mirrored, .. }: &Draw| {
        let Geometry { normals, tangents, uvs, colors, .. } = &*surface.geometry;
        let lengths = [normals.len(), tangents.len(), uvs[0].len(), uvs[1].len(), colors.len()];
        (surface.material, *mirrored, lengths.map(|length| length > 0))
    };
    let parts = draws.iter().map(|draw| {
        let group =
            groups.iter().position(|it| group_key(it) == group_key(draw)).unwrap_or_else(|| {
                groups.push(draw.clone());
                groups.len() - 1
            });
        let Surface { geometry, skinned, .. } = draw.surface.clone();
        SourcePart { geometry, group, first_entry: draw.offsets[0], skinned }
    });
    let is_solid =
        draws.iter().all(|it| !it.mirrored && it.surface.traits.alpha_mode == AlphaMode::Opaque);
    Source { parts: parts.collect(), rest, is_solid }
}
