//! Cameras: what each sees and is lit by, and the GPU objects that it draws with.

mod attachments;
mod bindings;
mod cascades;
mod lights;
mod shot;
mod uniform;

pub(crate) use attachments::{Attachments, ShadowMap, begin_pass};
pub(crate) use bindings::CameraBindings;
pub(crate) use lights::Lights;
pub(crate) use shot::Shot;
