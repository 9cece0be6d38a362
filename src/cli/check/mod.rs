//! `check`: what to check, and what its findings mean for the exit status.

mod coverage;
mod first_run;
mod fix;
mod formats;
mod rules;
mod sites;
mod terminal;

use std::time::{Duration, Instant};

use clap::{Args, ValueEnum};
use indicatif::{ProgressBar, ProgressStyle};
use smol_str::SmolStr;

use super::args::{Format, Matcher, Options};
use super::problems::{print_last_lines, print_remark, print_slip};
use super::{Outcome, Status, output};
use crate::base::{Code, Problem, Result, Severity};
use crate::check::{CheckReport, Finding, Subjects};
use crate::vfs::normalize;
use crate::workspace::Workspace;
use fix::Fixes;
pub use rules::explain;
use sites::Combined;

/// A check that is over sooner shows no progress bar.
const PATIENCE: Duration = Duration::from_millis(400);

#[derive(Args)]
pub struct Check {
    /// Minions, or files and folders whose minions to check [default: every minion]
    #[arg(value_name = "TARGET or FILE")]
    subjects: Vec<String>,
    /// Report, and fail on, only the findings that a git revision lacks
    #[arg(long, value_name = "git:REV", value_parser = revision)]
    against: Option<String>,
    /// Apply the fixes that are safe, and then report what is left
    #[arg(long)]
    fix: bool,
    /// The mildest finding that makes the exit status 1
    #[arg(long, value_name = "SEVERITY", default_value = "warning")]
    fail_on: FailOn,
    /// How much to print of notes, which never fail a run
    #[arg(long, value_name = "HOW", default_value = "brief")]
    notes: Notes,
    /// List what was not checked and why, and the branches that no real minion takes
    #[arg(long)]
    coverage: bool,
    /// Explain a rule, or list all rules
    #[arg(long, value_name = "RULE", conflicts_with_all = ["subjects", "against", "fix"])]
    #[expect(clippy::option_option, reason = "clap's way to say that the value may be left out")]
    pub explain: Option<Option<String>>,
    #[command(flatten)]
    matcher: Matcher,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum FailOn {
    Error,
    Warning,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum Notes {
    None,
    Brief,
    Full,
}

struct Checked<'a> {
    /// As it is after any fixes.
    workspace: &'a Workspace,
    report: CheckReport,
    /// How many findings the report lacks, because the revision has them too.
    left_out: usize,
    /// The minions that compile at the revision, and no longer do.
    newly_refused: Vec<SmolStr>,
}

fn revision(text: &str) -> Result<String, &'static str> {
    match text.strip_prefix("git:") {
        Some(revision) if !revision.is_empty() => Ok(revision.into()),
        _ => Err("name a revision as git:REV, such as git:HEAD"),
    }
}

pub fn run(workspace: &Workspace, options: &Options, check: &Check) -> Outcome {
    let format = options.format(&[Format::Nested, Format::Json, Format::Github, Format::Sarif])?;
    let subjects = subjects(workspace, check)?;
    let (others, failures) = sites::others(workspace, &subjects, options.mask());
    let others: &[Workspace] = Vec::leak(others);
    let (mut all, mut fixes) = (Combined::default(), Fixes::default());
    let (mut left_out, mut newly_refused) = (0, vec![]);
    for site in [workspace].into_iter().chain(others) {
        let checked = check_site(site, &subjects, check, &mut fixes)?;
        all.add(checked.workspace, checked.report);
        left_out += checked.left_out;
        newly_refused.extend(checked.newly_refused);
    }
    if check.fix {
        fixes.print_total();
    }
    all.findings.extend(failures.into_iter().map(|it| (workspace, Finding::new(it, vec![]))));
    let mut all = all.finish();
    if left_out == 0 {
        refuse_if_empty(&all)?;
    }

    let mut closing = terminal::closing_line(&all);
    if let Some(revision) = &check.against {
        closing += &terminal::left_out_line(left_out, revision);
        closing += &terminal::newly_refused_line(&newly_refused, revision);
    }
    if !check.fix && format == Format::Nested {
        closing.insert_str(0, &terminal::fixable_line(&all.findings));
    }
    if check.coverage {
        closing.insert_str(0, &coverage::listing(workspace, &all.totals.coverage));
    }
    let is_plain = format == Format::Nested && !check.fix && check.against.is_none();
    let is_first_run =
        is_plain && matches!(subjects, Subjects::Everyone) && workspace.is_as_cloned();
    let advice = is_first_run.then(|| first_run::lines(workspace, &all));
    let mildest = if check.fail_on == FailOn::Error { Severity::Error } else { Severity::Warning };
    let status = Status::findings_if(all.problems().any(|problem| problem.severity() <= mildest));
    if check.notes == Notes::None {
        all.findings.retain(|(_, finding)| finding.problem.severity() != Severity::Note);
    }
    let printed = match format {
        Format::Json => {
            let mut json = formats::json(&all);
            if check.against.is_some() {
                json["summary"]["left_out"] = left_out.into();
                json["summary"]["newly_refused_minions"] = newly_refused.len().into();
            }
            coverage::add_counts(&mut json["summary"], &all.totals.coverage);
            if check.coverage {
                json["coverage"] = coverage::json(workspace, &all.totals.coverage);
            }
            output::print_json(&json)
        }
        Format::Sarif => output::print_json(&formats::sarif(workspace, &all.findings)),
        Format::Github => output::print(&(formats::github(&all.findings) + &closing)),
        _ => output::print(&(terminal::format(&all.findings, check.notes) + &closing)),
    };
    if let Some(lines) = advice.filter(|_| printed.is_ok()) {
        print_last_lines(&lines);
    }
    output::keeping_status(printed, status)
}

fn check_site<'a>(
    site: &'a Workspace,
    subjects: &Subjects,
    check: &Check,
    fixes: &mut Fixes,
) -> Result<Checked<'a>> {
    let old = check.against.as_ref().map(|revision| site.findings_at(revision, subjects));
    let old = old.transpose()?;
    old.iter().flat_map(|old| &old.remarks).for_each(|remark| print_remark(remark));
    let check_once = |site: &Workspace| -> Result<(CheckReport, usize)> {
        let mut report = check_with_progress(site, subjects)?;
        let known = old.as_ref().map_or(0, |old| old.remove_from(site, &mut report.findings));
        Ok((report, known))
    };
    let mut site = site;
    if check.fix
        && let Some(fixed) = fixes.apply(site, subjects, |now| Ok(check_once(now)?.0))?
    {
        site = Box::leak(Box::new(fixed));
    }
    let (mut report, left_out) = check_once(site)?;
    let mut newly_refused = vec![];
    if let Some(old) = old {
        newly_refused = old.newly_refused(&report.coverage);
        old.add_lost_keys(site, &newly_refused, &mut report.findings)?;
    }
    Ok(Checked { workspace: site, report, left_out, newly_refused })
}

/// A run that has looked at nothing must not pass.
fn refuse_if_empty(all: &Combined) -> Result<()> {
    let has_failed = all.problems().any(|problem| problem.severity() != Severity::Note);
    if has_failed || all.totals.coverage.has_content || all.totals.states > 0 {
        return Ok(());
    }
    let message = "nothing was checked: there is no state, pillar file or template here that \
                   saltscope can read";
    let problem = Problem::error(Code::Usage, message);
    Err(problem.with_help("`saltscope config` shows which roots were found"))
}

fn check_with_progress(workspace: &Workspace, subjects: &Subjects) -> Result<CheckReport> {
    let (started, bar) = (Instant::now(), ProgressBar::no_length());
    if let Ok(style) =
        ProgressStyle::with_template("checking {bar:30} {human_pos} of {human_len} minions")
    {
        bar.set_style(style);
    }
    let review = workspace.check(subjects, &|done, all| {
        if started.elapsed() > PATIENCE {
            bar.update(|state| {
                state.set_len(all as u64);
                state.set_pos(done as u64);
            });
        }
    });
    bar.finish_and_clear();
    review
}

/// Words that look like paths are files, unless a folder only happens to have a minion's name.
fn subjects(workspace: &Workspace, check: &Check) -> Result<Subjects> {
    let selections: Vec<_> =
        check.subjects.iter().map(|typed| check.matcher.select(typed)).collect();
    if selections.iter().all(|selection| selection.is_everyone()) {
        return Ok(Subjects::Everyone);
    }
    let path = |typed: &String| normalize(&workspace.cli_options.cwd.join(typed));
    let is_path = |typed: &String| {
        typed.contains('/') || typed.ends_with(".sls") || !typed.is_empty() && path(typed).exists()
    };
    let is_minion = |typed: &String| {
        path(typed).is_dir()
            && workspace.minion_ids().is_ok_and(|ids| ids.iter().any(|id| id == typed))
    };
    if selections[0].matcher == "glob"
        && check.subjects.iter().any(|typed| is_path(typed) && !is_minion(typed))
    {
        return match check.subjects.iter().find(|typed| !path(typed).exists()) {
            Some(absent) => {
                Err(Problem::error(Code::Usage, format!("there is no file `{absent}`"))
                    .with_help("name either files or minions"))
            }
            None => Ok(Subjects::Files(check.subjects.iter().map(path).collect())),
        };
    }
    let mut minions = indexmap::IndexSet::new();
    for selection in &selections {
        minions.extend(workspace.select(selection)?);
        print_slip(workspace, selection);
    }
    Ok(Subjects::Minions(minions.into_iter().collect()))
}
