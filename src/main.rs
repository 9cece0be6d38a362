//! The `saltscope` program.

use mimalloc::MiMalloc;
use saltscope::source::Metered;

/// A compile makes and frees millions of small values on every core, which the system's allocator does slowly.
#[global_allocator]
static ALLOCATOR: Metered<MiMalloc> = Metered(MiMalloc);

fn main() {
    saltscope::cli::main()
}
