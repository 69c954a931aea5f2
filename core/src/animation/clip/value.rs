//! One animated value of any type, and the arithmetic of blending it.

use glam::{DMat3, DQuat, DVec3, Mat4, Quat, Vec2, Vec3, Vec4};
use serde::{Deserialize, Serialize};

use super::interpolate::{add, conjugate, mix, normalise_or, product};
use crate::{
    base::{graphics::Color, math::Transform},
    ecs::reflection::ValueKind,
};

/// A type that keys can hold: `f32`, `Vec2`, `Vec3`, `Vec4`, [`Color`], `Quat` or `Mat4`.
pub trait Animatable: Copy + Send + Sync + 'static + Floats {}

pub trait Floats {
    const KIND: SampleKind;
    fn to_floats(self) -> Sample;
    fn from_floats(sample: &Sample) -> Self;
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename = "Kind")]
pub enum SampleKind {
    Scalar,
    Vec2,
    Vec3,
    Vec4,
    Rotation,
    Matrix,
}

impl SampleKind {
    /// The kind of keys that drive the whole of a value, if any do.
    pub(crate) fn of(value: ValueKind) -> Option<Self> {
        match value {
            ValueKind::F32 => Some(SampleKind::Scalar),
            ValueKind::Vector(2) => Some(SampleKind::Vec2),
            ValueKind::Vector(3) => Some(SampleKind::Vec3),
            ValueKind::Vector(4) | ValueKind::Color => Some(SampleKind::Vec4),
            ValueKind::Rotation => Some(SampleKind::Rotation),
            ValueKind::Matrix => Some(SampleKind::Matrix),
            _ => None,
        }
    }

    pub(crate) fn width(self) -> usize {
        match self {
            SampleKind::Scalar => 1,
            SampleKind::Vec2 => 2,
            SampleKind::Vec3 => 3,
            SampleKind::Vec4 | SampleKind::Rotation => 4,
            SampleKind::Matrix => 16,
        }
    }

    pub(crate) fn name(self) -> &'static str {
        match self {
            SampleKind::Scalar => "f32",
            SampleKind::Vec2 => "Vec2",
            SampleKind::Vec3 => "Vec3",
            SampleKind::Vec4 => "Vec4 or Color",
            SampleKind::Rotation => "Quat",
            SampleKind::Matrix => "Mat4",
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Sample {
    pub(crate) kind: SampleKind,
    /// Zero beyond the kind's width.
    pub(crate) floats: [f32; 16],
}

macro_rules! animatable {
    ($($type:ty, $kind:ident, $to:expr, $from:expr;)*) => {$(
        impl Animatable for $type {}

        impl Floats for $type {
            const KIND: SampleKind = SampleKind::$kind;

            fn to_floats(self) -> Sample {
                Sample::new(SampleKind::$kind, &$to(&self))
            }

            fn from_floats(sample: &Sample) -> Self {
                $from(sample.first())
            }
        }
    )*};
}
animatable! {
    f32, Scalar, |&x| [x], |[x]: [f32; 1]| x;
    Vec2, Vec2, Vec2::to_array, Vec2::from_array;
    Vec3, Vec3, Vec3::to_array, Vec3::from_array;
    Vec4, Vec4, Vec4::to_array, Vec4::from_array;
    Color, Vec4, |color: &Color| color.to_array(), |rgba: [f32; 4]| Color::from(rgba);
    Quat, Rotation, |q: &Quat| q.to_array(), Quat::from_array;
    Mat4, Matrix, Mat4::to_cols_array, |floats| Mat4::from_cols_array(&floats);
}

impl Sample {
    #[inline]
    pub(crate) fn new(kind: SampleKind, floats: &[f32]) -> Self {
        let mut sample = Sample { kind, floats: [0.0; 16] };
        sample.floats[..floats.len()].copy_from_slice(floats);
        sample
    }

    #[inline]
    pub(crate) fn first<const N: usize>(&self) -> [f32; N] {
        std::array::from_fn(|i| self.floats[i])
    }

    pub(crate) fn is_finite(&self) -> bool {
        self.floats.iter().all(|float| float.is_finite())
    }

    /// Goes the fraction `u` of the way to `to`, which may overshoot.
    pub(crate) fn mix(&self, to: &Sample, u: f32) -> Sample {
        match self.kind {
            SampleKind::Rotation => {
                let from = self.first::<4>();
                Sample::new(self.kind, &normalise_or(mix(from, to.first(), u), from))
            }
            SampleKind::Matrix => {
                self.by_parts(to, |from, to| from.mix(to, u), |from, to| from.mix(to, u))
            }
            _ => self.mix_elements(to, u),
        }
    }

    pub(crate) fn mix_elements(&self, to: &Sample, u: f32) -> Sample {
        Sample { floats: mix(self.floats, to.floats, u), ..*self }
    }

    /// Applies `weight` of a difference.
    pub(crate) fn add(&self, difference: &Sample, weight: f32) -> Sample {
        match self.kind {
            SampleKind::Rotation => {
                Sample::new(self.kind, &add::<_, 4>(self.first(), difference.first(), weight))
            }
            SampleKind::Matrix => self.by_parts(
                difference,
                |part, difference| part.add(difference, weight),
                |scale, factor| scale.mix(&scale.zip(factor, |a, b| a * b), weight),
            ),
            _ => Sample { floats: add(self.floats, difference.floats, weight), ..*self },
        }
    }

    /// The difference that [`Sample::add`] takes from `reference` to this.
    pub(crate) fn minus(&self, reference: &Sample) -> Sample {
        match self.kind {
            SampleKind::Rotation => {
                Sample::new(self.kind, &product(conjugate(reference.first()), self.first()))
            }
            SampleKind::Matrix => self.by_parts(reference, Sample::minus, |scale, reference| {
                scale.zip(reference, |a, b| if b == 0.0 { a } else { a / b })
            }),
            _ => self.zip(reference, |a, b| a - b),
        }
    }

    /// This value after `laps` laps that each lead from `start` to `end`.
    pub(crate) fn after_laps(&self, [start, end]: [Sample; 2], laps: i64) -> Sample {
        if self.kind != SampleKind::Rotation {
            let step = end.minus(&start);
            return self.zip(&step, |value, step| {
                (f64::from(value) + laps as f64 * f64::from(step)) as f32
            });
        }
        let wide = |sample: &Sample| DQuat::from_array(sample.first().map(f64::from));
        let turn = wide(&end) * wide(&start).conjugate();
        let turn = if laps < 0 { turn.conjugate() } else { turn };
        let turned = power(turn, laps.unsigned_abs(), DQuat::IDENTITY, |a, b| (a * b).normalize());
        (turned * wide(self)).as_quat().to_floats()
    }

    fn zip(&self, other: &Sample, join: impl Fn(f32, f32) -> f32) -> Sample {
        Sample { floats: std::array::from_fn(|i| join(self.floats[i], other.floats[i])), ..*self }
    }

    /// Joins two matrices as translation and rotation, and as scale.
    fn by_parts(
        &self,
        other: &Sample,
        join: impl Fn(&Sample, &Sample) -> Sample,
        join_scales: impl Fn(&Sample, &Sample) -> Sample,
    ) -> Sample {
        let ([t, r, s], [other_t, other_r, other_s]) = (self.decompose(), other.decompose());
        let transform = Transform {
            translation: Vec3::from_floats(&join(&t, &other_t)),
            rotation: Quat::from_floats(&join(&r, &other_r)),
            scale: Vec3::from_floats(&join_scales(&s, &other_s)),
        };
        Mat4::from(transform.to_affine()).to_floats()
    }

    /// Translation, rotation and scale. Shear and projection are lost.
    fn decompose(&self) -> [Sample; 3] {
        let column = |at: usize| Vec3::from_slice(&self.floats[at..]);
        let [x, y, z] = [0, 4, 8].map(|at| column(at).as_dvec3());
        let square = |axis: DVec3, to: DVec3| axis.reject_from_normalized(to.normalize_or_zero());
        let y = square(y, x);
        let axes = DMat3::from_cols(x, y, square(square(z, x), y)).to_cols_array();
        let matrix = std::array::from_fn(|i| axes.get(i).copied().unwrap_or(0.0));
        let parts = Transform::from_matrix(&matrix).unwrap_or_default();
        [column(12).to_floats(), parts.rotation.to_floats(), parts.scale.to_floats()]
    }
}

/// `base` joined to itself `count` times, by squaring.
pub(crate) fn power<T: Copy>(
    mut base: T,
    mut count: u64,
    mut result: T,
    join: impl Fn(T, T) -> T,
) -> T {
    while count > 0 {
        if count & 1 == 1 {
            result = join(result, base);
        }
        (base, count) = (join(base, base), count >> 1);
    }
    result
}
