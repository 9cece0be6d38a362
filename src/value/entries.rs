//! The keys and values of a mapping, in the order of their insertion.
//!
//! Every argument of a state is a mapping of one key, so most of a highstate's mappings are tiny. Those have no hash
//! table, which would take a third of their memory and most of the time that it takes to make them.

use std::hash::{BuildHasher, Hash, Hasher};
use std::{iter, slice, vec};

use hashbrown::{Equivalent, HashTable};
use rustc_hash::FxBuildHasher;

use super::Value;

/// Up to so many keys, comparing with each is quicker than hashing.
const FEW: usize = 8;

type Pair = (Value, Value);

#[derive(Clone, Default)]
pub struct Entries {
    pairs: Vec<Pair>,
    /// The position of each key, once there have been more than a [`FEW`].
    positions: Option<Box<HashTable<u32>>>,
}

/// Looks a string up in [`Entries`] without making a value of it.
pub struct StrKey<'a>(pub &'a str);

/// A [`Value`] or a [`StrKey`].
pub trait Key: Hash + Equivalent<Value> {}

impl<K: Hash + Equivalent<Value>> Key for K {}

impl Hash for StrKey<'_> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.0.hash(state);
    }
}

impl Equivalent<Value> for StrKey<'_> {
    fn equivalent(&self, key: &Value) -> bool {
        key.as_str() == Some(self.0)
    }
}

impl Entries {
    pub fn with_capacity(capacity: usize) -> Self {
        let positions = (capacity > FEW).then(|| HashTable::with_capacity(capacity).into());
        Self { pairs: Vec::with_capacity(capacity), positions }
    }

    pub fn as_slice(&self) -> &[Pair] {
        &self.pairs
    }

    pub fn len(&self) -> usize {
        self.pairs.len()
    }

    pub fn is_empty(&self) -> bool {
        self.pairs.is_empty()
    }

    pub fn iter(&self) -> Iter<'_> {
        self.into_iter()
    }

    pub fn iter_mut(&mut self) -> impl Iterator<Item = (&Value, &mut Value)> {
        self.pairs.iter_mut().map(|(key, value)| (&*key, value))
    }

    pub fn keys(&self) -> impl DoubleEndedIterator<Item = &Value> + ExactSizeIterator + Clone {
        self.pairs.iter().map(|(key, _)| key)
    }

    pub fn values(&self) -> impl DoubleEndedIterator<Item = &Value> + ExactSizeIterator + Clone {
        self.pairs.iter().map(|(_, value)| value)
    }

    pub fn first(&self) -> Option<(&Value, &Value)> {
        self.iter().next()
    }

    pub fn last(&self) -> Option<(&Value, &Value)> {
        self.iter().next_back()
    }

    pub fn get_index(&self, position: usize) -> Option<(&Value, &Value)> {
        self.pairs.get(position).map(|(key, value)| (key, value))
    }

    pub fn get_index_of(&self, key: &impl Key) -> Option<usize> {
        match &self.positions {
            None => self.keys().position(|held| key.equivalent(held)),
            Some(positions) => {
                let is_it = |position: &u32| key.equivalent(&self.pairs[*position as usize].0);
                positions.find(FxBuildHasher.hash_one(key), is_it).map(|position| *position as usize)
            }
        }
    }

    pub fn contains_key(&self, key: &impl Key) -> bool {
        self.get_index_of(key).is_some()
    }

    pub fn get_key_value(&self, key: &impl Key) -> Option<(&Value, &Value)> {
        self.get_index(self.get_index_of(key)?)
    }

    pub fn get(&self, key: &impl Key) -> Option<&Value> {
        Some(self.get_key_value(key)?.1)
    }

    pub fn get_mut(&mut self, key: &impl Key) -> Option<&mut Value> {
        let position = self.get_index_of(key)?;
        Some(&mut self.pairs[position].1)
    }

    /// A key that is there keeps its position and its origin.
    #[inline]
    pub fn insert(&mut self, key: Value, value: Value) {
        match self.find_or_reserve(&key) {
            Some(position) => self.pairs[position].1 = value,
            None => self.pairs.push((key, value)),
        }
    }

    /// Like [`Entries::insert`], but a key that is there takes on the origin of the new one.
    pub fn insert_anew(&mut self, key: Value, value: Value) {
        let Some(position) = self.find_or_reserve(&key) else { return self.pairs.push((key, value)) };
        let (held, slot) = &mut self.pairs[position];
        (held.site, held.origin, *slot) = (key.site.or(held.site), key.origin.or(held.origin), value);
    }

    /// If the key is there, it changes nothing and gives the key both as it is held and as it was offered.
    #[inline]
    pub fn try_insert(&mut self, key: Value, value: Value) -> Option<(&Value, Value)> {
        if let Some(position) = self.find_or_reserve(&key) {
            return Some((&self.pairs[position].0, key));
        }
        self.pairs.push((key, value));
        None
    }

    pub fn get_or_insert_with(&mut self, key: Value, make: impl FnOnce() -> Value) -> &mut Value {
        let position = self.get_index_of(&key).unwrap_or_else(|| {
            self.insert(key, make());
            self.len() - 1
        });
        &mut self.pairs[position].1
    }

    /// The later keys move up, so it takes as long as they are many.
    pub fn remove_index(&mut self, position: usize) -> Pair {
        let (first, moved) = (position as u32, &self.pairs[position..]);
        let move_up = |held: &mut u32| {
            let stays = *held != first;
            *held -= u32::from(*held > first);
            stays
        };
        match &mut self.positions {
            None => {}
            // Hashing a key costs about as much as looking at sixteen slots.
            Some(table) if moved.len() * 16 > table.capacity() => table.retain(move_up),
            Some(table) => {
                for (at, (key, _)) in (first..).zip(moved) {
                    if let Ok(mut entry) = table.find_entry(FxBuildHasher.hash_one(key), |held| *held == at)
                        && !move_up(entry.get_mut())
                    {
                        entry.remove();
                    }
                }
            }
        }
        self.pairs.remove(position)
    }

    pub fn remove(&mut self, key: &impl Key) -> Option<Pair> {
        Some(self.remove_index(self.get_index_of(key)?))
    }

    /// The position of the key. If it has none, the caller must push it.
    #[inline]
    fn find_or_reserve(&mut self, key: &Value) -> Option<usize> {
        if self.positions.is_none() && self.len() < FEW { self.get_index_of(key) } else { self.find_or_index(key) }
    }

    fn find_or_index(&mut self, key: &Value) -> Option<usize> {
        let (pairs, end) = (&self.pairs, self.len() as u32);
        let hash_at = |position: &u32| FxBuildHasher.hash_one(&pairs[*position as usize].0);
        let table = self.positions.get_or_insert_with(|| {
            let mut table = HashTable::with_capacity(pairs.capacity().max(pairs.len() + 1));
            (0..end).for_each(|position| _ = table.insert_unique(hash_at(&position), position, hash_at));
            table.into()
        });
        let is_it = |position: &u32| pairs[*position as usize].0 == *key;
        let position = *table.entry(FxBuildHasher.hash_one(key), is_it, hash_at).or_insert(end).get();
        (position < end).then_some(position as usize)
    }
}

pub type Iter<'a> = iter::Map<slice::Iter<'a, Pair>, fn(&'a Pair) -> (&'a Value, &'a Value)>;

impl<'a> IntoIterator for &'a Entries {
    type Item = (&'a Value, &'a Value);
    type IntoIter = Iter<'a>;

    fn into_iter(self) -> Iter<'a> {
        self.pairs.iter().map(|(key, value)| (key, value))
    }
}

impl IntoIterator for Entries {
    type Item = Pair;
    type IntoIter = vec::IntoIter<Pair>;

    fn into_iter(self) -> Self::IntoIter {
        self.pairs.into_iter()
    }
}

impl Extend<Pair> for Entries {
    fn extend<I: IntoIterator<Item = Pair>>(&mut self, pairs: I) {
        pairs.into_iter().for_each(|(key, value)| self.insert(key, value));
    }
}

impl FromIterator<Pair> for Entries {
    fn from_iter<I: IntoIterator<Item = Pair>>(pairs: I) -> Self {
        let pairs = pairs.into_iter();
        let mut entries = Self::with_capacity(pairs.size_hint().0);
        entries.extend(pairs);
        entries
    }
}

/// In any order.
impl PartialEq for Entries {
    fn eq(&self, other: &Self) -> bool {
        self.len() == other.len() && self.iter().all(|(key, value)| other.get(key) == Some(value))
    }
}

#[cfg(test)]
mod tests {
    use indexmap::IndexMap;
    use proptest::prelude::*;

    use super::*;

    /// Each number stands for a key. `1` and `1.0` are one key, and `"1"` is another.
    fn key(number: u16) -> Value {
        match number % 3 {
            0 => i64::from(number / 3).into(),
            1 => f64::from(number / 3).into(),
            _ => (number / 3).to_string().into(),
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 100, failure_persistence: None, ..Default::default() })]

        #[test]
        fn it_is_an_ordered_map_at_every_size(
            capacity in 0..20usize,
            edits in prop::collection::vec((0..300u16, prop::bool::weighted(0.7)), 0..400),
        ) {
            let (mut entries, mut model) = (Entries::with_capacity(capacity), IndexMap::new());
            for (step, (number, inserts)) in edits.into_iter().enumerate() {
                if inserts {
                    entries.insert(key(number), step.into());
                    model.insert(key(number), Value::from(step));
                } else {
                    prop_assert_eq!(entries.remove(&key(number)), model.shift_remove_entry(&key(number)));
                }
                prop_assert!(entries.iter().eq(&model));
                prop_assert!(model.keys().enumerate().all(|(at, key)| entries.get_index_of(key) == Some(at)));
                let text = (number / 3).to_string();
                prop_assert_eq!(entries.get(&StrKey(&text)), model.get(&StrKey(&text)));
            }
        }
    }
}
