//! The master's `reactor` option: which files react to which events.

use std::path::{Path, PathBuf};

use crate::base::{Code, FileId, Problem, Result, fnmatch};
use crate::formats::yaml::{self, LoadOptions};
use crate::salt::{Engine, Found, SaltUrl, Side, Sought, SoughtKind};
use crate::value::{Text, Value};

#[derive(Default)]
pub struct Reactor {
    pub reactions: Vec<Reaction>,
    /// The reactions beside the roots. A clone may lack the option that names them.
    beside_roots: Vec<FileId>,
    problems: Vec<Problem>,
}

/// One path under a tag.
pub struct Reaction {
    /// A glob on the event's tag.
    pub tag: Value,
    pub written: Value,
    /// A path on the master may be a glob. Empty if it leads to no file that is here.
    pub files: Vec<FileId>,
}

impl Reactor {
    pub(crate) fn for_tag<'a>(&'a self, tag: &'a str) -> impl Iterator<Item = &'a Reaction> {
        self.reactions.iter().filter(move |found| fnmatch::matches(&found.tag.to_text(), tag))
    }

    pub fn files(&self) -> impl Iterator<Item = FileId> {
        let named = self.reactions.iter().flat_map(|reaction| &reaction.files);
        named.chain(&self.beside_roots).copied()
    }

    fn skip(&mut self, entry: &Value, message: String, help: &str) {
        let problem = Problem::error(Code::MalformedReaction, message);
        self.problems.push(*problem.at(entry.pos).with_help(help));
    }
}

impl Engine {
    pub fn reactor(&self) -> &Reactor {
        self.cache_for_revision.get_or_make(|| self.read_reactor())
    }

    /// The entries that Salt skips or cannot follow. Telling what a clone merely lacks takes the
    /// kinds of files, which rest on the option, so it is done apart from reading that.
    pub(crate) fn reactor_problems(&self) -> Vec<Problem> {
        let (reactor, roots) = (self.reactor(), &self.options.file_roots);
        let excused = |problem: &Problem| {
            let (place, problem) = (problem.place, Box::new(problem.clone()));
            let reaction = reactor.reactions.iter().find(|it| it.written.pos == place);
            let Some(url) = reaction.and_then(|it| SaltUrl::parse(&it.written)) else {
                return *problem;
            };
            let (kind, env) = (SoughtKind::Path, url.env_or("base"));
            *self.excused(problem, Sought { kind, name: &url.path, roots, env, place })
        };
        reactor.problems.iter().map(excused).collect()
    }

    /// A reaction's name is its path from the root, or its last part if it lies in no root.
    pub(crate) fn found_reaction(&self, file: FileId) -> Found {
        let in_root = self.options.file_roots.names_of(file).map(|(_, name)| name).next();
        let name = in_root.or(file.path().file_name().map(Path::new)).unwrap_or(file.path());
        Found { file, name: name.to_string_lossy().into() }
    }

    fn read_reactor(&self) -> Reactor {
        let mut reactor = Reactor::default();
        for folder in self.host.reaction_folders() {
            let entries = self.sources.list(FileId::of(folder));
            let files = entries.iter().filter(|it| !it.is_folder && it.name.ends_with(".sls"));
            reactor.beside_roots.extend(files.map(|it| FileId::of(folder.join(&it.name))));
        }
        let option = self.options.get(Side::Master, "reactor").unwrap_or_default();
        let entries = match option.as_str() {
            Some(path) => self.reactor_map(path).unwrap_or_default(),
            None => option,
        };
        if let Some((tag, _)) = entries.pairs().first() {
            let message = "`reactor` is a mapping, so Salt reacts to none of its tags".into();
            reactor.skip(tag, message, "start each tag with `- `");
        }
        for entry in entries.inspect_items() {
            let [(tag, paths)] = &entry.pairs()[..] else {
                let message = "Salt skips this entry of `reactor`: it is not one tag".into();
                reactor.skip(&entry, message, "write `- 'tag':`, and indent its files under it");
                continue;
            };
            for written in paths.items_or_itself().into_iter().filter(|path| !path.is_none()) {
                let files = self.reaction_files(&written).unwrap_or_else(|problem| {
                    reactor.problems.push(*problem.at(written.pos));
                    vec![]
                });
                reactor.reactions.push(Reaction { tag: tag.clone(), written, files });
            }
        }
        reactor
    }

    /// The option may name a YAML file that holds the list.
    fn reactor_map(&self, path: &str) -> Option<Value> {
        let path = Path::new(path);
        let file = FileId::of(self.local_folder(path.parent()?)?.join(path.file_name()?));
        let source = self.sources.read(file).ok()??;
        let text = Text::literal(&source.text, file.start());
        Some(yaml::load(&text, LoadOptions::default()).ok()?.value)
    }

    /// Empty if the path leads to a folder of the master's that is not here.
    fn reaction_files(&self, written: &Value) -> Result<Vec<FileId>> {
        let missing = || {
            let message = format!("there is no reaction `{}`", written.name_for_message());
            Problem::error(Code::MissingReaction, message)
                .with_help("the master logs an error for each such event, and does nothing")
        };
        let roots = &self.options.file_roots;
        if let Some(url) = SaltUrl::parse(written) {
            let env = url.env_or("base");
            let Some(found) = self.find_file(roots, env, &url.path) else {
                if fnmatch::is_pattern(&url.path) {
                    return Err(missing().with_help("Salt expands no glob after `salt://`"));
                }
                let listing = self.listing(roots, env);
                return Err(missing().suggesting(&url.path, listing.files.resembling(&url.path)));
            };
            return Ok(vec![self.sources.original(found.file)]);
        }
        let Some(path) = written.as_str().map(Path::new) else {
            let message = format!("a reaction is named by a path, not {}", written.type_phrase());
            return Err(Problem::error(Code::MalformedReaction, message));
        };
        let folder = path.parent().and_then(|folder| self.local_folder(folder));
        let (Some(folder), Some(pattern)) = (folder, path.file_name()) else { return Ok(vec![]) };
        let (entries, pattern) =
            (self.sources.list(FileId::of(&folder)), pattern.to_string_lossy());
        let names = || entries.iter().filter(|entry| !entry.is_folder).map(|entry| &entry.name);
        let matching = names().filter(|name| fnmatch::matches(&pattern, name));
        let files: Vec<_> = matching.map(|name| FileId::of(folder.join(&**name))).collect();
        if files.is_empty() && !fnmatch::is_pattern(&pattern) {
            return Err(missing().suggesting(&pattern, names()));
        }
        Ok(files)
    }

    /// Where a folder of the master's is here. Reactions are often kept beside the roots, so one
    /// that nothing maps is looked for there, by as much of the end of its path as fits.
    fn local_folder(&self, folder: &Path) -> Option<PathBuf> {
        let is_here = |folder: &PathBuf| !self.sources.list(FileId::of(folder)).is_empty();
        if !folder.is_absolute() {
            return None;
        }
        let mapped = self.host.local_path(folder.to_str()?);
        if is_here(&mapped) {
            return Some(mapped);
        }
        let (parts, roots) =
            (Vec::from_iter(folder.iter()), self.options.file_roots.folders("base"));
        let around = || roots.iter().flat_map(|root| root.ancestors().skip(1).take(2));
        let endings = (1..parts.len()).map(|start| PathBuf::from_iter(&parts[start..]));
        endings.flat_map(|ending| around().map(move |above| above.join(&ending))).find(is_here)
    }
}
