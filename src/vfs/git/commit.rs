//! One commit of a git repository, posing as a folder.

use std::collections::BTreeMap;
use std::path::{Component, Path, PathBuf};
use std::sync::{Arc, LazyLock};
use std::{fmt, io};

use crate::base::Result;
use crate::base::limits::{self, FILE_BYTES};
use crate::vfs::{Entry, Repository, Stamp, Store};

/// The files of a commit, as if they were checked out at a folder. Links never lead out of the
/// commit.
pub struct Commit {
    folder: PathBuf,
    root: Node,
}

enum Node {
    Folder(BTreeMap<String, Node>),
    File(Blob),
    Link(Blob),
    /// A submodule, or a commit that may never be looked at.
    Deferred(LazyLock<Result<Box<Node>>, Load>),
}

type Load = Box<dyn FnOnce() -> Result<Box<Node>> + Send>;

pub(super) struct Blob {
    pub repository: Arc<Repository>,
    pub id: String,
    pub is_executable: bool,
}

/// Why an object cannot be read, in a partial clone.
#[derive(Debug)]
pub(super) struct Unfetched;

struct Submodule {
    parent: Arc<Repository>,
    parent_commit: String,
    path: String,
    commit: String,
}

impl Commit {
    /// `folder` is absolute, and need not exist.
    pub fn new(repository: &Arc<Repository>, revision: &str, folder: PathBuf) -> Result<Self> {
        Ok(Self { folder, root: Node::of_commit(repository, revision)? })
    }

    /// Like [`Commit::new`], but git is not asked until a file is needed.
    pub(crate) fn deferred(repository: Arc<Repository>, revision: String, folder: PathBuf) -> Self {
        Self { folder, root: Node::deferred(move || Node::of_commit(&repository, &revision)) }
    }

    /// The object of the file at `path`, and its path without links.
    pub(super) fn blob(&self, path: &Path) -> io::Result<(PathBuf, &Blob)> {
        let (real, Node::File(blob)) = self.find(path)? else {
            return Err(io::ErrorKind::NotFound.into());
        };
        Ok((real, blob))
    }

    /// The object that says where `path` leads, if it is a link.
    pub(super) fn link(&self, path: &Path) -> Option<&Blob> {
        let (_, folder) = self.find(path.parent()?).ok()?;
        match folder.children().ok()?.get(&*path.file_name()?.to_string_lossy())? {
            Node::Link(blob) => Some(blob),
            _ => None,
        }
    }

    /// The folder or file at `path`, and its path without links.
    fn find(&self, path: &Path) -> io::Result<(PathBuf, &Node)> {
        let mut rest =
            path.strip_prefix(&self.folder).map_err(|_| io::ErrorKind::NotFound)?.to_path_buf();
        let (mut real, mut above, mut node, mut links) =
            (self.folder.clone(), vec![], &self.root, 0);
        let leads_out = || io::Error::other("it is a link that leads out of the git revision");
        loop {
            let mut parts = rest.components();
            let Some(part) = parts.next() else { return Ok((real, node)) };
            let mut after = parts.as_path().to_path_buf();
            match part {
                Component::CurDir => {}
                Component::ParentDir => {
                    node = above.pop().ok_or_else(leads_out)?;
                    real.pop();
                }
                Component::Normal(name) => {
                    match node
                        .children()?
                        .get(&*name.to_string_lossy())
                        .ok_or(io::ErrorKind::NotFound)?
                    {
                        Node::Link(_) if links == limits::LINKS_IN_PATH => {
                            return Err(io::Error::other("too many links"));
                        }
                        Node::Link(blob) => {
                            links += 1;
                            after = Path::new(&*String::from_utf8_lossy(&blob.read(FILE_BYTES)?))
                                .join(after);
                        }
                        child => {
                            above.push(std::mem::replace(&mut node, child));
                            real.push(name);
                        }
                    }
                }
                Component::RootDir | Component::Prefix(_) => return Err(leads_out()),
            }
            rest = after;
        }
    }
}

/// What the text of a `.gitmodules` calls the submodule at a relative path.
pub fn submodule_name<'a>(gitmodules: &'a str, path: &Path) -> Option<&'a str> {
    let is_its_path = |line: &str| {
        line.split_once('=')
            .is_some_and(|(key, written)| key.trim() == "path" && path == written.trim())
    };
    gitmodules
        .split("[submodule \"")
        .find(|section| section.lines().any(is_its_path))?
        .split('"')
        .next()
}

impl Store for Commit {
    fn read_up_to(&self, path: &Path, most: usize) -> io::Result<Vec<u8>> {
        self.blob(path)?.1.read(most)
    }

    fn list(&self, folder: &Path) -> io::Result<Vec<Entry>> {
        let describe = |(name, node): (&String, &Node)| {
            let is_link = matches!(node, Node::Link(_));
            let leads_to_folder =
                || self.find(&folder.join(name)).is_ok_and(|(_, target)| target.is_folder());
            Entry {
                name: name.clone(),
                is_folder: node.is_folder() || is_link && leads_to_folder(),
                is_link,
            }
        };
        Ok(self.find(folder)?.1.children()?.iter().map(describe).collect())
    }

    fn stamp(&self, path: &Path) -> Option<Stamp> {
        // A commit never changes, so there is nothing to tell two moments apart.
        Some(Stamp {
            is_folder: self.find(path).ok()?.1.is_folder(),
            size: 0,
            modified: None,
            created: None,
        })
    }

    fn resolve(&self, path: &Path) -> io::Result<PathBuf> {
        Ok(self.find(path)?.0)
    }
}

impl Node {
    fn of_commit(repository: &Arc<Repository>, revision: &str) -> Result<Self> {
        let commit = repository.commit(revision)?;
        let mut root = Self::Folder(BTreeMap::new());
        for line in String::from_utf8_lossy(&repository.entries(&commit)?).split('\0') {
            let Some((facts, path)) = line.split_once('\t') else { continue };
            let id = facts.rsplit(' ').next().unwrap_or_default().to_string();
            let node = match facts.split(' ').next() {
                Some("040000") => Self::Folder(BTreeMap::new()),
                Some("120000") => {
                    Self::Link(Blob { repository: repository.clone(), id, is_executable: false })
                }
                Some("160000") => {
                    let (parent, parent_commit) = (repository.clone(), commit.clone());
                    let submodule =
                        Submodule { parent, parent_commit, path: path.into(), commit: id };
                    // One that was never cloned is as empty here as it is in the work tree.
                    Self::deferred(move || {
                        Ok(submodule.load().unwrap_or(Self::Folder(BTreeMap::new())))
                    })
                }
                mode => Self::File(Blob {
                    repository: repository.clone(),
                    id,
                    is_executable: mode == Some("100755"),
                }),
            };
            root.insert(path, node);
        }
        Ok(root)
    }

    fn deferred(load: impl FnOnce() -> Result<Self> + Send + 'static) -> Self {
        Self::Deferred(LazyLock::new(Box::new(|| load().map(Box::new))))
    }

    /// Folders are listed before what they hold. A name that git would refuse to check out is left
    /// out.
    fn insert(&mut self, path: &str, node: Self) {
        let Self::Folder(children) = self else { return };
        match path.split_once('/') {
            Some((folder, rest)) => {
                if let Some(child) = children.get_mut(folder) {
                    child.insert(rest, node);
                }
            }
            None if matches!(path, "" | "." | "..") => {}
            None => drop(children.insert(path.into(), node)),
        }
    }

    fn is_folder(&self) -> bool {
        matches!(self, Self::Folder(_) | Self::Deferred(_))
    }

    fn children(&self) -> io::Result<&BTreeMap<String, Self>> {
        match self {
            Self::Folder(children) => Ok(children),
            Self::Deferred(root) => {
                root.as_ref().map_err(|problem| io::Error::other(&*problem.message))?.children()
            }
            Self::File(_) | Self::Link(_) => Err(io::ErrorKind::NotADirectory.into()),
        }
    }
}

impl Blob {
    pub fn read(&self, most: usize) -> io::Result<Vec<u8>> {
        // Asked for an object that it may not fetch, git either says so or gives up.
        let found = self.repository.object(&self.id, most).ok().flatten();
        Ok(found.ok_or_else(|| io::Error::other(Unfetched))?.1)
    }
}

impl fmt::Display for Unfetched {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("this clone lacks its content, and nothing is fetched")
    }
}

impl std::error::Error for Unfetched {}

impl Submodule {
    fn load(&self) -> Option<Node> {
        let checked_out = self.parent.work_tree().map(|folder| folder.join(&self.path));
        // A commit can hold a folder that poses as a bare repository, but never one called `.git`.
        let checked_out = checked_out.filter(|folder| folder.join(".git").exists());
        let kept = self.name().map(|name| self.parent.git_dir().join("modules").join(name));
        let mut clones =
            checked_out.into_iter().chain(kept).filter_map(|folder| Repository::open(&folder));
        clones.find_map(|clone| Node::of_commit(&clone, &self.commit).ok())
    }

    /// The name under which git keeps its clone, also once it has left the work tree.
    fn name(&self) -> Option<PathBuf> {
        let (_, listed) = self
            .parent
            .object(&format!("{}:.gitmodules", self.parent_commit), FILE_BYTES)
            .ok()??;
        let name = PathBuf::from(submodule_name(
            &String::from_utf8_lossy(&listed),
            Path::new(&self.path),
        )?);
        name.components().all(|part| matches!(part, Component::Normal(_))).then_some(name)
    }
}

#[cfg(test)]
mod tests {
    use std::fs;
    use std::os::unix::fs::symlink;
    use std::process::Command;

    use super::*;

    fn git(folder: &Path, words: &str) {
        let settings =
            "-c user.name=Test -c user.email=test@example.org -c protocol.file.allow=always";
        let mut git = Command::new("git");
        git.env_clear().env("PATH", std::env::var_os("PATH").unwrap()).current_dir(folder);
        let output = git.args(settings.split(' ')).args(words.split(' ')).output().unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    }

    fn commit(folder: &Path, path: &str, text: &str) {
        fs::create_dir_all(folder.join(path).parent().unwrap()).unwrap();
        fs::write(folder.join(path), text).unwrap();
        ["init -q", "add -A", "commit -qm change"].iter().for_each(|words| git(folder, words));
    }

    fn at(folder: &Path, revision: &str) -> Result<Commit> {
        Commit::new(&Repository::open(folder).unwrap(), revision, "/then".into())
    }

    fn text(revision: &Commit, path: &str) -> std::result::Result<String, String> {
        let bytes =
            revision.read(&Path::new("/then").join(path)).map_err(|error| error.to_string())?;
        Ok(String::from_utf8(bytes).unwrap())
    }

    #[test]
    fn reads_an_old_commit_of_a_work_tree_and_of_a_bare_clone() {
        let scratch = tempfile::tempdir().unwrap();
        let (work, bare) = (scratch.path().join("work"), scratch.path().join("bare"));
        commit(&work, "salt/a b.sls", "old\n");
        commit(&work, "salt/a b.sls", "new\n");
        git(scratch.path(), "clone -q --bare work bare");
        for folder in [&work, &bare] {
            assert_eq!(text(&at(folder, "HEAD~1").unwrap(), "salt/a b.sls").unwrap(), "old\n");
        }
        for wrong in ["--output=x", "HEAD~9", ":salt/a b.sls", "HEAD\nHEAD", ""] {
            assert!(
                at(&work, wrong).err().unwrap().message.contains("is not a revision"),
                "{wrong}"
            );
        }
    }

    #[test]
    fn links_stay_inside_the_commit() {
        let scratch = tempfile::tempdir().unwrap();
        let (work, outside) = (scratch.path().join("work"), scratch.path().join("outside"));
        fs::create_dir_all(work.join("b")).unwrap();
        fs::write(&outside, "private").unwrap();
        for (link, target) in [("b/up", "../a"), ("out", "../outside"), ("loop", "loop")] {
            symlink(target, work.join(link)).unwrap();
        }
        symlink(&outside, work.join("absolute")).unwrap();
        commit(&work, "a/x", "x");
        let head = at(&work, "HEAD").unwrap();
        assert_eq!(text(&head, "b/up/x").unwrap(), "x");
        assert_eq!(head.resolve(Path::new("/then/b/up/x")).unwrap(), Path::new("/then/a/x"));
        assert_eq!(
            head.list(Path::new("/then/b")).unwrap(),
            [Entry { name: "up".into(), is_folder: true, is_link: true }]
        );
        assert!(text(&head, "out").unwrap_err().contains("leads out"));
        assert!(text(&head, "absolute").unwrap_err().contains("leads out"));
        assert!(text(&head, "loop").unwrap_err().contains("too many links"));
    }

    #[test]
    fn a_submodule_is_read_at_its_recorded_commit_even_once_removed() {
        let scratch = tempfile::tempdir().unwrap();
        let (work, formula) = (scratch.path().join("work"), scratch.path().join("formula"));
        commit(&formula, "init.sls", "recorded");
        commit(&work, "top.sls", "");
        git(&work, "submodule -q add --name other ../formula vendor/formula");
        git(&work, "commit -qm add");
        commit(&work.join("vendor/formula"), "init.sls", "later");
        assert_eq!(
            text(&at(&work, "HEAD").unwrap(), "vendor/formula/init.sls").unwrap(),
            "recorded"
        );
        fs::remove_dir_all(work.join("vendor")).unwrap();
        assert_eq!(
            text(&at(&work, "HEAD").unwrap(), "vendor/formula/init.sls").unwrap(),
            "recorded"
        );
    }

    #[test]
    fn a_partial_clone_fetches_nothing_and_its_configuration_runs_nothing() {
        let scratch = tempfile::tempdir().unwrap();
        let (work, clone, ran) =
            (scratch.path().join("work"), scratch.path().join("clone"), scratch.path().join("ran"));
        commit(&work, "a.sls", "a");
        git(&work, "config uploadpack.allowFilter true");
        git(
            scratch.path(),
            &format!("clone -q --no-checkout --filter=blob:none file://{} clone", work.display()),
        );
        let touch = format!("touch {}", ran.display());
        let config = fs::read_to_string(clone.join(".git/config")).unwrap();
        let hostile =
            format!("[core]\nfsmonitor = {touch}\n[remote \"origin\"]\nuploadpack = {touch}\n");
        fs::write(clone.join(".git/config"), config + &hostile).unwrap();
        assert!(text(&at(&clone, "HEAD").unwrap(), "a.sls").is_err());
        assert!(!ran.exists());
    }
}
