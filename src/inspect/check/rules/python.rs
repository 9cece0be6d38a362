//! What the tree's `_states` and `_grains` offer, found by reading them.

use super::functions::Parameters;
use crate::inspect::Workspace;
use crate::site::{Plugin, defines, plugins};
use crate::source::{Note, Problem};

/// It errs towards yes: a module can also import a function, or make it up as it loads.
pub fn may_define(text: &str, function: &str) -> bool {
    let names_it = |line: &str| line.split([' ', ',', '(', ')']).any(|word| word == function || word == "*");
    defines(text, function)
        || ["globals()", "setattr(", "__getattr__"].iter().any(|trick| text.contains(trick))
        || text.lines().filter(|line| line.trim_start().starts_with("from ")).any(names_it)
}

pub fn functions(text: &str) -> impl Iterator<Item = &str> {
    let names = text.lines().filter_map(|line| line.strip_prefix("def ")?.split('(').next());
    names.map(|name| name.trim().trim_end_matches('_')).filter(|name| !name.starts_with('_'))
}

/// Nothing unless the function has one plain `def`: a decorator can change what it takes.
pub fn parameters<'t>(text: &'t str, function: &str) -> Option<Parameters<'t>> {
    let opening = format!("\ndef {function}(");
    let (before, rest) = text.split_once(&opening).filter(|(_, rest)| !rest.contains(&opening))?;
    if before.lines().rev().take_while(|line| !line.trim().is_empty()).any(|line| line.starts_with('@')) {
        return None;
    }
    let mut parameters = Parameters { names: vec![], required: vec![], takes_any: false };
    for piece in split_parameters(rest)? {
        let piece = piece.lines().map(str::trim).find(|line| !line.is_empty() && !line.starts_with('#'));
        let Some(piece) = piece.and_then(|piece| piece.split('#').next()) else { continue };
        let name = piece.split([':', '=']).next().unwrap_or_default().trim();
        parameters.takes_any |= name.starts_with("**");
        if !name.starts_with(['*', '/']) {
            parameters.names.push(name);
            parameters.required.extend((!piece.contains(['=', '['])).then_some(name));
        }
    }
    Some(parameters)
}

/// The text between the commas of a parameter list, given all that follows its opening parenthesis.
fn split_parameters(text: &str) -> Option<Vec<&str>> {
    let (mut pieces, mut start, mut depth, mut closer, mut is_escaped) = (vec![], 0, 0usize, None, false);
    for (at, character) in text.char_indices() {
        match (closer, character) {
            (Some(_), _) if std::mem::take(&mut is_escaped) => {}
            (Some('"' | '\''), '\\') => is_escaped = true,
            (Some(end), _) => closer = closer.filter(|_| character != end),
            (None, '"' | '\'') => closer = Some(character),
            (None, '#') => closer = Some('\n'),
            (None, '(' | '[' | '{') => depth += 1,
            (None, ',' | ')') if depth == 0 => {
                pieces.push(&text[std::mem::replace(&mut start, at + 1)..at]);
                if character == ')' {
                    return Some(pieces);
                }
            }
            (None, ')' | ']' | '}') => depth = depth.checked_sub(1)?,
            (None, _) => {}
        }
    }
    None
}

/// Points from a missing grain to the module of the tree that provides it.
pub fn name_grains_module(workspace: &Workspace, problem: &mut Problem) {
    let Some(grain) = problem.missing.as_deref().filter(|_| problem.code == "missing-grain") else { return };
    let spellings = [format!("'{grain}'"), format!("\"{grain}\""), format!("({grain}=")];
    let provider = plugins(&workspace.engine, Plugin::Grains)
        .values()
        .flatten()
        .find_map(|file| Some(file.place(spellings.iter().find_map(|spelling| file.text.find(spelling))?)));
    if let Some(place) = provider {
        let module = workspace.path(place.file()).display();
        problem.help = Some(format!(
            "{module} provides it, but this minion has not synced that yet: run `saltutil.sync_grains` on it"
        ));
        problem.fix = None;
        problem.notes.insert(0, Note { place, message: "it is set here".into() });
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_signature_is_read_across_lines_strings_and_comments() {
        let text =
            "\ndef present(name,  # it's, (odd\n    port: int,\n    tags=('a,', \")\"), *, mode='\\'', **rest):\n";
        let found = parameters(text, "present").unwrap();
        assert_eq!((found.names, found.required), (vec!["name", "port", "tags", "mode"], vec!["name", "port"]));
        assert!(found.takes_any);
        assert!(parameters("\n@wraps\ndef present(name):\n", "present").is_none());
    }
}
