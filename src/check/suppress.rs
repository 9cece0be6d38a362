//! Silencing a rule: with a comment at the line or in the file, or with `ignore:` in the settings.

use parking_lot::RwLock;
use rustc_hash::{FxHashMap, FxHashSet};
use smol_str::SmolStr;

use crate::base::{Code, FileId, Problem, fnmatch};
use crate::workspace::Workspace;

const MARK: &str = "saltscope:";
/// Lines count from 1, so this is none of them.
const WHOLE_FILE: u32 = 0;

/// Each line and rule that the comments of one file silence.
type Suppressions = FxHashSet<(u32, SmolStr)>;
type Comments = RwLock<FxHashMap<FileId, Suppressions>>;

pub fn is_silenced(workspace: &Workspace, problem: &Problem) -> bool {
    let real = workspace.site.real_place(problem.place);
    let moved = real.map(|place| Problem { place, ..problem.clone() });
    let problem = moved.as_ref().unwrap_or(problem);
    by_settings(workspace, problem) || by_comment(workspace, problem)
}

/// A warning for each entry of `ignore:` that names no rule.
pub fn misspelt_rules(workspace: &Workspace) -> impl Iterator<Item = Problem> {
    workspace.site.settings.ignore.iter().filter_map(|entry| {
        let name = entry
            .as_str()?
            .split_whitespace()
            .next()
            .filter(|name| Code::from_name(name).is_none())?;
        let problem =
            Problem::warning(Code::BadSetting, format!("there is no rule `{name}` to ignore"))
                .at(entry.pos);
        Some(*problem.suggesting(name, Code::ALL.iter().map(|code| code.name())))
    })
}

/// An entry is a rule's name, and then perhaps globs for the paths in which it is silenced.
fn by_settings(workspace: &Workspace, problem: &Problem) -> bool {
    let settings = &workspace.site.settings;
    let is_within = |pattern: &str| {
        let path = problem.place.file().path();
        fnmatch::matches(
            pattern,
            &path.strip_prefix(settings.folder()).unwrap_or(path).to_string_lossy(),
        )
    };
    settings.ignore.iter().filter_map(|entry| entry.as_str()).any(|entry| {
        let mut words = entry.split_whitespace().peekable();
        words.next() == Some(problem.code.name())
            && (words.peek().is_none() || words.any(is_within))
    })
}

fn by_comment(workspace: &Workspace, problem: &Problem) -> bool {
    let (place, known) = (problem.place, workspace.engine.cache_for_revision.get::<Comments>());
    let silences = |silenced: &Suppressions| {
        [place.line(), WHOLE_FILE]
            .into_iter()
            .any(|line| silenced.contains(&(line, problem.code.name().into())))
    };
    if let Some(silenced) = known.read().get(&place.file()) {
        return silences(silenced);
    }
    let file =
        (!place.is_none()).then(|| workspace.engine.sources.read(place.file()).ok()?).flatten();
    let silenced = file.map(|file| read_comments(&file.text)).unwrap_or_default();
    silences(known.write().entry(place.file()).or_insert(silenced))
}

/// Finds each comment such as `# saltscope: ignore a, b`.
fn read_comments(text: &str) -> Suppressions {
    let mut silenced = Suppressions::default();
    for (line, number) in text.lines().zip(1..) {
        let Some((_, after)) = line.split_once(MARK).filter(|(before, _)| before.contains('#'))
        else {
            continue;
        };
        let mut words = after.split([' ', '\t', ',', '#']).filter(|word| !word.is_empty());
        let stands_alone = line.trim_start().trim_start_matches('{').starts_with('#');
        let lines = match words.next() {
            Some("ignore") => number..=number + u32::from(stands_alone),
            Some("ignore-file") => WHOLE_FILE..=WHOLE_FILE,
            _ => continue,
        };
        silenced.extend(words.flat_map(|rule| {
            lines.clone().map(move |line| (line, rule.trim_end_matches('-').into()))
        }));
    }
    silenced
}
