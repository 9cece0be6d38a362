//! Notices saves. It watches exactly what a workspace has read or looked for, so the size of a checkout does not
//! matter, links are followed no further than a compile follows them, and editors' scratch files wake nobody.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::time::{Duration, Instant, SystemTime};

use notify::event::{AccessKind, AccessMode, CreateKind, ModifyKind, RenameMode};
use notify::{EventKind, EventKindMask, RecommendedWatcher, RecursiveMode, Watcher as _};
use parking_lot::Mutex;
use rustc_hash::{FxHashMap, FxHashSet};

use super::Workspace;
use crate::source::{Changes, Disk, FileId, Stamp, Store, platform};

const POLL_INTERVAL: Duration = Duration::from_millis(500);
/// How long a file may be away or empty between the steps of one save.
const BETWEEN_STEPS: Duration = Duration::from_millis(100);
/// How long to wait for a writer to close its file.
const UNTIL_CLOSED: Duration = Duration::from_secs(3);
/// How long to wait for another write, on a system that does not tell when a file is closed.
const BETWEEN_WRITES: Duration = Duration::from_millis(30);

/// What happened on disk, once every write in it has been completed.
#[derive(Clone, Debug, Default)]
pub struct Saves {
    pub touched: Vec<PathBuf>,
    /// A folder or link moved, or events were lost, so any file may have changed.
    pub anywhere: bool,
    /// One of the site's own inputs changed: it has to be opened again.
    pub reopen: bool,
}

pub struct Watcher {
    /// Nothing while polling.
    system: Option<RecommendedWatcher>,
    signals: Sender<Signal>,
    interests: Arc<Mutex<Interests>>,
    is_busy: Arc<AtomicBool>,
    watched: FxHashSet<PathBuf>,
    followed: FxHashSet<(FileId, bool)>,
    inputs: Vec<PathBuf>,
    /// Why it polls without having been asked to.
    pub trouble: Option<String>,
}

/// What matters about the paths of events.
#[derive(Default)]
struct Interests {
    files: FxHashSet<PathBuf>,
    listed: FxHashSet<PathBuf>,
    /// Folders and links on the way to any of the others.
    passed: FxHashSet<PathBuf>,
    /// By the real path of a linked file, the path that it was read by.
    aliases: FxHashMap<PathBuf, PathBuf>,
    inputs: FxHashSet<PathBuf>,
    /// A folder or link was replaced, so the watches may be on what was there before.
    has_moved: bool,
}

type Stamps = Vec<(String, Option<Stamp>)>;

enum Signal {
    Event(notify::Event),
    /// An input is followed from now on, and the site read it at this time.
    Input(PathBuf, SystemTime),
    Poll,
    Stop,
}

impl Saves {
    pub fn anywhere() -> Self {
        Self { anywhere: true, ..Self::default() }
    }

    pub fn absorb(&mut self, later: Saves) {
        self.touched.extend(later.touched);
        self.touched.sort_unstable();
        self.touched.dedup();
        self.anywhere |= later.anywhere;
        self.reopen |= later.reopen;
    }

    pub fn is_empty(&self) -> bool {
        self.touched.is_empty() && !self.anywhere && !self.reopen
    }

    /// Which of the files that a workspace has seen are now different.
    pub fn changes(&self, workspace: &Workspace) -> Changes {
        let sources = &workspace.engine.sources;
        if self.anywhere { sources.changes(&self.touched) } else { sources.changes_among(&self.touched) }
    }
}

impl Watcher {
    /// `tell` is called on another thread. Nothing is watched until [`Watcher::follow`].
    pub fn new(poll: bool, tell: impl Fn(Saves) + Send + 'static) -> std::io::Result<Self> {
        let (signals, received) = mpsc::channel();
        let (interests, is_busy) = (Arc::<Mutex<Interests>>::default(), Arc::<AtomicBool>::default());
        let gatherer = Gatherer {
            interests: interests.clone(),
            is_busy: is_busy.clone(),
            hears_closing: platform::REPORTS_CLOSED_FILES,
            ..Gatherer::default()
        };
        std::thread::Builder::new().name("watcher".into()).spawn(move || gatherer.run(&received, tell))?;

        let events = signals.clone();
        let forward = move |event: notify::Result<notify::Event>| {
            let lost = || notify::Event::new(EventKind::Other).set_flag(notify::event::Flag::Rescan);
            events.send(Signal::Event(event.unwrap_or_else(|_| lost()))).ok();
        };
        // The default also reports opening, so that our own reads would wake us.
        let config = notify::Config::default().with_event_kinds(EventKindMask::CORE | EventKindMask::ACCESS_CLOSE);
        let (watched, followed, inputs) = Default::default();
        let mut watcher = Self { system: None, signals, interests, is_busy, watched, followed, inputs, trouble: None };
        match (!poll).then(|| RecommendedWatcher::new(forward, config)) {
            Some(Ok(system)) => watcher.system = Some(system),
            Some(Err(error)) => watcher.start_polling(Some(&error)),
            None => watcher.start_polling(None),
        }
        Ok(watcher)
    }

    /// Whether a file is being written, so that what was just read of it may be only a part.
    pub fn is_busy(&self) -> bool {
        self.is_busy.load(Relaxed)
    }

    pub fn is_polling(&self) -> bool {
        self.system.is_none()
    }

    /// Extends the watch to all that a workspace has seen; call it after each compile. If it returns true,
    /// something was read before it was watched, and [`Saves::anywhere`] closes that gap.
    pub fn follow(&mut self, workspace: &Workspace) -> bool {
        if std::mem::take(&mut self.interests.lock().has_moved) {
            for folder in self.watched.drain() {
                // It fails for a folder that is gone, whose watch went with it.
                self.system.iter_mut().for_each(|system| drop(system.unwatch(&folder)));
            }
            self.interests.lock().passed.clear();
            self.followed.clear();
            self.inputs.clear();
        }
        let mut news = workspace.engine.sources.paths_seen();
        news.retain(|(file, is_folder)| self.followed.insert((*file, *is_folder)) && file.path().is_absolute());
        let inputs = workspace.site.inputs();
        if news.is_empty() && inputs == self.inputs {
            return false;
        }
        let mut folders = BTreeSet::new();
        let mut interests = self.interests.lock();
        for (file, is_folder) in news {
            let set = if is_folder { &mut interests.listed } else { &mut interests.files };
            set.insert(file.path().into());
            interests.add_way(file.path(), &workspace.site.checkout, &mut folders);
            folders.extend(is_folder.then(|| file.path().into()));
        }
        interests.inputs = inputs.iter().cloned().collect();
        for input in &inputs {
            interests.add_way(input, &workspace.site.checkout, &mut folders);
            folders.insert(input.clone());
        }
        drop(interests);
        folders.into_iter().for_each(|folder| self.watch(folder));
        for input in inputs.iter().filter(|input| !self.inputs.contains(input)) {
            self.signals.send(Signal::Input(input.clone(), workspace.opened)).ok();
        }
        self.inputs = inputs;
        !self.is_polling()
    }

    fn watch(&mut self, folder: PathBuf) {
        let Some(system) = self.system.as_mut().filter(|_| !self.watched.contains(&folder) && folder.is_dir()) else {
            return;
        };
        match system.watch(&folder, RecursiveMode::NonRecursive) {
            Ok(()) => drop(self.watched.insert(folder)),
            // A folder that is gone or closed to us cannot be read either, and its parent tells when that changes.
            Err(_) if folder.read_dir().is_err() => {}
            Err(error) => self.start_polling(Some(&error)),
        }
    }

    fn start_polling(&mut self, error: Option<&notify::Error>) {
        self.system = None;
        self.trouble = error.map(|error| format!("files are polled, since the system will not watch them: {error}"));
        self.signals.send(Signal::Poll).ok();
    }
}

impl Drop for Watcher {
    fn drop(&mut self) {
        self.signals.send(Signal::Stop).ok();
    }
}

impl Interests {
    /// Notes the way to a path, and the folders in which a change to that way would show.
    fn add_way(&mut self, path: &Path, checkout: &Path, folders: &mut BTreeSet<PathBuf>) {
        if path.is_symlink()
            && let Ok(real) = path.canonicalize()
        {
            folders.extend(real.parent().map(PathBuf::from));
            self.aliases.insert(real, path.into());
        }
        folders.extend(path.parent().map(PathBuf::from));
        for folder in path.ancestors().skip(1) {
            if !self.passed.insert(folder.into()) {
                break;
            }
            // The folders above a checkout are busy with other things, and stay where they are.
            let may_move = !checkout.starts_with(folder) || folder.is_symlink();
            folders.extend(folder.parent().filter(|_| may_move).map(PathBuf::from));
        }
    }

    fn is_input(&self, path: &Path) -> bool {
        let is_in_input = || path.parent().is_some_and(|folder| self.inputs.contains(folder));
        self.inputs.contains(path) || !self.files.contains(path) && !is_scratch(path) && is_in_input()
    }
}

/// The files that editors and git make beside the one that they save.
fn is_scratch(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    name.starts_with(['.', '#']) || name.ends_with('~') || name.ends_with(".tmp") || name == "4913"
}

/// Turns events into [`Saves`], on a thread of its own.
#[derive(Default)]
struct Gatherer {
    interests: Arc<Mutex<Interests>>,
    is_busy: Arc<AtomicBool>,
    saves: Saves,
    /// The files that are in the middle of a save, and until when to wait for each.
    unfinished: FxHashMap<PathBuf, Instant>,
    is_polling: bool,
    hears_closing: bool,
    input_stamps: FxHashMap<PathBuf, Stamps>,
}

impl Gatherer {
    fn run(mut self, signals: &Receiver<Signal>, tell: impl Fn(Saves)) {
        loop {
            let wait = self.unfinished.values().max().map(|until| until.saturating_duration_since(Instant::now()));
            let first = match signals
                .recv_timeout(wait.or(self.is_polling.then_some(POLL_INTERVAL)).unwrap_or(Duration::MAX))
            {
                Ok(signal) => Some(signal),
                Err(RecvTimeoutError::Timeout) => None,
                Err(RecvTimeoutError::Disconnected) => return,
            };
            for signal in first.into_iter().chain(signals.try_iter()) {
                match signal {
                    Signal::Event(event) => self.note(&event),
                    Signal::Input(input, opened) => self.begin(input, opened),
                    Signal::Poll => self.is_polling = true,
                    Signal::Stop => return,
                }
            }
            if self.is_polling {
                self.poll();
            }
            let now = Instant::now();
            self.unfinished.retain(|_, until| *until > now);
            if self.unfinished.is_empty() && !self.saves.is_empty() {
                tell(std::mem::take(&mut self.saves));
            }
            self.is_busy.store(!self.unfinished.is_empty(), Relaxed);
        }
    }

    fn note(&mut self, event: &notify::Event) {
        let mut interests = self.interests.lock();
        if event.need_rescan() {
            (self.saves.anywhere, self.saves.reopen, interests.has_moved) = (true, true, true);
        }
        let wait = match event.kind {
            // Each half of a rename is also reported by itself.
            EventKind::Modify(ModifyKind::Name(RenameMode::Both)) => return,
            EventKind::Modify(ModifyKind::Data(_) | ModifyKind::Any) => {
                Some(if self.hears_closing { UNTIL_CLOSED } else { BETWEEN_WRITES })
            }
            EventKind::Modify(ModifyKind::Name(RenameMode::To)) => None,
            EventKind::Access(AccessKind::Close(AccessMode::Write)) => None,
            EventKind::Access(_) => return,
            _ => Some(BETWEEN_STEPS),
        };
        let is_metadata = matches!(event.kind, EventKind::Modify(ModifyKind::Metadata(_)));
        let renames =
            matches!(event.kind, EventKind::Create(_) | EventKind::Remove(_) | EventKind::Modify(ModifyKind::Name(_)));
        for path in &event.paths {
            let is_listed = path.parent().is_some_and(|folder| interests.listed.contains(folder));
            let is_way = interests.passed.contains(path) || interests.listed.contains(path);
            let is_linked = || interests.aliases.values().any(|link| link == path) || path.is_symlink();
            let known = interests.aliases.get(path).unwrap_or(path).clone();
            let (is_read, is_input) = (interests.files.contains(&known), interests.is_input(&known));
            let is_new_folder = is_input && event.kind == EventKind::Create(CreateKind::Folder);
            if renames && (is_way || is_new_folder || (is_read || is_input) && is_linked()) {
                (self.saves.anywhere, interests.has_moved) = (true, true);
                self.saves.reopen |= interests.inputs.iter().any(|input| input.starts_with(path));
            } else if !(is_read || is_input || renames && is_listed && !is_scratch(path)) {
                continue;
            }
            self.saves.reopen |= is_input;
            match wait.filter(|_| is_read || is_input || is_way) {
                _ if is_metadata => {}
                Some(wait) => drop(self.unfinished.insert(path.clone(), Instant::now() + wait)),
                None => drop(self.unfinished.remove(path)),
            }
            if self.saves.touched.last() != Some(&known) {
                self.saves.touched.push(known);
            }
        }
    }

    /// An edit between the reading of an input and the start of its watch shows only in its time.
    fn begin(&mut self, input: PathBuf, opened: SystemTime) {
        let now = stamps(&input);
        self.saves.reopen |= now.iter().any(|(_, stamp)| stamp.and_then(|stamp| stamp.modified) >= Some(opened));
        self.input_stamps.entry(input).or_insert(now);
    }

    fn poll(&mut self) {
        self.saves.anywhere = true;
        let inputs = self.interests.lock().inputs.clone();
        for input in inputs {
            let now = stamps(&input);
            self.saves.reopen |= self.input_stamps.get(&input).is_some_and(|before| *before != now);
            self.input_stamps.insert(input, now);
        }
    }
}

/// The stamp of an input, and if it is a folder, of each file in it.
fn stamps(input: &Path) -> Stamps {
    let mut names: Vec<_> = Disk.list(input).unwrap_or_default().into_iter().map(|entry| entry.name).collect();
    names.retain(|name| !is_scratch(Path::new(name)));
    names.sort_unstable();
    let stamp = |path: &Path| Disk.stamp(path).filter(|stamp| !stamp.is_folder);
    let entries = names.into_iter().map(|name| {
        let stamp = if name.ends_with(".sls") { None } else { stamp(&input.join(&name)) };
        (name, stamp)
    });
    entries.chain([(String::new(), stamp(input))]).collect()
}

#[cfg(test)]
mod tests {
    use notify::event::{DataChange, RemoveKind};

    use super::*;

    /// These are the events that macOS gives: for a write, for a rename, and for several steps at once.
    #[test]
    fn a_save_is_told_where_no_event_says_that_it_is_complete() {
        let written = EventKind::Modify(ModifyKind::Data(DataChange::Content));
        let replaced = [EventKind::Create(CreateKind::File), written, EventKind::Remove(RemoveKind::File)];
        for kinds in [&[written][..], &[EventKind::Modify(ModifyKind::Name(RenameMode::Any))], &replaced] {
            let ((signals, received), (tell, told)) = (mpsc::channel(), mpsc::channel());
            let (gatherer, file) = (Gatherer::default(), PathBuf::from("/site/a.sls"));
            gatherer.interests.lock().files.insert(file.clone());
            for kind in kinds {
                signals.send(Signal::Event(notify::Event::new(*kind).add_path(file.clone()))).unwrap();
            }
            std::thread::spawn(move || gatherer.run(&received, |saves| tell.send(saves).unwrap()));
            assert_eq!(told.recv_timeout(Duration::from_secs(60)).unwrap().touched, [file]);
        }
    }
}
