//! `find`: which minions get a package, a user, an SLS or a path, or have some text.
//!
//! Whatever is compared with the user's words has been masked first, so that a match gives no
//! secret away.

mod states;
mod text;

use indexmap::IndexMap;
use parking_lot::Mutex;
use rustc_hash::FxHashSet;
use smol_str::SmolStr;

use super::{Basis, Gaps};
use crate::base::{Code, Place, Problem, Result};
use crate::salt::lowstate::effects::Subject;
use crate::salt::{Plugin, Release, Side, signatures};
use crate::workspace::fleet::{CancelToken, FleetRun};
use crate::workspace::{
    CompileRequest, Compiled, Location, Redacted, Shared, Sharing, Stage, Tally, Workspace,
};
pub(crate) use states::states_at;
use text::TextSearch;

/// A word such as `e` is everywhere. One minion's hits beyond these are dropped.
const MOST_HITS: usize = 500;

/// What to look for. Each name may be a glob.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Sought {
    /// A package, user, group or service, whichever state it is that touches it.
    Thing(Subject, String),
    /// The states of a module, or of a `module.function`, by their ID or name.
    Module(String, String),
    /// The states of any module, by their ID or name.
    State(String),
    Sls(String),
    /// A path on the minion, or all beneath it.
    Path(String),
    Text(String),
}

#[derive(Default)]
pub struct Found {
    /// The largest first. A minion is in one group for each set of hits that it shares.
    pub groups: Vec<HitGroup>,
    pub searched: usize,
    /// How many minions have a hit.
    pub matching: usize,
    pub gaps: Gaps,
    /// Some minion has more hits than are kept.
    pub is_cut: bool,
}

pub struct HitGroup {
    /// Empty for the lines that no known minion gets to.
    pub minions: Vec<SmolStr>,
    pub hits: Vec<Hit>,
}

#[derive(Clone)]
pub struct Hit {
    pub kind: HitKind,
    /// A state's function, an SLS, a pillar key, a state's ID with its argument, or a file's path.
    pub name: Redacted,
    pub location: Option<Location>,
    /// As the first minion has it.
    pub text: Redacted,
    /// Other minions have other text there.
    pub varies: bool,
    /// Of a state: the weakest on any of the minions.
    pub basis: Basis,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum HitKind {
    State,
    Sls,
    Pillar,
    Argument,
    File,
}

impl Sought {
    /// Reads `pkg:NAME`, `sls:NAME`, `/a/path` and so on. Anything else is text, and so is what
    /// follows `text:`.
    pub fn parse(workspace: &Workspace, what: &str) -> Result<Self> {
        let is_module = |name: &str| {
            let module = name.split('.').next().unwrap_or_default();
            Release::ALL.iter().any(|release| signatures::has_state_module(*release, module))
                || workspace.engine.plugins(Side::Minion, Plugin::States).contains_key(module)
        };
        let sought = match what.split_once(':') {
            _ if what.starts_with('/') => Self::Path(what.into()),
            Some(("text", text)) => Self::Text(text.into()),
            // `user: deploy` is a line of YAML, and `git://` starts a URL.
            Some((_, rest)) if rest.starts_with(' ') || rest.starts_with("//") => {
                Self::Text(what.into())
            }
            Some(("pkg" | "package", name)) => Self::Thing(Subject::Package, name.into()),
            Some(("user", name)) => Self::Thing(Subject::User, name.into()),
            Some(("group", name)) => Self::Thing(Subject::Group, name.into()),
            Some(("service", name)) => Self::Thing(Subject::Service, name.into()),
            Some(("sls", name)) => Self::Sls(name.into()),
            Some(("state" | "id", name)) => Self::State(name.into()),
            Some((module, name)) if is_module(module) => Self::Module(module.into(), name.into()),
            _ => Self::Text(what.into()),
        };
        if sought.name().trim().is_empty() {
            let problem = Problem::error(Code::Usage, "there is nothing to look for");
            return Err(problem.with_help("give a name, as in `pkg:nginx`, or `pkg:*` for all"));
        }
        Ok(sought)
    }

    fn name(&self) -> &str {
        let (Self::Thing(_, name)
        | Self::Module(_, name)
        | Self::State(name)
        | Self::Sls(name)
        | Self::Path(name)
        | Self::Text(name)) = self;
        name
    }

    fn last_stage(&self) -> Stage {
        match self {
            Self::Sls(_) => Stage::Highstate,
            Self::Thing(..) | Self::Module(..) | Self::State(_) => Stage::Lowstate,
            Self::Path(_) | Self::Text(_) => Stage::Files,
        }
    }
}

impl HitKind {
    pub fn name(self) -> &'static str {
        match self {
            Self::State => "state",
            Self::Sls => "sls",
            Self::Pillar => "pillar",
            Self::Argument => "argument",
            Self::File => "file",
        }
    }
}

impl Hit {
    fn new(
        workspace: &Workspace,
        kind: HitKind,
        name: Redacted,
        at: Place,
        text: Redacted,
    ) -> Self {
        Self { kind, name, location: workspace.locate(at), text, varies: false, basis: Basis::Fact }
    }

    fn place(&self) -> Place {
        self.location.map_or(Place::NONE, |location| location.place)
    }
}

/// Compiles each minion once, and no further than the question needs. If it is cancelled, the
/// answer is for the minions so far.
pub fn find(
    workspace: &Workspace,
    sought: &Sought,
    mut minions: Vec<SmolStr>,
    cancel: &CancelToken,
) -> Result<Found> {
    // Minions with like names tend to share their renders.
    minions.sort_unstable();
    let request = CompileRequest::until(sought.last_stage());
    let search =
        matches!(sought, Sought::Text(_)).then(|| TextSearch::new(workspace, sought.name()));
    let sharing = Sharing::among(workspace, &minions);
    let hits_in = |compiled: &Compiled| match &search {
        Some(search) => search.hits(compiled),
        None => states::hits(workspace, compiled, sought),
    };
    let visit = |index: &u32| {
        let question = |compiled: &Compiled| (hits_in(compiled), Gaps::of(compiled));
        let id = &minions[*index as usize];
        match &search {
            Some(search) if search.may_be_in(&workspace.site.minion(id)?.grains) => {
                Ok(question(&workspace.compile_id(id, &request)?))
            }
            _ => sharing.ask(workspace, id, &request, question),
        }
    };
    let (mut found, mut tally) = (Found::default(), Tally::<_, Hit, u32>::default());
    let mut run = FleetRun::new((0..minions.len() as u32).collect());
    while let Some(batch) = run.next_batch(cancel, visit) {
        for (index, visited) in batch {
            let (hits, gaps) = visited?;
            found.searched += 1;
            found.is_cut |= hits.len() > MOST_HITS;
            found.gaps.absorb(gaps);
            for hit in hits.into_iter().take(MOST_HITS) {
                // One line of a loop may make many states, but one line of text is one hit.
                let own = (search.is_none()).then(|| hit.text.clone());
                let key = (hit.kind, hit.name.clone(), hit.location, own);
                let shared = tally.entry(key, || hit.clone());
                shared.what.varies |= shared.what.text != hit.text;
                shared.what.basis = shared.what.basis.max(hit.basis);
                shared.count(index);
            }
        }
    }
    let mut all = Vec::from_iter(tally.finish());
    // Without an inventory, most of a tree is for minions that nobody has named.
    let is_partly_known = !workspace.site.has_inventory();
    if is_partly_known && !cancel.is_cancelled() && minions.len() >= workspace.minion_ids()?.len() {
        let known: FxHashSet<_> = all.iter().map(|shared| shared.what.place()).collect();
        let mut more = unreached(workspace, sought, &minions, &hits_in)?;
        more.retain(|hit| !known.contains(&hit.place()));
        found.is_cut |= more.len() > MOST_HITS;
        all.extend(more.into_iter().take(MOST_HITS).map(|what| Shared { what, minions: vec![] }));
    }
    let (mut groups, mut has_hit) = (IndexMap::<_, Vec<_>>::new(), vec![false; minions.len()]);
    for shared in all {
        let hit = match &search {
            Some(search) => search.confirmed(shared.what),
            None => Some(shared.what),
        };
        let Some(hit) = hit else { continue };
        shared.minions.iter().for_each(|index| has_hit[*index as usize] = true);
        groups.entry(shared.minions).or_default().push(hit);
    }
    found.matching = has_hit.into_iter().filter(|has| *has).count();
    for (indices, hits) in groups {
        let minions = indices.iter().map(|index| minions[*index as usize].clone()).collect();
        found.groups.push(HitGroup { minions, hits });
    }
    found.groups.sort_by_key(|group| std::cmp::Reverse(group.minions.len()));
    Ok(found)
}

/// The hits in every file and branch, in the order of their lines.
fn unreached(
    workspace: &Workspace,
    sought: &Sought,
    minions: &[SmolStr],
    hits_in: &(dyn Fn(&Compiled) -> Vec<Hit> + Sync),
) -> Result<Vec<Hit>> {
    let Some(example) = minions.first() else { return Ok(vec![]) };
    let example = workspace.compile_id(example, &CompileRequest::until(Stage::Highstate))?;
    let all = Mutex::new(states::listed_in_tops(workspace, &example, sought));
    workspace.explore_tree(&example, &|compiled| {
        let hits = hits_in(compiled);
        all.lock().extend(hits.into_iter().map(|hit| Hit { basis: Basis::Fact, ..hit }));
    });
    let mut all = all.into_inner();
    // Nothing has brought in the file that is being explored.
    all.retain(|hit| hit.kind != HitKind::Sls || hit.location.is_some());
    all.sort_by_cached_key(|hit| (hit.place().sort_key(), hit.name.clone(), hit.text.clone()));
    all.dedup_by(|a, b| (a.location, &a.name, &a.text) == (b.location, &b.name, &b.text));
    Ok(all)
}
