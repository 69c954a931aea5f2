use std::path::PathBuf;

use tierra_core::{Description, SaveError, Saved, World, jobs::Pool};

pub fn world() -> World {
    World::with_pool(Pool::new(1))
}

/// A file among the test data.
pub fn file(name: &str) -> PathBuf {
    PathBuf::from(env!("CARGO_MANIFEST_DIR")).join("tests/saves").join(name)
}

pub fn scratch(name: &str) -> PathBuf {
    PathBuf::from(env!("CARGO_TARGET_TMPDIR")).join(name)
}

/// A world whose resource `Stats` is of this type.
pub fn knowing<T: Saved>() -> World {
    let mut world = world();
    world.register_resource(Description::<T>::new("Stats")).unwrap();
    world
}

pub fn holding<T: Saved>(value: T) -> World {
    let mut world = knowing::<T>();
    world.insert_resource(value);
    world
}

/// Saves a value, and loads it in a game where its type has become `New`.
pub fn updated<New: Saved>(old: impl Saved) -> Result<New, SaveError> {
    let mut world = knowing::<New>();
    world.load_from_bytes(&holding(old).save_to_bytes()?)?;
    Ok(world.remove_resource().unwrap())
}

/// The path of the field that a load refused.
#[track_caller]
pub fn refused_field<T: std::fmt::Debug>(result: Result<T, SaveError>) -> String {
    match result {
        Err(SaveError::ChangedField { field, .. }) => field,
        other => panic!("{other:?}"),
    }
}

/// Declares types that can be saved and compared.
macro_rules! saved {
    ($($item:item)*) => {$(
        #[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
        $item
    )*};
}
pub(crate) use saved;
