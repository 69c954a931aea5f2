/// Why a query cannot be made, or has no single item.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum QueryError {
    /// It asks for the named type twice, and to write it at least once.
    #[error("the query borrows `{0}` twice, at least once to write it")]
    Aliased(&'static str),
    /// Only a system has a last run that changes can be counted from.
    #[error("a `Changed` or `Added` filter works only in a system")]
    ChangedOutsideSystem,
    /// One entity was expected to match the named query, and none does.
    #[error("no entity matches `{0}`")]
    NoMatch(&'static str),
    /// One entity was expected to match the named query, and more do.
    #[error("more than one entity matches `{0}`")]
    ManyMatches(&'static str),
}
