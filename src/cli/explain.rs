//! `explain`: why a pillar key has its value or is absent, who uses it, and how a state came to be.

use clap::Args;

use super::args::{Format, Options};
use super::output::{self, DATA_FORMATS};
use super::{Outcome, Status, problems};
use crate::inspect::explain::{Explanation, Link, Mention, StateExplanation, Trace, Use, look_up, path_in};
use crate::inspect::{Compiled, Location, Stage, Workspace, preview};
use crate::source::printable;
use crate::value::{Input, Value};

#[derive(Args)]
#[command(group = clap::ArgGroup::new("subject").required(true))]
pub struct Explain {
    minion: String,
    /// A pillar key, such as nginx:workers
    #[arg(group = "subject")]
    key: Option<String>,
    /// Explain which file supplies a function of a resource type, such as ssh:state.sls
    #[arg(long, value_name = "TYPE:FUNCTION", group = "subject")]
    function: Option<String>,
    /// Explain a state, by its ID or name
    #[arg(long, group = "subject", value_name = "ID")]
    state: Option<String>,
    /// List the lines and states that use a grain
    #[arg(long, group = "subject", value_name = "GRAIN")]
    uses_grain: Option<String>,
}

/// One answer in both its forms.
struct Told {
    text: String,
    data: Value,
    /// The unmasked values that it is about, and the stage that they come from.
    subject: (Stage, Value),
}

pub fn print(workspace: &Workspace, options: &Options, explain: &Explain) -> Outcome {
    let format = options.format(&DATA_FORMATS)?;
    if let Some(question) = &explain.function {
        return super::function::print(workspace, options, question);
    }
    let compiled = workspace.compile(workspace.one_minion(&explain.minion)?, Stage::Files, None);
    workspace.trace_secrets(&compiled);
    let told = match explain {
        Explain { state: Some(id), .. } => state(workspace, &compiled, id),
        Explain { uses_grain: Some(name), .. } => grain(workspace, &compiled, name),
        Explain { key: typed, .. } => key(workspace, &compiled, typed.as_deref().unwrap_or_default()),
    };
    if format == Format::Nested {
        output::print(&printable(&told.text))?
    } else {
        output::print_data(&told.data, format)?
    }

    let (stage, subject) = told.subject;
    let compiled = compiled.until(stage);
    let is_complete = compiled.refused_at().is_none() && compiled.gaps_behind(&subject).is_empty();
    problems::print_to_stderr(
        workspace,
        workspace.reasons(&compiled, is_complete).into_iter().map(|problem| (problem, vec![])),
    );
    Ok(Status::findings_if(!is_complete))
}

fn key(workspace: &Workspace, compiled: &Compiled, typed: &str) -> Told {
    let path = workspace.key_path(compiled, typed);
    let Explanation { key, value, origins } = workspace.explain(compiled, &path);
    let (absent, uses) = (workspace.why_absent(compiled, &path), workspace.uses(compiled, Input::Pillar, &path));

    let mut text =
        value.as_ref().map_or_else(|| format!("{key} is absent\n"), |value| format!("{key} = {}\n", inline(value)));
    let mut rows = Rows::default();
    for origin in &origins {
        rows.add(origin.role.name(), origin.location, &inline(&origin.value));
        origin.via.iter().for_each(|via| rows.mention("  via", via));
        rows.trace(&origin.trace);
        origin.rule.iter().for_each(|rule| rows.sentence("  why", rule));
    }
    absent.iter().for_each(|reason| rows.mention("because", reason));
    rows.uses(&uses);
    text += &rows.finish();

    let origins = origins.iter().map(|origin| {
        let via = Value::list(origin.via.iter().filter_map(|via| via.location).map(|location| location.to_string()));
        let fields = [
            ("value", origin.value.clone()),
            ("via", via),
            ("chain", mentions(&origin.via)),
            ("rule", origin.rule.as_deref().into()),
        ];
        Value::map(
            [("role", origin.role.name().into())]
                .into_iter()
                .chain(located(origin.location))
                .chain(fields)
                .chain(traced(&origin.trace)),
        )
    });
    let data = Value::map([
        ("key", Value::from(key)),
        ("value", value.clone().into()),
        ("present", value.is_some().into()),
        ("origins", Value::list(origins)),
        ("absent", mentions(&absent)),
        ("uses", use_list(&uses)),
    ]);
    Told { text, data, subject: (Stage::Pillar, look_up(&compiled.pillar.data, &path).map(|(_, value)| value).into()) }
}

fn grain(workspace: &Workspace, compiled: &Compiled, name: &str) -> Told {
    let path = path_in(&compiled.minion.grains, name);
    let value = look_up(&compiled.minion.grains, &path).map(|(key, value)| workspace.mask.value_under(&key, &value));
    let (uses, mut rows) = (workspace.uses(compiled, Input::Grains, &path), Rows::default());
    rows.uses(&uses);
    let text = format!(
        "{name} {}\n{}",
        value.as_ref().map_or_else(|| "is absent".into(), |value| format!("= {}", inline(value))),
        rows.finish()
    );
    let data = Value::map([("grain", Value::from(name)), ("value", value.into()), ("uses", use_list(&uses))]);
    Told { text, data, subject: (Stage::Lowstate, Value::NONE) }
}

fn state(workspace: &Workspace, compiled: &Compiled, id: &str) -> Told {
    let (found, absent) = match workspace.explain_state(compiled, id) {
        Ok(found) => (found, vec![]),
        Err(problem) => {
            let report = workspace.report(&problem);
            let lines =
                [(None, report.message)].into_iter().chain(report.notes).chain(report.help.map(|help| (None, help)));
            (vec![], lines.map(|(location, text)| Mention { location, text }).collect())
        }
    };
    let mut rows = Rows::default();
    absent.iter().for_each(|reason| rows.mention("absent", reason));
    let text =
        found.iter().map(state_text).chain((!absent.is_empty()).then(|| rows.finish())).collect::<Vec<_>>().join("\n");
    let data = Value::map([
        ("id", Value::from(id)),
        ("states", Value::list(found.iter().map(state_data))),
        ("absent", mentions(&absent)),
    ]);
    let chunks = found.iter().filter_map(|state| Some(compiled.lowstate.as_ref()?.chunk(state.chunk).to_value()));
    Told { text, data, subject: (Stage::Lowstate, Value::list(chunks)) }
}

fn state_text(state: &StateExplanation) -> String {
    let mut rows = Rows::default();
    rows.add("declared", state.location, &format!("in {}", state.sls));
    state.via.iter().for_each(|via| rows.mention("  via", via));
    for argument in &state.arguments {
        rows.add(&argument.name, argument.location, &inline(&argument.value));
        rows.trace(&argument.trace);
        argument.changes.iter().for_each(|change| rows.mention("  why", change));
    }
    for (label, links) in [("waits for", &state.requires), ("awaited by", &state.required_by)] {
        links.iter().for_each(|link| {
            rows.add(label, link.location, &format!("{} ({}), by {}", link.id, link.function, link.kind))
        });
    }
    format!("{}: {}\n{}", state.id, state.function, rows.finish())
}

fn state_data(state: &StateExplanation) -> Value {
    let arguments = state.arguments.iter().map(|argument| {
        let fields = [
            ("name", Value::from(argument.name.as_str())),
            ("value", argument.value.clone()),
            ("changes", mentions(&argument.changes)),
        ];
        Value::map(fields.into_iter().chain(located(argument.location)).chain(traced(&argument.trace)))
    });
    let link = |link: &Link| {
        let fields = [("id", &link.id), ("function", &link.function), ("kind", &link.kind)];
        Value::map(
            fields.map(|(name, text)| (name, Value::from(text.as_str()))).into_iter().chain(located(link.location)),
        )
    };
    let names = [("id", &state.id), ("function", &state.function), ("name", &state.name), ("sls", &state.sls)];
    let lists = [
        ("chain", mentions(&state.via)),
        ("arguments", Value::list(arguments)),
        ("requires", Value::list(state.requires.iter().map(link))),
        ("required_by", Value::list(state.required_by.iter().map(link))),
    ];
    Value::map(
        names
            .map(|(name, text)| (name, Value::from(text.as_str())))
            .into_iter()
            .chain(located(state.location))
            .chain(lists),
    )
}

fn located(location: Option<Location>) -> [(&'static str, Value); 2] {
    let file = location.map(|location| location.path.to_string_lossy().into_owned());
    [("file", file.into()), ("line", location.map(|location| i64::from(location.place.line())).into())]
}

fn mention(mention: &Mention) -> Value {
    Value::map(located(mention.location).into_iter().chain([("text", mention.text.as_str().into())]))
}

fn mentions(all: &[Mention]) -> Value {
    Value::list(all.iter().map(mention))
}

fn traced(trace: &Trace) -> [(&'static str, Value); 2] {
    [("expression", trace.expression.as_ref().map(mention).into()), ("inputs", mentions(&trace.inputs))]
}

fn use_list(uses: &[Use]) -> Value {
    let fields = |found: &Use| {
        [("text", found.text.as_str().into()), ("states", Value::list(found.states.iter().map(String::as_str)))]
    };
    Value::list(uses.iter().map(|found| Value::map(located(Some(found.location)).into_iter().chain(fields(found)))))
}

/// A masked value on one line.
fn inline(value: &Value) -> String {
    preview(value, 100)
}

/// Lines of a label, a place and some words, with the places lined up.
#[derive(Default)]
struct Rows(Vec<(String, Option<String>, String)>);

impl Rows {
    fn add(&mut self, label: &str, location: Option<Location>, text: &str) {
        self.0.push((label.into(), location.map(|location| location.to_string()), text.into()));
    }

    fn sentence(&mut self, label: &str, text: &str) {
        self.add(label, None, text);
    }

    fn mention(&mut self, label: &str, mention: &Mention) {
        self.add(label, mention.location, &mention.text);
    }

    fn trace(&mut self, trace: &Trace) {
        trace.expression.iter().for_each(|expression| self.mention("  made by", expression));
        trace.inputs.iter().for_each(|input| self.mention("  from", input));
    }

    fn uses(&mut self, uses: &[Use]) {
        for found in uses {
            let states = if found.states.is_empty() {
                String::new()
            } else {
                format!("  (in {})", problems::some_of(&found.states))
            };
            self.add("used by", Some(found.location), &format!("{}{states}", found.text));
        }
    }

    fn finish(self) -> String {
        let width = |text: &String| text.chars().count();
        let label_width = self.0.iter().map(|(label, ..)| width(label)).max().unwrap_or(0);
        let place_width = self.0.iter().filter_map(|(_, place, _)| place.as_ref()).map(width).max().unwrap_or(0);
        let line = |(label, place, text): (String, Option<String>, String)| match place {
            Some(place) => format!("  {label:label_width$}  {place:place_width$}  {text}\n"),
            None => format!("  {label:label_width$}  {text}\n"),
        };
        self.0.into_iter().map(line).collect()
    }
}
