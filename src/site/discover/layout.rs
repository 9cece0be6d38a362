//! One site of a repository, as the evidence shows it, for when nothing says where its roots are.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::roots::Tree;
use super::synthetic_top::SyntheticTops;
use crate::base::fnmatch;
use crate::salt::Environments;
use crate::site::config::salt_config::SaltConfig;
use crate::site::config::value_shapes::one_or_many;
use crate::value::Map;

#[derive(Clone, Default)]
pub struct Layout {
    /// The folder that `--site` takes: its root, or its pillar if it shares its states.
    pub name: PathBuf,
    /// Its main root of states, if it has one.
    pub root: PathBuf,
    /// The folder that holds its parts.
    pub folder: PathBuf,
    pub file_roots: Environments,
    pub pillar_roots: Environments,
    /// The roots of states that are installed into the same folder as `root`.
    pub overlays: Vec<PathBuf>,
    /// The folders of reactions that lie in none of its roots.
    pub reaction_folders: Vec<PathBuf>,
    /// Why each root was chosen.
    pub reasons: FxHashMap<PathBuf, &'static str>,
    /// The only environment that its top file speaks of, if that is not `base`.
    pub saltenv: Option<String>,
    /// The pillar is one for tests or an example, not the real one.
    pub has_stand_in_pillar: bool,
    /// Nothing says who gets which pillar file, so every minion gets all.
    pub has_guessed_pillar: bool,
    /// The configuration files of a pillarstack among its pillar.
    pub stacks: Vec<PathBuf>,
    /// A folder with Salt's configuration, which knows better than these guesses.
    pub config_dir: Option<PathBuf>,
    pub saltfile: Option<PathBuf>,
    /// The top files of a tree that has none.
    pub made_up: Option<Arc<SyntheticTops>>,
    /// It belongs to tests, examples or another repository, so it opens only for those who ask.
    pub is_aside: bool,
    /// Nothing but the shape of its files says that it is a root.
    pub is_stray: bool,
    pub is_formula: bool,
    /// Options from the configuration that the tree deploys to its own master.
    pub deployed_options: Map,
}

impl Layout {
    pub fn roots_of(&self, tree: Tree) -> &Environments {
        if tree == Tree::States { &self.file_roots } else { &self.pillar_roots }
    }

    /// Gives the reason to each root that has none yet.
    pub fn explain_new_roots(&mut self, reason: &'static str) {
        for root in self.file_roots.values().chain(self.pillar_roots.values()).flatten() {
            self.reasons.entry(root.clone()).or_insert(reason);
        }
    }

    /// Whether one of its roots is a state root of that configuration.
    pub fn is_served_by(&self, config: &SaltConfig) -> bool {
        let served: Vec<PathBuf> =
            match config.options.get_str("file_roots").as_ref().and_then(|roots| roots.as_map()) {
                Some(roots) => roots
                    .read()
                    .values()
                    .flat_map(one_or_many)
                    .map(|root| root.to_text().as_ref().into())
                    .collect(),
                None => Tree::States.salts_default().map(PathBuf::from).into(),
            };
        let is_served = |root: &PathBuf| {
            let fits = |pattern: &Path| {
                fnmatch::matches(&pattern.to_string_lossy(), &root.to_string_lossy())
            };
            served
                .iter()
                .map(|path| config.folder.join(path))
                .any(|path| fits(&path.canonicalize().unwrap_or(path)))
        };
        self.roots().any(is_served)
    }

    pub fn roots(&self) -> impl Iterator<Item = &PathBuf> {
        self.file_roots.values().chain(self.pillar_roots.values()).flatten().chain([&self.root])
    }

    pub fn holds(&self, path: &Path) -> bool {
        self.roots().any(|root| path.starts_with(root))
    }

    pub fn is_made_up(&self, root: &Path) -> bool {
        self.made_up.as_ref().is_some_and(|tops| root.starts_with(&tops.folder))
    }

    /// Whether its minions read the top file in `folder`.
    pub fn serves_top_of(&self, folder: &Path) -> bool {
        let is_first = |roots: &Vec<PathBuf>| roots.first().is_some_and(|root| root == folder);
        self.saltenv.is_none() && self.file_roots.values().any(is_first)
    }

    pub fn has_state_root(&self, folder: &Path) -> bool {
        self.file_roots.values().flatten().any(|root| root == folder)
    }
}
