//! Answers what the engine cannot know from the tree: with stubs, Python, external pillar, the
//! master's mine, and gpg.

use std::path::{Path, PathBuf};

use super::absent::Absences;
use super::ext_pillar::{Externals, Traverse};
use super::gpg::Gpg;
use super::input::reader;
use super::master_cache::Mine;
use super::python::Python;
use super::stubs::Stubs;
use crate::base::{Problem, Result};
use crate::jinja::Foreign;
use crate::salt::{Engine, External, Host, Options, Plugin, RenderContext, Renderer, Side, Sought};
use crate::value::{Args, Entries, Value};
use crate::vfs::Changes;

pub struct SiteHost {
    pub stubs: Stubs,
    pub python: Python,
    pub externals: Externals,
    pub mine: Option<Mine>,
    /// Only with `--decrypt`.
    pub gpg: Option<Gpg>,
    /// `None` if the site is whole.
    pub absences: Option<Absences>,
    /// The setting `paths`.
    pub mapped: Vec<(PathBuf, PathBuf)>,
    pub reaction_folders: Vec<PathBuf>,
}

impl SiteHost {
    /// A render that asks stubs which name minions cannot be shared.
    fn stubs_for(&self, ctx: &mut RenderContext, function: &str) -> &Stubs {
        if self.stubs.depends_on_minion(function) {
            ctx.only_for_this_minion();
        }
        &self.stubs
    }
}

impl Host for SiteHost {
    fn call(&self, ctx: &mut RenderContext, function: &str, args: &Args) -> Result<Option<Value>> {
        if let Some(answer) = self.stubs_for(ctx, function).answer(&ctx.minion.id, function, args) {
            return Ok(Some(answer));
        }
        match &self.mine {
            Some(mine) if function == "mine.get" => mine.get(ctx, args.clone()),
            _ => self.python.call(ctx, function, args),
        }
    }

    fn has_function(&self, ctx: &mut RenderContext, function: &str) -> Option<bool> {
        let is_stubbed = self.stubs_for(ctx, function).has(&ctx.minion.id, function);
        if is_stubbed || function == "mine.get" && self.mine.is_some() {
            return Some(true);
        }
        self.python.has_function(ctx, function)
    }

    fn foreign(
        &self,
        ctx: &mut RenderContext,
        object: &Value,
        operation: Foreign,
    ) -> Result<Value> {
        match operation {
            Foreign::Call(args) if object.as_object::<Traverse>().is_some() => Traverse::call(args),
            _ => self.python.foreign(ctx, object, operation),
        }
    }

    fn render(
        &self,
        ctx: &mut RenderContext,
        renderer: &str,
        arguments: &str,
        input: &Value,
        variables: &Entries,
    ) -> Result<Option<Value>> {
        self.python.render(ctx, renderer, arguments, input, variables)
    }

    fn ext_pillar(
        &self,
        renderer: &mut Renderer,
        name: &Value,
        settings: &Value,
    ) -> Result<Option<External>> {
        self.externals.answer(renderer, name, settings, &self.stubs, &self.python)
    }

    fn master_tops(&self, ctx: &mut RenderContext, module: &str) -> Result<Option<Value>> {
        if let Some(answer) =
            self.stubs.answer(&ctx.minion.id, &format!("master_tops.{module}"), &Args::default())
        {
            return Ok(Some(answer));
        }
        let is_own = ctx.engine.plugins(Side::Master, Plugin::Tops).contains_key(module);
        if is_own || self.python.is_trusted() {
            self.python.master_tops(ctx, module)
        } else {
            Ok(None)
        }
    }

    fn runs_code(&self) -> bool {
        self.python.is_trusted()
    }

    fn has_effects(&self) -> bool {
        self.python.has_effects()
    }

    fn is_changed(&self, options: &Options, changes: &Changes) -> bool {
        Python::is_changed(options, changes)
    }

    fn is_clone(&self) -> bool {
        self.absences.is_some()
    }

    fn reaction_folders(&self) -> &[PathBuf] {
        &self.reaction_folders
    }

    fn lacks_pillar_root(&self) -> bool {
        self.absences.as_ref().and_then(Absences::of_pillar_root).is_some()
    }

    fn absence(&self, engine: &Engine, sought: Sought, problem: &Problem) -> Option<Box<Problem>> {
        self.absences.as_ref()?.cause(engine, sought, problem)
    }

    fn local_path(&self, path: &str) -> PathBuf {
        let located = reader::locate(&self.mapped, path, Path::new("/"));
        self.absences.as_ref().and_then(|clone| clone.by_its_end(path, &located)).unwrap_or(located)
    }

    fn decrypt(&self, cipher: &str, ciphertext: &str) -> Result<Option<Vec<u8>>> {
        self.gpg.as_ref().filter(|_| cipher == "gpg").map(|gpg| gpg.decrypt(ciphertext)).transpose()
    }
}
