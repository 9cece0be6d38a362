//! Problems for people: the message, the source line with a mark under it, and what to do.

use std::fmt::Write as _;
use std::io::Write;

use annotate_snippets::{AnnotationKind, Group, Level, Origin, Renderer, Snippet};
use smol_str::SmolStr;

use crate::base::{Code, Problem, Severity, printable};
use crate::check::Finding;
use crate::workspace::wording::{counted, placed, some_of};
use crate::workspace::{Location, Redacted, Report, Selection, Span, Workspace};

/// How many of the problems that follow from a cause are listed.
const MOST_FOLLOWERS: usize = 12;
/// The notes of one rule that are listed in brief.
const MOST_NOTES: usize = 8;
/// Beside an answer, more notes than this are given in brief.
const MOST_NOTES_IN_FULL: usize = 4;

/// Without a workspace it names places, but cannot show their lines.
#[derive(Default)]
pub struct Printer<'a> {
    workspace: Option<&'a Workspace>,
}

pub fn print_failure(report: &Report) {
    write_to_stderr(&Printer::default().format(report, &[]));
}

/// Problems that concern no minion in particular.
pub fn print(workspace: &Workspace, problems: impl IntoIterator<Item = Problem>) {
    print_with_minions(workspace, problems.into_iter().map(|problem| (problem, vec![])));
}

pub fn print_with_minions(
    workspace: &Workspace,
    problems: impl IntoIterator<Item = (Problem, Vec<SmolStr>)>,
) {
    let findings = problems.into_iter().map(|(problem, minions)| Finding::new(problem, minions));
    let mut findings = workspace.under_folders(findings.collect());
    let is_plain_note =
        |it: &Finding| it.problem.severity() == Severity::Note && it.follows.is_empty();
    if findings.iter().filter(|it| is_plain_note(it)).count() > MOST_NOTES_IN_FULL {
        let notes = findings.extract_if(.., |it| is_plain_note(it));
        write_to_stderr(
            in_brief(notes.map(|it| workspace.report(&it.problem)).collect()).trim_end(),
        );
    }
    for finding in findings {
        write_to_stderr(&format_finding(workspace, &finding));
    }
}

/// A line for each, under the name of its rule. Help that all of a rule's notes share is given
/// once.
pub fn in_brief(mut reports: Vec<Report>) -> String {
    reports.sort_by_key(|report| report.code);
    let mut text = String::new();
    for alike in reports.chunk_by(|a, b| a.code == b.code) {
        let _ = writeln!(text, "\x1b[1;32mnote[{}]\x1b[0m", alike[0].code);
        let shared = alike[0]
            .help
            .as_ref()
            .filter(|_| alike.iter().all(|report| report.help == alike[0].help));
        // One more line is as short as one that counts it.
        let listed = if alike.len() > MOST_NOTES + 1 { MOST_NOTES } else { alike.len() };
        for report in &alike[..listed] {
            let help =
                report.help.iter().filter(|_| shared.is_none()).map(|help| format!(" ({help})"));
            let line = placed(report.location, &report.message) + &help.collect::<String>();
            let _ = writeln!(text, "  {}", printable(&line.replace('\n', " ")));
        }
        if listed < alike.len() {
            let _ = writeln!(
                text,
                "  and {} more, which `check --notes full` shows",
                alike.len() - listed
            );
        }
        text.extend(shared.map(|help| format!("  \x1b[1mhelp\x1b[0m: {}\n", printable(help))));
        text += "\n";
    }
    text
}

/// What is wrong with the configuration and settings, notes included.
pub fn print_of_site(workspace: &Workspace) {
    print(workspace, workspace.site_problems().iter().cloned());
}

/// The same without notes, for a command whose answer they would crowd.
pub fn serious_of_site(workspace: &Workspace) -> impl Iterator<Item = Problem> {
    // The files of a remote might hide others, or hold the top file.
    let is_serious =
        |it: &&Problem| it.severity() < Severity::Note || it.code == Code::MissingRemote;
    workspace.site_problems().iter().filter(is_serious).cloned()
}

/// Whether the configuration or the settings have an error.
pub fn site_has_error(workspace: &Workspace) -> bool {
    workspace.site_problems().iter().any(|problem| problem.severity() == Severity::Error)
}

pub fn print_slip(workspace: &Workspace, selection: &Selection) {
    if let Some(slip) = workspace.slip_in(selection) {
        print_remark(&slip);
    }
}

pub fn print_remark(text: &str) {
    write_to_stderr(&printable(text));
}

/// A remark after which nothing more is printed.
pub fn print_last_lines(text: &str) {
    let _ = writeln!(anstream::stderr().lock(), "{}", printable(text));
}

fn write_to_stderr(text: &str) {
    // There is nowhere left to say that this failed.
    let _ = writeln!(anstream::stderr().lock(), "{text}\n");
}

pub fn format_finding(workspace: &Workspace, finding: &Finding) -> String {
    let mut report = workspace.report(&finding.problem);
    report.notes.extend(
        elaborations(workspace, finding, MOST_FOLLOWERS).into_iter().map(|note| (None, note)),
    );
    Printer::new(workspace).format(&report, &finding.minions)
}

/// The other wordings of a finding, and up to `most` of the problems that follow from it.
pub fn elaborations(workspace: &Workspace, finding: &Finding, most: usize) -> Vec<Redacted> {
    let variant = |(minion, problem): &(_, Problem)| {
        format!("also, on {minion}: {}", workspace.report(problem).message)
    };
    let mut notes: Vec<_> = finding.variants.iter().map(variant).collect();
    if !finding.follows.is_empty() {
        let mut lines = vec![format!(
            "{} may only follow from this:",
            counted(finding.follows.len(), "more problem")
        )];
        lines.extend(
            finding
                .follows
                .iter()
                .take(most)
                .map(|later| workspace.report(later))
                .map(|later| placed(later.location, &later.message)),
        );
        lines.extend(
            finding
                .follows
                .get(most)
                .map(|_| "… (`saltscope check --out json` lists them all)".into()),
        );
        notes.push(lines.join("\n"));
    }
    notes.into_iter().map(|note| workspace.say(note)).collect()
}

impl<'a> Printer<'a> {
    pub fn new(workspace: &'a Workspace) -> Self {
        Self { workspace: Some(workspace) }
    }

    /// Coloured text, to be printed through `anstream`.
    pub fn format(&self, report: &Report, minions: &[SmolStr]) -> String {
        let level = match report.severity {
            Severity::Error => Level::ERROR,
            Severity::Warning => Level::WARNING,
            Severity::Note => Level::NOTE,
        };
        let mut main = Group::with_title(
            level.primary_title(printable(&report.message)).id(report.code.name()),
        );
        // A first note about the very same place becomes its label, so that the line is shown once.
        let label = report
            .notes
            .first()
            .filter(|(location, _)| location.is_some() && *location == report.location);
        if let Some(location) = report.location {
            main = self.with_line(
                main,
                location,
                report.span.clone(),
                AnnotationKind::Primary,
                label.map(|(_, note)| note),
            );
        }
        for (location, note) in report.notes.iter().skip(usize::from(label.is_some())) {
            main = match location {
                Some(location) => {
                    let span = self.workspace.and_then(|open| open.span_at(location.place));
                    self.with_line(main, *location, span, AnnotationKind::Context, Some(note))
                }
                None => main.element(Level::NOTE.message(printable(note))),
            };
        }
        main = main.elements(report.help.iter().map(|help| Level::HELP.message(printable(help))));
        if !minions.is_empty() {
            main = main.element(
                Level::NOTE.with_name("on").message(printable(&some_of(minions)).into_owned()),
            );
        }
        Renderer::styled().render(&[main])
    }

    fn with_line<'g>(
        &self,
        group: Group<'g>,
        location: Location,
        span: Option<Span>,
        kind: AnnotationKind,
        label: Option<&'g Redacted>,
    ) -> Group<'g> {
        let (place, workspace) = (location.place, self.workspace);
        let path = printable(&location.path.to_string_lossy()).into_owned();
        let lines = workspace.map(|open| open.source_lines(place.file())).unwrap_or_default();
        let label = label.map(|label| printable(label));
        let Some(line) = (place.line() as usize).checked_sub(1).and_then(|index| lines.get(index))
        else {
            let origin =
                Origin::path(path).line(place.line() as usize).char_column(place.column() as usize);
            return group.element(origin).elements(label.map(|label| Level::NOTE.message(label)));
        };
        let columns = workspace.zip(span).map_or(1..1, |(open, span)| open.columns(&span));
        let [start, end] = [columns.start, columns.end].map(|column| {
            printable(&line.chars().take(column as usize - 1).collect::<String>()).len()
        });
        let snippet = Snippet::source(printable(line).into_owned())
            .line_start(place.line() as usize)
            .path(path);
        group.element(snippet.annotation(kind.span(start..end).label(label)))
    }
}
