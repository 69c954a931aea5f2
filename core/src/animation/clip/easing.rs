use std::f64::consts::{FRAC_PI_2, PI, TAU};

use serde::{Deserialize, Serialize};

/// Reshapes the progress between two keys. Each curve starts slowly, until turned round by
/// [`Easing::out`] or [`Easing::in_out`].
///
/// ```
/// use tierra_core::Easing;
///
/// assert_eq!(Easing::QUADRATIC.apply(0.5), 0.25);
/// assert_eq!(Easing::QUADRATIC.out().apply(0.5), 0.75);
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[must_use]
pub struct Easing {
    shape: Shape,
    mode: Mode,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
enum Mode {
    In,
    Out,
    InOut,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
enum Shape {
    Power(f32),
    Sine,
    Circle,
    Exponential(f32),
    Back(f32),
    Elastic {
        oscillations: f32,
        springiness: f32,
    },
    Bounce {
        bounces: f32,
        bounciness: f32,
    },
    Bezier([f32; 4]),
    #[serde(skip)]
    Custom(Function),
}

#[derive(Clone, Copy, Debug)]
struct Function(fn(f32) -> f32);

impl PartialEq for Function {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::fn_addr_eq(self.0, other.0)
    }
}

impl Easing {
    /// t².
    pub const QUADRATIC: Self = Self::power(2.0);
    /// t³.
    pub const CUBIC: Self = Self::power(3.0);
    /// t⁴.
    pub const QUARTIC: Self = Self::power(4.0);
    /// t⁵.
    pub const QUINTIC: Self = Self::power(5.0);
    /// A quarter of a cosine wave.
    pub const SINE: Self = Self::of(Shape::Sine);
    /// A quarter of a circle.
    pub const CIRCLE: Self = Self::of(Shape::Circle);
    /// [`Easing::exponential`] with an exponent of 2.
    pub const EXPONENTIAL: Self = Self::exponential(2.0);
    /// [`Easing::back`] with an amplitude of 1.
    pub const BACK: Self = Self::back(1.0);
    /// [`Easing::elastic`] with 3 oscillations and a springiness of 3.
    pub const ELASTIC: Self = Self::elastic(3.0, 3.0);
    /// [`Easing::bounce`] with 3 bounces and a bounciness of 2.
    pub const BOUNCE: Self = Self::bounce(3.0, 2.0);

    /// t to this power. A negative one counts as 0.
    pub const fn power(power: f32) -> Self {
        Self::of(Shape::Power(power))
    }

    /// (eᵏᵗ − 1) / (eᵏ − 1), or plain t if the exponent k is not above 0.
    pub const fn exponential(exponent: f32) -> Self {
        Self::of(Shape::Exponential(exponent))
    }

    /// Draws back before it sets off. A negative amplitude counts as 0.
    pub const fn back(amplitude: f32) -> Self {
        Self::of(Shape::Back(amplitude))
    }

    /// Swings ever wider; the springier, the later. Negative values count as 0.
    pub const fn elastic(oscillations: f32, springiness: f32) -> Self {
        Self::of(Shape::Elastic { oscillations, springiness })
    }

    /// Hops, each hop `bounciness` times as high and long as the one before.
    pub const fn bounce(bounces: f32, bounciness: f32) -> Self {
        Self::of(Shape::Bounce { bounces, bounciness })
    }

    /// CSS's `cubic-bezier`. `x1` and `x2` must lie in `0..=1`.
    pub const fn bezier(x1: f32, y1: f32, x2: f32, y2: f32) -> Self {
        Self::of(Shape::Bezier([x1, y1, x2, y2]))
    }

    /// A curve of your own, for a clip's keys. It cannot be saved, so a tween refuses it.
    pub const fn custom(curve: fn(f32) -> f32) -> Self {
        Self::of(Shape::Custom(Function(curve)))
    }

    /// Ends slowly instead.
    pub const fn out(self) -> Self {
        Easing { mode: Mode::Out, ..self }
    }

    /// Starts and ends slowly.
    pub const fn in_out(self) -> Self {
        Easing { mode: Mode::InOut, ..self }
    }

    /// The eased progress for `t` from 0 to 1. Some curves overshoot.
    pub fn apply(&self, t: f32) -> f32 {
        let (t, shape) = (f64::from(t), self.shape);
        (match self.mode {
            Mode::In => shape.at(t),
            Mode::Out => 1.0 - shape.at(1.0 - t),
            Mode::InOut if t < 0.5 => shape.at(2.0 * t) / 2.0,
            Mode::InOut => 1.0 - shape.at(2.0 - 2.0 * t) / 2.0,
        }) as f32
    }

    pub(crate) fn is_custom(&self) -> bool {
        matches!(self.shape, Shape::Custom(_))
    }

    pub(crate) fn is_valid(&self) -> bool {
        match self.shape {
            Shape::Sine | Shape::Circle | Shape::Custom(_) => true,
            Shape::Power(a) | Shape::Exponential(a) | Shape::Back(a) => a.is_finite(),
            Shape::Elastic { oscillations: a, springiness: b }
            | Shape::Bounce { bounces: a, bounciness: b } => a.is_finite() && b.is_finite(),
            Shape::Bezier([x1, y1, x2, y2]) => {
                y1.is_finite() && y2.is_finite() && [x1, x2].iter().all(|x| (0.0..=1.0).contains(x))
            }
        }
    }

    const fn of(shape: Shape) -> Self {
        Easing { shape, mode: Mode::In }
    }
}

impl Shape {
    fn at(self, t: f64) -> f64 {
        let positive = |value: f32| f64::from(value).max(0.0);
        match self {
            Shape::Power(power) => libm::pow(t, positive(power)),
            Shape::Sine => 1.0 - libm::cos(FRAC_PI_2 * t),
            Shape::Circle => 1.0 - (1.0 - t.clamp(0.0, 1.0) * t.clamp(0.0, 1.0)).sqrt(),
            Shape::Exponential(exponent) => exponential(exponent.into(), t),
            Shape::Back(amplitude) => t * t * t - positive(amplitude) * t * libm::sin(PI * t),
            Shape::Elastic { oscillations, springiness } => {
                let swing = libm::sin((TAU * positive(oscillations) + FRAC_PI_2) * t);
                exponential(springiness.into(), t) * swing
            }
            Shape::Bounce { bounces, bounciness } => bounce(
                positive(bounces),
                if bounciness > 1.0 { bounciness.into() } else { 1.001 },
                t,
            ),
            Shape::Bezier(controls) => bezier(controls.map(f64::from), t),
            Shape::Custom(Function(curve)) => curve(t as f32).into(),
        }
    }
}

/// Divided through by eᵏ, so that no exponent overflows.
fn exponential(k: f64, t: f64) -> f64 {
    if k > 0.0 { libm::exp(k * (t - 1.0)) * libm::expm1(-k * t) / libm::expm1(-k) } else { t }
}

/// Lengths are in units of the last arc, so that no count of bounces overflows.
fn bounce(bounces: f64, growth: f64, t: f64) -> f64 {
    let first = libm::pow(growth, -bounces);
    let x = t * ((1.0 - first) / (growth - 1.0) + 0.5);
    let reach = first + x * (growth - 1.0);
    if x <= 0.0 {
        return 0.0;
    }
    let arc = (libm::log(reach) / libm::log(growth) + bounces).floor();
    let length = libm::pow(growth, arc - bounces);
    let along = (x - (length - first) / (growth - 1.0)) / length;
    4.0 * along * (1.0 - along) * length
}

/// Bisects, since Newton's method stalls where the curve is vertical.
fn bezier([x1, y1, x2, y2]: [f64; 4], t: f64) -> f64 {
    if t <= 0.0 || t >= 1.0 {
        return t.clamp(0.0, 1.0);
    }
    let cubic = |a: f64, b: f64, s: f64| 3.0 * (1.0 - s) * s * ((1.0 - s) * a + s * b) + s * s * s;
    let (mut s, mut step) = (0.5, 0.25);
    for _ in 0..32 {
        let miss = cubic(x1, x2, s) - t;
        if miss == 0.0 {
            break;
        }
        s -= step * miss.signum();
        step /= 2.0;
    }
    cubic(y1, y2, s)
}
