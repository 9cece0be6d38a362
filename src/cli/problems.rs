//! Problems for people: the message, the source line with a mark under it, and what to do.

use std::io::Write;

use annotate_snippets::{AnnotationKind, Group, Level, Origin, Renderer, Snippet};
use smol_str::SmolStr;

use crate::inspect::{Location, Report, Selection, Workspace};
use crate::source::{Problem, Severity, printable};

/// How many affected minions are named before the rest are counted.
const NAMED_MINIONS: usize = 4;

/// Without a workspace it names places, but cannot show their lines.
#[derive(Default)]
pub struct Printer<'a> {
    workspace: Option<&'a Workspace>,
}

pub fn print_failure(report: &Report) {
    write_to_stderr(&Printer::default().format(report, &[]));
}

pub fn print_to_stderr(workspace: &Workspace, problems: impl IntoIterator<Item = (Problem, Vec<SmolStr>)>) {
    let printer = Printer::new(workspace);
    for (problem, minions) in problems {
        write_to_stderr(&printer.format(&workspace.report(&problem), &minions));
    }
}

/// What is wrong with the configuration and settings, notes included.
pub fn print_of_site(workspace: &Workspace) {
    print_to_stderr(workspace, workspace.site.problems.iter().map(|problem| (problem.clone(), vec![])));
}

/// Any name is a minion, so a misspelt one would pass unseen.
pub fn print_slip(workspace: &Workspace, selection: &Selection) {
    if let Some(near) = workspace.near_minion(selection) {
        print_remark(&format!("No inventory knows `{}`: did you mean `{near}`?", selection.expression));
    }
}

pub fn print_remark(text: &str) {
    write_to_stderr(&printable(text));
}

fn write_to_stderr(text: &str) {
    // There is nowhere left to say that this failed.
    let _ = writeln!(anstream::stderr().lock(), "{text}\n");
}

/// Such as `web1, web2, web3, web4 and 408 more`.
pub fn some_of(minions: &[impl std::borrow::Borrow<str>]) -> String {
    match minions.split_at_checked(NAMED_MINIONS).filter(|(_, rest)| rest.len() > 1) {
        Some((named, rest)) => format!("{} and {} more", named.join(", "), rest.len()),
        None => minions.join(", "),
    }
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
        let mut main = Group::with_title(level.primary_title(printable(&report.message)).id(report.code));
        // A first note about the very same place becomes its label, so that the line is shown once.
        let label = report.notes.first().filter(|(location, _)| location.is_some() && *location == report.location);
        if let Some(location) = report.location {
            main = self.with_line(main, location, AnnotationKind::Primary, label.map(|(_, note)| note));
        }
        for (location, note) in report.notes.iter().skip(usize::from(label.is_some())) {
            main = match location {
                Some(location) => self.with_line(main, *location, AnnotationKind::Context, Some(note)),
                None => main.element(Level::NOTE.message(printable(note))),
            };
        }
        main = main.elements(report.help.iter().map(|help| Level::HELP.message(printable(help))));
        if !minions.is_empty() {
            main = main.element(Level::NOTE.with_name("on").message(printable(&some_of(minions)).into_owned()));
        }
        Renderer::styled().render(&[main])
    }

    fn with_line<'g>(
        &self,
        group: Group<'g>,
        location: Location,
        kind: AnnotationKind,
        label: Option<&'g String>,
    ) -> Group<'g> {
        let (place, workspace) = (location.place, self.workspace);
        let path = printable(&location.path.to_string_lossy()).into_owned();
        let lines = workspace.map(|open| open.source_lines(place.file())).unwrap_or_default();
        let label = label.map(|label| printable(label));
        let Some(line) = (place.line() as usize).checked_sub(1).and_then(|index| lines.get(index)) else {
            let origin = Origin::path(path).line(place.line() as usize).char_column(place.column() as usize);
            return group.element(origin).elements(label.map(|label| Level::NOTE.message(label)));
        };
        let column =
            line.char_indices().nth((place.column() as usize).saturating_sub(1)).map_or(line.len(), |(at, _)| at);
        let (before, after) = (printable(&line[..column]), printable(&line[column..]));
        let span = before.len()..before.len() + word_length(&after);
        let snippet = Snippet::source(format!("{before}{after}")).line_start(place.line() as usize).path(path);
        group.element(snippet.annotation(kind.span(span).label(label)))
    }
}

/// Places have no end, so the mark covers the word that starts there.
fn word_length(text: &str) -> usize {
    let word = text.split(char::is_whitespace).next().unwrap_or_default();
    word.trim_end_matches([':', ',']).len()
}
