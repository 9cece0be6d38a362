//! Which minions a target on the command line means.

use std::sync::Arc;

use rayon::prelude::*;
use smol_str::SmolStr;

use super::Workspace;
use crate::salt::target::{Subject, Target, Verdict};
use crate::salt::{Minion, Side};
use crate::site::Evidence;
use crate::source::{Problem, Result, suggest};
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

    /// The one name that it consists of, if it is no pattern.
    pub fn literal(&self) -> Option<&str> {
        (self.matcher == "glob" && !glob::is_pattern(&self.expression)).then_some(&*self.expression)
    }

    /// What to type instead, if this glob looks like something other than minions' names.
    fn advice(&self) -> Option<&'static str> {
        match &self.expression {
            _ if self.matcher != "glob" => None,
            text if text.contains(['@', ' ']) => Some("pass -C for a compound target"),
            text if text.contains('/') => {
                Some("name minions here; `saltscope check FILE` takes files, and -S a subnet")
            }
            text if text.contains(',') => Some("pass -L for a list of names"),
            text if text.contains(':') => Some("pass -G for a grain, or -I for a pillar key"),
            _ => None,
        }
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
            "glob" if selection.literal().is_some() && selection.advice().is_none() => {
                return Ok(vec![expression.into()]);
            }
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
        let has_none = self.site.known_minions()?.iter().all(|known| known.evidence == Evidence::Placeholder);
        let advice = selection.advice().map(String::from).or_else(|| Some(target.flaw()?.message));
        let help = match (advice, has_none) {
            (Some(advice), _) => advice,
            (None, true) => {
                "no minions are known: name one, or pass --grains with the output of `salt '*' grains.items`".into()
            }
            (None, false) => "`saltscope minions` lists those that are known".into(),
        };
        Err(Problem::error("no-minion", format!("no minion matches `{expression}`")).with_help(help))
    }

    /// The known minion that a name which no inventory knows may be a slip for.
    pub fn near_minion(&self, selection: &Selection) -> Option<SmolStr> {
        let id = selection.literal().filter(|id| self.site.minion(id).is_ok_and(|minion| minion.assumed))?;
        let known = self.site.minion_ids().ok().filter(|known| known.iter().all(|other| other != id))?;
        suggest::nearest(id, known)
    }
}
