//! Compares one minion's two compiles stage by stage, as far as both get.

pub(crate) mod change_cache;
mod lines;
mod modes_and_links;
pub(crate) mod states;
pub(crate) mod static_files;
pub(crate) mod values;
pub(crate) mod written_files;

use std::cell::Cell;

use indexmap::IndexMap;
use rustc_hash::FxHashSet;

use super::cause::{CauseIndex, Trail};
use super::edits::Edits;
use super::plan::{self, Touched};
use super::side::DiffSide;
use super::{AFTER, BEFORE, Cause, Change, ChangeKind, Difference, Failure, When};
use crate::base::{Place, budget};
use crate::salt::MinionKind;
use crate::salt::lowstate::ChunkId;
use crate::salt::lowstate::effects::firing::is_of_text;
use crate::value::{Marks, Value, secret};
use crate::workspace::{Mask, Redacted, Stage};
use states::Step;
use values::{Entry, Rule};

pub struct Comparer<'a> {
    /// Absent where the side before is Salt's own answer.
    pub before: Option<DiffSide<'a>>,
    pub after: DiffSide<'a>,
    /// Absent where both sides have the same files.
    pub edits: Option<&'a Edits>,
    pub changes: Vec<Change>,
    /// Those that no compile reports: of sources that are copied as they are.
    pub failures: Vec<Failure>,
    pub touched: Touched,
    pub causes: CauseIndex<'a>,
    /// Set when the search for a cause goes beyond a value's own lines, to what else this minion
    /// has.
    pub has_searched_minion: Cell<bool>,
}

/// The failures of both sides. One that each has is there once.
fn failures_of([before, after]: [DiffSide; 2]) -> Vec<Failure> {
    let mut failures = after.failures(When::After);
    for old in before.failures(When::Before) {
        let file = |failure: &Failure| failure.report.location.map(|location| location.path);
        let is_it = |new: &&mut Failure| {
            new.when == When::After
                && new.report.message == old.report.message
                && file(new) == file(&old)
        };
        match failures.iter_mut().find(is_it) {
            Some(new) => new.when = When::Both,
            // It is not mended, only out of sight behind an earlier failure.
            None if after.outcomes().any(|(stage, own)| stage < old.stage && own.is_broken()) => {}
            None => failures.push(old),
        }
    }
    failures
}

/// Whether the states fail on both sides, and in the same way. Then those that do compile are the
/// same part of each side, and can be compared.
pub fn states_fail_alike(sides: [DiffSide; 2], failures: &[Failure]) -> bool {
    sides.iter().all(|side| side.compiles(Stage::Pillar) && !side.compiles(Stage::Lowstate))
        && failures.iter().all(|failure| failure.when == When::Both)
}

fn compare_stages<'a>(comparer: &mut Comparer<'a>, before: DiffSide<'a>, is_partial: bool) {
    let after = comparer.after;
    let both_compile = |stage| before.compiles(stage) && after.compiles(stage);
    if both_compile(Stage::Pillar) {
        comparer.data(Stage::Pillar, [&before.pillar.data, &after.pillar.data], vec![]);
    }
    if let (true, Some(old), Some(new)) =
        (is_partial || both_compile(Stage::Lowstate), before.lowstate, after.lowstate)
    {
        if !std::ptr::eq(old, new) {
            comparer.states(
                Stage::Lowstate,
                [old, new].map(|lowstate| lowstate.chunks().map(Step::Compiled).collect()),
            );
        }
        if before.files.and(after.files).is_some() {
            comparer.written_files(before);
            comparer.fetched_files(before);
            comparer.mark_what_files_show();
            comparer.kept_modes_and_links();
        }
    }
}

pub fn compare([before, after]: [DiffSide; 2], edits: Option<&Edits>) -> Difference {
    let mut comparer = Comparer::new(Some(before), after, edits);
    let mut failures = failures_of([before, after]);
    let is_partial = edits.is_some() && states_fail_alike([before, after], &failures);
    let compare_all = || compare_stages(&mut comparer, before, is_partial);
    if let Err(problem) = budget::step(Place::NONE, compare_all) {
        let stage = std::mem::take(&mut comparer.changes)
            .last()
            .map_or(Stage::Pillar, |change| change.stage);
        comparer.touched = Touched::default();
        let report = after
            .workspace
            .report(&problem.with_help("the two sides differ too much to be compared"));
        comparer.failures.push(Failure::new(When::After, stage, report));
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
    let Comparer { changes, touched, .. } = comparer;
    let reaches_states = changes.iter().any(|change| change.stage > Stage::Pillar);
    // Salt applies nothing to a minion that fails. A made-up one may only lack a real one's data.
    let is_applied = !is_partial || after.minion.kind == MinionKind::Synthetic;
    let consequences = if edits.is_some() && reaches_states && is_applied {
        plan::of_minion([before, after], &changes, &touched)
    } else {
        vec![]
    };
    let difference =
        Difference { changes, failures, consequences, guesses, ..Difference::default() };
    if let Some(edits) = edits {
        edits.coverage.add([before, after], &difference, edits);
    }
    difference
}

impl<'a> Comparer<'a> {
    pub fn new(
        before: Option<DiffSide<'a>>,
        after: DiffSide<'a>,
        edits: Option<&'a Edits>,
    ) -> Self {
        Self {
            before,
            after,
            edits,
            changes: vec![],
            failures: vec![],
            touched: Touched::default(),
            causes: CauseIndex::default(),
            has_searched_minion: Cell::new(false),
        }
    }

    /// Notes that a state of the side after writes or uses the file of the latest change.
    pub fn touch(&mut self, chunk: ChunkId) {
        self.touched.files.extend(self.changes.len().checked_sub(1).map(|index| (chunk, index)));
    }

    fn mark_what_files_show(&mut self) {
        // A template may be named by its URL in the context of another state too.
        let is_url = |change: &Change| change.path.starts_with("salt://");
        let written =
            self.changes.iter().filter(|change| change.stage == Stage::Files && !is_url(change));
        let sources: FxHashSet<_> =
            written.filter_map(|change| Some(change.cause?.location.path)).collect();
        for &(key, index) in &self.touched.files {
            let change = &mut self.changes[index];
            change.is_shown_by_file = is_url(change)
                && self.after.lowstate.is_some_and(|all| all.chunk(key).function() == "managed")
                && change.cause.is_some_and(|cause| sources.contains(&cause.location.path));
        }
        let Touched { states, files, with_known_text, .. } = &self.touched;
        let writers: FxHashSet<_> = files.iter().map(|(chunk, _)| chunk).collect();
        let is_shown = |key: &ChunkId| writers.contains(key) && with_known_text.contains(key);
        for (_, range) in
            states.iter().filter(|(keys, _)| keys[AFTER].as_ref().is_some_and(is_shown))
        {
            for change in &mut self.changes[range.clone()] {
                let argument = change.keys.get(2).and_then(Value::as_str);
                change.is_shown_by_file = argument.is_some_and(is_of_text);
            }
        }
    }

    pub fn mask(&self) -> Mask {
        self.after.workspace.mask
    }

    pub fn rule(&self) -> Rule {
        if self.before.is_some() { Rule::Exact } else { Rule::Lenient }
    }

    /// Records each key at which two mappings differ. They stand at `path`.
    pub fn data(&mut self, stage: Stage, pair: [&Value; 2], mut path: Vec<Value>) {
        let compared = self.edits.map(|edits| &edits.compared);
        self.rule()
            .walk(pair, compared, &mut path, &mut |path, entries| self.entry(stage, path, entries));
    }

    pub fn entry(&mut self, stage: Stage, path: &[Value], entries: [Entry; 2]) {
        let mut values =
            entries.map(|entry| entry.map(|(key, value)| secret::under_key(key, value.clone())));
        // What takes the place of a secret is one, even if nothing says so.
        let is_secret = |value: &Value| {
            !value.is_container()
                && (value.is_secret() || value.as_str().is_some_and(secret::looks_secret))
        };
        let is_marked = |value: &Value| value.deep_marks().contains(Marks::SECRET);
        for side in [BEFORE, AFTER] {
            let has_peer = values[1 - side].as_ref().is_some_and(|other| {
                is_secret(other) || self.before.is_none() && side == BEFORE && is_marked(other)
            });
            if let Some(value) = values[side]
                .as_mut()
                .filter(|value| has_peer && value.is_true() && !is_marked(value))
            {
                *value = value.all_secret();
            }
        }
        let inner = self.rule().first_difference(values.clone());
        let own_line = |side: usize| {
            let (key, value) = entries[side]?;
            let key_first = stage == Stage::Pillar || value.is_container();
            Some(if key_first {
                key.origin.or(value.origin)
            } else {
                value.origin.or(value.pos).or(key.pos)
            })
        };
        let trail = [BEFORE, AFTER].map(|side| {
            let places = inner[side].iter().flat_map(|value| {
                [line_of_difference(value, &inner[1 - side]), value.origin, value.pos]
            });
            places.chain(own_line(side)).chain(entries[side].map(|(key, _)| key.pos)).collect()
        });
        let mut change = self.change(stage, path, [own_line(BEFORE), own_line(AFTER)], &trail);
        let shown =
            values.each_ref().map(|value| value.as_ref().map(|value| self.mask().value(value)));
        if let ([Some(old), Some(new)], [Some(old_shown), Some(new_shown)]) = (&values, &shown) {
            change.lines = lines::of_values([old, new], [old_shown, new_shown]);
            match lines::items([old, new], [old_shown, new_shown]) {
                Some(items) if items.is_empty() && !change.lines.is_empty() => {
                    change.note = Some("the same items in another order".into());
                }
                items => change.items = items.unwrap_or_default(),
            }
        }
        change.is_guess = values.iter().flatten().any(|value| value.deep_marks().in_doubt());
        [change.before, change.after] = shown;
        if let (Stage::Pillar, Some(cause)) = (stage, change.cause) {
            self.causes.pillar.push((path.into(), cause));
        }
        self.changes.push(change);
    }

    /// A change without values. A side has an origin, if only nowhere, where it has the thing that
    /// changed.
    pub fn change(
        &self,
        stage: Stage,
        path: &[Value],
        origins: [Option<Place>; 2],
        trail: &Trail,
    ) -> Change {
        let kind = ChangeKind::of(origins[BEFORE].is_some(), origins[AFTER].is_some());
        let origins = origins.map(|place| self.after.workspace.locate(place?));
        let written =
            |side: usize| Some(Cause { location: origins[side]?, is_before: side == BEFORE });
        // The text of a file may be written in its state.
        let in_state =
            || (stage == Stage::Files).then(|| self.edit_behind(Stage::Lowstate, trail))?;
        let cause = self.edit_behind(stage, trail).or_else(in_state);
        let cause = cause.or_else(|| written(AFTER)).or_else(|| written(BEFORE));
        let keys: Vec<_> = path.iter().map(|key| self.mask().value(key)).collect();
        let path = Redacted::joined(keys.iter().map(Redacted::text), ":");
        let keys = keys.into_iter().map(Redacted::into_inner).collect();
        Change {
            stage,
            kind,
            keys,
            path,
            before: None,
            after: None,
            lines: vec![],
            items: vec![],
            remedy: None,
            note: None,
            cause,
            origins,
            is_guess: false,
            is_shown_by_file: false,
        }
    }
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
