//! The files that a minion's states make from Jinja templates, each rendered with the variables that Salt gives it.

use std::sync::{Arc, OnceLock};

use rustc_hash::{FxHashMap, FxHashSet};
use smol_str::SmolStr;

use super::highstate::{Call, Declaration, Highstate, malformed};
use super::lowstate::{Chunk, ChunkId, Lowstate};
use super::{Engine, Found, Minion, Outcome, Release, Render, Renderer, Request, Role, Side, signatures};
use crate::source::{Place, Problem, budget, suggest};
use crate::value::regex::{self, Flags};
use crate::value::{Entries, Map, Mapping, StrKey, Value, glob};

pub struct Files {
    /// It never counts as failed: Salt meets these problems only as it applies each state.
    pub outcome: Outcome,
    /// Those of `file.managed`, in the order of the lowstate.
    pub managed: Vec<ManagedFile>,
    /// Those under the folder of a `file.recurse`.
    pub recursed: Vec<ManagedFile>,
}

pub struct ManagedFile {
    pub chunk: ChunkId,
    /// Where it goes on the minion.
    pub path: Value,
    /// The source that was chosen, or else all that were tried.
    pub source: Value,
    /// Absent if there is no such template, it is not text, or it cannot be told which one is meant.
    pub render: Option<Arc<Render>>,
}

/// A `salt://` URL, taken apart.
pub struct SaltUrl {
    pub written: Value,
    pub path: SmolStr,
    /// What follows `?saltenv=`.
    pub env: Option<SmolStr>,
}

/// What one call asks for. It is worked out once for all minions that share the declaration.
struct Job {
    source: Value,
    /// Where the state says `source`.
    place: Place,
    urls: Vec<SaltUrl>,
    env: SmolStr,
    /// All but `source`, which depends on the files that there are; or why Salt would not render it.
    variables: Result<Entries, Box<Problem>>,
    /// For each URL, the finished variables.
    finished: Vec<OnceLock<Value>>,
}

/// By declaration, and then by call.
struct Jobs(Vec<OnceLock<Vec<Option<Job>>>>);

struct Maker<'a> {
    engine: &'a Engine,
    renderer: Renderer<'a>,
    /// By path: what `file.accumulated` has gathered for it so far.
    accumulators: FxHashMap<Value, Value>,
    managed: Vec<ManagedFile>,
    recursed: Vec<ManagedFile>,
}

impl Engine {
    pub fn files(&self, minion: &Minion, highstate: &Highstate, lowstate: &Lowstate) -> Files {
        let renderer =
            Renderer::new(self, minion, Side::Minion, highstate.pillar.clone()).with_grains(&highstate.grains);
        let mut maker =
            Maker { engine: self, renderer, accumulators: FxHashMap::default(), managed: vec![], recursed: vec![] };
        let mut stage = budget::Stage::default();
        for chunk in lowstate.chunks().filter(|chunk| chunk.module() == "file") {
            let step = stage.step(chunk.place(), || match chunk.function() {
                "managed" => with_job(chunk, minion.release, |job| maker.manage(chunk, job)),
                "recurse" => with_job(chunk, minion.release, |job| maker.recurse(chunk, job)),
                "accumulated" => maker.accumulate(chunk),
                _ => {}
            });
            maker.renderer.outcome.unless_stopped(step);
        }
        Files {
            outcome: Outcome { failed: false, ..maker.renderer.outcome },
            managed: maker.managed,
            recursed: maker.recursed,
        }
    }
}

impl Files {
    pub fn all(&self) -> impl Iterator<Item = &ManagedFile> {
        self.managed.iter().chain(&self.recursed)
    }

    /// Each path of a `file.managed` with its text, or with null where it does not render.
    pub fn to_value(&self) -> Value {
        Value::map(self.managed.iter().map(|file| (&file.path, file.text())))
    }
}

impl ManagedFile {
    /// Null if it does not render.
    pub fn text(&self) -> Value {
        match &self.render {
            Some(render) => render.text.clone().filter(|_| !render.failed).into(),
            None => self.source.first_unknown().into(),
        }
    }
}

impl SaltUrl {
    pub fn env_or<'a>(&'a self, default: &'a str) -> &'a str {
        self.env.as_deref().unwrap_or(default)
    }

    pub fn parse(written: &Value) -> Option<Self> {
        let rest = written.as_str()?.strip_prefix("salt://")?;
        let (path, env) = match (rest.split_once("?env="), rest.split_once("?saltenv=")) {
            (Some((path, _)), _) => (path, None),
            (None, Some((path, env))) => (path, Some(env).filter(|env| !env.is_empty())),
            (None, None) => (rest, None),
        };
        let path = path.trim_start_matches('/');
        Some(Self {
            written: written.clone(),
            path: path.strip_prefix('|').unwrap_or(path).into(),
            env: env.map(SmolStr::new),
        })
    }
}

fn with_job(chunk: Chunk, release: Release, work: impl FnOnce(&Job)) {
    let (declaration, file) = (chunk.declaration, chunk.file());
    let make = |call| Job::new(declaration, call, chunk.env(), release);
    let Some(index) = chunk.as_declared() else {
        return make(chunk.call()).as_ref().map_or((), work);
    };
    let jobs = file.render.derived(|| Jobs(file.sls.declarations.iter().map(|_| OnceLock::new()).collect()));
    if let Some(job) = &jobs.0[index].get_or_init(|| declaration.calls.iter().map(make).collect())[chunk.call_index()] {
        work(job);
    }
}

impl Job {
    /// `None` unless the call renders Jinja, and only from `salt://`.
    fn new(declaration: &Declaration, call: &Call, env: &str, release: Release) -> Option<Self> {
        let argument = |key| declaration.argument(call, key).map(|(_, value)| value);
        argument("template").filter(|template| template.as_str() == Some("jinja"))?;
        let (key, source) = declaration.argument(call, "source")?.clone();
        let urls: Vec<_> = match source.as_list() {
            Some(list) => list.inspect().iter().map(SaltUrl::parse).collect::<Option<_>>()?,
            None => vec![SaltUrl::parse(&source)?],
        };
        let env = argument("saltenv").and_then(Value::as_str).unwrap_or(env).into();
        let (variables, finished) =
            (variables(declaration, call, release), urls.iter().map(|_| OnceLock::new()).collect());
        Some(Self { source, place: key.site, urls, env, variables, finished })
    }

    fn env_of<'a>(&'a self, url: &'a SaltUrl) -> &'a str {
        url.env_or(&self.env)
    }
}

/// The arguments that Salt passes on, but for `name` and `source`; then `defaults`; then `context`.
fn variables(declaration: &Declaration, call: &Call, release: Release) -> Result<Entries, Box<Problem>> {
    let argument = |key| declaration.argument(call, key).map(|(_, value)| value.clone()).unwrap_or_default();
    let is_recursive = declaration.function_name() == "recurse";
    let mode = normal_mode(&argument(if is_recursive { "file_mode" } else { "mode" }));
    let own = [("user", argument("user")), ("group", argument("group")), ("mode", mode), ("attrs", argument("attrs"))];
    let mut variables: Entries = own.into_iter().map(|(name, value)| (name.into(), value)).collect();
    for (key, value) in declaration.arguments(call) {
        let name = key.as_str().unwrap_or_default();
        if matches!(name, "salt" | "pillar" | "grains" | "opts") {
            let problem = malformed(key, format!("`{name}` clashes with a variable that Salt gives every template"));
            return Err(problem.with_help("move it under `context`"));
        }
        let takes = |function| signatures::takes(release, function, name);
        if !(signatures::is_keyword(release, name) || takes("file.managed") || is_recursive && takes("file.recurse")) {
            variables.insert(key.clone(), value.clone());
        }
    }
    for key in ["defaults", "context"] {
        let value = argument(key);
        if let Some(map) = value.as_map() {
            variables.extend(map.read().iter().map(|(name, value)| (name.clone(), value.clone())));
        } else if value.is_true() || value.is_unknown() {
            let problem = malformed(&value, format!("`{key}` must be a mapping, not {}", value.described()));
            return Err(problem.with_help("indent `name: value` lines under it by four spaces, without `- `"));
        }
    }
    if let Some(folder) = variables.get(&StrKey("sls")).and_then(Value::as_str).map(|sls| sls.replace('.', "/")) {
        for (name, separator) in [("slspath", "/"), ("slsdotpath", "."), ("slscolonpath", ":"), ("sls_path", "_")] {
            variables.entry(name.into()).or_insert_with(|| folder.trim_end_matches('/').replace('/', separator).into());
        }
    }
    Ok(variables)
}

/// Four digits, as a string. `keep` leaves the template without a mode.
pub fn normal_mode(mode: &Value) -> Value {
    let text = mode.to_text().replace("0o", "0");
    if mode.is_none() || text.eq_ignore_ascii_case("keep") {
        return Value::NONE;
    }
    if mode.is_unknown() {
        return mode.clone();
    }
    let digits = text.trim_matches('"').trim_matches('\'').trim_start_matches('0');
    Value { kind: Value::from(format!("{digits:0>4}")).kind, ..*mode }
}

/// Finishes the variables. What a state sets under `context` beats even these.
fn with_defaults(variables: &Entries, defaults: impl IntoIterator<Item = (&'static str, Value)>) -> Value {
    let mut variables = variables.clone();
    for (name, value) in defaults {
        variables.entry(name.into()).or_insert(value);
    }
    Map::new(Mapping::Plain, variables).into()
}

impl Maker<'_> {
    fn manage(&mut self, chunk: Chunk, job: &Job) {
        let mut file =
            ManagedFile { chunk: chunk.key, path: chunk.name().clone(), source: job.source.clone(), render: None };
        let roots = &self.engine.options.file_roots;
        let find = |(index, url): (usize, &SaltUrl)| match url.written.is_unknown() {
            true => Some((index, None)),
            false => Some((index, Some(self.engine.find_file(roots, job.env_of(url), &url.path)?))),
        };
        match (job.urls.iter().enumerate().find_map(find), &job.variables) {
            (None, _) => self.report_missing(job, false),
            (Some((index, None)), _) => file.source = job.urls[index].written.clone(),
            (Some(_), Err(problem)) => self.renderer.outcome.report(problem.clone()),
            (Some((index, Some(found))), Ok(variables)) => {
                file.source = job.urls[index].written.clone();
                let own = || [("name", file.path.clone()), ("source", file.source.clone())];
                let variables = match self.accumulators.get(&file.path) {
                    Some(gathered) => {
                        with_defaults(variables, own().into_iter().chain([("accumulator", gathered.deep_copy())]))
                    }
                    None => job.finished[index].get_or_init(|| with_defaults(variables, own())).clone(),
                };
                file.render = self.render(found, job, variables);
            }
        }
        self.managed.push(file);
    }

    /// Salt copies a binary file as it is.
    fn render(&mut self, found: Found, job: &Job, variables: Value) -> Option<Arc<Render>> {
        if self.engine.sources.read(found.file).is_err_and(|problem| problem.code == "not-utf8") {
            return None;
        }
        let (roots, env) = (self.engine.options.file_roots.clone(), job.env.clone());
        Some(self.renderer.render(&Request { found, roots, env, role: Role::Managed, variables: Some(variables) }))
    }

    fn recurse(&mut self, chunk: Chunk, job: &Job) {
        let variables = match &job.variables {
            _ if job.source.first_unknown().is_some() => return,
            Ok(variables) => variables,
            Err(problem) => return self.renderer.outcome.report(problem.clone()),
        };
        let (engine, mut taken, mut has_source) = (self.engine, FxHashSet::default(), false);
        let (roots, merges) = (&engine.options.file_roots, chunk.argument("merge").is_some_and(Value::is_true));
        for url in &job.urls {
            let (env, folder) = (job.env_of(url), url.path.trim_end_matches('/'));
            let listing = engine.listing(roots, env);
            if has_source && !merges || !folder.is_empty() && listing.folders.binary_search(&folder.into()).is_err() {
                continue;
            }
            has_source = true;
            let prefix = if folder.is_empty() { String::new() } else { format!("{folder}/") };
            let from = listing.files.partition_point(|name| **name < *prefix);
            for (name, relative) in
                listing.files[from..].iter().map_while(|name| Some((name, name.strip_prefix(&prefix)?)))
            {
                let wanted = is_copied(chunk, relative) && taken.insert(relative.to_owned());
                let Some(found) = engine.find_file(roots, env, name).filter(|_| wanted) else { continue };
                let like = |model: &Value, text: String| Value { kind: Value::from(text).kind, ..*model };
                let path = like(chunk.name(), format!("{}/{relative}", chunk.name().to_text().trim_end_matches('/')));
                let source = like(&url.written, format!("salt://{name}?saltenv={env}"));
                let variables = with_defaults(variables, [("name", path.clone()), ("source", source.clone())]);
                if let Some(render) = self.render(found, job, variables) {
                    self.recursed.push(ManagedFile { chunk: chunk.key, path, source, render: Some(render) });
                }
            }
        }
        if !has_source {
            self.report_missing(job, true);
        }
    }

    fn accumulate(&mut self, chunk: Chunk) {
        let (Some(path), Some(text)) = (chunk.argument("filename"), chunk.argument("text")) else { return };
        let gathered = self.accumulators.entry(path.clone()).or_insert_with(|| Map::default().into());
        let Some(gathered) = gathered.as_map() else { return };
        let mut lines = gathered.get(chunk.name()).map(|lines| lines.items()).unwrap_or_default();
        for line in text.items_or_itself() {
            if !lines.contains(&line) {
                lines.push(line);
            }
        }
        gathered.insert(chunk.name(), Value::list(lines));
    }

    fn report_missing(&mut self, job: &Job, is_folder: bool) {
        self.renderer.outcome.report(self.engine.no_source(job.place, &job.source, &job.urls, &job.env, is_folder));
    }
}

impl Engine {
    /// The problem for a `source` of which no URL leads anywhere. `key` and `env` are the state's own.
    pub fn no_source(&self, key: Place, source: &Value, urls: &[SaltUrl], env: &str, is_folder: bool) -> Box<Problem> {
        let what = if is_folder { "folder" } else { "file" };
        let written: Vec<_> = urls.iter().map(|url| format!("`{}`", url.written.named())).collect();
        let message = match (written.as_slice(), urls.first().map(|url| url.env_or(env))) {
            ([], _) => "the list of sources is empty".into(),
            ([only], Some(env)) if env != "base" => format!("there is no {what} {only} in the environment `{env}`"),
            ([only], _) => format!("there is no {what} {only}"),
            (several, _) => format!("none of these sources exists: {}", several.join(", ")),
        };
        // A macro that writes the sources of many states is no help in finding this one.
        let place = urls.first().map(|url| url.written.site).filter(|place| place.file() == key.file()).unwrap_or(key);
        let problem = Problem::error("missing-source", message).at(place).doubted(source.deep_marks().in_doubt());
        let Some(url) = urls.last().filter(|url| !url.written.is_secret()) else { return problem };
        let listing = self.listing(&self.options.file_roots, url.env_or(env));
        let known = if is_folder { &listing.folders } else { &listing.files };
        // A file of the same name in another folder of the same formula is likelier than a misspelling.
        let (top, last) = (url.path.split('/').next(), url.path.rsplit('/').next());
        let moved = known.iter().find(|name| name.split('/').next() == top && name.rsplit('/').next() == last);
        match moved.or_else(|| suggest::nearest(&url.path, known)) {
            Some(near) => problem.missing(url.path.as_str()).meaning(&url.path, near),
            None => problem.missing(url.path.as_str()),
        }
    }
}

/// Whether `file.recurse` takes a file, given its path within the source folder.
pub fn is_copied(chunk: Chunk, relative: &str) -> bool {
    let fits = |pattern: &Value| match pattern.to_text().strip_prefix("E@") {
        Some(expression) => {
            regex::compile(expression, Flags::empty()).and_then(|regex| regex.is_match(relative)).unwrap_or(false)
        }
        None => glob::matches(&pattern.to_text(), relative),
    };
    let verdict = |key| {
        let patterns = chunk.argument(key).filter(|patterns| patterns.is_true())?;
        Some(patterns.as_list().map_or_else(|| fits(patterns), |list| list.inspect().iter().any(fits)))
    };
    let is_too_deep = chunk
        .argument("maxdepth")
        .and_then(Value::as_int)
        .is_some_and(|most| relative.matches('/').count() as i64 > most);
    !is_too_deep && verdict("include_pat") != Some(false) && verdict("exclude_pat") != Some(true)
}
