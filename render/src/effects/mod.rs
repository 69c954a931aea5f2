//! The components that only decorate: no snapshot, checksum or save file holds them, on whatever entity they are.

mod anchor;
mod bar;
mod billboard;
mod bloom;
mod emitter;
#[cfg(feature = "text")]
mod text;
mod values;

pub use anchor::{Anchor, AnchorSpace};
pub use bar::Bar;
pub use billboard::Billboard;
pub use bloom::Bloom;
pub use emitter::{Emitter, EmitterRegion, OverLife};
#[cfg(feature = "text")]
pub use text::{Font, FontError, Text};
pub use values::ShaderValues;

tierra_core::install_in_every_world!(|world| {
    world.register_unsaved::<Bar>();
    world.register_unsaved::<Billboard>();
    world.register_unsaved::<Bloom>();
    world.register_unsaved::<Emitter>();
    world.register_unsaved::<ShaderValues>();
    #[cfg(feature = "text")]
    world.register_unsaved::<Text>();
    Ok(())
});
