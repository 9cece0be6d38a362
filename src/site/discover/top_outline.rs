//! The environments, targets and names of a top file. It is read as text, since it cannot be
//! rendered before there are roots and a minion to render it for.

use rustc_hash::FxHashMap;

use crate::base::Place;
use crate::formats::yaml::Schema;
use crate::site::input::reader;
use crate::syntax::jinja_lexer::{self, TagKind};
use crate::syntax::yaml_outline::{self, Line, unquoted};
use crate::value::Value;
use crate::vfs::SourceFile;

#[derive(Default)]
pub struct TopOutline {
    /// Those whose names are written out.
    pub environments: Vec<String>,
    pub blocks: Vec<Block>,
}

pub struct Block {
    /// `base` where the name is computed.
    pub env: String,
    /// As written, so it may hold Jinja, as the names may.
    pub target: String,
    /// Empty for the default.
    pub matcher: String,
    pub names: Vec<String>,
    pub place: Place,
    /// Where each name is written.
    pub name_places: FxHashMap<String, Place>,
}

impl TopOutline {
    pub fn of(file: &SourceFile) -> Self {
        let text = &file.text;
        let tags = jinja_lexer::scan(text);
        let lines = yaml_outline::lines(text, &tags);
        let opens_mapping = |line: &Line| {
            let value = &text[line.value.clone()];
            !line.is_item && value.starts_with('{') && !value.starts_with("{{")
        };
        if lines.iter().any(opens_mapping)
            && tags.iter().all(|tag| tag.kind != TagKind::Print)
            && let plain = yaml_outline::without_jinja(text, &tags)
            && let Ok(data) = reader::load(&plain, file.id.start(), Schema::Stock)
        {
            return Self::of_data(&data);
        }
        Self::of_lines(file, &lines)
    }

    fn of_data(data: &Value) -> Self {
        let mut outline = Self::default();
        for (env, blocks) in data.pairs().iter().filter(|(env, _)| env.to_text() != "include") {
            outline.environments.push(env.to_text().into());
            for (target, items) in blocks.pairs() {
                let items = items.items();
                let matcher = items.iter().find_map(|item| item.get("match"));
                outline.blocks.push(Block {
                    env: env.to_text().into(),
                    target: target.to_text().into(),
                    matcher: matcher.map(|name| name.to_text().into()).unwrap_or_default(),
                    names: items.iter().filter_map(Value::as_str).map(String::from).collect(),
                    place: target.pos,
                    name_places: items.iter().map(|it| (it.to_text().into(), it.pos)).collect(),
                });
            }
        }
        outline
    }

    fn of_lines(file: &SourceFile, lines: &[Line]) -> Self {
        let (mut outline, mut env, mut in_block) = (Self::default(), None, false);
        for line in lines {
            let value = &file.text[line.value.clone()];
            let key = line.key.clone().map(|key| (key.start, &file.text[key]));
            let key =
                key.map(|(start, key)| (start, unquoted(reader::without_bom(key).trim_end())));
            match (key.filter(|_| !line.is_item && !line.is_prose), line.parent, env) {
                (Some((_, "include")), None, _) => (env, in_block) = (None, false),
                (Some((_, name)), None, _) if name.contains('{') => {
                    (env, in_block) = (Some("base"), false)
                }
                (Some((_, name)), None, _) => {
                    (env, in_block) = (Some(name), false);
                    outline.environments.push(name.into());
                }
                (Some((start, target)), Some(_), Some(env)) => {
                    in_block = true;
                    outline.blocks.push(Block {
                        env: env.into(),
                        target: target.into(),
                        matcher: String::new(),
                        names: vec![],
                        place: file.place(start),
                        name_places: FxHashMap::default(),
                    });
                }
                _ => {}
            }
            let Some(block) = outline.blocks.last_mut().filter(|_| in_block) else { continue };
            let place = file.place(line.value.start);
            match key.filter(|_| line.is_item) {
                Some((_, "match")) => block.matcher = unquoted(value).into(),
                Some(_) => {}
                None if line.is_item => block.add(value, place),
                None if line.is_prose || value.starts_with('[') => {
                    value.split(['[', ',', ']']).for_each(|item| block.add(item, place))
                }
                None => {}
            }
        }
        outline
    }
}

impl Block {
    fn add(&mut self, item: &str, place: Place) {
        let item = item.split(" #").next().unwrap_or(item).trim();
        match item.split_once("match:") {
            Some((_, matcher)) => self.matcher = matcher.trim_matches([' ', '"', '\'', '}']).into(),
            None if item.is_empty() || item.contains(": ") => {}
            None => {
                let name = item.trim_matches(['"', '\'']);
                self.names.push(name.into());
                self.name_places.insert(name.into(), place);
            }
        }
    }
}
