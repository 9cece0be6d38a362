//! `misplaced-call`: a template calls a function where it cannot give the answer that is wanted.

use crate::base::{Code, Place, Problem, Severity};
use crate::check::arguments::has_word;
use crate::check::rule::{DependsOn, Example, Hook, Rule};
use crate::salt::{GapKind, MinionKind, Render, Side, SlsKind};
use crate::workspace::{Compiled, Workspace};

pub const RULE: Rule = Rule {
    code: Code::MisplacedCall,
    severity: Severity::Warning,
    depends_on: DependsOn::Text,
    summary: "A template calls a function where it cannot give the answer that is wanted",
    explanation: "\
        Pillar and orchestrations are rendered on the master. There `mine.get` and `publish.*` \
        find nothing, and `network.ip_addrs` or `pkg.version` in pillar describes the master. \
        States are rendered on the minion, which has no runners unless it is the master's own.",
    example: Some(Example {
        wrong: "\
--- pillar/web.sls
peers: {{ salt['mine.get']('*', 'network.ip_addrs') | json }}",
        right: "\
--- pillar/web.sls
peers: {{ salt['saltutil.runner']('mine.get', tgt='*', fun='network.ip_addrs') | json }}",
    }),
    hooks: &[Hook::Compile(check)],
};

/// Functions that describe the host that they run on.
const OF_THE_HOST: &str = "network.ip_addrs network.ip_addrs6 network.ipaddrs network.ipaddrs6 \
    network.interfaces network.interface network.interface_ip network.hw_addr network.hwaddr \
    network.get_hostname network.get_fqdn network.default_route network.subnets network.in_subnet \
    pkg.version pkg.list_pkgs service.status service.available service.enabled disk.usage \
    mount.active status.meminfo status.cpuinfo";

/// A minion with one of these in its id or its roles may be the master's own.
const OF_A_MASTER: [&str; 5] = ["master", "salt", "manager", "admin", "syndic"];

/// Where a template is rendered.
#[derive(Clone, Copy)]
enum Home {
    Pillar,
    Master,
    Minion,
}

fn check(workspace: &Workspace, compiled: &Compiled, problems: &mut Vec<Problem>) {
    for render in compiled.renders() {
        for (function, place) in calls(render).filter(|(function, _)| has_a_home(function)) {
            let home = home_of(workspace, compiled, render);
            let found = home.and_then(|home| misplaced(compiled, home, function));
            let Some((predicate, help)) = found else { continue };
            let client = workspace.engine.options.text(Side::Minion, "file_client");
            if client.is_none_or(|client| client != "local") {
                let problem = RULE.problem(format!("`{function}` {predicate}"));
                problems.push(*problem.at(place).with_help(help));
            }
        }
    }
}

/// Whether it matters where the function is called.
fn has_a_home(function: &str) -> bool {
    ["mine.", "publish.", "saltutil."].iter().any(|module| function.starts_with(module))
        || has_word(OF_THE_HOST, function)
}

/// `None` for a file that is checked by itself, of which it is not known who renders it.
fn home_of(workspace: &Workspace, compiled: &Compiled, render: &Render) -> Option<Home> {
    let side = workspace.home_of(render.file).map(|home| home.roots.side);
    match workspace.engine.kind_of(render.file) {
        Some(SlsKind::Pillar) if side == Some(Side::Master) => Some(Home::Pillar),
        Some(SlsKind::Orchestration | SlsKind::Reaction) => {
            compiled.minion.is_master.then_some(Home::Master)
        }
        Some(SlsKind::State) | None if side == Some(Side::Minion) && !compiled.minion.is_master => {
            Some(Home::Minion)
        }
        _ => None,
    }
}

/// Those that are unanswered, and those that a stub or the master's cache answered.
fn calls(render: &Render) -> impl Iterator<Item = (&str, Place)> {
    let unanswered = render.record.gaps.iter().filter_map(|gap| match &gap.kind {
        GapKind::Call { function, .. } => Some((function.as_str(), gap.place)),
        _ => None,
    });
    unanswered.chain(render.record.hosted.iter().map(|(function, place)| (&**function, *place)))
}

/// What the function does there, and the help.
fn misplaced(
    compiled: &Compiled,
    home: Home,
    function: &str,
) -> Option<(&'static str, &'static str)> {
    Some(match (home, function) {
        (Home::Pillar | Home::Master, "mine.get") => (
            "finds nothing here, as this file is rendered on the master",
            "call `salt['saltutil.runner']('mine.get', tgt=…, fun=…)`",
        ),
        (Home::Pillar | Home::Master, "publish.publish" | "publish.full_data") => (
            "reaches no minion from here, as this file is rendered on the master",
            "put the data in the mine, and read it with the runner `mine.get`",
        ),
        (Home::Pillar, _) if has_word(OF_THE_HOST, function) => (
            "describes the master here, since that is where pillar is rendered",
            "read a grain, or move the call into a state",
        ),
        (Home::Minion, "saltutil.runner" | "saltutil.wheel") if is_plain_minion(compiled) => (
            "works only on the master's host, and this file is rendered on the minion",
            "call `mine.get` itself, or move the call into pillar",
        ),
        _ => return None,
    })
}

fn is_plain_minion(compiled: &Compiled) -> bool {
    let minion = &compiled.minion;
    let grains = ["role", "roles"].into_iter().filter_map(|key| minion.grains.get(key));
    let mut names = grains.map(|roles| roles.repr()).chain([minion.id.to_string()]);
    !compiled.is_made_up()
        && minion.exploration.is_none()
        && minion.kind != MinionKind::Placeholder
        && !names.any(|name| OF_A_MASTER.iter().any(|word| name.to_lowercase().contains(word)))
}
