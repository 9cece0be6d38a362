//! Compares two values, and finds the innermost keys at which they differ. A list counts as one value.

use std::mem::discriminant;
use std::sync::Arc;

use crate::source::budget;
use crate::source::marked::MASK;
use crate::value::{Entries, Kind, Value};

/// What Salt 3008 prints in place of a pillar value.
const STARS: &str = "**********";

/// A key with its value, as one side has it.
pub type Entry<'a> = Option<(&'a Value, &'a Value)>;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Rule {
    /// Types count, and the order of keys does not.
    Exact,
    /// The side before is Salt's own answer: what it masked, and what we cannot know, might be anything.
    Lenient,
}

impl Rule {
    pub fn is_same(self, before: &Value, after: &Value) -> bool {
        match (&before.kind, &after.kind) {
            _ if self == Self::Lenient && (after.is_unknown() || is_masked(before)) => true,
            (Kind::List(before), Kind::List(after)) => {
                let (before, after) = (before.inspect(), after.inspect());
                Arc::ptr_eq(&before, &after)
                    || before.len() == after.len() && before.iter().zip(after.iter()).all(|(a, b)| self.is_same(a, b))
            }
            (Kind::Map(before), Kind::Map(after)) => {
                let (before, after) = (before.inspect(), after.inspect());
                let is_kept =
                    |(index, (key, value))| find(&before, index, key).is_some_and(|(_, old)| self.is_same(old, value));
                Arc::ptr_eq(&before, &after) || before.len() == after.len() && after.iter().enumerate().all(is_kept)
            }
            (Kind::Float(before), Kind::Float(after)) => before.total_cmp(after).is_eq(),
            (Kind::Object(_), Kind::Object(_)) => before.to_text() == after.to_text(),
            (a, b) => discriminant(a) == discriminant(b) && before == after,
        }
    }

    /// Calls `found` for each path beneath `path` at which two mappings differ.
    pub fn walk(
        self,
        [before, after]: [&Value; 2],
        path: &mut Vec<Value>,
        found: &mut impl FnMut(&[Value], [Entry; 2]),
    ) {
        let (Some(before), Some(after)) = (before.as_map(), after.as_map()) else { return };
        let (before, after) = (before.inspect(), after.inspect());
        if Arc::ptr_eq(&before, &after) {
            return;
        }
        let mut common = 0;
        for (index, (key, value)) in after.iter().enumerate() {
            let old = find(&before, index, key);
            common += usize::from(old.is_some());
            let inner = old.map(|(_, old)| [old, value]).filter(|pair| pair.iter().all(|side| side.as_map().is_some()));
            if inner.is_some() || old.is_none_or(|(_, old)| !self.is_same(old, value)) {
                budget::blame(key.site);
                path.push(key.clone());
                match inner {
                    Some(pair) => self.walk(pair, path, found),
                    None => found(path, [old, Some((key, value))]),
                }
                path.pop();
            }
        }
        let gone = before.iter().filter(|(key, _)| !after.contains_key(*key)).take(before.len() - common);
        for (key, value) in gone {
            path.push(key.clone());
            found(path, [Some((key, value)), None]);
            path.pop();
        }
    }

    /// The first values, at any depth, that make two values differ.
    pub fn first_difference(self, pair: [Option<Value>; 2]) -> [Option<Value>; 2] {
        let [Some(before), Some(after)] = &pair else { return pair };
        let mut inner = None;
        if let (Some(before), Some(after)) = (before.as_sequence(), after.as_sequence()) {
            let (before, after) = (before.inspect(), after.inspect());
            let same = before.iter().zip(after.iter()).take_while(|(a, b)| self.is_same(a, b)).count();
            // Where a list has grown or shrunk, the shorter side has nothing to do with it.
            let item = |own: &[Value], other: &[Value]| own.get(same).filter(|_| own.len() >= other.len()).cloned();
            inner = Some([item(&before, &after), item(&after, &before)]);
        }
        self.walk([before, after], &mut vec![], &mut |_, entries| {
            inner.get_or_insert_with(|| entries.map(|entry| entry.map(|(_, value)| value.clone())));
        });
        inner.map_or(pair, |inner| self.first_difference(inner))
    }
}

/// Most keys are at the same index on both sides.
fn find<'a>(entries: &'a Entries, index: usize, key: &Value) -> Entry<'a> {
    entries.get_index(index).filter(|(known, _)| *known == key).or_else(|| entries.get_key_value(key))
}

/// Whether a saved value was masked before it was saved, by Salt or by saltscope.
pub fn is_masked(saved: &Value) -> bool {
    saved.as_str().is_some_and(|text| text == STARS || text.contains(MASK))
}
