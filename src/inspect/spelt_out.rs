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
use crate::value::{Marks, RunKind};

pub(super) type SpeltOut = FxHashMap<FileId, Known>;

#[derive(Default)]
pub(super) struct Known {
    secrets: BTreeSet<String>,
    feeders: Feeders,
}

/// The places of the problems whose excerpts have been made safe.
#[derive(Default)]
struct Traced(Mutex<FxHashSet<Place>>);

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
            let mut secrets = FxHashSet::default();
            each_value(&render.data, &mut |value| {
                if !value.is_container() && (all_is_secret || value.is_secret()) {
                    let text = value.to_text().to_string();
                    // An alias has the place of its anchor.
                    found.extend(value.is_secret().then(|| (value.site, text.clone())));
                    secrets.insert((value.site.file(), value.site.line(), text));
                }
            });
            let pieces = render.text.iter().flat_map(|text| text.pieces());
            for (piece, run) in pieces.filter(|(_, run)| run.kind != RunKind::Literal && !run.origin.is_none()) {
                let printed = (run.site.file(), run.site.line(), piece.trim_matches(['\'', '"']).to_string());
                if run.marks.contains(Marks::SECRET) || secrets.contains(&printed) {
                    found.insert((run.origin, printed.2));
                }
            }
        }
        found.retain(|(place, secret)| self.shows(*place, secret));
        for (place, secret) in found {
            self.spelt_out.lock().entry(place.file()).or_default().secrets.insert(secret);
            self.masked_files.lock().remove(&(place.file(), self.mask));
        }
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
            for secret in secrets.iter() {
                if line.contains(secret) {
                    *line = redact::literal(line, secret);
                }
            }
        }
        lines
    }
}
