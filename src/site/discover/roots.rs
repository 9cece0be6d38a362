//! The roots of each environment: as typed, as configured, or as the checkout is laid out.

use std::path::{Path, PathBuf};

use super::Discovery;
use super::configured_paths::RootSearch;
use super::environments::only_base;
use crate::base::{Code, FileId, Problem, Result, Severity, fnmatch};
use crate::salt::Environments;
use crate::site::config::provenance::Reason;
use crate::site::config::value_shapes::{mapping_of, misshapen, text_of};
use crate::site::input::reader::Authority;
use crate::value::Value;
use crate::vfs::normalize;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Tree {
    States,
    Pillar,
}

impl Tree {
    pub fn option(self) -> &'static str {
        if self == Self::States { "file_roots" } else { "pillar_roots" }
    }

    fn flag(self) -> &'static str {
        if self == Self::States { "--file-root" } else { "--pillar-root" }
    }

    pub fn salts_default(self) -> [&'static str; 2] {
        if self == Self::States {
            ["/srv/salt", "/srv/spm/salt"]
        } else {
            ["/srv/pillar", "/srv/spm/pillar"]
        }
    }
}

impl Discovery<'_> {
    pub fn roots(&mut self, tree: Tree) -> Result<Environments> {
        let typed = if tree == Tree::States {
            &self.cli_options.file_roots
        } else {
            &self.cli_options.pillar_roots
        };
        if !typed.is_empty() {
            return self.typed_roots(tree, typed);
        }
        // `file_root: [a]` in the settings is short for `file_roots: {base: [a]}`.
        let short = self.settings.list(tree.option().trim_end_matches('s'));
        let short = (!short.is_empty()).then(|| Value::map([("base", Value::list(short))]));
        if let Some(written) = short.or(self.settings.master.get_str(tree.option())) {
            let search = RootSearch::from_folder(self.settings.folder());
            return self.written_roots(tree, &written, &search);
        }
        if let Some((folder, root)) = self.saltfile_option(tree.option().trim_end_matches('s')) {
            let written = Value::map([("base", Value::list([root]))]);
            return self.configured_roots(tree, &written, &RootSearch::from_folder(&folder));
        }
        if let Some(config) = &self.config {
            let (base, authority) = (config.folder.clone(), config.authority);
            if let Some(written) =
                config.options.get_str(tree.option()).filter(|roots| !roots.is_none())
            {
                let saltfile = self.saltfile.iter().map(|(folder, _)| folder.clone());
                let run_from = saltfile.chain([self.cwd.clone()]).collect();
                let search =
                    RootSearch::for_config(&base, authority, run_from, &self.reader.checkout);
                return self.configured_roots(tree, &written, &search);
            }
            if authority == Authority::Host {
                let mut folders = tree.salts_default().map(PathBuf::from).to_vec();
                // FreeBSD's package keeps the trees beside the configuration.
                if base.ends_with("usr/local/etc/salt") {
                    folders.insert(
                        0,
                        base.join(if tree == Tree::States { "states" } else { "pillar" }),
                    );
                }
                let roots = Environments::from([("base".into(), folders)]);
                return Ok(self.found_roots(
                    tree,
                    roots,
                    authority,
                    Reason::Because("Salt's default"),
                ));
            }
        }
        Ok(self.roots_by_evidence(tree))
    }

    fn roots_by_evidence(&mut self, tree: Tree) -> Environments {
        let Some(layout) = self.layout().cloned() else { return only_base([]) };
        let mut roots = layout.roots_of(tree).clone();
        if tree == Tree::Pillar && layout.has_stand_in_pillar {
            let top = roots.values().flatten().next().map(|root| FileId::of(root.join("top.sls")));
            let note = Problem::note(
                Code::StandInPillar,
                "this pillar, which may be only for tests, is the only one here",
            );
            let place = top.map(FileId::start).unwrap_or_default();
            self.problems.push(*note.with_help("name the real one with --pillar-root").at(place));
        }
        // Whoever describes a site knows that its pillar has no top file.
        if tree == Tree::Pillar && layout.has_guessed_pillar && self.is_described {
            roots.values_mut().for_each(|folders| folders.retain(|it| !layout.is_made_up(it)));
        }
        if tree == Tree::States {
            self.saltenv = layout.saltenv.clone();
        }
        for (env, folders) in &mut roots {
            folders.retain(|root| {
                let reason =
                    layout.reasons.get(root).map_or(Reason::DEFAULT, |it| Reason::Because(it));
                self.admit_root(tree, env, root, Authority::Checkout, reason)
            });
        }
        roots
    }

    /// The roots that Salt's own files name. Where those of a clone lead to no top file, as when
    /// a build or a package makes them, the evidence decides.
    fn configured_roots(
        &mut self,
        tree: Tree,
        written: &Value,
        search: &RootSearch,
    ) -> Result<Environments> {
        let before = (self.problems.len(), self.decisions.0.len(), self.reader.mapped.len());
        let mut roots = self.written_roots(tree, written, search)?;
        let options = self.config.as_ref().map(|config| &config.options);
        let has_other_top = ["state_top", "gitfs_remotes", "master_tops"].iter().any(|name| {
            options.is_some_and(|it| it.get_str(name).is_some())
                || self.settings.master.get_str(name).is_some()
        });
        let store = self.reader.store.clone();
        let has_top = |root: &PathBuf| store.is_file(&root.join("top.sls"));
        let is_refused = self.problems[before.0..].iter().any(|it| it.severity() != Severity::Note);
        let was_guessed = self.reader.mapped.len() > before.2;
        if tree == Tree::States && was_guessed {
            self.add_overlays(&mut roots);
        }
        if search.by != Authority::Checkout || is_refused || roots.values().flatten().any(has_top) {
            return Ok(roots);
        }
        let Some(layout) = self.layout().cloned() else { return Ok(roots) };
        let found: Vec<_> = layout.roots_of(tree).values().flatten().collect();
        let mut here: Vec<_> =
            roots.values().flatten().filter(|it| store.is_folder(it)).cloned().collect();
        let lacks_some = here.len() < written.pairs().iter().map(|(_, it)| it.items().len()).sum();
        let finds_top = !has_other_top && found.iter().any(|root| has_top(root));
        let main = found.iter().find(|root| store.is_folder(root));
        if let Some(main) =
            main.filter(|_| here.is_empty() || finds_top && (was_guessed || lacks_some))
        {
            self.problems.truncate(before.0);
            self.decisions.0.truncate(before.1);
            self.reader.mapped.truncate(before.2);
            roots = self.roots_by_evidence(tree);
            let env = layout.saltenv.as_deref().unwrap_or("base");
            if let Some(first) = written.get(env).and_then(|roots| roots.items().into_iter().next())
            {
                self.map_path(Path::new(&*first.to_text()), main, Reason::Written(first.pos));
            }
            let overlaps = |root: &Path, other: &Path| {
                other.starts_with(root) || was_guessed && root.starts_with(other)
            };
            here.retain(|root| !found.iter().any(|other| overlaps(root, other)));
            here.retain(|root| {
                self.admit_root(tree, env, root, search.by, Reason::Written(written.pos))
            });
            roots.entry(env.into()).or_default().extend(here);
        } else if let Some(made_up) = layout.made_up.as_ref().map(|tops| tops.root(tree))
            && tree == Tree::States
            && !has_other_top
            && !self.is_described
            && found.contains(&&made_up)
            && let Some(base) = roots.get_mut("base").filter(|base| base.contains(&layout.root))
        {
            self.admit_root(
                tree,
                "base",
                &made_up,
                search.by,
                Reason::Because("the tree has no top file"),
            );
            base.insert(0, made_up);
        }
        Ok(roots)
    }

    /// One folder of the master may be put together from several of the checkout.
    fn add_overlays(&mut self, roots: &mut Environments) {
        let Some(layout) = self.search.in_use().cloned() else { return };
        for (env, folders) in roots.iter_mut().filter(|(_, it)| it.contains(&layout.root)) {
            for overlay in &layout.overlays {
                let (by, reason) =
                    (Authority::Checkout, Reason::Because(super::further_roots::OVERLAY));
                if !folders.contains(overlay)
                    && self.admit_root(Tree::States, env, overlay, by, reason)
                {
                    folders.push(overlay.clone());
                }
            }
        }
    }

    fn typed_roots(&mut self, tree: Tree, typed: &[PathBuf]) -> Result<Environments> {
        let mut roots = vec![];
        for pattern in typed {
            let found =
                self.reader.expand(&normalize(&self.cwd.join(pattern)), Authority::Typed)?;
            if !found.iter().any(|root| root.is_dir() || self.reader.store.is_folder(root)) {
                let message =
                    format!("{} names `{}`, which is not a folder", tree.flag(), pattern.display());
                return Err(Problem::error(Code::NoTree, message));
            }
            roots.extend(found);
        }
        Ok(self.found_roots(
            tree,
            [("base".into(), roots)].into(),
            Authority::Typed,
            Reason::Typed(tree.flag()),
        ))
    }

    fn found_roots(
        &mut self,
        tree: Tree,
        mut found: Environments,
        by: Authority,
        reason: Reason,
    ) -> Environments {
        for (env, roots) in &mut found {
            roots.retain(|root| self.admit_root(tree, env, root, by, reason));
        }
        found
    }

    /// Returns false, having said why, if the root may not be read.
    fn admit_root(
        &mut self,
        tree: Tree,
        env: &str,
        root: &Path,
        by: Authority,
        reason: Reason,
    ) -> bool {
        if let Err(problem) = self.reader.admit(root, by) {
            self.problems.push(*problem);
            return false;
        }
        self.decisions.add_path(format!("{}:{env}", tree.option()), root, reason);
        true
    }

    fn written_roots(
        &mut self,
        tree: Tree,
        written: &Value,
        search: &RootSearch,
    ) -> Result<Environments> {
        let mut environments = Environments::new();
        for (env, list) in mapping_of(written, &format!("`{}`", tree.option()))?.read().iter() {
            let (env, mut roots) = (env.to_text().into_owned(), vec![]);
            if list.as_list().is_none() && !list.is_none() {
                let problem = misshapen(list, "the roots of an environment", "a list")
                    .at_most(Severity::Warning);
                self.problems.push(
                    *problem
                        .with_help("Salt serves nothing from it: write the folder as `- folder`"),
                );
            }
            for root in list.items() {
                let text = text_of(&root, "a root")?;
                let is_on_master = search.is_on_master(&self.reader, text);
                let found = search.find(&mut self.reader, text).map(|mut found| {
                    // Two folders of the master are not one folder here, however alike they end.
                    let mapped = &self.reader.mapped;
                    found.retain(|it| !is_on_master || mapped.iter().all(|(_, to)| to != it));
                    found
                });
                let found = found.unwrap_or_else(|problem| {
                    let problem = match is_on_master && !Path::new(text).exists() {
                        true => {
                            Problem::note(Code::MissingRoot, format!("there is no folder `{text}`"))
                                .missing(tree.option())
                        }
                        false => problem,
                    };
                    self.problems.push(*problem.at(root.pos));
                    vec![]
                });
                if let [folder] = found.as_slice()
                    && is_on_master
                    && !fnmatch::is_pattern(text)
                {
                    self.map_path(Path::new(text), folder, Reason::Written(root.pos));
                }
                for folder in found {
                    if !folder.exists() && !folder.to_string_lossy().contains("__env__") {
                        let message = format!("there is no folder `{}`", folder.display());
                        self.problems.push(
                            *Problem::note(Code::MissingRoot, message)
                                .at(root.pos)
                                .missing(tree.option()),
                        );
                    }
                    self.decisions.add_path(
                        format!("{}:{env}", tree.option()),
                        &folder,
                        Reason::Written(root.pos),
                    );
                    roots.push(folder);
                }
            }
            environments.insert(env, roots);
        }
        Ok(environments)
    }
}
