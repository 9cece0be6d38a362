//! From a value back to the Jinja that produced it, and to the lines that define what that read.

use std::sync::Arc;

use indexmap::IndexSet;

use super::{Mention, look_up, path_in};
use crate::base::Place;
use crate::salt::{Choice, Render};
use crate::syntax::jinja_lexer::{TagKind, has_tag};
use crate::value::{Extent, Input, Marks, Read, RunKind, Value, secret};
use crate::workspace::{Compiled, Workspace};

/// A line in a loop reads something new at every turn.
const MOST_INPUTS: usize = 8;

#[derive(Clone, Debug, Default)]
pub struct Trace {
    /// The source line that printed the value, if it was not written out.
    pub expression: Option<Mention>,
    /// Where the value was first written, then each key and grain that the line read, at its
    /// definition.
    pub inputs: Vec<Mention>,
}

impl Workspace {
    /// `value` is one from the compiled pillar or from a state, not yet masked.
    pub(crate) fn trace(&self, compiled: &Compiled, value: &Value) -> Trace {
        let (pos, is_here) = (value.pos, |place: Place| place.same_line(value.pos));
        let has_jinja = |line: &str| has_tag(line, TagKind::Print);
        let source = self.engine.sources.read(pos.file()).ok().flatten().filter(|_| !pos.is_none());
        let is_computed = value.origin != pos
            || !value.is_container()
                && source.is_some_and(|file| file.line(pos.line()).is_some_and(has_jinja));
        if !is_computed {
            return Trace::default();
        }
        let renders: Vec<_> =
            compiled.renders().filter(|render| render.record.files.contains(&pos.file())).collect();
        let mut inputs = self.read_on_line(compiled, &renders, pos);
        let origin = compiled.minion.real_place(if value.origin == pos {
            pasted_from(&renders, value, Marks::LITERAL)
        } else {
            value.origin
        });
        if !origin.is_none() && !is_here(origin) {
            let is_it = |input: &Mention| {
                input.location.is_some_and(|location| location.place.same_line(origin))
            };
            match inputs.iter().position(is_it) {
                Some(index) => inputs.move_index(index, 0),
                // An assumed grain has no line, and is among the inputs already.
                None if !inputs.is_empty() && !origin.file().path().is_absolute() => {}
                None => drop(inputs.shift_insert(0, self.source_mention(origin))),
            }
        }
        let choices = renders.iter().flat_map(|render| &render.record.choices);
        let written = if value.origin == pos {
            pasted_from(&renders, value, Marks::empty())
        } else {
            value.origin
        };
        for (index, mention) in self.chosen_by(compiled, choices, written).into_iter().enumerate() {
            inputs.insert_before(inputs.len().min(index + 1), mention);
        }
        Trace {
            expression: Some(self.source_mention(pos)).filter(|line| !line.text.is_empty()),
            inputs: inputs.into_iter().take(MOST_INPUTS).collect(),
        }
    }

    /// The row of a `filter_by` table that has a value's origin, then what chose that row. Empty if
    /// the value is from no such table.
    pub(crate) fn chosen_by<'a>(
        &self,
        compiled: &Compiled,
        mut choices: impl Iterator<Item = &'a Choice>,
        origin: Place,
    ) -> Vec<Mention> {
        let Some(choice) = choices.find(|choice| choice.accounts_for(origin)) else {
            return vec![];
        };
        let row = match &choice.row {
            Some(row) => {
                let why = if row.is_default { ", since no other fits" } else { "" };
                let key = row.key.repr_for_message();
                self.mention(row.key.origin, format!("the row {key} of a `filter_by` table{why}"))
            }
            None => self.mention(choice.call, choice.miss()),
        };
        let is_grain = choice.input == Input::Grains;
        let data = if is_grain { &compiled.minion.grains } else { &compiled.pillar.data };
        let path = path_in(data, &choice.key.to_text());
        let mut read = self.describe_read(compiled, choice.input, &path, choice.found.is_none());
        if is_grain && compiled.minion.has_assumed_grains() {
            read.text = read.text + " (assumed)";
        }
        if choice.key.is_secret() { vec![row] } else { vec![row, read] }
    }

    fn read_on_line(
        &self,
        compiled: &Compiled,
        renders: &[&Arc<Render>],
        line: Place,
    ) -> IndexSet<Mention> {
        let all = renders.iter().flat_map(|render| &render.record.reads);
        let reads: Vec<&Read> =
            all.filter(|read| read.pos.same_line(line)).take(MOST_INPUTS * 8).collect();
        // `pillar.a.b` reads `a` only on its way to `b`.
        let is_step = |read: &Read| {
            reads.iter().any(|other| {
                other.input == read.input
                    && other.path.len() > read.path.len()
                    && other.path.starts_with(&read.path)
            })
        };
        let ends = reads.iter().filter(|read| !is_step(read));
        ends.map(|read| {
            self.describe_read(compiled, read.input, &read.path, read.extent == Extent::Absent)
        })
        .collect()
    }

    pub(super) fn source_mention(&self, place: Place) -> Mention {
        Mention { location: self.locate(place), text: self.source_line(place).trimmed() }
    }

    pub(super) fn describe_read(
        &self,
        compiled: &Compiled,
        input: Input,
        path: &[Value],
        was_absent: bool,
    ) -> Mention {
        let (what, data) = match input {
            Input::Pillar => ("pillar", &compiled.pillar.data),
            Input::Grains => ("grain", &compiled.minion.grains),
            Input::Options => ("option", &self.site.options.master),
        };
        let name = format!("{what} {}", self.key_text(path));
        match look_up(data, path).filter(|_| !was_absent) {
            Some((key, value)) => self.mention(
                key.origin,
                format!("{name} = {}", secret::under_key(&key, value).repr_for_message()),
            ),
            None if was_absent => {
                self.mention(Place::NONE, format!("{name}, which is absent there"))
            }
            None => self.mention(Place::NONE, name),
        }
    }
}

/// Pillar keeps no deeper origin on its values, but the text that they were loaded from does.
fn pasted_from(renders: &[&Arc<Render>], value: &Value, unwanted: Marks) -> Place {
    let mut pieces =
        renders.iter().filter_map(|render| render.text.as_ref()).flat_map(|text| text.pieces());
    let text = value.to_text();
    let pasted = pieces.find(|(piece, run)| {
        run.kind == RunKind::Pasted
            && run.pos.same_line(value.pos)
            && !run.marks.intersects(unwanted)
            && text.contains(piece)
    });
    pasted.map_or(Place::NONE, |(_, run)| run.origin)
}
