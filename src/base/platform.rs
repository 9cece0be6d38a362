//! All that differs between Linux and other Unix systems. On those, what only Linux tells is
//! absent.

use std::path::Path;

/// Whether a watcher is told when a file that was written is closed.
pub const REPORTS_CLOSED_FILES: bool = cfg!(target_os = "linux");

/// The bytes that `ulimit -v` allows, if it is set. Only Linux enforces it.
#[cfg(target_os = "linux")]
pub fn address_space() -> Option<usize> {
    rustix::process::getrlimit(rustix::process::Resource::As).current?.try_into().ok()
}

#[cfg(not(target_os = "linux"))]
pub fn address_space() -> Option<usize> {
    None
}

/// Lets other threads have a core before this one. Only Linux has a priority for each thread.
pub fn lower_thread_priority() {
    #[cfg(target_os = "linux")]
    rustix::process::nice(10).ok();
}

/// A field of `uname`: `hostname`, `ostype`, `osrelease` or `version`.
pub fn kernel(field: &str) -> Option<String> {
    read(Path::new("/proc/sys/kernel").join(field))
}

pub fn memory_mib() -> Option<usize> {
    Some(number_after("MemTotal:", &read("/proc/meminfo")?)? / 1024)
}

pub fn swap_mib() -> Option<usize> {
    Some(number_after("SwapTotal:", &read("/proc/meminfo")?)? / 1024)
}

/// All that the machine has, whichever of them this process may use.
pub fn processors() -> Option<usize> {
    Some(read("/proc/cpuinfo")?.lines().filter(|line| line.starts_with("processor")).count())
}

/// The text of the `os-release` file.
pub fn os_release() -> Option<String> {
    ["/etc/os-release", "/usr/lib/os-release"].into_iter().find_map(read)
}

pub fn machine_id() -> Option<String> {
    read("/etc/machine-id")
}

pub fn runs_systemd() -> bool {
    Path::new("/run/systemd/system").is_dir()
}

fn number_after(label: &str, table: &str) -> Option<usize> {
    table.lines().find_map(|line| line.strip_prefix(label))?.split_whitespace().next()?.parse().ok()
}

fn read(path: impl AsRef<Path>) -> Option<String> {
    Some(std::fs::read_to_string(path).ok()?.trim().to_string()).filter(|text| !text.is_empty())
}
