//! Conditions on what is unknown, guessed or assumed. One branch is taken, and all that any of them emits, sets or
//! writes to is marked, so that no guess passes for a fact.

use super::Evaluator;
use super::objects::{Native, is_foreign, native};
use crate::jinja::ast::{Action, Argument, Expr, Form, Imported, Macro, Name, Passing, Statement, Target};
use crate::jinja::{Foreign, Guess, filters, methods};
use crate::source::{Place, Result, budget};
use crate::value::{Kind, Marks, Unknown, Value};

#[derive(Default)]
pub struct Doubt {
    /// What the branches being run rest on.
    pub current: Marks,
    /// What the rest of the innermost loop rests on, because of a `break` or `continue` in doubt.
    pub rest_of_loop: Marks,
    /// What the absence of some text from the current output rests on.
    pub omitted: Marks,
    /// Counts repeats too.
    pub guesses_made: u64,
}

pub enum Truth {
    Known(bool, Marks),
    Unknown(Unknown),
}

/// One walk over a body that may or may not have run.
#[derive(Clone, Copy)]
struct Walk {
    marks: Marks,
    has_run: bool,
    /// Whether a `set` here changes the variables that are in sight now.
    same_scope: bool,
    same_loop: bool,
}

impl Evaluator<'_> {
    pub fn doubting<T>(&mut self, marks: Marks, run: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let outer = self.doubt.current;
        self.doubt.current |= marks;
        let result = run(self);
        self.doubt.current = outer | self.doubt.rest_of_loop;
        result.map_err(|problem| problem.doubted(!marks.is_empty()))
    }

    pub fn guess(&mut self, place: Place, unknown: Unknown) {
        // A loop can ask about a new unknown on each turn; the first few say enough.
        const MOST_AT_ONE_PLACE: usize = 20;
        self.doubt.guesses_made += 1;
        let (guess, earlier) = (Guess { place, unknown }, &self.guesses);
        if !earlier.contains(&guess) && earlier.iter().filter(|guess| guess.place == place).count() < MOST_AT_ONE_PLACE
        {
            self.guesses.push(guess);
        }
    }

    /// Whether a condition holds, and the doubt about that. One on an unknown does not.
    pub fn decide(&mut self, condition: &Expr) -> Result<(bool, Marks)> {
        Ok(match self.condition(condition)? {
            Truth::Known(holds, marks) => (holds, marks),
            Truth::Unknown(unknown) => {
                self.guess(condition.place, unknown);
                (false, Marks::GUESSED)
            }
        })
    }

    /// Logic with three values: `unknown or true` holds, whatever the unknown is.
    fn condition(&mut self, condition: &Expr) -> Result<Truth> {
        let (decisive, [left, right]) = match &condition.form {
            Form::And(sides) => (false, &**sides),
            Form::Or(sides) => (true, &**sides),
            Form::Not(operand) => {
                return Ok(match self.condition(operand)? {
                    Truth::Known(holds, marks) => Truth::Known(!holds, marks),
                    unknown => unknown,
                });
            }
            _ => {
                let value = self.evaluate(condition)?;
                self.locate(condition.place);
                return self.truth(&value).map_err(|problem| problem.at(condition.place));
            }
        };
        Ok(match self.condition(left)? {
            Truth::Known(holds, marks) if holds == decisive => {
                self.doubt_expression(right, marks);
                Truth::Known(holds, marks)
            }
            Truth::Known(_, doubt) => match self.doubting(doubt, |this| this.condition(right))? {
                Truth::Known(holds, marks) if holds == decisive => Truth::Known(holds, marks),
                Truth::Known(holds, marks) => Truth::Known(holds, marks | doubt),
                unknown => unknown,
            },
            // The left side often guards the right, so an error there says nothing.
            unknown => match self.doubting(Marks::GUESSED, |this| this.condition(right)) {
                Ok(Truth::Known(holds, marks)) if holds == decisive => Truth::Known(holds, marks),
                Err(problem) if problem.code == "limit-exceeded" => return Err(problem),
                _ => unknown,
            },
        })
    }

    pub fn truth(&mut self, value: &Value) -> Result<Truth> {
        let marks = value.strictly_defined()?.all_own_marks() & Marks::SOFT;
        let answer = match (&value.kind, native(value)) {
            (Kind::Unknown(unknown), _) => return Ok(Truth::Unknown(*unknown)),
            (Kind::Str(text), _) if value.is_unknown() => {
                return Ok(Unknown::from_token(text).map_or(Truth::Known(true, marks), Truth::Unknown));
            }
            (_, Some(Native::SaltFunction(name))) => self.world.has_function(name, self.place)?,
            _ if is_foreign(value) => self.world.foreign(value, Foreign::Truth, self.place)?,
            _ => return Ok(Truth::Known(value.is_true(), marks)),
        };
        Ok(match answer.kind {
            Kind::Unknown(unknown) => Truth::Unknown(unknown),
            _ => Truth::Known(answer.is_true(), marks | answer.marks & Marks::SOFT),
        })
    }

    /// Marks what a branch sets or writes to, whether or not it was the one taken.
    pub fn doubt_effects(&mut self, body: &[Statement], marks: Marks, has_run: bool) {
        self.walk_body(body, Walk { marks, has_run, same_scope: true, same_loop: true }, &mut vec![]);
    }

    /// The same for the body of a loop that might have had other turns.
    pub fn doubt_turns(&mut self, body: &[Statement], marks: Marks, has_run: bool) {
        self.walk_body(body, Walk { marks, has_run, same_scope: false, same_loop: false }, &mut vec![]);
    }

    /// The same for an expression that was skipped.
    pub fn doubt_expression(&mut self, expression: &Expr, marks: Marks) {
        if !marks.is_empty() {
            self.walk(expression, Walk { marks, has_run: false, same_scope: false, same_loop: false }, &mut vec![]);
        }
    }

    fn walk_body(&mut self, body: &[Statement], walk: Walk, seen: &mut Vec<*const Macro>) {
        let inner = Walk { same_scope: false, ..walk };
        for Statement { action, .. } in body {
            self.steps += 1;
            let emits = match action {
                Action::Text(text) => !text.trim().is_empty(),
                _ => matches!(action, Action::Print(_) | Action::Emit(_) | Action::Include { .. } | Action::Block(_)),
            };
            if emits && !walk.has_run {
                self.doubt.omitted |= walk.marks;
            }
            match action {
                Action::Print(expression) | Action::Emit(expression) => self.walk(expression, walk, seen),
                Action::Do(expression) => {
                    // Called only for its effect, as `defaults.merge` is: it must write to what it is given first.
                    match &expression.form {
                        Form::Filter(filter) => self.mark_written(&filter.input, walk.marks),
                        Form::Call(call)
                            if call.function.as_ref().is_some_and(|(_, name)| !name.starts_with("log.")) =>
                        {
                            call.args.iter().take(1).for_each(|first| self.mark_written(&first.value, walk.marks));
                        }
                        _ => {}
                    }
                    self.walk(expression, walk, seen);
                }
                Action::Set(target, expression) => {
                    self.walk(expression, walk, seen);
                    self.mark_target(target, walk);
                }
                Action::If(arms, otherwise) => {
                    for (condition, body) in arms {
                        self.walk(condition, walk, seen);
                        self.walk_body(body, walk, seen);
                    }
                    self.walk_body(otherwise, walk, seen);
                }
                Action::For(each) => {
                    self.walk_body(&each.body, Walk { same_loop: false, ..inner }, seen);
                    self.walk_body(&each.otherwise, inner, seen);
                }
                Action::With(_, body) | Action::Autoescape(_, body) => self.walk_body(body, inner, seen),
                Action::Break | Action::Continue if walk.same_loop => {
                    self.doubt.rest_of_loop |= walk.marks;
                    self.doubt.current |= walk.marks;
                }
                Action::Import { imported, .. } if walk.same_scope => match imported {
                    Imported::Module(name) | Imported::Data(name, _) => self.mark_variable(name, walk.marks),
                    Imported::Names(names) => names.iter().for_each(|(.., name)| self.mark_variable(name, walk.marks)),
                },
                _ => {}
            }
        }
    }

    fn walk(&mut self, expression: &Expr, walk: Walk, seen: &mut Vec<*const Macro>) {
        budget::descend();
        if let Form::Call(call) = &expression.form {
            match &call.callee.form {
                _ if call.function.is_some() => {}
                Form::Attribute(receiver, name) if methods::mutates(name) => self.mark_written(receiver, walk.marks),
                _ if walk.has_run => {}
                _ => self.walk_macro(&call.callee, &call.args, walk, seen),
            }
        }
        if let Form::Filter(filter) = &expression.form
            && filters::mutates(&filter.name)
        {
            self.mark_written(&filter.input, walk.marks);
        }
        expression.each_part(&mut |part| self.walk(part, walk, seen));
    }

    /// Follows a call that was not made into its macro, with the arguments that can be had without running anything.
    fn walk_macro(&mut self, callee: &Expr, args: &[Argument], walk: Walk, seen: &mut Vec<*const Macro>) {
        let Some(callee) = self.peek(callee) else { return };
        let Some(Native::Macro(closure)) = native(&callee) else { return };
        let Ok(scope) = self.scopes.index(closure.scope) else { return };
        if seen.contains(&&raw const *closure.definition) {
            return;
        }
        seen.push(&raw const *closure.definition);
        let values: Vec<_> = args.iter().map(|argument| self.peek(&argument.value)).collect();
        let omitted = self.doubt.omitted;
        self.in_scope(scope, |this| {
            for (index, (name, _)) in closure.definition.parameters.iter().enumerate() {
                let fits = |(at, argument): (usize, &Argument)| match &argument.passing {
                    Passing::ByName(given) => *given == name.text,
                    _ => at == index,
                };
                let value = args.iter().enumerate().position(fits).and_then(|at| values[at].clone());
                this.bind(name, value.unwrap_or_default());
            }
            this.walk_body(&closure.definition.body, Walk { same_scope: false, same_loop: false, ..walk }, seen);
        });
        self.doubt.omitted = omitted;
    }

    fn mark_target(&mut self, target: &Target, walk: Walk) {
        match target {
            Target::Name(name) if walk.same_scope => self.mark_variable(name, walk.marks),
            Target::Name(_) => {}
            Target::Unpack(targets) => targets.iter().for_each(|target| self.mark_target(target, walk)),
            Target::Attribute(owner, name) => {
                if let Some(&Native::Namespace(handle)) = native(&self.quietly(owner))
                    && let Ok(frame) = self.scopes.index(handle)
                {
                    self.in_frame(frame, |this| match this.scopes.find(name) {
                        Some(variable) => variable.value.marks |= walk.marks,
                        None => this.bind(name, this.missing(Value::from(name.text.clone()).marked(walk.marks), None)),
                    });
                }
            }
        }
    }

    fn mark_variable(&mut self, name: &Name, marks: Marks) {
        let current = self.scopes.current;
        match self.scopes.frame(current).variables.get_mut(name) {
            Some(variable) => variable.value.marks |= marks,
            None => {
                let value = self.quietly(name);
                self.bind(name, value.marked(marks));
            }
        }
    }

    /// Marks the list or mapping that `written` names, or else the nearest one around it.
    fn mark_written(&mut self, written: &Expr, marks: Marks) {
        match (self.peek(written).filter(Value::is_container), &written.form) {
            (Some(container), _) => container.mark_shared(marks),
            (None, Form::Attribute(owner, _)) => self.mark_written(owner, marks),
            (None, Form::Item(parts)) => self.mark_written(&parts[0], marks),
            (None, Form::Call(call)) => self.mark_written(&call.callee, marks),
            (None, _) => {}
        }
    }

    /// The value of a plain path such as `a.b[c]`, which can be had without running anything.
    fn peek(&mut self, path: &Expr) -> Option<Value> {
        match &path.form {
            Form::Constant(value) => Some(value.clone()),
            Form::Variable(name) => Some(self.quietly(name)),
            Form::Attribute(owner, name) => {
                let owner = self.peek(owner).filter(|owner| !is_foreign(owner))?;
                self.locate(path.place);
                self.get_attribute(&owner, name).ok()
            }
            Form::Item(parts) => {
                let (owner, key) = (self.peek(&parts[0]).filter(Value::is_container)?, self.peek(&parts[1])?);
                self.locate(path.place);
                self.get_item(&owner, &key).ok()
            }
            _ => None,
        }
    }

    /// A variable's value, for a look that the template did not take.
    fn quietly(&mut self, name: &Name) -> Value {
        self.scopes.find(name).map(|variable| variable.value.clone()).unwrap_or_else(|| self.variable(name))
    }
}
