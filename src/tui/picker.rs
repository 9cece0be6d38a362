//! Menus and prompts: a list to choose from, which may follow what is being typed.

use crossterm::event::{Event, KeyCode, KeyEvent, KeyModifiers};
use smol_str::SmolStr;
use tui_input::backend::crossterm::EventHandler;
use tui_input::{Input, InputRequest};

use super::app::{App, Effect, Pane, Popup, Search, View};
use super::cursor::{Cursor, Motion};
use super::keys::Action;
use crate::inspect::outline::{Link, Outline, Sheet};
use crate::inspect::search::Query;
use crate::inspect::{Request, Supposed, WhatIf, preview};
use crate::salt::Release;
use crate::value::{self, Value};
use crate::yaml;

const DETAIL_ROOM: usize = 160;
const MOST_ITEMS: usize = 500;

pub struct Picker {
    pub title: String,
    /// A menu has neither.
    pub prompt: Option<(Purpose, Input)>,
    pub items: Vec<Item>,
    pub cursor: Cursor,
    /// How many there would be without a limit.
    pub total: usize,
}

/// What a prompt asks for.
#[derive(Clone)]
pub enum Purpose {
    Search,
    Key,
    Minion { known: Vec<SmolStr>, to_compare: bool },
    WhatIf(Supposed),
    Compare,
}

pub struct Item {
    /// In a menu, the key that chooses it.
    pub key: Option<char>,
    pub text: String,
    pub detail: String,
    /// It stands at the right.
    pub tag: &'static str,
    choice: Choice,
}

#[derive(Clone)]
enum Choice {
    Go(Link),
    FindKey(String),
    Copy(String),
    Ask(Request),
    Prompt(Purpose, String),
    Compare(String),
    Minions,
    Releases,
}

impl Item {
    fn new(text: impl Into<String>, detail: impl Into<String>, choice: Choice) -> Self {
        Self { key: None, text: text.into(), detail: detail.into(), tag: "", choice }
    }

    fn keyed(key: char, text: &str, detail: impl Into<String>, choice: Choice) -> Self {
        Self { key: Some(key), ..Self::new(text, detail, choice) }
    }
}

impl Purpose {
    /// The prompt's title, and what to say while there is nothing to choose.
    pub fn words(&self) -> (&'static str, &'static str) {
        match self {
            Self::Search => ("Search", "keys, values, state IDs and file names"),
            Self::Key => ("Go to a pillar key", "a path such as nginx:workers"),
            Self::Minion { to_compare: false, .. } => ("Minion", "any name"),
            Self::Minion { .. } => ("Compare with a minion", "any name"),
            Self::Compare => ("Compare with", "git:REVISION, or the path of a file"),
            Self::WhatIf(Supposed::Grain) => ("What if a grain differed", "KEY=VALUE, such as os_family=RedHat"),
            Self::WhatIf(Supposed::Pillar) => ("What if a pillar key differed", "KEY=VALUE, such as nginx:workers=16"),
            Self::WhatIf(_) => ("What if the environment differed", "the name of an environment"),
        }
    }
}

impl App {
    pub fn ask(&mut self, purpose: Purpose, typed: String) {
        let title = purpose.words().0.into();
        let prompt = Some((purpose, Input::new(typed)));
        self.refill(Picker { title, prompt, items: vec![], cursor: Cursor::default(), total: 0 });
    }

    pub fn ask_for_minion(&mut self, to_compare: bool) {
        let workspace = self.scene.live.workspace().clone();
        match workspace.site.minion_ids() {
            Ok(known) => self.ask(Purpose::Minion { known, to_compare }, String::new()),
            Err(problem) => self.complain(workspace.report(&problem).message),
        }
    }

    pub fn offer_copies(&mut self) {
        let (tree, mut items) = (self.tree(), vec![]);
        let copy = |key, name: &str, text: String| Item::keyed(key, name, text.clone(), Choice::Copy(text));
        if let Some(fact) = self.details.facts.get(self.details_cursor.index).filter(|_| self.focus == Pane::Details) {
            items.push(copy('t', "this text", fact.text.clone()));
        }
        if let Some(line) = self.listing.lines.get(self.listing.cursor.index).filter(|_| self.focus == Pane::Source) {
            items.push(copy('t', "this line", line.clone()));
        }
        if let Some(report) =
            self.scene.problems.get(self.problems_cursor.index).filter(|_| self.leader == Pane::Problems)
        {
            items.push(copy('m', "message", report.message.clone()));
        } else if let Some((index, row)) = tree.index().zip(tree.row()) {
            let path = tree.outline.path(index);
            items.push(copy('p', "path", path.clone()));
            let module = row.input().map(|input| if input == value::Input::Pillar { "pillar" } else { "grains" });
            items
                .extend(module.map(|module| {
                    copy('g', "in Jinja", format!("salt['{module}.get']({})", Value::from(path).repr()))
                }));
            items.extend(self.revealed.as_ref().or(row.value.as_ref()).map(|value| copy('v', "value", as_text(value))));
            if self.sheet == Sheet::Files {
                let lines = self.details.facts.iter().filter(|fact| fact.is_verbatim);
                items.push(copy('v', "text", lines.map(|line| format!("{}\n", line.text)).collect()));
            }
        }
        items.extend(
            self.snapshot().workspace().locate(self.place()).map(|location| copy('f', "place", location.to_string())),
        );
        self.offer("Copy", items);
    }

    pub fn offer_what_ifs(&mut self) {
        let selected = self.tree().index().zip(self.tree().row());
        let start = |input| {
            selected
                .filter(|(_, row)| row.input() == Some(input))
                .map(|(index, _)| self.tree().outline.path(index) + "=")
        };
        let prompt =
            |supposed, typed: Option<String>| Choice::Prompt(Purpose::WhatIf(supposed), typed.unwrap_or_default());
        let mut items = vec![
            Item::keyed('g', "a grain", "", prompt(Supposed::Grain, start(value::Input::Grains))),
            Item::keyed('p', "a pillar key", "", prompt(Supposed::Pillar, start(value::Input::Pillar))),
            Item::keyed('e', "the environment of states", "", prompt(Supposed::Saltenv, None)),
            Item::keyed('E', "the environment of pillar", "", prompt(Supposed::Pillarenv, None)),
            Item::keyed('v', "the Salt release", "", Choice::Releases),
        ];
        if !self.scene.what_ifs.is_empty() {
            items.push(Item::keyed('x', "nothing: stop supposing", "", Choice::Ask(Request::StopSupposing)));
        }
        self.offer("What if this differed", items);
    }

    pub fn offer_comparisons(&mut self) {
        let against = |text: &str| Choice::Compare(text.into());
        let prompt = |typed: &str| Choice::Prompt(Purpose::Compare, typed.into());
        let mut items = vec![
            Item::keyed('h', "the last commit", "git:HEAD", against("git:HEAD")),
            Item::keyed('g', "a branch or revision", "", prompt("git:")),
            Item::keyed('m', "another minion", "", Choice::Minions),
            Item::keyed('c', "the master's cached pillar", "", against("cache")),
            Item::keyed('f', "a file of Salt's JSON output", "", prompt("")),
        ];
        items.extend(Release::ALL.map(|release| release_item(release, against(&format!("salt:{release}")))));
        items.push(Item::keyed('x', "nothing: stop comparing", "", Choice::Ask(Request::Compare(None))));
        self.offer("Compare with", items);
    }

    pub fn press_in_picker(&mut self, key: &KeyEvent, action: Option<Action>) {
        let Some(Popup::Picker(picker)) = &mut self.popup else { return };
        let (is_menu, length) = (picker.prompt.is_none(), picker.items.len());
        let letter = key.code.as_char().filter(|_| !key.modifiers.contains(KeyModifiers::CONTROL));
        if let Some(index) = picker.items.iter().position(|item| item.key.is_some() && item.key == letter) {
            picker.cursor.index = index;
            return self.choose();
        }
        let control = key.code.as_char().filter(|_| letter.is_none());
        match (key.code, action) {
            (KeyCode::Esc, _) => self.popup = None,
            (KeyCode::Enter, _) => self.choose(),
            (_, Some(Action::Quit)) if is_menu => self.popup = None,
            (KeyCode::Up | KeyCode::Down | KeyCode::PageUp | KeyCode::PageDown, Some(Action::Move(motion))) => {
                picker.cursor.go(motion, length)
            }
            (_, Some(Action::Move(motion))) if is_menu => picker.cursor.go(motion, length),
            _ if control == Some('n') => picker.cursor.go(Motion::By(1), length),
            _ if control == Some('p') => picker.cursor.go(Motion::By(-1), length),
            (KeyCode::Tab, _) => {
                let completions =
                    picker.items.iter().skip(picker.cursor.index).find(|item| matches!(item.choice, Choice::Go(_)));
                let completed = completions.map(|item| item.text.clone());
                completed.into_iter().for_each(|text| self.retype(|input| *input = Input::new(text)));
            }
            _ => self.retype(|input| _ = input.handle_event(&Event::Key(*key))),
        }
    }

    pub fn paste(&mut self, text: &str) {
        let letters = text.chars().filter(|letter| !letter.is_control());
        self.retype(|input| letters.for_each(|letter| _ = input.handle(InputRequest::InsertChar(letter))));
    }

    pub fn choose(&mut self) {
        let Some(Popup::Picker(picker)) = self.popup.take() else { return };
        let Some(item) = picker.items.get(picker.cursor.index) else { return };
        if let Some((Purpose::Search, input)) = &picker.prompt {
            let row =
                |item: &Item| if let Choice::Go(Link::Row(sheet, id)) = item.choice { Some((sheet, id)) } else { None };
            let hits = picker.items.iter().filter_map(row).collect();
            self.search = Some(Search { query: Query::new(input.value()), hits, position: picker.cursor.index });
        }
        match item.choice.clone() {
            Choice::Go(link) => _ = self.go_to(&link),
            Choice::FindKey(typed) => match self.scene.snapshot(Sheet::Pillar).find_key(&typed) {
                Ok(id) => _ = self.go_to(&Link::Row(Sheet::Pillar, id)),
                Err(reasons) => self.show_facts(format!("Why {typed} is absent"), reasons),
            },
            Choice::Copy(text) => {
                self.tell(format!("copied the {}", item.text.trim_start_matches("this ").replace("in Jinja", "call")));
                self.effects.push(Effect::Copy(text));
            }
            Choice::Ask(request) => self.effects.push(Effect::Ask(request)),
            Choice::Prompt(purpose, typed) => self.ask(purpose, typed),
            Choice::Compare(text) => match text.parse() {
                Ok(against) => {
                    self.effects.push(Effect::Ask(Request::Compare(Some(against))));
                    self.switch_to(Sheet::Changes);
                    self.tree_mut().go(Motion::First);
                }
                Err(why) => self.complain(why),
            },
            Choice::Minions => self.ask_for_minion(true),
            Choice::Releases => {
                let item = |release: Release| release_item(release, suppose(Supposed::Release, &release.to_string()));
                self.offer("What if the release were", Release::ALL.map(item).into());
            }
        }
    }

    fn offer(&mut self, title: &str, items: Vec<Item>) {
        let picker = Picker { title: title.into(), prompt: None, total: items.len(), items, cursor: Cursor::default() };
        self.popup = Some(Popup::Picker(picker));
    }

    fn retype(&mut self, edit: impl FnOnce(&mut Input)) {
        let Some(Popup::Picker(Picker { prompt: Some((_, input)), .. })) = &mut self.popup else { return };
        let before = input.value().to_string();
        edit(input);
        if input.value() != before
            && let Some(Popup::Picker(picker)) = self.popup.take()
        {
            self.refill(picker);
        }
    }

    fn refill(&mut self, mut picker: Picker) {
        let Some((purpose, input)) = &picker.prompt else { return };
        let typed = input.value().trim();
        (picker.items, picker.total) = match purpose {
            Purpose::Search => self.search_items(typed),
            Purpose::Key => limited(key_items(&self.scene.outline(Sheet::Pillar).unwrap_or_default(), typed)),
            Purpose::Minion { known, to_compare } => limited(self.minion_items(known, typed, *to_compare)),
            Purpose::Compare if typed.is_empty() || typed.ends_with(':') => (vec![], 0),
            Purpose::Compare => (vec![Item::new(typed, "", Choice::Compare(typed.into()))], 1),
            Purpose::WhatIf(supposed) => limited(self.what_if_items(*supposed, typed).into_iter()),
        };
        picker.cursor = Cursor::default();
        self.popup = Some(Popup::Picker(picker));
    }

    /// The view that is on screen is searched first.
    fn search_items(&self, typed: &str) -> (Vec<Item>, usize) {
        let others = [View::Pillar, View::States, View::Files, View::Top].map(|view| self.sheet_of(view));
        let sheets: Vec<_> =
            [self.sheet].into_iter().chain(others.into_iter().filter(|other| *other != self.sheet)).collect();
        let outlines: Vec<_> = sheets
            .iter()
            .map(|sheet| self.scene.outline(*sheet).unwrap_or_else(|| self.tree().outline.clone()))
            .collect();
        let hits = Query::new(typed).run(&outlines.iter().map(|outline| &**outline).collect::<Vec<_>>());
        let items = hits.best.iter().map(|hit| Item {
            tag: View::of(sheets[hit.outline]).name(),
            ..row_item(sheets[hit.outline], &outlines[hit.outline], hit.row)
        });
        (items.collect(), hits.total)
    }

    fn minion_items<'a>(
        &'a self,
        known: &'a [SmolStr],
        typed: &'a str,
        to_compare: bool,
    ) -> impl Iterator<Item = Item> + 'a {
        let item = move |id: &str, detail| {
            Item::new(
                id,
                detail,
                if to_compare { Choice::Compare(format!("minion:{id}")) } else { Choice::Go(Link::Minion(id.into())) },
            )
        };
        let is_new = !typed.is_empty() && !known.iter().any(|id| id == typed);
        let fitting = Query::new(typed).filter(known).into_iter();
        let fitting = fitting.map(move |id| item(id, if id == self.scene.live.minion() { "in view" } else { "" }));
        fitting.chain(is_new.then(|| item(typed, "with assumed grains")))
    }

    fn what_if_items(&self, supposed: Supposed, typed: &str) -> Vec<Item> {
        let options = &self.scene.live.workspace().site.options;
        let names: Vec<&str> = match supposed {
            Supposed::Saltenv => options.file_roots.names().filter(|name| name.contains(typed)).collect(),
            Supposed::Pillarenv => options.pillar_roots.names().filter(|name| name.contains(typed)).collect(),
            _ if typed.contains('=') => vec![],
            _ => return vec![],
        };
        let own = Some(typed).filter(|typed| !typed.is_empty() && !names.contains(typed));
        names.into_iter().chain(own).map(|text| Item::new(text, "", suppose(supposed, text))).collect()
    }
}

/// Its key is the release's last digit.
fn release_item(release: Release, choice: Choice) -> Item {
    Item::keyed(char::from_digit(release.number() % 10, 10).unwrap_or_default(), &format!("Salt {release}"), "", choice)
}

fn suppose(supposed: Supposed, text: &str) -> Choice {
    Choice::Ask(Request::Suppose(WhatIf { supposed, text: text.into() }))
}

fn limited(mut all: impl Iterator<Item = Item>) -> (Vec<Item>, usize) {
    let items: Vec<_> = all.by_ref().take(MOST_ITEMS).collect();
    let total = items.len() + all.size_hint().0;
    (items, total)
}

fn row_item(sheet: Sheet, outline: &Outline, index: usize) -> Item {
    let row = &outline.rows()[index];
    Item::new(outline.path(index), row.text(DETAIL_ROOM), Choice::Go(Link::Row(sheet, row.id)))
}

/// The key as it is typed, then the keys that begin so.
fn key_items<'a>(outline: &'a Outline, typed: &'a str) -> impl Iterator<Item = Item> + 'a {
    let (above, start) = typed.rsplit_once(':').map_or((None, typed), |(above, start)| (Some(above), start));
    let named = |parent, name| outline.children(parent).find(|index| outline.rows()[*index].label == name);
    let parent = above
        .into_iter()
        .flat_map(|above| above.split(':'))
        .try_fold(None, |parent, name| named(parent, name).map(Some));
    let is_unlisted = !start.is_empty() && parent.and_then(|parent| named(parent, start)).is_none();
    let children = parent.into_iter().flat_map(|parent| outline.children(parent));
    let mut fitting: Vec<_> = children.filter(|index| outline.rows()[*index].label.starts_with(start)).collect();
    fitting.sort_by_key(|index| outline.rows()[*index].label != start);
    let ask = is_unlisted.then(|| Item::new(typed, "why is it absent?", Choice::FindKey(typed.into())));
    fitting.into_iter().map(|index| row_item(Sheet::Pillar, outline, index)).chain(ask)
}

/// A string as it is, and anything else as YAML.
fn as_text(value: &Value) -> String {
    let options = yaml::DumpOptions { flow_style: Some(false), sort_keys: false, ..Default::default() };
    match value.as_str() {
        Some(text) => text.into(),
        None if value.is_container() => {
            yaml::dump(value, &options).map_or_else(|_| value.repr(), |text| text.as_str().into())
        }
        None => preview(value, 0),
    }
}
