//! Games' own data: components, resources and events, and reaching their fields by name. Queries and
//! systems, which hand a whole world to a game, are in `world`.

// Each module uses only those listed before it.
pub(crate) mod component;

pub(crate) mod reflection;
