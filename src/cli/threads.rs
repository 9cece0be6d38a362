//! How many threads may compile. Each reserves a large stack, which counts against `ulimit -v`.

use crate::source::limits;

/// Nothing if the address space has no cap. Only Linux enforces one.
pub fn most() -> Option<usize> {
    let limits = std::fs::read_to_string("/proc/self/limits").ok()?;
    let cap = limits.lines().find_map(|line| line.strip_prefix("Max address space"))?;
    let bytes: usize = cap.split_whitespace().next()?.parse().ok()?;
    // A list that grows takes twice its size for a moment.
    let room_for = bytes / (2 * limits::RENDER_BYTES + limits::STACK_BYTES);
    Some(room_for.clamp(1, std::thread::available_parallelism().ok()?.get()))
}
