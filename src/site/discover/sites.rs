//! Groups the candidate roots of a repository into sites: states, with their formulas and pillar.

use std::cmp::Reverse;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::candidates::{Candidates, Topless};
use super::environments::{self, only_base};
use super::layout::Layout;
use super::references::{Name, is_plain_sls};
use super::roots::Tree;
use super::survey::Survey;
use super::synthetic_top::SyntheticTops;
use super::vocabulary::{self as words, MAIN_STAGES, name_of};
use super::{configs, further_roots, pillar_roots, topless};
use crate::salt::Shape;

struct Grouping<'a> {
    survey: &'a Survey,
    found: Candidates,
}

/// The sites, the likeliest first. `start` is where the user stands.
pub fn group(survey: &Survey, start: &Path) -> Vec<Layout> {
    let grouping = Grouping { survey, found: Candidates::gather(survey) };
    let mut sites = grouping.with_top();
    let is_taken = |root: &&Topless| {
        let is_held = |folder: &PathBuf| sites.iter().any(|it| !it.is_aside && it.holds(folder));
        root.members.iter().all(is_held)
    };
    let mut left: Vec<_> = grouping.found.topless.iter().filter(|root| !is_taken(root)).collect();
    left.retain(|root| !grouping.give_reactions(root, &mut sites));
    let without_top = grouping.without_top(&left, start);
    sites.extend(without_top);
    if sites.iter().all(|site| site.is_aside) {
        sites.extend(grouping.only_pillar().filter(|site| sites.is_empty() || !site.is_aside));
    }
    // Beside nothing but stray files, a site with a top file is meant whatever its folder is called.
    if sites.iter().any(|site| site.is_stray) && sites.iter().all(|it| it.is_aside || it.is_stray) {
        let is_whole =
            |site: &&mut Layout| survey.has_top(&site.root) && !survey.is_payload(&site.root);
        sites.iter_mut().filter(is_whole).for_each(|site| site.is_aside = false);
    }
    configs::attach(survey, &mut sites);
    sites.retain(|site| !survey.is_in_other_repository(&site.folder));
    // A few stray states are not the site that is meant, however near the top they lie.
    sites.sort_by_key(|site| {
        (site.is_aside, site.is_stray, survey.depth(&site.folder), site.config_dir.is_none())
    });
    let stages = grouping.other_stages(&sites);
    sites.extend(stages);
    sites
}

impl Grouping<'_> {
    fn new_site(&self, root: &Path) -> Layout {
        let (folder, is_aside) = (self.survey.home_of(root), self.survey.is_sample(root));
        Layout { name: root.into(), root: root.into(), folder, is_aside, ..Layout::default() }
    }

    /// The folders with a usual name come first, then the main stages, then the larger.
    fn rank(&self, root: &Path) -> impl Ord + use<> {
        let name = if root == self.survey.top { "" } else { name_of(root) };
        let names: Vec<_> = words::words_below(&self.survey.top, root).collect();
        let stage = MAIN_STAGES.iter().position(|stage| names.contains(stage));
        let is_usual = words::says_states(name);
        let depth = if is_usual { self.survey.depth(root) } else { 0 };
        let size = Reverse(self.survey.beneath(root).len());
        (!is_usual, stage.unwrap_or(MAIN_STAGES.len()), depth, name != "salt", size)
    }

    fn with_top(&self) -> Vec<Layout> {
        let (survey, found) = (self.survey, &self.found);
        let mut roots: Vec<_> = found.states.iter().collect();
        roots.sort_by_cached_key(|root| self.rank(root));
        let mut sites: Vec<Layout> = vec![];
        for root in roots {
            if sites.iter().any(|site| site.serves_top_of(root)) {
                continue;
            }
            let mut site = self.new_site(root);
            site.file_roots = environments::around(survey, root);
            site.reasons.insert(root.clone(), "it has a top file");
            site.explain_new_roots("an environment or a stage beside the top file");
            let mut own = site.file_roots.iter().filter(|(_, roots)| roots.contains(root));
            if let (Some((env, _)), None) = (own.next(), own.next()) {
                site.saltenv = Some(env.clone()).filter(|env| env != "base");
            }
            let names = environments::names_in_top(survey, root);
            let is_nested =
                found.states.iter().any(|outer| outer != root && root.starts_with(outer));
            let is_found = |name: &Name| site.roots().any(|root| name.resolves(survey, root));
            site.is_aside |=
                is_nested && !words::says_states(name_of(root)) && !names.iter().any(is_found);
            further_roots::add_to(&mut site, survey, found, names);
            let mut made_up = SyntheticTops::new(survey.store.clone(), &site.folder);
            let pillar = pillar_roots::choose(survey, found, &site, true);
            let example = |folder| pillar_roots::example_of(survey, found, folder);
            if !pillar.is_some_and(|pillar| survey.has_top(pillar))
                && let Some(example) = example(&site.folder).or_else(|| example(root))
            {
                made_up.assign_example(example);
            }
            self.set_pillar(&mut site, pillar, made_up);
            sites.push(site);
        }
        sites
    }

    /// Gives a root that holds nothing but reactions to the nearest site, and returns true if so.
    fn give_reactions(&self, root: &Topless, sites: &mut [Layout]) -> bool {
        let survey = self.survey;
        let has_only_reactions = |folder: &PathBuf| {
            let is_named = words::names_below(&survey.top, folder).any(words::says_reactions);
            let files = survey.files(folder).filter(|name| name.ends_with(".sls"));
            files.map(|name| survey.shape(&folder.join(name))).all(|shape| {
                shape == Shape::Reaction
                    || is_named && matches!(shape, Shape::Unclear | Shape::Data)
            })
        };
        let around = sites.iter_mut().filter(|site| root.folder.starts_with(&site.folder));
        let nearest = around.min_by_key(|it| (it.is_aside, Reverse(survey.depth(&it.folder))));
        let is_of_reactions = !root.is_formula
            && !survey.is_sample(&root.folder)
            && self.has_sls(&root.folder)
            && root.members.iter().all(has_only_reactions);
        let Some(site) = nearest.filter(|_| is_of_reactions) else { return false };
        site.reaction_folders.extend(root.members.iter().cloned());
        true
    }

    fn without_top(&self, roots: &[&Topless], start: &Path) -> Vec<Layout> {
        let survey = self.survey;
        let mut roots: Vec<_> =
            roots.iter().copied().filter(|it| self.has_sls(&it.folder)).collect();
        let is_clear = |root: &Topless| {
            root.resolved > 0 || root.is_formula || words::says_states(name_of(&root.folder))
        };
        roots.sort_by_cached_key(|root| {
            (survey.is_sample(&root.folder), !is_clear(root), self.rank(&root.folder))
        });
        let mut sites: Vec<Layout> = vec![];
        for root in &roots {
            let is_covered = |other: &Layout| {
                let is_part = !is_clear(root) && root.folder.starts_with(&other.root);
                other.has_state_root(&root.folder) || is_part && !other.is_aside
            };
            if sites.iter().any(is_covered) {
                continue;
            }
            let mut site = Layout { is_stray: !is_clear(root), ..self.new_site(&root.folder) };
            let is_beside = |other: &&Topless| {
                other.is_formula
                    && other.prefix.is_none()
                    && other.folder != survey.top
                    && other.folder.parent() == root.folder.parent()
            };
            let mut members: Vec<&Topless> = roots.iter().copied().filter(is_beside).collect();
            members.sort_by_key(|member| &member.folder);
            let is_inside = members.iter().any(|member| start.starts_with(&member.folder));
            if !root.is_formula || is_inside || members.len() < 2 {
                members = vec![root];
            }
            self.make_up_tops(&mut site, &members);
            sites.push(site);
        }
        sites
    }

    fn make_up_tops(&self, site: &mut Layout, members: &[&Topless]) {
        let (survey, found) = (self.survey, &self.found);
        let mut made_up = SyntheticTops::new(survey.store.clone(), &site.folder);
        site.file_roots = only_base([made_up.root(Tree::States)]);
        site.explain_new_roots("the tree has no top file");
        for Topless { folder, prefix, resolved, is_formula, .. } in members {
            let example_of = |folder| pillar_roots::example_of(survey, found, folder);
            let example = example_of(folder).or_else(|| example_of(&site.folder));
            let mut states = topless::states_of(survey, folder, *is_formula);
            if let Some(prefix) = prefix {
                states = match survey.has_file(folder, "init.sls") {
                    true => vec![prefix.clone()],
                    false => states.iter().map(|state| format!("{prefix}.{state}")).collect(),
                };
                made_up.prefix = Some(prefix.clone());
            } else {
                site.file_roots.entry("base".into()).or_default().push(folder.clone());
            }
            site.explain_new_roots(match (is_formula, resolved) {
                (true, _) => "a formula",
                (false, 0) => "it holds states",
                (false, _) => "the names in its files resolve here",
            });
            if made_up.assign_as_in(Tree::States, topless::written_blocks(survey, folder)) {
                example.into_iter().for_each(|file| made_up.assign_example(file));
                continue;
            }
            let is_alone = members.len() == 1 && states.len() == 1;
            for state in states {
                let own = pillar_roots::example_in(survey, &folder.join(state.replace('.', "/")));
                made_up.assign(&state, example.clone().or(own), is_alone);
            }
        }
        site.is_formula = members[0].is_formula;
        if !site.is_formula {
            further_roots::add_to(site, survey, found, vec![]);
        }
        let pillar = pillar_roots::choose(survey, found, site, !made_up.has_examples());
        self.set_pillar(site, pillar, made_up);
    }

    fn only_pillar(&self) -> Option<Layout> {
        let pillars = || self.found.pillars.iter().filter(|root| self.has_sls(root));
        let rank = |root: &&PathBuf| (self.survey.is_sample(root), !self.survey.has_top(root));
        let root = pillars().min_by_key(rank)?;
        let mut site = Layout { file_roots: only_base([]), ..self.new_site(root) };
        let made_up = SyntheticTops::new(self.survey.store.clone(), &site.folder);
        self.set_pillar(&mut site, Some(root), made_up);
        site.reasons.insert(root.clone(), "it holds data, and there are no states");
        Some(site)
    }

    /// A pillar without a top file gets a made-up one.
    fn set_pillar(&self, site: &mut Layout, pillar: Option<&Path>, mut made_up: SyntheticTops) {
        let survey = self.survey;
        pillar_roots::set(site, survey, &self.found, pillar);
        if !pillar.is_some_and(|pillar| survey.has_top(pillar)) {
            let blocks = pillar.map(|it| topless::written_blocks(survey, it)).unwrap_or_default();
            let mut assigns = made_up.assign_as_in(Tree::Pillar, blocks) || made_up.has_examples();
            if let Some(pillar) = pillar.filter(|_| !assigns && site.stacks.is_empty()) {
                let names = topless::pillar_of(survey, pillar);
                (assigns, site.has_guessed_pillar) = (!names.is_empty(), !names.is_empty());
                made_up.assign_pillar(names);
            }
            if assigns {
                let base = site.pillar_roots.entry("base".into()).or_default();
                base.insert(0, made_up.root(Tree::Pillar));
                site.explain_new_roots("the pillar has no top file");
            }
        }
        site.made_up = Some(Arc::new(made_up));
    }

    /// The same states under each pillar that no site has taken, as `pillar/dev` is beside
    /// `pillar/prod`.
    fn other_stages(&self, sites: &[Layout]) -> Vec<Layout> {
        let mut stages = vec![];
        for pillar in self.found.pillars.iter().filter(|pillar| self.survey.has_top(pillar)) {
            let is_beside = |site: &&Layout| {
                let mut own = site.pillar_roots.values().flatten();
                !site.is_aside
                    && site.config_dir.is_none()
                    && pillar_roots::is_own(self.survey, site, pillar)
                    && own.any(|own| own.parent() == pillar.parent())
            };
            let is_taken = sites.iter().any(|site| site.roots().any(|root| root == pillar));
            if let Some(site) = sites.iter().find(is_beside).filter(|_| !is_taken) {
                let mut stage = Layout { name: pillar.clone(), ..site.clone() };
                pillar_roots::set(&mut stage, self.survey, &self.found, Some(pillar));
                stages.push(stage);
            }
        }
        stages
    }

    fn has_sls(&self, folder: &Path) -> bool {
        self.survey.beneath(folder).iter().any(|inner| self.survey.files(inner).any(is_plain_sls))
    }
}
