//! What differs between two compiles of a minion, which source line caused it, and what it sets off
//! on the host; for one minion or a fleet.

mod baseline;
mod cause;
mod compare;
mod edits;
mod fleet;
mod groups;
mod incremental;
mod master_files;
mod not_compared;
mod plan;
mod repository;
mod side;
mod site;
mod strip_comments;
mod synthetic_minions;
mod upgrade;

use crate::query::explain::Mention;
use crate::value::Value;
use crate::workspace::{Compiled, Location, Redacted, Report, Stage, Workspace};
pub use baseline::{Against, Baseline};
use edits::Edits;
pub use fleet::{Counts, FleetDiff, Newcomer};
pub use groups::Group;
pub use plan::{Condition, Consequence, Noun, Plan, PlanRow, Trigger, Verb};
pub use repository::{RepositoryDiff, covers_all_sites};
use side::DiffSide;
pub use upgrade::Task;

/// The index of each side in a pair.
const BEFORE: usize = 0;
const AFTER: usize = 1;

/// How one minion differs. All of it is masked.
#[derive(Clone, Default)]
pub struct Difference {
    /// What to call each side: before, then after.
    pub sides: [String; 2],
    /// Only of the stages that compile on both sides.
    pub changes: Vec<Change>,
    pub failures: Vec<Failure>,
    /// What the changes set off. Empty unless the sides are two versions of the tree.
    pub consequences: Vec<Consequence>,
    /// What only the minion could tell. A change may hide behind each.
    pub guesses: Vec<Mention>,
    /// Empty for one minion of a fleet, which has one list for all.
    pub not_compared: Vec<NotCompared>,
    /// Something to keep in mind, or why there was nothing to compare.
    pub remark: Option<String>,
    pub is_skipped: bool,
}

/// An edited file of which no comparison shows the whole effect.
#[derive(Clone)]
pub struct NotCompared {
    /// The first such line, or the start of the file.
    pub location: Location,
    pub reason: String,
    /// The reason is only that no minion of the site uses it.
    is_unused: bool,
}

#[derive(Clone)]
pub struct Change {
    pub stage: Stage,
    pub kind: ChangeKind,
    /// The path of a pillar key; a state's ID, `module.function` and argument; or the path of a
    /// file.
    pub(super) keys: Vec<Value>,
    /// The keys, joined by colons.
    pub path: Redacted,
    /// Of a file, these are only the lines that go and come. Of a moved state, they name the one
    /// that it follows.
    pub before: Option<Redacted<Value>>,
    pub after: Option<Redacted<Value>>,
    /// One hunk of a file, or all hunks of a long list or text.
    pub lines: Vec<Line>,
    /// Of a list on both sides: the items that come and go.
    pub items: Vec<Line>,
    /// What to do about it before an upgrade. Many changes can have the same.
    pub remedy: Option<Redacted>,
    /// What the values alone do not say.
    pub note: Option<Redacted>,
    pub cause: Option<Cause>,
    /// Where each side's value is written.
    pub origins: [Option<Location>; 2],
    pub is_guess: bool,
    /// It is to an argument such as `contents`, and the change to the file says it better.
    pub is_shown_by_file: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ChangeKind {
    Added,
    Removed,
    Changed,
    /// It runs at another point of the sequence.
    Moved,
    /// The newer release lacks the module, function or argument.
    Unsupported,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Line {
    /// `+`, `-` or a space.
    pub sign: char,
    pub text: Redacted,
}

/// The edited line behind a change; if there is none, the line of the value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Cause {
    pub location: Location,
    /// The line is one of the other side, as a deleted line is.
    pub is_before: bool,
}

/// Why Salt would refuse a minion, or could not write one of its files.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Failure {
    pub when: When,
    pub stage: Stage,
    pub report: Report,
    /// Where several sites are compared, the index of the one that knows how to mask its lines.
    pub site: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum When {
    After,
    Both,
    Before,
}

/// Compares two compiles of a minion, each with the workspace that made it.
pub fn between(before: (&Workspace, &Compiled), after: (&Workspace, &Compiled)) -> Difference {
    let edits = (!std::ptr::eq(before.0, after.0)).then(|| Edits::new([before.0, after.0]));
    let sides = [before, after].map(|(workspace, compiled)| DiffSide::new(workspace, compiled));
    let difference = compare::compare(sides, edits.as_ref());
    let not_compared =
        edits.map(|edits| edits.coverage.not_compared([before.0, after.0], &edits, false));
    Difference {
        sides: ["before".into(), "now".into()],
        not_compared: not_compared.unwrap_or_default(),
        ..difference
    }
}

impl Failure {
    fn new(when: When, stage: Stage, report: Report) -> Self {
        Self { when, stage, report, site: 0 }
    }
}

impl ChangeKind {
    pub fn name(self) -> &'static str {
        match self {
            Self::Added => "added",
            Self::Removed => "removed",
            Self::Changed => "changed",
            Self::Moved => "moved",
            Self::Unsupported => "unsupported",
        }
    }

    pub fn sign(self) -> char {
        match self {
            Self::Added => '+',
            Self::Removed => '-',
            Self::Changed => '~',
            Self::Moved => '>',
            Self::Unsupported => '!',
        }
    }

    fn of(has_before: bool, has_after: bool) -> Self {
        match (has_before, has_after) {
            (false, _) => Self::Added,
            (_, false) => Self::Removed,
            _ => Self::Changed,
        }
    }
}

impl Change {
    /// One line such as `4 → 8`, with about `room` characters for each value.
    pub fn summary(&self, room: usize) -> Redacted {
        if let Some(note) = &self.note {
            return note.clone();
        }
        if !self.items.is_empty() {
            return self.summary_of_items(room);
        }
        let count = |sign| self.lines.iter().filter(|line| line.sign == sign).count();
        match [&self.before, &self.after]
            .map(|value| value.as_ref().map(|value| value.preview(room)))
        {
            _ if !self.lines.is_empty() => Redacted::from("+") + count('+') + " -" + count('-'),
            [Some(before), Some(after)] => before + " → " + after,
            [before, after] => before.or(after).unwrap_or_default(),
        }
    }

    /// The lines that say what the [summary](Change::summary) leaves out.
    pub fn details(&self, room: usize) -> &[Line] {
        if self.items.is_empty() {
            &self.lines
        } else if self.items_fit(room) {
            &[]
        } else {
            &self.items
        }
    }

    fn items_fit(&self, room: usize) -> bool {
        self.items.iter().map(|item| item.text.len() + 2).sum::<usize>() <= room
    }

    /// Such as `adds git, vim; drops nano`.
    fn summary_of_items(&self, room: usize) -> Redacted {
        let part = |(sign, verb): (char, &'static str)| {
            let items = self.items.iter().filter(|item| item.sign == sign);
            let items: Vec<_> = items.map(|item| item.text.clone()).collect();
            let told = match items.len() {
                0 => return None,
                _ if self.items_fit(room) => Redacted::joined(items, ", "),
                1 => "1 item".into(),
                count => Redacted::from(count) + " items",
            };
            Some(Redacted::from(verb) + told)
        };
        Redacted::joined([('+', "adds "), ('-', "drops ")].into_iter().filter_map(part), "; ")
    }
}
