//! `diff`: what changes for which minions, grouped by change.

mod json;
mod markdown;
mod terminal;
mod words;

use clap::Args;

use super::args::{Format, Matcher, Options};
use super::{Outcome, Status, output, problems};
use crate::inspect::Workspace;
use crate::inspect::diff::{Against, Baseline};
use crate::source::Severity;

#[derive(Args)]
pub struct Diff {
    /// The minions: a name or a glob, unless an option says otherwise
    #[arg(default_value = "*")]
    target: String,
    /// git:REV, salt:RELEASE, minion:ID, cache, or a file of Salt's own JSON output
    #[arg(long, default_value = "git:HEAD", value_name = "WHAT")]
    against: Against,
    #[command(flatten)]
    matcher: Matcher,
}

pub fn print(workspace: &Workspace, options: &Options, diff: &Diff) -> Outcome {
    let format = options.format(&[Format::Nested, Format::Json, Format::Markdown])?;
    let baseline = Baseline::open(workspace, diff.against.clone())?;
    let found = baseline.compare_fleet(workspace, &diff.matcher.select(&diff.target))?;
    let of_site = workspace.site.problems.iter().filter(|problem| problem.severity < Severity::Note);
    problems::print_to_stderr(workspace, of_site.map(|problem| (problem.clone(), vec![])));
    // An edit is the cause only between revisions. Otherwise, it is where each side's value comes from that tells.
    let shows_origins = matches!(diff.against, Against::Minion(_));
    match format {
        Format::Json => output::print_json(&json::of(&found)?)?,
        Format::Markdown => output::print(&markdown::format(&found, shows_origins))?,
        _ => output::print(&terminal::format(workspace, &found, shows_origins))?,
    }
    Ok(Status::findings_if(found.changed + found.failing > 0))
}
