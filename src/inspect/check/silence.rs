//! Silencing a rule: with a comment at the line or in the file, or with `ignore:` in the settings.

use super::catalogue;
use crate::inspect::Workspace;
use crate::source::Problem;
use crate::value::glob;

const MARK: &str = "saltscope:";

pub fn is_silenced(workspace: &Workspace, problem: &Problem) -> bool {
    by_settings(workspace, problem) || by_comment(workspace, problem)
}

/// A warning for each entry of `ignore:` that names no rule.
pub fn misspelt_rules(workspace: &Workspace) -> impl Iterator<Item = Problem> {
    workspace.site.settings.ignore.iter().filter_map(|entry| {
        let name = entry.as_str()?.split_whitespace().next().filter(|name| catalogue::rule(name).is_none())?;
        let problem = Problem::warning("bad-setting", format!("there is no rule `{name}` to ignore")).at(entry.site);
        Some(*problem.suggesting(name, catalogue::all().map(|rule| rule.name)))
    })
}

/// An entry is a rule's name, and then perhaps globs for the paths in which it is silenced.
fn by_settings(workspace: &Workspace, problem: &Problem) -> bool {
    let settings = &workspace.site.settings;
    let is_within = |pattern: &str| {
        let path = problem.place.file().path();
        glob::matches(pattern, &path.strip_prefix(settings.folder()).unwrap_or(path).to_string_lossy())
    };
    settings.ignore.iter().filter_map(|entry| entry.as_str()).any(|entry| {
        let mut words = entry.split_whitespace().peekable();
        words.next() == Some(problem.code) && (words.peek().is_none() || words.any(is_within))
    })
}

fn by_comment(workspace: &Workspace, problem: &Problem) -> bool {
    let place = problem.place;
    let Some(file) = (!place.is_none()).then(|| workspace.engine.sources.read(place.file()).ok()?).flatten() else {
        return false;
    };
    if memchr::memmem::find(file.text.as_bytes(), MARK.as_bytes()).is_none() {
        return false;
    }
    let above = file.line(place.line().saturating_sub(1)).filter(|line| is_only_comment(line));
    file.line(place.line()).into_iter().chain(above).any(|line| names(line, "ignore", problem.code))
        || file.text.lines().any(|line| names(line, "ignore-file", problem.code))
}

fn is_only_comment(line: &str) -> bool {
    line.trim_start().trim_start_matches('{').starts_with('#')
}

/// Whether the line has a comment such as `# saltscope: ignore a, b` that lists `code`.
fn names(line: &str, verb: &str, code: &str) -> bool {
    let Some((before, after)) = line.split_once(MARK) else { return false };
    let mut words = after.split([' ', '\t', ',', '\r', '#']).filter(|word| !word.is_empty());
    before.contains('#') && words.next() == Some(verb) && words.any(|word| word.trim_end_matches('-') == code)
}
