//! One consistent snapshot of the files: each is read at most once, and a save makes a new snapshot
//! that shares the rest.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use parking_lot::{Mutex, RwLock};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Boundary, Disk, Entry, GitOverlay, SourceFile, Stamp, Store};
use crate::base::{Code, FileId, Problem, Result, limits};

/// The text; nothing if there is no such file; or why it cannot be read.
type Content = Result<Option<Arc<SourceFile>>>;

#[derive(Clone)]
struct Seen<T> {
    stamp: Option<Stamp>,
    found: T,
}

pub struct Sources {
    store: Arc<dyn Store>,
    /// Folders that another store stands in for. The last that fits wins.
    mounts: Vec<(PathBuf, Arc<dyn Store>)>,
    boundary: Option<Boundary>,
    buffers: FxHashMap<FileId, Arc<SourceFile>>,
    files: RwLock<FxHashMap<FileId, Seen<Content>>>,
    /// Paths that were only asked to be files, as the sources of states are.
    probes: RwLock<FxHashMap<FileId, bool>>,
    folders: RwLock<FxHashMap<FileId, Seen<Arc<[Entry]>>>>,
    real_folders: RwLock<FxHashMap<PathBuf, PathBuf>>,
    revisits: Mutex<Revisits>,
}

/// A few links can give a folder millions of names, each of which a walk of the tree would list.
#[derive(Default)]
struct Revisits {
    listed: FxHashSet<PathBuf>,
    count: usize,
    /// The folder at which the count passed its limit.
    stopped_at: Option<FileId>,
}

/// What is no longer as a snapshot saw it.
#[derive(Clone, Debug, Default)]
pub struct Changes {
    /// Files that were edited, made or deleted.
    pub files: FxHashSet<FileId>,
    /// Folders that list other names now.
    pub folders: FxHashSet<FileId>,
}

impl Changes {
    pub fn is_empty(&self) -> bool {
        self.files.is_empty() && self.folders.is_empty()
    }
}

impl Default for Sources {
    fn default() -> Self {
        Self::new(Arc::new(Disk), vec![], None)
    }
}

impl Sources {
    pub fn new(
        store: Arc<dyn Store>,
        mounts: Vec<(PathBuf, Arc<dyn Store>)>,
        boundary: Option<Boundary>,
    ) -> Self {
        Self {
            store,
            mounts,
            boundary,
            buffers: FxHashMap::default(),
            files: RwLock::default(),
            probes: RwLock::default(),
            folders: RwLock::default(),
            real_folders: RwLock::default(),
            revisits: Mutex::default(),
        }
    }

    pub fn read(&self, file: FileId) -> Content {
        if let Some(buffer) = self.buffers.get(&file) {
            return Ok(Some(buffer.clone()));
        }
        if let Some(seen) = self.files.read().get(&file) {
            return seen.found.clone();
        }
        let seen = self.load(file);
        self.files.write().entry(file).or_insert(seen).found.clone()
    }

    /// The content of a file that [`Sources::read`] has found not to be text.
    pub(crate) fn read_bytes(&self, file: FileId) -> Option<Vec<u8>> {
        self.store_of(file.path()).read(file.path()).ok().filter(|_| self.in_bounds(file.path()))
    }

    /// Whether a file is there, without reading it.
    pub fn exists(&self, file: FileId) -> bool {
        if self.buffers.contains_key(&file) {
            return true;
        }
        if let Some(exists) = self.probes.read().get(&file) {
            return *exists;
        }
        let exists = self.is_file(file.path());
        *self.probes.write().entry(file).or_insert(exists)
    }

    /// What a folder holds, by name. It is empty if the folder is absent or out of bounds.
    pub fn list(&self, folder: FileId) -> Arc<[Entry]> {
        if let Some(seen) = self.folders.read().get(&folder) {
            return seen.found.clone();
        }
        let seen = self.load_folder(folder.path());
        if !self.may_visit(folder, seen.found.len()) {
            return Arc::default();
        }
        self.folders.write().entry(folder).or_insert(seen).found.clone()
    }

    /// Why some folders were listed as empty, if any were.
    pub(crate) fn listing_problem(&self) -> Option<Box<Problem>> {
        let folder = self.revisits.lock().stopped_at?;
        Some(
            limits::exceeded(limits::LINKED_FOLDERS, "folders that links lead to again")
                .at(folder.start()),
        )
    }

    /// The git revision that these files are from, if not from the disk.
    pub(crate) fn past(&self) -> Option<&GitOverlay> {
        self.store.as_past()
    }

    /// The path without symbolic links.
    pub(crate) fn resolve(&self, path: &Path) -> Option<PathBuf> {
        self.store_of(path).resolve(path).ok()
    }

    /// What a symbolic link on the disk says.
    pub(crate) fn link_target(&self, link: FileId) -> Option<String> {
        Some(link.path().read_link().ok()?.to_string_lossy().into())
    }

    /// The file itself, unless a mounted store only lends it a name.
    pub fn original(&self, file: FileId) -> FileId {
        self.store_of(file.path()).original(file.path()).map_or(file, FileId::of)
    }

    /// The files whose content has been asked for.
    pub(crate) fn files_read(&self) -> Vec<FileId> {
        self.files.read().keys().copied().collect()
    }

    /// Every path that has been read, looked for or listed, and whether it was as a folder.
    pub(crate) fn paths_seen(&self) -> Vec<(FileId, bool)> {
        let (files, probes, folders) = (self.files.read(), self.probes.read(), self.folders.read());
        let files = files.keys().chain(probes.keys()).map(|file| (*file, false));
        files.chain(folders.keys().map(|folder| (*folder, true))).collect()
    }

    /// Looks again at all that this snapshot has seen. `touched` files are compared by content,
    /// since two quick saves can leave the same stamp.
    pub fn changes(&self, touched: &[PathBuf]) -> Changes {
        let mut changes = self.changes_among(touched);
        let moved =
            |id: FileId, stamp: Option<Stamp>| self.store_of(id.path()).stamp(id.path()) != stamp;
        let (files, probes, folders) = (self.files.read(), self.probes.read(), self.folders.read());
        changes
            .files
            .extend(files.iter().filter(|(id, seen)| moved(**id, seen.stamp)).map(|(id, _)| *id));
        changes.files.extend(
            probes.iter().filter(|(id, was)| self.is_file(id.path()) != **was).map(|(id, _)| *id),
        );
        let relisted = folders
            .iter()
            .filter(|(id, seen)| moved(**id, seen.stamp) && self.lists_otherwise(**id, seen));
        changes.folders.extend(relisted.map(|(id, _)| *id));
        changes
    }

    /// Looks again at these paths and their folders only. It misses what is reached through a link
    /// or a moved folder.
    pub(crate) fn changes_among(&self, touched: &[PathBuf]) -> Changes {
        let mut changes = Changes::default();
        for path in touched {
            let (file, folder) = (FileId::of(path), FileId::of(path.parent().unwrap_or(path)));
            let edited = |seen: &Seen<Content>| !same_content(&seen.found, &self.load(file).found);
            if self.files.read().get(&file).is_some_and(edited)
                || self.probes.read().get(&file).is_some_and(|was| *was != self.is_file(path))
            {
                changes.files.insert(file);
            }
            if self
                .folders
                .read()
                .get(&folder)
                .is_some_and(|seen| self.lists_otherwise(folder, seen))
            {
                changes.folders.insert(folder);
            }
        }
        changes
    }

    /// A snapshot that has forgotten what changed, and shares the rest with this one.
    pub fn without(&self, changes: &Changes) -> Self {
        fn rest<T: Clone>(
            all: &RwLock<FxHashMap<FileId, T>>,
            gone: &FxHashSet<FileId>,
        ) -> RwLock<FxHashMap<FileId, T>> {
            let mut kept = all.read().clone();
            gone.iter().for_each(|id| drop(kept.remove(id)));
            RwLock::new(kept)
        }
        Self {
            store: self.store.clone(),
            mounts: self.mounts.clone(),
            boundary: self.boundary.clone(),
            buffers: self.buffers.clone(),
            files: rest(&self.files, &changes.files),
            probes: rest(&self.probes, &changes.files),
            folders: rest(&self.folders, &changes.folders),
            real_folders: RwLock::default(),
            revisits: Mutex::new(Revisits {
                stopped_at: self.revisits.lock().stopped_at.filter(|_| changes.folders.is_empty()),
                ..Revisits::default()
            }),
        }
    }

    /// Lets an editor's unsaved text stand in for a file, or with `None` goes back to the saved
    /// one.
    pub(crate) fn set_buffer(&mut self, file: FileId, text: Option<String>) {
        match text {
            Some(text) => self.buffers.insert(file, SourceFile::new(file, text)),
            None => self.buffers.remove(&file),
        };
    }

    fn store_of(&self, path: &Path) -> &dyn Store {
        let mounted = self.mounts.iter().rev().find(|(folder, _)| path.starts_with(folder));
        &**mounted.map_or(&self.store, |(_, store)| store)
    }

    fn is_file(&self, path: &Path) -> bool {
        if self.leads_out(path) {
            // The link counts as a file that may not be read, with nothing beneath it.
            return path.parent().is_some_and(|folder| !self.leads_out(folder));
        }
        self.store_of(path).is_file(path)
    }

    /// Whether a link in the checkout takes this path out of bounds, even if to nothing.
    pub(crate) fn leads_out(&self, path: &Path) -> bool {
        let Some(bounds) = &self.boundary else { return false };
        let known = self.real_folders.read().get(path).cloned();
        if known.or_else(|| self.resolve_by_folder(path)).is_some_and(|real| real == path) {
            return false;
        }
        let original = self.store_of(path).original(path);
        bounds.is_left_by(original.as_deref().unwrap_or(path), |link| match self.past() {
            Some(past) => past.link_target(link),
            None => link.read_link().ok(),
        })
    }

    fn in_bounds(&self, path: &Path) -> bool {
        let Some(bounds) = &self.boundary else { return true };
        !self.leads_out(path)
            && self.resolve_by_folder(path).is_none_or(|real| bounds.allows(path, &real))
    }

    /// Like `resolve`, asking about each folder only once in this snapshot.
    fn resolve_by_folder(&self, path: &Path) -> Option<PathBuf> {
        match (path.file_name(), self.store_of(path).may_be_link(path)) {
            (Some(_), false) => self.resolve_as_no_link(path),
            _ => self.resolve(path),
        }
    }

    /// Where a path leads if its last part is no link.
    fn resolve_as_no_link(&self, path: &Path) -> Option<PathBuf> {
        let folder = path.parent()?;
        let known = self.real_folders.read().get(folder).cloned();
        let real = known.or_else(|| {
            let real = self.resolve_by_folder(folder)?;
            self.real_folders.write().insert(folder.into(), real.clone());
            Some(real)
        });
        Some(real?.join(path.file_name()?))
    }

    fn may_visit(&self, folder: FileId, entries: usize) -> bool {
        let Some(real) = self.resolve_by_folder(folder.path()).filter(|real| real != folder.path())
        else {
            return true;
        };
        let mut revisits = self.revisits.lock();
        if revisits.listed.insert(real) {
            return true;
        }
        revisits.count += 1 + entries / 10;
        if revisits.count > limits::LINKED_FOLDERS {
            revisits.stopped_at.get_or_insert(folder);
        }
        revisits.stopped_at.is_none()
    }

    /// The files that an editor keeps beside an open one do not count: opening a file is no save.
    fn lists_otherwise(&self, folder: FileId, seen: &Seen<Arc<[Entry]>>) -> bool {
        let counts = |entry: &&Entry| {
            let is_swap = [".swp", ".swo", ".swx", "~"].iter().any(|end| entry.name.ends_with(end));
            !is_swap && !entry.name.starts_with(".#") && !entry.name.starts_with('#')
        };
        let now = self.load_folder(folder.path()).found;
        now.iter().filter(counts).ne(seen.found.iter().filter(counts))
    }

    fn load_folder(&self, path: &Path) -> Seen<Arc<[Entry]>> {
        let store = self.store_of(path);
        let stamp = store.stamp(path);
        let mut entries =
            if self.in_bounds(path) { store.list(path).unwrap_or_default() } else { vec![] };
        for link in entries.iter_mut().filter(|entry| entry.is_link) {
            link.is_folder &= !self.leads_out(&path.join(&link.name));
        }
        for unsaved in self.buffers.keys().filter_map(|file| file.path().strip_prefix(path).ok()) {
            let mut names = unsaved.iter().map(|name| name.to_string_lossy());
            if let Some(name) =
                names.next().filter(|name| entries.iter().all(|entry| entry.name != *name))
            {
                entries.push(Entry {
                    name: name.into(),
                    is_folder: names.next().is_some(),
                    is_link: false,
                });
            }
        }
        entries.sort_unstable();
        Seen { stamp, found: entries.into() }
    }

    fn load(&self, file: FileId) -> Seen<Content> {
        let (path, store) = (file.path(), self.store_of(file.path()));
        if path.parent().is_some_and(|folder| self.leads_out(folder)) {
            return Seen { stamp: store.stamp(path), found: Ok(None) };
        }
        let is_allowed = self.refuse_outsider(path, || self.resolve_as_no_link(path)).is_ok();
        // The stamp comes first: a save between the two then shows as a change.
        let (stamp, bytes) = match is_allowed.then(|| store.read_ordinary(path)).flatten() {
            Some((stamp, bytes)) => (Some(stamp), Ok(Some(bytes))),
            None => (store.stamp(path), self.read_any(path)),
        };
        let found = bytes.and_then(|bytes| bytes.map(|bytes| decode(file, bytes)).transpose());
        Seen { stamp, found: found.map_err(|problem| problem.at(file.start())) }
    }

    fn read_any(&self, path: &Path) -> Result<Option<Vec<u8>>> {
        if self.leads_out(path) {
            return Err(outside());
        }
        self.refuse_outsider(path, || self.resolve_by_folder(path))?;
        match self.store_of(path).read(path) {
            Ok(bytes) => Ok(Some(bytes)),
            Err(error)
                if matches!(
                    error.kind(),
                    io::ErrorKind::NotFound | io::ErrorKind::NotADirectory
                ) =>
            {
                Ok(None)
            }
            Err(error) => {
                Err(Problem::error(Code::UnreadableFile, format!("cannot read this file: {error}")))
            }
        }
    }

    fn refuse_outsider(
        &self,
        path: &Path,
        resolve: impl FnOnce() -> Option<PathBuf>,
    ) -> Result<()> {
        let Some((bounds, real)) =
            self.boundary.as_ref().and_then(|bounds| Some((bounds, resolve()?)))
        else {
            return Ok(());
        };
        if !bounds.allows(path, &real) {
            return Err(outside());
        }
        bounds.refuse_git_data(&real)
    }
}

fn outside() -> Box<Problem> {
    Problem::error(Code::OutsideCheckout, "this file is outside the checkout, so it is not read")
        .with_help("name its folder with --file-root or --pillar-root, or run `saltscope trust`")
}

fn decode(file: FileId, bytes: Vec<u8>) -> Result<Arc<SourceFile>> {
    limits::check_file(bytes.len())?;
    let text = String::from_utf8(bytes).map_err(|error| {
        let good = String::from_utf8_lossy(&error.as_bytes()[..error.utf8_error().valid_up_to()]);
        let is_utf16 = matches!(error.as_bytes(), [0xff, 0xfe, ..] | [0xfe, 0xff, ..]);
        let help = if is_utf16 { "it is UTF-16: save it as UTF-8" } else { "save it as UTF-8" };
        let problem = Problem::error(Code::NotUtf8, "this file is not UTF-8 text");
        problem.with_help(help).at(file.start().after(&good))
    })?;
    Ok(SourceFile::new(file, text))
}

fn same_content(a: &Content, b: &Content) -> bool {
    match (a, b) {
        (Ok(a), Ok(b)) => a.as_ref().map(|file| &file.text) == b.as_ref().map(|file| &file.text),
        (Err(a), Err(b)) => a == b,
        _ => false,
    }
}
