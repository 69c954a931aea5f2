//! The `tierra` command.

fn main() {}
