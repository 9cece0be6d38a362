//! Reads JSON. `serde_json` would give no places, and refuses `NaN` and integers of any size, which
//! Python takes.

use std::borrow::Cow;

use crate::base::{Code, Problem, Result, limits};
use crate::formats::origins::Origins;
use crate::formats::yaml::{errors, scalar};
use crate::value::{Entries, List, Map, Mapping, Sequence, Text, Value, secret, unknown};

/// Reads the one value in `text`.
pub fn load(text: &Text) -> Result<Value> {
    let mut reader = Reader::new(text);
    let value = reader.value(0)?;
    if reader.peek().is_some() { Err(reader.expected("the end of the JSON")) } else { Ok(value) }
}

/// Reads values that follow one another, as `salt --out=json` prints them.
pub fn load_stream(text: &Text) -> Result<Vec<Value>> {
    let (mut reader, mut values) = (Reader::new(text), vec![]);
    reader.take("\u{feff}");
    while reader.peek().is_some() {
        values.push(reader.value(0)?);
    }
    Ok(values)
}

struct Reader<'a> {
    text: &'a Text,
    rest: &'a str,
    origins: Origins<'a>,
}

impl<'a> Reader<'a> {
    fn new(text: &'a Text) -> Self {
        Self { text, rest: text.as_str(), origins: Origins::new(text, false) }
    }

    fn offset(&self) -> usize {
        self.text.len() - self.rest.len()
    }

    /// The next byte that is not white space.
    fn peek(&mut self) -> Option<u8> {
        let spaces = self
            .rest
            .bytes()
            .take_while(|byte| matches!(byte, b' ' | b'\t' | b'\n' | b'\r'))
            .count();
        self.rest = &self.rest[spaces..];
        self.rest.bytes().next()
    }

    fn take(&mut self, word: &str) -> bool {
        self.rest.strip_prefix(word).map(|rest| self.rest = rest).is_some()
    }

    fn take_after_space(&mut self, word: &str) -> bool {
        self.peek().is_some() && self.take(word)
    }

    #[cold]
    fn expected(&self, what: &str) -> Box<Problem> {
        let follows_comma = self.text.as_str()[..self.offset()].trim_end().ends_with(',');
        let message = match self.rest.chars().next() {
            Some('\u{feff}') => "JSON allows no byte order mark".into(),
            Some('/' | '#') => "JSON allows no comments".into(),
            Some('}' | ']') if follows_comma => "JSON allows no comma after the last item".into(),
            None => format!("the text ends where {what} was expected"),
            _ => format!("{what} was expected here"),
        };
        errors::place(self.text, self.offset(), Problem::error(Code::JsonSyntax, message))
    }

    fn value(&mut self, depth: usize) -> Result<Value> {
        let (first, start) = (self.peek(), self.offset());
        match first {
            Some(b'[' | b'{') if depth >= limits::DATA_DEPTH => {
                Err(limits::too_deep().at(errors::pos(self.text, start)))
            }
            Some(b'[') => {
                let (source, mut items) = (self.origins.container(start, true), vec![]);
                self.each_until("]", |reader| {
                    reader.value(depth + 1).map(|item| items.push(item))
                })?;
                Ok(source.of(List::new(Sequence::List, items)))
            }
            Some(b'{') => {
                let (source, mut entries) =
                    (self.origins.container(start, true), Entries::default());
                self.each_until("}", |reader| reader.entry(&mut entries, depth + 1))?;
                Ok(source.of(Map::new(Mapping::Plain, entries)))
            }
            Some(b'"') => self.string(false),
            _ => {
                let value = self
                    .number()
                    .or_else(|| self.word())
                    .ok_or_else(|| self.expected("a JSON value"))?;
                Ok(self.origins.scalar(start..self.offset(), false).of(value))
            }
        }
    }

    fn each_until(
        &mut self,
        close: &str,
        mut read: impl FnMut(&mut Self) -> Result<()>,
    ) -> Result<()> {
        self.rest = &self.rest[1..];
        let mut is_first = true;
        while !self.take_after_space(close) {
            if !std::mem::take(&mut is_first) && !self.take(",") {
                return Err(self.expected(&format!("`,` or `{close}`")));
            }
            read(self)?;
        }
        Ok(())
    }

    fn entry(&mut self, entries: &mut Entries, depth: usize) -> Result<()> {
        if self.peek() != Some(b'"') {
            return Err(self.expected("a key in double quotes"));
        }
        let key = self.string(true)?;
        if !self.take_after_space(":") {
            return Err(self.expected("`:`"));
        }
        let value = secret::in_mapping(entries, &key, self.value(depth)?);
        entries.insert(key, value);
        Ok(())
    }

    fn word(&mut self) -> Option<Value> {
        let words: [(&str, Value); 6] = [
            ("null", Value::NONE),
            ("true", true.into()),
            ("false", false.into()),
            ("NaN", f64::NAN.into()),
            ("Infinity", f64::INFINITY.into()),
            ("-Infinity", f64::NEG_INFINITY.into()),
        ];
        let known = words.into_iter().find(|(word, _)| self.take(word)).map(|(_, value)| value);
        // An unknown that is pasted without quotes may well be a number.
        known.or_else(|| {
            unknown::tokens(self.rest)
                .next()
                .filter(|(_, found)| self.take(&found.token()))
                .map(|(_, found)| found.into())
        })
    }

    fn number(&mut self) -> Option<Value> {
        fn after_digits(text: &str) -> Option<&str> {
            Some(text.trim_start_matches(|digit: char| digit.is_ascii_digit()))
                .filter(|rest| rest.len() < text.len())
        }
        let unsigned = self.rest.strip_prefix('-').unwrap_or(self.rest);
        let after_whole = unsigned.strip_prefix('0').or_else(|| after_digits(unsigned))?;
        let rest = after_whole.strip_prefix('.').and_then(after_digits).unwrap_or(after_whole);
        let exponent = rest
            .strip_prefix(['e', 'E'])
            .map(|signed| signed.strip_prefix(['-', '+']).unwrap_or(signed));
        let rest = exponent.and_then(after_digits).unwrap_or(rest);
        let text = &self.rest[..self.rest.len() - rest.len()];
        let number = if rest.len() == after_whole.len() {
            scalar::integer(text)?
        } else {
            text.parse::<f64>().ok()?.into()
        };
        self.rest = rest;
        Some(number)
    }

    fn string(&mut self, is_key: bool) -> Result<Value> {
        let (start, mut content) = (self.offset(), Cow::Borrowed(""));
        self.rest = &self.rest[1..];
        loop {
            let length =
                self.rest.bytes().take_while(|byte| !matches!(byte, b'"' | b'\\' | ..b' ')).count();
            content += &self.rest[..length];
            self.rest = &self.rest[length..];
            if self.take("\"") {
                return Ok(self.origins.scalar(start..self.offset(), is_key).string(&content));
            }
            if !self.take("\\") {
                return Err(self.expected("the closing `\"`"));
            }
            content
                .to_mut()
                .push(self.escape().ok_or_else(|| self.expected("an escape that JSON knows"))?);
        }
    }

    /// Half a surrogate pair, which Python allows and Rust does not, becomes the replacement
    /// character.
    fn escape(&mut self) -> Option<char> {
        fn code_unit<'t>(text: &'t str, prefix: &str) -> Option<(u16, &'t str)> {
            let (digits, rest) = text.strip_prefix(prefix)?.split_at_checked(4)?;
            Some((u16::from_str_radix(digits, 16).ok().filter(|_| !digits.starts_with('+'))?, rest))
        }
        if let Some((first, rest)) = code_unit(self.rest, "u") {
            let is_pair = |second: u16| {
                (0xd800..0xdc00).contains(&first) && (0xdc00..0xe000).contains(&second)
            };
            let second = code_unit(rest, "\\u").filter(|(second, _)| is_pair(*second));
            self.rest = second.map_or(rest, |(_, rest)| rest);
            let units = [first].into_iter().chain(second.map(|(unit, _)| unit));
            return Some(char::decode_utf16(units).next()?.unwrap_or(char::REPLACEMENT_CHARACTER));
        }
        let index = "\"\\/bfnrt".find(self.rest.chars().next()?)?;
        self.rest = &self.rest[1..];
        "\"\\/\u{8}\u{c}\n\r\t".chars().nth(index)
    }
}
