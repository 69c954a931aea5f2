//! Damages a file in ways that its checksum does not show. The fuzz target uses this too.

pub const HEADER_BYTES: usize = 28;

/// Each four bytes of `edits` change the contents of `file`, whose checksum is then put right.
pub fn edited(file: &[u8], edits: &[u8]) -> Vec<u8> {
    let (header, payload) = file.split_at(HEADER_BYTES);
    let version = u32::from_le_bytes(header[8..12].try_into().unwrap());
    let is_old = version == 1;
    let mut payload = match is_old {
        true => payload.to_vec(),
        false => lz4_flex::block::decompress_size_prepended(payload).unwrap(),
    };
    for &[kind, low, high, value] in edits.as_chunks().0 {
        let at = usize::from(u16::from_le_bytes([low, high])) % payload.len().max(1);
        let extreme = [f32::NAN, f32::INFINITY, f32::MAX, -1.0, 0.0][usize::from(value) % 5];
        let (old, new) = match kind % 5 {
            0 => (1, vec![value]),
            1 => (0, vec![value]),
            2 => (usize::from(value % 16), Vec::new()),
            // Makes the variable-length integer that follows a large one.
            3 => (0, vec![0xff; usize::from(value % 10)]),
            _ if is_old => (4, extreme.to_le_bytes().to_vec()),
            _ => (4, extreme.to_be_bytes().to_vec()),
        };
        payload.splice(at..payload.len().min(at + old), new);
    }
    if !is_old {
        payload = lz4_flex::block::compress_prepend_size(&payload);
    }
    let (length, checksum) = (payload.len() as u64, checksum(version, &payload));
    [&header[..12], &length.to_le_bytes(), &checksum.to_le_bytes(), &payload].concat()
}

/// The save format's checksum. If this is wrong, the unedited file is refused.
fn checksum(version: u32, payload: &[u8]) -> u64 {
    const GOLDEN: u64 = 0x9e37_79b9_7f4a_7c15;
    let mix = |mut x: u64| {
        x = (x ^ x >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        x = (x ^ x >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        x ^ x >> 31
    };
    let (words, rest) = payload.as_chunks();
    let mut last = [0; 8];
    last[..rest.len()].copy_from_slice(rest);
    last[7] = rest.len() as u8 + 1;
    mix(words.iter().chain([&last]).fold(mix(u64::from(version) ^ GOLDEN), |hash, &word| {
        let hash = (hash ^ u64::from_le_bytes(word)).wrapping_mul(GOLDEN);
        hash ^ hash >> 32
    }))
}
