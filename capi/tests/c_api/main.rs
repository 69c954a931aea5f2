//! The C API, called as C calls it.

#![allow(
    unsafe_code,
    clippy::undocumented_unsafe_blocks,
    reason = "every call follows the header's rules"
)]

mod agreement;
mod common;
#[cfg(target_os = "linux")]
mod example;
mod feeds;
mod header;
mod mistakes;
