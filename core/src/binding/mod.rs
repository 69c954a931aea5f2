//! Triggers, conditions and actions as plain data, and where a world keeps them.

mod action;
mod animation;
mod chain;
mod condition;
mod constant;
mod devices;
mod function;
mod store;
mod subject;
mod trigger;

pub use action::Action;
pub(crate) use action::Effect;
pub(crate) use animation::Completions;
pub use animation::{Interpolate, Play};
pub use chain::Binding;
pub use condition::{ActionState, Condition};
pub(crate) use condition::{Test, Verdicts};
pub use constant::Constant;
pub use devices::{KeyEvent, PointerButton, PointerChange, PointerEvent};
pub(crate) use function::Function;
pub use store::{BindingId, Owner};
pub(crate) use store::{Bindings, Bound};
pub use subject::Subject;
pub use trigger::{Firing, Overlap, Trigger};
