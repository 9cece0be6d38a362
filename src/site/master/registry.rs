//! Salt 3008's registry of resources: which minion manages which.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::Path;

use rustc_hash::FxHashMap;

use crate::site::reader::confine;
use crate::source::{Boundary, Disk, Store, limits};

const SLOT_BYTES: usize = 128;
const KEY_BYTES: usize = 64;
const LIVE: u8 = 1;
const CHECKSUM_BYTES: u64 = 8;
/// The bits of a heap address above these number its file.
const OFFSET_BITS: u32 = 48;
/// A record holds two names.
const MOST_RECORD_BYTES: u64 = 4096;

/// By managing minion: types and ids.
pub type Registry = FxHashMap<String, Vec<(String, String)>>;

/// The index is a sparse file of 256 MiB, so only the slots that its roster lists are read.
pub fn read(cachedir: &Path, bounds: Option<&Boundary>) -> io::Result<Registry> {
    let path = |suffix: &str| {
        let path = cachedir.join(format!("resources/resource_index.by_id.mmap{suffix}"));
        if path.is_file() && confine(bounds, &path).is_ok() { Ok(path) } else { Err(io::ErrorKind::NotFound) }
    };
    let mut index = File::open(path("")?)?;
    let mut registry = Registry::default();
    let roster = Disk.read(&path(".roster")?)?;
    if roster.len() > limits::FILE_BYTES {
        return Err(io::ErrorKind::FileTooLarge.into());
    }
    for number in roster.as_chunks().0 {
        let mut slot = [0; SLOT_BYTES];
        index.seek(SeekFrom::Start(u64::from(u32::from_le_bytes(*number)) * SLOT_BYTES as u64))?;
        index.read_exact(&mut slot)?;
        let little_endian = |bytes: &[u8]| bytes.iter().rev().fold(0, |number, byte| number << 8 | u64::from(*byte));
        let (key, rest) = slot[1..].split_at(KEY_BYTES);
        let (address, length) = (little_endian(&rest[..8]), little_endian(&rest[8..12]));
        let key = String::from_utf8_lossy(key);
        let Some((kind, id)) = key.trim_end_matches('\0').split_once(':').filter(|_| slot[0] == LIVE) else { continue };
        let segment = address >> OFFSET_BITS;
        let mut heap = File::open(path(&if segment == 0 { ".heap".into() } else { format!(".heap.{segment}") })?)?;
        heap.seek(SeekFrom::Start((address & ((1 << OFFSET_BITS) - 1)) + CHECKSUM_BYTES))?;
        let record: serde_json::Value =
            serde_json::from_str(&io::read_to_string(heap.take(length.min(MOST_RECORD_BYTES)))?)?;
        if let Some(minion) = record["m"].as_str() {
            registry.entry(minion.into()).or_default().push((kind.into(), id.into()));
        }
    }
    Ok(registry)
}
