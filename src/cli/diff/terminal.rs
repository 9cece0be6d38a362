//! A diff for a person at a terminal. It begins with what the change breaks or mends, and ends with
//! what it sets off.

use clap::builder::styling::{AnsiColor, Style};

use super::words::{self, Detail, Section};
use crate::cli::problems::Printer;
use crate::diff::{Change, ChangeKind, FleetDiff, When};
use crate::workspace::wording::{counted, some_of};
use crate::workspace::{Stage, Workspace};

const BOLD: Style = Style::new().bold();
const DIM: Style = Style::new().dimmed();

/// Without `--full`, at most this many of each are shown.
const MOST_FAILURES: usize = 5;
const MOST_CHANGES: usize = 20;
const MOST_LINES: usize = 20;
const MOST_LISTED: usize = 10;

struct Page<'a> {
    diff: &'a FleetDiff,
    detail: Detail,
    lines: Vec<String>,
}

fn style_of(sign: char) -> Style {
    match sign {
        '+' => AnsiColor::Green.on_default(),
        '-' | '!' => AnsiColor::Red.on_default(),
        ' ' | '=' => DIM,
        '*' => AnsiColor::Cyan.on_default(),
        _ => AnsiColor::Yellow.on_default(),
    }
}

pub fn format(sites: &[&Workspace], diff: &FleetDiff, detail: Detail) -> String {
    let title = words::one_line(&format!("Comparing {} with {}", diff.sides[0], diff.sides[1]));
    let mut page = Page { diff, detail, lines: vec![title] };
    page.failures(sites);
    page.tasks();
    page.comings_and_goings();
    words::sections(diff, detail).iter().for_each(|section| page.section(section));
    page.not_compared();
    page.plan();
    let mut lines = page.lines;
    lines.push(String::new());
    lines.extend(words::old_failures(diff).filter(|_| !detail.is_full));
    lines.extend(words::guesses(diff, detail));
    lines.extend(words::remarks(diff));
    lines.push(format!("{BOLD}{}{BOLD:#}", words::totals(diff)));
    let headline = diff.plan.headline(true);
    lines.extend(headline.map(|text| format!("{BOLD}{}{BOLD:#}", words::one_line(&text))));
    lines.join("\n") + "\n"
}

impl Page<'_> {
    fn heading(&mut self, style: Style, text: &str, minions: &[impl std::borrow::Borrow<str>]) {
        let names = words::one_line(&some_of(minions));
        self.lines.push(format!("\n{style}{text}:{style:#} {names}").trim_end().into());
    }

    /// Adds up to `most` of some items, and says how many are left out.
    fn some<T>(&mut self, items: &[T], most: usize, noun: &str, add: impl Fn(&mut Self, &T)) {
        // One more is as short as saying that there is one more.
        let shown = if self.detail.is_full || items.len() <= most + 1 { items.len() } else { most };
        items[..shown].iter().for_each(|item| add(self, item));
        if shown < items.len() {
            let rest = counted(items.len() - shown, &format!("more {noun}"));
            self.lines.push(format!("    {DIM}… {rest}; --full shows all{DIM:#}"));
        }
    }

    fn row(&mut self, sign: char, text: &str, why: &str) {
        let style = style_of(sign);
        let why = if why.is_empty() { String::new() } else { format!("  {DIM}{why}{DIM:#}") };
        self.lines.push(format!("  {style}{sign}{style:#} {text}{why}"));
    }

    fn failures(&mut self, sites: &[&Workspace]) {
        let failures: Vec<_> = words::own_failures(self.diff, self.detail).collect();
        for alike in failures.chunk_by(|one, other| one.what.when == other.what.when) {
            self.some(alike, MOST_FAILURES, "failure", |page, failure| {
                let (when, report) = (failure.what.when, &failure.what.report);
                page.heading(BOLD, &words::failing(when, failure.minions.len()), &failure.minions);
                // The lines of the side after would be the wrong ones for a problem that is gone.
                page.lines.push(if when == When::Before {
                    format!("  {}", words::placed(report.location, &report.message))
                } else {
                    Printer::new(sites[failure.what.site]).format(report, &[])
                });
            });
        }
    }

    fn tasks(&mut self) {
        let diff = self.diff;
        if !diff.tasks.is_empty() {
            self.lines.push(format!("\n{BOLD}{}:{BOLD:#}", words::tasks(diff)));
        }
        for [text, extent] in diff.tasks.iter().map(words::task) {
            self.row('!', &text, &format!("({extent})"));
        }
    }

    fn comings_and_goings(&mut self) {
        let all = words::comings_and_goings(self.diff);
        self.lines.extend((!all.is_empty()).then(String::new));
        self.some(&all, MOST_LISTED, "minion", |page, (sign, text)| page.row(*sign, text, ""));
    }

    fn section(&mut self, section: &Section) {
        let style = if section.is_outlier { AnsiColor::Magenta.on_default().bold() } else { BOLD };
        self.heading(style, &section.heading(), &section.minions);
        self.some(&section.changes, MOST_CHANGES, "change", |page, change| page.change(change));
        self.lines.extend(section.others().map(|others| format!("\n{others}")));
    }

    fn change(&mut self, change: &Change) {
        let (sign, [what, path, how, why]) =
            (change.kind.sign(), words::change(change, self.diff, self.detail));
        let style = style_of(sign);
        self.row(sign, &format!("{style}{what:6}{style:#} {BOLD}{path}{BOLD:#}  {how}"), &why);
        // A file that comes or goes as a whole has no lines that stand out.
        if change.stage == Stage::Files
            && change.kind != ChangeKind::Changed
            && !self.detail.is_full
        {
            return;
        }
        self.some(change.details(words::ROOM), MOST_LINES, "line", |page, line| {
            let (style, text) = (style_of(line.sign), words::one_line(&line.text));
            page.lines.push(format!("    {DIM}│{DIM:#}{style}{} {text}{style:#}", line.sign));
        });
    }

    fn not_compared(&mut self) {
        if !self.diff.not_compared.is_empty() {
            self.lines.push(format!("\n{BOLD}{}:{BOLD:#}", words::not_compared(self.diff)));
            self.lines.extend(words::edits_left(self.diff).map(|edit| format!("  ? {edit}")));
        }
    }

    fn plan(&mut self) {
        let rows = self.diff.plan.rows(self.detail.is_full);
        let minions = words::plan_minions(&rows);
        if !rows.is_empty() {
            self.heading(BOLD, &words::next_run(minions.len()), &minions);
        }
        for row in &rows {
            let [text, why] = words::consequence(row, minions.len(), self.diff);
            let sign = row.first.verb.sign();
            let style = if sign == '!' { style_of(sign).bold() } else { Style::new() };
            self.row(sign, &format!("{style}{text}{style:#}"), &why);
        }
    }
}
