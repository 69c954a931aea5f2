//! A fast 64-bit hash whose values are part of the save format, so it must never change.

/// Hashes a stream of words. Not meant to withstand an attacker.
#[derive(Clone, Copy)]
pub(crate) struct StableHasher(u64);

impl StableHasher {
    #[inline]
    pub fn new(seed: u64) -> Self {
        StableHasher(mix(seed ^ 0x9e37_79b9_7f4a_7c15))
    }

    /// Each step is a bijection of the state, so one changed word always changes the result.
    #[inline]
    pub fn word(&mut self, word: u64) -> &mut Self {
        self.0 = (self.0 ^ word).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        self.0 ^= self.0 >> 32;
        self
    }

    #[inline]
    pub fn pair(&mut self, low: u32, high: u32) -> &mut Self {
        self.word(u64::from(low) | u64::from(high) << 32)
    }

    #[inline]
    pub fn bytes(&mut self, bytes: &[u8]) -> &mut Self {
        let (words, rest) = bytes.as_chunks();
        for &word in words {
            self.word(u64::from_le_bytes(word));
        }
        let mut last = [0; 8];
        last[..rest.len()].copy_from_slice(rest);
        self.word(u64::from_le_bytes(last) | (rest.len() as u64 + 1) << 56)
    }

    #[inline]
    pub fn finish(&self) -> u64 {
        mix(self.0)
    }
}

/// The finaliser of SplitMix64.
#[inline]
pub(crate) fn mix(mut x: u64) -> u64 {
    x = (x ^ x >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    x = (x ^ x >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
    x ^ x >> 31
}
