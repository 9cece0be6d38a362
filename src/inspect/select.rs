//! Which minions a target on the command line means.

use std::sync::Arc;

use rayon::prelude::*;
use smol_str::SmolStr;

use super::Workspace;
use crate::salt::target::{Subject, Target, Verdict};
use crate::salt::{Minion, Side};
use crate::source::{Problem, Result};
use crate::value::{Map, Value, glob};

#[derive(Clone, Debug)]
pub struct Selection {
    pub expression: String,
    /// One of Salt's matchers, such as `glob` or `compound`.
    pub matcher: &'static str,
}

impl Selection {
    pub fn glob(expression: &str) -> Self {
        Self { expression: expression.into(), matcher: "glob" }
    }

    pub fn is_everyone(&self) -> bool {
        self.matcher == "glob" && self.expression == "*"
    }
}

impl Workspace {
    /// For a question about one minion. A glob is no name, so it must match just one.
    pub fn one_minion(&self, name: &str) -> Result<Arc<Minion>> {
        match &self.select(&Selection::glob(name))?[..] {
            [first, second, rest @ ..] => {
                let problem = Problem::error("usage", format!("`{name}` matches {} minions", rest.len() + 2));
                Err(problem.with_help(format!("name one, such as `{first}` or `{second}`")))
            }
            one => self.site.minion(one.first().map_or(name, SmolStr::as_str)),
        }
    }

    /// At least one minion. A literal name counts even if no inventory knows it.
    pub fn select(&self, selection: &Selection) -> Result<Vec<SmolStr>> {
        let Selection { expression, matcher } = selection;
        match *matcher {
            "glob" if !glob::is_pattern(expression) => return Ok(vec![expression.into()]),
            "list" => return Ok(expression.split(',').map(str::trim).map(SmolStr::from).collect()),
            _ => {}
        }
        let nodegroups = self.site.options.get(Side::Master, "nodegroups").unwrap_or_default();
        let target = Target::parse(expression, matcher, &nodegroups);
        let needs_grains = !matches!(*matcher, "glob" | "pcre");
        let needs_pillar = matches!(*matcher, "pillar" | "nodegroup")
            || ["I@", "J@", "N@"].iter().any(|kind| expression.contains(kind));
        let nothing = Value::from(Map::default());
        let is_selected = |id: &SmolStr| -> Result<bool> {
            let minion = needs_grains.then(|| self.site.minion(id)).transpose()?;
            let pillar = minion.as_ref().filter(|_| needs_pillar).map(|minion| self.engine.pillar(minion).data);
            let (grains, assumed) =
                minion.as_ref().map_or((&nothing, false), |minion| (&minion.grains, minion.assumed));
            let subject = Subject { id, grains, pillar: pillar.as_ref().unwrap_or(&nothing), assumed };
            Ok(matches!(target.matches(&subject), Verdict::Yes))
        };
        let known = self.site.minion_ids()?;
        let verdicts: Vec<bool> = if needs_grains {
            known.par_iter().map(is_selected).collect::<Result<_>>()?
        } else {
            known.iter().map(is_selected).collect::<Result<_>>()?
        };
        let chosen: Vec<_> =
            known.iter().zip(verdicts).filter(|(_, selected)| *selected).map(|(id, _)| id.clone()).collect();
        if !chosen.is_empty() {
            return Ok(chosen);
        }
        let help = match (target.flaw(), known.is_empty()) {
            (Some(flaw), _) => flaw.message,
            (None, true) => {
                "no minions are known: name one, or pass --grains with the output of `salt '*' grains.items`".into()
            }
            (None, false) => format!("`saltscope minions` lists the {} that are known", known.len()),
        };
        Err(Problem::error("no-minion", format!("no minion matches `{expression}`")).with_help(help))
    }
}
