//! All that only a minion could answer, gathered over many minions for a stubs file.

use std::cmp::Reverse;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use indexmap::IndexMap;
use rayon::prelude::*;
use smol_str::SmolStr;

use super::{Location, Mask, Stage, Workspace};
use crate::salt::{Gap, GapKind};
use crate::source::{Place, Result};
use crate::value::{Args, Kind, Marks, Value};

pub struct Unanswered {
    /// A stub without `returns`. Nothing if no stub could answer it, as for a grain.
    pub stub: Option<Value>,
    pub question: String,
    /// Where it is first asked.
    pub location: Option<Location>,
    pub minions: Vec<SmolStr>,
}

impl Workspace {
    /// The first stub that fits wins, so of those for one function the most particular come first.
    /// Also says whether an error stopped some file, which may have had more to ask.
    pub fn unanswered(&self, ids: &[SmolStr]) -> Result<(Vec<Unanswered>, bool)> {
        let is_cut_short = AtomicBool::new(false);
        let of_minion = |id: &SmolStr| -> Result<Vec<(String, Option<Value>, Place)>> {
            let compiled = self.compile(self.site.minion(id)?, Stage::Files, None);
            is_cut_short.fetch_or(compiled.refused_at().is_some(), Relaxed);
            let described = |gap: &Gap| {
                let stub = if let GapKind::Call { function, args } = &gap.kind {
                    Some(self.stub(function, args))
                } else {
                    None
                };
                (stub.as_ref().map_or_else(|| self.mask.message(&gap.unknown.question()), Value::repr), stub, gap.place)
            };
            // A guess about a call is settled by answering the call.
            let is_call = |gap: &&Gap| matches!(gap.kind, GapKind::Call { .. });
            let calls: rustc_hash::FxHashSet<_> = compiled.gaps().filter(is_call).map(|gap| gap.unknown).collect();
            Ok(compiled.gaps().filter(|gap| is_call(gap) || !calls.contains(&gap.unknown)).map(described).collect())
        };
        let mut all = IndexMap::<String, Unanswered>::new();
        for (id, gaps) in ids.iter().zip(ids.par_iter().map(of_minion).collect::<Result<Vec<_>>>()?) {
            for (question, stub, place) in gaps {
                let new = |question: &String| Unanswered {
                    stub,
                    question: question.clone(),
                    location: self.locate(place),
                    minions: vec![],
                };
                let minions = &mut all.entry(question).or_insert_with_key(new).minions;
                if minions.last() != Some(id) {
                    minions.push(id.clone());
                }
            }
        }
        let mut all: Vec<_> = all.into_values().collect();
        all.sort_by_cached_key(|unanswered| {
            let part = |name| unanswered.stub.as_ref().and_then(|stub| stub.get(name)).unwrap_or_default();
            let conditions = part("args").as_list().map_or(0, |args| args.len())
                + part("kwargs").as_map().map_or(0, |kwargs| kwargs.len());
            (unanswered.stub.is_none(), part("call").to_text().into_owned(), Reverse(conditions))
        });
        Ok((all, is_cut_short.into_inner()))
    }

    /// It names only the arguments that can be written down: none that is secret or unknown.
    fn stub(&self, function: &str, args: &Args) -> Value {
        let is_writable = |key: &str, value: &Value| {
            let hidden = if self.mask == Mask::Nothing { Marks::UNKNOWN } else { Marks::UNKNOWN | Marks::SECRET };
            let is_plain = |text: &str| self.mask.message(text) == text;
            !value.deep_marks().intersects(hidden)
                && self.mask.value_under(&key.into(), value) == *value
                && is_plain(&value.to_text())
                && survives_yaml(value)
        };
        let leading = Value::list(args.positional.iter().take_while(|value| is_writable("", value)));
        let named = Value::map(args.named.iter().filter(|(key, value)| is_writable(key, value)).cloned());
        Value::map(
            [("call", function.into()), ("args", leading), ("kwargs", named)]
                .into_iter()
                .filter(|(_, value)| value.is_true()),
        )
    }
}

/// A tuple would be read back as a list, which does not equal it.
fn survives_yaml(value: &Value) -> bool {
    match &value.kind {
        Kind::List(list) => value.as_list().is_some() && list.inspect().iter().all(survives_yaml),
        Kind::Map(map) => map.inspect().values().all(survives_yaml),
        _ => true,
    }
}
