//! The wording that the terminal and Markdown share. Text from the tree comes out on one line, and
//! inert.

use std::collections::BTreeSet;

use indexmap::{IndexMap, IndexSet};
use indicatif::HumanCount;

use crate::base::printable;
use crate::diff::{Cause, Change, Counts, Failure, FleetDiff, PlanRow, Task, When};
use crate::workspace::wording::{counted, some_of};
use crate::workspace::{Location, Shared, Stage, wording};

/// About the most characters of one value.
pub const ROOM: usize = 100;
/// Of the groups that change the same paths, each in its own way, this many are shown.
const MOST_ALIKE: usize = 5;

#[derive(Clone, Copy)]
pub struct Detail {
    /// Each change names where both its values are written, and not the edit behind it.
    pub shows_origins: bool,
    /// Nothing is folded.
    pub is_full: bool,
}

/// The groups that read the same.
pub struct Section<'a> {
    pub changes: Vec<&'a Change>,
    pub minions: Vec<&'a str>,
    pub is_outlier: bool,
    /// How many more minions change the same paths in other ways that are not shown.
    others: usize,
}

pub fn one_line(text: &str) -> String {
    printable(text).replace('\n', "\\n")
}

pub fn minions(count: usize) -> String {
    counted(count, "minion")
}

pub fn sections(diff: &FleetDiff, detail: Detail) -> Vec<Section<'_>> {
    let mut sections = IndexMap::<_, Section>::new();
    let mut alike = IndexMap::<_, Vec<usize>>::new();
    for group in &diff.groups {
        let is_told_elsewhere =
            |change: &Change| change.remedy.is_some() || change.is_shown_by_file;
        let changes: Vec<_> = group
            .changes
            .iter()
            .filter(|change| detail.is_full || !is_told_elsewhere(change))
            .collect();
        let text: Vec<_> =
            changes.iter().map(|own| (change(own, diff, detail), own.details(ROOM))).collect();
        let paths: Vec<_> =
            changes.iter().map(|change| (change.stage, &change.path, change.cause)).collect();
        let (minions, shown) =
            (group.minions.iter().map(|id| id.as_str()), alike.entry(paths).or_default());
        if let Some(section) = sections.get_mut(&text) {
            section.minions.extend(minions);
        } else if shown.len() >= MOST_ALIKE && !group.is_outlier && !detail.is_full {
            sections[shown[shown.len() - 1]].others += group.minions.len();
        } else if !changes.is_empty() {
            shown.push(sections.len());
            let (minions, is_outlier) = (minions.collect(), group.is_outlier);
            sections.insert(text, Section { changes, minions, is_outlier, others: 0 });
        }
    }
    sections.into_values().collect()
}

impl Section<'_> {
    pub fn heading(&self) -> String {
        let outlier = if self.is_outlier { ", unlike the rest" } else { "" };
        format!("{}{outlier}", minions(self.minions.len()))
    }

    pub fn others(&self) -> Option<String> {
        let more = counted(self.others, "more minion");
        (self.others > 0).then(|| {
            format!("The same paths change in other ways on {more}; --full lists them all.")
        })
    }
}

/// What kind of thing changed, its path, how it changed, and why.
pub fn change(change: &Change, diff: &FleetDiff, detail: Detail) -> [String; 4] {
    let what = match change.stage {
        Stage::Pillar => "pillar",
        Stage::Highstate | Stage::Lowstate => "state",
        Stage::Files => "file",
    };
    let origin = |side: usize| {
        change.origins[side].map(|origin| format!("{} from {origin}", diff.sides[side]))
    };
    let why = match change.cause {
        _ if detail.shows_origins => {
            [origin(0), origin(1)].into_iter().flatten().collect::<Vec<_>>().join(", ")
        }
        cause => from(cause, diff),
    };
    let guess = if change.is_guess { " (rests on a guess)" } else { "" };
    [what, &change.path, &change.summary(ROOM), format!("{why}{guess}").trim_start()].map(one_line)
}

fn from(cause: Option<Cause>, diff: &FleetDiff) -> String {
    match cause {
        Some(cause) if cause.is_before && cause.location.path.as_os_str() != &*diff.sides[0] => {
            format!("from {} in {}", cause.location, diff.sides[0])
        }
        Some(cause) => format!("from {}", cause.location),
        None => String::new(),
    }
}

/// The minions on which anything happens or stays behind.
pub fn plan_minions<'a>(rows: &[PlanRow<'a>]) -> Vec<&'a str> {
    let all: BTreeSet<_> = rows.iter().flat_map(|row| &row.minions).map(|id| id.as_str()).collect();
    all.into_iter().collect()
}

pub fn next_run(count: usize) -> String {
    format!("The next run on {}", minions(count))
}

/// What happens and where, and why. `everyone` is the number of minions in the plan.
pub fn consequence(row: &PlanRow, everyone: usize, diff: &FleetDiff) -> [String; 2] {
    let names: Vec<_> = row.minions.iter().map(|id| id.as_str()).collect();
    let on =
        if names.len() < everyone { format!("  on {}", some_of(&names)) } else { String::new() };
    let others = if row.has_other_causes { " and others" } else { "" };
    let (reason, from) = (row.reason(), from(row.first.cause, diff) + others);
    let why = if reason.is_empty() { from } else { format!("({reason})  {from}") };
    [one_line(&format!("{}{on}", row.sentence())), one_line(why.trim_end())]
}

/// What to do, and how much depends on it.
pub fn task(task: &Task) -> [String; 2] {
    let (first, on) = (task.uses.first().copied(), minions(task.minions.len()));
    if task.is_failure {
        return [format!("mend {}", placed(first, &task.text)), format!("stops {on}")];
    }
    let at = match first {
        Some(first) if task.uses.len() == 1 => format!(", at {first}"),
        Some(first) => format!(", first at {first}"),
        None => String::new(),
    };
    [one_line(&task.text), one_line(&format!("{} on {on}{at}", counted(task.uses.len(), "use")))]
}

pub fn tasks(diff: &FleetDiff) -> String {
    format!("{} to do", counted(diff.tasks.len(), "thing"))
}

/// Each minion that comes or goes, with its sign.
pub fn comings_and_goings(diff: &FleetDiff) -> Vec<(char, String)> {
    let added = diff.added.iter().map(|new| {
        ('+', format!("minion {} is added, with {}", new.id, counted(new.states, "state")))
    });
    let removed = diff.removed.iter().map(|id| ('-', format!("minion {id} is removed")));
    added.chain(removed).map(|(sign, text)| (sign, one_line(&text))).collect()
}

/// The failures that come or go, unless a task stands for them.
pub fn own_failures(diff: &FleetDiff, detail: Detail) -> impl Iterator<Item = &Shared<Failure>> {
    diff.failures.iter().filter(move |failure| match failure.what.when {
        When::After => diff.tasks.is_empty() || detail.is_full,
        When::Before => true,
        When::Both => detail.is_full,
    })
}

pub fn failing(when: When, count: usize) -> String {
    let verb = if count == 1 { "fails" } else { "fail" };
    match when {
        When::After => format!("{} now {verb}", minions(count)),
        When::Both => format!("{} {verb} on both sides", minions(count)),
        When::Before => format!("Mended on {}", minions(count)),
    }
}

/// One line for all the failures that both sides have.
pub fn old_failures(diff: &FleetDiff) -> Option<String> {
    let old = diff.failures.iter().filter(|failure| failure.what.when == When::Both);
    let mut old: Vec<_> = old.collect();
    old.sort_by_key(|failure| std::cmp::Reverse(failure.minions.len()));
    let places: IndexSet<_> =
        old.iter().filter_map(|failure| failure.what.report.location).collect();
    let at = match (places.first(), places.len()) {
        (None, _) => String::new(),
        (Some(only), 1) => format!(", at {only}"),
        (Some(first), count) => format!(", at {first} and {}", counted(count - 1, "more line")),
    };
    let line = format!("{}{at}; --full says why.", failing(When::Both, diff.counts.still_failing));
    (!old.is_empty()).then(|| one_line(&line))
}

pub fn placed(location: Option<Location>, text: &str) -> String {
    one_line(&wording::placed(location, text))
}

/// One line for all guesses, or with `is_full` one for each after it.
pub fn guesses(diff: &FleetDiff, detail: Detail) -> Vec<String> {
    let (count, Some(first)) = (diff.counts.guessing, diff.guesses.first()) else { return vec![] };
    let heading =
        format!("{} {} on a guess", minions(count), if count == 1 { "rests" } else { "rest" });
    if !detail.is_full {
        let first = placed(first.what.location, &first.what.text);
        let all = wording::and_more(first, diff.guesses.len() - 1);
        return vec![format!("{heading}, behind which a change may hide: {all}.")];
    }
    let lines = diff.guesses.iter().map(|Shared { what, minions }| {
        format!("  ? {}", placed(what.location, &format!("{}, on {}", what.text, some_of(minions))))
    });
    [format!("{heading}; `saltscope stubs` lists the calls:")].into_iter().chain(lines).collect()
}

pub fn not_compared(diff: &FleetDiff) -> String {
    format!("{} not compared", counted(diff.not_compared.len(), "edited file"))
}

pub fn edits_left(diff: &FleetDiff) -> impl Iterator<Item = String> {
    diff.not_compared.iter().map(|edit| placed(Some(edit.location), &edit.reason))
}

pub fn remarks(diff: &FleetDiff) -> impl Iterator<Item = String> {
    diff.remarks.iter().map(|remark| match &remark.minions[..] {
        [] => one_line(&remark.what),
        minions => one_line(&format!("{}: {}", some_of(minions), remark.what)),
    })
}

/// Such as `454 minions: 412 changed, 2 now failing, 40 unchanged`.
pub fn totals(diff: &FleetDiff) -> String {
    let Counts { all, changed, broken, mended, still_failing, unchanged, skipped, .. } =
        diff.counts;
    if diff.is_clean() && unchanged == all {
        return format!("No change on {}", compared(&diff.counts));
    }
    let counts = [
        (broken, "now failing"),
        (mended, "mended"),
        (diff.added.len(), "added"),
        (diff.removed.len(), "removed"),
        (changed, "changed"),
        (unchanged, "unchanged"),
        (still_failing, "failing as before"),
        (skipped, "not compared"),
    ];
    let parts: Vec<_> = counts
        .iter()
        .filter(|(count, _)| *count > 0)
        .map(|(count, word)| format!("{} {word}", HumanCount(*count as u64)))
        .collect();
    let mut line = format!("{}: {}", compared(&diff.counts), parts.join(", "));
    if !diff.not_compared.is_empty() {
        line += &format!("; {}", not_compared(diff));
    }
    if diff.counts.sites_left_out > 0 {
        line += &format!("; {} not compared", counted(diff.counts.sites_left_out, "site"));
    }
    line
}

/// Such as `5 minions (2 made up) and 1 file of the master in 2 sites`.
fn compared(counts: &Counts) -> String {
    let all = counts.all - counts.master_files;
    let mut text = minions(all);
    match counts.made_up {
        0 => {}
        count if count == all => text += " (made up)",
        count => text += &format!(" ({count} made up)"),
    }
    if counts.master_files > 0 {
        text += &format!(" and {} of the master", counted(counts.master_files, "file"));
    }
    if counts.sites > 1 {
        text += &format!(" in {} sites", counts.sites);
    }
    text
}
