//! Reads a joint's name, whatever its tool's conventions.

use std::collections::BTreeMap;

use crate::world::prefab::Prefab;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Side {
    Left,
    Right,
}

/// `mixamorig:LeftHand`, `hand.L` and `Bip01 L Hand` are all the left `hand`.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct JointName {
    pub side: Option<Side>,
    /// Its other words, in lower case and run together, and numbers without leading zeros.
    pub text: String,
}

impl JointName {
    /// Those of all nodes, with an empty one for each that has no name.
    pub fn all_of(prefab: &Prefab) -> Vec<JointName> {
        let mut all: Vec<_> = (0..prefab.len() as u32)
            .map(|node| words(prefab.name(node).unwrap_or_default()))
            .collect();
        while let Some(prefix) = common_first_word(&all) {
            all.iter_mut()
                .filter(|words| words.len() > 1 && words[0] == prefix)
                .for_each(|words| drop(words.remove(0)));
        }
        all.into_iter().map(JointName::of).collect()
    }

    fn of(mut words: Vec<String>) -> Self {
        let found = words.iter().enumerate().find_map(|(at, word)| Some((at, side_of(word)?)));
        found.inspect(|&(at, _)| drop(words.remove(at)));
        JointName { side: found.map(|(_, side)| side), text: words.concat() }
    }

    pub fn has_any(&self, parts: &[&str]) -> bool {
        parts.iter().any(|part| self.text.contains(part))
    }
}

fn side_of(word: &str) -> Option<Side> {
    match word {
        "l" | "lf" | "left" => Some(Side::Left),
        "r" | "rt" | "right" => Some(Side::Right),
        _ => None,
    }
}

/// The word that most names start with, if it is a prefix: what follows it is not merely a number.
fn common_first_word(all: &[Vec<String>]) -> Option<String> {
    let mut counts = BTreeMap::<&String, usize>::new();
    let has_more = |words: &[String]| {
        words.iter().any(|word| side_of(word).is_none() && word.contains(char::is_alphabetic))
    };
    for (first, _) in
        all.iter().filter_map(|words| words.split_first()).filter(|(_, rest)| has_more(rest))
    {
        *counts.entry(first).or_default() += 1;
    }
    let named = all.iter().filter(|words| !words.is_empty()).count();
    counts
        .into_iter()
        .find(|&(word, count)| count > 1 && 2 * count > named && side_of(word).is_none())
        .map(|it| it.0.clone())
}

/// Splits at punctuation, before capitals and around numbers, and drops any namespace.
fn words(name: &str) -> Vec<String> {
    let letters: Vec<char> = name.rsplit([':', '|']).next().unwrap_or(name).chars().collect();
    let mut words = Vec::<String>::new();
    for (at, &letter) in letters.iter().enumerate().filter(|(_, letter)| letter.is_alphanumeric()) {
        let continues = at.checked_sub(1).map(|before| letters[before]).is_some_and(|before| {
            let starts_word = before.is_lowercase()
                || letters.get(at + 1).is_some_and(|next| next.is_lowercase());
            before.is_alphanumeric()
                && before.is_numeric() == letter.is_numeric()
                && !(letter.is_uppercase() && starts_word)
        });
        match words.last_mut().filter(|_| continues) {
            Some(zero) if zero == "0" => *zero = letter.into(),
            Some(word) => word.extend(letter.to_lowercase()),
            None => words.push(letter.to_lowercase().collect()),
        }
    }
    words
}
