//! Variables. Frames live in one arena for the length of a render, and macros, modules and
//! namespaces refer to them by number, so nothing that a template builds from those can form a
//! reference cycle.

use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashSet};

use super::{Evaluator, globals};
use crate::base::{Code, Place, Problem, Result};
use crate::jinja::ast::{Block, Name};
use crate::jinja::{Deferred, Template, TemplateHost};
use crate::value::{Entries, StrKey, Value, exception};

static RENDERS: AtomicU32 = AtomicU32::new(0);

pub type FrameId = usize;

/// A position in an arena, and the render whose arena it is.
#[derive(Clone, Copy)]
pub struct Handle {
    render: u32,
    index: usize,
}

#[derive(Clone)]
pub struct Variable {
    pub value: Value,
    pub set_at: Place,
    /// What a module imported is not among its exports.
    pub is_imported: bool,
    /// A `set` in a finished loop that looked as if it would change this variable.
    pub lost_set: Place,
}

#[derive(Default)]
pub struct Frame {
    pub variables: IndexMap<Name, Variable, FxBuildHasher>,
    parent: Option<FrameId>,
    /// The top-level frame of its template. A frame that was handed to a template, and never
    /// changes, has none.
    root: Option<FrameId>,
    /// Something may still refer to it once it has been left.
    is_kept: bool,
    /// To a block, the frames around this one are only the context that it was handed.
    is_block: bool,
    /// In a top-level frame: the blocks of the template and those that it extends, most derived
    /// first.
    pub blocks: Vec<Arc<Block>>,
    pub extends: Option<(Arc<Template>, Place)>,
}

pub struct Scopes {
    render: u32,
    frames: Vec<Frame>,
    spare: Vec<FrameId>,
    pub current: FrameId,
    /// While a module runs that may be shared: the names that templates have looked for and not set
    /// themselves. It is reset to `None` if the module turns out to rest on more than those.
    pub asked: Option<FxHashSet<Name>>,
}

impl Variable {
    pub fn new(value: Value, set_at: Place) -> Self {
        Self { value, set_at, is_imported: false, lost_set: Place::NONE }
    }
}

impl Scopes {
    pub fn new() -> Self {
        let render = RENDERS.fetch_add(1, Relaxed);
        Self { render, frames: vec![], spare: vec![], current: 0, asked: None }
    }

    pub fn handle(&self, index: usize) -> Handle {
        Handle { render: self.render, index }
    }

    pub fn index(&self, handle: Handle) -> Result<usize> {
        if handle.render != self.render {
            return Err(exception(
                "saltscope cannot use a macro, module, loop or namespace of another file's render",
            ));
        }
        Ok(handle.index)
    }

    pub fn frame(&mut self, id: FrameId) -> &mut Frame {
        &mut self.frames[id]
    }

    pub fn root_of(&self, id: FrameId) -> FrameId {
        self.frames[id].root.unwrap_or(id)
    }

    /// A frame that lasts and that belongs to no template.
    pub fn detached(
        &mut self,
        parent: Option<FrameId>,
        values: impl IntoIterator<Item = (Name, Value)>,
    ) -> FrameId {
        let variables = values
            .into_iter()
            .map(|(name, value)| (name, Variable::new(value, Place::NONE)))
            .collect();
        self.frames.push(Frame { variables, parent, is_kept: true, ..Frame::default() });
        self.frames.len() - 1
    }

    /// The top-level frame of a template.
    pub fn new_root(&mut self, given: Option<FrameId>) -> FrameId {
        let root = self.open(given);
        self.frames[root].root = Some(root);
        root
    }

    pub fn open(&mut self, parent: Option<FrameId>) -> FrameId {
        let id = self.spare.pop().unwrap_or_else(|| {
            self.frames.push(Frame::default());
            self.frames.len() - 1
        });
        self.frames[id].root = parent.and_then(|parent| self.frames[parent].root);
        (self.frames[id].parent, self.frames[id].is_block) = (parent, false);
        id
    }

    pub fn close(&mut self, id: FrameId) {
        let frame = &mut self.frames[id];
        if !frame.is_kept {
            frame.variables.clear();
            frame.blocks.clear();
            self.spare.push(id);
        }
    }

    /// Makes a frame, and those around it, last until the end of the render.
    pub fn keep(&mut self, id: FrameId) -> Handle {
        let mut next = Some(id);
        while let Some(frame) = next.map(|id| &mut self.frames[id]).filter(|frame| !frame.is_kept) {
            (frame.is_kept, next) = (true, frame.parent);
        }
        self.handle(id)
    }

    /// A frame with the variables as they are now, for a template that is given the context. It
    /// copies only what this template has set itself.
    pub fn snapshot(&mut self) -> FrameId {
        let own = || self.chain(self.current).take_while(|id| self.frames[*id].root.is_some());
        let mut variables = IndexMap::<_, _, FxBuildHasher>::default();
        for (name, variable) in own().flat_map(|id| &self.frames[id].variables) {
            variables
                .entry(name.clone())
                .or_insert_with(|| Variable::new(variable.value.clone(), Place::NONE));
        }
        let id = self.open(own().last().and_then(|root| self.frames[root].parent));
        (self.frames[id].root, self.frames[id].variables) = (None, variables);
        id
    }

    pub fn set(&mut self, name: &Name, variable: Variable) {
        self.frames[self.current].variables.insert(name.clone(), variable);
    }

    pub fn find(&mut self, name: &Name) -> Option<&mut Variable> {
        let position = self.position(name);
        if let Some(asked) = &mut self.asked
            && position.is_none_or(|(id, _)| self.frames[id].root.is_none())
        {
            asked.insert(name.clone());
        }
        let (id, index) = position?;
        Some(&mut self.frames[id].variables[index])
    }

    /// Like [`Scopes::find`], among the variables that this template has set itself.
    pub fn find_own(&mut self, name: &Name) -> Option<&mut Variable> {
        let (id, index) = self.position(name).filter(|(id, _)| self.frames[*id].root.is_some())?;
        Some(&mut self.frames[id].variables[index])
    }

    pub fn start_block(&mut self) {
        self.frames[self.current].is_block = true;
    }

    /// Whether the innermost template or block has set a variable itself.
    pub fn is_local(&self, name: &Name) -> bool {
        let mut frames = self
            .chain(self.current)
            .map(|id| &self.frames[id])
            .take_while(|frame| frame.root.is_some());
        let last = frames.find(|frame| frame.is_block || frame.variables.contains_key(name));
        last.is_some_and(|frame| frame.variables.contains_key(name))
    }

    /// Every variable in sight, innermost first.
    pub fn visible(&self) -> impl Iterator<Item = (&Name, &Variable)> {
        self.chain(self.current).flat_map(|id| &self.frames[id].variables)
    }

    fn position(&self, name: &Name) -> Option<(FrameId, usize)> {
        self.chain(self.current)
            .find_map(|id| Some((id, self.frames[id].variables.get_index_of(name)?)))
    }

    fn chain(&self, from: FrameId) -> impl Iterator<Item = FrameId> {
        std::iter::successors(Some(from), |id| self.frames[*id].parent)
    }
}

impl Evaluator<'_> {
    pub fn in_frame<T>(&mut self, frame: FrameId, run: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.scopes.current, frame);
        let result = run(self);
        self.scopes.current = outer;
        result
    }

    /// Runs something with variables of its own, on top of those of `parent`.
    pub fn in_scope<T>(&mut self, parent: FrameId, run: impl FnOnce(&mut Self) -> T) -> T {
        let frame = self.scopes.open(Some(parent));
        let result = self.in_frame(frame, run);
        self.scopes.close(frame);
        result
    }

    pub fn bind(&mut self, name: &Name, value: Value) {
        self.scopes.set(name, Variable::new(value, self.place));
    }

    pub fn variable(&mut self, name: &Name) -> Value {
        let Some(variable) = self.scopes.find(name) else {
            let given = self.context.get(&StrKey(&name.text)).map(|value| made(value, self.host));
            return given
                .or_else(|| self.global(&name.text))
                .unwrap_or_else(|| self.missing(name.text.clone().into(), None));
        };
        let (value, lost_set) = (variable.value.clone(), std::mem::take(&mut variable.lost_set));
        if !lost_set.is_none() {
            let message = format!(
                "this `set` is lost when the loop ends, so `{}` keeps its earlier value",
                name.text
            );
            let problem = Problem::warning(Code::SetLostAfterLoop, message)
                .with_help(format!(
                    "start with `{{% set ns = namespace({0}=…) %}}`, and set `ns.{0}`",
                    name.text
                ))
                .with_note(self.place, format!("`{}` is read here, after the loop", name.text));
            self.add_warning(problem.at(lost_set));
        }
        value
    }

    /// The variables that the render was given.
    pub fn given_variables(&mut self) -> Entries {
        self.scopes.asked = None;
        self.context.iter().map(|(name, value)| (name.clone(), made(value, self.host))).collect()
    }

    /// Adds a did-you-mean to an error about a variable, while its scope is still there.
    pub fn suggest_variable(&self, problem: Box<Problem>) -> Box<Problem> {
        match problem.missing.clone() {
            Some(wrong) if problem.code == Code::UndefinedVariable && problem.help.is_none() => {
                let own = self.scopes.visible().map(|(name, _)| name.text.as_str());
                let given = self.context.keys().filter_map(Value::as_str);
                let built_in =
                    globals::NAMES.iter().map(|(name, _)| *name).chain(["true", "false", "none"]);
                match wrong.as_str() {
                    "null" | "nil" => problem.with_suggestion(&wrong, "none"),
                    _ => problem.suggesting(&wrong, own.chain(given).chain(built_in)),
                }
            }
            _ => problem,
        }
    }
}

fn made(given: &Value, host: &mut dyn TemplateHost) -> Value {
    match given.as_object::<Deferred>() {
        Some(Deferred::OfHost) => host.deferred(),
        Some(Deferred::Copy { original, copy }) => copy.get_or_init(|| original.detached()).clone(),
        None => given.clone(),
    }
}
