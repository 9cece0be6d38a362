//! Explanations for people: rows of a label, a place and some words.

use crate::cli::rows::Rows;
use crate::query::Basis;
use crate::query::explain::{Explanation, Mention, StateExplanation, Trace, Use};
use crate::value::Value;
use crate::workspace::preview;
use crate::workspace::wording::some_of;

pub fn key(explanation: &Explanation, absent: &[Mention], uses: &[Use]) -> String {
    let mut rows = Rows::default();
    for origin in &explanation.origins {
        rows.add(origin.role.name(), origin.location, &inline(&origin.value));
        origin.via.iter().for_each(|via| rows.mention("  via", via));
        rows.trace(&origin.trace);
        if let Some(rule) = &origin.rule {
            rows.add("  why", None, rule);
        }
    }
    absent.iter().for_each(|reason| rows.mention("because", reason));
    rows.uses(uses);
    heading(&explanation.key, explanation.value.as_deref()) + &rows.finish()
}

pub fn grain(name: &str, value: Option<&Value>, uses: &[Use]) -> String {
    let mut rows = Rows::default();
    rows.uses(uses);
    heading(name, value) + &rows.finish()
}

pub fn states(found: &[StateExplanation], absent: &[Mention], elsewhere: &[Mention]) -> String {
    let mut rows = Rows::default();
    absent.iter().for_each(|reason| rows.mention("absent", reason));
    elsewhere.iter().for_each(|other| rows.mention("but", other));
    found.iter().map(state).collect::<Vec<_>>().join("\n") + &rows.finish()
}

pub fn heading(name: &str, value: Option<&Value>) -> String {
    value.map_or_else(
        || format!("{name} is absent\n"),
        |value| format!("{name} = {}\n", inline(value)),
    )
}

fn state(state: &StateExplanation) -> String {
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
            rows.add(
                label,
                link.location,
                &format!("{} ({}), by {}", link.id, link.function, link.kind),
            )
        });
    }
    format!("{}: {}{}\n{}", state.id, state.function, state.basis.suffix(), rows.finish())
}

/// A masked value on one line, with what it rests on.
fn inline(value: &Value) -> String {
    preview(value, 100) + Basis::of(value).suffix()
}

pub fn use_text(found: &Use) -> String {
    let basis = if found.is_guess { Basis::Guess } else { Basis::Fact };
    format!("{}{}", found.text, basis.suffix())
}

impl Rows {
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
                format!("  (in {})", some_of(&found.states))
            };
            self.add("used by", Some(found.location), &(use_text(found) + &states));
        }
    }
}
