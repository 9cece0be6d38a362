//! The one cache type: a map that threads share, and that starts afresh when it is full.
//!
//! Like minions are compiled together, so what was made lately is what will be asked for next, and
//! keeping an order of use would cost more than making a few values again.

use std::hash::Hash;

use parking_lot::RwLock;
use rustc_hash::FxHashMap;

/// Holds entries whose weights add up to about `CAPACITY`. An entry weighs 1 unless it is given a
/// weight. Leave the capacity out only where the size of the tree bounds the keys.
pub struct Cache<K, V, const CAPACITY: usize = { usize::MAX }>(RwLock<Entries<K, V>>);

struct Entries<K, V> {
    by_key: FxHashMap<K, V>,
    weight: usize,
}

impl<K, V, const CAPACITY: usize> Default for Cache<K, V, CAPACITY> {
    fn default() -> Self {
        Self(RwLock::new(Entries { by_key: FxHashMap::default(), weight: 0 }))
    }
}

impl<K: Hash + Eq + Clone, V: Clone, const CAPACITY: usize> Cache<K, V, CAPACITY> {
    pub fn get(&self, key: &K) -> Option<V> {
        self.0.read().by_key.get(key).cloned()
    }

    /// No lock is held while `make` runs. If two threads make a value, both get the first.
    pub(crate) fn get_or_make(&self, key: K, make: impl FnOnce() -> V) -> V {
        self.get(&key).unwrap_or_else(|| self.insert(key, make(), 1))
    }

    /// Returns the value that the key now has, which is the earlier one if there was any.
    pub fn insert(&self, key: K, value: V, weight: usize) -> V {
        // Freeing takes long, so it is dropped only after the lock.
        let _dropped;
        let mut lock = self.0.write();
        let entries = &mut *lock;
        if entries.weight >= CAPACITY {
            _dropped = std::mem::take(&mut entries.by_key);
            entries.weight = 0;
        }
        let value = entries.by_key.entry(key).or_insert_with(|| {
            entries.weight += weight;
            value
        });
        value.clone()
    }
}

impl<K: Hash + Eq + Clone, V: Clone> Cache<K, V> {
    /// A copy with only the keys that `keep` accepts.
    pub(crate) fn keeping(&self, keep: impl Fn(&K) -> bool) -> Self {
        let entries = self.0.read();
        let kept = entries.by_key.iter().filter(|(key, _)| keep(key));
        let by_key = kept.map(|(key, value)| (key.clone(), value.clone())).collect();
        Self(RwLock::new(Entries { by_key, weight: 0 }))
    }
}

#[cfg(test)]
mod tests {
    use super::Cache;

    #[test]
    fn keeps_the_first_value_until_it_is_full() {
        let cache = Cache::<u8, &str, 3>::default();
        assert_eq!(cache.get_or_make(1, || "first"), "first");
        assert_eq!(cache.insert(1, "second", 5), "first");
        cache.insert(2, "heavy", 2);
        assert_eq!(cache.get(&1), Some("first"));
        cache.insert(3, "last", 1);
        assert_eq!([1, 2, 3].map(|key| cache.get(&key)), [None, None, Some("last")]);
    }
}
