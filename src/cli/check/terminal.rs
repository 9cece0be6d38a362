//! The findings of `check` for a person at a terminal.

use smol_str::SmolStr;

use super::Notes;
use super::sites::{Combined, Found};
use crate::base::{Severity, printable};
use crate::cli::problems::{format_finding, in_brief};
use crate::workspace::wording::{counted, some_of};

/// Notes come first and errors last, so that what matters most ends up next to the prompt.
pub fn format(findings: &[Found], notes: Notes) -> String {
    let mut text = String::new();
    for alike in findings.chunk_by(|a, b| a.1.problem.severity() == b.1.problem.severity()).rev() {
        let is_brief = |(_, finding): &&Found| {
            finding.problem.severity() == Severity::Note
                && notes == Notes::Brief
                && finding.follows.is_empty()
        };
        let (brief, full): (Vec<_>, Vec<_>) = alike.iter().partition(is_brief);
        text += &in_brief(brief.iter().map(|(site, it)| site.report(&it.problem)).collect());
        for (workspace, finding) in full {
            text += &format_finding(workspace, finding);
            text += "\n\n";
        }
    }
    text
}

pub fn closing_line(all: &Combined) -> String {
    let review = &all.totals;
    let count = |severity: Severity| {
        counted(all.problems().filter(|it| it.severity() == severity).count(), severity.name())
    };
    let sites = if all.sites > 1 { counted(all.sites, "site") + ", " } else { String::new() };
    let made_up = if review.made_up == 0 {
        String::new()
    } else {
        format!(" (and {} made up)", review.made_up)
    };
    format!(
        "Checked {sites}{}{made_up} and {}: {}, {}, {}, {}. Covered {}.\n",
        counted(review.minions, "minion"),
        counted(review.states, "state"),
        count(Severity::Error),
        count(Severity::Warning),
        count(Severity::Note),
        counted(review.guesses, "guess"),
        review.coverage.in_brief(),
    )
}

pub fn left_out_line(count: usize, revision: &str) -> String {
    format!("Left out: {} that git:{} has too.\n", counted(count, "finding"), printable(revision))
}

/// It is said even if every reason is only a note, and so fails no run. Empty if there are none.
pub fn newly_refused_line(minions: &[SmolStr], revision: &str) -> String {
    if minions.is_empty() {
        return String::new();
    }
    let (count, names) = (counted(minions.len(), "minion"), some_of(minions));
    let line =
        format!("No longer compiling: {count} that did at git:{revision}, namely {names}.\n");
    printable(&line).into()
}

/// Empty if no finding has a safe fix.
pub fn fixable_line(findings: &[Found]) -> String {
    let is_fixable = |(workspace, finding): &&Found| {
        finding.problem.fix.is_some()
            && workspace.report(&finding.problem).fix.is_some_and(|fix| fix.is_safe)
    };
    match findings.iter().filter(is_fixable).count() {
        0 => String::new(),
        count => format!("`--fix` can mend {}.\n", counted(count, "finding")),
    }
}
