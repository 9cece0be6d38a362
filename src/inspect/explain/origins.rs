//! Why a pillar key has its value: every definition in merge order, and the rule that decided between them.

use super::{Mention, Trace, look_up};
use crate::inspect::{Compiled, Location, Workspace};
use crate::salt::pillar::{Layer, Merger, Source};
use crate::salt::top::Top;
use crate::source::Place;
use crate::value::Value;

pub struct Explanation {
    pub key: String,
    /// Masked. Nothing if the key is absent.
    pub value: Option<Value>,
    /// From first merged to last.
    pub origins: Vec<Origin>,
}

pub struct Origin {
    pub role: OriginRole,
    pub location: Option<Location>,
    /// Masked.
    pub value: Value,
    /// The target in the top file, then each include.
    pub via: Vec<Mention>,
    /// What decided its role, if there was anything to decide.
    pub rule: Option<String>,
    pub trace: Trace,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OriginRole {
    /// Several can win together, where mappings or lists merge.
    Wins,
    Overridden,
    /// It stands in a file that another file hides.
    Shadowed,
}

impl OriginRole {
    pub fn name(self) -> &'static str {
        match self {
            Self::Wins => "wins",
            Self::Overridden => "overridden",
            Self::Shadowed => "shadowed",
        }
    }
}

/// What one layer says at a path.
pub(super) struct Definition<'a> {
    pub layer: &'a Layer,
    pub key: Value,
    pub value: Value,
    pub lost_to: Option<Replacement<'a>>,
}

/// A later value at the same path or above it, that took the place of a definition.
#[derive(Clone)]
pub(super) struct Replacement<'a> {
    pub layer: &'a Layer,
    pub key: Value,
    pub value: Value,
    /// How many keys of the path lead to it.
    pub depth: usize,
}

/// Replays the merge at one path.
pub(super) fn definitions<'a>(compiled: &'a Compiled, merger: Merger, path: &[Value]) -> Vec<Definition<'a>> {
    let mut all: Vec<Definition> = vec![];
    for layer in &compiled.pillar.layers {
        let earlier = all.last().filter(|last| last.lost_to.is_none()).map(|last| last.value.clone());
        if let Some(replacement) = replacement(layer, merger, path, earlier.as_ref()) {
            for definition in all.iter_mut().rev().take_while(|definition| definition.lost_to.is_none()) {
                definition.lost_to = Some(replacement.clone());
            }
        }
        all.extend(look_up(&layer.data, path).map(|(key, value)| Definition { layer, key, value, lost_to: None }));
    }
    // Includes are merged among themselves first, which a replay in a straight line cannot know. The result does.
    if let Some((_, result)) = look_up(&compiled.pillar.data, path).filter(|(_, result)| result.as_map().is_some()) {
        all.iter_mut()
            .filter(|definition| survives_in(&definition.value, &result))
            .for_each(|definition| definition.lost_to = None);
    }
    all
}

fn replacement<'a>(
    layer: &'a Layer,
    merger: Merger,
    path: &[Value],
    earlier: Option<&Value>,
) -> Option<Replacement<'a>> {
    (1..=path.len()).map_while(|depth| Some((depth, look_up(&layer.data, &path[..depth])?))).find_map(
        |(depth, (key, value))| {
            let against = earlier.filter(|_| depth == path.len());
            let merges = match merger {
                Merger::Recurse { .. } if value.as_map().is_some() => {
                    against.is_none_or(|earlier| earlier.as_map().is_some())
                }
                Merger::Recurse { merge_lists: true } if value.as_list().is_some() => {
                    against.is_none_or(|earlier| earlier.as_list().is_some())
                        && (depth == path.len() || path[depth].as_int().is_some())
                }
                _ => false,
            };
            (!merges).then_some(Replacement { layer, key, value, depth })
        },
    )
}

/// Whether some value that a definition holds is still the one in the result, and only this definition can be why.
fn survives_in(defined: &Value, result: &Value) -> bool {
    match (defined.as_map(), result.as_map()) {
        (Some(defined), Some(result)) => {
            let result = result.inspect();
            defined.inspect().iter().any(|(key, value)| result.get(key).is_some_and(|kept| survives_in(value, kept)))
        }
        _ => defined.site == result.site && defined == result,
    }
}

impl Workspace {
    pub fn explain(&self, compiled: &Compiled, path: &[Value]) -> Explanation {
        let result = look_up(&compiled.pillar.data, path);
        let definitions = definitions(compiled, Merger::new(&self.site.options), path);
        let is_winner = |definition: &Definition| match &result {
            Some((_, value)) if value.is_container() => definition.lost_to.is_none(),
            Some((_, value)) => definition.lost_to.is_none() && definition.value.site == value.site,
            None => false,
        };
        let winners = definitions.iter().filter(|definition| is_winner(definition)).count();
        let (mut origins, mut rest) = (vec![], definitions.iter().peekable());
        for layer in &compiled.pillar.layers {
            for hidden in self.engine.hidden_layers(&compiled.minion, layer) {
                if let Some((key, value)) = look_up(&hidden.data, path) {
                    let rule = format!("Salt reads only the first file of that name, which is {}", self.name_of(layer));
                    origins.push(self.origin(
                        compiled,
                        OriginRole::Shadowed,
                        Some(&hidden),
                        (&key, &value),
                        Some(rule),
                    ));
                }
            }
            if let Some(definition) = rest.next_if(|definition| std::ptr::eq(definition.layer, layer)) {
                let (role, rule) = match &definition.lost_to {
                    _ if is_winner(definition) => (
                        OriginRole::Wins,
                        (winners > 1).then(|| format!("merged, as {} is", definition.value.described())),
                    ),
                    lost_to => {
                        (OriginRole::Overridden, lost_to.as_ref().map(|winner| self.rule(definition, winner, path)))
                    }
                };
                origins.push(self.origin(compiled, role, Some(layer), (&definition.key, &definition.value), rule));
            }
        }
        // A value can get to a path that no layer gives it: through a YAML alias, a merged list or a decryption.
        if let Some((key, value)) = result.as_ref().filter(|_| winners == 0) {
            let has_it = |layer: &&Layer| matches!(layer.source, Source::Sls { file, .. } if file == value.site.file());
            origins.retain(|origin| origin.location.is_none_or(|location| location.place != key.origin));
            origins.push(self.origin(
                compiled,
                OriginRole::Wins,
                compiled.pillar.layers.iter().rfind(has_it),
                (key, value),
                None,
            ));
        }
        let value = result.map(|(key, value)| self.mask.value_under(&key, &value));
        Explanation { key: self.key_text(path), value, origins }
    }

    fn origin(
        &self,
        compiled: &Compiled,
        role: OriginRole,
        layer: Option<&Layer>,
        (key, value): (&Value, &Value),
        rule: Option<String>,
    ) -> Origin {
        let fallback = match layer.map(|layer| &layer.source) {
            Some(Source::Sls { file, .. }) => file.start(),
            Some(Source::External(name)) => name.site,
            _ => Place::NONE,
        };
        Origin {
            role,
            location: self.locate(key.origin.or(key.site).or(value.origin).or(fallback)),
            value: self.mask.value_under(key, value),
            via: layer.map(|layer| self.via(&compiled.pillar.top, &layer.via)).unwrap_or_default(),
            rule,
            trace: self.trace(compiled, value),
        }
    }

    /// The lines that brought a file in, given the names on them.
    pub(super) fn via(&self, top: &Top, names: &[Value]) -> Vec<Mention> {
        let describe = |(index, name): (usize, &Value)| match top.block_of(name) {
            Some(block) if index == 0 => self.mention(name.site, block.expression.shown()),
            None if index == 0 => self.mention(name.site, name.named()),
            _ => self.mention(name.site, format!("includes {}", name.named())),
        };
        names.iter().enumerate().map(describe).collect()
    }

    pub(super) fn name_of(&self, layer: &Layer) -> String {
        match &layer.source {
            Source::Sls { file, .. } => self.path(*file).display().to_string(),
            Source::External(name) => format!("the external pillar `{}`", name.to_text()),
            Source::Override => "the override".into(),
        }
    }

    pub(super) fn rule(&self, loser: &Definition, winner: &Replacement, path: &[Value]) -> String {
        let leads = |outer: &Layer, inner: &Layer| outer.via.iter().zip(&inner.via).all(|(a, b)| a.site == b.site);
        let (earlier, later) = (loser.layer, winner.layer);
        let order = match (&earlier.source, &later.source) {
            (_, Source::Override) => "the override beats everything".into(),
            (Source::External(_), Source::Sls { .. }) => "with `ext_pillar_first`, files are merged last".into(),
            (Source::External(_), _) => "it is later in `ext_pillar`".into(),
            (Source::Sls { roots, env, .. }, Source::Sls { roots: later_roots, env: later_env, .. })
                if roots.id == later_roots.id =>
            {
                match () {
                    () if env != later_env => format!("the environment `{later_env}` is merged later"),
                    () if leads(later, earlier) && later.via.len() < earlier.via.len() => {
                        "a file beats what it includes".into()
                    }
                    () if leads(earlier, later) && later.via.len() > earlier.via.len() => {
                        "`pillar_includes_override_sls` is on".into()
                    }
                    () if leads(earlier, later) => "a glob takes its files in alphabetical order".into(),
                    () if earlier.via.first().map(|name| name.site) == later.via.first().map(|name| name.site) => {
                        "it is included later".into()
                    }
                    () => "it is later in the top file".into(),
                }
            }
            _ => String::from("external pillar is merged last"),
        };
        let place = self.locate(winner.key.origin).map_or_else(|| self.name_of(later), |location| location.to_string());
        let above = self.key_text(&path[..winner.depth]);
        let what = match (winner.depth == path.len(), winner.value.as_map(), winner.value.as_list()) {
            (true, _, Some(_)) if loser.value.as_list().is_some() => {
                format!("the list is replaced, not extended, by {place}")
            }
            (true, None, _) => format!("replaced by {place}"),
            (true, Some(_), _) if loser.value.as_map().is_none() => format!("replaced by {place}"),
            (_, Some(_), _) => format!("the merging strategy lets {place} replace all of `{above}`"),
            (false, ..) => format!("wiped by {place}, which sets `{above}` to {}", winner.value.described()),
        };
        format!("{what}: {order}")
    }
}
