//! Secrets that a source file spells out where nothing looks secret: `{% set x = 'abc' %}`, then `password: {{ x }}`.
//! A compile tells for certain, and [reading](super::feeders) tells most of the rest. What either shows is remembered,
//! and outlasts a save that breaks the file.

use std::collections::BTreeSet;

use parking_lot::Mutex;
use rustc_hash::{FxHashMap, FxHashSet};

use super::explain::each_value;
use super::feeders::{Feeders, Template};
use super::{Compiled, Mask, Workspace, redact};
use crate::salt::Render;
use crate::source::{FileId, Place, Problem, SourceFile};
use crate::value::secret::looks_secret;
use crate::value::{Marks, RunKind};

pub(super) type SpeltOut = FxHashMap<FileId, Known>;

#[derive(Default)]
pub(super) struct Known {
    /// By their longest word, so that a line need not be searched for each.
    secrets: FxHashMap<String, BTreeSet<String>>,
    feeders: Feeders,
}

/// The places of the problems whose excerpts have been made safe.
#[derive(Default)]
struct Traced(Mutex<FxHashSet<Place>>);

impl Known {
    fn add(&mut self, secret: String) {
        let longest = words(&secret).max_by_key(|word| word.len()).unwrap_or_default();
        self.secrets.entry(longest.into()).or_default().insert(secret);
    }
}

fn line_of(place: Place) -> (FileId, u32) {
    (place.file(), place.line())
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|letter: char| !letter.is_alphanumeric())
}

impl Workspace {
    /// Traces a compile whose problems will be shown with their source lines. That is costly, so of the minions
    /// that have a problem at one place only the first is traced.
    pub(super) fn trace_secrets_for<'p>(&self, compiled: &Compiled, problems: impl Iterator<Item = &'p Problem>) {
        let traced = &self.engine.kept_for_view.get::<Traced>().0;
        let places = problems.map(|problem| problem.place).filter(|place| !place.is_none());
        if places.filter(|place| traced.lock().insert(*place)).count() > 0 {
            self.trace_secrets(compiled);
        }
    }

    /// From now on, [`Workspace::source_lines`] hides the text that this compile's secrets were made from.
    pub fn trace_secrets(&self, compiled: &Compiled) {
        if self.mask == Mask::Nothing {
            return;
        }
        let (pillar_renders, mut found) = (compiled.pillar.outcome.renders.len(), FxHashSet::default());
        let mut broken = FxHashSet::default();
        for (index, render) in compiled.renders().enumerate() {
            if render.failed && broken.insert(render.file) {
                self.trace_by_reading(render);
            }
            let all_is_secret = self.mask == Mask::All && index < pillar_renders;
            let (mut secrets, mut secret_lines) = (FxHashSet::default(), FxHashSet::default());
            each_value(&render.data, &mut |value| {
                if !value.is_container() && (all_is_secret || value.is_secret()) {
                    let text = value.to_text().to_string();
                    // An alias has the place of its anchor.
                    found.extend(value.is_secret().then(|| (value.site, text.clone())));
                    found.insert((value.origin, text.clone()));
                    // A URL with a password also has parts that are none.
                    secret_lines.extend((!looks_secret(&text)).then(|| line_of(value.site)));
                    secrets.insert((line_of(value.site), text));
                }
            });
            let pasted = || {
                let pieces = render.text.iter().flat_map(|text| text.pieces());
                pieces.filter(|(_, run)| run.kind != RunKind::Literal && !run.origin.is_none())
            };
            // Where a secret was pasted in, that is why the value is one. Elsewhere its key is why, and all counts.
            for (_, run) in pasted().filter(|(_, run)| run.marks.contains(Marks::SECRET)) {
                secret_lines.remove(&line_of(run.site));
            }
            for (piece, run) in pasted() {
                if secret_lines.contains(&line_of(run.site)) {
                    found.extend(self.data_written_at(run.origin).map(|written| (run.origin, written)));
                }
                let printed = (line_of(run.site), piece.trim_matches(['\'', '"']).to_string());
                if run.marks.contains(Marks::SECRET) || secrets.contains(&printed) {
                    found.insert((run.origin, printed.1));
                }
            }
        }
        found.retain(|(place, secret)| self.shows(*place, secret));
        for (place, secret) in found {
            self.spelt_out.lock().entry(place.file()).or_default().add(secret);
            self.masked_files.lock().remove(&(place.file(), self.mask));
        }
    }

    /// The rest of a line of plain data. A filter or an escape can make it differ from the secret that it became.
    fn data_written_at(&self, place: Place) -> Option<String> {
        const LONGEST: usize = 4096;
        let source = self.engine.sources.read(place.file()).ok()??;
        let line = source
            .line(place.line())
            .filter(|line| line.len() < LONGEST && !line.contains("{%") && !line.contains("{{"))?;
        let (before, rest) = line.split_at(line.char_indices().nth(place.column().checked_sub(1)? as usize)?.0);
        let is_key = before.trim_start_matches([' ', '-']).is_empty() && (rest.contains(": ") || rest.ends_with(':'));
        (!is_key).then(|| rest.trim_end().into())
    }

    fn shows(&self, place: Place, secret: &str) -> bool {
        if place.is_none() || secret.trim().is_empty() {
            return false;
        }
        let line = self.source_line(place);
        redact::literal(&line, secret) != line
    }

    /// What a render that failed would have taken from its imports is told by reading them.
    fn trace_by_reading(&self, render: &Render) {
        let read = render.record.files.iter().collect::<FxHashSet<_>>().into_iter();
        let files: Vec<_> = read.filter_map(|file| self.engine.sources.read(*file).ok()?).collect();
        let templates: Vec<_> = files.iter().map(|file| Template::read(&file.text)).collect();
        let mut feeders = Feeders::default();
        // The second round follows the names that one file takes from another.
        templates.iter().chain(&templates).for_each(|template| template.add_feeders(false, &mut feeders));
        for file in files.iter().filter(|_| !feeders.is_empty()) {
            self.spelt_out.lock().entry(file.id).or_default().feeders.extend(feeders.iter().cloned());
            self.masked_files.lock().remove(&(file.id, self.mask));
        }
    }

    /// The lines of a file, less what looks secret and what it is known to spell out.
    pub(super) fn masked_lines(&self, source: &SourceFile) -> Vec<String> {
        let is_pillar = self.is_in_pillar(source.id);
        let owned = |text: &str| self.mask.source(text, is_pillar).into_iter().map(String::from).collect::<Vec<_>>();
        if self.mask == Mask::Nothing {
            return owned(&source.text);
        }
        let mut known = self.spelt_out.lock();
        let (Known { secrets, feeders }, template) =
            (known.entry(source.id).or_default(), Template::read(&source.text));
        let is_data = source.id.path().extension().is_some_and(|extension| extension != "sls" && extension != "jinja");
        template.add_feeders(is_pillar && self.mask == Mask::All, feeders);
        let mut lines = owned(&template.without(feeders));
        for line in &mut lines {
            if is_data && let Some(hidden) = redact::value_of_key(line, |key| feeders.contains(key)) {
                *line = hidden;
            }
            let present: BTreeSet<_> = words(line).chain([""]).filter_map(|word| secrets.get(word)).flatten().collect();
            // In this order a text comes before any that it starts with.
            present.into_iter().rev().for_each(|secret| *line = redact::literal(line, secret));
        }
        lines
    }
}
