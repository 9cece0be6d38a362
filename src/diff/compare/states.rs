//! Compares two sequences of states: which come and go, which arguments differ, and which run at
//! another point.

use std::ptr;

use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};
use similar::{Algorithm, DiffTag, capture_diff_slices};

use super::Comparer;
use super::values::Rule;
use crate::base::Place;
use crate::diff::{AFTER, BEFORE, Change, ChangeKind};
use crate::salt::highstate::Declaration;
use crate::salt::lowstate::Chunk;
use crate::value::{Entries, Map, Mapping, Marks, Value};
use crate::workspace::{Mask, Redacted, Stage};

/// These say which state it is, or only number it.
const NOT_ARGUMENTS: [&str; 3] = ["state", "order", "name_order"];
/// The only notes of Salt's own that tell something new about a state.
const NOTES: [&str; 2] = ["__sls__", "__env__"];

/// One call of a state function.
pub enum Step<'a> {
    Compiled(Chunk<'a>),
    /// A chunk as Salt prints it.
    Printed(Value),
}

/// By the addresses of two declarations. Those with `names` are asked about once for each name, and
/// are that long.
#[derive(Default)]
struct ComparedItems(FxHashMap<[*const Declaration; 2], bool>);

impl ComparedItems {
    fn are_same(&mut self, pair: [&Declaration; 2]) -> bool {
        let compare = || Rule::Exact.is_same(&pair[BEFORE].items, &pair[AFTER].items);
        if pair[AFTER].calls.len() == 1 {
            compare()
        } else {
            *self.0.entry(pair.map(ptr::from_ref)).or_insert_with(compare)
        }
    }
}

impl Step<'_> {
    fn field(&self, name: &str) -> Value {
        match (self, name) {
            (Self::Printed(chunk), _) => chunk.get(name).unwrap_or_default(),
            (Self::Compiled(chunk), "__id__") => chunk.id().clone(),
            (Self::Compiled(chunk), "name") => chunk.name().clone(),
            (Self::Compiled(chunk), "state") => chunk.declaration.module.value.clone(),
            (Self::Compiled(chunk), _) => chunk.declaration.function.clone().unwrap_or_default(),
        }
    }

    fn chunk(&self) -> Option<Chunk<'_>> {
        if let Self::Compiled(chunk) = self { Some(*chunk) } else { None }
    }

    fn is_shared_with(&self, other: &Self) -> bool {
        self.chunk().zip(other.chunk()).is_some_and(|(own, other)| own.is_shared_with(other))
    }

    /// Whether each is the only call under the same ID and module, so that neither can have another
    /// partner.
    fn is_sole_namesake(&self, other: &Self) -> bool {
        self.chunk().zip(other.chunk()).is_some_and(|(own, other)| {
            let (own, other) = (own.declaration, other.declaration);
            own.calls.len() == 1
                && other.calls.len() == 1
                && own.id == other.id
                && own.module == other.module
        })
    }

    /// Whether it surely has the same arguments. It is far cheaper than putting those together.
    fn is_declared_like(&self, other: &Self, compared: &mut ComparedItems) -> bool {
        self.chunk().zip(other.chunk()).is_some_and(|(own, other)| {
            compared.are_same([own.declaration, other.declaration])
                && Rule::Exact.is_same(own.name(), other.name())
                && own.is_placed_like(other)
        })
    }

    fn is_written_like(&self, other: &Self) -> bool {
        self.chunk().zip(other.chunk()).is_some_and(|(own, other)| own.is_written_like(other))
    }

    /// `as_written` leaves out what Salt derives from the requisites, which each release spells its
    /// own way.
    fn arguments(&self, as_written: bool) -> Value {
        let all = match self {
            Self::Compiled(chunk) if as_written => {
                let own = ["name", "fun"].map(|key| (Value::from(key), self.field(key)));
                Value::map(
                    chunk.arguments().map(|(key, value)| (key.clone(), value.clone())).chain(own),
                )
            }
            Self::Compiled(chunk) => chunk.to_value(),
            Self::Printed(chunk) => chunk.clone(),
        };
        let counts = |name: &str| {
            !NOT_ARGUMENTS.contains(&name) && (!name.starts_with("__") || NOTES.contains(&name))
        };
        let entries: Entries =
            all.pairs().into_iter().filter(|(key, _)| key.as_str().is_none_or(counts)).collect();
        Map::new(Mapping::Plain, entries).into()
    }

    /// What a state still has in common with itself once it is renamed.
    fn kind(&self) -> [Value; 2] {
        ["state", "fun"].map(|name| self.field(name))
    }

    fn has_secret(&self) -> bool {
        (self.field("__id__").marks | self.arguments(false).deep_marks()).contains(Marks::SECRET)
    }

    /// Its ID and its function, then its name if it is one of `names`.
    fn keys(&self, has_siblings: bool) -> Vec<Value> {
        let [id, module, function] = ["__id__", "state", "fun"].map(|name| self.field(name));
        let call = Value::from(format!("{}.{}", module.to_text(), function.to_text()));
        let call = call.derived_from(&module).derived_from(&function);
        [id, call].into_iter().chain(has_siblings.then(|| self.field("name"))).collect()
    }
}

/// For each step after, the index of the same step before. A state that is alone under its ID may
/// be renamed. `stays` says at which indices both sides have the very same step.
fn pair(steps: &[Vec<Step>; 2], stays: &[bool]) -> Vec<Option<usize>> {
    let [before, after] = steps;
    let is_in_place = |index: &usize| {
        stays
            .get(*index)
            .is_some_and(|stays| *stays || before[*index].is_sole_namesake(&after[*index]))
    };
    let mut partners: Vec<_> =
        (0..after.len()).map(|index| Some(index).filter(is_in_place)).collect();
    let mut is_taken = vec![false; before.len()];
    partners.iter().flatten().for_each(|index| is_taken[*index] = true);
    for by_name in [true, false] {
        let key = |step: &Step| {
            [
                step.field("__id__"),
                step.field("state"),
                if by_name { step.field("name") } else { Value::NONE },
            ]
        };
        let mut free: FxHashMap<_, [Vec<usize>; 2]> = FxHashMap::default();
        (0..before.len())
            .filter(|index| !is_taken[*index])
            .for_each(|index| free.entry(key(&before[index])).or_default()[BEFORE].push(index));
        (0..after.len())
            .filter(|index| partners[*index].is_none())
            .for_each(|index| free.entry(key(&after[index])).or_default()[AFTER].push(index));
        let is_alone =
            |step: &Step| step.chunk().is_none_or(|chunk| chunk.declaration.calls.len() == 1);
        for [old, new] in free.values() {
            if by_name
                || matches!((&old[..], &new[..]), ([old], [new]) if is_alone(&before[*old]) && is_alone(&after[*new]))
            {
                for (old, new) in old.iter().zip(new) {
                    (partners[*new], is_taken[*old]) = (Some(*old), true);
                }
            }
        }
    }
    partners
}

impl Comparer<'_> {
    pub fn states(&mut self, stage: Stage, steps: [Vec<Step>; 2]) {
        let stays: Vec<_> = steps[BEFORE]
            .iter()
            .zip(&steps[AFTER])
            .map(|(old, new)| old.is_shared_with(new))
            .collect();
        let partners = pair(&steps, &stays);
        let as_written =
            self.before.is_some_and(|before| before.minion.release != self.after.minion.release);
        let mut printed_calls: IndexMap<_, usize, FxBuildHasher> = IndexMap::default();
        for (side, step) in (0..2)
            .flat_map(|side| steps[side].iter().map(move |step| (side, step)))
            .filter(|(_, step)| step.chunk().is_none())
        {
            *printed_calls.entry((side, step.field("__id__"), step.field("state"))).or_default() +=
                1;
        }
        let keys = |side: usize, index: usize| {
            let step = &steps[side][index];
            let printed = || {
                printed_calls
                    .get(&(side, step.field("__id__"), step.field("state")))
                    .copied()
                    .unwrap_or(1)
            };
            step.keys(step.chunk().map_or_else(printed, |chunk| chunk.declaration.calls.len()) > 1)
        };

        let (mut is_kept, mut compared) =
            (vec![false; steps[BEFORE].len()], ComparedItems::default());
        for (index, (step, partner)) in steps[AFTER].iter().zip(&partners).enumerate() {
            let first = self.changes.len();
            match partner.map(|old| (old, &steps[BEFORE][old])) {
                None => self.whole_state(stage, AFTER, step, &keys(AFTER, index), false),
                Some((old, old_step)) => {
                    is_kept[old] = true;
                    if old == index && stays[index] || old_step.is_shared_with(step) {
                        continue;
                    }
                    self.once_for_all([old_step.chunk(), step.chunk()], |this| {
                        let is_same = if as_written {
                            old_step.is_written_like(step)
                        } else {
                            old_step.is_declared_like(step, &mut compared)
                        };
                        if !is_same {
                            let arguments = [old_step, step].map(|step| step.arguments(as_written));
                            this.data(stage, arguments.each_ref(), keys(AFTER, index));
                        }
                    });
                }
            }
            self.touch_state([partner.map(|old| &steps[BEFORE][old]), Some(step)], first);
        }
        // Saved output has no marks, and a state whose ID holds an old password is gone, not
        // changed.
        let is_saved = self.before.is_none();
        let added =
            steps[AFTER].iter().zip(&partners).filter(|(_, partner)| is_saved && partner.is_none());
        let replaced: FxHashSet<_> =
            added.filter(|(new, _)| new.has_secret()).map(|(new, _)| new.kind()).collect();
        for index in (0..is_kept.len()).filter(|index| !is_kept[*index]) {
            let (step, mut keys) = (&steps[BEFORE][index], keys(BEFORE, index));
            let is_hidden =
                is_saved && (self.mask() == Mask::All || replaced.contains(&step.kind()));
            keys.iter_mut()
                .step_by(2)
                .filter(|_| is_hidden)
                .for_each(|id_or_name| *id_or_name = id_or_name.all_secret());
            self.whole_state(stage, BEFORE, step, &keys, is_hidden);
            self.touch_state([Some(step), None], self.changes.len() - 1);
        }
        self.sequence(stage, &steps, &partners, keys);
    }

    /// Notes which state the changes from the index `first` on are of, if there are any.
    fn touch_state(&mut self, steps: [Option<&Step>; 2], first: usize) {
        if first < self.changes.len() {
            let keys = steps.map(|step| Some(step?.chunk()?.key));
            self.touched.states.push((keys, first..self.changes.len()));
        }
    }

    fn whole_state(
        &mut self,
        stage: Stage,
        side: usize,
        step: &Step,
        keys: &[Value],
        is_hidden: bool,
    ) {
        let (id, arguments) = (step.field("__id__"), step.arguments(false));
        let says_more = |(key, value): &(Value, Value)| match key.as_str() {
            Some("name") => keys.len() == 2 && *value != id,
            name => !name.is_some_and(|name| name == "fun" || NOTES.contains(&name)),
        };
        let arguments = Value::map(arguments.pairs().into_iter().filter(says_more));
        let arguments = if is_hidden { arguments.all_secret() } else { arguments };
        let (mut origins, mut trail) = ([None; 2], [vec![], vec![]]);
        let name = step.field("name");
        origins[side] = Some(id.pos);
        trail[side] = vec![name.origin, name.pos, id.origin, id.pos, step.field("state").pos];
        let mut change = self.change(stage, keys, origins, &trail);
        change.is_guess = (id.marks | arguments.deep_marks()).in_doubt()
            || step.chunk().is_some_and(|chunk| chunk.file().doubt.in_doubt());
        *if side == AFTER { &mut change.after } else { &mut change.before } =
            Some(self.mask().value(&arguments));
        self.changes.push(change);
    }

    /// Reports the fewest states whose move gives the new sequence, each unbroken stretch of them
    /// once.
    fn sequence(
        &mut self,
        stage: Stage,
        steps: &[Vec<Step>; 2],
        partners: &[Option<usize>],
        keys: impl Fn(usize, usize) -> Vec<Value>,
    ) {
        if partners.iter().flatten().is_sorted() {
            return;
        }
        let (indices, new): (Vec<_>, Vec<_>) =
            partners.iter().enumerate().filter_map(|(index, old)| Some((index, (*old)?))).unzip();
        let mut old = new.clone();
        old.sort_unstable();
        let rank = |position: usize| old.partition_point(|index| *index < new[position]);
        let moves = capture_diff_slices(Algorithm::Hunt, &old, &new);
        let moved: Vec<_> = moves
            .iter()
            .filter(|step| step.tag() != DiffTag::Equal)
            .flat_map(|step| step.new_range())
            .collect();
        for stretch in moved.chunk_by(|a, b| a + 1 == *b && rank(*a) + 1 == rank(*b)) {
            let position = stretch[0];
            let pair = [&steps[BEFORE][new[position]], &steps[AFTER][indices[position]]];
            let trail = [BEFORE, AFTER].map(|side| self.what_orders(side, pair[side]));
            let origins = pair.map(|step| Some(step.field("__id__").pos));
            let change = self.change(stage, &keys(AFTER, indices[position]), origins, &trail);
            let label = |side, index| {
                Redacted::joined(
                    keys(side, index).into_iter().map(|key| self.mask().value(&key).text()),
                    ":",
                )
            };
            let leaders = [
                rank(position).checked_sub(1).map(|earlier| label(BEFORE, old[earlier])),
                position.checked_sub(1).map(|earlier| label(AFTER, indices[earlier])),
            ];
            let [was, is] = leaders
                .clone()
                .map(|leader| leader.map_or("first".into(), |leader| format!("after {leader}")));
            let others = if stretch.len() > 1 {
                format!("with the next {}, ", stretch.len() - 1)
            } else {
                String::new()
            };
            let (note, [before, after]) = (
                self.mask().message(&format!("{others}runs {is}, not {was}")),
                leaders.map(|leader| {
                    Some(leader.map_or_else(Redacted::default, Redacted::into_value))
                }),
            );
            self.changes.push(Change {
                kind: ChangeKind::Moved,
                before,
                after,
                note: Some(note),
                ..change
            });
        }
    }

    /// The lines that have a say in when a state runs.
    fn what_orders(&self, side: usize, step: &Step) -> Vec<Place> {
        let Some(chunk) = step.chunk() else { return vec![] };
        let order = chunk.argument("order").into_iter().flat_map(|order| [order.origin, order.pos]);
        let requisites = chunk.dependents().chain(chunk.requisites()).map(|edge| edge.place);
        order
            .chain(requisites)
            .chain([chunk.id().pos])
            .chain(self.mentions(side, chunk.file().render.file))
            .collect()
    }
}
