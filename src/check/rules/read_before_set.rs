//! `read-before-set`: Jinja asks for a grain, a user or a file that a state of the same run makes.

use std::sync::Arc;

use super::used_before_made::is_stock_account;
use crate::base::{Code, Place, Problem, Severity};
use crate::check::rule::{DependsOn, Example, Hook, Rule};
use crate::salt::lowstate::effects::grains::GrainSetting;
use crate::salt::lowstate::effects::{Action, Subject};
use crate::salt::lowstate::{Chunk, Lowstate};
use crate::salt::{Gap, GapKind, Render};
use crate::value::merge::traverse_path;
use crate::value::{Extent, Input, Marks, Read};
use crate::workspace::{Compiled, Workspace};

pub const RULE: Rule = Rule {
    code: Code::ReadBeforeSet,
    severity: Severity::Warning,
    depends_on: DependsOn::Text,
    summary: "Jinja asks for a grain, a user or a file that a state of the same run makes",
    explanation: "\
        Every SLS file is rendered before any state runs, whatever the requisites say, so the \
        first run gets the old answer. Read it later: with a slot, with `onlyif`, or in the \
        template of a state that runs after the other. A file that reads a grain and further \
        down sets it, to do something only once, is left alone.",
    example: Some(Example {
        wrong: "\
--- salt/web.sls
tier:
  grains.present:
    - value: gold
/etc/tier:
  file.managed:
    - contents: {{ salt['grains.get']('tier', 'unset') }}",
        right: "\
--- salt/web.sls
tier:
  grains.present:
    - value: gold
/etc/tier:
  file.managed:
    - contents: __slot__:salt:grains.get(tier)",
    }),
    hooks: &[Hook::Compile(check_grains), Hook::Compile(check_calls)],
};

/// The functions that ask about the thing which their first argument names.
const QUESTIONS: [(Subject, &str); 4] = [
    (Subject::User, "user.info user.primary_group file.user_to_uid |get_uid"),
    (Subject::Group, "group.info file.group_to_gid"),
    (Subject::Package, "pkg.version"),
    (Subject::Path, "file.read file.get_hash file.file_exists file.directory_exists file.readdir"),
];

fn check_grains(workspace: &Workspace, compiled: &Compiled, problems: &mut Vec<Problem>) {
    let (Some(highstate), Some(lowstate)) = (&compiled.highstate, &compiled.lowstate) else {
        return;
    };
    for at in &workspace.engine.overlaps(lowstate).grain_changes {
        let setter = lowstate.chunk(at.chunk);
        let Some(setting) = GrainSetting::of(setter.declaration, setter.call()) else { continue };
        let Some(name) = setting.name.as_str() else { continue };
        let grains = &compiled.minion.grains;
        let may_be_set = setting.value.is_unknown() && traverse_path(grains, name, ":").is_some();
        if may_be_set || setting.new_value(grains).is_none() {
            continue;
        }
        let of_states = highstate.files.iter().map(|file| &file.render);
        for render in of_states.chain(templates_before(compiled, lowstate, at.turn)) {
            let reads = render.record.reads.iter().filter(|read| is_of_grain(read, name));
            for read in reads.filter(|read| !is_own_marker(workspace, read.pos, render, setter)) {
                let thing = format!("the grain `{}`", setting.name.name_for_message());
                problems.push(*too_early(read.pos, &thing, setter));
            }
        }
    }
}

/// The templates of the states that run before a turn.
fn templates_before<'a>(
    compiled: &'a Compiled,
    lowstate: &Lowstate,
    turn: usize,
) -> impl Iterator<Item = &'a Arc<Render>> {
    let mut is_earlier = vec![false; lowstate.len()];
    lowstate.chunks().take(turn).for_each(|chunk| is_earlier[chunk.key.index()] = true);
    let files = compiled.files.iter().flat_map(|files| files.all());
    files.filter(move |file| is_earlier[file.chunk.index()]).filter_map(|file| file.render.as_ref())
}

/// The log has a path only as far as its first missing key.
fn is_of_grain(read: &Read, name: &str) -> bool {
    let steps = name.split(':');
    read.input == Input::Grains
        && !read.incidental
        && !read.path.is_empty()
        && (read.extent == Extent::Absent || read.path.len() == steps.clone().count())
        && read.path.iter().zip(steps).all(|(key, step)| key.as_str() == Some(step))
}

/// Whether the file that makes a thing asks for it first, or on the very lines of that state, and
/// so means the answer from before the run.
fn is_own_marker(workspace: &Workspace, asked: Place, render: &Arc<Render>, maker: Chunk) -> bool {
    let is_below = || {
        let layout = workspace.layout(asked.file());
        let last = layout.at(maker.place()).with_descendants().last();
        last.is_none_or(|last| asked.line() > last.place().line())
    };
    Arc::ptr_eq(render, &maker.file().render)
        && (asked.file() != maker.place().file() || !is_below())
}

fn check_calls(workspace: &Workspace, compiled: &Compiled, problems: &mut Vec<Problem>) {
    let (Some(highstate), Some(lowstate)) = (&compiled.highstate, &compiled.lowstate) else {
        return;
    };
    for render in highstate.files.iter().map(|file| &file.render) {
        for gap in &render.record.gaps {
            let GapKind::Call { function, args } = &gap.kind else { continue };
            let is_asked =
                |(_, functions): &&(_, &str)| functions.split(' ').any(|it| it == function);
            let (Some((subject, _)), Some(name)) =
                (QUESTIONS.iter().find(is_asked), args.positional.first())
            else {
                continue;
            };
            if function.ends_with(".info") && !needs_a_field(workspace, gap.place) {
                continue;
            }
            let makes_it = |chunk: &Chunk| {
                chunk.effects().iter().any(|effect| {
                    (effect.action, effect.subject) == (Action::Makes, *subject)
                        && !effect.is_implied
                        && effect.name == *name
                })
            };
            let Some(maker) = lowstate.chunks().find(makes_it) else { continue };
            // A template that tests the answer expects the thing to be absent at times.
            let is_guess =
                |it: &Gap| matches!(it.kind, GapKind::Guess) && it.unknown == gap.unknown;
            let is_tested =
                function.ends_with("_exists") || render.record.gaps.iter().any(is_guess);
            let is_above = is_own_marker(workspace, gap.place, render, maker);
            let is_own = Arc::ptr_eq(render, &maker.file().render);
            let is_of_itself = is_above && gap.place.line() >= maker.place().line();
            // Salt's manual tests for a key so, to renew it together with its certificate.
            let is_idiom = is_tested && maker.module() == "x509"
                || *subject == Subject::Package && seeks_other_version(workspace, gap.place);
            if name.as_str().is_some_and(is_stock_account)
                || is_of_itself
                || is_idiom
                || is_tested && (is_above || !is_own)
            {
                continue;
            }
            let thing = format!("`{}`", name.name_for_message());
            problems.push(*too_early(gap.place, &thing, maker).resting_on(name.marks));
        }
    }
}

/// Whether a line tests that a package's version is not the wanted one, as before an upgrade. It
/// means the version from before the run.
fn seeks_other_version(workspace: &Workspace, call: Place) -> bool {
    let layout = workspace.layout(call.file());
    [" != ", "not "].iter().any(|negation| layout.source_line(call).contains(negation))
}

/// Whether a line takes a field of a call's answer, with no default. An account that is not there
/// gives an empty mapping, and a template that keeps all of that may well allow for it.
fn needs_a_field(workspace: &Workspace, call: Place) -> bool {
    let layout = workspace.layout(call.file());
    let line = layout.source_line(call);
    (line.contains(").") || line.contains(")["))
        && !line.contains(").get(")
        && !line.contains("default")
}

fn too_early(asked: Place, thing: &str, maker: Chunk) -> Box<Problem> {
    let id = maker.id().name_for_message();
    let message =
        format!("Jinja asks for {thing} before `{id}` has run, so the first run lacks it");
    let marks = maker.declaration.module.value.marks | maker.file().doubt;
    let problem = RULE.problem(message).at(asked).resting_on(marks & Marks::SOFT);
    problem.with_note(maker.place(), "it is made here")
}
