//! The evaluator: it walks a template with Jinja2's sandboxed semantics, and passes origins and
//! marks along.

mod calls;
mod exploring;
mod expressions;
mod filters_and_tests;
mod globals;
mod imports;
mod inheritance;
mod lazy;
mod loader;
mod lookup;
mod loops;
mod macros;
mod mismatch;
mod objects;
mod output;
mod print;
mod probe;
mod recovery;
mod scope;
mod shared_imports;
mod side_effects;
mod statements;
mod uncertainty;
mod unreached;

use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::{Guess, Rendering, Settings, Template, TemplateHost};
use crate::base::{Code, Place, Problem, Result, budget, limits};
use crate::value::{Entries, Marks, ReadLog, Run, Text, Undefined, Value};
pub use objects::salt_object;
pub use shared_imports::SharedModule;

/// Renders a template. `context` is both its variables and the globals that every imported template
/// sees.
pub fn render(
    template: &Arc<Template>,
    context: Entries,
    settings: Settings,
    log: &Arc<ReadLog>,
    host: &mut dyn TemplateHost,
) -> Rendering {
    let mut evaluator = Evaluator {
        explorer: host.plan().map(exploring::Explorer::new),
        branches: FxHashSet::default(),
        survived: host.goes_on().then(FxHashSet::default),
        host,
        log,
        settings,
        context,
        main: template,
        scopes: scope::Scopes::new(),
        loader: loader::Loader::default(),
        loops: vec![],
        loops_started: 0,
        unfinished: lazy::Unfinished::default(),
        out: Text::with_capacity(template.bytes),
        past_buffers: None,
        autoescape: output::Autoescape::Off,
        is_muted: false,
        pending_flow: None,
        doubt: uncertainty::Uncertainty::default(),
        place: Place::NONE,
        steps: 0,
        depth: 0,
        warnings: vec![],
        guesses: vec![],
    };
    let outer_site = log.pos();
    let done = evaluator.run_template(template, None);
    log.set_site(outer_site);
    let Evaluator { mut out, warnings, guesses, branches, explorer, .. } = evaluator;
    if let Some(place) = template.final_newline {
        out.push("\n", Run::literal(place));
    }
    for text in explorer.iter().flat_map(|explorer| &explorer.unasked_texts) {
        out.push("\n", Run::literal(text.pos));
        out.push_value(text, text.pos, Marks::empty());
    }
    Rendering {
        text: done.map(|_| out.compact()),
        warnings,
        guesses,
        branches: branches.into_iter().collect(),
        forks: explorer.map(|explorer| explorer.forks).unwrap_or_default(),
    }
}

struct Evaluator<'a> {
    host: &'a mut dyn TemplateHost,
    log: &'a Arc<ReadLog>,
    settings: Settings,
    context: Entries,
    main: &'a Template,
    scopes: scope::Scopes,
    loader: loader::Loader,
    loops: Vec<loops::Progress>,
    loops_started: usize,
    unfinished: lazy::Unfinished,
    /// The text being written: the result, or what a macro or a block is capturing.
    out: Text,
    /// Inside a `set` or `filter` block: the text that goes past it, and so comes out before it.
    past_buffers: Option<Text>,
    autoescape: output::Autoescape,
    /// After `extends`, a template prints nothing outside its blocks.
    is_muted: bool,
    /// A `break` or `continue` on its way out of a `set` or `filter` block.
    pending_flow: Option<statements::Flow>,
    doubt: uncertainty::Uncertainty,
    /// The operation under way.
    place: Place,
    steps: u64,
    depth: usize,
    warnings: Vec<Problem>,
    guesses: Vec<Guess>,
    /// Those that have been taken.
    branches: FxHashSet<Place>,
    /// The errors so far, if the render goes on after them.
    survived: Option<FxHashSet<(Place, Code)>>,
    explorer: Option<Box<exploring::Explorer>>,
}

impl Evaluator<'_> {
    /// Says which operation is next, for its errors and for the record of what it reads.
    fn locate(&mut self, place: Place) {
        self.place = place;
        self.log.set_site(place);
    }

    fn step(&mut self) -> Result<()> {
        budget::descend();
        self.steps += 1;
        if self.steps > limits::JINJA_STEPS {
            return Err(limits::exceeded(
                limits::JINJA_STEPS,
                "Jinja statements and loop turns in one file",
            ));
        }
        Ok(())
    }

    /// Runs something that may lead back to itself. If it fails, `led_here` joins the chain of
    /// notes.
    fn nested<T>(
        &mut self,
        led_here: impl FnOnce() -> String,
        run: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        let place = self.place;
        if self.depth >= limits::JINJA_DEPTH {
            return Err(limits::exceeded(
                limits::JINJA_DEPTH,
                "nested macro calls, imports and includes",
            )
            .at(place));
        }
        self.depth += 1;
        let past_buffers = self.past_buffers.take();
        let result = run(self);
        self.past_buffers = past_buffers;
        self.depth -= 1;
        self.locate(place);
        result.map_err(|problem| noted(problem, place, led_here))
    }

    /// What a failed look-up of `name` in `owner`, or else among the variables, leaves behind.
    fn missing(&self, name: Value, owner: Option<&Value>) -> Value {
        let doubt = (name.marks | owner.map_or(Marks::empty(), Value::all_own_marks)) & Marks::SOFT;
        let (owner, strict) = (owner.cloned(), !self.settings.allow_undefined);
        Value::from(Undefined { name, owner, reason: None, strict, place: self.place })
            .marked(doubt)
    }

    fn missing_because(&self, reason: String) -> Value {
        let strict = !self.settings.allow_undefined;
        Undefined {
            name: Value::NONE,
            owner: None,
            reason: Some(reason),
            strict,
            place: self.place,
        }
        .into()
    }

    fn add_warning(&mut self, problem: Box<Problem>) {
        const MOST: usize = 200;
        let problem = problem.at(self.place).reached_under(self.doubt.current);
        let is_repeat =
            |earlier: &Problem| (earlier.place, earlier.code) == (problem.place, problem.code);
        if self.warnings.len() < MOST && !self.warnings.iter().any(is_repeat) {
            self.warnings.push(*problem);
        }
    }
}

/// Adds a link to the chain that led to a problem. Recursion adds each link once.
fn noted(problem: Box<Problem>, place: Place, message: impl FnOnce() -> String) -> Box<Problem> {
    if problem.place.is_none() {
        problem.at(place)
    } else if problem.notes.iter().any(|note| note.place == place) {
        problem
    } else {
        problem.with_note(place, message())
    }
}
