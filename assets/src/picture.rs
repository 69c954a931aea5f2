//! Decodes PNG, JPEG, WebP, KTX2 and Radiance HDR.

use std::io::Cursor;

use image::{DynamicImage, ImageDecoder, ImageError, ImageFormat, ImageReader};
use tierra_core::{Image, Pixels};

use crate::error::{Fault, Result, fail};
use crate::limits::{Budget, check_limit};

const KTX2_SIGNATURE: &[u8] = b"\xabKTX 20\xbb\r\n\x1a\n";

/// `None` for a picture in some other known format. The content decides, since
/// exporters mislabel images.
pub fn decode(bytes: &[u8], budget: &Budget) -> Result<Option<Image>> {
    if bytes.starts_with(KTX2_SIGNATURE) {
        #[cfg(feature = "ktx2")]
        return crate::ktx2::decode(bytes, budget).map(Some);
        #[cfg(not(feature = "ktx2"))]
        fail!(Unsupported, "is a KTX2 file, which needs the cargo feature `ktx2`");
    }
    let format = match image::guess_format(bytes) {
        Ok(
            format @ (ImageFormat::Png | ImageFormat::Jpeg | ImageFormat::WebP | ImageFormat::Hdr),
        ) => format,
        Ok(_) => return Ok(None),
        Err(_) => fail!(Malformed, "is not an image in any known format"),
    };
    let corrupt = |error: ImageError| Fault::malformed(format_args!("cannot be decoded: {error}"));
    let decoder = ImageReader::with_format(Cursor::new(bytes), format).into_decoder();
    let decoder = decoder.map_err(corrupt)?;
    let (width, height) = decoder.dimensions();
    check_limit(width.max(height).into(), "pixels", budget.limits.image_side, "image_side")?;
    let pixel_bytes = decoder.color_type().bytes_per_pixel().next_multiple_of(4);
    budget.spend(width as usize * usize::from(pixel_bytes), height as usize)?;
    let decoded = DynamicImage::from_decoder(decoder).map_err(corrupt)?;
    let pixels = match format {
        ImageFormat::Hdr => Pixels::Rgba32F(decoded.into_rgba32f().into_raw()),
        _ => Pixels::Rgba8(decoded.into_rgba8().into_raw()),
    };
    Image::new(width, height, pixels).map(Some).map_err(Fault::malformed)
}
