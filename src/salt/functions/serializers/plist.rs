//! Apple's property lists, written byte for byte as Python's `plistlib` lays out their XML.

use std::io::Cursor;

use num_bigint::BigInt;
use plist::Value as Property;

use crate::base::{Result, limits};
use crate::jinja::python::{collections, flag_or};
use crate::pystd::hashlib;
use crate::value::{Args, Date, Kind, Unknown, Value, exception};

const HEADER: &str = r#"<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE plist PUBLIC "-//Apple//DTD PLIST 1.0//EN" "http://www.apple.com/DTDs/PropertyList-1.0.dtd">
<plist version="1.0">
"#;

struct Writer {
    out: String,
    sorts_keys: bool,
    skips_bad_keys: bool,
}

pub fn write(value: &Value, args: Args) -> Result<Value> {
    let ([], [sort_keys, skip_keys]) = args.bind("plist", [], ["sort_keys", "skipkeys"])?;
    let (sorts_keys, skips_bad_keys) = (flag_or(&sort_keys, true)?, flag_or(&skip_keys, false)?);
    let mut writer = Writer { out: HEADER.into(), sorts_keys, skips_bad_keys };
    writer.value(value, 0)?;
    Ok((writer.out + "</plist>\n").as_bytes().into())
}

pub fn read(bytes: &[u8], args: Args) -> Result<Value> {
    args.bind("plist", [], [])?;
    let refusal = || exception("this is not a property list");
    let unmarked = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes);
    // A few bytes of a binary one can stand for any amount of data.
    if bytes.starts_with(b"bplist00") {
        return Ok(Unknown::new("the content of a binary property list").into());
    }
    if !unmarked.starts_with(b"<?xml") && !unmarked.starts_with(b"<plist") {
        return Err(refusal());
    }
    // The parser's tree is freed by recursion, however deep it is.
    let mut depth = 0usize;
    for tag in
        bytes.split(|byte| *byte == b'<').filter_map(|rest| rest.split(|byte| *byte == b'>').next())
    {
        depth = depth.saturating_sub(usize::from(tag.starts_with(b"/")));
        depth +=
            usize::from(tag.first().is_some_and(u8::is_ascii_alphabetic) && !tag.ends_with(b"/"));
        if depth > limits::DATA_DEPTH {
            return Err(limits::too_deep());
        }
    }
    Ok(convert(&Property::from_reader_xml(Cursor::new(bytes)).map_err(|_| refusal())?))
}

fn convert(property: &Property) -> Value {
    match property {
        Property::Array(items) => Value::list(items.iter().map(convert)),
        Property::Dictionary(entries) => {
            Value::map(entries.iter().map(|(key, value)| (key.as_str(), convert(value))))
        }
        Property::Boolean(truth) => (*truth).into(),
        Property::Data(bytes) => bytes.as_slice().into(),
        Property::Date(date) => {
            Date::parse(date.to_xml_format().trim_end_matches('Z')).map(Value::object).into()
        }
        Property::Real(number) => (*number).into(),
        Property::Integer(number) => {
            number.as_signed().map(BigInt::from).or(number.as_unsigned().map(BigInt::from)).into()
        }
        other => other.as_string().into(),
    }
}

impl Writer {
    fn value(&mut self, value: &Value, depth: usize) -> Result<()> {
        match &value.kind {
            Kind::Str(text) => self.element("string", text, depth),
            Kind::Bool(truth) => self.line(&format!("<{truth}/>"), depth),
            Kind::Int(_) => self.element("integer", &value.repr(), depth),
            Kind::BigInt(number) if u64::try_from(&**number).is_ok() => {
                self.element("integer", &value.repr(), depth)
            }
            Kind::Float(_) => self.element("real", &value.repr(), depth),
            Kind::Object(_)
                if let Some(date) = value.as_date().filter(|date| date.time.is_some()) =>
            {
                self.element("date", &format!("{:.0}Z", date.civil()), depth)
            }
            Kind::Bytes(bytes) => {
                let columns = 76usize.saturating_sub(8 * depth).max(16);
                self.line("<data>", depth)?;
                bytes
                    .chunks(columns / 4 * 3)
                    .try_for_each(|chunk| self.line(&hashlib::base64(chunk), depth))?;
                self.line("</data>", depth)
            }
            Kind::List(list) if list.is_list_or_tuple() && list.is_empty() => {
                self.line("<array/>", depth)
            }
            Kind::List(list) if list.is_list_or_tuple() => {
                self.line("<array>", depth)?;
                list.read_untracked().iter().try_for_each(|item| self.value(item, depth + 1))?;
                self.line("</array>", depth)
            }
            Kind::Map(map) if map.is_empty() => self.line("<dict/>", depth),
            Kind::Map(map) => {
                self.line("<dict>", depth)?;
                for (key, value) in if self.sorts_keys {
                    collections::sorted(map.pairs(), false)?
                } else {
                    map.pairs()
                } {
                    match key.as_str() {
                        Some(name) => self
                            .element("key", name, depth + 1)
                            .and_then(|()| self.value(&value, depth + 1))?,
                        None if self.skips_bad_keys => {}
                        None => {
                            return Err(exception(format!(
                                "the key {} is not a string",
                                key.repr_for_message()
                            )));
                        }
                    }
                }
                self.line("</dict>", depth)
            }
            _ => {
                Err(exception(format!("a property list cannot hold {}", value.repr_for_message())))
            }
        }
    }

    fn element(&mut self, tag: &str, text: &str, depth: usize) -> Result<()> {
        if text.contains(|character| character < ' ' && !matches!(character, '\t' | '\n' | '\r')) {
            return Err(exception("a string in a property list cannot hold control characters"));
        }
        let text = text.replace("\r\n", "\n").replace('\r', "\n");
        self.line(&format!("<{tag}>{}</{tag}>", html_escape::encode_text(&text)), depth)
    }

    fn line(&mut self, text: &str, depth: usize) -> Result<()> {
        self.out.extend([&"\t".repeat(depth), text, "\n"]);
        limits::check_text(self.out.len())
    }
}
