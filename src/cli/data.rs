//! `pillar`, `highstate`, `lowstate` and `files`: one stage's data for each selected minion.

use indexmap::IndexMap;
use rayon::prelude::*;
use smol_str::SmolStr;

use super::args::{Format, Options, Target};
use super::output::{self, DATA_FORMATS, Stream};
use super::{Outcome, Status, dot, problems};
use crate::inspect::{Stage, Workspace};
use crate::source::{Problem, Result, Severity, budget};

/// Minions are compiled this many at a time, which keeps every core busy and the memory small.
const BATCH: usize = 64;

struct Printed {
    text: Option<String>,
    is_complete: bool,
    is_refused: bool,
    problems: Vec<Problem>,
}

pub fn print(
    workspace: &Workspace,
    options: &Options,
    target: &Target,
    stage: Stage,
    only: Option<&str>,
    sls: Option<&[String]>,
) -> Outcome {
    let extra = (stage == Stage::Lowstate).then_some(Format::Dot);
    let format = options.format(&DATA_FORMATS.into_iter().chain(extra).collect::<Vec<_>>())?;
    let selection = target.matcher.select(&target.target);
    let minions = workspace.select(&selection)?;
    if let [only] = &minions[..] {
        workspace.engine.favour(only);
    }
    let answer = |id: &SmolStr| -> Result<Printed> {
        let compiled = workspace.compile(workspace.site.minion(id)?, stage, sls);
        // Data that is shared costs little until it is printed, once for each place that holds it.
        let printed = budget::within(|| {
            let ask = if target.partial { Workspace::partial_answer } else { Workspace::answer };
            let answer = ask(workspace, &compiled, stage, only);
            let absence = only
                .filter(|_| answer.data.as_ref().is_some_and(|data| !data.is_true()))
                .map(|name| absent(stage, name));
            let text = match (answer.data, &compiled.lowstate) {
                (Some(_), Some(lowstate)) if format == Format::Dot => Some(dot::graph(workspace, id, lowstate)),
                (data, _) => data.map(|data| Stream::entry(format, id, data)).transpose()?,
            };
            let mut problems = workspace.reasons(&compiled, answer.is_complete);
            problems.extend(absence);
            let is_refused = compiled.refused_at().is_some();
            if minions.len() == 1 {
                // The process is about to end, and freeing takes time.
                std::mem::forget(compiled);
            }
            Ok(Printed { text, is_complete: answer.is_complete, is_refused, problems })
        });
        printed.map_err(|problem| problem.with_help(format!("the data of `{id}` is too large to print")))?
    };

    let (mut stream, mut is_complete, mut refused) = (Stream::new(format), true, vec![]);
    let mut found: IndexMap<Problem, Vec<SmolStr>> = IndexMap::new();
    found.extend(
        workspace
            .site
            .problems
            .iter()
            .filter(|problem| problem.severity < Severity::Note)
            .map(|problem| (problem.clone(), vec![])),
    );
    for batch in minions.chunks(BATCH) {
        for (id, printed) in batch.iter().zip(batch.par_iter().map(answer).collect::<Result<Vec<_>>>()?) {
            match printed.text {
                Some(text) if format == Format::Dot => output::print(&text)?,
                Some(text) => stream.push(&text)?,
                None => {}
            }
            is_complete &= printed.is_complete;
            refused.extend(printed.is_refused.then(|| id.clone()));
            printed.problems.into_iter().for_each(|problem| found.entry(problem).or_default().push(id.clone()));
        }
    }
    stream.finish()?;
    problems::print_to_stderr(workspace, found);
    if !refused.is_empty() {
        let then = if target.partial { "This is only what did compile" } else { "--partial prints what did compile" };
        problems::print_remark(&format!("Salt would refuse {}. {then}.", problems::some_of(&refused)));
    }
    problems::print_slip(workspace, &selection);
    Ok(Status::findings_if(!is_complete))
}

fn absent(stage: Stage, name: &str) -> Problem {
    let (code, help) = match stage {
        Stage::Pillar => ("missing-pillar", "`saltscope explain MINION KEY` says why"),
        _ => ("missing-template", "without a path, `files` prints every managed template"),
    };
    *Problem::note(code, format!("`{name}` is absent")).with_help(help)
}
