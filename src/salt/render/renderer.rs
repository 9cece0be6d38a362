//! Renders files one after another for one minion, as one stage of a compile does.

use std::cell::{Cell, LazyCell};
use std::hash::{Hash, Hasher};
use std::rc::Rc;
use std::sync::Arc;

use super::cache::Key;
use super::{
    Render, RenderCache, RenderContext, RenderOutput, RenderRequest, Reuse, Role, pipeline,
};
use crate::base::{FileId, Result};
use crate::salt::minion::OpaqueGrains;
use crate::salt::{Engine, Found, Minion, Outcome, OwnGrains, Release, Roots, Side, TypeMap};
use crate::value::{Input, Locator, Map, Marks, Text, Value, fingerprinter, opaque};

/// They are hundreds, and most compiles never look at one.
pub(super) type LazyOptions<'a> = Rc<LazyCell<Value, Box<dyn FnOnce() -> Value + 'a>>>;

pub struct Renderer<'a> {
    pub engine: &'a Engine,
    pub minion: &'a Minion,
    pub side: Side,
    /// The inputs as the next file will see them: a template can write to them.
    pub pillar: Value,
    pub grains: Value,
    /// The variables `pillar` and `grains`, once they may differ from what functions see.
    pub(super) copies: [Option<Value>; 2],
    pub(super) options: LazyOptions<'a>,
    pub(super) kept: Arc<TypeMap>,
    /// How often the inputs have changed since the stage began.
    pub(super) input_changes: usize,
    bytes_cached: Cell<usize>,
    /// Every render so far, and whether one failed.
    pub outcome: Outcome,
}

impl<'a> Renderer<'a> {
    pub fn new(engine: &'a Engine, minion: &'a Minion, side: Side, pillar: Value) -> Self {
        let (grains, first_pillar) = (minion.grains_for_templates().clone(), pillar.clone());
        Self {
            engine,
            minion,
            side,
            pillar,
            grains,
            copies: [None, None],
            options: lazy(move || engine.options.seen_by(minion, side, &first_pillar)),
            kept: Arc::default(),
            input_changes: 0,
            bytes_cached: Cell::new(0),
            outcome: Outcome::default(),
        }
    }

    /// That of the master or of the minion, whichever renders.
    pub fn release(&self) -> Release {
        self.minion.release_on(self.side)
    }

    /// Starts from the grains that the state files have written to. A release that copies them
    /// hands templates the original ones again.
    pub(crate) fn with_grains(mut self, grains: &Value) -> Self {
        let original = std::mem::replace(&mut self.grains, grains.clone());
        let is_written = original.as_map().map(Map::identity) != grains.as_map().map(Map::identity);
        self.copies[Input::Grains as usize] =
            (is_written && self.release().copies_inputs_for_templates()).then_some(original);
        self
    }

    /// Goes on with the grains as a state has left them. A release that copies grains for
    /// templates makes a new copy only when it reloads them.
    pub(crate) fn set_grains(&mut self, grains: Value, is_reloaded: bool) {
        let before = std::mem::replace(&mut self.grains, grains);
        self.input_changes += 1;
        let is_stale = !is_reloaded && self.release().copies_inputs_for_templates();
        let copy = &mut self.copies[Input::Grains as usize];
        *copy = is_stale.then(|| copy.take().unwrap_or(before));
    }

    /// The file of an SLS name, if this release can find it by that name.
    pub(crate) fn find_sls(&self, roots: &Roots, env: &str, sls: &str) -> Option<Found> {
        self.engine.find_sls(roots, env, sls).filter(|_| self.release().can_find_sls(sls))
    }

    pub fn render(&mut self, request: &RenderRequest) -> Arc<Render> {
        self.render_from(request, None)
    }

    /// Renders a template that the request's file holds as a value, such as that of `contents`.
    pub(crate) fn render_text(&mut self, request: &RenderRequest, text: &Text) -> Arc<Render> {
        self.render_from(request, Some(text))
    }

    fn render_from(&mut self, request: &RenderRequest, text: Option<&Text>) -> Arc<Render> {
        let render = match self.opaque_grains_for(request) {
            Some(opaque) => {
                let real = std::mem::replace(&mut self.grains, opaque.grains.clone());
                let render = self.find_or_run(request, text, Some(&opaque.own));
                self.grains = real;
                render
            }
            None => self.find_or_run(request, text, None),
        };
        self.adopt(&render);
        render
    }

    /// A top file gets none, as it reads a host's own grains only to test them.
    fn opaque_grains_for(&self, request: &RenderRequest) -> Option<&'a OpaqueGrains> {
        let opaque_grains = self.minion.opaque_grains.as_ref()?;
        let identity = |grains: &Value| grains.as_map().map(Map::identity);
        let is_unwritten = identity(&self.grains) == identity(self.minion.grains_for_templates())
            && self.copies[Input::Grains as usize].is_none();
        let is_wanted = request.role != Role::Top && !opaque::is_withdrawn(request.found.file);
        (is_unwritten && is_wanted).then_some(opaque_grains)
    }

    /// `own` names the grains that are opaque.
    fn find_or_run(
        &self,
        request: &RenderRequest,
        text: Option<&Text>,
        own: Option<&OwnGrains>,
    ) -> Arc<Render> {
        let mut hasher = fingerprinter();
        (request.found.file, request.roots.id, &request.env, &request.role).hash(&mut hasher);
        (self.side, self.release(), self.minion.has_partial_grains(), &self.minion.pillarenv.name)
            .hash(&mut hasher);
        self.pillar.marks.contains(Marks::PARTIAL).hash(&mut hasher);
        let mut variables = request.variables.as_ref().map_or(0, Value::fingerprint);
        if let Some(text) = text {
            // Its variants are kept with those of the same place, whose number has a limit.
            let start = Locator::new(text).run_at(0).pos;
            start.hash(&mut hasher);
            let mut of_text = fingerprinter();
            (variables, text.as_str(), text.marks()).hash(&mut of_text);
            variables = of_text.finish();
        }
        // Reads are checked against the inputs alone, so all of a copy that has gone its own way is
        // in the key.
        let variables = self
            .copies
            .iter()
            .flatten()
            .fold(variables, |key, copy| key.rotate_left(1) ^ copy.fingerprint());
        let hash_of_request = hasher.finish().rotate_left(1) ^ variables;
        if let Some(sound) = self.minion.sound_render(hash_of_request)
            && self.input_changes == 0
        {
            return sound.clone();
        }
        (self.minion.exploration.is_some(), self.minion.goes_on).hash(&mut hasher);
        let key = Key {
            request: hasher.finish(),
            variables,
            minion: &self.minion.id,
            added: &self.bytes_cached,
        };

        let find = |renders: &RenderCache| renders.find(&key, |input| self.input(input));
        let is_steered = self.minion.plan_for(request.found.file).is_some();
        let cached = if is_steered { None } else { self.engine.cached(self.minion, find) };
        cached.unwrap_or_else(|| {
            let file = request.found.file;
            let opaque = own.map(|own| own.replaced(self.minion.grains_for_templates(), file));
            let render = loop {
                let mut ctx = RenderContext::new(self, request, opaque.as_ref());
                if is_steered {
                    ctx.never_reuse();
                }
                let output = ctx.budgeted(|ctx| pipeline::run(ctx, request, text, key.request));
                let output = output.unwrap_or_else(|problem| RenderOutput::of_failure(*problem));
                let is_sound = ctx.settle_imports();
                let render = ctx.finish(request, hash_of_request, output);
                if is_sound {
                    break Arc::new(render);
                }
            };
            // Grains that were written to are handed on to every later file.
            if own.is_some() && render.record.writes.iter().any(|(to, _)| *to == Input::Grains) {
                opaque::withdraw(file);
            }
            let cache = match render.record.reuse {
                Reuse::AnyMinion => Some(&*self.engine.renders),
                Reuse::ThisMinion => self.engine.cache_for_own(self.minion),
                Reuse::Never => None,
            };
            if render.record.reuse == Reuse::ThisMinion {
                self.engine.renders.keep_output(key.request, &render);
            }
            cache.inspect(|cache| cache.keep(&key, &render, |input| self.input(input)));
            render
        })
    }

    /// Runs `work` as if it were a template of `file`, so that what it reads, asks and reports is
    /// on record. Nothing of it is reused.
    pub(crate) fn scoped<T>(
        &mut self,
        roots: &Arc<Roots>,
        env: &str,
        file: FileId,
        work: impl FnOnce(&mut RenderContext) -> Result<T>,
    ) -> Result<T> {
        let found = Found { file, name: "".into() };
        let request = RenderRequest {
            found,
            roots: roots.clone(),
            env: env.into(),
            role: Role::Managed,
            variables: None,
        };
        let mut ctx = RenderContext::new(self, &request, None);
        let result = ctx
            .budgeted(work)
            .flatten()
            .map_err(|problem| ctx.log.secret_names.lock().hidden_in(problem));
        let render = Arc::new(ctx.finish(&request, 0, Arc::default()));
        self.adopt(&render);
        result
    }

    pub fn input(&self, input: Input) -> &Value {
        match input {
            Input::Pillar => &self.pillar,
            Input::Grains => &self.grains,
            Input::Options => &self.options,
        }
    }

    fn adopt(&mut self, render: &Arc<Render>) {
        self.input_changes += render.record.writes.len();
        for (input, value) in &render.record.writes {
            match input {
                Input::Pillar => self.pillar = value.clone(),
                Input::Grains => self.grains = value.clone(),
                Input::Options => {
                    let written = value.clone();
                    self.options = lazy(|| written);
                }
            }
        }
        for (input, value) in &render.record.writes_to_copies {
            self.copies[*input as usize] = Some(value.clone());
        }
        self.outcome.failed |= render.failed;
        self.outcome.renders.push(render.clone());
    }
}

fn lazy<'a>(make: impl FnOnce() -> Value + 'a) -> LazyOptions<'a> {
    Rc::new(LazyCell::new(Box::new(make)))
}
