//! Which lines of which files differ between two views of a tree. A file is compared when it is first asked about.

use std::ops::Range;
use std::sync::Arc;

use parking_lot::RwLock;
use rustc_hash::FxHashMap;
use sha2::{Digest, Sha256};
use similar::{Algorithm, DiffTag, capture_diff_slices};
use smol_str::SmolStr;

use super::known::KnownChanges;
use super::values::Compared;
use super::{AFTER, BEFORE};
use crate::inspect::Workspace;
use crate::source::{Changes, FileId, Place, Sources};
use crate::value::digest;

/// The numbers of the lines that go, and of those that come in their place.
pub type Edit = [Range<u32>; 2];

pub struct Edits {
    pub compared: Compared,
    pub known: KnownChanges,
    sources: [Sources; 2],
    files: RwLock<FxHashMap<[FileId; 2], Arc<[Edit]>>>,
    /// By environment and path.
    served: RwLock<FxHashMap<(SmolStr, SmolStr), bool>>,
}

impl Edits {
    pub fn new(sides: [&Workspace; 2]) -> Self {
        Self {
            sources: sides.map(|side| side.engine.sources.without(&Changes::default())),
            compared: Compared::default(),
            known: KnownChanges::default(),
            files: RwLock::default(),
            served: RwLock::default(),
        }
    }

    pub fn touches(&self, file: FileId) -> bool {
        self.differ([file, file])
    }

    /// Whether a file of the side before has other content than a file of the side after.
    pub fn differ(&self, files: [FileId; 2]) -> bool {
        let known = self.files.read().get(&files).map(|edits| !edits.is_empty());
        known.unwrap_or_else(|| !self.between(files).is_empty())
    }

    /// Remembers whether what a `salt://` path stands for differs.
    pub fn is_served_otherwise(&self, env: &str, path: &SmolStr, find_out: impl FnOnce() -> bool) -> bool {
        let key = (env.into(), path.clone());
        let known = self.served.read().get(&key).copied();
        known.unwrap_or_else(|| {
            let differs = find_out();
            *self.served.write().entry(key).or_insert(differs)
        })
    }

    pub fn of(&self, file: FileId) -> Arc<[Edit]> {
        self.between([file, file])
    }

    /// The edit that a line of one side is part of.
    pub fn at(&self, side: usize, place: Place) -> Option<Edit> {
        let edits = self.of(place.file());
        let index = edits.partition_point(|edit| edit[side].end <= place.line());
        edits.get(index).filter(|edit| edit[side].contains(&place.line())).cloned()
    }

    fn between(&self, files: [FileId; 2]) -> Arc<[Edit]> {
        if let Some(known) = self.files.read().get(&files) {
            return known.clone();
        }
        let found = self.compare(files);
        self.files.write().entry(files).or_insert(found.into()).clone()
    }

    fn compare(&self, files: [FileId; 2]) -> Vec<Edit> {
        let all_of_it = |has_it: [bool; 2]| vec![has_it.map(|has_it| 1..if has_it { u32::MAX } else { 1 })];
        match [BEFORE, AFTER].map(|side| self.sources[side].read(files[side])) {
            _ if !files[AFTER].path().is_absolute() => vec![],
            [Ok(None), Ok(None)] => vec![],
            [Ok(None), _] => all_of_it([false, true]),
            [_, Ok(None)] => all_of_it([true, false]),
            [Ok(Some(before)), Ok(Some(after))] if before.text == after.text => vec![],
            [Ok(Some(before)), Ok(Some(after))] if !before.text.starts_with(LFS_POINTER) => {
                let [before, after] = [&before, &after].map(|file| file.text.split_inclusive('\n').collect::<Vec<_>>());
                let numbers = |range: Range<usize>| range.start as u32 + 1..range.end as u32 + 1;
                let steps = capture_diff_slices(Algorithm::Myers, &before, &after);
                let edits = steps.iter().filter(|step| step.tag() != DiffTag::Equal);
                edits.map(|step| [numbers(step.old_range()), numbers(step.new_range())]).collect()
            }
            _ => match [BEFORE, AFTER].map(|side| self.sources[side].read_bytes(files[side])) {
                [Some(before), Some(after)] if points_to(&before, &after) => vec![],
                [before, after] if before == after => vec![],
                _ => all_of_it([true, true]),
            },
        }
    }
}

/// How the text starts that Git LFS commits in place of a file.
const LFS_POINTER: &str = "version https://git-lfs.github.com/spec/";

fn points_to(pointer: &[u8], content: &[u8]) -> bool {
    pointer.starts_with(LFS_POINTER.as_bytes())
        && String::from_utf8_lossy(pointer).contains(&digest::hex(&Sha256::digest(content)))
}
