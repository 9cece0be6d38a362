//! Finds the edited line behind a change, starting from the places that its values passed through.

use std::cell::{OnceCell, RefCell};
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::compare::Comparer;
use super::compare::values::Rule;
use super::edits::{Edit, Edits};
use super::side::DiffSide;
use super::{AFTER, BEFORE, Cause};
use crate::base::{FileId, Place};
use crate::query::explain::look_up;
use crate::salt::highstate::includers;
use crate::salt::pillar::Source;
use crate::salt::{Highstate, Render};
use crate::value::{Extent, Input, Read, Value};
use crate::workspace::Stage;

/// For each side, the places that have to do with a change, the most telling first.
pub type Trail = [Vec<Place>; 2];

/// What the searches for one minion's causes have in common. There may be a change for each of its
/// keys and files, so no search goes through them all.
#[derive(Default)]
pub struct CauseIndex<'a> {
    /// Each pillar key that differs, with the edit behind it.
    pub pillar: Vec<(Vec<Value>, Cause)>,
    /// By path: the first cause at or beneath it, and whether that is the path of the change.
    /// It is made once pillar has been compared.
    by_path: OnceCell<FxHashMap<Vec<Value>, (Cause, bool)>>,
    files: [OnceCell<FxHashMap<FileId, FileUse<'a>>>; 2],
    /// A loop has one place for many changes.
    searched: RefCell<FxHashMap<SearchKey, Option<Cause>>>,
}

/// The number of a way of searching, the stage, the side and the place.
type SearchKey = (usize, Stage, usize, Place);

/// What one side makes of a file.
#[derive(Default)]
struct FileUse<'a> {
    readers: Vec<(Stage, &'a Arc<Render>)>,
    is_rendered: bool,
    /// Its first position among the layers of pillar, and among the SLS files of the highstate.
    layer: Option<usize>,
    sls: Option<usize>,
}

struct Search<'s, 'a> {
    comparer: &'s Comparer<'a>,
    sides: [DiffSide<'a>; 2],
    edits: &'a Edits,
    stage: Stage,
}

impl<'a> Comparer<'a> {
    /// Nothing if the sides have the same files, or no edit explains it.
    pub(super) fn edit_behind(&self, stage: Stage, trail: &Trail) -> Option<Cause> {
        let search =
            Search { comparer: self, sides: [self.before?, self.after], edits: self.edits?, stage };
        // Each of these is less certain than the one before.
        let other_ways = [
            Search::in_mention,
            Search::in_key_read_on_line,
            Search::in_value_pasted_on_line,
            Search::above,
            Search::in_key_read,
            Search::in_render,
            Search::in_tops,
        ];
        let known = |side: usize| {
            trail[side].iter().filter(|place| !place.is_none()).map(move |place| (side, *place))
        };
        let places = || [AFTER, BEFORE].into_iter().flat_map(known);
        places().find_map(|(side, place)| search.on_line(side, place)).or_else(|| {
            self.has_searched_minion.set(true);
            other_ways.iter().enumerate().find_map(|(number, way)| {
                places().find_map(|(side, place)| {
                    let mut searched = self.causes.searched.borrow_mut();
                    let known = searched.entry((number, stage, side, place));
                    *known.or_insert_with(|| way(&search, side, place))
                })
            })
        })
    }

    /// The lines that brought an SLS file in, the nearest first.
    pub(super) fn mentions(&self, side: usize, file: FileId) -> Vec<Place> {
        let (Some(view), Some(used)) = (self.side(side), self.use_of(side, file)) else {
            return vec![];
        };
        match (used.layer, used.sls.zip(view.highstate)) {
            (Some(layer), _) => {
                view.pillar.layers[layer].via.iter().rev().map(|name| name.pos).collect()
            }
            (None, Some((index, Highstate { files, .. }))) => {
                let chain = std::iter::once(&files[index]).chain(includers(files, index));
                chain.map(|file| file.mention).collect()
            }
            (None, None) => vec![],
        }
    }

    fn side(&self, side: usize) -> Option<DiffSide<'a>> {
        [self.before, Some(self.after)][side]
    }

    fn use_of(&self, side: usize, file: FileId) -> Option<&FileUse<'a>> {
        let view = self.side(side)?;
        self.causes.files[side].get_or_init(|| file_uses(view)).get(&file)
    }
}

impl CauseIndex<'_> {
    /// The first change to pillar that a read would notice.
    fn noticed_by(&self, read: &Read) -> Option<Cause> {
        let by_path = self.by_path.get_or_init(|| {
            let mut by_path = FxHashMap::default();
            for (path, cause) in &self.pillar {
                for depth in 0..=path.len() {
                    by_path.entry(path[..depth].to_vec()).or_insert((*cause, depth == path.len()));
                }
            }
            by_path
        });
        (0..=read.path.len()).find_map(|depth| {
            let (cause, is_the_change) = by_path.get(&read.path[..depth])?;
            let is_within = depth == read.path.len() && read.extent == Extent::Whole;
            (*is_the_change || is_within).then_some(*cause)
        })
    }
}

impl<'a> Search<'_, 'a> {
    fn on_line(&self, side: usize, place: Place) -> Option<Cause> {
        let edit = self.edits.at(side, place)?;
        // A line that was replaced is best shown by what stands there now.
        let line = edit[AFTER].start + (place.line() - edit[side].start);
        if edit[AFTER].contains(&line) {
            self.cause(AFTER, place.file(), line)
        } else {
            self.cause(side, place.file(), place.line())
        }
    }

    /// For a file that only one side gets: what changed about the top file's entry or the include
    /// that brings it in.
    fn in_mention(&self, side: usize, place: Place) -> Option<Cause> {
        let mentions = self.comparer.mentions(side, place.file());
        let in_other = self.comparer.use_of(1 - side, place.file());
        if mentions.is_empty() || in_other.is_some_and(|used| used.is_rendered) {
            return None;
        }
        let ways = [
            Self::on_line,
            Self::in_key_read_on_line,
            Self::above,
            Self::in_key_read,
            Self::in_render,
        ];
        let by_ways = ways
            .iter()
            .find_map(|way| mentions.iter().find_map(|mention| way(self, side, *mention)));
        by_ways.or_else(|| self.in_target(side, *mentions.last()?))
    }

    /// The change to a pillar key that the target above a line of the state top file names.
    fn in_target(&self, side: usize, mention: Place) -> Option<Cause> {
        let top = self.sides[side].highstate?.top.as_ref()?;
        let entry =
            top.tried().iter().find(|entry| entry.block.names().any(|name| name.pos == mention))?;
        let target = entry.block.expression.to_text();
        let mut changed = self.comparer.causes.pillar.iter();
        changed
            .find(|(path, _)| path.iter().all(|key| target.contains(&*key.to_text())))
            .map(|(_, cause)| *cause)
    }

    fn in_key_read_on_line(&self, side: usize, place: Place) -> Option<Cause> {
        let reads = self.renders(side, place).flat_map(|render| &render.record.reads);
        reads.filter(|read| read.pos.same_line(place)).find_map(|read| self.behind_read(read))
    }

    /// Pillar keeps no deeper origin on its values, but the text that they were loaded from does.
    fn in_value_pasted_on_line(&self, side: usize, place: Place) -> Option<Cause> {
        let texts = self
            .renders(side, place)
            .filter(|_| self.stage == Stage::Pillar)
            .filter_map(|render| render.text.as_ref());
        let runs = texts.flat_map(|text| text.runs_in(0..text.len()));
        runs.filter(|run| run.pos.same_line(place)).find_map(|run| self.on_line(side, run.origin))
    }

    /// The nearest edit above it in its file, where its conditions, loops and variables are.
    fn above(&self, side: usize, place: Place) -> Option<Cause> {
        let edits = self.edits.of(place.file());
        let above = &edits[..edits.partition_point(|edit| edit[side].start <= place.line())];
        self.start_of(place.file(), above.last()?)
    }

    fn in_key_read(&self, side: usize, place: Place) -> Option<Cause> {
        let reads = || self.renders(side, place).flat_map(|render| &render.record.reads);
        let is_above =
            |read: &&Read| read.pos.file() == place.file() && read.pos.line() <= place.line();
        let mut above: Vec<_> = reads().filter(is_above).collect();
        above.sort_by_key(|read| read.pos.line());
        above.into_iter().rev().chain(reads()).find_map(|read| self.behind_read(read))
    }

    /// The first edit in anything that its render read, its own file last.
    fn in_render(&self, side: usize, place: Place) -> Option<Cause> {
        let files = self.renders(side, place).flat_map(|render| render.record.files.iter().rev());
        files
            .chain([&place.file()])
            .find_map(|file| self.start_of(*file, self.edits.of(*file).first()?))
    }

    /// The first edit in a file of this stage. Top files come first among them.
    fn in_tops(&self, side: usize, _: Place) -> Option<Cause> {
        let renders = &self.sides[side].outcome(self.stage.min(Stage::Highstate))?.renders;
        renders
            .iter()
            .find_map(|render| self.start_of(render.file, self.edits.of(render.file).first()?))
    }

    /// The cause of a change to the pillar or the grains that a read would notice.
    fn behind_read(&self, read: &Read) -> Option<Cause> {
        if read.input == Input::Grains {
            let grains = self.sides.map(|diff_side| {
                look_up(&diff_side.minion.grains, &read.path).map(|(_, value)| value)
            });
            let is_same =
                matches!(&grains, [Some(old), Some(new)] if Rule::Exact.is_same(old, new));
            let inner = (!is_same).then(|| Rule::Exact.first_difference(grains))?;
            return [AFTER, BEFORE]
                .into_iter()
                .find_map(|side| self.on_line(side, inner[side].as_ref()?.origin));
        }
        if read.input != Input::Pillar || self.stage == Stage::Pillar {
            return None;
        }
        let cause = self.comparer.causes.noticed_by(read)?;
        let [before, after] =
            self.sides.map(|diff_side| look_up(&diff_side.pillar.data, &read.path));
        let is_same = match (before, after) {
            (Some((_, before)), Some((_, after))) => Rule::Exact.is_same(&before, &after),
            (before, after) => before.is_none() && after.is_none(),
        };
        (!is_same).then_some(cause)
    }

    /// The renders of this stage that read a place's file.
    fn renders(&self, side: usize, place: Place) -> impl Iterator<Item = &'a Arc<Render>> {
        let stage = if self.stage == Stage::Lowstate { Stage::Highstate } else { self.stage };
        let used = self.comparer.use_of(side, place.file());
        let readers = used.into_iter().flat_map(|used| &used.readers);
        readers.filter(move |(own, _)| *own == stage).map(|(_, render)| *render)
    }

    fn start_of(&self, file: FileId, edit: &Edit) -> Option<Cause> {
        let side = if edit[AFTER].is_empty() { BEFORE } else { AFTER };
        self.cause(side, file, edit[side].start)
    }

    fn cause(&self, side: usize, file: FileId, line: u32) -> Option<Cause> {
        Some(Cause {
            location: self.sides[side].workspace.locate(Place::new(file, line, 1))?,
            is_before: side == BEFORE,
        })
    }
}

fn file_uses(view: DiffSide<'_>) -> FxHashMap<FileId, FileUse<'_>> {
    let mut uses = FxHashMap::<_, FileUse>::default();
    for (stage, outcome) in view.outcomes() {
        for render in &outcome.renders {
            uses.entry(render.file).or_default().is_rendered = true;
            for file in &render.record.files {
                uses.entry(*file).or_default().readers.push((stage, render));
            }
        }
    }
    for (index, layer) in view.pillar.layers.iter().enumerate() {
        if let Source::Sls { file, .. } = layer.source {
            uses.entry(file).or_default().layer.get_or_insert(index);
        }
    }
    for (index, file) in view.highstate.iter().flat_map(|high| high.files.iter()).enumerate() {
        uses.entry(file.render.file).or_default().sls.get_or_insert(index);
    }
    uses
}
