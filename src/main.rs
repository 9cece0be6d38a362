//! The `saltscope` program.

use std::process::ExitCode;

/// A compile makes and frees millions of small values on every core, which the system's allocator does slowly.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    saltscope::cli::main()
}
