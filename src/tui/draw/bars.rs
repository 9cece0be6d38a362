//! Draws the header, the banners beneath it and the hints at the bottom.

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;

use super::row_writer::{BOLD, KEY, PLAIN, QUIET, REVERSED, RowWriter, row_of, style_of, width_of};
use crate::base::Severity;
use crate::dashboard::View;
use crate::dashboard::outline::Tone;
use crate::tui::app::{App, Pane, Popup, Target};
use crate::tui::keys::{Action, key_of};
use crate::workspace::Mask;
use crate::workspace::wording::tally;

/// Kept free for the timing, so that the tabs stay put as it changes.
const STATUS_WIDTH: usize = 8;

/// A lower screen cannot spare a second row for the header.
const FEWEST_ROWS_FOR_TWO: u16 = 16;

/// A label in capitals, and words that say what it means.
pub type Banner = (&'static str, String, Tone);

/// Returns how many rows it takes: the tabs get one of their own rather than lose their names.
pub fn header(app: &mut App, buffer: &mut Buffer, screen: Rect) -> usize {
    let (live, width) = (app.dashboard.live.clone(), usize::from(screen.width));
    let name_width = width_of(live.minion()) + 2;
    let total = |tabs: &[(View, String)]| tabs.iter().map(|(_, text)| text.len()).sum::<usize>();
    let fitting = |room: usize, styles: &[TabStyle]| {
        styles.iter().map(|style| tabs(app, *style)).find(|tabs| total(tabs) <= room)
    };
    let named = [TabStyle::Spaced, TabStyle::Close];
    let beside = fitting(width.saturating_sub(name_width), &named);
    let is_beside = beside.is_some() || screen.height < FEWEST_ROWS_FOR_TWO;
    let tabs = beside.or_else(|| fitting(width, &named).filter(|_| !is_beside));
    let tabs = tabs.unwrap_or_else(|| self::tabs(app, TabStyle::Numbers));
    let shared = if is_beside { total(&tabs) } else { 0 };

    let mut writer = RowWriter::new(buffer, screen, 0);
    let mut spare = width.saturating_sub(name_width + shared);
    let polling = if app.settings.poll { "polling · " } else { "" };
    let took = app.dashboard.took.as_secs_f64() * 1000.0;
    // Most rebuilds of a small site take less than a millisecond.
    let status = format!("{polling}{took:.*} ms ", usize::from(took < 10.0));
    if spare > STATUS_WIDTH {
        writer.write_right(&status, QUIET);
        spare -= STATUS_WIDTH.max(width_of(&status)).min(spare);
    }
    let name_room = writer.room().saturating_sub(shared + 1).min(name_width - 1);
    writer.column(name_room, |writer| _ = writer.skip(1).write(live.minion(), BOLD));
    for text in live.traits().iter().map(|text| format!(" · {text}")) {
        let Some(left) = spare.checked_sub(width_of(&text)) else { break };
        writer.write(&text, PLAIN);
        spare = left;
    }
    writer.skip(1 + spare.min(2));
    let row = usize::from(!is_beside);
    if !is_beside {
        writer = RowWriter::new(buffer, screen, row);
    }
    for (view, text) in tabs {
        let (start, name) = (writer.x, text.trim());
        let style = if view == app.view.tab() { REVERSED.patch(BOLD) } else { PLAIN };
        writer.skip(1).write(name, style).skip(text.len() - name.len() - 1);
        let area = Rect { x: start, width: writer.x - start, ..row_of(screen, row) };
        app.targets.push((area, Target::View(view)));
    }
    row + 1
}

#[derive(Clone, Copy, PartialEq)]
enum TabStyle {
    Spaced,
    Close,
    /// Only the tab on screen has its name.
    Numbers,
}

/// Each text starts with a space.
fn tabs(app: &App, style: TabStyle) -> Vec<(View, String)> {
    let text = |view: View| {
        let (key, name) = (key_of(Action::Show(view)), view.spec().name);
        match style {
            TabStyle::Spaced => format!(" {key} {name} "),
            TabStyle::Numbers if view != app.view.tab() => format!(" {key}"),
            TabStyle::Close | TabStyle::Numbers => format!(" {key} {name}"),
        }
    };
    View::tabs().map(|view| (view, text(view))).collect()
}

/// `width` is that of the screen.
pub fn banners(app: &App, width: usize) -> Vec<Banner> {
    let (dashboard, key) = (&app.dashboard, key_of);
    let mut banners = vec![];
    let tour = app.tour.as_ref().and_then(|tour| tour.words());
    banners.extend(tour.map(|words| ("DEMO", words, Tone::Good)));
    banners.extend(clone_banner(app));
    if !dashboard.what_ifs.is_empty() {
        banners.push((
            "WHAT IF",
            format!("{}  ({} x ends it)", dashboard.what_ifs.join(", "), key(Action::WhatIf)),
            Tone::Doubtful,
        ));
    }
    if dashboard.mask() == Mask::All {
        let words =
            format!("every pillar value is hidden; {} hides only secrets", key(Action::NextMask));
        banners.push(("MASK ALL", words, Tone::Good));
    }
    if app.is_paused {
        banners.push((
            "PAUSED",
            format!("saves are not followed until you press {}", key(Action::Pause)),
            Tone::Doubtful,
        ));
    }
    let why = dashboard.refusal.as_ref().map(|report| {
        let place = report.location.map(|at| format!(" ({at})")).unwrap_or_default();
        format!("{}{place}", report.message)
    });
    let why =
        why.unwrap_or_else(|| format!("{} shows why", key(Action::Problem { forward: true })));
    if dashboard.is_stale(app.view) {
        banners.push(("STALE", format!("as before the error: {why}"), Tone::Bad));
    } else if dashboard.is_partial(app.view) {
        banners.push(match &dashboard.refusal {
            Some(report) if report.severity == Severity::Note => {
                ("PARTIAL", format!("with the data at hand, {why}"), Tone::Doubtful)
            }
            _ => ("REFUSED", why, Tone::Bad),
        });
    }
    banners.extend(fleet_banner(app, width));
    banners
}

/// What the last save did to the other minions.
fn fleet_banner(app: &App, width: usize) -> Option<Banner> {
    const LABEL: &str = "FLEET";
    let hint = format!("  ({} shows)", key_of(Action::FleetEffect));
    if app.answers.is_comparing {
        let has_others = app.answers.survey.traits.len() != 1;
        return has_others.then(|| (LABEL, "comparing the other minions…".into(), Tone::Quiet));
    }
    let room = width.saturating_sub(LABEL.len() + 4 + hint.len());
    let (words, tone) = app.answers.last_save().line(app.dashboard.live.minion(), room)?;
    Some((LABEL, words + &hint, tone))
}

/// Says what is only a choice of saltscope's, and how to make another.
fn clone_banner(app: &App) -> Option<Banner> {
    let (live, key) = (&app.dashboard.live, key_of(Action::Minion));
    let workspace = live.workspace();
    let others = workspace.rival_sites().len();
    let is_empty = app.view.tab() == View::States && app.tree().outline.rows().is_empty();
    // A row is too dear to say this in every view.
    let is_start = app.view == View::Overview || !app.settings.opens_overview || is_empty;
    if !is_start {
        None
    } else if let Some(name) = workspace.site_name().filter(|_| others > 0) {
        let (name, all) = (workspace.folder_name(name), others + 1);
        let words = format!("{name}, 1 of {all}; {key} opens another, a minion or any SLS");
        Some(("SITE", words, Tone::Good))
    } else if workspace.has_inventory() || !app.dashboard.what_ifs.is_empty() {
        None
    } else if live.is_made_up() {
        let words = format!("this minion is not a real one; {key} opens any name or any SLS");
        Some(("MADE UP", words, Tone::Doubtful))
    } else {
        let words = format!("{key} opens another minion, or any SLS by itself");
        is_empty.then_some(("NO STATES", words, Tone::Doubtful))
    }
}

pub fn banner(buffer: &mut Buffer, area: Rect, (label, words, tone): &Banner) {
    let style = style_of(*tone);
    RowWriter::new(buffer, area, 0)
        .skip(1)
        .write(&format!(" {label} "), style.patch(REVERSED))
        .skip(1)
        .write(words, PLAIN);
}

pub fn footer(app: &App, buffer: &mut Buffer, area: Rect) {
    let mut writer = RowWriter::new(buffer, area, 0);
    if let Some((notice, tone)) = &app.notice {
        writer.write(&format!(" {notice} "), style_of(*tone));
        return;
    }
    let problems = &app.dashboard.problems;
    let is_open = app.targets.iter().any(|(_, target)| *target == Target::Pane(Pane::Problems));
    if let Some(worst) = problems.first().filter(|_| !is_open && app.popup.is_none()) {
        let count = tally(problems.iter().map(|report| report.severity));
        let key = key_of(Action::Problem { forward: true });
        writer.write_right(&format!(" {count} "), style_of(worst.severity.into()));
        writer.write_right(&format!(" {key}"), KEY.patch(BOLD));
    }
    let width = |(action, words): &(Action, &str)| key_of(*action).len() + words.len() + 3;
    let last = if app.popup.is_some() { (Action::Back, "close") } else { (Action::Help, "keys") };
    let mut room = writer.room().saturating_sub(width(&last));
    let fits =
        |hint: &(Action, &str)| room.checked_sub(width(hint)).map(|left| room = left).is_some();
    let hints: Vec<_> = hints(app, is_open).into_iter().filter(fits).chain([last]).collect();
    for (action, words) in hints {
        writer
            .write(&format!(" {}", key_of(action)), KEY.patch(BOLD))
            .write(&format!(" {words} "), PLAIN);
    }
}

/// What is most worth pressing now, first.
fn hints(app: &App, shows_problems: bool) -> Vec<(Action, &'static str)> {
    let row = app.tree().row().filter(|_| app.focus == Pane::Tree);
    let hints = match &app.popup {
        Some(Popup::Picker(_)) => vec![(true, Action::Follow, "choose")],
        Some(Popup::Facts { facts, .. }) => {
            let has_places = facts.iter().any(|fact| fact.location.is_some());
            vec![(has_places, Action::Follow, "follow"), (has_places, Action::Edit, "edit")]
        }
        None => vec![
            (
                app.focus != Pane::Tree || app.is_zoomed || app.view == View::Variables,
                Action::Back,
                "back",
            ),
            (
                app.focus != Pane::Tree || row.is_some_and(|row| row.link.is_some()),
                Action::Follow,
                "follow",
            ),
            (row.is_some_and(|row| row.revealed().is_some()), Action::Reveal, "reveal"),
            (
                app.view == View::Overview && row.is_some_and(|row| row.link.is_none()),
                Action::Follow,
                "open",
            ),
            (app.search.is_some(), Action::Match { forward: true }, "next"),
            (true, Action::Search, "search"),
            (true, Action::Minion, "minion"),
            (!app.place().is_none(), Action::Edit, "edit"),
            (shows_problems, Action::Problem { forward: true }, "problem"),
            (app.dashboard.is_stale(app.view), Action::Rebuild, "drop stale"),
            (app.view == View::Variables, Action::Evaluate, "evaluate"),
            (app.view == View::States, Action::Order, "run order"),
            (app.view == View::RunOrder, Action::Order, "by SLS"),
            (app.view == View::Changes, Action::Compare, "compare"),
            (row.is_some_and(|row| row.input().is_some()), Action::Uses, "uses"),
            (true, Action::Pane { forward: true }, "pane"),
            (shows_problems, Action::Problems, "close"),
            (true, Action::Variables, "variables"),
            (true, Action::Copy, "copy"),
            (true, Action::WhatIf, "what if"),
            (true, Action::Rendered, if app.shows_rendered { "source" } else { "rendered" }),
            (true, Action::Quit, "quit"),
        ],
    };
    hints
        .into_iter()
        .filter(|(applies, ..)| *applies)
        .map(|(_, action, words)| (action, words))
        .collect()
}
