//! The checker's own rules: what Salt finds only as it applies a state, or never. A rule is one
//! file, with its text, its examples, its check and its fix. docs/contributing.md shows how to add
//! one.

pub(crate) mod assumed_grains;
mod bad_argument;
mod bad_call;
mod bad_guard;
mod bad_mode;
mod bad_slot;
mod cleaned_file;
mod conflicting_arguments;
mod conflicting_states;
mod dead_source;
mod dead_target;
pub(crate) mod dead_trigger;
mod edited_managed_file;
mod hidden_file;
mod ineffective_argument;
mod irregular_space;
mod malformed_reaction;
mod malformed_step;
mod match_without_space;
pub(crate) mod misindented_context;
mod mismatched_comparison;
mod misplaced_call;
mod misplaced_comma;
mod missing_argument;
mod missing_grain;
mod missing_pillar;
mod missing_reaction;
mod missing_source;
mod misspelt_key;
mod needs_extension;
mod never_settles;
mod null_wipes_mapping;
mod pillar_reads_pillar;
mod pillar_target_in_pillar_top;
mod python_repr;
mod read_before_set;
mod relative_path;
pub(crate) mod resource_id_collision;
mod resource_without_state;
mod stray_escape;
mod swallowed_argument;
mod tag_in_string;
mod unanswered_call;
mod undone_state;
mod unknown_argument;
mod unknown_resource_type;
mod unknown_state_function;
mod unknown_state_module;
mod unmatched_step;
pub(crate) mod unmatched_target;
mod unpacked_import;
mod unparsable_file;
mod unreached_sls;
mod unread_pillar;
mod unused_file;
mod used_before_made;

use std::sync::LazyLock;

use super::rule::{Hook, Rule};
use super::tree_text::words;
use crate::workspace::wording::and_more;

/// Hooks of one kind run in this order. So `missing_argument` sees what the two rules before it
/// suggest, and `match_without_space` explains a target before `dead_target` can.
pub const ALL: &[Rule] = &[
    unknown_state_module::RULE,
    unknown_state_function::RULE,
    needs_extension::RULE,
    unknown_argument::RULE,
    swallowed_argument::RULE,
    missing_argument::RULE,
    conflicting_arguments::RULE,
    misindented_context::RULE,
    relative_path::RULE,
    bad_mode::RULE,
    bad_argument::RULE,
    ineffective_argument::RULE,
    bad_call::RULE,
    bad_guard::RULE,
    bad_slot::RULE,
    dead_trigger::RULE,
    misplaced_call::RULE,
    unpacked_import::RULE,
    missing_source::RULE,
    missing_pillar::RULE,
    missing_grain::RULE,
    irregular_space::RULE,
    null_wipes_mapping::RULE,
    pillar_reads_pillar::RULE,
    undone_state::RULE,
    cleaned_file::RULE,
    conflicting_states::RULE,
    used_before_made::RULE,
    read_before_set::RULE,
    tag_in_string::RULE,
    stray_escape::RULE,
    mismatched_comparison::RULE,
    misspelt_key::RULE,
    edited_managed_file::RULE,
    never_settles::RULE,
    unparsable_file::RULE,
    python_repr::RULE,
    dead_source::RULE,
    misplaced_comma::RULE,
    hidden_file::RULE,
    match_without_space::RULE,
    dead_target::RULE,
    pillar_target_in_pillar_top::RULE,
    unmatched_target::RULE,
    malformed_step::RULE,
    unmatched_step::RULE,
    malformed_reaction::RULE,
    missing_reaction::RULE,
    unanswered_call::RULE,
    assumed_grains::RULE,
    unknown_resource_type::RULE,
    resource_without_state::RULE,
    resource_id_collision::RULE,
    unreached_sls::RULE,
    unread_pillar::RULE,
    unused_file::RULE,
];

const MOST_LISTED: usize = 6;

pub fn hooks() -> &'static [Hook] {
    static HOOKS: LazyLock<Vec<Hook>> =
        LazyLock::new(|| ALL.iter().flat_map(|rule| rule.hooks).copied().collect());
    &HOOKS
}

/// Such as "`a`, `b` and 12 more".
fn listed(names: Vec<String>) -> String {
    let shown: Vec<_> = names.iter().take(MOST_LISTED).map(|name| format!("`{name}`")).collect();
    and_more(shown.join(", "), names.len() - shown.len())
}
