//! `for`. As in Python, items are taken one at a time: a loop sees what its body appends, and its
//! `if` sees what earlier turns have done.

use std::collections::VecDeque;
use std::sync::Arc;

use super::lazy::Cursor;
use super::objects::Native;
use super::recovery::stand_in;
use super::scope::{FrameId, Handle};
use super::statements::Flow;
use super::{Evaluator, noted};
use crate::base::{Place, Result};
use crate::jinja::ast::{Expr, For, Form, Name, Target};
use crate::jinja::steering::Outcome;
use crate::value::{Args, Marks, Sequence, Value, exception};

/// How far one run of a loop has come.
pub struct Progress {
    /// What its `loop` variable knows it by, which may outlast it.
    number: usize,
    each: Arc<For>,
    /// The frame around the loop.
    scope: FrameId,
    source: Cursor,
    /// Items that have passed the condition and are not yet due, with the doubt about that.
    ahead: VecDeque<(Value, Marks)>,
    turns: usize,
    previous: Option<Value>,
    current: Option<Value>,
    depth: usize,
    last_changed: Option<Value>,
    /// The doubt about which items there are.
    doubt: Marks,
}

impl Evaluator<'_> {
    pub fn start_loop(&mut self, each: &Arc<For>) -> Result<Flow> {
        let Some((owner, method, view)) = view_of(&each.items) else {
            let subject = self.evaluate_lazily(&each.items)?;
            return self.run_loop(each, subject, Sequence::Keys, 0);
        };
        let subject = self.evaluate(owner)?;
        self.locate(each.items.place);
        if subject.as_map().is_some() {
            return self.run_loop(each, subject, view, 0);
        }
        let subject =
            self.call_view(&subject, method).map_err(|problem| problem.at(each.items.place))?;
        self.run_loop(each, subject, Sequence::Keys, 0)
    }

    pub fn loop_over(&mut self, each: &Arc<For>, subject: Value) -> Result<Flow> {
        self.run_loop(each, subject, Sequence::Keys, 0)
    }

    /// `view` says what to take from a mapping.
    fn run_loop(
        &mut self,
        each: &Arc<For>,
        subject: Value,
        view: Sequence,
        depth: usize,
    ) -> Result<Flow> {
        self.locate(each.items.place);
        // A recursive call that was given a turn on an unknown would never end.
        let planned = if depth == 0 { self.plan_loop(each, &subject) } else { None };
        let doubt = subject.all_own_marks() & Marks::SOFT
            | if subject.is_unknown() || planned.is_some() {
                Marks::GUESSED
            } else {
                Marks::empty()
            };
        let source = if planned.is_some_and(|planned| planned.skips_turns) {
            Cursor::default()
        } else {
            self.cursor(subject, view).map_err(|problem| problem.at(each.items.place))?
        };
        let (index, scope) = (self.loops.len(), self.scopes.current);
        self.loops_started += 1;
        self.loops.push(Progress {
            number: self.loops_started,
            each: each.clone(),
            scope,
            source,
            ahead: VecDeque::new(),
            turns: 0,
            previous: None,
            current: None,
            depth,
            last_changed: None,
            doubt,
        });
        let (outer, outer_rest) =
            (self.doubt.current, std::mem::take(&mut self.doubt.rest_of_loop));
        let turn_all = |this: &mut Self| {
            let finished = this.turns(each, index)?;
            if this.loops[index].turns > 0 || !planned.is_some_and(|planned| planned.needs_turn) {
                return Ok(finished);
            }
            this.loops[index].ahead.push_back((stand_in(each.items.place), Marks::GUESSED));
            this.turns(each, index)
        };
        let has_items = planned.map(|planned| planned.has_items);
        let finished = self.along(has_items, |this| this.doubting(doubt, turn_all));
        let doubt =
            self.loops[index].doubt | std::mem::replace(&mut self.doubt.rest_of_loop, outer_rest);
        let has_run = self.loops[index].turns > 0;
        self.doubt.current = outer;
        self.loops.truncate(index);
        if !doubt.is_empty() {
            self.doubt_turns(&each.body, doubt, has_run);
            self.doubt_turns(&each.otherwise, doubt, true);
        }
        if finished? && !planned.is_some_and(|planned| planned.needs_else) {
            return Ok(Flow::Onward);
        }
        let otherwise = |this: &mut Self| this.in_scope(scope, |this| this.enter(&each.otherwise));
        self.along(has_items.map(Outcome::negated), |this| this.doubting(doubt, otherwise))
    }

    /// Says whether any turn reached the end of the body. If none did, Jinja runs the `else`.
    fn turns(&mut self, each: &For, index: usize) -> Result<bool> {
        let named_loop = each.uses_loop.then(|| {
            (
                Name::new("loop"),
                Value::from(Native::Loop(self.scopes.handle(self.loops[index].number))),
            )
        });
        let (mut finished, mut lost_sets) = (false, vec![]);
        while let Some((item, doubt)) = self.next_item(index)? {
            let progress = &mut self.loops[index];
            progress.turns += 1;
            progress.previous = progress.current.replace(item.clone());
            let turn = |this: &mut Self| {
                this.locate(each.items.place);
                this.assign_item(each, index, item)?;
                named_loop.iter().for_each(|(name, object)| this.bind(name, object.clone()));
                let flow = this.enter(&each.body)?;
                this.note_lost_sets(each, &mut lost_sets);
                Ok(flow)
            };
            let flow = self.doubting(doubt, |this| this.in_scope(this.scopes.current, turn));
            let item = &self.loops[index].current;
            match flow.map_err(|problem| {
                noted(problem, each.items.place, || at_item(&each.target, item.as_ref()))
            })? {
                Flow::Onward => finished = true,
                Flow::Continue => {}
                Flow::Break => break,
            }
        }
        for (name, place, value) in lost_sets {
            if let Some(outer) =
                self.scopes.find_own(name).filter(|outer| differ(&outer.value, &value))
            {
                outer.lost_set = outer.lost_set.or(place);
            }
        }
        Ok(finished)
    }

    fn assign_item(&mut self, each: &For, index: usize, item: Value) -> Result<()> {
        self.assign(&each.target, item).map_err(|problem| {
            if self.loops[index].source.takes_keys() {
                problem.with_help("a loop over a mapping sees only its keys: add `.items()`")
            } else {
                problem
            }
        })
    }

    /// Remembers the values that this turn has set and that nothing in it reads afterwards.
    fn note_lost_sets<'a>(&mut self, each: &'a For, lost: &mut Vec<(&'a Name, Place, Value)>) {
        let current = self.scopes.current;
        for (name, place) in &each.unread_sets {
            let set = self.scopes.frame(current).variables.get(name);
            if let Some(set) = set.filter(|set| set.set_at == *place && !set.value.marks.in_doubt())
            {
                lost.retain(|(_, earlier, _)| earlier != place);
                lost.push((name, *place, set.value.clone()));
            }
        }
    }

    fn next_item(&mut self, index: usize) -> Result<Option<(Value, Marks)>> {
        self.loops[index].ahead.pop_front().map_or_else(|| self.pull(index), |next| Ok(Some(next)))
    }

    /// Takes items from the source until one passes the loop's condition.
    fn pull(&mut self, index: usize) -> Result<Option<(Value, Marks)>> {
        let (each, scope) = (self.loops[index].each.clone(), self.loops[index].scope);
        loop {
            self.step()?;
            self.locate(each.items.place);
            let mut source = std::mem::take(&mut self.loops[index].source);
            let (item, so_far) = (self.take(&mut source), source.doubt_so_far());
            self.loops[index].source = source;
            self.loops[index].doubt |= so_far;
            let Some(item) = item.map_err(|problem| problem.at(each.items.place))? else {
                return Ok(None);
            };
            let Some(condition) = &each.condition else { return Ok(Some((item, so_far))) };
            let decided = self.in_scope(scope, |this| {
                this.assign_item(&each, index, item.clone())?;
                this.decide(condition).map_err(|problem| this.suggest_variable(problem))
            });
            let (holds, doubt) = decided.map_err(|problem| {
                noted(problem, each.items.place, || at_item(&each.target, Some(&item)))
            })?;
            self.loops[index].doubt |= doubt;
            if holds {
                return Ok(Some((item, doubt | so_far)));
            }
        }
    }

    /// Makes sure that `count` items are waiting, if there are that many.
    fn look_ahead(&mut self, index: usize, count: usize) -> Result<usize> {
        let place = self.place;
        while self.loops[index].ahead.len() < count
            && let Some(next) = self.pull(index)?
        {
            self.loops[index].ahead.push_back(next);
        }
        self.locate(place);
        Ok(self.loops[index].ahead.len())
    }

    /// The index of the loop that a `loop` variable stands for.
    fn running(&self, handle: Handle) -> Result<usize> {
        let number = self.scopes.index(handle)?;
        let index = self.loops.iter().rposition(|progress| progress.number == number);
        index.ok_or_else(|| exception("saltscope cannot use the `loop` of a loop that is over"))
    }

    pub fn loop_attribute(&mut self, handle: Handle, name: &str) -> Result<Option<Value>> {
        let index = self.running(handle)?;
        let Progress { turns, depth, .. } = self.loops[index];
        let value: Option<Value> = match name {
            "index" => Some(turns.into()),
            "index0" => Some(turns.saturating_sub(1).into()),
            "first" => Some((turns == 1).into()),
            "depth" => Some((depth + 1).into()),
            "depth0" => Some(depth.into()),
            "last" => Some((self.look_ahead(index, 1)? == 0).into()),
            "length" => Some((turns + self.look_ahead(index, usize::MAX)?).into()),
            "revindex" => Some((self.look_ahead(index, usize::MAX)? + 1).into()),
            "revindex0" => Some(self.look_ahead(index, usize::MAX)?.into()),
            "previtem" => self.loops[index].previous.clone(),
            "nextitem" => {
                self.look_ahead(index, 1)?;
                self.loops[index].ahead.front().map(|(item, _)| item.clone())
            }
            _ => None,
        };
        Ok(value.map(|value| value.marked(self.loops[index].doubt)))
    }

    /// `loop.cycle(…)` and `loop.changed(…)`.
    pub fn loop_method(&mut self, handle: Handle, name: &str, args: Args) -> Result<Value> {
        let index = self.running(handle)?;
        let progress = &mut self.loops[index];
        if name == "cycle" {
            let at = progress.turns.saturating_sub(1).checked_rem(args.positional.len());
            return at
                .map(|at| args.positional[at].clone())
                .ok_or_else(|| exception("`loop.cycle` needs some values"));
        }
        let now = Value::tuple(args.positional);
        let changed = progress.last_changed.replace(now.clone()).is_none_or(|before| before != now);
        Ok(now
            .first_unknown()
            .unwrap_or_else(|| Value::from(changed).marked(now.deep_marks() & Marks::SOFT)))
    }

    /// `loop(items)`.
    pub fn recurse(&mut self, handle: Handle, args: Args) -> Result<Value> {
        let ([items], []) = args.bind("loop", ["iterable"], [])?;
        let index = self.running(handle)?;
        let progress = &mut self.loops[index];
        let (each, scope, depth) = (progress.each.clone(), progress.scope, progress.depth + 1);
        if !each.recursive {
            return Err(exception("only a loop that is marked `recursive` can be called"));
        }
        let run = |this: &mut Self| {
            this.capture(|this| {
                this.in_frame(scope, |this| this.run_loop(&each, items, Sequence::Keys, depth))
            })
        };
        Ok(self.nested(|| "the loop is called again here".into(), run)?.0)
    }
}

/// Takes `owner.items()` and its kin apart, so that the loop can follow the mapping as it changes.
pub fn view_of(items: &Expr) -> Option<(&Expr, &str, Sequence)> {
    let Form::Call(call) = &items.form else { return None };
    let Form::Attribute(owner, method) = &call.callee.form else { return None };
    let views =
        [("items", Sequence::Items), ("keys", Sequence::Keys), ("values", Sequence::Values)];
    let (_, view) = views.into_iter().find(|(name, _)| name == method)?;
    (call.args.is_empty() && call.function.is_none()).then_some((owner, method, view))
}

fn differ(outer: &Value, set: &Value) -> bool {
    !outer.is_undefined() && !set.is_undefined() && outer != set
}

fn at_item(target: &Target, item: Option<&Value>) -> String {
    let first_part = item.and_then(Value::as_sequence).and_then(|parts| parts.get(0));
    match (target, item) {
        (Target::Name(name), Some(item)) => {
            format!("in this loop, when `{}` is {}", name.text, item.repr_for_message())
        }
        (Target::Unpack(parts), _) if !parts.is_empty() && first_part.is_some() => {
            at_item(&parts[0], first_part.as_ref())
        }
        _ => format!(
            "in this loop, at the item {}",
            item.map(Value::repr_for_message).unwrap_or_default()
        ),
    }
}
