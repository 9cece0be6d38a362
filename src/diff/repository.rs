//! One comparison over all the sites of a repository that `check` would cover.

use std::path::PathBuf;

use indexmap::IndexSet;

use super::baseline::Other;
use super::fleet::Collector;
use super::{Against, Baseline, FleetDiff};
use crate::base::{Code, Result};
use crate::workspace::fleet::CancelToken;
use crate::workspace::{Mask, Selection, Workspace};

pub struct RepositoryDiff {
    pub diff: FleetDiff,
    first: Baseline,
    /// The other sites that were compared, in order.
    others: Vec<(Workspace, Baseline)>,
}

/// A target, another minion, a cache and a saved answer each belong to one site.
pub fn covers_all_sites(selection: &Selection, against: &Against) -> bool {
    selection.is_everyone() && matches!(against, Against::Git(_) | Against::Salt(_))
}

impl RepositoryDiff {
    /// `mask` is the one that was asked for, which the settings of `first` may have tightened.
    pub fn new(
        first: &Workspace,
        selection: &Selection,
        against: &Against,
        mask: Mask,
    ) -> Result<Self> {
        let baseline = Baseline::open(first, against.clone())?;
        let (mut collector, mut others) = (Collector::default(), vec![]);
        collector.start_site(None, &baseline);
        baseline.collect(first, selection, &CancelToken::NEVER, &mut collector)?;
        let covers_all = covers_all_sites(selection, against) && first.cli_options.site.is_none();
        let names = if covers_all { other_sites(first, &baseline) } else { IndexSet::new() };
        for name in names {
            let shown = first.folder_name(&name);
            let opened = first.open_neighbour(&name, mask).and_then(|site| {
                let baseline = Baseline::open(&site, against.clone())?;
                Ok((site, baseline))
            });
            match opened {
                Ok((site, baseline)) => {
                    collector.start_site(Some(shown), &baseline);
                    baseline.collect(&site, selection, &CancelToken::NEVER, &mut collector)?;
                    others.push((site, baseline));
                }
                Err(problem) if problem.code == Code::GitError => return Err(problem),
                Err(_) => collector.leave_site_out(format!(
                    "The site `{shown}` is not compared, since one side lacks it or cannot open it."
                )),
            }
        }
        Ok(Self { diff: collector.finish(&baseline)?, first: baseline, others })
    }

    /// The side after of each site, by the index that a [`Failure`](super::Failure) has.
    pub fn sites<'a>(&'a self, first: &'a Workspace) -> Vec<&'a Workspace> {
        let others = self.others.iter().map(|(site, baseline)| baseline.after(site));
        [self.first.after(first)].into_iter().chain(others).collect()
    }
}

/// Those of the working tree, and then those that only a revision has.
fn other_sites(first: &Workspace, baseline: &Baseline) -> IndexSet<PathBuf> {
    let mut versions = vec![first, baseline.after(first)];
    if let Other::Revision(then) = &baseline.other {
        versions.push(then);
    }
    let here = std::slice::from_ref(&first.cli_options.cwd);
    let names = versions.into_iter().flat_map(|version| version.site.neighbours_at(here));
    names.filter(|name| Some(name.as_path()) != first.site_name()).collect()
}
