//! The answer of a data command for one minion: a stage's data, masked, with the unknowns that it
//! rests on.

use std::collections::BTreeSet;

use indexmap::IndexSet;
use rustc_hash::FxHashMap;

use super::FileDetail;
use crate::base::{Code, Doubt, Place, Problem, Severity};
use crate::check;
use crate::salt::{Gap, GapKind};
use crate::value::{Marks, Value, merge, unknown};
use crate::workspace::{Compiled, Location, Redacted, Stage, Workspace};

/// The notes that say what a whole answer rests on, which are shown even beside a complete one.
const PREMISES: [Code; 2] = [Code::UncertainPillarenv, Code::UnknownRelease];

/// Which of a minion's data is asked for.
#[derive(Clone, Copy, Default)]
pub struct Question<'a> {
    pub stage: Stage,
    /// A pillar key such as `a:b`, or the path of a written file or of a folder of them.
    pub only: Option<&'a str>,
    pub detail: FileDetail,
}

#[derive(Default)]
pub struct StageOutput {
    /// Nothing if Salt would refuse the minion.
    pub data: Option<Redacted<Value>>,
    /// It rests on no unknown, and no part of it failed.
    pub is_complete: bool,
    /// Why states cannot write the files that it has, where the compile has not found that.
    pub problems: Vec<Problem>,
    /// For one key of pillar or one state, the only unknowns that it may rest on, the likeliest
    /// first.
    pub own_gaps: Option<Vec<Gap>>,
}

impl Workspace {
    pub fn answer(&self, compiled: &Compiled, question: Question) -> StageOutput {
        match compiled.refused_at() {
            Some(_) => StageOutput::default(),
            None => self.partial_answer(compiled, question),
        }
    }

    /// Whatever did compile, even if Salt would refuse the minion. A mapping then says so under
    /// `_refused`.
    pub(crate) fn partial_answer(&self, compiled: &Compiled, question: Question) -> StageOutput {
        let Question { stage, only, detail } = question;
        let is_broken = compiled.outcomes().any(|(_, outcome)| outcome.is_broken());
        let files = if stage == Stage::Files { self.files_at(compiled, only) } else { vec![] };
        let picked = match (stage, only) {
            (Stage::Files, _) => self.files_data(compiled, &files, detail),
            (_, None) => compiled.data(stage),
            (_, Some(key)) => compiled.data(stage).map(|all| {
                Value::map(merge::traverse(&all, &key.into(), ":").map(|found| (key, found)))
            }),
        };
        let Some(picked) = picked else { return StageOutput::default() };
        let mut gaps = compiled.gaps_behind(&picked);
        let own_gaps = only.filter(|_| stage == Stage::Pillar).map(|key| {
            super::key_gaps::retain(self, compiled, key, &picked, &mut gaps);
            gaps.iter().copied().cloned().collect()
        });
        let has_failed_file = files.iter().any(|file| file.has_failed());
        let problems = files.iter().filter_map(|file| file.problem.as_deref().cloned()).collect();
        let picked = if gaps.is_empty() { picked } else { self.with_gaps(&picked, &gaps) };
        let refused_at = compiled.refused_at();
        let picked = match refused_at.filter(|_| picked.as_map().is_some()) {
            Some(at) => Value::map(
                picked.pairs().into_iter().chain([("_refused".into(), at.name().into())]),
            ),
            None => picked,
        };
        let is_complete = gaps.is_empty() && !has_failed_file && !is_broken;
        StageOutput { data: Some(self.mask.value(&picked)), is_complete, problems, own_gaps }
    }

    /// A mapping lists all gaps under `_unknown`. A lowstate lists under each chunk those that
    /// touch it.
    fn with_gaps(&self, data: &Value, gaps: &[&Gap]) -> Value {
        let data = data.cow_copy();
        if let Some(map) = data.as_map() {
            map.insert("_unknown", Value::list(gaps.iter().map(|gap| self.describe_gap(gap))));
        }
        let (mut hiding, mut by_unknown) = (vec![], FxHashMap::<_, Vec<_>>::default());
        for (index, gap) in gaps.iter().enumerate() {
            if gap.hides_data() { &mut hiding } else { by_unknown.entry(gap.unknown).or_default() }
                .push(index);
        }
        for chunk in
            data.as_list().map(|chunks| chunks.read()).iter().flat_map(|chunks| chunks.iter())
        {
            let marks = chunk.deep_marks();
            let text = if marks.contains(Marks::UNKNOWN) { chunk.repr() } else { String::new() };
            let named = unknown::tokens(&text).filter_map(|(_, found)| by_unknown.get(&found));
            let touching: BTreeSet<_> =
                named.chain(marks.contains(Marks::GUESSED).then_some(&hiding)).flatten().collect();
            let own: Vec<_> =
                touching.into_iter().map(|index| self.describe_gap(gaps[*index])).collect();
            if let (Some(map), false) = (chunk.as_map(), own.is_empty()) {
                map.insert("__unknown__", Value::list(own));
            }
        }
        data
    }

    fn describe_gap(&self, gap: &Gap) -> Value {
        let kind = match gap.kind {
            GapKind::Call { .. } => "call",
            GapKind::Value => "value",
            GapKind::Guess => "guess",
            GapKind::Source => "source",
        };
        let place = self
            .locate(gap.place)
            .into_iter()
            .flat_map(|location| Location::fields(Some(location)));
        Value::map([(kind, Value::from(&*gap.unknown.question()))].into_iter().chain(place))
    }

    /// What a reader of an answer must be told: every error, and why the answer is incomplete or
    /// assumed. Warnings are left to `check`.
    pub(crate) fn reasons(&self, compiled: &Compiled, answer: &StageOutput) -> Vec<Problem> {
        let is_complete = answer.is_complete;
        // A refusal concerns every key.
        let only = answer.own_gaps.as_ref().filter(|_| compiled.refused_at().is_none());
        let concerns = |place: Place| {
            only.is_none_or(|gaps| {
                place.is_none() || gaps.iter().any(|it| it.place.file() == place.file())
            })
        };
        let matters = |problem: &&Problem| {
            problem.severity() == Severity::Error
                || !is_complete && problem.severity() == Severity::Note && concerns(problem.place)
                || PREMISES.contains(&problem.code)
        };
        let mut reasons: IndexSet<Problem> = compiled.problems().filter(matters).cloned().collect();
        let explained = reasons.iter().filter(|it| it.value_doubt.contains(Doubt::ABSENT));
        let explained: IndexSet<_> = explained.map(|problem| problem.place).collect();
        let is_open = |gap: &&Gap| !explained.contains(&gap.place);
        let open = match only {
            Some(gaps) => gaps.iter().find(is_open),
            None => compiled.gaps().find(is_open),
        };
        reasons.extend(open.filter(|_| !is_complete).map(why_incomplete));
        reasons.extend(check::assumed_grains(&compiled.minion));
        self.trace_secrets_for(compiled, reasons.iter());
        reasons.into_iter().collect()
    }
}

/// The note for an answer that rests on an unknown.
pub fn why_incomplete(gap: &Gap) -> Problem {
    let message = format!(
        "the answer may rest on `{}`, which only a minion could tell",
        gap.unknown.question()
    );
    let help = "`saltscope stubs` prints a file in which to answer each call, and --grains supplies grains";
    *Problem::note(Code::UnansweredCall, message).at(gap.place).with_help(help)
}
