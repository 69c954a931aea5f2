//! Names the assets that are made from others.
//!
//! `Knight.glb@HASH/clip/3` becomes `Knight.glb@OTHER/edit-REQUEST/clip/3`. The new hash covers the
//! old one and what was done, so different assets never share a name. The folder says only what was
//! asked for, which a new export does not change, so a load finds the asset as it finds any model's.

use crate::base::{
    asset::{Asset, Assets, Handle},
    math::hash::StableHasher,
};

const FOLDER: &str = "edit-";

#[derive(Clone, Copy)]
pub(super) struct Derivation {
    /// A hash of what the game asked for, in terms that outlast an export.
    pub request: u64,
    /// A hash of all that decides the new asset, besides the old one.
    pub outcome: u64,
}

impl Derivation {
    /// Adds `value` to `into`, with a name made from that of `old` in `from`, and with its label.
    pub fn insert<T: Asset>(
        self,
        (from, old): (&Assets, Handle<T>),
        value: T,
        into: &mut Assets,
    ) -> Handle<T> {
        let old = from.entry(old.key()).expect("the new asset was made from it");
        let handle = into.insert(&self.name(&old.name), value);
        into.set_label(handle, old.label.as_deref().unwrap_or_default());
        handle
    }

    fn name(self, old: &str) -> String {
        let (file, hash, path) = parts(old);
        // Edits in a row share one folder, so that names do not grow.
        let earlier = path.strip_prefix(FOLDER).and_then(split_hash);
        let (earlier, path) = earlier.unwrap_or(("", path));
        let mixed = |seed, text: &str| StableHasher::new(seed).bytes(text.as_bytes()).finish();
        let request = mixed(self.request, earlier);
        format!("{file}@{:016x}/{FOLDER}{request:016x}/{path}", mixed(self.outcome, hash))
    }
}

/// A hash of the name of an operation and of the names that it was given, in any order.
pub(super) fn request<'a>(operation: &str, names: impl IntoIterator<Item = &'a str>) -> u64 {
    let mut names: Vec<&str> = names.into_iter().collect();
    names.sort_unstable();
    names.dedup();
    let mut hasher = StableHasher::new(0);
    [operation].iter().chain(&names).for_each(|text| _ = hasher.bytes(text.as_bytes()));
    hasher.finish()
}

pub(super) fn hash_of(words: impl IntoIterator<Item = u64>) -> u64 {
    let mut hasher = StableHasher::new(0);
    words.into_iter().for_each(|word| _ = hasher.word(word));
    hasher.finish()
}

/// The part of an asset's name that is the same for all exports of its model, and all its siblings.
pub(super) fn lasting_part(name: &str) -> [&str; 2] {
    let (file, _, path) = parts(name);
    [file, path.rsplit_once('/').map_or("", |(folder, _)| folder)]
}

/// The file, the hash and the path. A name that was not imported is all path.
fn parts(name: &str) -> (&str, &str, &str) {
    let found = name.match_indices('@').find_map(|(at, _)| {
        split_hash(&name[at + 1..]).map(|(hash, path)| (&name[..at], hash, path))
    });
    found.unwrap_or(("prefab", "", name))
}

/// Splits `HASH/rest`.
fn split_hash(text: &str) -> Option<(&str, &str)> {
    let is_hash = |hash: &str| hash.len() == 16 && hash.bytes().all(|it| it.is_ascii_hexdigit());
    text.split_once('/').filter(|(hash, _)| is_hash(hash))
}
