//! Jinja as Salt runs it: minijinja parses, and we evaluate with Python's semantics.
//! It knows nothing of pillar or states, and asks a [`World`] for files and functions.

mod runtime;

pub use runtime::{Filter, FilterFn, Needs, Runtime, Settings, TestFn};
