//! Source files as they are shown, and what compiles have told about them: a line that looks plain
//! may hold a secret all the same. What is learnt is kept, and so outlasts a save that breaks the
//! file.

use std::collections::BTreeSet;
use std::sync::Arc;

use parking_lot::Mutex;
use rustc_hash::{FxHashMap, FxHashSet};

use super::template_text::{self, Extent};
use super::{Mask, Redacted, lines};
use crate::base::secret_markers::MASK;
use crate::base::{FileId, Place, Problem};
use crate::salt::{Pillar, Render};
use crate::syntax::jinja_lexer::{TagKind, has_code, has_tag};
use crate::value::secret::looks_secret;
use crate::value::{Marks, RunKind, Text, Value, each_value};
use crate::workspace::{Compiled, Workspace};

pub type Learnt = FxHashMap<FileId, Known>;

#[derive(Clone, Default)]
pub struct Known {
    secrets: BTreeSet<String>,
    extent: Extent,
    /// Pillar is made from it, though it may lie in no root of pillar.
    feeds_pillar: bool,
}

#[derive(Default)]
pub struct ShownFile {
    lines: Arc<[Redacted]>,
    /// The words of the file that its lines no longer show anywhere.
    hidden_words: FxHashSet<String>,
}

/// The places of the problems whose excerpts have been made safe.
#[derive(Default)]
struct Traced(Mutex<FxHashSet<Place>>);

#[derive(Default)]
struct TracedMinions(Mutex<FxHashSet<String>>);

/// What a compile shows of the places where its secrets are written.
#[derive(Default)]
struct Evidence {
    secrets: FxHashSet<(Place, String)>,
    /// Plain data that a template printed where a credential goes.
    ingredients: FxHashSet<Place>,
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|letter: char| !letter.is_alphanumeric()).filter(|word| !word.is_empty())
}

fn line_of(place: Place) -> (FileId, u32) {
    (place.file(), place.line())
}

fn is_known_secret(value: &Value) -> bool {
    value.is_secret() && !value.is_container() && !value.is_unknown()
}

impl ShownFile {
    /// Hides all that stands between two spaces or backticks if a part of it is a hidden word.
    pub(super) fn without_hidden_words(&self, text: &str) -> String {
        const BREAKS: [char; 3] = [' ', '`', '\n'];
        let hide = |piece: &str| {
            let bare = piece.trim_end_matches(BREAKS);
            let is_hidden = words(bare).any(|word| self.hidden_words.contains(word));
            if is_hidden { format!("{MASK}{}", &piece[bare.len()..]) } else { piece.into() }
        };
        text.split_inclusive(BREAKS).map(hide).collect()
    }
}

impl Evidence {
    fn add_data(&mut self, data: &Value) {
        each_value(data, &mut |value| {
            if is_known_secret(value) {
                // An alias has the place of its anchor.
                self.secrets
                    .extend([value.pos, value.origin].map(|place| (place, value.to_text().into())));
            }
        });
    }

    fn add_render(&mut self, render: &Render) {
        self.add_data(&render.data);
        // A URL with a password also has parts that are none.
        let mut secret_lines = FxHashSet::default();
        each_value(&render.data, &mut |value| {
            secret_lines.extend(
                (is_known_secret(value) && !looks_secret(&value.to_text()))
                    .then(|| line_of(value.pos)),
            )
        });
        // Only a text with a secret is read, since reading one ends the sharing of its opaque values.
        let has_secret =
            |text: &&Text| !secret_lines.is_empty() || text.marks().contains(Marks::SECRET);
        let pieces = render.text.as_ref().filter(has_secret).into_iter().flat_map(Text::pieces);
        let pasted =
            pieces.filter(|(_, run)| run.kind != RunKind::Literal && !run.origin.is_none());
        let (secret, plain): (Vec<_>, Vec<_>) =
            pasted.partition(|(_, run)| run.marks.contains(Marks::SECRET));
        // Where a secret was pasted in, that is why the value is one. Elsewhere its key is why.
        for (piece, run) in secret {
            secret_lines.remove(&line_of(run.pos));
            self.secrets.insert((run.origin, piece.trim_matches(['\'', '"']).into()));
        }
        let ingredients = plain.iter().filter(|(_, run)| secret_lines.contains(&line_of(run.pos)));
        self.ingredients.extend(ingredients.map(|(_, run)| run.origin));
    }
}

impl Workspace {
    /// The lines of a file as they may be shown; none if it cannot be read.
    pub(crate) fn source_lines(&self, file: FileId) -> Arc<[Redacted]> {
        self.shown_file(file).lines.clone()
    }

    /// One such line; empty if there is none.
    pub(crate) fn source_line(&self, place: Place) -> Redacted {
        let index = (place.line() as usize).checked_sub(1);
        index
            .and_then(|index| self.source_lines(place.file()).get(index).cloned())
            .unwrap_or_default()
    }

    /// Words about a file, less those that its lines hide.
    pub(crate) fn say_of(&self, file: FileId, text: &str) -> Redacted {
        Redacted(self.shown_file(file).without_hidden_words(&self.mask.message(text)))
    }

    /// Marks each part of a value that the source of its file hides. A constant can be known for a
    /// secret by a later line, which a failed render never gets to.
    pub(crate) fn hidden_as_in_source(&self, value: &Value) -> Value {
        value.transformed(&mut |part| {
            if part.is_container() || part.origin.is_none() {
                return part;
            }
            let hidden = &self.shown_file(part.origin.file()).hidden_words;
            let is_hidden = words(&part.to_text()).any(|word| hidden.contains(word));
            if is_hidden { part.marked(Marks::SECRET) } else { part }
        })
    }

    /// Rendered text, less what its files are known to write out: a secret key, for one, has no
    /// mark there.
    pub(crate) fn shown_text(&self, text: &Text) -> Redacted {
        let (shown, learnt) = (self.mask.text(text), self.learnt.lock());
        let files: FxHashSet<_> = text.pieces().map(|(_, run)| run.pos.file()).collect();
        let known =
            files.iter().filter_map(|file| learnt.get(file)).filter(|_| self.mask != Mask::Nothing);
        let hidden =
            known.flat_map(|known| template_text::occurrences(&shown, &known.secrets)).collect();
        Redacted(lines::without(&shown, hidden).into())
    }

    pub(super) fn shown_file(&self, file: FileId) -> Arc<ShownFile> {
        let redact = || {
            let Ok(Some(source)) = self.engine.sources.read(file) else { return Arc::default() };
            let known = self.learnt.lock().get(&file).cloned().unwrap_or_default();
            let is_all_hidden =
                self.mask == Mask::All && (known.feeds_pillar || self.is_in_pillar(file));
            let is_named = self.site.options.secret_globs.has_secret_file(file);
            let has_keys = file.path().extension().is_some_and(|end| end == "sls");
            let extent = if is_all_hidden || is_named { Extent::Values } else { known.extent };
            let shown = match self.mask {
                Mask::Nothing => source.text.clone(),
                _ if is_named && !has_keys => {
                    format!("{MASK}\n").repeat(source.text.lines().count())
                }
                _ => template_text::redacted(&source.text, extent, &known.secrets),
            };
            let changed =
                source.text.lines().zip(shown.lines()).filter(|(written, shown)| written != shown);
            let mut hidden: FxHashSet<_> =
                changed.flat_map(|(written, _)| words(written)).collect();
            if !hidden.is_empty() {
                words(&shown).for_each(|word| _ = hidden.remove(word));
            }
            let lines = Redacted(shown).split_lines().collect();
            Arc::new(ShownFile {
                lines,
                hidden_words: hidden.into_iter().map(String::from).collect(),
            })
        };
        self.shown_files.lock().entry(file).or_insert_with(redact).clone()
    }

    pub(crate) fn is_in_pillar(&self, file: FileId) -> bool {
        self.site.options.pillar_roots.names_of(file).next().is_some()
    }

    /// Traces a compile whose problems will be shown with their source lines. That is costly, so of
    /// the minions that have a problem at one place only the first is traced.
    pub(crate) fn trace_secrets_for<'p>(
        &self,
        compiled: &Compiled,
        problems: impl Iterator<Item = &'p Problem>,
    ) {
        self.trace_secrets_at(compiled, problems.map(|problem| problem.place));
    }

    /// The same for any places whose lines will be shown.
    pub(crate) fn trace_secrets_at(
        &self,
        compiled: &Compiled,
        places: impl Iterator<Item = Place>,
    ) {
        if self.is_any_untraced(places) {
            self.trace_secrets(compiled);
        }
    }

    /// Whether it is asked about one of the places for the first time. The caller must then trace.
    pub(crate) fn is_any_untraced(&self, places: impl Iterator<Item = Place>) -> bool {
        let traced = &self.engine.cache_for_revision.get::<Traced>().0;
        places.filter(|place| !place.is_none() && traced.lock().insert(*place)).count() > 0
    }

    /// For a caller that asks about the same compile again and again.
    pub(crate) fn trace_secrets_once(&self, compiled: &Compiled) {
        if self
            .engine
            .cache_for_revision
            .get::<TracedMinions>()
            .0
            .lock()
            .insert(compiled.minion.id.to_string())
        {
            self.trace_secrets(compiled);
        }
    }

    /// From now on, [`Workspace::source_lines`] hides the text that this compile's secrets were
    /// made from.
    pub(crate) fn trace_secrets(&self, compiled: &Compiled) {
        self.trace_secrets_in(&compiled.pillar, compiled.renders());
    }

    /// The same for stages that come from several compiles.
    pub(crate) fn trace_secrets_in<'r>(
        &self,
        pillar: &Pillar,
        renders: impl Iterator<Item = &'r Arc<Render>>,
    ) {
        if self.mask == Mask::Nothing {
            return;
        }
        let mut evidence = Evidence::default();
        if self.mask == Mask::All {
            let files = pillar.outcome.renders.iter().flat_map(|render| &render.record.files);
            files
                .filter(|file| !self.is_in_pillar(**file))
                .for_each(|file| self.learn(*file, |known| known.feeds_pillar = true));
        } else {
            pillar.layers.iter().for_each(|layer| evidence.add_data(&layer.data));
            evidence.add_data(&pillar.data);
        }
        let mut broken = FxHashSet::default();
        for render in renders {
            evidence.add_render(render);
            let went_on = render.record.explored.is_some() && !render.problems.is_empty();
            if (render.failed || went_on) && broken.insert(render.file) {
                self.suspect_imports(render);
            }
        }
        // All is judged by the lines as they are now, so that each file is redacted only once more.
        let mut lessons: FxHashMap<FileId, Known> = FxHashMap::default();
        for (place, secret) in evidence.secrets.iter().filter(|(place, _)| !place.is_none()) {
            let parts = self.parts_on_show(*place, secret);
            let extent =
                if parts.is_empty() { self.extent_that_hides(*place) } else { Extent::Credentials };
            let lesson = lessons.entry(place.file()).or_default();
            lesson.secrets.extend(parts);
            lesson.extent = lesson.extent.max(extent);
        }
        for place in evidence.ingredients {
            let lesson = lessons.entry(place.file()).or_default();
            lesson.extent = lesson.extent.max(self.extent_that_hides(place));
        }
        lessons
            .retain(|_, lesson| !lesson.secrets.is_empty() || lesson.extent > Extent::Credentials);
        for (file, lesson) in lessons {
            self.learn(file, |known| {
                known.secrets.extend(lesson.secrets);
                known.extent = known.extent.max(lesson.extent);
            });
        }
    }

    fn learn(&self, file: FileId, change: impl FnOnce(&mut Known)) {
        change(self.learnt.lock().entry(file).or_default());
        self.shown_files.lock().remove(&file);
    }

    /// The lines of a secret that can still be read where it is written.
    fn parts_on_show(&self, place: Place, secret: &str) -> Vec<String> {
        let shown = self.source_lines(place.file());
        let height = if secret.contains('\n') { secret.lines().count() + 1 } else { 1 };
        let lines = shown.iter().skip((place.line() as usize).saturating_sub(1)).take(height);
        let parts = secret.lines().map(str::trim).filter(|part| !part.is_empty());
        // A block starts on the line after its place.
        let below = parts.clone().zip(lines.clone().skip(1));
        let here = parts.take(1).zip(lines);
        below
            .chain(here)
            .filter(|(part, line)| line.contains(part))
            .map(|(part, _)| part.into())
            .collect()
    }

    /// What it takes to hide the value at a place, when a filter or an escape may make it differ
    /// from the secret.
    fn extent_that_hides(&self, place: Place) -> Extent {
        let shown = self.source_lines(place.file());
        let mut lines = shown
            .iter()
            .skip((place.line() as usize).saturating_sub(1))
            .map(|line| line.trim_end());
        let Some(line) = lines.next() else { return Extent::Credentials };
        let column = (place.column() as usize).saturating_sub(1);
        let (before, rest) =
            line.split_at(line.char_indices().nth(column).map_or(line.len(), |(at, _)| at));
        let is_block_hidden =
            rest.starts_with(['|', '>']) && lines.next().is_some_and(|next| next.contains(MASK));
        let is_key = before.trim_start_matches([' ', '-']).is_empty()
            && (rest.contains(": ") || rest.ends_with(':'));
        if line.contains(MASK) || is_block_hidden || is_key || rest.is_empty() {
            Extent::Credentials
        } else if !has_code(line) {
            Extent::Values
        } else if rest.starts_with(['\'', '"']) && !has_tag(rest, TagKind::Print) {
            Extent::Constants
        } else {
            Extent::Credentials
        }
    }

    /// A render that failed cannot tell which of its files a credential would have come from.
    fn suspect_imports(&self, render: &Render) {
        let read = render.record.files.iter().collect::<FxHashSet<_>>().into_iter();
        let files: Vec<_> = read.filter_map(|file| self.engine.sources.read(*file).ok()?).collect();
        if files.len() < 2
            || !files.iter().any(|file| template_text::makes_credential_from_plain_name(&file.text))
        {
            return;
        }
        for file in files {
            let is_template = file.id == render.file || has_tag(&file.text, TagKind::Statement);
            let extent = if is_template { Extent::Constants } else { Extent::Values };
            self.learn(file.id, |known| known.extent = known.extent.max(extent));
        }
    }
}
