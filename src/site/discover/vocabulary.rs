//! What the name of a folder or file suggests, in the words that Salt's users share. A name only
//! weighs in beside the tree's own evidence, and settles what that leaves open.

use std::path::{Path, PathBuf};

const STATES: [&str; 6] = ["salt", "states", "state", "roots", "file_root", "file_roots"];
/// Folders that only hold the parts of a site together.
const WRAPPERS: [&str; 3] = ["srv", "saltstack", "formulas"];
const CONFIGURATION: [&str; 5] = ["etc", "config", "conf", "salt-config", "cfg"];
const SAMPLES: [&str; 15] = [
    "test", "tests", "testing", "spec", "fixtures", "doc", "docs", "example", "examples", "sample",
    "samples", "dist", "dummy", "mock", "kitchen",
];
/// Folders of what states copy to a minion.
const PAYLOADS: [&str; 2] = ["files", "templates"];
/// Of several folders that each have a top file, the one that is taken first.
pub const MAIN_STAGES: [&str; 3] = ["base", "prod", "production"];
pub const PLUGIN_FOLDERS: [&str; 7] =
    ["_states", "_modules", "_grains", "_renderers", "_pillar", "_runners", "_utils"];

pub fn name_of(path: &Path) -> &str {
    path.file_name().and_then(|name| name.to_str()).unwrap_or_default()
}

pub fn says_states(name: &str) -> bool {
    STATES.contains(&name)
}

/// `_pillar` holds Python, and a formula may have the word in its name.
pub fn says_pillar(name: &str) -> bool {
    (name.contains("pillar") || name.contains("Pillar"))
        && !name.starts_with('_')
        && !name.contains("formula")
}

pub fn says_sample(name: &str) -> bool {
    name.split(['.', '-', '_']).any(|word| SAMPLES.contains(&word))
}

/// Such as `top.sls.example` or `top.sample.sls`, from which a user or a build makes the real one.
pub fn says_sample_top(name: &str) -> bool {
    let is_variant = name.starts_with("top.sls.") && !name.ends_with(".swp");
    is_variant || name.starts_with("top.") && name.ends_with(".sls") && says_sample(name)
}

pub fn says_reactions(name: &str) -> bool {
    ["reactor", "reactors", "reactions"].contains(&name)
}

pub fn says_payload(name: &str) -> bool {
    PAYLOADS.contains(&name)
}

/// Whether the name stands for a part of a site, and so does not tell one site from another.
pub fn says_part(name: &str) -> bool {
    says_states(name) || says_pillar(name) || WRAPPERS.contains(&name)
}

pub fn says_configuration(name: &str) -> bool {
    CONFIGURATION.contains(&name)
}

/// How sure it is that the file is an example of pillar: the lower, the surer.
pub fn example_rank(name: &str) -> Option<u8> {
    let is_data =
        |ending| ["sls", "yaml", "yml", "pillar"].contains(&ending) || says_sample(ending);
    let (stem, ending) = name.rsplit_once('.').filter(|_| says_pillar(name))?;
    match stem {
        _ if !is_data(ending) => None,
        _ if name.starts_with("pillar.example") => Some(0),
        _ if says_sample(name) => Some(1),
        "pillar" => Some(2),
        _ => None,
    }
}

/// The names that lead from `top` down to `path`.
pub fn names_below<'a>(top: &Path, path: &'a Path) -> impl Iterator<Item = &'a str> + use<'a> {
    path.strip_prefix(top).unwrap_or(Path::new("")).iter().filter_map(|name| name.to_str())
}

/// The words in those names.
pub fn words_below<'a>(top: &Path, path: &'a Path) -> impl Iterator<Item = &'a str> + use<'a> {
    names_below(top, path).flat_map(|name| name.split(['.', '-', '_']))
}

/// The nearest folder at or above `path`, and within `top`, whose name is not `passed`.
pub fn climb(top: &Path, path: &Path, passed: impl Fn(&str) -> bool) -> PathBuf {
    let mut within = path.ancestors().take_while(|folder| folder.starts_with(top));
    within.find(|folder| !passed(name_of(folder))).unwrap_or(top).into()
}
