//! Hides credentials in text by their look alone, for source files and for what templates write out literally.

use std::borrow::Cow;

use crate::salt::{Release, signatures};
use crate::source::marked::MASK;
use crate::value::secret::{
    AUTHORIZATIONS, is_credential_under, is_key_material, key_is_secret, looks_secret, may_own_key, starts_with_token,
};

/// Each line of `text`, without its ending. With `everything`, all values are hidden and only keys stay.
pub fn lines(text: &str, everything: bool) -> Vec<Cow<'_, str>> {
    judged_lines(text, everything).map(|(line, _)| line).collect()
}

/// Like [`lines`], and says of each whether it is where a credential goes, even if only an expression stands there.
pub fn judged_lines(text: &str, everything: bool) -> impl Iterator<Item = (Cow<'_, str>, bool)> {
    // The indentation of a credential's key while its value goes on over more lines.
    let mut under_key: Option<usize> = None;
    let (mut in_private_key, mut follows_name) = (false, false);
    // A key such as `encryption`, beneath which a plain `key` is a credential, with its indentation.
    let mut under_kind: Option<(&str, usize)> = None;
    text.split('\n').map(move |line| {
        let line = str::trim_end_matches(line, '\r');
        let content = line.trim_start();
        let indent = line.len() - content.len();
        let is_tag = content.starts_with("{%") || content.starts_with("{#");
        let continues = |outer: usize| {
            indent > outer || indent == outer && content.starts_with("- ") || is_tag || content.is_empty()
        };
        // `deploy-token:` followed by `file.managed:` is a state's ID, and says nothing of its arguments.
        under_key = under_key.filter(|outer| continues(*outer) && !names_state_function(content));
        let is_armour = content.contains("-----BEGIN ") && looks_secret(content);
        let was_in_key = std::mem::replace(&mut in_private_key, false);
        in_private_key = (was_in_key || is_armour) && !content.contains("-----END ");
        if content.is_empty() {
            return (line.into(), false);
        }
        if was_in_key {
            return (format!("{}{MASK}", &line[..indent]).into(), true);
        }
        if (everything || under_key.is_some()) && !is_tag {
            return (hide_value(line), true);
        }
        under_kind = under_kind.filter(|(_, outer)| continues(*outer));
        let entry = content.trim_start_matches("- ");
        if let Some((name, _)) = entry.split_once(':').filter(|(name, _)| may_own_key(name)) {
            under_kind = under_kind.or(Some((name, line.len() - entry.len())));
        }
        let has_name = names_credential(content);
        let is_named = std::mem::replace(&mut follows_name, has_name) || has_name;
        let is_telling = |name: &str, value: &str| {
            name == "key" && under_kind.is_some_and(|(owner, _)| is_credential_under(owner, value))
                || is_named && name == "value"
        };
        if let Some((start, end)) = credential(line, is_telling) {
            under_key = Some(start.min(line.len() - entry.len()));
            return (hide_from(line, end), true);
        }
        (if is_armour { hide_from(line, line.find("-----BEGIN ").unwrap_or(indent)) } else { words(line) }, false)
    })
}

fn names_state_function(content: &str) -> bool {
    let name = content.strip_suffix(':').and_then(|name| name.split_once('.'));
    name.is_some_and(|(module, function)| signatures::state_function(Release::V3006, module, function).is_some())
}

/// Hides each word that [looks secret](looks_secret), and the token after `Bearer`.
pub fn words(text: &str) -> Cow<'_, str> {
    let is_break = |character: char| character.is_whitespace() || "'\"`".contains(character);
    if !looks_secret(text) && !text.split(is_break).any(looks_secret) {
        return text.into();
    }
    let mut previous = "";
    let hide = |piece| {
        let word = str::trim_end_matches(piece, is_break);
        let is_token = AUTHORIZATIONS.contains(&std::mem::replace(&mut previous, piece)) && starts_with_token(word);
        if is_token || looks_secret(word) { format!("{MASK}{}", &piece[word.len()..]) } else { piece.into() }
    };
    text.split_inclusive(is_break).map(hide).collect::<String>().into()
}

/// Hides `secret` where it stands as a whole value in a line of YAML or Jinja.
pub fn literal(line: &str, secret: &str) -> String {
    let (mut shown, mut from) = (String::new(), 0);
    for (start, _) in line.match_indices(secret) {
        let (before, after) = (&line[..start], &line[start + secret.len()..]);
        if (before.is_empty() || before.ends_with([' ', '\'', '"', '[', ',', '=', ':']))
            && (after.is_empty() || after.starts_with([' ', '\'', '"', ']', '}', ',', ')']))
        {
            shown.extend([&line[from..start], MASK]);
            from = start + secret.len();
        }
    }
    shown + &line[from..]
}

/// A line of YAML or JSON without its value, if its key is wanted.
pub fn value_of_key(line: &str, is_wanted: impl Fn(&str) -> bool) -> Option<String> {
    credential(line, |key, _| is_wanted(key)).map(|(_, value)| hide_from(line, value).into())
}

/// Where the first `password:`, `'token' =` or the like starts, and where its value does.
/// `is_telling` says which plain names count too, given the lines before.
fn credential(line: &str, is_telling: impl Fn(&str, &str) -> bool) -> Option<(usize, usize)> {
    let is_name = |character: char| character.is_alphanumeric() || "_-./".contains(character);
    line.match_indices([':', '=']).find_map(|(at, _)| {
        let before = line[..at].trim_end().trim_end_matches(['\'', '"', ']']);
        let name = &before[before.trim_end_matches(is_name).len()..];
        let after = &line[at + 1..];
        // Not a comparison, and not a path such as `pillar.get('secrets:db')`.
        let assigns = if line[at..].starts_with(':') {
            after.is_empty()
                || after.starts_with([' ', '\t', '"', '\''])
                || lacks_space(line, before.len() - name.len(), at)
        } else {
            !after.starts_with('=')
        };
        let is_secret = || {
            let value = first_value(after);
            key_is_secret(name) || is_telling(name, value) || is_key_material(name, value)
        };
        (assigns && is_secret()).then(|| (before.len() - name.len(), line.len() - after.trim_start().len()))
    })
}

/// Whether a name that starts at `start` stands where a key could, though no space follows its colon.
fn lacks_space(line: &str, start: usize, colon: usize) -> bool {
    let is_quoted = line[..colon].ends_with(['\'', '"']);
    let lead = if is_quoted { line[..start].trim_end_matches(['\'', '"']) } else { &line[..start] };
    let lead = lead.trim_end_matches([' ', '\t', '-']);
    // What ends in a colon is a key after all, such as the ID of a state.
    (lead.is_empty() || lead.ends_with(['{', '[', ','])) && !line.ends_with(':') && !line[colon + 1..].starts_with('/')
}

/// The value that some YAML or Jinja starts with, without its quotes.
fn first_value(text: &str) -> &str {
    const LONGEST: usize = 400;
    let text = text[..text.floor_char_boundary(LONGEST)].trim_start();
    match text.strip_prefix(['\'', '"']) {
        Some(quoted) => quoted.split(['\'', '"']).next().unwrap_or_default(),
        None => text.split([',', '#', ';']).next().unwrap_or_default().trim_end(),
    }
}

/// Whether a line has `name: DB_PASSWORD` or the like.
fn names_credential(line: &str) -> bool {
    let names = line.split("name: ").skip(1).filter_map(|rest| rest.split([',', '}']).next());
    names.map(str::trim).any(|name| !name.contains(' ') && key_is_secret(name))
}

/// Hides the value of a line of YAML, or all of a line that has no key.
fn hide_value(line: &str) -> Cow<'_, str> {
    let content = line.trim_start_matches([' ', '\t', '-']);
    let start = line.len() - content.len();
    let key = content.split_once(": ").map(|(key, _)| key).or(content.strip_suffix(':'));
    let is_key = |key: &&str| key.contains("{{") || !key.contains(' ');
    hide_from(line, key.filter(is_key).map_or(start, |key| (start + key.len() + 2).min(line.len())))
}

fn hide_from(line: &str, start: usize) -> Cow<'_, str> {
    let value = line[start..].trim();
    let bare = value.trim_matches(['\'', '"']);
    // An expression without a string in it, or with only the name of a key, gives nothing away.
    let expression =
        bare.strip_prefix("{{").and_then(|rest| rest.strip_suffix("}}")).filter(|inner| !inner.contains("}}"));
    let is_lookup = expression.is_some_and(|inner| {
        !inner.contains(['\'', '"'])
            || !inner.contains([',', '|', '~', '+'])
                && inner.contains(['[', '('])
                && !inner.contains(" or ")
                && !inner.contains(" if ")
    });
    let is_setting = ["", "|", "|-", "|+", ">", ">-", "{}", "[]", "~", "null", "true", "false", MASK]
        .contains(&bare.to_lowercase().as_str());
    if is_lookup || is_setting { line.into() } else { format!("{}{MASK}", &line[..start]).into() }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn redacted(text: &str) -> String {
        lines(text, false).join("\n").replace(MASK, "***")
    }

    #[test]
    fn hides_values_of_credentials_however_they_are_written() {
        assert_eq!(redacted("db:\n  password: hunter2\n  user: app"), "db:\n  password: ***\n  user: app");
        assert_eq!(redacted("token: |\n  abc def\n  ghi\nport: 1"), "token: |\n  ***\n  ***\nport: 1");
        assert_eq!(redacted("passwords:\n- one\n- ada: two\nx: 1"), "passwords:\n- ***\n- ada: ***\nx: 1");
        assert_eq!(
            redacted("encryption:\n  key: abc\nsort:\n  key: name"),
            "encryption:\n  key: ***\nsort:\n  key: name"
        );
        assert_eq!(
            redacted("- password:abc\n- 'token':abc\n- 'secrets:db'"),
            "- password:***\n- 'token':***\n- 'secrets:db'"
        );
        assert_eq!(redacted("{% set api_key = 'abc' %}"), "{% set api_key = ***");
        assert_eq!(redacted("url: 'amqp://app:hunter2@queue/' # main"), "url: '***' # main");
        assert_eq!(
            redacted("k: |\n  -----BEGIN PRIVATE KEY-----\n  abc\n  -----END PRIVATE KEY-----\nx: 1"),
            "k: |\n  ***\n  ***\n  ***\nx: 1"
        );
    }

    #[test]
    fn leaves_look_ups_and_settings_readable() {
        let state = "app-passwords:\n  file.managed:\n    - name: /etc/app";
        assert_eq!(redacted(state), state);
        assert_eq!(redacted("passwords:\n  db.example:\n    - hunter2"), "passwords:\n  db.example:\n    - ***");
        for line in [
            "password: {{ pillar['db']['password'] }}",
            "password_file: /etc/x",
            "x: {{ salt['pillar.get']('secrets:db') }}",
        ] {
            assert_eq!(redacted(line), line);
        }
        assert_eq!(redacted("password: {{ pillar.get('p', 'hunter2') }}"), "password: ***");
    }
}
