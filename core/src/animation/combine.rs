//! Combines the values that playbacks give one property, by the rules of poses.

use super::value::Sample;

/// Weights that add up to this leave nothing for the rest value: what is missing is rounding.
pub(super) const FULL: f32 = 1.0 - 1e-6;

/// What one playback has for a property.
#[derive(Clone, Copy)]
pub(crate) struct Share {
    pub value: Sample,
    pub weight: Option<f32>,
    pub additive: bool,
    pub layer: u8,
}

/// The result of `shares`, which are by layer and then in the order started.
pub(crate) fn combine<T>(mut value: Sample, shares: &[T], share: impl Fn(&T) -> &Share) -> Sample {
    for stage in shares.chunk_by(|a, b| share(a).layer == share(b).layer) {
        let all = || stage.iter().map(&share).filter(|share| share.weight != Some(0.0));
        let mixed = || all().filter(|share| !share.additive);
        let total: f32 = mixed().filter_map(|share| share.weight).sum();
        if total == 0.0 {
            value = mixed().next_back().map_or(value, |latest| latest.value);
        }
        let mut held = if total < FULL { 1.0 - total } else { 0.0 };
        for (new, weight) in mixed().filter_map(|share| Some((share.value, share.weight?))) {
            value = if held > 0.0 { value.mix(&new, weight / (held + weight)) } else { new };
            held += weight;
        }
        for difference in all().filter(|share| share.additive) {
            value = value.add(&difference.value, difference.weight.unwrap_or(1.0));
        }
    }
    value
}
