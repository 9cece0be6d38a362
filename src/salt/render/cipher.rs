//! The `gpg` and `nacl` renderers. What they give is secret, and unknown unless the host can decrypt it.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::ops::Range;

use super::Scope;
use crate::salt::GapKind;
use crate::source::Result;
use crate::value::{Marks, Unknown, Value};

pub fn decrypt(scope: &mut Scope, cipher: &str, data: &Value) -> Result<Value> {
    let mut failure = None;
    let decrypted = data.transformed(&mut |value| match decrypt_string(scope, cipher, &value) {
        Ok(clear) => clear.unwrap_or(value),
        Err(problem) => {
            failure.get_or_insert(problem.at(value.site));
            value
        }
    });
    failure.map_or(Ok(decrypted), Err)
}

fn decrypt_string(scope: &mut Scope, cipher: &str, value: &Value) -> Result<Option<Value>> {
    let Some(mut rest) = value.as_str().filter(|text| next_ciphertext(cipher, text).is_some()) else { return Ok(None) };
    let (mut clear, mut marks) = (String::new(), value.marks | Marks::SECRET);
    while let Some(range) = next_ciphertext(cipher, rest) {
        clear += &rest[..range.start];
        let ciphertext = &rest[range.clone()];
        clear += &scope.engine.host.decrypt(cipher, ciphertext)?.unwrap_or_else(|| {
            // The digest lets a changed secret show as changed.
            let mut hasher = DefaultHasher::new();
            ciphertext.hash(&mut hasher);
            let unknown = Unknown::new(&format!("{cipher} ciphertext {:08x}", hasher.finish() as u32));
            scope.gap(value.site, unknown, GapKind::Value);
            marks |= Marks::UNKNOWN;
            unknown.token()
        });
        rest = &rest[range.end..];
    }
    clear += rest;
    let clear = if cipher == "gpg" { clear.trim_end_matches('\n') } else { &clear };
    let kind = Unknown::from_token(clear).map_or_else(|| Value::from(clear), Value::from).kind;
    Ok(Some(Value { kind, marks, ..*value }))
}

fn next_ciphertext(cipher: &str, text: &str) -> Option<Range<usize>> {
    if cipher == "nacl" {
        let line = text.strip_suffix('\n').unwrap_or(text);
        return (line.starts_with("NACL[") && line.ends_with(']') && !line.contains('\n')).then_some(0..text.len());
    }
    const END: &str = "-----END PGP MESSAGE-----";
    let start = text.find("-----BEGIN PGP MESSAGE-----")?;
    Some(start..start + text[start..].find(END)? + END.len())
}
