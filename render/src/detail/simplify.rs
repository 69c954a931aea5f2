//! Quadric-error edge collapse (Garland and Heckbert, 1997), with meshopt, at errors that double.

use meshopt::SimplifyOptions;

use super::{
    level::{CoarseLevel, Corner, LevelBuilder},
    silhouette::Silhouette,
    source::Source,
    stand_in::stand_in,
    welded::{WEIGHTS, Welded},
};

/// The errors that are tried, as shares of the source's size.
const ERRORS: [f32; 9] = [0.001, 0.002, 0.004, 0.008, 0.016, 0.03, 0.06, 0.1, 0.16];
/// A level is worth its draw call if it has at most this share of the triangles of the one before.
const MOST_KEPT: f32 = 0.6;
/// A level that covers less of the screen than this share would show, however small its error: a tree
/// would lose all its leaves at once.
const LEAST_COVERAGE: f32 = 0.8;
/// Collapsing thins limbs. So a level swells by the least of these shares of its error that gives it enough coverage.
const SWELLINGS: [f32; 5] = [0.0, 0.1, 0.2, 0.35, 0.5];
const ENOUGH_COVERAGE: f32 = 0.93;
/// Each level is made from the source, for accuracy, unless that has more indices than this.
const MOST_QUICK_INDICES: usize = 100_000;
/// The stand-in has 8 triangles, and is no gain over a level of this many indices.
const FEWEST_INDICES: usize = 3 * 14;

pub(super) fn levels(source: &Source) -> Vec<CoarseLevel> {
    profiling::scope!("simplify");
    let Some(surface) = Welded::new(source) else { return Vec::new() };
    let whole = Silhouette::of(&surface, &surface.indices, 0.0);
    let (mut levels, mut count) = (Vec::new(), surface.indices.len());
    let (mut start, mut start_error) = (surface.indices.clone(), 0.0);
    for most_error in ERRORS {
        let attempts = [SimplifyOptions::Prune, SimplifyOptions::None].into_iter();
        let attempts =
            attempts.map(|options| collapse(&surface, &start, most_error - start_error, options));
        let mut gains =
            attempts.take_while(|(indices, _)| indices.len() as f32 <= MOST_KEPT * count as f32);
        let swollen = |(indices, error): (Vec<u32>, f32)| {
            Some((swelling(&surface, &whole, &indices, error)?, indices, error))
        };
        let Some((swelling, indices, error)) = gains.find_map(swollen) else { continue };
        let error = (start_error + error).max(most_error / 2.0);
        levels.push(assemble(source, &surface, &indices, swelling).finish(error));
        count = indices.len();
        if start.len() > MOST_QUICK_INDICES {
            (start, start_error) = (indices, error);
        }
    }
    levels.extend((count > FEWEST_INDICES).then(|| stand_in(source, &surface, &whole)).flatten());
    levels
}

/// How far a level with this `error` has to swell, unless nothing gives it the coverage of the `whole`.
fn swelling(surface: &Welded, whole: &Silhouette, indices: &[u32], error: f32) -> Option<f32> {
    let mut best = (LEAST_COVERAGE, None);
    for swelling in SWELLINGS.map(|share| share * error).into_iter().filter(|_| !indices.is_empty())
    {
        let coverage = Silhouette::of(surface, indices, swelling).areas.element_sum()
            / whole.areas.element_sum();
        if coverage >= ENOUGH_COVERAGE {
            return Some(swelling);
        }
        best = if coverage > best.0 { (coverage, Some(swelling)) } else { best };
    }
    best.1
}

/// As few of `indices` as stay within `most_error`, and their error.
fn collapse(
    surface: &Welded,
    indices: &[u32],
    most_error: f32,
    options: SimplifyOptions,
) -> (Vec<u32>, f32) {
    let mut error = 0.0;
    let kept = meshopt::simplify_with_attributes_and_locks_decoder(
        indices,
        &surface.positions,
        surface.attributes.as_flattened(),
        &WEIGHTS,
        size_of_val(&WEIGHTS),
        &vec![false; surface.positions.len()],
        0,
        most_error,
        options | SimplifyOptions::Permissive,
        Some(&mut error),
    );
    (kept, error)
}

/// A triangle that has come to span charts takes all its paint from one of them.
fn assemble<'a>(
    source: &'a Source,
    surface: &'a Welded,
    indices: &[u32],
    swelling: f32,
) -> LevelBuilder<'a> {
    let (mut level, chart) =
        (LevelBuilder::new(source, surface), |it: u32| surface.charts[it as usize]);
    for &[a, b, c] in meshopt::optimize_vertex_cache(indices, surface.positions.len()).as_chunks().0
    {
        let leader = if chart(b) == chart(c) { b } else { a };
        for vertex in [a, b, c] {
            level.add(
                Corner::Like(vertex, swelling),
                if chart(vertex) == chart(leader) { vertex } else { leader },
            );
        }
    }
    level
}
