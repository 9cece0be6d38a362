//! Turns a fault in rendered YAML into a problem in the source, blaming the pasted value when that
//! is the cause.

use std::ops::Range;

use super::events::EventKind;
use super::libyaml::{Parser, SyntaxError};
use crate::base::{Code, Doubt, Place, Problem, limits, secret_markers};
use crate::value::{Locator, Marks, Run, RunKind, Text, Unknown, Value, secret, unknown};

/// How many pasted values before a fault are tried as its cause. Each try parses the text again.
const SUSPECTS: usize = 8;
/// How many characters of a rendered line a message quotes.
const QUOTED: usize = 160;

/// All that one `{{ … }}` printed.
struct Paste {
    span: Range<usize>,
    run: Run,
}

pub fn invalid(message: impl Into<String>) -> Box<Problem> {
    Problem::error(Code::YamlSyntax, message)
}

/// The source of a byte of the text.
pub fn pos(text: &Text, offset: usize) -> Place {
    let run = Locator::new(text).run_at(offset);
    run.pos.or(run.origin)
}

/// Places a problem with the node that starts at `offset`.
pub fn place(text: &Text, offset: usize, problem: Box<Problem>) -> Box<Problem> {
    let problem = problem.resting_on(marks_in(text, line_at(text, offset)));
    match pastes(text).iter().find(|paste| paste.span.contains(&offset)) {
        Some(paste) => blame(text, paste, problem),
        None => problem.at(pos(text, offset)),
    }
}

pub fn syntax(text: &Text, error: SyntaxError) -> Box<Problem> {
    let offset = fault_offset(text.as_str(), error);
    let line = line_at(text, offset);
    let (message, help) = explain(text.as_str(), error);
    let mut problem = invalid(message);
    problem.help = help.map(String::from);

    // The fault may show only on the line after a key that is none.
    let before = line_at(text, line.start.saturating_sub(1)).start;
    if let Some(at) = text.as_str()[before..line.end].find(":\u{a0}") {
        let note = "a no-break space (U+00A0) follows this `:`, so it ends no key";
        problem = problem
            .with_note(pos(text, before + at), note)
            .with_help("type an ordinary space after the `:`");
    }

    // A line that is only an unknown might really be any YAML at all.
    let after_unknown = text.as_str()[..line.start].trim_end().lines().next_back();
    let after_unknown =
        after_unknown.is_some_and(|line| Unknown::from_token(line.trim()).is_some());
    let all_pastes = pastes(text);
    let suspects = all_pastes
        .iter()
        .rev()
        .filter(|paste| paste.span.start <= error.at && !is_harmless(text, paste));
    if let Some(paste) = suspects.take(SUSPECTS).find(|paste| is_cause(text.as_str(), paste, error))
    {
        return blame(text, paste, problem).resting_on(marks_in(text, paste.span.clone()));
    }
    problem = problem.at(pos(text, offset));
    if text.runs_in(line.clone()).len() > 1 {
        problem = with_rendered_line(text, line.clone(), problem);
    }
    if let Some((context, start)) = error.context.filter(|(_, start)| *start < line.start)
        && let Some(what) = context.strip_prefix("while parsing ")
    {
        let what = what
            .replace("block collection", "list")
            .replace("flow sequence", "list")
            .replace("block ", "");
        problem =
            problem.with_note(pos(text, start), format!("it is inside {what} that starts here"));
    }
    // What follows a colon that is out of place cannot put it right.
    let end = if error.problem.starts_with("mapping values") { offset + 1 } else { line.end };
    problem
        .resting_on(Doubt::UNKNOWN.when(after_unknown))
        .resting_on(marks_in(text, line.start..end))
}

pub fn container_as_key(key: &Value) -> Box<Problem> {
    let problem = invalid(format!("{} cannot be a key", key.type_phrase()));
    match key.as_map() {
        Some(_) => problem.with_help(
            "YAML reads `{{ … }}` that Jinja did not render as a mapping inside a mapping",
        ),
        None => problem.with_help("if the key is text, put it in quotes"),
    }
}

pub fn duplicate(first: &Value, second: &Value) -> Box<Problem> {
    let name = second.name_for_message();
    let problem =
        Problem::error(Code::DuplicateKey, format!("`{name}` is defined twice in one mapping"))
            .at(second.pos);
    let problem = if first.pos == second.pos {
        problem.with_help(
            "this line is rendered more than once with the same key: make the key differ each time",
        )
    } else {
        problem.with_note(first.pos, format!("`{name}` is first defined here"))
    };
    problem.resting_on(first.marks | second.marks)
}

/// `excerpt`, which stands in `span`, as marked text.
pub fn quote(text: &Text, span: Range<usize>, excerpt: &str) -> String {
    let is_secret = marks_in(text, span.clone()).contains(Marks::SECRET)
        || secret_from(&text.as_str()[line_at(text, span.start)]).is_some();
    Value::from(excerpt)
        .marked(if is_secret { Marks::SECRET } else { Marks::empty() })
        .name_for_message()
}

/// libyaml notices some faults only lines later, or at the end of the text.
fn fault_offset(text: &str, error: SyntaxError) -> usize {
    let offset = match error.context {
        Some(("while scanning a simple key", start)) => start,
        Some((context, start))
            if error.problem.contains("unexpected") && context.contains("quoted") =>
        {
            start
        }
        Some((context, start)) if error.at >= text.len() && context.contains("flow") => start,
        _ => error.at,
    };
    text.floor_char_boundary(offset.min(text.trim_end_matches('\n').len()))
}

/// libyaml's complaint in the words of someone who writes YAML, and what to do about it.
fn explain(text: &str, error: SyntaxError) -> (String, Option<&'static str>) {
    const QUOTE: &str = "put the value in quotes";
    const ALIGN: &str = "check the indentation, and whether a `-%}` or `{%-` nearby strips it";
    let found = text.get(error.at..).and_then(|rest| rest.chars().next()).unwrap_or_default();
    let context = error.context.map_or("", |(context, _)| context);
    let (message, help) = match error.problem {
        _ if found == '\t' || error.problem.contains("tab character") => {
            ("YAML does not allow a tab here", "indent with spaces")
        }
        _ if text.get(error.at..).is_some_and(|rest| rest.starts_with("```")) => {
            ("this is the fence of a Markdown code block", "remove the line")
        }
        "found character that cannot start any token" => {
            return (format!("a value without quotes cannot start with {found:?}"), Some(QUOTE));
        }
        _ if context.ends_with("an alias") => {
            ("a value without quotes cannot start with `*`", QUOTE)
        }
        _ if context.ends_with("an anchor") => {
            ("a value without quotes cannot start with `&`", QUOTE)
        }
        "mapping values are not allowed in this context" => (
            "a `:` cannot start a mapping here",
            "put a value that holds `: ` in quotes; if this is a key, check its indentation and the `:` on the line above",
        ),
        "block sequence entries are not allowed in this context" => (
            "a list cannot start here",
            "start the list on a line of its own, or put the value in quotes",
        ),
        "could not find expected ':'" => {
            ("this line is neither a key nor a list item", "a key needs `: ` after it")
        }
        "did not find expected key" => ("a key was expected here", ALIGN),
        "did not find expected '-' indicator" => ("a list item was expected here", ALIGN),
        "did not find expected <document start>" => {
            ("this is outside the data that comes before it", ALIGN)
        }
        "found unexpected end of stream" | "found unexpected document indicator" => {
            return ("this quote is never closed".into(), None);
        }
        "found unknown escape character" => (
            "this is not an escape that YAML knows",
            "use single quotes, in which a backslash is just a backslash",
        ),
        problem => return (format!("{problem} {context}").trim_end().into(), None),
    };
    (message.into(), Some(help))
}

fn pastes(text: &Text) -> Vec<Paste> {
    let mut pastes: Vec<Paste> = vec![];
    for (piece, run) in
        text.pieces().filter(|(_, run)| run.kind != RunKind::Literal && !run.pos.is_none())
    {
        let span = run.start as usize..run.start as usize + piece.len();
        match pastes.last_mut() {
            Some(last) if last.span.end == span.start && last.run.pos == run.pos => {
                last.span.end = span.end
            }
            _ => pastes.push(Paste { span, run: *run }),
        }
    }
    pastes
}

fn is_harmless(text: &Text, paste: &Paste) -> bool {
    text.as_str()[paste.span.clone()]
        .chars()
        .all(|character| character.is_alphanumeric() || "_./ ".contains(character))
}

/// Whether the fault goes away when a plain word stands in for the pasted value.
fn is_cause(text: &str, paste: &Paste, error: SyntaxError) -> bool {
    let patched = [&text[..paste.span.start], "x", &text[paste.span.end..]].concat();
    let (mut parser, mut depth) = (Parser::new(&patched), 0);
    loop {
        match parser.next().map(|event| event.kind) {
            Ok(EventKind::StreamEnd) => return true,
            Ok(EventKind::MappingStart | EventKind::SequenceStart)
                if depth > limits::DATA_DEPTH =>
            {
                return false;
            }
            Ok(EventKind::MappingStart | EventKind::SequenceStart) => depth += 1,
            Ok(EventKind::MappingEnd | EventKind::SequenceEnd) => depth -= 1,
            Ok(_) => {}
            Err(next) => {
                let offset = fault_offset(&patched, next);
                return offset > paste.span.start
                    && offset + paste.span.len() - 1 > fault_offset(text, error);
            }
        }
    }
}

fn blame(text: &Text, paste: &Paste, mut problem: Box<Problem>) -> Box<Problem> {
    let (pasted, line) = (&text.as_str()[paste.span.clone()], line_at(text, paste.span.start));
    let shown = quote(text, paste.span.clone(), &pasted.replace('\n', "\\n").replace('\t', "\\t"));
    let reason = std::mem::replace(
        &mut problem.message,
        format!("the pasted value `{shown}` breaks the YAML"),
    );
    let help = if pasted.trim_end().contains('\n') {
        problem.message += ": only its first line is indented";
        let before = &text.as_str()[line.start..paste.span.start];
        if before.trim().is_empty() {
            format!("indent the other lines too, with `| indent({})`", before.len())
        } else {
            "paste it with `| yaml_encode` or `| json`, which keep it on one line".into()
        }
    } else {
        // The reason may name the value's first character.
        let is_secret = secret_markers::masked(&shown) != shown;
        problem.message +=
            &format!(": {}", if is_secret { secret_markers::secret(&reason) } else { reason });
        "paste it with `| yaml_encode` or `| json`, and no quotes around it".into()
    };
    problem.fix = None;
    problem = with_rendered_line(text, line, problem.at(paste.run.pos).with_help(help));
    if !paste.run.origin.is_none() && !paste.run.origin.same_line(paste.run.pos) {
        problem = problem.with_note(paste.run.origin, "the value comes from here");
    }
    if !paste.run.call.is_none() && !paste.run.call.same_line(paste.run.pos) {
        problem = problem.with_note(paste.run.call, "called from here");
    }
    problem
}

fn with_rendered_line(text: &Text, line: Range<usize>, problem: Box<Problem>) -> Box<Problem> {
    let whole = &text.as_str()[line.clone()];
    let end = whole.char_indices().nth(QUOTED).map_or(whole.len(), |(end, _)| end);
    let hidden_from = secret_from(whole).map_or(end, |start| start.min(end));
    let mut visible = Text::default();
    visible.push_slice(text, line.start..line.start + hidden_from);
    let show = |(piece, run): (&str, &Run)| {
        let piece = unknown::readable(piece);
        if run.marks.contains(Marks::SECRET) {
            secret_markers::secret(&piece)
        } else {
            piece.into()
        }
    };
    let mut shown: String = visible.pieces().map(show).collect();
    if hidden_from < end {
        shown += &secret_markers::secret(&whole[hidden_from..end]);
    }
    let (place, cut) = (problem.place, if end < whole.len() { "…" } else { "" });
    problem.with_note(place, format!("the line renders as `{}{cut}`", shown.trim()))
}

/// Where a line starts to look like a secret. Text that does not parse has no values to carry the
/// mark.
fn secret_from(line: &str) -> Option<usize> {
    if secret::looks_secret(line) {
        return Some(0);
    }
    let mut end = 0;
    line.split_inclusive([':', '=']).find_map(|part| {
        end += part.len();
        let key = part.strip_suffix([':', '='])?.rsplit([',', '{']).next()?;
        secret::key_is_secret(key.trim()).then(|| line.len() - line[end..].trim_start().len())
    })
}

fn line_at(text: &Text, offset: usize) -> Range<usize> {
    let (before, after) = text.as_str().split_at(text.as_str().floor_char_boundary(offset));
    before.rfind('\n').map_or(0, |at| at + 1)
        ..before.len() + after.find('\n').unwrap_or(after.len())
}

fn marks_in(text: &Text, span: Range<usize>) -> Marks {
    text.runs_in(span).iter().map(|run| run.marks).collect()
}
