//! Secrets that a source file spells out where nothing looks secret: `{% set x = 'abc' %}`, then `password: {{ x }}`.
//! Only a compile can tell, so what it shows is remembered, and outlasts a save that breaks the file.

use std::collections::BTreeSet;

use parking_lot::Mutex;
use rustc_hash::{FxHashMap, FxHashSet};

use super::explain::each_value;
use super::{Compiled, Mask, Workspace, redact};
use crate::source::{FileId, Place, Problem};
use crate::value::{Marks, RunKind};

pub(super) type SpeltOut = FxHashMap<FileId, BTreeSet<String>>;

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
        for (index, render) in compiled.renders().enumerate() {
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
            self.spelt_out.lock().entry(place.file()).or_default().insert(secret);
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

    /// Hides in the lines of a file the secrets that it is known to spell out.
    pub(super) fn hide_spelt_out(&self, file: FileId, lines: &mut [String]) {
        let known = self.spelt_out.lock();
        for secret in known.get(&file).filter(|_| self.mask != Mask::Nothing).into_iter().flatten() {
            for line in lines.iter_mut().filter(|line| line.contains(secret)) {
                *line = redact::literal(line, secret);
            }
        }
    }
}
