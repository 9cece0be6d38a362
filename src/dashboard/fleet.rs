//! A look at every minion: its system, its problems and its resources, grouped by what it has of
//! one key, state, SLS or file.

use std::sync::Arc;

use indexmap::IndexMap;
use rustc_hash::{FxHashMap, FxHashSet};
use smol_str::SmolStr;

use super::grouping::{Grouping, Held, Holding};
use super::outline::ids::RowKind;
use super::outline::{Fact, Link, Outline, Row, Tone};
use super::site::problems_tone;
use super::traits::Traits;
use crate::base::Problem;
use crate::query;
use crate::query::resources::ManagedType;
use crate::workspace::fleet::{CancelToken, FleetRun};
use crate::workspace::wording::{counted, tally};
use crate::workspace::{CompileRequest, Compiled, Redacted, Workspace};

/// Of one minion's problems, this many are spelt out.
const MOST_REPORTS: usize = 4;
/// Of a group's text, this many lines are shown.
const MOST_LINES: usize = 2000;

#[derive(Default)]
pub struct FleetSummary {
    workspace: Option<Arc<Workspace>>,
    grouping: Grouping,
    run: FleetRun,
    /// A minion that the run has not reached yet keeps its status from the run before.
    summaries: FxHashMap<SmolStr, MinionStatus>,
    /// The lines that each holding stands for.
    texts: FxHashMap<Holding, Vec<Redacted>>,
    failure: Option<Redacted>,
}

struct MinionStatus {
    row: Row,
    resources: Vec<Row>,
    holding: Holding,
}

impl FleetSummary {
    /// Starts the summary again, unless it is already of this workspace and grouping.
    pub fn start(&mut self, workspace: &Arc<Workspace>, grouping: Grouping) {
        if grouping != self.grouping
            || self.workspace.as_ref().is_some_and(|known| known.mask != workspace.mask)
        {
            self.summaries.clear();
        } else if self.workspace.as_ref().is_some_and(|known| Arc::ptr_eq(known, workspace)) {
            return;
        }
        let held = FxHashSet::from_iter(self.summaries.values().map(|status| status.holding));
        self.texts.retain(|holding, _| held.contains(holding));
        let known = workspace.site.minion_ids();
        self.failure = known.as_ref().err().map(|problem| workspace.report(problem).message);
        self.run = FleetRun::interactive(known.unwrap_or_default());
        (self.workspace, self.grouping) = (Some(workspace.clone()), grouping);
    }

    /// How many minions have been compiled, and how many there are.
    pub fn progress(&self) -> (usize, usize) {
        self.run.progress()
    }

    pub fn is_done(&self) -> bool {
        self.run.is_done()
    }

    /// Compiles the next batch of minions.
    pub fn advance(&mut self, cancel: &CancelToken) {
        let Some(workspace) = &self.workspace else { return };
        let batch = self.run.next_batch(cancel, |id| summarize(workspace, id, &self.grouping));
        for (id, (status, mut lines)) in batch.into_iter().flatten() {
            lines.truncate(MOST_LINES);
            self.texts.insert(status.holding, lines);
            self.summaries.insert(id.clone(), status);
        }
    }

    /// With a grouping, minions stand under what they have, and the rarest comes first.
    pub fn outline(&self) -> Outline {
        let Some(workspace) = &self.workspace else { return Outline::default() };
        let mut outline =
            Outline::new(workspace, self.failure.clone().unwrap_or_else(|| "Compiling…".into()));
        let summaries = self.run.items().iter().filter_map(|id| self.summaries.get(id));
        let mut groups = IndexMap::<Holding, Vec<&MinionStatus>>::new();
        summaries.for_each(|summary| groups.entry(summary.holding).or_default().push(summary));
        groups.sort_by(|_, a, _, b| a.len().cmp(&b.len()));
        let is_held = |holding: &&Holding| matches!(holding, Holding::Has(_));
        let commonest = Vec::from_iter(groups.keys().rev().filter(is_held).take(2).copied());
        let mut spread = FxHashMap::<&Redacted, usize>::default();
        for line in groups.keys().filter_map(|holding| self.texts.get(holding)).flatten() {
            *spread.entry(line).or_default() += 1;
        }
        for (holding, mut members) in groups {
            if self.grouping != Grouping::Nothing {
                let rival = commonest.iter().find(|other| **other != holding);
                outline.open(Row {
                    id: RowKind::Group.id(holding),
                    place: members[0].row.place,
                    note: workspace.say(counted(members.len(), "minion")),
                    tone: Tone::Heading,
                    starts_open: true,
                    ..self.heading(workspace, holding, rival, &spread)
                });
            }
            members.sort_by_key(|member| {
                (member.row.tone != Tone::Bad, member.row.tone != Tone::Doubtful)
            });
            for member in members {
                outline.open(member.row.clone());
                member.resources.iter().for_each(|resource| outline.add(resource.clone()));
                outline.close();
            }
            outline.close();
        }
        outline
    }

    /// A text goes by its rarest line that `rival`, the commonest other text, lacks. `spread` says
    /// how often each line occurs in all the texts.
    fn heading(
        &self,
        workspace: &Workspace,
        holding: Holding,
        rival: Option<&Holding>,
        spread: &FxHashMap<&Redacted, usize>,
    ) -> Row {
        let name = self.grouping.name(workspace);
        let lines = |holding| self.texts.get(holding).map_or(&[][..], Vec::as_slice);
        let own = lines(&holding);
        match (holding, &self.grouping) {
            (Holding::Absent, _) => return Row::heading(name + " is absent", ""),
            (Holding::Broken, _) => return Row::heading("does not compile", ""),
            (_, Grouping::Key(..)) => {
                return Row::heading(name + " = " + own.first().cloned().unwrap_or_default(), "");
            }
            _ => {}
        }
        let theirs = rival.map(|rival| FxHashSet::from_iter(lines(rival)));
        let is_own = |line: &&Redacted| theirs.as_ref().is_some_and(|all| !all.contains(*line));
        let ours = FxHashSet::from_iter(own);
        let lacking =
            Vec::from_iter(rival.into_iter().flat_map(lines).filter(|it| !ours.contains(it)));
        let label = match (
            own.iter().filter(is_own).min_by_key(|line| spread.get(line)),
            lacking.first(),
        ) {
            (Some(line), _) => Redacted::from("with ") + line.trimmed(),
            (None, Some(line)) => Redacted::from("without ") + line.trimmed(),
            (None, None) if rival.is_some() => name + ", in an order of its own",
            (None, None) => name + ", the same on",
        };
        let fact = |sign: &'static str, tone, line: &Redacted| Fact {
            is_verbatim: true,
            ..Fact::new(sign, None, line).toned(tone)
        };
        let mut facts =
            Vec::from_iter(own.iter().filter(is_own).map(|it| fact("+", Tone::Good, it)));
        facts.extend(lacking.into_iter().map(|line| fact("-", Tone::Bad, line)));
        if facts.is_empty() {
            facts.extend(own.iter().map(|line| fact("", Tone::Plain, line)));
        }
        Row::told(label, "", facts)
    }
}

/// A minion's status, and the lines of what it has.
fn summarize(
    workspace: &Workspace,
    id: &SmolStr,
    grouping: &Grouping,
) -> (MinionStatus, Vec<Redacted>) {
    let examine = |compiled: &Compiled, problems: Vec<Problem>| {
        let held = grouping.held_by(workspace, compiled);
        let places = problems.iter().take(MOST_REPORTS).map(|problem| problem.place);
        workspace.trace_secrets_at(compiled, places.chain([held.place]));
        let (minion, pillar) = (&compiled.minion, &compiled.pillar.data);
        let traits = Traits::of(workspace, minion, Some(pillar)).in_brief();
        let managed = query::managed_types(workspace, minion, pillar).into_iter();
        (problems, held, Some(traits), managed.map(|kind| resource(workspace, kind)).collect())
    };
    let compile = |minion| workspace.compile(minion, &CompileRequest::default());
    let (problems, held, traits, resources) = match workspace.site.minion(id) {
        // Reading a file's text would end the sharing of its render, for every later question too.
        Ok(minion) if matches!(grouping, Grouping::File(_)) => {
            let compiled = compile(minion);
            examine(&compiled, workspace.findings(&compiled))
        }
        Ok(minion) => workspace.examine_among_many(minion, compile, examine),
        Err(problem) => (vec![*problem], Held::without(Holding::Broken), None, vec![]),
    };

    let mut facts = vec![];
    if let Holding::Has(_) = held.holding {
        let (label, text) = match grouping {
            Grouping::Key(..) => ("value", held.lines.first().cloned().unwrap_or_default()),
            _ => ("from", Redacted::default()),
        };
        facts.push(Fact::new(label, workspace.locate(held.place), text).toned(Tone::Good));
    }
    let spelt_out = problems.iter().take(MOST_REPORTS);
    facts.extend(spelt_out.map(|problem| Fact::of_report(&workspace.report(problem))));
    facts.extend((problems.len() > MOST_REPORTS).then(|| {
        Fact::new("", None, Redacted::from("and ") + (problems.len() - MOST_REPORTS) + " more")
    }));
    facts.extend(problems.is_empty().then(|| Fact::new("", None, "no problems")));
    let severities = problems.iter().map(|problem| problem.severity());
    let count = (!problems.is_empty()).then(|| workspace.say(tally(severities.clone())));
    let note = Redacted::joined(traits.into_iter().chain(count), " · ");
    let row = Row {
        id: RowKind::Minion.id(id),
        place: held.place.or(facts[0].place()),
        tone: severities.min().map_or(Tone::Plain, problems_tone),
        link: Some(Link::Minion(id.clone())),
        starts_open: true,
        ..Row::told(workspace.say(id), note, facts)
    };
    (MinionStatus { row, resources, holding: held.holding }, held.lines)
}

fn resource(workspace: &Workspace, kind: ManagedType) -> Row {
    let ids = kind.ids.map_or_else(
        || "only its Python could list the ids".into(),
        |ids| workspace.say(ids.join(", ")),
    );
    let fact = Fact::new("declared", kind.location, &ids);
    Row { place: fact.place(), ..Row::told(kind.name + " resources", ids, vec![fact]) }
}
