//! What Jinja asks of the world outside its template.

use super::Scope;
use crate::jinja::{Foreign, Probe, Syntax, Template, World};
use crate::salt::engine::Parsed;
use crate::salt::functions;
use crate::source::{Place, Problem, Result};
use crate::value::{Args, Value};
use crate::yaml::Document;
use std::sync::Arc;

impl World for Scope<'_> {
    fn template(&mut self, name: &str, syntax: &Syntax) -> Result<Option<Arc<Template>>> {
        let (roots, env) = (self.roots.clone(), self.env.clone());
        let Some(file) = self.read_file(&roots, &env, name)? else { return Ok(None) };
        let parsed = self.engine.parse(&file, syntax, false);
        self.imported.push(parsed.clone());
        parsed.template.clone().map(Some)
    }

    fn no_template(&mut self, name: &str) -> Box<Problem> {
        let (roots, env) = (self.roots.clone(), self.env.clone());
        let problem = Problem::error("missing-template", format!("there is no template `{name}`")).missing(name);
        if roots.refuses(name) {
            return problem.with_help("Salt takes `..` only at the start of a name, as in `../lib/map.jinja`");
        }
        problem.suggesting(name, self.listing(&roots, &env).files.resembling(name))
    }

    fn data(&mut self, template: &Arc<Template>, load: &dyn Fn() -> Result<Document>) -> Result<Value> {
        let is_it = |parsed: &&Arc<Parsed>| parsed.template.as_ref().is_ok_and(|known| Arc::ptr_eq(known, template));
        let Some(parsed) = self.imported.iter().rev().find(is_it).cloned() else { return Ok(load()?.value) };
        let document = parsed.data.get_or_init(load).as_ref().map_err(Box::clone)?;
        document.warnings.iter().for_each(|warning| self.report(Box::new(warning.clone())));
        Ok(if document.has_aliases { document.value.deep_copy() } else { document.value.view() })
    }

    fn call(&mut self, function: &str, args: Args, site: Place) -> Result<Value> {
        Scope::call(self, function, args, site)
    }

    fn has_function(&mut self, function: &str, site: Place) -> Result<Value> {
        let engine = self.engine;
        Ok(match engine.host.has_function(self, function) {
            Some(known) => known.into(),
            None if functions::built_in(function).is_some() => true.into(),
            None if functions::misspelt(self, function).is_some() => false.into(),
            None => self.ask(site, function, Args::default(), |name| format!("'{name}' in salt")),
        })
    }

    fn foreign(&mut self, object: &Value, operation: Foreign, site: Place) -> Result<Value> {
        self.log.set_site(site);
        let engine = self.engine;
        engine.host.foreign(self, object, operation)
    }

    fn deferred(&mut self) -> Value {
        self.options().clone()
    }

    fn probe(&mut self) -> Option<Arc<Probe>> {
        // A render that is taken from the cache would tell the probe nothing.
        self.never_reuse();
        self.engine.probe.clone()
    }
}
