//! The rules of blending. Poses, properties and root motion all ask here what to do with each of
//! their clips' values, and differ only in the arithmetic that they do it with.
//!
//! A value starts from its rest. Then, for each layer from the lowest up:
//!
//! 1. Of the inputs with no weight the last one replaces it, unless some input has a weight.
//! 2. The weighted inputs are averaged. If their weights add up to less than 1, the value so far
//!    makes up the difference.
//! 3. The additive inputs are added.

/// Weights that add up to this leave nothing for the rest value: what is missing is rounding.
const FULL_WEIGHT: f32 = 1.0 - 1e-6;

/// How one input takes part in a blend.
#[derive(Clone, Copy)]
pub(crate) struct Influence {
    pub layer: u8,
    pub mode: Mode,
    /// A bit for each of the values that it drives.
    pub lanes: u16,
}

/// An input of weight 0 counts as absent.
#[derive(Clone, Copy)]
pub(crate) enum Mode {
    Unweighted,
    Weighted(f32),
    Additive(f32),
}

/// What to do with an input, for `L` values that are blended side by side.
#[derive(Clone, Copy)]
pub(crate) enum Operation<const L: usize> {
    /// Take it in place of the value so far.
    Replace,
    /// Go this fraction of the way to it. The fraction is 0 in the lanes that it does not drive.
    Mix([f32; L]),
    /// Add this much of it.
    Add(f32),
}

/// Calls `apply` with each operation of the blend in turn, and with the input and the lanes that it
/// is for. `inputs` are sorted by layer, and then in the order in which they were started.
#[inline(always)]
pub(crate) fn for_each_operation<'a, const L: usize, T>(
    inputs: &'a [T],
    influence: impl Fn(&T) -> Influence,
    mut apply: impl FnMut(&'a T, u16, Operation<L>),
) {
    // By far the most common case needs none of the sums below.
    if let [only] = inputs
        && let Influence { mode: Mode::Unweighted, lanes: lanes @ 1.., .. } = influence(only)
    {
        return apply(only, lanes, Operation::Replace);
    }

    let mut remaining = inputs;
    while let Some(layer) = remaining.first().map(|first| influence(first).layer) {
        let (mut count, mut total, mut decided) = (0, [0.0; L], 0);
        let (mut any_unweighted, mut any_additive) = (false, false);
        for next in remaining.iter().map(&influence).take_while(|next| next.layer == layer) {
            count += 1;
            match next.mode {
                Mode::Unweighted => any_unweighted = true,
                Mode::Additive(_) => any_additive = true,
                Mode::Weighted(0.0) => {}
                Mode::Weighted(weight) => {
                    total
                        .iter_mut()
                        .zip(ones::<L>(next.lanes))
                        .for_each(|(sum, one)| *sum += weight * one);
                    decided |= next.lanes;
                }
            }
        }
        let (inputs, higher) = remaining.split_at(count);
        remaining = higher;
        let any_weighted = decided != 0;

        for input in if any_unweighted { inputs } else { &[] }.iter().rev() {
            if let Influence { mode: Mode::Unweighted, lanes, .. } = influence(input)
                && lanes & !decided != 0
            {
                apply(input, lanes & !decided, Operation::Replace);
                decided |= lanes;
            }
        }

        // A running average: `held` is the weight that the value so far stands for.
        let mut held = total.map(|total| if total < FULL_WEIGHT { 1.0 - total } else { 0.0 });
        for input in if any_weighted { inputs } else { &[] } {
            if let Influence { mode: Mode::Weighted(weight), lanes, .. } = influence(input)
                && weight != 0.0
                && lanes != 0
            {
                let (mut fractions, mut mixes) = (ones::<L>(lanes), false);
                for (fraction, held) in fractions.iter_mut().zip(&mut held) {
                    mixes |= *held * *fraction > 0.0;
                    let sum = *held + weight;
                    (*held, *fraction) = (*held + weight * *fraction, weight / sum * *fraction);
                }
                apply(
                    input,
                    lanes,
                    if mixes { Operation::Mix(fractions) } else { Operation::Replace },
                );
            }
        }

        for input in if any_additive { inputs } else { &[] } {
            if let Influence { mode: Mode::Additive(weight), lanes, .. } = influence(input)
                && weight != 0.0
                && lanes != 0
            {
                apply(input, lanes, Operation::Add(weight));
            }
        }
    }
}

/// 1 in each of `lanes`, else 0.
#[inline(always)]
pub(crate) fn ones<const L: usize>(lanes: u16) -> [f32; L] {
    std::array::from_fn(|lane| if lanes & 1 << lane != 0 { 1.0 } else { 0.0 })
}
