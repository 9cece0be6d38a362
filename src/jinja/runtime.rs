//! What filters, tests and methods may ask of the evaluator, and what it knows of them.

use crate::base::{Problem, Result};
use crate::value::{Args, Value};

/// What Salt's options and release change about evaluation.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Settings {
    pub allow_undefined: bool,
    /// `regex_search` and `regex_match` give the whole match when the pattern has no group.
    pub regex_gives_match: bool,
    /// `to_entries` and `from_entries` exist.
    pub entries_filters: bool,
    /// `!!binary` is padded before it is decoded.
    pub pads_binary: bool,
    /// An option that is a list is of a class that cannot be printed.
    pub wraps_options: bool,
    /// A line break in a printed mapping is written as Python does, which YAML reads as a backslash
    /// and an `n`.
    pub prints_mappings_by_repr: bool,
    /// The serializers do not look for undefined values first, so `yaml` writes one as null.
    pub serializes_undefined: bool,
    /// Of Salt's filters, tests and globals, only the serializers exist, as in the files of `stack`.
    pub is_stock: bool,
}

pub trait Runtime {
    fn settings(&self) -> &Settings;
    /// `callee(args)`.
    fn call(&mut self, callee: &Value, args: Args) -> Result<Value>;
    /// `owner.name`, which may be undefined.
    fn attribute(&mut self, owner: &Value, name: &str) -> Result<Value>;
    /// `owner[key]`, which may be undefined.
    fn item(&mut self, owner: &Value, key: &Value) -> Result<Value>;
    /// `value | name(args)`.
    fn filter(&mut self, name: &str, value: Value, args: Args) -> Result<Value>;
    /// `value is name(args)`.
    fn test(&mut self, name: &str, value: &Value, args: Args) -> Result<bool>;
    /// What a loop over `value` would see. It uses up a generator.
    fn iterate(&mut self, value: &Value) -> Result<Vec<Value>>;
    /// An undefined value whose error will say `reason`.
    fn undefined(&self, reason: &str) -> Value;
    /// Reports something that Salt accepts. It is placed at the current expression unless it has a
    /// place.
    fn warn(&mut self, problem: Box<Problem>);
    /// The stubbed or unknown answer of a filter that depends on the host, the clock or chance.
    fn ask_host(&mut self, filter: &str, value: Value, args: Args) -> Result<Value>;
}

pub type FilterFn = fn(&mut dyn Runtime, Value, Args) -> Result<Value>;
pub type TestFn = fn(&mut dyn Runtime, &Value, Args) -> Result<bool>;

/// The evaluator passes marks and origin on from the input and arguments to the result, so a filter
/// need not.
#[derive(Clone, Copy)]
pub struct Filter {
    pub run: FilterFn,
    pub needs: UnknownPolicy,
}

/// How much of its input a filter must know. Given less, it is not run, and its result is unknown.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum UnknownPolicy {
    /// Everything, at any depth: `sha256`, `sort`. A string, number or new container made from a
    /// secret is secret.
    All,
    /// Only the top level, since it passes items or text through with their own marks: `list`,
    /// `indent`, `yaml`.
    Shape,
    /// Nothing: it deals with undefined and unknown input itself, as `default` does.
    Nothing,
}
