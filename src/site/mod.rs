//! Finds a site and all that describes it: configuration, layout, minions, the master's cache,
//! stubs and trust. It answers the engine's questions as its [`Host`], and knows nothing of output.

mod absent;
mod config;
mod discover;
mod draft_settings;
mod ext_pillar;
mod gpg;
mod host;
mod input;
mod inventory;
mod master_cache;
mod neighbours;
mod python;
mod remotes;
pub mod resources;
mod stubs;
pub(crate) mod trust;

use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use indexmap::IndexMap;
use smol_str::SmolStr;

use crate::base::{Code, Place, Problem, Result, Severity};
use crate::salt::{Engine, Environments, Host, Minion, MinionKind, Options};
use crate::site::config::{overrides, salt_options};
use crate::site::input::pipe;
use crate::value::Value;
use crate::vfs::{Disk, Mount, Sources, Store};
use absent::Absences;
pub use config::cli_options::CliOptions;
use config::provenance::Decisions;
pub use config::provenance::{Decision, Reason};
pub use config::settings::{FILE_NAME as SETTINGS_FILE, Settings};
use discover::roots::Tree;
use discover::{Discovery, Layout, Search};
use ext_pillar::Finder;
use gpg::Gpg;
use host::SiteHost;
use input::reader::{Authority, Reader};
pub use input::salt_output::{is_remark, read_output_or_pipe};
use inventory::Inventory;
use inventory::host_files::{self, HostFiles};
pub use inventory::{Evidence, Known, built_in_systems};
pub use master_cache::CachedPillar;
use master_cache::{MasterCache, Mine, NoHost, Pillarenvs};
pub use neighbours::Neighbour;
use python::Python;
use stubs::Stubs;

/// The name of the one minion of a site that names none.
const PLACEHOLDER: &str = "example";

/// Folders that another store stands in for.
type Mounts = Vec<(PathBuf, Arc<dyn Store>)>;

pub struct Site {
    pub options: Arc<Options>,
    /// What is wrong with the configuration, short of making it useless.
    pub problems: Vec<Problem>,
    pub checkout: PathBuf,
    pub settings: Settings,
    /// None unless the user trusts the checkout.
    pub consent: Option<trust::Consent>,
    /// Whether it is the one that this host serves, and so has every root that there is.
    pub is_whole: bool,
    /// The setting of that name in the `Saltfile`.
    pub extra_filerefs: Option<Value>,
    /// Whether the user or the host says which site is meant, so that there is no other.
    is_only_site: bool,
    search: Search,
    /// Where the configuration's relative paths start.
    config_dir: PathBuf,
    reader: Reader,
    mounts: Mounts,
    master: Option<Arc<MasterCache>>,
    pillarenvs: Option<Pillarenvs>,
    /// For telling those apart.
    hostless_engine: OnceLock<Engine>,
    inventory: Inventory,
    host_files: OnceLock<HostFiles>,
    host: Arc<SiteHost>,
    decisions: Decisions,
}

impl Site {
    /// It parses no minion's grains. It starts only git, for the site's remotes, and Python, for a
    /// trusted `_grains`.
    pub fn open(cli_options: &CliOptions) -> Result<Self> {
        Self::open_in(cli_options, Arc::new(Disk))
    }

    /// The site as `store` shows it, such as the [past](crate::vfs::GitOverlay).
    pub(crate) fn open_in(cli_options: &CliOptions, store: Arc<dyn Store>) -> Result<Self> {
        Self::open_after(cli_options, store, None)
    }

    /// Another site of this repository, which is not searched again.
    pub(crate) fn open_other(&self, cli_options: &CliOptions) -> Result<Self> {
        Self::open_after(cli_options, Arc::new(Disk), Some(&self.search))
    }

    fn open_after(
        cli_options: &CliOptions,
        store: Arc<dyn Store>,
        earlier: Option<&Search>,
    ) -> Result<Self> {
        let mut found = Discovery::new(cli_options, &store, earlier)?;
        let file_roots = found.roots(Tree::States)?;
        found.search_around(&file_roots);
        let pillar_roots = found.roots(Tree::Pillar)?;
        found.map_master_paths([&file_roots, &pillar_roots]);
        let (master_options, minion_options) = salt_options::configured(&mut found)?;
        let mut mounts = made_up_tops(&mut found, [&file_roots, &pillar_roots]);
        if mounts.is_empty()
            && !has_anything_to_compile(&*store, [&file_roots, &pillar_roots], &master_options)
        {
            return Err(no_tree(found));
        }

        let master = MasterCache::open(&mut found).map(Arc::new);
        let inventory = Inventory::open(&mut found, master.as_ref())?;
        let stubs = chosen_stubs(&mut found)?;
        let gpg = cli_options
            .decrypt
            .then(|| gpg::keyring(&mut found, &master_options).map(Gpg::new))
            .transpose()?;
        let mine = master.clone().map(|cache| Mine::new(cache, &master_options));

        let cachedir = master.as_ref().map(|master| master.cachedir.clone());
        python::locate_modules(&mut found, &master_options, &minion_options, cachedir.as_deref());
        let python = Python::new(&mut found)?;
        let mut finder = Finder::new(&mut found, &master_options, cachedir, &mut mounts);
        let mut options = Options::new(
            master_options,
            minion_options,
            finder.with_gitfs(file_roots)?,
            pillar_roots,
        );
        let pillarenvs = master.as_ref().and_then(|master| Pillarenvs::read(master, &options));
        let externals = finder
            .externals(&options, pillarenvs.as_ref().map(Pillarenvs::possible).unwrap_or_default());
        options.pillar_override = overrides::read(
            "--pillar",
            &cli_options.pillar,
            &found.settings,
            &mut found.decisions,
        )?;
        options.mask_all = salt_options::masks_all(&mut found)?;
        options.secret_globs = salt_options::secret_globs(&mut found)?;
        found.problems.extend(salt_options::unknown_environments(cli_options, &options));
        let absences = Absences::find(&mut found, &options, inventory.is_complete());

        let reaction_folders =
            found.search.in_use().map(|it| it.reaction_folders.clone()).unwrap_or_default();
        let extra_filerefs = found.saltfile_option("extra_filerefs").map(|(_, urls)| urls);
        let Discovery {
            reader,
            consent,
            settings,
            config,
            problems,
            decisions,
            search,
            is_only_site,
            ..
        } = found;
        let mut site = Self {
            options: Arc::new(options),
            problems,
            checkout: reader.checkout.clone(),
            settings,
            consent,
            extra_filerefs,
            is_whole: config.as_ref().is_some_and(|config| config.authority == Authority::Host),
            is_only_site,
            search,
            config_dir: config.map_or_else(|| reader.checkout.clone(), |config| config.folder),
            host: Arc::new(SiteHost {
                stubs,
                python,
                externals,
                mine,
                gpg,
                absences,
                mapped: reader.mapped.clone(),
                reaction_folders,
            }),
            reader,
            mounts,
            master,
            pillarenvs,
            hostless_engine: OnceLock::new(),
            inventory,
            host_files: OnceLock::new(),
            decisions,
        };
        site.add_custom_grains()?;
        Ok(site)
    }

    /// A new view of the files, within the boundary of the checkout.
    pub fn sources(&self) -> Sources {
        Sources::new(self.reader.store.clone(), self.mounts.clone(), self.reader.boundary.clone())
    }

    pub fn host(&self) -> Arc<dyn Host> {
        self.host.clone()
    }

    /// The paths whose change calls for opening the site again. Some do not exist yet, and a folder
    /// stands for the names directly in it.
    pub fn inputs(&self) -> Vec<PathBuf> {
        let mut inputs = self.reader.inputs.clone();
        inputs.retain(|input| !pipe::is_drained(input));
        inputs.sort_unstable();
        inputs.dedup();
        inputs
    }

    /// Any name is a minion: one that no inventory knows has assumed grains.
    pub fn minion(&self, id: &str) -> Result<Arc<Minion>> {
        let is_made_up = !self.inventory.is_complete() && self.makes_up(id);
        let mut named = if is_made_up { vec![] } else { inventory::grains_of_name(id) };
        if named.is_empty() && self.host_files().contains_key(id) {
            named.push(("host", id));
        }
        let mut minion = self.inventory.minion(id, &named)?;
        if is_made_up || id == PLACEHOLDER && self.names_no_minion()? {
            minion.kind = MinionKind::Placeholder;
        }
        let make_engine = || Engine::new(self.sources(), self.options.clone(), Arc::new(NoHost));
        let own = self
            .pillarenvs
            .as_ref()
            .map(|envs| envs.of(&minion, || self.hostless_engine.get_or_init(make_engine)));
        Ok(Arc::new(minion.with_pillarenv(own.unwrap_or_default())))
    }

    /// Whether a minion of this name exists only to be given a state, in a tree without a top file.
    fn makes_up(&self, id: &str) -> bool {
        let made_up = self.layout().and_then(|layout| layout.made_up.as_ref());
        made_up.is_some_and(|tops| tops.makes_up(id)) && self.has_made_up_top()
    }

    pub(crate) fn has_made_up_top(&self) -> bool {
        let mut roots = self.options.file_roots.environments.values().flatten();
        self.layout().is_some_and(|layout| roots.any(|root| layout.is_made_up(root)))
    }

    /// Where a line of a made-up top file is really written, such as in a `.top` file.
    pub(crate) fn real_place(&self, place: Place) -> Option<Place> {
        let made_up = self.layout()?.made_up.as_ref()?;
        place.file().path().starts_with(&made_up.folder).then(|| made_up.real_place(place))?
    }

    fn layout(&self) -> Option<&Layout> {
        self.search.in_use()
    }

    /// None are looked for if the inventory is complete.
    fn host_files(&self) -> &HostFiles {
        self.host_files.get_or_init(|| {
            if self.inventory.is_complete() {
                return HostFiles::new();
            }
            let [states, pillar] = [&self.options.file_roots, &self.options.pillar_roots]
                .map(|roots| Vec::from_iter(roots.environments.values().flatten().cloned()));
            let stacks = self.layout().map_or(&[][..], |layout| &layout.stacks);
            host_files::find(&self.sources(), &states, &pillar, stacks)
        })
    }

    /// A minion of the assumed system that has these grains for certain.
    pub(crate) fn made_up_minion(&self, id: &str, grains: &Value) -> Result<Arc<Minion>> {
        let grains = grains.as_map().cloned().unwrap_or_default();
        self.inventory.made_up(id, &grains, MinionKind::Synthetic).map(Arc::new)
    }

    /// Whether there is no minion to look at, or only the placeholder.
    pub(crate) fn names_no_minion(&self) -> Result<bool> {
        Ok(self.known_minions()?.iter().all(|known| known.evidence == Evidence::Placeholder))
    }

    /// Whether salt-ssh reaches this minion.
    pub(crate) fn is_in_roster(&self, id: &str) -> bool {
        self.inventory.ssh_ids.contains(id)
    }

    /// Whether a dump, the master or this host lists every minion there is.
    pub(crate) fn has_inventory(&self) -> bool {
        self.inventory.is_complete()
    }

    /// Whether nothing says which release of Salt the minion has.
    pub(crate) fn assumes_release_of(&self, minion: &Minion) -> bool {
        let version = minion.grains.get("saltversion");
        !self.inventory.knows_release() && version.is_some_and(|it| it.marks.in_doubt())
    }

    pub fn minion_ids(&self) -> Result<Vec<SmolStr>> {
        Ok(self.known_minions()?.into_iter().map(|known| known.id).collect())
    }

    /// Every minion, and how it is known. Top files are asked only if no dump, master or host has
    /// the full list.
    pub fn known_minions(&self) -> Result<Vec<Known>> {
        let mut known = self.inventory.known()?;
        if self.inventory.is_complete() {
            return Ok(known);
        }
        let with_files = self.host_files().iter().map(|(id, place)| Known {
            id: id.clone(),
            evidence: Evidence::HostFile,
            place: *place,
        });
        let in_tops = self.named_in_tops(&self.sources());
        known = distinct(known.into_iter().chain(in_tops).chain(with_files));
        for made_up in known.iter_mut().filter(|known| self.makes_up(&known.id)) {
            made_up.evidence = Evidence::Placeholder;
        }
        if known.is_empty() {
            known.push(Known {
                id: PLACEHOLDER.into(),
                evidence: Evidence::Placeholder,
                place: Place::NONE,
            });
        }
        Ok(known)
    }

    /// The minions that top files name, as literal targets or in `# CI example:` comments.
    pub(crate) fn named_in_tops(&self, sources: &Sources) -> Vec<Known> {
        let mut tops = vec![];
        for roots in [&self.options.file_roots, &self.options.pillar_roots] {
            let name = self.options.top_file(roots.side);
            let top = |env| {
                roots.candidates(env, &name).into_iter().find_map(|file| sources.read(file).ok()?)
            };
            tops.extend(roots.names().filter_map(top));
        }
        distinct(tops.iter().flat_map(|file| inventory::in_top_file(file)))
    }

    /// Nothing if there is no master here, or it has given this minion no pillar.
    pub fn cached_pillar(&self, id: &str) -> Result<Option<CachedPillar>> {
        let Some(master) = &self.master else { return Ok(None) };
        let named = self.pillarenvs.as_ref().and_then(|envs| envs.named(id).name);
        match master.pillar(id, named.as_deref().or(self.options.pillarenv().as_deref()))? {
            // Most releases keep one pillar for a minion, whatever its own environment is.
            None if self.pillarenvs.is_some() => master.pillar(id, None),
            cached => Ok(cached),
        }
    }

    /// Each setting in use, with where it came from.
    pub(crate) fn decisions(&self) -> Vec<Decision> {
        let mut decisions = self.decisions.clone();
        for name in ["ignore", "elsewhere", "extensions", "paths", "clones", "python_timeout"] {
            if let Some(value) = self.settings.get(name) {
                decisions.add(name, &value, Reason::Written(value.pos));
            }
        }
        for other in self.neighbours() {
            let words = match other.is_aside {
                true => "among tests or examples; --site opens it",
                false => "--site opens it",
            };
            decisions.add_path("other site", &other.name, Reason::Because(words));
        }
        let minion_options = self.settings.mapping("minion_options").unwrap_or_default();
        let master_options = self.options.master.as_map().cloned().unwrap_or_default();
        for (prefix, options) in [("", master_options), ("minion_options:", minion_options)] {
            for (key, value) in options.read().iter().filter(|(key, _)| !key.pos.is_none()) {
                let name = format!("{prefix}{}", key.name_for_message());
                if ![Tree::States.option(), Tree::Pillar.option()].contains(&name.as_str()) {
                    decisions.add(name, value, Reason::Written(key.pos));
                }
            }
        }
        decisions.0
    }
}

fn made_up_tops(found: &mut Discovery, trees: [&Environments; 2]) -> Mounts {
    let Some(made_up) = found.search.in_use().and_then(|layout| layout.made_up.clone()) else {
        return vec![];
    };
    let in_use = |roots: &Environments| {
        roots.values().flatten().any(|root| root.starts_with(&made_up.folder))
    };
    if in_use(trees[0]) {
        let note =
            Problem::note(Code::MadeUpTop, "this tree has no top file, so saltscope made one up");
        found
            .problems
            .push(*note.with_help("choose other states with `highstate MINION --sls NAME`"));
    }
    if in_use(trees[1]) && found.search.in_use().is_some_and(|layout| layout.has_guessed_pillar) {
        let message = "the pillar has no top file, so every minion is given its upper files";
        found.problems.push(*Problem::note(Code::MadeUpTop, message));
    }
    if !trees.into_iter().any(in_use) {
        return vec![];
    }
    let mut mounts: Mounts = vec![(made_up.folder.clone(), made_up.clone())];
    if let Some((prefix, from)) = found.prefixed_root(trees[0]) {
        let at = made_up.root(Tree::States).join(prefix);
        mounts.push((at.clone(), Arc::new(Mount { store: found.reader.store.clone(), from, at })));
    }
    mounts
}

fn has_anything_to_compile(
    store: &dyn Store,
    trees: [&Environments; 2],
    master_options: &Value,
) -> bool {
    let may_exist = |root: &PathBuf| {
        root.exists() || store.is_folder(root) || root.to_string_lossy().contains("__env__")
    };
    trees.iter().flat_map(|roots| roots.values().flatten()).any(may_exist)
        || ["gitfs_remotes", "ext_pillar"].iter().any(|name| master_options.get(name).is_some())
}

fn chosen_stubs(found: &mut Discovery) -> Result<Stubs> {
    let Some((path, reason)) = found.chosen_path("--stubs", found.cli_options.stubs.as_deref())?
    else {
        return Ok(Stubs::default());
    };
    Stubs::read(&path, &mut found.reader).map_err(|problem| problem.at(reason.place()))
}

fn no_tree(found: Discovery) -> Box<Problem> {
    if let Some(refused) =
        found.problems.iter().find(|problem| problem.severity() == Severity::Error)
    {
        return Box::new(refused.clone());
    }
    let message = match &found.config {
        Some(config) => {
            format!("none of the roots of `{}` exists", config.main_file().display())
        }
        None => match found.search.repository().foreign {
            Some(kind) => {
                format!("there is no Salt tree in `{}`: this is {kind}", found.cwd.display())
            }
            None => format!("there is no Salt tree in or above `{}`", found.cwd.display()),
        },
    };
    Problem::error(Code::NoTree, message).with_help(
        "go to a checkout, name the tree with --file-root and --pillar-root, name Salt's configuration with -c, \
         or try `saltscope demo`",
    )
}

/// The first mention of each minion.
fn distinct(mentions: impl Iterator<Item = Known>) -> Vec<Known> {
    let mut first = IndexMap::new();
    for known in mentions {
        first.entry(known.id.clone()).or_insert(known);
    }
    first.into_values().collect()
}
