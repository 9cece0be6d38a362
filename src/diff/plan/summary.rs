//! The consequences for many minions, and how they are told: in rows, and in one closing sentence.

use std::hash::Hash;

use indexmap::map::Entry;
use indexmap::{IndexMap, IndexSet};
use rustc_hash::FxHashMap;
use smol_str::SmolStr;

use super::{Consequence, Noun, Verb};
use crate::workspace::{Redacted, Shared};

/// More rows than this that differ only in their minions and names are told as one.
const MOST_ALIKE: usize = 5;
/// Of the names in one row, this many are given, unless they are destroyed.
const MOST_NAMED: usize = 4;
/// The closing sentence names up to this many services, and counts more.
const MOST_SERVICES: usize = 2;
/// With more clauses than this, it tells of packages, users and the like in one.
const MOST_CLAUSES: usize = 5;
/// The key of that clause, which no other has.
const THE_REST: (Verb, Noun, bool) = (Verb::Changes, Noun::Path, false);

/// Each consequence once, with the minions that it is one for. What is destroyed comes first.
#[derive(Default)]
pub struct Plan(Vec<Shared<Consequence>>);

/// Consequences that are told together.
pub struct PlanRow<'a> {
    /// It stands for the others in all but their names, causes and triggers.
    pub first: &'a Consequence,
    pub names: IndexSet<&'a Redacted>,
    pub minions: Vec<&'a SmolStr>,
    /// Not every name is on every minion.
    pub is_mixed: bool,
    /// The first has not the only cause.
    pub has_other_causes: bool,
    has_other_triggers: bool,
}

impl Plan {
    pub fn new(mut all: Vec<Shared<Consequence>>) -> Self {
        all.sort_by_key(|Shared { what, .. }| (what.verb, what.noun, what.condition.is_some()));
        Self(all)
    }

    pub(crate) fn of_minion(consequences: &[Consequence], minion: &SmolStr) -> Self {
        let shared =
            |what: &Consequence| Shared { what: what.clone(), minions: vec![minion.clone()] };
        Self::new(consequences.iter().map(shared).collect())
    }

    pub fn consequences(&self) -> &[Shared<Consequence>] {
        &self.0
    }

    /// Unless `is_full`, a thing has one row for all its minions and causes, and like things share
    /// a row if they have the same minions.
    pub fn rows(&self, is_full: bool) -> Vec<PlanRow<'_>> {
        let rows = self.0.iter().map(PlanRow::new).collect();
        if is_full {
            return rows;
        }
        let rows = merged(rows, |_, row| {
            let Consequence { verb, noun, condition, .. } = *row.first;
            (verb, noun, condition, &row.first.name)
        });
        // One line for each of two services reads better than one for both.
        let rows = merged(rows, |index, row| {
            (row.kind(), row.minions.clone(), (row.first.noun == Noun::Service).then_some(index))
        });
        let mut counts = FxHashMap::<_, usize>::default();
        rows.iter().for_each(|row| *counts.entry(row.kind()).or_default() += 1);
        let is_one_of_many = |row: &PlanRow| counts[&row.kind()] > MOST_ALIKE;
        let mut sizes = FxHashMap::<_, usize>::default();
        for row in rows.iter().filter(|row| is_one_of_many(row)) {
            let least = sizes.entry(row.kind()).or_insert(usize::MAX);
            *least = row.minions.len().min(*least);
        }
        let mut rows =
            merged(rows, |index, row| (row.kind(), (!is_one_of_many(row)).then_some(index)));
        for row in &mut rows {
            row.is_mixed = sizes.get(&row.kind()).is_some_and(|least| *least < row.minions.len());
        }
        rows
    }

    /// Such as `4 files change and nginx restarts on 12 minions`. `None` if nothing happens.
    pub(crate) fn headline(&self, counts_minions: bool) -> Option<Redacted> {
        let mut kinds = IndexMap::<_, (IndexSet<&Redacted>, IndexSet<&SmolStr>)>::new();
        for Shared { what, minions } in self.0.iter().filter(|shared| shared.what.verb.happens()) {
            // To an operator, a new file is one more file that changes.
            let (verb, noun) = match (what.verb, what.noun) {
                (Verb::Enables, _) => continue,
                (Verb::Adds | Verb::Changes, Noun::File | Noun::Link) => {
                    (Verb::Changes, Noun::File)
                }
                (Verb::Removes, noun) if noun <= Noun::Path => (Verb::Removes, Noun::Path),
                other => other,
            };
            let (names, all) = kinds.entry((verb, noun, what.condition.is_some())).or_default();
            names.insert(&what.name);
            all.extend(minions);
        }
        if kinds.len() > MOST_CLAUSES {
            let is_main = |&(verb, noun, _): &(Verb, Noun, bool)| {
                verb < Verb::Adds
                    || noun == Noun::File
                    || verb >= Verb::Runs && verb != Verb::Disables
            };
            for (_, (names, minions)) in
                kinds.extract_if(.., |kind, _| !is_main(kind)).collect::<Vec<_>>()
            {
                let rest = kinds.entry(THE_REST).or_default();
                rest.0.extend(names);
                rest.1.extend(minions);
            }
        }
        kinds.sort_by_key(|kind, _| {
            (*kind == THE_REST, !kind.0.destroys(), kind.1 != Noun::File, *kind)
        });
        let everyone: IndexSet<_> = kinds.values().flat_map(|(_, minions)| minions).collect();
        let is_uniform = kinds.values().all(|(_, minions)| minions.len() == everyone.len());
        let mut clauses = vec![];
        for (index, (&(verb, noun, is_possible), (names, minions))) in kinds.iter().enumerate() {
            let subject = if noun == Noun::Service && names.len() <= MOST_SERVICES {
                listed(names.iter().map(|name| Redacted::from(*name)).collect())
            } else if (verb, noun, is_possible) == THE_REST {
                Redacted::counted(names.len(), "other thing")
            } else {
                Redacted::counted(names.len(), noun.name())
            };
            let mut clause = subject + " " + predicate(verb, noun, names.len() > 1, is_possible);
            if counts_minions && (!is_uniform || index + 1 == kinds.len()) {
                let is_first = is_uniform || index == 0;
                let count = if is_first {
                    Redacted::counted(minions.len(), "minion")
                } else {
                    minions.len().into()
                };
                clause = clause + " on " + count;
            }
            clauses.push(clause);
        }
        (!clauses.is_empty()).then(|| listed(clauses))
    }
}

impl<'a> PlanRow<'a> {
    fn new(Shared { what, minions }: &'a Shared<Consequence>) -> Self {
        Self {
            first: what,
            names: IndexSet::from([&what.name]),
            minions: minions.iter().collect(),
            is_mixed: false,
            has_other_causes: false,
            has_other_triggers: what.trigger.as_ref().is_some_and(|trigger| trigger.has_others),
        }
    }

    fn absorb(&mut self, other: Self) {
        let source = |row: &Self| row.first.trigger.as_ref().map(|trigger| &trigger.name);
        self.has_other_triggers |= other.has_other_triggers || source(self) != source(&other);
        self.has_other_causes |= other.has_other_causes || self.first.cause != other.first.cause;
        self.names.extend(other.names);
        self.minions.extend(other.minions);
    }

    /// Rows of one kind can be told as one. Each state of a service is a kind of its own.
    fn kind(&self) -> impl Hash + Eq + use<> {
        let Consequence { verb, noun, condition, location, .. } = *self.first;
        let by = self.first.trigger.as_ref().map(|trigger| trigger.by);
        (verb, noun, condition, by, location.filter(|_| noun == Noun::Service || by.is_some()))
    }

    /// Such as `service nginx restarts`, or `3 files change: /a, /b, /c`.
    pub(crate) fn sentence(&self) -> Redacted {
        let Consequence { verb, noun, condition, .. } = *self.first;
        let count = self.names.len();
        let predicate = predicate(verb, noun, count > 1, condition.is_some());
        if count == 1 {
            let quote = if noun == Noun::Command { "`" } else { "" };
            return Redacted::from(noun.name())
                + " "
                + quote
                + &self.first.name
                + quote
                + " "
                + predicate;
        }
        let is_cut = count > MOST_NAMED + 1 && (!verb.destroys() || self.is_mixed);
        let named = self.names.iter().take(if is_cut { MOST_NAMED } else { count });
        let mut names = Redacted::joined(named.map(|name| Redacted::from(*name)), ", ");
        if is_cut {
            names = names + " and " + (count - MOST_NAMED) + " more";
        }
        let spread = if self.is_mixed { ", each on some of them: " } else { ": " };
        Redacted::counted(count, noun.name()) + " " + predicate + spread + names
    }

    /// What sets it off and what it depends on, such as `watch: /etc/nginx.conf`. It may be empty.
    pub fn reason(&self) -> Redacted {
        let trigger = self.first.trigger.as_ref().map(|trigger| {
            let text = Redacted::from(trigger.by) + ": " + &trigger.name;
            if self.has_other_triggers { text + " and others" } else { text }
        });
        let condition = self.first.condition.map(|condition| condition.text());
        Redacted::joined(trigger.into_iter().chain(condition), ", ")
    }
}

/// Makes one row of those with the same key, which may use a row's index.
fn merged<'a, K: Hash + Eq>(
    rows: Vec<PlanRow<'a>>,
    key: impl Fn(usize, &PlanRow<'a>) -> K,
) -> Vec<PlanRow<'a>> {
    let mut all = IndexMap::<K, PlanRow>::new();
    for (index, row) in rows.into_iter().enumerate() {
        match all.entry(key(index, &row)) {
            Entry::Occupied(known) => known.into_mut().absorb(row),
            Entry::Vacant(free) => {
                free.insert(row);
            }
        }
    }
    for row in all.values_mut() {
        row.minions.sort_unstable();
        row.minions.dedup();
    }
    all.into_values().collect()
}

fn predicate(verb: Verb, noun: Noun, is_plural: bool, is_possible: bool) -> Redacted {
    let participle = match (verb, noun) {
        (Verb::Stays, _) if is_plural => return "stay behind, no longer managed".into(),
        (Verb::Stays, _) => return "stays behind, no longer managed".into(),
        (Verb::Waits, _) if is_plural => return "are not applied yet".into(),
        (Verb::Waits, _) => return "is not applied yet".into(),
        (Verb::Removes, noun) if noun <= Noun::Path => "DELETED",
        (Verb::Removes, _) => "REMOVED",
        (Verb::Cleans, _) => "CLEANED of other files",
        (Verb::Adds, Noun::Package) => "installed",
        (Verb::Adds, _) => "created",
        (Verb::Enables, _) => "enabled",
        (Verb::Disables, _) => "disabled",
        _ if is_possible => return Redacted::from("may ") + verb.name(),
        _ => return Redacted::from(verb.name()) + if is_plural { "" } else { "s" },
    };
    let auxiliary = match (is_possible, is_plural) {
        (true, _) => "may be ",
        (false, true) => "are ",
        (false, false) => "is ",
    };
    Redacted::from(auxiliary) + participle
}

/// Such as `a, b and c`.
fn listed(mut items: Vec<Redacted>) -> Redacted {
    match items.pop() {
        Some(last) if !items.is_empty() => Redacted::joined(items, ", ") + " and " + last,
        last => last.unwrap_or_default(),
    }
}
