//! `find`: the minions that have something, grouped by what they share.

use clap::Args;

use super::args::{Format, Matcher, Options};
use super::output::{self, DATA_FORMATS};
use super::rows::Rows;
use super::{Outcome, Status, problems};
use crate::base::printable;
use crate::query::{self, Found, Hit, HitGroup, HitKind, Sought};
use crate::value::Value;
use crate::workspace::fleet::CancelToken;
use crate::workspace::wording::{counted, with_count};
use crate::workspace::{Location, Workspace};

const WIDEST_TEXT: usize = 120;

#[derive(Args)]
pub struct Find {
    /// pkg:NAME, user:NAME, service:NAME, MODULE:NAME, state:ID, sls:NAME, an absolute path, or text
    what: String,
    /// The minions: a name or a glob, unless an option says otherwise
    #[arg(default_value = "*")]
    target: String,
    #[command(flatten)]
    matcher: Matcher,
}

pub fn print(workspace: &Workspace, options: &Options, find: &Find) -> Outcome {
    let format = options.format(&DATA_FORMATS)?;
    let (sought, selection) =
        (Sought::parse(workspace, &find.what)?, find.matcher.select(&find.target));
    let found =
        query::find(workspace, &sought, workspace.select(&selection)?, &CancelToken::NEVER)?;
    if format == Format::Nested {
        let groups: Vec<_> = found.groups.iter().map(|group| text(group, &found)).collect();
        output::print(&printable(&groups.concat()))?;
    } else {
        output::print_data(&data(&found), format)?;
    }
    problems::print(workspace, problems::serious_of_site(workspace));
    if format == Format::Nested {
        problems::print_remark(&summary(&found, &sought));
    }
    if found.is_cut {
        problems::print_remark("There are too many hits to list them all.");
    }
    found.gaps.remarks().iter().for_each(|remark| problems::print_remark(remark));
    problems::print_slip(workspace, &selection);
    Ok(Status::findings_if(found.is_cut || found.gaps.may_hide_more()))
}

fn summary(found: &Found, sought: &Sought) -> String {
    let all = counted(found.searched, "minion");
    let advice = match sought {
        _ if !found.groups.is_empty() => return format!("Found on {} of {all}.", found.matching),
        Sought::Text(_) => "Masked values are searched only with --reveal",
        Sought::Path(_) => "`text:` before it looks for it in pillar, arguments and files",
        _ => "A name must match whole, unless it has a `*`; `text:` before it looks for plain text",
    };
    format!("Not found on {all}. {advice}.")
}

fn text(group: &HitGroup, found: &Found) -> String {
    let mut rows = Rows::default();
    for hit in &group.hits {
        let text = shortened(&hit.text);
        let varies = if hit.varies { "  (among others)" } else { "" };
        match hit.kind {
            HitKind::State | HitKind::Sls => {
                rows.add(&hit.name, hit.location, &format!("{}{}", hit.text, hit.basis.suffix()))
            }
            HitKind::File => {
                rows.add("file", hit.location, &format!("{}: {text}{varies}", hit.name))
            }
            kind => rows.add(kind.name(), hit.location, &format!("{} = {text}{varies}", hit.name)),
        }
    }
    let heading = match group.minions[..] {
        [] => found.gaps.unreached_heading("no known minion"),
        _ => with_count(&group.minions),
    };
    format!("{heading}\n{}\n", rows.finish())
}

fn shortened(line: &str) -> String {
    match line.char_indices().nth(WIDEST_TEXT) {
        Some((end, _)) => format!("{}…", &line[..end]),
        None => line.into(),
    }
}

fn data(found: &Found) -> Value {
    let hit = |hit: &Hit| {
        let fields = [
            ("kind", Value::from(hit.kind.name())),
            ("name", hit.name.clone().into()),
            ("text", hit.text.clone().into()),
            ("varies", hit.varies.into()),
            ("doubt", hit.basis.name().into()),
        ];
        Value::map(fields.into_iter().chain(Location::fields(hit.location)))
    };
    let group = |group: &HitGroup| {
        let hits = Value::list(group.hits.iter().map(hit));
        Value::map([("minions", Value::list(group.minions.clone())), ("hits", hits)])
    };
    Value::map([
        ("groups", Value::list(found.groups.iter().map(group))),
        ("searched", found.searched.into()),
        ("cut", found.is_cut.into()),
        ("broken", Value::list(found.gaps.broken.clone())),
        ("guessed", Value::list(found.gaps.guessed.clone())),
        ("assumed", Value::list(found.gaps.assumed.clone())),
    ])
}
