//! Equality, order and hashing as Python has them, and the stricter fingerprint that caches use.

use std::cmp::Ordering;
use std::hash::{BuildHasher, Hash, Hasher};
use std::sync::Arc;

use num_bigint::BigInt;
use num_traits::FromPrimitive;
use rustc_hash::FxBuildHasher;

use super::cow_cell::{Cell, Content};
use super::{Date, Kind, Mapping, Sequence, Value, exception};
use crate::base::{Result, budget};

/// A hasher whose result is good enough to stand for what went into it.
pub fn fingerprinter() -> impl Hasher {
    foldhash::quality::FixedState::default().build_hasher()
}

pub fn hash_of(thing: impl Hash) -> u64 {
    foldhash::quality::FixedState::default().hash_one(thing)
}

/// Python's `==`: places and marks do not count, and `1 == 1.0 == true`.
impl PartialEq for Value {
    fn eq(&self, other: &Self) -> bool {
        budget::spend(budget::ITEM + self.text_bytes() / 4);
        match (&self.kind, &other.kind) {
            // Texts that are the same with opaque values in them are the same with the real ones.
            (Kind::Str(a), Kind::Str(b)) if self.has_opaque() => {
                a.for_pasting() == b.for_pasting() || **a == **b
            }
            (Kind::Str(a), Kind::Str(b)) => **a == **b,
            (Kind::None, Kind::None) | (Kind::Undefined(_), Kind::Undefined(_)) => true,
            (Kind::Bytes(a), Kind::Bytes(b)) => a == b,
            (Kind::Unknown(a), Kind::Unknown(b)) => a == b,
            (Kind::Object(a), Kind::Object(b)) => {
                Arc::ptr_eq(a, b) || compare_dates(self, other) == Some(Ordering::Equal)
            }
            (Kind::List(a), Kind::List(b)) => {
                let (left, right) = (a.read_untracked(), b.read_untracked());
                match (a.flavour(), b.flavour()) {
                    (Sequence::Values | Sequence::Generator, _) => a.identity() == b.identity(),
                    (x, y) if is_set(x) && is_set(y) => {
                        left.len() == right.len() && left.iter().all(|item| right.contains(item))
                    }
                    (Sequence::Range(_), Sequence::Range(_)) => **left == **right,
                    (x, y) => x == y && **left == **right,
                }
            }
            (Kind::Map(a), Kind::Map(b)) => {
                let (left, right) = (a.read(), b.read());
                let order_counts =
                    a.flavour() == Mapping::Ordered && b.flavour() == Mapping::Ordered;
                if order_counts { left.iter().eq(right.iter()) } else { **left == **right }
            }
            _ => compare_numbers(self, other) == Some(Ordering::Equal),
        }
    }
}

impl Eq for Value {}

impl Hash for Value {
    fn hash<H: Hasher>(&self, state: &mut H) {
        budget::spend(budget::ITEM + self.text_bytes());
        match &self.kind {
            Kind::Str(text) => (**text).hash(state),
            Kind::Bytes(bytes) => bytes.hash(state),
            Kind::Unknown(unknown) => unknown.hash(state),
            // Lists and mappings are no keys, but those of a merge or of `unique` are looked up
            // like keys.
            Kind::List(list) if list.is_list_or_tuple() => list.read_untracked().hash(state),
            Kind::Map(map) => {
                let hashes = map
                    .read_untracked()
                    .iter()
                    .map(|entry| FxBuildHasher.hash_one(entry))
                    .fold(0, u64::wrapping_add);
                hashes.hash(state);
            }
            Kind::Object(_) => self.as_date().map(Date::moment).hash(state),
            // Adding zero turns -0.0 into 0.0, which it equals.
            _ => self.as_float().map(|number| (number + 0.0).to_bits()).hash(state),
        }
    }
}

fn is_set(flavour: Sequence) -> bool {
    matches!(flavour, Sequence::Set | Sequence::Keys | Sequence::Items)
}

fn compare_dates(a: &Value, b: &Value) -> Option<Ordering> {
    a.as_date()?.compare(b.as_date()?)
}

fn compare_numbers(a: &Value, b: &Value) -> Option<Ordering> {
    match (&a.kind, &b.kind) {
        (Kind::Float(a), Kind::Float(b)) => a.partial_cmp(b),
        (Kind::Float(a), _) => compare_with_integer(*a, b),
        (_, Kind::Float(b)) => compare_with_integer(*b, a).map(Ordering::reverse),
        (Kind::BigInt(_), _) | (_, Kind::BigInt(_)) => Some(a.as_big_int()?.cmp(&b.as_big_int()?)),
        _ => Some(a.as_int()?.cmp(&b.as_int()?)),
    }
}

/// Exact, as in Python, though the float nearest to a large integer is also nearest to others.
fn compare_with_integer(float: f64, integer: &Value) -> Option<Ordering> {
    match float.partial_cmp(&integer.as_float()?)? {
        Ordering::Equal if float.is_infinite() => float.partial_cmp(&0.0),
        Ordering::Equal => Some(BigInt::from_f64(float)?.cmp(&integer.as_big_int()?)),
        order => Some(order),
    }
}

/// Python's `sorted`. The standard sorts cannot stop at a pair that has no order, and may panic
/// over one.
pub fn sorted_by<T>(
    mut items: Vec<T>,
    reverse: bool,
    key: &impl Fn(&T) -> &Value,
) -> Result<Vec<T>> {
    if items.len() < 2 {
        return Ok(items);
    }
    let mut merged = Vec::with_capacity(items.len());
    let mut right =
        sorted_by(items.split_off(items.len() / 2), reverse, key)?.into_iter().peekable();
    let overtakes = Some(if reverse { Ordering::Greater } else { Ordering::Less });
    for left in sorted_by(items, reverse, key)? {
        while let Some(next) = right.peek()
            && key(next).compare(key(&left))? == overtakes
        {
            merged.extend(right.next());
        }
        merged.push(left);
    }
    merged.extend(right);
    Ok(merged)
}

impl Value {
    /// Python's `<` and its kin. `None` means that neither is less and yet they differ, as with
    /// NaN.
    pub fn compare(&self, other: &Self) -> Result<Option<Ordering>> {
        budget::spend(budget::ITEM + self.text_bytes() / 4);
        match (&self.defined()?.kind, &other.defined()?.kind) {
            (Kind::Str(a), Kind::Str(b)) => Ok(Some((**a).cmp(b))),
            (Kind::Bytes(a), Kind::Bytes(b)) => Ok(Some(a.cmp(b))),
            (Kind::List(a), Kind::List(b))
                if a.flavour() == b.flavour() && a.is_list_or_tuple() =>
            {
                let (a, b) = (a.read_untracked(), b.read_untracked());
                match a.iter().zip(b.iter()).find(|(x, y)| x != y) {
                    Some((x, y)) => x.compare(y),
                    None => Ok(Some(a.len().cmp(&b.len()))),
                }
            }
            // Sets are ordered by which holds the other.
            (Kind::List(a), Kind::List(b)) if is_set(a.flavour()) && is_set(b.flavour()) => {
                let (a, b) = (a.read_untracked(), b.read_untracked());
                let (fewer, more) = if a.len() <= b.len() { (&a, &b) } else { (&b, &a) };
                Ok(fewer.iter().all(|item| more.contains(item)).then(|| a.len().cmp(&b.len())))
            }
            _ if self.as_float().is_some() && other.as_float().is_some() => {
                Ok(compare_numbers(self, other))
            }
            _ if let Some(order) = compare_dates(self, other) => Ok(Some(order)),
            _ => Err(exception(format!(
                "cannot tell which is less of {} and {}",
                self.type_phrase(),
                other.type_phrase()
            ))),
        }
    }

    /// Refuses what Python would not take as a key of a mapping.
    pub(crate) fn hashable(&self) -> Result<&Self> {
        match &self.kind {
            Kind::List(list) if list.flavour() == Sequence::Tuple => list
                .read_untracked()
                .iter()
                .try_for_each(|item| item.hashable().map(drop))
                .map(|()| self),
            Kind::List(list)
                if matches!(
                    list.flavour(),
                    Sequence::Range(_) | Sequence::Values | Sequence::Generator
                ) =>
            {
                Ok(self)
            }
            Kind::List(_) | Kind::Map(_) => {
                Err(exception(format!("{} cannot be a key", self.type_phrase())))
            }
            _ => self.strictly_defined(),
        }
    }

    /// A hash of everything that a render could tell about a finished value: types, order, places
    /// and marks too.
    pub fn fingerprint(&self) -> u64 {
        let mut hasher = fingerprinter();
        self.feed(&mut hasher);
        hasher.finish()
    }

    /// A fingerprint of a value that a render may still write to, which counts as reading all of
    /// it. An object has none, as what it holds cannot be seen.
    pub(crate) fn fingerprint_so_far(&self) -> Option<u64> {
        let mut hasher = fingerprinter();
        self.feed_so_far(&mut hasher)?;
        Some(hasher.finish())
    }

    fn feed_so_far(&self, hasher: &mut impl Hasher) -> Option<()> {
        fn of_cell<F: Copy, T: Content>(cell: &Cell<F, T>) -> Option<u64> {
            cell.note_read();
            if let Some(unchanged) = cell.detached_copy() {
                return Some(unchanged.fingerprint());
            }
            let mut hasher = fingerprinter();
            for (key, child) in cell.owned().children() {
                key.into_iter().chain([child]).try_for_each(|it| it.feed_so_far(&mut hasher))?;
            }
            Some(hasher.finish() ^ u64::from(cell.marks().bits()))
        }
        match &self.kind {
            Kind::List(list) => self.feed_container((list.flavour(), of_cell(&list.0)?), hasher),
            Kind::Map(map) => self.feed_container((map.flavour(), of_cell(&map.0)?), hasher),
            Kind::Object(_) => return None,
            _ => self.feed(hasher),
        }
        Some(())
    }

    fn feed_container(&self, content: impl Hash, hasher: &mut impl Hasher) {
        (self.pos, self.origin, self.marks, std::mem::discriminant(&self.kind), content)
            .hash(hasher);
    }

    /// The fingerprint of what is at `path`. Unless `whole`, it leaves out what a list or mapping
    /// there holds.
    pub(crate) fn fingerprint_at(&self, path: &[Value], whole: bool) -> Option<u64> {
        let Some((key, rest)) = path.split_first() else {
            return Some(if whole || !self.is_container() {
                self.fingerprint()
            } else {
                self.shallow_fingerprint()
            });
        };
        match &self.kind {
            Kind::Map(map) => map.0.finished().get(key)?.fingerprint_at(rest, whole),
            Kind::List(list) => list
                .0
                .finished()
                .get(usize::try_from(key.as_int()?).ok()?)?
                .fingerprint_at(rest, whole),
            _ => None,
        }
    }

    fn shallow_fingerprint(&self) -> u64 {
        let mut hasher = fingerprinter();
        (self.pos, self.origin, self.all_own_marks(), self.type_name()).hash(&mut hasher);
        hasher.finish()
    }

    pub(super) fn feed(&self, hasher: &mut impl Hasher) {
        (self.pos, self.origin, self.marks, std::mem::discriminant(&self.kind)).hash(hasher);
        match &self.kind {
            Kind::List(list) => (list.flavour(), list.0.fingerprint()).hash(hasher),
            Kind::Map(map) => (map.flavour(), map.0.fingerprint()).hash(hasher),
            Kind::Str(text) => text.for_pasting().hash(hasher),
            Kind::Int(number) => number.hash(hasher),
            Kind::BigInt(number) => number.hash(hasher),
            Kind::Float(number) => number.to_bits().hash(hasher),
            Kind::Object(_) if let Some(date) = self.as_date() => date.hash(hasher),
            Kind::Object(object) => Arc::as_ptr(object).cast::<()>().hash(hasher),
            _ => self.hash(hasher),
        }
    }
}
