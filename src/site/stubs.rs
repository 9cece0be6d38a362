//! Stubs: written answers to the calls that only a minion could answer.

use std::path::Path;

use rustc_hash::FxHashMap;
use smol_str::SmolStr;

use super::reader::{self, Reader};
use super::shape::{mapping_of, misshapen, one_or_many, text_of};
use crate::source::{Problem, Result};
use crate::value::{Args, Map, Value, glob, secret};
use crate::yaml::Schema;

const KEYS: [&str; 5] = ["call", "args", "kwargs", "minions", "returns"];

#[derive(Default)]
pub struct Stubs(FxHashMap<SmolStr, OfFunction>);

/// There may be one for each minion.
#[derive(Default)]
struct OfFunction {
    /// In the order of the file.
    stubs: Vec<Stub>,
    by_minion: glob::Prefixes,
    names_minions: bool,
}

struct Stub {
    /// The leading arguments.
    args: Vec<Value>,
    kwargs: Map,
    minions: Option<String>,
    returns: Value,
}

impl Stubs {
    pub(super) fn read(path: &Path, reader: &mut Reader) -> Result<Self> {
        let absent = || Problem::error("unreadable-file", format!("there is no stubs file `{}`", path.display()));
        let file = reader.read(path)?.ok_or_else(absent)?;
        let written = reader::load(&file.text, file.id.start(), Schema::Stock)?;
        if !written.is_none() && written.as_list().is_none() {
            let problem = misshapen(&written, "a stubs file", "a list");
            return Err(problem.with_help("start each stub with `- call: cmd.run`"));
        }
        let mut stubs = Self::default();
        one_or_many(&written).iter().try_for_each(|stub| stubs.add(stub))?;
        Ok(stubs)
    }

    fn add(&mut self, written: &Value) -> Result<()> {
        let entries = mapping_of(written, "a stub")?;
        if let Some(key) = entries.read().keys().find(|key| !KEYS.contains(&&*key.to_text())) {
            let problem = Problem::error("bad-setting", format!("a stub has no `{}`", key.named()));
            let problem = problem.with_help(format!("its keys are {}", KEYS.join(", ")));
            return Err(problem.suggesting(&key.named(), KEYS).at(key.site));
        }
        let nameless = || Problem::error("bad-setting", "this stub does not say which `call` it answers");
        let call = written.get("call").ok_or_else(|| nameless().at(written.site))?;
        let call = text_of(&call, "`call`")?;
        let args = written.get("args").unwrap_or_default();
        if !args.is_none() && args.as_list().is_none() {
            return Err(misshapen(&args, "`args`", "a list"));
        }
        let kwargs = mapping_of(&written.get("kwargs").unwrap_or_default(), "`kwargs`")?;
        let minions = written.get("minions").map(|glob| text_of(&glob, "`minions`").map(String::from)).transpose()?;
        // A stub that has not been filled in answers nothing, so its call stays unknown.
        let Some(mut returns) = written.get("returns") else { return Ok(()) };
        if secret::answer_is_secret(call) {
            returns = returns.all_secret();
        }
        let known = self.0.entry(call.into()).or_default();
        known.by_minion.add(minions.as_deref().map_or("", glob::literal_start), known.stubs.len());
        known.names_minions |= minions.is_some();
        known.stubs.push(Stub { args: one_or_many(&args), kwargs, minions, returns });
        Ok(())
    }

    /// A fresh copy of the first answer that fits.
    pub fn answer(&self, minion: &str, function: &str, args: &Args) -> Option<Value> {
        self.of(minion, function).find(|stub| stub.fits(args)).map(|stub| stub.returns.deep_copy())
    }

    /// Whether any stub answers this function for this minion.
    pub fn has(&self, minion: &str, function: &str) -> bool {
        self.of(minion, function).next().is_some()
    }

    /// Whether the answer may differ from one minion to the next.
    pub fn depends_on_minion(&self, function: &str) -> bool {
        self.0.get(function).is_some_and(|known| known.names_minions)
    }

    fn of(&self, minion: &str, function: &str) -> impl Iterator<Item = &Stub> {
        let applies = move |stub: &&Stub| stub.minions.as_ref().is_none_or(|pattern| glob::matches(pattern, minion));
        self.0.get(function).into_iter().flat_map(move |known| {
            let mut positions: Vec<_> = known.by_minion.of(minion).collect();
            positions.sort_unstable();
            positions.into_iter().map(|position| &known.stubs[position]).filter(applies)
        })
    }
}

impl Stub {
    fn fits(&self, args: &Args) -> bool {
        let is_given = |(name, wanted): (&Value, &Value)| {
            let given = args.named.iter().find(|(given, _)| name.as_str() == Some(given));
            given.map_or(wanted.is_none(), |(_, value)| value == wanted)
        };
        args.positional.starts_with(&self.args) && self.kwargs.inspect().iter().all(is_given)
    }
}
