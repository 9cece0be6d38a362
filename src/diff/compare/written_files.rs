//! Compares the files that both sides write, hunk by hunk.

use std::borrow::Cow;
use std::ptr;
use std::sync::Arc;

use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::Comparer;
use super::lines::Hunk;
use super::static_files::names_an_edit;
use crate::base::{Place, Severity};
use crate::diff::side::DiffSide;
use crate::diff::{AFTER, BEFORE, Change, ChangeKind, Failure, When};
use crate::salt::lowstate::Chunk;
use crate::salt::lowstate::effects::overlaps::folders_above;
use crate::salt::lowstate::effects::{Effect, Subject, without_last_slash};
use crate::salt::managed_files::{Compilation, Content, WrittenFile};
use crate::value::{Locator, Run, Text, Value};
use crate::workspace::{Mask, Redacted, Stage, Workspace};

/// A hunk's cause is looked for among this many stretches of its text.
const MOST_RUNS: usize = 12;
/// The arguments by which a state reads pillar or grains as it runs.
const READING: [&str; 3] = ["contents_pillar", "dataset_pillar", "contents_grains"];

/// What one side puts at a path.
#[derive(Clone, Copy)]
pub struct Version<'a> {
    pub content: &'a Content,
    pub chunk: Chunk<'a>,
    pub is_private: bool,
}

/// The states that may write something else than on the other side, and the paths that they touch.
#[derive(Default)]
struct Suspects {
    calls: FxHashSet<usize>,
    paths: FxHashSet<String>,
    /// Every folder above one of the paths.
    folders: FxHashSet<String>,
}

pub fn reads_data_as_it_runs(chunk: Chunk) -> bool {
    chunk.module() == "file" && READING.iter().any(|key| chunk.argument(key).is_some())
}

/// The same for the chunks of both sides that come from one render.
fn address(chunk: Chunk) -> usize {
    ptr::from_ref(chunk.call()).addr()
}

impl Suspects {
    fn add(&mut self, chunk: Chunk) {
        self.calls.insert(address(chunk));
        for path in paths_of(chunk, &chunk.effects()) {
            self.folders.extend(folders_above(&path).map(String::from));
            self.paths.insert(without_last_slash(&path).into());
        }
    }

    /// Whether a state is one, or touches a path that is at, above or within one of theirs.
    fn involve(&self, chunk: Chunk) -> bool {
        let is_related = |path: Cow<str>| {
            let path = without_last_slash(&path);
            self.folders.contains(path)
                || folders_above(path).chain([path]).any(|it| self.paths.contains(it))
        };
        self.calls.contains(&address(chunk))
            || matches!(chunk.function(), "symlink" | "accumulated")
            || !self.paths.is_empty() && paths_of(chunk, &chunk.effects()).any(is_related)
    }
}

fn paths_of<'a>(chunk: Chunk<'a>, effects: &'a [Effect]) -> impl Iterator<Item = Cow<'a, str>> {
    let paths = effects.iter().filter(|it| it.subject == Subject::Path).map(|it| &it.name);
    let filename = (chunk.function() == "accumulated").then(|| chunk.argument("filename"));
    paths.chain(filename.flatten()).map(Value::to_text)
}

impl<'a> Comparer<'a> {
    pub fn written_files(&mut self, before: DiffSide<'a>) {
        let sides = [before, self.after];
        let [Some(old), Some(new)] = sides.map(DiffSide::compilation) else { return };
        let (compilations, workspaces) = ([old, new], sides.map(|side| side.workspace));
        let suspects = self.suspects(compilations, workspaces);
        if suspects.calls.is_empty() {
            return;
        }
        let written = [BEFORE, AFTER].map(|side| {
            workspaces[side].engine.written_files(compilations[side], |it| suspects.involve(it))
        });
        let mut by_path: IndexMap<&Value, [Option<&WrittenFile>; 2], FxBuildHasher> =
            IndexMap::default();
        for side in [AFTER, BEFORE] {
            for file in &written[side].files {
                by_path.entry(&file.path).or_default()[side] = Some(file);
            }
        }
        for (path, pair) in by_path {
            self.failures.extend(self.new_failure(pair));
            if let [Some(old), Some(new)] = pair
                && [old, new].iter().all(|file| file.content.is_known() && file.edits.is_empty())
            {
                self.touched.with_known_text.extend(&new.writers);
            }
            let version = |side: usize, content, key| {
                let (chunk, file) = (compilations[side].lowstate.chunk(key), pair[side]?);
                Some(Version { content, chunk, is_private: file.is_private })
            };
            let whole = [BEFORE, AFTER].map(|side| {
                let file = pair[side]?;
                version(side, &file.content, *file.writers.first()?)
            });
            self.file(path, whole, workspaces);
            // What an edit takes from a source shows in none of its arguments.
            let mut added: IndexMap<_, [Option<Version>; 2]> = IndexMap::new();
            for side in [AFTER, BEFORE] {
                for edit in pair[side].iter().flat_map(|file| &file.edits) {
                    for (index, source) in edit.sources.iter().enumerate() {
                        let id = compilations[side].lowstate.chunk(edit.chunk).id();
                        added.entry((id, index)).or_default()[side] =
                            version(side, source, edit.chunk);
                    }
                }
            }
            added.into_values().for_each(|versions| self.file(path, versions, workspaces));
        }
    }

    fn suspects(&self, sides: [Compilation; 2], workspaces: [&Workspace; 2]) -> Suspects {
        let mut suspects = Suspects::default();
        if !ptr::eq(sides[BEFORE].lowstate, sides[AFTER].lowstate) {
            let calls = sides.map(|it| it.lowstate.chunks().map(address).collect::<FxHashSet<_>>());
            let [old, new] = [BEFORE, AFTER].map(|side| {
                let chunks = sides[side].lowstate.chunks();
                chunks.partition::<Vec<_>, _>(|chunk| calls[1 - side].contains(&address(*chunk)))
            });
            let is_like = |(old, new): &(&Chunk, &Chunk)| old.is_shared_with(**new);
            let moved = old.0.iter().zip(&new.0).filter(|pair| !is_like(pair)).map(|(old, _)| old);
            moved.chain(&old.1).chain(&new.1).for_each(|chunk| suspects.add(*chunk));
        }
        if !ptr::eq(sides[BEFORE].templates, sides[AFTER].templates) {
            let renders = sides.map(|side| {
                let key = |chunk, render| (address(side.lowstate.chunk(chunk)), render);
                let all = side.templates.all();
                all.map(|it| (key(it.chunk, it.render.as_ref().map(Arc::as_ptr)), it.chunk))
                    .collect::<FxHashMap<_, _>>()
            });
            for side in [BEFORE, AFTER] {
                let own =
                    renders[side].iter().filter(|(key, _)| !renders[1 - side].contains_key(key));
                own.for_each(|(_, chunk)| suspects.add(sides[side].lowstate.chunk(*chunk)));
            }
        }
        let [old, new] = sides.map(|it| [&it.highstate.pillar, &it.highstate.grains]);
        let has_other_inputs = old.map(Value::fingerprint) != new.map(Value::fingerprint);
        let files = sides[AFTER].highstate.files.iter();
        let names_one: Vec<_> = files
            .map(|it| self.edits.is_some_and(|edits| names_an_edit(&it.render, workspaces, edits)))
            .collect();
        let names_any = names_one.contains(&true);
        for chunk in sides[AFTER].lowstate.chunks().filter(|_| has_other_inputs || names_any) {
            if names_one[chunk.file_index()]
                || names_any && chunk.as_declared().is_none()
                || has_other_inputs && reads_data_as_it_runs(chunk)
            {
                suspects.add(chunk);
            }
        }
        suspects
    }

    /// A state that cannot get its content any more, where no template has said so.
    fn new_failure(&self, [old, new]: [Option<&WrittenFile>; 2]) -> Option<Failure> {
        let problem = new?.problem.as_ref().filter(|it| it.severity() == Severity::Error)?;
        let is_told = self.after.outcome(Stage::Files)?.problems.contains(problem);
        if is_told || old.is_some_and(|old| old.problem.is_some()) {
            return None;
        }
        let report = self.after.workspace.report(problem);
        Some(Failure::new(When::After, Stage::Files, report))
    }

    /// Records how the text at a path differs. Links, downloads and the like show in the arguments
    /// of their states.
    pub fn file(&mut self, path: &Value, pair: [Option<Version>; 2], sides: [&Workspace; 2]) {
        match pair.map(|version| Some(version?.content)) {
            [Some(Content::Failed(_) | Content::Unknown(_)), _]
            | [_, Some(Content::Failed(_) | Content::Unknown(_))] => return,
            [Some(Content::Static(old)), Some(Content::Static(new))]
                if self.edits.map_or(old == new, |edits| !edits.differ([*old, *new])) =>
            {
                return;
            }
            [Some(Content::Bytes(old)), Some(Content::Bytes(new))] if old == new => return,
            _ => {}
        }
        let texts =
            [BEFORE, AFTER].map(|side| pair[side]?.content.marked_text(&sides[side].engine, false));
        let texts = texts.each_ref().map(|text: &Option<Cow<Text>>| text.as_deref());
        let is_opaque = |side: usize| {
            let content = pair[side].filter(|_| texts[side].is_none()).map(|it| it.content);
            matches!(content, Some(Content::Static(_) | Content::Bytes(_)))
        };
        if is_opaque(BEFORE) || is_opaque(AFTER) {
            let start = |it: Version| it.content.place().or(it.chunk.id().pos);
            let origins = pair.map(|version| version.map(start));
            let trail = origins.map(|place| place.into_iter().collect());
            let change = self.change(Stage::Files, std::slice::from_ref(path), origins, &trail);
            let note = Some("its content is not text, is too large, or cannot be read".into());
            self.record(Change { note, ..change }, pair);
        } else if texts[BEFORE].map(Text::for_pasting) != texts[AFTER].map(Text::for_pasting) {
            self.hunks(path, texts, pair);
        }
    }

    fn hunks(&mut self, path: &Value, texts: [Option<&Text>; 2], pair: [Option<Version>; 2]) {
        let is_private =
            self.mask() != Mask::Nothing && pair.iter().flatten().any(|it| it.is_private);
        let chunks = pair.map(|version| Some(version?.chunk));
        let is_whole = texts.contains(&None);
        let mut hunks = self.hunks_for_all(texts, is_private);
        hunks.extend(hunks.is_empty().then(Hunk::default));
        for hunk in hunks {
            let runs = [BEFORE, AFTER]
                .map(|side| texts[side].map(|text| runs_of(text, &hunk, side)).unwrap_or_default());
            let state = |side: usize| chunks[side].map(|chunk| chunk.id().pos);
            let origins = [BEFORE, AFTER].map(|side| {
                let (text, content) = (texts[side]?, pair[side]?.content);
                Some(match (runs[side].first(), content) {
                    (_, Content::Static(file)) => {
                        Locator::new(text).run_at(hunk.starts[side].start).pos.or(file.start())
                    }
                    _ if is_whole => state(side).unwrap_or_default(),
                    (first, _) => first.map_or(Place::NONE, |run| run.origin.or(run.pos)),
                })
            });
            let trail = [BEFORE, AFTER].map(|side| {
                let places = runs[side].iter().flat_map(|run| [run.origin, run.pos, run.call]);
                let source = chunks[side].and_then(|chunk| chunk.argument("source"));
                places.chain(source.map(|source| source.pos)).collect()
            });
            let mut change = self.change(Stage::Files, std::slice::from_ref(path), origins, &trail);
            if is_whole {
                let states = [BEFORE, AFTER].map(|side| state(side).into_iter().collect());
                change.cause = self.edit_behind(Stage::Lowstate, &states).or(change.cause);
            }
            change.is_guess = runs.iter().flatten().any(|run| run.marks.in_doubt());
            if !runs.iter().filter_map(|runs| runs.first()).any(|run| run.marks.in_doubt()) {
                self.touched.beyond_doubt.insert(self.changes.len());
            }
            change.note = hunk.lines.is_empty().then(|| "an empty file".into());
            self.record(with_lines(change, hunk), pair);
        }
    }

    fn record(&mut self, change: Change, pair: [Option<Version>; 2]) {
        self.changes.push(change);
        if let Some(version) = pair[AFTER] {
            self.touch(version.chunk.key);
        }
    }
}

/// Completes the change of a file.
fn with_lines(change: Change, hunk: Hunk) -> Change {
    let text = |sign| {
        let lines = hunk.lines.iter().filter(|line| line.sign == sign);
        lines.map(|line| line.text.clone() + "\n").collect::<Redacted>().into_value()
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
