//! One finding for one thing that is not there, however many files want it.

use indexmap::{IndexMap, IndexSet};

use super::Finding;
use super::rules::{dead_trigger, misindented_context};
use crate::base::{Code, Problem, Severity};
use crate::salt::Side;
use crate::workspace::Workspace;

/// Fewer files of a folder, or cases of a habit, than this are clearer one by one.
const FEWEST_FILES: usize = 3;

/// Puts findings under their [cause](Problem::cause), and under a folder that is not there. Each
/// such finding stands where the first of its own was.
pub fn gather(workspace: &Workspace, mut findings: Vec<Finding>) -> Vec<Finding> {
    for Finding { problem, variants, follows, .. } in &mut findings {
        let others = variants.iter_mut().map(|(_, other)| other).chain(follows);
        others.chain([problem]).for_each(|problem| move_to_real_lines(workspace, problem));
    }
    let causes: IndexSet<_> = findings.iter().filter_map(|it| it.problem.cause.clone()).collect();
    // The site may have reported a cause by itself.
    let cause_of = |Finding { problem, .. }: &Finding| {
        causes.get_index_of(problem.cause.as_deref().unwrap_or(problem))
    };
    let findings =
        merge(findings, cause_of, 1, |cause, first| *causes[*cause].clone().at(first.place));

    let folder_of = |finding: &Finding| {
        let folder = absent_folder(workspace, &finding.problem)?;
        let mut others = finding.variants.iter().map(|(_, it)| absent_folder(workspace, it));
        others.all(|other| other.as_ref() == Some(&folder)).then_some(())?;
        Some((folder, finding.problem.severity()))
    };
    merge(findings, folder_of, FEWEST_FILES, |((side, folder), severity), first| {
        *no_folder(*side, folder, *severity).at(first.place)
    })
}

/// Nobody can open a top file that is made up, so its problems go to the lines that it is made from.
fn move_to_real_lines(workspace: &Workspace, problem: &mut Problem) {
    let edits = problem.fix.iter_mut().flat_map(|fix| &mut fix.edits).map(|edit| &mut edit.start);
    let notes = problem.notes.iter_mut().map(|note| &mut note.place);
    for place in edits.chain(notes).chain([&mut problem.place]) {
        *place = workspace.site.real_place(*place).unwrap_or(*place);
    }
}

/// Keeps the first of the findings that one change would mend, such as those about one missing name.
pub fn first_of_each_name(findings: Vec<Finding>) -> Vec<Finding> {
    let name_of = |it: &Finding| shared_name(&it.problem).filter(|_| it.variants.is_empty());
    merge(findings, name_of, 2, |_, first| first.clone())
}

/// Undoes [`first_of_each_name`].
pub fn each_by_itself(findings: Vec<Finding>) -> Vec<Finding> {
    let mut all = vec![];
    for mut first in findings {
        let name = shared_name(&first.problem);
        let is_repeat = |later: &mut Problem| name.is_some() && shared_name(later) == name;
        let repeats = first.follows.extract_if(.., is_repeat);
        let repeats: Vec<_> = repeats.map(|it| Finding::new(it, first.minions.clone())).collect();
        all.push(first);
        all.extend(repeats);
    }
    all
}

/// Equal for problems that one change would mend. A near miss stays by itself, to be fixed.
fn shared_name(problem: &Problem) -> Option<(String, Severity)> {
    let is_shared = matches!(
        problem.code,
        Code::MissingSls
            | Code::MissingTemplate
            | Code::MissingSource
            | Code::MissingPillar
            | Code::EditedManagedFile
            | Code::UsedBeforeMade
    );
    (is_shared && problem.fix.is_none()).then(|| (problem.message.clone(), problem.severity()))
}

/// Makes one note of a harmless slip that is the habit of the tree.
pub fn habits(findings: Vec<Finding>) -> Vec<Finding> {
    let habit_of = |Finding { problem, .. }: &Finding| {
        (misindented_context::is_harmless(problem) || dead_trigger::only_orders(problem))
            .then_some(problem.code)
    };
    let mut findings = merge(findings, habit_of, FEWEST_FILES, |_, first| {
        *Box::new(first.clone()).at_most(Severity::Note)
    });
    findings.sort_by_key(|finding| finding.problem.severity());
    findings
}

/// Makes one finding of each `fewest` or more that have the same key. `head` words it.
fn merge<K: std::hash::Hash + Eq>(
    findings: Vec<Finding>,
    key_of: impl Fn(&Finding) -> Option<K>,
    fewest: usize,
    head: impl Fn(&K, &Problem) -> Problem,
) -> Vec<Finding> {
    let mut groups = IndexMap::<_, Vec<usize>>::new();
    for (index, finding) in findings.iter().enumerate() {
        if let Some(key) = key_of(finding) {
            groups.entry(key).or_default().push(index);
        }
    }
    let mut findings: Vec<_> = findings.into_iter().map(Some).collect();
    for (key, positions) in groups.into_iter().filter(|(_, positions)| positions.len() >= fewest) {
        let members: Vec<_> = positions.iter().filter_map(|at| findings[*at].take()).collect();
        let problem = head(&key, &members[0].problem);
        let minions: IndexSet<_> = members.iter().flat_map(|it| it.minions.clone()).collect();
        let own = members
            .iter()
            .map(|member| &member.problem)
            .filter(|own| (own.place, &own.message) != (problem.place, &problem.message));
        let follows: IndexSet<_> =
            own.chain(members.iter().flat_map(|member| &member.follows)).cloned().collect();
        let (minions, follows) = (Vec::from_iter(minions), Vec::from_iter(follows));
        findings[positions[0]] = Some(Finding { follows, ..Finding::new(problem, minions) });
    }
    findings.into_iter().flatten().collect()
}

fn no_folder(side: Side, folder: &str, severity: Severity) -> Box<Problem> {
    let (kind, option) =
        if side == Side::Master { ("pillar", "--pillar-root") } else { ("state", "--file-root") };
    Problem::new(severity, Code::MissingSls, format!("there is no {kind} folder `{folder}`"))
        .with_help(format!("if it is kept elsewhere, name every root with {option}"))
}

/// The outermost folder of a missing SLS that no root has. A near miss is a mistake of its own.
fn absent_folder(workspace: &Workspace, problem: &Problem) -> Option<(Side, String)> {
    let sls = problem
        .missing
        .as_ref()
        .filter(|_| problem.code == Code::MissingSls && problem.fix.is_none())?;
    let (roots, path) = (workspace.home_of(problem.place.file())?.roots, sls.replace('.', "/"));
    let is_absent = |folder: &&str| {
        roots.names().all(|env| !workspace.engine.listing(roots, env).folders.has(folder))
    };
    let folder = path
        .match_indices('/')
        .map(|(end, _)| &path[..end])
        .filter(|folder| !folder.is_empty())
        .find(is_absent)?;
    Some((roots.side, folder.into()))
}
