//! `explain --function`: which file supplies each function of a resource type, and which files it hides.

use super::args::{Format, Options};
use super::output::{self, DATA_FORMATS};
use super::{Outcome, Status, table};
use crate::inspect::{FunctionSource, Workspace};
use crate::value::Value;

const ABSENT: &str = "No file supplies it, so Salt refuses the call: a resource never uses the minion's own modules.\n";

pub fn print(workspace: &Workspace, options: &Options, question: &str) -> Outcome {
    let format = options.format(&DATA_FORMATS)?;
    let sources = workspace.function_sources(question)?;
    let is_available = sources.iter().any(|source| source.hidden_by.is_none());
    if format != Format::Nested {
        let answer = [
            ("function", question.into()),
            ("available", is_available.into()),
            ("origins", Value::list(sources.iter().map(entry))),
        ];
        output::print_data(&Value::map(answer), format)?;
        return Ok(Status::Clean);
    }
    let row = |source: &FunctionSource| {
        let file = source.location.map_or("Salt's own".into(), |location| location.to_string());
        let role = source.hidden_by.map_or("wins".into(), |winner| format!("hidden by {}", winner.path.display()));
        [source.function.clone(), file, role]
    };
    if !sources.is_empty() {
        let heading = ["FUNCTION", "FILE", "ROLE"].map(String::from);
        output::print(&table::format(&[heading].into_iter().chain(sources.iter().map(row)).collect::<Vec<_>>()))?;
    }
    if !is_available {
        output::print(ABSENT)?;
    }
    Ok(Status::Clean)
}

fn entry(source: &FunctionSource) -> Value {
    Value::map([
        ("function", Value::from(source.function.as_str())),
        ("role", if source.hidden_by.is_some() { "shadowed" } else { "wins" }.into()),
        ("file", source.location.map(|location| location.path.display().to_string()).into()),
        ("line", source.location.map(|location| i64::from(location.place.line())).into()),
    ])
}
