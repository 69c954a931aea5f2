//! Puts a later export of a model into the terms of the first, whose handles and node indices a running game holds.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use super::{Prefab, PrefabError, derived::lasting_part};
use crate::{
    animation::Clip,
    base::{
        asset::{Asset, AssetEntry, Assets, Handle, replacing_handles},
        graphics::{Graphic, Material, Mesh, Shape},
    },
    world::registry::encoding::{decode, encode},
};

impl Prefab {
    /// `export`, with skins and clips that name this prefab's nodes, and with its assets under the names that they have here.
    pub(crate) fn revised(&self, export: &Prefab) -> Result<Prefab, PrefabError> {
        let (mut revised, nodes) = (export.clone(), self.counterparts(export));
        let mut namesakes = same_assets(self.assets(), export.assets());
        // Where the exports share names, the later one's meshes and materials mean its own assets by them.
        namesakes.retain(|&(first, _)| {
            export.assets().entry(first).is_none_or(|entry| entry.kind == Clip::KIND)
        });
        let keys = BTreeMap::from_iter(namesakes.iter().map(|&(first, later)| (later, first)));

        let assets = revised.assets_mut();
        for skinned in export.skinned(|_| true)? {
            *assets.get_mut(skinned.handle).expect("it was found there") =
                export.fitted_skin(&skinned, &nodes)?;
        }
        edit_all(assets, |clip: &mut Clip| {
            let bone = |node| Some((self.parent(node)?, self.0.tree.names.get(&node).cloned()));
            *clip = clip
                .with_materials(|it| follow(&keys, it))
                .renumbered(|node| nodes.get(&node).copied())
                .made_for(self.skeleton(), bone);
        });
        edit_all(assets, |mesh: &mut Mesh| {
            mesh.materials_mut().for_each(|it| *it = follow(&keys, *it))
        });
        edit_all(assets, |material: &mut Material| {
            *material = replacing_handles(&keys, || decode(&encode(material)?))
                .expect("a material reads back");
        });
        let later = assets.clone();
        for (first, key) in namesakes {
            let [place, entry] = [self.assets().entry(first), later.entry(key)]
                .map(|it| it.expect("it was found there"));
            assets.overwrite((first, place), entry);
        }

        for (node, &graphic) in
            (0..export.len() as u32).filter_map(|node| Some((node, export.get::<Graphic>(node)?)))
        {
            let shape =
                graphic.mesh().map_or(graphic.shape, |mesh| Shape::Mesh(follow(&keys, mesh)));
            let (material, skin) = (
                graphic.material.map(|it| follow(&keys, it)),
                graphic.skin.map(|it| follow(&keys, it)),
            );
            revised.insert(node, Graphic { shape, material, skin, ..graphic })?;
        }
        Ok(revised)
    }

    /// For nodes of `export`, the same nodes here: those of the same name, and else the next that is left beneath the same parent.
    pub(crate) fn counterparts(&self, export: &Prefab) -> BTreeMap<u32, u32> {
        let mut by_name = BTreeMap::<&str, VecDeque<u32>>::new();
        self.names()
            .filter(|&(node, _)| node != Self::ROOT)
            .for_each(|(node, name)| by_name.entry(name).or_default().push_back(node));
        let named = export
            .names()
            .filter(|&(node, _)| node != Self::ROOT)
            .filter_map(|(node, name)| Some((node, by_name.get_mut(&**name)?.pop_front()?)));
        let mut pairs: BTreeMap<u32, u32> = named.chain([(Self::ROOT, Self::ROOT)]).collect();

        let (taken, mut left) =
            (BTreeSet::from_iter(pairs.values().copied()), BTreeMap::<u32, VecDeque<u32>>::new());
        for (node, &(parent, _)) in
            (0..).zip(self.nodes()).filter(|(node, _)| !taken.contains(node))
        {
            left.entry(parent).or_default().push_back(node);
        }
        for (node, (parent, _)) in (0..).zip(export.nodes()) {
            if !pairs.contains_key(&node)
                && let Some(own) =
                    pairs.get(parent).and_then(|parent| left.get_mut(parent)?.pop_front())
            {
                pairs.insert(node, own);
            }
        }
        pairs
    }
}

fn follow<T>(keys: &BTreeMap<u64, u64>, handle: Handle<T>) -> Handle<T> {
    keys.get(&handle.key()).map_or(handle, |&key| Handle::from_key(key))
}

fn edit_all<T: Asset>(assets: &mut Assets, edit: impl Fn(&mut T)) {
    let handles = Vec::from_iter(assets.iter::<T>().map(|(handle, _)| handle));
    handles
        .into_iter()
        .for_each(|handle| edit(assets.get_mut(handle).expect("it was just listed")));
}

/// The keys of the assets that are the same in two exports: those of one kind and label, and then the rest of a kind in order.
fn same_assets(first: &Assets, later: &Assets) -> Vec<(u64, u64)> {
    let [mut first, mut later] = [first, later].map(|assets| {
        let mut all = Vec::new();
        assets.for_each_entry(|key, entry| all.push((key, entry)));
        all.sort_unstable_by_key(|&(_, entry)| (entry.name.len(), &entry.name));
        all
    });
    fn role(entry: &AssetEntry, by_label: bool) -> [&str; 3] {
        [
            entry.kind,
            lasting_part(&entry.name)[1],
            entry.label.as_deref().filter(|_| by_label).unwrap_or_default(),
        ]
    }
    let mut pairs = Vec::new();
    for by_label in [true, false] {
        let mut waiting = BTreeMap::<_, VecDeque<_>>::new();
        first
            .drain(..)
            .for_each(|own| waiting.entry(role(own.1, by_label)).or_default().push_back(own));
        later.retain(|&(key, entry)| {
            let found = waiting.get_mut(&role(entry, by_label)).and_then(VecDeque::pop_front);
            found.map(|(own, _)| pairs.push((own, key))).is_none()
        });
        first.extend(waiting.into_values().flatten());
        first.sort_unstable_by_key(|&(_, entry)| (entry.name.len(), &entry.name));
    }
    pairs
}
