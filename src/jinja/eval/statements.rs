//! Runs statements.

use std::sync::atomic::Ordering::Relaxed;

use super::exploring::printable;
use super::expressions::is_written_out;
use super::objects::{Native, native};
use super::scope::Variable;
use super::{Evaluator, lookup};
use crate::base::{Place, Problem, Result, limits};
use crate::jinja::ast::{Action, Body, Expr, Name, Statement, Target};
use crate::jinja::outline::start_of;
use crate::value::{Kind, Marks, Run, Value, exception, secret};

/// How a body ended.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Flow {
    Onward,
    Break,
    Continue,
}

impl Evaluator<'_> {
    pub fn run(&mut self, body: &[Statement]) -> Result<Flow> {
        for statement in body {
            match self.execute(statement) {
                Ok(Flow::Onward) => {}
                Ok(flow) => return Ok(flow),
                Err(problem) => {
                    let problem = self.in_context(problem, statement.place);
                    self.survive(problem)?;
                    self.make_up_for(statement)?;
                }
            }
        }
        Ok(Flow::Onward)
    }

    /// Runs the body of a branch, and puts it on record.
    pub fn enter(&mut self, body: &[Statement]) -> Result<Flow> {
        self.branches.extend(start_of(body));
        self.run(body)
    }

    /// Adds to an error what is known only while its statement runs.
    pub fn in_context(&self, problem: Box<Problem>, place: Place) -> Box<Problem> {
        self.suggest_variable(self.met_under(problem.at(place), self.doubt.current))
    }

    fn execute(&mut self, Statement { place, action }: &Statement) -> Result<Flow> {
        self.step()?;
        match action {
            Action::Text(_) | Action::Print(_) if self.is_muted => {}
            Action::Text(text) => {
                self.out.push(text, Run { marks: self.marks_of_branch(), ..Run::literal(*place) })
            }
            Action::Print(expression) => {
                let mut value = self.evaluate(expression)?;
                self.locate(*place);
                if self.explorer.is_some() {
                    value = printable(expression, value);
                }
                self.print(&value, self.autoescape.applies_to(expression))?;
            }
            Action::Emit(expression) => {
                let value = self.evaluate(expression)?;
                if let Some(flow) = self.pending_flow.take() {
                    return Ok(flow);
                }
                if value.strictly_defined()?.as_str().is_none() && !value.is_unknown() {
                    return Err(exception(format!(
                        "this block must give text, but gives {}",
                        value.type_phrase()
                    )));
                }
                let value =
                    if self.explorer.is_some() { printable(expression, value) } else { value };
                self.out.push_value(&value, *place, self.marks_of_branch());
            }
            Action::Do(expression) if self.answers_probe(expression) => {}
            Action::Do(expression) => drop(self.evaluate(expression)?),
            Action::If(arms, otherwise) if self.explorer.is_some() => {
                return self.explore_if(arms, otherwise);
            }
            Action::If(arms, otherwise) => return self.branch(arms, otherwise),
            Action::For(each) => return self.start_loop(each),
            Action::Break => return Ok(Flow::Break),
            Action::Continue => return Ok(Flow::Continue),
            Action::Set(target, expression) => {
                // A namespace outlives the branch, and the macro that the branch may call.
                let is_shared = matches!(**target, Target::Attribute(..));
                let marks = if is_shared { self.doubt.current } else { self.marks_of_branch() };
                let value = match **target {
                    Target::Name(_) => self.evaluate_lazily(expression),
                    _ => self.evaluate(expression),
                };
                let value = value?.marked(marks);
                if let Some(flow) = self.pending_flow.take() {
                    return Ok(flow);
                }
                self.locate(*place);
                self.assign(target, kept_as(target, expression, value))?;
            }
            Action::Hide(name, is_mentioned_outside) => {
                self.place = *place;
                self.hide(name, is_mentioned_outside.load(Relaxed));
            }
            Action::With(assignments, body) => return self.with(assignments, body),
            Action::Autoescape(argument, body) => return self.with_autoescape(argument, body),
            Action::Include { template, with_context, ignore_missing } => {
                self.include(template, *with_context, *ignore_missing)?;
            }
            Action::Import { template, with_context, imported } => {
                self.import(template, *with_context, imported)?
            }
            Action::Extends(template) => self.extend(template)?,
            Action::Block(block) => {
                self.locate(*place);
                self.place_block(block)?;
            }
        }
        limits::check_text(self.out.len())?;
        Ok(Flow::Onward)
    }

    fn branch(&mut self, arms: &[(Expr, Body)], otherwise: &Body) -> Result<Flow> {
        // The first arm whose condition is in doubt: with the real answer, any from there on might
        // be taken.
        let (mut taken, mut first_uncertain, mut doubt) = (otherwise, arms.len(), Marks::empty());
        for (index, (condition, body)) in arms.iter().enumerate() {
            let (holds, marks) = self.doubting(doubt, |this| this.decide(condition))?;
            if !marks.is_empty() {
                (first_uncertain, doubt) = (first_uncertain.min(index), doubt | marks);
            }
            if holds {
                taken = body;
                break;
            }
        }
        if doubt.is_empty() {
            return self.enter(taken);
        }
        let flow = self.doubting(doubt, |this| this.enter(taken))?;
        let others = arms[first_uncertain..].iter().map(|(_, body)| body).chain([otherwise]);
        others.for_each(|body| self.doubt_effects(body, doubt, std::ptr::eq(body, taken)));
        Ok(flow)
    }

    fn with(&mut self, assignments: &[(Target, Expr)], body: &Body) -> Result<Flow> {
        let values = assignments
            .iter()
            .map(|(_, value)| self.evaluate(value))
            .collect::<Result<Vec<_>>>()?;
        self.in_scope(self.scopes.current, |this| {
            assignments
                .iter()
                .zip(values)
                .try_for_each(|((target, _), value)| this.assign(target, value))?;
            this.run(body)
        })
    }

    fn with_autoescape(&mut self, argument: &Expr, body: &Body) -> Result<Flow> {
        let (outer, is_on) =
            (self.autoescape, self.evaluate(argument)?.strictly_defined()?.is_true());
        self.autoescape = outer.within(argument, is_on);
        let flow = self.in_scope(self.scopes.current, |this| this.run(body));
        self.autoescape = outer;
        flow
    }

    /// See [`Action::Hide`].
    fn hide(&mut self, name: &Name, is_mentioned_outside: bool) {
        let is_given = !self.scopes.is_local(name) && !self.variable(name).is_undefined();
        if is_given && !is_mentioned_outside {
            let reason =
                format!("`{}` is set further down, which hides it from inner scopes", name.text);
            self.bind(name, self.missing_because(reason));
        }
    }

    pub fn assign(&mut self, target: &Target, value: Value) -> Result<()> {
        match target {
            Target::Name(name) => self.bind(name, value),
            Target::Attribute(owner, name) => {
                let Some(&Native::Namespace(handle)) = native(&self.variable(owner)) else {
                    let problem = exception(format!(
                        "`{}` is not a namespace, so `set` cannot change it",
                        owner.text
                    ));
                    let help = format!(
                        "for a mapping, use `{{% do {}.update({{'{}': …}}) %}}`",
                        owner.text, name.text
                    );
                    return Err(problem.with_help(help));
                };
                let frame = self.scopes.index(handle)?;
                self.scopes
                    .frame(frame)
                    .variables
                    .insert(name.clone(), Variable::new(value, self.place));
            }
            Target::Unpack(targets) if matches!(value.kind, Kind::Unknown(_)) => {
                for (index, target) in targets.iter().enumerate() {
                    self.assign(
                        target,
                        lookup::part_of_unknown(&value, format_args!("[{index}]")),
                    )?;
                }
            }
            Target::Unpack(targets) => {
                let items = self.items_of(&value)?;
                if items.len() != targets.len() {
                    let (wanted, found) = (targets.len(), items.len());
                    let message = format!(
                        "cannot unpack {} into {wanted} names: its length is {found}",
                        value.repr_for_message()
                    );
                    return Err(exception(message).resting_on(value.all_own_marks()));
                }
                targets
                    .iter()
                    .zip(items)
                    .try_for_each(|(target, item)| self.assign(target, item))?;
            }
        }
        Ok(())
    }
}

/// A literal that is set under the name of a credential is a secret, as it would be under such a
/// key.
fn kept_as(target: &Target, expression: &Expr, value: Value) -> Value {
    if let Target::Name(name) | Target::Attribute(_, name) = target
        && value.marks.contains(Marks::LITERAL)
        && secret::is_credential(&name.text.clone().into(), &value)
        && (value.is_str() || value.is_container() && is_written_out(expression))
    {
        return secret::under_key(&name.text.clone().into(), value);
    }
    value
}
