//! Top files for a tree that has none. They exist only in memory, in a folder called `(made up)`.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use indexmap::{IndexMap, IndexSet};

use super::roots::Tree;
use super::top_outline::Block;
use crate::base::Place;
use crate::vfs::{Entry, Stamp, Store};

const HEADER: &str = "# Made up by saltscope, since this tree has no top file.";

pub struct SyntheticTops {
    store: Arc<dyn Store>,
    pub folder: PathBuf,
    /// The name in its root of states at which a real folder is mounted.
    pub prefix: Option<String>,
    states: Blocks,
    pillar: Blocks,
    /// The minions that exist only to be given the state of the same name.
    minions: IndexSet<String>,
    /// The name of a pillar SLS, and the real file that it stands for.
    examples: Vec<(String, PathBuf)>,
    /// Where each target that was taken from another file is first written, and each name under it.
    written_at: IndexMap<(Tree, String, Option<String>), Place>,
}

/// The names for each target, beside its matcher.
type Blocks = IndexMap<String, (String, IndexSet<String>)>;

impl SyntheticTops {
    pub(super) fn new(store: Arc<dyn Store>, tree: &Path) -> Self {
        let (states, pillar) = (Blocks::new(), Blocks::new());
        Self {
            store,
            folder: tree.join("(made up)"),
            prefix: None,
            states,
            pillar,
            minions: IndexSet::new(),
            examples: vec![],
            written_at: IndexMap::new(),
        }
    }

    pub fn root(&self, tree: Tree) -> PathBuf {
        self.folder.join(if tree == Tree::States { "salt" } else { "pillar" })
    }

    /// A lone state goes to every minion. Several might clash, so each goes to a minion of its own
    /// name.
    pub(super) fn assign(&mut self, state: &str, example: Option<PathBuf>, is_alone: bool) {
        let target = if is_alone { "*" } else { state };
        if is_plain(state) && !self.states.contains_key(target) {
            self.states.entry(target.into()).or_default().1.insert(state.into());
            self.minions.insert(target.into());
            example.into_iter().for_each(|file| self.assign_example_to(target, file));
        }
    }

    pub(super) fn assign_example(&mut self, file: PathBuf) {
        self.assign_example_to("*", file);
    }

    fn assign_example_to(&mut self, target: &str, file: PathBuf) {
        let known = self.examples.iter().position(|(_, other)| *other == file);
        let index = known.unwrap_or(self.examples.len());
        let name = if index == 0 { "example".into() } else { format!("example{}", index + 1) };
        if known.is_none() {
            self.examples.push((name.clone(), file));
        }
        self.pillar.entry(target.into()).or_default().1.insert(name);
    }

    pub(super) fn assign_pillar(&mut self, names: Vec<String>) {
        let names = names.into_iter().filter(|name| is_plain(name));
        self.pillar.entry("*".into()).or_default().1.extend(names);
    }

    pub fn makes_up(&self, minion: &str) -> bool {
        self.minions.contains(minion)
    }

    pub(super) fn has_examples(&self) -> bool {
        !self.examples.is_empty()
    }

    /// Joins blocks of other files. Returns true if they assign anything.
    pub(super) fn assign_as_in(&mut self, tree: Tree, written: Vec<Block>) -> bool {
        let blocks = if tree == Tree::States { &mut self.states } else { &mut self.pillar };
        let mut assigns = false;
        for block in written {
            if block.target.contains(['{', '\'']) || !is_plain(&block.matcher) {
                continue;
            }
            let names = block.name_places.into_iter().map(|(name, place)| (Some(name), place));
            for (name, place) in names.chain([(None, block.place)]) {
                self.written_at.entry((tree, block.target.clone(), name)).or_insert(place);
            }
            let (matcher, names) = blocks.entry(block.target).or_default();
            // Qubes OS has a nodegroup for `dom0`, which is the minion of that name.
            if block.matcher != "nodegroup" {
                *matcher = block.matcher;
            }
            names.extend(block.names.into_iter().filter(|name| is_plain(name)));
            assigns |= !names.is_empty();
        }
        assigns
    }

    /// The real line that a line of one of these top files is made from.
    pub fn real_place(&self, place: Place) -> Option<Place> {
        let lines = self.lines(place.file().path())?;
        lines.get((place.line() as usize).checked_sub(1)?)?.1
    }

    /// A comment that leads a reader to the real line.
    fn comment_on(&self, place: Place) -> Option<String> {
        let path = place.file().path().strip_prefix(self.folder.parent()?).ok()?.to_str()?;
        path.split('/').all(is_plain).then(|| format!("  # from {path}:{}", place.line()))
    }

    /// The lines of a top file, each with its real place if it has one.
    fn lines(&self, path: &Path) -> Option<Vec<(String, Option<Place>)>> {
        let both = [(Tree::States, &self.states), (Tree::Pillar, &self.pillar)];
        let (tree, blocks) =
            both.into_iter().find(|(tree, _)| path == self.root(*tree).join("top.sls"))?;
        let is_empty = blocks.values().all(|(_, names)| names.is_empty());
        let start = [HEADER, if is_empty { "base: {}" } else { "base:" }];
        let mut lines = Vec::from(start.map(|line| (line.to_string(), None)));
        for (target, (matcher, names)) in blocks.iter().filter(|(_, (_, names))| !names.is_empty())
        {
            let place_of = |name: Option<&String>| {
                self.written_at.get(&(tree, target.clone(), name.cloned())).copied()
            };
            let comment = place_of(None).and_then(|place| self.comment_on(place));
            lines.push((format!("  '{target}':{}", comment.unwrap_or_default()), place_of(None)));
            if !matcher.is_empty() {
                lines.push((format!("    - match: {matcher}"), place_of(None)));
            }
            lines
                .extend(names.iter().map(|name| (format!("    - '{name}'"), place_of(Some(name)))));
        }
        Some(lines)
    }

    fn top(&self, path: &Path) -> Option<String> {
        Some(self.lines(path)?.into_iter().map(|(line, _)| line + "\n").collect())
    }
}

fn is_plain(name: &str) -> bool {
    name.chars().all(|letter| letter.is_alphanumeric() || "._-".contains(letter))
}

impl Store for SyntheticTops {
    fn read_up_to(&self, path: &Path, most: usize) -> io::Result<Vec<u8>> {
        match self.original(path) {
            Some(file) => self.store.read_up_to(&file, most),
            None => self.top(path).map(String::into_bytes).ok_or(io::ErrorKind::NotFound.into()),
        }
    }

    fn list(&self, folder: &Path) -> io::Result<Vec<Entry>> {
        let mut names = vec!["top"];
        if folder == self.root(Tree::Pillar) {
            names.extend(self.examples.iter().map(|(name, _)| name.as_str()));
        } else if folder != self.root(Tree::States) {
            return Err(io::ErrorKind::NotFound.into());
        }
        let entry = |name: String, is_folder| Entry { name, is_folder, is_link: false };
        let prefix = self.prefix.iter().filter(|_| folder == self.root(Tree::States));
        let files = names.iter().map(|name| entry(format!("{name}.sls"), false));
        Ok(files.chain(prefix.map(|name| entry(name.clone(), true))).collect())
    }

    fn stamp(&self, path: &Path) -> Option<Stamp> {
        if let Some(file) = self.original(path) {
            return self.store.stamp(&file);
        }
        let is_folder = self.list(path).is_ok();
        let size = if is_folder { 0 } else { self.top(path)?.len() as u64 };
        Some(Stamp { is_folder, size, modified: None, created: None })
    }

    fn resolve(&self, path: &Path) -> io::Result<PathBuf> {
        self.original(path).map_or_else(|| Ok(path.into()), |file| self.store.resolve(&file))
    }

    fn original(&self, path: &Path) -> Option<PathBuf> {
        let name =
            path.strip_prefix(self.root(Tree::Pillar)).ok()?.to_str()?.strip_suffix(".sls")?;
        self.examples.iter().find(|(example, _)| example == name).map(|(_, file)| file.clone())
    }
}
