//! One render in progress. Everything that a template, a `salt[...]` function or the host reads
//! goes through it, and so is on record.

mod calls;
mod shared_imports;
mod template_host;

use std::cell::OnceCell;
use std::sync::Arc;

use smol_str::SmolStr;

use super::renderer::LazyOptions;
use super::{
    Dependencies, Explored, Render, RenderOutput, RenderRequest, Renderer, Reuse, Role, pipeline,
};
use crate::base::{FileId, Place, Problem, Result, budget, limits};
use crate::jinja::{Settings, Syntax};
use crate::salt::engine::Parsed;
use crate::salt::fileserver::absent::unknown_of;
use crate::salt::{Choice, Engine, Gap, GapKind, Listing, Minion, Release, Roots, Side, TypeMap};
use crate::value::{Entries, Extent, Input, Marks, Read, ReadLog, Text, Unknown, Value};
use crate::vfs::SourceFile;

pub struct RenderContext<'a> {
    pub engine: &'a Engine,
    pub minion: &'a Minion,
    pub side: Side,
    /// That of the master or of the minion, whichever renders.
    pub release: Release,
    /// The file that the render started from.
    pub file: FileId,
    /// Where its imports are looked for.
    pub roots: Arc<Roots>,
    pub env: SmolStr,
    /// Private, watched copies of the inputs.
    pub pillar: Value,
    pub grains: Value,
    options: OnceCell<Value>,
    unwatched_options: LazyOptions<'a>,
    pub record: Dependencies,
    /// For the host: until this render ends, and until all files of this stage of the compile are
    /// rendered.
    pub cache_for_render: TypeMap,
    pub cache_for_stage: Arc<TypeMap>,
    pub(super) log: Arc<ReadLog>,
    /// The variables `pillar` and `grains`, if they are not those above.
    copies: [Option<Value>; 2],
    problems: Vec<Problem>,
    imported: Vec<Arc<Parsed>>,
    depth: usize,
    has_partial_pillar: bool,
    has_opaque_id: bool,
    borrower: shared_imports::Borrower,
}

impl<'a> RenderContext<'a> {
    /// `with_opaque_grains` takes the place of the renderer's grains.
    pub(super) fn new(
        renderer: &Renderer<'a>,
        request: &RenderRequest,
        with_opaque_grains: Option<&Value>,
    ) -> Self {
        let grains = with_opaque_grains.unwrap_or(&renderer.grains);
        let Renderer { engine, minion, side, .. } = *renderer;
        let release = renderer.release();
        let log = Arc::new(ReadLog::new(side == Side::Minion && release.masks_pillar()));
        log.set_site(request.found.file.start());
        // A branch that is explored is for minions with other data, which may have any grain.
        let is_exploring = minion.exploration.is_some();
        let doubt = if is_exploring { Marks::GUESSED } else { Marks::empty() };
        let lacks_grains = is_exploring || minion.has_partial_grains();
        let explored = is_exploring.then(|| {
            Box::new(Explored { request: request.clone(), forks: vec![], templates: vec![] })
        });
        let copies = [Input::Pillar, Input::Grains].map(|input| {
            let is_copied = match (input, request.role == Role::Managed) {
                (Input::Pillar, is_managed) => side == Side::Minion && !is_managed,
                (_, is_managed) => is_managed || release.copies_inputs_for_templates(),
            };
            let value = renderer.copies[input as usize].as_ref().unwrap_or(match input {
                Input::Grains => grains,
                _ => renderer.input(input),
            });
            is_copied.then(|| {
                log.watch(input, value, true, input == Input::Grains && lacks_grains).marked(doubt)
            })
        });
        Self {
            engine,
            minion,
            side,
            release,
            file: request.found.file,
            roots: request.roots.clone(),
            env: request.env.clone(),
            pillar: log
                .watch(Input::Pillar, &renderer.pillar, side == Side::Minion, false)
                .marked(doubt),
            grains: log.watch(Input::Grains, grains, true, lacks_grains).marked(doubt),
            options: OnceCell::new(),
            unwatched_options: renderer.options.clone(),
            record: Dependencies { explored, ..Dependencies::default() },
            cache_for_render: TypeMap::default(),
            cache_for_stage: renderer.kept.clone(),
            log,
            copies,
            problems: vec![],
            imported: vec![],
            depth: 0,
            borrower: shared_imports::Borrower::new(renderer, with_opaque_grains.is_some()),
            has_opaque_id: grains.get("id").is_some_and(|id| id.has_opaque()),
            has_partial_pillar: renderer.pillar.marks.contains(Marks::PARTIAL),
        }
    }

    pub fn options(&self) -> &Value {
        self.options
            .get_or_init(|| self.log.watch(Input::Options, &self.unwatched_options, true, false))
    }

    /// Runs the whole render. One that runs out of its budget, or panics, leaves the inputs as they
    /// were.
    pub(super) fn budgeted<T>(&mut self, render: impl FnOnce(&mut Self) -> T) -> Result<T> {
        let finished = budget::within(|| {
            let result = render(self);
            self.record_writes().map(|()| result)
        });
        finished.flatten().map_err(|problem| {
            (self.record.writes, self.record.writes_to_copies) = Default::default();
            let problem = problem.at(self.pos()).at(self.file.start());
            if problem.place.file() == self.file {
                problem
            } else {
                problem.with_note(self.file.start(), "while this file is rendered")
            }
        })
    }

    fn record_writes(&mut self) -> Result<()> {
        self.log.end();
        let views = [Some(&self.pillar), Some(&self.grains), self.options.get()];
        for (input, view) in [Input::Pillar, Input::Grains, Input::Options].into_iter().zip(views) {
            if let Some(view) = view.filter(|_| self.log.was_written(input)) {
                self.record.writes.push((input, view.deep_copy()));
                let copy = self.copies.get(input as usize).and_then(Option::as_ref);
                self.record.writes_to_copies.extend(copy.map(|copy| (input, copy.deep_copy())));
            }
        }
        let mut written = self.record.writes.iter().chain(&self.record.writes_to_copies);
        written.try_for_each(|(_, data)| data.check_size())
    }

    pub(super) fn finish(
        mut self,
        request: &RenderRequest,
        hash_of_request: u64,
        render_output: Arc<RenderOutput>,
    ) -> Render {
        self.record.reads = self.log.take();
        if self.record.reads.iter().any(|read| self.names_the_minion(read)) {
            self.only_for_this_minion();
        }
        let lacked = self
            .record
            .reads
            .iter()
            .filter(|read| self.minion.has_partial_grains() && read.input == Input::Grains);
        for read in lacked.filter(|read| read.extent == Extent::Absent) {
            if let [grain] = &read.path[..] {
                self.record.gaps.push(Gap {
                    place: read.pos,
                    unknown: Unknown::grain(grain),
                    kind: GapKind::Value,
                });
            }
        }
        self.problems.extend(render_output.problems.iter().cloned());
        for problem in &mut self.problems {
            Choice::explain_miss(&self.record.choices, problem);
        }
        let secrets = std::mem::take(&mut *self.log.secret_names.lock());
        self.problems.iter_mut().for_each(|problem| secrets.hide_in(problem));
        let RenderRequest { found, env, role, .. } = request.clone();
        let Self { problems, record, .. } = self;
        Render {
            file: found.file,
            name: found.name,
            env,
            role,
            failed: render_output.failed,
            problems,
            record,
            request: hash_of_request,
            render_output,
        }
    }

    fn names_the_minion(&self, read: &Read) -> bool {
        match (read.input, read.path.first().map(Value::as_str)) {
            (Input::Pillar, _) => false,
            (Input::Grains, Some(Some("id"))) => !self.has_opaque_id,
            (_, key) => matches!(key, None | Some(Some("id" | "minion_id"))),
        }
    }

    /// The variables `pillar` and `grains` for a template that starts now.
    pub(super) fn input_variables(&self) -> [Value; 2] {
        let inputs = [&self.pillar, &self.grains];
        match self.depth {
            0 => std::array::from_fn(|index| {
                self.copies[index].as_ref().unwrap_or(inputs[index]).clone()
            }),
            _ if self.release.copies_inputs_for_templates() => inputs.map(Value::detached),
            _ => inputs.map(Value::clone),
        }
    }

    pub(crate) fn is_exploring(&self) -> bool {
        self.record.explored.is_some()
    }

    /// Whether the host may be asked. The tree's own code runs only as Salt would run it, and so
    /// not for a render that is for checking alone.
    pub(super) fn may_ask_host(&self) -> bool {
        !self.minion.goes_on || !self.engine.host.runs_code()
    }

    /// A main template is the one that a render starts from.
    pub(super) fn parse(
        &mut self,
        file: &SourceFile,
        syntax: &Syntax,
        is_main: bool,
    ) -> Arc<Parsed> {
        let parsed = self.engine.parse(file, syntax, is_main);
        if let Some(explored) = &mut self.record.explored {
            explored.templates.push((file.id, parsed.template.as_ref().ok().cloned()));
        }
        parsed
    }

    /// The expression that is being evaluated.
    pub fn pos(&self) -> Place {
        self.log.pos()
    }

    pub(crate) fn set_site(&self, pos: Place) {
        self.log.set_site(pos);
    }

    pub fn gap(&mut self, place: Place, unknown: Unknown, kind: GapKind) {
        let is_same = |gap: &Gap| {
            (gap.place, gap.unknown, gap.hides_data())
                == (place, unknown, matches!(kind, GapKind::Guess | GapKind::Source))
        };
        // A loop asks the same thing again and again; looking further back would make long ones
        // quadratic.
        if !self.record.gaps.iter().rev().take(32).any(is_same) {
            self.record.gaps.push(Gap { place, unknown, kind });
        }
    }

    /// Reports something that does not stop the render, at the current expression unless it has a
    /// place.
    pub fn report(&mut self, problem: Box<Problem>) {
        self.report_as_is(*problem.at(self.pos()));
    }

    /// Reports something that only the clone lacks, and returns the unknown that stands for it.
    pub fn miss(&mut self, problem: Box<Problem>) -> Value {
        let problem = problem.at(self.pos());
        let (place, unknown) = (problem.place, unknown_of(&problem));
        self.gap(place, unknown, GapKind::Source);
        self.report(problem);
        Value::from(unknown).at(place)
    }

    /// A problem of the whole site has no place, and so shows once however many renders meet it.
    pub(crate) fn report_as_is(&mut self, problem: Problem) {
        if !self.problems.iter().rev().take(32).any(|known| *known == problem) {
            self.problems.push(problem);
        }
    }

    pub(crate) fn only_for_this_minion(&mut self) {
        self.record.reuse = self.record.reuse.max(Reuse::ThisMinion);
    }

    pub(crate) fn never_reuse(&mut self) {
        self.record.reuse = Reuse::Never;
    }

    /// Finds a file by its path from the roots, without reading it.
    pub(crate) fn find_file(&mut self, roots: &Roots, env: &str, name: &str) -> Option<FileId> {
        let search = self.engine.search(roots, env, name);
        self.record.files.extend(&search.tried);
        self.record.listed |= search.listed;
        search.found
    }

    pub(crate) fn read_file(
        &mut self,
        roots: &Roots,
        env: &str,
        name: &str,
    ) -> Result<Option<Arc<SourceFile>>> {
        self.find_file(roots, env, name).map_or(Ok(None), |file| self.engine.sources.read(file))
    }

    pub(crate) fn read_path(&mut self, file: FileId) -> Result<Option<Arc<SourceFile>>> {
        self.record.files.push(file);
        self.engine.sources.read(file)
    }

    pub fn listing(&mut self, roots: &Roots, env: &str) -> Arc<Listing> {
        self.record.listed = true;
        self.engine.listing(roots, env)
    }

    /// Sends text through a pipeline such as `jinja|yaml`, unless its first line names another.
    pub(crate) fn render_text(
        &mut self,
        text: Value,
        pipeline: &str,
        variables: Entries,
    ) -> Result<Value> {
        self.nested(|ctx| pipeline::run_text(ctx, &text, pipeline, variables))
    }

    /// Like [`RenderContext::render_text`] for a file, which keeps its places and is parsed only
    /// once.
    pub(crate) fn render_file(
        &mut self,
        file: &Arc<SourceFile>,
        pipeline: &str,
        variables: Entries,
    ) -> Result<Value> {
        self.nested(|ctx| pipeline::run_file(ctx, file, pipeline, variables))
    }

    /// Runs one renderer, such as `yaml`, on behalf of another. The text's first line has no say in
    /// it.
    pub(crate) fn render_step(
        &mut self,
        step: &str,
        input: Value,
        variables: Entries,
    ) -> Result<Value> {
        self.nested(|ctx| pipeline::run_step(ctx, step, input, variables))
    }

    /// Renders a file as Jinja does outside Salt: only `variables` are defined, and an undefined
    /// name prints nothing.
    pub(crate) fn render_stock_jinja(
        &mut self,
        file: &SourceFile,
        variables: Entries,
    ) -> Result<Text> {
        let template = self.engine.parse(file, &Syntax::default(), false).template.clone()?;
        let settings = Settings { is_stock: true, ..self.release.jinja_settings(true) };
        pipeline::run_template(self, &template, variables, settings)
    }

    /// Replaces the ciphertext in a value by what it stands for, or by an unknown.
    pub fn decrypt(&mut self, cipher: &str, value: &Value) -> Result<Value> {
        super::cipher::decrypt(self, cipher, value)
    }

    /// Whether a render has been started inside this one, and is still going on.
    pub(crate) fn is_nested(&self) -> bool {
        self.depth > 0
    }

    fn nested(&mut self, render: impl FnOnce(&mut Self) -> Result<Value>) -> Result<Value> {
        if self.depth >= limits::NESTED_RENDERS {
            return Err(limits::exceeded(limits::NESTED_RENDERS, "renders inside each other"));
        }
        let pos = self.pos();
        self.depth += 1;
        let result = render(self);
        self.depth -= 1;
        self.log.set_site(pos);
        result
    }
}
