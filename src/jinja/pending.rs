// Empty tables, so that the evaluator compiles before the built-ins exist. Delete this file when they do.
mod filters {
    pub fn filter(_: &str, _: &super::Settings) -> Option<super::Filter> { None }
    pub fn names() -> impl Iterator<Item = &'static str> { [].into_iter() }
}
mod predicates {
    pub fn test(_: &str) -> Option<super::TestFn> { None }
    pub fn names() -> impl Iterator<Item = &'static str> { [].into_iter() }
}
mod methods {
    use crate::{source::Result, value::{Args, Value, exception}};
    pub fn has_method(_: &Value, _: &str) -> bool { false }
    pub fn mutates(_: &str) -> bool { false }
    pub fn call_method(_: &mut dyn super::Runtime, _: &Value, _: &str, _: Args) -> Result<Value> { Err(exception("no methods yet")) }
}
mod operators {
    use crate::{source::Result, value::{Value, exception}};
    #[derive(Clone, Copy)]
    pub enum Arithmetic { Add, Sub, Mul, Div, FloorDiv, Rem, Pow }
    pub fn arithmetic(_: Arithmetic, a: &Value, _: &Value) -> Result<Value> { negate(a) }
    pub fn negate(_: &Value) -> Result<Value> { Err(exception("no operators yet")) }
    pub fn concat(a: &Value, _: &Value) -> Result<Value> { negate(a) }
    pub fn contains(a: &Value, _: &Value) -> Result<Value> { negate(a) }
    pub fn slice(a: &Value, _: [Option<Value>; 3]) -> Result<Value> { negate(a) }
}
