//! One minion at one moment, with its outlines, each built when it is first asked for.

use std::ops::Range;
use std::sync::{Arc, OnceLock};

use parking_lot::Mutex;
use rustc_hash::FxHashMap;

use super::outline::{self, Link, Outline};
use super::traits::Traits;
use crate::base::{FileId, Place, Problem, Result, Severity};
use crate::dashboard::View;
use crate::query::{self, RenderedFile};
use crate::salt::Outcome;
use crate::value::Text;
use crate::workspace::{Compiled, Redacted, Report, Stage, Workspace};

/// Masking a longer text takes more than a frame should.
const LONG_TEXT_BYTES: usize = 100_000;

pub struct Snapshot {
    pub(crate) workspace: Arc<Workspace>,
    pub(crate) compiled: Compiled,
    /// By [`View`].
    outlines: [OnceLock<Arc<Outline>>; View::ALL.len()],
    /// By file: the lines of the branches that the minion did not take.
    pub(super) untaken: Mutex<FxHashMap<FileId, Arc<[Range<usize>]>>>,
}

impl Snapshot {
    pub(crate) fn take(workspace: &Arc<Workspace>, minion: &str) -> Result<Self> {
        workspace.pin_minion(minion);
        let compiled = workspace.compile_id(minion, &workspace.typed_request())?;
        workspace.trace_secrets(&compiled);
        Ok(Self {
            workspace: workspace.clone(),
            compiled,
            outlines: Default::default(),
            untaken: Mutex::default(),
        })
    }

    pub fn workspace(&self) -> &Arc<Workspace> {
        &self.workspace
    }

    pub fn minion(&self) -> &str {
        &self.compiled.minion.id
    }

    /// A problem of the compile, as severe as `check` finds it for this minion.
    pub(super) fn report(&self, problem: &Problem) -> Report {
        let mut problem = problem.clone();
        self.workspace.weigh(&self.compiled, &mut problem);
        self.workspace.report(&problem)
    }

    /// Such as "Debian 12", "Salt 3008" and "web".
    pub(crate) fn traits(&self) -> Vec<Redacted> {
        let Compiled { minion, pillar, .. } = &self.compiled;
        let traits = Traits::of(&self.workspace, minion, Some(&pillar.data));
        let release = self.workspace.say(format!("Salt {}", minion.release));
        [traits.system, release].into_iter().chain(traits.roles).collect()
    }

    /// Changes and the fleet belong to no one snapshot, so for them it is `None`.
    pub(crate) fn outline(&self, view: View) -> Option<&Arc<Outline>> {
        let rows = view.spec().rows?;
        Some(
            self.outlines[view as usize]
                .get_or_init(|| rows(&self.workspace, &self.compiled).into()),
        )
    }

    /// The pillar key, state or managed file that is written at a place.
    pub(crate) fn row_at(&self, place: Place) -> Option<Link> {
        let find = |view| {
            let rows = self.outline(view)?.rows();
            let is_it = |row: &&outline::Row| match view {
                View::Files => row.place.file() == place.file(),
                View::Pillar => row.place.same_line(place),
                _ => row.written_at().same_line(place),
            };
            rows.iter().find(is_it).map(|row| Link::Row(view, row.id))
        };
        [View::Pillar, View::States, View::Files]
            .into_iter()
            .filter(|_| !place.is_none())
            .find_map(find)
    }

    /// A file after Jinja, if this minion's compile rendered it, or rendered a file that printed
    /// from it.
    pub fn rendered(&self, place: Place) -> Option<RenderedFile> {
        let renders = || self.compiled.renders().filter(|render| render.text.is_some());
        let prints_it = |text: &Text| text.pieces().any(|(_, run)| run.pos.file() == place.file());
        let own = renders().find(|render| render.file == place.file());
        let render =
            own.or_else(|| renders().find(|render| render.text.as_ref().is_some_and(prints_it)))?;
        query::rendered_file(&self.workspace, render)
    }

    /// Masks the longest files, before and after Jinja, so that no key has to. It is for a thread
    /// that nobody waits for.
    pub(crate) fn prepare_long_files(&self) {
        let renders = self.compiled.renders();
        for render in renders
            .filter(|render| render.text.as_ref().is_some_and(|text| text.len() > LONG_TEXT_BYTES))
        {
            self.workspace.source_lines(render.file);
            query::rendered_file(&self.workspace, render);
        }
    }

    /// Whether Salt would refuse the minion at a stage, or before it.
    pub fn is_refused(&self, stage: Stage) -> bool {
        self.outcomes(stage).any(Outcome::is_broken)
    }

    /// The first reason why Salt would refuse the minion.
    pub(super) fn refusal(&self) -> Option<&Problem> {
        let outcome = self.outcomes(Stage::Lowstate).find(|outcome| outcome.is_broken())?;
        let is_error = |problem: &&Problem| problem.severity_if_certain == Severity::Error;
        outcome.all_problems().filter(is_error).min_by_key(|problem| problem.severity())
    }

    /// Whether something broke since `earlier`, so that this one shows less. A tree that never
    /// compiled can break too.
    pub(crate) fn is_worse_than(&self, earlier: &Self, stage: Stage) -> bool {
        let mut failed = self
            .outcomes(stage)
            .flat_map(|outcome| &outcome.renders)
            .filter(|render| render.failed);
        let did_render = |file: FileId| {
            earlier.compiled.renders().any(|render| render.file == file && !render.failed)
        };
        self.is_refused(stage)
            && (!earlier.is_refused(stage) || failed.any(|render| did_render(render.file)))
    }

    fn outcomes(&self, last: Stage) -> impl Iterator<Item = &Outcome> {
        self.compiled
            .outcomes()
            .filter(move |(stage, _)| *stage <= last)
            .map(|(_, outcome)| outcome)
    }
}
