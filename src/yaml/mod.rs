//! YAML as Salt reads and writes it: libyaml's events under PyYAML's and Salt's rules. JSON and TOML live here too.
//! It knows nothing of templates, only of the runs that they leave in text.

mod diagnose;
mod libyaml;
mod load;
mod origin;
mod scalar;
mod surprises;
#[cfg(test)]
mod tests;
pub mod yamlex;

pub use load::{Document, LoadOptions, Schema, load, load_all, load_scalar_or_flow};
pub use scalar::decode_base64;
