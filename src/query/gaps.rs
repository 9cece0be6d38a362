//! What an answer about many minions may have missed.

use smol_str::SmolStr;

use crate::salt::{Gap, MinionKind};
use crate::workspace::Compiled;
use crate::workspace::wording::some_of;

#[derive(Default)]
pub struct Gaps {
    /// Only what did compile was looked at.
    pub broken: Vec<SmolStr>,
    /// A guess, or a source that was not run, may hide more.
    pub guessed: Vec<SmolStr>,
    /// No inventory has their grains.
    pub assumed: Vec<SmolStr>,
}

impl Gaps {
    pub(super) fn of(compiled: &Compiled) -> Self {
        let (mut gaps, id) = (Self::default(), &compiled.minion.id);
        if compiled.outcomes().any(|(_, outcome)| outcome.is_broken()) {
            gaps.broken.push(id.clone());
        } else if compiled.gaps().any(Gap::hides_data) {
            gaps.guessed.push(id.clone());
        }
        if compiled.minion.kind >= MinionKind::Named {
            gaps.assumed.push(id.clone());
        }
        gaps
    }

    pub(super) fn absorb(&mut self, more: Self) {
        self.broken.extend(more.broken);
        self.guessed.extend(more.guessed);
        self.assumed.extend(more.assumed);
    }

    /// Whether something may have been missed for the grains that were used.
    pub fn may_hide_more(&self) -> bool {
        !self.broken.is_empty() || !self.guessed.is_empty()
    }

    /// What stands over the lines that were found by exploring. `who` is the subject.
    pub(crate) fn unreached_heading(&self, who: &str) -> String {
        let unless = match (&self.broken[..], &self.guessed[..]) {
            ([], []) => "",
            ([], _) => ", unless a guess is wrong",
            _ => ", as far as the tree compiles",
        };
        format!("On lines that {who} gets to{unless}")
    }

    /// A sentence for each kind that there is.
    pub(crate) fn remarks(&self) -> Vec<String> {
        let kinds = [
            (&self.broken, "only a part compiles; `saltscope check` says why"),
            (&self.guessed, "an unknown may hide more; `saltscope stubs` lists the calls"),
            (&self.assumed, "the grains are assumed; `--grains` or `--os` gives others"),
        ];
        let given = kinds.into_iter().filter(|(minions, _)| !minions.is_empty());
        given.map(|(minions, why)| format!("On {}, {why}.", some_of(minions))).collect()
    }
}
