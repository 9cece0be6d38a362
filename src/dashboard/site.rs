//! The site's half of the overview: its minions by system and role, and what `check` says of it.

use indexmap::IndexMap;
use rustc_hash::FxHashMap;
use smol_str::SmolStr;

use super::outline::ids::RowKind;
use super::outline::{Fact, Link, Outline, Row, Tone};
use super::overview::problem_row;
use super::traits::Traits;
use crate::base::{Code, Place, Problem, Severity};
use crate::check::{CheckReport, Finding, Reach, Subjects};
use crate::dashboard::View;
use crate::workspace::fleet::{CancelToken, FleetRun};
use crate::workspace::wording::{counted, tally, with_count};
use crate::workspace::{CompileRequest, Redacted, Sharing, Stage, Workspace};

/// The command `check` prints the findings and branches beyond these.
const MOST_LISTED: usize = 500;

/// What says that the checkout lacks something, and not that the tree is wrong.
const ABSENCES: [Code; 9] = [
    Code::AssumedGrains,
    Code::MadeUpTop,
    Code::MissingRemote,
    Code::MissingRoot,
    Code::NeedsExtension,
    Code::NotInClone,
    Code::StandInPillar,
    Code::UnansweredCall,
    Code::UntrustedPython,
];

#[derive(Clone, Default)]
pub struct SiteSurvey {
    /// Each minion's system and roles, such as "Debian 12 · web".
    pub traits: FxHashMap<SmolStr, Redacted>,
    pub is_checked: bool,
    /// The rows of systems and roles.
    census: Outline,
    /// The rows of problems, coverage and what is missing.
    verdict: Outline,
    states: usize,
}

impl SiteSurvey {
    pub(super) fn of_minions(workspace: &Workspace, cancel: &CancelToken) -> Self {
        let ids = workspace.minion_ids().unwrap_or_default();
        let sharing = Sharing::among(workspace, &ids);
        let visit = |id: &SmolStr| {
            let minion = workspace.site.minion(id).ok()?;
            let traits = Traits::of(workspace, &minion, None);
            if !traits.roles.is_empty() {
                return Some(traits);
            }
            let request = CompileRequest::until(Stage::Pillar);
            let found = sharing.ask(workspace, id, &request, |compiled| {
                Traits::of(workspace, &minion, Some(&compiled.pillar.data))
            });
            found.ok()
        };
        let mut survey = Self::default();
        let (mut systems, mut roles) = (Groups::new(), Groups::new());
        let mut run = FleetRun::new(ids);
        while let Some(batch) = run.next_batch(cancel, visit) {
            for (id, traits) in batch.into_iter().filter_map(|(id, it)| Some((id, it?))) {
                survey.traits.insert(id.clone(), traits.in_brief());
                systems.entry(traits.system).or_default().push(id.clone());
                for role in traits.roles {
                    roles.entry(role).or_default().push(id.clone());
                }
            }
        }
        survey.add_groups(workspace, "Systems", systems);
        survey.add_groups(workspace, "Roles", roles);
        survey
    }

    pub(super) fn checked(mut self, workspace: &Workspace) -> Self {
        match workspace.check(&Subjects::Everyone, &|_, _| {}) {
            Ok(report) => self.add_report(workspace, &report),
            Err(problem) => self.verdict.add(problem_row(&workspace.report(&problem), None)),
        }
        Self { is_checked: true, ..self }
    }

    /// The site's heading with all beneath it.
    pub(super) fn add_to(&self, outline: &mut Outline, workspace: &Workspace) {
        let note = match self.traits.len() {
            0 => String::new(),
            count if self.states == 0 => counted(count, "minion"),
            count => format!("{}, {}", counted(count, "minion"), counted(self.states, "state")),
        };
        let link = Some(Link::View(View::Fleet));
        outline.open(Row { link, ..Row::heading("Site", workspace.say(note)) });
        outline.append(&self.census);
        outline.append(&self.verdict);
        for label in ["Problems", "Checked"].into_iter().filter(|_| !self.is_checked) {
            outline.add(Row::folder(label, "checking…"));
        }
        outline.close();
    }

    fn add_groups(&mut self, workspace: &Workspace, title: &'static str, mut groups: Groups) {
        if groups.is_empty() {
            return;
        }
        groups.sort_by(|_, a, _, b| b.len().cmp(&a.len()));
        let shares =
            groups.iter().take(20).map(|(name, ids)| name.clone() + " (" + ids.len() + ")");
        self.census.open(Row::folder(title, Redacted::joined(shares, ", ")));
        for (name, ids) in &groups {
            self.census.open(Row::folder(name, workspace.say(with_count(ids))));
            for id in ids.iter().take(MOST_LISTED) {
                self.census.add(Row::minion(workspace, id, &self.traits[id]));
            }
            self.census.close();
        }
        self.census.close();
    }

    fn add_report(&mut self, workspace: &Workspace, report: &CheckReport) {
        self.states = report.states;
        let outline = &mut self.verdict;
        let is_absence = |found: &&Finding| {
            ABSENCES.contains(&found.problem.code) && found.problem.severity() != Severity::Error
        };
        let (absent, wrong): (Vec<_>, Vec<_>) = report.findings.iter().partition(is_absence);
        let severities = wrong.iter().map(|found| found.problem.severity());
        let mut note = if wrong.is_empty() { "none".into() } else { tally(severities.clone()) };
        if let count @ 1.. = report.coverage.refused_minions.len() {
            // Without an error, a minion may only lack data that the real one has.
            let is_refusal = |found: &Finding| {
                found.problem.severity() == Severity::Error && !found.minions.is_empty()
            };
            let minions = counted(count, "minion");
            note += &match report.findings.iter().any(is_refusal) {
                true => format!("; Salt would refuse {minions}"),
                false => format!("; {minions} cannot compile with the data at hand"),
            };
        }
        let tone = severities.min().map_or(Tone::Good, problems_tone);
        outline.open(Row { tone, ..Row::folder("Problems", workspace.say(note)) });
        add_findings(outline, workspace, &wrong);
        outline.close();

        let coverage = &report.coverage;
        outline.open(Row::folder("Checked", workspace.say(coverage.in_brief())));
        for (file, why) in coverage.unchecked_files().take(MOST_LISTED) {
            add_line(outline, workspace, file.start(), "not checked", why.reason());
        }
        for (reach, label, why) in [
            (Reach::Read, "only read", "no render gets to this branch"),
            (Reach::Explored, "not taken", "checked, but no real minion takes this branch"),
        ] {
            for branch in coverage.branches(reach).take(MOST_LISTED) {
                add_line(outline, workspace, branch.place, label, why);
            }
        }
        outline.close();

        if !absent.is_empty() {
            let message = |found: &&Finding| workspace.report(&found.problem).message;
            let note = Redacted::joined(absent.iter().take(3).map(message), "; ");
            outline.open(Row { tone: Tone::Doubtful, ..Row::folder("Missing", note) });
            add_findings(outline, workspace, &absent);
            outline.close();
        }
    }
}

/// The minions of each system or role.
type Groups = IndexMap<Redacted, Vec<SmolStr>>;

/// A mere note should not look like trouble.
pub(super) fn problems_tone(worst: Severity) -> Tone {
    if worst == Severity::Note { Tone::Plain } else { worst.into() }
}

fn add_findings(outline: &mut Outline, workspace: &Workspace, findings: &[&Finding]) {
    for Finding { problem, minions, .. } in findings.iter().take(MOST_LISTED) {
        let on = (!minions.is_empty()).then(|| workspace.say(with_count(minions)));
        let row = problem_row(&workspace.report(problem), on.map(|on| Fact::new("on", None, on)));
        let Problem { code, place, .. } = problem;
        let id = RowKind::Problem.id((code, place, &row.note));
        outline.add_over_minions(workspace, Row { id, ..row }, minions);
    }
}

fn add_line(
    outline: &mut Outline,
    workspace: &Workspace,
    place: Place,
    label: &'static str,
    why: &'static str,
) {
    let Some(location) = workspace.locate(place) else { return };
    let row = Row::told(label, location, vec![Fact::new(label, Some(location), why)]);
    outline.add(Row { id: RowKind::Problem.id((label, place)), place, ..row });
}
