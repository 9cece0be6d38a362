//! The files that a minion's states write, as the data that `files` prints and in a few words.

use super::rendered_lines;
use crate::base::Place;
use crate::pystd::hashlib;
use crate::salt::lowstate::{Chunk, ChunkId};
use crate::salt::managed_files::{Content, Edit, WrittenFile};
use crate::salt::{Lowstate, signatures, unknown_of};
use crate::value::{Marks, Text, Value, secret};
use crate::workspace::wording::counted;
use crate::workspace::{Compiled, Location, Redacted, Workspace};

/// How much is said of each file.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum FileDetail {
    /// Its text; or a mapping, where that is not all there is to say.
    #[default]
    Content,
    /// Also its owner, its mode, its states and the origin of each line.
    Long,
    /// The same, with each origin beside its line.
    Annotated,
}

struct Describer<'a> {
    workspace: &'a Workspace,
    compiled: &'a Compiled,
    lowstate: &'a Lowstate,
}

impl Workspace {
    /// The file at a path, or all within a folder; every file without one.
    pub(crate) fn files_at<'a>(
        &self,
        compiled: &'a Compiled,
        path: Option<&str>,
    ) -> Vec<&'a WrittenFile> {
        let is_wanted = |file: &&WrittenFile| {
            let (own, folder) = (file.path.to_text(), path.map(|it| it.trim_end_matches('/')));
            let rest = folder.map_or(Some(""), |folder| own.strip_prefix(folder));
            rest.is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
        };
        compiled.written_files(&self.engine).files.iter().filter(is_wanted).collect()
    }

    /// A mapping by path. It is not masked yet.
    pub(super) fn files_data(
        &self,
        compiled: &Compiled,
        files: &[&WrittenFile],
        detail: FileDetail,
    ) -> Option<Value> {
        let describer =
            Describer { workspace: self, compiled, lowstate: compiled.lowstate.as_ref()? };
        Some(Value::map(files.iter().map(|file| (&file.path, describer.file(file, detail)))))
    }

    /// What there is to say of a file apart from its text, such as `link to /srv, root:adm 0640`.
    pub(crate) fn file_summary(&self, file: &WrittenFile) -> Redacted {
        let of = |words: &'static str, value: &Value| Redacted::from(words) + self.label(value);
        let content = match &file.content {
            Content::Text(_) | Content::Rendered(_) | Content::Static(_) => None,
            Content::Bytes(_) => Some("binary".into()),
            Content::Link(target) => Some(of("link to ", target)),
            Content::Download(url) => Some(of("download of ", url)),
            Content::Copy(path) => Some(of("copy of ", path)),
            Content::NotRendered(_) => Some("its template is not Jinja".into()),
            Content::Unknown(_) => Some("its content is unknown".into()),
            Content::OnHost => Some("only the host has its text".into()),
            Content::Failed(Some(_)) => Some("does not render".into()),
            Content::Failed(None) => Some("its content cannot be found or made".into()),
        };
        let count = |fails: bool, what: &str| {
            let count = file.edits.iter().filter(|edit| edit.failure.is_some() == fails).count();
            (count > 0).then(|| self.say(counted(count, what)))
        };
        let set = |value: &Value| (!value.is_none()).then(|| self.label(value));
        let owner =
            set(&file.user).into_iter().chain(set(&file.group).map(|it| Redacted::from(":") + it));
        let owner = Some(owner.collect::<Redacted>()).filter(|owner| !owner.is_empty());
        let parts = [
            content,
            count(false, "edit"),
            count(true, "failing edit"),
            file.condition.map(|key| Redacted::from("depends on `") + key + "`"),
            file.removed_by.map(|_| "deleted later".into()),
            owner,
            set(&file.mode),
        ];
        Redacted::joined(parts.into_iter().flatten(), ", ")
    }
}

/// The arguments that say what an edit does: all but its name, requisites and guards.
pub(crate) fn edit_arguments(compiled: &Compiled, chunk: Chunk, file: &WrittenFile) -> Value {
    let is_own = |(key, _): &(&Value, &Value)| {
        let key = key.to_text();
        let is_guard = ["onlyif", "unless"].contains(&&*key);
        is_guard || key != "name" && !signatures::is_keyword(compiled.minion.release, &key)
    };
    // The `key` of `file.keyvalue` may say that its `value` is a credential.
    let marked = |(key, value): (&Value, &Value)| match chunk.argument("key") {
        Some(name) if key.as_str() == Some("value") => {
            (key.clone(), secret::under_key(name, value.clone()))
        }
        _ => (key.clone(), value.clone()),
    };
    let arguments = Value::map(chunk.arguments().filter(is_own).map(marked));
    if file.is_private { arguments.all_secret() } else { arguments }
}

/// Text that has been masked, and must not be masked again.
fn shown(text: Redacted) -> Value {
    Value::from(text.into_inner()).marked(Marks::NOT_SECRET)
}

impl Describer<'_> {
    fn file(&self, file: &WrittenFile, detail: FileDetail) -> Value {
        let text = file.text(&self.workspace.engine);
        let mut entries = match (&text, detail) {
            (Some(text), FileDetail::Annotated) => vec![("text", self.annotated(text))],
            (Some(text), _) => vec![("text", Text::clone(text).into())],
            (None, _) => self.without_text(&file.content, file),
        };
        if !file.edits.is_empty() {
            entries.retain(|(key, _)| *key != "on_host");
            entries.push(("edits", Value::list(file.edits.iter().map(|it| self.edit(it, file)))));
        }
        if detail == FileDetail::Content {
            return match &entries[..] {
                [("text", text)] => text.clone(),
                _ => Value::map(entries),
            };
        }
        let set = [
            ("user", file.user.clone()),
            ("group", file.group.clone()),
            ("mode", file.mode.clone()),
            ("encoding", file.encoding.clone()),
            ("depends_on", file.condition.into()),
            ("removed_by", file.removed_by.map(|it| self.state(it, detail)).into()),
            ("states", Value::list(file.writers.iter().map(|it| self.state(*it, detail)))),
        ];
        entries.splice(0..0, set.into_iter().filter(|(_, value)| !value.is_none()));
        if let Some(text) = text.filter(|_| detail == FileDetail::Long) {
            let lines = rendered_lines(self.workspace, &text);
            let origins = lines.iter().map(|line| Value::map(self.place(line.source)));
            entries.push(("origins", Value::list(origins)));
        }
        Value::map(entries)
    }

    fn without_text(&self, content: &Content, file: &WrittenFile) -> Vec<(&'static str, Value)> {
        let entry = match content {
            Content::Text(_) | Content::Rendered(_) | Content::Failed(_) => ("text", Value::NONE),
            Content::Unknown(value) => ("text", value.first_unknown().unwrap_or(value.clone())),
            Content::Static(source) if let Some(lock) = self.workspace.engine.locked(*source) => {
                ("text", unknown_of(&lock).into())
            }
            Content::Static(source) => (
                "binary",
                shown(self.workspace.say(self.workspace.path(*source).to_string_lossy())),
            ),
            // Nothing tells a key from any other bytes.
            Content::Bytes(bytes) => {
                let bytes = hashlib::bytes_of(bytes).unwrap_or_default();
                ("base64", Value::from(hashlib::base64(bytes)).marked(Marks::SECRET))
            }
            Content::Link(target) => ("link", target.clone()),
            Content::Download(url) => ("download", url.clone()),
            Content::Copy(path) => ("copy_of", path.clone()),
            Content::NotRendered(_) => {
                let writer = file.writers.last().map(|it| self.lowstate.chunk(*it));
                ("not_rendered", writer.and_then(|it| it.argument("template")).into())
            }
            Content::OnHost => ("on_host", true.into()),
        };
        vec![entry]
    }

    fn edit(&self, edit: &Edit, file: &WrittenFile) -> Value {
        let chunk = self.lowstate.chunk(edit.chunk);
        let arguments = edit_arguments(self.compiled, chunk, file);
        let mut entries = vec![(shown(self.workspace.function_of(chunk)), arguments)];
        let texts =
            edit.sources.iter().map(|it| it.marked_text(&self.workspace.engine, file.is_private));
        let texts: Vec<_> = texts.flatten().map(|text| Value::from(text.into_owned())).collect();
        entries.extend((!texts.is_empty()).then(|| ("adds".into(), Value::list(texts))));
        let failure = edit.failure.as_ref().map(|why| shown(self.workspace.mask.message(why)));
        entries.extend(failure.map(|why| ("fails".into(), why)));
        entries.extend(self.place(chunk.place()).into_iter().map(|(key, it)| (key.into(), it)));
        Value::map(entries)
    }

    fn state(&self, key: ChunkId, detail: FileDetail) -> Value {
        let (workspace, chunk) = (self.workspace, self.lowstate.chunk(key));
        let function = workspace.function_of(chunk);
        if detail == FileDetail::Annotated {
            let location = workspace.locate(chunk.place()).map(Redacted::from).unwrap_or_default();
            return shown(function + " " + workspace.label(chunk.id()) + "  " + location);
        }
        let named = [("id", chunk.id().clone()), ("function", shown(function))];
        Value::map(named.into_iter().chain(self.place(chunk.place())))
    }

    fn place(&self, place: Place) -> Vec<(&'static str, Value)> {
        Location::fields(self.workspace.locate(place)).into_iter().collect()
    }

    fn annotated(&self, text: &Text) -> Value {
        let lines = rendered_lines(self.workspace, text);
        let label =
            |place| self.workspace.locate(place).map(|it| it.to_string()).unwrap_or_default();
        let labels: Vec<_> = lines.iter().map(|line| label(line.source)).collect();
        let width = labels.iter().map(|label| label.chars().count()).max().unwrap_or(0);
        let rows =
            labels.iter().zip(&lines).map(|(it, line)| format!("{it:<width$} | {}\n", line.text));
        let marks = text.marks() - Marks::SECRET - Marks::UNKNOWN;
        Value::from(rows.collect::<String>()).marked(Marks::NOT_SECRET | marks)
    }
}
