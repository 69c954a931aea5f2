//! Blends the values that playbacks give one property.

use super::blend_rules::{Influence, Operation, for_each_operation};
use crate::animation::clip::Sample;

/// What one clip of a playback has for a property.
#[derive(Clone, Copy)]
pub(crate) struct Share {
    pub value: Sample,
    pub influence: Influence,
}

/// Blends `shares`, which are sorted by layer and then in the order started, over the rest `value`.
pub(crate) fn combine<T>(mut value: Sample, shares: &[T], share: impl Fn(&T) -> &Share) -> Sample {
    for_each_operation(
        shares,
        |input| share(input).influence,
        |input, _, operation| {
            let new = &share(input).value;
            value = match operation {
                Operation::Replace => *new,
                Operation::Mix([fraction]) => value.mix(new, fraction),
                Operation::Add(weight) => value.add(new, weight),
            };
        },
    );
    value
}
