//! Tells the client of the diagnostics that differ from those it has, and remembers them for quick fixes.

use gen_lsp_types::{DiagnosticSeverity, MessageType, Range};
use indexmap::IndexMap;
use lsp_server::{Message, Notification};
use rustc_hash::FxHashSet;
use serde_json::{Value as Json, json};

use super::documents::Documents;
use super::requests::SET_MINION;
use crate::inspect::editor::{Diagnostics, Editor};
use crate::source::{Severity, printable};

/// A fleet can have a notice for each minion, and each is a pop-up.
const MOST_NOTICES: usize = 5;

#[derive(Default)]
pub struct Published {
    /// By URI: the document's version if it is open, and what it was told.
    files: IndexMap<String, (Option<i32>, Vec<Entry>)>,
    notices: FxHashSet<String>,
}

#[derive(PartialEq)]
struct Entry {
    diagnostic: Json,
    range: Range,
    fix: Option<String>,
    other_minion: Option<String>,
}

impl Published {
    /// Each new version of a document gets an answer, even if that is the same as before.
    pub fn update(&mut self, found: Diagnostics, editor: &Editor, documents: &Documents, outbox: &mut Vec<Message>) {
        let open = documents.open.values().map(|document| (document.uri.clone(), (Some(document.version), vec![])));
        let (mut files, mut locator): (IndexMap<_, _>, _) = (open.collect(), documents.locator(editor));
        for found in found.placed {
            let Some((uri, range)) = locator.locate(&found.span) else { continue };
            let related = found
                .related
                .iter()
                .filter_map(|(span, message)| Some(json!({"location": locator.location(span)?, "message": message})));
            let severity = match found.severity {
                Severity::Error => DiagnosticSeverity::Error,
                Severity::Warning => DiagnosticSeverity::Warning,
                Severity::Note => DiagnosticSeverity::Hint,
            };
            let diagnostic = json!({
                "range": range, "severity": severity, "code": found.code, "source": "saltscope",
                "message": found.message, "relatedInformation": related.collect::<Vec<_>>(),
            });
            let entry = Entry { diagnostic, range, fix: found.fix, other_minion: found.other_minion.map(String::from) };
            files.entry(uri).or_default().1.push(entry);
        }
        let nothing = (None, vec![]);
        let cleared = self.files.keys().filter(|uri| !files.contains_key(*uri)).map(|uri| (uri, &nothing));
        let changed = files.iter().filter(|(uri, now)| self.files.get(*uri) != Some(now));
        for (uri, (version, entries)) in changed.chain(cleared) {
            let diagnostics: Vec<_> = entries.iter().map(|entry| &entry.diagnostic).collect();
            let mut params = json!({"uri": uri, "diagnostics": diagnostics});
            if let Some(version) = version {
                params["version"] = json!(version);
            }
            outbox.push(Notification::new("textDocument/publishDiagnostics".into(), params).into());
        }
        self.files = files;
        let notices = found.notices.into_iter().take(MOST_NOTICES);
        let new = notices.clone().filter(|(_, notice)| !self.notices.contains(notice));
        outbox.extend(new.map(|(severity, notice)| show(severity, &notice)));
        self.notices = notices.map(|(_, notice)| notice).collect();
    }

    /// What can be done about the diagnostics on some lines.
    pub fn actions(&self, uri: &str, lines: Range) -> Vec<Json> {
        let entries = self.files.get(uri).into_iter().flat_map(|(_, entries)| entries);
        let entries = entries.filter(|entry| (lines.start.line..=lines.end.line).contains(&entry.range.start.line));
        let fixes = entries.clone().filter_map(|entry| {
            let right = entry.fix.as_ref()?;
            Some(json!({
                "title": format!("Change to `{right}`"), "kind": "quickfix", "isPreferred": true,
                "diagnostics": [entry.diagnostic],
                "edit": {"changes": {uri: [{"range": entry.range, "newText": right}]}},
            }))
        });
        let minions: indexmap::IndexSet<_> = entries.filter_map(|entry| entry.other_minion.as_ref()).collect();
        let switches = minions.into_iter().map(|minion| {
            let title = format!("Make {minion} the current minion");
            json!({"title": title, "command": {"title": title, "command": SET_MINION, "arguments": [minion]}})
        });
        fixes.chain(switches).collect()
    }
}

/// A message that the client pops up.
pub fn show(severity: Severity, message: &str) -> Message {
    let kind = match severity {
        Severity::Error => MessageType::Error,
        Severity::Warning => MessageType::Warning,
        Severity::Note => MessageType::Info,
    };
    Notification::new("window/showMessage".into(), json!({"type": kind, "message": printable(message)})).into()
}
