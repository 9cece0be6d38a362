//! `file_roots` and `pillar_roots`: folders laid over each other, in which the first to have a path hides the rest.

use std::collections::BTreeSet;
use std::hash::{Hash, Hasher};
use std::path::{Component, Path, PathBuf};

use indexmap::IndexMap;
use smol_str::{SmolStr, format_smolstr};

use super::Side;
use super::options::names_in;
use crate::source::{FileId, Sources, normalize};
use crate::value::regex::{self, Flags};
use crate::value::{Value, fingerprinter, glob};

/// Each environment's folders, which are absolute.
pub type Environments = IndexMap<String, Vec<PathBuf>>;

/// Stands for any environment that is not listed, in a name and in its folders.
const ANY_ENV: &str = "__env__";

#[derive(Debug)]
pub struct Roots {
    pub side: Side,
    pub environments: Environments,
    /// Equal for equal roots, so that caches can tell them apart.
    pub id: u64,
    ignored_globs: Vec<String>,
    ignored_regexes: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Found {
    pub file: FileId,
    /// Its path from the root.
    pub name: SmolStr,
}

/// All that one environment holds. Each list is sorted.
#[derive(Debug, Default)]
pub struct Listing {
    pub files: Vec<SmolStr>,
    pub folders: Vec<SmolStr>,
    /// The name of each SLS, with dots.
    pub states: Vec<SmolStr>,
}

impl Listing {
    pub fn has_folder(&self, name: &str) -> bool {
        self.folders.binary_search_by(|listed| listed.as_str().cmp(name)).is_ok()
    }
}

impl Found {
    pub fn is_init(&self) -> bool {
        self.name.ends_with("/init.sls")
    }
}

impl Roots {
    pub fn new(side: Side, environments: Environments, master: &Value) -> Self {
        let mut hasher = fingerprinter();
        (side, environments.as_slice()).hash(&mut hasher);
        let (ignored_globs, ignored_regexes) =
            (names_in(master.get("file_ignore_glob")), names_in(master.get("file_ignore_regex")));
        Self { side, environments, id: hasher.finish(), ignored_globs, ignored_regexes }
    }

    pub fn serves(&self, env: &str) -> bool {
        self.environments.contains_key(env) || self.environments.contains_key(ANY_ENV)
    }

    /// `base`, then the others as configured.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        std::iter::once("base").chain(self.environments.keys().map(String::as_str).filter(|env| *env != "base"))
    }

    pub fn folders(&self, env: &str) -> Vec<PathBuf> {
        if let Some(folders) = self.environments.get(env) {
            return folders.clone();
        }
        // An environment's name can come from the tree, and must not lead out of the root.
        let templates = self.environments.get(ANY_ENV).filter(|_| stays_inside(env).is_some());
        templates.into_iter().flatten().map(|folder| folder.to_string_lossy().replace(ANY_ENV, env).into()).collect()
    }

    /// Where a relative path could be, in the order in which Salt looks.
    pub fn candidates(&self, env: &str, name: &str) -> Vec<FileId> {
        let Some(relative) = stays_inside(name).filter(|_| !self.refuses(name)) else { return vec![] };
        let paths = self.folders(env).into_iter().map(|folder| folder.join(&relative));
        // Only the file server looks at what is ignored; a pillar file can still be named.
        paths
            .filter(|path| self.side == Side::Master || !self.ignores(&path.to_string_lossy()))
            .map(FileId::of)
            .collect()
    }

    /// The file server takes no path that goes up, even where it stays in the root.
    pub fn refuses(&self, name: &str) -> bool {
        self.side == Side::Minion && name.contains("../")
    }

    /// Every file that an SLS name could mean. The first hides the others.
    pub fn all_sls(&self, sources: &Sources, env: &str, sls: &str) -> impl Iterator<Item = Found> {
        let path = sls.replace('.', "/");
        let names = [format_smolstr!("{path}.sls"), format_smolstr!("{path}/init.sls")];
        let found = move |name: SmolStr| {
            self.candidates(env, &name).into_iter().map(move |file| Found { file, name: name.clone() })
        };
        names.into_iter().flat_map(found).filter(|found| sources.exists(found.file))
    }

    /// The environment and relative path of a file, for each root that it lies in.
    pub fn names_of(&self, file: FileId) -> impl Iterator<Item = (&str, &'static Path)> {
        let roots = self.environments.iter().flat_map(|(env, folders)| folders.iter().map(move |folder| (env, folder)));
        roots.filter_map(move |(env, folder)| Some((env.as_str(), file.path().strip_prefix(folder).ok()?)))
    }

    pub fn list(&self, sources: &Sources, env: &str) -> Listing {
        let mut walk = Walk { roots: self, sources, files: BTreeSet::new(), folders: BTreeSet::new(), linked: vec![] };
        for folder in self.folders(env) {
            walk.linked = sources.resolve(&folder).into_iter().collect();
            walk.visit(&folder, "");
        }
        let states: BTreeSet<_> = walk.files.iter().filter_map(|name| sls_name(name)).collect();
        Listing {
            files: Vec::from_iter(walk.files),
            folders: Vec::from_iter(walk.folders),
            states: Vec::from_iter(states),
        }
    }

    pub fn to_value(&self) -> Value {
        let folders =
            |folders: &[PathBuf]| Value::list(folders.iter().map(|folder| folder.to_string_lossy().into_owned()));
        Value::map(self.environments.iter().map(|(env, list)| (env.as_str(), folders(list))))
    }

    fn ignores(&self, path: &str) -> bool {
        self.ignored_globs.iter().any(|pattern| glob::matches(pattern, path))
            || self.ignored_regexes.iter().any(|pattern| {
                regex::compile(pattern, Flags::empty()).and_then(|regex| regex.is_match(path)).unwrap_or(false)
            })
    }
}

/// The SLS that a relative path is listed as.
pub fn sls_name(path: &str) -> Option<SmolStr> {
    let stem = path.strip_suffix("/init.sls").or_else(|| path.strip_suffix(".sls"))?;
    Some(stem.replace('/', ".").into())
}

fn stays_inside(name: &str) -> Option<PathBuf> {
    Some(normalize(Path::new(name))).filter(|path| matches!(path.components().next(), Some(Component::Normal(_))))
}

struct Walk<'a> {
    roots: &'a Roots,
    sources: &'a Sources,
    files: BTreeSet<SmolStr>,
    folders: BTreeSet<SmolStr>,
    /// Where the links on the way here really led, so that a loop of links is followed only once.
    linked: Vec<PathBuf>,
}

impl Walk<'_> {
    fn visit(&mut self, folder: &Path, prefix: &str) {
        for entry in self.sources.list(FileId::of(folder)).iter() {
            let name = format_smolstr!("{prefix}{}", entry.name);
            let is_ignored = match self.roots.side {
                Side::Minion => self.roots.ignores(&name),
                Side::Master => entry.is_folder && self.roots.ignores(&entry.name),
            };
            if !is_ignored {
                if entry.is_folder { &mut self.folders } else { &mut self.files }.insert(name.clone());
            }
            // Git's own files are served too, but no tree uses them, and they change with every command.
            if !entry.is_folder || entry.name == ".git" || is_ignored && self.roots.side == Side::Master {
                continue;
            }
            let (path, depth) = (folder.join(&entry.name), self.linked.len());
            if entry.is_link {
                match self.sources.resolve(&path) {
                    Some(real) if !self.linked.contains(&real) => self.linked.push(real),
                    _ => continue,
                }
            }
            self.visit(&path, &format!("{name}/"));
            self.linked.truncate(depth);
        }
    }
}
