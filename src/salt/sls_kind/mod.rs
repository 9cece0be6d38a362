//! What an `.sls` file is for. Salt gives one suffix to nine things, and only a state can be
//! compiled as a state. Who names a file counts for most, then its shape, then where it lies.

mod mentions;
mod shape;

use std::path::Path;
use std::sync::Arc;

use indexmap::IndexSet;
use rustc_hash::FxHashMap;

use super::{Engine, Roots};
use crate::base::{Cache, FileId};
use crate::syntax::{jinja_lexer, yaml_outline};
use mentions::{Mention, NamedBy};
pub use shape::Shape;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum SlsKind {
    State,
    Pillar,
    Top,
    Orchestration,
    Reaction,
    /// A package definition of the Windows repository.
    WindowsPackage,
    /// It makes sense only in the template that imports or includes it.
    Fragment,
    Example,
    /// A state copies it to the minion.
    Payload,
}

/// What one file says without being rendered.
pub(super) struct Scan {
    shape: Shape,
    mentions: Vec<Mention>,
}

/// How each file or folder of the roots is named by the others.
struct Index(FxHashMap<FileId, NamedBy>);

impl SlsKind {
    pub fn name(self) -> &'static str {
        match self {
            Self::State => "state file",
            Self::Pillar => "pillar file",
            Self::Top => "top file",
            Self::Orchestration => "orchestration",
            Self::Reaction => "reaction",
            Self::WindowsPackage => "Windows package definition",
            Self::Fragment => "fragment",
            Self::Example => "example",
            Self::Payload => "payload",
        }
    }

    /// Whether it is a template in its own right. An example may have gaps to fill in, and a
    /// payload is one only if the state that copies it says so.
    pub(crate) fn is_template(self) -> bool {
        !matches!(self, Self::Example | Self::Payload)
    }

    /// Whether its keys are the IDs of states.
    pub(crate) fn has_states(self) -> bool {
        matches!(self, Self::State | Self::Orchestration)
    }
}

impl Engine {
    /// `None` if the file's name does not end in `.sls`. The first call reads every SLS file.
    pub(crate) fn kind_of(&self, file: FileId) -> Option<SlsKind> {
        if self.is_top_file(file) {
            return Some(SlsKind::Top);
        }
        if file.path().extension()? != "sls" {
            return None;
        }
        if self.is_example(file) {
            return Some(SlsKind::Example);
        }
        let (named_by, shape) = (self.named_by(file), self.scan(file).shape);
        let name_in = |roots: &Roots| {
            roots.names_of(file).map(|(_, name)| name).min_by_key(|name| name.as_os_str().len())
        };
        let (in_states, in_pillar) =
            (name_in(&self.options.file_roots), name_in(&self.options.pillar_roots));
        let is_pillar = match (in_states, in_pillar) {
            (_, None) => named_by.contains(NamedBy::PILLAR_TOP),
            (None, Some(_)) => true,
            // One root may lie inside the other. In a folder that is both, the file must tell.
            (Some(state), Some(pillar)) if state != pillar => {
                pillar.as_os_str().len() < state.as_os_str().len()
            }
            _ if named_by.contains(NamedBy::STATE_TOP) => false,
            _ => named_by.contains(NamedBy::PILLAR_TOP) || shape == Shape::Data,
        };
        let name = if is_pillar { in_pillar } else { in_states };
        let name = name.or(file.path().file_name().map(Path::new))?;
        Some(if is_pillar {
            in_pillar_root(name, named_by)
        } else {
            in_state_root(name, named_by, shape)
        })
    }

    /// Whether it is a state or pillar file that no state copies and no template imports, so that
    /// only a top file or an `include` leads to it.
    pub(crate) fn is_only_sls(&self, file: FileId) -> bool {
        /// Asked for each minion of a fleet.
        #[derive(Default)]
        struct Known(Cache<FileId, bool>);
        self.cache_for_revision.get::<Known>().0.get_or_make(file, || {
            let is_listed = match self.kind_of(file) {
                Some(SlsKind::State) => true,
                // A template may import data from the state roots by a name that it computes.
                Some(SlsKind::Pillar) => self.options.file_roots.names_of(file).next().is_none(),
                _ => false,
            };
            let by_path = NamedBy::SOURCE | NamedBy::JINJA_IMPORT | NamedBy::JINJA_INCLUDE;
            is_listed && !self.named_by(file).intersects(by_path)
        })
    }

    /// Whether an SLS file is an example of pillar, which a made-up top file may name. Unlike
    /// [`Engine::kind_of`], it reads nothing.
    pub(crate) fn is_example(&self, file: FileId) -> bool {
        let name = file.path().file_name().unwrap_or_default().to_string_lossy();
        name.ends_with(".sls")
            && name.contains("pillar")
            && (name.contains("example") || name.contains("sample"))
            && self.options.pillar_roots.names_of(file).next().is_none()
    }

    /// Every `.sls` file in the roots, those of states first, with its kind.
    pub fn sls_files(&self) -> Vec<(FileId, SlsKind)> {
        let files = self.files_ending_in(&[".sls"]).into_iter();
        files.filter_map(|file| Some((file, self.kind_of(file)?))).collect()
    }

    fn is_top_file(&self, file: FileId) -> bool {
        [&self.options.file_roots, &self.options.pillar_roots].into_iter().any(|roots| {
            let top = self.options.top_file(roots.side);
            roots.names_of(file).any(|(_, name)| name == Path::new(&top))
        })
    }

    pub(crate) fn files_ending_in(&self, endings: &[&str]) -> IndexSet<FileId> {
        let mut files = IndexSet::new();
        for roots in [&self.options.file_roots, &self.options.pillar_roots] {
            for env in roots.names().filter(|env| !env.contains("__env__")) {
                for name in self.listing(roots, env).files.iter() {
                    if endings.iter().any(|ending| name.ends_with(ending)) {
                        let found = self.find_file(roots, env, name);
                        files.extend(found.map(|found| self.sources.original(found.file)));
                    }
                }
            }
        }
        files
    }

    fn scan(&self, file: FileId) -> Arc<Scan> {
        self.scans.get_or_make(file, || {
            let source = self.sources.read(file).ok().flatten();
            let text = source.as_ref().map_or("", |source| &source.text);
            let tags = jinja_lexer::scan(text);
            let lines = yaml_outline::lines(text, &tags);
            let shape = Shape::of_lines(text, &tags, &lines);
            Arc::new(Scan { shape, mentions: mentions::find(text, &tags, &lines) })
        })
    }

    /// A folder that is copied names all that is in it.
    fn named_by(&self, file: FileId) -> NamedBy {
        let Index(index) = self.cache_for_revision.get_or_make(|| self.index_mentions());
        let each = file.path().ancestors().filter_map(|path| index.get(&FileId::of(path)));
        each.copied().collect()
    }

    fn index_mentions(&self) -> Index {
        let files = Vec::from_iter(self.files_ending_in(&[".sls", ".jinja", ".j2", ".top"]));
        let resolve = |file: &FileId| {
            let is_top = self.is_top_file(*file) || file.path().extension() == Some("top".as_ref());
            let mut named = mentions::resolve(self, *file, is_top, &self.scan(*file).mentions);
            let has_steps = named.iter().any(|(other, named_by)| {
                *named_by == NamedBy::JINJA_INCLUDE
                    && self.scan(*other).shape == Shape::Orchestration
            });
            named.extend(has_steps.then_some((*file, NamedBy::OWN_STEPS)));
            if !is_top && mentions::is_inner_top(self, *file, &self.scan(*file).mentions) {
                named.extend(file.path().parent().map(|it| (FileId::of(it), NamedBy::INNER_TOP)));
            }
            named
        };
        let named: Vec<_> = files.iter().flat_map(resolve).collect();
        let mut index = FxHashMap::<_, NamedBy>::default();
        let reactions = self.reactor().files().map(|file| (file, NamedBy::REACTOR));
        for (file, named_by) in named.into_iter().chain(reactions) {
            *index.entry(file).or_default() |= named_by;
        }
        Index(index)
    }
}

fn in_pillar_root(name: &Path, named_by: NamedBy) -> SlsKind {
    if named_by.intersects(NamedBy::PILLAR_TOP | NamedBy::INCLUDE) {
        SlsKind::Pillar
    } else if named_by.intersects(NamedBy::JINJA_IMPORT | NamedBy::JINJA_INCLUDE) {
        SlsKind::Fragment
    } else if name.ends_with("top.sls") {
        SlsKind::Top
    } else if is_example(name) {
        SlsKind::Example
    } else {
        SlsKind::Pillar
    }
}

fn in_state_root(name: &Path, named_by: NamedBy, shape: Shape) -> SlsKind {
    let is_in = |folders: &[&str]| {
        let mut above = name.iter().rev().skip(1).filter_map(|folder| folder.to_str());
        above.any(|folder| folders.contains(&folder.trim_start_matches('_')))
    };
    // A formula keeps what it copies in these, but `users/files/init.sls` is a state.
    let is_among_files = is_in(&["files", "templates"]) && !name.ends_with("files/init.sls");
    // No SLS name leads into a hidden folder, and a name with braces is a generator's to fill in.
    let is_hidden =
        name.iter().filter_map(|part| part.to_str()).any(|it| it.starts_with(['.', '{']));
    match shape {
        _ if named_by.contains(NamedBy::STATE_TOP) => SlsKind::State,
        _ if named_by.contains(NamedBy::REACTOR) => SlsKind::Reaction,
        _ if named_by & (NamedBy::JINJA_INCLUDE | NamedBy::INCLUDE) == NamedBy::JINJA_INCLUDE => {
            SlsKind::Fragment
        }
        Shape::Reaction => SlsKind::Reaction,
        Shape::Orchestration => SlsKind::Orchestration,
        _ if named_by.contains(NamedBy::OWN_STEPS) => SlsKind::Orchestration,
        Shape::WindowsPackage => SlsKind::WindowsPackage,
        _ if named_by.contains(NamedBy::INCLUDE) => SlsKind::State,
        Shape::Macros => SlsKind::Fragment,
        _ if named_by.contains(NamedBy::JINJA_IMPORT) && shape != Shape::States => {
            SlsKind::Fragment
        }
        _ if named_by.contains(NamedBy::SOURCE) || is_among_files || is_hidden => SlsKind::Payload,
        _ if is_example(name) => SlsKind::Example,
        // The names in another tree's top files and includes do not lead from this root.
        _ if (is_in(&["doc", "docs"]) || named_by.contains(NamedBy::INNER_TOP))
            && shape != Shape::States =>
        {
            SlsKind::Example
        }
        _ if name.ends_with("top.sls") && shape != Shape::States => SlsKind::Top,
        Shape::Top => SlsKind::Top,
        Shape::States => SlsKind::State,
        _ if is_in(&["reactor", "reactors"]) => SlsKind::Reaction,
        Shape::Data => SlsKind::Pillar,
        Shape::Unclear if is_in(&["pillar", "pillars"]) => SlsKind::Pillar,
        Shape::Unclear => SlsKind::State,
    }
}

/// `example.sls`, `pillar.sample.sls` and all in `example-pillar/` are examples. `example_org.sls`
/// is about a domain.
fn is_example(name: &Path) -> bool {
    const WORDS: [&str; 4] = ["example", "examples", "sample", "samples"];
    let name = name.with_extension("").to_string_lossy().to_lowercase();
    let last_word = name.rsplit(['/', '.', '-', '_']).next().unwrap_or_default();
    let is_folder_of_examples = |part: &str| {
        WORDS.contains(
            &part.replace("pillars", "").replace("pillar", "").trim_matches(['.', '-', '_']),
        )
    };
    WORDS.contains(&last_word) || name.split('/').any(is_folder_of_examples)
}
