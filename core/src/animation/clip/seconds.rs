//! Games give times in seconds, and clocks count whole nanoseconds.

pub(crate) const SECOND: i64 = 1_000_000_000;

/// The time that an `f32` stands for: 0.1 is a tenth of a second, and not 1.5 ns more.
pub(crate) fn nanoseconds(seconds: f32) -> i64 {
    if seconds == 0.0 {
        return 0;
    }
    let exact = f64::from(seconds) * 1e9;
    let micros = (exact / 1e3).round();
    let is_decimal = exact.fract() != 0.0 && (micros / 1e6) as f32 == seconds;
    (if is_decimal { micros * 1e3 } else { exact.round() }) as i64
}

#[inline]
pub(crate) fn seconds(nanoseconds: i64) -> f32 {
    (nanoseconds as f64 * 1e-9) as f32
}
