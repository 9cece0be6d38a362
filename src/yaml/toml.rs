//! TOML, for the `toml` renderer, with the place of every node.

use toml::Spanned;
use toml::de::{DeTable, DeValue};

use super::diagnose;
use super::origin::Origins;
use crate::source::{Problem, Result};
use crate::value::{Text, Value, secret};

/// Dates and times stay text.
pub fn load(text: &Text) -> Result<Value> {
    let table = DeTable::parse(text.as_str()).map_err(|error| {
        let problem = Problem::error("toml-syntax", format!("this is not TOML: {}", error.message()));
        diagnose::place(text, error.span().map_or(0, |span| span.start), problem)
    })?;
    convert(&Spanned::new(table.span(), DeValue::Table(table.into_inner())), &mut Origins::new(text, false))
}

/// The parser limits how deep this goes.
fn convert(node: &Spanned<DeValue>, origins: &mut Origins) -> Result<Value> {
    let source = match node.get_ref() {
        DeValue::Array(_) | DeValue::Table(_) => origins.container(node.span().start, false),
        _ => origins.scalar(node.span(), false),
    };
    let bad_number = || Problem::error("toml-syntax", "this is not a valid number").at(source.site());
    Ok(match node.get_ref() {
        DeValue::String(text) => source.string(text),
        DeValue::Datetime(time) => source.string(&time.to_string()),
        DeValue::Boolean(truth) => source.of(*truth),
        DeValue::Integer(number) => {
            source.of(i64::from_str_radix(number.as_str(), number.radix()).map_err(|_| bad_number())?)
        }
        DeValue::Float(number) => source.of(number.as_str().parse::<f64>().map_err(|_| bad_number())?),
        DeValue::Array(items) => {
            source.of(Value::list(items.iter().map(|item| convert(item, origins)).collect::<Result<Vec<_>>>()?))
        }
        DeValue::Table(table) => {
            // The parser sorts keys by name, and Python keeps them as they were written.
            let mut entries: Vec<_> = table.iter().collect();
            entries.sort_by_key(|(key, _)| key.span().start);
            let pairs = entries.into_iter().map(|(key, value)| {
                let key = origins.scalar(key.span(), true).string(key.get_ref());
                let value = secret::under_key(&key, convert(value, origins)?);
                Ok((key, value))
            });
            source.of(Value::map(pairs.collect::<Result<Vec<_>>>()?))
        }
    })
}

#[cfg(test)]
mod tests {
    use super::load;
    use crate::yaml::tests::rendered;

    #[test]
    fn keeps_order_and_places() {
        let data = load(&rendered("z = 0x1_0\na = [1_0.5, 'x']\n[t]\nb = true", &[])).unwrap();
        assert_eq!(data.repr(), "{'z': 16, 'a': [10.5, 'x'], 't': {'b': True}}");
        assert_eq!(data.get("t").unwrap().get("b").unwrap().origin.line(), 4);
        assert_eq!(load(&rendered("a = 1\na = 2", &[])).unwrap_err().place.line(), 2);
    }
}
