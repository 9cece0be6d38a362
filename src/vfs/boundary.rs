//! What an untrusted checkout may make us read.

use std::path::{Component, Path, PathBuf};

use crate::base::{Code, Problem, Result, limits};

/// All its paths are absolute and free of symbolic links.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Boundary {
    pub checkout: PathBuf,
    /// Folders outside the checkout that the user named, or the host's own Salt configuration did.
    pub chosen: Vec<PathBuf>,
}

impl Boundary {
    /// Whether `path`, which really is `resolved`, may be read.
    pub(crate) fn allows(&self, path: &Path, resolved: &Path) -> bool {
        let is_chosen = |path: &Path| self.chosen.iter().any(|folder| path.starts_with(folder));
        // A link in a folder that the user chose is the user's own; one in the checkout is a
        // stranger's.
        resolved.starts_with(&self.checkout)
            || is_chosen(resolved)
            || is_chosen(path) && !path.starts_with(&self.checkout)
    }

    /// Whether a path in the checkout leads out of bounds, given what each link says. The answer is
    /// the same whether or not anything is there, or else it would tell a stranger just that.
    pub(super) fn is_left_by(
        &self,
        path: &Path,
        target_of: impl Fn(&Path) -> Option<PathBuf>,
    ) -> bool {
        let Ok(rest) = path.strip_prefix(&self.checkout) else { return false };
        let (mut real, mut rest, mut links) = (self.checkout.clone(), rest.to_path_buf(), 0);
        loop {
            let mut parts = rest.components();
            let Some(part) = parts.next() else { return !self.allows(path, &real) };
            // Only a folder that exists can be left by `..`.
            if part == Component::ParentDir
                && !self.allows(path, &real)
                && !self.checkout.starts_with(&real)
            {
                return true;
            }
            let next = normalize(&real.join(part));
            rest = match target_of(&next).filter(|_| links < limits::LINKS_IN_PATH) {
                Some(target) => {
                    links += 1;
                    target.join(parts.as_path())
                }
                None => {
                    real = next;
                    parts.as_path().into()
                }
            };
        }
    }

    /// What lies in `.git` is the user's, not the checkout's: a CI job keeps its token there.
    pub(crate) fn refuse_git_data(&self, resolved: &Path) -> Result<()> {
        let is_in_git = |inner: &Path| inner.iter().any(|part| part.eq_ignore_ascii_case(".git"));
        // A revision's files only have their names there.
        if resolved.strip_prefix(&self.checkout).is_ok_and(is_in_git) && resolved.is_file() {
            let message =
                "this is one of git's own files, which can hold credentials, so it is not read";
            return Err(Problem::error(Code::OutsideCheckout, message)
                .with_help("`saltscope trust` allows it"));
        }
        Ok(())
    }
}

/// Removes `.` and `..` without asking the disk, as Python's `normpath` does.
pub fn normalize(path: &Path) -> PathBuf {
    let mut clean = PathBuf::new();
    for part in path.components() {
        match (part, clean.components().next_back()) {
            (Component::CurDir, _) | (Component::ParentDir, Some(Component::RootDir)) => {}
            (Component::ParentDir, Some(Component::Normal(_))) => drop(clean.pop()),
            _ => clean.push(part),
        }
    }
    clean
}

/// The way from the folder `base` to `path`. Both are absolute and normalized.
pub fn relative(path: &Path, base: &Path) -> PathBuf {
    let shared = path.iter().zip(base).take_while(|(a, b)| a == b).count();
    let up = base.iter().skip(shared).map(|_| "..".as_ref());
    let way: PathBuf = up.chain(path.iter().skip(shared)).collect();
    if way.as_os_str().is_empty() { ".".into() } else { way }
}
