//! The server's state, what each notification does to it, and the work that it does between messages.

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::mpsc::Sender;
use std::time::{Duration, Instant};

use gen_lsp_types::{DidChangeTextDocumentParams, DidOpenTextDocumentParams};
use indexmap::IndexSet;
use lsp_server::{ErrorCode, Message, Notification, RequestId, Response};
use serde::de::DeserializeOwned;
use serde_json::Value as Json;

use super::documents::{Document, Documents};
use super::publish::{Published, show};
use super::text;
use super::{Event, Settings};
use crate::inspect::editor::{Editor, Visits};
use crate::inspect::wording::placed;
use crate::inspect::{Report, Saves, Watcher};
use crate::site::Choices;
use crate::source::fault::guarded;
use crate::source::{Problem, Severity};

/// While other minions are being visited, what they add is published after this long, and then ever less often.
const FIRST_PAUSE: Duration = Duration::from_millis(20);
const LONGEST_PAUSE: Duration = Duration::from_secs(1);

pub type Refusal = (ErrorCode, String);

pub struct Server {
    pub is_shut_down: bool,
    pub settings: Settings,
    /// Nothing until `initialize`.
    pub capabilities: Option<Json>,
    pub documents: Documents,
    /// Nothing while there is no site to open.
    pub editor: Option<Editor>,
    /// Why there is none, once the user has been told.
    failure: Option<String>,
    watcher: Option<Watcher>,
    events: Sender<Event>,
    /// The documents whose text the editor does not have yet. A burst of edits becomes one.
    edited: IndexSet<PathBuf>,
    pub published: Published,
    /// When to publish next, and the pause after that. Nothing if the client knows all there is.
    due: Option<(Instant, Duration)>,
    has_errand_out: bool,
    pub outbox: Vec<Message>,
}

impl Server {
    pub fn new(settings: Settings, events: Sender<Event>) -> Self {
        let (is_shut_down, capabilities, documents, editor, failure, watcher) = Default::default();
        let (edited, published, due, has_errand_out, outbox) = Default::default();
        Self {
            is_shut_down,
            settings,
            capabilities,
            documents,
            editor,
            failure,
            watcher,
            events,
            edited,
            published,
            due,
            has_errand_out,
            outbox,
        }
    }

    pub fn flush(&mut self) -> io::Result<()> {
        if self.outbox.is_empty() {
            return Ok(());
        }
        let mut bytes = vec![];
        self.outbox.drain(..).try_for_each(|message| message.write(&mut bytes))?;
        io::stdout().write_all(&bytes).and_then(|()| io::stdout().flush())
    }

    pub fn has_work(&self) -> bool {
        let is_between_errands = self.due.is_some() && !self.has_errand_out;
        (is_between_errands || self.is_publishing_due()) && !self.is_shut_down
    }

    /// Does one small piece of what is to be done when no message waits.
    pub fn work(&mut self) {
        let Some((due, pause)) = self.due.take() else { return };
        self.survive(|server| {
            server.catch_up();
            let Some(editor) = &mut server.editor else { return };
            if Instant::now() < due && !editor.is_settled() {
                let events = server.events.clone();
                editor.send_errand(move |visits| drop(events.send(Event::Visited(visits))));
                server.has_errand_out = true;
                return server.due = Some((due, pause));
            }
            server.published.update(editor.diagnostics(), editor, &server.documents, &mut server.outbox);
            server.due = (!editor.is_settled()).then(|| (Instant::now() + pause, LONGEST_PAUSE.min(pause * 2)));
            // The client should not wait while the watch is extended.
            server.flush().ok();
            server.follow();
        });
    }

    pub fn is_publishing_due(&self) -> bool {
        self.due.is_some_and(|(due, _)| due <= Instant::now())
    }

    pub fn saved(&mut self, saves: &Saves) {
        self.survive(|server| {
            if server.editor.as_mut().is_some_and(|editor| editor.saved(saves)) {
                server.publish_soon();
            }
        });
    }

    pub fn visited(&mut self, visits: Visits) {
        self.has_errand_out = false;
        self.survive(|server| {
            if let Some(editor) = &mut server.editor {
                editor.visited(visits);
            }
        });
    }

    pub fn notified(&mut self, told: Notification) {
        if self.capabilities.is_some() {
            self.survive(|server| {
                if let Err((_, reason)) = server.take_in(&told.method, &told.params) {
                    server.outbox.push(show(Severity::Error, &reason));
                }
            });
        }
    }

    pub fn refuse(&mut self, id: RequestId, code: ErrorCode, reason: &str) {
        self.outbox.push(Response::new_err(id, code as i32, reason.into()).into());
    }

    /// A fault of ours costs one piece of work, and not the server.
    fn survive(&mut self, work: impl FnOnce(&mut Self)) {
        if let Err(fault) = guarded(|| work(self)) {
            self.outbox.push(show(Severity::Error, &self.refusal(&fault).1));
        }
    }

    fn publish_soon(&mut self) {
        self.due = Some((Instant::now(), FIRST_PAUSE));
    }

    pub fn refusal(&self, problem: &Problem) -> Refusal {
        let report = Report::new(problem, self.settings.mask, &self.settings.choices.cwd);
        (ErrorCode::RequestFailed, placed(report.location, &report.with_help()))
    }

    fn take_in(&mut self, method: &str, params: &Json) -> Result<(), Refusal> {
        if method == "workspace/didChangeConfiguration" {
            let minion =
                minion_in(&params["settings"]).filter(|minion| Some(*minion) != self.settings.minion.as_deref());
            return minion.map_or(Ok(()), |minion| self.choose(minion).map(drop));
        }
        let Some(path) = params["textDocument"]["uri"].as_str().and_then(text::path_of) else { return Ok(()) };
        match method {
            "textDocument/didOpen" => {
                let item = parse::<DidOpenTextDocumentParams>(params)?.text_document;
                self.documents
                    .open
                    .insert(path.clone(), Document { uri: item.uri.0, version: item.version, text: item.text });
                self.open_site(&path);
            }
            "textDocument/didChange" => {
                let change = parse::<DidChangeTextDocumentParams>(params)?;
                self.documents.change(&path, change.text_document.version, change.content_changes);
            }
            "textDocument/didClose" => drop(self.documents.open.shift_remove(&path)),
            "textDocument/didSave" => {
                self.open_site(&path);
                self.saved(&Saves { touched: vec![path], ..Saves::default() });
                self.publish_soon();
                return Ok(());
            }
            _ => return Ok(()),
        }
        self.edited.insert(path);
        self.publish_soon();
        Ok(())
    }

    /// The site is that of the client's root folder; or if that has none, the one around a document.
    pub fn open_site(&mut self, document: &Path) {
        if self.editor.is_some() {
            return;
        }
        let Settings { choices, mask, minion, .. } = &self.settings;
        let open = |cwd: &Path| Editor::open(Choices { cwd: cwd.into(), ..choices.clone() }, *mask, minion.as_deref());
        let around = document.ancestors().skip(1).find_map(|folder| folder.canonicalize().ok());
        let opened = open(&choices.cwd).or_else(|problem| match &around {
            Some(folder) if problem.code == "no-tree" => open(folder),
            _ => Err(problem),
        });
        match opened {
            Ok(editor) => {
                self.editor = Some(editor);
                self.edited.extend(self.documents.open.keys().cloned());
                let events = self.events.clone();
                self.watcher =
                    Watcher::new(self.settings.poll, move |saves| drop(events.send(Event::Saved(saves)))).ok();
            }
            Err(problem) => {
                let reason = self.refusal(&problem).1;
                if self.failure.replace(reason.clone()).as_ref() != Some(&reason) {
                    self.outbox.push(show(Severity::Error, &reason));
                }
            }
        }
    }

    /// Gives the editor the text that it does not have yet.
    pub fn catch_up(&mut self) {
        let Some(editor) = &mut self.editor else { return };
        for path in std::mem::take(&mut self.edited) {
            editor.edit(&path, self.documents.open.get(&path).map(|document| document.text.clone()));
        }
    }

    fn follow(&mut self) {
        let (Some(watcher), Some(editor)) = (&mut self.watcher, &self.editor) else { return };
        if watcher.follow(editor.workspace()) {
            self.events.send(Event::Saved(Saves::anywhere())).ok();
        }
        self.outbox.extend(watcher.trouble.take().map(|trouble| show(Severity::Note, &trouble)));
    }

    pub fn choose(&mut self, minion: &str) -> Result<String, Refusal> {
        let is_known = self.editor.as_mut().map(|editor| editor.choose(minion)).transpose();
        let is_known = is_known.map_err(|problem| self.refusal(&problem))?;
        self.settings.minion = Some(minion.into());
        self.publish_soon();
        let current = self.editor.as_ref().map_or(minion, Editor::minion);
        let caveat = if is_known == Some(false) { ", which no inventory knows, so its grains are assumed" } else { "" };
        self.outbox.push(show(Severity::Note, &format!("the current minion is {current}{caveat}")));
        Ok(current.into())
    }
}

/// Some clients send a server's settings under its name, and some send them bare.
pub fn minion_in(settings: &Json) -> Option<&str> {
    settings["saltscope"]["minion"].as_str().or(settings["minion"].as_str()).filter(|minion| !minion.is_empty())
}

pub fn parse<T: DeserializeOwned>(params: &Json) -> Result<T, Refusal> {
    T::deserialize(params).map_err(|_| (ErrorCode::InvalidParams, "the editor sent malformed parameters".into()))
}
