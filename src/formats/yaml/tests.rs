//! Loading, against what Salt's loader gives for the same text.

use super::{LoadOptions, Schema, load, load_scalar_or_flow};
use crate::base::{FileId, Place, Problem, Severity, secret_markers};
use crate::value::{Kind, Marks, Run, Text, Unknown, Value};

pub fn in_pillar(line: u32) -> Place {
    Place::new(FileId::of("/pillar.sls"), line, 1)
}

/// What a template gives that pastes `values` at its `{{}}`s.
pub fn rendered(template: &str, values: &[Value]) -> Text {
    let (mut text, mut place) = (Text::default(), FileId::of("/state.sls").start());
    for (index, literal) in template.split("{{}}").enumerate() {
        text.push(literal, Run::literal(place));
        place = place.after(literal);
        if let Some(value) = values.get(index) {
            text.push_value(value, place, Marks::empty());
        }
        place = place.after("{{}}");
    }
    text
}

fn read(yaml: &str, schema: Schema) -> String {
    let loaded = load(&rendered(yaml, &[]), LoadOptions { schema, ..LoadOptions::default() });
    loaded.map_or_else(
        |problem| format!("{} at {}", problem.code.name(), problem.place.line()),
        |document| document.value.repr(),
    )
}

fn refusal(template: &str, values: &[Value]) -> Problem {
    *load(&rendered(template, values), LoadOptions::default()).unwrap_err()
}

#[test]
fn reads_as_salt_does() {
    for (yaml, expected) in [
        ("", "None"),
        ("[yes, No, y, tRue, 'yes', ~, None]", "[True, False, 'y', 'tRue', 'yes', None, 'None']"),
        ("[0644, 0o644, 0089, 000, -0644, 0x1F, 0b101]", "[644, '0o644', '0089', 0, -420, 31, 5]"),
        (
            "[1_000, +12, 1e3, 1.0e+3, .5, -.5, 5., 1.2.3, -.inf]",
            "[1000, 12, '1e3', 1000.0, 0.5, '-.5', 5.0, '1.2.3', -inf]",
        ),
        (
            "- 08:30\n- 8080:80\n- 2222:22\n- 1:30.5\n- 2031-03-09",
            "['08:30', '8080:80', 133342, 90.5, '2031-03-09']",
        ),
        ("123456789012345678901234567890", "123456789012345678901234567890"),
        (
            "[!!str 1, !!int '2', !!float 3, !!binary aGk=, ! '4', !!set {a}]",
            "['1', 2, 3.0, b'hi', 4, {'a'}]",
        ),
        ("a: &a {x: 1, y: 2}\nb: {x: 3, <<: *a}", "{'a': {'x': 1, 'y': 2}, 'b': {'y': 2, 'x': 3}}"),
        ("\u{feff}a: 1\n=: 2", "{'a': 1, '=': 2}"),
        ("<<: [{x: 1}, {x: 2}]", "duplicate-key at 1"),
        ("a: 1\nb: 2\na: 3", "duplicate-key at 3"),
        ("1: a\ntrue: b", "duplicate-key at 2"),
        ("\u{feff}a: 1\n%b", "yaml-syntax at 2"),
        ("a:\n\t- b", "yaml-syntax at 2"),
        ("a: 'b\nc: d\n", "yaml-syntax at 1"),
        ("a: 1\nb\nc: 2\n", "yaml-syntax at 2"),
        ("a: 1\n---\nb: 2", "yaml-syntax at 2"),
        ("a: =", "yaml-syntax at 1"),
        ("a: !x b", "yaml-syntax at 1"),
        ("a: {{ b }}", "yaml-syntax at 1"),
        ("a: &a 1\nb: &a 2", "yaml-syntax at 2"),
        ("&a [*a]", "yaml-syntax at 1"),
        ("a: 1\nb: \u{7}", "yaml-syntax at 2"),
    ] {
        assert_eq!(read(yaml, Schema::Salt), expected, "{yaml}");
    }
}

#[test]
fn other_schemas_differ() {
    assert_eq!(read("a: 1\na: 010\n<<: [{x: 1}, {x: 2}]", Schema::Stock), "{'x': 1, 'a': 8}");
    let yamlex =
        "a: !aggregate 1\na: !aggregate [1, 2]\nb: !aggregate 1\n!reset b: 010\nc: 1\nc: [2]";
    assert_eq!(read(yamlex, Schema::Yamlex), "OrderedDict([('a', [1, 2]), ('b', 10), ('c', [])])");
}

#[test]
fn endless_input_is_refused() {
    assert_eq!(read(&"[".repeat(100_000), Schema::Salt), "limit-exceeded at 1");
    let level = |n: usize| format!("a{}: &a{} [{}]\n", n + 1, n + 1, format!("*a{n},").repeat(10));
    assert_eq!(
        read(&format!("a0: &a0 x\n{}", (0..30).map(level).collect::<String>()), Schema::Salt),
        "limit-exceeded at 8"
    );
    let chain: String = (0..300).map(|n| format!("a{}: &a{} [*a{n}]\n", n + 1, n + 1)).collect();
    assert_eq!(read(&format!("a0: &a0 x\n{chain}"), Schema::Salt), "limit-exceeded at 201");
}

#[test]
fn nodes_know_their_site_origin_and_marks() {
    let unknown = Value::from(Unknown::new("cmd.run('id')"));
    let values =
        [Value::from("x").at(in_pillar(7)).marked(Marks::SECRET), unknown.clone(), unknown];
    let text = rendered("a: 1\nb: '{{}}'\nc: {{}}\nd: on-{{}}\npassword: p", &values);
    let data = load(&text, LoadOptions::default()).unwrap().value;
    let [a, b, c, d, password] = ["a", "b", "c", "d", "password"].map(|key| data.get(key).unwrap());
    assert_eq!((a.pos.line(), a.pos.column(), a.origin), (1, 4, a.pos));
    assert_eq!((b.pos.line(), b.origin, b.marks), (2, in_pillar(7), Marks::SECRET));
    assert!(
        matches!(c.kind, Kind::Unknown(_))
            && d.is_unknown()
            && d.as_str().is_some()
            && password.is_secret()
    );
    let own =
        load(&text, LoadOptions { own_origins: true, ..LoadOptions::default() }).unwrap().value;
    assert_eq!(own.get("b").unwrap().origin, b.pos);
}

#[test]
fn a_pasted_value_is_blamed_only_when_it_is_the_cause() {
    for (template, pasted, help) in [
        ("a:\n  - b: {{}}\n  - c", "x: y", "yaml_encode"),
        ("a:\n  - b: {{}}\n  - c", "%Y", "yaml_encode"),
        ("a:\n  - b: {{}}\n  - c", "*x", "yaml_encode"),
        ("a:\n  - b: '{{}}'\n  - c", "it's", "yaml_encode"),
        ("a: |\n    {{}}\nb: 1", "one\ntwo\nthree\n", "indent(4)"),
    ] {
        let problem = refusal(template, &[Value::from(pasted).at(in_pillar(3))]);
        assert_eq!(problem.place.line(), 2, "{pasted}");
        assert!(
            problem.help.unwrap().contains(help)
                && problem.notes.iter().any(|note| note.place == in_pillar(3))
        );
    }
    let problem = refusal("a: {{}}\nb: c: d", &["[1]".into()]);
    assert!(problem.place.line() == 2 && !problem.message.contains("pasted"));
}

#[test]
fn names_what_came_along_from_a_web_page() {
    assert!(refusal("```yaml\na: 1", &[]).message.contains("Markdown"));
    let problem = refusal("a:\u{a0}1\nb: 2", &[]);
    assert!(problem.notes[0].message.contains("U+00A0") && problem.notes[0].place.line() == 1);
    let text = rendered("a:\n  b:\u{a0}1\nc:\n- d:\u{a0}1\ne: Note:\u{a0}text", &[]);
    let warnings = load(&text, LoadOptions::default()).unwrap().warnings;
    assert_eq!(warnings.iter().map(|it| it.place.line()).collect::<Vec<_>>(), [2, 4]);
}

#[test]
fn problems_hide_secrets_and_admit_doubt() {
    for problem in [
        refusal("a: {{}}", &[Value::from("hunter2: x").marked(Marks::SECRET)]),
        refusal("password: hunter2{{}}", &[": x".into()]),
        refusal("password: *hunter2", &[]),
    ] {
        let all = format!(
            "{} {}",
            problem.message,
            problem.notes.first().map_or("", |note| &note.message)
        );
        assert!(
            all.contains("hunter2") && !secret_markers::masked(&all).contains("hunter2"),
            "{all}"
        );
    }
    assert_eq!(
        refusal("a: 1\n{{}}\nb: 2", &[Unknown::new("f()").into()]).severity(),
        Severity::Note
    );
}

#[test]
fn warns_only_of_sure_surprises() {
    let template =
        "a: 2.10\nversion: 1.20\nb: 22:22\nc: {{}}\nd: [1.0, 0.50, 1.50, 0.10, '2.10', None, {{}}]";
    let warnings = load(&rendered(template, &[Value::NONE, "None".into()]), LoadOptions::default())
        .unwrap()
        .warnings;
    let found: Vec<_> =
        warnings.iter().map(|warning| (warning.code.name(), warning.place.line())).collect();
    assert_eq!(
        found,
        [("lossy-scalar", 1), ("lossy-scalar", 2), ("lossy-scalar", 3), ("pasted-none", 4)]
    );
}

#[test]
fn arguments_are_yaml_only_when_they_look_it() {
    let read = ["1", "1_0", "None", "a: b", "{a: b}", "- a", "[a]", "a # b", "|", "'x'", "{"]
        .map(load_scalar_or_flow);
    assert_eq!(
        Value::list(read).repr(),
        "[1, '1_0', None, 'a: b', {'a': 'b'}, '- a', ['a'], 'a # b', '|', 'x', '{']"
    );
}
