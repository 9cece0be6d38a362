//! `misspelt-key`: a look-up takes its default, because pillar spells the key otherwise.

use std::sync::Arc;

use indexmap::IndexMap;
use rustc_hash::{FxHashMap, FxHashSet};
use smol_str::SmolStr;

use crate::base::{Cache, Code, Problem, Severity, did_you_mean};
use crate::check::pillar_layers::{entry_at, pillar_renders, value_at};
use crate::check::rule::{DependsOn, Example, Hook, Rule};
use crate::salt::{Render, Side};
use crate::value::merge::{path_named, traverse_path};
use crate::value::{Extent, Input, Map, Read, Value, each_value};
use crate::workspace::{Compiled, Workspace};

pub const RULE: Rule = Rule {
    code: Code::MisspeltKey,
    severity: Severity::Warning,
    depends_on: DependsOn::Text,
    summary: "A look-up takes its default, because pillar spells the key otherwise",
    explanation: "\
        The key that is asked for is absent, and one beside it differs by a slip of the hand, in \
        case, or in `_` and `-`. It is reported if no state file has pillar's spelling, or no \
        other file has the template's. A path with `.` or `/` in place of `:` is reported too, \
        as are a slip in the name of a grain, and a key that one entry spells otherwise than \
        those beside it.",
    example: Some(Example {
        wrong: "\
--- pillar/web.sls
greting: Hello
--- salt/web.sls
/etc/motd:
  file.managed:
    - contents: {{ pillar.get('greeting', 'Welcome') }}",
        right: "\
--- pillar/web.sls
greeting: Hello
--- salt/web.sls
/etc/motd:
  file.managed:
    - contents: {{ pillar.get('greeting', 'Welcome') }}",
    }),
    hooks: &[Hook::Compile(check), Hook::Compile(check_entries)],
};

/// In a shorter word, one other letter makes another word.
const LONG_WORD: usize = 6;
/// Entries with more keys than this between them are not of one pattern.
const MOST_KEYS: usize = 48;
/// Among more keys than this, the spellings of the tree find a near one sooner than a scan does.
const MOST_NEIGHBOURS: usize = 1000;

/// Each key of a pillar file that is a slip away from one in an entry beside its own, with that one.
struct UnlikeKeys(Vec<[Value; 2]>);

/// How the files of the tree spell their keys.
struct Spellings {
    /// The keys that pillar files write out.
    of_pillar: FxHashSet<SmolStr>,
    /// How often state files and templates have each name as a key, or look it up.
    of_states: FxHashMap<SmolStr, usize>,
    /// For a key that is asked for in vain, those of pillar that may be meant.
    meant: Cache<SmolStr, Arc<[SmolStr]>, 65_536>,
}

fn check(workspace: &Workspace, compiled: &Compiled, problems: &mut Vec<Problem>) {
    let Some(highstate) = &compiled.highstate else { return };
    for render in compiled.renders().skip(compiled.pillar.outcome.renders.len()) {
        for read in render.record.reads.iter().filter(|read| read.extent == Extent::Absent) {
            let Some(asked) =
                read.path.last().filter(|key| !key.is_secret()).and_then(Value::as_str)
            else {
                continue;
            };
            let problem = match read.input {
                Input::Pillar => wrong_delimiter(&highstate.pillar, read, asked)
                    .or_else(|| near_key(workspace, compiled, render, read, asked)),
                Input::Grains => near_grain(workspace, compiled, read, asked),
                Input::Options => None,
            };
            // A look-up without a default is an error already.
            let is_said = || render.problems.iter().any(|said| said.place.same_line(read.pos));
            problems.extend(problem.filter(|_| !is_said()).map(|found| *found.at(read.pos)));
        }
    }
}

fn wrong_delimiter(pillar: &Value, read: &Read, asked: &str) -> Option<Box<Problem>> {
    let (first, _) = asked.split_once(['.', '/'])?;
    let mut above = read.path.clone();
    *above.last_mut()? = first.into();
    let (_, owner) = entry_at(pillar, &above)?;
    let meant = asked.replace(['.', '/'], ":");
    let found = traverse_path(&owner, &meant[first.len() + 1..], ":")?;
    let message = format!("there is no pillar key `{asked}`, so this takes its default");
    let problem = RULE.problem(message).with_suggestion(asked, &meant);
    let help = format!("`salt['pillar.get']` follows a path with colons: `{meant}`");
    Some(problem.with_help(help).with_note(found.pos, "it is set here"))
}

fn near_key(
    workspace: &Workspace,
    compiled: &Compiled,
    render: &Render,
    read: &Read,
    asked: &str,
) -> Option<Box<Problem>> {
    let pillar = &compiled.highstate.as_ref()?.pillar;
    // A fleet shares the spellings of the whole tree, but one minion would gather them on every save.
    if workspace.engine.is_pinned(&compiled.minion.id) && !may_have_near_key(pillar, read, asked) {
        return None;
    }
    let candidates = Spellings::of(workspace).meant_by(asked);
    let (key, _) = candidates.iter().find_map(|meant| {
        let path = [&read.path[..read.path.len() - 1], &[meant.clone().into()]].concat();
        // A template that asks for both spellings knows of both.
        let is_read = |other: &Read| other.path == path && other.pos.same_line(read.pos);
        entry_at(pillar, &path).filter(|_| !render.record.reads.iter().any(is_read))
    })?;
    // A slip that shows within its pillar file is reported there.
    let is_it = |[unlike, usual]: &[Value; 2]| {
        unlike.pos == key.pos && usual.as_str() == Some(asked) && usual.pos.file() == key.pos.file()
    };
    let entries = entry_at(pillar, &read.path[..read.path.len().saturating_sub(2)]);
    if Spellings::of(workspace).mentions(&key.to_text()) == 0
        && unlike_keys(entries.as_ref().map_or(pillar, |(_, all)| all)).iter().any(is_it)
    {
        return None;
    }
    let meant = key.name_for_message();
    let message = format!(
        "this takes its default: it asks for `{}`, and pillar has `{meant}`",
        path_named(&read.path)
    );
    let problem = RULE.problem(message).with_suggestion(asked, &meant);
    Some(problem.with_note(key.pos, format!("`{meant}` is set here")))
}

/// Looks at the keys beside the absent one, if they are few.
fn may_have_near_key(pillar: &Value, read: &Read, asked: &str) -> bool {
    let owner = value_at(pillar, &read.path[..read.path.len() - 1]);
    let Some(entries) = owner.as_ref().and_then(Value::as_map).map(Map::read_untracked) else {
        return false;
    };
    let is_near = |key: &str| is_slip(asked, key) || is_plural(asked, key);
    entries.len() > MOST_NEIGHBOURS || entries.keys().filter_map(Value::as_str).any(is_near)
}

fn near_grain(
    workspace: &Workspace,
    compiled: &Compiled,
    read: &Read,
    asked: &str,
) -> Option<Box<Problem>> {
    if read.path.len() > 1 {
        return None;
    }
    let grains = compiled.minion.grains.as_map()?.read_untracked();
    let meant = grains.keys().filter_map(Value::as_str).find(|name| is_slip(asked, name))?;
    if Spellings::of(workspace).mentions(asked) != 1 {
        return None;
    }
    let message = format!("there is no grain `{asked}`, so this takes its default");
    Some(RULE.problem(message).with_suggestion(asked, meant))
}

/// A key that one entry of a list or mapping spells otherwise than the entries beside it. That needs
/// no minion to get as far as the look-up.
fn check_entries(workspace: &Workspace, compiled: &Compiled, problems: &mut Vec<Problem>) {
    for render in pillar_renders(compiled) {
        for [key, usual] in unlike_in(render) {
            let (spellings, [wrong, right]) =
                (Spellings::of(workspace), [key, usual].map(Value::to_text));
            if spellings.mentions(&wrong) == 0 && spellings.mentions(&right) > 0 {
                let message = format!("no state reads `{wrong}`, and other entries have `{right}`");
                problems.push(*RULE.problem(message).at(key.pos).with_suggestion(&wrong, &right));
            }
        }
    }
}

fn unlike_in(render: &Render) -> &[[Value; 2]] {
    let find = || {
        let mut found = vec![];
        each_value(&render.data, &mut |value| found.extend(unlike_keys(value)));
        UnlikeKeys(found)
    };
    &render.derived(find).0
}

fn unlike_keys(parent: &Value) -> Vec<[Value; 2]> {
    let entries = match parent.as_map() {
        Some(map) => map.read_untracked().values().cloned().collect(),
        None => parent.inspect_items(),
    };
    let maps: Vec<_> = entries.iter().filter_map(Value::as_map).collect();
    let mut owners = IndexMap::new();
    for map in maps.iter().filter(|_| maps.len() > 1) {
        for key in map.read_untracked().keys().filter(|key| key.is_str() && !key.is_secret()) {
            if owners.len() < MOST_KEYS {
                owners.entry(key.clone()).or_insert(*map);
            }
        }
    }
    let mut found = vec![];
    for (key, owner) in &owners {
        let is_meant = |other: &&Value| {
            is_slip(&other.to_text(), &key.to_text()) && owner.key(other).is_none()
        };
        found.extend(owners.keys().find(is_meant).map(|usual| [key.clone(), usual.clone()]));
    }
    found
}

impl Spellings {
    fn of(workspace: &Workspace) -> &Self {
        workspace.engine.cache_for_revision.get_or_make(|| {
            let (mut of_pillar, mut of_states) = (FxHashSet::default(), FxHashMap::default());
            for file in workspace.tree_text().files() {
                if workspace.home_of(file.id).is_some_and(|home| home.roots.side == Side::Master) {
                    of_pillar.extend(keys_in(&file.text).map(SmolStr::new));
                    continue;
                }
                for word in keys_in(&file.text).chain(asked_in(&file.text)) {
                    *of_states.entry(SmolStr::new(word)).or_default() += 1;
                }
            }
            Self { of_pillar, of_states, meant: Cache::default() }
        })
    }

    fn mentions(&self, word: &str) -> usize {
        self.of_states.get(word).copied().unwrap_or(0)
    }

    fn meant_by(&self, asked: &str) -> Arc<[SmolStr]> {
        self.meant.get_or_make(asked.into(), || {
            // Names with a number are those of hosts and the like, and are as many as those.
            if asked.contains(|letter: char| letter.is_ascii_digit()) && self.mentions(asked) == 0 {
                return Arc::default();
            }
            let is_lone = self.mentions(asked) <= 1 && !self.of_pillar.contains(asked);
            let fits = |key: &&SmolStr| match self.mentions(key) {
                0 => is_slip(asked, key) || is_plural(asked, key),
                _ => is_lone && is_slip(asked, key),
            };
            let mut meant: Vec<_> = self.of_pillar.iter().filter(fits).cloned().collect();
            meant.sort();
            meant.into()
        })
    }
}

fn is_in_key(letter: char) -> bool {
    letter.is_alphanumeric() || matches!(letter, '_' | '-')
}

/// Each name that follows a dot, a quote or a colon, as one does that is looked up.
fn asked_in(text: &str) -> impl Iterator<Item = &str> {
    let rests = text.split(['.', '\'', '"', ':']).skip(1);
    rests.filter_map(|rest| rest.split(|letter| !is_in_key(letter)).next())
}

/// Each name that a colon follows.
fn keys_in(text: &str) -> impl Iterator<Item = &str> {
    let before_colons = text.split(':').map(|part| part.trim_end_matches(['\'', '"']));
    before_colons.filter_map(|part| part.rsplit(|letter| !is_in_key(letter)).next())
}

fn is_plural(one: &str, other: &str) -> bool {
    one.strip_suffix('s') == Some(other) || other.strip_suffix('s') == Some(one)
}

fn is_slip(asked: &str, key: &str) -> bool {
    if asked == key || asked.len().abs_diff(key.len()) > 2 {
        return false;
    }
    let letters = |word| str::chars(word).filter(|it| !"_-".contains(*it));
    let digits = |word| str::chars(word).filter(char::is_ascii_digit);
    let is_respelt =
        letters(asked).flat_map(char::to_lowercase).eq(letters(key).flat_map(char::to_lowercase));
    let is_typo = || {
        did_you_mean::is_plain_slip(asked, key, &[])
            && digits(asked).eq(digits(key))
            && !is_plural(asked, key)
            && (asked.len().max(key.len()) >= LONG_WORD || strsim::levenshtein(asked, key) == 2)
    };
    is_respelt || is_typo()
}
