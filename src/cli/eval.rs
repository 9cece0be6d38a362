//! `eval`: the value of a Jinja expression, or a file's variables, each with its origin.

use clap::Args;

use super::args::{Format, Options};
use super::output::{self, DATA_FORMATS};
use super::rows::Rows;
use super::{Outcome, Status, explain, problems};
use crate::base::printable;
use crate::query::explain::Mention;
use crate::query::{self, Basis, Evaluated};
use crate::value::Value;
use crate::workspace::wording::placed;
use crate::workspace::{Location, Selection, Workspace};

#[derive(Args)]
pub struct Eval {
    /// The minion to evaluate it for
    minion: String,
    /// Such as nginx.workers [default: every variable of the file]
    #[arg(required_unless_present = "file")]
    expression: Option<String>,
    /// A path or an SLS name, whose variables it sees as they are at the end, or at FILE:LINE
    #[arg(long = "in", value_name = "FILE")]
    file: Option<String>,
}

pub fn print(workspace: &Workspace, options: &Options, eval: &Eval) -> Outcome {
    let format = options.format(&DATA_FORMATS)?;
    let found =
        query::evaluate(workspace, &eval.minion, eval.expression.as_deref(), eval.file.as_deref())?;
    if format != Format::Nested {
        let values = Value::list(found.values.iter().map(data));
        let all = [("values", values), ("misses", explain::mentions(&found.misses))];
        output::print_data(&Value::map(all), format)?;
    } else if eval.expression.is_some() {
        output::print(&printable(&found.values.iter().map(one).collect::<String>()))?;
    } else {
        output::print(&printable(&variables(&found.values)))?;
    }
    let is_told = |miss: &&Mention| found.values.iter().any(|it| it.chosen_by.contains(miss));
    // Most maps have tables in which no row fits, and that is no news beside a value that was found.
    let is_answered =
        eval.expression.is_some() && found.values.iter().any(|it| !it.value.is_none());
    for miss in found
        .misses
        .iter()
        .filter(|miss| format == Format::Nested && !is_answered && !is_told(miss))
    {
        output::print(&printable(&format!("{}\n", placed(miss.location, &miss.text))))?;
    }
    if found.values.is_empty() && found.problems.is_empty() {
        problems::print_remark("The file sets no variable there. FILE:LINE looks inside a block.");
    }
    problems::print(workspace, problems::serious_of_site(workspace).chain(found.problems));
    problems::print_slip(workspace, &Selection::glob(&eval.minion));
    Ok(Status::findings_if(!found.is_complete))
}

fn one(found: &Evaluated) -> String {
    if !found.parts.is_empty() {
        return variables(std::slice::from_ref(found));
    }
    let mut rows = Rows::default();
    if found.origin.is_some() {
        rows.add("from", found.origin, "");
    }
    add_choice(&mut rows, &found.chosen_by);
    format!("{} = {}\n{}", found.name, value_text(found, usize::MAX), rows.finish())
}

fn value_text(found: &Evaluated, room: usize) -> String {
    format!("{}{}", found.value.preview(room), Basis::of(&found.value).suffix())
}

/// A line for each scalar, and then each row of a table that some of them are from.
pub fn variables(all: &[Evaluated]) -> String {
    let (mut rows, mut choices) = (Rows::default(), vec![]);
    let mut waiting: Vec<_> = all.iter().rev().collect();
    while let Some(found) = waiting.pop() {
        waiting.extend(found.parts.iter().rev());
        if found.parts.is_empty() {
            rows.add(&found.name, found.origin, &value_text(found, 100));
        }
        if !found.chosen_by.is_empty() && !choices.contains(&&found.chosen_by) {
            choices.push(&found.chosen_by);
        }
    }
    let mut reasons = Rows::default();
    choices.iter().for_each(|choice| add_choice(&mut reasons, choice));
    rows.finish() + if choices.is_empty() { "" } else { "\n" } + &reasons.finish()
}

fn add_choice(rows: &mut Rows, chosen_by: &[Mention]) {
    for (mention, label) in chosen_by.iter().zip(["table", "chosen by"]) {
        rows.add(label, mention.location, &mention.text);
    }
}

fn data(found: &Evaluated) -> Value {
    let fields = [
        ("name", found.name.clone().into()),
        ("value", found.value.clone().into()),
        ("doubt", Basis::of(&found.value).name().into()),
    ];
    let lists = [
        ("chosen_by", explain::mentions(&found.chosen_by)),
        ("parts", Value::list(found.parts.iter().map(data))),
    ];
    Value::map(fields.into_iter().chain(Location::fields(found.origin)).chain(lists))
}
