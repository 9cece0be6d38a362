//! What an orchestration or an event makes the master do: the steps in order, each with the
//! minions that it reaches.

use smol_str::SmolStr;

use super::Basis;
use super::rendered_file::file_named;
use crate::base::{Code, FileId, Problem, Result, Severity, did_you_mean};
use crate::formats::yaml::{self, LoadOptions};
use crate::salt::lowstate::Edge;
use crate::salt::master::{Client, Tgt};
use crate::salt::{Lowstate, signatures};
use crate::value::{Input, Text, Value, secret};
use crate::workspace::wording::{counted, some_of};
use crate::workspace::{CompileRequest, Compiled, EntryPoint, Location, Redacted, Step, Workspace};

pub struct Steps {
    pub steps: Vec<ShownStep>,
    /// What is wrong with them, and what they rest on.
    pub problems: Vec<Problem>,
    /// Salt would run none of them.
    pub is_refused: bool,
    /// Nothing failed, and no step hides behind an unknown.
    pub is_complete: bool,
}

pub struct ShownStep {
    pub id: Redacted,
    /// As written, such as `salt.state` or `local.cmd.run`.
    pub function: Redacted,
    pub location: Option<Location>,
    pub recipients: Recipients,
    /// Without the target and the requisites.
    pub arguments: Vec<(Redacted, Redacted<Value>)>,
    /// The steps that it waits for, each with the kind of requisite.
    pub after: Vec<(Redacted, &'static str)>,
    /// It is there only if a guess about an unknown was right.
    pub is_guess: bool,
}

pub enum Recipients {
    Master,
    /// Salt fails before it sends anything.
    Nobody,
    Targeted(Targeted),
}

pub struct Targeted {
    pub expression: Redacted<Value>,
    pub matcher: Redacted,
    /// `None` if the target is unknown, or is looked up in a roster.
    pub minions: Option<Vec<SmolStr>>,
    /// These may match, by grains or pillar that are not known.
    pub undecided: Vec<SmolStr>,
    pub is_ssh: bool,
}

/// An event for [`react`].
pub struct Event<'a> {
    pub tag: &'a str,
    /// A mapping in YAML. Without it the data is unknown.
    pub data: Option<&'a str>,
    /// Reactions to render in place of those that `reactor` names: paths, or SLS names.
    pub files: &'a [String],
}

/// As `salt-run state.orchestrate`.
pub fn orchestrate(workspace: &Workspace, sls: &[String]) -> Result<Steps> {
    let mut request =
        CompileRequest { entry: EntryPoint::Sls(sls.to_vec()), ..CompileRequest::default() };
    if let [path] = sls
        && path.ends_with(".sls")
        && let Some(of_file) = workspace.request_on_master(file_named(workspace, path)?)
        && matches!(of_file.entry, EntryPoint::Sls(_))
    {
        request = of_file;
    }
    steps(workspace, &request)
}

pub fn react(workspace: &Workspace, event: &Event) -> Result<Steps> {
    let reactor = workspace.engine.reactor();
    let configured: Vec<_> =
        reactor.for_tag(event.tag).filter(|_| event.files.is_empty()).collect();
    if configured.is_empty() && event.files.is_empty() {
        return Err(no_reaction(workspace, event.tag));
    }
    let mut files: Vec<_> = configured.iter().flat_map(|found| found.files.clone()).collect();
    for name in event.files {
        files.push(file_named(workspace, name)?);
    }
    let data = event.data.map(event_data).transpose()?;
    let mut found = steps(workspace, &CompileRequest::for_reactions(files, Some(event.tag), data))?;
    for lost in configured.iter().filter(|reaction| reaction.files.is_empty()) {
        let place = lost.written.pos;
        let message = format!("`{}` is not in this checkout", lost.written.name_for_message());
        let elsewhere = Problem::note(Code::MissingReaction, message)
            .with_help("`paths` in .saltscope.yaml says where a folder of the master's is here");
        let known =
            workspace.engine.reactor_problems().into_iter().find(|problem| problem.place == place);
        found.problems.push(known.unwrap_or(*elsewhere.at(place)));
        found.is_complete = false;
    }
    Ok(found)
}

pub(crate) fn steps(workspace: &Workspace, request: &CompileRequest) -> Result<Steps> {
    let (compiled, passed) = workspace.compile_on_master(request)?;
    workspace.trace_secrets(&compiled);
    let steps = compiled.steps();
    workspace.prepare_reaches(steps.iter().flat_map(|step| &step.jobs).flat_map(|job| &job.tgt));
    let shown = |lowstate| steps.iter().map(move |step| (lowstate, step));
    let shown = compiled.lowstate.iter().flat_map(shown);
    let shown = shown.map(|(lowstate, step)| show(workspace, &compiled, lowstate, step)).collect();

    let hidden = {
        let of_steps = compiled.highstate.iter().flat_map(|high| high.outcome.all_gaps());
        of_steps.chain(compiled.gaps()).find(|gap| gap.hides_data())
    };
    let is_broken = compiled.refused_at().is_some();
    let mut reads = compiled.renders().flat_map(|render| &render.record.reads);
    let uses_grains = reads.any(|read| read.input == Input::Grains);
    let mut problems = workspace.findings(&compiled);
    problems.retain(|problem| match problem.code {
        Code::AssumedGrains => uses_grains,
        _ if workspace.site_problems().contains(problem) => false,
        _ => problem.severity() < Severity::Note || is_broken,
    });
    problems.extend(hidden.map(|gap| {
        let message = format!("other steps may depend on `{}`", gap.unknown.question());
        let help = match compiled.is_of_reactions() {
            true => "--data gives the event's data, and `saltscope stubs` answers calls",
            false => "--pillar passes pillar, and `saltscope stubs` answers calls",
        };
        *Problem::note(Code::UnansweredCall, message).at(gap.place).with_help(help)
    }));
    let has_error = problems.iter().any(|problem| problem.severity() == Severity::Error);
    let is_complete = !is_broken && !has_error && hidden.is_none() && passed.is_empty();
    problems.extend(passed.into_iter().map(|problem| {
        let help = "Salt refuses the orchestration unless its caller passes this, as --pillar does";
        *Box::new(problem).at_most(Severity::Note).with_help(help)
    }));
    Ok(Steps { steps: shown, problems, is_refused: is_refused(&compiled), is_complete })
}

/// The reactor passes over a file that does not render, and still runs the others.
fn is_refused(compiled: &Compiled) -> bool {
    if !compiled.is_of_reactions() {
        return compiled.refused_at().is_some();
    }
    let is_error = |problem: &Problem| problem.severity_if_certain == Severity::Error;
    compiled.outcomes().any(|(_, outcome)| outcome.failed && outcome.problems.iter().any(is_error))
}

fn show(workspace: &Workspace, compiled: &Compiled, lowstate: &Lowstate, step: &Step) -> ShownStep {
    let (chunk, release) = (step.chunk, compiled.minion.release);
    let recipients = match step.jobs.first() {
        Some(job) if job.client == Client::Local => job
            .tgt
            .as_ref()
            .map_or(Recipients::Nobody, |tgt| Recipients::Targeted(targeted(workspace, tgt))),
        None if compiled.is_of_reactions() => Recipients::Nobody,
        _ => Recipients::Master,
    };
    let is_shown_elsewhere = |key: &str| {
        let is_requisite = ["require", "watch", "onchanges", "onfail", "prereq"]
            .iter()
            .any(|kind| key.starts_with(kind) && signatures::is_keyword(release, key));
        is_requisite
            || matches!(recipients, Recipients::Targeted(_)) && matches!(key, "tgt" | "tgt_type")
    };
    let name = (chunk.name() != chunk.id()).then(|| ("name".into(), chunk.name().clone()));
    let others = chunk.arguments().map(|(key, value)| (key.clone(), value.clone()));
    let others =
        others.filter(|(key, _)| *key != "name".into() && !is_shown_elsewhere(&key.to_text()));
    let shown = |(key, value): (Value, Value)| {
        (workspace.label(&key), workspace.mask.value_under(&key, &value))
    };
    let after =
        |edge: &Edge| (workspace.label(lowstate.chunk(edge.target).id()), edge.kind.keyword());
    ShownStep {
        id: workspace.label(chunk.id()),
        function: workspace.function_of(chunk),
        location: workspace.locate(chunk.id().pos),
        arguments: name.into_iter().chain(others).map(shown).collect(),
        after: chunk.requisites().map(after).collect(),
        is_guess: Basis::of_state(chunk) == Basis::Guess,
        recipients,
    }
}

fn targeted(workspace: &Workspace, tgt: &Tgt) -> Targeted {
    // Whom a secret matches would give it away.
    let is_hidden = *workspace.mask.value(&tgt.expression) != tgt.expression;
    let reach = workspace.reach_of(tgt).filter(|_| !is_hidden);
    Targeted {
        expression: workspace.mask.value(&tgt.expression),
        matcher: tgt.matcher.as_ref().map_or("glob".into(), |matcher| workspace.label(matcher)),
        minions: reach.as_ref().map(|reach| reach.matched.clone()),
        undecided: reach.map(|reach| reach.undecided.clone()).unwrap_or_default(),
        is_ssh: tgt.is_ssh,
    }
}

impl Recipients {
    /// Such as "web1, web2" or "the master".
    pub fn summary(&self) -> String {
        let found = match self {
            Self::Master => return "the master".into(),
            Self::Nobody => return "nobody".into(),
            Self::Targeted(found) => found,
        };
        let maybe = some_of(&found.undecided);
        match found.minions.as_deref() {
            None if found.is_ssh => "hosts of the roster".into(),
            None => "unknown".into(),
            Some([]) if maybe.is_empty() => "no known minion".into(),
            Some([]) => format!("perhaps {maybe}"),
            Some(minions) if maybe.is_empty() => some_of(minions),
            Some(minions) => format!("{}, and perhaps {maybe}", some_of(minions)),
        }
    }
}

fn event_data(text: &str) -> Result<Value> {
    let text = Text::literal(text, FileId::of("<--data>").start());
    let data = yaml::load(&text, LoadOptions::default())?.value;
    if data.as_map().is_none() {
        let message = format!("an event's data is a mapping, not {}", data.type_phrase());
        return Err(Problem::error(Code::Usage, message).with_help("write --data '{id: web1}'"));
    }
    Ok(secret::mark_by_look(&data))
}

fn no_reaction(workspace: &Workspace, tag: &str) -> Box<Problem> {
    let reactions = &workspace.engine.reactor().reactions;
    let mut tags: Vec<_> = reactions.iter().map(|found| found.tag.name_for_message()).collect();
    tags.dedup();
    let problem = Problem::error(Code::Usage, format!("nothing reacts to `{tag}`"));
    problem.with_help(match did_you_mean::nearest(tag, &tags) {
        Some(near) => format!("did you mean `{near}`?"),
        None if tags.is_empty() => {
            "the master's configuration has no `reactor` here; --sls names a reaction".into()
        }
        None => format!("`reactor` has {}: {}", counted(tags.len(), "tag"), some_of(&tags)),
    })
}
