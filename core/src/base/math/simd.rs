use std::{fmt, str::FromStr};

use fearless_simd::Level;

/// A set of vector instructions for the kernels. All of them give the same bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum SimdLevel {
    /// No vector instructions.
    Scalar,
    /// Four lanes, on any x86-64 processor.
    Sse2,
    /// Four lanes, on x86-64-v2.
    Sse4,
    /// Eight lanes, on x86-64-v3.
    Avx2,
    /// Sixteen lanes, from Ice Lake and Zen 4 on.
    Avx512,
    /// Four lanes, on 64-bit Arm.
    Neon,
    /// Four lanes, in WebAssembly that was built with the target feature `simd128`.
    Simd128,
}

/// A [`SimdLevel`] that does not exist, or that this processor lacks.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("no SIMD level `{0}` on this processor, which has: auto, {list}", list = available_names())]
pub struct SimdError(String);

fn available_names() -> String {
    SimdLevel::available().map(SimdLevel::name).collect::<Vec<_>>().join(", ")
}

impl SimdLevel {
    /// The levels that this processor has, narrowest first.
    pub fn available() -> impl Iterator<Item = SimdLevel> {
        use SimdLevel::*;
        [Scalar, Sse2, Sse4, Avx2, Avx512, Neon, Simd128]
            .into_iter()
            .filter(|level| level.token().is_some())
    }

    /// The widest level that this processor has, which a new world uses.
    pub fn best() -> SimdLevel {
        Self::available().last().unwrap_or(SimdLevel::Scalar)
    }

    fn name(self) -> &'static str {
        match self {
            SimdLevel::Scalar => "scalar",
            SimdLevel::Sse2 => "sse2",
            SimdLevel::Sse4 => "sse4",
            SimdLevel::Avx2 => "avx2",
            SimdLevel::Avx512 => "avx512",
            SimdLevel::Neon => "neon",
            SimdLevel::Simd128 => "simd128",
        }
    }

    pub(crate) fn checked(self) -> Result<Level, SimdError> {
        self.token().ok_or_else(|| SimdError(self.name().into()))
    }

    fn token(self) -> Option<Level> {
        match self {
            SimdLevel::Scalar => Some(Level::fallback()),
            #[cfg(target_arch = "x86_64")]
            SimdLevel::Sse2 => Level::new().as_sse2().map(Level::Sse2),
            #[cfg(target_arch = "x86_64")]
            SimdLevel::Sse4 => Level::new().as_sse4_2().map(Level::Sse4_2),
            #[cfg(target_arch = "x86_64")]
            SimdLevel::Avx2 => Level::new().as_avx2().map(Level::Avx2),
            #[cfg(target_arch = "x86_64")]
            SimdLevel::Avx512 => Level::new().as_avx512().map(Level::Avx512),
            #[cfg(target_arch = "aarch64")]
            SimdLevel::Neon => Level::new().as_neon().map(Level::Neon),
            #[cfg(all(target_arch = "wasm32", target_feature = "simd128"))]
            SimdLevel::Simd128 => Level::new().as_wasm_simd128().map(Level::WasmSimd128),
            _ => None,
        }
    }
}

impl fmt::Display for SimdLevel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

/// Accepts the lower-case name of a level that this processor has, or `auto` for its best.
impl FromStr for SimdLevel {
    type Err = SimdError;

    fn from_str(name: &str) -> Result<Self, SimdError> {
        let named = Self::available().find(|level| level.name() == name);
        named.or((name == "auto").then(Self::best)).ok_or_else(|| SimdError(name.into()))
    }
}
