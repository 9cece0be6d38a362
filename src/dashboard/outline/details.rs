//! What there is to say about one row: where its value came from, what it needs, why it matches.

use rustc_hash::FxHashSet;

use super::ids::{key_id, state_id};
use super::top::verdict_words;
use super::{Details, Fact, Link, Outline, Row, Tone, Topic};
use crate::base::Place;
use crate::dashboard::{Snapshot, View};
use crate::query::explain::{Mention, OriginRole, Trace, look_up};
use crate::query::{self, explain};
use crate::salt::Side;
use crate::salt::lowstate::ChunkId;
use crate::salt::managed_files::Content;
use crate::salt::top::Block;
use crate::value::{Input, Map, Marks, Value};
use crate::workspace::Redacted;
use crate::workspace::wording::counted;

const VALUE_ROOM: usize = 240;
/// A heading lists this many of its rows.
const MOST_LISTED: usize = 100;
/// More uses than this are counted, and listed on request.
const MOST_USES: usize = 6;
/// The graph shows the requisites of requisites only while it stays this small.
const MOST_NEIGHBOURS: usize = 8;

impl Snapshot {
    pub fn details(&self, outline: &Outline, index: usize) -> Details {
        let Some(row) = outline.rows.get(index) else {
            return Details { title: "Origin", ..Details::default() };
        };
        let (title, mut facts) = match &row.topic {
            Topic::Heading => ("Details", self.about_heading(outline, index)),
            Topic::Told(facts) => ("Details", facts.to_vec()),
            Topic::Key(_) => ("Origin", self.about_key(outline, index)),
            Topic::Sls(file) => ("SLS", self.about_sls(*file)),
            Topic::State(chunk) => ("Requisites", self.about_state(*chunk)),
            Topic::Argument(chunk) => ("Origin", self.about_argument(*chunk, row)),
            Topic::File(file) => ("Rendered", self.about_file(*file)),
            Topic::Target(block, side, dropped) => {
                ("Why", self.about_target(block, *side, *dropped))
            }
        };
        for (mark, text) in [
            (
                Marks::UNKNOWN,
                "only a minion could tell this; `saltscope stubs` prints a file in which to answer",
            ),
            (Marks::GUESSED, "it rests on a condition that only a minion could decide"),
            (Marks::ASSUMED, "it rests on a grain that was assumed"),
        ] {
            facts.extend(
                row.raw
                    .marks
                    .contains(mark)
                    .then(|| Fact::new("unsure", None, text).toned(Tone::Doubtful)),
            );
        }
        let winner = facts.iter().find(|fact| *fact.label == OriginRole::Wins.name());
        let mut lines = facts.iter().filter(|_| matches!(row.topic, Topic::File(_)));
        // A file tends to begin with a licence, or a warning not to edit it.
        let first_line = lines.clone().find(|line| !is_comment(line)).or(lines.next());
        let files = || &self.compiled.written_files(&self.workspace.engine).files;
        let repeats_source = matches!(row.topic, Topic::File(file)
            if files().get(file).is_some_and(|it| matches!(it.content, Content::Static(_))));
        Details {
            title,
            place: winner.or(first_line).map_or(Place::NONE, Fact::place).or(row.place),
            facts,
            repeats_source,
        }
    }

    /// The lines that read a row's pillar key or grain; nothing if it is neither.
    pub fn uses(&self, outline: &Outline, index: usize) -> Option<Vec<Fact>> {
        let (input, path) = outline.key_at(index)?;
        let describe = |found: explain::Use| {
            let mut chunks = self.compiled.lowstate.iter().flat_map(|lowstate| lowstate.chunks());
            let state = found
                .states
                .first()
                .and_then(|id| chunks.find(|chunk| chunk.id().to_text() == **id));
            let text = match found.states.as_slice() {
                [] => found.text,
                [only] => found.text + "  (in " + only + ")",
                all => {
                    found.text + "  (in " + self.workspace.say(counted(all.len(), "state")) + ")"
                }
            };
            let link = state.map(|chunk| Link::Row(View::States, state_id(chunk)));
            Fact { link, is_one_row: true, ..Fact::new("used by", Some(found.location), text) }
        };
        Some(self.workspace.uses(&self.compiled, input, &path).into_iter().map(describe).collect())
    }

    /// The id of the row of a typed pillar key, or else why there is none.
    pub(crate) fn find_key(&self, typed: &str) -> Result<u64, Vec<Fact>> {
        let path = self.workspace.key_path(&self.compiled, typed);
        if look_up(&self.compiled.pillar.data, &path).is_some() {
            return Ok(key_id(&path));
        }
        Err(self
            .workspace
            .why_absent(&self.compiled, &path)
            .into_iter()
            .map(|why| mention("", why))
            .collect())
    }

    /// How many other files set a row's pillar key, if it holds no mapping.
    pub(crate) fn rivals(&self, outline: &Outline, index: usize) -> usize {
        let key = outline.key_at(index).filter(|(input, _)| *input == Input::Pillar);
        let Some((_, path)) = key.filter(|_| outline.rows[index].raw.as_map().is_none()) else {
            return 0;
        };
        let layers = self.compiled.pillar.layers.iter();
        let places = layers.filter_map(|layer| Some(look_up(&layer.data, &path)?.1.pos));
        places.collect::<FxHashSet<_>>().len().saturating_sub(1)
    }

    /// Its own words in full, and then the rows beneath it.
    fn about_heading(&self, outline: &Outline, index: usize) -> Vec<Fact> {
        let summary = |index: usize| {
            let row = &outline.rows[index];
            let text = row.label.clone() + "  " + row.text(VALUE_ROOM);
            let fact = Fact::new("", self.workspace.locate(row.place), text);
            Fact { link: row.link.clone(), is_verbatim: true, is_one_row: true, ..fact }
        };
        let row = &outline.rows[index];
        let own = Fact::new("", None, row.label.clone() + ": " + &row.note);
        let own = (!row.note.is_empty()).then_some(own);
        own.into_iter()
            .chain(outline.children(Some(index)).take(MOST_LISTED).map(summary))
            .collect()
    }

    fn about_key(&self, outline: &Outline, index: usize) -> Vec<Fact> {
        let (row, mut facts) = (&outline.rows[index], vec![]);
        match outline.key_at(index) {
            Some((Input::Pillar, path)) => {
                // The last one merged is what most readers want, so it comes first.
                for origin in
                    self.workspace.explain(&self.compiled, &path).origins.into_iter().rev()
                {
                    let tone =
                        if origin.role == OriginRole::Wins { Tone::Good } else { Tone::Doubtful };
                    let is_one_row = origin.value.is_container() || tone != Tone::Good;
                    let value = origin.value.preview(VALUE_ROOM * 4);
                    let fact = Fact::new(origin.role.name(), origin.location, value).toned(tone);
                    facts.push(Fact { is_one_row, ..fact });
                    facts.extend(origin.rule.map(|rule| Fact::new("  why", None, rule)));
                    facts.extend(traced(origin.trace));
                    facts.extend(origin.via.into_iter().map(|via| mention("  via", via)));
                }
            }
            _ => facts.push(
                Fact::new("grain", self.workspace.locate(row.place), row.text(VALUE_ROOM))
                    .toned(Tone::Good),
            ),
        }
        let mut uses = self.uses(outline, index).unwrap_or_default();
        let more = uses.len().saturating_sub(MOST_USES);
        uses.truncate(MOST_USES);
        facts.extend(
            uses.is_empty().then(|| Fact::new("used by", None, "nothing that this minion gets")),
        );
        facts.extend(uses);
        facts.extend(
            (more > 0).then(|| Fact::new("", None, Redacted::from("and ") + more + " more")),
        );
        facts
    }

    fn about_argument(&self, chunk: ChunkId, row: &Row) -> Vec<Fact> {
        let location = self.workspace.locate(row.key.pos.or(row.raw.pos));
        let mut facts =
            vec![Fact::new("set at", location, row.text(VALUE_ROOM * 4)).toned(Tone::Good)];
        facts.extend(traced(self.workspace.trace(&self.compiled, &row.raw)));
        let arguments = self
            .workspace
            .explain_chunk(&self.compiled, chunk)
            .into_iter()
            .flat_map(|state| state.arguments);
        let changes = arguments
            .filter(|argument| argument.name == row.label)
            .flat_map(|argument| argument.changes);
        facts.extend(changes.map(|change| mention("changed", change).toned(Tone::Doubtful)));
        facts
    }

    fn about_sls(&self, index: usize) -> Vec<Fact> {
        let files = self.compiled.highstate.as_ref().map_or(&[][..], |highstate| &highstate.files);
        let Some(file) = files.get(index) else { return vec![] };
        let (workspace, render) = (&self.workspace, &file.render);
        let mut facts: Vec<_> =
            render.problems.iter().map(|problem| Fact::of_report(&self.report(problem))).collect();
        let how = if file.includer.is_some() { "included" } else { "listed" };
        facts.push(Fact::new(
            how,
            workspace.locate(file.mention),
            workspace.source_line(file.mention).trimmed(),
        ));
        let named = |label, name: &Value| {
            Fact::new(label, workspace.locate(name.pos), workspace.label(name))
        };
        facts.extend(file.sls.includes.iter().map(|include| named("includes", &include.written)));
        facts.extend(
            file.sls.extensions.iter().flatten().map(|state| named("extends", &state.id.value)),
        );
        let read = render
            .record
            .files
            .iter()
            .filter(|read| **read != render.file && workspace.engine.sources.exists(**read));
        facts.extend(read.map(|read| Fact::new("reads", workspace.locate(read.start()), "")));
        facts
    }

    /// The state between those that it needs, above, and those that need it, below.
    fn about_state(&self, key: ChunkId) -> Vec<Fact> {
        let explain = |key| self.workspace.explain_chunk(&self.compiled, key);
        let Some((state, lowstate)) = explain(key).zip(self.compiled.lowstate.as_ref()) else {
            return vec![];
        };
        let node = |label: &'static str, branch: Redacted, link: &explain::Link| Fact {
            is_verbatim: true,
            link: Some(Link::Row(View::States, state_id(lowstate.chunk(link.chunk)))),
            ..Fact::new(
                label,
                link.location,
                branch + &link.kind + " " + &link.id + "  " + &link.function,
            )
        };
        // Each side is drawn from the far end inwards, and the lower one is then turned over.
        let side =
            |label: &'static str,
             corner: &'static str,
             links_of: fn(&explain::StateExplanation) -> &[explain::Link]| {
                let (near, mut facts) = (links_of(&state), vec![]);
                for (index, link) in near.iter().enumerate() {
                    let further =
                        (near.len() <= MOST_NEIGHBOURS).then(|| explain(link.chunk)).flatten();
                    let far = further
                        .as_ref()
                        .map(links_of)
                        .filter(|far| far.len() <= MOST_NEIGHBOURS / 2)
                        .unwrap_or_default();
                    let joint = |index| if index == 0 { corner } else { "├" };
                    let stem = if index == 0 { " " } else { "│" };
                    facts.extend(far.iter().enumerate().map(|(at, link)| {
                        node("", Redacted::from(stem) + "  " + joint(at) + "─ ", link)
                    }));
                    facts.push(node(label, Redacted::from(joint(index)) + "─ ", link));
                }
                facts
            };
        let mut facts = side("needs", "┌", |state| &state.requires);
        let position = lowstate.chunks().position(|chunk| chunk.key == key).unwrap_or_default() + 1;
        let itself = Fact::new(
            Redacted::from(position) + " of " + lowstate.len(),
            state.location,
            Redacted::from("● ") + &state.id + "  " + &state.function,
        );
        facts.push(Fact { is_verbatim: true, ..itself.toned(Tone::Heading) });
        facts.extend(side("needed by", "└", |state| &state.required_by).into_iter().rev());
        for argument in state.arguments {
            let named = |change: Mention| {
                Fact::new("changed", change.location, argument.name.clone() + ": " + change.text)
            };
            facts.extend(
                argument.changes.into_iter().map(|change| named(change).toned(Tone::Doubtful)),
            );
        }
        facts.extend(state.via.into_iter().map(|via| mention("via", via)));
        facts
    }

    /// Its lines with their origins, and then the edits that are not in them.
    fn about_file(&self, index: usize) -> Vec<Fact> {
        let (workspace, engine) = (&self.workspace, &self.workspace.engine);
        let file = self.compiled.written_files(engine).files.get(index);
        let Some((file, lowstate)) = file.zip(self.compiled.lowstate.as_ref()) else {
            return vec![];
        };
        let of_content = |content: &Content| {
            let failed = if let Content::Failed(render) = content { render.as_ref() } else { None };
            let problems = failed.into_iter().flat_map(|render| &render.problems);
            let text = content.marked_text(engine, file.is_private);
            let lines = text.iter().flat_map(|text| query::rendered_lines(workspace, text));
            let lines = lines.enumerate().map(|(index, line)| Fact {
                is_verbatim: true,
                ..Fact::new(
                    workspace.say(format!("{:>3}", index + 1)),
                    workspace.locate(line.source),
                    line.text,
                )
            });
            let problems = problems.map(|problem| Fact::of_report(&self.report(problem)));
            problems.chain(lines).collect::<Vec<_>>()
        };
        let of_state = |label: &'static str, key: ChunkId, more: Redacted| {
            let chunk = lowstate.chunk(key);
            let text = workspace.function_of(chunk) + " " + more;
            Fact {
                link: Some(Link::Row(View::States, state_id(chunk))),
                ..Fact::new(label, workspace.locate(chunk.place()), text)
            }
        };
        let mut facts = of_content(&file.content);
        facts.extend(file.problem.iter().map(|it| Fact::of_report(&self.report(it))));
        if facts.is_empty() && file.edits.is_empty() {
            let summary = workspace.file_summary(file);
            facts.extend(file.writers.iter().map(|key| of_state("state", *key, summary.clone())));
        }
        for edit in &file.edits {
            let arguments = query::edit_arguments(&self.compiled, lowstate.chunk(edit.chunk), file);
            let arguments = workspace.mask.value(&arguments).preview(VALUE_ROOM * 4);
            facts.push(of_state("edit", edit.chunk, arguments).toned(Tone::Doubtful));
            let failure = edit.failure.iter().map(|why| workspace.mask.message(why));
            facts.extend(failure.map(|why| Fact::new("  fails", None, why).toned(Tone::Bad)));
            facts.extend(edit.sources.iter().flat_map(of_content));
        }
        facts
    }

    fn about_target(&self, block: &Block, side: Side, dropped: Option<&'static str>) -> Vec<Fact> {
        let (workspace, minion) = (&self.workspace, &self.compiled.minion);
        // A pillar top is matched before there is any pillar.
        let pillar = if side == Side::Master {
            Map::default().into()
        } else {
            self.compiled.pillar.data.clone()
        };
        let subject = minion.subject(&pillar);
        let mut facts = vec![Fact::new("matcher", None, workspace.mask.message(&block.matcher))];
        facts.extend(dropped.map(|why| Fact::new("not used", None, why).toned(Tone::Doubtful)));
        facts.extend(block.target.flaw().map(|flaw| Fact::of_report(&workspace.report(&flaw))));
        facts.extend(block.target.explain(&subject).into_iter().map(|part| {
            let (label, tone) = verdict_words(part.verdict);
            let text = workspace.mask.message(&format!("`{}`: {}", part.text, part.reason));
            Fact::new(label, None, text).toned(if tone == Tone::Quiet { Tone::Bad } else { tone })
        }));
        facts
    }
}

fn is_comment(line: &Fact) -> bool {
    let text = line.text.trim();
    let signs = ["#", "//", "/*", "*", ";", "<!--", "<?xml", "--"];
    line.is_verbatim && (text.is_empty() || signs.iter().any(|sign| text.starts_with(sign)))
}

fn mention(label: &'static str, mention: Mention) -> Fact {
    Fact::new(label, mention.location, mention.text)
}

fn traced(trace: Trace) -> impl Iterator<Item = Fact> {
    let expression = trace.expression.map(|expression| Fact::new("  jinja", None, expression.text));
    expression.into_iter().chain(trace.inputs.into_iter().map(|input| mention("  from", input)))
}
