//! Compares the tree with an answer of Salt's own: output saved as JSON, or the pillar in the
//! master's cache.

use std::path::Path;
use std::time::SystemTime;

use indexmap::{IndexMap, IndexSet};
use smol_str::SmolStr;

use crate::base::{Code, FileId, Place, Problem, Result, limits};
use crate::diff::compare::states::Step;
use crate::diff::compare::{Comparer, values};
use crate::diff::side::DiffSide;
use crate::diff::{Change, ChangeKind, Difference, Failure, When};
use crate::formats::json;
use crate::site::{is_remark, read_output_or_pipe};
use crate::value::{Kind, Map, Marks, Text, Value, secret};
use crate::workspace::{Mask, Stage};

/// A secret shorter than this would be found in all sorts of text.
const SHORTEST_SECRET: usize = 4;

pub struct Saved {
    pub answers: IndexMap<SmolStr, Value>,
}

impl Saved {
    pub fn read(path: &Path) -> Result<Self> {
        let help = "save the output of pillar.items, state.show_highstate or state.show_lowstate with --out=json";
        let refuse = |why: String| {
            Problem::error(
                Code::BadAnswer,
                format!("cannot compare with `{}`: {why}", path.display()),
            )
        };
        let text = read_output_or_pipe(path, limits::SAVED_BYTES, "MiB of saved output").map_err(
            |problem| {
                problem
                    .with_help("--against takes git:REV, salt:RELEASE, minion:ID, cache, or a file")
            },
        )?;
        let text: String = text
            .split_inclusive('\n')
            .map(|line| if is_remark(line) { "\n" } else { line })
            .collect();
        let documents = json::load_stream(&Text::literal(&text, FileId::of(path).start()))
            .map_err(|problem| problem.with_help(help))?;
        let answers: IndexMap<_, _> = documents
            .iter()
            .flat_map(Value::pairs)
            .map(|(id, answer)| (id.to_text().into(), answer))
            .collect();
        if !answers.values().any(Value::is_container) {
            return Err(refuse("it holds no minion's answer".into()).with_help(help));
        }
        Ok(Self { answers })
    }

    /// `salt-call` calls its minion `local`.
    pub fn is_local(&self) -> bool {
        self.answers.len() == 1 && self.answers.contains_key("local")
    }

    pub fn answer(&self, id: &str) -> Option<&Value> {
        self.answers.get(if self.is_local() { "local" } else { id })
    }
}

/// Which function gave an answer. Salt refuses states with a list of messages.
pub fn stage_of(answer: &Value) -> Stage {
    let is_state = |(id, body): &(Value, Value)| {
        !id.to_text().starts_with("__") && body.get("__sls__").is_some()
    };
    match answer.as_sequence() {
        Some(_) => Stage::Lowstate,
        None if answer.pairs().iter().any(is_state) => Stage::Highstate,
        None => Stage::Pillar,
    }
}

pub fn compare_saved(answer: &Value, side: DiffSide) -> Difference {
    if !answer.is_container() {
        return Difference {
            remark: Some("It did not answer when the file was saved.".into()),
            is_skipped: true,
            ..Difference::default()
        };
    }
    let stage = stage_of(answer);
    let errors = match answer.as_sequence().and_then(|list| list.get(0)) {
        Some(first) => first.as_str().map(|_| answer.clone()),
        None => answer.get("_errors"),
    };
    let Some(errors) = errors else {
        let mut is_masked = false;
        answer.transformed(&mut |value| {
            is_masked |= values::is_masked(&value);
            value
        });
        let remark = is_masked.then(|| {
            "Some saved values are masked, so those are not compared: save with `pillar.items unmask=True`.".into()
        });
        return Difference { remark, ..compare(stage, answer, side, as_json) };
    };
    // Salt quotes source lines after the first line of a message, and no mark tells of the secrets
    // in them.
    let first = errors.as_sequence().and_then(|list| list.get(0)).unwrap_or(errors);
    let message = format!("Salt said: {}", first.to_text().lines().next().unwrap_or_default());
    let report = side.workspace.report(&Problem::error(Code::Refused, message).at(first.pos));
    let mut failures = side.failures(When::Both);
    failures.retain(|failure| failure.stage <= stage);
    failures.extend(failures.is_empty().then_some(Failure::new(When::Before, stage, report)));
    Difference { failures, ..Difference::default() }
}

pub fn compare_cached(side: DiffSide) -> Result<Difference> {
    let Some(cached) = side.workspace.site.cached_pillar(&side.minion.id)? else {
        let remark = Some("The master has no cached pillar for it.".into());
        return Ok(Difference { remark, is_skipped: true, ..Difference::default() });
    };
    let age = cached.written.and_then(|written| SystemTime::now().duration_since(written).ok());
    let remark = age.map(|age| format!("Its cached pillar is {} old.", roughly(age.as_secs())));
    if cached.data.get("_errors").is_some() {
        return Ok(Difference { remark, ..compare_saved(&cached.data, side) });
    }
    Ok(Difference { remark, ..compare(Stage::Pillar, &cached.data, side, Value::clone) })
}

fn roughly(seconds: u64) -> String {
    let units = [(86_400, "day"), (3_600, "hour"), (60, "minute")];
    match units.into_iter().find(|(length, _)| seconds >= *length) {
        Some((length, unit)) if seconds / length == 1 => format!("1 {unit}"),
        Some((length, unit)) => format!("{} {unit}s", seconds / length),
        None => "less than a minute".into(),
    }
}

/// `convey` does to the tree's data what the way to the file did to Salt's.
fn compare(
    stage: Stage,
    answer: &Value,
    side: DiffSide,
    convey: fn(&Value) -> Value,
) -> Difference {
    let mut comparer = Comparer::new(None, side, None);
    let own = match stage {
        Stage::Pillar => Some(side.pillar.data.clone()),
        Stage::Highstate => side.highstate.map(|highstate| highstate.to_value()),
        _ => side.lowstate.map(|lowstate| lowstate.to_value()),
    };
    if let Some(own) = own.filter(|_| side.compiles(stage)) {
        let pair = [with_secrets_marked(answer, side), convey(&own)];
        if stage == Stage::Pillar {
            comparer.data(stage, pair.each_ref(), vec![]);
        } else {
            comparer.states(stage, pair.each_ref().map(steps));
            let notes = pair.map(|data| {
                Value::map(["__extend__", "__exclude__"].map(|key| (key, data.get(key))))
            });
            comparer.data(stage, notes.each_ref(), vec![]);
        }
    }
    // What only Salt has may have come from a vault or from ciphertext, under a name that does not
    // say so.
    let has_hidden_source =
        side.workspace.cli_options.decrypt || side.pillar.outcome.all_gaps().next().is_some();
    // Any value of a saved state may have come from pillar.
    let is_hidden = |change: &&mut Change| match change.kind {
        ChangeKind::Moved => false,
        _ => side.workspace.mask == Mask::All || change.after.is_none() && has_hidden_source,
    };
    for change in comparer.changes.iter_mut().filter(is_hidden) {
        change.before =
            change.before.as_ref().map(|value| side.workspace.mask.value(&value.all_secret()));
    }
    let (mut guesses, mut failures) = (IndexMap::<Place, _>::new(), side.failures(When::After));
    failures.retain(|failure| failure.stage <= stage);
    side.add_guesses(&mut guesses);
    Difference {
        changes: comparer.changes,
        failures,
        guesses: guesses.into_values().collect(),
        ..Difference::default()
    }
}

/// Salt's answer has no marks. It gets them by looks, and from the secrets in the minion's pillar.
fn with_secrets_marked(answer: &Value, side: DiffSide) -> Value {
    let mut secrets = IndexSet::new();
    side.pillar.data.transformed(&mut |value| {
        secrets.extend(
            value
                .as_str()
                .filter(|text| value.is_secret() && text.len() >= SHORTEST_SECRET)
                .map(String::from),
        );
        value
    });
    if side.workspace.mask == Mask::All && stage_of(answer) == Stage::Pillar {
        return answer.all_secret();
    }
    let holds_one = |text: &str| secrets.iter().any(|secret| text.contains(secret.as_str()));
    secret::mark_by_look(answer).transformed(&mut |value| match value
        .as_str()
        .is_some_and(holds_one)
    {
        true => value.marked(Marks::SECRET),
        false => value,
    })
}

/// In JSON, every key is a string, and so is what is not plain data.
fn as_json(data: &Value) -> Value {
    data.transformed(&mut |value| {
        let text = |value: &Value| match &value.kind {
            Kind::None => "null".into(),
            Kind::Bool(truth) => truth.to_string(),
            Kind::Bytes(bytes) => String::from_utf8_lossy(bytes).into(),
            _ => value.to_text().into(),
        };
        let as_text = |value: &Value| Value { kind: Value::from(text(value)).kind, ..*value };
        match &value.kind {
            Kind::Map(map) => {
                let entries = map
                    .read_untracked()
                    .iter()
                    .map(|(key, item)| (as_text(key), item.clone()))
                    .collect();
                Value { kind: Kind::Map(Map::new(map.flavour(), entries)), ..value }
            }
            Kind::Bytes(_) | Kind::Object(_) => as_text(&value),
            _ => value,
        }
    })
}

/// The chunks of a printed lowstate, each once; or the declarations of a printed highstate, by
/// their order.
fn steps(data: &Value) -> Vec<Step<'static>> {
    let mut chunks =
        data.as_sequence().map(|list| list.read_untracked().to_vec()).unwrap_or_default();
    let mut seen = IndexSet::new();
    chunks
        .retain(|chunk| seen.insert(["__id__", "state", "name", "fun"].map(|key| chunk.get(key))));
    for (id, body) in data.pairs() {
        for (module, items) in
            body.pairs().into_iter().filter(|(module, _)| !module.to_text().starts_with("__"))
        {
            let chunk = Map::default();
            for key in ["__sls__", "__env__"] {
                chunk.insert(key, body.get(key));
            }
            [("__id__", &id), ("name", &id), ("state", &module)]
                .into_iter()
                .for_each(|(key, value)| chunk.insert(key, value));
            for item in
                items.as_sequence().map(|list| list.read_untracked().to_vec()).unwrap_or_default()
            {
                item.pairs().into_iter().for_each(|(key, value)| chunk.insert(key, value));
                item.as_str().into_iter().for_each(|_| chunk.insert("fun", &item));
            }
            chunks.push(chunk.into());
        }
    }
    if data.as_map().is_some() {
        let key = |chunk: &Value| {
            let order = chunk.get("order").unwrap_or_default();
            let rank = order.as_int().unwrap_or(if order.as_str() == Some("first") {
                i64::MIN
            } else {
                i64::MAX
            });
            (
                rank,
                ["__id__", "state"]
                    .map(|key| chunk.get(key).unwrap_or_default().to_text().into_owned()),
            )
        };
        chunks.sort_by_cached_key(key);
    }
    chunks.into_iter().map(Step::Printed).collect()
}
