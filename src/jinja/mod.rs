//! Jinja as Salt runs it: minijinja parses, and we evaluate with Python's semantics.
//! It knows nothing of pillar or states, and asks a [`World`] for files and functions.

mod ast;
mod derived;
mod eval;
mod filters;
mod methods;
mod operators;
mod parse;
mod predicates;
mod probe;
pub mod python;
mod runtime;
mod syntax;
#[cfg(test)]
mod tests;
mod world;

pub use eval::{render, salt_object};
pub use filters::names as filter_names;
pub use parse::Template;
pub use predicates::names as test_names;
pub use probe::{Probe, Sighting};
pub use runtime::{Filter, FilterFn, Needs, Runtime, Settings, TestFn};
pub use syntax::Syntax;
pub use world::{Deferred, Foreign, Guess, Rendering, World};
