//! Where what is under a cursor is used. Any minion may use it in a line that no other reaches, so
//! all are compiled: a few at a time, and what they show is kept until the next change.

use indexmap::IndexSet;

use rustc_hash::FxHashMap;
use smol_str::SmolStr;

use super::Span;
use super::cursor::Cursor;
use super::file_context::{FileContext, states_declared, states_named};
use super::fleet_index::FleetIndex;
use crate::base::Place;
use crate::salt::lowstate::Via;
use crate::value::{Input, Value};
use crate::workspace::fleet::{CancelToken, FleetRun};
use crate::workspace::{CompileRequest, Compiled, Sharing, Workspace};

#[derive(Clone, PartialEq, Eq, Hash)]
enum Subject {
    Key(Input, Vec<Value>),
    /// By the lines of their functions, which are the same for every minion.
    States(Vec<Place>),
}

#[derive(Default)]
pub struct Searches {
    /// By the subject, and whether its definitions count too.
    by_subject: FxHashMap<(Subject, bool), Search>,
    /// The subject at each cursor that has been asked about, which can take a render to find.
    subjects: FxHashMap<Place, Option<Subject>>,
}

struct Search {
    run: FleetRun,
    sharing: Sharing,
    places: IndexSet<Place>,
}

impl FileContext<'_> {
    /// Does one step of the search. Returns `None` while minions are left; the next call goes
    /// on from there.
    pub fn references(&self, offset: usize, with_definitions: bool) -> Option<Vec<Span>> {
        let searches = &mut *self.editor.fleet.searches.borrow_mut();
        let subject = searches
            .subjects
            .entry(self.source.place(offset))
            .or_insert_with(|| self.subject(offset));
        let Some(subject) = subject.clone() else { return Some(vec![]) };
        let search =
            searches.by_subject.entry((subject.clone(), with_definitions)).or_insert_with(|| {
                let minions = subject.possible_users(&self.editor.fleet.fleet_index);
                Search {
                    sharing: Sharing::among(self.workspace, &minions),
                    run: FleetRun::interactive(minions),
                    places: IndexSet::new(),
                }
            });
        let (workspace, request) = (self.workspace, CompileRequest::default());
        let question = |it: &Compiled| subject.mentions(workspace, it, with_definitions);
        let mentions = |id: &SmolStr| {
            search.sharing.ask(workspace, id, &request, question).unwrap_or_default()
        };
        let batch = search.run.next_batch(&CancelToken::NEVER, mentions);
        search.places.extend(batch.into_iter().flatten().flat_map(|(_, places)| places));
        if !search.run.is_done() {
            return None;
        }
        search.places.sort_by_cached_key(|place| place.sort_key());
        Some(self.spans(search.places.iter().copied()))
    }

    fn subject(&self, offset: usize) -> Option<Subject> {
        if let Some(tag) = self.tag_at(offset) {
            let (input, path) =
                self.entry(tag, &Cursor::new(self.text(), tag, offset).lookup_made()?)?.input?;
            return (input != Input::Options).then_some(Subject::Key(input, path));
        }
        let place = self.source.place(offset);
        let mut states = states_named(self.compiled, place);
        if states.is_empty() {
            states = states_declared(self.compiled, place);
        }
        if states.is_empty() {
            return Some(Subject::Key(Input::Pillar, self.pillar_key_at(place)?));
        }
        Some(Subject::States(states.iter().map(|state| state.place()).collect()))
    }
}

impl Subject {
    /// Any minion can read a key, but only one that has a state can wait for it.
    fn possible_users(&self, fleet_index: &FleetIndex) -> Vec<SmolStr> {
        let may_use = |id: &&SmolStr| match self {
            Self::States(declared) if fleet_index.is_fresh(id) => {
                declared.iter().any(|place| fleet_index.reaches(id, place.file()))
            }
            _ => true,
        };
        fleet_index.ids().filter(may_use).cloned().collect()
    }

    fn mentions(
        &self,
        workspace: &Workspace,
        compiled: &Compiled,
        with_definitions: bool,
    ) -> Vec<Place> {
        let mut places = vec![];
        match self {
            Self::Key(input, path) => {
                places.extend(
                    workspace.uses(compiled, *input, path).iter().map(|found| found.location.place),
                );
                if with_definitions && *input == Input::Pillar {
                    places.extend(workspace.definition_places(compiled, path));
                }
            }
            Self::States(declared) => {
                let chunks = compiled.lowstate.iter().flat_map(|lowstate| lowstate.chunks());
                for state in chunks.filter(|state| declared.contains(&state.place())) {
                    let reverse = state.requisites().filter(|edge| edge.via == Via::Reverse);
                    places.extend(state.dependents().chain(reverse).map(|edge| edge.place));
                    places.extend(with_definitions.then(|| state.id().pos));
                }
            }
        }
        places
    }
}
