//! How many threads may compile. Each reserves a large stack, which counts against `ulimit -v`.

use crate::source::{limits, platform};

/// Nothing if the address space has no cap.
pub fn most() -> Option<usize> {
    let bytes = platform::address_space()?;
    // A list that grows takes twice its size for a moment.
    let room_for = bytes / (2 * limits::RENDER_BYTES + limits::STACK_BYTES);
    Some(room_for.clamp(1, std::thread::available_parallelism().ok()?.get()))
}
