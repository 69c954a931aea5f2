use tierra_core::{EntityError, PlayError, PrefabError, PropertyError};

/// Why an animator could not be read, made or run. Nothing has changed.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum AnimatorError {
    /// The text is not the RON of a graph.
    #[error("line {line}, column {column}: {cause}")]
    Syntax {
        /// From 1.
        line: usize,
        /// From 1.
        column: usize,
        /// What was found or expected there.
        cause: String,
    },
    /// The mistake is in this part of the graph.
    #[error("{part}: {cause}")]
    In {
        /// Such as ``layer `legs` `` or ``state `run` ``.
        part: String,
        /// The mistake.
        cause: Box<AnimatorError>,
    },
    /// Nothing of this kind has the name.
    #[error("there is no {kind} `{name}`; there are {known:?}")]
    Unknown {
        /// Such as `state`, `number` or `trigger`.
        kind: &'static str,
        /// The name asked for.
        name: String,
        /// Those of that kind that there are.
        known: Vec<String>,
    },
    /// Two parameters, layers or states of a layer have one name or, very rarely, names with one hash.
    #[error("`{0}` and `{1}` cannot be told apart; rename one")]
    SameName(String, String),
    /// No transitions lead from its layer's first state to this one.
    #[error("no transitions lead to state `{0}` from the first state")]
    Unreachable(String),
    /// A setting or a combination makes no sense, for this reason.
    #[error("{0}")]
    Unsound(&'static str),
    /// The prefab lacks a clip or a joint.
    #[error(transparent)]
    Prefab(#[from] PrefabError),
    /// A state's motion cannot be played.
    #[error(transparent)]
    Play(#[from] PlayError),
    /// A parameter cannot follow its property.
    #[error(transparent)]
    Property(#[from] PropertyError),
    /// The prefab's assets could not be added to the world.
    #[error(transparent)]
    Entity(#[from] EntityError),
    /// The world's assets lack the animator of this entity's [`Animated`](super::Animated).
    #[error("the animator of {0} is not among the world's assets")]
    Missing(tierra_core::Entity),
}

impl AnimatorError {
    /// The mistake itself, without where it is.
    pub fn cause(&self) -> &AnimatorError {
        if let AnimatorError::In { cause, .. } = self { cause.cause() } else { self }
    }

    pub(super) fn within(self, kind: &str, name: &str) -> Self {
        AnimatorError::In { part: format!("{kind} `{name}`"), cause: self.into() }
    }

    pub(super) fn unknown<'a>(
        kind: &'static str,
        name: &str,
        known: impl Iterator<Item = &'a str>,
    ) -> Self {
        AnimatorError::Unknown { kind, name: name.into(), known: known.map(String::from).collect() }
    }
}
