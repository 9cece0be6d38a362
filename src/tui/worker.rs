//! The threads that compile: one rebuilds the minion in view, and each lane of slower questions
//! has one of its own.

use std::cell::Cell;
use std::io;
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::time::{Duration, Instant};

use super::{Event, spawn};
use crate::base::panic::guarded;
use crate::base::{Problem, limits, platform};
use crate::dashboard::{Answerer, DashboardState, Lane, Question, Request, Session, View};
use crate::workspace::fleet::{CancelOnDrop, CancelToken};
use crate::workspace::{Saves, Watcher, Workspace};

/// A new error waits this long for the rest of a save, or of a branch switch, that would mend it.
const BENEFIT_OF_DOUBT: Duration = Duration::from_millis(80);
/// While saves never let up, a dashboard state is still shown this often.
const LONGEST_SILENCE: Duration = Duration::from_millis(500);
/// While nothing happens, the master's cache and git's references are looked at this often.
const LOOK_AROUND: Duration = Duration::from_secs(1);

type Posed = (Arc<Workspace>, Question, CancelToken);

pub enum Job {
    Request(Request),
    Pause(bool),
    /// The view on screen, whose rows are built before a dashboard state is sent.
    Look(View),
    /// More files have been read, which have to be watched.
    Follow,
}

pub struct Workers {
    jobs: Sender<Job>,
    /// By [`Lane`]: its queue, and what cancels its last question when it is replaced.
    lanes: Vec<(Sender<Posed>, Cell<CancelOnDrop>)>,
}

struct Rebuilder {
    session: Session,
    watcher: Watcher,
    events: Sender<Event>,
    view: View,
    is_paused: bool,
    saves: Saves,
    /// A dashboard state that is not shown yet, because a newer one may be about to follow.
    held: Option<DashboardState>,
    held_since: Option<Instant>,
}

impl Workers {
    pub fn start(session: Session, poll: bool, events: &Sender<Event>) -> io::Result<Self> {
        // From here on the shared pool compiles the fleet, which must not hold up the next save.
        rayon::spawn_broadcast(|_| platform::lower_thread_priority());
        let (jobs, job_queue) = mpsc::channel();
        let thread = |name: &str| {
            std::thread::Builder::new().name(name.into()).stack_size(limits::STACK_BYTES)
        };
        let saves = jobs.clone();
        let watcher =
            Watcher::new(poll, move |saved| drop(saves.send(Job::Request(Request::Saved(saved)))))?;
        let rebuilder = Rebuilder {
            session,
            watcher,
            events: events.clone(),
            view: View::Pillar,
            is_paused: false,
            saves: Saves::default(),
            held: None,
            held_since: None,
        };
        spawn(thread("rebuild"), events, move || rebuilder.run(&job_queue))?;
        let mut lanes = vec![];
        for lane in Lane::ALL {
            let ((questions, queue), sender, follow) =
                (mpsc::channel(), events.clone(), jobs.clone());
            spawn(thread(&format!("{lane:?}")), events, move || answer(queue, &sender, &follow))?;
            lanes.push((questions, Cell::default()));
        }
        Ok(Self { jobs, lanes })
    }

    pub fn send(&self, job: Job) {
        self.jobs.send(job).ok();
    }

    pub fn pose(&self, workspace: Arc<Workspace>, question: Question) {
        let ((queue, latest), wanted) =
            (&self.lanes[question.lane() as usize], CancelOnDrop::default());
        queue.send((workspace, question, wanted.token())).ok();
        latest.set(wanted);
    }

    pub fn cancel(&self, lane: Lane) {
        self.lanes[lane as usize].1.take();
    }
}

impl Rebuilder {
    /// Each turn takes all waiting jobs, compiles once, and shows the result unless there is reason
    /// to wait.
    fn run(mut self, jobs: &Receiver<Job>) {
        // A compile waits for the work that it hands to its pool, and the shared pool may be busy
        // with the whole fleet. If this one cannot be made, the shared one serves.
        let pool = rayon::ThreadPoolBuilder::new().num_threads(2).stack_size(limits::STACK_BYTES);
        let _pool = pool.use_current_thread().build();
        let (mut next, mut looked) = (Some(Job::Follow), Instant::now());
        loop {
            for job in next.take().into_iter().chain(jobs.try_iter()) {
                self.take(job);
            }
            if !self.is_paused && self.held.is_none() && looked.elapsed() >= LOOK_AROUND {
                self.saves.reopen |= self.session.look_around();
                looked = Instant::now();
            }
            if !self.is_paused && !self.saves.is_empty() {
                let saves = Request::Saved(std::mem::take(&mut self.saves));
                if let Some(dashboard) = self.prepare(&saves) {
                    self.held = Some(dashboard);
                    self.held_since.get_or_insert_with(Instant::now);
                }
            }
            next = jobs.try_recv().ok();
            let is_overdue = self.held_since.is_some_and(|since| since.elapsed() > LONGEST_SILENCE);
            let is_sound =
                self.held.as_ref().is_some_and(|held| !held.breaks(self.session.dashboard()));
            if is_sound && !self.watcher.is_busy() && (next.is_none() || is_overdue) {
                self.show_held();
            }
            if next.is_none() && self.held.is_none() {
                self.follow_up();
            }
            if self.extend_watch() || next.is_some() {
                continue;
            }
            match jobs.recv_timeout(if self.held.is_some() {
                BENEFIT_OF_DOUBT
            } else {
                LOOK_AROUND
            }) {
                Ok(job) => next = Some(job),
                Err(RecvTimeoutError::Timeout) if self.held.is_none() => {}
                Err(RecvTimeoutError::Timeout) if self.watcher.is_busy() => {}
                // No event says that a polled file is still being written, but another look does.
                Err(RecvTimeoutError::Timeout) if self.is_still_changing() => {
                    self.saves.anywhere = true
                }
                Err(RecvTimeoutError::Timeout) => self.show_held(),
                Err(RecvTimeoutError::Disconnected) => return,
            }
        }
    }

    fn take(&mut self, job: Job) {
        match job {
            Job::Request(Request::Saved(saves)) => self.saves.absorb(saves),
            Job::Request(request) => {
                // Another mask is put on the dashboard state that is shown, which must be the
                // newest.
                if matches!(request, Request::NextMask) {
                    self.show_held();
                }
                self.held = self.prepare(&request).or(self.held.take());
                self.show_held();
            }
            Job::Pause(is_paused) => self.is_paused = is_paused,
            Job::Look(view) => self.view = view,
            Job::Follow => {}
        }
    }

    fn prepare(&mut self, request: &Request) -> Option<DashboardState> {
        let prepared = guarded(|| {
            let dashboard = self.session.prepare(request)?;
            dashboard.iter().for_each(|dashboard| drop(dashboard.outline(self.view)));
            Ok(dashboard)
        });
        prepared.flatten().unwrap_or_else(|problem| {
            self.events.send(trouble(self.session.workspace(), &problem)).ok();
            None
        })
    }

    fn show_held(&mut self) {
        self.held_since = None;
        if let Some(dashboard) = self.held.take() {
            // Freeing the old dashboard state waits until the new one is on its way.
            let _replaced = self.session.dashboard().clone();
            self.events.send(Event::Dashboard(self.session.show(dashboard))).ok();
        }
    }

    /// The work that a dashboard state need not wait for.
    fn follow_up(&mut self) {
        if let Ok(Some(dashboard)) = guarded(|| self.session.explored()) {
            self.events.send(Event::Dashboard(dashboard)).ok();
        }
        let event = match guarded(|| self.session.history()) {
            Ok(history) => history.map(Event::History),
            Err(problem) => Some(trouble(self.session.workspace(), &problem)),
        };
        if let Some(event) = event {
            self.events.send(event).ok();

            let snapshot = self.session.dashboard().live.clone();
            rayon::spawn(move || drop(guarded(|| snapshot.prepare_long_files())));
        }
    }

    fn is_still_changing(&self) -> bool {
        !self.is_paused && !Saves::anywhere().changes(self.session.workspace()).is_empty()
    }

    /// Whether the files need another look.
    fn extend_watch(&mut self) -> bool {
        let has_gap = self.watcher.follow(self.session.workspace());
        self.saves.anywhere |= has_gap;
        if let Some(trouble) = self.watcher.trouble.take() {
            self.events.send(Event::Polling).and(self.events.send(Event::Trouble(trouble))).ok();
        }
        has_gap
    }
}

fn answer(questions: Receiver<Posed>, events: &Sender<Event>, jobs: &Sender<Job>) {
    let mut answerer = Answerer::default();
    for (workspace, question, cancel) in questions.into_iter().filter(|it| !it.2.is_cancelled()) {
        let mut tell = |answer| {
            jobs.send(Job::Follow).ok();
            events.send(Event::Answer(workspace.clone(), cancel.clone(), answer)).ok();
        };
        let answered = guarded(|| answerer.answer(&workspace, &question, &cancel, &mut tell));
        answered.unwrap_or_else(|problem| drop(events.send(trouble(&workspace, &problem))));
    }
}

fn trouble(workspace: &Workspace, problem: &Problem) -> Event {
    Event::Trouble(workspace.report(problem).with_help().into())
}
