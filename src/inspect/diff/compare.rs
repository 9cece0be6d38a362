//! Compares one minion's two compiles stage by stage, as far as both get.

use std::sync::Arc;

use indexmap::{IndexMap, IndexSet};
use rustc_hash::{FxBuildHasher, FxHashSet};

use super::cause::Trail;
use super::edits::Edits;
use super::lines::{self, Hunk, Page};
use super::states::Step;
use super::values::{Entry, Rule};
use super::{AFTER, BEFORE, Cause, Change, ChangeKind, Difference, Failure, When};
use crate::inspect::explain::Mention;
use crate::inspect::{Compiled, Mask, Stage, Workspace};
use crate::salt::files::ManagedFile;
use crate::salt::lowstate::Chunk;
use crate::salt::{Files, Highstate, Lowstate, Minion, Outcome, Pillar, Render};
use crate::source::{Place, Problem, Severity};
use crate::value::{Locator, Marks, Run, Text, Value, secret};

/// A hunk's cause is looked for among this many stretches of its text.
const MOST_RUNS: usize = 12;

/// One side of a comparison. It can share stages with the other.
#[derive(Clone, Copy)]
pub struct View<'a> {
    pub workspace: &'a Workspace,
    pub minion: &'a Minion,
    pub pillar: &'a Pillar,
    pub highstate: Option<&'a Highstate>,
    pub lowstate: Option<&'a Lowstate>,
    pub files: Option<&'a Files>,
}

pub struct Comparer<'a> {
    /// Absent where the side before is Salt's own answer.
    pub before: Option<View<'a>>,
    pub after: View<'a>,
    /// Absent where both sides have the same files.
    pub edits: Option<&'a Edits>,
    pub changes: Vec<Change>,
    /// Those that no compile reports: of sources that are copied as they are.
    pub failures: Vec<Failure>,
    /// Each pillar key that differs, with the edit behind it.
    pub pillar_causes: Vec<(Vec<Value>, Cause)>,
}

impl<'a> View<'a> {
    pub fn new(workspace: &'a Workspace, compiled: &'a Compiled) -> Self {
        let Compiled { minion, pillar, highstate, lowstate, files } = compiled;
        Self {
            workspace,
            minion,
            pillar,
            highstate: highstate.as_ref(),
            lowstate: lowstate.as_ref(),
            files: files.as_ref(),
        }
    }

    pub fn outcome(self, stage: Stage) -> Option<&'a Outcome> {
        match stage {
            Stage::Pillar => Some(&self.pillar.outcome),
            Stage::Highstate => self.highstate.map(|stage| &stage.outcome),
            Stage::Lowstate => self.lowstate.map(|stage| &stage.outcome),
            Stage::Files => self.files.map(|stage| &stage.outcome),
        }
    }

    pub fn outcomes(self) -> impl Iterator<Item = (Stage, &'a Outcome)> {
        let stages = [Stage::Pillar, Stage::Highstate, Stage::Lowstate, Stage::Files];
        stages.into_iter().filter_map(move |stage| Some((stage, self.outcome(stage)?)))
    }

    pub fn renders(self) -> impl Iterator<Item = &'a Arc<Render>> {
        self.outcomes().flat_map(|(_, outcome)| &outcome.renders)
    }

    /// Whether Salt gets through this stage and those before it.
    pub fn compiles(self, last: Stage) -> bool {
        self.outcomes().all(|(stage, outcome)| stage > last || !outcome.failed)
    }

    /// Why Salt would refuse the minion, or else why some of its files do not render.
    pub fn failures(self, when: When) -> Vec<Failure> {
        let has_errors = |outcome: &Outcome| outcome.all_problems().any(|problem| problem.severity == Severity::Error);
        let fails = |(stage, outcome): &(Stage, &Outcome)| {
            outcome.failed
                || *stage == Stage::Files && (has_errors(outcome) || outcome.renders.iter().any(|render| render.failed))
        };
        let Some((stage, outcome)) = self.outcomes().find(fails) else { return vec![] };
        // An error that rests on a guess has become a note.
        let severity = if has_errors(outcome) { Severity::Error } else { Severity::Note };
        let unexplained = Problem::error("refused", format!("Salt would refuse its {}", stage.name()));
        let mut problems: IndexSet<_> = outcome.all_problems().filter(|problem| problem.severity == severity).collect();
        problems.extend(problems.is_empty().then_some(&*unexplained));
        problems.into_iter().map(|problem| Failure { when, stage, report: self.workspace.report(problem) }).collect()
    }

    /// One for each place at which only the minion could answer.
    pub fn add_guesses(self, guesses: &mut IndexMap<Place, Mention>) {
        if self.minion.assumed {
            guesses.insert(Place::NONE, Mention { location: None, text: "assumed grains".into() });
        }
        for gap in self.outcomes().flat_map(|(_, outcome)| outcome.all_gaps()) {
            let text = || self.workspace.mask.message(&gap.unknown.question());
            guesses
                .entry(gap.place)
                .or_insert_with(|| Mention { location: self.workspace.locate(gap.place), text: text() });
        }
    }
}

pub fn compare([before, after]: [View; 2], edits: Option<&Edits>) -> Difference {
    let mut comparer = Comparer::new(Some(before), after, edits);
    let both_compile = |stage| before.compiles(stage) && after.compiles(stage);
    if both_compile(Stage::Pillar) {
        comparer.data(Stage::Pillar, [&before.pillar.data, &after.pillar.data], vec![]);
    }
    if let (true, Some(old), Some(new)) = (both_compile(Stage::Lowstate), before.lowstate, after.lowstate) {
        if !std::ptr::eq(old, new) {
            comparer
                .states(Stage::Lowstate, [old, new].map(|lowstate| lowstate.chunks().map(Step::Compiled).collect()));
        }
        if let (Some(old_files), Some(new_files)) = (before.files, after.files) {
            comparer.files([(old, old_files), (new, new_files)]);
            comparer.copied_files(before);
        }
    }
    let mut failures = after.failures(When::After);
    for old in before.failures(When::Before) {
        let file = |failure: &Failure| failure.report.location.map(|location| location.path);
        let is_it = |new: &&mut Failure| {
            new.when == When::After && new.report.message == old.report.message && file(new) == file(&old)
        };
        match failures.iter_mut().find(is_it) {
            Some(new) => new.when = When::Both,
            None => failures.push(old),
        }
    }
    failures.append(&mut comparer.failures);
    let mut guesses = IndexMap::new();
    before.add_guesses(&mut guesses);
    // An edit moves lines, so the same question has two places.
    let mut old_guesses = std::mem::take(&mut guesses);
    after.add_guesses(&mut guesses);
    let asked: FxHashSet<_> = guesses.values().map(|guess| &guess.text).collect();
    old_guesses.retain(|_, guess| !asked.contains(&guess.text));
    let guesses = guesses.into_values().chain(old_guesses.into_values()).collect();
    Difference { changes: comparer.changes, failures, guesses, ..Difference::default() }
}

impl<'a> Comparer<'a> {
    pub fn new(before: Option<View<'a>>, after: View<'a>, edits: Option<&'a Edits>) -> Self {
        Self { before, after, edits, changes: vec![], failures: vec![], pillar_causes: vec![] }
    }

    pub fn mask(&self) -> Mask {
        self.after.workspace.mask
    }

    pub fn rule(&self) -> Rule {
        if self.before.is_some() { Rule::Exact } else { Rule::Lenient }
    }

    /// Records each key at which two mappings differ. They stand at `path`.
    pub fn data(&mut self, stage: Stage, pair: [&Value; 2], mut path: Vec<Value>) {
        self.rule().walk(pair, &mut path, &mut |path, entries| self.entry(stage, path, entries));
    }

    pub fn entry(&mut self, stage: Stage, path: &[Value], entries: [Entry; 2]) {
        let mut values = entries.map(|entry| entry.map(|(key, value)| secret::under_key(key, value.clone())));
        // What takes the place of a secret is one, even if nothing says so.
        let is_secret = |value: &Value| {
            !value.is_container() && (value.is_secret() || value.as_str().is_some_and(secret::looks_secret))
        };
        let is_marked = |value: &Value| value.deep_marks().contains(Marks::SECRET);
        for side in [BEFORE, AFTER] {
            let has_peer = values[1 - side]
                .as_ref()
                .is_some_and(|other| is_secret(other) || self.before.is_none() && side == BEFORE && is_marked(other));
            if let Some(value) = values[side].as_mut().filter(|value| has_peer && value.is_true() && !is_marked(value))
            {
                *value = value.all_secret();
            }
        }
        let inner = self.rule().first_difference(values.clone());
        let own_line = |side: usize| {
            let (key, value) = entries[side]?;
            let key_first = stage == Stage::Pillar || value.is_container();
            Some(if key_first { key.origin.or(value.origin) } else { value.origin.or(value.site).or(key.site) })
        };
        let trail = [BEFORE, AFTER].map(|side| {
            let places = inner[side]
                .iter()
                .flat_map(|value| [line_of_difference(value, &inner[1 - side]), value.origin, value.site]);
            places.chain(own_line(side)).chain(entries[side].map(|(key, _)| key.site)).collect()
        });
        let mut change = self.change(stage, path, [own_line(BEFORE), own_line(AFTER)], &trail);
        let shown = values.each_ref().map(|value| value.as_ref().map(|value| self.mask().value(value)));
        if let ([Some(old), Some(new)], [Some(old_shown), Some(new_shown)]) = (&values, &shown) {
            change.lines = lines::of_values([old, new], [old_shown, new_shown]);
        }
        change.is_guess = values.iter().flatten().any(|value| value.deep_marks().in_doubt());
        [change.before, change.after] = shown;
        if let (Stage::Pillar, Some(cause)) = (stage, change.cause) {
            self.pillar_causes.push((path.into(), cause));
        }
        self.changes.push(change);
    }

    /// A change without values. A side has an origin, if only nowhere, where it has the thing that changed.
    pub fn change(&self, stage: Stage, path: &[Value], origins: [Option<Place>; 2], trail: &Trail) -> Change {
        let kind = ChangeKind::of(origins[BEFORE].is_some(), origins[AFTER].is_some());
        let origins = origins.map(|place| self.after.workspace.locate(place?));
        let written = |side: usize| Some(Cause { location: origins[side]?, is_before: side == BEFORE });
        let cause = self.edit_behind(stage, trail).or_else(|| written(AFTER)).or_else(|| written(BEFORE));
        let keys: Vec<_> = path.iter().map(|key| self.mask().value(key)).collect();
        let path = keys.iter().map(Value::to_text).collect::<Vec<_>>().join(":");
        Change {
            stage,
            kind,
            keys,
            path,
            before: None,
            after: None,
            lines: vec![],
            note: None,
            cause,
            origins,
            is_guess: false,
        }
    }

    fn files(&mut self, sides: [(&'a Lowstate, &'a Files); 2]) {
        let is_shared = |(old, new): (&ManagedFile, &ManagedFile)| {
            old.path == new.path && old.render.as_ref().map(Arc::as_ptr) == new.render.as_ref().map(Arc::as_ptr)
        };
        let [(_, old), (_, new)] = sides;
        if old.all().count() == new.all().count() && old.all().zip(new.all()).all(is_shared) {
            return;
        }
        // Of two states that write one path, the later has the last word.
        let mut by_path: IndexMap<&Value, [Option<&ManagedFile>; 2], FxBuildHasher> = IndexMap::default();
        for side in [AFTER, BEFORE] {
            sides[side].1.all().for_each(|file| by_path.entry(&file.path).or_default()[side] = Some(file));
        }
        for (path, pair) in by_path {
            let texts = pair.map(|file| file?.render.as_ref().filter(|render| !render.failed)?.text.as_ref());
            // One that does not render is a failure, not a change.
            let is_broken = (0..2).any(|side| pair[side].is_some() && texts[side].is_none());
            if !is_broken && texts[BEFORE].map(Text::as_str) != texts[AFTER].map(Text::as_str) {
                self.rendered_file(
                    path,
                    texts,
                    [BEFORE, AFTER].map(|side| Some(sides[side].0.chunk(pair[side]?.chunk))),
                );
            }
        }
    }

    fn rendered_file(&mut self, path: &Value, texts: [Option<&Text>; 2], chunks: [Option<Chunk>; 2]) {
        let is_private = self.mask() != Mask::Nothing && chunks.iter().flatten().any(|chunk| hides_changes(*chunk));
        let page = |text| if is_private { Page::hidden(Text::as_str(text)) } else { Page::rendered(text, self.mask()) };
        let pages = texts.map(|text| text.map(page).unwrap_or_default());
        let is_whole = texts.contains(&None);
        let mut hunks = lines::hunks(pages.each_ref());
        hunks.extend(hunks.is_empty().then(|| Hunk { lines: vec![], starts: [0..0, 0..0] }));
        for hunk in hunks {
            let runs =
                [BEFORE, AFTER].map(|side| texts[side].map(|text| runs_of(text, &hunk, side)).unwrap_or_default());
            let state = |side: usize| chunks[side].map(|chunk| chunk.id().site);
            let origins = [BEFORE, AFTER].map(|side| {
                let first = runs[side].first().filter(|_| !is_whole);
                texts[side].map(|_| {
                    first.map_or(state(side).filter(|_| is_whole).unwrap_or_default(), |run| run.origin.or(run.site))
                })
            });
            let trail = [BEFORE, AFTER].map(|side| {
                let places = runs[side].iter().flat_map(|run| [run.origin, run.site, run.call]);
                places
                    .chain(chunks[side].and_then(|chunk| chunk.argument("source")).map(|source| source.site))
                    .collect()
            });
            let mut change = self.change(Stage::Files, std::slice::from_ref(path), origins, &trail);
            if is_whole {
                let states = [BEFORE, AFTER].map(|side| state(side).into_iter().collect());
                change.cause = self.edit_behind(Stage::Lowstate, &states).or(change.cause);
            }
            change.is_guess = runs.iter().flatten().any(|run| run.marks.in_doubt());
            self.changes.push(with_lines(change, hunk));
        }
    }
}

/// Whether a state tells Salt to keep its file's content out of reports.
pub fn hides_changes(chunk: Chunk) -> bool {
    ["show_changes", "show_diff"].iter().any(|key| chunk.argument(key).is_some_and(|value| !value.is_true()))
}

/// Completes the change of a file.
pub fn with_lines(change: Change, hunk: Hunk) -> Change {
    let text = |sign| {
        let lines = hunk.lines.iter().filter(|line| line.sign == sign);
        Value::from(lines.flat_map(|line| [&line.text, "\n"]).collect::<String>())
    };
    let before = (change.kind != ChangeKind::Added).then(|| text('-'));
    let after = (change.kind != ChangeKind::Removed).then(|| text('+'));
    Change { before, after, lines: hunk.lines, ..change }
}

/// The stretches of text with which one side of a hunk starts to differ.
fn runs_of(text: &Text, hunk: &Hunk, side: usize) -> Vec<Run> {
    let range = hunk.starts[side].clone();
    if range.is_empty() {
        return vec![];
    }
    let later = text.runs_in(range.clone()).iter().skip(1).take(MOST_RUNS).copied();
    std::iter::once(Locator::new(text).run_at(range.start)).chain(later).collect()
}

/// In a block of text that is written out in YAML, the first line that the other side lacks.
fn line_of_difference(value: &Value, other: &Option<Value>) -> Place {
    let (Some(text), Some(other)) =
        (value.as_str().filter(|text| text.contains('\n')), other.as_ref().and_then(Value::as_str))
    else {
        return Place::NONE;
    };
    let same = text.lines().zip(other.lines()).take_while(|(a, b)| a == b).count() as u32;
    if value.origin.is_none() {
        Place::NONE
    } else {
        Place::new(value.origin.file(), value.origin.line() + 1 + same, 1)
    }
}
