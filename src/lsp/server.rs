//! The server's state, and what each message does to it.

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::mpsc::Sender;
use std::time::{Duration, Instant};

use gen_lsp_types::{DidChangeTextDocumentParams, DidOpenTextDocumentParams, MessageType, Position, Range};
use indexmap::IndexSet;
use lsp_server::{ErrorCode, Message, Notification, Request, RequestId, Response};
use serde::de::DeserializeOwned;
use serde_json::{Value as Json, json};

use super::answers::{self, Asked};
use super::documents::{Document, Documents};
use super::publish::Published;
use super::text::{self, Encoding, Lines};
use super::{Event, Settings};
use crate::inspect::editor::{Editor, Span};
use crate::inspect::{Report, Saves, Watcher};
use crate::site::Choices;
use crate::source::fault::guarded;
use crate::source::{Problem, Severity, printable};

pub const SET_MINION: &str = "saltscope.setMinion";
/// While other minions are being visited, what they add is published after this long, and then ever less often.
const FIRST_PAUSE: Duration = Duration::from_millis(20);
const LONGEST_PAUSE: Duration = Duration::from_secs(1);

type Refusal = (ErrorCode, String);

pub struct Server {
    pub is_shut_down: bool,
    settings: Settings,
    /// Nothing until `initialize`.
    capabilities: Option<Json>,
    documents: Documents,
    /// Nothing while there is no site to open.
    editor: Option<Editor>,
    /// Why there is none, once the user has been told.
    failure: Option<String>,
    watcher: Option<Watcher>,
    events: Sender<Event>,
    /// The documents whose text the editor does not have yet. A burst of edits becomes one.
    edited: IndexSet<PathBuf>,
    published: Published,
    /// When to publish next, and the pause after that. Nothing if the client knows all there is.
    due: Option<(Instant, Duration)>,
    outbox: Vec<Message>,
}

impl Server {
    pub fn new(settings: Settings, events: Sender<Event>) -> Self {
        let (is_shut_down, capabilities, documents, editor, failure, watcher) = Default::default();
        let (edited, published, due, outbox) = Default::default();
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
        self.due.is_some() && !self.is_shut_down
    }

    /// Does one small piece of what is to be done when no message waits.
    pub fn work(&mut self) {
        let Some((due, pause)) = self.due.take() else { return };
        self.survive(|server| {
            server.catch_up();
            let Some(editor) = &mut server.editor else { return };
            if Instant::now() < due && !editor.is_settled() {
                editor.advance();
                return server.due = Some((due, pause));
            }
            server.published.update(editor.diagnostics(), editor, &server.documents, &mut server.outbox);
            server.due = (!editor.is_settled()).then(|| (Instant::now() + pause, LONGEST_PAUSE.min(pause * 2)));
            // The client should not wait while the watch is extended.
            server.flush().ok();
            server.follow();
        });
    }

    pub fn saved(&mut self, saves: &Saves) {
        self.survive(|server| {
            if server.editor.as_mut().is_some_and(|editor| editor.saved(saves)) {
                server.publish_soon();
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

    pub fn requested(&mut self, Request { id, method, params }: Request) {
        match guarded(|| self.answer(&method, &params))
            .unwrap_or_else(|fault| Err((ErrorCode::InternalError, fault.message)))
        {
            Ok(result) => self.outbox.push(Response::new_ok(id, result).into()),
            Err((code, reason)) => self.refuse(id, code, &reason),
        }
    }

    pub fn refuse(&mut self, id: RequestId, code: ErrorCode, reason: &str) {
        self.outbox.push(Response::new_err(id, code as i32, reason.into()).into());
    }

    fn survive(&mut self, work: impl FnOnce(&mut Self)) {
        if let Err(fault) = guarded(|| work(self)) {
            self.outbox.push(show(Severity::Error, &self.refusal(&fault).1));
        }
    }

    fn publish_soon(&mut self) {
        self.due = Some((Instant::now(), FIRST_PAUSE));
    }

    fn refusal(&self, problem: &Problem) -> Refusal {
        let report = Report::new(problem, self.settings.mask, &self.settings.choices.cwd);
        let location = report.location.map(|location| format!("{location}: ")).unwrap_or_default();
        let help = report.help.map(|help| format!("; {help}")).unwrap_or_default();
        (ErrorCode::RequestFailed, format!("{location}{}{help}", report.message))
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
    fn open_site(&mut self, document: &Path) {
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

    fn catch_up(&mut self) {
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

    fn choose(&mut self, minion: &str) -> Result<String, Refusal> {
        let is_known = self.editor.as_mut().map(|editor| editor.choose(minion)).transpose();
        let is_known = is_known.map_err(|problem| self.refusal(&problem))?;
        self.settings.minion = Some(minion.into());
        self.publish_soon();
        let current = self.editor.as_ref().map_or(minion, Editor::minion);
        let caveat = if is_known == Some(false) { ", which no inventory knows, so its grains are assumed" } else { "" };
        self.outbox.push(show(Severity::Note, &format!("the current minion is {current}{caveat}")));
        Ok(current.into())
    }

    fn answer(&mut self, method: &str, params: &Json) -> Result<Json, Refusal> {
        self.catch_up();
        match method {
            "initialize" if self.capabilities.is_none() => Ok(self.initialize(params)),
            _ if self.capabilities.is_none() => {
                Err((ErrorCode::ServerNotInitialized, "`initialize` must come first".into()))
            }
            _ if self.is_shut_down || method == "initialize" => {
                Err((ErrorCode::InvalidRequest, format!("it is too late for `{method}`")))
            }
            "shutdown" => {
                self.is_shut_down = true;
                Ok(Json::Null)
            }
            "workspace/executeCommand" => match (params["command"].as_str(), &params["arguments"][0]) {
                (Some(SET_MINION), Json::String(minion)) if !minion.is_empty() => self.choose(minion).map(Json::from),
                (Some(SET_MINION), Json::Null | Json::String(_)) => {
                    let current = self.editor.as_ref().map(Editor::minion);
                    self.outbox.extend(current.map(|id| show(Severity::Note, &format!("the current minion is {id}"))));
                    Ok(json!(current))
                }
                _ => {
                    Err((ErrorCode::InvalidParams, format!("the only command is `{SET_MINION}`, with a minion's name")))
                }
            },
            "workspace/symbol" => {
                self.open_site(&self.settings.choices.cwd.clone());
                let found =
                    self.editor.as_mut().map(|editor| editor.search(params["query"].as_str().unwrap_or_default()));
                let found = found.transpose().map_err(|problem| self.refusal(&problem))?;
                let (Some(found), Some(editor)) = (found, &self.editor) else { return Ok(Json::Null) };
                let mut locator = self.documents.locator(editor);
                let symbols = found.iter().filter_map(|(name, kind, span)| {
                    Some(json!({"name": printable(name), "kind": answers::symbol_kind(*kind), "location": locator.location(span)?}))
                });
                Ok(symbols.collect())
            }
            "textDocument/codeAction" => {
                let lines = parse::<Range>(&params["range"])?;
                // A fix for an earlier version of the text would land in the wrong place.
                if self.due.is_some_and(|(due, _)| due <= Instant::now()) {
                    self.work();
                }
                Ok(self.published.actions(params["textDocument"]["uri"].as_str().unwrap_or_default(), lines).into())
            }
            _ => self.answer_about_document(method, params),
        }
    }

    fn answer_about_document(&mut self, method: &str, params: &Json) -> Result<Json, Refusal> {
        let question = method.strip_prefix("textDocument/").unwrap_or_default();
        let position = match question {
            "completion" | "hover" | "definition" | "references" => parse(&params["position"])?,
            "documentSymbol" => Position::default(),
            _ => return Err((ErrorCode::MethodNotFound, format!("there is no method `{method}`"))),
        };
        let path = params["textDocument"]["uri"].as_str().and_then(text::path_of).unwrap_or_default();
        let (Some(document), Some(editor)) = (self.documents.open.get(&path), &mut self.editor) else {
            return Ok(Json::Null);
        };
        let lines = Lines::new(&document.text, self.documents.encoding);
        let offset = lines.offset(&document.text, position);
        let asked = Asked { uri: &document.uri, text: &document.text, lines };
        let can = &self.capabilities.as_ref().unwrap_or(&Json::Null)["textDocument"];
        let mut spans: Option<Vec<Span>> = None;
        let answer = editor.view(&path, |view| match question {
            "completion" => view.complete(offset).map(|found| asked.completions(found)),
            "hover" => {
                let in_markdown =
                    can["hover"]["contentFormat"].as_array().is_some_and(|all| all.contains(&json!("markdown")));
                view.hover(offset).map(|hover| asked.hover(&hover, in_markdown))
            }
            "documentSymbol" => {
                let nested = can["documentSymbol"]["hierarchicalDocumentSymbolSupport"] == true;
                Some(asked.symbols(&view.symbols(), None, nested).into())
            }
            _ => {
                let with_definitions = params["context"]["includeDeclaration"] == true;
                spans = Some(if question == "definition" {
                    view.definitions(offset)
                } else {
                    view.references(offset, with_definitions)
                });
                None
            }
        });
        let mut locator = self.documents.locator(editor);
        let locations = spans.map(|spans| spans.iter().filter_map(|span| locator.location(span)).collect());
        Ok(answer.map_err(|problem| self.refusal(&problem))?.flatten().or(locations).unwrap_or_default())
    }

    fn initialize(&mut self, params: &Json) -> Json {
        let root = [&params["rootUri"], &params["workspaceFolders"][0]["uri"]].into_iter().find_map(Json::as_str);
        if let Some(root) = root.and_then(text::path_of).and_then(|root| root.canonicalize().ok()) {
            self.settings.choices.cwd = root;
        }
        self.settings.minion =
            minion_in(&params["initializationOptions"]).map(String::from).or(self.settings.minion.take());
        let mut offered = params["capabilities"]["general"]["positionEncodings"].as_array().into_iter().flatten();
        let agreed = offered.find_map(|offered| Encoding::NAMES.into_iter().find(|(name, _)| offered == name));
        let (name, encoding) = agreed.unwrap_or(("utf-16", Encoding::Utf16));
        (self.documents.encoding, self.capabilities) = (encoding, Some(params["capabilities"].clone()));
        json!({
            "serverInfo": {"name": "saltscope", "version": env!("CARGO_PKG_VERSION")},
            "capabilities": {
                "positionEncoding": name,
                "textDocumentSync": {"openClose": true, "change": gen_lsp_types::TextDocumentSyncKind::Incremental, "save": true},
                "completionProvider": {"triggerCharacters": [".", "'", "\"", ":", "/", "|"]},
                "hoverProvider": true,
                "definitionProvider": true,
                "referencesProvider": true,
                "documentSymbolProvider": true,
                "workspaceSymbolProvider": true,
                "codeActionProvider": true,
                "executeCommandProvider": {"commands": [SET_MINION]},
            },
        })
    }
}

pub fn show(severity: Severity, message: &str) -> Message {
    let kind = match severity {
        Severity::Error => MessageType::Error,
        Severity::Warning => MessageType::Warning,
        Severity::Note => MessageType::Info,
    };
    Notification::new("window/showMessage".into(), json!({"type": kind, "message": printable(message)})).into()
}

/// Some clients send a server's settings under its name, and some send them bare.
fn minion_in(settings: &Json) -> Option<&str> {
    settings["saltscope"]["minion"].as_str().or(settings["minion"].as_str()).filter(|minion| !minion.is_empty())
}

fn parse<T: DeserializeOwned>(params: &Json) -> Result<T, Refusal> {
    T::deserialize(params).map_err(|_| (ErrorCode::InvalidParams, "the editor sent malformed parameters".into()))
}
