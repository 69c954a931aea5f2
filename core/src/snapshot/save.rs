use std::path::Path;

use super::{
    SaveError,
    container::{self, Container},
    format::Contents,
    version_1,
};
use crate::world::{Hook, World};

pub(super) const SAVE_FILE: Container = Container(b"TIERRASV", "save file");

impl World {
    /// Writes all that a [snapshot](World::snapshot) holds to a file, which is replaced in one
    /// piece or not at all. Assets are not written, only their names.
    pub fn save(&mut self, path: impl AsRef<Path>) -> Result<(), SaveError> {
        container::write(path.as_ref(), &self.save_to_bytes()?)
    }

    /// The bytes that [`World::save`] writes. Equal states give equal bytes.
    pub fn save_to_bytes(&mut self) -> Result<Vec<u8>, SaveError> {
        self.run_hooks(Hook::BeforeSnapshot);
        let snapshot = self.lone_snapshot()?;
        let bytes = SAVE_FILE.pack(&Contents::of(&snapshot, self)?)?;
        self.note_saved(&bytes);
        Ok(bytes)
    }

    /// Replaces the simulation's state with that of a save file. The world must have the types
    /// and the assets that the file names: see [`World::add_prefab`]. On any error it is untouched.
    ///
    /// The file may be from an earlier build. Fields, variants, systems, assets and the nodes of
    /// rigs are matched by name, and a resource that the game has gained keeps its value. Other
    /// changes need a [conversion](World::register_conversion).
    pub fn load(&mut self, path: impl AsRef<Path>) -> Result<(), SaveError> {
        self.load_from_bytes(&container::read(path.as_ref())?)
    }

    /// [`World::load`] from memory.
    pub fn load_from_bytes(&mut self, bytes: &[u8]) -> Result<(), SaveError> {
        let loaded = SAVE_FILE.unpack(bytes, version_1::read_save)?.load(self)?;
        self.restore_loaded(&loaded.snapshot, bytes)?;
        loaded.gained.iter().for_each(|node| node.add_components(self));
        self.run_hooks(Hook::AfterLoad);
        Ok(())
    }
}
