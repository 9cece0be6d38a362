//! Evaluates expressions.

use std::cmp::Ordering;

use super::Evaluator;
use super::objects::{Closure, Native, explain_method, is_foreign, native};
use super::output::Autoescape;
use super::uncertainty::Truth;
use crate::base::{Result, budget};
use crate::jinja::ast::{Comparison, Expr, Form};
use crate::jinja::derived_marks::kept_under;
use crate::jinja::{Foreign, operators};
use crate::value::{
    Entries, Kind, List, Map, Mapping, Marks, Sequence, Undefined, Value, exception, secret,
};

impl Evaluator<'_> {
    pub fn evaluate(&mut self, expression: &Expr) -> Result<Value> {
        budget::descend();
        let value = match self.compute(expression) {
            Ok(value) if !self.unfinished.is_empty() => self.settle(value),
            value => value,
        };
        value.map_err(|problem| problem.at(expression.place))
    }

    pub fn compute(&mut self, Expr { place, form }: &Expr) -> Result<Value> {
        let literal = |value: Value| value.at(*place).marked(Marks::LITERAL);
        match form {
            Form::Constant(value) => Ok(value.clone()),
            Form::Variable(name) => {
                self.place = *place;
                Ok(self.variable(name))
            }
            Form::List(items) => self.sequence(Sequence::List, items).map(literal),
            Form::Tuple(items) => self.sequence(Sequence::Tuple, items).map(literal),
            Form::Dict(entries) => self.dict(entries).map(literal),
            Form::Attribute(owner, name) => {
                let owner = self.evaluate(owner)?;
                self.locate(*place);
                self.get_attribute(&owner, name)
            }
            Form::Item(parts) => {
                let (owner, key) = (self.evaluate(&parts[0])?, self.evaluate(&parts[1])?);
                self.locate(*place);
                self.get_item(&owner, &key)
            }
            Form::Slice(slice) => {
                let (owner, mut bounds) = (self.evaluate(&slice.0)?, [None, None, None]);
                for (bound, expression) in bounds.iter_mut().zip(&slice.1) {
                    *bound = expression
                        .as_ref()
                        .map(|expression| self.evaluate(expression))
                        .transpose()?;
                }
                self.locate(*place);
                blaming(operators::slice(&owner, bounds), [&owner])
            }
            Form::Not(operand) => {
                let value = self.evaluate(operand)?;
                self.locate(*place);
                Ok(match self.truth(&value)? {
                    Truth::Known(holds, marks) => {
                        literal((!holds).into()).marked(marks).derived_from(&value)
                    }
                    Truth::Unknown(unknown) => Value::from(unknown).derived_from(&value),
                })
            }
            Form::Negative(operand) => operators::negate(&self.evaluate(operand)?),
            Form::Positive(operand) => {
                operators::negate(&operators::negate(&self.evaluate(operand)?)?)
            }
            Form::And(sides) => self.either(false, sides),
            Form::Or(sides) => self.either(true, sides),
            Form::Arithmetic(operator, sides) => {
                let (left, right) = (self.evaluate(&sides[0])?, self.evaluate(&sides[1])?);
                self.locate(*place);
                blaming(operators::arithmetic(*operator, &left, &right), [&left, &right])
            }
            Form::Concat(sides) => {
                let (left, right) = (self.evaluate(&sides[0])?, self.evaluate(&sides[1])?);
                self.locate(*place);
                if self.autoescape == Autoescape::On
                    && (left.marks | right.marks).contains(Marks::MARKUP)
                {
                    return Ok(operators::concat(&self.escaped(left)?, &self.escaped(right)?)?
                        .marked(Marks::MARKUP));
                }
                operators::concat(as_text(&left), as_text(&right))
            }
            Form::Compare(first, rest) => self.chain(first, rest),
            Form::Choice(choice) => self.choose(&choice.0, &choice.1, choice.2.as_ref()),
            Form::Call(call) => self.evaluate_call(call, *place),
            Form::Filter(filter) => self.evaluate_filter(filter, *place),
            Form::Test(test) => self.evaluate_test(test, *place),
            Form::Capture(body) => self.buffer(body),
            Form::Scoped(inner) => self.in_scope(self.scopes.current, |this| this.evaluate(inner)),
            Form::Suspended => Ok(self.suspended(*place)),
            Form::Macro(definition) => {
                let (definition, scope) =
                    (definition.clone(), self.scopes.keep(self.scopes.current));
                Ok(literal(
                    Native::Macro(Closure { definition, scope, autoescape: self.autoescape })
                        .into(),
                ))
            }
        }
    }

    /// An item of a literal. Only data from elsewhere can make the literal nest deeper than it is
    /// written.
    fn element(&mut self, expression: &Expr) -> Result<Value> {
        let value = self.evaluate(expression)?;
        if value.is_container()
            && !matches!(expression.form, Form::List(_) | Form::Tuple(_) | Form::Dict(_))
        {
            value.check_size()?;
        }
        Ok(value)
    }

    fn sequence(&mut self, flavour: Sequence, items: &[Expr]) -> Result<Value> {
        let mut values = Vec::with_capacity(items.len());
        for item in items {
            values.push(self.element(item)?);
        }
        Ok(List::new(flavour, values).into())
    }

    fn dict(&mut self, written: &[(Expr, Expr)]) -> Result<Value> {
        let mut entries = Entries::with_capacity(written.len());
        for (key_expression, expression) in written {
            let (key, value) = (self.element(key_expression)?, self.element(expression)?);
            key.hashable().map_err(|problem| problem.at(key_expression.place))?;
            let value = if is_written_out(expression) {
                secret::under_key(&key, value)
            } else {
                kept_under(&key, value)
            };
            entries.insert(key, value);
        }
        Ok(Map::new(Mapping::Plain, entries).into())
    }

    /// `and` and `or`, which give the left side if its truth is `decisive`.
    fn either(&mut self, decisive: bool, [left, right]: &[Expr; 2]) -> Result<Value> {
        let value = self.evaluate(left)?;
        self.locate(left.place);
        match self.truth(&value)? {
            Truth::Known(holds, marks) if holds == decisive => {
                self.doubt_expression(right, marks);
                Ok(value.marked(marks))
            }
            Truth::Known(_, marks) => {
                Ok(self.doubting(marks, |this| this.evaluate(right))?.marked(marks))
            }
            Truth::Unknown(unknown) => {
                self.doubt_expression(right, Marks::GUESSED);
                Ok(Value::from(unknown).derived_from(&value))
            }
        }
    }

    fn choose(&mut self, condition: &Expr, then: &Expr, otherwise: Option<&Expr>) -> Result<Value> {
        let (holds, marks) = self.decide(condition)?;
        let (taken, skipped) =
            if holds { (Some(then), otherwise) } else { (otherwise, Some(then)) };
        if let Some(skipped) = skipped {
            self.doubt_expression(skipped, marks);
            self.try_skipped(skipped)?;
        }
        let value = match taken {
            Some(taken) => self.doubting(marks, |this| this.evaluate(taken))?,
            // This one prints as nothing, whatever `allow_undefined` says.
            None => {
                let reason = Some("this `if` is false and has no `else`".into());
                Undefined {
                    name: Value::NONE,
                    owner: None,
                    reason,
                    strict: false,
                    place: self.place,
                }
                .into()
            }
        };
        Ok(value.marked(marks))
    }

    fn chain(&mut self, first: &Expr, rest: &[(Comparison, Expr)]) -> Result<Value> {
        let (mut left, mut result) = (self.evaluate(first)?, Value::from(true));
        for (comparison, written) in rest {
            let right = self.evaluate(written)?;
            self.locate(first.place);
            if rest.len() == 1 {
                self.check_types(
                    *comparison,
                    [&left, &right],
                    [first, written].map(is_written_out),
                );
            }
            let answer = blaming(self.compare(*comparison, &left, &right), [&left, &right])?;
            result = answer.derived_from(&left).derived_from(&right).derived_from(&result);
            if !result.is_true() {
                break;
            }
            left = right;
        }
        Ok(result)
    }

    fn compare(&mut self, comparison: Comparison, left: &Value, right: &Value) -> Result<Value> {
        // Each with the way to say it from the other side.
        let (symbol, reflected, accepts): (_, _, fn(Ordering) -> bool) = match comparison {
            Comparison::In => return self.contains(right, left),
            Comparison::NotIn => {
                let found = self.contains(right, left)?;
                return Ok(if found.is_unknown() {
                    found
                } else {
                    Value { kind: Kind::Bool(!found.is_true()), ..found }
                });
            }
            Comparison::Equal => ("==", "==", Ordering::is_eq),
            Comparison::NotEqual => ("!=", "!=", Ordering::is_ne),
            Comparison::Less => ("<", ">", Ordering::is_lt),
            Comparison::AtMost => ("<=", ">=", Ordering::is_le),
            Comparison::Greater => (">", "<", Ordering::is_gt),
            Comparison::AtLeast => (">=", "<=", Ordering::is_ge),
        };
        let (left, right) = (left.strictly_defined()?, right.strictly_defined()?);
        let is_equality = symbol == reflected;
        // A mapping is not null, whatever it holds. Not looking inside keeps the record of reads
        // narrow.
        let is_plain =
            |value: &Value| !value.is_container() && !value.is_unknown() && !is_foreign(value);
        if is_equality
            && (left.is_container() && is_plain(right) || right.is_container() && is_plain(left))
        {
            return Ok((comparison == Comparison::NotEqual).into());
        }
        if let Some(unknown) = left.first_unknown().or_else(|| right.first_unknown()) {
            return Ok(unknown);
        }
        let holds = match comparison {
            _ if is_foreign(left) => {
                return self.host.foreign(left, Foreign::Compare(symbol, right), self.place);
            }
            _ if is_foreign(right) => {
                return self.host.foreign(right, Foreign::Compare(reflected, left), self.place);
            }
            _ if is_equality => (left == right) == (comparison == Comparison::Equal),
            _ => left.compare(right)?.is_some_and(accepts),
        };
        Ok(Value::from(holds).marked((left.deep_marks() | right.deep_marks()) & Marks::SOFT))
    }

    fn contains(&mut self, container: &Value, item: &Value) -> Result<Value> {
        match native(container) {
            Some(Native::Salt) => match (item.first_unknown(), item.strictly_defined()?.as_str()) {
                (Some(unknown), _) => Ok(unknown),
                (None, Some(function)) if function.contains('.') => {
                    self.log.use_as_name(item);
                    self.host.has_function(function, self.place)
                }
                (None, _) => Ok(false.into()),
            },
            Some(_) => Err(exception(format!("`in` cannot look into a {}", container.type_name()))),
            None if is_foreign(container) => {
                self.host.foreign(container, Foreign::Contains(item), self.place)
            }
            None => operators::contains(container, item),
        }
    }
}

/// Whether it is made of literals alone, so that nothing else can hold a part of its value.
pub fn is_written_out(expression: &Expr) -> bool {
    match &expression.form {
        Form::Constant(_) => true,
        Form::List(items) | Form::Tuple(items) => items.iter().all(is_written_out),
        Form::Dict(entries) => entries.iter().all(|(_, value)| is_written_out(value)),
        _ => false,
    }
}

/// A module stands for its text.
pub fn as_text(value: &Value) -> &Value {
    if let Some(Native::Module { text, .. }) = native(value) { text } else { value }
}

/// If an operation failed: explains an operand that is a method, and makes the problem a note if
/// one is in doubt.
pub fn blaming<'a, T>(
    result: Result<T>,
    operands: impl IntoIterator<Item = &'a Value>,
) -> Result<T> {
    result.map_err(|problem| {
        let blame = |problem, operand: &Value| {
            explain_method(problem, operand).resting_on(operand.all_own_marks())
        };
        operands.into_iter().fold(problem, blame)
    })
}
