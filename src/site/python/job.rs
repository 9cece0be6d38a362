//! One job in a worker, from the request through the worker's questions to the way it ended.

use std::io;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Duration;

use parking_lot::Mutex;
use serde_json::Value as Json;

use super::decoy_run::{Cleared, PublicValues, Replay, scalars};
use super::marshal::{Provenance, Shared, garbled};
use super::process::Process;
use super::protocol::{Ending, Frame, FromWorker, JobKind, Question, Reply, Request, ToWorker};
use crate::base::{Code, FileId, Place, Problem, Result, limits, panic, secret_markers};
use crate::jinja::TemplateHost;
use crate::salt::RenderContext;
use crate::value::{Args, Entries, Marks, Value};

/// Python words these exceptions itself, and names types in them, not values.
const IMPERSONAL: [&str; 7] = [
    "AttributeError",
    "TypeError",
    "NameError",
    "UnboundLocalError",
    "IndexError",
    "ZeroDivisionError",
    "SyntaxError",
];

/// One render's dealings with a worker.
pub struct Session {
    pub process: Arc<Process>,
    pub shared: Mutex<Shared>,
    /// What modules that keep state were given earlier, and so might give back now.
    pub remembered: Arc<Mutex<Marks>>,
    /// A state file is being rendered by something other than a template language.
    pub outside_templates: AtomicBool,
}

pub enum Answer {
    Value(Value),
    /// No module offers it.
    Absent,
    Unknown,
}

pub struct Job<'j, 'a> {
    pub ctx: &'j mut RenderContext<'a>,
    pub session: &'j Session,
    /// What is run, as it would be named in a stub or in `--allow`.
    pub name: &'j str,
    pub time_limit: Duration,
    pub made: Provenance,
    /// The failures of the worker's own calls, in case it lets one through.
    pub errors: Vec<Problem>,
    /// So far, it has only made a value from its arguments, which shares nothing with them.
    pub is_pure: bool,
    pub script: Replay,
    /// Runs the script in another worker.
    pub rehearse: &'j dyn Fn(&RenderContext, &Replay) -> PublicValues,
}

impl Job<'_, '_> {
    /// `request` is complete but for its values.
    pub fn run(&mut self, mut request: Request, values: &[Value]) -> Result<Answer> {
        // An object answers from what it holds, and its own marks cover that.
        let is_lookup = request.kind == JobKind::Operate
            && values.first().and_then(Value::as_str) != Some("call");
        request.values = values.iter().map(|value| self.give(value)).collect();
        let process = &self.session.process;
        process.jobs.fetch_add(1, Relaxed);
        // A worker that was left in mid-conversation is of no further use.
        let reply = panic::guarded(|| self.converse(request, is_lookup))
            .flatten()
            .inspect_err(|_| process.stop());
        process.jobs.fetch_sub(1, Relaxed);
        let reply = reply.inspect_err(|_| self.ctx.never_reuse())?;
        let answer = self.conclude(&reply);
        self.session.shared.lock().public_values = PublicValues::default();
        answer
    }

    /// Answers the worker's questions, and returns the reply that ends the job.
    fn converse(&mut self, request: Request, is_lookup: bool) -> Result<Reply> {
        let mut message = ToWorker::Request(request.into());
        loop {
            let outgoing = self.session.shared.lock().take_outgoing();
            let reply = self.session.process.exchange(&message, &outgoing);
            let reply = reply.map_err(|error| self.lost(&error))?;
            if let Some(entry) = &reply.entry
                && self.made.stands_in_python
            {
                self.made.site = entry.place().or(self.made.site);
            }
            if reply.uses_state && !is_lookup {
                self.made.marks |= *self.session.remembered.lock();
            }
            let mut shared = self.session.shared.lock();
            let might_tell = reply.value().is_some() && self.made.marks.contains(Marks::SECRET);
            if might_tell {
                let computed = scalars(&reply).filter(|wire| shared.is_computed(wire));
                let cleared = self.ctx.engine.cache_for_revision.get::<Cleared>();
                let rehearse = || (self.rehearse)(self.ctx, &self.script);
                shared.public_values = cleared.among(self.name, computed, rehearse);
            }
            self.is_pure &= reply.is_self_contained() && !shared.is_concerned_by(&reply);
            shared.receive(&reply.shared, self.made)?;
            shared.release(&reply.released);
            drop(shared);
            let FromWorker::Ask { ask: question, ref values } = reply.message else {
                return Ok(reply);
            };
            let values: Vec<_> =
                values.iter().map(|wire| self.take(wire)).collect::<Result<_>>()?;
            let asked_at = reply.at.first().map_or(Place::NONE, Frame::place).or(self.made.site);
            let wordings = Replay::wordings(question, &values);
            let answer = self.answer(question, &values, asked_at);
            message = match answer.inspect(|answer| self.script.add(wordings, answer.as_ref())) {
                Ok(Some(value)) => ToWorker::Value { value: self.give(&value) },
                Ok(None) => ToWorker::Absent {},
                Err(problem) => {
                    let text = secret_markers::masked(&problem.message).into_owned();
                    self.errors.push(*problem);
                    ToWorker::Error { error: self.errors.len() - 1, text }
                }
            };
        }
    }

    fn answer(
        &mut self,
        question: Question,
        values: &[Value],
        asked_at: Place,
    ) -> Result<Option<Value>> {
        let ctx = &mut *self.ctx;
        let (subject, rest) = values.split_first().ok_or_else(garbled)?;
        let subject = subject.to_text();
        ctx.set_site(asked_at);
        let entries = |mapping: &Value| {
            mapping.as_map().map(|map| Entries::clone(&map.read())).unwrap_or_default()
        };
        match (question, rest) {
            (Question::Call, [positional, named]) => {
                let positional =
                    positional.as_sequence().ok_or_else(garbled)?.read().iter().cloned().collect();
                let named = entries(named)
                    .into_iter()
                    .map(|(name, value)| (name.to_text().into(), value))
                    .collect();
                self.call(&subject, Args { positional, named }, asked_at).map(Some)
            }
            (Question::Has, []) => ctx.has_function(&subject, asked_at).map(Some),
            (Question::Input, key) => {
                let input = match &*subject {
                    "pillar" => &ctx.pillar,
                    "grains" => &ctx.grains,
                    _ => ctx.options(),
                };
                Ok(key.first().map_or_else(|| Some(input.clone()), |key| input.as_map()?.get(key)))
            }
            (Question::Render, [input, variables]) => {
                ctx.render_step(&subject, input.clone(), entries(variables)).map(Some)
            }
            (Question::Past, []) => {
                Ok(Some(super::git_revision::what_was_at(ctx, Path::new(&*subject))))
            }
            (Question::File, [env]) => {
                let file = ctx.read_file(&ctx.roots.clone(), &env.to_text(), &subject)?;
                Ok(file.map(|file| file.text.as_str().into()))
            }
            _ => Err(garbled()),
        }
    }

    /// Salt 3008 lifts its masking of pillar only inside templates, so a `#!py` state file really
    /// gets asterisks.
    fn call(&mut self, function: &str, mut args: Args, site: Place) -> Result<Value> {
        let is_masked = self.ctx.release.masks_pillar()
            && self.session.outside_templates.load(Relaxed)
            && !self.ctx.is_nested()
            && matches!(function, "pillar.get" | "pillar.fetch" | "pillar.item" | "pillar.items")
            && args.named.iter().all(|(name, _)| name != "unmask");
        if is_masked {
            args.named.push(("unmask".into(), false.into()));
        }
        let answer = self.ctx.call(function, args, site)?;
        if is_masked && answer.is_true() {
            let message = format!(
                "in this kind of file, Salt 3008's `{function}` gives asterisks in place of values"
            );
            let problem = Problem::warning(Code::MaskedPillar, message)
                .with_help("pass `unmask=True`, or read `__pillar__`");
            self.ctx.report(problem.at(site));
        }
        Ok(answer)
    }

    fn give(&mut self, value: &Value) -> Json {
        let marks = value.deep_marks();
        self.made.marks |= marks & Marks::CONTAGIOUS;
        // Python can test an unknown without its being noticed, as `is None` does.
        if marks.contains(Marks::UNKNOWN) {
            self.made.marks |= Marks::GUESSED;
        }
        self.session.shared.lock().encode(value)
    }

    fn take(&self, wire: &Json) -> Result<Value> {
        self.session.shared.lock().decode(wire, self.made)
    }

    fn conclude(&mut self, reply: &Reply) -> Result<Answer> {
        let FromWorker::Done(ending) = &reply.message else { return Err(garbled()) };
        if reply.uses_state {
            self.ctx.never_reuse();
            *self.session.remembered.lock() |= self.made.marks;
        }
        // The render must not outlive a change to a file that the code opened for itself.
        for path in &reply.opened {
            drop(self.ctx.read_path(FileId::of(path)));
        }
        let name = self.name;
        let problem = match ending {
            Ending::Value { value } => return self.take(value).map(Answer::Value),
            Ending::Absent => return Ok(Answer::Absent),
            Ending::Unknown { number } => {
                self.session.shared.lock().opaque(*number).ok_or_else(garbled)?.defined()?;
                return Ok(Answer::Unknown);
            }
            Ending::Refused { kind, what } => {
                let what = self.session.shared.lock().mark_secrets(what);
                let problem = Problem::note(
                    Code::PythonRefused,
                    format!("`{name}` tried to {what}, so its result is unknown"),
                );
                problem.with_help(format!("stub it, or let it with `--allow {kind}:{name}`"))
            }
            Ending::Lacks { what } => {
                let message = format!(
                    "`{name}` needs the Python module `{what}`, which this interpreter lacks, so \
                     its result is unknown"
                );
                Problem::note(Code::PythonImport, message)
                    .with_help("stub it, or name an interpreter that has the module with --python")
            }
            Ending::Late => {
                self.session.process.stop();
                self.ctx.never_reuse();
                self.late()
            }
            Ending::PassedOn { number } => {
                Box::new(self.errors.get(*number).ok_or_else(garbled)?.clone())
            }
            Ending::Raised { kind, what, constant } => self.raised(kind, what, *constant),
        };
        let problem = self.traced(problem, &reply.at);
        if matches!(problem.code, Code::PythonRefused | Code::PythonImport | Code::PythonGuess) {
            self.ctx.report(problem);
            return Ok(Answer::Unknown);
        }
        Err(problem)
    }

    fn raised(&self, kind: &str, text: &str, is_constant: bool) -> Box<Problem> {
        let might_tell =
            self.made.marks.contains(Marks::SECRET) && !is_constant && !IMPERSONAL.contains(&kind);
        let text = if might_tell {
            secret_markers::secret(text)
        } else {
            self.session.shared.lock().mark_secrets(text)
        };
        let message = if text.is_empty() { kind.into() } else { format!("{kind}: {text}") };
        if self.made.marks.contains(Marks::GUESSED) && kind != "SyntaxError" {
            return Problem::note(
                Code::PythonGuess,
                format!("{message}, perhaps only because it was given an unknown"),
            );
        }
        let problem = Problem::error(Code::PythonError, message);
        if kind == "SyntaxError" { problem } else { problem.resting_on(self.made.marks) }
    }

    /// Puts a problem at the innermost line of the tree's Python, with a note for each call on the
    /// way there.
    fn traced(&self, mut problem: Box<Problem>, frames: &[Frame]) -> Box<Problem> {
        let mut places: Vec<_> = frames.iter().map(Frame::place).chain([self.made.site]).collect();
        places.dedup();
        problem = problem.at(places[0]);
        if self.made.stands_in_python {
            places.pop();
        }
        let (own, skipped) = (problem.place, places.len().saturating_sub(limits::TRACEBACK_FRAMES));
        let callers = places.into_iter().skip(skipped).filter(|caller| *caller != own);
        callers.fold(problem, |problem, caller| problem.with_note(caller, "called from here"))
    }

    fn late(&self) -> Box<Problem> {
        let limit = format!(
            "`{}` goes past the limit of {} seconds",
            self.name,
            self.time_limit.as_secs_f64()
        );
        Problem::error(Code::PythonTimeout, limit)
            .with_help("`python_timeout` in the settings raises the limit")
    }

    fn lost(&self, error: &io::Error) -> Box<Problem> {
        match (error.kind(), self.session.process.start_up_error()) {
            (io::ErrorKind::WouldBlock | io::ErrorKind::TimedOut, _) => self.late(),
            (io::ErrorKind::FileTooLarge, _) => {
                limits::exceeded(limits::PYTHON_MESSAGE_BYTES >> 20, "MiB from Python at once")
            }
            (io::ErrorKind::InvalidData, None) => garbled(),
            (_, Some(reason)) => super::no_interpreter(&reason),
            (_, None) => Problem::error(
                Code::PythonError,
                format!("Python ended abruptly while it ran `{}`", self.name),
            ),
        }
    }
}
