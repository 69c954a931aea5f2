use tierra_core::Entity;

/// Why a device could not be opened, or part of a frame could not be drawn.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the messages explain the fields")]
pub enum RenderError {
    #[error(
        "no GPU driver was found ({0}); on Debian or Ubuntu, the packages mesa-vulkan-drivers \
         and libvulkan1 supply one that needs no GPU, and a browser must have WebGPU"
    )]
    NoDriver(String),
    #[error("the GPU device failed: {0}")]
    Device(String),
    #[error("cannot draw into the window: {0}")]
    Surface(String),
    #[error("{what} needs {size}, but the device allows {limit}")]
    TooLarge { what: String, size: u64, limit: u64 },
    #[error("cannot draw into the target: {0}")]
    Target(String),
    #[error("the camera on {entity:?} cannot draw: {cause}")]
    Camera { entity: Entity, cause: &'static str },
    #[error("the graphic on {entity:?} is drawn without its skin: {cause}")]
    Skin { entity: Entity, cause: &'static str },
    #[error("the emitter on {entity:?} is held up: {cause}")]
    Emitter { entity: Entity, cause: &'static str },
    #[error("the shader {name:?} does not compile: {message}")]
    Shader { name: String, message: String },
}

/// Refuses a `size` above `limit`. `what` ends in the unit, as in "the mesh, in bytes,".
pub(crate) fn check_size(
    what: impl FnOnce() -> String,
    size: u64,
    limit: u64,
) -> Result<(), RenderError> {
    if size <= limit { Ok(()) } else { Err(RenderError::TooLarge { what: what(), size, limit }) }
}
