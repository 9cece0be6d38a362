//! `check`: what to check, and the findings as people read them.

use std::fmt::Write;
use std::time::{Duration, Instant};

use clap::{Args, ValueEnum};
use indicatif::{ProgressBar, ProgressStyle};

use super::args::{Format, Matcher, Options};
use super::problems::{Printer, print_slip};
use super::{Outcome, Status, check_formats, output};
use crate::inspect::check::{Finding, Review, Subjects, catalogue};
use crate::inspect::{Report, Workspace};
use crate::source::{Problem, Result, Severity, normalize, printable};

/// A check that is over sooner shows no progress bar.
const PATIENCE: Duration = Duration::from_millis(400);
/// How many of the problems that follow from a cause are listed for people.
const MOST_FOLLOWERS: usize = 12;
const WIDTH: usize = 100;

#[derive(Args)]
pub struct Check {
    /// Minions, or files and folders whose minions to check [default: every minion]
    #[arg(value_name = "TARGET or FILE")]
    subjects: Vec<String>,
    /// The mildest finding that makes the exit status 1
    #[arg(long, value_name = "SEVERITY", default_value = "warning")]
    fail_on: FailOn,
    /// How much to print of notes, which never fail a run
    #[arg(long, value_name = "HOW", default_value = "brief")]
    notes: Notes,
    /// Explain a rule, or list all rules
    #[arg(long, value_name = "RULE", conflicts_with = "subjects")]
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

pub fn run(workspace: &Workspace, options: &Options, check: &Check) -> Outcome {
    let format = options.format(&[Format::Nested, Format::Json, Format::Github, Format::Sarif])?;
    let subjects = subjects(workspace, check)?;
    let (started, bar) = (Instant::now(), ProgressBar::no_length());
    if let Ok(style) = ProgressStyle::with_template("checking {bar:30} {human_pos} of {human_len} minions") {
        bar.set_style(style);
    }
    let review = workspace.review(&subjects, &|done, all| {
        if started.elapsed() > PATIENCE {
            bar.update(|state| {
                state.set_len(all as u64);
                state.set_pos(done as u64);
            });
        }
    });
    bar.finish_and_clear();
    let mut review = review?;
    let closing = closing_line(&review);
    let mildest = if check.fail_on == FailOn::Error { Severity::Error } else { Severity::Warning };
    let status = Status::findings_if(review.findings.iter().any(|finding| finding.problem.severity <= mildest));
    review.findings.retain(|finding| check.notes != Notes::None || finding.problem.severity != Severity::Note);
    let printed = match format {
        Format::Json => output::print_json(&check_formats::json(workspace, &review)),
        Format::Sarif => output::print_json(&check_formats::sarif(workspace, &review)),
        Format::Github => output::print(&(check_formats::github(workspace, &review) + &closing)),
        _ => output::print(&(for_people(workspace, &review, check.notes) + &closing)),
    };
    // A reader that stops early must not turn a failed check into a passed one.
    match printed {
        Err(error) if error.kind() != std::io::ErrorKind::BrokenPipe => Err(error.into()),
        _ => Ok(status),
    }
}

fn subjects(workspace: &Workspace, check: &Check) -> Result<Subjects> {
    let selections: Vec<_> = check.subjects.iter().map(|typed| check.matcher.select(typed)).collect();
    if selections.iter().all(|selection| selection.is_everyone()) {
        return Ok(Subjects::Everyone);
    }
    let path = |typed: &String| normalize(&workspace.choices.cwd.join(typed));
    let is_path = |typed: &String| typed.contains('/') || typed.ends_with(".sls") || path(typed).exists();
    let is_minion = |typed: &String| {
        path(typed).is_dir() && workspace.site.minion_ids().is_ok_and(|ids| ids.iter().any(|id| id == typed))
    };
    if selections[0].matcher == "glob" && check.subjects.iter().any(|typed| is_path(typed) && !is_minion(typed)) {
        return match check.subjects.iter().find(|typed| !path(typed).exists()) {
            Some(absent) => Err(Problem::error("usage", format!("there is no file `{absent}`"))
                .with_help("name either files or minions")),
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

/// Notes come first and errors last, so that what matters most ends up next to the prompt.
fn for_people(workspace: &Workspace, review: &Review, notes: Notes) -> String {
    let (printer, mut text) = (Printer::new(workspace), String::new());
    for alike in review.findings.chunk_by(|a, b| a.problem.severity == b.problem.severity).rev() {
        let is_brief = |finding: &&Finding| {
            finding.problem.severity == Severity::Note && notes == Notes::Brief && finding.follows.is_empty()
        };
        let (brief, full): (Vec<_>, Vec<_>) = alike.iter().partition(is_brief);
        text += &in_brief(brief.iter().map(|finding| workspace.report(&finding.problem)).collect());
        for finding in full {
            let mut report = workspace.report(&finding.problem);
            report.notes.extend(elaborations(workspace, finding, MOST_FOLLOWERS).into_iter().map(|note| (None, note)));
            text += &printer.format(&report, &finding.minions);
            text += "\n\n";
        }
    }
    text
}

/// A line for each, under the name of its rule. Help that all of a rule's notes share is given once.
fn in_brief(mut reports: Vec<Report>) -> String {
    reports.sort_by_key(|report| report.code);
    let mut text = String::new();
    for alike in reports.chunk_by(|a, b| a.code == b.code) {
        let _ = writeln!(text, "\x1b[1;32mnote[{}]\x1b[0m", alike[0].code);
        let shared = alike[0].help.as_ref().filter(|_| alike.iter().all(|report| report.help == alike[0].help));
        for report in alike {
            let help = report.help.iter().filter(|_| shared.is_none()).map(|help| format!(" ({help})"));
            let _ =
                writeln!(text, "  {}", printable(&(one_line(report) + &help.collect::<String>()).replace('\n', " ")));
        }
        text.extend(shared.map(|help| format!("  \x1b[1mhelp\x1b[0m: {}\n", printable(help))));
        text += "\n";
    }
    text
}

fn one_line(report: &Report) -> String {
    report.location.map(|location| format!("{location}: ")).unwrap_or_default() + &report.message
}

/// The other wordings of a finding, and up to `most` of the problems that follow from it.
pub fn elaborations(workspace: &Workspace, finding: &Finding, most: usize) -> Vec<String> {
    let variant =
        |(minion, problem): &(_, Problem)| format!("also, on {minion}: {}", workspace.report(problem).message);
    let mut notes: Vec<_> = finding.variants.iter().map(variant).collect();
    if !finding.follows.is_empty() {
        let mut lines = vec![format!("{} may only follow from this:", counted(finding.follows.len(), "more problem"))];
        lines.extend(finding.follows.iter().take(most).map(|later| one_line(&workspace.report(later))));
        lines.extend(finding.follows.get(most).map(|_| "… (--out json lists them all)".into()));
        notes.push(lines.join("\n"));
    }
    notes
}

fn counted(count: usize, noun: &str) -> String {
    let plural = if noun.ends_with('s') { "es" } else { "s" };
    format!("{} {noun}{}", indicatif::HumanCount(count as u64), if count == 1 { "" } else { plural })
}

fn closing_line(review: &Review) -> String {
    let count = |severity: Severity| {
        counted(review.findings.iter().filter(|finding| finding.problem.severity == severity).count(), severity.name())
    };
    let made_up = if review.made_up == 0 { String::new() } else { format!(" (and {} made up)", review.made_up) };
    format!(
        "Checked {}{made_up} and {}: {}, {}, {}, {}.\n",
        counted(review.minions, "minion"),
        counted(review.states, "state"),
        count(Severity::Error),
        count(Severity::Warning),
        count(Severity::Note),
        counted(review.guesses, "guess"),
    )
}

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
    let mut lines = vec![String::new()];
    for word in rule.explanation.split(' ') {
        match lines.last_mut().filter(|line| line.len() + word.len() < WIDTH) {
            Some(line) => line.extend([if line.is_empty() { "" } else { " " }, word]),
            None => lines.push(word.into()),
        }
    }
    output::print(&format!("{} ({}): {}\n\n{}\n", rule.name, rule.severity.name(), rule.summary, lines.join("\n")))?;
    Ok(Status::Clean)
}
