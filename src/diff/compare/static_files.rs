//! The files that states name by a `salt://` URL. An edit to one changes a minion, yet no compiled
//! data. Those that a state writes are compared as that; here are the rest, such as archives and keys.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;
use smol_str::SmolStr;

use super::Comparer;
use super::written_files::Version;
use crate::base::FileId;
use crate::diff::edits::Edits;
use crate::diff::side::DiffSide;
use crate::diff::{AFTER, Failure, When};
use crate::salt::lowstate::Chunk;
use crate::salt::managed_files::{Content, hides_changes, is_private_copy, writes_its_source};
use crate::salt::{Release, Render, SaltUrl};
use crate::value::{Map, Value};
use crate::workspace::{Stage, Workspace};

/// The file that a source leads to on each side.
struct Source {
    /// Its path within the folder that the state names, if it names one.
    inner: Option<String>,
    files: [Option<FileId>; 2],
}

/// Every URL in one render of an SLS, and the environments that its states name.
struct Urls {
    urls: Vec<SaltUrl>,
    envs: Vec<Value>,
}

fn urls_in(value: &Value, found: &mut Urls) {
    found.urls.extend(SaltUrl::parse(value));
    value
        .as_sequence()
        .into_iter()
        .for_each(|list| list.read_untracked().iter().for_each(|item| urls_in(item, found)));
    for (key, item) in
        value.as_map().map(Map::read_untracked).iter().flat_map(|entries| entries.iter())
    {
        found
            .envs
            .extend(matches!(key.as_str(), Some("saltenv" | "__env__")).then(|| item.clone()));
        urls_in(key, found);
        urls_in(item, found);
    }
}

/// Whether an SLS names a file or folder whose content differs between the sides.
pub fn names_an_edit(render: &Render, sides: [&Workspace; 2], edits: &Edits) -> bool {
    !edits_named(render, sides, edits).is_empty()
}

/// The files that an SLS names, by themselves or by their folder, and whose content differs between
/// the sides.
pub fn edits_named(render: &Render, sides: [&Workspace; 2], edits: &Edits) -> Vec<FileId> {
    let found = render.derived(|| {
        let mut found = Urls { urls: vec![], envs: vec![] };
        urls_in(&render.data, &mut found);
        found
    });
    let envs = || found.envs.iter().filter_map(Value::as_str).chain([render.env.as_str()]);
    let mut files = vec![];
    for (url, env) in found.urls.iter().flat_map(|url| envs().map(move |env| (url, env))) {
        files.extend(edits.served(url.env_or(env), &url.path, || {
            let sources = edited(std::slice::from_ref(url), env, sides, edits);
            sources.iter().flat_map(|source| source.files).flatten().collect()
        }));
    }
    files
}

/// What differs among the files that the first of some URLs to exist stands for.
fn edited(urls: &[SaltUrl], env: &str, sides: [&Workspace; 2], edits: &Edits) -> Vec<Source> {
    let find = |side: &Workspace, url: &SaltUrl, name: &str| {
        Some(side.engine.find_file(&side.engine.options.file_roots, url.env_or(env), name)?.file)
    };
    let files = sides.map(|side| urls.iter().find_map(|url| find(side, url, &url.path)));
    let mut sources = vec![Source { inner: None, files }];
    for url in urls.iter().filter(|_| files == [None, None]) {
        let prefix = if url.path.is_empty() {
            String::new()
        } else {
            format!("{}/", url.path.trim_end_matches('/'))
        };
        let listings =
            sides.map(|side| side.engine.listing(&side.engine.options.file_roots, url.env_or(env)));
        let within = listings.iter().flat_map(|listing| {
            let later = &listing.files[listing.files.partition_point(|name| **name < *prefix)..];
            later.iter().take_while(|name| name.starts_with(&prefix))
        });
        let source = |name: &SmolStr| Source {
            inner: Some(name[prefix.len()..].into()),
            files: sides.map(|side| find(side, url, name)),
        };
        sources.extend(within.collect::<BTreeSet<_>>().into_iter().map(source));
    }
    sources.retain(|source| match source.files {
        [Some(before), Some(after)] => edits.differ([before, after]),
        files => files != [None, None],
    });
    sources
}

impl<'a> Comparer<'a> {
    pub fn fetched_files(&mut self, before: DiffSide<'a>) {
        let (Some(edits), Some(highstate), Some(lowstate)) =
            (self.edits, self.after.highstate, self.after.lowstate)
        else {
            return;
        };
        let sides = [before.workspace, self.after.workspace];
        let names_one: Vec<_> =
            highstate.files.iter().map(|file| names_an_edit(&file.render, sides, edits)).collect();
        if !names_one.contains(&true) {
            return;
        }
        // A state that is new shows as such.
        let old: FxHashMap<_, _> = before
            .lowstate
            .iter()
            .flat_map(|old| old.chunks())
            .map(|chunk| ((chunk.id(), chunk.module(), chunk.name()), chunk))
            .collect();
        for chunk in lowstate.chunks() {
            let may_name_one = names_one[chunk.file_index()] || chunk.as_declared().is_none();
            let old = old.get(&(chunk.id(), chunk.module(), chunk.name()));
            let Some(old) = old.filter(|_| may_name_one) else { continue };
            let env = chunk.argument("saltenv").and_then(Value::as_str).unwrap_or(chunk.env());
            for urls in alternatives(chunk, *old, self.after.minion.release) {
                for source in edited(&urls, env, sides, edits) {
                    if source.inner.is_some() || source.files[AFTER].is_some() {
                        self.fetched_file(chunk, &urls[0].written, source, sides);
                        continue;
                    }
                    let written = &urls[0].written;
                    let problem =
                        sides[AFTER].engine.no_source(written.pos, written, &urls, env, false);
                    let report = sides[AFTER].report(&problem);
                    self.failures.push(Failure::new(When::After, Stage::Files, report));
                }
            }
        }
    }

    fn fetched_file(&mut self, chunk: Chunk, url: &Value, source: Source, sides: [&Workspace; 2]) {
        let within = |inner| {
            let path = format!("{}/{inner}", url.to_text().trim_end_matches('/'));
            Value { kind: Value::from(path).kind, ..*url }
        };
        let path = source.inner.map_or_else(|| url.clone(), within);
        let is_private = hides_changes(chunk) || is_private_copy(chunk, &path.to_text());
        let contents = source.files.map(|file| file.map(Content::Static));
        let pair = contents
            .each_ref()
            .map(|it| Some(Version { content: it.as_ref()?, chunk, is_private }));
        self.file(&path, pair, sides);
    }
}

/// The URLs in the arguments that a state has kept. Of a list under `source` only one is taken.
fn alternatives(chunk: Chunk, old: Chunk, release: Release) -> Vec<Vec<SaltUrl>> {
    let kept = chunk.arguments().filter(|(key, value)| {
        key.as_str().is_some_and(|key| key != "name" && old.argument(key) == Some(*value))
    });
    let mut all = vec![];
    for (key, value) in kept.map(|(key, value)| (key.as_str(), value)).chain([(None, chunk.name())])
    {
        let mut found = Urls { urls: vec![], envs: vec![] };
        urls_in(value, &mut found);
        match key {
            None | Some("source" | "sources") if writes_its_source(chunk) => {}
            Some("source") => {
                found.urls.retain(|url| url.is_usable(release, value.as_list().is_some()));
                all.extend((!found.urls.is_empty()).then_some(found.urls));
            }
            _ => all.extend(found.urls.into_iter().map(|url| vec![url])),
        }
    }
    all
}
