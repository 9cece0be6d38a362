//! The filters that Salt adds to Jinja's, and those of Jinja's that it replaces.

mod hash;
mod host;
mod itertools;
mod network;
mod serialize;
#[cfg(test)]
mod tests;
mod twister;
mod xml;

use crate::jinja::{Filter, FilterFn, Needs, Settings};

const TABLES: &[&[(&str, FilterFn, Needs)]] =
    &[serialize::FILTERS, hash::FILTERS, host::FILTERS, itertools::FILTERS, network::FILTERS, xml::FILTERS];

pub fn filter(name: &str, _settings: &Settings) -> Option<Filter> {
    TABLES.iter().copied().flatten().find(|(known, ..)| *known == name).map(|&(_, run, needs)| Filter { run, needs })
}

pub fn names() -> impl Iterator<Item = &'static str> {
    TABLES.iter().copied().flatten().map(|(name, ..)| *name)
}
