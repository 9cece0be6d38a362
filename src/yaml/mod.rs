//! YAML as Salt reads and writes it: libyaml's events under PyYAML's and Salt's rules. JSON and TOML live here too.
//! It knows nothing of templates, only of the runs that they leave in text.

mod argument;
mod common;
mod diagnose;
mod dump;
mod events;
pub mod json;
mod libyaml;
mod load;
mod origin;
mod quote;
mod scalar;
mod surprises;
#[cfg(test)]
mod tests;
pub mod toml;
pub mod yamlex;

pub use argument::load_scalar_or_flow;
pub use dump::{DumpOptions, Dumper, dump};
pub use libyaml::{Layout, Style};
pub use load::{Document, LoadOptions, Schema, load, load_all, load_decoded};
pub use quote::{double_quoted, encode_scalar, single_quoted};
pub use scalar::reads_as_other_type;
