//! Choosing one of a model's clips, scenes or variants.

use std::fmt;

/// A clip, a scene or a variant, by index or by name. Made from a `usize` or a string.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Selector {
    /// The place in the file's list, from 0.
    Index(usize),
    /// The exact name, or an index in digits as typed on a command line. A valid index wins.
    Name(String),
}

impl From<usize> for Selector {
    fn from(index: usize) -> Self {
        Self::Index(index)
    }
}

impl From<&str> for Selector {
    fn from(name: &str) -> Self {
        Self::Name(name.into())
    }
}

impl From<&String> for Selector {
    fn from(name: &String) -> Self {
        Self::Name(name.clone())
    }
}

/// A [`Selector`] that matches nothing, or several things. The message lists what there is.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct SelectError(String);

impl Selector {
    /// The index of the chosen one among `names`. `what` is a word such as "clip".
    pub(crate) fn find(&self, names: &[String], what: &str) -> Result<usize, SelectError> {
        let (index, name) = match self {
            Self::Index(index) => (Some(*index), None),
            Self::Name(name) => (name.parse().ok(), Some(name)),
        };
        if let Some(index) = index.filter(|&index| index < names.len()) {
            return Ok(index);
        }
        let named: Vec<_> = (0..names.len()).filter(|&i| Some(&names[i]) == name).collect();
        Err(SelectError(match named[..] {
            [only] => return Ok(only),
            [] if names.is_empty() => format!("there is no {what} {self}: the model has none"),
            [] => {
                let list = names.iter().enumerate().map(|(i, name)| format!("{i} {name:?}"));
                format!("there is no {what} {self}, only {}", list.collect::<Vec<_>>().join(", "))
            }
            _ => format!("{what}s {named:?} are all called {self}: choose one by index"),
        }))
    }
}

impl fmt::Display for Selector {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Index(index) => write!(f, "{index}"),
            Self::Name(name) => write!(f, "{name:?}"),
        }
    }
}
