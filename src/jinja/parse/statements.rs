//! Lowers minijinja's statements to ours.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use minijinja::machinery::{Span, ast as parsed};
use rustc_hash::{FxHashMap, FxHashSet};
use smol_str::SmolStr;

use super::draft::{Draft, Source};
use super::expressions::undisguised;
use super::syntax_error;
use crate::jinja::Syntax;
use crate::jinja::ast::{
    Action, Argument, Block, Body, Expr, For, Form, Imported, Macro, Name, Passing, Statement, Target,
};
use crate::source::{Place, Result, limits};

pub struct Lowering<'a> {
    source: &'a Source<'a>,
    pub draft: &'a Draft<'a>,
    pub syntax: &'a Syntax,
    pub blocks: Vec<Arc<Block>>,
    pub newer_filters: Vec<(SmolStr, Place)>,
    frame: Frame,
    /// Directly inside an `if`, an unknown filter is an error only once it is reached.
    pub is_conditional: bool,
    /// The body of the `set` or `filter` block whose filters are being lowered.
    pub captured: Option<Expr>,
    depth: usize,
    /// Counts mentions of variables, so as to tell which came later.
    clock: usize,
    last_read: FxHashMap<Name, usize>,
    /// When a template was last handed every variable.
    last_shared: usize,
    /// The `set`s so far in the innermost loop.
    loop_sets: Option<Vec<(Name, Place, usize)>>,
}

/// What Jinja works out about the names of one scope before it runs it.
#[derive(Default)]
struct Frame {
    start: usize,
    /// Read or set by the scope itself so far.
    mentioned: FxHashSet<Name>,
    hidden: Vec<(Name, Arc<AtomicBool>)>,
    hidden_within: Vec<(Name, Arc<AtomicBool>)>,
}

impl<'a> Lowering<'a> {
    pub fn new(source: &'a Source<'a>, draft: &'a Draft<'a>, syntax: &'a Syntax) -> Self {
        Self {
            source,
            draft,
            syntax,
            blocks: vec![],
            newer_filters: vec![],
            frame: Frame::default(),
            is_conditional: false,
            captured: None,
            depth: 0,
            clock: 0,
            last_read: FxHashMap::default(),
            last_shared: 0,
            loop_sets: None,
        }
    }

    pub fn place(&self, offset: u32) -> Place {
        self.source.place(self.draft.before_edits(offset as usize))
    }

    /// The source from an offset on, as it was before the rewrite.
    pub fn written(&self, offset: u32) -> &'a str {
        self.source.text().get(self.draft.before_edits(offset as usize)..).unwrap_or_default()
    }

    pub fn note_read(&mut self, name: &Name) {
        self.clock += 1;
        self.last_read.insert(name.clone(), self.clock);
        self.frame.mentioned.insert(name.clone());
    }

    pub fn deeper<T>(&mut self, span: Span, lower: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        if self.depth > limits::JINJA_NESTING {
            let problem = limits::exceeded(limits::JINJA_NESTING, "nested operations in an expression");
            return Err(problem.at(self.place(span.start_offset)));
        }
        self.depth += 1;
        let lowered = lower(self);
        self.depth -= 1;
        lowered
    }

    pub fn conditionally<T>(&mut self, is_conditional: bool, lower: impl FnOnce(&mut Self) -> T) -> T {
        let was = std::mem::replace(&mut self.is_conditional, is_conditional);
        let lowered = lower(self);
        self.is_conditional = was;
        lowered
    }

    fn body(&mut self, statements: &[parsed::Stmt]) -> Result<Body> {
        let mut body = Vec::with_capacity(statements.len());
        statements.iter().try_for_each(|statement| self.statement(statement, &mut body))?;
        Ok(body.into())
    }

    /// Lowers what Jinja gives a frame of its own.
    fn inner<T>(&mut self, lower: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.frame, Frame { start: self.clock, ..Frame::default() });
        let lowered = self.conditionally(false, lower);
        let Frame { mentioned, hidden, hidden_within, .. } = std::mem::replace(&mut self.frame, outer);
        for (name, is_mentioned_outside) in &hidden_within {
            is_mentioned_outside.fetch_or(mentioned.contains(name), Relaxed);
        }
        self.frame.hidden_within.extend(hidden.into_iter().chain(hidden_within));
        lowered
    }

    /// A body in a frame of its own.
    pub fn framed(&mut self, statements: &[parsed::Stmt]) -> Result<Body> {
        self.inner(|this| {
            let body = this.body(statements)?;
            let hide = |(name, flag)| Statement { place: Place::NONE, action: Action::Hide(name, flag) };
            Ok(this.frame.hidden.iter().cloned().map(hide).chain(body).collect())
        })
    }

    /// A body with variables of its own.
    fn scope(&mut self, statements: &[parsed::Stmt]) -> Result<Body> {
        let loop_sets = self.loop_sets.take();
        let body = self.framed(statements);
        self.loop_sets = loop_sets;
        body
    }

    fn statement(&mut self, statement: &parsed::Stmt, body: &mut Vec<Statement>) -> Result<()> {
        use parsed::Stmt;
        let span = span_of(statement);
        let (place, tag) = (self.place(span.start_offset), self.written(span.start_offset));
        let action = match statement {
            Stmt::Template(template) => {
                return template.children.iter().try_for_each(|child| self.statement(child, body));
            }
            Stmt::EmitRaw(text) => {
                let start = self.draft.before_edits(span.start_offset as usize);
                body.extend(self.source.literal(start..start + text.raw.len(), self.syntax));
                return Ok(());
            }
            Stmt::IfCond(profile) if tag.starts_with("profile") => {
                body.push(Statement { place, action: Action::Do(self.expression(&profile.expr)?) });
                return profile.true_body.iter().try_for_each(|child| self.statement(child, body));
            }
            Stmt::Do(print) if tag.starts_with("print") => {
                let printed = self.arguments(&print.call.args)?;
                body.extend(
                    printed.into_iter().map(|argument| Statement { place, action: Action::Print(argument.value) }),
                );
                return Ok(());
            }
            Stmt::Do(done) => {
                let values = self.arguments(&done.call.args)?;
                body.extend(values.into_iter().map(|argument| Statement { place, action: Action::Do(argument.value) }));
                return Ok(());
            }
            Stmt::EmitExpr(print) => Action::Print(self.expression(&print.expr)?),
            Stmt::IfCond(first) => self.deeper(span, |this| this.conditionally(true, |this| this.branches(first)))?,
            Stmt::ForLoop(each) => self.deeper(span, |this| this.for_loop(each))?,
            Stmt::Break(_) => Action::Break,
            Stmt::Continue(_) => Action::Continue,
            Stmt::Set(set) => {
                let value = self.expression(&set.expr)?;
                self.set(&set.target, value, place)?
            }
            Stmt::SetBlock(set) => {
                let mut value = self.capture(&set.body, set.filter.as_ref(), place)?;
                if let Some(loader) = loader(tag.strip_prefix("load")) {
                    value = self.filter(loader, value, Box::default(), place)?;
                }
                self.set(&set.target, value, place)?
            }
            Stmt::WithBlock(with) => {
                let lower = |(target, value): &(_, _)| Ok((self.target(target)?, self.expression(value)?));
                Action::With(with.assignments.iter().map(lower).collect::<Result<_>>()?, self.scope(&with.body)?)
            }
            Stmt::AutoEscape(block) => Action::Autoescape(self.expression(&block.enabled)?, self.scope(&block.body)?),
            Stmt::FilterBlock(block) => Action::Emit(self.capture(&block.body, Some(&block.filter), place)?),
            Stmt::Macro(definition) => {
                Action::Set(Target::Name(Name::new(undisguised(definition.name))), self.macro_(definition, place)?)
            }
            Stmt::CallBlock(block) => {
                let mut args = self.arguments(&block.call.args)?.into_vec();
                let value = self.macro_(&block.macro_decl, place)?;
                args.push(Argument { passing: Passing::ByName("caller".into()), value });
                Action::Emit(self.call(&block.call.expr, args.into())?)
            }
            Stmt::Block(block) => self.block(block, tag)?,
            Stmt::Extends(extends) => Action::Extends(self.expression(&extends.name)?),
            Stmt::Include(include) => Action::Include {
                template: self.expression(&include.name)?,
                with_context: self.shares_context(span, true),
                ignore_missing: include.ignore_missing,
            },
            Stmt::Import(import) => {
                let name = self.name(&import.name)?;
                self.note_set(&name);
                let imported = match loader(tag.strip_prefix("import")) {
                    Some(loader) => Imported::Data(name, loader),
                    None => Imported::Module(name),
                };
                let template = self.expression(&import.expr)?;
                Action::Import { template, with_context: self.shares_context(span, false), imported }
            }
            Stmt::FromImport(import) => {
                let template = self.expression(&import.expr)?;
                let lower = |(name, alias): &(parsed::Expr, Option<_>)| {
                    let place = self.place(name.span().start_offset);
                    Ok((self.name(name)?, place, self.name(alias.as_ref().unwrap_or(name))?))
                };
                let imported = Imported::Names(import.names.iter().map(lower).collect::<Result<_>>()?);
                Action::Import { template, with_context: self.shares_context(span, false), imported }
            }
        };
        body.push(Statement { place, action });
        Ok(())
    }

    fn branches(&mut self, mut branch: &parsed::IfCond) -> Result<Action> {
        let mut arms = vec![];
        loop {
            arms.push((self.expression(&branch.expr)?, self.body(&branch.true_body)?));
            match &branch.false_body[..] {
                [parsed::Stmt::IfCond(next)] if self.written(next.span().start_offset).starts_with("elif") => {
                    branch = next;
                }
                otherwise => return Ok(Action::If(arms.into(), self.body(otherwise)?)),
            }
        }
    }

    fn for_loop(&mut self, each: &parsed::ForLoop) -> Result<Action> {
        let outer_sets = self.loop_sets.replace(vec![]);
        let (target, items) = (self.target(&each.target)?, self.expression(&each.iter)?);
        let condition = self.inner(|this| this.optional(&each.filter_expr))?;
        let start = self.clock;
        let body = self.framed(&each.body)?;
        let sets = std::mem::replace(&mut self.loop_sets, outer_sets).unwrap_or_default();
        let is_unread =
            |(name, _, time): &(Name, Place, usize)| !self.read_since(name, *time) && self.last_shared <= *time;
        let unread_sets = sets.into_iter().filter(is_unread).map(|(name, place, _)| (name, place)).collect();
        let uses_loop = each.recursive || self.read_since(&Name::new("loop"), start);
        let (otherwise, recursive) = (self.scope(&each.else_body)?, each.recursive);
        Ok(Action::For(Arc::new(For { target, items, condition, body, otherwise, uses_loop, recursive, unread_sets })))
    }

    fn read_since(&self, name: &Name, time: usize) -> bool {
        self.last_read.get(name).is_some_and(|read| *read > time)
    }

    fn set(&mut self, target: &parsed::Expr, value: Expr, place: Place) -> Result<Action> {
        let target = self.target(target)?;
        if let (Target::Name(name), Some(sets)) = (&target, &mut self.loop_sets) {
            sets.push((name.clone(), place, self.clock));
        }
        if let Target::Name(name) = &target {
            self.note_set(name);
        }
        Ok(Action::Set(target, value))
    }

    fn note_set(&mut self, name: &Name) {
        if self.frame.mentioned.insert(name.clone()) && !self.is_conditional && self.read_since(name, self.frame.start)
        {
            self.frame.hidden.push((name.clone(), Arc::default()));
        }
    }

    fn capture(&mut self, body: &[parsed::Stmt], filters: Option<&parsed::Expr>, place: Place) -> Result<Expr> {
        let captured = Expr { place, form: Form::Capture(self.scope(body)?) };
        let Some(filters) = filters else { return Ok(captured) };
        self.captured = Some(captured);
        self.inner(|this| this.expression(filters))
    }

    fn macro_(&mut self, definition: &parsed::Macro, place: Place) -> Result<Expr> {
        let required = definition.args.len().saturating_sub(definition.defaults.len());
        let mut parameters: Vec<(Name, _)> = vec![];
        for (index, parameter) in definition.args.iter().enumerate() {
            let default = index.checked_sub(required).and_then(|index| definition.defaults.get(index));
            let default = self.inner(|this| default.map(|value| this.expression(value)).transpose())?;
            parameters.push((self.name(parameter)?, default));
        }
        let start = self.clock;
        let body = self.scope(&definition.body)?;
        let [takes_varargs, takes_kwargs, takes_caller] = ["varargs", "kwargs", "caller"]
            .map(Name::new)
            .map(|special| self.read_since(&special, start) && parameters.iter().all(|(name, _)| *name != special));
        let (name, parameters) = (undisguised(definition.name).into(), parameters.into());
        let definition = Macro { name, place, parameters, body, takes_varargs, takes_kwargs, takes_caller };
        Ok(Expr { place, form: Form::Macro(Arc::new(definition)) })
    }

    fn block(&mut self, block: &parsed::Block, tag: &str) -> Result<Action> {
        let scoped = tag.split_whitespace().nth(2).is_some_and(|word| word.starts_with("scoped"));
        if scoped {
            self.note_read(&Name::new("loop"));
        }
        let (name, required) = (undisguised(block.name).into(), block.required);
        // A block reads from the context that it is handed, and not from the scopes around it.
        let reads = std::mem::take(&mut self.last_read);
        let block = Arc::new(Block { name, scoped, required, body: self.scope(&block.body)? });
        self.last_read = reads;
        if scoped {
            self.clock += 1;
            self.last_shared = self.clock;
        }
        self.blocks.push(block.clone());
        Ok(Action::Block(block))
    }

    /// minijinja parses `with context` and `without context`, and then forgets them.
    fn shares_context(&mut self, span: Span, by_default: bool) -> bool {
        let tag = self.draft.text.get(span.start_offset as usize..span.end_offset as usize).unwrap_or_default();
        let shares = match tag.strip_suffix("context").filter(|rest| rest.ends_with(char::is_whitespace)) {
            Some(rest) if rest.trim_end().ends_with("without") => false,
            Some(rest) if rest.trim_end().ends_with("with") => true,
            _ => by_default,
        };
        if shares {
            self.clock += 1;
            self.last_shared = self.clock;
        }
        shares
    }

    fn target(&self, target: &parsed::Expr) -> Result<Target> {
        match target {
            parsed::Expr::List(list) => {
                list.items.iter().map(|item| self.target(item)).collect::<Result<_>>().map(Target::Unpack)
            }
            parsed::Expr::GetAttr(dotted) => {
                Ok(Target::Attribute(self.name(&dotted.expr)?, Name::new(undisguised(dotted.name))))
            }
            _ => match self.name(target)? {
                name if name.text == "loop" && self.loop_sets.is_some() => {
                    Err(syntax_error("`loop` cannot be set inside a loop", self.place(target.span().start_offset)))
                }
                name => Ok(Target::Name(name)),
            },
        }
    }

    fn name(&self, name: &parsed::Expr) -> Result<Name> {
        match name {
            parsed::Expr::Var(variable) => Ok(Name::new(undisguised(variable.id))),
            _ => Err(syntax_error("only a name can be assigned to here", self.place(name.span().start_offset))),
        }
    }
}

/// The filter behind one of Salt's tags, given what follows its `load` or `import`.
fn loader(rest_of_tag: Option<&str>) -> Option<&'static str> {
    let rest = rest_of_tag?;
    ["load_yaml", "load_json", "load_text"].into_iter().find(|filter| rest.starts_with(&filter["load".len()..]))
}

fn span_of(statement: &parsed::Stmt) -> Span {
    macro_rules! span_of_any {
        ($($variant:ident)*) => { match statement { $(parsed::Stmt::$variant(node) => node.span(),)* } };
    }
    span_of_any!(
        Template EmitExpr EmitRaw ForLoop IfCond WithBlock Set SetBlock AutoEscape FilterBlock Block Import FromImport
        Extends Include Macro CallBlock Continue Break Do
    )
}
