//! Which of many targets a minion might match, told without trying each: most spell out how its id or a grain starts.

use indexmap::IndexMap;
use smol_str::SmolStr;

use super::compound::Node;
use super::subdict::{self, Comparison};
use super::term::{Matcher, Term};
use super::{Subject, Target};
use crate::value::glob::{self, Prefixes};
use crate::value::{Input, Value};

#[derive(Default)]
pub struct Sieve {
    /// Of the targets without a clue, too: any id starts with nothing.
    ids: Prefixes,
    data: IndexMap<(Input, SmolStr), Prefixes>,
}

/// A test is false unless the id, or else the value of a top-level key in lower case, starts with `prefix`.
struct Clue {
    key: Option<(Input, SmolStr)>,
    prefix: SmolStr,
}

impl Sieve {
    /// Every minion passes where there is no target.
    pub fn new<'t>(targets: impl Iterator<Item = Option<&'t Target>>) -> Self {
        let mut sieve = Self::default();
        for (position, target) in targets.enumerate() {
            let clues = target.and_then(|target| clues(target.tree.as_ref()?, &target.terms));
            for Clue { key, prefix } in clues.unwrap_or_else(|| vec![Clue::of_id("")]) {
                key.map_or(&mut sieve.ids, |key| sieve.data.entry(key).or_default()).add(&prefix, position);
            }
        }
        sieve
    }

    /// The positions of the targets whose verdict may be other than no, in order.
    pub fn passing(&self, subject: &Subject) -> Vec<usize> {
        let mut passing: Vec<_> = self.ids.of(subject.id).collect();
        let is_simple = |value: &Value| !value.is_container() && !value.is_unknown();
        for ((input, key), prefixes) in &self.data {
            let held = subject.data(*input).get(key).map(|held| held.items_or_itself());
            match held.filter(|values| values.iter().all(is_simple)) {
                Some(values) => {
                    values.iter().for_each(|value| passing.extend(prefixes.of(&subdict::lower(&value.to_text()))));
                }
                None => passing.extend(prefixes.all()),
            }
        }
        passing.sort_unstable();
        passing.dedup();
        passing
    }
}

impl Clue {
    fn of_id(prefix: &str) -> Self {
        Self { key: None, prefix: prefix.into() }
    }
}

/// The node is false unless one of them holds.
fn clues(node: &Node, terms: &[Term]) -> Option<Vec<Clue>> {
    match node {
        Node::Term(index) => clues_in_term(&terms[*index]),
        Node::Any(parts) => parts.iter().try_fold(vec![], |mut all, part| {
            all.extend(clues(part, terms)?);
            Some(all)
        }),
        // The longer a prefix, the fewer minions have it.
        Node::All(parts) => (parts.iter().filter_map(|part| clues(part, terms)))
            .max_by_key(|clues| clues.iter().map(|clue| clue.prefix.len()).min()),
        Node::Not(_) | Node::Call => None,
    }
}

fn clues_in_term(term: &Term) -> Option<Vec<Clue>> {
    match term.matcher {
        _ if term.is_unknown() => None,
        Matcher::Glob => Some(vec![Clue::of_id(glob::literal_start(&term.pattern))]),
        Matcher::List => Some(term.pattern.split(',').map(Clue::of_id).collect()),
        Matcher::Data(input, Comparison::Glob | Comparison::Exact) => {
            let mut splits = subdict::splits(&term.pattern, &term.delimiter);
            let (key, pattern) = splits.next().filter(|(key, _)| *key != "*" && splits.next().is_none())?;
            let prefix = glob::literal_start(&subdict::lower(pattern)).into();
            Some(vec![Clue { key: Some((input, key.into())), prefix }])
        }
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::salt::target::Verdict;
    use crate::value::Unknown;

    fn subject<'a>(id: &'a str, data: &'a Value, assumed: bool) -> Subject<'a> {
        Subject { id, grains: data, pillar: data, assumed }
    }

    #[test]
    fn holds_back_the_targets_of_other_minions() {
        let written =
            ["web1", "web2", "db*", "L@a,web1", "G@role:DB", "G@role:W* and not web2", "*1", "G@role:db or x"];
        let targets = written.map(|target| Target::parse(target, "compound", &Value::NONE));
        let grains = Value::map([("role", Value::list(["cache", "web"]))]);
        assert_eq!(Sieve::new(targets.iter().map(Some)).passing(&subject("web1", &grains, false)), [0, 3, 5, 6]);
    }

    proptest! {
        #[test]
        fn never_holds_back_a_target_that_might_match(
            target in "((not )?([ab*?]{1,2}|L@[ab,]{1,3}|[GIP]@[k1*]:[aA1*:\\[\\]]{0,3}|\\(|\\)) (and |or |)){1,3}",
            id in "[ab]{1,2}",
            text in "[aA1]{0,2}",
            shape in 0..6,
            assumed: bool,
        ) {
            let target = Target::parse(target.trim_end_matches("and ").trim_end_matches("or "), "compound", &Value::NONE);
            let (text, unknown) = (Value::from(text), Value::from(Unknown::new("f()")));
            let nested = Value::map([(&text, "a")]);
            let held = [text.clone(), 1.into(), Value::list([&text]), Value::list([&nested]), nested, unknown];
            for key in [Value::from("k"), 1.into()] {
                let data = Value::map([(key, held[shape as usize].clone())]);
                let subject = subject(&id, &data, assumed);
                let passes = Sieve::new([Some(&target)].into_iter()).passing(&subject) == [0];
                assert!(passes || target.matches(&subject) == Verdict::No);
            }
        }
    }
}
