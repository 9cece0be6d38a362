//! Between strings and bytes: `str.encode` and `bytes.decode`.

use super::strings::backslashed;
use super::{given, string};
use crate::base::{Problem, Result};
use crate::value::{Unknown, Value, exception};

enum Encoding {
    Utf8,
    /// ASCII and Latin-1, by their last character.
    UpTo(u8),
    Utf16 {
        big_endian: bool,
        has_mark: bool,
    },
    /// One of Python's that is not done here.
    Other(Unknown),
}

/// How the names of Python's other text encodings start.
const OTHERS: [&str; 18] = [
    "big5",
    "cp",
    "euc",
    "gb",
    "ibm",
    "idna",
    "iso",
    "koi8",
    "latin",
    "mac",
    "punycode",
    "rawunicodeescape",
    "shiftjis",
    "unicodeescape",
    "utf32",
    "utf7",
    "utf8sig",
    "windows",
];

fn encoding(name: &Option<Value>) -> Result<Encoding> {
    let Some(name) = given(name) else { return Ok(Encoding::Utf8) };
    Ok(match string(name)?.to_lowercase().replace(['-', '_', ' '], "").as_str() {
        "utf8" | "u8" | "utf" => Encoding::Utf8,
        "ascii" | "usascii" => Encoding::UpTo(0x7f),
        "latin1" | "latin" | "l1" | "iso88591" => Encoding::UpTo(0xff),
        utf16 @ ("utf16" | "utf16le" | "utf16be") => {
            Encoding::Utf16 { big_endian: utf16 == "utf16be", has_mark: utf16 == "utf16" }
        }
        other if OTHERS.iter().any(|start| other.starts_with(start)) => Encoding::Other(
            Unknown::new(&format!("a text in the encoding {}", name.repr_for_message())),
        ),
        _ => {
            return Err(exception(format!(
                "there is no text encoding called {}",
                name.repr_for_message()
            )));
        }
    })
}

fn unfit() -> Box<Problem> {
    exception("this text has a character that does not fit its encoding")
}

pub fn encode(text: &str, name: &Option<Value>, errors: &Option<Value>) -> Result<Value> {
    let mut bytes = Vec::with_capacity(text.len());
    match encoding(name)? {
        Encoding::Other(unknown) => return Ok(unknown.into()),
        Encoding::Utf8 => bytes.extend(text.bytes()),
        Encoding::Utf16 { big_endian, has_mark } => {
            let units = has_mark.then_some(0xfeff).into_iter().chain(text.encode_utf16());
            bytes.extend(units.flat_map(if big_endian {
                u16::to_be_bytes
            } else {
                u16::to_le_bytes
            }));
        }
        Encoding::UpTo(last) => {
            for character in text.chars() {
                match (u8::try_from(character), errors.as_ref().and_then(Value::as_str)) {
                    (Ok(byte), _) if byte <= last => bytes.push(byte),
                    (_, Some("ignore")) => {}
                    (_, Some("replace")) => bytes.push(b'?'),
                    (_, Some("backslashreplace")) => {
                        bytes.extend(backslashed(&character.to_string()).bytes())
                    }
                    (_, Some("xmlcharrefreplace")) => {
                        bytes.extend(format!("&#{};", u32::from(character)).bytes())
                    }
                    _ => return Err(unfit()),
                }
            }
        }
    }
    Ok(bytes.as_slice().into())
}

pub fn decode(bytes: &[u8], name: &Option<Value>, errors: &Option<Value>) -> Result<Value> {
    let repaired = |bad: &[u8]| match errors.as_ref().and_then(Value::as_str) {
        _ if bad.is_empty() => Ok(String::new()),
        Some("ignore") => Ok(String::new()),
        Some("replace") => Ok(char::REPLACEMENT_CHARACTER.into()),
        Some("backslashreplace") => Ok(bad.iter().map(|byte| format!("\\x{byte:02x}")).collect()),
        _ => Err(unfit()),
    };
    if bytes.is_empty() {
        return Ok("".into());
    }
    let mut text = String::with_capacity(bytes.len());
    match encoding(name)? {
        Encoding::Other(unknown) => return Ok(unknown.into()),
        Encoding::Utf8 => {
            for chunk in bytes.utf8_chunks() {
                text.extend([chunk.valid(), &repaired(chunk.invalid())?]);
            }
        }
        Encoding::UpTo(last) => {
            for &byte in bytes {
                if byte <= last {
                    text.push(byte.into())
                } else {
                    text.push_str(&repaired(&[byte])?)
                }
            }
        }
        Encoding::Utf16 { big_endian, has_mark } => {
            let (big_endian, bytes) = match bytes {
                [0xfe, 0xff, rest @ ..] if has_mark => (true, rest),
                [0xff, 0xfe, rest @ ..] if has_mark => (false, rest),
                _ => (big_endian, bytes),
            };
            let (units, odd) = bytes.as_chunks();
            let units = units.iter().copied().map(if big_endian {
                u16::from_be_bytes
            } else {
                u16::from_le_bytes
            });
            for character in char::decode_utf16(units) {
                match character {
                    Ok(character) => text.push(character),
                    Err(bad) => text.push_str(&repaired(&bad.unpaired_surrogate().to_le_bytes())?),
                }
            }
            text.push_str(&repaired(odd)?);
        }
    }
    Ok(text.into())
}
