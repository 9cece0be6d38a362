//! Lists and mappings. A clone is an alias, as an assignment is in Python.

use std::sync::Arc;

use super::cow_cell::{Cell, Content, Snapshot};
use super::ordered_map::{Entries, Key, StrKey};
use super::read_log::Watch;
use super::{Kind, Marks, Value};
use crate::base::{Result, budget, limits};

/// Python's sequences differ in how they print and what they allow, not in what they hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Sequence {
    List,
    Tuple,
    Set,
    /// With its start, stop and step, unless they are too large to be worth the room in every list.
    Range(Option<[i32; 3]>),
    Keys,
    Values,
    Items,
    /// Always true, of no known length, and used up by the first loop over it.
    Generator,
}

/// Both keep their order. They print differently, and `|yaml` sorts only a plain one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Mapping {
    Plain,
    Ordered,
}

#[derive(Clone)]
pub struct List(pub(super) Arc<Cell<Sequence, Vec<Value>>>);

#[derive(Clone)]
pub struct Map(pub(super) Arc<Cell<Mapping, Entries>>);

impl Sequence {
    pub fn range(bounds: [i128; 3]) -> Self {
        let [start, stop, step] = bounds.map(|bound| i32::try_from(bound).ok());
        Self::Range(start.zip(stop).zip(step).map(|((start, stop), step)| [start, stop, step]))
    }

    pub(crate) fn type_name(self) -> &'static str {
        match self {
            Self::List => "list",
            Self::Tuple => "tuple",
            Self::Set => "set",
            Self::Range(_) => "range",
            Self::Keys => "dict_keys",
            Self::Values => "dict_values",
            Self::Items => "dict_items",
            Self::Generator => "generator",
        }
    }
}

impl Content for Vec<Value> {
    fn children(&self) -> impl Iterator<Item = (Option<&Value>, &Value)> {
        self.iter().map(|item| (None, item))
    }

    fn children_mut(&mut self) -> impl Iterator<Item = (Option<&Value>, &mut Value)> {
        self.iter_mut().map(|item| (None, item))
    }
}

impl Content for Entries {
    fn children(&self) -> impl Iterator<Item = (Option<&Value>, &Value)> {
        self.iter().map(|(key, value)| (Some(key), value))
    }

    fn children_mut(&mut self) -> impl Iterator<Item = (Option<&Value>, &mut Value)> {
        self.iter_mut().map(|(key, value)| (Some(key), value))
    }
}

macro_rules! container {
    ($name:ident, $flavour:ty, $content:ty) => {
        impl $name {
            pub fn new(flavour: $flavour, content: $content) -> Self {
                Self(Cell::new(flavour, content))
            }

            /// Python's `copy` method.
            pub fn shallow_copy(&self) -> Self {
                Self(self.0.shallow_copy())
            }

            pub fn flavour(&self) -> $flavour {
                self.0.flavour
            }

            /// The content as it is now. Its children are the real ones: writing to them writes to
            /// this.
            pub fn read(&self) -> Arc<Snapshot<$content>> {
                self.0.read()
            }

            /// Like `read` but cheaper, for a caller that does not keep the children, write to them
            /// or ask their flavour.
            pub fn read_untracked(&self) -> Arc<Snapshot<$content>> {
                self.0.note_read();
                self.0.finished()
            }

            /// `edit` must not reach this container again, not even to compare with it.
            pub fn write<R>(&self, edit: impl FnOnce(&mut $content) -> R) -> R {
                self.0.write(edit)
            }

            pub fn len(&self) -> usize {
                self.0.note_read();
                self.0.peek(|content| content.len())
            }

            pub fn is_empty(&self) -> bool {
                self.len() == 0
            }

            /// Whether anything else refers to this very container. A lazy copy of it does not.
            pub(crate) fn has_aliases(&self) -> bool {
                Arc::strong_count(&self.0) > 1
            }

            /// The same for all aliases, like Python's `id`.
            pub fn identity(&self) -> usize {
                Arc::as_ptr(&self.0) as usize
            }
        }
    };
}

container!(List, Sequence, Vec<Value>);
container!(Map, Mapping, Entries);

impl List {
    pub(crate) fn is_list_or_tuple(&self) -> bool {
        matches!(self.flavour(), Sequence::List | Sequence::Tuple)
    }

    /// Whether it has a length and can be indexed.
    pub(crate) fn is_indexed(&self) -> bool {
        matches!(self.flavour(), Sequence::List | Sequence::Tuple | Sequence::Range(_))
    }

    /// Whether it is the very value of one of Salt's options, and no copy or part of one.
    pub(crate) fn is_option(&self) -> bool {
        self.0.watch.as_ref().is_some_and(|watch| watch.is_option())
    }

    /// The start, stop and step of a range.
    pub(crate) fn bounds(&self) -> Option<[i128; 3]> {
        let Sequence::Range(written) = self.flavour() else { return None };
        Some(written.map(|bounds| bounds.map(i128::from)).unwrap_or_else(|| {
            let at = |index: usize| self.get(index)?.as_int().map(i128::from);
            let start = at(0).unwrap_or(0);
            let step = at(1).map_or(1, |second| second - start);
            [start, start + step * self.len() as i128, step]
        }))
    }

    pub fn get(&self, index: usize) -> Option<Value> {
        self.0.note_read();
        self.0.child(|items| Some((index, None, items.get(index)?)))
    }

    pub fn push(&self, item: Value) {
        self.write(|items| items.push(item));
    }
}

impl Default for Map {
    fn default() -> Self {
        Self::new(Mapping::Plain, Entries::default())
    }
}

impl Map {
    pub fn get(&self, key: &Value) -> Option<Value> {
        self.look_up(key, || key.clone())
    }

    pub fn get_str(&self, key: &str) -> Option<Value> {
        self.look_up(&StrKey(key), || key.into())
    }

    /// Like [`Map::get`], but a key that incomplete grains lack is absent, not unknown, and leaves
    /// no gap.
    pub(crate) fn get_if_known(&self, key: &Value) -> Option<Value> {
        let Some(watch) =
            self.0.watch.as_ref().filter(|watch| watch.is_incomplete() && self.key(key).is_none())
        else {
            return self.get(key);
        };
        watch.log_key(key.clone(), super::Extent::Key);
        None
    }

    /// Each key and value as they are now, for a caller that writes to the mapping as it goes.
    pub fn pairs(&self) -> Vec<(Value, Value)> {
        self.read().iter().map(|(key, value)| (key.clone(), value.clone())).collect()
    }

    /// The key as the mapping holds it, which knows its own line. It does not count as a read.
    pub fn key(&self, key: &Value) -> Option<Value> {
        self.0.peek(|entries| entries.get_key_value(key).map(|(key, _)| key.clone()))
    }

    /// The keys that are strings, for a did-you-mean. The message depends on them, but uses no
    /// value.
    pub fn names(&self) -> Vec<String> {
        if let Some(watch) = &self.0.watch {
            watch.depend_on_whole();
        }
        self.0
            .finished()
            .keys()
            .filter(|key| !key.is_secret())
            .filter_map(Value::as_str)
            .map(String::from)
            .collect()
    }

    /// As in Python, a key that is there keeps its position. It takes on the origin of the new key.
    pub fn insert(&self, key: impl Into<Value>, value: impl Into<Value>) {
        let (key, value) = (key.into(), value.into());
        self.write(|entries| entries.insert_anew(key, value));
    }

    pub fn remove(&self, key: &Value) -> Option<Value> {
        self.write(|entries| Some(entries.remove(key)?.1))
    }

    /// Which input this is part of, and its path there, if a render is watching it.
    pub(crate) fn watched_path(&self) -> Option<(super::Input, Vec<Value>)> {
        let watch = self.0.watch.as_ref().filter(|watch| watch.is_of_input())?;
        Some((watch.input(), watch.path()))
    }

    fn look_up(&self, key: &impl Key, as_value: impl FnOnce() -> Value) -> Option<Value> {
        let found = self.0.child(|entries| {
            let index = entries.get_index_of(key)?;
            entries.get_index(index).map(|(key, value)| (index, Some(key), value))
        });
        match &self.0.watch {
            Some(watch) => watch.read_key(as_value(), found),
            None => found,
        }
    }
}

impl Value {
    /// Whether it is of the subclasses of `dict` and `list` in which a newer minion holds its
    /// pillar.
    pub(crate) fn is_masked_pillar(&self) -> bool {
        self.watch().is_some_and(Watch::is_masked_pillar)
    }

    /// `item` as this container would hold it. Masked pillar puts a list or mapping into one of its
    /// own kind, a copy.
    pub(crate) fn as_stored(&self, item: Value) -> Value {
        match self.watch().filter(|watch| watch.is_masked_pillar() && !item.is_masked_pillar()) {
            Some(watch) if item.is_container() => {
                item.transformed(&mut |part| part).view_with(Some(watch.for_stored()))
            }
            _ => item,
        }
    }

    /// The input that this is all of, unless the render has written to that.
    pub(crate) fn whole_input(&self) -> Option<super::Input> {
        let (input, path) = self.as_map()?.watched_path()?;
        (path.is_empty() && self.watch()?.is_of_unwritten_input()).then_some(input)
    }

    pub(super) fn watch(&self) -> Option<&Watch> {
        match &self.kind {
            Kind::List(list) => list.0.watch.as_deref(),
            Kind::Map(map) => map.0.watch.as_deref(),
            _ => None,
        }
    }

    /// Casts doubt on a list or mapping under all its names: a branch that was not taken might have
    /// written to it.
    pub(crate) fn mark_shared(&self, marks: Marks) {
        match &self.kind {
            Kind::List(list) => list.0.mark(marks),
            Kind::Map(map) => map.0.mark(marks),
            _ => {}
        }
    }

    /// Its marks, with those that [`Value::mark_shared`] gave it under any name.
    pub(crate) fn all_own_marks(&self) -> Marks {
        match &self.kind {
            Kind::List(list) => self.marks | list.0.marks(),
            Kind::Map(map) => self.marks | map.0.marks(),
            _ => self.marks,
        }
    }

    /// Its marks and those of everything in it.
    pub(crate) fn deep_marks(&self) -> Marks {
        budget::spend(budget::ITEM);
        let within = match &self.kind {
            Kind::List(list) => list.read_untracked().iter().map(Self::deep_marks).collect(),
            Kind::Map(map) => map
                .read_untracked()
                .iter()
                .map(|(key, value)| key.marks | value.deep_marks())
                .collect(),
            _ => Marks::empty(),
        };
        self.all_own_marks() | within & (Marks::CONTAGIOUS | Marks::UNKNOWN)
    }

    /// Whether a finished value is made of Python's own lists, mappings, strings and small scalars
    /// alone, and so comes out of any serializer as it went in. A part that many values share is
    /// looked into once.
    pub fn is_plain(&self) -> bool {
        match &self.kind {
            _ if self.marks.contains(Marks::SUBCLASS) => false,
            Kind::List(list) => list.flavour() == Sequence::List && list.0.is_plain(),
            Kind::Map(map) => map.0.is_plain(),
            Kind::Bytes(_) | Kind::BigInt(_) | Kind::Object(_) => false,
            _ => true,
        }
    }

    /// Refuses a value that nests or branches past the limits.
    pub(crate) fn check_size(&self) -> Result<()> {
        Self::NONE.check_can_hold(self)
    }

    /// Refuses to put `item` into this container if it would then hold itself, or nest or branch
    /// without end.
    pub(crate) fn check_can_hold(&self, item: &Value) -> Result<()> {
        let target = self
            .as_map()
            .map(Map::identity)
            .or(self.as_sequence().map(List::identity))
            .unwrap_or_default();
        item.check_nesting(target, 0, &mut 0)
    }

    /// Counts a container each time that it is reached, as printing or comparing would visit it.
    fn check_nesting(&self, holder: usize, depth: usize, nodes: &mut usize) -> Result<()> {
        fn children<F: Copy, T: Content>(
            cell: &Cell<F, T>,
            mut check: impl FnMut(&Value) -> Result<()>,
        ) -> Result<()> {
            if cell.is_untouched_copy() {
                Ok(())
            } else {
                cell.finished().children().try_for_each(|(_, child)| check(child))
            }
        }
        budget::spend(budget::ITEM);
        *nodes += 1;
        if *nodes > limits::YAML_NODES {
            return Err(limits::exceeded(limits::YAML_NODES, "items in nested data"));
        }
        let check = |child: &Value| child.check_nesting(holder, depth + 1, nodes);
        match &self.kind {
            Kind::List(list) if list.identity() != holder && depth < limits::DATA_DEPTH => {
                children(&list.0, check)
            }
            Kind::Map(map) if map.identity() != holder && depth < limits::DATA_DEPTH => {
                children(&map.0, check)
            }
            Kind::List(_) | Kind::Map(_) => Err(limits::too_deep()),
            _ => Ok(()),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_list_cannot_hold_itself() {
        let list = Value::list([1]);
        assert!(list.check_can_hold(&Value::list([list.clone()])).is_err());
        assert!(list.check_can_hold(&Value::list([1])).is_ok());
    }
}
