//! `explain TARGET KEY` for several minions: the values, grouped, and every reader.

use smol_str::SmolStr;

use super::data::doubt;
use super::text::{heading, use_text};
use crate::base::printable;
use crate::cli::args::Format;
use crate::cli::rows::Rows;
use crate::cli::{Outcome, Status, output, problems};
use crate::query::explain::{Across, SharedValue, Use};
use crate::value::{Input, Value};
use crate::workspace::fleet::CancelToken;
use crate::workspace::wording::{and_more, with_count};
use crate::workspace::{Location, Shared, Workspace};

/// A value that each minion has to itself would fill the screen.
const MOST_VALUES: usize = 20;
const MOST_ORIGINS: usize = 3;

pub fn print(
    workspace: &Workspace,
    format: Format,
    minions: Vec<SmolStr>,
    (input, typed): (Input, &str),
) -> Outcome {
    let found = workspace.explain_across(minions, input, typed, &CancelToken::NEVER)?;
    if format == Format::Nested {
        output::print(&printable(&text(&found)))?;
    } else {
        output::print_data(&data(&found), format)?;
    }
    found.gaps.remarks().iter().for_each(|remark| problems::print_remark(remark));
    Ok(Status::findings_if(found.gaps.may_hide_more()))
}

fn text(found: &Across) -> String {
    let mut text = String::new();
    for Shared { what, minions } in found.values.iter().take(MOST_VALUES) {
        text += &heading(&found.key, what.value.as_deref());
        text += &format!("  on      {}\n", with_count(minions));
        let origins = what.origins.iter().take(MOST_ORIGINS).map(Location::to_string);
        let origins = origins.collect::<Vec<_>>().join(", ");
        if !origins.is_empty() {
            let more = what.origins.len().saturating_sub(MOST_ORIGINS);
            text += &format!("  set at  {}\n", and_more(origins, more));
        }
    }
    if let Some(more @ 1..) = found.values.len().checked_sub(MOST_VALUES) {
        text += &format!("… and {more} more values, which --out json lists\n");
    }
    let mut groups = indexmap::IndexMap::<_, Rows>::new();
    for Shared { what, minions } in &found.uses {
        groups.entry(minions).or_default().add("used by", Some(what.location), &use_text(what));
    }
    if groups.is_empty() {
        text += "\nNo line of the tree reads it.\n";
    }
    for (minions, rows) in groups {
        let heading = match minions[..] {
            [] => found.gaps.unreached_heading("none of these minions"),
            _ => format!("On {}", with_count(minions)),
        };
        text += &format!("\n{heading}\n{}", rows.finish());
    }
    text
}

fn data(found: &Across) -> Value {
    let value = |Shared { what, minions }: &Shared<SharedValue>| {
        let origins = what.origins.iter().map(|origin| Value::map(Location::fields(Some(*origin))));
        Value::map([
            ("value", Value::from(what.value.clone())),
            ("present", what.value.is_some().into()),
            doubt(what.value.as_deref()),
            ("minions", Value::list(minions.clone())),
            ("origins", Value::list(origins)),
        ])
    };
    let reader = |Shared { what, minions }: &Shared<Use>| {
        let fields = [
            ("text", what.text.clone().into()),
            ("doubt", what.is_guess.then_some("guess").into()),
            ("minions", Value::list(minions.clone())),
        ];
        Value::map(Location::fields(Some(what.location)).into_iter().chain(fields))
    };
    Value::map([
        ("key", Value::from(found.key.clone())),
        ("values", Value::list(found.values.iter().map(value))),
        ("uses", Value::list(found.uses.iter().map(reader))),
        ("broken", Value::list(found.gaps.broken.clone())),
        ("guessed", Value::list(found.gaps.guessed.clone())),
        ("assumed", Value::list(found.gaps.assumed.clone())),
    ])
}
