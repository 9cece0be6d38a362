//! What was found in a repository: the site at hand, and the others that a front end covers or
//! offers.

use std::path::{Path, PathBuf};

use super::wording::some_of;
use super::{Mask, Workspace};
use crate::base::{FileId, Result};
use crate::salt::Roots;
use crate::site::{CliOptions, Neighbour, SETTINGS_FILE};
use crate::vfs::relative;

impl Workspace {
    /// The folder that `--site` takes for this site, if the repository has been searched.
    pub fn site_name(&self) -> Option<&Path> {
        self.site.name()
    }

    pub(crate) fn neighbours(&self) -> Vec<Neighbour> {
        self.site.neighbours()
    }

    /// The other sites that the user may well have meant. It starts no search.
    pub(crate) fn rival_sites(&self) -> Vec<PathBuf> {
        let others = if self.site_name().is_some() { self.neighbours() } else { vec![] };
        others.into_iter().filter(|it| !it.is_aside && !it.is_stray).map(|it| it.name).collect()
    }

    /// The other sites that a command is also about, given its paths. None if it names a site.
    pub(crate) fn neighbours_at(&self, paths: &[PathBuf]) -> Vec<PathBuf> {
        if self.cli_options.site.is_some() { vec![] } else { self.site.neighbours_at(paths) }
    }

    /// Whether a file is another site's own, though it may lie in a root of this one.
    pub(crate) fn is_neighbours(&self, file: FileId) -> bool {
        self.site.is_neighbours(file.path())
    }

    /// Opens another site without searching the repository again.
    pub(crate) fn open_neighbour(&self, name: &Path, mask: Mask) -> Result<Self> {
        let cli_options = CliOptions { site: Some(name.into()), ..self.cli_options.clone() };
        let opened = Self::open_with(|it| self.site.open_other(it), cli_options, mask);
        opened.map_err(|mut problem| {
            let name = self.folder_name(name);
            problem.message = format!("the site `{name}` is not checked: {}", problem.message);
            problem
        })
    }

    /// A folder as the user would type it.
    pub(crate) fn folder_name(&self, folder: &Path) -> String {
        let is_near = folder.starts_with(self.checkout());
        let path = if is_near { &relative(folder, &self.cli_options.cwd) } else { folder };
        path.display().to_string()
    }

    /// The folders of states, then those of pillar, that are really there.
    pub(crate) fn real_roots(&self) -> [Vec<String>; 2] {
        let sources = &self.engine.sources;
        // A made-up root may show a real folder under another name.
        let real = |root: &PathBuf| {
            let entries = sources.list(FileId::of(root));
            let shown = entries.iter().map(|it| sources.original(FileId::of(root.join(&it.name))));
            let mut all = [root.as_path()].into_iter().chain(shown.map(|folder| folder.path()));
            all.find(|folder| folder.is_dir()).map(|folder| self.folder_name(folder))
        };
        let names = |roots: &Roots| {
            let folders = roots.environments.values().flatten();
            let names: indexmap::IndexSet<_> = folders.filter_map(real).collect();
            Vec::from_iter(names)
        };
        [names(&self.site.options.file_roots), names(&self.site.options.pillar_roots)]
    }

    /// Where the site's settings are or belong, and the text of first ones.
    pub(crate) fn draft_settings(&self) -> Result<(PathBuf, String)> {
        let folder = self.site.folder_for_settings(&self.cli_options.cwd);
        let path = self.site.settings.file.clone().unwrap_or_else(|| folder.join(SETTINGS_FILE));
        Ok((path, self.site.draft_settings(&folder)?))
    }

    /// Says which site an answer is about, if the user may have meant another.
    pub(crate) fn site_remark(&self) -> Option<String> {
        let own = self.folder_name(self.site_name().filter(|_| self.cli_options.site.is_none())?);
        let mut others = self.rival_sites();
        others.retain(|name| name.starts_with(&self.cli_options.cwd));
        let others: Vec<_> = others.iter().map(|name| self.folder_name(name)).collect();
        if others.is_empty() {
            return None;
        }
        Some(format!("This is the site in `{own}`. --site opens another: {}.", some_of(&others)))
    }

    /// Whether nobody has told saltscope anything about this site yet.
    pub(crate) fn is_as_cloned(&self) -> bool {
        self.site.is_as_cloned()
    }
}
