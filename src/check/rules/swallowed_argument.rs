//! `swallowed-argument`: a misspelt argument is accepted and ignored.

use super::misindented_context::misindented;
use super::unknown_argument::refuses_others;
use super::words;
use crate::base::{Code, Problem, Severity, did_you_mean};
use crate::check::arguments::{has_word, removed};
use crate::check::rule::{DependsOn, Example, Hook, Rule};
use crate::check::source_urls;
use crate::check::state_call::{StateCall, Verdict};
use crate::check::state_functions::state_keywords;
use crate::salt::highstate::RequisiteKind;
use crate::salt::plugins::Parameters;
use crate::salt::signatures;
use crate::value::Value;

pub const RULE: Rule = Rule {
    code: Code::SwallowedArgument,
    severity: Severity::Warning,
    depends_on: DependsOn::Line,
    summary: "A misspelt argument is accepted and ignored",
    explanation: "\
        `file.managed`, `pkg.installed`, `service.running`, `cmd.run` and many others accept any \
        argument, so `reqiure` orders nothing and `content` leaves an empty file. Only near \
        misses, other tools' names and what Salt has removed are reported, and never a name that \
        the state's template uses. So is `user` on a `cmd` state: the command runs as root unless \
        it has `runas`.",
    example: Some(Example {
        wrong: "\
--- salt/web.sls
nginx:
  pkg.installed: []
  service.running:
    - reqiure:
      - pkg: nginx",
        right: "\
--- salt/web.sls
nginx:
  pkg.installed: []
  service.running:
    - require:
      - pkg: nginx",
    }),
    hooks: &[Hook::StateCall(check)],
};

/// Modules that pass any argument on, so that only a misspelt requisite can be told.
const FREE_FORM: [&str; 7] =
    ["module", "test", "stateconf", "event", "iptables", "nftables", "salt"];

/// Real arguments that functions take through `**kwargs`, and that are near a parameter's name.
const UNLISTED: [(&str, &str); 3] =
    [("pkg", "download_only"), ("service", "unmask"), ("x509", "test")];

/// For a module, or for any: what people write, and the argument that they mean.
const SYNONYMS: [(&str, &str, &str); 21] = [
    ("", "depends depends_on", "require"),
    ("", "notify notifies", "watch_in"),
    ("", "subscribe subscribes", "watch"),
    ("", "only_if", "onlyif"),
    ("", "not_if", "unless"),
    ("", "retries", "retry"),
    ("archive", "url src", "source"),
    ("archive", "owner", "user"),
    ("archive", "checksum hash", "source_hash"),
    ("cmd", "command cmd", "name"),
    ("cmd", "chdir dir directory workdir working_dir", "cwd"),
    ("cmd", "environment", "env"),
    ("cron", "weekday", "dayweek"),
    ("file", "path dest", "name"),
    ("file", "src", "source"),
    ("file", "chmod perms permissions", "mode"),
    ("file", "mkdirs parents", "makedirs"),
    ("file", "checksum", "source_hash"),
    ("file", "validate", "check_cmd"),
    ("pkg", "packages pkg", "pkgs"),
    ("user", "group", "gid"),
];

/// The argument that a name stands for: in another tool, or with its words in another order.
pub fn synonym_of<'a>(
    state: StateCall,
    parameters: &Parameters<'a>,
    name: &str,
) -> Option<&'a str> {
    let is_for_it = |module: &str| module.is_empty() || module == state.module();
    let mut rows = SYNONYMS.iter();
    let listed = rows.find(|(module, written, _)| is_for_it(module) && has_word(written, name));
    let swapped = name.split_once('_').map(|(first, second)| format!("{second}_{first}"));
    let meant = listed.map(|(.., meant)| *meant).or(swapped.as_deref())?;
    let mut known = parameters.names.iter().copied().chain(state_keywords(state.release));
    known.find(|known| *known == meant).filter(|meant| state.argument(meant).is_none())
}

fn check(state: StateCall, verdict: &mut Verdict) {
    let Some(parameters) = state.parameters() else { return };
    if !parameters.takes_any || refuses_others(state) {
        return;
    }
    for key in state.extra_arguments(parameters) {
        if let Some(problem) = swallowed(state, parameters, key)
            && !misindented(state).iter().any(|keys| keys[1..].contains(key))
        {
            verdict.report(problem.at(key.pos).written_at(key.pos).resting_on(key.marks));
        }
    }
}

fn swallowed(state: StateCall, parameters: &Parameters, key: &Value) -> Option<Box<Problem>> {
    let (name, module) = (key.as_str()?, state.module());
    let problem = RULE.problem(format!(
        "`{}` ignores the argument `{}`",
        state.name_for_message(),
        key.name_for_message()
    ));
    if module == "cmd"
        && name == "user"
        && state.argument("runas").is_none()
        && !state.function().contains("call")
    {
        let problem = problem
            .with_suggestion(name, "runas")
            .with_help("the command runs as root: did you mean `runas`?");
        return state.argument(name).filter(|user| user.as_str() != Some("root")).map(|_| problem);
    }
    if let Some(successor) = removed::argument(&state.name_for_message(), name) {
        // An empty value asks for nothing, so nothing is lost with it.
        let is_empty = state.argument(name).is_some_and(|value| value.as_str() == Some(""));
        let worst = if is_empty { Severity::Note } else { RULE.severity };
        return Some(successor.explain(problem, name, key.pos).at_most(worst));
    }
    // What a module of the tree reads from its `**kwargs` cannot be told.
    if !FREE_FORM.contains(&module)
        && signatures::has_state_module(state.release, module)
        && let Some(meant) = synonym_of(state, parameters, name)
    {
        return (template_uses(state, name) == Some(false))
            .then(|| problem.with_suggestion(name, meant));
    }
    // Salt refuses it, which `bad-argument` says.
    if name == "enabled" && state.is("service", &["running", "dead"]) {
        return None;
    }
    let on_watch = signatures::state_function(state.release, module, "mod_watch");
    if on_watch.is_some_and(|hook| hook.has(name)) || UNLISTED.contains(&(module, name)) {
        return None;
    }
    let hooked =
        on_watch.into_iter().flat_map(|hook| hook.parameters()).map(|name| -> &str { name });
    let known = parameters.names.iter().copied().chain(state_keywords(state.release)).chain(hooked);
    let signature = signatures::state_function(state.release, module, state.function());
    let is_plausible = |word: &&str| {
        // `match` and `batch` are no slips for `watch`, nor is `user` for `use`.
        let starts_alike =
            word.bytes().next() == name.bytes().next().map(|first| first.to_ascii_lowercase());
        starts_alike
            && *word != "use"
            && (!FREE_FORM.contains(&module) || RequisiteKind::parse(word).is_some())
            && !signature.is_some_and(|signature| signature.is_platform_specific(word))
    };
    let known: Vec<_> = known.filter(is_plausible).collect();
    let near = *did_you_mean::nearest(name, &known)?;
    let is_requisite =
        RequisiteKind::parse(near).is_some() && did_you_mean::is_plain_slip(name, near, &known);
    let is_used = template_uses(state, name);
    if is_used.unwrap_or(!is_requisite) {
        return None;
    }
    let problem = problem.with_suggestion(name, near);
    // The state works today, and a real argument such as `clean` could make it do harm.
    let is_safe = is_requisite && is_used.is_some() && !state.has_suggested_argument(&problem);
    Some(problem.fix_is_safe(is_safe))
}

/// Whether an extra argument is a variable of the state's template. `None` if that cannot be told.
fn template_uses(state: StateCall, variable: &str) -> Option<bool> {
    let Some(source) = state.argument("template").and(state.argument("source")) else {
        return Some(false);
    };
    let file = source_urls::urls(source)?.iter().find_map(|url| source_urls::find(state, url))?;
    let file = state.workspace.engine.sources.read(file).ok()??;
    if words(&file.text).any(|word| word == variable) {
        return Some(true);
    }
    (!words(&file.text).any(|word| word == "include" || word == "extends")).then_some(false)
}
