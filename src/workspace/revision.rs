//! Opens a site as it was at a git revision, in every repository that holds a part of it.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::Workspace;
use crate::base::{Code, FileId, Problem, Result};
use crate::site::{CliOptions, Site};
use crate::vfs::{GitOverlay, Repository, Store, submodule_name};

const SHORT_ID: usize = 8;

impl Workspace {
    /// The same site at a revision, and what the reader should know of how it was put together.
    pub(crate) fn at_revision(&self, revision: &str) -> Result<(Self, Vec<String>)> {
        open(self, revision)
    }

    /// Fails if this is a revision, and a file that was read of it is not in the clone.
    pub(crate) fn require_fetched(&self) -> Result<()> {
        let Some(path) = self.engine.sources.past().and_then(GitOverlay::unfetched) else {
            return Ok(());
        };
        let path = self.path(FileId::of(path)).display();
        let help = "it is a partial clone, and saltscope fetches nothing: clone without \
                    `--filter`, or let git fetch what is needed with `git diff REV > /dev/null`";
        let message = format!("this clone lacks what `{path}` was at the revision");
        Err(Problem::error(Code::GitError, message).with_help(help))
    }
}

fn open(now: &Workspace, revision: &str) -> Result<(Workspace, Vec<String>)> {
    let (roots, inputs) = (now.roots(), now.site.inputs());
    let (mut past, mut remarks, mut unknown) = (GitOverlay::default(), vec![], None);
    let mut is_known = false;
    let name =
        |folder: &Path| now.path(FileId::of(folder)).join(".").components().collect::<PathBuf>();
    for folder in work_trees(now, &roots, &inputs) {
        let Some(repository) =
            Repository::open(&folder).filter(|_| !is_submodule(&past, &folder, now))
        else {
            if past.list(&folder).is_ok_and(|entries| entries.is_empty()) {
                let message = format!(
                    "the submodule {} lacks the commit that `{revision}` records",
                    name(&folder).display()
                );
                return Err(Problem::error(Code::GitError, message)
                    .with_help("fetch its history: it may be a shallow clone"));
            }
            continue;
        };
        let (commit, taken, how) = match repository.commit(revision) {
            Ok(commit) => {
                is_known = true;
                (commit, revision, revision.into())
            }
            Err(problem) => {
                // The site's own repository must have it. The others are free to name their
                // branches otherwise.
                if folder == now.site.checkout {
                    return Err(problem.with_help("in a shallow clone, fetch it first"));
                }
                unknown.get_or_insert(problem);
                let Ok(head) = repository.commit("HEAD") else { continue };
                (head, "HEAD", format!("HEAD, since it has no `{revision}`"))
            }
        };
        past.add(&repository, taken, &commit, &folder)?;
        if folder != now.site.checkout {
            let short = commit.get(..SHORT_ID).unwrap_or(&commit);
            remarks.push(format!(
                "The repository in {} is taken at {how} ({short}).",
                name(&folder).display()
            ));
        }
    }
    if !is_known {
        let outside = || {
            Problem::error(
                Code::GitError,
                "this site is in no git repository, so it has no revisions",
            )
            .with_help(
                "--against also takes salt:RELEASE, minion:ID, cache, or a file of Salt's output",
            )
        };
        return Err(unknown.unwrap_or_else(outside));
    }
    for root in roots
        .iter()
        .filter_map(|root| root.canonicalize().ok())
        .filter(|root| past.revision_of(root).is_none())
    {
        remarks.push(format!(
            "{} is in no git repository, so it is the same on both sides.",
            name(&root).display()
        ));
    }
    // Without its grains, stubs or settings there would be nothing to compare. A new drop-in file
    // is a change.
    let is_drop_in = |input: &Path| {
        input.ancestors().take(2).any(|part| part.extension().is_some_and(|end| end == "d"))
    };
    let describes =
        |input: &&PathBuf| !is_drop_in(input) && !roots.iter().any(|root| root.starts_with(input));
    inputs.iter().filter(describes).for_each(|input| past.keep(input));

    let mut site = same_site(now, Arc::new(past)).map_err(|mut problem| {
        problem.message = format!("at `{revision}`, {}", problem.message);
        problem
    })?;
    // What is named as secret today was one before it was named.
    let (globs, now_globs) =
        (&mut Arc::make_mut(&mut site.options).secret_globs, &now.site.options.secret_globs);
    globs.secrets.extend_from_slice(&now_globs.secrets);
    globs.not_secrets.clone_from(&now_globs.not_secrets);
    globs.folder.clone_from(&now_globs.folder);
    Ok((Workspace::of(site, now.cli_options.clone(), now.mask), remarks))
}

/// Of several sites, another may have been the likeliest then.
fn same_site(now: &Workspace, past: Arc<GitOverlay>) -> Result<Site> {
    let site = Site::open_in(&now.cli_options, past.clone())?;
    match now.site_name().filter(|name| site.name().is_some_and(|then| then != *name)) {
        Some(name) if site.neighbours().iter().any(|other| other.name == name) => {
            Site::open_in(&CliOptions { site: Some(name.into()), ..now.cli_options.clone() }, past)
        }
        _ => Ok(site),
    }
}

/// The top of each repository that holds a root or an input, or lies within a root. Outer ones come
/// first.
fn work_trees(now: &Workspace, roots: &[PathBuf], inputs: &[PathBuf]) -> BTreeSet<PathBuf> {
    // Salt's own clones of its remotes are not the user's work; those under `clones:` are.
    let is_own =
        |input: &&PathBuf| !input.iter().any(|part| part == "gitfs" || part == "git_pillar");
    let mut paths: Vec<_> = roots
        .iter()
        .chain(inputs.iter().filter(is_own))
        .chain([&now.site.checkout])
        .cloned()
        .collect();
    for roots in [&now.engine.options.file_roots, &now.engine.options.pillar_roots] {
        for env in roots.names() {
            let (listing, tops) = (now.engine.listing(roots, env), roots.folders(env));
            let names = listing
                .folders
                .iter()
                .chain(listing.files.iter())
                .filter(|name| name.ends_with("/.git"));
            paths
                .extend(names.flat_map(|name| tops.iter().map(move |top| top.join(name.as_str()))));
        }
    }
    let real = paths.iter().filter_map(|path| path.canonicalize().ok());
    real.filter_map(|path| Some(Repository::around(&path)?.work_tree()?.into())).collect()
}

/// Whether a repository around it says which commit it was at, or that it was not there yet.
fn is_submodule(past: &GitOverlay, folder: &Path, now: &Workspace) -> bool {
    let Some((top, outer)) = past.revision_of(folder) else { return false };
    let listed = now.engine.sources.read(FileId::of(top.join(".gitmodules"))).ok().flatten();
    let names_it = |text: &str| {
        folder.strip_prefix(top).is_ok_and(|path| submodule_name(text, path).is_some())
    };
    outer.is_folder(folder) || listed.is_some_and(|file| names_it(&file.text))
}
