//! The variables that Salt hands to a template.

use super::{RenderContext, RenderRequest, Role};
use crate::jinja::{self, Syntax};
use crate::salt::Side;
use crate::value::{Entries, Map, Marks, StrKey, Value};

/// Those that say which file this is, then the request's own. A renderer of the host gets just
/// these.
pub fn file_variables(ctx: &RenderContext, request: &RenderRequest) -> Entries {
    let mut variables = Entries::with_capacity(20);
    let mut set = |name: &str, value: Value| variables.insert(name.into(), value);
    set("saltenv", request.env.clone().into());
    if request.role != Role::Managed {
        let (sls, name) = match &request.role {
            Role::Sls(sls) => (sls.as_str(), request.found.name.as_str()),
            _ => ("", request.found.name.rsplit('/').next().unwrap_or_default()),
        };
        // Salt cuts the name from the end of the file's path, by the length of the SLS name.
        let name = if sls.starts_with(['/', '.']) { &format!("/{name}") } else { name };
        let folder = name.rsplit_once('/').map_or("", |(folder, _)| folder);
        let path = match ctx.side {
            Side::Master => request.found.file.path().to_string_lossy().into_owned(),
            Side::Minion => {
                format!("/var/cache/salt/minion/files/{}/{}", request.env, request.found.name)
            }
        };
        set("sls", sls.into());
        set("tplpath", path.into());
        set("tplfile", name.into());
        set("tpldir", if folder.is_empty() { "." } else { folder }.into());
        set("slspath", folder.into());
        for (name, separator) in
            [("tpldot", "."), ("slsdotpath", "."), ("slscolonpath", ":"), ("sls_path", "_")]
        {
            set(name, folder.replace('/', separator).into());
        }
        set("proxy", Map::default().into());
        if ctx.side == Side::Master {
            set("_pillar_rend", true.into());
        }
    }
    if let Some(more) =
        request.variables.as_ref().map(Value::deep_copy).as_ref().and_then(Value::as_map)
    {
        // A branch or a loop of the state may leave out a part of its `context`.
        let doubt = if ctx.is_exploring() { Marks::GUESSED } else { Marks::empty() };
        let more = more.read();
        variables.extend(more.iter().map(|(name, it)| (name.clone(), it.clone().marked(doubt))));
    }
    variables
}

/// Adds what every Jinja template has, unless a variable of that name was given.
pub fn with_inputs(ctx: &RenderContext, mut variables: Entries) -> Entries {
    let [mut pillar, grains] = ctx.input_variables();
    if ctx.side == Side::Minion && ctx.is_nested() && ctx.release.copies_pillar_on_first_use() {
        pillar =
            Value::object(jinja::Deferred::Copy { original: pillar, copy: Default::default() });
    }
    let inputs = [
        ("salt", jinja::salt_object()),
        ("grains", grains),
        ("pillar", pillar),
        ("opts", Value::object(jinja::Deferred::OfHost)),
        ("saltenv", ctx.env.clone().into()),
    ];
    for (name, value) in inputs {
        variables.try_insert(name.into(), value);
    }
    variables
}

/// An SLS follows `jinja_sls_env`; every other template, top files too, follows `jinja_env`.
pub fn syntax(ctx: &RenderContext, variables: &Entries) -> Syntax {
    let options = &ctx.engine.options;
    let is_sls = variables.get(&StrKey("sls")).is_some_and(Value::is_true);
    let mut syntax = Syntax::default();
    syntax.reads_header = ctx.release.reads_jinja_header();
    let configured = options.get(ctx.side, if is_sls { "jinja_sls_env" } else { "jinja_env" });
    if let Some(settings) = configured.as_ref().and_then(Value::as_map) {
        settings
            .read_untracked()
            .iter()
            .for_each(|(name, value)| syntax.set(&name.to_text().to_lowercase(), value));
    }
    for (option, setting) in
        [("jinja_trim_blocks", "trim_blocks"), ("jinja_lstrip_blocks", "lstrip_blocks")]
    {
        if options.flag(ctx.side, option, false) {
            syntax.set(setting, &true.into());
        }
    }
    syntax
}
