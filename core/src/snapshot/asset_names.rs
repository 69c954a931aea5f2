//! Finds the assets that a file names, even if their model has been exported again.
//!
//! An imported asset is called `file@HASH/folder/INDEX`. A new export changes the hash, and may
//! change the index, but keeps the asset's label.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use serde::{Deserialize, Serialize};

use super::{SaveError, saved_type::Type};
use crate::{
    animation::Clip,
    base::{
        asset::{Asset, AssetEntry, Assets, key_of},
        graphics::{Material, Mesh, Sprite},
    },
    world::registry::encoding::texts,
};

/// The type whose actions name assets in text.
pub(super) const BINDINGS: &str = "tierra::Bindings";

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct AssetRecord {
    pub kind: String,
    pub name: String,
    pub label: Option<String>,
    /// Whether a handle refers to it. The others only help to tell what became of those.
    pub needed: bool,
}

impl AssetRecord {
    pub fn key(&self) -> u64 {
        key_of(&self.kind, &self.name)
    }
}

/// The name without its hash, and the part of it up to the end of the hash.
fn split_hash(name: &str) -> (String, Option<&str>) {
    let is_hash = |text: &str| text.bytes().all(|byte| byte.is_ascii_hexdigit());
    let found = name.match_indices('@').map(|(at, _)| at).find(|&at| {
        name.get(at + 1..at + 17).is_some_and(is_hash) && name[at + 17..].starts_with('/')
    });
    found.map_or((name.into(), None), |at| {
        ([&name[..=at], &name[at + 17..]].concat(), Some(&name[..at + 17]))
    })
}

pub(super) fn is_hashed(name: &str) -> bool {
    split_hash(name).1.is_some()
}

fn folder(name: &str) -> &str {
    name.rsplit_once('/').map_or("", |(folder, _)| folder)
}

/// Each asset that a string in a binding may stand for.
pub(super) fn named_by_bindings(types: &[Type]) -> impl Iterator<Item = AssetRecord> {
    let values = types.iter().filter(|saved| saved.name == BINDINGS).flat_map(|all| &all.values);
    let names: BTreeSet<&str> = values.flat_map(|value| texts(&value.0)).collect();
    names.into_iter().filter(|name| name.contains('/')).flat_map(|name| {
        [Clip::KIND, Mesh::KIND, Material::KIND, Sprite::KIND].map(|kind| AssetRecord {
            kind: kind.into(),
            name: name.into(),
            label: None,
            needed: false,
        })
    })
}

/// Those of `needed` and `mentioned` that are loaded, and the labelled assets beside them.
pub(super) fn list(
    assets: &Assets,
    needed: &BTreeSet<u64>,
    mentioned: impl IntoIterator<Item = u64>,
) -> Vec<AssetRecord> {
    let keys = needed.iter().copied().chain(mentioned);
    let mut found = BTreeMap::new();
    found.extend(keys.filter_map(|key| Some((key, assets.entry(key)?))));
    let labelled = found.values().filter(|entry| entry.label.is_some());
    let folders: BTreeSet<&str> = labelled.map(|&entry| folder(&entry.name)).collect();
    if !folders.is_empty() {
        assets.for_each_entry(|key, entry| {
            if entry.label.is_some() && folders.contains(folder(&entry.name)) {
                found.insert(key, entry);
            }
        });
    }
    let record = |(key, entry): (u64, &AssetEntry)| AssetRecord {
        kind: entry.kind.into(),
        name: entry.name.to_string(),
        label: entry.label.as_deref().map(String::from),
        needed: needed.contains(&key),
    };
    found.into_iter().map(record).collect()
}

/// What the assets of a file are called now, where that differs.
#[derive(Default)]
pub(super) struct Renames {
    pub keys: BTreeMap<u64, u64>,
    pub names: BTreeMap<String, String>,
    pub new_keys: BTreeSet<u64>,
}

impl Renames {
    pub fn find(records: &[AssetRecord], assets: &Assets) -> Result<Self, SaveError> {
        let is_unmoved = |record: &&AssetRecord| {
            let label = assets.entry(record.key()).map(|entry| entry.label.as_deref());
            label.is_some_and(|now| now.zip(record.label.as_deref()).is_none_or(|(a, b)| a == b))
        };
        let (mut renames, mut search) = (Renames::default(), None);
        let mut taken: BTreeSet<u64> =
            records.iter().filter(is_unmoved).map(AssetRecord::key).collect();
        let (needed, others): (Vec<_>, Vec<_>) = records.iter().partition(|record| record.needed);
        for record in needed.into_iter().chain(others).filter(|record| !is_unmoved(record)) {
            let mut found = search.get_or_insert_with(|| Search::new(records, assets)).find(record);
            found.retain(|entry| !taken.contains(&key_of(entry.kind, &entry.name)));
            let (kind, name) = (record.kind.clone(), record.name.clone());
            match found[..] {
                [entry] => {
                    let key = key_of(entry.kind, &entry.name);
                    taken.insert(key);
                    renames.new_keys.insert(key);
                    renames.keys.insert(record.key(), key);
                    renames.names.insert(name, entry.name.to_string());
                }
                _ if !record.needed => {}
                [] => return Err(SaveError::MissingAsset { kind, name }),
                _ => {
                    let candidates = found.iter().map(|entry| entry.name.to_string()).collect();
                    return Err(SaveError::AmbiguousAsset { kind, name, candidates });
                }
            }
        }
        Ok(renames)
    }

    pub fn key(&self, old: u64) -> u64 {
        *self.keys.get(&old).unwrap_or(&old)
    }
}

struct Search<'a> {
    by_name: HashMap<(&'a str, String), Vec<&'a AssetEntry>>,
    /// By folder and label.
    by_label: HashMap<(String, &'a str), Vec<&'a AssetEntry>>,
    /// The file's folders and labels.
    old_labels: HashSet<(&'a str, &'a str)>,
    /// Each of the file's models with each model of the world that has a label in common with it.
    related: HashSet<(Option<&'a str>, Option<&'a str>)>,
}

impl<'a> Search<'a> {
    fn new(records: &'a [AssetRecord], assets: &'a Assets) -> Self {
        let (by_name, by_label, old_labels, related) = Default::default();
        let mut search = Search { by_name, by_label, old_labels, related };
        // A model that the file names as it is cannot be the new export of another.
        let known: BTreeSet<_> = records.iter().filter_map(|r| split_hash(&r.name).1).collect();
        assets.for_each_entry(|_, entry| {
            let (plain, model) = split_hash(&entry.name);
            if model.is_none_or(|model| !known.contains(model)) {
                if let Some(label) = &entry.label {
                    search.by_label.entry((folder(&plain).into(), label)).or_default().push(entry);
                }
                search.by_name.entry((entry.kind, plain)).or_default().push(entry);
            }
        });
        for record in records {
            search
                .old_labels
                .extend(record.label.as_deref().map(|own| (folder(&record.name), own)));
            let model = split_hash(&record.name).1;
            for entry in search.with_label(record) {
                search.related.insert((model, split_hash(&entry.name).1));
            }
        }
        search
    }

    fn with_label(&self, record: &'a AssetRecord) -> Vec<&'a AssetEntry> {
        let folder = String::from(folder(&split_hash(&record.name).0));
        let found = record.label.as_deref().and_then(|label| self.by_label.get(&(folder, label)));
        found.into_iter().flatten().copied().filter(|entry| entry.kind == record.kind).collect()
    }

    fn find(&self, record: &'a AssetRecord) -> Vec<&'a AssetEntry> {
        let (plain, model) = split_hash(&record.name);
        let mut in_place = self.by_name.get(&(&record.kind, plain)).cloned().unwrap_or_default();
        let Some(label) = record.label.as_deref() else { return in_place };
        let labelled = self.with_label(record);
        if labelled.is_empty() {
            // It was renamed, if what has its index now is not one of its old neighbours.
            in_place.retain(|entry| {
                let own = split_hash(&entry.name).1;
                let is_old = |label| self.old_labels.contains(&(folder(&record.name), label));
                (own == model || self.related.contains(&(model, own)))
                    && !entry.label.as_deref().is_some_and(is_old)
            });
            return in_place;
        }
        // Labels may repeat within a model, and then the index decides.
        let is_one_model = labelled.iter().all(|e| folder(&e.name) == folder(&labelled[0].name));
        in_place.retain(|entry| is_one_model && entry.label.as_deref() == Some(label));
        if in_place.is_empty() { labelled } else { in_place }
    }
}
