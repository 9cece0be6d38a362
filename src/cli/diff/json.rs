//! A diff for programs. Nothing is cut short or folded.

use serde_json::{Value as Json, json};
use smol_str::SmolStr;

use crate::base::Result;
use crate::cli::output::with_place;
use crate::diff::{Change, Consequence, Failure, FleetDiff, Group, Task, When};
use crate::value::Value;
use crate::workspace::Shared;

pub fn of(diff: &FleetDiff) -> Result<Json> {
    let guesses = diff.guesses.iter().map(|Shared { what, minions }| {
        with_place(json!({"minions": names(minions), "unknown": what.text}), what.location)
    });
    let remarks = diff
        .remarks
        .iter()
        .map(|remark| json!({"minions": names(&remark.minions), "text": remark.what}));
    let not_compared = diff
        .not_compared
        .iter()
        .map(|edit| with_place(json!({"reason": edit.reason}), Some(edit.location)));
    Ok(json!({
        "before": diff.sides[0],
        "after": diff.sides[1],
        "groups": diff.groups.iter().map(group).collect::<Result<Vec<_>>>()?,
        "sites": diff.counts.sites,
        "sites_not_compared": diff.counts.sites_left_out,
        "made_up": diff.counts.made_up,
        "changed": diff.counts.changed,
        "unchanged": diff.counts.unchanged,
        "skipped": diff.counts.skipped,
        "compiled_twice": diff.counts.compiled_twice,
        "failed": diff.failures.iter().map(failure).collect::<Vec<_>>(),
        "not_compared": not_compared.collect::<Vec<_>>(),
        "guesses": guesses.collect::<Vec<_>>(),
        "notes": remarks.collect::<Vec<_>>(),
        "added": diff.added.iter().map(|minion| minion.id.as_str()).collect::<Vec<_>>(),
        "removed": names(&diff.removed),
        "consequences": diff.plan.consequences().iter().map(consequence).collect::<Vec<_>>(),
        "summary": diff.plan.headline(true),
        "tasks": diff.tasks.iter().map(task).collect::<Vec<_>>(),
    }))
}

fn group(group: &Group) -> Result<Json> {
    let changes = group.changes.iter().map(change).collect::<Result<Vec<_>>>()?;
    Ok(json!({"minions": names(&group.minions), "outlier": group.is_outlier, "changes": changes}))
}

fn change(change: &Change) -> Result<Json> {
    let [before, after] = change.origins.map(|origin| origin.map(|origin| origin.to_string()));
    let head = json!({
        "stage": change.stage.name(),
        "kind": change.kind.name(),
        "path": change.path,
        "before": data(change.before.as_deref())?,
        "after": data(change.after.as_deref())?,
    });
    let mut all = with_place(head, change.cause.map(|cause| cause.location));
    all["side"] = change.cause.map(|cause| if cause.is_before { "before" } else { "after" }).into();
    all["origins"] = json!({"before": before, "after": after});
    all["guess"] = change.is_guess.into();
    if !change.lines.is_empty() {
        all["diff"] = change
            .lines
            .iter()
            .map(|line| format!("{}{}\n", line.sign, line.text))
            .collect::<String>()
            .into();
    }
    if !change.items.is_empty() {
        let items = |sign| -> Vec<_> {
            change.items.iter().filter(|item| item.sign == sign).map(|item| &item.text).collect()
        };
        all["items"] = json!({"added": items('+'), "removed": items('-')});
    }
    if let Some(note) = &change.note {
        all["note"] = note.as_str().into();
    }
    Ok(all)
}

fn consequence(Shared { what, minions }: &Shared<Consequence>) -> Json {
    let trigger =
        what.trigger.as_ref().map(|trigger| json!({"by": trigger.by, "name": trigger.name}));
    let head = json!({
        "minions": names(minions),
        "action": what.verb.name(),
        "subject": what.noun.name(),
        "name": what.name,
        "state": what.state,
        "destroys": what.verb.destroys(),
        "condition": what.condition.map(|condition| condition.text()),
        "trigger": trigger,
    });
    with_place(head, what.cause.map(|cause| cause.location))
}

fn task(task: &Task) -> Json {
    json!({
        "text": task.text,
        "minions": task.minions.iter().map(SmolStr::as_str).collect::<Vec<_>>(),
        "uses": task.uses.iter().map(ToString::to_string).collect::<Vec<_>>(),
    })
}

fn failure(
    Shared { what: Failure { when, stage, report, .. }, minions }: &Shared<Failure>,
) -> Json {
    let side = match when {
        When::After => "after",
        When::Both => "both",
        When::Before => "before",
    };
    let head = json!({
        "minions": names(minions),
        "side": side,
        "stage": stage.name(),
        "code": report.code,
        "message": report.message,
        "help": report.help,
    });
    with_place(head, report.location)
}

fn names(minions: &[SmolStr]) -> Json {
    minions.iter().map(SmolStr::as_str).collect()
}

/// As the data commands print it. A number that JSON has no form for, such as infinity, stays text.
fn data(value: Option<&Value>) -> Result<Json> {
    let text = crate::formats::json::dump(value.unwrap_or(&Value::NONE), &Default::default())?;
    Ok(serde_json::from_str(text.as_str()).unwrap_or_else(|_| text.as_str().into()))
}
