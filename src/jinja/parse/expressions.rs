//! Lowers minijinja's expressions to ours. Each is placed at the word that an error about it should
//! point to.

use minijinja::machinery::Span;
use minijinja::machinery::ast::{self as parsed, BinOpKind, CompareOpKind};
use minijinja::value::ValueKind;
use num_bigint::BigInt;
use smol_str::format_smolstr;

use super::lowering::Lowering;
use super::rewrite::{CALL, DISGUISE};
use super::{Required, secret_fallbacks, strings, syntax_error};
use crate::base::{Place, Result};
use crate::jinja::ast::{Applied, Argument, Call, Comparison, Expr, Form, Name, Passing};
use crate::jinja::operators::Arithmetic;
use crate::jinja::{Settings, filters, is_tests};
use crate::value::{Marks, Value, secret, unknown};

pub fn undisguised(name: &str) -> &str {
    name.strip_prefix(DISGUISE).unwrap_or(name)
}

impl Lowering<'_> {
    pub fn expression(&mut self, expression: &parsed::Expr) -> Result<Expr> {
        let mut lowered = self.deeper(expression.span(), |this| this.lower(expression))?;
        secret_fallbacks::mark_secret(&mut lowered.form);
        Ok(lowered)
    }

    pub fn optional(&mut self, expression: &Option<parsed::Expr>) -> Result<Option<Expr>> {
        expression.as_ref().map(|expression| self.expression(expression)).transpose()
    }

    pub fn arguments(&mut self, arguments: &[parsed::CallArg]) -> Result<Box<[Argument]>> {
        let lower = |argument: &parsed::CallArg| {
            let (passing, value) = match argument {
                parsed::CallArg::Pos(value) => (Passing::ByPosition, value),
                parsed::CallArg::Kwarg(name, value) => {
                    (Passing::ByName(undisguised(name).into()), value)
                }
                parsed::CallArg::PosSplat(value) => (Passing::Items, value),
                parsed::CallArg::KwargSplat(value) => (Passing::Entries, value),
            };
            let value = self.expression(value)?;
            Ok(Argument { passing, value })
        };
        let lowered = arguments.iter().map(lower).collect::<Result<Box<[_]>>>()?;
        let mut names = rustc_hash::FxHashSet::default();
        for Argument { passing, value } in &lowered {
            if let Passing::ByName(name) = passing
                && !names.insert(name)
            {
                return Err(syntax_error(
                    format!("the argument `{name}` is given twice"),
                    value.place,
                ));
            }
        }
        Ok(lowered)
    }

    pub fn call(&mut self, callee: &parsed::Expr, args: Box<[Argument]>) -> Result<Expr> {
        let callee = self.expression(callee)?;
        let named = match &callee.form {
            Form::Item(parts) => match &parts[1].form {
                Form::Constant(key) => {
                    key.as_str().filter(|key| key.contains('.')).map(|key| (&parts[0], key.into()))
                }
                _ => None,
            },
            Form::Attribute(owner, function) => match &owner.form {
                Form::Attribute(root, module) => {
                    Some((&**root, format_smolstr!("{module}.{function}")))
                }
                _ => None,
            },
            _ => None,
        };
        let (place, function) = match named {
            Some((Expr { place, form: Form::Variable(root) }, function)) if root.text == "salt" => {
                (*place, Some((root.clone(), function)))
            }
            _ => (callee.place, None),
        };
        Ok(Expr { place, form: Form::Call(Box::new(Call { callee, args, function })) })
    }

    pub fn filter(
        &mut self,
        name: &str,
        input: Expr,
        args: Box<[Argument]>,
        place: Place,
    ) -> Result<Expr> {
        let found = filters::filter(name, &Settings::default());
        if found.is_none() && !self.is_conditional {
            self.required.push(Required { is_test: false, name: name.into(), place });
        }
        Ok(Expr {
            place,
            form: Form::Filter(Box::new(Applied { name: name.into(), found, input, args })),
        })
    }

    fn lower(&mut self, expression: &parsed::Expr) -> Result<Expr> {
        use parsed::Expr as Parsed;
        let span = expression.span();
        // What falls through is placed at its start.
        let form = match expression {
            Parsed::Const(constant) => Form::Constant(self.constant(constant)?),
            Parsed::Var(variable) => {
                let name = Name::new(undisguised(variable.id));
                self.names.read(&name);
                Form::Variable(name)
            }
            Parsed::List(list) => Form::List(self.each(&list.items)?),
            Parsed::Tuple(tuple) => Form::Tuple(self.each(&tuple.items)?),
            Parsed::Map(map) => {
                let lower = |(key, value)| Ok((self.expression(key)?, self.expression(value)?));
                Form::Dict(map.keys.iter().zip(&map.values).map(lower).collect::<Result<_>>()?)
            }
            Parsed::Test(test) => self.test(test, span)?,
            Parsed::GetAttr(dotted) => return self.attribute(dotted, span),
            Parsed::GetItem(item) => return self.item(item),
            Parsed::Slice(slice) => return self.slice(slice),
            Parsed::UnaryOp(unary) => return self.unary(unary, span),
            Parsed::BinOp(binary) => return self.binary(binary),
            Parsed::Compare(chain) => return self.comparisons(chain),
            Parsed::IfExpr(choice) => return self.conditionally(true, |this| this.choice(choice)),
            Parsed::Call(call) => {
                return self.arguments(&call.args).and_then(|args| self.call(&call.expr, args));
            }
            Parsed::Filter(filter) => return self.piped(filter, span),
        };
        Ok(Expr { place: self.place(span.start_offset), form })
    }

    fn test(&mut self, test: &parsed::Test, span: Span) -> Result<Form> {
        let (input, name) = (self.expression(&test.expr)?, undisguised(test.name));
        let found = is_tests::test(name);
        if found.is_none() && !self.is_conditional {
            self.required.push(Required {
                is_test: true,
                name: name.into(),
                place: self.place(span.start_offset),
            });
        }
        Ok(Form::Test(Box::new(Applied {
            name: name.into(),
            found,
            input,
            args: self.arguments(&test.args)?,
        })))
    }

    fn attribute(&mut self, dotted: &parsed::GetAttr, span: Span) -> Result<Expr> {
        let form =
            Form::Attribute(self.expression(&dotted.expr)?.into(), undisguised(dotted.name).into());
        Ok(Expr {
            place: self.place(span.end_offset.saturating_sub(dotted.name.len() as u32)),
            form,
        })
    }

    fn item(&mut self, item: &parsed::GetItem) -> Result<Expr> {
        let parts = self.pair(&item.expr, &item.subscript_expr)?;
        Ok(Expr { place: parts[1].place, form: Form::Item(parts) })
    }

    fn slice(&mut self, slice: &parsed::Slice) -> Result<Expr> {
        let owner = self.expression(&slice.expr)?;
        let bounds = [
            self.optional(&slice.start)?,
            self.optional(&slice.stop)?,
            self.optional(&slice.step)?,
        ];
        Ok(Expr { place: owner.place, form: Form::Slice(Box::new((owner, bounds))) })
    }

    fn unary(&mut self, unary: &parsed::UnaryOp, span: Span) -> Result<Expr> {
        let operand = Box::new(self.expression(&unary.expr)?);
        let form = match unary.op {
            parsed::UnaryOpKind::Not => {
                return Ok(Expr { place: operand.place, form: Form::Not(operand) });
            }
            // minijinja has no unary `+`, so the rewrite has respelt it as `-`.
            parsed::UnaryOpKind::Neg if self.written(span.start_offset).starts_with('+') => {
                Form::Positive(operand)
            }
            parsed::UnaryOpKind::Neg => Form::Negative(operand),
        };
        Ok(Expr { place: self.place(span.start_offset), form })
    }

    fn binary(&mut self, binary: &parsed::BinOp) -> Result<Expr> {
        let sides = self.pair(&binary.left, &binary.right)?;
        Ok(Expr { place: sides[0].place, form: binary_form(&binary.op, sides) })
    }

    fn comparisons(&mut self, chain: &parsed::Compare) -> Result<Expr> {
        let first = Box::new(self.expression(&chain.expr)?);
        let lower =
            |link: &parsed::CompareOp| Ok((comparison(&link.op), self.expression(&link.expr)?));
        let rest = chain.ops.iter().map(lower).collect::<Result<_>>()?;
        Ok(Expr { place: first.place, form: Form::Compare(first, rest) })
    }

    fn choice(&mut self, choice: &parsed::IfExpr) -> Result<Expr> {
        let (then, condition) =
            (self.expression(&choice.true_expr)?, self.expression(&choice.test_expr)?);
        let (place, otherwise) = (condition.place, self.optional(&choice.false_expr)?);
        if let (Form::Constant(text), None) = (&then.form, &otherwise) {
            self.string_slips.look_at_separator(&condition, text.as_str().unwrap_or_default());
        }
        Ok(Expr { place, form: Form::Choice(Box::new((condition, then, otherwise))) })
    }

    /// What follows a `|`: a filter, or a call that the rewrite has respelt as one.
    fn piped(&mut self, filter: &parsed::Filter, span: Span) -> Result<Expr> {
        let input = self.optional(&filter.expr)?.or_else(|| self.captured.take());
        let place = self.place(span.start_offset);
        let input = input.ok_or_else(|| syntax_error("this filter has no input", place))?;
        let args = self.arguments(&filter.args)?;
        if filter.name == CALL {
            return Ok(Expr {
                place,
                form: Form::Call(Box::new(Call { callee: input, args, function: None })),
            });
        }
        self.filter(undisguised(filter.name), input, args, place)
    }

    fn each(&mut self, expressions: &[parsed::Expr]) -> Result<Box<[Expr]>> {
        expressions.iter().map(|expression| self.expression(expression)).collect()
    }

    fn pair(&mut self, first: &parsed::Expr, second: &parsed::Expr) -> Result<Box<[Expr; 2]>> {
        Ok(Box::new([self.expression(first)?, self.expression(second)?]))
    }

    fn constant(&mut self, constant: &parsed::Spanned<parsed::Const>) -> Result<Value> {
        let (span, parsed) = (constant.span(), &constant.value);
        let place = self.place(span.start_offset);
        let value = match parsed.kind() {
            ValueKind::String => {
                let literals =
                    self.draft.text.get(span.start_offset as usize..span.end_offset as usize);
                let text = strings::decode(literals.unwrap_or_default(), &self.syntax.newline)
                    .map_err(|message| syntax_error(message, place))?;
                let marks =
                    if secret::looks_secret(&text) { Marks::SECRET } else { Marks::empty() };
                if marks.is_empty() {
                    let before = self.draft.text.get(..span.start_offset as usize);
                    let (written, before) =
                        (literals.unwrap_or_default(), before.unwrap_or_default());
                    self.string_slips.look_at(written, before, place);
                }
                let has_unknown = unknown::tokens(&text).next().is_some();
                Value::from(text).marked(if has_unknown { marks | Marks::UNKNOWN } else { marks })
            }
            ValueKind::Bool => parsed.is_true().into(),
            ValueKind::Number if parsed.is_integer() => match parsed.as_i64() {
                Some(number) => number.into(),
                None => u128::try_from(parsed.clone()).ok().map(BigInt::from).into(),
            },
            _ => f64::try_from(parsed.clone()).ok().into(),
        };
        Ok(value.at(place).marked(Marks::LITERAL))
    }
}

fn binary_form(operator: &BinOpKind, sides: Box<[Expr; 2]>) -> Form {
    let comparison = match operator {
        BinOpKind::ScAnd => return Form::And(sides),
        BinOpKind::ScOr => return Form::Or(sides),
        BinOpKind::Concat => return Form::Concat(sides),
        BinOpKind::Add => return Form::Arithmetic(Arithmetic::Add, sides),
        BinOpKind::Sub => return Form::Arithmetic(Arithmetic::Sub, sides),
        BinOpKind::Mul => return Form::Arithmetic(Arithmetic::Mul, sides),
        BinOpKind::Div => return Form::Arithmetic(Arithmetic::Div, sides),
        BinOpKind::FloorDiv => return Form::Arithmetic(Arithmetic::FloorDiv, sides),
        BinOpKind::Rem => return Form::Arithmetic(Arithmetic::Rem, sides),
        BinOpKind::Pow => return Form::Arithmetic(Arithmetic::Pow, sides),
        BinOpKind::Eq => Comparison::Equal,
        BinOpKind::Ne => Comparison::NotEqual,
        BinOpKind::Lt => Comparison::Less,
        BinOpKind::Lte => Comparison::AtMost,
        BinOpKind::Gt => Comparison::Greater,
        BinOpKind::Gte => Comparison::AtLeast,
        BinOpKind::In => Comparison::In,
    };
    let [left, right] = *sides;
    Form::Compare(Box::new(left), Box::new([(comparison, right)]))
}

fn comparison(operator: &CompareOpKind) -> Comparison {
    match operator {
        CompareOpKind::Eq => Comparison::Equal,
        CompareOpKind::Ne => Comparison::NotEqual,
        CompareOpKind::Lt => Comparison::Less,
        CompareOpKind::Lte => Comparison::AtMost,
        CompareOpKind::Gt => Comparison::Greater,
        CompareOpKind::Gte => Comparison::AtLeast,
        CompareOpKind::In => Comparison::In,
        CompareOpKind::NotIn => Comparison::NotIn,
    }
}
