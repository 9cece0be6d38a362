//! `check --explain`: what the rules are.

use crate::cli::{Outcome, Status, output};
use crate::inspect::check::catalogue;
use crate::source::Problem;

const WIDTH: usize = 100;

/// Prints one rule's explanation, or a line for each rule.
pub fn explain(name: Option<&str>) -> Outcome {
    let Some(name) = name else {
        let line = |rule: &catalogue::Rule| format!("{:<28} {:<8} {}\n", rule.name, rule.severity.name(), rule.summary);
        output::print(&catalogue::all().map(line).collect::<String>())?;
        return Ok(Status::Clean);
    };
    let rule = catalogue::rule(name).ok_or_else(|| {
        Problem::error("usage", format!("there is no rule `{name}`"))
            .with_help("`saltscope check --explain` lists them all")
            .suggesting(name, catalogue::all().map(|rule| rule.name))
    })?;
    let explanation = wrapped(rule.explanation);
    output::print(&format!("{} ({}): {}\n\n{explanation}\n", rule.name, rule.severity.name(), rule.summary))?;
    Ok(Status::Clean)
}

fn wrapped(text: &str) -> String {
    let mut lines = Vec::<String>::new();
    for word in text.split(' ') {
        match lines.last_mut().filter(|line| line.len() + word.len() < WIDTH) {
            Some(line) => line.extend([" ", word]),
            None => lines.push(word.into()),
        }
    }
    lines.join("\n")
}
