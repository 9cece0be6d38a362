//! From text to a [`Template`]: newlines are normalised, tags that minijinja would refuse are
//! rewritten, minijinja parses, and its tree is lowered to ours.

mod expressions;
mod lowering;
mod nesting;
mod rewrite;
mod secret_fallbacks;
mod source_map;
mod statements;
mod string_slips;
mod strings;
mod symbols;

use std::sync::{Arc, OnceLock};

use smol_str::SmolStr;

use super::ast::{Action, Block, Body};
use super::{Outline, Syntax, filters, is_tests};
use crate::base::{Code, Place, Problem, Result, limits};
use crate::value::{Run, Text};
use lowering::Lowering;
use source_map::Source;

pub struct Template {
    pub(super) body: Body,
    pub(super) blocks: Vec<Arc<Block>>,
    pub(super) required: Vec<Required>,
    /// Warnings about its text, which hold whatever it is rendered with.
    pub(super) warnings: Vec<Problem>,
    /// The newline at the end of the file, which Jinja drops and Salt puts back.
    pub(super) final_newline: Option<Place>,
    /// The size of its source, as a guess at the size of its output.
    pub(super) bytes: usize,
    syntax: Syntax,
    outline: OnceLock<Outline>,
}

/// A filter or test that a template cannot compile without, and that only some releases or the
/// tree's Python have.
pub(super) struct Required {
    pub is_test: bool,
    pub name: SmolStr,
    pub place: Place,
}

impl Required {
    /// Its name for [`TemplateHost::call`](super::TemplateHost::call).
    pub fn function(&self) -> String {
        format!("{}{}", if self.is_test { "is " } else { "|" }, self.name)
    }
}

impl Template {
    /// A template to import or include. `start` is the place of the first byte of `text`.
    pub fn parse(text: &str, start: Place, syntax: &Syntax) -> Result<Self> {
        Self::build(&Source::new(text, start, None, syntax), syntax.clone())
    }

    /// A template to render. It may start with a `#jinja2:` header, and keeps its final newline.
    pub(crate) fn parse_main(text: &str, start: Place, syntax: &Syntax) -> Result<Self> {
        let mut syntax = syntax.clone();
        let header = syntax.read_header(text);
        let source = Source::new(text, start, header, &syntax);
        let final_newline = text.ends_with('\n').then(|| source.original_place(text.len() - 1));
        Ok(Self { final_newline, ..Self::build(&source, syntax)? })
    }

    pub fn syntax(&self) -> &Syntax {
        &self.syntax
    }

    pub(crate) fn outline(&self) -> &Outline {
        self.outline.get_or_init(|| Outline::of(&self.body))
    }

    /// The filters and tests that it needs and no release of Salt has, as `|name` and `is name`.
    pub fn extensions(&self) -> impl Iterator<Item = String> {
        let is_salts = |required: &&Required| {
            !required.is_test && filters::names().any(|name| name == required.name)
        };
        self.required.iter().filter(move |required| !is_salts(required)).map(Required::function)
    }

    /// What it renders to, if that needs no evaluation.
    pub(super) fn plain_text(&self) -> Option<Text> {
        let mut plain = Text::default();
        for statement in &self.body {
            let Action::Text(text) = &statement.action else { return None };
            plain.push(text, Run::literal(statement.place));
        }
        Some(plain)
    }

    pub(super) fn is_plain(&self) -> bool {
        self.body.iter().all(|statement| matches!(statement.action, Action::Text(_)))
    }

    fn build(source: &Source, syntax: Syntax) -> Result<Self> {
        let mut warnings = vec![];
        let (body, blocks, required) = if syntax.occurs_in(source.text()) {
            let config = syntax.config().map_err(|problem| problem.at(source.place(0)))?;
            let draft = rewrite::rewrite(source, &syntax, config.clone())?;
            let tree = minijinja::machinery::parse(&draft.text, "", config).map_err(|error| {
                let offset = error.range().map_or(0, |range| range.start);
                let place = source.place(draft.before_edits(offset));
                if error.detail().is_some_and(|detail| detail.contains("recursion limit")) {
                    return too_nested().at(place);
                }
                syntax_error(reworded(&error, &syntax), place)
            })?;
            let mut lowering = Lowering::new(source, &draft, &syntax);
            let body = lowering.top_level(std::slice::from_ref(&tree))?;
            warnings = lowering.string_slips.finish(|| Outline::of(&body));
            (body, lowering.blocks, lowering.required)
        } else {
            (source.literal(0..source.text().len(), &syntax).collect(), vec![], vec![])
        };
        let (bytes, outline) = (source.text().len(), OnceLock::new());
        Ok(Self { body, blocks, required, warnings, final_newline: None, bytes, syntax, outline })
    }
}

pub(super) fn unknown_filter(name: &str) -> Box<Problem> {
    let problem =
        Problem::error(Code::UnknownFilter, format!("there is no filter called `{name}`"));
    if filters::names().any(|known| known == name) {
        return problem.with_help("it came with a later release of Salt");
    }
    problem.correcting(name, filters::names())
}

pub(super) fn unknown_test(name: &str) -> Box<Problem> {
    Problem::error(Code::UnknownFilter, format!("there is no test called `{name}`"))
        .correcting(name, is_tests::names())
}

fn too_nested() -> Box<Problem> {
    limits::exceeded(limits::JINJA_BRACKETS, "nested blocks and brackets")
}

fn too_many_operations() -> Box<Problem> {
    limits::exceeded(limits::JINJA_NESTING, "nested operations in an expression")
}

fn syntax_error(message: impl Into<String>, place: Place) -> Box<Problem> {
    Problem::error(Code::JinjaSyntax, message).at(place)
}

/// minijinja's complaint, in the terms of someone who writes templates. It never quotes a string.
fn reworded(error: &minijinja::Error, syntax: &Syntax) -> String {
    error
        .detail()
        .unwrap_or(strings::INVALID_ESCAPE)
        .replace("end of variable block", &format!("`{}`", syntax.variable[1]))
        .replace("end of block", &format!("`{}`", syntax.block[1]))
        .replace("unexpected identifier", "unexpected name")
        .replace("expected identifier", "expected a name")
        .replace("assignment operator", "`=`")
}
