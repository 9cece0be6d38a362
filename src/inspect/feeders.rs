//! Finds by reading alone which constants of a template end up as credentials, as `'abc'` does in `set x = 'abc'`
//! followed by `password: {{ x }}`. It serves where a render cannot: in a broken file, or a branch that was not taken.
//! The text need not parse, so it is read as loose tokens.

use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};

use super::redact;
use crate::source::marked::MASK;
use crate::value::secret::key_is_secret;

/// The tokens of one value that are looked at.
const LONGEST_VALUE: usize = 500;
/// Stands for the start and the end of a tag.
const EDGE: &str = "";

/// The names of variables, keys and arguments whose values end up as credentials.
pub type Feeders = FxHashSet<String>;

pub struct Template<'t> {
    text: &'t str,
    /// The words, strings and signs inside its tags, each with its offset.
    tokens: Vec<(usize, &'t str)>,
    /// The tokens of each value that a name is given.
    values: FxHashMap<&'t str, Vec<Range<usize>>>,
}

impl<'t> Template<'t> {
    pub fn read(text: &'t str) -> Self {
        let mut template = Self { text, tokens: tokens(text), values: FxHashMap::default() };
        let mut parameters = FxHashMap::default();
        for at in (0..template.tokens.len()).filter(|at| template.token(*at) == "macro") {
            let names: Vec<_> = template.arguments(at + 3).map(|argument| template.token(argument.start)).collect();
            parameters.insert(template.token(at + 1), names);
        }
        for at in 0..template.tokens.len() {
            for (name, value) in template.bindings(at, &parameters) {
                template.values.entry(name).or_default().push(value);
            }
        }
        template
    }

    /// Adds the names that it prints where a credential goes, and those that their values are made from.
    /// With `everything`, all that it prints counts.
    pub fn add_feeders(&self, everything: bool, feeders: &mut Feeders) {
        let named = self.values.keys().copied().filter(|name| key_is_secret(name) || feeders.contains(*name));
        let mut waiting: Vec<_> = named.collect();
        let (mut line_start, mut first) = (0, 0);
        for (line, (_, is_credential)) in self.text.split('\n').zip(redact::judged_lines(self.text, everything)) {
            // What a key is made from is no secret.
            let value_start = line_start + line.find(": ").unwrap_or(0);
            line_start += line.len() + 1;
            let end = first + self.tokens[first..].partition_point(|(offset, _)| *offset < line_start);
            for at in (std::mem::replace(&mut first, end)..end).filter(|_| is_credential) {
                let (offset, token) = self.tokens[at];
                if token == EDGE && offset >= value_start && self.text[offset..].starts_with("{{") {
                    waiting.extend(self.sources(self.value_from(at + 1)));
                }
            }
        }
        let mut followed = FxHashSet::default();
        while let Some(name) = waiting.pop() {
            if followed.insert(name) {
                feeders.insert(name.into());
                waiting
                    .extend(self.values.get(name).into_iter().flatten().flat_map(|value| self.sources(value.clone())));
            }
        }
    }

    /// The text without the constants that are given to any of the names. Its lines stay where they are.
    pub fn without(&self, feeders: &Feeders) -> String {
        let values = self.values.iter().filter(|(name, _)| feeders.contains(**name)).flat_map(|(_, values)| values);
        let mut hidden: Vec<_> = values.cloned().flatten().filter(|at| self.is_constant(*at)).collect();
        hidden.sort_unstable();
        hidden.dedup();
        let (mut shown, mut done) = (String::new(), 0);
        for (offset, token) in hidden.into_iter().map(|at| self.tokens[at]) {
            let quote = if is_string(token) { &token[..1] } else { "" };
            shown.extend([&self.text[done..offset], quote, MASK, quote].into_iter().chain(token.matches('\n')));
            done = offset + token.len();
        }
        shown + &self.text[done..]
    }

    fn token(&self, at: usize) -> &'t str {
        self.tokens.get(at).map_or(EDGE, |(_, token)| token)
    }

    fn before(&self, at: usize, distance: usize) -> &'t str {
        self.token(at.wrapping_sub(distance))
    }

    /// The names that get a value at one token. `parameters` are those of each macro.
    fn bindings(&self, at: usize, parameters: &FxHashMap<&str, Vec<&'t str>>) -> Vec<(&'t str, Range<usize>)> {
        match (self.token(at), self.token(at + 1)) {
            ("set" | "for", _) => {
                let targets = (at + 1..at + 20).take_while(|at| !matches!(self.token(*at), "=" | "in" | EDGE));
                let Some(last) = targets.clone().last() else { return vec![] };
                let value = last + 2..self.arguments(last + 2).last().map_or(0, |part| part.end);
                let names = targets.filter(|at| is_word(self.token(*at)) && self.token(at + 1) != ".");
                names.map(|at| (self.token(at), value.clone())).collect()
            }
            (name, "=") if is_word(name) && self.token(at + 2) != "=" => vec![(name, self.value_from(at + 2))],
            (name, ":") if is_string(name) => vec![(unquoted(name), self.value_from(at + 2))],
            (name, "(") if let Some(names) = parameters.get(name).filter(|_| self.before(at, 1) != "macro") => {
                let by_position = self.arguments(at + 2).take_while(|argument| self.token(argument.start + 1) != "=");
                names.iter().copied().zip(by_position).collect()
            }
            _ => vec![],
        }
    }

    /// The tokens up to the comma or bracket that ends a value.
    fn value_from(&self, start: usize) -> Range<usize> {
        let mut depth = 0;
        let is_end = |at: &usize| {
            let token = self.token(*at);
            depth += i32::from(matches!(token, "(" | "[" | "{")) - i32::from(matches!(token, ")" | "]" | "}"));
            token == EDGE || depth < 0 || depth == 0 && token == ","
        };
        start..(start..start + LONGEST_VALUE).find(is_end).unwrap_or(start + LONGEST_VALUE)
    }

    /// The values of a list with commas.
    fn arguments(&self, start: usize) -> impl Iterator<Item = Range<usize>> {
        let next = |value: &Range<usize>| (self.token(value.end) == ",").then(|| self.value_from(value.end + 1));
        std::iter::successors(Some(self.value_from(start)), next).take(32)
    }

    /// The last name of each variable or path in a value: `x` of `x | upper`, and `b` of `a.b` or `a.get('b')`.
    fn sources(&self, value: Range<usize>) -> impl Iterator<Item = &'t str> {
        value.filter_map(|at| {
            let (token, next) = (self.token(at), self.token(at + 1));
            let is_stepped_into = |end: usize| match self.token(end) {
                "." => self.token(end + 2) != "(" || self.token(end + 1) == "get" && is_string(self.token(end + 3)),
                "[" => is_string(self.token(end + 1)),
                "(" => true,
                _ => false,
            };
            if self.is_looked_up(at) {
                return (is_string(token) && !is_stepped_into(at + 2)).then(|| unquoted(token));
            }
            let is_test = matches!(self.before(at, 1), "|" | "is" | "if") || next == "=";
            (is_word(token) && !is_test && !is_stepped_into(at + 1)).then_some(token)
        })
    }

    /// Whether a token says what to look up, as in `a['b']` and `salt['pillar.get']('b')`.
    fn is_looked_up(&self, at: usize) -> bool {
        let owner = self.before(at, 2);
        match self.before(at, 1) {
            "[" => matches!(owner, "]" | ")") || is_word(owner) && !matches!(owner, "in" | "or" | "and" | "else"),
            "(" => owner == "get" || owner == "]" && unquoted(self.before(at, 3)).ends_with(".get"),
            _ => false,
        }
    }

    /// Whether a token is a string or a number that could be a credential.
    fn is_constant(&self, at: usize) -> bool {
        let token = self.token(at);
        let is_text = is_string(token) && !unquoted(token).is_empty() && !unquoted(token).starts_with("/etc/");
        let is_number = token.len() > 3 && token.starts_with(|first: char| first.is_ascii_digit());
        let is_compared = self.before(at, 1) == "=" && matches!(self.before(at, 2), "=" | "!");
        (is_text || is_number) && !is_compared && !self.is_looked_up(at) && self.token(at + 1) != ":"
    }
}

fn is_word(token: &str) -> bool {
    token.starts_with(|first: char| first.is_alphabetic() || first == '_')
}

fn is_string(token: &str) -> bool {
    token.starts_with(['\'', '"'])
}

fn unquoted(token: &str) -> &str {
    token.trim_matches(['\'', '"'])
}

fn tokens(text: &str) -> Vec<(usize, &str)> {
    let is_in_word = |letter: char| letter.is_alphanumeric() || letter == '_';
    // Inside a tag: how many of its braces are open.
    let (mut tokens, mut at, mut braces) = (vec![], 0, None::<usize>);
    while let Some(first) = text[at..].chars().next() {
        let rest = &text[at..];
        let opens = rest.starts_with("{%") || braces.is_none() && rest.starts_with("{{");
        if opens || braces.is_some() && rest.starts_with("%}") || braces == Some(0) && rest.starts_with("}}") {
            tokens.push((at, EDGE));
            (at, braces) = (at + 2, opens.then_some(0));
            continue;
        }
        let Some(open) = &mut braces else {
            at += first.len_utf8();
            continue;
        };
        *open = (*open + usize::from(first == '{')).saturating_sub(usize::from(first == '}'));
        let length = match first {
            '\'' | '"' => string_length(rest),
            _ if is_in_word(first) => rest.find(|letter| !is_in_word(letter)).unwrap_or(rest.len()),
            _ => first.len_utf8(),
        };
        tokens.extend((!first.is_whitespace()).then(|| (at, &rest[..length])));
        at += length;
    }
    tokens
}

/// A string that is never closed ends where its tag seems to, so that the tags after it are still read.
fn string_length(text: &str) -> usize {
    let (quote, mut is_escaped) = (text.as_bytes()[0], false);
    for (at, byte) in text.bytes().enumerate().skip(1) {
        if byte == b'\n' && text[..at].trim_end().ends_with("%}") {
            return text[..at].trim_end().len() - 2;
        } else if byte == quote && !is_escaped {
            return at + 1;
        }
        is_escaped = byte == b'\\' && !is_escaped;
    }
    text.find('\n').unwrap_or(text.len())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn shown(text: &str) -> String {
        let (template, mut feeders) = (Template::read(text), Feeders::default());
        template.add_feeders(false, &mut feeders);
        template.without(&feeders).replace(MASK, "***")
    }

    #[test]
    fn hides_the_constants_that_reach_a_credential_and_no_others() {
        for text in [
            "{% set x = 'abc' %}{% set user = 'app' %}\npassword: {{ x | upper }}\nuser: {{ user }}",
            "{% set a = 'abc' %}{% set b = a if env == 'prod' else 'abc' %}\ntoken: {{ b }}",
            "{% set db = {'word': 'abc',\n'host': 'db1'} %}\npassword: {{ db.word }}",
            "{% set x = salt['pillar.get']('db:word', 'abc') %}\npasswords:\n  ada: {{ x }}",
            "{% set all = {'ada': 'abc'} %}{% set who = 'ada' %}\npassword: {{ all[who] }}",
            "{% for x in ['abc'] %}\npassword: {{ x }}",
            "{% macro m(user, x='abc') %}\npassword: {{ x }}\n{% endmacro %}{{ m('ada', 'abc') }}{{ m('bob', x='abc') }}",
            "{% set x = 'abc' %}{% set password = x %}",
        ] {
            assert_eq!(shown(text), text.replace("abc", "***"));
        }
        assert_eq!(shown("{% set x = 'abc %}\npassword: {{ x }}"), "{% set x = '***'%}\npassword: {{ x }}");
    }
}
