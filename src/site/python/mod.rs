//! The tree's own Python, and the parts of an installed Salt that have no copy here. With trust
//! they run in workers (assets/worker); without it nothing runs, and what they would give is
//! unknown.
//!
//! Pillar files can use the tree's `_modules`, as on a master that has run `saltutil.sync_all`.
//!
//! Modules start afresh for each render, which lets minions share renders. One that keeps state
//! (`__context__`, `global`, a caching decorator or a module-level container that it writes to)
//! keeps it through one stage of one minion's compile, and a file whose calls use that state is
//! rendered anew each time.
//!
//! Python can store an unknown, return it or put it in a string, and the rest of its result is then
//! a guess. If it tests, compares or takes apart an unknown, the whole call is unknown.

mod decoy_run;
mod git_revision;
mod grains;
mod job;
mod marshal;
mod module_dirs;
mod permissions;
mod pool;
mod process;
mod protocol;
mod results;

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use parking_lot::Mutex;
use rustc_hash::FxHashMap;

use super::discover::Discovery;
use crate::base::{Code, FileId, Problem, Result, limits};
use crate::jinja::Foreign;
use crate::salt::{Module, Options, Plugin, RenderContext, Side, plugins};
use crate::value::{Args, Entries, Map, Mapping, Marks, Text, Value, exception, secret};
use crate::vfs::{Changes, SourceFile};
use decoy_run::Replay;
use job::{Answer, Job};
use marshal::Provenance;
pub use module_dirs::locate_modules;
use permissions::Permissions;
use pool::{Pool, Start};
use process::Process;
use protocol::{JobKind, Request, SessionStart};
use results::Results;

const TEMPLATE_LANGUAGES: [&str; 4] = ["mako", "wempy", "cheetah", "genshi"];
/// After so many, a function is not tried again until a save: a fleet must not wait for it once per
/// minion.
const MOST_TIMEOUTS: usize = 2;

pub struct Python {
    permissions: Option<Permissions>,
    pool: Arc<Pool>,
    /// The master's paths, and the folders that stand for them here.
    moved: Vec<(PathBuf, PathBuf)>,
}

/// The timeouts of each function in one view of the tree.
type Timeouts = Mutex<FxHashMap<String, Vec<Problem>>>;

impl Python {
    /// No worker starts until one is needed.
    pub fn new(found: &mut Discovery) -> Result<Self> {
        let moved = found.reader.mapped.clone();
        Ok(Self { permissions: permissions::permissions(found)?, pool: Arc::default(), moved })
    }

    pub fn is_trusted(&self) -> bool {
        self.permissions.is_some()
    }

    pub fn has_effects(&self) -> bool {
        self.permissions.as_ref().is_some_and(Permissions::allows_any)
    }

    /// `salt[function](args)`, or a filter, test or global of Jinja, if the function is the tree's.
    pub fn call(
        &self,
        ctx: &mut RenderContext,
        function: &str,
        args: &Args,
    ) -> Result<Option<Value>> {
        let (job, callee) = match jinja_extension(ctx, function) {
            Some(callee) => (JobKind::CallExtension, callee),
            None if self.might_have(ctx, function) => (JobKind::Call, function.into()),
            None if function == "saltutil.runner" => return self.runner(ctx, args),
            None => return absent(ctx, function),
        };
        let (site, [positional, named]) = (ctx.pos(), packed(args));
        Ok(match self.run(ctx, job, function, &[callee, positional, named])? {
            Answer::Value(value) => Some(value),
            Answer::Absent => absent(ctx, function)?,
            Answer::Unknown => Some(ctx.unknown(function, args, site)),
        })
    }

    /// `saltutil.runner`, if it names one of the tree's `_runners`.
    fn runner(&self, ctx: &mut RenderContext, args: &Args) -> Result<Option<Value>> {
        let by_keyword = args.named.iter().find(|(keyword, _)| keyword == "name");
        let name = args.positional.first().or(by_keyword.map(|(_, name)| name));
        let Some(name) = name.filter(|name| !name.is_secret()).and_then(Value::as_str) else {
            return Ok(None);
        };
        let module = name.split('.').next().unwrap_or_default();
        if ctx.engine.plugins_called(Side::Master, Plugin::Runners, module).is_empty() {
            return Ok(None);
        }
        let answer = self.run(ctx, JobKind::Runner, &format!("runner.{name}"), &packed(args))?;
        Ok(if let Answer::Value(value) = answer { Some(value) } else { None })
    }

    /// True if the function is the tree's. Otherwise Salt itself might have it.
    pub fn has_function(&self, ctx: &mut RenderContext, function: &str) -> Option<bool> {
        if jinja_extension(ctx, function).is_some() {
            return Some(true);
        }
        if !self.might_have(ctx, function) {
            return None;
        }
        match self.run(ctx, JobKind::Has, function, &[function.into()]) {
            Ok(Answer::Value(has)) => has.is_true().then_some(true),
            Ok(Answer::Absent | Answer::Unknown) => None,
            Err(problem) => {
                ctx.report(problem);
                None
            }
        }
    }

    pub fn foreign(
        &self,
        ctx: &mut RenderContext,
        object: &Value,
        operation: Foreign,
    ) -> Result<Value> {
        if object.as_object::<marshal::Handle>().is_none() {
            return Err(exception(format!("a {} cannot be used like this", object.type_name())));
        }
        let (verb, operands) = match operation {
            Foreign::Attribute(name) => ("attribute", vec![name.into()]),
            Foreign::Item(key) => ("item", vec![key.clone()]),
            Foreign::Call(args) => ("call", packed(&args).into()),
            Foreign::Iterate => ("iterate", vec![]),
            Foreign::Length => ("length", vec![]),
            Foreign::Truth => ("truth", vec![]),
            Foreign::Contains(item) => ("contains", vec![item.clone()]),
            Foreign::Compare(operator, other) => (operator, vec![other.clone()]),
        };
        let (site, values) = (ctx.pos(), [vec![verb.into(), object.clone()], operands].concat());
        match self.run(ctx, JobKind::Operate, "object", &values)? {
            Answer::Value(value) => Ok(value),
            Answer::Absent => {
                let name = values.last().map(Value::name_for_message).unwrap_or_default();
                Err(Problem::error(Code::MissingKey, format!("this Python object has no `{name}`"))
                    .missing(name))
            }
            Answer::Unknown => Ok(ctx.unknown(
                &format!("object.{verb}"),
                &Args::new(values.into_iter().skip(1)),
                site,
            )),
        }
    }

    /// `py`, one of the tree's `_renderers`, or one of the installed Salt's.
    pub fn render(
        &self,
        ctx: &mut RenderContext,
        renderer: &str,
        arguments: &str,
        input: &Value,
        variables: &Entries,
    ) -> Result<Option<Value>> {
        let written =
            input.as_str().and_then(|_| Text::of(input).pieces().next().map(|(_, run)| run.pos));
        let file = written.filter(|place| !place.is_none()).map_or(ctx.file, |place| place.file());
        // Salt's `py` runs the file itself, whatever the renderers before it made of it.
        let source = if renderer == "py" && file == ctx.file { ctx.read_path(file)? } else { None };
        let input = source
            .filter(|file| file.text.starts_with("#!"))
            .map_or_else(|| input.clone(), |file| file.text.as_str().into());
        let variables = Map::new(Mapping::Plain, variables.clone()).into();
        let values =
            [renderer.into(), arguments.trim().into(), input, path_text(file).into(), variables];
        Ok(self.run(ctx, JobKind::Render, &format!("renderer.{renderer}"), &values)?.finished())
    }

    /// One of the tree's `_pillar`, or an external pillar of the installed Salt.
    pub fn ext_pillar(
        &self,
        ctx: &mut RenderContext,
        name: &str,
        settings: &Value,
    ) -> Result<Option<Value>> {
        let values = [name.into(), ctx.minion.id.clone().into(), settings.deep_copy()];
        Ok(self.run(ctx, JobKind::ExtPillar, &format!("ext_pillar.{name}"), &values)?.finished())
    }

    /// One of the tree's `_tops`, or a module of `master_tops` of the installed Salt.
    pub fn master_tops(&self, ctx: &mut RenderContext, name: &str) -> Result<Option<Value>> {
        // The worker asks for pillar and grains itself, so that only what the module reads counts.
        let sent =
            ctx.engine.options.seen_by(ctx.minion, Side::Minion, &Value::NONE).cow_copy().pairs();
        let sent = sent
            .into_iter()
            .filter(|(option, _)| !matches!(option.as_str(), Some("pillar" | "grains")));
        Ok(self
            .run(
                ctx,
                JobKind::MasterTops,
                &format!("master_tops.{name}"),
                &[name.into(), Value::map(sent)],
            )?
            .finished())
    }

    /// Whether the tree's Python is among the changes. Any render might then call something else.
    pub fn is_changed(options: &Options, changes: &Changes) -> bool {
        let is_python =
            |file: &&FileId| file.path().extension().is_some_and(|extension| extension == "py");
        let suspects: Vec<_> =
            changes.files.iter().filter(is_python).chain(&changes.folders).collect();
        let holds_one =
            |folder: &PathBuf| suspects.iter().any(|changed| changed.path().starts_with(folder));
        !suspects.is_empty() && plugins::all_folders(options, &Plugin::ALL).iter().any(holds_one)
    }

    fn might_have(&self, ctx: &RenderContext, function: &str) -> bool {
        let (files, name) = candidates(ctx, function);
        files.iter().any(|file| self.is_trusted() || Module(&file.text).defines(name))
    }

    /// `name` is what a stub or `--allow` would call the code.
    fn run(
        &self,
        ctx: &mut RenderContext,
        job: JobKind,
        name: &str,
        values: &[Value],
    ) -> Result<Answer> {
        let Some(permissions) = &self.permissions else {
            ctx.report_as_is(*untrusted());
            return Ok(Answer::Unknown);
        };
        let timeouts = ctx.engine.cache_for_revision.get::<Timeouts>();
        let key =
            if job == JobKind::Render { format!("{name} {:?}", ctx.file) } else { name.into() };
        if let Some(problem) =
            timeouts.lock().get(&key).and_then(|seen| seen.get(MOST_TIMEOUTS - 1))
        {
            ctx.never_reuse();
            return Err(Box::new(problem.clone()));
        }
        let answer = self.run_in_worker(permissions, ctx, job, name, values);
        if let Some(problem) =
            answer.as_ref().err().filter(|problem| problem.code == Code::PythonTimeout)
        {
            timeouts.lock().entry(key).or_default().push(Problem::clone(problem));
        }
        answer
    }

    fn run_in_worker(
        &self,
        permissions: &Permissions,
        ctx: &mut RenderContext,
        job: JobKind,
        name: &str,
        values: &[Value],
    ) -> Result<Answer> {
        let results = ctx.engine.cache_for_revision.get::<Results>();
        let allowed = permissions.allowed(name);
        let key = allowed.is_empty().then(|| Results::key(ctx, job, values)).flatten();
        if let Some(result) = key.and_then(|key| results.get(ctx, key)) {
            return Ok(Answer::Value(result));
        }
        let interpreter = permissions
            .interpreter
            .as_deref()
            .ok_or_else(|| no_interpreter("there is no `python3`"))?;
        let not_started = |error| no_interpreter(&format!("{}: {error}", interpreter.display()));
        let (session, start) =
            self.pool.session(ctx, interpreter, permissions.time_limit).map_err(not_started)?;
        if session.process.jobs.load(Relaxed) >= limits::NESTED_RENDERS {
            return Err(limits::exceeded(
                limits::NESTED_RENDERS,
                "calls to Python inside each other",
            ));
        }

        let request = |allowed| Request {
            kind: job,
            values: vec![],
            allowed,
            seconds: permissions.time_limit.as_secs_f64(),
            tree: None,
            session: None,
        };
        let rehearse = |ctx: &RenderContext, script: &Replay| {
            let session = Some(session_start(ctx, Start::Afresh, &self.moved));
            let request = Request { session, ..request(vec![]) };
            script.rehearse(request, |request| {
                let lease = self.pool.lease(interpreter, permissions.time_limit).ok()?;
                add_code(request, ctx, &lease.process);
                Some(lease)
            })
        };
        let mut request = request(allowed);
        if !matches!(start, Start::SameRender) {
            depend_on_code(ctx);
            request.session = Some(session_start(ctx, start, &self.moved));
            add_code(&mut request, ctx, &session.process);
        }
        let is_template = TEMPLATE_LANGUAGES
            .iter()
            .any(|language| name.strip_prefix("renderer.") == Some(language));
        let is_outside = job == JobKind::Render && !is_template && ctx.side == Side::Minion;
        let was_outside = session.outside_templates.fetch_or(is_outside, Relaxed);
        let (site, stands_in_python) = (
            ctx.pos(),
            matches!(
                job,
                JobKind::Render | JobKind::ExtPillar | JobKind::MasterTops | JobKind::Grains
            ),
        );
        let made = Provenance { marks: Marks::empty(), site, stands_in_python };
        let mut job = Job {
            ctx,
            session: &session,
            name,
            time_limit: permissions.time_limit,
            made,
            errors: vec![],
            is_pure: true,
            script: Replay::new(values),
            rehearse: &rehearse,
        };
        let answer = job.run(request, values);
        if let (Some(key), Ok(Answer::Value(result)), true) = (key, &answer, job.is_pure) {
            results.keep(key, result);
        }
        session.outside_templates.store(was_outside, Relaxed);
        ctx.set_site(site);
        answer
    }
}

impl Answer {
    /// Data that has left Python for good, and shares nothing with the render.
    fn finished(self) -> Option<Value> {
        if let Self::Value(value) = self { Some(secret::mark_by_look(&value)) } else { None }
    }
}

/// The path and the Python name of what the tree has added to Jinja as `function`.
fn jinja_extension(ctx: &RenderContext, function: &str) -> Option<Value> {
    if function.contains('.') {
        return None;
    }
    let found = ctx.engine.jinja_extension(function)?;
    Some(Value::tuple([path_text(found.file.id), found.function.to_string()]))
}

/// The files that might offer `module.name`, and that name.
fn candidates<'a, 'f>(
    ctx: &RenderContext<'a>,
    function: &'f str,
) -> (&'a [Arc<SourceFile>], &'f str) {
    let (module, name) = function.split_once('.').unwrap_or_default();
    (ctx.engine.plugins_called(ctx.side, Plugin::Modules, module), name)
}

/// Leaves a function that the tree lacks to Salt, unless it is a near miss of one that the tree
/// has.
fn absent(ctx: &RenderContext, function: &str) -> Result<Option<Value>> {
    let ([file], name) = candidates(ctx, function) else { return Ok(None) };
    let Some(meant) = Module(&file.text).meant(name) else { return Ok(None) };
    let problem =
        Problem::error(Code::UnknownFunction, format!("the tree has no function `{function}`"));
    Err(problem
        .missing(function)
        .with_suggestion(name, meant)
        .with_note(file.id.start(), "its module is here"))
}

/// Puts all of the tree's Python on a render's record, once: any file might import any other.
fn depend_on_code(ctx: &mut RenderContext) {
    struct Done;
    let RenderContext { engine, record, cache_for_render, .. } = ctx;
    cache_for_render.get_or_make(|| {
        record.files.extend(engine.python_code().files.iter().map(|file| file.id));
        Done
    });
}

/// Adds the tree's Python to a request, unless the worker has it.
fn add_code(request: &mut Request, ctx: &RenderContext, process: &Process) {
    let code = ctx.engine.python_code();
    if process.code.swap(code.fingerprint, Relaxed) != code.fingerprint {
        let files = code.files.iter().map(|file| (path_text(file.id), file.text.clone()));
        request.tree = Some(files.collect());
    }
}

fn session_start(ctx: &RenderContext, start: Start, moved: &[(PathBuf, PathBuf)]) -> SessionStart {
    let (engine, side) = (ctx.engine, ctx.side);
    let text = |path: &Path| path.to_string_lossy().into_owned();
    let paths = |files: &[Arc<SourceFile>]| files.iter().map(|file| path_text(file.id)).collect();
    let index = |plugin: Plugin| {
        let side = if plugin == Plugin::Runners { Side::Master } else { side };
        let names = engine.plugins(side, plugin).iter();
        (plugin.name(), names.map(|(name, files)| (name.to_string(), paths(files))).collect())
    };
    let utilities = Plugin::Utils.folders(&engine.options, side);
    SessionStart {
        past: engine.sources.past().iter().flat_map(|past| past.work_trees()).map(text).collect(),
        moved: moved.into(),
        same_minion: matches!(start, Start::SameMinion),
        catalog: Plugin::ALL.into_iter().map(index).collect(),
        utility_folders: utilities.iter().map(|folder| text(folder)).collect(),
    }
}

fn path_text(file: FileId) -> String {
    file.path().to_string_lossy().into_owned()
}

/// As `*args` and `**kwargs`.
fn packed(args: &Args) -> [Value; 2] {
    [Value::tuple(&args.positional), Value::map(args.named.iter().cloned())]
}

fn untrusted() -> Box<Problem> {
    let problem = Problem::note(
        Code::UntrustedPython,
        "this site needs Python, which was not run, so what it gives is unknown",
    );
    problem.with_help("`saltscope trust` lists that code and remembers your consent; --trust gives it for one run")
}

fn no_interpreter(reason: &str) -> Box<Problem> {
    Problem::error(Code::PythonError, format!("Python did not start: {reason}"))
        .with_help("name an interpreter, Python 3.9 or later, with --python")
}
