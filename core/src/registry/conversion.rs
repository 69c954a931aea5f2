//! How saved values reach the types that a game has now.

use std::{
    any::{Any, TypeId},
    sync::Arc,
};

use serde::de::DeserializeOwned;

use super::{
    Description, Registry, RegistryError, Saved,
    describe::Shape,
    encoding::{Decoded, Mismatch, Values},
};
use crate::world::World;

type Decode = dyn Fn(&Values<'_>) -> Result<Decoded, Mismatch> + Send + Sync;

#[derive(Clone)]
pub(crate) struct Conversion {
    pub from: Shape,
    pub to: TypeId,
    pub decode: Arc<Decode>,
}

impl Registry {
    pub fn conversion(&self, name: &str, version: u32) -> Option<&Conversion> {
        self.conversions
            .iter()
            .find(|known| (known.from.name, known.from.version) == (name, version))
    }
}

impl World {
    /// Has a load read the values that were saved under the name and
    /// [version](Description::version) of `old` as an `Old`, and convert them to a registered type.
    ///
    /// ```
    /// use tierra_core::{World, describe};
    ///
    /// #[derive(Clone, serde::Serialize, serde::Deserialize)]
    /// struct Coins(u32);
    /// #[derive(Clone, serde::Serialize, serde::Deserialize)]
    /// struct Purse {
    ///     gold: u32,
    ///     silver: u32,
    /// }
    ///
    /// let mut first = World::new();
    /// first.register_resource(describe!(Coins).named("Purse"))?;
    /// first.insert_resource(Coins(250));
    ///
    /// let mut update = World::new();
    /// update.register_resource(describe!(Purse).version(1))?;
    /// let split = |Coins(all)| Purse { gold: all / 100, silver: all % 100 };
    /// update.register_conversion(describe!(Coins).named("Purse"), split)?;
    /// update.load_from_bytes(&first.save_to_bytes()?)?;
    /// assert_eq!(update.resource::<Purse>().unwrap().silver, 50);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// An `Old` of [`IgnoredAny`](serde::de::IgnoredAny) takes any component or resource.
    pub fn register_conversion<Old: DeserializeOwned + Any, New: Saved>(
        &mut self,
        old: Description<Old>,
        convert: impl Fn(Old) -> New + Send + Sync + 'static,
    ) -> Result<(), RegistryError> {
        let Shape { name, version, .. } = old.shape;
        let decode = move |values: &Values<'_>| {
            let (values, steps) = values.read_only::<Old>()?;
            let values: Vec<New> = values.into_iter().map(&convert).collect();
            Ok(Decoded { values: Box::new(values), steps })
        };
        self.edit_registry(|registry| {
            if registry.shapes.values().any(|shape| (shape.name, shape.version) == (name, version))
            {
                return Err(RegistryError::SameVersion(name, version));
            }
            let (from, to, decode) = (old.shape, TypeId::of::<New>(), Arc::new(decode));
            registry
                .conversions
                .retain(|known| (known.from.name, known.from.version) != (name, version));
            registry.conversions.push(Conversion { from, to, decode });
            Ok(())
        })
    }

    /// Says that a load is to drop the values of a type that the game no longer has, such as
    /// `"Hunger"`.
    pub fn register_removed(&mut self, name: &'static str) {
        self.edit_registry(|registry| registry.removed.push(name));
    }
}
