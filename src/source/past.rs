//! The disk as it was at a git revision: each repository shows a commit, and what git does not keep stays as it is.

use std::collections::BTreeSet;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::{Disk, Entry, Repository, Result, Revision, Stamp, Store};

#[derive(Default)]
pub struct Past {
    /// By work tree. Of two that hold a path, the later is the inner.
    revisions: Vec<(PathBuf, Revision)>,
    /// Files and folders that come from the disk wherever a commit lacks them.
    kept: BTreeSet<PathBuf>,
}

impl Past {
    /// Shows a commit in place of a work tree, apart from the files that git ignores. Add outer ones first.
    pub fn add(&mut self, repository: &Arc<Repository>, commit: &str, folder: &Path) -> Result<()> {
        self.revisions.push((folder.into(), Revision::new(repository, commit, folder.into())?));
        // The work tree itself is kept so that a repository around it lists it.
        self.kept.extend(repository.ignored()?.iter().map(|path| folder.join(path)).chain([folder.into()]));
        Ok(())
    }

    /// Takes a file or folder from the disk if no commit has it.
    pub fn keep(&mut self, path: &Path) {
        if self.stamp(path).is_none() {
            self.kept.insert(path.into());
        }
    }

    /// The work tree and the commit that stand for a path.
    pub fn revision_of(&self, path: &Path) -> Option<(&Path, &Revision)> {
        let (folder, revision) = self.revisions.iter().rfind(|(folder, _)| path.starts_with(folder))?;
        Some((folder, revision))
    }

    /// Who answers for a path, and under which name. A link out of a commit is followed as it is on the disk.
    fn route(&self, path: &Path) -> (&dyn Store, PathBuf) {
        if let Some((top, revision)) = self.revision_of(path) {
            let is_kept = || path.ancestors().take_while(|above| *above != top).any(|above| self.kept.contains(above));
            let is_elsewhere = |error: io::Error| match error.kind() {
                io::ErrorKind::NotFound => is_kept(),
                kind => kind != io::ErrorKind::NotADirectory,
            };
            if !revision.resolve(path).is_err_and(is_elsewhere) {
                return (revision, path.into());
            }
        }
        let through_links = |above: &Path| Some(Disk.resolve(above).ok()?.join(path.strip_prefix(above).ok()?));
        match path.ancestors().find_map(through_links).map(|real| real.components().collect::<PathBuf>()) {
            Some(real) if real != path => self.route(&real),
            _ => (&Disk, path.into()),
        }
    }
}

impl Store for Past {
    fn read_up_to(&self, path: &Path, most: usize) -> io::Result<Vec<u8>> {
        let (store, path) = self.route(path);
        store.read_up_to(&path, most)
    }

    fn list(&self, folder: &Path) -> io::Result<Vec<Entry>> {
        let (store, folder) = self.route(folder);
        let mut entries = store.list(&folder)?;
        for link in entries.iter_mut().filter(|entry| entry.is_link) {
            link.is_folder = self.is_folder(&folder.join(&link.name));
        }
        for entry in Disk.list(&folder).unwrap_or_default() {
            if self.kept.contains(&folder.join(&entry.name)) && entries.iter().all(|known| known.name != entry.name) {
                entries.push(entry);
            }
        }
        Ok(entries)
    }

    fn stamp(&self, path: &Path) -> Option<Stamp> {
        let (store, path) = self.route(path);
        store.stamp(&path)
    }

    fn resolve(&self, path: &Path) -> io::Result<PathBuf> {
        let (store, path) = self.route(path);
        store.resolve(&path)
    }
}
