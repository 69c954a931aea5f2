use tierra_core::{Color, Component, Handle, Layers, Material, Shape, glam::Vec3};

/// The component that gives off particles. They live on the GPU, in the world's space, and outlast their emitter.
///
/// ```
/// use tierra_core::{Color, World, glam::Vec3};
/// use tierra_render::Emitter;
///
/// let sparks = Emitter::burst(40)
///     .with_scatter(6.0)
///     .with_gravity(Vec3::NEG_Y * 9.8)
///     .with_lifetime(0.3, 0.8)
///     .with_sizes([0.1, 0.0])
///     .with_colors([Color::linear(9.0, 5.0, 1.0), Color::linear(2.0, 0.2, 0.0)]);
/// World::new().spawn_cosmetic(None, sparks)?;
/// # Ok::<(), tierra_core::EntityError>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Emitter {
    /// Particles a second.
    pub rate: f32,
    /// How many particles it has given off in bursts. Add to it for another.
    pub bursts: u32,
    /// Where they start, in the entity's space.
    pub region: EmitterRegion,
    /// How they start to move, along the entity's axes, in the world's units a second.
    pub velocity: Vec3,
    /// A further speed, away from the middle of the region.
    pub outward: f32,
    /// A further speed of up to this much, in any direction.
    pub scatter: f32,
    /// Their acceleration, in the world.
    pub gravity: Vec3,
    /// In each second they keep `exp(-drag)` of their speed.
    pub drag: f32,
    /// The least and the most seconds that one lives, up to 1,000.
    pub lifetime: [f32; 2],
    /// Multiplies the size of their shape. The entity's scale does not.
    pub sizes: OverLife<f32>,
    /// Multiplies their colour. Above 1, it [blooms](super::Bloom).
    pub colors: OverLife<Color>,
    /// Radians a second, either way. Unless it is 0, each also starts at any angle.
    pub spin: f32,
    /// A sprite or a dot is drawn longer by its way in this many seconds, as a spark is.
    pub stretch: f32,
    /// A mesh, or a sprite that faces the camera. Without one they are soft dots, 1 across.
    pub shape: Option<Shape>,
    /// Replaces the shape's own materials. A dot's own adds its colour to the picture.
    pub material: Option<Handle<Material>>,
    /// A camera draws them if they share a layer.
    pub layers: Layers,
}

impl Component for Emitter {}

/// The space that an [`Emitter`] fills evenly with new particles.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum EmitterRegion {
    /// A ball of this radius. At 0 it is a point.
    Ball(f32),
    /// A box that reaches this far each way.
    Box(Vec3),
    /// A level disc of this radius.
    Disc(f32),
}

/// Up to four values, spread evenly from a particle's birth to its death. It is made from one value or an array.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct OverLife<T> {
    pub(crate) keys: [T; 4],
    pub(crate) len: u8,
}

impl<T: Copy, const N: usize> From<[T; N]> for OverLife<T> {
    fn from(keys: [T; N]) -> Self {
        const { assert!(N >= 1 && N <= 4, "a particle's life has from 1 to 4 keys") };
        Self { keys: std::array::from_fn(|at| keys[at.min(N - 1)]), len: N as u8 }
    }
}

impl From<f32> for OverLife<f32> {
    fn from(size: f32) -> Self {
        [size].into()
    }
}

impl From<Color> for OverLife<Color> {
    fn from(color: Color) -> Self {
        [color].into()
    }
}

impl Emitter {
    /// Gives off so many particles a second: still, white dots, a tenth across, that live for a second.
    pub fn stream(rate: f32) -> Self {
        Self {
            rate,
            bursts: 0,
            region: EmitterRegion::Ball(0.0),
            velocity: Vec3::ZERO,
            outward: 0.0,
            scatter: 0.0,
            gravity: Vec3::ZERO,
            drag: 0.0,
            lifetime: [1.0; 2],
            sizes: 0.1.into(),
            colors: Color::WHITE.into(),
            spin: 0.0,
            stretch: 0.0,
            shape: None,
            material: None,
            layers: Layers::DEFAULT,
        }
    }

    /// Gives off so many of the same at once, when it is first drawn. To burst again, add to [`Emitter::bursts`], or
    /// remove it for a frame: inserting an equal one over it does nothing.
    pub fn burst(count: u32) -> Self {
        Self { bursts: count, ..Self::stream(0.0) }
    }

    /// Sets [`Emitter::lifetime`].
    #[must_use]
    pub fn with_lifetime(self, least: f32, most: f32) -> Self {
        Self { lifetime: [least, most], ..self }
    }

    /// Sets [`Emitter::sizes`].
    #[must_use]
    pub fn with_sizes(self, sizes: impl Into<OverLife<f32>>) -> Self {
        Self { sizes: sizes.into(), ..self }
    }

    /// Sets [`Emitter::colors`].
    #[must_use]
    pub fn with_colors(self, colors: impl Into<OverLife<Color>>) -> Self {
        Self { colors: colors.into(), ..self }
    }

    /// Sets [`Emitter::shape`].
    #[must_use]
    pub fn with_shape(self, shape: impl Into<Shape>) -> Self {
        Self { shape: Some(shape.into()), ..self }
    }

    /// Sets [`Emitter::material`].
    #[must_use]
    pub fn with_material(self, material: Handle<Material>) -> Self {
        Self { material: Some(material), ..self }
    }

    /// Sets [`Emitter::region`].
    #[must_use]
    pub fn with_region(self, region: EmitterRegion) -> Self {
        Self { region, ..self }
    }

    /// Sets [`Emitter::velocity`].
    #[must_use]
    pub fn with_velocity(self, velocity: Vec3) -> Self {
        Self { velocity, ..self }
    }

    /// Sets [`Emitter::outward`].
    #[must_use]
    pub fn with_outward(self, outward: f32) -> Self {
        Self { outward, ..self }
    }

    /// Sets [`Emitter::scatter`].
    #[must_use]
    pub fn with_scatter(self, scatter: f32) -> Self {
        Self { scatter, ..self }
    }

    /// Sets [`Emitter::gravity`].
    #[must_use]
    pub fn with_gravity(self, gravity: Vec3) -> Self {
        Self { gravity, ..self }
    }

    /// Sets [`Emitter::drag`].
    #[must_use]
    pub fn with_drag(self, drag: f32) -> Self {
        Self { drag, ..self }
    }

    /// Sets [`Emitter::spin`].
    #[must_use]
    pub fn with_spin(self, spin: f32) -> Self {
        Self { spin, ..self }
    }

    /// Sets [`Emitter::stretch`].
    #[must_use]
    pub fn with_stretch(self, stretch: f32) -> Self {
        Self { stretch, ..self }
    }

    /// Sets [`Emitter::layers`].
    #[must_use]
    pub fn with_layers(self, layers: Layers) -> Self {
        Self { layers, ..self }
    }
}
