//! Bindings: a trigger and a chain of actions, on an entity, a prefab's node or the scene.

// Each module uses only those listed before it.
mod data;
mod run;

mod gestures;

mod install;
mod world;

pub use data::{
    Action, ActionState, Binding, BindingId, Condition, Constant, Firing, Interpolate, Overlap,
    Owner, Play, Subject, Trigger,
};
pub use gestures::{Pointer, PointerSettings};
pub(crate) use install::ActionsAddon;
pub use run::ActionError;
pub use world::{PrefabActions, WorldActions};
