//! What a render asks of its surroundings, and what it hands back.

use std::sync::{Arc, OnceLock};

use super::{Fork, Plan, Probe, SharedModule, Syntax, Template};
use crate::base::{Place, Problem, Result};
use crate::formats::yaml;
use crate::value::{Args, Object, Text, Unknown, Value};

pub trait TemplateHost {
    /// `name` is absolute or relative to the roots; `./` and `../` have been resolved. `Ok(None)`:
    /// there is no such file.
    fn template(&mut self, name: &str, syntax: &Syntax) -> Result<Option<Arc<Template>>>;
    /// Whether a template that was not found may yet be on the disk of the host that renders.
    fn may_exist_elsewhere(&mut self, _name: &str) -> bool {
        false
    }
    /// Whether the tree's Python adds this to Jinja, spelt as for [`TemplateHost::call`].
    fn has_extension(&mut self, _function: &str) -> bool {
        false
    }
    /// The problem for a template that is not there.
    fn no_template(&mut self, name: &str) -> Box<Problem>;
    /// Takes the problem about a template that only the clone lacks, and gives an unknown for it.
    fn stand_in_for(&mut self, problem: Problem) -> Value {
        Unknown::new(&problem.message).into()
    }
    /// The unknown to use for an undefined key, if the real data may well have that key.
    fn unknown_key(&mut self, _undefined: &Value) -> Option<Value> {
        None
    }
    /// The data in a file that has no Jinja in it, for `import_yaml`: loaded once, and safe to
    /// write to.
    fn data(
        &mut self,
        template: &Arc<Template>,
        load: &dyn Fn() -> Result<yaml::Document>,
    ) -> Result<Value>;
    /// `salt['a.b'](…)` and `salt.a.b(…)`; host filters, as `|name` with the input as first
    /// argument; and the tree's own filters, tests and globals, as `|name`, `is name` and `name`.
    fn call(&mut self, function: &str, args: Args, pos: Place) -> Result<Value>;
    /// `'a.b' in salt`: true, false or unknown.
    fn has_function(&mut self, function: &str, pos: Place) -> Result<Value>;
    /// Does something to an object that the evaluator did not make, such as a handle on a Python
    /// object.
    fn foreign(&mut self, object: &Value, operation: Foreign, pos: Place) -> Result<Value>;
    /// The value of a variable that was given as [`Deferred::OfHost`]. It is the same each time.
    fn deferred(&mut self) -> Value;
    /// Whether the render is to go on with an unknown after an error.
    fn goes_on(&self) -> bool {
        false
    }
    /// What to do about an import. Those with the same key differ only in the variables around them.
    fn plan_import(&mut self, _key: u64) -> ImportPlan {
        ImportPlan::Run
    }
    /// Offers later renders a module that has just run. Returns true if it is taken.
    fn lend_import(&mut self, _key: u64, _module: &Arc<SharedModule>) -> bool {
        false
    }
    /// Says that the render uses the module that it was offered.
    fn borrow_import(&mut self, _key: u64) {}
    /// Makes the render one that explores.
    fn plan(&self) -> Option<Arc<Plan>> {
        None
    }
    /// Asked only when the render meets a probe's tag.
    fn probe(&mut self) -> Option<Arc<Probe>> {
        None
    }
}

pub enum ImportPlan {
    Run,
    /// Run it, and offer the result.
    Lend,
    Borrow(Arc<SharedModule>),
}

/// Stands for a variable that is made when a template first reads it.
pub enum Deferred {
    /// The one that is costly to make, and that few templates read.
    OfHost,
    /// A copy of `original` as it is by then.
    Copy { original: Value, copy: OnceLock<Value> },
}

impl Object for Deferred {
    fn type_name(&self) -> &'static str {
        "deferred"
    }
}

/// An attribute or item that is not there is an error with `missing` set.
pub enum Foreign<'a> {
    Attribute(&'a str),
    Item(&'a Value),
    Call(Args),
    Iterate,
    Length,
    Truth,
    Contains(&'a Value),
    /// The operator as Python spells it, and its right side.
    Compare(&'static str, &'a Value),
}

/// A condition or a loop on an unknown.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Guess {
    pub place: Place,
    pub unknown: Unknown,
}

pub struct Rendering {
    pub text: Result<Text>,
    pub warnings: Vec<Problem>,
    pub guesses: Vec<Guess>,
    /// The [`Branch::start`](super::Branch::start) of each branch that it took.
    pub branches: Vec<Place>,
    /// Only from a render that explores.
    pub forks: Vec<Fork>,
}
