//! gitfs: each branch and tag of each remote is one more root, of the environment that Salt maps it to.

use std::collections::BTreeSet;

use super::Finder;
use super::remote::{LocalCopy, Remote, repacked};
use crate::salt::Environments;
use crate::site::shape::one_or_many;
use crate::source::{Problem, Result, Severity};
use crate::value::{Map, Value, glob, regex};

impl Finder<'_, '_> {
    /// The roots of all of the file server's backends, in its order.
    pub fn with_gitfs(&mut self, roots: Environments) -> Result<Environments> {
        let backends = one_or_many(&self.master.get("fileserver_backend").unwrap_or_default());
        let position = |names: &[&str]| backends.iter().position(|backend| names.contains(&&*backend.to_text()));
        let Some(git_position) = position(&["git", "gitfs"]) else { return Ok(roots) };
        let mut served = Environments::new();
        for remote in Remote::all("gitfs", &self.master.get("gitfs_remotes").unwrap_or_default(), &self.master)? {
            match self.copy_of(&remote, "_") {
                Ok(Some(copy)) => self.serve(&remote, &copy, &mut served),
                // Its files might hide others, or hold the top file, so no result can be relied on.
                Ok(None) => self.found.problems.push(Problem { severity: Severity::Warning, ..*remote.absent() }),
                Err(problem) => self.found.problems.push(*problem.at(remote.id.site)),
            }
        }
        served.sort_keys();
        let layers = match position(&["roots"]) {
            _ if served.is_empty() || !self.found.choices.file_roots.is_empty() => vec![roots, served],
            Some(roots_position) if roots_position < git_position => vec![roots, served],
            Some(_) => vec![served, roots],
            None => vec![served],
        };
        let mut all = Environments::new();
        layers.into_iter().flatten().for_each(|(env, folders)| all.entry(env).or_default().extend(folders));
        Ok(all)
    }

    fn serve(&mut self, remote: &Remote, copy: &LocalCopy, served: &mut Environments) {
        let mapping = EnvMapping::new(remote, &self.master);
        let edited = copy.is_edited().then(|| copy.checked_out().unwrap_or_else(|| mapping.base.clone()));
        for env in mapping.environments(copy, edited.as_deref()) {
            let Some(name) = mapping.reference(&env) else { continue };
            let locate = |name: String| match edited.as_ref() == Some(&name) {
                true => Some((name, None)),
                false => remote.object(copy, &name).map(|object| (name, Some(object))),
            };
            if let Some((name, object)) = locate(name).or_else(|| locate(remote.text("fallback")?)) {
                let [folder, mountpoint] =
                    ["root", "mountpoint"].map(|option| mapping.text(&env, option).or(remote.text(option)));
                let root = self.mounted_root(
                    copy,
                    &name,
                    object,
                    &folder.unwrap_or_default(),
                    &mountpoint.unwrap_or_default(),
                );
                self.record_root(remote, &env, &root);
                served.entry(env).or_default().push(root);
            }
        }
    }
}

/// How one remote's references and Salt's environments map to each other.
struct EnvMapping<'r> {
    remote: &'r Remote,
    base: String,
    /// Options by environment: the remote's own, then those of `gitfs_saltenv`.
    by_env: [Map; 2],
}

impl<'r> EnvMapping<'r> {
    fn new(remote: &'r Remote, master: &Value) -> Self {
        let by_env =
            [remote.option("saltenv"), master.get("gitfs_saltenv")].map(|list| repacked(&list.unwrap_or_default()));
        let mut mapping = Self { remote, base: remote.base(), by_env };
        mapping.base = mapping.text("base", "ref").unwrap_or(mapping.base);
        mapping
    }

    fn text(&self, env: &str, option: &str) -> Option<String> {
        self.by_env
            .iter()
            .find_map(|options| Some(repacked(&options.get_str(env)?).get_str(option)?.to_text().into_owned()))
    }

    fn maps_every_name(&self) -> bool {
        self.remote.option("disable_saltenv_mapping").is_none()
    }

    fn reference(&self, env: &str) -> Option<String> {
        let own = || if env == "base" { Some(self.base.clone()) } else { self.text(env, "ref") };
        self.remote.text("all_saltenvs").or_else(own).or_else(|| self.maps_every_name().then(|| env.into()))
    }

    fn environments(&self, copy: &LocalCopy, edited: Option<&str>) -> BTreeSet<String> {
        let mut envs: BTreeSet<_> = self.by_env.iter().flat_map(Map::names).chain(["base".into()]).collect();
        let taken: Vec<_> = envs.iter().filter_map(|env| self.text(env, "ref")).chain([self.base.clone()]).collect();
        let names =
            self.remote.references(copy).flat_map(|names| names.keys().cloned()).chain(edited.map(String::from));
        envs.extend(names.filter(|name| self.maps_every_name() && !taken.contains(name)));
        envs.retain(|env| {
            self.is_listed("saltenv_whitelist", env) != Some(false)
                && self.is_listed("saltenv_blacklist", env) != Some(true)
        });
        envs
    }

    /// Nothing if there is no such list. An entry is a name, a glob or a regular expression.
    fn is_listed(&self, list: &str, env: &str) -> Option<bool> {
        let is_whole_match = |pattern: &str| {
            let compiled = regex::compile(&format!(r"(?:{pattern})\Z"), regex::Flags::default());
            compiled.and_then(|compiled| compiled.is_match_at_start(env)).unwrap_or(false)
        };
        let fits = |entry: &Value| glob::matches(&entry.to_text(), env) || is_whole_match(&entry.to_text());
        Some(one_or_many(&self.remote.option(list)?).iter().any(fits))
    }
}
