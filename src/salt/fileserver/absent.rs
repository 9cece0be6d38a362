//! What a clone lacks and the real site has. That is no mistake: what it would give is unknown.
//! The [host](crate::salt::Host::absence) weighs the evidence.

use std::path::Path;

use crate::base::{Code, FileId, Place, Problem};
use crate::salt::{Engine, Roots};
use crate::value::Unknown;

/// How each tool that keeps a file's content elsewhere starts the file, its name, and what to do.
const STAND_INS: [(&str, &str, &str); 3] = [
    ("\0GITCRYPT\0", "git-crypt", "run `git-crypt unlock`"),
    ("U2FsdGVkX1", "transcrypt", "run `transcrypt` with the repository's password"),
    ("version https://git-lfs.github.com/spec/", "Git LFS", "run `git lfs pull`"),
];

/// A name that leads nowhere.
#[derive(Clone, Copy)]
pub struct Sought<'a> {
    pub kind: SoughtKind,
    pub name: &'a str,
    pub roots: &'a Roots,
    pub env: &'a str,
    /// Where the name is written, if that is known.
    pub place: Place,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum SoughtKind {
    Sls,
    /// A template, or the file or folder of a `salt://` URL. A folder's name ends in a slash.
    Path,
    /// Salt goes on without it, so its absence is no sign that it is kept elsewhere.
    OptionalFile(FileId),
    Environment,
    StateModule,
    /// With a colon between its parts. An empty name asks about the pillar as a whole.
    PillarKey,
}

impl Engine {
    /// Gives the problem about a name its cause, if the clone merely lacks what is named.
    pub(crate) fn excused(&self, problem: Box<Problem>, sought: Sought) -> Box<Problem> {
        match self.host.absence(self, sought, &problem) {
            Some(cause) => problem.caused_by(cause),
            None => problem,
        }
    }

    /// The same for the name of an environment.
    pub(crate) fn excused_env(
        &self,
        problem: Box<Problem>,
        roots: &Roots,
        env: &str,
    ) -> Box<Problem> {
        let (kind, place) = (SoughtKind::Environment, Place::NONE);
        self.excused(problem.missing(env), Sought { kind, name: env, roots, env, place })
    }

    /// The problem with a template at a path of the master's, of which even the folder is not here.
    pub(crate) fn excused_on_master(&self, problem: Box<Problem>, path: &str) -> Box<Problem> {
        let folder = self.moved_into_checkout(path).and_then(|file| file.path().parent());
        let is_lacking = folder.is_some_and(|it| self.sources.list(FileId::of(it)).is_empty());
        if !is_lacking || !self.host.is_clone() {
            return problem;
        }
        let cause = Problem::note(Code::NotInClone, "the clone lacks some folders of the master");
        problem.caused_by(cause.with_help("map them with `paths:` in .saltscope.yaml"))
    }

    /// The problem with a file that a template may do without, if there is evidence that the real
    /// site has that very file.
    pub(crate) fn kept_out(&self, file: FileId) -> Option<Box<Problem>> {
        let (roots, place) = (&self.options.file_roots, Place::NONE);
        let name = file.path().file_name()?.to_str()?;
        let problem = Problem::note(Code::NotInClone, format!("there is no file `{name}`"));
        let kind = SoughtKind::OptionalFile(file);
        let problem =
            self.excused(problem.missing(name), Sought { kind, name, roots, env: "", place });
        problem.cause.is_some().then_some(problem)
    }

    /// The problem with a file whose real content is encrypted, was not fetched, or lies behind a
    /// link out of the checkout.
    pub fn locked(&self, file: FileId) -> Option<Box<Problem>> {
        if !self.host.is_clone() {
            return None;
        }
        let lock_of = |content: &[u8]| {
            STAND_INS.into_iter().find(|(start, ..)| content.starts_with(start.as_bytes()))
        };
        let locked = |(_, tool, step)| {
            Problem::note(Code::NotInClone, format!("some files are locked by {tool}"))
                .with_help(step)
        };
        let cause = match self.sources.read(file) {
            Ok(source) => locked(lock_of(source?.text.as_bytes())?),
            Err(problem) if problem.code == Code::NotUtf8 => {
                locked(lock_of(&self.sources.read_bytes(file)?)?)
            }
            Err(_) => self.link_out(file.path())?,
        };
        let problem = Problem::note(Code::NotInClone, "what this file holds is unknown");
        Some(problem.at(file.start()).caused_by(cause))
    }

    /// The note about links out of the checkout, if `path` is one or lies beneath one.
    pub(crate) fn link_out(&self, path: &Path) -> Option<Box<Problem>> {
        let link = path.ancestors().take_while(|above| self.sources.leads_out(above)).last()?;
        let name = link.file_name()?.display();
        let note =
            Problem::note(Code::NotInClone, format!("the link `{name}` leads out of the checkout"));
        Some(note.with_help("if its target is here, name that with --file-root or --pillar-root, or run `saltscope trust`"))
    }
}

/// Stands for what a problem with a [cause](Problem::cause) is about.
pub fn unknown_of(problem: &Problem) -> Unknown {
    let file = || problem.place.file().path().file_name().unwrap_or_default().to_string_lossy();
    let name = problem.missing.as_deref().map_or_else(file, Into::into);
    Unknown::new(&format!("the content of {name}"))
}
