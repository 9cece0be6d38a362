//! `check --against git:REV`: tells the findings that a revision lacks from those that it has too.
//!
//! Line numbers play no part. A finding is known by its file, its state, the text of its line and
//! its message, and is still the same when some of those change. Each old finding answers for one
//! new one, so a second copy of a mistake is new.

use std::collections::VecDeque;
use std::hash::{BuildHasher, Hash};

use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};
use smol_str::SmolStr;

use super::{CheckReport, Coverage, DedupKey, Finding, Subjects, shared_cause, suppress};
use crate::base::{Code, FileId, Problem, Result, Severity};
use crate::value::merge;
use crate::vfs::Repository;
use crate::workspace::{CompileRequest, Stage, Workspace, fleet};

/// The findings of a revision.
#[derive(Default)]
pub struct OldFindings {
    /// `None` if the site cannot be opened there.
    then: Option<Workspace>,
    findings: Vec<Old>,
    minions: FxHashSet<SmolStr>,
    /// The minions that do not compile.
    refused: FxHashSet<SmolStr>,
    /// What the reader should know of the revision, in whole sentences.
    pub remarks: Vec<String>,
}

struct Old {
    traits: Traits,
    severity: Severity,
    minions: FxHashSet<SmolStr>,
}

struct Traits {
    code: Code,
    file: FileId,
    /// The nearest line above that is not indented: in an SLS, the state's ID.
    heading: String,
    line: String,
    message: String,
    missing: Option<String>,
}

/// The ways in which two findings can be the same, the surest first.
#[derive(Clone, Copy)]
enum Likeness {
    Same,
    LineEdited,
    /// Another minion is the first to have it, or the message names a file that has moved.
    Reworded,
    StateMoved,
    /// These two count only if the old state is no longer in its file.
    StateRenamed,
    FolderRenamed,
}

/// The headings of each file that has been asked about, with their line numbers.
struct Headings<'a>(&'a Workspace, FxHashMap<FileId, Vec<(u32, String)>>);

impl Workspace {
    /// Checks the same subjects as they were at a git revision.
    pub(crate) fn findings_at(&self, revision: &str, subjects: &Subjects) -> Result<OldFindings> {
        let nothing = |why: &str| {
            let remarks = vec![format!("Every finding is new, since {why}.")];
            Ok(OldFindings { remarks, ..OldFindings::default() })
        };
        let is_unborn = |repository: std::sync::Arc<Repository>| repository.commit("HEAD").is_err();
        if revision == "HEAD" && Repository::around(self.checkout()).is_some_and(is_unborn) {
            return nothing("there is no commit yet");
        }
        // The commit that adds a tree, or mends its settings, must be able to pass.
        let checked = self.at_revision(revision).and_then(|(then, remarks)| {
            let old = OldFindings::of(&then, subjects)?;
            Ok(OldFindings { remarks, then: Some(then), ..old })
        });
        match checked {
            Err(problem) if problem.code != Code::GitError => {
                nothing(&format!("the site cannot be opened at `{revision}` ({})", problem.code))
            }
            checked => checked,
        }
    }
}

impl OldFindings {
    fn of(then: &Workspace, subjects: &Subjects) -> Result<Self> {
        let CheckReport { mut findings, mut coverage, .. } = then.check(subjects, &|_, _| {})?;
        if matches!(subjects, Subjects::Files(_)) {
            // The files may have had other names.
            let known: FxHashSet<_> =
                findings.iter().map(|old| DedupKey::of(&old.problem)).collect();
            let all;
            CheckReport { findings: all, coverage, .. } =
                then.check(&Subjects::Everyone, &|_, _| {})?;
            findings
                .extend(all.into_iter().filter(|old| !known.contains(&DedupKey::of(&old.problem))));
        }
        then.require_fetched()?;
        let (mut headings, mut old) = (Headings(then, FxHashMap::default()), vec![]);
        for Finding { problem, minions, follows, .. } in &findings {
            old.extend([problem].into_iter().chain(follows).map(|problem| Old {
                traits: headings.traits(problem),
                severity: problem.severity(),
                minions: minions.iter().cloned().collect(),
            }));
        }
        let minions = then.minion_ids()?.into_iter().collect();
        let refused = coverage.refused_minions.into_iter().map(|(id, _)| id).collect();
        Ok(Self { findings: old, minions, refused, ..Self::default() })
    }

    /// The minions that compile at the revision, and do not now.
    pub(crate) fn newly_refused(&self, now: &Coverage) -> Vec<SmolStr> {
        let refused = now.refused_minions.iter().map(|(id, _)| id);
        let did_compile = |id: &&SmolStr| self.minions.contains(*id) && !self.refused.contains(*id);
        refused.filter(did_compile).cloned().collect()
    }

    /// Reports each pillar key that stops one of `minions`, and that it had at the revision. Without
    /// that history, the key might be in pillar that the clone lacks, and is only a note.
    pub(crate) fn add_lost_keys(
        &self,
        now: &Workspace,
        minions: &[SmolStr],
        findings: &mut Vec<Finding>,
    ) -> Result<()> {
        let Some(then) = &self.then else { return Ok(()) };
        let lost_by = |id: &&SmolStr| {
            let compiled = now.compile_id(id, &CompileRequest::default())?;
            let before = then.compile_id(id, &CompileRequest::until(Stage::Pillar))?.pillar.data;
            let had = |key: &String| merge::traverse(&before, &key.as_str().into(), ":").is_some();
            let is_lost = |problem: &&Problem| {
                problem.code == Code::MissingPillar
                    && problem.severity_if_certain == Severity::Error
                    && problem.missing.as_ref().is_some_and(had)
                    && !compiled.pillar.outcome.failed
                    && !suppress::is_silenced(now, problem)
            };
            let lost: Vec<_> = compiled.problems().filter(is_lost).cloned().collect();
            now.trace_secrets_for(&compiled, lost.iter());
            Ok(lost)
        };
        let mut by_key = IndexMap::<_, Finding>::new();
        fleet::for_each(minions, lost_by, |id, lost| -> Result<()> {
            for problem in lost {
                let (reach_doubt, value_doubt, cause) = Default::default();
                let problem = Problem { reach_doubt, value_doubt, cause, ..problem };
                let entry = by_key.entry(problem.missing.clone());
                let finding = entry.or_insert_with(|| Finding::new(problem, vec![]));
                if finding.minions.last() != Some(id) {
                    finding.minions.push((*id).clone());
                }
            }
            Ok(())
        })?;
        for finding in findings.iter().filter(|it| it.problem.severity() != Severity::Note) {
            by_key.shift_remove(&finding.problem.missing);
        }
        findings.retain(|finding| !by_key.contains_key(&finding.problem.missing));
        findings.splice(..0, by_key.into_values());
        Ok(())
    }

    /// Takes out the findings that the revision has too, and returns their number. One that has
    /// become worse stays, and so does one that has spread, with the minions that it has spread to.
    /// An old note also stays if new problems follow from it, and then lists only those. Otherwise
    /// the note on absent pillar would hide every key that a change removes.
    pub(crate) fn remove_from(&self, now: &Workspace, findings: &mut Vec<Finding>) -> usize {
        // A further use of a name that was missing already is new.
        *findings = shared_cause::each_by_itself(std::mem::take(findings));
        let count = findings.len();
        let problems = findings.iter().map(|finding| &finding.problem);
        let mut twins =
            self.twins_of(now, problems.chain(findings.iter().flat_map(following_from_note)));
        let mut twins_of_following = twins.split_off(count).into_iter();
        let mut twins = twins.into_iter();
        findings.retain_mut(|finding| {
            let following = following_from_note(finding).iter().zip(&mut twins_of_following);
            let added: Vec<_> =
                following.filter(|(_, twin)| twin.is_none()).map(|(it, _)| it.clone()).collect();
            let is_as_bad = |old: &&Old| old.severity <= finding.problem.severity();
            let Some(old) = twins.next().flatten().filter(is_as_bad) else { return true };
            if !added.is_empty() {
                finding.follows = added;
                return true;
            }
            // A minion that has only just joined the site is no change to the tree.
            finding.minions.retain(|id| self.minions.contains(id) && !old.minions.contains(id));
            !finding.minions.is_empty()
        });
        let left_out = count - findings.len();
        *findings = shared_cause::first_of_each_name(std::mem::take(findings));
        left_out
    }

    /// For each problem, the old finding that answers for it.
    fn twins_of<'a>(
        &self,
        now: &Workspace,
        problems: impl Iterator<Item = &'a Problem>,
    ) -> Vec<Option<&Old>> {
        use Likeness::*;
        let mut headings = Headings(now, FxHashMap::default());
        let new: Vec<_> = problems.map(|problem| headings.traits(problem)).collect();
        let (mut twins, mut left): (Vec<Option<&Old>>, Vec<_>) =
            (vec![None; new.len()], self.findings.iter().collect());
        for likeness in [Same, LineEdited, Reworded, StateMoved, StateRenamed, FolderRenamed] {
            let mut waiting = FxHashMap::<_, VecDeque<&Old>>::default();
            for old in std::mem::take(&mut left) {
                if matches!(likeness, StateRenamed | FolderRenamed) && headings.has(&old.traits) {
                    continue;
                }
                waiting.entry(old.traits.key(likeness)).or_default().push_back(old);
            }
            for (twin, traits) in twins.iter_mut().zip(&new).filter(|(twin, _)| twin.is_none()) {
                *twin = waiting.get_mut(&traits.key(likeness)).and_then(VecDeque::pop_front);
            }
            left.extend(waiting.into_values().flatten());
        }
        twins
    }
}

/// The problems that follow from a finding, if it is a note.
fn following_from_note(finding: &Finding) -> &[Problem] {
    if finding.problem.severity() == Severity::Note { &finding.follows } else { &[] }
}

impl Traits {
    fn key(&self, likeness: Likeness) -> (Code, u64) {
        fn hash(parts: impl Hash) -> u64 {
            FxBuildHasher.hash_one(parts)
        }
        let Self { code, file, heading, line, message, missing } = self;
        let rest = match likeness {
            Likeness::Same => hash((file, heading, line, message)),
            Likeness::LineEdited => hash((file, heading, message)),
            // Without a line, the message is all there is.
            Likeness::Reworded | Likeness::FolderRenamed if line.is_empty() => hash(message),
            Likeness::Reworded => hash((file, heading, line, missing)),
            Likeness::StateMoved => hash((heading, line, message)),
            Likeness::StateRenamed => hash(message),
            Likeness::FolderRenamed => hash((heading, line)),
        };
        (*code, rest)
    }
}

impl Headings<'_> {
    fn of(&mut self, file: FileId) -> &[(u32, String)] {
        self.1.entry(file).or_insert_with(|| {
            let Ok(Some(source)) = self.0.engine.sources.read(file) else { return vec![] };
            let is_heading = |line: &str| {
                !line.is_empty()
                    && ![" ", "\t", "#", "{%", "{#"].iter().any(|start| line.starts_with(start))
            };
            let lines = (1..).zip(source.text.lines()).filter(|(_, line)| is_heading(line));
            lines.map(|(number, line)| (number, key_of(&bare(line)))).collect()
        })
    }

    fn has(&mut self, traits: &Traits) -> bool {
        self.of(traits.file).iter().any(|(_, heading)| *heading == traits.heading)
    }

    fn traits(&mut self, problem: &Problem) -> Traits {
        let (file, number) = (problem.place.file(), problem.place.line());
        let source = self.0.engine.sources.read(file).ok().flatten();
        let headings = self.of(file);
        let above = &headings[..headings.partition_point(|(line, _)| *line <= number)];
        Traits {
            code: problem.code,
            file,
            heading: above.last().map(|(_, heading)| heading.clone()).unwrap_or_default(),
            line: source.and_then(|source| source.line(number).map(bare)).unwrap_or_default(),
            message: problem.message.clone(),
            missing: problem.missing.clone(),
        }
    }
}

/// The key of a line of YAML, since a state is the same whether or not its function follows it.
fn key_of(line: &str) -> String {
    line.split(": ").next().unwrap_or(line).trim_end_matches(':').into()
}

/// A line without its indentation and its comment.
fn bare(line: &str) -> String {
    line.split(" #").next().unwrap_or(line).trim_start_matches('\u{feff}').trim().into()
}
