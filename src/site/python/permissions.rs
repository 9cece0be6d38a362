//! What the user has let Python do.

use std::path::PathBuf;
use std::time::Duration;

use super::process::default_interpreter;
use crate::base::{Code, Problem, Result, fnmatch, limits};
use crate::site::config::provenance::Reason;
use crate::site::config::value_shapes::misshapen;
use crate::site::discover::Discovery;

/// What the worker's guard refuses unless it is allowed.
const EFFECTS: [&str; 3] = ["writes", "subprocesses", "connections"];

/// Nothing in it may come from the tree, bar the time limit.
pub struct Permissions {
    /// Nothing if none was found.
    pub interpreter: Option<PathBuf>,
    /// Each effect that is allowed, with a glob of the functions that may have it.
    allowed: Vec<(String, String)>,
    pub time_limit: Duration,
}

impl Permissions {
    pub fn allows_any(&self) -> bool {
        !self.allowed.is_empty()
    }

    pub fn allowed(&self, function: &str) -> Vec<String> {
        self.allowed
            .iter()
            .filter(|(_, functions)| fnmatch::matches(functions, function))
            .map(|(effect, _)| effect.clone())
            .collect()
    }
}

/// Nothing without trust.
pub fn permissions(found: &mut Discovery) -> Result<Option<Permissions>> {
    let seconds = found.settings.get("python_timeout").unwrap_or(limits::PYTHON_SECONDS.into());
    let time_limit = seconds
        .as_float()
        .filter(|seconds| (0.01..=86_400.0).contains(seconds))
        .map(Duration::from_secs_f64);
    let time_limit = time_limit
        .ok_or_else(|| misshapen(&seconds, "`python_timeout`", "seconds, from 0.01 to 86400"))?;
    let Some(consent) = &found.consent else { return Ok(None) };
    let allowed = consent.allow.iter().map(|rule| allowance(rule)).collect::<Result<_>>()?;
    let (interpreter, reason) = match &consent.python {
        Some(named) if named.components().count() > 1 => {
            (Some(found.cwd.join(named)), Reason::Because("you chose it"))
        }
        Some(name) => (Some(name.clone()), Reason::Because("you chose it")),
        None => (
            default_interpreter(&found.reader.checkout),
            Reason::Because("Salt's own, or else python3"),
        ),
    };
    if let Some(path) = &interpreter {
        found.decisions.add_path("python", path, reason);
    }
    Ok(Some(Permissions { interpreter, allowed, time_limit }))
}

/// `EFFECT`, or `EFFECT:FUNCTIONS`.
fn allowance(rule: &str) -> Result<(String, String)> {
    let (effect, functions) = rule.split_once(':').unwrap_or((rule, "*"));
    if EFFECTS.contains(&effect) {
        return Ok((effect.into(), functions.into()));
    }
    let problem = Problem::error(Code::BadSetting, format!("--allow does not know `{effect}`"));
    Err(problem.with_help(format!(
        "it takes {}, each alone or as in `writes:ext_pillar.ca`",
        EFFECTS.join(", ")
    )))
}
