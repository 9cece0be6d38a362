//! Every filter by its name.

mod html;
mod numbers;
mod replaced;
mod salt;
mod sequences;
mod text;

use super::{Filter, FilterFn, Settings, UnknownPolicy};

type Row = (&'static str, FilterFn, UnknownPolicy);
type Table = &'static [Row];

const TABLES: [Table; 4] = [sequences::FILTERS, text::FILTERS, numbers::FILTERS, html::FILTERS];

/// What Salt's `SerializerExtension` adds.
pub const SERIALIZERS: [&str; 15] = [
    "json",
    "yaml",
    "xml",
    "python",
    "load_yaml",
    "load_json",
    "load_text",
    "dict_to_sls_yaml_params",
    "combinations",
    "combinations_with_replacement",
    "compress",
    "permutations",
    "product",
    "zip",
    "zip_longest",
];

fn all(settings: &Settings) -> impl Iterator<Item = &'static Row> + use<> {
    TABLES.into_iter().chain(salt::tables(settings)).flatten()
}

pub fn filter(name: &str, settings: &Settings) -> Option<Filter> {
    find(all(settings), name)
}

/// The filter of this name when Salt adds nothing to Jinja but its serializers.
pub fn stock(name: &str) -> Option<Filter> {
    if SERIALIZERS.contains(&name) {
        return filter(name, &Settings::default());
    }
    find(TABLES.into_iter().chain([replaced::FILTERS]).flatten(), name)
}

fn find(mut rows: impl Iterator<Item = &'static Row>, name: &str) -> Option<Filter> {
    rows.find(|(known, ..)| *known == name).map(|&(_, run, needs)| Filter { run, needs })
}

/// The names that any release has.
pub fn names() -> impl Iterator<Item = &'static str> {
    all(&Settings { entries_filters: true, ..Settings::default() }).map(|(name, ..)| *name)
}

/// Whether a filter of this name writes to its input.
pub fn mutates(name: &str) -> bool {
    name.ends_with("_dict_key_value")
}
