//! Which edits the comparisons have not accounted for, so that "no change" is never said of one
//! that nobody looked at.
//!
//! A file that a render read is accounted for, unless that render is in doubt: it rests on a guess,
//! or its stage fails on both sides. Then an edited line counts only if a change was traced to it,
//! or it came out as plain text.

use std::collections::BTreeSet;
use std::path::Path;

use parking_lot::RwLock;
use rustc_hash::{FxHashMap, FxHashSet};
use similar::{Algorithm, DiffTag, capture_diff_slices};

use super::compare::{states_fail_alike, static_files};
use super::edits::Edits;
use super::side::DiffSide;
use super::strip_comments::Language;
use super::{AFTER, BEFORE, Cause, Difference, Failure, NotCompared, When};
use crate::base::{FileId, Place};
use crate::salt::{Gap, Plugin, Render, Role};
use crate::syntax::jinja_lexer::has_code;
use crate::value::{Input, RunKind};
use crate::vfs::{Content, Disk, Edited, Store};
use crate::workspace::{Stage, Workspace};

const UNUSED: &str = "no minion that was compared uses it";

/// What the comparisons so far have looked at.
#[derive(Default)]
pub struct Coverage {
    uncertain: RwLock<FxHashMap<(FileId, Language), Uncertain>>,
    /// The edited files that compared states name as sources.
    named: RwLock<FxHashSet<FileId>>,
    causes: RwLock<FxHashSet<Cause>>,
    /// Whether some minion might use more files than its compile did.
    is_open: RwLock<bool>,
}

/// An edited file that a render in doubt has read.
struct Uncertain {
    doubt: Doubt,
    /// The side and number of each edited line that has not come out as plain text.
    lines: BTreeSet<(usize, u32)>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Doubt {
    Python,
    Guess,
    Assumed,
    Failure,
}

impl Doubt {
    fn reason(self) -> &'static str {
        match self {
            Self::Python => {
                "it is Python, of which only what rendering calls is run, and only with trust"
            }
            Self::Guess => "its effect may hide behind an unknown",
            Self::Assumed => "its effect may depend on grains or pillar that are assumed",
            Self::Failure => "a minion that uses it fails on both sides",
        }
    }
}

impl Coverage {
    /// Takes note of one minion's comparison.
    pub fn add(&self, views: [DiffSide; 2], difference: &Difference, edits: &Edits) {
        let causes = difference.changes.iter().filter_map(|change| change.cause);
        for cause in causes.chain(mentions_that_tell(views, difference)) {
            if !self.causes.read().contains(&cause) {
                self.causes.write().insert(cause);
            }
        }
        // A failure that comes or goes is the edit's effect, and has been reported.
        let is_reported = difference.failures.iter().any(|failure| failure.when != When::Both);
        let is_compared = |stage| is_reported || views.iter().all(|view| view.compiles(stage));
        let failures = &difference.failures[..];
        let partial = states_fail_alike(views, failures).then_some(failures);
        for (side, view) in views.into_iter().enumerate() {
            if !is_reported {
                self.add_doubts(side, view, is_compared, partial, edits);
            }
            let files = view.highstate.iter().flat_map(|highstate| highstate.files.iter());
            for file in files.filter(|_| !edits.edited().is_empty() && is_compared(Stage::Lowstate))
            {
                for source in
                    static_files::edits_named(&file.render, views.map(|view| view.workspace), edits)
                {
                    if !self.named.read().contains(&source) {
                        self.named.write().insert(source);
                    }
                }
            }
        }
        if !(difference.guesses.is_empty() && is_compared(Stage::Lowstate) || *self.is_open.read())
        {
            *self.is_open.write() = true;
        }
    }

    /// Takes note of files that a comparison has read through workspaces of its own.
    pub fn add_used(&self, files: impl Iterator<Item = FileId>) {
        self.named.write().extend(files);
    }

    /// `partial` has the failures in spite of which the states were compared.
    fn add_doubts(
        &self,
        side: usize,
        view: DiffSide,
        is_compared: impl Fn(Stage) -> bool,
        partial: Option<&[Failure]>,
        edits: &Edits,
    ) {
        let lacks_pillar = view.pillar.outcome.all_gaps().any(Gap::hides_data);
        for (stage, outcome) in view.outcomes() {
            let is_compared = is_compared(stage.max(if stage == Stage::Pillar {
                stage
            } else {
                Stage::Lowstate
            }));
            for render in &outcome.renders {
                let (record, is_top) = (&render.record, render.role == Role::Top);
                let reads_pillar = || record.reads.iter().any(|read| read.input == Input::Pillar);
                let doubt = if render.failed || !is_compared {
                    Doubt::Failure
                } else if record.gaps.iter().any(Gap::hides_data)
                    || is_top && outcome.gaps.iter().any(Gap::hides_data)
                    || lacks_pillar && stage > Stage::Pillar && (is_top || reads_pillar())
                {
                    Doubt::Guess
                } else if view.minion.has_partial_grains() && (is_top || !record.reads.is_empty()) {
                    Doubt::Assumed
                } else {
                    continue;
                };
                let is_in_it = |failure: &Failure| {
                    failure.report.location.is_none_or(|at| record.files.contains(&at.place.file()))
                };
                let is_shown = doubt != Doubt::Failure
                    || !render.failed && partial.is_some_and(|all| !all.iter().any(is_in_it));
                for file in record.files.iter().filter(|file| edits.touches(**file)) {
                    // The names under a target come out as text whether or not it matches.
                    let shown = (is_shown && !is_top).then_some((side, &**render));
                    let language = match Language::of(file.path()) {
                        Some(Language::Python) => Language::Python,
                        _ if render.role == Role::Managed => Language::Jinja,
                        _ => Language::Yaml,
                    };
                    self.doubt(*file, language, doubt, shown, edits);
                }
            }
        }
    }

    /// `shown` is a render of one side whose text has been compared.
    fn doubt(
        &self,
        file: FileId,
        language: Language,
        doubt: Doubt,
        shown: Option<(usize, &Render)>,
        edits: &Edits,
    ) {
        if self.uncertain.read().get(&(file, language)).is_some_and(|known| known.lines.is_empty())
        {
            return;
        }
        let printed =
            shown.map(|(side, render)| plain_lines(render, file, side, edits)).unwrap_or_default();
        let mut uncertain = self.uncertain.write();
        let new = || Uncertain { doubt, lines: edited_code(file, language, edits) };
        let known = uncertain.entry((file, language)).or_insert_with(new);
        known.doubt = known.doubt.min(doubt);
        known.lines.retain(|line| !printed.contains(line));
    }

    /// One entry for each file with an edit that nothing accounts for. A file that is not used
    /// counts only if `is_everyone` was compared, or a guess may hide a use.
    pub fn not_compared(
        &self,
        sides: [&Workspace; 2],
        edits: &Edits,
        is_everyone: bool,
    ) -> Vec<NotCompared> {
        let python = sides.iter().flat_map(|side| &side.engine.python_code().files);
        for file in python.filter(|file| edits.touches(file.id)) {
            self.doubt(file.id, Language::Python, Doubt::Python, None, edits);
        }
        let mut found = self.in_doubt(sides, edits);
        found.extend(self.unused(sides, edits, is_everyone || *self.is_open.read()));
        found.sort_by(|(one, why), (other, reason)| {
            (one.sort_key(), why).cmp(&(other.sort_key(), reason))
        });
        found.dedup_by_key(|(place, _)| place.file());
        let located = |(place, reason): (Place, String)| {
            let (location, is_unused) = (sides[AFTER].locate(place)?, reason == UNUSED);
            Some(NotCompared { location, reason, is_unused })
        };
        found.into_iter().filter_map(located).collect()
    }

    fn in_doubt(&self, sides: [&Workspace; 2], edits: &Edits) -> Vec<(Place, String)> {
        let never_run = sides.map(|side| side.engine.python_files(&[Plugin::States]));
        let edit_at = |side, place: Place| Some((place.file(), edits.at(side, place)?));
        let mut traced = FxHashSet::default();
        for Cause { location, is_before } in self.causes.read().iter() {
            if never_run.iter().flatten().all(|module| module.id != location.place.file()) {
                traced.extend(edit_at(if *is_before { BEFORE } else { AFTER }, location.place));
            }
        }
        let mut found = vec![];
        for ((file, _), Uncertain { doubt, lines }) in self.uncertain.read().iter() {
            let rest = lines.iter().filter(|(side, line)| {
                edit_at(*side, Place::new(*file, *line, 1)).is_none_or(|it| !traced.contains(&it))
            });
            if let Some(&(side, line)) = rest.min_by_key(|(side, line)| (*side == BEFORE, *line)) {
                let place = Place::new(*file, line, 1);
                let gone_at =
                    edits.at(side, place).filter(|_| side == BEFORE).map(|edit| edit[AFTER].start);
                found.push((Place::new(*file, gone_at.unwrap_or(line), 1), doubt.reason().into()));
            }
        }
        found
    }

    fn unused(
        &self,
        sides: [&Workspace; 2],
        edits: &Edits,
        may_matter: bool,
    ) -> Vec<(Place, String)> {
        if edits.edited().is_empty() {
            return vec![];
        }
        let mut used = self.named.read().clone();
        used.extend(sides.iter().flat_map(|side| side.engine.sources.files_read()));
        // A source whose content is the same has been compared too, and with it any mode or link
        // that a state keeps.
        let is_same = |file: &FileId| !edits.touches(*file);
        used.extend(edits.sources[AFTER].files_read().into_iter().filter(is_same));
        used.extend(self.causes.read().iter().map(|cause| cause.location.place.file()));
        let mut real: FxHashSet<_> = used.iter().map(|file| file.path().to_path_buf()).collect();
        for side in sides {
            real.extend(used.iter().filter_map(|file| side.engine.sources.resolve(file.path())));
        }
        // A link is used by whatever is reached through it.
        let is_through = |link: &Path, part: &Path| {
            part.file_name() == link.file_name()
                && part.parent().and_then(|folder| Disk.resolve(folder).ok()).as_deref()
                    == link.parent()
        };
        let is_used = |Edited { path, links, .. }: &Edited| match links {
            [None, None] => real.contains(path),
            _ => used.iter().any(|file| file.path().ancestors().any(|part| is_through(path, part))),
        };
        let mut found = vec![];
        for edited in edits.edited() {
            let (file, language) = (FileId::of(&edited.path), Language::of(&edited.path));
            let may_matter = may_matter || language == Some(Language::Python);
            if let Content::Filtered(filter) = &edited.content {
                let reason = format!(
                    "git keeps it through the filter `{filter}`, which saltscope does not run"
                );
                found.extend((may_matter || is_used(edited)).then(|| (file.start(), reason)));
            } else if may_matter && !is_used(edited) && !is_input(&edited.path, sides) {
                let is_text_edit =
                    edited.content == Content::Differs && edited.is_executable.is_none();
                let lines = language
                    .filter(|_| is_text_edit)
                    .map(|language| edited_code(file, language, edits));
                if lines.is_none_or(|lines| !lines.is_empty()) {
                    found.push((file.start(), UNUSED.into()));
                }
            }
        }
        found
    }
}

/// The lines of top files and includes that bring in an SLS file on one side only. Its states have
/// been shown to come or go.
fn mentions_that_tell(views: [DiffSide; 2], difference: &Difference) -> Vec<Cause> {
    let has_state_changes = difference.changes.iter().any(|change| change.stage == Stage::Lowstate);
    let ([Some(old), Some(new)], true) = (views.map(|view| view.highstate), has_state_changes)
    else {
        return vec![];
    };
    let (files, mut causes) = ([&old.files, &new.files], vec![]);
    for side in [BEFORE, AFTER] {
        let others: FxHashSet<_> = files[1 - side].iter().map(|file| file.render.file).collect();
        let own = files[side].iter().filter(|file| !others.contains(&file.render.file));
        let mentions = own.filter_map(|file| views[side].workspace.locate(file.mention));
        causes.extend(mentions.map(|location| Cause { location, is_before: side == BEFORE }));
    }
    causes
}

/// Settings, grains and stubs may lie within a root. Each side is opened with its own.
fn is_input(path: &Path, sides: [&Workspace; 2]) -> bool {
    sides.iter().any(|side| {
        let is_folder_of_inputs =
            |input: &Path| !side.roots().iter().any(|root| root.starts_with(input));
        side.site.inputs().iter().any(|input| {
            input == path || path.parent() == Some(input) && is_folder_of_inputs(input)
        })
    })
}

/// The side and number of each line that differs in more than its comments.
fn edited_code(file: FileId, language: Language, edits: &Edits) -> BTreeSet<(usize, u32)> {
    let [Ok(before), Ok(after)] = [BEFORE, AFTER].map(|side| edits.sources[side].read(file)) else {
        return [(AFTER, 1)].into();
    };
    let code =
        [before, after].map(|file| file.map(|file| language.code(&file.text)).unwrap_or_default());
    let [before, after] =
        code.each_ref().map(|lines| lines.iter().map(|(_, line)| line).collect::<Vec<_>>());
    let mut lines = BTreeSet::new();
    for step in capture_diff_slices(Algorithm::Myers, &before, &after) {
        if step.tag() != DiffTag::Equal {
            lines
                .extend(code[BEFORE][step.old_range()].iter().map(|(number, _)| (BEFORE, *number)));
            lines.extend(code[AFTER][step.new_range()].iter().map(|(number, _)| (AFTER, *number)));
        }
    }
    lines
}

/// The lines of a file that have no Jinja, and that a render printed.
fn plain_lines(
    render: &Render,
    file: FileId,
    side: usize,
    edits: &Edits,
) -> FxHashSet<(usize, u32)> {
    let (Some(text), Ok(Some(source))) = (&render.text, edits.sources[side].read(file)) else {
        return FxHashSet::default();
    };
    let mut lines = FxHashSet::default();
    for (piece, run) in
        text.pieces().filter(|(_, run)| run.kind == RunKind::Literal && run.pos.file() == file)
    {
        let numbered = (run.pos.line()..).zip(piece.lines());
        let whole =
            numbered.filter(|(number, line)| source.line(*number) == Some(line) && !has_code(line));
        lines.extend(whole.map(|(number, _)| (side, number)));
    }
    lines
}
