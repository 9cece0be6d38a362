//! `dead-trigger`: a state does not react to what it watches, or waits for nothing.

use crate::base::{Code, Place, Problem, Severity, fnmatch};
use crate::check::rule::{DependsOn, Example, Hook, Rule};
use crate::check::state_call::{StateCall, Verdict};
use crate::salt::highstate::RequisiteKind::{
    self, Listen, Onchanges, OnchangesAny, Watch, WatchAny,
};
use crate::salt::lowstate::effects::firing::{Habit, OnWatch};
use crate::salt::lowstate::{Chunk, Edge, Lowstate};
use crate::salt::plugins::Module;
use crate::salt::{Plugin, Side, signatures};
use crate::workspace::{Compiled, Workspace};

pub const RULE: Rule = Rule {
    code: Code::DeadTrigger,
    severity: Severity::Error,
    depends_on: DependsOn::Line,
    summary: "A state does not react to what it watches, or waits for nothing",
    explanation: "\
        Only a few functions react to `watch` and `listen`: `service.running` restarts, and \
        `cmd.wait` and `module.wait` run. `listen` on another fails, as does `watch` on \
        `service.enabled`. Elsewhere `watch` only orders, and what makes a state run after a \
        change is `onchanges`. That in turn restarts no service, and wakes no `cmd.wait`. It is a \
        warning unless the state fails.",
    example: Some(Example {
        wrong: "\
--- salt/web.sls
/etc/aliases:
  file.managed:
    - contents: 'root: ada'
newaliases:
  cmd.wait:
    - onchanges:
      - file: /etc/aliases",
        right: "\
--- salt/web.sls
/etc/aliases:
  file.managed:
    - contents: 'root: ada'
newaliases:
  cmd.run:
    - onchanges:
      - file: /etc/aliases",
    }),
    hooks: &[Hook::StateCall(check_waiting), Hook::Compile(check_edges)],
};

const WAKING: [RequisiteKind; 3] = [Watch, WatchAny, Listen];
const GATING: [RequisiteKind; 2] = [Onchanges, OnchangesAny];
const RUNS_ANYWAY: &str = "runs every time, whatever it watches";

fn has_any(chunk: Chunk, kinds: &[RequisiteKind]) -> bool {
    chunk.requisites().any(|edge| kinds.contains(&edge.kind))
}

fn function_of(chunk: Chunk) -> String {
    let function = chunk.declaration.function.as_ref().map(|it| it.name_for_message());
    format!(
        "{}.{}",
        chunk.declaration.module.value.name_for_message(),
        function.unwrap_or_default()
    )
}

#[track_caller]
fn warning(place: Place, message: String, help: &str) -> Box<Problem> {
    RULE.problem(message).at(place).with_help(help).at_most(Severity::Warning)
}

/// Other files may give the state a `watch_in`, so the last word is each minion's.
fn check_waiting(state: StateCall, verdict: &mut Verdict) {
    let waits = matches!(state.module(), "cmd" | "module" | "event")
        && matches!(state.function(), "wait" | "watch" | "wait_script");
    let mut clauses = state.call.clauses.iter().filter(|clause| !clause.is_reverse);
    if waits && !clauses.any(|clause| WAKING.contains(&clause.kind)) {
        verdict.for_each_chunk(never_woken);
    }
}

fn never_woken(workspace: &Workspace, chunk: Chunk) -> Option<Box<Problem>> {
    if has_any(chunk, &WAKING) {
        return None;
    }
    let message = format!("this `{}` never runs: it needs `watch` or `listen`", function_of(chunk));
    let acting = if chunk.module() == "event" { "send" } else { "run" };
    if let Some(edge) = chunk.requisites().find(|edge| GATING.contains(&edge.kind)) {
        let help = format!("`onchanges` does not wake it: use `{}.{acting}`", chunk.module());
        return Some(warning(chunk.place(), message, &help).with_note(edge.place, "it has this"));
    }
    // A state that this minion does not get, or a branch that it does not take, may wake it.
    let (id, name) = (chunk.id().to_text(), chunk.name().to_text());
    let mut wakers = workspace.tree_text().woken_names().iter();
    let may_be_woken = workspace.tree_text().extends(&id)
        || !workspace
            .layout(chunk.place().file())
            .at(chunk.place())
            .heading()
            .has_fixed_descendants()
        || wakers.any(|(module, pattern)| match module.as_deref() {
            Some("sls") => fnmatch::matches(pattern, chunk.sls()),
            Some(module) if module != chunk.module() && module != "id" => false,
            _ => fnmatch::matches(pattern, &id) || fnmatch::matches(pattern, &name),
        });
    let help = "nothing in the tree names it under `watch_in` or `listen_in`";
    (!may_be_woken).then(|| warning(chunk.place(), message, help))
}

fn check_edges(workspace: &Workspace, compiled: &Compiled, problems: &mut Vec<Problem>) {
    let Some(lowstate) = &compiled.lowstate else { return };
    for edge in lowstate.edges() {
        let problem = match edge.kind {
            Watch | WatchAny | Listen => unheeded(workspace, compiled, lowstate, edge),
            Onchanges | OnchangesAny => no_restart(lowstate, edge),
            _ => continue,
        };
        problems.extend(problem.map(|problem| {
            let dependent = lowstate.chunk(edge.dependent).place();
            *problem.with_note(dependent, "this is the state").resting_on(edge.marks)
        }));
    }
}

fn unheeded(
    workspace: &Workspace,
    compiled: &Compiled,
    lowstate: &Lowstate,
    edge: &Edge,
) -> Option<Box<Problem>> {
    let chunk = lowstate.chunk(edge.dependent);
    let (module, keyword) = (chunk.module(), edge.kind.keyword());
    if matches!((module, chunk.function()), ("service", "running") | ("cmd" | "module", "wait")) {
        return None;
    }
    let release = compiled.minion.release;
    let own = workspace.engine.plugins_called(Side::Minion, Plugin::States, module);
    if own.iter().any(|file| Module(&file.text).may_define("mod_watch"))
        || signatures::state_function(release, module, chunk.function()).is_none()
    {
        return None;
    }
    let has_hook = signatures::has_mod_watch(release, module);
    if has_hook && chunk.on_watch() == OnWatch::Fails || !has_hook && edge.kind == Listen {
        let message = format!("`{}` fails when `{keyword}` sets it off", function_of(chunk));
        let help = match module {
            "service" => "only `service.running` restarts, and it takes `enable: true` too",
            _ => "it cannot react: to run it only after a change, write `onchanges`",
        };
        return Some(RULE.problem(message).at(edge.place).with_help(help));
    }
    let target = lowstate.chunk(edge.target);
    let is_reactive = target.habit() == Habit::Waits || target.on_watch() == OnWatch::Restarts;
    if !has_hook && is_reactive && module == "file" && !has_any(target, &WAKING) {
        let message =
            format!("`{}` cannot react, and `{}` can", function_of(chunk), function_of(target));
        let help = "this is the wrong way round: swap `watch` and `watch_in`";
        return Some(warning(edge.place, message, help));
    }
    // Removing what an installer left needs only the order, which `watch` gives.
    let clears_on_change = module == "file"
        && matches!(chunk.function(), "absent" | "touch")
        && matches!(
            (target.module(), target.function()),
            ("file", "managed" | "recurse") | ("git", _)
        );
    let is_a_deed = chunk.habit() == Habit::Acts && module != "test" || clears_on_change;
    let is_held_back = chunk.host_guard().is_some()
        || chunk.argument("stateful").is_some()
        || chunk.requisites().any(|it| !it.kind.orders() || is_conditional(it.kind));
    let first = chunk.requisites().find(|it| matches!(it.kind, Watch | WatchAny));
    (is_a_deed && !is_held_back && first.is_some_and(|it| it.place == edge.place)).then(|| {
        let message = format!("`{}` {RUNS_ANYWAY}", function_of(chunk));
        warning(edge.place, message, "to run it only after a change, write `onchanges`")
    })
}

/// Whether a problem is about a `watch` that only orders, which some trees write for just that.
pub fn only_orders(problem: &Problem) -> bool {
    problem.code == Code::DeadTrigger && problem.message.ends_with(RUNS_ANYWAY)
}

fn is_conditional(kind: RequisiteKind) -> bool {
    use RequisiteKind::{Onfail, OnfailAll, OnfailAny, Prereq};
    GATING.contains(&kind) || matches!(kind, Prereq | Onfail | OnfailAny | OnfailAll)
}

fn no_restart(lowstate: &Lowstate, edge: &Edge) -> Option<Box<Problem>> {
    let (chunk, target) = (lowstate.chunk(edge.dependent), lowstate.chunk(edge.target));
    if matches!((target.module(), target.function()), ("file", "exists" | "missing")) {
        let message = format!("`{}` never reports changes", function_of(target));
        return Some(warning(edge.place, message, "test for the file with `onlyif` or `unless`"));
    }
    let is_service = chunk.module() == "service" && chunk.function() == "running";
    (is_service && target.module() == "file" && !has_any(chunk, &WAKING)).then(|| {
        let message = "`onchanges` does not restart a service that is running".into();
        warning(edge.place, message, "write `watch` or `listen`")
    })
}
