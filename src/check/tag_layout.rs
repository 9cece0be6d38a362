//! Where Jinja's tags stand among a file's lines of YAML. It tells the lines that come out the same
//! in every render from those that a branch or a pasted value can add to or take from.

use std::ops::Range;
use std::sync::Arc;

use crate::base::{Cache, FileId, Place};
use crate::syntax::jinja_lexer::{self, Tag, TagKind};
use crate::syntax::yaml_outline::{self, Line};
use crate::vfs::SourceFile;
use crate::workspace::Workspace;

/// The variables that depend on nothing but the file's own name.
const OWN_NAMES: [&str; 6] = ["sls", "slspath", "slsdotpath", "tpldir", "tpldot", "tplroot"];

pub struct Layout {
    source: Arc<SourceFile>,
    lines: Vec<Line>,
    /// The tags that can change the text, in order.
    marks: Vec<Mark>,
}

struct Mark {
    range: Range<usize>,
    kind: MarkKind,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum MarkKind {
    /// Prints a part of the file's own name.
    OwnName,
    Value,
    /// Prints with an inline `if` or a macro, and so may print YAML of several shapes.
    Shape,
    /// `if` or `for`: the text after it comes straight after the text before it, or not at all.
    Opening,
    /// `elif` or `else`, with the offset of the tag that opens its block.
    Alternative(usize),
    /// Any other statement that decides which text comes next.
    Turn,
}

/// A line of a file, which is not blank.
#[derive(Clone, Copy)]
pub struct Written<'a> {
    layout: &'a Layout,
    index: usize,
}

impl Workspace {
    /// A file that cannot be read has the layout of an empty one.
    pub(super) fn layout(&self, file: FileId) -> Arc<Layout> {
        self.engine.cache_for_revision.get::<Cache<FileId, Arc<Layout>>>().get_or_make(file, || {
            let source = self.engine.sources.read(file).ok().flatten();
            Arc::new(Layout::of(source.unwrap_or_else(|| SourceFile::new(file, String::new()))))
        })
    }
}

impl Layout {
    fn of(source: Arc<SourceFile>) -> Self {
        let tags = jinja_lexer::scan(&source.text);
        let (mut marks, mut open) = (vec![], vec![]);
        for tag in &tags {
            let kind = MarkKind::of(tag, open.last().copied());
            marks.extend(kind.map(|kind| Mark { range: tag.range.clone(), kind }));
            tag.track(&mut open);
        }
        let lines = yaml_outline::lines(&source.text, &tags);
        Self { source, lines, marks }
    }

    pub fn text(&self) -> &str {
        &self.source.text
    }

    /// The line of YAML at a place, or else the last one above it.
    pub fn at(&self, place: Place) -> Written<'_> {
        let offset =
            self.source.offset(Place::new(place.file(), place.line(), u32::from(u16::MAX)));
        let after = self.lines.partition_point(|line| start_of(line) <= offset);
        Written { layout: self, index: after.saturating_sub(1) }
    }

    pub fn lines(&self) -> impl Iterator<Item = Written<'_>> {
        (0..self.lines.len()).map(|index| Written { layout: self, index })
    }

    /// The lines that start from one place up to another.
    pub fn lines_between(&self, start: Place, end: Place) -> impl Iterator<Item = Written<'_>> {
        let index = |place| {
            let offset = self.source.offset(place);
            self.lines.partition_point(|line| start_of(line) < offset)
        };
        let lines = (index(start)..index(end)).map(|index| Written { layout: self, index });
        lines.filter(|line| !line.is_blank())
    }

    /// The line of the file at a place, with its tags.
    pub fn source_line(&self, place: Place) -> &str {
        self.source.line(place.line()).unwrap_or_default()
    }

    /// The text of the tag around a place, if that tag can change the text.
    pub fn tag_at(&self, place: Place) -> &str {
        let offset = self.source.offset(place);
        self.marks_in(offset..offset + 1).first().map_or("", |it| &self.text()[it.range.clone()])
    }

    fn marks_in(&self, range: Range<usize>) -> &[Mark] {
        let first = self.marks.partition_point(|mark| mark.range.end <= range.start);
        let count = self.marks[first..].partition_point(|mark| mark.range.start < range.end);
        &self.marks[first..first + count]
    }
}

fn start_of(line: &Line) -> usize {
    line.key.as_ref().map_or(line.value.start, |key| key.start)
}

impl MarkKind {
    /// `None` if the tag leaves the text as it is. `block` is the innermost one that is open.
    fn of(tag: &Tag, block: Option<&Tag>) -> Option<Self> {
        let mut words = tag.tokens.iter().map(|token| token.text);
        let is_macro_call = tag.tokens.get(1).is_some_and(|second| second.text == "(");
        Some(match (tag.kind, tag.keyword()) {
            (TagKind::Print, _) if words.clone().all(|it| OWN_NAMES.contains(&it)) => Self::OwnName,
            (TagKind::Print, _) if is_macro_call || words.any(|word| word == "if") => Self::Shape,
            (TagKind::Print, _) => Self::Value,
            (_, "if" | "for") => Self::Opening,
            (_, "elif" | "else") => Self::Alternative(block?.range.start),
            (_, keyword) if tag.is_structural() || keyword == "include" => Self::Turn,
            _ => return None,
        })
    }

    fn is_statement(self) -> bool {
        !matches!(self, Self::OwnName | Self::Value | Self::Shape)
    }
}

impl<'a> Written<'a> {
    fn line(self) -> &'a Line {
        &self.layout.lines[self.index]
    }

    fn with_index(self, index: usize) -> Self {
        Self { index, ..self }
    }

    /// From the start of the line in the file to its end, so with the tags at both ends.
    fn range(self) -> Range<usize> {
        let (text, line) = (self.layout.text(), self.line());
        let start = text[..start_of(line)].rfind('\n').map_or(0, |at| at + 1);
        start
            ..text[line.value.end..].find('\n').map_or(text.len(), |length| line.value.end + length)
    }

    fn marks(self) -> impl Iterator<Item = MarkKind> + 'a {
        self.layout.marks_in(self.range()).iter().map(|mark| mark.kind)
    }

    pub fn place(self) -> Place {
        self.layout.source.place(start_of(self.line()))
    }

    /// Whether nothing can be rendered before it.
    pub fn is_first(self) -> bool {
        let before = self.layout.marks_in(0..start_of(self.line()));
        self.index == 0 && before.iter().all(|mark| mark.kind == MarkKind::Opening)
    }

    /// Only the last line of a file can be.
    fn is_blank(self) -> bool {
        !self.is_item() && self.key().is_none() && self.line().value.is_empty()
    }

    pub fn is_item(self) -> bool {
        self.line().is_item
    }

    pub fn key(self) -> Option<&'a str> {
        Some(yaml_outline::unquoted(&self.layout.text()[self.line().key.clone()?]))
    }

    pub fn value(self) -> &'a str {
        yaml_outline::unquoted(&self.layout.text()[self.line().value.clone()])
    }

    /// The lines that it stands under, nearest first.
    pub fn ancestors(self) -> impl Iterator<Item = Self> {
        let parent = |line: &Self| Some(line.with_index(line.line().parent?));
        std::iter::successors(parent(&self), parent)
    }

    /// The line at the top of the file's mapping that it belongs to: in an SLS, the state's ID.
    pub fn heading(self) -> Self {
        self.ancestors().last().unwrap_or(self)
    }

    /// This line, and all that stand under it.
    pub fn with_descendants(self) -> impl Iterator<Item = Self> {
        let below = (self.index + 1..self.layout.lines.len()).map(move |at| self.with_index(at));
        let is_inside = move |line: &Self| {
            line.line().parent.map_or_else(|| line.is_paste(), |parent| parent >= self.index)
        };
        std::iter::once(self).chain(below.take_while(is_inside).filter(|line| !line.is_blank()))
    }

    /// Whether it is nothing but a pasted value, which may be any lines or none.
    pub fn is_paste(self) -> bool {
        let Line { is_item, key, value, is_prose, .. } = self.line();
        let text = &self.layout.text()[value.clone()];
        !is_item && !is_prose && key.is_none() && text.starts_with("{{") && text.ends_with("}}")
    }

    /// Whether no branch within the line decides what it says.
    pub fn has_one_shape(self) -> bool {
        let Line { value, .. } = self.line();
        // A branch that is empty in the outline still stands between the key and the line's end.
        let is_own = |mark: &&Mark| {
            !mark.kind.is_statement()
                || mark.range.start > start_of(self.line())
                || value.is_empty()
        };
        let mut marks = self.layout.marks_in(self.range()).iter().filter(is_own);
        !self.is_paste() && marks.all(|it| matches!(it.kind, MarkKind::OwnName | MarkKind::Value))
    }

    /// Whether it says the same in every render.
    pub fn is_literal(self) -> bool {
        self.marks().all(|kind| kind == MarkKind::OwnName)
    }

    /// The line that comes just before it whenever it is rendered, if there is one such line.
    pub fn sure_predecessor(self) -> Option<Self> {
        let (mut end, lines) = (start_of(self.line()), &self.layout.lines);
        loop {
            let index = lines.partition_point(|line| start_of(line) < end).checked_sub(1)?;
            let before = self.with_index(index);
            let between = self.layout.marks_in(lines[index].value.end.min(end)..end).iter().rev();
            match between.map(|mark| mark.kind).find(|kind| *kind != MarkKind::Opening) {
                None => return before.has_one_shape().then_some(before),
                Some(MarkKind::Alternative(opening)) => end = opening,
                Some(_) => return None,
            }
        }
    }

    /// Whether every render has the same lines under it, and it has some if it needs some.
    pub fn has_fixed_descendants(self) -> bool {
        let lines: Vec<_> = self.with_descendants().collect();
        let last = lines[lines.len() - 1];
        let mut within = self.layout.marks_in(start_of(self.line())..last.range().end).iter();
        // Lines that a Jinja `include` or a block brings may follow a key that has no value yet.
        let is_open_ended = last.key().is_some() && last.line().value.is_empty();
        let next = self.layout.lines.get(last.index + 1).map_or(usize::MAX, start_of);
        // A pasted value brings its own indentation, wherever its tag stands.
        if is_open_ended && next != usize::MAX && last.with_index(last.index + 1).is_paste() {
            return false;
        }
        let after = self.layout.marks_in(last.range().end..next);
        let is_inclusion = |mark: &Mark| {
            let tag = &self.layout.text()[mark.range.clone()];
            tag.contains("include ") || is_open_ended && !tag.contains("end")
        };
        !lines.iter().any(|line| line.is_paste())
            && within.all(|mark| !mark.kind.is_statement())
            && !after.iter().any(is_inclusion)
    }
}
