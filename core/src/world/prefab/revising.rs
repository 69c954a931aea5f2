//! Puts a later export of a model into the terms of the first, whose handles and node indices a running game holds.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use super::{Prefab, PrefabError, derived::lasting_part};
use crate::{
    animation::Clip,
    base::{
        asset::{Asset, AssetEntry, Assets, Handle},
        graphics::{Graphic, Shape},
    },
};

impl Prefab {
    /// `export`, with skins and clips that name this prefab's nodes, and with each asset also under the name that it has here.
    pub(crate) fn revised(&self, export: &Prefab) -> Result<Prefab, PrefabError> {
        let (mut revised, nodes) = (export.clone(), self.counterparts(export));
        for skinned in export.skinned(|_| true)? {
            let skin = export.fitted_skin(&skinned, &nodes)?;
            *revised.assets_mut().get_mut(skinned.handle).expect("it was found there") = skin;
        }
        for (handle, clip) in
            export.assets().iter::<Clip>().filter(|(_, clip)| clip.skeleton.is_some())
        {
            let bone = |node| Some((self.parent(node)?, self.0.tree.names.get(&node).cloned()));
            let clip =
                clip.renumbered(|node| nodes.get(&node).copied()).made_for(self.skeleton(), bone);
            *revised.assets_mut().get_mut(handle).expect("it was found there") = clip;
        }

        let (later, mut first_keys) = (revised.assets().clone(), BTreeMap::new());
        let mut by_role = by_role(&later);
        for (role, firsts) in self::by_role(self.assets()) {
            for (first, (key, entry)) in
                firsts.into_iter().zip(by_role.remove(&role).unwrap_or_default())
            {
                // Where the exports share names, the later one's meshes and materials mean its own assets by them.
                if later.entry(first.0).is_none() || entry.kind == Clip::KIND {
                    revised.assets_mut().overwrite(first, entry);
                    first_keys.insert(key, first.0);
                }
            }
        }
        fn follow<T>(keys: &BTreeMap<u64, u64>, handle: Handle<T>) -> Handle<T> {
            keys.get(&handle.key()).map_or(handle, |&key| Handle::from_key(key))
        }
        for (node, &graphic) in
            (0..export.len() as u32).filter_map(|node| Some((node, export.get::<Graphic>(node)?)))
        {
            let shape =
                graphic.mesh().map_or(graphic.shape, |mesh| Shape::Mesh(follow(&first_keys, mesh)));
            let (material, skin) = (
                graphic.material.map(|it| follow(&first_keys, it)),
                graphic.skin.map(|it| follow(&first_keys, it)),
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

/// The assets by what outlasts an export: their kind, their folder, and their label if they have one. Each list is in the file's order.
fn by_role(assets: &Assets) -> BTreeMap<[&str; 3], Vec<(u64, &AssetEntry)>> {
    let mut roles = BTreeMap::<_, Vec<_>>::new();
    assets.for_each_entry(|key, entry| {
        let role =
            [entry.kind, lasting_part(&entry.name)[1], entry.label.as_deref().unwrap_or_default()];
        roles.entry(role).or_default().push((key, entry));
    });
    roles
        .values_mut()
        .for_each(|all| all.sort_unstable_by_key(|&(_, entry)| (entry.name.len(), &entry.name)));
    roles
}
