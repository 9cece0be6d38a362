//! What could be typed at a cursor.

use std::ops::Range;

use rustc_hash::FxHashSet;

use super::expression::{Cursor, Lookup};
use super::layout::{self, Line};
use super::tags::{Tag, TagKind, Token, is_in_name};
use super::view::View;
use crate::inspect::explain::{data_named_by, look_up, path_in};
use crate::inspect::{Stage, preview};
use crate::jinja;
use crate::salt::highstate::RequisiteKind;
use crate::salt::target::MATCHERS;
use crate::salt::{Release, Roots, signatures};
use crate::value::{Kind, Marks, Value};

const DETAIL_WIDTH: usize = 60;
const SCHEME: &str = "salt://";

pub struct Completions {
    /// What an offer replaces: the word so far, up to the cursor.
    pub range: Range<usize>,
    /// The likeliest first.
    pub offers: Vec<Offer>,
}

pub struct Offer {
    pub label: String,
    pub kind: OfferKind,
    pub detail: String,
    /// What is typed after the label, such as the colon of a key.
    pub suffix: &'static str,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OfferKind {
    Key,
    Variable,
    Function,
    Argument,
    Keyword,
    State,
    Sls,
    File,
}

fn offers<S: Into<String>>(kind: OfferKind, labels: impl IntoIterator<Item = S>) -> Vec<Offer> {
    labels.into_iter().map(|label| Offer::new(kind, label, "")).collect()
}

impl Offer {
    fn new(kind: OfferKind, label: impl Into<String>, detail: impl Into<String>) -> Self {
        Self { label: label.into(), kind, detail: detail.into(), suffix: "" }
    }
}

impl View<'_> {
    pub fn complete(&self, offset: usize) -> Option<Completions> {
        let (start, mut offers) = self.complete_url(offset).or_else(|| match self.tag_at(offset) {
            Some(tag) if tag.kind == TagKind::Comment => None,
            Some(tag) => self.complete_jinja(tag, offset),
            None => self.complete_yaml(offset),
        })?;
        let mut seen = FxHashSet::default();
        offers.retain(|offer| seen.insert(offer.label.clone()));
        (start <= offset).then_some(Completions { range: start..offset, offers })
    }

    fn release(&self) -> Release {
        self.compiled.minion.release
    }

    fn complete_url(&self, offset: usize) -> Option<(usize, Vec<Offer>)> {
        let before = &self.text()[self.line_range(offset).start..offset];
        let typed = &before[before.rfind(SCHEME)? + SCHEME.len()..];
        if typed.contains([' ', '\'', '"', '{', '?', ',']) {
            return None;
        }
        let roots = &self.workspace.site.options.file_roots;
        let env = if self.is_pillar() { "base" } else { self.home.env };
        let listing = self.workspace.engine.listing(roots, env);
        Some((offset - typed.len(), paths(typed, listing.files.iter().chain(&listing.folders))))
    }

    fn complete_jinja(&self, tag: &Tag, offset: usize) -> Option<(usize, Vec<Offer>)> {
        let cursor = Cursor::new(self.text(), tag, offset);
        let word = cursor.word_or_gap();
        if let Some(string) = word.string() {
            let typed = self.text().get(string.start..offset).filter(|_| offset <= string.end())?;
            if tag.template().is_some_and(|tokens| tokens[0].start == word.start) {
                let listing = self.workspace.engine.listing(self.home.roots, self.home.env);
                return Some((string.start, paths(typed, &listing.files)));
            }
        }
        if let Some(lookup) = cursor.lookup() {
            return Some((lookup.key.start, self.complete_lookup(tag, &lookup)?));
        }
        let is_keyword = tag.kind == TagKind::Statement && tag.tokens.first().is_none_or(|first| offset <= first.end());
        let found = match cursor.previous() {
            _ if is_keyword
                || word.string().is_some()
                || word.text.starts_with(|first: char| first.is_ascii_digit()) =>
            {
                return None;
            }
            "|" => offers(OfferKind::Function, jinja::filter_names()),
            _ if cursor.names_a_test() => offers(OfferKind::Function, jinja::test_names().filter(|name| is_name(name))),
            "import" | "," if tag.keyword() == "from" => {
                let source = self.workspace.engine.sources.read(self.template_of(tag)?).ok()??;
                let exported = super::symbols::of_jinja(&source.text).into_iter().map(|symbol| symbol.name);
                offers(OfferKind::Variable, exported.filter(|name| !name.starts_with('_')))
            }
            "." | "as" => return None,
            _ => self.keys(OfferKind::Variable, &self.see(tag, false, "")?.turns.first()?.parts),
        };
        Some((word.start, found))
    }

    fn complete_lookup(&self, tag: &Tag, lookup: &Lookup) -> Option<Vec<Offer>> {
        let release = self.release();
        let modules = signatures::execution_modules(release);
        let functions = |module| signatures::execution_functions(release, module);
        let mut found = match (lookup.owner, lookup.owner.strip_prefix("salt.").filter(|module| is_name(module))) {
            ("salt", _) if lookup.is_attribute => offers(OfferKind::Sls, modules),
            ("salt", _) => {
                let all = modules.flat_map(|module| functions(module).map(move |name| format!("{module}.{name}")));
                offers(OfferKind::Function, all)
            }
            (_, Some(module)) => offers(OfferKind::Function, signatures::execution_functions(release, module)),
            _ => self.keys(OfferKind::Key, &self.owner(tag, lookup)?.0),
        };
        // `pillar.my-app` would be a subtraction.
        found.retain(|offer| !lookup.is_attribute || is_name(&offer.label));
        Some(found)
    }

    fn keys(&self, kind: OfferKind, parts: &[(Value, Value)]) -> Vec<Offer> {
        let offer = |(key, value): &(Value, Value)| {
            let is_callable =
                matches!(value.kind, Kind::Object(_)) && matches!(value.type_name(), "Macro" | "function");
            let detail = preview(&self.masked(key, value), DETAIL_WIDTH);
            Some(Offer::new(if is_callable { OfferKind::Function } else { kind }, self.typable(key)?, detail))
        };
        parts.iter().filter_map(offer).collect()
    }

    /// Nothing for a name that is secret or unknown.
    fn typable(&self, name: &Value) -> Option<String> {
        Some(self.workspace.label(name)).filter(|label| *label == name.to_text())
    }

    fn complete_yaml(&self, offset: usize) -> Option<(usize, Vec<Offer>)> {
        let (line, above) = self.line_until(offset).filter(|_| self.is_sls())?;
        let key = line.key.clone().map(|key| &self.text()[key]);
        let typed = &self.text()[line.value.start..offset];
        let data = key.filter(|_| line.is_item && !self.is_pillar()).and_then(|key| data_named_by(self.compiled, key));
        if typed.contains([' ', '#', '{'])
            || self.text()[..offset].ends_with(':') && (data.is_none() || typed.is_empty())
            || line.is_item && self.text()[..offset].ends_with('-') && typed.is_empty()
        {
            return None;
        }
        let (roots, start) = (self.home.roots, line.value.start + usize::from(typed.starts_with(['\'', '"'])));
        if let Some((_, data)) = data {
            return self.complete_path(data, start..offset);
        }
        let found = match (&above[..], key) {
            ([_, _, ..], Some("match")) if self.is_top() => offers(OfferKind::Keyword, MATCHERS),
            ([env, _, ..], _) if self.is_top() && line.is_item => self.sls_names(roots, key.unwrap_or(env)),
            (["include"], None) if typed.starts_with('.') => self.relative_names(typed),
            (["include"], _) if line.is_item => self.sls_names(roots, key.unwrap_or(self.home.env)),
            _ if self.is_top() => return None,
            (_, None) if self.is_pillar() && !line.is_item => self.pillar_keys(offset, &above)?,
            _ if self.is_pillar() => return None,
            (["exclude"], Some(module)) => self.targets(offset, Some(module), None),
            (["extend"], None) => self.targets(offset, Some("id"), None),
            (["extend", above @ ..] | above, _) => self.complete_state(offset, &line, above, key)?,
        };
        Some((start, found))
    }

    /// The next key of a path such as `a:b`.
    fn complete_path(&self, data: &Value, typed: Range<usize>) -> Option<(usize, Vec<Offer>)> {
        let (path, start) = match self.text()[typed.clone()].rsplit_once(':') {
            Some((above, _)) => (path_in(data, above), typed.start + above.len() + 1),
            None => (vec![], typed.start),
        };
        let owner = look_up(data, &path)?.1;
        let inherited = (data.marks | owner.marks) & Marks::CONTAGIOUS;
        let parts: Vec<_> = owner.pairs().into_iter().map(|(key, part)| (key, part.marked(inherited))).collect();
        Some((start, self.keys(OfferKind::Key, &parts)))
    }

    fn complete_state(&self, offset: usize, line: &Line, above: &[&str], key: Option<&str>) -> Option<Vec<Offer>> {
        let release = self.release();
        let functions = |module| {
            self.workspace
                .state_functions(release, module)
                .into_iter()
                .map(move |function| format!("{module}.{function}"))
        };
        Some(match (above, key) {
            ([_], None) if !line.is_item => {
                offers(OfferKind::Function, self.workspace.state_modules(release).flat_map(functions))
            }
            ([_, function], None) if line.is_item => self.arguments(offset, function),
            ([id, .., requisite], _) if line.is_item && RequisiteKind::parse(requisite).is_some() => {
                self.targets(offset, key, Some(id))
            }
            _ => return None,
        })
    }

    /// Those that the state does not have yet. `declared` is `module.function`, or only the module.
    fn arguments(&self, offset: usize, declared: &str) -> Vec<Offer> {
        let (text, release) = (self.text(), self.release());
        let lines = layout::lines(text, &self.tags);
        let own = lines.iter().position(|line| line.value.end >= offset);
        let is_beside =
            |(index, line): &(usize, &Line)| own.is_some_and(|own| own != *index && lines[own].parent == line.parent);
        let written = |(_, line): (usize, &Line)| &text[line.key.clone().unwrap_or(line.value.clone())];
        let given: Vec<_> = lines.iter().enumerate().filter(is_beside).map(written).collect();
        let signature = match declared.split_once('.') {
            Some((module, function)) => self.workspace.state_parameters(release, module, function),
            None => given.iter().find_map(|function| self.workspace.state_parameters(release, declared, function)),
        };
        if signature.is_none() && !declared.contains('.') {
            return offers(OfferKind::Function, self.workspace.state_functions(release, declared));
        }
        let own = signature.iter().flat_map(|signature| {
            let is_required = move |name| name != "name" && signature.required.contains(&name);
            signature
                .names
                .iter()
                .map(move |&name| (name, OfferKind::Argument, if is_required(name) { "required" } else { "" }))
        });
        let public =
            signatures::keywords(release).filter(|name| !name.starts_with('_') && !matches!(*name, "fun" | "state"));
        let all = own.chain(public.map(|name| -> (&str, _, _) { (name, OfferKind::Keyword, "for any state") }));
        let has_colon = text[offset..].trim_start_matches(is_in_name).starts_with(':');
        let suffix = if has_colon { "" } else { ": " };
        let wanted = all.filter(|(name, ..)| !given.contains(name));
        wanted.map(|(name, kind, detail)| Offer { suffix, ..Offer::new(kind, name, detail) }).collect()
    }

    /// What a requisite can name after `module:`; or without a module, each state as `module: id`.
    fn targets(&self, offset: usize, module: Option<&str>, own_id: Option<&str>) -> Vec<Offer> {
        let compiled = self.without_line(offset);
        let mut files: Vec<_> = compiled.highstate.iter().flat_map(|high| high.files.iter()).collect();
        files.sort_by_key(|file| file.render.file != self.source.id);
        if module == Some("sls") {
            return offers(OfferKind::Sls, files.iter().map(|file| file.sls.name.clone()));
        }
        let mut states: Vec<(String, String, String)> = vec![];
        // If the file does not render even so, the IDs that are written out in it still count.
        if files.first().is_none_or(|first| first.render.file != self.source.id || first.render.failed) {
            for state in self.symbols().into_iter().filter(|state| !state.name.contains("{{")) {
                let declared =
                    state.children.iter().map(|function| function.name.split('.').next().unwrap_or_default());
                states.extend(declared.map(|module| (module.into(), state.name.clone(), String::new())));
            }
        }
        for (file, declaration) in
            files.iter().flat_map(|file| file.sls.declarations.iter().map(move |one| (file, one)))
        {
            let names = declaration
                .calls
                .iter()
                .map(|call| &call.name.value)
                .filter(|_| module.is_some_and(|module| module != "id"));
            let labels = [&declaration.id.value].into_iter().chain(names).filter_map(|name| self.typable(name));
            states
                .extend(labels.map(|label| (declaration.module.text().into(), label, format!("in {}", file.sls.name))));
        }
        let offer = |(declared, label, detail): (String, String, String)| match module {
            _ if Some(label.as_str()) == own_id && module.is_none() => None,
            None => Some(Offer::new(OfferKind::State, format!("{declared}: {label}"), detail)),
            Some(module) => (module == "id" || module == declared).then(|| Offer::new(OfferKind::State, label, detail)),
        };
        states.into_iter().filter_map(offer).collect()
    }

    /// The compile without the line that is being typed, which is likely to be what breaks the file.
    fn without_line(&self, offset: usize) -> crate::inspect::Compiled {
        let mut text = self.text().to_string();
        text.replace_range(self.line_range(offset), "");
        let workspace = self.workspace.with_buffer(self.source.id, Some(text));
        let own = crate::salt::sls_name(&self.home.name.to_string_lossy()).map(|name| [name.to_string()]);
        let instead = own.as_ref().filter(|_| !self.is_reached()).map(|names| &names[..]);
        workspace.compile(
            self.compiled.minion.clone(),
            if self.is_pillar() { Stage::Pillar } else { Stage::Highstate },
            instead,
        )
    }

    /// The keys that other files give the minion at this depth, for overriding.
    fn pillar_keys(&self, offset: usize, above: &[&str]) -> Option<Vec<Offer>> {
        let pillar = self.without_line(offset).pillar;
        let others = pillar.layers.iter().rev().filter_map(|layer| {
            let path = if above.is_empty() { vec![] } else { path_in(&layer.data, &above.join(":")) };
            Some(look_up(&layer.data, &path)?.1.pairs())
        });
        let parts: Vec<_> = others.flatten().filter(|(key, _)| key.origin.file() != self.source.id).collect();
        Some(self.keys(OfferKind::Key, &parts)).filter(|found| !found.is_empty())
    }

    fn sls_names(&self, roots: &Roots, env: &str) -> Vec<Offer> {
        let own = crate::salt::sls_name(&self.home.name.to_string_lossy());
        let listing = self.workspace.engine.listing(roots, env);
        offers(
            OfferKind::Sls,
            listing.states.iter().filter(|name| *name != "top" && Some(*name) != own.as_ref()).cloned(),
        )
    }

    fn relative_names(&self, typed: &str) -> Vec<Offer> {
        let dots = &typed[..typed.len() - typed.trim_start_matches('.').len()];
        let Some(package) = self.absolute_sls(dots) else { return vec![] };
        let all = self.sls_names(self.home.roots, self.home.env);
        offers(
            OfferKind::Sls,
            all.iter().filter_map(|offer| Some(format!("{dots}{}", offer.label.strip_prefix(&package)?))),
        )
    }
}

/// The paths beneath the folder that has been typed so far.
fn paths<'p>(typed: &str, all: impl IntoIterator<Item = &'p smol_str::SmolStr>) -> Vec<Offer> {
    let folder = &typed[..typed.rfind('/').map_or(0, |slash| slash + 1)];
    offers(
        OfferKind::File,
        all.into_iter().filter(|path| path.starts_with(folder) && !path.starts_with(".git")).cloned(),
    )
}

fn is_name(text: &str) -> bool {
    Token { text, start: 0 }.is_name() && text.chars().all(is_in_name)
}
