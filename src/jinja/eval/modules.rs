//! Templates within templates: `import`, `include`, `extends` and blocks, found as Salt's loader finds them.

use std::path::Path;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use smol_str::SmolStr;

use super::Evaluator;
use super::expressions::{about, as_text};
use super::objects::{Native, native};
use super::scope::{FrameId, Handle, Variable};
use crate::jinja::ast::{Block, Expr, Imported, Name};
use crate::jinja::parse::unknown_filter;
use crate::jinja::{Runtime, Template, filters};
use crate::source::{Place, Problem, Result, normalize, suggest};
use crate::value::{Args, Kind, Marks, SecretNames, StrKey, Value, exception};
use crate::yaml;

#[derive(Default)]
pub struct Loader {
    /// By the name as it was written, which is how Jinja caches them.
    templates: FxHashMap<SmolStr, Arc<Template>>,
    /// Without context, a template runs only once in a render.
    modules: FxHashMap<SmolStr, Value>,
    /// The `tplfile` and `tpldir` that the latest load has put among the globals.
    latest: Option<(SmolStr, SmolStr)>,
}

/// What the name in an `import`, `include` or `extends` leads to.
enum Found {
    Template(SmolStr, Arc<Template>),
    Unknown(Value),
    Nothing(Missing),
}

/// It is no problem yet: formulas probe for many optional files, and a did-you-mean would list the whole tree.
struct Missing {
    /// Where the first of the names would be.
    path: Option<String>,
    names: Vec<Value>,
    place: Place,
}

impl Evaluator<'_> {
    /// Runs a template and those that it extends. `given` holds the variables that it has beside the context.
    pub fn run_template(&mut self, template: &Template, given: Option<FrameId>) -> Result<FrameId> {
        let root = self.scopes.new_root(given);
        let autoescape = std::mem::take(&mut self.autoescape);
        let done = self.in_frame(root, |this| this.run_layer(template));
        self.autoescape = autoescape;
        done.map(|()| root)
    }

    fn run_layer(&mut self, template: &Template) -> Result<()> {
        let lacks = |(name, _): &&(SmolStr, Place)| filters::filter(name, &self.settings).is_none();
        if let Some((name, place)) = template.newer_filters.iter().find(lacks) {
            return Err(unknown_filter(name).with_help("it came with a later release of Salt").at(*place));
        }
        let root = self.scopes.current;
        self.scopes.frame(root).blocks.extend(template.blocks.iter().cloned());
        self.run(&template.body)?;
        self.is_muted = false;
        let Some((parent, place)) = self.scopes.frame(root).extends.take() else { return Ok(()) };
        self.locate(place);
        self.nested(|| "extended here".into(), |this| this.run_layer(&parent))
    }

    pub fn include(&mut self, name: &Expr, with_context: bool, ignore_missing: bool) -> Result<()> {
        let (found, doubt) = self.find(name)?;
        self.doubting(doubt, |this| match found {
            Found::Nothing(_) if ignore_missing => Ok(()),
            Found::Nothing(missing) => Err(this.no_template(missing)),
            Found::Unknown(_) => {
                this.doubt.omitted |= Marks::GUESSED;
                Ok(())
            }
            Found::Template(name, template) => {
                let module = this.module(name, &template, with_context, "included")?;
                let mut text = as_text(&module).clone();
                // Each line of a file stands by itself: a branch that was skipped casts no doubt on the others.
                this.doubt.omitted |= text.marks & Marks::SOFT;
                text.marks -= Marks::SOFT;
                let out = this.past_buffers.as_mut().filter(|_| !with_context).unwrap_or(&mut this.out);
                out.push_value(&text, this.place, this.doubt.current);
                Ok(())
            }
        })
    }

    pub fn import(&mut self, name: &Expr, with_context: bool, imported: &Imported) -> Result<()> {
        let (found, doubt) = self.find(name)?;
        let source = self.doubting(doubt, |this| match (found, imported) {
            (Found::Nothing(missing), _) => Err(this.no_template(missing)),
            (Found::Unknown(unknown), _) => Ok(unknown),
            (Found::Template(name, template), Imported::Data(_, loader)) => {
                this.data(name, &template, with_context, loader)
            }
            (Found::Template(name, template), _) => this.module(name, &template, with_context, "imported"),
        })?;
        let source = source.marked(doubt | self.doubt.current);
        let variable = |value, is_imported| Variable { is_imported, ..Variable::new(value, name.place) };
        match imported {
            Imported::Module(alias) => self.scopes.set(alias, variable(source, true)),
            Imported::Data(alias, _) => self.scopes.set(alias, variable(source, false)),
            Imported::Names(names) => {
                for (name, place, alias) in names {
                    self.locate(*place);
                    let value = self.export(&source, &name.text)?;
                    self.scopes.set(alias, variable(value, true));
                }
            }
        }
        Ok(())
    }

    fn export(&mut self, module: &Value, wanted: &str) -> Result<Value> {
        let value = self.get_attribute(module, wanted)?;
        let (Kind::Undefined(_), Some(Native::Module { name, frame, .. })) = (&value.kind, native(module)) else {
            return Ok(value);
        };
        let frame = self.scopes.index(*frame)?;
        let variables = &self.scopes.frame(frame).variables;
        let hint = match variables.get(&Name::new(wanted)) {
            Some(variable) if variable.is_imported => "it only imports that name".into(),
            Some(_) => return Ok(value),
            None => match suggest::nearest(wanted, variables.keys().map(|name| &name.text)) {
                Some(near) => format!("did you mean `{near}`?"),
                None => return Ok(value),
            },
        };
        Ok(self.undefined(&format!("`{name}` does not export `{wanted}`; {hint}")).marked(value.marks))
    }

    /// `import_yaml` and its kin.
    fn data(&mut self, name: SmolStr, template: &Arc<Template>, with_context: bool, loader: &str) -> Result<Value> {
        let led_here = || format!("`{name}` is imported here");
        if loader == "load_yaml" && template.is_plain() {
            let options = yaml::LoadOptions { pads_binary: self.settings.pads_binary, ..Default::default() };
            let load = || yaml::load_decoded(&template.plain_text().unwrap_or_default(), options);
            return self.nested(led_here, |this| this.world.data(template, &load));
        }
        let module = self.module(name.clone(), template, with_context, "imported")?;
        self.nested(led_here, |this| this.filter(loader, module, Args::default()))
    }

    fn module(&mut self, name: SmolStr, template: &Template, with_context: bool, verb: &str) -> Result<Value> {
        if let Some(module) = self.loader.modules.get(&name).filter(|_| !with_context) {
            return Ok(module.clone());
        }
        let given = if with_context { Some(self.scopes.snapshot()) } else { self.changed_globals() };
        let run = |this: &mut Self| this.capture(|this| this.run_template(template, given));
        let (text, root) = self.nested(|| format!("`{name}` is {verb} here"), run)?;
        let module = Value::from(Native::Module { name: name.clone(), frame: self.scopes.keep(root), text });
        if !with_context {
            self.loader.modules.insert(name, module.clone());
        }
        Ok(module)
    }

    /// A frame with the globals that loading has changed, as they are now.
    fn changed_globals(&mut self) -> Option<FrameId> {
        let (file, folder) = self.loader.latest.as_ref()?;
        let values = [
            ("tplfile", Value::from(file.clone())),
            ("tpldir", if folder.is_empty() { ".".into() } else { folder.clone().into() }),
            ("tpldot", folder.replace('/', ".").into()),
        ];
        Some(self.scopes.detached(None, values.map(|(name, value)| (Name::new(name), value))))
    }

    /// Evaluates a name, or a list of names of which the first that exists counts, and gives the doubt about it.
    fn find(&mut self, expression: &Expr) -> Result<(Found, Marks)> {
        let value = self.evaluate(expression)?;
        self.locate(expression.place);
        let names = match about(value.defined(), [&value])?.as_sequence() {
            Some(_) => self.items_of(&value)?,
            None => vec![value],
        };
        let (mut found, mut doubt) = (None, Marks::empty());
        for name in names.iter().filter(|name| !name.is_undefined()) {
            doubt |= name.marks & Marks::SOFT;
            if let Some(unknown @ Value { kind: Kind::Unknown(question), .. }) = name.first_unknown() {
                self.guess(expression.place, question);
                return Ok((Found::Unknown(unknown), doubt));
            }
            let refusal = || exception(format!("the name of a template cannot be {}", name.described()));
            let name = about(name.as_str().ok_or_else(refusal), [name])?;
            match self.nested(|| format!("`{name}` is loaded here"), |this| this.load(name))? {
                Ok(template) => return Ok((Found::Template(name.into(), template), doubt)),
                Err(path) => found = found.or(Some(path)),
            }
        }
        Ok((Found::Nothing(Missing { path: found, names, place: expression.place }), doubt))
    }

    fn no_template(&mut self, missing: Missing) -> Box<Problem> {
        let problem = match missing.path {
            Some(path) => self.world.no_template(&path),
            None => Problem::error("missing-template", "this list names no template"),
        };
        SecretNames::among(&missing.names).hidden_in(problem).at(missing.place)
    }

    /// The template, or else the path at which it is not.
    fn load(&mut self, name: &str) -> Result<Result<Arc<Template>, String>> {
        if let Some(template) = self.loader.templates.get(name) {
            return Ok(Ok(template.clone()));
        }
        let (path, folder) = if matches!(name.split('/').next(), Some("." | "..")) {
            let given = || self.context.get(&StrKey("tpldir")).and_then(Value::as_str);
            let latest = self.loader.latest.as_ref().map(|(_, folder)| if folder.is_empty() { "." } else { folder });
            let Some(base) = latest.or_else(given) else { return Ok(Err(name.into())) };
            let path = normalize(&Path::new(base).join(name));
            if path.starts_with("..") {
                return Ok(Err(name.into()));
            }
            (path.to_string_lossy().into(), base.into())
        } else {
            (name.to_string(), name.rsplit_once('/').map_or("", |(folder, _)| folder.trim_end_matches('/')).into())
        };
        // Salt does this even for a file that turns out not to be there.
        self.loader.latest = Some((name.into(), folder));
        let Some(template) = self.world.template(&path, self.main.syntax())? else { return Ok(Err(path)) };
        self.loader.templates.insert(name.into(), template.clone());
        Ok(Ok(template))
    }

    pub fn extend(&mut self, name: &Expr) -> Result<()> {
        let root = self.scopes.current;
        if root != self.scopes.root_of(root) || self.scopes.frame(root).extends.is_some() {
            return Err(exception("`extends` can be used only once, and only at the top level of a template"));
        }
        match self.find(name)? {
            (Found::Template(_, parent), _) => {
                (self.scopes.frame(root).extends, self.is_muted) = (Some((parent, name.place)), true);
            }
            (Found::Nothing(missing), doubt) => return Err(self.no_template(missing).doubted(!doubt.is_empty())),
            (Found::Unknown(_), _) => self.doubt.current |= Marks::GUESSED,
        }
        Ok(())
    }

    /// Emits the most derived version of a block, where the template has it.
    pub fn place_block(&mut self, block: &Block) -> Result<()> {
        let root = self.scopes.root_of(self.scopes.current);
        let frame = self.scopes.frame(root);
        if frame.extends.is_some() {
            return Ok(());
        }
        let mut versions = frame.blocks.iter().enumerate().filter(|(_, version)| version.name == block.name);
        match (versions.next(), versions.next()) {
            (Some(_), None) if block.required => {
                Err(exception(format!("no template fills the block `{}`", block.name)))
            }
            (Some((index, _)), _) => self.run_block(if block.scoped { self.scopes.current } else { root }, index),
            (None, _) => Ok(()),
        }
    }

    pub fn run_block(&mut self, scope: FrameId, index: usize) -> Result<()> {
        let root = self.scopes.root_of(scope);
        let block = self.scopes.frame(root).blocks[index].clone();
        let overridden = self.overridden_block(scope, index);
        let overridden =
            overridden.unwrap_or_else(|| self.undefined("this block overrides no other, so it has no `super`"));
        let run = |this: &mut Self| {
            this.scopes.start_block();
            this.bind(&Name::new("super"), overridden);
            this.run(&block.body).map(drop)
        };
        self.nested(|| format!("the block `{}` is used here", block.name), |this| this.in_scope(scope, run))
    }

    pub fn overridden_block(&mut self, scope: FrameId, index: usize) -> Option<Value> {
        let root = self.scopes.root_of(scope);
        let (name, scope) = (self.scopes.frame(root).blocks[index].name.clone(), self.scopes.keep(scope));
        self.block_reference(scope, &name, index + 1).ok()?
    }

    /// The first version of a block from the position `from` on.
    pub fn block_reference(&mut self, scope: Handle, name: &str, from: usize) -> Result<Option<Value>> {
        let root = self.scopes.root_of(self.scopes.index(scope)?);
        let mut later = self.scopes.frame(root).blocks.iter().skip(from);
        Ok(later.position(|block| block.name == name).map(|at| Native::Block { scope, index: from + at }.into()))
    }
}
