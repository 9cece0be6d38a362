//! The disk as it was at a git revision: each repository shows a commit, and what git does not keep
//! stays as it is.

use std::collections::BTreeSet;
use std::io;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use parking_lot::Mutex;
use rustc_hash::FxHashSet;

use super::commit::{Blob, Unfetched};
use crate::base::Result;
use crate::base::limits::{FILE_BYTES, LINKS_IN_PATH};
use crate::vfs::{Commit, Content, Disk, Entry, Repository, Stamp, Store, normalize};

#[derive(Default)]
pub struct GitOverlay {
    /// By work tree. Of two that hold a path, the later is the inner.
    revisions: Vec<(PathBuf, Commit)>,
    /// Each repository with the name of its revision, and the commit that this name stood for.
    commits: Vec<(Arc<Repository>, String, String)>,
    /// Files and folders that come from the disk wherever a commit lacks them.
    kept: BTreeSet<PathBuf>,
    /// The files that were asked for, and whose content a partial clone lacks.
    unfetched: Mutex<BTreeSet<PathBuf>>,
}

/// A file or link that is not as it was. It may be absent on one side.
pub struct Edited {
    /// Only its last part can be a link.
    pub path: PathBuf,
    pub content: Content,
    /// Whether it is executable now, if that has changed.
    pub is_executable: Option<bool>,
    /// Where it led and where it leads, on each side on which it is a link.
    pub links: [Option<PathBuf>; 2],
}

impl GitOverlay {
    /// Shows the commit that `name` stands for in place of a work tree, apart from the files that
    /// git ignores. Add outer ones first.
    pub fn add(
        &mut self,
        repository: &Arc<Repository>,
        name: &str,
        commit: &str,
        folder: &Path,
    ) -> Result<()> {
        self.revisions.push((folder.into(), Commit::new(repository, commit, folder.into())?));
        self.commits.push((repository.clone(), name.into(), commit.into()));
        // The work tree itself is kept so that a repository around it lists it.
        self.kept.extend(
            repository.ignored()?.iter().map(|path| folder.join(path)).chain([folder.into()]),
        );
        Ok(())
    }

    /// Whether the name of a revision has come to stand for another commit, as `HEAD` does with
    /// each new one.
    pub(crate) fn has_moved(&self) -> bool {
        self.commits
            .iter()
            .any(|(repository, name, commit)| repository.commit(name).as_ref() != Ok(commit))
    }

    pub(crate) fn work_trees(&self) -> impl Iterator<Item = &Path> {
        self.revisions.iter().map(|(folder, _)| folder.as_path())
    }

    /// The first file whose content was needed, and is not in this clone.
    pub(crate) fn unfetched(&self) -> Option<PathBuf> {
        self.unfetched.lock().first().cloned()
    }

    /// How the file that was at `then` stands to the one that is at `now`, whatever their size.
    pub fn compare(&self, then: &Path, now: &Path) -> Content {
        match (self.blob(then), Disk.resolve(now)) {
            (Some((_, blob)), Ok(now)) => {
                blob.repository.files().compare(blob, &now).unwrap_or(Content::Differs)
            }
            (None, _) if then == now && self.is_file(then) == Disk.is_file(now) => Content::Same,
            _ => Content::Differs,
        }
    }

    /// The same, where `now` is a path of a later revision if one is given.
    pub(crate) fn compare_to(&self, then: &Path, later: Option<&Self>, now: &Path) -> Content {
        let Some(later) = later else { return self.compare(then, now) };
        let blobs = [self.blob(then), later.blob(now)];
        match &blobs {
            [Some((_, old)), Some((_, new))] if old.id == new.id => Content::Same,
            [None, None] if then == now && self.is_file(then) == later.is_file(now) => {
                Content::Same
            }
            // What a revision lacks may have been taken from the disk.
            [Some(_), None] if later.is_file(now) => self.compare(then, now),
            [None, Some(_)] if self.is_file(then) => later.compare(now, then),
            _ => {
                let filter = |(path, blob): &(PathBuf, &Blob)| {
                    let filter =
                        blob.repository.files().checked_out(blob, path, FILE_BYTES).ok()?.err()?;
                    Some(Content::Filtered(filter.into()))
                };
                blobs.iter().flatten().find_map(filter).unwrap_or(Content::Differs)
            }
        }
    }

    /// All that is edited in and beneath some folders, and in those that their links lead to: on
    /// the disk, or at a `later` revision.
    pub(crate) fn edited_under(&self, folders: &[PathBuf], later: Option<&Self>) -> Vec<Edited> {
        let now = later.map_or(&Disk as &dyn Store, |later| later);
        let real = |path: &Path| [self.resolve(path), now.resolve(path)].into_iter().flatten();
        let mut waiting: Vec<_> = folders.iter().flat_map(|folder| real(folder)).collect();
        let inner =
            self.work_trees().filter(|top| waiting.iter().any(|folder| top.starts_with(folder)));
        waiting.extend(inner.map(PathBuf::from).collect::<Vec<_>>());
        let (mut visited, mut edited) = (FxHashSet::default(), vec![]);
        while let Some(path) = waiting.pop() {
            let is_tracked = |side: &Self| side.is_tracked(&path);
            if !(is_tracked(self) || later.is_some_and(is_tracked)) || !visited.insert(path.clone())
            {
                continue;
            }
            let links = [
                self.link(&path),
                later.map_or_else(|| path.read_link().ok(), |later| later.link(&path)),
            ];
            if links != [None, None] {
                waiting.extend(real(&path));
                if links[0] != links[1] {
                    edited.push(Edited {
                        path,
                        content: Content::Same,
                        is_executable: None,
                        links,
                    });
                }
                continue;
            }
            let entries = [self.list(&path), now.list(&path)].into_iter().flatten().flatten();
            waiting.extend(
                entries.filter(|entry| entry.name != ".git").map(|entry| path.join(entry.name)),
            );
            let (content, is_executable) =
                (self.compare_to(&path, later, &path), self.new_mode(&path, later));
            if content != Content::Same || is_executable.is_some() {
                edited.push(Edited { path, content, is_executable, links });
            }
        }
        edited.sort_by(|one, other| one.path.cmp(&other.path));
        edited
    }

    /// False for what is the same on both sides by definition.
    fn is_tracked(&self, path: &Path) -> bool {
        let Some((top, revision)) = self.revision_of(path) else { return false };
        !self.is_kept(path, top) || revision.stamp(path).is_some() || revision.link(path).is_some()
    }

    fn is_kept(&self, path: &Path, top: &Path) -> bool {
        path.ancestors().take_while(|above| *above != top).any(|above| self.kept.contains(above))
    }

    /// What a link says, whether a commit has it or the disk.
    pub(crate) fn link_target(&self, path: &Path) -> Option<PathBuf> {
        if self.is_tracked(path) { self.link(path) } else { path.read_link().ok() }
    }

    /// Where a path leads at this revision, if it is a link.
    fn link(&self, path: &Path) -> Option<PathBuf> {
        let blob = self.revision_of(path)?.1.link(path)?;
        let bytes = self.noting(path, blob.read(FILE_BYTES)).unwrap_or_default();
        Some(PathBuf::from(&*String::from_utf8_lossy(&bytes)))
    }

    fn new_mode(&self, path: &Path, later: Option<&Self>) -> Option<bool> {
        let (_, blob) = self.blob(path)?;
        if let Some(later) = later {
            let is_executable = later.blob(path)?.1.is_executable;
            return (is_executable != blob.is_executable).then_some(is_executable);
        }
        let is_executable = path.metadata().ok()?.permissions().mode() & 0o100 != 0;
        (is_executable != blob.is_executable && blob.repository.files().has_modes)
            .then_some(is_executable)
    }

    /// The object that stands for a file, if a commit has it, and its path without links.
    fn blob(&self, path: &Path) -> Option<(PathBuf, &Blob)> {
        let (_, path) = self.route(path);
        self.revision_of(&path)?.1.blob(&path).ok()
    }

    /// Passes on the result of a read, and remembers if it failed for want of an object.
    fn noting<T>(&self, path: &Path, read: io::Result<T>) -> io::Result<T> {
        if read
            .as_ref()
            .is_err_and(|error| error.get_ref().is_some_and(|cause| cause.is::<Unfetched>()))
        {
            self.unfetched.lock().insert(path.into());
        }
        read
    }

    fn read_blob(&self, blob: &Blob, real: &Path, most: usize) -> io::Result<Vec<u8>> {
        let files = blob.repository.files();
        // Most files are as they were, and the disk is far quicker than git.
        if files.compare(blob, real)? == Content::Same {
            return Disk.read_up_to(real, most);
        }
        // What only a filter could give is taken as it is now, and is listed among what is edited.
        files
            .checked_out(blob, real, most)?
            .or_else(|_| Disk.read_up_to(real, most).or_else(|_| blob.read(most)))
    }

    /// Takes a file or folder from the disk if no commit has it.
    pub fn keep(&mut self, path: &Path) {
        if self.stamp(path).is_none() {
            self.kept.insert(path.into());
        }
    }

    /// The work tree and the commit that stand for a path.
    pub(crate) fn revision_of(&self, path: &Path) -> Option<(&Path, &Commit)> {
        let (folder, revision) =
            self.revisions.iter().rfind(|(folder, _)| path.starts_with(folder))?;
        Some((folder, revision))
    }

    /// Who answers for a path, and under which name.
    fn route(&self, path: &Path) -> (&dyn Store, PathBuf) {
        self.route_within(path, LINKS_IN_PATH)
    }

    /// The same, by way of at most so many links out of a commit.
    fn route_within(&self, path: &Path, links: usize) -> (&dyn Store, PathBuf) {
        if let Some((top, revision)) = self.revision_of(path) {
            let is_elsewhere = |error: io::Error| match error.kind() {
                io::ErrorKind::NotFound => self.is_kept(path, top),
                kind => kind != io::ErrorKind::NotADirectory,
            };
            if links == 0 || !self.noting(path, revision.resolve(path)).is_err_and(is_elsewhere) {
                return (revision, path.into());
            }
            // The disk may have something else in the place of the link by now.
            let behind = |link: &Path| {
                let (target, folder) = (self.link(link)?, revision.resolve(link.parent()?).ok()?);
                Some(normalize(&folder.join(target).join(path.strip_prefix(link).ok()?)))
            };
            if let Some(behind) = path.ancestors().find_map(behind) {
                return self.route_within(&behind, links - 1);
            }
        }
        let through_links =
            |above: &Path| Some(Disk.resolve(above).ok()?.join(path.strip_prefix(above).ok()?));
        match path
            .ancestors()
            .find_map(through_links)
            .map(|real| real.components().collect::<PathBuf>())
        {
            Some(real) if real != path => self.route_within(&real, links),
            _ => (&Disk, path.into()),
        }
    }
}

impl Store for GitOverlay {
    fn read_up_to(&self, path: &Path, most: usize) -> io::Result<Vec<u8>> {
        if let Some((real, blob)) = self.blob(path) {
            return self.noting(&real, self.read_blob(blob, &real, most));
        }
        let (store, path) = self.route(path);
        store.read_up_to(&path, most)
    }

    fn as_past(&self) -> Option<&GitOverlay> {
        Some(self)
    }

    fn list(&self, folder: &Path) -> io::Result<Vec<Entry>> {
        let (store, folder) = self.route(folder);
        let mut entries = store.list(&folder)?;
        for link in entries.iter_mut().filter(|entry| entry.is_link) {
            link.is_folder = self.is_folder(&folder.join(&link.name));
        }
        for entry in Disk.list(&folder).unwrap_or_default() {
            if self.kept.contains(&folder.join(&entry.name))
                && entries.iter().all(|known| known.name != entry.name)
            {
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
