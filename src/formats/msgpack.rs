//! Reads MessagePack, for Salt's cache files and for the `msgpack` serializer.

use num_bigint::BigInt;
use rmpv::ValueRef;

use crate::base::{Problem, Result, limits};
use crate::value::{Sequence, Unknown, Value, exception};

#[derive(Clone, Copy)]
pub struct Decoder {
    /// What an array becomes.
    pub sequences: Sequence,
    pub strings: Strings,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Strings {
    Text,
    Bytes,
    /// As Salt reads its own files: any bytes that are valid UTF-8 are text.
    TextIfValid,
}

impl Decoder {
    /// Reads one value, and leaves in `bytes` what follows it.
    pub fn decode(self, bytes: &mut &[u8]) -> Result<Value> {
        let packed = rmpv::decode::read_value_ref_with_max_depth(bytes, limits::DATA_DEPTH)
            .map_err(|_| not_one_value())?;
        self.convert(&packed)
    }

    fn convert(self, packed: &ValueRef) -> Result<Value> {
        let is_lenient = self.strings == Strings::TextIfValid;
        let text_if_valid =
            |bytes: &[u8]| str::from_utf8(bytes).map_or_else(|_| Value::from(bytes), Value::from);
        Ok(match packed {
            ValueRef::Nil => Value::NONE,
            ValueRef::Boolean(truth) => (*truth).into(),
            ValueRef::Integer(number) => match number.as_i64() {
                Some(number) => number.into(),
                None => number.as_u64().map(BigInt::from).into(),
            },
            ValueRef::F32(number) => f64::from(*number).into(),
            ValueRef::F64(number) => (*number).into(),
            ValueRef::String(text) => match self.strings {
                Strings::Bytes => text.as_bytes().into(),
                Strings::Text if text.is_err() => {
                    return Err(exception("a string in these bytes is not UTF-8"));
                }
                _ => text_if_valid(text.as_bytes()),
            },
            ValueRef::Binary(bytes) | ValueRef::Ext(_, bytes) if is_lenient => text_if_valid(bytes),
            ValueRef::Binary(bytes) => (*bytes).into(),
            ValueRef::Ext(..) => Unknown::new("an extension type of MessagePack").into(),
            ValueRef::Array(items) => {
                let items = items.iter().map(|item| self.convert(item));
                Value::sequence(self.sequences, items.collect::<Result<Vec<_>>>()?)
            }
            ValueRef::Map(pairs) => {
                let pair = |(key, value): &(ValueRef, ValueRef)| {
                    let key = self.convert(key)?;
                    if !is_lenient {
                        key.hashable()?;
                    }
                    Ok((key, self.convert(value)?))
                };
                Value::map(pairs.iter().map(pair).collect::<Result<Vec<_>>>()?)
            }
        })
    }
}

pub fn not_one_value() -> Box<Problem> {
    exception("these bytes are not one value in MessagePack")
}
