//! `bad-call`: an execution function is called with arguments that it cannot take.

use super::misindented_context::misindented;
use crate::base::{Code, Problem, Severity};
use crate::check::arguments::{has_word, is_known, place_of, removed};
use crate::check::execution_call::ExecutionCall;
use crate::check::rule::{DependsOn, Example, Hook, Rule};
use crate::check::state_call::{StateCall, Verdict};
use crate::salt::{GapKind, Side, signatures};
use crate::value::{Marks, Value};
use crate::workspace::{Compiled, Stage, Workspace};

pub const RULE: Rule = Rule {
    code: Code::BadCall,
    severity: Severity::Error,
    depends_on: DependsOn::Line,
    summary: "An execution function is called with arguments that it cannot take",
    explanation: "\
        This covers `module.run` and `module.wait`, `fun` in a guard, slots, and what a template \
        asks of a minion. `module.run` has two styles, and one argument without a dot selects the \
        old: there `name` is the function, whose own `name` is spelt `m_name`.",
    example: Some(Example {
        wrong: "\
--- salt/web.sls
stamp:
  module.run:
    - name: file.touch
    - path: /srv/deployed",
        right: "\
--- salt/web.sls
stamp:
  module.run:
    - file.touch:
      - name: /srv/deployed",
    }),
    hooks: &[
        Hook::StateCall(check_state),
        Hook::Compile(check_templates),
        Hook::Hint(name_successor),
    ],
};

/// The parameters that the old style spells with `m_`, since the state has them too.
const PREFIXED: &str = "name names fun state saltenv";

/// What Salt itself reads from a state: for its guards' commands, and for `module.run`.
const READ_BY_SALT: &str = "returner cwd root env prepend_path timeout success_retcodes shell \
    provider aggregate";

fn check_state(state: StateCall, verdict: &mut Verdict) {
    if !state.is("module", &["run", "wait", "watch"]) || state.parameters().is_none() {
        return;
    }
    let is_own = |key: &Value| !signatures::is_keyword(state.release, &key.to_text());
    let own: Vec<_> = state.declaration.arguments(state.call).filter(|it| is_own(it.0)).collect();
    if own.iter().any(|(key, _)| key.is_unknown()) {
        return;
    }
    let (functions, plain): (Vec<_>, Vec<_>) =
        own.into_iter().partition(|(key, _)| key.to_text().contains('.'));
    let has_name = state.call.name.value.to_text().contains('.');
    match (functions.first(), plain.first()) {
        (Some((function, _)), Some((key, _))) if !has_name => {
            verdict.report(mixed_styles(function, key));
        }
        (Some(_), None) => {
            let problems = functions.iter().filter_map(|(key, list)| new_style(state, key, list));
            verdict.report_all(problems.map(|problem| *problem));
        }
        _ => verdict.report_all(old_style(state, &plain).map(|problem| *problem)),
    }
}

fn mixed_styles(function: &Value, key: &Value) -> Box<Problem> {
    let (function, name) = (function.name_for_message(), key.name_for_message());
    RULE.problem(format!("`{name}` is beside `{function}`, so Salt takes the ID for the function"))
        .at(key.pos)
        .with_help(format!("indent it under `{function}`"))
        .resting_on(key.marks)
}

/// `- file.touch: [name: /a]`. A key may end in `:anything`, so that a function is called twice.
fn new_style(state: StateCall, key: &Value, arguments: &Value) -> Option<Box<Problem>> {
    let name = key.as_str()?.split(':').next()?;
    let function = Value { kind: Value::from(name).kind, ..*key };
    let call = state.calling(&function);
    if let Some(problem) = call.unknown_function() {
        return Some(problem);
    }
    if arguments.is_true() && is_known(arguments) && arguments.as_sequence().is_none() {
        let found = arguments.type_phrase();
        let problem = call.refusal(&format!("needs its arguments in a list, not {found}"));
        let problem = problem.at(place_of(key, arguments)).resting_on(arguments.all_own_marks());
        return Some(problem.with_help("start each with `- `"));
    }
    let items = arguments.inspect_items();
    if !is_known(arguments) || !items.iter().all(is_known) {
        return None;
    }
    let positional = items.iter().filter(|item| item.as_map().is_none()).count();
    let named: Vec<_> = items.iter().flat_map(Value::pairs).map(|(key, _)| key).collect();
    let problem =
        call.bad_arguments(positional, &named).or_else(|| fills_default(call, positional))?;
    Some(problem.resting_on(arguments.all_own_marks()))
}

/// Where Salt passes every default by name, a value without a name collides with it.
fn fills_default(call: ExecutionCall, positional: usize) -> Option<Box<Problem>> {
    let signature = call.signature().filter(|_| call.release.repeats_defaults_in_calls())?;
    let required = signature.required().count();
    let first_optional = signature.parameters().nth(required)?;
    let is_certain = !signature.differs_by_platform() && !signature.takes_any_positional();
    (positional > required && is_certain).then(|| {
        call.refusal(&format!("gets `{first_optional}` twice, as `module.run` adds its default"))
            .at(call.function.pos)
            .with_help(format!("name the argument: `- {first_optional}: …`"))
    })
}

/// `- name: file.touch` and `- m_name: /a`.
fn old_style(state: StateCall, arguments: &[(&Value, &Value)]) -> Option<Box<Problem>> {
    let call = state.calling(&state.call.name.value);
    if let Some(problem) = call.unknown_function() {
        return Some(problem);
    }
    let signature = call.signature()?;
    let spelt = |name: &str| match has_word(PREFIXED, name) {
        true => format!("m_{name}"),
        false => name.to_string(),
    };
    let is_given = |name: &String| arguments.iter().any(|(key, _)| key.to_text() == *name);
    let marks: Marks = arguments.iter().map(|(key, _)| key.marks).collect();
    if let Some(lacking) = signature.required().map(spelt).find(|name| !is_given(name)) {
        let problem = call.refusal(&format!("needs the argument `{lacking}`"));
        return Some(problem.at(call.function.pos).resting_on(marks));
    }
    let known: Vec<_> = signature.parameters().chain(signature.collectors()).map(spelt).collect();
    let is_dropped = |key: &Value| {
        !known.iter().any(|name| key.to_text() == *name) && !has_word(READ_BY_SALT, &key.to_text())
    };
    // A key that is empty by its indentation loses nothing, and `misindented-context` names it.
    let emptied = misindented(state);
    let is_emptied = |key: &Value| emptied.iter().any(|keys| keys[0] == *key);
    let (key, _) = arguments.iter().find(|(key, _)| is_dropped(key) && !is_emptied(key))?;
    let problem = call.refusal(&format!("never gets the argument `{}`", key.name_for_message()));
    let problem = match signature.takes_any_named() {
        true => problem.with_help("in this style, put what is no parameter under `kwargs`"),
        false => problem,
    };
    let problem = problem.suggesting(&key.to_text(), known).written_at(key.pos);
    Some(problem.at(key.pos).at_most(Severity::Warning).resting_on(key.marks))
}

/// The calls that saltscope leaves to the minion.
fn check_templates(workspace: &Workspace, compiled: &Compiled, problems: &mut Vec<Problem>) {
    for (stage, outcome) in compiled.outcomes() {
        let side = if stage == Stage::Pillar { Side::Master } else { Side::Minion };
        let release = compiled.minion.release_on(side);
        for gap in outcome.all_gaps() {
            let GapKind::Call { function: name, args } = &gap.kind else { continue };
            let function = Value::from(name.clone()).at(gap.place);
            let call = ExecutionCall { workspace, release, function: &function };
            if args.named.iter().any(|(key, _)| key.is_secret) {
                continue;
            }
            let named: Vec<_> = args.named.iter().map(|(key, _)| key.clone().into()).collect();
            let problem = match removed::execution_function(name) {
                Some(_) => call.unknown_function(),
                None => call.bad_arguments(args.positional.len(), &named),
            };
            problems.extend(problem.map(|problem| *problem));
        }
    }
}

fn name_successor(_: &Workspace, _: &Compiled, problem: &mut Problem) {
    if problem.code == Code::UnknownFunction
        && let Some(function) = problem.missing.clone()
        && let Some(successor) = removed::execution_function(&function)
    {
        *problem = *successor.explain(Box::new(problem.clone()), &function, problem.place);
    }
}
