//! Readable names for types and functions, made from the compiler's.

use std::{
    collections::BTreeSet,
    sync::{Mutex, PoisonError},
};

/// A type's or function's name without its module path, unless it has parameters.
pub(crate) fn short_name(full: &'static str) -> &'static str {
    let plain = full.trim_end_matches("::{{closure}}");
    let start = plain.rfind("::").filter(|_| !full.contains('<')).map_or(0, |at| at + 2);
    &full[start..]
}

/// A type's name with no module path anywhere, such as `Timer<Reload>`, so that it stays the same
/// when the type moves.
pub fn plain_name(full: &str) -> &'static str {
    let mut plain = String::new();
    for part in full.split("::") {
        let is_in_word = |c: char| c.is_alphanumeric() || "_{}".contains(c);
        plain.truncate(plain.trim_end_matches(is_in_word).len());
        plain.push_str(part);
    }
    intern(plain)
}

/// Keeps a name for good. Each is stored only once, however often it is asked for.
pub(crate) fn intern(name: String) -> &'static str {
    static NAMES: Mutex<BTreeSet<&str>> = Mutex::new(BTreeSet::new());
    let mut names = NAMES.lock().unwrap_or_else(PoisonError::into_inner);
    names.get(&*name).copied().unwrap_or_else(|| {
        let name = &*name.leak();
        names.insert(name);
        name
    })
}
