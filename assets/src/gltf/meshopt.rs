//! Buffer views compressed with EXT_meshopt_compression or KHR_meshopt_compression.

use bytemuck::{Pod, cast_slice, cast_slice_mut};

use super::schema::Meshopt;
use crate::error::{Fault, Result, fail};
use crate::limits::Budget;

/// No stream expands more than this, so a count beyond it is refused before allocating.
const MAX_EXPANSION: usize = 2048;

pub fn decompress(view: &Meshopt, packed: &[u8], budget: &Budget) -> Result<Vec<u8>> {
    let &Meshopt { count, byte_stride: stride, .. } = view;
    if count.saturating_mul(stride) > packed.len().saturating_mul(MAX_EXPANSION) {
        fail!(Malformed, "{} bytes of meshopt data cannot hold {count} elements", packed.len());
    }
    budget.spend(count, stride)?;
    match (view.mode.as_str(), stride) {
        ("ATTRIBUTES", 4..=256) if stride % 4 == 0 => {
            let mut words = decode_vertices(packed, count, stride)?;
            undo_filter(view.filter.as_deref().unwrap_or("NONE"), stride, &mut words)?;
            Ok(cast_slice(&words).to_vec())
        }
        ("TRIANGLES", _) if count % 3 != 0 => {
            fail!(Malformed, "{count} meshopt indices are not whole triangles")
        }
        ("TRIANGLES", 2) => bytes(meshopt::decode_index_buffer::<u16>(packed, count)),
        ("TRIANGLES", 4) => bytes(meshopt::decode_index_buffer::<u32>(packed, count)),
        ("INDICES", 2) => bytes(meshopt::decode_index_sequence::<u16>(packed, count)),
        ("INDICES", 4) => bytes(meshopt::decode_index_sequence::<u32>(packed, count)),
        (mode, _) => fail!(Malformed, "meshopt has no mode {mode:?} with a stride of {stride}"),
    }
}

fn bytes<T: Pod>(decoded: meshopt::Result<Vec<T>>) -> Result<Vec<u8>> {
    decoded.map(|indices| cast_slice(&indices).to_vec()).map_err(|_| corrupt())
}

fn corrupt() -> Fault {
    Fault::malformed("the meshopt data is corrupt")
}

/// The crate's safe wrapper takes the stride as a type, and ours comes from the file.
#[allow(unsafe_code)]
fn decode_vertices(packed: &[u8], count: usize, stride: usize) -> Result<Vec<u32>> {
    assert!((4..=256).contains(&stride) && stride.is_multiple_of(4));
    let mut words = vec![0u32; count.checked_mul(stride / 4).expect("within the budget")];
    // SAFETY: `words` has room for `count × stride` bytes and the stride is one that the decoder
    // accepts. It reads only the `packed.len()` bytes given, and is made for untrusted input.
    let status = unsafe {
        meshopt::ffi::meshopt_decodeVertexBuffer(
            words.as_mut_ptr().cast(),
            count,
            stride,
            packed.as_ptr(),
            packed.len(),
        )
    };
    if status == 0 { Ok(words) } else { Err(corrupt()) }
}

fn undo_filter(filter: &str, stride: usize, words: &mut [u32]) -> Result<()> {
    match (filter, stride) {
        ("NONE", _) => {}
        ("OCTAHEDRAL", 4) => meshopt::decode_filter_oct::<i8>(cast_slice_mut(words)),
        ("OCTAHEDRAL", 8) => meshopt::decode_filter_oct::<i16>(cast_slice_mut(words)),
        ("QUATERNION", 8) => meshopt::decode_filter_quat(cast_slice_mut(words)),
        ("EXPONENTIAL", _) => meshopt::decode_filter_exp::<1>(cast_slice_mut(words)),
        ("COLOR", 4) => meshopt::decode_filter_color::<u8>(cast_slice_mut(words)),
        ("COLOR", 8) => meshopt::decode_filter_color::<u16>(cast_slice_mut(words)),
        _ => fail!(Malformed, "meshopt has no filter {filter:?} with a stride of {stride}"),
    }
    Ok(())
}
