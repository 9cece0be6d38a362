//! `match-without-space`: `- match:grain` lacks its space.

use crate::base::{Code, Problem, Severity};
use crate::check::rule::{DependsOn, Example, Hook, Rule};
use crate::salt::Side;
use crate::salt::top::Block;
use crate::workspace::Workspace;

pub const RULE: Rule = Rule {
    code: Code::MatchWithoutSpace,
    severity: Severity::Warning,
    depends_on: DependsOn::Text,
    summary: "`- match:grain` lacks its space",
    explanation: "\
        YAML reads it as the name of an SLS, so the target stays a glob on the minion's id and \
        matches nobody. Write `- match: grain`.",
    example: Some(Example {
        wrong: "\
--- salt/top.sls
base:
  'os:Debian':
    - match:grain
    - web",
        right: "\
--- salt/top.sls
base:
  'os:Debian':
    - match: grain
    - web",
    }),
    hooks: &[Hook::Target(check)],
};

fn check(_: &Workspace, _: Side, block: &Block) -> Option<Box<Problem>> {
    let (name, matcher) =
        block.names().find_map(|name| Some((name, name.as_str()?.strip_prefix("match:")?)))?;
    let problem =
        RULE.problem(format!("`{}` is read as the name of an SLS", name.name_for_message()));
    // A no-break space is none to YAML.
    let spaced = format!("match: {}", matcher.trim());
    Some(problem.at(name.pos).with_suggestion(&name.to_text(), &spaced).fix_is_safe(true))
}
