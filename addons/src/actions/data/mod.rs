//! Triggers, conditions and actions as plain data, and where a world keeps them.

mod action;
mod animation;
mod chain;
mod condition;
mod constant;
mod function;
mod owner;
mod store;
mod subject;
mod trigger;

pub use action::Action;
pub(crate) use action::Effect;
pub(crate) use animation::Completions;
pub use animation::{Interpolate, Play};
pub use chain::Binding;
pub(crate) use condition::Test;
pub use condition::{ActionState, Condition};
pub use constant::Constant;
pub(crate) use function::Function;
pub use owner::Owner;
pub use store::BindingId;
pub(crate) use store::{Bindings, Bound, bindings, bindings_mut, bindings_of, unbind};
pub use subject::Subject;
pub use trigger::{Firing, Overlap, Trigger};
