//! Draws the insides of the tree and of the source pane. Each costs what is in sight, not what there is.

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;

use super::highlight;
use super::pen::{
    self, BOLD, KEY, PLAIN, Pen, QUIET, SPECIAL, cleaned, fitting, row_of, style_of, width_of, without_middle,
};
use crate::inspect::outline::{Fact, Row, Sheet, Tone};
use crate::inspect::preview;
use crate::tui::app::{App, Pane, Target};
use crate::tui::cursor::Cursor;

const INDENT: usize = 2;
/// The columns for the cursor and for the mark of a change.
const GUTTER: usize = 2;

pub fn tree(app: &mut App, buffer: &mut Buffer, area: Rect) {
    let tree = app.tree_mut();
    let window = tree.cursor.window(tree.visible.len(), area.height.into());
    let (tree, width) = (app.tree(), usize::from(area.width));
    let (outline, snapshot) = (&tree.outline, app.scene.snapshot(app.sheet));
    if window.is_empty() {
        super::facts::draw(buffer, area, &[Fact::new("", None, &outline.when_empty)], &mut Cursor::default(), false);
    }
    let indent = |row: &Row| (row.depth * INDENT).min(width / 3);
    let label_end = |row: &Row| GUTTER + indent(row) + 2 + width_of(&row.label[..row.label.floor_char_boundary(400)]);
    // Values line up, but not at the cost of the room that one long label would take.
    let in_sight = tree.visible[window.clone()].iter().map(|index| label_end(&outline.rows()[*index]));
    let values_start = in_sight.filter(|end| *end <= width * 9 / 20).max().unwrap_or(0) + 2;
    let mut targets = vec![];
    for (line, at) in window.enumerate() {
        let (index, is_cursor) = (tree.visible[at], at == tree.cursor.index);
        let (row, mut pen) = (&outline.rows()[index], Pen::new(buffer, area, line));
        pen.write(if is_cursor { "›" } else { " " }, BOLD);
        let mark = app.marks.get(&row.id).filter(|mark| !(mark.is_beneath && tree.is_open(index)));
        let mark_style =
            if mark.is_some_and(|mark| mark.is_fresh) { style_of(Tone::Doubtful).patch(BOLD) } else { QUIET };
        pen.write(&mark.map_or(' ', |mark| mark.sign).to_string(), mark_style).skip(indent(row));
        targets.push((row_of(area, line), Target::Row(Pane::Tree, at)));
        targets.push((Rect { x: pen.x, width: 2, ..row_of(area, line) }, Target::Fold(at)));
        pen.write(
            if tree.is_open(index) {
                "▾ "
            } else if tree.is_folded(index) {
                "▸ "
            } else {
                "  "
            },
            QUIET,
        );

        let search = app.search.as_ref().filter(|search| search.hits.contains(&(app.sheet, row.id)));
        let in_path =
            search.map(|search| (search.query.matched_in(&outline.path(index)), outline.path(index).chars().count()));
        let before = |length: usize| length.saturating_sub(row.label.chars().count());
        let in_label: Vec<_> = in_path
            .iter()
            .flat_map(|(found, length)| found.iter().filter_map(|at| at.checked_sub(before(*length))))
            .collect();
        let label_style = match row.tone {
            _ if row.value.is_some() => KEY,
            Tone::Heading => BOLD,
            Tone::Quiet => QUIET,
            _ => PLAIN,
        };
        // A change says little without its values, and the title has its whole path.
        let label_room = if app.sheet == Sheet::Changes && search.is_none() { pen.room() * 3 / 5 } else { usize::MAX };
        let label_style = if is_cursor { label_style.patch(BOLD) } else { label_style };
        pen.write_matched(&without_middle(&row.label, label_room), label_style, &in_label);
        pen.skip(values_start.saturating_sub(label_end(row)).max(2));

        let room = pen.room();
        let revealed = app.revealed.as_ref().filter(|_| is_cursor);
        let text = match revealed {
            Some(value) => preview(value, room),
            None if tree.is_open(index) && row.value.is_some() => String::new(),
            None if tree.is_folded(index) => row.text(room.saturating_sub(12)),
            None => row.text(room),
        };
        // The value matters more than its file, which the Origin pane also names.
        let is_branch = row.value.is_some() && outline.has_children(index);
        let needed = if is_branch { width_of(&text).min(room / 2) } else { width_of(&text) } + 2;
        let is_implied = match app.sheet {
            Sheet::Files | Sheet::Top => true,
            Sheet::States | Sheet::Fleet if row.value.is_none() && row.starts_path && row.depth > 0 => true,
            _ => row.value.is_some() && tree.is_open(index),
        };
        if !row.place.is_none() && !is_implied {
            let rivals =
                Some(snapshot.rivals(outline, index)).filter(|count| *count > 0).map(|count| format!(" +{count}"));
            let (rivals, file) = (rivals.unwrap_or_default(), outline.file_name(row.place.file()));
            let space = room.saturating_sub(needed + rivals.len() + 1).min(width * 2 / 5);
            // Better the file's own name than the stump of a folder's.
            let mut names = std::iter::successors(Some(&*file), |name| Some(name.split_once('/')?.1));
            let fitting = names.find(|name| width_of(name) + 2 * usize::from(name.len() < file.len()) <= space);
            let name = fitting.map(|name| format!("{}{name}", if name.len() < file.len() { " …/" } else { " " }));
            pen.write_right(&format!("{}{rivals} ", name.unwrap_or_default()), QUIET);
        }
        let style = match (&row.value, row.tone) {
            _ if revealed.is_some() => style_of(Tone::Bad),
            (Some(_), Tone::Plain) if is_branch => QUIET,
            (Some(value), Tone::Plain) if value.as_str().is_none() => SPECIAL,
            (None, Tone::Plain | Tone::Heading) => QUIET,
            (_, tone) => style_of(tone),
        };
        let in_text = search.filter(|_| in_label.is_empty()).map(|search| search.query.matched_in(&text));
        pen.write_matched(&text, style, &in_text.unwrap_or_default());
        if row.value.is_some() && row.tone == Tone::Doubtful && !text.contains("<unknown") {
            pen.write(" (guess)", style);
        }
        if is_cursor && app.focus == Pane::Tree && app.popup.is_none() {
            pen::select(buffer, row_of(area, line));
        }
    }
    app.targets.extend(targets);
}

pub fn source(app: &mut App, buffer: &mut Buffer, area: Rect) {
    let (listing, height) = (&mut app.listing, usize::from(area.height));
    if listing.cursor.page == 0 {
        listing.cursor.top = listing.cursor.index.saturating_sub(height.saturating_sub(1) / 2);
    }
    // What follows a file's last line break is no line.
    let length = listing.lines.len() - usize::from(listing.lines.last().is_some_and(String::is_empty));
    let window = listing.cursor.window(length, height);
    let number = |index: usize| match &listing.sources {
        Some(sources) => sources.get(index).map_or(0, |source| source.line() as usize),
        None => index + 1,
    };
    let digits = window.clone().map(number).max().unwrap_or(0).to_string().len().max(2);
    for (row, index) in window.enumerate() {
        let (mut pen, is_marked) = (Pen::new(buffer, area, row), listing.marked == Some(index));
        pen.write(if is_marked { "›" } else { " " }, BOLD);
        pen.write(&format!("{:>digits$}  ", number(index)), if is_marked { BOLD } else { QUIET });
        let line = &listing.lines[index];
        let line = cleaned(&line[..line.floor_char_boundary((listing.shift + pen.room()) * 4 + 4)]);
        let mut hidden = fitting(&line, listing.shift);
        for (piece, style) in highlight::pieces(&line) {
            pen.write(&piece[hidden.min(piece.len())..], if is_marked { style.patch(BOLD) } else { style });
            hidden = hidden.saturating_sub(piece.len());
        }
        if index == listing.cursor.index && app.focus == Pane::Source {
            pen::select(buffer, row_of(area, row));
        }
        app.targets.push((row_of(area, row), Target::Row(Pane::Source, index)));
    }
}
