//! String literals as Jinja decodes them, which is by Python's `unicode-escape`.

use std::iter::Peekable;
use std::str::Chars;

use crate::jinja::python::strings::backslashed;
use crate::value::Unknown;

pub const INVALID_ESCAPE: &str = "this string has an escape that is not valid";

/// The value of one or more adjacent literals, quotes and all; or what is wrong with an escape.
/// A character that is given by its name is the token of an unknown.
pub fn decode(literals: &str, newline: &str) -> Result<String, &'static str> {
    let mut decoded = String::with_capacity(literals.len());
    let (mut rest, mut quote) = (literals.chars().peekable(), None);
    while let Some(character) = rest.next() {
        match character {
            '\'' | '"' if quote.is_none() => quote = Some(character),
            _ if quote.is_none() => {}
            _ if quote == Some(character) => quote = None,
            '\\' => escape(&mut rest, &mut decoded)?,
            '\n' => decoded.push_str(newline),
            _ => decoded.push(character),
        }
    }
    Ok(decoded)
}

fn escape(rest: &mut Peekable<Chars>, decoded: &mut String) -> Result<(), &'static str> {
    let letter = rest.next().ok_or(INVALID_ESCAPE)?;
    let mut hexadecimal = |digits| {
        (0..digits).try_fold(0, |code: u32, _| Some(code << 4 | rest.next()?.to_digit(16)?))
    };
    let code = match letter {
        '\n' => return Ok(()),
        '\\' | '\'' | '"' => Some(letter.into()),
        'a' => Some(7),
        'b' => Some(8),
        't' => Some(9),
        'n' => Some(10),
        'v' => Some(11),
        'f' => Some(12),
        'r' => Some(13),
        'x' => hexadecimal(2),
        'u' => hexadecimal(4),
        'U' => hexadecimal(8),
        'N' if rest.next_if_eq(&'{').is_some() => {
            let name: String = std::iter::from_fn(|| rest.next_if(is_in_name)).collect();
            rest.next_if_eq(&'}').filter(|_| !name.is_empty()).ok_or(INVALID_ESCAPE)?;
            decoded.push_str(&Unknown::new(&format!("the character called {name}")).token());
            return Ok(());
        }
        'N' => None,
        '0'..='7' => {
            let more = std::iter::from_fn(|| rest.next_if(|digit| digit.is_digit(8))).take(2);
            [letter]
                .into_iter()
                .chain(more)
                .try_fold(0, |code, digit| Some(code * 8 + digit.to_digit(8)?))
        }
        // Jinja first turns all that is not ASCII into escapes, whose backslash this one then
        // escapes.
        _ => {
            decoded.extend(letter.is_ascii().then_some('\\'));
            decoded.push_str(&backslashed(letter.encode_utf8(&mut [0; 4])));
            return Ok(());
        }
    };
    decoded.push(code.and_then(char::from_u32).ok_or(INVALID_ESCAPE)?);
    Ok(())
}

fn is_in_name(character: &char) -> bool {
    character.is_ascii_alphanumeric() || matches!(character, ' ' | '-')
}
