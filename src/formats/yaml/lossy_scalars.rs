//! Plain scalars that Salt accepts, and that almost surely do not mean what their author thinks.

use crate::base::{Code, Problem, secret_markers};
use crate::value::{Kind, Run, RunKind, Value, secret};

/// The keys that a node stands under, nearest first.
pub struct Under<'a> {
    pub key: &'a Value,
    pub parent: Option<&'a Under<'a>>,
}

/// The warning, if any, for the plain scalar `text`, which starts in `run` and was read as `value`.
pub fn in_scalar(
    text: &str,
    value: &Value,
    run: &Run,
    under: Option<&Under>,
) -> Option<Box<Problem>> {
    let keys = || {
        std::iter::successors(under, |under| under.parent).filter_map(|under| under.key.as_str())
    };
    let lossy = |how: &str| {
        let is_secret = value.is_secret() || keys().any(secret::key_is_secret);
        let [text, read] = [text, &value.repr()]
            .map(|text| if is_secret { secret_markers::secret(text) } else { text.into() });
        let problem =
            Problem::warning(Code::LossyScalar, format!("`{text}` is read as {how}{read}"));
        problem.with_help(match run.kind {
            RunKind::Literal => "put it in quotes to keep it as text",
            _ => "paste it with `| yaml_encode` to keep it as text",
        })
    };
    let problem = match value.kind {
        Kind::Str(_) if run.is_null && run.kind == RunKind::Pasted && text == "None" => {
            pasted_none(run)
        }
        Kind::Int(_) | Kind::BigInt(_) | Kind::Float(_) if text.contains(':') => {
            lossy("a number in base 60: ")
        }
        Kind::Float(_) if is_version_with_zero(text, keys()) => lossy("the number "),
        _ => return None,
    };
    Some(problem.at(value.pos).resting_on(value.marks))
}

/// For a value that starts with a dash on a line of its own. An option such as `-v`, `-Xmx1g` or
/// `-o=1` may be meant as text.
pub fn unspaced_item(value: &Value) -> Option<Box<Problem>> {
    let is_item = |word: &str| {
        let name = word.strip_prefix('-').unwrap_or_default();
        name.len() > 2 && name.starts_with(char::is_lowercase) && !name.contains('=')
    };
    if !value.as_str()?.split(' ').all(is_item) {
        return None;
    }
    let message = format!("`{}` is read as text, not as a list", value.name_for_message());
    let problem = Problem::warning(Code::LossyScalar, message).at(value.pos);
    Some(problem.with_help("put a space after the dash").resting_on(value.marks))
}

/// For a value that starts its line or its item, as an entry of a mapping would.
pub fn unbroken_entry(value: &Value) -> Option<Box<Problem>> {
    let (key, _) = value.as_str()?.split_once(":\u{a0}")?;
    if key.contains(' ') {
        return None;
    }
    let message =
        "a no-break space (U+00A0) follows the `:`, so this is read as text, not as a key";
    let problem = Problem::warning(Code::IrregularSpace, message).at(value.pos);
    Some(problem.with_help("type an ordinary space after the `:`").resting_on(value.marks))
}

fn pasted_none(run: &Run) -> Box<Problem> {
    let problem = Problem::warning(
        Code::PastedNone,
        "this pastes null as `None`, which YAML reads as text, not as null",
    )
    .with_help("paste it with `| yaml_encode`, or leave the line out when there is no value");
    if run.origin.is_none() || run.origin.same_line(run.pos) {
        return problem;
    }
    problem.with_note(run.origin, "the null comes from here")
}

/// `1.50` may well be a quantity, so it takes a key that speaks of versions, or the telltale `.10`.
fn is_version_with_zero<'a>(text: &str, keys: impl Iterator<Item = &'a str>) -> bool {
    let Some((major, minor)) = text.split_once('.') else { return false };
    let is_number =
        |digits: &str| !digits.is_empty() && digits.bytes().all(|byte| byte.is_ascii_digit());
    let names_version = |key: &str| {
        let key = key.to_ascii_lowercase();
        key.contains("version")
            || key.split(['_', '-']).any(|word| matches!(word, "ver" | "release" | "tag" | "pkgs"))
    };
    let loses_zero = is_number(major)
        && is_number(minor)
        && minor.ends_with('0')
        && minor.contains(|digit| digit != '0');
    loses_zero && (minor == "10" && major != "0" || keys.take(2).any(names_version))
}
