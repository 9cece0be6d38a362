//! Why a pillar key has its value: every definition in merge order, and the rule that decided
//! between them.

use super::merge_replay::{Definition, definitions};
use super::{Mention, Trace, look_up};
use crate::base::Place;
use crate::salt::pillar::{Layer, Merger, Source};
use crate::salt::top::Top;
use crate::value::Value;
use crate::workspace::{Compiled, Location, Redacted, Workspace};

pub struct Explanation {
    pub key: Redacted,
    /// Nothing if the key is absent.
    pub value: Option<Redacted<Value>>,
    /// From first merged to last.
    pub origins: Vec<Origin>,
}

pub struct Origin {
    pub role: OriginRole,
    pub location: Option<Location>,
    pub value: Redacted<Value>,
    /// The target in the top file, then each include.
    pub via: Vec<Mention>,
    /// What decided its role, if there was anything to decide.
    pub rule: Option<Redacted>,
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

impl Workspace {
    pub fn explain(&self, compiled: &Compiled, path: &[Value]) -> Explanation {
        let result = look_up(&compiled.pillar.data, path);
        let definitions = definitions(compiled, Merger::new(&self.site.options), path);
        let is_winner = |definition: &Definition| match &result {
            Some((_, value)) if value.is_container() => definition.lost_to.is_none(),
            Some((_, value)) => definition.lost_to.is_none() && definition.value.pos == value.pos,
            None => false,
        };
        let winners = definitions.iter().filter(|definition| is_winner(definition)).count();
        let (mut origins, mut rest) = (vec![], definitions.iter().peekable());
        for layer in &compiled.pillar.layers {
            origins.extend(self.shadowed_by(compiled, layer, path));
            if let Some(definition) =
                rest.next_if(|definition| std::ptr::eq(definition.layer, layer))
            {
                let (role, rule) = match &definition.lost_to {
                    _ if is_winner(definition) => (
                        OriginRole::Wins,
                        (winners > 1)
                            .then(|| format!("merged, as {} is", definition.value.type_phrase())),
                    ),
                    lost_to => (
                        OriginRole::Overridden,
                        lost_to.as_ref().map(|winner| self.why_lost(definition, winner, path)),
                    ),
                };
                origins.push(self.origin(
                    compiled,
                    role,
                    Some(layer),
                    (&definition.key, &definition.value),
                    rule,
                ));
            }
        }
        // A value can get to a path that no layer gives it: through a YAML alias, a merged list or
        // a decryption.
        if let Some((key, value)) = result.as_ref().filter(|_| winners == 0) {
            let has_it = |layer: &&Layer| matches!(layer.source, Source::Sls { file, .. } if file == value.pos.file());
            origins.retain(|origin| {
                origin.location.is_none_or(|location| location.place != key.origin)
            });
            let layer = compiled.pillar.layers.iter().rfind(has_it);
            origins.push(self.origin(compiled, OriginRole::Wins, layer, (key, value), None));
        }
        let value = result.map(|(key, value)| self.mask.value_under(&key, &value));
        Explanation { key: self.key_text(path), value, origins }
    }

    /// Where the [origins](Explanation::origins) are. It costs the same for a value of any size.
    pub(crate) fn definition_places(&self, compiled: &Compiled, path: &[Value]) -> Vec<Place> {
        let place_in =
            |data: &Value| look_up(data, path).map(|(key, value)| place_of(&key, &value));
        let mut places = Vec::from_iter(place_in(&compiled.pillar.data));
        for layer in &compiled.pillar.layers {
            let hidden = self.engine.hidden_layers(&compiled.minion, layer);
            places.extend(hidden.iter().chain([layer]).filter_map(|layer| place_in(&layer.data)));
        }
        places.retain(|place| !place.is_none());
        places
    }

    /// The definitions in the files that a layer's own file hides.
    fn shadowed_by(&self, compiled: &Compiled, layer: &Layer, path: &[Value]) -> Vec<Origin> {
        let origin = |hidden: &Layer| {
            let (key, value) = look_up(&hidden.data, path)?;
            let rule = format!(
                "Salt reads only the first file of that name, which is {}",
                self.name_of(layer)
            );
            Some(self.origin(
                compiled,
                OriginRole::Shadowed,
                Some(hidden),
                (&key, &value),
                Some(rule),
            ))
        };
        self.engine.hidden_layers(&compiled.minion, layer).iter().filter_map(origin).collect()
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
            Some(Source::External(name)) => name.pos,
            _ => Place::NONE,
        };
        Origin {
            role,
            location: self.locate(place_of(key, value).or(fallback)),
            value: self.mask.value_under(key, value),
            via: layer.map(|layer| self.via(&compiled.pillar.top, &layer.via)).unwrap_or_default(),
            rule: rule.map(|rule| self.say(rule)),
            trace: self.trace(compiled, value),
        }
    }

    /// The lines that brought a file in, given the names on them.
    pub(super) fn via(&self, top: &Top, names: &[Value]) -> Vec<Mention> {
        let describe = |(index, name): (usize, &Value)| match top.block_of(name) {
            Some(block) if index == 0 => {
                self.mention(name.pos, block.expression.repr_for_message())
            }
            None if index == 0 => self.mention(name.pos, name.name_for_message()),
            _ => self.mention(name.pos, format!("includes {}", name.name_for_message())),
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
}

fn place_of(key: &Value, value: &Value) -> Place {
    key.origin.or(key.pos).or(value.origin)
}
