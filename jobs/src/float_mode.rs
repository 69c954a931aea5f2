//! A host may have set its threads to flush tiny numbers to zero, or to round another way, as audio
//! and graphics libraries do. Equal bits need the standard mode.

/// Runs `work` in the standard floating-point mode, and then puts back the thread's own, even if
/// `work` panics. Every job of a [`Pool`](crate::Pool) runs this way.
#[inline]
pub fn with_standard_floats<R>(work: impl FnOnce() -> R) -> R {
    struct PutBack(Option<control::Bits>);
    impl Drop for PutBack {
        fn drop(&mut self) {
            self.0.into_iter().for_each(control::write);
        }
    }

    // The compiler does not know that arithmetic depends on the mode, but cannot move it out of a call.
    #[inline(never)]
    fn apart<R>(work: impl FnOnce() -> R) -> R {
        work()
    }

    let own = control::read();
    let standard = own & !control::UNUSUAL;
    let _put_back = PutBack((standard != own).then(|| {
        control::write(standard);
        own
    }));
    apart(work)
}

#[cfg(target_arch = "x86_64")]
#[allow(unsafe_code)]
mod control {
    use std::arch::asm;

    pub type Bits = u32;
    /// MXCSR's flush-to-zero, rounding and denormals-are-zero bits.
    pub const UNUSUAL: Bits = 0b1110_0000_0100_0000;

    #[inline]
    pub fn read() -> Bits {
        let mut bits = 0;
        // SAFETY: it stores four bytes to `bits`, and every x86-64 processor has the instruction.
        unsafe { asm!("stmxcsr [{}]", in(reg) &raw mut bits, options(nostack, preserves_flags)) };
        bits
    }

    pub fn write(bits: Bits) {
        // SAFETY: `bits` is the mode that Rust assumes, or the one that the thread came with, so no
        // reserved bit is set and no code runs in a mode that it would not have run in anyway.
        unsafe { asm!("ldmxcsr [{}]", in(reg) &raw const bits, options(nostack)) };
    }
}

#[cfg(target_arch = "aarch64")]
#[allow(unsafe_code)]
mod control {
    use std::arch::asm;

    pub type Bits = u64;
    /// FPCR's default-NaN, flush-to-zero, rounding, alternate-handling and flush-inputs bits.
    pub const UNUSUAL: Bits = 0b1111 << 22 | 0b11;

    #[inline]
    pub fn read() -> Bits {
        let bits;
        // SAFETY: it only reads a register that programs may read.
        unsafe { asm!("mrs {}, fpcr", out(reg) bits, options(nostack, preserves_flags)) };
        bits
    }

    pub fn write(bits: Bits) {
        // SAFETY: `bits` is the mode that Rust assumes, or the one that the thread came with, so no
        // code runs in a mode that it would not have run in anyway.
        unsafe { asm!("msr fpcr, {}", in(reg) bits, options(nostack)) };
    }
}

/// WebAssembly has one mode only, and no other processor is supported.
#[cfg(not(any(target_arch = "x86_64", target_arch = "aarch64")))]
mod control {
    pub type Bits = u32;
    pub const UNUSUAL: Bits = 0;

    pub fn read() -> Bits {
        0
    }

    pub fn write(_: Bits) {}
}
