//! Cameras: what each sees and is lit by, and the GPU objects that it draws with.

mod attachments;
mod bindings;
mod cascades;
mod film;
mod lamps;
mod lights;
mod shadow_map;
mod shot;
mod uniform;

pub(crate) use attachments::{Attachments, begin_pass};
pub(crate) use bindings::CameraBindings;
pub(crate) use film::{Film, Ladder};
pub(crate) use lamps::TILES_PER_LAYER;
pub(crate) use lights::Lights;
pub(crate) use shadow_map::ShadowMap;
pub(crate) use shot::Shot;
