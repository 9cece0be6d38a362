//! JSON as Python's `json` module reads and writes it, with the place of every node.

mod read;
mod write;

pub use read::{load, load_stream};
pub use write::{Options, dump, to_string};

#[cfg(test)]
mod tests {
    use super::*;
    use crate::formats::yaml::tests::{in_pillar, rendered};
    use crate::value::{Marks, Unknown, Value};

    #[test]
    fn reads_as_python_does() {
        for (json, expected) in [
            (r#" {"b": 1, "a": [true, null], "b": -0} "#, Ok("{'b': 0, 'a': [True, None]}")),
            (
                "[NaN, -Infinity, 1E2, 0.5, 12345678901234567890]",
                Ok("[nan, -inf, 100.0, 0.5, 12345678901234567890]"),
            ),
            (r#""\ud83d\ude00\u00e9\/\n""#, Ok("'😀é/\\n'")),
            ("[1,\n]", Err(2)),
            ("{\n'a': 1}", Err(2)),
            ("01", Err(1)),
            ("1.", Err(1)),
            ("\"a\nb\"", Err(1)),
            ("{}\n{}", Err(2)),
            (&"[".repeat(100_000), Err(1)),
        ] {
            let read = load(&rendered(json, &[]))
                .map(|value| value.repr())
                .map_err(|problem| problem.place.line());
            assert_eq!(read, expected.map(String::from), "{json}");
        }
        assert_eq!(load_stream(&rendered("{}\n{} 1", &[])).unwrap().len(), 3);
    }

    #[test]
    fn names_what_other_dialects_allow() {
        for (json, cause) in [
            ("\u{feff}{}", "byte order mark"),
            ("// a\n{}", "comments"),
            ("[1,\n]", "no comma"),
            ("", "ends"),
        ] {
            assert!(load(&rendered(json, &[])).unwrap_err().message.contains(cause), "{json}");
        }
    }

    #[test]
    fn writes_as_python_does() {
        let value = load(&rendered(r#"{"b": [1.0, {}, NaN], "a": "é<\u0001😀"}"#, &[])).unwrap();
        for (options, expected) in [
            (Options::default(), r#"{"b": [1.0, {}, NaN], "a": "é<\u0001😀"}"#),
            (
                Options { ensure_ascii: true, escapes_html: true, ..Options::default() },
                r#"{"b": [1.0, {}, NaN], "a": "\u00e9\u003c\u0001\ud83d\ude00"}"#,
            ),
            (
                Options { sort_keys: true, indent: Some(1), ..Options::default() },
                "{\n \"a\": \"é<\\u0001😀\",\n \"b\": [\n  1.0,\n  {},\n  NaN\n ]\n}",
            ),
        ] {
            assert_eq!(dump(&value, &options).unwrap().as_str(), expected);
        }
        let mixed = Value::map([(Value::from(1), 1), (Value::NONE, 2)]);
        assert_eq!(dump(&mixed, &Options::default()).unwrap().as_str(), r#"{"1": 1, "null": 2}"#);
        assert!(dump(&mixed, &Options { sort_keys: true, ..Options::default() }).is_err());
    }

    #[test]
    fn origins_marks_and_unknowns_survive_the_round_trip() {
        let secret = Value::from("x").at(in_pillar(2)).marked(Marks::SECRET);
        let data = Value::map([("a", secret), ("b", Unknown::new("f()").into())]);
        let loaded = load(&dump(&data, &Options::default()).unwrap()).unwrap();
        let a = loaded.get("a").unwrap();
        assert_eq!((a.origin, a.marks, loaded), (in_pillar(2), Marks::SECRET, data));
    }
}
