use std::fmt::{self, Display};

/// Why a value could not be written or read, and where in it. Boxed, to keep results small.
#[derive(Debug)]
pub(crate) struct Mismatch(Box<Parts>);

#[derive(Debug)]
struct Parts {
    /// Innermost first.
    path: Vec<String>,
    cause: String,
}

impl Mismatch {
    #[cold]
    #[inline(never)]
    pub fn new(cause: impl Display) -> Self {
        Mismatch(Box::new(Parts { path: Vec::new(), cause: cause.to_string() }))
    }

    /// A mismatch of which nothing more is known.
    pub fn unexplained() -> Self {
        Self::new("")
    }

    pub fn is_unexplained(&self) -> bool {
        self.0.cause.is_empty()
    }

    /// The same fault, seen from the value that has this field or variant.
    #[cold]
    #[inline(never)]
    pub fn within(mut self, part: &str) -> Self {
        self.0.path.push(part.into());
        self
    }

    /// Such as `Stats.gold`, for a value of the type `name`.
    pub fn path(&self, name: &str) -> String {
        self.0.path.iter().rfold(name.into(), |path, part| format!("{path}.{part}"))
    }
}

impl Display for Mismatch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.cause)
    }
}

impl std::error::Error for Mismatch {}

impl serde::ser::Error for Mismatch {
    fn custom<T: Display>(cause: T) -> Self {
        Self::new(cause)
    }
}

impl serde::de::Error for Mismatch {
    fn custom<T: Display>(cause: T) -> Self {
        Self::new(cause)
    }

    #[cold]
    fn missing_field(field: &'static str) -> Self {
        Self::new(
            "the file lacks it; give it `#[serde(default)]`, or `#[serde(alias)]` if it was renamed",
        )
        .within(field)
    }
}

impl From<minicbor::decode::Error> for Mismatch {
    #[cold]
    fn from(error: minicbor::decode::Error) -> Self {
        Self::new(error)
    }
}
