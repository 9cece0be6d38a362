//! Which problems of an exploring compile are wrong for whoever gets to their line.
//!
//! All pillar and grains are in doubt there, so what is made of them is already a note. What marks
//! cannot show is text that a branch left out or put in, and what a real minion brings along: other
//! SLS files, and the variables of an includer. That is judged here.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::round::Subject;
use crate::base::{Code, Doubt, FileId, Place, Problem, Severity};
use crate::check::catalogue::rule;
use crate::check::engine_rules::hints::is_of_python_2;
use crate::check::rule::DependsOn;
use crate::check::tag_layout::Written;
use crate::jinja::{Branch, BranchKind, Outline, Template};
use crate::salt::{Role, Side};
use crate::workspace::{Compiled, Workspace};

/// With one of these, a file may look for another before it names it.
const LOOKS_FOR_FILES: [&str; 5] = ["exists", "cp.list_", "cp.stat_", "file.find", "file.readdir"];
/// With one of these, a branch may be meant for another release or for an extension.
const LOOKS_FOR_FEATURES: [&str; 4] = ["saltversion", " in salt", "sys.list_", "salt_version."];

pub struct Judge<'a> {
    workspace: &'a Workspace,
    compiled: &'a Compiled,
    subject: &'a Subject,
    /// The render ran every arm, and the macros that nothing calls.
    is_sweep: bool,
    templates: FxHashMap<FileId, &'a Arc<Template>>,
}

impl<'a> Judge<'a> {
    pub fn new(
        workspace: &'a Workspace,
        compiled: &'a Compiled,
        subject: &'a Subject,
        is_sweep: bool,
    ) -> Self {
        let explored = compiled.renders().filter_map(|render| render.record.explored.as_ref());
        let templates = explored.flat_map(|explored| &explored.templates);
        let templates = templates.filter_map(|(file, parsed)| Some((*file, parsed.as_ref()?)));
        Self { workspace, compiled, subject, is_sweep, templates: templates.collect() }
    }

    pub fn vouch_for(&self, mut problem: Problem) -> Option<Problem> {
        if problem.cause.is_some() {
            // What follows from absent pillar depends on the minion, and here there is none.
            let is_of_data = matches!(
                problem.code,
                Code::MissingPillar | Code::MissingKey | Code::JinjaError | Code::YamlSyntax
            );
            return (!is_of_data).then_some(problem);
        }
        if problem.code == Code::UndefinedVariable && self.nothing_can_set(&problem) {
            problem.value_doubt -= Doubt::OF_DATA;
        }
        (problem.severity() != Severity::Note && self.is_certain(&problem)).then_some(problem)
    }

    fn is_certain(&self, problem: &Problem) -> bool {
        let (place, is_slip) = (problem.place, self.workspace.is_slip(problem));
        match problem.code {
            Code::JinjaSyntax | Code::ColonInDictGet | Code::SetLostAfterLoop => true,
            Code::UnknownFilter | Code::UnknownFunction => {
                is_slip || !self.is_under(place, &LOOKS_FOR_FEATURES)
            }
            Code::MissingTemplate => {
                is_slip || !self.subject.is_lone_template() && self.needs_file(place)
            }
            Code::UndefinedVariable if problem.missing.is_some() => {
                (is_slip && !self.may_be_handed_down(problem) || self.nothing_can_set(problem))
                    && (is_slip || !self.may_be_on_purpose(place))
            }
            Code::MissingKey if problem.missing.as_deref().is_some_and(is_of_python_2) => {
                !self.is_under(place, &["pythonversion"])
            }
            Code::MissingKey => {
                self.workspace.is_unwritten_key(problem)
                    && (is_slip || !self.may_be_on_purpose(place))
            }
            Code::MissingPillar => is_slip && self.workspace.is_unwritten_key(problem),
            Code::JinjaError | Code::UndefinedVariable => {
                !self.subject.is_lone_template() && !self.is_sweep && !self.may_be_on_purpose(place)
            }
            _ if !self.is_of_yaml(place) => self.is_certain_of_text(problem),
            // What a macro prints that nothing calls may not be meant as states at all.
            _ if self.is_sweep && self.is_in_macro(place) => is_slip,
            _ => self.is_certain_of_yaml(problem, is_slip),
        }
    }

    /// For a problem with what a managed template prints, which is one text only without branches.
    fn is_certain_of_text(&self, problem: &Problem) -> bool {
        let has_one_text = self.outline(problem.place).is_none_or(|it| it.branches.is_empty());
        match depends_on(problem) {
            DependsOn::Text => true,
            DependsOn::Line => has_one_text && !self.subject.is_lone_template(),
            DependsOn::Data => false,
        }
    }

    fn is_certain_of_yaml(&self, problem: &Problem, is_slip: bool) -> bool {
        let (place, layout) = (problem.place, self.workspace.layout(problem.place.file()));
        let line = layout.at(place);
        let is_whole_state = || line.heading().has_fixed_descendants();
        match problem.code {
            Code::BadRenderer | Code::LossyScalar | Code::BadMode => true,
            Code::UnknownStateModule
            | Code::UnknownStateFunction
            | Code::NeedsExtension
            | Code::UnknownArgument
            | Code::SwallowedArgument => {
                is_slip || self.keeps_its_place(line) && !self.is_under(place, &LOOKS_FOR_FEATURES)
            }
            Code::MissingSls | Code::MissingSource => {
                // No minion fails over a name under a target that none matches.
                let may_be_optional = self.subject.request.role == Role::Top
                    && line.ancestors().next().and_then(Written::key) != Some("*");
                is_slip || !may_be_optional && line.has_one_shape() && self.needs_file(place)
            }
            Code::YamlSyntax | Code::JsonSyntax => {
                self.is_surely_misplaced(line) && !self.is_complaint(place)
            }
            Code::MalformedState | Code::MalformedTop | Code::MalformedPillar => {
                line.has_one_shape()
                    && !self.is_complaint(place)
                    && self.keeps_its_place(line)
                    && self.has_sure_value(line)
                    && self.meets_its_notes(problem)
                    && !self.may_have_rival(line)
            }
            Code::MissingArgument => is_whole_state() && !self.may_be_extended(line),
            Code::RelativePath => {
                line.has_one_shape() && is_whole_state() && !self.may_be_extended(line)
            }
            Code::ConflictingArguments => is_whole_state(),
            Code::DuplicateKey => self.is_surely_repeated(problem, line),
            Code::ConflictingId => line.has_one_shape() && self.meets_its_notes(problem),
            Code::RequisiteCycle => {
                line.has_one_shape() && self.meets_its_notes(problem) && !names_own_argument(line)
            }
            Code::UnknownRequisite => self.workspace.is_undeclared(self.compiled, problem),
            _ => match depends_on(problem) {
                DependsOn::Text => true,
                DependsOn::Line if is_slip => true,
                DependsOn::Line => {
                    is_whole_state()
                        && self.meets_its_notes(problem)
                        && !self.may_be_extended(line)
                        && !self.is_under(place, &LOOKS_FOR_FEATURES)
                }
                DependsOn::Data => false,
            },
        }
    }

    fn outline(&self, place: Place) -> Option<&'a Outline> {
        Some(self.templates.get(&place.file())?.outline())
    }

    /// The branches around a place, the innermost first.
    fn branches_at(&self, place: Place) -> impl Iterator<Item = &'a Branch> {
        self.outline(place).into_iter().flat_map(move |outline| outline.branches_at(place))
    }

    /// Whether a place is in a file that the YAML of an SLS or top file is made from.
    fn is_of_yaml(&self, place: Place) -> bool {
        let mut renders = self.compiled.renders().filter(|render| render.role != Role::Managed);
        renders.any(|it| it.file == place.file() || it.record.files.contains(&place.file()))
    }

    fn is_in_macro(&self, place: Place) -> bool {
        self.branches_at(place).any(|branch| branch.kind == BranchKind::Macro)
    }

    /// Whether a place is in a branch of a file that has one of these words. A condition often
    /// tests a variable that was set further up.
    fn is_under(&self, place: Place, words: &[&str]) -> bool {
        let layout = self.workspace.layout(place.file());
        self.branches_at(place).next().is_some()
            && words.iter().any(|word| layout.text().contains(word))
    }

    /// Whether the file that a line names must exist for whoever gets there.
    fn needs_file(&self, place: Place) -> bool {
        // A macro has arms for all its callers, and each brings only the files for its own.
        let is_for_some_callers = self.is_in_macro(place)
            && self.branches_at(place).any(|branch| branch.kind != BranchKind::Macro)
            && !self.workspace.layout(place.file()).at(place).is_literal();
        !is_for_some_callers && !self.is_under(place, &LOOKS_FOR_FILES)
    }

    /// Whether each render that has `place` has `other` too.
    fn brings_along(&self, place: Place, other: Place) -> bool {
        let is_own = |branch: &Branch| other.file() == place.file() && branch.contains(place);
        self.branches_at(other).next().is_none_or(is_own)
    }

    /// Whether a line stands under the same lines in every render that has it.
    fn keeps_its_place(&self, line: Written) -> bool {
        line.ancestors().all(|above| self.brings_along(line.place(), above.place()))
    }

    /// Whether no choice of arms leaves a key empty that has lines under it.
    fn has_sure_value(&self, line: Written) -> bool {
        let is_sure = |it: Written| !it.is_paste() && self.brings_along(line.place(), it.place());
        !line.value().is_empty()
            || line.has_fixed_descendants()
            || line.with_descendants().skip(1).any(is_sure)
    }

    /// Whether a line names a function, and a branch may have given its state another.
    fn may_have_rival(&self, line: Written) -> bool {
        let is_call = |line: Written| line.ancestors().count() == 1 && !line.is_item();
        let mut calls = line.heading().with_descendants().filter(|other| is_call(*other));
        is_call(line) && calls.any(|other| !self.brings_along(line.place(), other.place()))
    }

    /// A YAML parser stumbles over a line because of the one before it, or of those above both.
    fn is_surely_misplaced(&self, line: Written) -> bool {
        let Some(before) = line.sure_predecessor() else {
            return line.is_first() && line.has_one_shape();
        };
        let lacks_colon = before.key().is_none() && !before.is_item();
        lacks_colon && !line.is_paste() || line.has_one_shape() && self.keeps_its_place(line)
    }

    /// Whether the other places that a problem names are there whenever its own is, or the other
    /// way round.
    fn meets_its_notes(&self, problem: &Problem) -> bool {
        let places = || problem.notes.iter().map(|note| note.place).chain([problem.place]);
        let mut files = self.compiled.highstate.iter().flat_map(|high| high.files.iter());
        let is_one_file = places().all(|place| place.file() == problem.place.file());
        let brings_all = |place: Place| places().all(|other| self.brings_along(place, other));
        places().any(brings_all)
            && (is_one_file || files.all(|file| self.branches_at(file.mention).next().is_none()))
    }

    fn is_surely_repeated(&self, problem: &Problem, line: Written) -> bool {
        let layout = self.workspace.layout(problem.place.file());
        let Some(first) = problem.notes.first().map(|note| note.place) else {
            // It is one line, in a loop that has had two turns.
            let branch = self.branches_at(problem.place).next();
            return line.is_literal()
                && self.keeps_its_place(line)
                && branch.is_some_and(|branch| branch.kind == BranchKind::Loop)
                && !self.is_under(problem.place, &["break", "continue"]);
        };
        let has_same_parent = |other: Written| {
            let parent = |line: Written| line.ancestors().next().map(Written::place);
            other.has_one_shape() && parent(other) == parent(line)
        };
        first.file() == problem.place.file()
            && line.has_one_shape()
            && has_same_parent(layout.at(first))
            && self.keeps_its_place(line)
            && !self.is_in_macro(first)
            && self.meets_its_notes(problem)
    }

    /// Whether another file may add arguments to the state around a line.
    fn may_be_extended(&self, line: Written) -> bool {
        line.heading().key().is_some_and(|id| self.workspace.tree_text().extends(id))
    }

    /// Whether a template that includes or imports the problem's file may set the variable.
    fn may_be_handed_down(&self, problem: &Problem) -> bool {
        let Some(name) = &problem.missing else { return false };
        let (text, file) = (self.workspace.tree_text(), problem.place.file());
        let is_main = file == self.subject.request.found.file;
        let is_state_file = is_main && self.subject.request.role != Role::Managed;
        let is_set = text.defines(name)
            || self.templates.iter().any(|(other, it)| *other != file && it.outline().sets(name));
        is_set
            && (!is_state_file
                || self.subject.request.roots.side == Side::Master
                || text.loads(file))
    }

    /// A state file starts with no variables but Salt's, and a template with those of its state.
    fn nothing_can_set(&self, problem: &Problem) -> bool {
        let (Some(name), Some(outline)) = (&problem.missing, self.outline(problem.place)) else {
            return false;
        };
        let is_main = problem.place.file() == self.subject.request.found.file;
        let has_known_start = match self.subject.request.role {
            Role::Managed => is_main && self.subject.has_all_variables && name != "accumulator",
            _ => is_main || problem.place.file().path().extension() == Some("sls".as_ref()),
        };
        // Whoever brings along the variable that a condition asks for may bring others too.
        let layout = self.workspace.layout(problem.place.file());
        let is_on_request = self.subject.request.role == Role::Managed
            && self
                .branches_at(problem.place)
                .any(|it| layout.tag_at(it.header).contains("defined"));
        has_known_start
            && !is_on_request
            && !outline.tests(name)
            // A `set` that some branch could have run before this line leaves its doubt behind.
            && (!outline.sets(name) || problem.value_doubt.is_empty() && !self.is_in_macro(problem.place))
            && !self.may_be_handed_down(problem)
    }

    /// An arm that holds nothing but words, which are no YAML, is a way to say "not supported".
    /// A line that starts with a key from elsewhere in its file has only lost its colon.
    fn is_complaint(&self, place: Place) -> bool {
        let layout = self.workspace.layout(place.file());
        let is_key = |word: &str| layout.lines().any(|other| other.key() == Some(word));
        let is_words = |line: Written| {
            let first = layout.source_line(line.place()).split_whitespace().next();
            line.key().is_none() && !line.is_item() && !first.is_some_and(is_key)
        };
        let is_complaint = |arm: &Branch| layout.lines_between(arm.start, arm.end).all(is_words);
        self.branches_at(place).next().is_some_and(is_complaint)
    }

    /// So is an arm that holds nothing but failing expressions.
    fn may_be_on_purpose(&self, place: Place) -> bool {
        let layout = self.workspace.layout(place.file());
        let line = layout.source_line(place);
        let is_silent = |branch: &Branch| {
            branch.kind != BranchKind::Loop
                && layout.lines_between(branch.start, branch.end).all(Written::is_paste)
        };
        let is_for_effect = ["{{", "do ", "set _"].iter().any(|start| line.contains(start));
        line.contains("exception")
            || is_for_effect && self.branches_at(place).next().is_some_and(is_silent)
    }
}

/// A requisite that names no state is matched against arguments, such as `filename`. With the SLS
/// that has the state, it would not be.
fn names_own_argument(requisite: Written) -> bool {
    let is_namesake = |line: Written| {
        line.ancestors().count() == 2
            && line.key() != Some("name")
            && line.value() == requisite.value()
    };
    requisite.heading().with_descendants().any(is_namesake)
}

fn depends_on(problem: &Problem) -> DependsOn {
    rule(problem.code).map_or(DependsOn::Data, |rule| rule.depends_on)
}
