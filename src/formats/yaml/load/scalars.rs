//! A scalar's text as a value of its type, under each schema.

use super::{Loader, Position, Schema};
use crate::base::{Problem, Result, limits};
use crate::formats::origins::Source;
use crate::formats::yaml::events::Event;
use crate::formats::yaml::scalar::Type;
use crate::formats::yaml::{errors, lossy_scalars, scalar, yamlex};
use crate::pystd::hashlib;
use crate::value::{Date, Marks, Value};

impl Loader<'_> {
    pub(super) fn scalar(
        &mut self,
        event: &Event,
        found: Type,
        position: Position,
    ) -> Result<Value> {
        let (text, source) =
            (&*event.text, self.origins.scalar(event.span.clone(), position.is_key));
        // A long text counts as many nodes, since each alias to it is printed in full.
        self.nodes += 1 + text.len() / 32;
        let mut value = match found {
            Type::Str if self.options.schema == Schema::Yamlex => {
                source.string(text).marked(Marks::SUBCLASS)
            }
            Type::Str => source.string(text),
            Type::Timestamp if self.options.schema == Schema::Salt => source.string(text),
            Type::Equals if position.is_key => source.string(text),
            // Base 64 skips what it cannot read, so it would make bytes of the token of an unknown.
            Type::Binary if let Some(unknown) = source.string(text).first_unknown() => unknown,
            _ => match self.typed(text, found) {
                Some(typed) => source.of(typed),
                None => source
                    .string(text)
                    .first_unknown()
                    .ok_or_else(|| self.bad_scalar(event, found, &source))?,
            },
        };
        if self.has_unspaced_credential(event, position) {
            value.marks |= Marks::SECRET;
        }
        if event.is_plain
            && let Some(warning) =
                lossy_scalars::in_scalar(text, &value, &source.run, position.under)
        {
            self.warnings.push(*warning);
        }
        if event.is_plain && text.starts_with('-') && !position.is_key && !position.is_item {
            let before = self.text.as_str()[..event.span.start].trim_end_matches(' ');
            let warning = lossy_scalars::unspaced_item(&value).filter(|_| before.ends_with('\n'));
            self.warnings.extend(warning.map(|warning| *warning));
        }
        if event.is_plain && !text.is_ascii() && !position.is_key {
            let before = self.text.as_str()[..event.span.start].trim_end_matches(' ');
            if position.is_item || before.is_empty() || before.ends_with('\n') {
                self.warnings.extend(lossy_scalars::unbroken_entry(&value).map(|warning| *warning));
            }
        }
        Ok(value)
    }

    fn typed(&self, text: &str, found: Type) -> Option<Value> {
        match (found, self.options.schema) {
            (Type::Null, _) => Some(Value::NONE),
            (Type::Bool, _) => scalar::boolean(text).map(Value::from),
            (Type::Float, _) => scalar::float(text).map(Value::from),
            (Type::Timestamp, _) => Date::parse(text).map(Value::object),
            (Type::Int, Schema::Stock) => scalar::integer(text),
            (Type::Int, Schema::Salt) => scalar::integer(scalar::without_leading_zeros(text)),
            (Type::Int, Schema::Yamlex) => yamlex::integer(text),
            (Type::Binary, schema) if text.is_ascii() => {
                let pads = self.options.pads_binary && schema == Schema::Salt;
                let padding =
                    &"==="[..if pads { text.len().next_multiple_of(4) - text.len() } else { 0 }];
                hashlib::decode_base64([text, padding].concat().as_bytes())
                    .map(|bytes| bytes.as_slice().into())
            }
            _ => None,
        }
    }

    #[cold]
    fn bad_scalar(&self, event: &Event, found: Type, source: &Source) -> Box<Problem> {
        let text = &*event.text;
        let what = match found {
            Type::Int if text.len() as u64 > limits::INTEGER_BITS / 4 => {
                return limits::exceeded(limits::INTEGER_BITS, "bits in an integer")
                    .at(source.pos());
            }
            Type::Int | Type::Float => "is not a valid number",
            Type::Bool => "is not a boolean",
            Type::Timestamp => "is not a day or time that exists",
            Type::Binary => "is not valid base 64",
            _ => "has a special meaning in YAML, and cannot be a value",
        };
        let problem = errors::invalid(format!("`{}` {what}", self.quote(event, text)));
        self.refuse(event, problem.with_help("if it is text, put it in quotes"))
    }
}
