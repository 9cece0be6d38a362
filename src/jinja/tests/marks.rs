//! Origins, secrets, unknowns and guesses, followed from a template into the YAML that it renders.

use super::{render_with, rendering};
use crate::formats::yaml;
use crate::jinja::Settings;
use crate::value::{Marks, Value, unknown};

fn loaded(template: &str, files: &[(&str, &str)]) -> Value {
    let text = render_with(template, files, Settings::default()).text.unwrap();
    yaml::load(&text, yaml::LoadOptions::default()).unwrap().value
}

#[test]
fn origins_survive_imports_macros_and_printing() {
    let files = [
        ("d.yaml", "# defaults\nuser: www\n"),
        ("m.jinja", "{% macro m(v) -%}\n{{ v }}\n{%- endmacro %}"),
    ];
    let template = "{% import_yaml 'd.yaml' as d %}{% from 'm.jinja' import m %}\r\n\
        a: {{ m(d.user) }}\r\nb: {{ {'port': pillar.db.port} }}\r\nc: {{ 'x' }}\r\nd: plain\r\n";
    let data = loaded(template, &files);
    let origin = |value: Option<Value>| format!("{:?}", value.unwrap().origin);
    assert_eq!(origin(data.get("a")), "d.yaml:2:7");
    assert_eq!(origin(data.get("b").unwrap().get("port")), "pillar.sls:2:9");
    assert_eq!(data.get("c").unwrap().origin.line(), 4);
    assert_eq!(origin(data.get("d")), "app/init.sls:5:4");
}

#[test]
fn a_secret_stays_secret_and_its_neighbours_do_not_become_so() {
    let template = "{% load_yaml as l %}\nx: {{ pillar.db.password }}\nz: 1\n{% endload %}{% set api_token = 'abc' %}\n\
        secret_a: {{ l.x | upper }}\nsecret_b: {{ {'token': 'abc'}.token }}\nsecret_c: {{ api_token }}\n\
        secret_d: {{ pillar.db.password.split('t')[0] }}\nsecret_e: {{ pillar.db.values() | join }}\n\
        secret_f: {{ pillar.db.password | list | first }}\nsecret_g: {{ (l | json | load_json).x }}\n\
        secret_h: \"{{ namespace({pillar.db.password: 1}) }}\"\n\
        {% set g = pillar.db.values() | map('string') %}secret_i: {{ g | list | last }}\n\
        {% for x in ['a'] | map('replace', 'a', api_token) %}secret_j: {{ x }}\n{% endfor %}\
        {% for x in pillar.db.values() | select('number') %}open_e: {{ x }}\n{% endfor %}\
        open_a: {{ l.z }}\nopen_b: {{ pillar.db.port | default(api_token) }}\nopen_c: {{ (pillar.db | dictsort)[1][1] }}\n\
        {% load_yaml as again %}{{ l | yaml }}{% endload %}open_d: {{ again.z }}\n";
    for (key, value) in loaded(&template.replace("secret_", "s").replace("open_", "o"), &[])
        .as_map()
        .unwrap()
        .read()
        .iter()
    {
        assert_eq!(value.is_secret(), key.to_text().starts_with('s'), "{key:?}");
    }
}

#[test]
fn unknowns_flow_through_every_operation() {
    let template = "{% set u = salt.cmd.run() %}{% set a, b = u.split() %}\
        {{ u.x[0] }} {{ b }} {{ u | upper }} {{ u + 1 }} {{ u == 1 }} {{ u is odd }} {{ not u }} {{ dict(**u) }}";
    let rendering = rendering(template);
    let expected =
        ["<unknown: cmd.run().x[0]> <unknown: cmd.run()[1]>", &" <unknown: cmd.run()>".repeat(6)]
            .concat();
    assert_eq!(unknown::readable(rendering.text.unwrap().as_str()), expected);
    assert_eq!(rendering.guesses, []);
}

#[test]
fn doubt_reaches_all_that_a_branch_could_have_changed_and_no_more() {
    let cases = [
        ("{% if u %}{% else %}v: 1{% endif %}", Marks::GUESSED),
        ("{% if u %}{% set a = 2 %}{% endif %}v: {{ a }}", Marks::GUESSED),
        ("{% if u %}{% do l.append(2) %}{% endif %}v: {{ alias | length }}", Marks::GUESSED),
        ("{% do u and l.append(2) %}v: {{ l[0] }}", Marks::GUESSED),
        ("{% for x in u %}{% set ns.n = 2 %}{% endfor %}v: {{ ns.n }}", Marks::GUESSED),
        (
            "{% macro add(to) %}{% do to.append(2) %}{% endmacro %}{% if u %}{{ add(l) }}{% endif %}v: {{ l[0] }}",
            Marks::GUESSED,
        ),
        ("{% for x in l %}{% if u %}{% break %}{% endif %}v: 1{% endfor %}", Marks::GUESSED),
        ("{% set t %}a{% if u %}b{% endif %}{% endset %}v: {{ t }}", Marks::GUESSED),
        ("v: {{ 1 if u else 2 }}", Marks::GUESSED),
        (
            "{% set d = {'k': 1} %}{% if u %}{% set _ = d|set_dict_key_value('k', 2) %}{% endif %}v: {{ d.k }}",
            Marks::GUESSED,
        ),
        (
            "{% set d = {} %}{% if not u %}{% else %}{% set _ = d|set_dict_key_value('k', 2) %}{% endif %}v: {{ d.k }}",
            Marks::GUESSED,
        ),
        ("v: {{ [u] | select('odd') | list | length }}", Marks::GUESSED),
        ("{% set g = [u] | select('odd') %}v: {{ g | list | length }}", Marks::GUESSED),
        (
            "{% for x in [u] | select('odd') %}{% set ns.n = 2 %}{% endfor %}v: {{ ns.n }}",
            Marks::GUESSED,
        ),
        (
            "{% set g = l | map('abs') %}{% if u %}{% do l.pop() %}{% endif %}{% for x in g %}v: 1{% endfor %}",
            Marks::GUESSED,
        ),
        (
            "{% set d = {} %}{% set k = d.keys() %}{% if u %}{% do d.update(a=1) %}{% endif %}v: {{ k | length }}",
            Marks::GUESSED,
        ),
        ("{% for x in [1] | select('ne', os) %}v: 1{% endfor %}", Marks::ASSUMED),
        ("{% if os == 'Debian' %}v: 1{% endif %}", Marks::ASSUMED),
        ("{% if os == 'Arch' %}{% set a = 2 %}{% endif %}v: {{ a }}", Marks::ASSUMED),
        ("v: {{ {'Debian': {'k': 1} }[os].k }}", Marks::ASSUMED),
        ("{% if u %}{% set b = 2 %}{% endif %}v: {{ a }}", Marks::empty()),
        ("{% if u or true %}v: 1{% endif %}", Marks::empty()),
        ("{% if true %}v: 1{% elif u %}{% endif %}", Marks::empty()),
        ("{% for x in l %}{% if u %}{% break %}{% endif %}{% endfor %}v: 1", Marks::empty()),
    ];
    let start = "{% set u, a, l, ns = salt.cmd.run(), 1, [1], namespace(n=1) %}{% set alias = l %}";
    for (template, marks) in cases {
        let value = loaded(&format!("{start}{template}"), &[]).get("v").unwrap();
        assert_eq!(value.marks & Marks::DOUBT, marks, "{template}");
    }
}

#[test]
fn what_only_python_could_tell_is_unknown() {
    for expression in [
        r"'a\N{EM DASH}' | length",
        "'é'.encode('cp1252')",
        "'a'.encode().decode('unicode_escape')",
        "os is sameas 'Debian'",
        "pillar.db.port is sameas 5432",
    ] {
        let value = loaded(&format!("v: {{{{ {expression} }}}}"), &[]).get("v").unwrap();
        assert!(value.is_unknown(), "{expression}");
    }
}

#[test]
fn each_guess_is_recorded_once() {
    let guesses =
        rendering("{% for x in [1, 2] %}\n{% if salt.cmd.run() %}{% endif %}{% endfor %}").guesses;
    let guesses: Vec<_> =
        guesses.iter().map(|guess| (guess.place.line(), guess.unknown.question())).collect();
    assert_eq!(guesses, [(2, "cmd.run()".into())]);
}
