//! saltscope compiles a Salt tree without Salt, and says why each value is what it is.
//!
//! Each layer uses only those listed before it: `source`, `value`, `yaml`, `jinja`, `salt`, `site`, `inspect`,
//! and then the three views `tui`, `lsp` and `cli`.

pub mod cli;
pub mod inspect;
pub mod jinja;
pub mod lsp;
pub mod salt;
pub mod site;
pub mod source;
pub mod tui;
pub mod value;
pub mod yaml;
