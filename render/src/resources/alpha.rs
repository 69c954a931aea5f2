//! Mipmaps for images whose alpha counts.
//!
//! Averaging pulls alpha towards its mean, so a distant mask gets thinner, or solid. For a mask, each tile
//! of a level takes its alphas from the larger level, evenly from the lowest to the highest, and hands
//! them out in the order of its averages. The share that passes is then the same for any cutoff.

use tierra_core::{glam::Vec4, jobs::Pool};

use super::mipmaps::{Encoding, Level};

/// The side of a tile, in texels: enough for a fine share, and less than a picture in an atlas.
const TILE: usize = 16;
/// A level with a longer side below this has too few texels to hold a share, and is left out.
const LEAST_SIDE: u32 = 8;

/// Averages colours by their alphas, so that those of holes do not darken what is drawn.
struct Weighted<'a, E>(&'a E);

/// The weight of a clear texel, which keeps a clear region's colour defined.
const CLEAR_WEIGHT: f32 = 1.0 / 1024.0;

impl<E: Encoding> Encoding for Weighted<'_, E> {
    type Texel = E::Texel;

    #[inline]
    fn decode(&self, texel: E::Texel) -> Vec4 {
        let value = self.0.decode(texel);
        (value * (value.w + CLEAR_WEIGHT)).with_w(value.w)
    }

    #[inline]
    fn encode(&self, value: Vec4) -> E::Texel {
        self.0.encode((value / (value.w + CLEAR_WEIGHT)).with_w(value.w))
    }
}

/// `first` and its smaller levels, in whose colours only what is drawn counts.
pub(super) fn blended_chain<'a, E: Encoding>(
    first: Level<'a, E::Texel>,
    encoding: &E,
    pool: &Pool,
) -> Vec<Level<'a, E::Texel>> {
    let weighted = Weighted(encoding);
    let mut levels: Vec<_> = first.chain(&weighted, pool).collect();
    for index in (2..levels.len()).rev() {
        let (larger, smaller) = levels.split_at_mut(index);
        color_holes(&mut larger[index - 1], &smaller[0], encoding, pool);
    }
    levels
}

/// Likewise, and each level has the share of solid texels that `first` has.
pub(super) fn masked_chain<'a, E: Encoding>(
    first: Level<'a, E::Texel>,
    encoding: &E,
    pool: &Pool,
) -> Vec<Level<'a, E::Texel>> {
    let mut levels = blended_chain(first, encoding, pool);
    let kept = levels.partition_point(|level| level.size[0].max(level.size[1]) >= LEAST_SIDE);
    levels.truncate(kept.max(1));
    for index in 1..levels.len() {
        let (larger, smaller) = levels.split_at_mut(index);
        share_out(&larger[index - 1], &mut smaller[0], encoding, pool);
    }
    levels
}

/// Gives clear texels the colour of their surroundings, which filtering blends into their neighbours.
fn color_holes<E: Encoding>(
    level: &mut Level<'_, E::Texel>,
    smaller: &Level<'_, E::Texel>,
    encoding: &E,
    pool: &Pool,
) {
    let [width, height] = level.size.map(|side| side as usize);
    let [small_width, small_height] = smaller.size.map(|side| side as usize);
    pool.for_each(level.texels.to_mut().chunks_mut(width).enumerate(), |(y, row)| {
        let around = &smaller.texels[y * small_height / height * small_width..];
        for (x, texel) in row.iter_mut().enumerate() {
            if encoding.decode(*texel).w == 0.0 {
                *texel =
                    encoding.encode(encoding.decode(around[x * small_width / width]).with_w(0.0));
            }
        }
    });
}

fn share_out<E: Encoding>(
    larger: &Level<'_, E::Texel>,
    level: &mut Level<'_, E::Texel>,
    encoding: &E,
    pool: &Pool,
) {
    let [width, height] = level.size.map(|side| side as usize);
    let [old_width, old_height] = larger.size.map(|side| side as usize);
    pool.for_each(level.texels.to_mut().chunks_mut(width * TILE).enumerate(), |(band, texels)| {
        let (top, rows) = (band * TILE, texels.len() / width);
        let (mut alphas, mut order) = (Vec::new(), Vec::new());
        for left in (0..width).step_by(TILE) {
            let right = (left + TILE).min(width);
            alphas.clear();
            for y in top * old_height / height..(top + rows) * old_height / height {
                let row = &larger.texels[y * old_width..];
                let part = &row[left * old_width / width..right * old_width / width];
                // Alpha is not negative, so its bits sort as it does.
                alphas.extend(part.iter().map(|&texel| encoding.decode(texel).w.to_bits()));
            }
            alphas.sort_unstable();
            if alphas.first() == alphas.last() {
                continue;
            }
            order.clear();
            order.extend((0..rows).flat_map(|y| (left..right).map(move |x| (x, y))).map(
                |(x, y)| {
                    let at = y * width + x;
                    (encoding.decode(texels[at]).w.to_bits(), dither(x, y), at)
                },
            ));
            order.sort_unstable();
            // Rounding always one way would add up from level to level.
            let down = (band + left / TILE + width.ilog2() as usize) % 2;
            for (rank, &(_, _, at)) in order.iter().enumerate() {
                let alpha = alphas[((2 * rank + 1) * alphas.len() - down) / (2 * order.len())];
                texels[at] =
                    encoding.encode(encoding.decode(texels[at]).with_w(f32::from_bits(alpha)));
            }
        }
    });
}

/// Bayer's order of a tile's texels, which spreads equally solid ones evenly.
fn dither(x: usize, y: usize) -> usize {
    (0..TILE.ilog2()).fold(0, |rank, bit| rank << 2 | ((x ^ y) >> bit & 1) << 1 | y >> bit & 1)
}

#[cfg(test)]
mod tests {
    use tierra_core::Random;

    use super::{super::mipmaps::Bytes, *};

    #[test]
    fn every_level_of_any_size_keeps_the_share_that_passes_any_cutoff_and_its_colour() {
        let mut random = Random::new(5);
        for size in [[128, 128], [101, 67], [300, 1], [3, 3]] {
            let texel = |_| match random.range(0.0..1.0) {
                ..0.6 => [0; 4],
                _ => [0, 200, 0, random.range(20.0..256.0) as u8],
            };
            let first = Level { size, texels: (0..size[0] * size[1]).map(texel).collect() };
            let levels = masked_chain(first, &Bytes::new(true), &Pool::new(1));
            for (level, cutoff) in levels.iter().flat_map(|it| [1, 128, 230].map(|at| (it, at))) {
                let share = |level: &Level<'_, [u8; 4]>| {
                    let passing = level.texels.iter().filter(|texel| texel[3] >= cutoff);
                    assert!(passing.clone().all(|texel| texel[1] > 190), "{:?}", level.size);
                    passing.count() as f32 / level.texels.len() as f32
                };
                let error = (share(level) - share(&levels[0])).abs();
                assert!(error < 0.02 + 1.0 / level.texels.len() as f32, "{:?}", level.size);
            }
        }
    }
}
