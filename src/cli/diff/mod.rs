//! `diff`: what changes for which minions, grouped by change, and what that sets off.

mod json;
mod markdown;
mod terminal;
mod words;

use clap::Args;

use super::args::{Format, Matcher, Options};
use super::{Outcome, Status, output, problems};
use crate::base::{Code, Problem, Result};
use crate::diff::{Against, RepositoryDiff, covers_all_sites};
use crate::vfs::Repository;
use crate::workspace::{Selection, Workspace};

#[derive(Args)]
pub struct Diff {
    /// The minions: a name or a glob, unless an option says otherwise
    #[arg(default_value = "*")]
    target: String,
    /// git:REV, git:A..B, git:A...B, salt:RELEASE, minion:ID, cache, or a file of Salt's own JSON output
    #[arg(long, default_value = "git:HEAD", value_name = "WHAT")]
    against: Against,
    /// Print every change and line, where the terminal would fold long lists
    #[arg(long)]
    full: bool,
    #[command(flatten)]
    matcher: Matcher,
}

impl Diff {
    pub fn covers_all_sites(&self) -> bool {
        covers_all_sites(&self.matcher.select(&self.target), &self.against)
    }
}

pub fn print(workspace: &Workspace, options: &Options, diff: &Diff) -> Outcome {
    let format = options.format(&[Format::Nested, Format::Json, Format::Markdown])?;
    let selection = diff.matcher.select(&diff.target);
    refuse_bare_revision(workspace, &selection, &diff.against)?;
    let all = RepositoryDiff::new(workspace, &selection, &diff.against, options.mask())?;
    let found = &all.diff;
    problems::print_slip(workspace, &selection);
    if let Against::Minion(id) = &diff.against {
        problems::print_slip(workspace, &Selection::glob(id));
    }
    problems::print(workspace, problems::serious_of_site(workspace));
    // An edit is the cause only between revisions. Otherwise, it is where each side's value comes
    // from that tells.
    let shows_origins = matches!(diff.against, Against::Minion(_));
    let detail = words::Detail { shows_origins, is_full: diff.full };
    let printed = match format {
        Format::Json => output::print_json(&json::of(found)?),
        Format::Markdown => output::print(&markdown::format(found, detail)),
        _ => output::print(&terminal::format(&all.sites(workspace), found, detail)),
    };
    output::keeping_status(printed, Status::findings_if(!found.is_clean()))
}

/// Out of git's habit, `diff main` is typed for a revision. As a minion of that name it would show
/// no change.
fn refuse_bare_revision(
    workspace: &Workspace,
    selection: &Selection,
    against: &Against,
) -> Result<()> {
    let target = workspace.unknown_name(selection);
    let file = match against {
        Against::File(path) if !workspace.cli_options.cwd.join(path).exists() => path.to_str(),
        _ => None,
    };
    let is_revision = |name: &str| {
        let last = name.rsplit("..").next().unwrap_or(name).trim_start_matches('.');
        Repository::around(workspace.checkout()).is_some_and(|around| around.commit(last).is_ok())
    };
    match [(target, "known minion"), (file, "file")]
        .into_iter()
        .find(|(name, _)| name.is_some_and(is_revision))
    {
        Some((Some(name), what)) => {
            Err(Problem::error(Code::Usage, format!("`{name}` is a git revision, and no {what}"))
                .with_help(format!("to compare with it, pass `--against git:{name}`")))
        }
        _ => Ok(()),
    }
}
