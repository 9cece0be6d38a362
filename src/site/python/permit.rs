//! What the user has let Python do, and where the configuration says that modules are.

use std::path::{Path, PathBuf};
use std::time::Duration;

use super::Python;
use super::process::default_interpreter;
use crate::salt::Plugin;
use crate::site::decisions::Reason;
use crate::site::discovery::Discovery;
use crate::site::shape::{misshapen, one_or_many};
use crate::source::{Problem, Result, limits};
use crate::value::{Value, glob};

/// What the worker's guard refuses unless it is allowed.
const EFFECTS: [&str; 3] = ["writes", "subprocesses", "connections"];

/// Nothing in it may come from the tree, bar the time limit.
pub struct Permit {
    /// Nothing if none was found.
    pub interpreter: Option<PathBuf>,
    /// Each effect that is allowed, with a glob of the functions that may have it.
    allowed: Vec<(String, String)>,
    pub time_limit: Duration,
}

impl Permit {
    pub fn allowed(&self, function: &str) -> Vec<&str> {
        self.allowed
            .iter()
            .filter(|(_, functions)| glob::matches(functions, function))
            .map(|(effect, _)| &**effect)
            .collect()
    }
}

/// Also makes the folders of modules in the master's and the minions' `options` absolute.
pub fn set_up(found: &mut Discovery, options: [&Value; 2], cachedir: Option<&Path>) -> Result<Python> {
    for options in options.into_iter().filter_map(Value::as_map) {
        for name in Plugin::ALL.map(Plugin::option).into_iter().chain(["extension_modules"]) {
            let Some(written) = options.get_str(name).filter(Value::is_true) else { continue };
            let mut locate = |folder: &Value| match found.reader.path_in(folder, &found.base_of(folder)) {
                Ok(path) => Value::from(&*path.to_string_lossy()).at(folder.site),
                // What is out of bounds is not read, and could not run without trust in any case.
                Err(_) => folder.clone(),
            };
            let located = if written.as_list().is_some() {
                Value::list(one_or_many(&written).iter().map(locate))
            } else {
                locate(&written)
            };
            options.insert(name, located.at(written.site));
        }
    }
    if let Some((master, synced)) = options[0].as_map().zip(cachedir.map(|cache| cache.join("extmods")))
        && master.get_str("extension_modules").is_none()
        && let Some(config) = &found.config
        && found.reader.admit(&synced, config.authority).is_ok()
    {
        master.insert("extension_modules", &*synced.to_string_lossy());
    }
    Ok(Python { permit: permit(found)?, ..Python::default() })
}

fn permit(found: &mut Discovery) -> Result<Option<Permit>> {
    let seconds = found.settings.get("python_timeout").unwrap_or(limits::PYTHON_SECONDS.into());
    let time_limit =
        seconds.as_float().filter(|seconds| (0.01..=86_400.0).contains(seconds)).map(Duration::from_secs_f64);
    let time_limit =
        time_limit.ok_or_else(|| misshapen(&seconds, "`python_timeout`", "seconds, from 0.01 to 86400"))?;
    let Some(consent) = &found.consent else { return Ok(None) };
    let allowed = consent.allow.iter().map(|rule| allowance(rule)).collect::<Result<_>>()?;
    let (interpreter, reason) = match &consent.python {
        Some(named) if named.components().count() > 1 => (Some(found.cwd.join(named)), Reason::Because("you chose it")),
        Some(name) => (Some(name.clone()), Reason::Because("you chose it")),
        None => (default_interpreter(&found.reader.checkout), Reason::Because("Salt's own, or else python3")),
    };
    interpreter.iter().for_each(|path| found.decisions.add_path("python", path, reason));
    Ok(Some(Permit { interpreter, allowed, time_limit }))
}

/// `EFFECT`, or `EFFECT:FUNCTIONS`.
fn allowance(rule: &str) -> Result<(String, String)> {
    let (effect, functions) = rule.split_once(':').unwrap_or((rule, "*"));
    if EFFECTS.contains(&effect) {
        return Ok((effect.into(), functions.into()));
    }
    let problem = Problem::error("bad-setting", format!("--allow does not know `{effect}`"));
    Err(problem.with_help(format!("it takes {}, each alone or as in `writes:ext_pillar.ca`", EFFECTS.join(", "))))
}
