//! The other files that a file names, as far as its text tells.

use std::path::Path;

use crate::base::{FileId, fnmatch};
use crate::salt::{Engine, Side};
use crate::syntax::jinja_lexer::Tag;
use crate::syntax::yaml_outline::{Line, keys_above, unquoted};
use crate::vfs::normalize;

bitflags::bitflags! {
    #[derive(Clone, Copy, Default, PartialEq, Eq)]
    pub struct NamedBy: u16 {
        const STATE_TOP = 1;
        const PILLAR_TOP = 1 << 1;
        /// An `include`, or the `sls` of a requisite or of a step of an orchestration.
        const INCLUDE = 1 << 2;
        const JINJA_IMPORT = 1 << 3;
        const JINJA_INCLUDE = 1 << 4;
        const SOURCE = 1 << 5;
        const REACTOR = 1 << 6;
        /// Nothing names it for this: it has a Jinja `include` of a file of orchestration steps.
        const OWN_STEPS = 1 << 7;
        /// It lies beside or beneath a top file that has its own folder for a root.
        const INNER_TOP = 1 << 8;
    }
}

/// Each name is as it is written, with any Jinja in it.
pub enum Mention {
    /// An item of a list two keys deep, which in a top file is an SLS.
    TopEntry {
        env: String,
        sls: String,
    },
    Sls(String),
    Path(String, NamedBy),
}

pub fn find(text: &str, tags: &[Tag], lines: &[Line]) -> Vec<Mention> {
    let mut mentions = vec![];
    for tag in tags {
        let named_by = match tag.keyword() {
            "include" | "extends" => NamedBy::JINJA_INCLUDE,
            _ => NamedBy::JINJA_IMPORT,
        };
        let strings = tag.tokens.iter().filter_map(|token| token.string());
        for path in strings.filter(|string| string.text.ends_with(".sls")) {
            let path = path.text.trim_start_matches("salt://");
            // What is joined to the start of `/macros.sls` is nearly always the file's own folder.
            let dot = if path.starts_with('/') { "." } else { "" };
            mentions.push(Mention::Path(format!("{dot}{path}"), named_by));
        }
    }
    for line in lines.iter().filter(|line| !line.is_prose) {
        let key = line.key.clone().map(|key| unquoted(&text[key]));
        let value = unquoted(&text[line.value.clone()]);
        if let Some(url) = value.strip_prefix("salt://") {
            let is_reaction =
                keys_above(text, lines, line).iter().any(|key| key.starts_with("reactor"));
            let named_by =
                if is_reaction && key.is_none() { NamedBy::REACTOR } else { NamedBy::SOURCE };
            let path = url.split('?').next().unwrap_or_default().trim_end_matches('/');
            mentions.push(Mention::Path(path.into(), named_by));
            continue;
        }
        let names = value.trim_matches(['[', ']']).split(',').map(|name| unquoted(name.trim()));
        let names = names.filter(|name| !name.is_empty()).map(String::from);
        if !value.starts_with('[') && key != Some("sls") && (!line.is_item || key.is_some()) {
            continue;
        }
        let mut path = keys_above(text, lines, line);
        path.extend(key);
        match path[..] {
            ["include", ..] | [.., "sls"] => mentions.extend(names.map(Mention::Sls)),
            [env, _] => {
                mentions.extend(names.map(|sls| Mention::TopEntry { env: env.into(), sls }));
            }
            _ => {}
        }
    }
    mentions
}

/// The files and folders that the mentions of `file` lead to.
pub fn resolve(
    engine: &Engine,
    file: FileId,
    is_top: bool,
    mentions: &[Mention],
) -> Vec<(FileId, NamedBy)> {
    let mut named = vec![];
    for roots in [&engine.options.file_roots, &engine.options.pillar_roots] {
        let homes = roots.names_of(file);
        let Some((env, name)) = homes.min_by_key(|(_, name)| name.as_os_str().len()) else {
            continue;
        };
        let folder = name.parent().unwrap_or(Path::new(""));
        let sls_files = |env: &str, sls: &str, named_by| {
            let names = if fnmatch::is_pattern(sls) {
                engine.expand_sls(roots, env, sls)
            } else {
                vec![sls.into()]
            };
            let found = names.iter().filter_map(|sls| engine.find_sls(roots, env, sls));
            found.map(|found| (found.file, named_by)).collect::<Vec<_>>()
        };
        for mention in mentions {
            match mention {
                Mention::TopEntry { env, sls } if is_top => {
                    let is_pillar = roots.side == Side::Master;
                    let top = if is_pillar { NamedBy::PILLAR_TOP } else { NamedBy::STATE_TOP };
                    let env = if roots.serves(env) { env } else { "base" };
                    named.extend(sls_files(env, sls, top));
                }
                Mention::TopEntry { .. } => {}
                Mention::Sls(sls) => {
                    let Some(sls) = with_folder(sls, folder) else { continue };
                    named.extend(sls_files(env, &absolute_sls(&sls, folder), NamedBy::INCLUDE));
                }
                Mention::Path(path, named_by) => {
                    let Some(mut path) = with_folder(path, folder) else { continue };
                    if path.starts_with('.') {
                        path = normalize(&folder.join(path)).to_string_lossy().into();
                    }
                    let is_url = named_by.intersects(NamedBy::SOURCE | NamedBy::REACTOR);
                    let roots = if is_url { &engine.options.file_roots } else { roots };
                    let is_copied_folder = *named_by == NamedBy::SOURCE
                        && engine.listing(roots, env).folders.has(&path)
                        && !name.starts_with(&path);
                    if is_copied_folder || path.ends_with(".sls") {
                        let candidates = engine.candidates(roots, env, &path).into_iter();
                        named.extend(candidates.map(|file| (file, *named_by)));
                    }
                }
            }
        }
    }
    named
}

/// Whether a file within a root is the top file of a tree of its own: more of its names lead to a
/// file from its folder than from the roots.
pub fn is_inner_top(engine: &Engine, file: FileId, mentions: &[Mention]) -> bool {
    let (path, roots) = (file.path(), &engine.options.file_roots);
    let Some((env, _)) = roots.names_of(file).next().filter(|_| path.ends_with("top.sls")) else {
        return false;
    };
    let (mut beside, mut in_roots) = (0, 0);
    for mention in mentions {
        let Mention::TopEntry { sls, .. } = mention else { continue };
        let stem = sls.replace('.', "/");
        let is_beside =
            |name: &String| engine.sources.exists(FileId::of(path.with_file_name(name)));
        beside +=
            usize::from([format!("{stem}.sls"), format!("{stem}/init.sls")].iter().any(is_beside));
        in_roots += usize::from(engine.find_sls(roots, env, sls).is_some());
    }
    beside > in_roots
}

/// A name with its file's folder in place of `{{ slspath }}` and the like. `None` if Jinja prints
/// anything else into it.
fn with_folder(name: &str, folder: &Path) -> Option<String> {
    let Some((before, rest)) = name.split_once("{{") else { return Some(name.into()) };
    let (variable, after) = rest.split_once("}}")?;
    let is_folder = matches!(variable.trim(), "slspath" | "tpldir" | "slsdotpath" | "tpldot");
    (is_folder && !after.contains("{{")).then(|| format!("{before}{}{after}", folder.display()))
}

/// Each dot at the start of a name but the first goes up one folder.
fn absolute_sls(sls: &str, folder: &Path) -> String {
    let rest = sls.trim_start_matches('.');
    let Some(levels) = (sls.len() - rest.len()).checked_sub(1) else { return sls.into() };
    let above = folder.ancestors().nth(levels).unwrap_or(Path::new(""));
    above.join(rest).to_string_lossy().replace('/', ".")
}
