//! Keeps text from a tree from acting on the terminal that shows it.

use std::borrow::Cow;

/// The text with each control character but line feed and tab, and each mark that reorders text, written as `\u001b`.
/// JSON stays valid, since these can only be inside its strings.
pub fn printable(text: &str) -> Cow<'_, str> {
    let acts = |character: char| {
        character.is_control() && !matches!(character, '\n' | '\t')
            || matches!(character, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
    };
    if is_plain(text) || !text.split_inclusive('\n').any(|line| !is_plain(line) && line.contains(acts)) {
        return text.into();
    }
    let mut safe = String::with_capacity(text.len());
    for character in text.chars() {
        if acts(character) { safe += &format!("\\u{:04x}", u32::from(character)) } else { safe.push(character) }
    }
    safe.into()
}

/// Without an early exit, the compiler checks many bytes at a time.
fn is_plain(text: &str) -> bool {
    text.bytes().fold(true, |plain, byte| plain & ((b' '..=b'~').contains(&byte) | (byte == b'\n') | (byte == b'\t')))
}
