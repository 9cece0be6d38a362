//! Every filter by its name: Salt's first, since they replace Jinja's `max`, `min`, `tojson` and `unique`.

mod html;
mod numbers;
mod salt;
mod sequences;
mod text;

use super::{Filter, FilterFn, Needs, Settings};

type Table = &'static [(&'static str, FilterFn, Needs)];

const TABLES: [Table; 4] = [sequences::FILTERS, text::FILTERS, numbers::FILTERS, html::FILTERS];

pub fn filter(name: &str, settings: &Settings) -> Option<Filter> {
    let own = || TABLES.into_iter().flatten().find(|(known, ..)| *known == name);
    salt::filter(name, settings).or_else(|| own().map(|&(_, run, needs)| Filter { run, needs }))
}

pub fn names() -> impl Iterator<Item = &'static str> {
    TABLES.into_iter().flatten().map(|(name, ..)| *name).chain(salt::names())
}
