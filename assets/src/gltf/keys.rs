//! Reads an animation sampler's keys.

use tierra_core::{Animatable, Keys, Track};

use super::accessor::{Rows, width};
use super::document::Document;
use super::schema::AnimationSampler;
use crate::error::{At, Result, fail};

#[derive(Clone, Copy, PartialEq)]
enum Interpolation {
    Step,
    Linear,
    Cubic,
}

/// Finite keys in order of time, whose values are still plain numbers.
pub struct RawKeys {
    interpolation: Interpolation,
    times: Vec<f32>,
    /// For each key, one value, or an in-tangent, a value and an out-tangent.
    numbers: Vec<f32>,
    /// How many numbers make one value.
    pub width: usize,
}

impl RawKeys {
    /// `None` if no usable key is left. `place` names the channel in warnings.
    pub fn read(
        document: &Document,
        sampler: &AnimationSampler,
        place: &str,
    ) -> Result<Option<Self>> {
        let warn = |what: &str| document.warnings.add(format_args!("{place}: {what}"));
        let interpolation = match sampler.interpolation.as_deref() {
            None | Some("LINEAR") => Interpolation::Linear,
            Some("STEP") => Interpolation::Step,
            Some("CUBICSPLINE") => Interpolation::Cubic,
            Some(other) => fail!(Malformed, "{other:?} is not an interpolation"),
        };
        let times = document.floats::<1>(sampler.input, Rows::All).at("input")?.into_flattened();
        let numbers = flat(document, sampler.output).at("output")?;
        if times.is_empty() {
            warn("has no keys and is skipped");
            return Ok(None);
        }
        let values = times.len() * if interpolation == Interpolation::Cubic { 3 } else { 1 };
        let elements = document.accessor(sampler.output)?.count;
        if elements == 0 || elements % values != 0 {
            fail!(
                OutOfBounds,
                "{} key times need {values} output values, not {elements}",
                times.len()
            );
        }

        let width = numbers.len() / values;
        let mut keys: Vec<_> =
            times.iter().zip(numbers.chunks(numbers.len() / times.len())).collect();
        keys.retain(|(time, numbers)| time.is_finite() && numbers.iter().all(|it| it.is_finite()));
        if keys.len() < times.len() {
            warn("keys that are not finite are dropped");
        }
        if !keys.is_sorted_by_key(|(time, _)| **time) {
            warn("its keys are out of order and have been sorted");
            keys.sort_by(|(a, _), (b, _)| a.total_cmp(b));
        }
        let times = keys.iter().map(|(time, _)| **time).collect();
        let numbers = keys.iter().flat_map(|(_, numbers)| *numbers).copied().collect();
        Ok((!keys.is_empty()).then_some(Self { interpolation, times, numbers, width }))
    }

    pub fn is_cubic(&self) -> bool {
        self.interpolation == Interpolation::Cubic
    }

    /// Typed keys, each value made by `make` from its `width` numbers.
    pub fn typed<T: Animatable>(
        &self,
        document: &Document,
        make: impl Fn(&[f32]) -> T,
    ) -> Result<Keys<T>> {
        document.budget.spend(1, size_of::<Track>())?;
        document.budget.spend(self.numbers.len() / self.width, size_of::<(f32, T)>())?;
        let times = self.times.clone();
        let values: Vec<T> = self.numbers.chunks(self.width).map(make).collect();
        Ok(match self.interpolation {
            Interpolation::Step => Keys::step(times, values),
            Interpolation::Linear => Keys::linear(times, values),
            Interpolation::Cubic => Keys::cubic(times, values.as_chunks::<3>().0.to_vec()),
        })
    }

    pub fn check_width(&self, needed: usize) -> Result<()> {
        if self.width != needed {
            fail!(
                Malformed,
                "its keys have {} numbers each, where {needed} are needed",
                self.width
            );
        }
        Ok(())
    }
}

fn flat(document: &Document, accessor: usize) -> Result<Vec<f32>> {
    match width(document.accessor(accessor)?)? {
        1 => document.floats::<1>(accessor, Rows::All).map(Vec::into_flattened),
        2 => document.floats::<2>(accessor, Rows::All).map(Vec::into_flattened),
        3 => document.floats::<3>(accessor, Rows::All).map(Vec::into_flattened),
        _ => document.floats::<4>(accessor, Rows::All).map(Vec::into_flattened),
    }
}
