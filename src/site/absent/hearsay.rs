//! What the text of the tree says of things that it does not hold.

use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::suppliers::formulas_in;
use crate::salt::Engine;
use crate::vfs::SourceFile;

const ENDINGS: [&str; 7] = [".sls", ".py", ".jinja", ".j2", ".yaml", ".yml", ".conf"];

pub struct Hearsay {
    files: Vec<Arc<SourceFile>>,
    /// The names of the formulas that it mentions.
    pub formulas: FxHashSet<String>,
    /// The paths under `/srv` that it writes out, each up to any Jinja in it.
    pub masters_paths: FxHashSet<String>,
    /// The keys at the top of its pillar files, in the environments that are read.
    pub pillar_keys: FxHashSet<String>,
}

impl Hearsay {
    /// Reads the whole tree, once after each save.
    pub fn of(engine: &Engine) -> &Self {
        engine.cache_for_revision.get_or_make(|| {
            let files = engine.files_ending_in(&ENDINGS).into_iter();
            let files: Vec<_> = files.filter_map(|file| engine.sources.read(file).ok()?).collect();
            let texts = || files.iter().map(|file| file.text.as_str());
            let (roots, only) = (&engine.options.pillar_roots, engine.options.pillarenv());
            let is_read = |env: &str| only.as_ref().is_none_or(|only| only == env);
            let pillar =
                files.iter().filter(|it| roots.names_of(it.id).any(|(env, _)| is_read(env)));
            let keys = pillar.flat_map(|file| file.text.lines().filter_map(top_level_key));
            Self {
                formulas: texts().flat_map(formulas_in).map(String::from).collect(),
                masters_paths: texts().flat_map(masters_paths).map(String::from).collect(),
                pillar_keys: keys.map(String::from).collect(),
                files,
            }
        })
    }

    /// The path of each `source` that is one `salt://` URL, written out.
    pub fn sources(&self) -> impl Iterator<Item = &str> {
        let lines = self.files.iter().flat_map(|file| file.text.lines());
        let urls = lines.filter_map(|line| line.trim().strip_prefix("- source: "));
        let paths = urls.filter_map(|url| url.trim_matches(['\'', '"']).strip_prefix("salt://"));
        paths.filter(|path| !path.contains(['{', '?', ' '])).map(|path| path.trim_matches('/'))
    }

    /// Whether more than one file has a state of this module. A slip is seldom made twice.
    pub fn uses_widely(&self, module: &str) -> bool {
        let call = format!("  {module}.");
        self.files.iter().filter(|file| file.text.contains(&call)).nth(1).is_some()
    }
}

fn masters_paths(text: &str) -> impl Iterator<Item = &str> {
    let ends_path = |letter: char| letter.is_whitespace() || "'\":,{)".contains(letter);
    memchr::memmem::find_iter(text.as_bytes(), "/srv/")
        .filter_map(move |start| Some(text[start..].split(ends_path).next()?.trim_end_matches('/')))
}

fn top_level_key(line: &str) -> Option<&str> {
    let (key, _) = line.split_once(':').filter(|_| !line.starts_with([' ', '#']))?;
    Some(key.trim_matches(['\'', '"']))
}
