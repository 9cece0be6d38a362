//! The values that are not data and that the evaluator makes itself.

use std::sync::atomic::AtomicUsize;
use std::sync::{Arc, LazyLock};

use smol_str::SmolStr;

use super::globals::Global;
use super::output::Autoescape;
use super::scope::Handle;
use crate::base::{Problem, budget};
use crate::jinja::ast::Macro;
use crate::value::{Kind, Object, Value};

pub enum Native {
    /// The variable `salt`.
    Salt,
    /// `salt.pillar`
    SaltModule(SmolStr),
    /// `salt['pillar.get']`
    SaltFunction(SmolStr),
    Global(Global),
    Macro(Closure),
    /// An imported template: its top-level frame and its text.
    Module {
        name: SmolStr,
        frame: Handle,
        text: Value,
    },
    Namespace(Handle),
    Loop(Handle),
    /// `self`, in the template with this top-level frame.
    Blocks(Handle),
    /// A block, by its position among those of the template, and the variables that it sees.
    Block {
        scope: Handle,
        index: usize,
    },
    Cycler {
        items: Vec<Value>,
        turns: AtomicUsize,
    },
    Joiner {
        separator: Value,
        turns: AtomicUsize,
    },
    /// `receiver.name`, not yet called.
    Method {
        receiver: Value,
        name: SmolStr,
    },
}

pub struct Closure {
    pub definition: Arc<Macro>,
    pub scope: Handle,
    pub autoescape: Autoescape,
}

/// The variable `salt`.
pub fn salt_object() -> Value {
    static SALT: LazyLock<Value> = LazyLock::new(|| Native::Salt.into());
    SALT.clone()
}

pub fn native(value: &Value) -> Option<&Native> {
    value.as_object()
}

/// Whether it is an object that only the [host](crate::jinja::TemplateHost) understands.
pub fn is_foreign(value: &Value) -> bool {
    matches!(value.kind, Kind::Object(_)) && native(value).is_none() && value.as_date().is_none()
}

/// Explains a problem with `value` if that is a method which was taken for data.
pub fn explain_method(problem: Box<Problem>, value: &Value) -> Box<Problem> {
    match native(value) {
        Some(Native::Method { receiver, name }) => problem.with_help(method_help(receiver, name)),
        _ => problem,
    }
}

pub fn method_help(receiver: &Value, name: &str) -> String {
    if receiver.as_map().is_some() {
        format!(
            "`.{name}` is a method of every mapping: write `['{name}']` for the key, or `.{name}()` to call it"
        )
    } else {
        format!("`.{name}` is a method: call it as `.{name}()`")
    }
}

impl Native {
    pub(crate) fn is_callable(&self) -> bool {
        use Native::{Block, Global, Joiner, Loop, Macro, Method, SaltFunction};
        matches!(
            self,
            SaltFunction(_)
                | Global(_)
                | Macro(_)
                | Loop(_)
                | Block { .. }
                | Joiner { .. }
                | Method { .. }
        )
    }
}

impl Drop for Native {
    fn drop(&mut self) {
        match self {
            Self::Cycler { items, .. } => budget::free_later_if_deep(|| std::mem::take(items)),
            Self::Joiner { separator, .. } => {
                budget::free_later_if_deep(|| std::mem::take(separator))
            }
            _ => {}
        }
    }
}

impl From<Native> for Value {
    fn from(native: Native) -> Self {
        Self::object(native)
    }
}

impl Object for Native {
    fn type_name(&self) -> &'static str {
        match self {
            Self::Salt => "AliasedLoader",
            Self::SaltModule(_) => "LoadedMod",
            Self::SaltFunction(_) | Self::Global(_) => "function",
            Self::Macro(_) => "Macro",
            Self::Module { .. } => "TemplateModule",
            Self::Namespace(_) => "Namespace",
            Self::Loop(_) => "LoopContext",
            Self::Blocks(_) => "TemplateReference",
            Self::Block { .. } => "BlockReference",
            Self::Cycler { .. } => "Cycler",
            Self::Joiner { .. } => "Joiner",
            Self::Method { .. } => "method",
        }
    }

    fn repr(&self) -> String {
        match self {
            Self::Macro(closure) => format!("<Macro '{}'>", closure.definition.name),
            Self::Module { name, .. } => format!("<TemplateModule '{name}'>"),
            Self::SaltModule(name) | Self::SaltFunction(name) => {
                format!("<{} {name}>", self.type_name())
            }
            Self::Method { receiver, name } => {
                format!("<built-in method {name} of {} object>", receiver.type_name())
            }
            _ => format!("<{}>", self.type_name()),
        }
    }

    fn text(&self) -> String {
        if let Self::Module { text, .. } = self { text.to_text().into() } else { self.repr() }
    }
}
