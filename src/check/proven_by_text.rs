//! Problems that the text of the tree proves, whatever was guessed or made up on the way to them.

use super::pillar_layers::SET_HERE;
use super::tag_layout::Written;
use super::tree_text::{as_pattern, words};
use crate::base::{Code, Doubt, Edit, FileId, Place, Problem, Severity};
use crate::salt::{Side, SlsKind};
use crate::value::Input;
use crate::workspace::{Compiled, Workspace};

/// The shortest word in which one wrong letter is likelier a slip than another word.
const LONG_WORD: usize = 6;

impl Workspace {
    /// Takes the doubt from a problem that no other grains, pillar or answers could remove without
    /// skipping its line.
    pub(super) fn settle_by_text(&self, compiled: &Compiled, problem: &mut Problem) {
        if problem.code == Code::UnknownRequisite && self.may_be_skipped(compiled, problem) {
            problem.value_doubt |= Doubt::GUESS;
        }
        if problem.severity() != Severity::Note || problem.severity_if_certain == Severity::Note {
            return;
        }
        let is_proven = match problem.code {
            Code::UnknownStateModule
            | Code::UnknownStateFunction
            | Code::UnknownArgument
            | Code::SwallowedArgument
            | Code::MissingSls
            | Code::MissingSource
            | Code::MissingTemplate => self.is_slip(problem) && !self.is_computed(problem),
            Code::UndefinedVariable if problem.message.starts_with("there is no function") => {
                let name = problem.message.trim_end_matches('`').rsplit(['`', '.']).next();
                name.is_some_and(|name| self.layout(problem.place.file()).text().contains(name))
            }
            Code::MissingPillar if problem.notes.iter().any(|note| note.message == SET_HERE) => {
                true
            }
            Code::UndefinedVariable | Code::MissingPillar => {
                self.is_slip(problem) && self.is_unwritten_key(problem)
            }
            Code::MissingKey => {
                let is_of_map = problem.message.starts_with("this mapping");
                is_of_map
                    && (self.is_slip(problem) || !may_have_outside_data(compiled, problem.place))
                    && self.is_unwritten_key(problem)
            }
            Code::MissingArgument => {
                self.has_all_arguments_written(problem.place)
                    && !self.asks_for_computed_argument(problem)
            }
            Code::MalformedState => self.lacks_colon(problem.place),
            Code::UnknownRequisite => self.is_undeclared(compiled, problem),
            _ => false,
        };
        if is_proven {
            problem.value_doubt -= Doubt::OF_DATA;
            problem.reach_doubt -= Doubt::HOST | Doubt::UNMATCHED;
        }
    }

    fn line_has(&self, place: Place, text: &str) -> bool {
        self.layout(place.file()).source_line(place).contains(text)
    }

    /// Whether the wrong name may have come out of an expression.
    fn is_computed(&self, problem: &Problem) -> bool {
        let layout = self.layout(problem.place.file());
        let line = layout.at(problem.place);
        match problem.code {
            Code::MissingTemplate => self.line_has(problem.place, "~"),
            Code::MissingSls | Code::MissingSource => !line.is_literal(),
            _ => line.key().unwrap_or(line.value()).contains("{{"),
        }
    }

    /// Whether the state has an argument that a problem names, with Jinja for its value. That is
    /// null wherever the Jinja gives an empty string.
    pub(super) fn asks_for_computed_argument(&self, problem: &Problem) -> bool {
        let advice = format!("{} {}", problem.message, problem.help.as_deref().unwrap_or_default());
        let is_asked_for = |line: Written| {
            !line.is_literal() && words(&advice).any(|word| Some(word) == line.key())
        };
        self.layout(problem.place.file()).at(problem.place).with_descendants().any(is_asked_for)
    }

    /// Whether no data can give the state at a place another argument.
    fn has_all_arguments_written(&self, place: Place) -> bool {
        let layout = self.layout(place.file());
        let (call, heading) = (layout.at(place), layout.at(place).heading());
        let is_named = |argument: Written| {
            argument.key().is_some_and(|key| !key.contains("{{") && !matches!(key, "names" | "use"))
        };
        let is_argument = |line: &Written| line.ancestors().count() == 2;
        call.is_literal()
            && heading.has_fixed_descendants()
            && call.with_descendants().filter(is_argument).all(is_named)
            && heading.key().is_some_and(|id| !self.tree_text().extends(id))
    }

    /// Whether an argument is written as `- user {{ name }}`, which no value makes a mapping.
    fn lacks_colon(&self, place: Place) -> bool {
        let layout = self.layout(place.file());
        let line = layout.at(place);
        let is_word = |word: &str| word.chars().all(|it| it.is_ascii_lowercase() || it == '_');
        line.is_item()
            && line.key().is_none()
            && line.has_one_shape()
            && line.ancestors().count() == 2
            && line.value().split_once(' ').is_some_and(|(first, _)| is_word(first))
    }

    /// Whether a requisite such as `{{ home }}/app/config.ini` ends in a path that no state has.
    fn has_unwritten_ending(&self, place: Place) -> bool {
        let (layout, text) = (self.layout(place.file()), self.tree_text());
        let line = layout.at(place);
        let Some((_, ending)) = line.value().rsplit_once("}}") else { return false };
        line.is_item()
            && ending.trim_end_matches('/').matches('/').count() > 1
            && text.has_only_in_requisites(ending)
            && !text.may_compute(line.key(), &as_pattern(line.value()), false)
    }

    /// The module, unless any will do, and the name of a requisite that is written out.
    fn written_requisite(&self, place: Place) -> Option<(Option<String>, String)> {
        let layout = self.layout(place.file());
        let line = layout.at(place);
        let name = line.value();
        let is_plain = line.is_item() && !name.is_empty() && !name.contains(['{', '*', '[']);
        let module = line.key().filter(|module| *module != "id");
        is_plain.then(|| (module.map(String::from), name.into()))
    }

    /// Whether a requisite that looks like a slip names a state which a guess may have left out.
    fn may_be_skipped(&self, compiled: &Compiled, problem: &Problem) -> bool {
        let has_guessed = compiled.highstate.as_ref().is_some_and(|high| high.is_uncertain);
        problem.suggestion().is_some()
            && (has_guessed || compiled.minion.has_partial_grains())
            && self
                .written_requisite(problem.place)
                .is_some_and(|(module, name)| self.tree_text().declares(module.as_deref(), &name))
    }

    /// Whether a name on the problem's line is one keystroke away from the one that is suggested.
    /// Names that differ in their digits, or as `port` and `ports` do, are often those of siblings.
    pub(super) fn is_slip(&self, problem: &Problem) -> bool {
        let Some(edit) = problem.suggestion() else { return false };
        // A key that is set once and read nowhere is what its missing neighbour was renamed to.
        let is_nested = problem.missing.as_ref().is_some_and(|path| path.contains(':'));
        if problem.code == Code::MissingPillar
            && is_nested
            && !edit.old.contains(|letter: char| letter.is_ascii_digit())
            && self.line_has(problem.place, &edit.old)
            && self.tree_text().has_once(&edit.new)
        {
            return true;
        }
        let [wrong, right] = [&edit.old, &edit.new]
            .map(|name| name.replace(|letter: char| letter.is_ascii_digit(), ""));
        let is_swap = strsim::levenshtein(&wrong, &right) == 2;
        let last_part = edit.old.rsplit('/').next().unwrap_or_default();
        strsim::osa_distance(&wrong, &right) == 1
            && (is_swap || wrong.len() >= LONG_WORD || wrong.len() != right.len())
            && !differ_in_ending(&wrong, &right)
            && !differ_in_ending(&right, &wrong)
            && self.line_has(problem.place, last_part)
    }

    /// Whether the missing key or variable is written out on its line, and no file defines it.
    pub(super) fn is_unwritten_key(&self, problem: &Problem) -> bool {
        let name = problem.missing.as_deref().and_then(|path| path.rsplit(':').next());
        name.is_some_and(|name| {
            name.contains(char::is_alphabetic)
                && self.line_has(problem.place, name)
                && !self.tree_text().defines(name)
        })
    }

    /// Whether a requisite is written out, and no file of the tree could declare what it names.
    pub(super) fn is_undeclared(&self, compiled: &Compiled, problem: &Problem) -> bool {
        let Some((module, name)) = self.written_requisite(problem.place) else {
            return self.has_unwritten_ending(problem.place);
        };
        let (module, name, is_slip) = (module.as_deref(), &name, self.is_slip(problem));
        if module == Some("sls") {
            let roots = &self.engine.options.file_roots;
            return is_slip
                && roots.names().all(|env| self.engine.find_sls(roots, env, name).is_none());
        }
        // No two states are for one folder, with and without its slash.
        let lacks_slash =
            |edit: &Edit| edit.old.trim_end_matches('/') == edit.new.trim_end_matches('/');
        if problem.suggestion().is_some_and(lacks_slash) {
            return true;
        }
        // Unless its line shows the mistake, the state may be in a formula that the clone lacks.
        let is_plain =
            is_slip || problem.notes.iter().any(|note| note.place.file() == problem.place.file());
        let is_whole = compiled.highstate.as_ref().is_some_and(|high| !high.is_partial);
        let text = self.tree_text();
        // An ID such as `install_{{ name }}` cannot end in a word that is written nowhere else.
        let has_stray_word = || {
            let right = problem.suggestion().map_or("", |edit| &edit.new);
            let mut words = name.split(|letter: char| !letter.is_alphanumeric());
            words.any(|word| !right.contains(word) && text.has_only_in(word, name))
        };
        !text.declares(module, name)
            && (!text.may_compute(module, name, !is_plain) || is_slip && has_stray_word())
            && (is_plain || is_whole && !self.lacks_formulas())
    }

    /// Whether a top file or an `include` names a whole namespace of states that is not here.
    fn lacks_formulas(&self) -> bool {
        struct Answer(bool);
        let (engine, roots) = (&self.engine, &self.engine.options.file_roots);
        let is_here = |name: &str| {
            let namespace = name.split(['.', '/']).next().unwrap_or_default();
            let is_in = |env: &str| {
                engine.listing(roots, env).folders.has(namespace)
                    || engine.find_sls(roots, env, namespace).is_some()
            };
            namespace.is_empty() || namespace.contains(['{', '*']) || roots.names().any(is_in)
        };
        let lacks = |(file, kind): &(FileId, SlsKind)| {
            let is_name = |line: &Written| match (kind, line.ancestors().next()) {
                _ if !line.is_item() || line.key().is_some() => false,
                (SlsKind::Top, _) => true,
                (_, parent) => parent.and_then(Written::key) == Some("include"),
            };
            self.home_of(*file).is_some_and(|home| home.roots.side == Side::Minion)
                && matches!(kind, SlsKind::Top | SlsKind::State)
                && self.layout(*file).lines().filter(is_name).any(|line| !is_here(line.value()))
        };
        engine.cache_for_revision.get_or_make(|| Answer(engine.sls_files().iter().any(lacks))).0
    }
}

/// Whether `long` is `short` with a letter after it that makes another word of it.
fn differ_in_ending(long: &str, short: &str) -> bool {
    long.strip_prefix(short).is_some_and(|ending| {
        matches!(ending, "s" | "d") || short.len() < LONG_WORD && !short.ends_with(ending)
    })
}

/// Whether a render of the file at a place read pillar or met an unknown, so that its mappings may
/// have keys which no file writes.
fn may_have_outside_data(compiled: &Compiled, place: Place) -> bool {
    let mut renders =
        compiled.renders().filter(|render| render.record.files.contains(&place.file()));
    renders.any(|render| {
        render.sls().is_none()
            || render.record.gaps.iter().any(|gap| !gap.hides_data())
            || render.record.reads.iter().any(|read| read.input != Input::Grains)
    })
}
