//! A safe face on libyaml, and the only unsafe code in the crate.
#![allow(unsafe_code)]

mod emitter;
mod parser;

pub use emitter::{Layout, Output, Style, emit};
pub use parser::{Event, EventKind, Parser, SyntaxError};
