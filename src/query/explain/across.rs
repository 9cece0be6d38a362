//! One pillar key or grain across many minions: its values, and every line that reads it, whether
//! or not one of those minions gets to that line.

use indexmap::{IndexMap, IndexSet};
use parking_lot::Mutex;
use smol_str::SmolStr;

use super::{OriginRole, Use, look_up, path_in};
use crate::base::{Cache, Place, Result};
use crate::query::{Basis, Gaps};
use crate::value::{Input, Value, hash_of};
use crate::workspace::fleet::{CancelToken, FleetRun};
use crate::workspace::{Compiled, Location, Redacted, Shared, Sharing, Tally, Workspace};

pub struct Across {
    pub key: Redacted,
    /// The most common first. Values that are masked alike are one, so that nothing tells who
    /// shares a secret.
    pub values: Vec<Shared<SharedValue>>,
    /// One without minions is in a branch or a file that none of them takes.
    pub uses: Vec<Shared<Use>>,
    pub gaps: Gaps,
}

#[derive(Clone)]
pub struct SharedValue {
    /// `None` where the key is absent.
    pub value: Option<Redacted<Value>>,
    /// The definitions that win, on any of the minions.
    pub origins: IndexSet<Location>,
}

struct Visit {
    value: SharedValue,
    /// Equal for values that look the same.
    look: u64,
    uses: Vec<Use>,
    gaps: Gaps,
}

/// By a hash of a value and of all its definitions: how it is shown, and [`Visit::look`].
type KnownValues = Cache<u64, (SharedValue, u64), 256>;

impl Workspace {
    /// `typed` is a key such as `nginx:workers`. If it is cancelled, the answer is for the minions
    /// so far.
    pub fn explain_across(
        &self,
        mut minions: Vec<SmolStr>,
        input: Input,
        typed: &str,
        cancel: &CancelToken,
    ) -> Result<Across> {
        minions.sort_unstable();
        let (mut values, mut uses) = (Tally::default(), Tally::default());
        let (mut gaps, mut example) = (Gaps::default(), minions.first().cloned());
        let (sharing, request) = (Sharing::among(self, &minions), self.typed_request());
        let known = KnownValues::default();
        let question = |compiled: &Compiled| self.visit_for_key(compiled, input, typed, &known);
        let visit = |id: &SmolStr| sharing.ask(self, id, &request, question);
        let (mut run, mut has_key) = (FleetRun::new(minions), false);
        while let Some(batch) = run.next_batch(cancel, visit) {
            for (id, visit) in batch {
                let Visit { value, look, uses: own, gaps: own_gaps } = visit?;
                if !has_key && value.value.is_some() {
                    (example, has_key) = (Some(id.clone()), true);
                }
                let fresh = || SharedValue { value: value.value, origins: IndexSet::new() };
                let shared = values.entry(look, fresh);
                shared.what.origins.extend(value.origins);
                shared.count(id);
                for found in own {
                    let is_guess = found.is_guess;
                    let shared = uses.entry(line_of(&found), || found);
                    shared.what.is_guess |= is_guess;
                    shared.count(id);
                }
                gaps.absorb(own_gaps);
            }
        }
        if let Some(example) = example.filter(|_| !cancel.is_cancelled()) {
            for found in self.uses_anywhere(&example, input, typed)? {
                uses.entry(line_of(&found), || Use { is_guess: false, ..found });
            }
        }
        let mut values = Vec::from_iter(values.finish());
        values.sort_by_key(|shared| std::cmp::Reverse(shared.minions.len()));
        let mut uses: Vec<Shared<Use>> = uses.finish().collect();
        uses.sort_by_cached_key(|it| (it.minions.is_empty(), it.what.location.place.sort_key()));
        // Only now is it known of every minion which parts of a line are secret.
        for Shared { what: found, .. } in &mut uses {
            found.text = self.source_mention(found.location.place).text;
        }
        Ok(Across { key: self.say(typed), values, uses, gaps })
    }

    fn visit_for_key(
        &self,
        compiled: &Compiled,
        input: Input,
        typed: &str,
        known: &KnownValues,
    ) -> Visit {
        let data = data_of(compiled, input);
        let path = path_in(data, typed);
        let layers = compiled.pillar.layers.iter().filter(|_| input == Input::Pillar);
        let defined = layers.map(|layer| &layer.data).chain([data]);
        let found = defined.filter_map(|data| look_up(data, &path));
        let all = Value::tuple(found.flat_map(|(key, value)| [key, value]));
        let is_present = look_up(data, &path).is_some();
        let key = hash_of((all.fingerprint(), is_present));
        let (value, look) = known.get_or_make(key, || {
            let shared = self.shared_value(compiled, input, &path);
            let look = shared.value.as_ref().map(|value| (value.repr(), Basis::of(value)));
            (shared, hash_of(look))
        });
        let uses = self.traced_uses(compiled, input, &path);
        Visit { value, look, uses, gaps: Gaps::of(compiled) }
    }

    fn shared_value(&self, compiled: &Compiled, input: Input, path: &[Value]) -> SharedValue {
        let found = look_up(data_of(compiled, input), path);
        let mut origins = IndexSet::new();
        match &found {
            Some((_, value)) if input == Input::Pillar && value.is_container() => {
                let all = self.explain(compiled, path).origins.into_iter();
                origins.extend(
                    all.filter(|it| it.role == OriginRole::Wins).flat_map(|it| it.location),
                );
            }
            Some((key, value)) if input == Input::Pillar => {
                origins.extend(self.locate(value.pos.or(key.origin)));
            }
            _ => {}
        }
        let value = found.map(|(key, value)| self.mask.value_under(&key, &value));
        SharedValue { value, origins }
    }

    /// The uses in every file and branch, given a minion whose data may serve as an example.
    fn uses_anywhere(&self, example: &str, input: Input, typed: &str) -> Result<Vec<Use>> {
        let example = self.compile_id(example, &self.typed_request())?;
        let path = path_in(data_of(&example, input), typed);
        let all = Mutex::new(IndexMap::new());
        self.explore_tree(&example, &|compiled| {
            let found = self.traced_uses(compiled, input, &path);
            all.lock().extend(found.into_iter().map(|found| (line_of(&found), found)));
        });
        Ok(all.into_inner().into_values().collect())
    }

    fn traced_uses(&self, compiled: &Compiled, input: Input, path: &[Value]) -> Vec<Use> {
        let uses = self.uses(compiled, input, path);
        self.trace_secrets_at(compiled, uses.iter().map(|found| found.location.place));
        uses
    }
}

fn data_of(compiled: &Compiled, input: Input) -> &Value {
    if input == Input::Pillar { &compiled.pillar.data } else { &compiled.minion.grains }
}

fn line_of(found: &Use) -> Place {
    super::uses::line_of(found.location.place)
}
