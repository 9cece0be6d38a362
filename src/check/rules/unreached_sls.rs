//! `unreached-sls`: no minion gets an SLS file.

use indexmap::IndexMap;
use rustc_hash::FxHashSet;

use super::listed;
use crate::base::{Code, FileId, Problem, Severity};
use crate::check::rule::{DependsOn, Example, Hook, Rule, WholeSite};
use crate::salt::{Roots, Side, SlsKind, sls_name};
use crate::workspace::Workspace;

pub const RULE: Rule = Rule {
    code: Code::UnreachedSls,
    severity: Severity::Note,
    depends_on: DependsOn::Text,
    summary: "No minion gets an SLS file",
    explanation: "\
        No top file, `include` or import leads to it, so it was checked on its own. That is as it \
        should be for states that are applied by hand. A file whose name is in one that failed is \
        not reported.",
    example: Some(Example {
        wrong: "\
--- salt/tools.sls
curl:
  pkg.installed: []",
        right: "\
--- salt/top.sls
base:
  '*': [web, tools]
--- salt/tools.sls
curl:
  pkg.installed: []",
    }),
    hooks: &[Hook::Site(check)],
};

fn check(site: WholeSite, problems: &mut Vec<Problem>) {
    if site.usage.lacks_top {
        return;
    }
    let hidden = site.usage.behind_failures(site.workspace);
    let options = &site.workspace.site.options;
    let is_used = |file: FileId| {
        site.usage.reaches(file) || site.stranded.contains(&file) || hidden.contains(&file)
    };
    for roots in [&options.file_roots, &options.pillar_roots] {
        problems.extend(unreached(site.workspace, roots, &is_used));
    }
}

/// One note for each folder at the top of a root.
fn unreached(
    workspace: &Workspace,
    roots: &Roots,
    is_used: &dyn Fn(FileId) -> bool,
) -> Vec<Problem> {
    let (engine, options) = (&workspace.engine, &workspace.site.options);
    let (mut by_folder, mut seen) =
        (IndexMap::<String, (FileId, Vec<String>)>::new(), FxHashSet::default());
    let kind = if roots.side == Side::Master { SlsKind::Pillar } else { SlsKind::State };
    for env in roots.names().filter(|env| !env.contains("__env__")) {
        for path in
            engine.listing(roots, env).files.iter().filter(|path| !path.starts_with(['_', '.']))
        {
            let Some(sls) = sls_name(path).filter(|_| **path != *options.top_file(roots.side))
            else {
                continue;
            };
            let Some(file) = engine.find_file(roots, env, path).map(|found| found.file) else {
                continue;
            };
            if engine.kind_of(file) == Some(kind)
                && !is_used(file)
                && !is_used(engine.sources.original(file))
                && seen.insert(file)
            {
                let folder = path.split('/').next().unwrap_or_default();
                by_folder.entry(folder.into()).or_insert((file, vec![])).1.push(sls.into());
            }
        }
    }
    let what = if roots.side == Side::Master { "pillar file" } else { "SLS file" };
    let note = |(first, names): (FileId, Vec<String>)| {
        let plural = if names.len() == 1 { "" } else { "s" };
        *RULE
            .problem(format!("no minion gets the {what}{plural} {}", listed(names)))
            .at(engine.sources.original(first).start())
    };
    by_folder.into_values().map(note).collect()
}
