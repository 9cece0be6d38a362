//! Which Python a tree has, and what each file offers, found by reading and never by running.

use std::collections::BTreeMap;
use std::hash::{Hash, Hasher};
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use crate::salt::{Engine, Options, Side};
use crate::source::{FileId, SourceFile, Sources, suggest};
use crate::value::fingerprinter;

/// Packages nest no deeper than this, which also ends a loop of links.
const PACKAGE_DEPTH: usize = 8;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Plugin {
    Modules,
    Utils,
    Grains,
    Pillar,
    Renderers,
    /// Never run: only their names matter.
    States,
}

/// The Python of one view of the tree. Each part is read when it is first needed.
#[derive(Default)]
pub struct Catalog {
    indexes: [[OnceLock<Index>; Plugin::ALL.len()]; 2],
    code: OnceLock<Code>,
}

/// For each name that a module might go by, the files that might be it. Salt tries them in this order.
pub type Index = BTreeMap<String, Vec<Arc<SourceFile>>>;

/// Every file that a worker might load.
pub struct Code {
    pub files: Vec<Arc<SourceFile>>,
    pub fingerprint: u64,
}

impl Plugin {
    pub const ALL: [Self; 6] = [Self::Modules, Self::Utils, Self::Grains, Self::Pillar, Self::Renderers, Self::States];

    /// Its folder under `extension_modules`. In a file root, that has an underscore before it.
    pub fn name(self) -> &'static str {
        self.names().0
    }

    /// The option that lists more folders of its kind.
    pub fn option(self) -> &'static str {
        self.names().1
    }

    fn names(self) -> (&'static str, &'static str) {
        match self {
            Self::Modules => ("modules", "module_dirs"),
            Self::Utils => ("utils", "utils_dirs"),
            Self::Grains => ("grains", "grains_dirs"),
            Self::Pillar => ("pillar", "pillar_dirs"),
            Self::Renderers => ("renderers", "render_dirs"),
            Self::States => ("states", "states_dirs"),
        }
    }

    /// Where modules of this kind are looked for. The first folder with a file hides that file in the others.
    pub fn folders(self, options: &Options, side: Side) -> Vec<PathBuf> {
        let (name, option) = self.names();
        let synced = format!("_{name}");
        let paths =
            |option| options.names(side, option).into_iter().map(PathBuf::from).filter(|path| path.is_absolute());
        let mut folders: Vec<_> =
            paths("module_dirs").rev().flat_map(|top| [top.join(name), top.join(&synced)]).collect();
        // Salt's cache holds copies of the tree's modules as they were last synced; an edit must beat those.
        let is_copy = |top: &PathBuf| top.ends_with("extmods");
        let (copies, own): (Vec<_>, Vec<_>) = paths("extension_modules").partition(is_copy);
        folders.extend(own.iter().map(|top| top.join(name)).chain(paths(option)));
        let roots = &options.file_roots;
        let envs = options.saltenv().into_iter().chain(roots.names().map(String::from));
        folders.extend(envs.flat_map(|env| roots.folders(&env)).map(|root| root.join(&synced)));
        folders.extend(copies.iter().map(|top| top.join(name)));
        folders
    }
}

impl Catalog {
    pub fn index(&self, engine: &Engine, side: Side, plugin: Plugin) -> &Index {
        self.indexes[side as usize][plugin as usize].get_or_init(|| {
            let mut by_file = BTreeMap::new();
            for folder in plugin.folders(&engine.options, side) {
                for (name, file) in modules_in(&engine.sources, &folder) {
                    by_file.entry(name).or_insert(file);
                }
            }
            let mut index: Index = by_file.iter().map(|(name, file)| (name.clone(), vec![file.clone()])).collect();
            for (own, file) in &by_file {
                for name in virtual_names(&file.text).into_iter().filter(|name| name != own) {
                    index.entry(name.into()).or_default().push(file.clone());
                }
            }
            index
        })
    }

    pub fn code(&self, engine: &Engine) -> &Code {
        self.code.get_or_init(|| {
            let mut files = vec![];
            all_folders(&engine.options).iter().for_each(|folder| collect(&engine.sources, folder, 0, &mut files));
            let mut hasher = fingerprinter();
            files.iter().for_each(|file| (file.id, &file.text).hash(&mut hasher));
            Code { files, fingerprint: hasher.finish() }
        })
    }
}

/// Every folder that can hold the tree's Python, whether or not it exists.
pub fn all_folders(options: &Options) -> Vec<PathBuf> {
    let of_side = |side| Plugin::ALL.into_iter().flat_map(move |plugin| plugin.folders(options, side));
    let mut folders: Vec<_> = of_side(Side::Master).chain(of_side(Side::Minion)).collect();
    folders.sort();
    folders.dedup();
    folders
}

/// Whether a module's text defines `function`, or binds that name in some other way.
pub fn defines(text: &str, function: &str) -> bool {
    let binds = |line: &str| {
        let after = line.trim_start().strip_prefix("def ").map_or(line, str::trim_start).strip_prefix(function);
        after.is_some_and(|rest| rest.trim_start().starts_with(['(', '=']))
    };
    let is_alias = || strings_in(statement(text, "__func_alias__")).any(|name| name == function);
    !function.starts_with('_') && (text.lines().any(binds) || is_alias())
}

/// The function that a call probably meant, if the module's text shows all that it offers and this is not among it.
pub fn meant<'t>(text: &'t str, function: &str) -> Option<&'t str> {
    // A virtual module shares its name with Salt's own, which may well have the function.
    if text.contains("__virtual__") || defines(text, function) {
        return None;
    }
    let defined = text.lines().filter_map(|line| Some(line.strip_prefix("def ")?.split('(').next()?.trim()));
    suggest::nearest(function, defined.filter(|name| !name.starts_with('_')))
}

fn modules_in(sources: &Sources, folder: &Path) -> Vec<(String, Arc<SourceFile>)> {
    let entries = sources.list(FileId::of(folder));
    let modules = entries.iter().filter(|entry| !entry.name.starts_with(['_', '.'])).filter_map(|entry| {
        let (name, path) = match entry.is_folder {
            true => (entry.name.as_str(), folder.join(&entry.name).join("__init__.py")),
            false => (entry.name.strip_suffix(".py")?, folder.join(&entry.name)),
        };
        Some((name.to_string(), sources.read(FileId::of(path)).ok()??))
    });
    modules.collect()
}

fn collect(sources: &Sources, folder: &Path, depth: usize, files: &mut Vec<Arc<SourceFile>>) {
    for entry in sources.list(FileId::of(folder)).iter().filter(|entry| !entry.name.starts_with('.')) {
        let path = folder.join(&entry.name);
        if !entry.is_folder && entry.name.ends_with(".py") {
            files.extend(sources.read(FileId::of(path)).ok().flatten());
        } else if entry.is_folder
            && entry.name != "__pycache__"
            && depth < PACKAGE_DEPTH
            && (depth == 0 || !entry.is_link)
        {
            collect(sources, &path, depth + 1, files);
        }
    }
}

/// The names that `__virtual__` might give a module.
fn virtual_names(text: &str) -> Vec<&str> {
    let returns = statement(text, "def __virtual__").lines().filter(|line| line.trim_start().starts_with("return"));
    let places = [statement(text, "__virtualname__"), statement(text, "__virtual_aliases__")];
    let mut names: Vec<_> = places.into_iter().chain(returns).flat_map(strings_in).collect();
    names.sort_unstable();
    names.dedup();
    names
}

/// The top-level statement that opens with `start`, with its indented lines.
fn statement<'t>(text: &'t str, start: &str) -> &'t str {
    let opens_line = |at: &usize| *at == 0 || text[..*at].ends_with('\n');
    let rest = text.match_indices(start).map(|(at, _)| at).find(opens_line).map_or("", |at| &text[at..]);
    let is_next = |at: &usize| rest[at + 1..].starts_with(|first: char| first.is_alphabetic() || first == '_');
    &rest[..rest.match_indices('\n').map(|(at, _)| at).find(is_next).unwrap_or(rest.len())]
}

/// The quoted names in some code.
fn strings_in(code: &str) -> impl Iterator<Item = &str> {
    let is_name =
        |text: &&str| !text.is_empty() && text.chars().all(|letter| letter.is_alphanumeric() || letter == '_');
    code.split(['"', '\'']).skip(1).step_by(2).filter(is_name)
}

#[cfg(test)]
mod tests {
    use super::*;

    const MODULE: &str = "__virtualname__ = 'site'\n__func_alias__ = {\n    'list_': 'list',\n}\n\n\
        def __virtual__():\n    if old:\n        return \"legacy\"\n    return False, 'needs a library'\n\n\
        def list_():\n    return 'other'\n\nshow = list_\n\ndef _hidden():\n    ports(1)\n";

    #[test]
    fn names_and_functions_are_found_without_running() {
        assert_eq!(virtual_names(MODULE), ["legacy", "site"]);
        let found = ["list", "show", "_hidden", "ports", "lis"].map(|name| defines(MODULE, name));
        assert_eq!(found, [true, true, false, false, false]);
    }
}
