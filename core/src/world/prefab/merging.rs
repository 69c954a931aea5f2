//! Joins skinned meshes that are drawn alike, so that an instance has fewer nodes and draws.

use std::collections::BTreeSet;

use super::{
    Prefab, PrefabError,
    derived::{Derivation, hash_of, request},
    skinned::Skinned,
};
use crate::{
    animation::Clip,
    base::{
        asset::Handle,
        graphics::{AlphaMode, Geometry, Graphic, Material, Mesh, Primitive, Shape},
        math::Transform,
    },
};

/// A mesh that may be merged.
struct Piece<'a> {
    node: u32,
    handle: Handle<Mesh>,
    mesh: &'a Mesh,
    look: Look,
}

/// What the pieces of one mesh must have in common.
#[derive(PartialEq)]
struct Look {
    /// With no mesh of its own.
    graphic: Graphic,
    materials: BTreeSet<Option<Handle<Material>>>,
    /// Joints place the vertices, but these decide what is hidden and which way faces wind.
    place: (u32, Transform),
}

impl Prefab {
    /// Joins the skinned meshes that share a skin and materials into one mesh, on the first of
    /// their nodes. It [removes](Prefab::remove_nodes) the other nodes, and returns how many.
    ///
    /// It leaves alone whatever would look or behave differently:
    ///
    /// - a node that is named in `keep`, or is hidden, or has children, tracks or other components, or is a joint
    ///   with weight;
    /// - a mesh with morph targets, levels of detail, vertices with no joints, or a material that
    ///   is blended, and so is sorted by itself, or that the prefab lacks;
    /// - nodes that differ in their parent, their transform or a setting of their [`Graphic`].
    ///
    /// Primitives with different vertex attributes stay separate primitives of the one mesh.
    pub fn merge_skinned_meshes(&mut self, keep: &[&str]) -> Result<usize, PrefabError> {
        let skinned = self.skinned(|_| true)?;
        let needed = self.needed_nodes(keep, &skinned)?;
        let free = skinned.iter().filter(|skinned| !needed[skinned.node as usize]);
        let groups = grouped(free.filter_map(|it| self.piece(it)), |a, b| a.look == b.look);

        let request = request("merge", keep.iter().copied());
        let (mut merged, mut kept) = (self.clone(), vec![true; self.len()]);
        let mut replaced = BTreeSet::new();
        for group in groups.iter().filter(|group| group.len() > 1) {
            let outcome = hash_of(group.iter().map(|piece| piece.handle.key()));
            let (first, derivation) = (&group[0], Derivation { request, outcome });
            let source = (self.assets(), first.handle);
            let mesh = derivation.insert(source, joined_mesh(group), merged.assets_mut());
            merged.insert(first.node, Graphic { shape: mesh.into(), ..first.look.graphic })?;
            group[1..].iter().for_each(|piece| kept[piece.node as usize] = false);
            replaced.extend(group.iter().map(|piece| piece.handle));
        }
        merged.keep_nodes(&kept, request)?;
        merged.free_meshes(replaced);
        *self = merged;
        Ok(kept.len() - self.len())
    }

    /// For each node, whether it is there for more than one component.
    fn needed_nodes(
        &self,
        keep: &[&str],
        skinned: &[Skinned<'_>],
    ) -> Result<Vec<bool>, PrefabError> {
        let mut needed = self.nodes_named(keep)?;
        let parents = self.nodes().iter().map(|&(parent, _)| parent);
        let driven = self.assets().iter::<Clip>().flat_map(|(_, clip)| clip.driven_nodes());
        let joints = skinned.iter().flat_map(Skinned::weighted_nodes);
        let laden = skinned.iter().map(|it| it.node).filter(|&node| self.component_count(node) > 1);
        for node in parents.chain(driven).chain(joints).chain(laden).chain(self.hidden_nodes()) {
            needed.get_mut(node as usize).into_iter().for_each(|it| *it = true);
        }
        Ok(needed)
    }

    fn piece(&self, &Skinned { node, graphic, skin, .. }: &Skinned<'_>) -> Option<Piece<'_>> {
        let handle = graphic.mesh()?;
        let mesh = self.assets().get(handle)?;
        let primitives = mesh.primitives().iter();
        let materials: BTreeSet<_> =
            primitives.clone().map(|it| graphic.material.or(it.material())).collect();
        let is_unsorted = |&material: &Handle<Material>| {
            self.assets().get(material).is_some_and(|it| it.alpha_mode != AlphaMode::Blend)
        };
        let fits = mesh.morph_target_count() == 0
            && mesh.lods().is_empty()
            && mesh.joint_count() <= skin.joints().len()
            && primitives.clone().all(|primitive| !primitive.geometry().joints.is_empty())
            && materials.iter().flatten().all(is_unsorted);
        let graphic = Graphic { shape: Shape::Mesh(Handle::from_key(0)), ..graphic };
        let look = Look { graphic, materials, place: self.nodes()[node as usize] };
        fits.then_some(Piece { node, handle, mesh, look })
    }
}

/// The groups and their members keep the order of `items`.
fn grouped<T>(items: impl Iterator<Item = T>, alike: impl Fn(&T, &T) -> bool) -> Vec<Vec<T>> {
    let mut groups: Vec<Vec<T>> = Vec::new();
    for item in items {
        match groups.iter_mut().find(|group| alike(&group[0], &item)) {
            Some(group) => group.push(item),
            None => groups.push(vec![item]),
        }
    }
    groups
}

fn joined_mesh(pieces: &[Piece<'_>]) -> Mesh {
    let layout = |primitive: &Primitive| {
        let Geometry { topology, normals, tangents, uvs, colors, .. } = &**primitive.geometry();
        let lengths = [normals.len(), tangents.len(), uvs[0].len(), uvs[1].len(), colors.len()];
        (
            primitive.material(),
            *topology,
            lengths.map(|length| length > 0),
            primitive.geometry().more_influences.len(),
        )
    };
    let primitives = pieces.iter().flat_map(|piece| piece.mesh.primitives());
    Mesh::new(grouped(primitives, |a, b| layout(a) == layout(b)).iter().map(|it| joined(it)))
}

/// They all have the same attributes.
fn joined(primitives: &[&Primitive]) -> Primitive {
    let (mut all, mut indices) = (Geometry::default(), Vec::new());
    for own in primitives.iter().map(|primitive| primitive.geometry()) {
        let first = all.positions.len() as u32;
        indices.extend(own.drawn_indices().map(|index| first + index));
        all.topology = own.topology;
        all.positions.extend(&own.positions);
        all.normals.extend(&own.normals);
        all.tangents.extend(&own.tangents);
        all.uvs.iter_mut().zip(&own.uvs).for_each(|(all, own)| all.extend(own));
        all.colors.extend(&own.colors);
        all.more_influences.resize_with(own.more_influences.len(), Default::default);
        for (all, own) in all.influences_mut().zip(own.influences()) {
            all.0.extend(own.0);
            all.1.extend(own.1);
        }
    }
    primitives[0].with_baked(Geometry { indices: Some(indices), ..all })
}
