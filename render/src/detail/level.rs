//! Puts a level together from the vertices of its source.

use std::sync::Arc;

use tierra_core::{Geometry, MorphTarget, glam::Vec3};

use super::{source::Source, welded::Welded};
use crate::map::HashMap;

pub(crate) struct CoarseLevel {
    /// How far it is from its source in the rest pose.
    pub error: f32,
    /// The source's entry for each of its own palette. With only one, its geometry has no joints.
    pub entries: Vec<u32>,
    /// The geometry of each group that has any.
    pub groups: Vec<(usize, Arc<Geometry>)>,
}

/// Where a vertex is and how it moves.
pub(super) enum Corner {
    /// As this one of the welded surface, once that has swollen by so much.
    Like(u32, f32),
    Rigid {
        entry: u32,
        position: Vec3,
        normal: Vec3,
    },
}

pub(super) struct LevelBuilder<'a> {
    source: &'a Source,
    surface: &'a Welded,
    groups: Vec<Geometry>,
    entries: Vec<u32>,
    /// The indices of the [`Corner::Like`]s so far, by that vertex and their paint.
    known: HashMap<(u32, u32), u32>,
}

impl<'a> LevelBuilder<'a> {
    pub fn new(source: &'a Source, surface: &'a Welded) -> Self {
        let mut groups = vec![
            Geometry::default();
            source.parts.iter().map(|it| it.group + 1).max().unwrap_or(0)
        ];
        let targets =
            source.parts.iter().map(|it| it.geometry.morph_targets.len()).max().unwrap_or(0);
        groups
            .iter_mut()
            .for_each(|group| group.morph_targets = vec![MorphTarget::default(); targets]);
        Self { source, surface, groups, entries: Vec::new(), known: HashMap::default() }
    }

    /// Adds a corner of a triangle, which gets its group, UVs and colour from the vertex `paint`.
    pub fn add(&mut self, corner: Corner, paint: u32) {
        let group = self.source.parts[self.surface.origins[paint as usize].0].group;
        let next = self.groups[group].positions.len() as u32;
        let index = match corner {
            Corner::Like(vertex, _) => *self.known.entry((vertex, paint)).or_insert(next),
            Corner::Rigid { .. } => next,
        };
        self.groups[group].indices.get_or_insert_default().push(index);
        if index == next {
            self.add_vertex(corner, paint);
        }
    }

    fn add_vertex(&mut self, corner: Corner, paint: u32) {
        let origin = |vertex: u32| {
            let (part, index) = self.surface.origins[vertex as usize];
            (&self.source.parts[part], index)
        };
        let (painted, at) = origin(paint);
        let (out, from) = (&mut self.groups[painted.group], &*painted.geometry);
        out.uvs.iter_mut().zip(&from.uvs).for_each(|(out, uvs)| out.extend(uvs.get(at)));
        out.colors.extend(from.colors.get(at));
        out.tangents.extend(from.tangents.get(at));

        let (mut joints, mut weights) = ([0; 4], [0.0; 4]);
        let mut pull = |slot: usize, (entry, weight): (u32, f32)| {
            let known = self.entries.iter().position(|&known| known == entry);
            (joints[slot], weights[slot]) = (known.unwrap_or(self.entries.len()) as u16, weight);
            self.entries.extend(known.is_none().then_some(entry));
        };
        let (position, normal, targets, index) = match corner {
            Corner::Like(vertex, swelling) => {
                let (part, index) = origin(vertex);
                part.strongest_pulls(index).enumerate().for_each(|(slot, it)| pull(slot, it));
                let own = &part.geometry;
                let outward = self.surface.outward(vertex) * swelling * self.surface.size;
                let moved = Some(self.source.rest_of(part, index).matrix3.inverse() * outward)
                    .filter(|it| it.is_finite());
                (
                    own.positions[index] + moved.unwrap_or_default(),
                    own.normals.get(index).copied(),
                    &own.morph_targets[..],
                    index,
                )
            }
            Corner::Rigid { entry, position, normal } => {
                pull(0, (entry, 1.0));
                (position, Some(normal), &[][..], 0)
            }
        };
        out.positions.push(position);
        out.normals.extend(from.normals.get(at).map(|&painted| normal.unwrap_or(painted)));
        out.joints.push(joints);
        out.weights.push(weights);
        for (number, out) in out.morph_targets.iter_mut().enumerate() {
            let moved = |list: fn(&MorphTarget) -> &[Vec3]| {
                targets.get(number).and_then(|it| list(it).get(index).copied())
            };
            out.positions.push(moved(|it| &it.positions).unwrap_or_default());
            out.normals.push(moved(|it| &it.normals).unwrap_or_default());
        }
    }

    /// `error` is relative to the size of the source.
    pub fn finish(self, error: f32) -> CoarseLevel {
        let groups =
            self.groups.into_iter().enumerate().filter(|(_, group)| group.indices.is_some());
        let groups = groups.map(|(number, mut group)| {
            if self.entries.len() == 1 {
                (group.joints, group.weights) = Default::default();
            }
            (number, Arc::new(group))
        });
        CoarseLevel {
            error: error * self.surface.size,
            groups: groups.collect(),
            entries: self.entries,
        }
    }
}
