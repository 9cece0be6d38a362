//! Why a clone lacks an SLS, a template or a source.
//!
//! Evidence about the very file comes first. Then a near miss is a mistake, whatever else is
//! absent. Then comes evidence about a whole root or folder, and last what is only supposed.

use std::path::{Path, PathBuf};

use rustc_hash::FxHashSet;

use super::hearsay::Hearsay;
use super::suppliers::Reach;
use super::{Absences, absent, gitignore, is_slip, top_names};
use crate::base::{FileId, Problem};
use crate::salt::{Engine, Side, Sought, SoughtKind};
use crate::vfs::normalize;

/// A file with one of these after its name is what a build, a key or a person makes it from.
const ORIGINALS: [&str; 10] =
    ["in", "example", "sample", "dist", "template", "gpg", "age", "enc", "secret", "sops"];
/// The endings of keys and of large downloads, which are seldom committed.
const UNCOMMITTED: [&str; 30] = [
    "key", "pem", "crt", "p12", "pfx", "jks", "keytab", "keystore", "lic", "gz", "tgz", "bz2",
    "xz", "zip", "7z", "tar", "deb", "rpm", "msi", "exe", "dmg", "pkg", "jar", "war", "iso", "img",
    "rom", "bin", "gpg", "cert",
];

/// No formula is called like these, so a path that starts with one is meant to be in the tree.
const COMMON_FOLDERS: [&str; 8] =
    ["files", "file", "templates", "template", "config", "conf", "scripts", "etc"];

/// So many names that one top file lacks are no mistakes, nor so many namespaces that lack a source.
const MANY: usize = 3;

/// A name, with the files that it could mean.
struct Wanted<'a> {
    sought: Sought<'a>,
    /// From the roots. A folder is known by a file that would be in it.
    names: [String; 2],
    paths: Vec<&'static Path>,
    /// The first part of the name.
    namespace: &'a str,
    /// The roots have neither a folder nor an SLS of that name.
    lacks_namespace: bool,
}

impl<'a> Wanted<'a> {
    fn new(engine: &Engine, sought: Sought<'a>) -> Self {
        let Sought { kind, name, roots, env, .. } = sought;
        let (names, namespace) = if kind == SoughtKind::Sls {
            let stem = name.replace('.', "/");
            ([format!("{stem}.sls"), format!("{stem}/init.sls")], name.split(['.', '/']).next())
        } else {
            let stem = name.trim_end_matches('/');
            ([stem.into(), format!("{stem}/-")], name.split_once('/').map(|(first, _)| first))
        };
        let is_lacking = |namespace: &str| {
            !engine.listing(roots, env).folders.has(namespace)
                && (kind == SoughtKind::Sls || !COMMON_FOLDERS.contains(&namespace))
                && engine.find_sls(roots, env, namespace).is_none()
        };
        let files = names.iter().flat_map(|name| roots.candidates(env, name));
        Self {
            sought,
            paths: files.map(|file| engine.sources.original(file).path()).collect(),
            names,
            namespace: namespace.unwrap_or_default(),
            lacks_namespace: namespace.is_some_and(is_lacking),
        }
    }
}

impl Absences {
    pub(super) fn of_file(
        &self,
        engine: &Engine,
        sought: Sought,
        problem: &Problem,
    ) -> Option<Box<Problem>> {
        let wanted = Wanted::new(engine, sought);
        let exact = wanted.paths.iter().find_map(|path| self.of_very_file(engine, path));
        if exact.is_some() || wanted.paths.is_empty() || is_slip(problem) {
            return exact;
        }
        if let Some(evident) = self.by_evidence(engine, &wanted) {
            return Some(evident);
        }
        if let Some(note) = self.supposes.then(|| self.among_many(engine, &wanted)).flatten() {
            return Some(note);
        }
        let listing = engine.listing(sought.roots, sought.env);
        let is_broken_link = wanted.names.iter().any(|name| listing.files.has(name));
        if problem.fix.is_some() || is_broken_link || is_misplaced(engine, &wanted) {
            return None;
        }
        let may_be_supplied = wanted.lacks_namespace && sought.roots.side == Side::Minion;
        let may_be_private = may_be_supplied || sought.kind == SoughtKind::Path;
        self.supplier(|reach| may_be_private && matches!(reach, Reach::Private))
            .or_else(|| self.supposes.then(|| self.by_supposing(engine, &wanted))?)
            .or_else(|| self.supplier(|it| may_be_supplied && matches!(it, Reach::Formula(_))))
    }

    fn by_evidence(&self, engine: &Engine, wanted: &Wanted) -> Option<Box<Problem>> {
        let (side, namespace, paths) = (wanted.sought.roots.side, wanted.namespace, &wanted.paths);
        let is_its_formula = |reach: &Reach| {
            side == Side::Minion && matches!(reach, Reach::Formula(name) if name == namespace)
        };
        let ignored = paths.iter().find_map(|path| self.ignored(engine, path));
        ignored
            .or_else(|| self.supplier(is_its_formula))
            .or_else(|| self.supplier(|reach| matches!(reach, Reach::Anything(it) if *it == side)))
            .or_else(|| paths.iter().find_map(|path| self.written_on_master(engine, path)))
            .or_else(|| self.is_listed(namespace).then(|| kept_elsewhere(side, namespace)))
    }

    /// A top file that is in use cannot lack many names, so they come from somewhere else.
    fn among_many(&self, engine: &Engine, wanted: &Wanted) -> Option<Box<Problem>> {
        let Sought { kind, name, roots, .. } = wanted.sought;
        let lacking = top_names::lacking(engine, roots);
        let is_deleted = || wanted.paths.iter().any(|path| self.history.had(path));
        let is_among = kind == SoughtKind::Sls && lacking.len() >= MANY && lacking.contains(name);
        (is_among && !is_deleted()).then(|| kept_elsewhere(roots.side, wanted.namespace))
    }

    fn by_supposing(&self, engine: &Engine, wanted: &Wanted) -> Option<Box<Problem>> {
        let (Sought { roots, env, .. }, namespace) = (wanted.sought, wanted.namespace);
        if roots.side == Side::Minion {
            // A site often keeps a few files of its own under the name of a formula that it uses.
            if engine.find_sls(roots, env, namespace).is_none()
                && Hearsay::of(engine).formulas.contains(namespace)
            {
                return Some(kept_elsewhere(roots.side, namespace));
            }
            if let Some(note) = wanted.names.iter().find_map(|it| self.outside_roots(engine, it)) {
                return Some(note);
            }
        }
        let was_here = |name: &String| {
            roots.candidates(env, name).iter().any(|file| self.history.had(file.path()))
        };
        if wanted.lacks_namespace {
            let was_deleted = [namespace.into(), format!("{namespace}.sls")].iter().any(was_here);
            return (!was_deleted).then(|| kept_elsewhere(roots.side, namespace));
        }
        let path = wanted.paths.first()?;
        let note = uncommitted(path).or_else(|| self.built(path));
        note.or_else(|| self.left_out(engine, wanted)).filter(|_| !was_here(&wanted.names[0]))
    }

    /// States that are in use cannot lack sources all over the tree, so this is a copy from which
    /// the private files were taken.
    fn left_out(&self, engine: &Engine, wanted: &Wanted) -> Option<Box<Problem>> {
        struct Unexplained(FxHashSet<String>);
        let Sought { name, roots, place, .. } = wanted.sought;
        let is_unexplained = |name: &&str| {
            let (kind, env) = (SoughtKind::Path, "base");
            let is_here = |env: &str| {
                let listing = engine.listing(roots, env);
                listing.files.has(name) || listing.folders.has(name)
            };
            if roots.names().any(is_here) {
                return false;
            }
            let other = Wanted::new(engine, Sought { kind, name, roots, env, place });
            let is_explained = |path: &&Path| {
                uncommitted(path).or_else(|| self.of_very_file(engine, path)).is_some()
            };
            !other.lacks_namespace
                && !other.paths.iter().any(is_explained)
                && self.by_evidence(engine, &other).is_none()
        };
        if roots.side == Side::Master {
            return None;
        }
        let Unexplained(lacking) = engine.cache_for_revision.get_or_make(|| {
            let sources = Hearsay::of(engine).sources().filter(is_unexplained);
            Unexplained(sources.map(String::from).collect())
        });
        let namespaces: FxHashSet<_> =
            lacking.iter().filter_map(|name| Some(name.split_once('/')?.0)).collect();
        let note = absent("the clone lacks the sources of several states".into());
        (namespaces.len() >= MANY && lacking.contains(name.trim_matches('/')))
            .then(|| note.with_help("copy them from the master"))
    }

    pub(super) fn of_very_file(&self, engine: &Engine, path: &Path) -> Option<Box<Problem>> {
        self.supplier(|reach| matches!(reach, Reach::Folder(folder) if path.starts_with(folder)))
            .or_else(|| self.made_from_original(engine, path))
            .or_else(|| engine.link_out(path))
            .or_else(|| self.behind_link(engine, path))
    }

    /// A link that leads out of the checkout, or to what git ignores, leads somewhere on the master.
    fn behind_link(&self, engine: &Engine, path: &Path) -> Option<Box<Problem>> {
        let mut above = path.ancestors().take_while(|above| above.starts_with(&self.checkout));
        let (link, target) = above.find_map(|link| Some((link, link.read_link().ok()?)))?;
        let target = normalize(&link.parent()?.join(target));
        let is_elsewhere =
            !target.starts_with(&self.checkout) || self.ignored(engine, &target).is_some();
        let note = absent(format!("`{}` links to what the clone lacks", self.shown(link)));
        (is_elsewhere && !link.exists()).then(|| note.with_help("supply what it leads to"))
    }

    /// `keys.sls` may be made from `keys.sls.example` or from `keys.example.sls`.
    fn made_from_original(&self, engine: &Engine, path: &Path) -> Option<Box<Problem>> {
        let (folder, name) = (path.parent()?, path.file_name()?.to_str()?);
        let is_original = |other: &str| {
            let cuts = name.match_indices('.').map(|(at, _)| at).chain([name.len()]);
            let added =
                cuts.filter_map(|at| other.strip_prefix(&name[..at])?.strip_suffix(&name[at..]));
            let mut words = added.filter_map(|added| added.strip_prefix(['.', '-', '_']));
            words.any(|word| ORIGINALS.contains(&word))
        };
        let entries = engine.sources.list(FileId::of(folder));
        let original = entries.iter().find(|entry| is_original(&entry.name))?;
        let note = absent(format!("`{}` is not in the clone", self.shown(path)));
        Some(note.with_help(format!("make it from `{}` beside it", original.name)))
    }

    pub(super) fn ignored(&self, engine: &Engine, path: &Path) -> Option<Box<Problem>> {
        let line = gitignore::ignoring_line(&engine.sources, &self.checkout, path)?;
        let note = absent("git ignores these files, so no clone has them".into());
        Some(note.with_help("copy them from the master, or make them as the master does").at(line))
    }

    /// Some trees write into their own roots as they run, and serve that to other minions.
    fn written_on_master(&self, engine: &Engine, path: &Path) -> Option<Box<Problem>> {
        let is_lacking = |above: &&Path| engine.sources.list(FileId::of(above)).is_empty();
        let lacking = path.ancestors().take_while(is_lacking).last()?;
        let name = lacking.file_name()?.to_str()?;
        let mut written = Hearsay::of(engine).masters_paths.iter().filter(|it| it.contains(name));
        written.find(|written| engine.host.local_path(written).starts_with(lacking))?;
        let note = absent(format!("`{}` is made on the master", self.shown(lacking)));
        Some(note.with_help("copy it from there"))
    }

    /// A script may put the real roots together from more folders than the evidence shows.
    fn outside_roots(&self, engine: &Engine, name: &str) -> Option<Box<Problem>> {
        let both = [&engine.options.file_roots, &engine.options.pillar_roots];
        let is_outside = |folder: &PathBuf| {
            let file = FileId::of(folder.join(name));
            both.iter().all(|roots| roots.names_of(file).next().is_none())
                && !self.shown(folder).to_string().contains("pillar")
                && engine.sources.exists(file)
        };
        // A lone file name says too little.
        let folder =
            self.history.folders_with(name).filter(|_| name.contains('/')).find(is_outside)?;
        let message = format!("`{}` has files that the roots lack", self.shown(&folder));
        Some(absent(message).with_help("to make it a root too, name every root with --file-root"))
    }

    fn built(&self, path: &Path) -> Option<Box<Problem>> {
        let script = self.history.script_naming(path)?;
        let note = absent(format!("`{}` is not in the clone", self.shown(path)));
        Some(note.with_help(format!("`{script}` names it, and may be what makes it")))
    }
}

fn uncommitted(path: &Path) -> Option<Box<Problem>> {
    let name = path.file_name()?.to_str()?;
    let ending = name.rsplit_once('.').map_or("", |(_, ending)| ending);
    let note = absent("the clone lacks some keys or downloads".into());
    (UNCOMMITTED.contains(&ending) || name.starts_with("id_"))
        .then(|| note.with_help("copy them from the master"))
}

fn kept_elsewhere(side: Side, namespace: &str) -> Box<Problem> {
    let (what, option) =
        if side == Side::Master { ("pillar", "--pillar-root") } else { ("states", "--file-root") };
    absent(format!("the clone lacks the {what} of `{namespace}`"))
        .with_help(format!("to supply `{namespace}`, name every root with {option}"))
}

/// Whether the file is there after all: in another environment, or beside the one that names it.
fn is_misplaced(engine: &Engine, Wanted { sought, names, .. }: &Wanted) -> bool {
    let Sought { roots, env, place, .. } = *sought;
    let find = |env: &str, name: &str| Some(engine.find_file(roots, env, name)?.file);
    // `roles/ntp.sls` may be a thin wrapper that itself includes a formula called `ntp`.
    let item = format!("- {}", sought.name);
    let is_meant = |file: FileId| {
        let source = engine.sources.read(file).ok().flatten();
        file != place.file()
            && source.is_none_or(|it| it.text.lines().all(|line| line.trim() != item))
    };
    let homes = roots.names_of(place.file());
    let mut nearby = homes
        .flat_map(|(_, own)| own.ancestors().skip(1))
        .flat_map(|folder| names.iter().map(move |name| folder.join(name)))
        .filter_map(|name| find(env, &name.to_string_lossy()));
    nearby.any(is_meant) || roots.names().any(|env| names.iter().any(|it| find(env, it).is_some()))
}
