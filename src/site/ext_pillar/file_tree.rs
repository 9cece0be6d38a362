//! The `file_tree` external pillar: folders are keys and files are values, by host and by
//! nodegroup.

use std::path::{Path, PathBuf};

use super::{Paths, layer, nodegroups};
use crate::base::{Code, FileId, Place, Result, fnmatch, limits};
use crate::salt::{External, RenderContext};
use crate::site::config::value_shapes::one_or_many;
use crate::value::{Args, Entries, Kind, Map, Marks, Text, Unknown, Value, merge, secret};
use crate::vfs::normalize;

struct Reading {
    follows_links: bool,
    /// A boolean, or the globs of the files that keep their last line break.
    keep_newline: Value,
    /// With `template`, the pipeline for files that name none.
    pipeline: Option<Value>,
}

/// Nothing if its folder may not be read.
pub fn compile(
    ctx: &mut RenderContext,
    name: &Value,
    args: Args,
    paths: &Paths,
) -> Result<Option<External>> {
    let optional = [
        "root_dir",
        "follow_dir_links",
        "debug",
        "keep_newline",
        "render_default",
        "renderer_blacklist",
        "renderer_whitelist",
        "template",
    ];
    let ([], given) = args.bind("file_tree", [], optional)?;
    let [root, follows_links, _, keep_newline, default, _, _, template] =
        given.map(Option::unwrap_or_default);
    let reading = Reading {
        follows_links: follows_links.is_true(),
        keep_newline,
        pipeline: template.is_true().then_some(default),
    };
    let Some(roots) = roots(ctx, root.as_str().unwrap_or_default(), paths) else { return Ok(None) };

    let (minion, groups) = (ctx.minion, nodegroups::of_minion(ctx, name).items());
    let mut all = External { data: Map::default().into(), layers: vec![] };
    for root in roots {
        let mut read = |kind: &str, owner: &str| {
            let folder = normalize(&root.join(kind).join(owner));
            reading.folder(ctx, &folder, "", 0).map(|part| secret::mark_by_look(&part))
        };
        let (of_groups, mut parts) = (Map::default().into(), vec![]);
        for group in &groups {
            let part = without_conflicts(&read("nodegroups", &group.to_text())?, &of_groups);
            merge::update(&of_groups, &part.deep_copy(), false)?;
            parts.push(part);
        }
        parts.push(read("hosts", &minion.id)?);
        for part in parts {
            merge::update(&all.data, &part.deep_copy(), false)?;
            all.layers.push(layer(name, part, None));
        }
    }
    Ok(Some(all))
}

/// `part`, with an unknown wherever the other nodegroups give something else. Salt merges them in
/// the order in which the master's disk happens to list their folders.
fn without_conflicts(part: &Value, others: &Value) -> Value {
    let (Some(own), Some(others)) = (part.as_map(), others.as_map()) else {
        let unknown = Unknown::new("the nodegroup that the master's disk lists last");
        return if part == others { part.clone() } else { Value::from(unknown).at(part.pos) };
    };
    let entries = own.pairs().into_iter().map(|(key, value)| match others.get(&key) {
        Some(other) => (key, without_conflicts(&value, &other)),
        None => (key, value),
    });
    Value { kind: Kind::Map(Map::new(own.flavour(), entries.collect())), ..*part }
}

/// A relative folder lies in each root of the pillar environment, and counts only if one is asked
/// for.
fn roots(ctx: &RenderContext, written: &str, paths: &Paths) -> Option<Vec<PathBuf>> {
    if Path::new(written).is_absolute() {
        return Some(vec![paths.get(written)?.clone()]);
    }
    let options = &ctx.engine.options;
    let env = options.pillarenv_of(ctx.minion).filter(|_| !written.is_empty());
    Some(
        env.iter()
            .flat_map(|env| options.pillar_roots.folders(env))
            .map(|root| root.join(written))
            .collect(),
    )
}

impl Reading {
    fn folder(
        &self,
        ctx: &mut RenderContext,
        folder: &Path,
        prefix: &str,
        depth: usize,
    ) -> Result<Value> {
        if depth > limits::DATA_DEPTH {
            return Err(limits::exceeded(limits::DATA_DEPTH, "nested folders"));
        }
        ctx.record.listed = true;
        let (found, entries) = (Map::default(), ctx.engine.sources.list(FileId::of(folder)));
        let (folders, files): (Vec<_>, Vec<_>) = entries.iter().partition(|entry| entry.is_folder);
        for entry in folders.into_iter().chain(files) {
            let (path, name) = (folder.join(&entry.name), format!("{prefix}{}", entry.name));
            let value = match entry.is_folder {
                true if entry.is_link && !self.follows_links => Some(Map::default().into()),
                true => Some(self.folder(ctx, &path, &format!("{name}/"), depth + 1)?),
                // Salt matches a file at the top as `./name`.
                false => self.file(
                    ctx,
                    FileId::of(&path),
                    &if depth == 0 { format!("./{name}") } else { name },
                )?,
            };
            if let Some(value) = value {
                let place = if entry.is_folder {
                    value.pos.or(ctx.pos())
                } else {
                    FileId::of(&path).start()
                };
                found.insert(Value::from(entry.name.as_str()).at(place), value);
            }
        }
        let first = found.read_untracked().first().map_or(Place::NONE, |(key, _)| key.pos);
        Ok(Value::from(found).at(first))
    }

    fn file(&self, ctx: &mut RenderContext, file: FileId, name: &str) -> Result<Option<Value>> {
        let keeps_newline = match self.keep_newline.as_list() {
            Some(_) => one_or_many(&self.keep_newline)
                .iter()
                .any(|pattern| fnmatch::matches(&pattern.to_text(), name)),
            None => self.keep_newline.is_true(),
        };
        let trimmed =
            |bytes: &[u8]| bytes.len() - usize::from(!keeps_newline && bytes.ends_with(b"\n"));
        let source = match ctx.read_path(file) {
            Err(problem) if problem.code == Code::NotUtf8 => {
                let bytes = ctx.engine.sources.read_bytes(file).unwrap_or_default();
                // Nothing can tell by its look that it is no key.
                return Ok(Some(
                    Value::from(&bytes[..trimmed(&bytes)]).at(file.start()).marked(Marks::SECRET),
                ));
            }
            source => source?,
        };
        let Some(source) = source else { return Ok(None) };
        let text = &source.text[..trimmed(source.text.as_bytes())];
        Ok(Some(match &self.pipeline {
            None => Value::from(text).at(file.start()),
            Some(default)
                if text.trim().is_empty() || default.is_none() && !text.starts_with("#!") =>
            {
                Map::default().into()
            }
            Some(default) => {
                let text = Text::literal(text, file.start());
                ctx.render_text(text.into(), &default.to_text(), Entries::default())?.deep_copy()
            }
        }))
    }
}
