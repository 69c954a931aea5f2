//! Keys as they are authored, and the plain way to sample them.

use std::marker::PhantomData;

use glam::Mat4;

use super::{
    easing::Easing,
    error::{Fault, MAX_SECONDS},
    interpolate::{hermite, normalise_or},
    value::{Animatable, Sample, SampleKind},
};

/// One value at one time, and how to leave it: see [`Keys::new`].
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct Keyframe<T> {
    time: f32,
    value: T,
    tangents: [Option<T>; 2],
    step: bool,
    easing: Option<Easing>,
}

impl<T> Keyframe<T> {
    /// A key that leads to the next in a straight line.
    pub fn new(seconds: f32, value: T) -> Self {
        Keyframe { time: seconds, value, tangents: [None, None], step: false, easing: None }
    }

    /// Holds its value until the next key, whatever the easing and tangents.
    pub fn step(self) -> Self {
        Keyframe { step: true, ..self }
    }

    /// Eases the way to the next key, in place of [`Keys::easing`].
    pub fn easing(self, easing: Easing) -> Self {
        Keyframe { easing: Some(easing), ..self }
    }

    /// The rate per second on arriving. It counts if the key before has an out-tangent.
    pub fn in_tangent(mut self, rate: T) -> Self {
        self.tangents[0] = Some(rate);
        self
    }

    /// The rate per second on leaving. It counts if the key after has an in-tangent.
    pub fn out_tangent(mut self, rate: T) -> Self {
        self.tangents[1] = Some(rate);
        self
    }
}

/// Values at times, in seconds, and how to get from one to the next. Times must not decrease; a
/// repeated time is a jump. Outside the keys, the nearest one holds.
#[derive(Clone, Debug)]
#[must_use]
pub struct Keys<T> {
    pub(crate) curve: Curve,
    kind: PhantomData<T>,
}

impl<T: Animatable> Keys<T> {
    /// Keys that each say how they lead to the next.
    ///
    /// ```
    /// use tierra_core::{Easing, Keyframe, Keys};
    ///
    /// let flash = Keys::new([
    ///     Keyframe::new(0.0, 0.0).step(),
    ///     Keyframe::new(0.1, 9.0).easing(Easing::CUBIC.out()),
    ///     Keyframe::new(0.5, 0.0),
    /// ]);
    /// ```
    pub fn new(keys: impl IntoIterator<Item = Keyframe<T>>) -> Self {
        let keys: Vec<Keyframe<T>> = keys.into_iter().collect();
        let times = keys.iter().map(|key| key.time).collect();
        let mut made = Self::of(times, keys.iter().map(|key| key.value), Interpolation::Linear);
        if keys.iter().any(|key| key.tangents.iter().any(Option::is_some)) {
            let zero = T::from_floats(&Sample::new(T::KIND, &[]));
            made.curve.tangents =
                flatten(keys.iter().flat_map(|key| key.tangents.map(|t| t.unwrap_or(zero))));
        }
        let leg = |(i, key): (usize, &Keyframe<T>)| {
            let arrives = keys.get(i + 1).is_some_and(|next| next.tangents[0].is_some());
            let interpolation = match (key.step, key.tangents[1].is_some() && arrives) {
                (true, _) => Interpolation::Step,
                (_, true) => Interpolation::Cubic,
                _ => Interpolation::Linear,
            };
            Leg { interpolation, easing: key.easing }
        };
        made.curve.legs = keys.iter().enumerate().map(leg).collect();
        made
    }

    /// Each value holds until the next key.
    pub fn step(times: impl Into<Vec<f32>>, values: impl Into<Vec<T>>) -> Self {
        Self::of(times.into(), values.into().into_iter(), Interpolation::Step)
    }

    /// Straight lines between keys. Rotations take the shorter arc at an even pace, and matrices
    /// go by their translation, rotation and scale.
    pub fn linear(times: impl Into<Vec<f32>>, values: impl Into<Vec<T>>) -> Self {
        Self::of(times.into(), values.into().into_iter(), Interpolation::Linear)
    }

    /// A Hermite spline. Each key is `[in-tangent, value, out-tangent]`, tangents being per second.
    pub fn cubic(times: impl Into<Vec<f32>>, keys: impl Into<Vec<[T; 3]>>) -> Self {
        let keys = keys.into();
        let mut made = Self::of(times.into(), keys.iter().map(|key| key[1]), Interpolation::Cubic);
        made.curve.tangents = flatten(keys.iter().flat_map(|key| [key[0], key[2]]));
        made
    }

    /// Eases the way from each key to the next, where the key has no easing of its own.
    pub fn easing(mut self, easing: Easing) -> Self {
        self.curve.legs.iter_mut().for_each(|leg| leg.easing = leg.easing.or(Some(easing)));
        self
    }

    fn of(times: Vec<f32>, values: impl Iterator<Item = T>, interpolation: Interpolation) -> Self {
        let curve =
            Curve::new(T::KIND, times, flatten(values), Leg { interpolation, easing: None });
        Keys { curve, kind: PhantomData }
    }
}

impl Keys<Mat4> {
    /// Interpolates each of the sixteen numbers by itself.
    pub fn elementwise(mut self) -> Self {
        self.curve.elementwise = true;
        self
    }
}

fn flatten<T: Animatable>(values: impl Iterator<Item = T>) -> Vec<f32> {
    values.flat_map(|value| value.to_floats().floats.into_iter().take(T::KIND.width())).collect()
}

/// How a key leads to the next.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Interpolation {
    /// It holds its value.
    Step,
    /// Along a line, or the shorter arc.
    Linear,
    /// Along a Hermite spline.
    Cubic,
}

/// The way from one key to the next.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Leg {
    pub interpolation: Interpolation,
    pub easing: Option<Easing>,
}

/// [`Keys`] of any type.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Curve {
    pub kind: SampleKind,
    pub(crate) times: Vec<f32>,
    pub(crate) values: Vec<f32>,
    /// Each key's in- and out-tangent, or nothing.
    pub(crate) tangents: Vec<f32>,
    /// One for each key, or one for them all.
    pub(crate) legs: Vec<Leg>,
    elementwise: bool,
}

impl Curve {
    pub(crate) fn new(kind: SampleKind, times: Vec<f32>, values: Vec<f32>, leg: Leg) -> Self {
        Curve { kind, times, values, tangents: Vec::new(), legs: vec![leg], elementwise: false }
    }

    pub(crate) fn leg(&self, key: usize) -> Leg {
        self.legs[key.min(self.legs.len() - 1)]
    }

    pub(crate) fn value(&self, key: usize) -> &[f32] {
        &self.values[key * self.kind.width()..][..self.kind.width()]
    }

    /// The in-tangent and then the out-tangent; empty if there are none.
    pub(crate) fn tangents(&self, key: usize) -> &[f32] {
        let width = 2 * self.kind.width();
        self.tangents.get(key * width..(key + 1) * width).unwrap_or_default()
    }

    pub(crate) fn is_constant(&self) -> bool {
        self.tangents.iter().all(|&rate| rate == 0.0)
            && self.values.chunks(self.kind.width()).all(|value| value == self.value(0))
    }

    pub(crate) fn is_eased(&self) -> bool {
        self.legs.iter().any(|leg| leg.easing.is_some()) && !self.is_constant()
    }

    pub fn sample(&self, time: f32) -> Sample {
        let passed = self.times.partition_point(|&key| key <= time);
        let key = passed.saturating_sub(1);
        let (from, leg) = (Sample::new(self.kind, self.value(key)), self.leg(key));
        let unit = |value: Sample| match self.kind {
            SampleKind::Rotation => {
                Sample::new(self.kind, &normalise_or::<_, 4>(value.first(), from.first()))
            }
            _ => value,
        };
        if passed == 0 || passed == self.times.len() || leg.interpolation == Interpolation::Step {
            return if self.tangents.is_empty() { from } else { unit(from) };
        }
        let to = Sample::new(self.kind, self.value(passed));
        let span = self.times[passed] - self.times[key];
        let u = (time - self.times[key]) / span;
        let u = leg.easing.map_or(u, |easing| easing.apply(u));
        if leg.interpolation == Interpolation::Linear {
            return if self.elementwise { from.mix_elements(&to, u) } else { from.mix(&to, u) };
        }
        let leaving = Sample::new(self.kind, &self.tangents(key)[self.kind.width()..]);
        let arriving = Sample::new(self.kind, &self.tangents(passed)[..self.kind.width()]);
        let keys = [from, leaving, to, arriving].map(|key| key.floats);
        unit(Sample { floats: hermite(keys, span, u), ..from })
    }

    /// Replaces each value and each tangent.
    pub fn map(&mut self, value: impl Fn(Sample) -> Sample, tangent: impl Fn(Sample) -> Sample) {
        let (kind, width) = (self.kind, self.kind.width());
        let replace = |floats: &mut [f32], with: &dyn Fn(Sample) -> Sample| {
            for one in floats.chunks_mut(width) {
                one.copy_from_slice(&with(Sample::new(kind, one)).floats[..width]);
            }
        };
        replace(&mut self.values, &value);
        replace(&mut self.tangents, &tangent);
    }

    /// Checks the keys and makes rotations of unit length, but for those of a spline, whose samples
    /// are normalised instead.
    pub(crate) fn prepare(&mut self) -> Result<(), Fault> {
        let (width, count) = (self.kind.width(), self.values.len() / self.kind.width());
        if count != self.times.len() {
            return Err(Fault::Mismatch(self.times.len(), count));
        } else if count == 0 {
            return Err(Fault::Empty);
        } else if self.kind == SampleKind::Matrix && !self.tangents.is_empty() {
            return Err(Fault::MatrixTangents);
        }
        let is_spline = self.legs.iter().all(|leg| leg.interpolation == Interpolation::Cubic);
        for (i, &time) in self.times.iter().enumerate() {
            let mut floats = self.value(i).iter().chain(self.tangents(i));
            if !(time.abs() <= MAX_SECONDS && floats.all(|float| float.is_finite())) {
                return Err(Fault::NotFinite(i));
            } else if i > 0 && time < self.times[i - 1] {
                return Err(Fault::Unsorted(i));
            } else if self.leg(i).easing.is_some_and(|easing| !easing.is_valid()) {
                return Err(Fault::Easing(i));
            } else if self.kind == SampleKind::Rotation {
                let value = &mut self.values[i * width..][..width];
                let length = value.iter().map(|&c| f64::from(c) * f64::from(c)).sum::<f64>().sqrt();
                if length < 1e-6 {
                    return Err(Fault::NoRotation(i));
                } else if !is_spline {
                    value.iter_mut().for_each(|c| *c = (f64::from(*c) / length) as f32);
                }
            }
        }
        Ok(())
    }
}
