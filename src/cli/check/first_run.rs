//! The lines that end a check of a tree as it was cloned: what was found, what is missing, and the
//! one step that gains most.

use super::sites::Combined;
use crate::base::{Code, Problem};
use crate::workspace::Workspace;
use crate::workspace::wording::{and_more, counted, placed};

/// The notes about a part of the site that is kept elsewhere.
const ELSEWHERE: [Code; 4] =
    [Code::NotInClone, Code::MissingRoot, Code::MissingRemote, Code::StandInPillar];

pub fn lines(workspace: &Workspace, all: &Combined) -> String {
    let lines = [found(workspace, all), missing(all), next_step(workspace, all)];
    lines.into_iter().filter(|line| !line.is_empty()).collect::<Vec<_>>().join("\n")
}

fn found(workspace: &Workspace, all: &Combined) -> String {
    let part = |what: &str, roots: Vec<String>| match roots.split_first() {
        Some((first, rest)) => and_more(format!("{what} in `{first}`"), rest.len()),
        None => format!("no {what}"),
    };
    let [states, pillar] = workspace.real_roots();
    let mut parts = vec![part("states", states), part("pillar", pillar)];
    if has(all, Code::MadeUpTop) && all.sites == 1 {
        parts.push("a made-up top file".into());
    }
    let others = workspace.neighbours().len();
    let unchecked = others.saturating_sub(all.sites - 1);
    parts.extend((all.sites > 1).then(|| counted(all.sites - 1, "more site")));
    parts.extend((unchecked > 0).then(|| counted(unchecked, "unchecked site")));
    format!("Found: {}. `saltscope config` says why.", parts.join(", "))
}

fn missing(all: &Combined) -> String {
    let calls = all.problems().filter(|problem| problem.code == Code::UnansweredCall).count();
    let absent = elsewhere(all).count();
    let parts = [
        (has(all, Code::UntrustedPython), "trust in the tree's Python".into()),
        (absent > 0, counted(absent, "part") + " that the clone lacks"),
        (has(all, Code::AssumedGrains), "the minions' grains".into()),
        (calls > 0, format!("answers to {}", counted(calls, "call"))),
    ];
    let parts: Vec<String> =
        parts.into_iter().filter_map(|(is, part)| is.then_some(part)).collect();
    if parts.is_empty() { String::new() } else { format!("Missing: {}.", parts.join(", ")) }
}

fn next_step(workspace: &Workspace, all: &Combined) -> String {
    // The note that most other problems follow from.
    let lacking = all.findings.iter().filter(|(_, it)| is_elsewhere(&it.problem));
    let lacking = lacking.filter(|(_, it)| !it.follows.is_empty());
    let step = if has(all, Code::UntrustedPython) {
        "`saltscope trust` lists the tree's Python, and lets it run".into()
    } else if let Some((site, finding)) = lacking.rev().max_by_key(|(_, it)| it.follows.len()) {
        let report = site.report(&finding.problem);
        format!("{}; {}", placed(report.location, &report.message), report.help.unwrap_or_default())
    } else if has(all, Code::AssumedGrains) {
        "pass --grains with the output of `salt '*' grains.items --out=json`".into()
    } else if has(all, Code::UnansweredCall) {
        "`saltscope stubs` prints a file in which to answer the calls".into()
    } else if workspace.neighbours().is_empty() {
        "`saltscope init` writes down what was found".into()
    } else {
        return String::new();
    };
    format!("Next: {}.", step.replace('\n', " "))
}

fn has(all: &Combined, code: Code) -> bool {
    all.problems().any(|problem| problem.code == code)
}

fn is_elsewhere(problem: &Problem) -> bool {
    ELSEWHERE.contains(&problem.code)
}

fn elsewhere<'a>(all: &'a Combined) -> impl Iterator<Item = &'a Problem> {
    all.problems().filter(|problem| is_elsewhere(problem))
}
