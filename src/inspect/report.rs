//! Problems and source text as a reader gets them: masked, and with paths as the user would name them.

use std::fmt;
use std::path::Path;
use std::sync::Arc;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

use super::{Mask, Workspace};
use crate::source::{FileId, Fix, Place, Problem, Severity, marked};
use crate::value::Value;

const ESCAPED_IN_URIS: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'-').remove(b'_').remove(b'.').remove(b'~');

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Location {
    pub path: &'static Path,
    pub place: Place,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Report {
    pub code: &'static str,
    pub severity: Severity,
    pub location: Option<Location>,
    pub message: String,
    pub help: Option<String>,
    pub notes: Vec<(Option<Location>, String)>,
    pub fix: Option<Fix>,
}

/// `file:line`, or just the name of an input that has no lines.
impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}", self.path.display())?;
        if self.place.file().path().is_absolute() { write!(f, ":{}", self.place.line()) } else { Ok(()) }
    }
}

impl Location {
    /// `file` and `line` as data has them. Without a location, both are null.
    pub fn fields(location: Option<Self>) -> [(&'static str, Value); 2] {
        let file = location.map(|location| location.path.to_string_lossy().into_owned());
        [("file", file.into()), ("line", location.map(|location| i64::from(location.place.line())).into())]
    }
}

/// A `file:` URI, or for a relative path a relative one.
pub fn uri_of(path: &Path) -> String {
    let scheme = if path.is_absolute() { "file://" } else { "" };
    format!("{scheme}{}", utf8_percent_encode(&path.to_string_lossy(), ESCAPED_IN_URIS))
}

impl Report {
    /// For a problem that arose before there was a workspace.
    pub fn new(problem: &Problem, mask: Mask, cwd: &Path) -> Self {
        let message = |text: &String| mask.message(text);
        Self {
            code: problem.code,
            severity: problem.severity,
            location: locate(problem.place, cwd),
            message: message(&problem.message),
            help: problem.help.as_ref().map(message),
            notes: problem.notes.iter().map(|note| (locate(note.place, cwd), message(&note.message))).collect(),
            fix: problem.fix.clone().filter(|fix| marked::masked(&fix.wrong) == fix.wrong),
        }
    }

    /// The message and its help, as one sentence.
    pub fn with_help(&self) -> String {
        self.help.as_ref().map_or_else(|| self.message.clone(), |help| format!("{}; {help}", self.message))
    }
}

fn locate(place: Place, cwd: &Path) -> Option<Location> {
    let path = place.file().path();
    (!place.is_none()).then(|| Location { path: path.strip_prefix(cwd).unwrap_or(path), place })
}

impl Workspace {
    pub fn report(&self, problem: &Problem) -> Report {
        Report::new(problem, self.mask, &self.choices.cwd)
    }

    pub fn locate(&self, place: Place) -> Option<Location> {
        locate(place, &self.choices.cwd)
    }

    /// The masked lines of a file; none if it cannot be read.
    pub fn source_lines(&self, file: FileId) -> Arc<[String]> {
        let mask_file = || {
            let Ok(Some(source)) = self.engine.sources.read(file) else { return Arc::default() };
            self.masked_lines(&source).into()
        };
        self.masked_files.lock().entry((file, self.mask)).or_insert_with(mask_file).clone()
    }

    pub(super) fn is_in_pillar(&self, file: FileId) -> bool {
        self.site.options.pillar_roots.names_of(file).next().is_some()
    }

    /// One masked line; empty if there is none.
    pub(super) fn source_line(&self, place: Place) -> String {
        let index = (place.line() as usize).checked_sub(1);
        index.and_then(|index| self.source_lines(place.file()).get(index).cloned()).unwrap_or_default()
    }
}
