//! What Python works out only when it is read: the generators of `map`, `select` and their kin, and
//! the views of a mapping. They see what a template writes to their source in the meantime.
//!
//! Only a `set`, a `for` or another such filter gets one unfinished. Every other expression goes
//! through [`Evaluator::settle`], so the rest of the engine sees ordinary sequences.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use smol_str::SmolStr;

use super::Evaluator;
use super::lookup::taken_from;
use super::loops::view_of;
use crate::base::{Place, Result, budget};
use crate::jinja::Filter;
use crate::jinja::ast::{Applied, Expr, Form};
use crate::jinja::python::collections;
use crate::value::{Args, Entries, Kind, List, Marks, Sequence, Snapshot, Value, exception};

/// Filters that give at most one item for each that they take.
const ONE_BY_ONE: [&str; 6] = ["map", "select", "reject", "selectattr", "rejectattr", "items"];

/// Each unfinished sequence, by its identity.
#[derive(Default)]
pub struct Unfinished(FxHashMap<usize, (List, Recipe)>);

enum Recipe {
    /// The keys, values or items of a mapping, which were last taken when it held `seen`.
    View {
        owner: Value,
        seen: Arc<Snapshot<Entries>>,
    },
    Generator(Box<Generator>),
}

struct Generator {
    source: Cursor,
    /// `None` for `items`, whose source already gives the pairs.
    step: Option<Step>,
}

struct Step {
    name: SmolStr,
    filter: Filter,
    args: Args,
    place: Place,
}

/// Python's iterator over a value.
#[derive(Default)]
pub struct Cursor {
    pub subject: Value,
    position: Position,
}

enum Position {
    /// The next index in a list that may grow or shrink.
    Live(usize),
    /// The keys, values or items of a mapping, which must keep the size that it had at the first.
    Entries {
        view: Sequence,
        next: usize,
        size: Option<usize>,
    },
    InGenerator,
    Fixed(std::vec::IntoIter<Value>),
}

impl Default for Position {
    fn default() -> Self {
        Self::Fixed(Default::default())
    }
}

impl Unfinished {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    fn recipe(&self, value: &Value) -> Option<&Recipe> {
        self.0.get(&value.as_sequence()?.identity()).map(|(_, recipe)| recipe)
    }

    fn add(&mut self, value: &Value, recipe: Recipe) {
        // A `set` in a loop leaves one behind on each turn.
        if self.0.len() == self.0.capacity() {
            self.0.retain(|_, (list, _)| list.has_aliases());
        }
        if let Some(list) = value.as_sequence() {
            self.0.insert(list.identity(), (list.clone(), recipe));
        }
    }

    fn add_view(&mut self, view: &Value, owner: &Value) {
        if let Some(map) = owner.as_map() {
            self.add(view, Recipe::View { owner: owner.clone(), seen: map.read_untracked() });
        }
    }

    fn take_generator(&mut self, value: &Value) -> Option<Box<Generator>> {
        match self.0.remove(&collections::as_generator(value)?.identity())? {
            (_, Recipe::Generator(generator)) => Some(generator),
            (_, Recipe::View { .. }) => None,
        }
    }
}

impl Cursor {
    /// `view` says what to take from the mapping.
    pub fn of_mapping(subject: Value, view: Sequence) -> Self {
        Self { subject, position: Position::Entries { view, next: 0, size: None } }
    }

    pub fn takes_keys(&self) -> bool {
        matches!(self.position, Position::Entries { view: Sequence::Keys, .. })
    }

    /// The doubt about which items a generator has, as far as it has come.
    pub fn doubt_so_far(&self) -> Marks {
        match self.position {
            Position::InGenerator => self.subject.all_own_marks() & Marks::SOFT,
            _ => Marks::empty(),
        }
    }
}

impl Evaluator<'_> {
    /// Like [`Evaluator::evaluate`], but the result may be unfinished.
    pub fn evaluate_lazily(&mut self, expression: &Expr) -> Result<Value> {
        budget::descend();
        let place = expression.place;
        let value = match &expression.form {
            Form::Variable(_) => self.compute(expression),
            Form::Filter(filter) if ONE_BY_ONE.contains(&&*filter.name) => {
                self.defer(filter, place)
            }
            _ if let Some((owner, method, _)) = view_of(expression) => {
                let owner = self.evaluate(owner)?;
                self.locate(place);
                self.call_view(&owner, method)
                    .inspect(|view| self.unfinished.add_view(view, &owner))
            }
            _ => self.evaluate(expression),
        };
        value.map_err(|problem| problem.at(place))
    }

    /// `owner.items()` and its kin.
    pub fn call_view(&mut self, owner: &Value, method: &str) -> Result<Value> {
        if let Kind::Unknown(_) = owner.kind {
            return Ok(owner.clone());
        }
        let method = self.get_attribute(owner, method)?;
        self.call_value(&method, Args::default())
    }

    fn defer(&mut self, applied: &Applied<Filter>, place: Place) -> Result<Value> {
        let input = self.evaluate_lazily(&applied.input)?;
        let args = match self.arguments(&applied.args)? {
            Ok(args) => args,
            Err(unknown) => return Ok(unknown),
        };
        self.locate(place);
        let is_finished =
            collections::as_generator(&input).is_some() && self.unfinished.recipe(&input).is_none();
        let may_wait = input.is_container()
            && !is_finished
            && !args.values().any(|argument| matches!(argument.kind, Kind::Unknown(_)));
        let marks = input.all_own_marks() & Marks::CONTAGIOUS;
        let empty = Value::sequence(Sequence::Generator, Vec::<Value>::new()).marked(marks);
        let result =
            self.placed([&input].into_iter().chain(args.values()).fold(empty, Value::derived_from));
        let name = applied.name.clone();
        let generator = match applied.found {
            _ if name == "items" && input.as_map().is_some() && args.values().next().is_none() => {
                Generator { source: Cursor::of_mapping(input, Sequence::Items), step: None }
            }
            Some(filter) if may_wait && name != "items" => {
                let step = Some(Step { name, filter, args, place });
                Generator { source: self.cursor(input, Sequence::Keys)?, step }
            }
            found => {
                let input = self.settle(input)?;
                return self.run_filter(&name, found, input, args, place);
            }
        };
        self.unfinished.add(&result, Recipe::Generator(Box::new(generator)));
        Ok(result)
    }

    /// Fills an unfinished sequence with all that it has now.
    pub fn settle(&mut self, value: Value) -> Result<Value> {
        let (Some(list), Some(recipe)) = (value.as_sequence(), self.unfinished.recipe(&value))
        else {
            return Ok(value);
        };
        let place = self.place;
        let (items, marks) = match recipe {
            Recipe::View { owner, seen } => {
                let marks = owner.all_own_marks() & Marks::SOFT;
                if owner.as_map().is_some_and(|map| Arc::ptr_eq(seen, &map.read_untracked())) {
                    return Ok(value.marked(marks));
                }
                let owner = owner.clone();
                let items = (0..).map_while(|index| entry(&owner, list.flavour(), index)).collect();
                self.unfinished.add_view(&value, &owner);
                (items, marks)
            }
            Recipe::Generator(_) => {
                let mut cursor = Cursor { subject: value.clone(), position: Position::InGenerator };
                let items = collections::up_to_failure(|items| {
                    while let Some(item) = self.take(&mut cursor)? {
                        items.push(item);
                    }
                    Ok(())
                })?;
                (items, value.all_own_marks() & Marks::SOFT)
            }
        };
        self.locate(place);
        list.write(|held| *held = items);
        Ok(value.marked(marks))
    }

    /// `view` says what to take from a mapping.
    pub fn cursor(&mut self, subject: Value, view: Sequence) -> Result<Cursor> {
        let position = match (&subject.kind, self.unfinished.recipe(&subject)) {
            (Kind::Map(_), _) => return Ok(Cursor::of_mapping(subject, view)),
            (Kind::List(view), Some(Recipe::View { owner, .. })) => {
                let owner = owner.clone().marked(subject.marks & Marks::CONTAGIOUS);
                return Ok(Cursor::of_mapping(owner, view.flavour()));
            }
            (_, Some(Recipe::Generator(_))) => Position::InGenerator,
            (Kind::List(list), _) if list.flavour() == Sequence::List => Position::Live(0),
            _ => Position::Fixed(self.items_of(&subject)?.into_iter()),
        };
        Ok(Cursor { subject, position })
    }

    /// The next item.
    pub fn take(&mut self, cursor: &mut Cursor) -> Result<Option<Value>> {
        let Cursor { subject, position } = cursor;
        Ok(match position {
            Position::Live(next) => {
                *next += 1;
                let item = subject.as_list().and_then(|list| list.get(*next - 1));
                item.map(|item| taken_from(subject, item))
            }
            Position::Entries { view, next, size } => {
                let now = subject.as_map().map_or(0, |map| map.len());
                if *size.get_or_insert(now) != now {
                    return Err(exception("this mapping changed size during the loop over it"));
                }
                *next += 1;
                entry(subject, *view, *next - 1)
            }
            Position::InGenerator => match self.unfinished.take_generator(subject) {
                Some(generator) => self.resume(generator, subject)?,
                // The body of the loop has looked at it, or has used it up.
                None => {
                    *position = Position::Fixed(self.items_of(subject)?.into_iter());
                    self.take(cursor)?
                }
            },
            Position::Fixed(items) => items.next(),
        })
    }

    /// Runs the generator behind `value` until it gives an item. One that ends or fails is dropped.
    fn resume(&mut self, mut generator: Box<Generator>, value: &Value) -> Result<Option<Value>> {
        loop {
            self.step()?;
            let taken = self.take(&mut generator.source)?;
            let source = &generator.source.subject;
            value.mark_shared(source.all_own_marks() & Marks::SOFT);
            let Some(taken) = taken else { return Ok(None) };
            let given = match &generator.step {
                Some(Step { name, filter, args, place }) => {
                    let one = Value::list([taken]).derived_from(source);
                    let result = self.run_filter(name, Some(*filter), one, args.clone(), *place)?;
                    value.mark_shared(result.all_own_marks() & Marks::SOFT);
                    self.items_of(&result)?.pop()
                }
                None => Some(taken),
            };
            if let Some(item) = given {
                self.unfinished.add(value, Recipe::Generator(generator));
                return Ok(Some(taken_from(value, item)));
            }
        }
    }
}

fn entry(mapping: &Value, view: Sequence, index: usize) -> Option<Value> {
    let entries = if view == Sequence::Keys {
        mapping.as_map()?.read_untracked()
    } else {
        mapping.as_map()?.read()
    };
    let (key, value) = entries.get_index(index)?;
    let taken = |part: &Value| {
        taken_from(mapping, part.clone()).marked(mapping.all_own_marks() & Marks::SOFT)
    };
    Some(match view {
        Sequence::Keys => taken(key),
        Sequence::Values => taken(value),
        _ => Value::tuple([taken(key), taken(value)]),
    })
}
