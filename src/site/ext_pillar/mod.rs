//! What a master adds to its roots: external pillar, and the files of gitfs.

mod file_tree;
mod nodegroups;
mod stack;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use rustc_hash::FxHashMap;
use smol_str::SmolStr;

use super::config::salt_config::Role;
use super::config::value_shapes::one_or_many;
use super::discover::Discovery;
use super::input::reader::Authority;
use super::python::Python;
use super::remotes::git_pillar::{Asked, GitPillar};
use super::stubs::Stubs;
use super::{Mounts, remotes};
use crate::base::{Code, Place, Problem, Result};
use crate::salt::pillar::{Layer, Source};
use crate::salt::{External, Options, Plugin, RenderContext, Renderer, Side};
use crate::value::{Args, Value};
pub use stack::Traverse;

/// An external pillar with one of these in its name gives nothing but secrets.
const SECRET_STORES: [&str; 4] = ["vault", "nacl", "sdb", "secret"];

/// Where each path in the settings of an external pillar is on this machine, if it may be read.
type Paths = FxHashMap<String, PathBuf>;

#[derive(Default)]
pub struct Externals {
    /// By the place of their entry in `ext_pillar`, and by a minion's own `pillarenv`.
    git: FxHashMap<(Place, Option<SmolStr>), Result<GitPillar>>,
    paths: Paths,
}

/// Looks for what the master's options name, while a site is being opened.
pub struct Finder<'f, 'd> {
    pub(crate) found: &'f mut Discovery<'d>,
    pub(crate) master: Value,
    /// Salt's cache, if there is one that may be read.
    pub(crate) cachedir: Option<PathBuf>,
    pub(crate) mounts: &'f mut Mounts,
    pub(crate) commits: remotes::Commits,
}

impl<'f, 'd> Finder<'f, 'd> {
    /// `cachedir` is the master's, if one has run here.
    pub fn new(
        found: &'f mut Discovery<'d>,
        master: &Value,
        cachedir: Option<PathBuf>,
        mounts: &'f mut Mounts,
    ) -> Self {
        // A masterless minion keeps clones of its own.
        let config = found.config.as_ref().filter(|config| {
            config.role == Role::Masterless && config.authority == Authority::Host
        });
        let cachedir = cachedir
            .or_else(|| Some(config?.rooted("cachedir", "/var/cache/salt/minion", &found.reader)));
        Self {
            found,
            master: master.clone(),
            cachedir,
            mounts,
            commits: remotes::Commits::default(),
        }
    }

    /// `own_envs` are those that some minions have for their `pillarenv`.
    pub fn externals(&mut self, options: &Options, own_envs: BTreeSet<SmolStr>) -> Externals {
        let mut externals = Externals::default();
        self.add_externals(&mut externals, options, None);
        // Each further environment would repeat what has been said of the same entries.
        let (decisions, problems) = (self.found.decisions.0.len(), self.found.problems.len());
        for own_env in own_envs {
            self.add_externals(&mut externals, options, Some(own_env));
        }
        self.found.decisions.0.truncate(decisions);
        self.found.problems.truncate(problems);
        externals
    }

    fn add_externals(
        &mut self,
        externals: &mut Externals,
        options: &Options,
        own_env: Option<SmolStr>,
    ) {
        let (pillarenv, saltenv) =
            (own_env.as_deref().map(String::from).or(options.pillarenv()), options.saltenv());
        let asked = Asked { pillarenv: pillarenv.as_deref(), saltenv: saltenv.as_deref() };
        let env = asked.env();
        let excluded = options.names(Side::Master, "exclude_ext_pillar");
        for (name, settings) in one_or_many(&self.master.get("ext_pillar").unwrap_or_default())
            .iter()
            .flat_map(Value::pairs)
        {
            let args = arguments(&settings);
            match name.as_str().filter(|name| !excluded.iter().any(|other| other == name)) {
                Some("git") => drop(
                    externals
                        .git
                        .insert((name.pos, own_env.clone()), self.git_pillar(&settings, asked)),
                ),
                Some("stack") => externals.paths.extend(
                    stack::named_files(&args, env).iter().filter_map(|file| self.admit(file, true)),
                ),
                Some("file_tree") => {
                    let root = settings.get("root_dir").or(args.positional.first().cloned());
                    let root = root.filter(|root| root.to_text().starts_with('/'));
                    externals.paths.extend(root.and_then(|root| self.admit(&root, false)));
                }
                _ => {}
            }
        }
    }

    fn admit(&mut self, written: &Value, with_its_folder: bool) -> Option<(String, PathBuf)> {
        let (base, reader) = (self.found.base_of(written), &mut self.found.reader);
        let path = reader.locate(written.as_str()?, &base);
        let folder = path.parent().filter(|_| with_its_folder).unwrap_or(Path::new(&path));
        let authority = reader.authority_of(written);
        let admitted = reader
            .admit(folder, authority)
            .map_err(|problem| self.found.problems.push(*problem.at(written.pos)));
        // A master's own folder that is absent is empty. One that a checkout names is just
        // somewhere else.
        let is_elsewhere = authority != Authority::Host && !folder.exists();
        (admitted.is_ok() && !is_elsewhere).then(|| (written.to_text().into_owned(), path))
    }
}

impl Externals {
    /// One entry of `ext_pillar`: from a stub, the tree's own module, the code here, or the
    /// installed Salt's.
    pub fn answer(
        &self,
        renderer: &mut Renderer,
        name: &Value,
        settings: &Value,
        stubs: &Stubs,
        python: &Python,
    ) -> Result<Option<External>> {
        let (engine, text, args) = (renderer.engine, name.to_text(), arguments(settings));
        let whole = |data| unlayered(&text, data);
        if let Some(data) = stubs.answer(&renderer.minion.id, &format!("ext_pillar.{text}"), &args)
        {
            return whole(data);
        }
        let is_own = engine.plugins(Side::Master, Plugin::Pillar).contains_key(&*text);
        if let Some(git) =
            self.git.get(&(name.pos, renderer.minion.pillarenv.name.clone())).filter(|_| !is_own)
        {
            return Ok(Some(git.as_ref().map_err(Box::clone)?.compile(renderer)));
        }
        // The engine does the decrypting, when no answer comes from here.
        if text == "gpg" && !is_own {
            return Ok(None);
        }
        let compile = |ctx: &mut RenderContext| {
            ctx.set_site(name.pos);
            let answer = match &*text {
                "nodegroups" if !is_own => whole(nodegroups::compile(ctx, name, args)?)?,
                "file_tree" if !is_own => file_tree::compile(ctx, name, args, &self.paths)?,
                "stack" if !is_own => stack::compile(ctx, name, &args, &self.paths)?,
                _ if is_own || python.is_trusted() => {
                    python.ext_pillar(ctx, &text, settings)?.map_or(Ok(None), whole)?
                }
                _ => None,
            };
            if answer.is_none() {
                ctx.report(not_run(name));
            }
            Ok(answer)
        };
        renderer.scoped(&engine.options.pillar_roots, "base", name.pos.file(), compile)
    }
}

/// An answer that came as one value. Nothing if it is unknown.
fn unlayered(name: &str, data: Value) -> Result<Option<External>> {
    match data.as_map() {
        None if data.is_unknown() => Ok(None),
        None if data.is_true() => {
            let message =
                format!("the external pillar `{name}` gives {}, not a mapping", data.type_phrase());
            Err(Problem::error(Code::MalformedPillar, message).at(data.pos))
        }
        _ => {
            let is_secret = SECRET_STORES.iter().any(|store| name.contains(store));
            Ok(Some(External {
                data: if is_secret { data.all_secret() } else { data },
                layers: vec![],
            }))
        }
    }
}

fn not_run(name: &Value) -> Box<Problem> {
    let name = name.name_for_message();
    Problem::note(Code::UnknownExtPillar, format!("what the external pillar `{name}` gives is unknown")).with_help(
        format!(
            "answer it with a stub for `ext_pillar.{name}`, or list it under `exclude_ext_pillar` in .saltscope.yaml"
        ),
    )
}

/// Salt passes a mapping as keywords, a list as so many arguments, and anything else as one.
fn arguments(settings: &Value) -> Args {
    match (settings.as_map(), settings.as_list()) {
        (Some(_), _) => Args {
            named: settings
                .pairs()
                .into_iter()
                .map(|(key, value)| (key.to_text().into(), value))
                .collect(),
            ..Args::default()
        },
        (_, Some(items)) => Args::new(items.read().iter().cloned()),
        _ => Args::new([settings.clone()]),
    }
}

fn layer(name: &Value, data: Value, via: Option<Value>) -> Layer {
    Layer { data, source: Source::External(name.clone()), via: via.into_iter().collect() }
}
