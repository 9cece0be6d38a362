//! A fleet shares the renders that only paste a host's own grains. That changes nothing: `check`
//! and `diff` say of each minion what they say of it alone.

use std::collections::BTreeSet;
use std::sync::Arc;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use saltscope::check::Subjects;
use saltscope::diff::{Against, Baseline, Change};
use saltscope::query::{Sought, find};
use saltscope::value::Input;
use saltscope::workspace::fleet::CancelToken;
use saltscope::workspace::{CompileRequest, Selection, Sharing, Workspace};
use smol_str::SmolStr;

use crate::diff::commit;
use crate::reuse::{described, open, open_with};
use crate::support::Tree;

const MINIONS: usize = 48;
/// These come last, after the findings of the others are known.
const ODD_LABELS: [&str; 7] = ["no", "12", "a: b", "'x", "*y", "web40", "/etc/shared"];

/// `@` is one of [`VALUES`]. The first few only paste it, and the others give some hosts away.
const STATES: [&str; 25] = [
    "a: {test.nop: [text: {{ @ }}]}",
    "a:\n  test.nop:\n    - text: at {{ @ }}:80",
    "a: {test.nop: [all: {{ {'own': @} | json }}]}",
    "a: {test.nop: [all: {{ {'own': [@, 'x' ~ @]} | yaml }}]}",
    "a: {test.nop: [all: {{ {'own': @} }}]}",
    "/a: {file.managed: [source: 'salt://t', template: jinja, context: {own: {{ @ | yaml_dquote }}}]}",
    "/a.json: {file.managed: [source: 'salt://t', template: jinja, context: {own: {{ @ | json }}}]}",
    "{% macro m(x) %}- text: {{ x }}{% endmacro %}a:\n  test.nop:\n    {{ m(@) | indent(4) }}",
    "{% if @ in ['10.0.0.44', 'web44', 'host44x'] %}a: pkg.instaled{% endif %}",
    "{% if (@ | string).endswith('3') %}{{ nosuch }}{% endif %}",
    "{% if (@ | md5)[0] == 'a' %}a: pkg.instaled{% endif %}",
    "{% if @ | json | length < 20 %}a: pkg.instaled{% endif %}",
    "{% if '45' in ({'own': @} | yaml) %}a: pkg.instaled{% endif %}",
    "{% set text %}{{ [@] }}{% endset %}{% if '46' in text %}a: pkg.instaled{% endif %}",
    "{% load_yaml as data %}own: {{ @ }}{% endload %}{% if data.own == 'web42' %}{{ nosuch }}{% endif %}",
    "{% set table = {'web41': 1, '10.0.0.41': 1} %}{{ nosuch if @ in table }}",
    "{{ @ }}: test.nop\nweb40: test.nop\n10.0.0.40: test.nop",
    "a: {test.nop: [require: [{{ @ }}]]}\nweb1: test.nop\nweb2: test.nop",
    "a: {file.managed: [name: {{ @ }}, contents: x]}\n/etc/shared: file.absent",
    "/a: {file.managed: [source: 'salt://{{ @ }}']}",
    "a: {test.nop: [text: \"\\{{ @ }}\"]}",
    "a: {test.nop: [text: &{{ @ }} x]}",
    "{% do grains.update({'copy': @}) %}a: test.nop",
    "{% do pillar.update({'copy': @}) %}a: test.nop",
    "# {{ [@, @, @, @, @, @, @, @, @] | yaml }}\na: test.nop",
];
const VALUES: [&str; 6] = [
    "grains.id",
    "grains.ipv4[0]",
    "grains.label",
    "salt['grains.get']('ipv4:0')",
    "pillar.address",
    "app.listen",
];
const TEMPLATES: [&str; 5] = [
    "{{ own }}",
    "{\"own\": \"{{ own }}\"}",
    "{\"own\": {{ own }}}",
    "{{ nosuch if own is string and own.endswith('7') }}",
    "{{ nosuch if own == grains.id }}",
];

fn site() -> Tree {
    let tree = Tree::new(
        "--- master\nfile_roots: {base: [salt]}\npillar_roots: {base: [pillar]}\n\
         --- pillar/top.sls\nbase: {'*': [own]}\n--- pillar/own.sls\naddress: {{ grains.ipv4[0] }}\n\
         --- salt/top.sls\nbase: {'*': [main, later]}\n--- salt/web1\n\
         --- salt/map.jinja\n{% set app = salt['slsutil.merge']({}, {'listen': grains.ipv4[0]}) %}\n\
         --- salt/later.sls\n{% if 'web43' in [grains.get('copy'), pillar.get('copy')] %}b: pkg.no{% endif %}",
    );
    let host = |number: usize| {
        let odd = number.checked_sub(MINIONS - ODD_LABELS.len()).map(|index| ODD_LABELS[index]);
        let label = odd.map_or(format!("host{number}x"), String::from);
        format!("web{number:02}: {{os: Debian, ipv4: [10.0.0.{number}], label: {label:?}}}\n")
    };
    tree.write("grains.yaml", &(0..MINIONS).map(host).collect::<String>());
    tree
}

fn save(tree: &Tree, (state, value, template): (&str, &str, &str)) {
    let import = "{% from 'map.jinja' import app with context %}\n";
    tree.write("salt/main.sls", &(import.to_string() + &state.replace('@', value)));
    tree.write("salt/t", template);
}

/// Each minion with the rule, place and severity of each of its findings.
fn findings(workspace: &Workspace, minions: &[SmolStr]) -> BTreeSet<String> {
    let report = workspace.check(&Subjects::Minions(minions.into()), &|_, _| {}).unwrap();
    let mut all = BTreeSet::new();
    for finding in report.findings {
        let problem = &finding.problem;
        let wordings = finding.variants.iter().map(|(_, variant)| variant).chain([problem]);
        assert!(wordings.into_iter().all(|wording| !format!("{wording:?}").contains("opaque")));
        let what = format!("{} {:?} {:?}", problem.code, problem.place, problem.severity());
        all.extend(finding.minions.iter().map(|minion| format!("{minion} {what}")));
    }
    all
}

#[test]
fn check_of_a_fleet_finds_what_checks_of_its_parts_find() {
    for (index, state) in STATES.into_iter().enumerate() {
        let templates = if state.contains("salt://t") { &TEMPLATES[..] } else { &TEMPLATES[..1] };
        // Each value has every other state, which keeps the test short.
        let values =
            VALUES.into_iter().enumerate().filter(|(at, _)| *at < 3 || at % 3 == index % 3);
        for (value, template) in values.flat_map(|(_, it)| templates.iter().map(move |t| (it, t))) {
            let tree = site();
            save(&tree, (state, value, template));
            let (shared, apart) = (open(&tree), open(&tree));
            let ids = shared.minion_ids().unwrap();
            let parts = ids.chunks(MINIONS / 2).flat_map(|part| findings(&apart, part));
            assert_eq!(findings(&shared, &ids), parts.collect(), "{state} {value} {template}");
        }
    }
}

#[test]
fn sharing_changes_nothing_where_python_is_given_a_hosts_own_values() {
    let states = [
        "{% if salt.own.last(@) == '3' %}{{ pillar.first }}{{ pillar.second }}{% endif %}",
        "{% if salt.own.address() is string and salt.own.address()[-1] == '3' %}a: pkg.no{% endif %}",
        "a: {test.nop: [text: {{ @ }}{{ pillar[salt.own.last('xy')] }}{{ pillar.second }}]}",
    ];
    for (state, value) in states.into_iter().flat_map(|it| VALUES.map(|value| (it, value))) {
        let tree = site();
        save(&tree, (state, value, ""));
        let module = "def last(text): return text[-1]\ndef address(): return __pillar__['address']";
        tree.write("salt/_modules/own.py", module);
        let [shared, apart] = [(); 2].map(|()| open_with(&tree, true));
        let ids = shared.minion_ids().unwrap();
        let parts = ids.chunks(MINIONS / 2).flat_map(|part| findings(&apart, part));
        let found = findings(&shared, &ids);
        assert!(!found.is_empty() || value == "grains.label", "{state} {value}");
        assert_eq!(found, parts.collect(), "{state} {value}");
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 24, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default()
    })]

    #[test]
    fn diff_of_a_fleet_gives_each_minion_its_own_changes(
        states in prop::array::uniform2(prop::sample::select(&STATES[..8])),
        values in prop::array::uniform2(prop::sample::select(&VALUES[..])),
        templates in prop::array::uniform2(prop::sample::select(&TEMPLATES[..])),
        keeps_state: bool,
    ) {
        let tree = site();
        save(&tree, (states[0], values[0], templates[0]));
        commit(&tree, ".");
        save(&tree, (states[usize::from(!keeps_state)], values[1], templates[1]));
        let now = open(&tree);
        let then = Baseline::open(&now, Against::Git("HEAD".into())).unwrap();
        let fleet = then.compare_fleet(&now, &Selection::glob("*")).unwrap();
        for minion in ["web00", "web17", "web41", "web47"] {
            let groups = fleet.groups.iter().filter(|it| it.minions.iter().any(|id| id == minion));
            let compiled = now.compile_id(minion, &CompileRequest::default()).unwrap();
            let alone = then.compare(&now, &compiled).unwrap();
            prop_assert_eq!(described(groups.flat_map(|it| &it.changes)), described(&alone.changes));
        }
    }
}

#[test]
fn diff_of_an_inventory_gives_each_minion_its_own_hunks() {
    let own_line_far_and_near = ["{{ own }}\n1\n2\n3\n@", "@{{ own }}", "@password: {{ own }}"];
    for template in own_line_far_and_near {
        let tree = site();
        let hosts = "{% for host in pillar.hosts %}{{ host }}\n{% endfor %}";
        save(&tree, (STATES[5], "grains.ipv4[0]", &template.replace('@', hosts)));
        tree.write("pillar/own.sls", "hosts: [a, b]");
        commit(&tree, ".");
        tree.write("pillar/own.sls", "hosts: [a, b, new]");
        let grains =
            std::fs::read_to_string(open(&tree).site.checkout.join("grains.yaml")).unwrap();
        let moved = grains.replace("10.0.0.17]", "10.9.9.9]");
        tree.write("grains.yaml", &(moved + "new1: {ipv4: [10.1.1.1]}"));

        let now = open(&tree);
        let then = Baseline::open(&now, Against::Git("HEAD".into())).unwrap();
        let fleet = then.compare_fleet(&now, &Selection::glob("*")).unwrap();
        for minion in ["web00", "web17", "web40"] {
            let groups = fleet.groups.iter().filter(|it| it.minions.iter().any(|id| id == minion));
            let compiled = now.compile_id(minion, &CompileRequest::default()).unwrap();
            let alone = then.compare(&now, &compiled).unwrap().changes;
            // A group keeps only the context that all its minions have.
            let lines = |change: &Change| {
                assert!(!format!("{:?}", change.lines).contains("opaque"));
                let edited: Vec<_> = change.lines.iter().filter(|line| line.sign != ' ').collect();
                format!("{} {edited:?}", change.path)
            };
            let shared: BTreeSet<_> = groups.flat_map(|it| &it.changes).map(lines).collect();
            assert_eq!(shared, alone.iter().map(lines).collect(), "{template} {minion}");
        }
    }
}

#[test]
fn find_and_explain_say_of_a_fleet_what_they_say_of_its_parts() {
    let answers = |workspace: &Workspace, ids: &[SmolStr], text: &str| {
        let mut all = BTreeSet::new();
        let found = find(workspace, &Sought::Text(text.into()), ids.into(), &CancelToken::NEVER);
        for group in found.unwrap().groups {
            for hit in &group.hits {
                assert!(!hit.text.contains("opaque"), "{text}");
                all.extend(group.minions.iter().map(|id| format!("{id} {}", hit.name)));
            }
        }
        let across =
            workspace.explain_across(ids.into(), Input::Pillar, "address", &CancelToken::NEVER);
        for shared in across.unwrap().values {
            let value = shared.what.value.unwrap().repr();
            all.extend(shared.minions.iter().map(|id| format!("{id} {value}")));
        }
        all
    };
    for text in ["10.0.0.41", "at 10.0.0.4", "1:80", "at", "other", "opaque", "qq", "q", "0"] {
        for state in [STATES[1], STATES[5]] {
            let tree = site();
            save(&tree, (state, "grains.ipv4[0]", "other\nat {{ own }}:80"));
            let (shared, apart) = (open(&tree), open(&tree));
            let ids = shared.minion_ids().unwrap();
            let whole = answers(&shared, &ids, text);
            let parts = ids.chunks(MINIONS / 2).flat_map(|part| answers(&apart, part, text));
            assert_eq!(whole, parts.collect(), "{state} {text}");
        }
    }
}

#[test]
fn hosts_share_every_render_that_only_pastes_their_own_grains() {
    for (state, value) in STATES[..8].iter().zip(VALUES.iter().cycle()) {
        let tree = site();
        save(&tree, (state, value, TEMPLATES[1]));
        commit(&tree, ".");
        tree.write("pillar/own.sls", "address: {{ grains.ipv4[0] }}\nadded: 1");
        let workspace = open(&tree);
        let ids = workspace.minion_ids().unwrap();
        // A rule or a comparison that looks into an opaque value would end the sharing.
        let then = Baseline::open(&workspace, Against::Git("HEAD".into())).unwrap();
        then.compare_fleet(&workspace, &Selection::glob("web[0-3]*")).unwrap();
        findings(&workspace, &ids[..MINIONS - ODD_LABELS.len()]);
        let sharing = Sharing::among(&workspace, &ids);
        let [first, second] = ["web01", "web02"].map(|id| {
            let render_of_main = |minion| {
                let compiled = workspace.compile(minion, &CompileRequest::default());
                compiled.renders().find(|render| render.name == "main.sls").cloned()
            };
            sharing
                .run(workspace.site.minion(id).unwrap(), render_of_main, Option::is_some)
                .unwrap()
        });
        assert!(Arc::ptr_eq(&first, &second), "{state} {value}");
    }
}
