//! The threads that compile. Each reserves a large stack, which counts against `ulimit -v`.

use crate::salt::Options;
use crate::source::{limits, platform};

/// The thread of a live view waits for input, so it can do none of the pool's work.
pub fn start_pool(is_live: bool) {
    let pool = rayon::ThreadPoolBuilder::new().stack_size(limits::STACK_BYTES).num_threads(most().unwrap_or(0));
    let pool = pool.start_handler(platform::spreader());
    // It fails only if a pool exists already, and then that one serves.
    if is_live { pool } else { pool.use_current_thread() }.build_global().ok();
    // Opening the site keeps only one core busy.
    rayon::spawn(Options::read_defaults);
}

/// Nothing if the address space has no cap.
fn most() -> Option<usize> {
    let bytes = platform::address_space()?;
    // A list that grows takes twice its size for a moment.
    let room_for = bytes / (2 * limits::RENDER_BYTES + limits::STACK_BYTES);
    Some(room_for.clamp(1, std::thread::available_parallelism().ok()?.get()))
}
