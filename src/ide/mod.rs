//! A site as an editor has it: unsaved text, a current minion, and questions about the place of a
//! cursor. It speaks in files and byte offsets, and all its words are masked.

mod background_check;
mod completion;
mod cursor;
mod diagnostics;
mod document_symbols;
mod evaluate;
mod file_context;
mod fleet_index;
mod goto_definition;
mod hover;
mod hover_fleet;
mod hover_written;
mod membership;
mod references;

use std::cell::RefCell;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use indexmap::{IndexMap, IndexSet};
use rayon::{ThreadPool, ThreadPoolBuilder};
use rustc_hash::FxHashMap;
use smol_str::SmolStr;

use crate::base::{Code, FileId, Problem, Result, limits};
use crate::check::DedupKey;
use crate::site::CliOptions;
use crate::vfs::{Changes, SourceFile};
pub use crate::workspace::Span;
use crate::workspace::fleet::{CancelOnDrop, FleetRun};
use crate::workspace::{Compiled, LiveWorkspace, Mask, Saves, Selection, Workspace};
pub use background_check::CheckResults;
use background_check::{CheckJob, MinionChecker};
pub use completion::{Completions, Offer, OfferKind};
pub use diagnostics::Diagnostic;
pub use document_symbols::{Symbol, SymbolKind};
pub use file_context::FileContext;
use fleet_index::FleetIndex;
pub use hover::Hover;
use hover_fleet::FleetValues;
pub use membership::Membership;
use references::Searches;

/// A question about a file that no known minion reaches waits for this many more to be visited.
const MOST_SOUGHT: usize = 32;
const MOST_PER_JOB: usize = 128;

pub struct Editor {
    live: LiveWorkspace,
    /// By the path that the editor knows it by.
    buffers: IndexMap<PathBuf, Buffer>,
    chosen: Option<SmolStr>,
    current: SmolStr,
    fleet: Fleet,
    /// One thread for all work on other minions. In the common pool, it could hold up the current
    /// one.
    background: Arc<ThreadPool>,
    /// The compiles of the minions that were asked about since the last change.
    compiles: FxHashMap<SmolStr, Arc<Compiled>>,
    /// The findings of open files that no minion reaches, since the last change.
    alone: FxHashMap<FileId, Vec<fleet_index::Found>>,
    /// The findings in all branches of the open files, once a job has brought them.
    explored: Option<Vec<fleet_index::Found>>,
}

/// What is known so far about all the minions.
#[derive(Default)]
struct Fleet {
    fleet_index: FleetIndex,
    /// The fleet's values under the latest hover.
    fleet_values: RefCell<Option<FleetValues>>,
    searches: RefCell<Searches>,
    /// Replacing it cancels the jobs that are under way.
    wanted: CancelOnDrop,
}

struct Buffer {
    /// What the site calls it. Links can give it several names; the first is in a root if any is.
    names: Vec<FileId>,
    text: String,
}

impl Editor {
    /// Without a name, the current minion is the first that is known.
    pub fn open(cli_options: CliOptions, mask: Mask, minion: Option<&str>) -> Result<Self> {
        let background =
            ThreadPoolBuilder::new().num_threads(1).stack_size(limits::STACK_BYTES).build();
        let background = background.map_err(|error| {
            Problem::error(Code::System, format!("a thread did not start: {error}"))
        })?;
        let mut editor = Self {
            live: LiveWorkspace::open(cli_options, mask)?,
            buffers: IndexMap::new(),
            chosen: minion.map(SmolStr::from),
            current: SmolStr::default(),
            fleet: Fleet::default(),
            background: background.into(),
            compiles: FxHashMap::default(),
            alone: FxHashMap::default(),
            explored: None,
        };
        editor.list_minions()?;
        Ok(editor)
    }

    pub fn workspace(&self) -> &Workspace {
        self.live.current()
    }

    pub fn minion(&self) -> &str {
        &self.current
    }

    /// Whether a name or glob matches a minion that the site knows.
    pub fn knows(&self, minion: &str) -> bool {
        let first = self
            .workspace()
            .select(&Selection::glob(minion))
            .ok()
            .and_then(|ids| ids.into_iter().next());
        first.is_some_and(|id| {
            self.workspace().site.minion_ids().is_ok_and(|known| known.contains(&id))
        })
    }

    /// Makes the first minion that a name or glob matches the current one. Returns true if an
    /// inventory knows it.
    pub fn choose(&mut self, minion: &str) -> Result<bool> {
        let id = self.workspace().select(&Selection::glob(minion))?.swap_remove(0);
        self.workspace().site.minion(&id)?;
        self.chosen = Some(id);
        self.alone.clear();
        self.list_minions()?;
        Ok(self.workspace().site.minion_ids()?.contains(&self.current))
    }

    /// Takes a file's unsaved text, or with `None` goes back to the saved one.
    pub fn edit(&mut self, path: &Path, text: Option<String>) {
        let names = self
            .buffers
            .get(path)
            .map_or_else(|| self.names_of(path), |buffer| buffer.names.clone());
        for &file in names.iter().filter(|_| !self.buffers.contains_key(path)) {
            let is_only_sls = || self.live.current().engine.is_only_sls(file);
            self.fleet.fleet_index.opened(file, background_check::may_be_copied(file), is_only_sls);
        }
        for file in &names {
            let before = self.source(*file);
            self.live.replace(self.workspace().with_buffer(*file, text.clone()));
            self.forget_answers();
            match (before, self.source(*file)) {
                (Some(before), Some(after)) if before.text == after.text => {}
                (Some(_), Some(_)) => self.text_changed(*file),
                _ => self.fleet.fleet_index.changed_everywhere(),
            }
        }
        match text {
            Some(text) => self.buffers.insert(path.into(), Buffer { names, text }),
            None => self.buffers.shift_remove(path),
        };
    }

    /// Takes in what happened on disk. Returns true if anything is different now.
    pub fn saved(&mut self, saves: &Saves) -> bool {
        let before = self.live.current().clone();
        let chosen = self.chosen.as_deref();
        let update = self.live.take_in(saves, &|fresh| first_minion(fresh, chosen).map(drop));
        let (after, changes) = (self.live.current().clone(), &update.changes);
        if !Arc::ptr_eq(&before.site, &after.site) {
            self.start_over();
        } else if !changes.is_empty() {
            self.forget_answers();
            let stays =
                |file| before.engine.sources.exists(file) == after.engine.sources.exists(file);
            match Vec::from_iter(&changes.files)[..] {
                [&file] if changes.folders.is_empty() && stays(file) => self.text_changed(file),
                _ => self.fleet.fleet_index.changed_everywhere(),
            }
        }
        rayon::spawn(move || drop(before));
        // Without an inventory, the minions are those that the saved top files name.
        let has_other_minions = !saves.touched.is_empty() && self.list_minions().unwrap_or(false);
        has_other_minions || !update.is_empty()
    }

    /// Whether no minion is left to visit.
    pub fn is_settled(&self) -> bool {
        self.buffers.is_empty() || self.fleet.fleet_index.is_done() && self.explored.is_some()
    }

    /// Has the next few minions visited in the background. What `tell` is given then is for
    /// [`Editor::visited`].
    pub fn send_job(&mut self, tell: impl FnOnce(CheckResults) + Send + 'static) {
        let job = self.job();
        self.background.spawn(move || tell(job.run()));
    }

    fn job(&mut self) -> CheckJob {
        let minions = self.fleet.fleet_index.upcoming(MOST_PER_JOB);
        CheckJob {
            checker: self.checker(),
            run: FleetRun::interactive(minions),
            explore_as: self.explored.is_none().then(|| self.current.clone()),
            cancel: self.fleet.wanted.token(),
        }
    }

    /// Takes in what a job has found, unless something has changed since it set out.
    pub fn visited(&mut self, visits: CheckResults) {
        if !visits.cancel.is_cancelled() {
            if let Some(problems) = visits.explored {
                let keyed = |problem| (DedupKey::of(&problem), Arc::new(problem));
                self.explored = Some(problems.into_iter().map(keyed).collect());
            }
            visits
                .examined
                .into_iter()
                .for_each(|(minion, examined)| self.fleet.fleet_index.store(&minion, examined));
        }
    }

    /// Asks about an open file: of the current minion if that reaches it, else of one that does.
    /// An orchestration or a reaction is the master's.
    pub fn file_context<T>(
        &mut self,
        path: &Path,
        ask: impl FnOnce(&FileContext) -> T,
    ) -> Result<Option<T>> {
        let Some(file) = self.buffers.get(path).and_then(|buffer| buffer.names.first().copied())
        else {
            return Ok(None);
        };
        self.refresh(&self.current.clone());
        let on_master = self.workspace().request_on_master(file);
        let compiled = match on_master.filter(|_| self.minion_using(file).is_none()) {
            Some(request) => self.workspace().compile_on_master(&request)?.0.into(),
            None => self.compile_reaching(file)?,
        };
        Ok(self.source(file).map(|source| ask(&FileContext::new(self, &compiled, &source))))
    }

    /// Falls back on the current minion.
    fn compile_reaching(&mut self, file: FileId) -> Result<Arc<Compiled>> {
        if self.minion_using(file).is_none() {
            for minion in self.fleet.fleet_index.upcoming(MOST_SOUGHT) {
                let examined =
                    self.checker().visit(|| background_check::compile(self.workspace(), &minion));
                self.fleet.fleet_index.store(&minion, examined);
                if self.fleet.fleet_index.reaches(&minion, file) {
                    break;
                }
            }
        }
        self.compiled(&self.minion_using(file).unwrap_or_else(|| self.current.clone()))
    }

    /// Only for working out positions: it is not masked.
    pub fn source(&self, file: FileId) -> Option<Arc<SourceFile>> {
        self.workspace().engine.sources.read(file).ok().flatten()
    }

    /// The path by which the editor knows a file or can open it. One in a git revision has none.
    pub fn path_of(&self, file: FileId) -> Option<&Path> {
        let open = self.buffers.iter().find(|(_, buffer)| buffer.names.contains(&file));
        open.map(|(path, _)| path.as_path())
            .or_else(|| Some(file.path()).filter(|path| path.is_absolute() && path.is_file()))
    }

    /// The tree's own modules can matter to a minion that is not known to read them.
    fn text_changed(&mut self, file: FileId) {
        let (engine, fleet_index) = (&self.live.current().engine, &mut self.fleet.fleet_index);
        let changes = Changes { files: [file].into_iter().collect(), ..Changes::default() };
        if engine.host.is_changed(&engine.options, &changes) {
            fleet_index.changed_everywhere()
        } else {
            fleet_index.changed(file)
        }
    }

    /// A minion that reaches a file: the current one if it does.
    fn minion_using(&self, file: FileId) -> Option<SmolStr> {
        let current = Some(&self.current).filter(|id| self.fleet.fleet_index.reaches(id, file));
        current.or_else(|| self.fleet.fleet_index.reached_by(file).next()).cloned()
    }

    /// The compile is kept for the questions that are likely to follow.
    fn refresh(&mut self, minion: &SmolStr) {
        if !self.fleet.fleet_index.is_fresh(minion) {
            let examined = self.checker().visit(|| self.compiled(minion));
            self.fleet.fleet_index.store(minion, examined);
        }
    }

    fn checker(&self) -> MinionChecker {
        MinionChecker { workspace: self.live.current().clone(), open: self.open_files() }
    }

    fn compiled(&mut self, minion: &SmolStr) -> Result<Arc<Compiled>> {
        let compiled = self
            .compiles
            .get(minion)
            .cloned()
            .map_or_else(|| background_check::compile(self.workspace(), minion), Ok)?;
        self.compiles.insert(minion.clone(), compiled.clone());
        Ok(compiled)
    }

    fn open_files(&self) -> Vec<FileId> {
        self.buffers.values().flat_map(|buffer| &buffer.names).copied().collect()
    }

    /// Drops what was worked out from the workspace before the current one.
    fn forget_answers(&mut self) {
        let compiles = std::mem::take(&mut self.compiles);
        rayon::spawn(move || drop(compiles));
        (self.fleet.fleet_values, self.fleet.searches, self.fleet.wanted) = Default::default();
        self.alone.clear();
        self.explored = None;
    }

    /// Lists the minions of a site that was opened again, and lays the unsaved text over it.
    fn start_over(&mut self) {
        self.forget_answers();
        self.fleet = Fleet::default();
        self.list_minions().ok();
        for (path, buffer) in std::mem::take(&mut self.buffers) {
            self.edit(&path, Some(buffer.text));
        }
    }

    /// Returns true if the set of minions changed.
    fn list_minions(&mut self) -> Result<bool> {
        let known = self.workspace().minion_ids()?;
        self.current = first_minion(self.workspace(), self.chosen.as_deref())?;
        self.workspace().pin_minion(&self.current);
        let ids: IndexSet<_> = known.into_iter().chain([self.current.clone()]).collect();
        let are_others = !self.fleet.fleet_index.ids().eq(&ids);
        if are_others {
            self.fleet = Fleet { fleet_index: FleetIndex::new(ids), ..Fleet::default() };
        }
        Ok(are_others)
    }

    /// A root may be reached through a link, and formulas are often linked into one.
    fn names_of(&self, path: &Path) -> Vec<FileId> {
        let (roots, sources) = (self.workspace().roots(), &self.workspace().engine.sources);
        let resolved =
            |known: &Path| Some(known.canonicalize().ok()?.join(path.strip_prefix(known).ok()?));
        let real: PathBuf = path
            .ancestors()
            .find_map(resolved)
            .unwrap_or_else(|| path.into())
            .components()
            .collect();
        let mut names = IndexSet::new();
        names.extend(roots.iter().any(|root| path.starts_with(root)).then(|| FileId::of(path)));
        for root in &roots {
            let entries = sources.list(FileId::of(root));
            let links =
                entries.iter().filter(|entry| entry.is_link).map(|entry| root.join(&entry.name));
            for way in [root.clone()].into_iter().chain(links) {
                let rest = sources.resolve(&way).and_then(|target| real.strip_prefix(target).ok());
                let name =
                    rest.map(|rest| way.components().chain(rest.components()).collect::<PathBuf>());
                names.extend(name.map(|name| sources.original(FileId::of(name))));
            }
        }
        names.extend([FileId::of(&real), FileId::of(path)]);
        names.into_iter().collect()
    }
}

/// The first minion that a name or glob matches, or without one the first that is known.
fn first_minion(workspace: &Workspace, glob: Option<&str>) -> Result<SmolStr> {
    Ok(workspace.select(&Selection::glob(glob.unwrap_or("*")))?.swap_remove(0))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_mask_that_the_settings_asked_for_goes_with_that_setting() {
        let folder = tempfile::tempdir().unwrap();
        let set = |text: &str| std::fs::write(folder.path().join(".saltscope.yaml"), text).unwrap();
        set("file_root: .\nmask: all");
        let cli_options = CliOptions { cwd: folder.path().into(), ..CliOptions::default() };
        let mut editor = Editor::open(cli_options, Mask::Secrets, None).unwrap();
        assert_eq!(editor.workspace().mask, Mask::All);
        set("file_root: .");
        editor.saved(&Saves { reopen: true, ..Saves::default() });
        assert_eq!(editor.workspace().mask, Mask::Secrets);
    }

    #[test]
    fn a_job_that_an_edit_overtakes_is_made_again() {
        let folder = tempfile::tempdir().unwrap();
        let root = folder.path().canonicalize().unwrap();
        let write = |name: &str, text: &str| std::fs::write(root.join(name), text).unwrap();
        write(".saltscope.yaml", "file_root: .\ngrains: grains.yaml");
        write("grains.yaml", "a: {os: Debian}\nb: {os: Debian}");
        write("top.sls", "base: {'*': [main]}");
        write("main.sls", "");
        let mut editor = Editor::open(
            CliOptions { cwd: root.clone(), ..CliOptions::default() },
            Mask::Secrets,
            None,
        )
        .unwrap();
        let typed = |editor: &mut Editor, word: &str| {
            let text = format!("{{% if grains.id == 'b' %}}{{{{ {word} }}}}{{% endif %}}");
            editor.edit(&root.join("main.sls"), Some(text));
        };
        let messages = |editor: &mut Editor| {
            String::from_iter(
                editor.diagnostics().placed.into_iter().map(|it| it.message.into_inner()),
            )
        };
        typed(&mut editor, "earlier");
        let (finished, waiting) = (editor.job().run(), editor.job());
        typed(&mut editor, "later");
        editor.visited(finished);
        assert!(waiting.run().examined.is_empty());
        assert_eq!(messages(&mut editor), "");
        while !editor.is_settled() {
            let visits = editor.job().run();
            editor.visited(visits);
        }
        assert!(messages(&mut editor).contains("`later`"));
    }
}
