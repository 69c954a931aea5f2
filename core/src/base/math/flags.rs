/// Turns 64 bytes, each 0 or 1, into bits, and clears them.
#[inline(always)]
pub(crate) fn take_flags(bytes: &mut [u8; 64]) -> u64 {
    let words: [u64; 8] = std::array::from_fn(|i| u64::from_le_bytes(bytes.as_chunks().0[i]));
    if words.iter().fold(0, |any, word| any | word) == 0 {
        return 0;
    }
    *bytes = [0; 64];
    // The product gathers the low bit of each byte in its top byte.
    let packed = |word: u64| word.wrapping_mul(0x0102_0408_1020_4080) >> 56;
    (0..8).fold(0, |bits, i| bits | packed(words[i]) << (8 * i))
}
