//! Whether an explanation is the whole truth, and what its reader must be told if not.

use super::{StateExplanation, look_up};
use crate::base::Problem;
use crate::query::{StageOutput, key_gaps};
use crate::salt::Gap;
use crate::value::Value;
use crate::workspace::{Compiled, Stage, Workspace};

/// What was explained.
pub enum Explained {
    Key(Vec<Value>),
    Grain,
    States(Vec<StateExplanation>),
}

impl Workspace {
    /// Whether it rests on no unknown and no failure, and the [reasons](Workspace::reasons).
    pub(crate) fn caveats(
        &self,
        compiled: Compiled,
        explained: &Explained,
    ) -> (bool, Vec<Problem>) {
        let (stage, data) = match explained {
            Explained::Key(path) => {
                (Stage::Pillar, look_up(&compiled.pillar.data, path).map(|(_, value)| value).into())
            }
            Explained::Grain => (Stage::Lowstate, Value::NONE),
            Explained::States(found) => {
                let chunk = |state: &StateExplanation| {
                    Some(compiled.lowstate.as_ref()?.chunk(state.chunk).to_value())
                };
                (Stage::Lowstate, Value::list(found.iter().filter_map(chunk)))
            }
        };
        let compiled = compiled.until(stage);
        let mut gaps = compiled.gaps_behind(&data);
        let mut answer = StageOutput::default();
        if let Explained::Key(path) = explained
            && let Some(top) = path.first()
        {
            key_gaps::retain(self, &compiled, &top.to_text(), &data, &mut gaps);
            answer.own_gaps = Some(gaps.iter().copied().cloned().collect());
        }
        if let Explained::States(found) = explained {
            // The first unknown is named, so let it be one in the file of a state.
            let is_near = |gap: &Gap| {
                let mut places = found.iter().filter_map(|state| state.location);
                places.any(|location| location.place.file() == gap.place.file())
            };
            if gaps.iter().any(|gap| is_near(gap)) {
                gaps.sort_by_key(|gap| !is_near(gap));
                answer.own_gaps = Some(gaps.iter().copied().cloned().collect());
            }
        }
        answer.is_complete = compiled.refused_at().is_none() && gaps.is_empty();
        (answer.is_complete, self.reasons(&compiled, &answer))
    }
}
