//! KTX2 files of Basis Universal, which become whatever blocks a GPU reads.

use basisu::{DecodeFlags, TargetFormat, Transcoder};
use tierra_core::{BlockFormat, BlockSource, Image, Pixels};

use crate::error::{Fault, Result, fail};
use crate::limits::{Budget, check_limit};

/// Where the header has the width, the height and the number of levels, and where the index of those starts.
const WIDTH_AT: usize = 20;
const HEIGHT_AT: usize = 24;
const LEVELS_AT: usize = 40;
const INDEX_AT: usize = 80;

struct File(Vec<u8>);

pub fn decode(bytes: &[u8], budget: &Budget) -> Result<Image> {
    check_sizes(bytes, budget)?;
    let Ok(file) = Transcoder::new(bytes) else {
        fail!(Malformed, "is a KTX2 file that is corrupt, or does not hold Basis Universal data");
    };
    if file.layer_count() > 1 || file.face_count() > 1 || !file.supports(TargetFormat::Rgba32) {
        fail!(Unsupported, "is a KTX2 array, cube map or HDR image; only plain pictures are read");
    }
    let Ok(pixels) = file.transcode(0, TargetFormat::Rgba32, DecodeFlags::NONE) else {
        fail!(Malformed, "cannot be decoded: the KTX2 data is corrupt");
    };
    let (width, height) = file.base_dimensions();
    let image = Image::new(width, height, Pixels::Rgba8(pixels)).map_err(Fault::malformed)?;
    // Without mipmaps it would shimmer, and the renderer can make those only of pixels.
    let has_mipmaps = file.level_count() > width.max(height).ilog2();
    Ok(if has_mipmaps { image.with_blocks(File(bytes.to_vec())) } else { image })
}

/// The transcoder allocates what the header says.
fn check_sizes(bytes: &[u8], budget: &Budget) -> Result<()> {
    let word = |at: usize| match bytes.get(at..).and_then(<[u8]>::first_chunk) {
        Some(&word) => Ok(u64::from(u32::from_le_bytes(word))),
        None => fail!(Truncated, "truncated: the file ends inside the KTX2 header"),
    };
    let (width, height) = (word(WIDTH_AT)?, word(HEIGHT_AT)?);
    check_limit(width.max(height), "pixels", budget.limits.image_side, "image_side")?;
    budget.spend(width as usize * 4, height as usize)?;
    for level in 0..word(LEVELS_AT)?.max(1) as usize {
        // Each has its offset, its length and its length when unpacked, in two words each.
        let unpacked = INDEX_AT + 24 * level + 16;
        budget.spend(
            (word(unpacked)? | word(unpacked + 4)? << 32).try_into().unwrap_or(usize::MAX),
            1,
        )?;
    }
    Ok(())
}

impl BlockSource for File {
    fn levels(&self, format: BlockFormat) -> Option<Vec<Vec<u8>>> {
        let target = match format {
            BlockFormat::Bc7 => TargetFormat::Bc7Rgba,
            BlockFormat::Astc => TargetFormat::Astc4x4Rgba,
            BlockFormat::Etc2 => TargetFormat::Etc2Rgba,
            _ => return None,
        };
        let file = Transcoder::new(&self.0).ok()?;
        (0..file.level_count())
            .map(|level| file.transcode(level, target, DecodeFlags::NONE).ok())
            .collect()
    }
}
