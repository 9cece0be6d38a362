//! Reusing renders changes nothing: after any edits, and in any order of minions, the answer is
//! that of a fresh compile.

use std::collections::BTreeSet;
use std::sync::Arc;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use saltscope::diff::{Against, Baseline, Change};
use saltscope::site::CliOptions;
use saltscope::workspace::{CompileRequest, Mask, Selection, Stage, Workspace};

use crate::diff::commit;
use crate::support::Tree;

const MINIONS: [&str; 4] = ["web1", "web2", "db1", "db2"];

const SITE: &str = "\
--- master
file_roots: {base: [local, salt]}
pillar_roots: {base: [pillar]}
--- grains.yaml
web1: {role: web, os: Debian, cpus: 2}
web2: {role: web, os: Rocky, cpus: 2}
db1: {role: db, os: Debian, cpus: 8}
db2: {role: db, os: Debian}
--- local/readme
";

/// Each file with the versions that it can be saved in. The first is there at the start; an empty
/// one is deleted.
const FILES: [(&str, &[&str]); 13] = [
    (
        "pillar/top.sls",
        &[
            "base: {'*': [common, '{{ grains.role }}', 'extra.*', {ignore_missing: true}]}",
            "base: {'*': [common], 'web*': [web], 'G@role:DB and not db2': [db], 'L@db2,web1': [extra.more]}",
        ],
    ),
    (
        "salt/top.sls",
        &[
            "base: {'*': [first, second]}",
            "base: {'G@os:deb* or web2': [first], 'db*': [{subfilter: {db1: [second]}}], 'I@app:port:80': [second]}",
            "base: {'{{ grains.id }}': [first], 'I@app:workers': [second], 'G@cpus:8': [{match: nonsense}]}",
        ],
    ),
    (
        "pillar/common.sls",
        &[
            "app: {port: 80, tags: [a]}",
            "app: {port: 81, tags: [a]}",
            "\napp: {port: 80, tags: [a]}",
            "app: {port: true, tags: [a], host: {{ grains.id }}}",
            "app: &app {port: 1, tags: []}\nother: *app",
            "{% do pillar.update({'seen': grains.os}) %}app: {port: 80, tags: [a]}",
        ],
    ),
    (
        "pillar/web.sls",
        &[
            "app: {workers: {{ grains.cpus }}}",
            "app: {tags: [w], seen: {{ pillar.get('seen') }}}",
            "app: ~",
            "",
        ],
    ),
    (
        "pillar/db.sls",
        &[
            "include: [web]",
            "include: [{web: {key: nested}}]",
            "app: {port: {{ grains.get('cpus', 1) }}}",
            "{{",
        ],
    ),
    ("pillar/extra/more.sls", &["", "app: {port: 9}", "app: {password: hunter2}"]),
    (
        "salt/defaults.yaml",
        &["size: 1\nlist: [x]", "size: 2\nlist: [x]", "size: {{ grains.cpus }}\nlist: []", ""],
    ),
    ("local/defaults.yaml", &["", "size: 7\nlist: [local]"]),
    (
        "salt/first.sls",
        &[
            "one: {test.nop: [{port: {{ pillar.app.port }}}]}",
            "{% do pillar.app.tags.append(grains.os) %}one: test.nop",
            "{% do salt['pillar.get']('app').update({'port': 5}) %}one: test.nop",
            "{% do grains.update({'os': grains.role}) %}one: test.nop",
            "{% import_yaml 'defaults.yaml' as d %}{% do d.list.append(grains.role) %}one: {test.nop: [{d: {{ d | json }}}]}",
            "{% if grains.os == 'Debian' %}include: [second]{% elif salt['cmd.run']('x') %}one: test.nop{% endif %}",
        ],
    ),
    (
        "salt/second.sls",
        &[
            "two: {test.nop: [{app: {{ pillar.app | yaml }}}, {os: {{ grains.os }}}, {require: [one]}]}",
            "{% import_yaml 'defaults.yaml' as d %}two: {test.nop: [{d: {{ d | json }}}]}",
            "/etc/two: {file.managed: [{source: salt://two.conf}, {template: jinja}, {context: {os: {{ grains.os }}}}]}",
            "two: {test.nop: [{host: {{ grains.id }}}, {watch_in: [{test: {{ 'one' if grains.os == 'Debian' else 'two' }}}]}]}",
            "two: {test.nop: [{host: {{ grains.id }}}, {order: {{ grains.get('cpus', 20000) }}}]}\nx: {test.nop: [{require_in: [{test: web2}]}]}",
            "two: {test.nop: [{host: {{ grains.id }}}, {order: {{ grains.get('cpus', 20000) }}}]}",
            "two: {test.nop: [{states: {{ salt['cp.list_master']() | json }}}, {id: {{ opts.id }}}]}",
            "extend: {one: {test: [{has: {{ 'workers' in pillar.app }}}]}}",
        ],
    ),
    ("salt/_states/test.py", &["", "def nop(name): pass", "def nop(name, port, host): pass"]),
    ("local/second.sls", &["", "hidden: test.nop"]),
    (
        "salt/two.conf",
        &[
            "{{ os }} {{ pillar.app.tags }}",
            "{{ salt['config.get']('app:port') }} {{ grains.id }}",
            "",
        ],
    ),
];

/// Among many roots, files are found in another way.
fn site(has_many_roots: bool) -> Tree {
    let more: String =
        (0..if has_many_roots { 40 } else { 0 }).map(|number| format!("none{number}, ")).collect();
    Tree::new(&SITE.replace("[local, ", &format!("[local, {more}")))
}

pub fn open(tree: &Tree) -> Workspace {
    open_with(tree, false)
}

pub fn open_with(tree: &Tree, trust: bool) -> Workspace {
    let cli_options = CliOptions {
        trust,
        cwd: tree.path(""),
        config_dir: Some(".".into()),
        grains: Some("grains.yaml".into()),
        ..CliOptions::default()
    };
    Workspace::open(cli_options, Mask::Nothing).unwrap()
}

fn save(tree: &Tree, name: &str, text: &str) {
    if text.is_empty() {
        drop(std::fs::remove_file(tree.path(name)))
    } else {
        tree.write(name, text)
    }
}

/// Data with its places and marks, and every problem, gap and finding.
fn answer(workspace: &Workspace, minion: &str) -> String {
    let compiled =
        workspace.compile(workspace.site.minion(minion).unwrap(), &CompileRequest::default());
    let data = [Stage::Pillar, Stage::Highstate, Stage::Lowstate]
        .map(|stage| compiled.data(stage).unwrap());
    let files = compiled.written_files(&workspace.engine).files.iter();
    let texts: Vec<_> =
        files.map(|file| (file.path.repr(), file.text(&workspace.engine))).collect();
    let data = data.map(|data| (data.repr(), data.fingerprint()));
    let (problems, gaps) = (Vec::from_iter(compiled.problems()), Vec::from_iter(compiled.gaps()));
    format!("{data:?}\n{texts:?}\n{problems:?}\n{gaps:?}\n{:?}", workspace.findings(&compiled))
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 96, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn any_edits_and_any_order_give_a_fresh_compile(
        steps in prop::collection::vec((0..FILES.len(), 0..120_usize, prop::collection::vec(0..MINIONS.len(), 1..5)), 1..14),
        has_many_roots: bool,
    ) {
        let tree = site(has_many_roots);
        FILES.iter().for_each(|(name, versions)| save(&tree, name, versions[0]));
        let mut live = open(&tree);
        live.engine.pin_minion("web1");
        for (file, version, minions) in steps {
            let (name, versions) = FILES[file];
            save(&tree, name, versions[version % versions.len()]);
            let touched = live.site.checkout.join(name);
            live = live.after(&live.engine.sources.changes(&[touched]));
            for minion in minions.into_iter().map(|index| MINIONS[index]) {
                prop_assert_eq!(answer(&live, minion), answer(&open(&tree), minion));
            }
        }
    }

    #[test]
    fn a_revision_that_borrows_renders_differs_as_one_that_does_not(
        versions in prop::collection::vec(0..120_usize, FILES.len()),
        edits in prop::collection::vec((0..FILES.len(), 0..120_usize), 1..3),
        has_many_roots: bool,
    ) {
        let tree = site(has_many_roots);
        let put = |(file, version): (usize, usize)| save(&tree, FILES[file].0, FILES[file].1[version % FILES[file].1.len()]);
        versions.into_iter().enumerate().for_each(put);
        commit(&tree, ".");
        edits.into_iter().for_each(put);

        let now = open(&tree);
        let then = Baseline::open(&now, Against::Git("HEAD".into())).unwrap();
        let fleet = then.compare_fleet(&now, &Selection::glob("*")).unwrap();
        for minion in MINIONS {
            let groups = fleet.groups.iter().filter(|group| group.minions.iter().any(|member| member == minion));
            let alone = then.compare(&now, &now.compile(now.site.minion(minion).unwrap(), &CompileRequest::default())).unwrap();
            prop_assert_eq!(described(groups.flat_map(|group| &group.changes)), described(&alone.changes));
        }
    }
}

pub fn described<'a>(changes: impl IntoIterator<Item = &'a Change>) -> BTreeSet<String> {
    changes
        .into_iter()
        .map(|change| format!("{:?} {} {}", change.stage, change.path, change.summary(200)))
        .collect()
}

#[test]
fn minions_with_the_same_states_keep_what_their_grains_and_includes_make_of_them() {
    let tree = Tree::new(
        "--- master\nfile_roots: {base: [salt]}\npillar_roots: {base: [pillar]}\n\
         --- grains.yaml\n\
         plain: {os_family: Debian}\ntwin: {os_family: Debian}\nturned: {os_family: Debian}\n\
         mac: {os_family: MacOS}\nmuted: {os_family: Debian, state_runs_disabled: [pkg.*]}\n\
         --- salt/top.sls\nbase: {turned: [b], '*': [a, b]}\n\
         --- salt/a.sls\nvim: pkg.installed\n\
         --- salt/b.sls\nsshd: {service.running: [watch: [/etc/x]]}\n/etc/x: file.touch",
    );
    let shared = open(&tree);
    for minion in ["plain", "twin", "turned", "mac", "muted"] {
        assert_eq!(answer(&shared, minion), answer(&open(&tree), minion), "{minion}");
    }
}

#[test]
fn files_that_share_an_import_are_as_if_each_had_run_it() {
    let maps = [
        "{% set users = pillar.users %}",
        "{% set users = salt['pillar.get']('users', {'x': {}}, merge=true) %}",
        "{% set users = {} %}{% set base = {'tags': ['t']} %}{% for name, it in pillar.users.items() %}\
         {% do users.update({name: dict(base, **it)}) %}{% endfor %}{% macro m() %}{% endmacro %}",
        "{% set users = {who: pillar.users[who]} %}",
        "{% import_yaml './data.yaml' as data %}{% set users = dict(pillar.users, **data) %}",
    ];
    let files = [
        "{{ users[who].uid }} {{ users[who].groups }} {{ users[who] | yaml }}",
        "{{ [users[who], users[who]] | yaml }} {{ users[who].get('tags') }}",
        "{{ users[who].nosuch if who == 'u69' }}",
        "{% do users[who].groups.append(who) %}{{ pillar.users[who].groups }}",
        "{% do users[who].get('tags', []).append(who) %}{{ users[who].get('tags') }}",
        "{% if who == 'u66' %}{% do pillar.users.u68.update({'uid': 0}) %}{% endif %}{{ users[who].uid }}",
    ];
    let tree = Tree::new(
        "--- master\nfile_roots: {base: [salt]}\npillar_roots: {base: [pillar]}\n\
         --- grains.yaml\nweb1: {first: 1000}\nweb2: {first: 2000}\n\
         --- pillar/top.sls\nbase: {'*': [users]}\n--- pillar/users.sls\nusers:\n\
         {% for n in range(70) %}  u{{ n }}: {uid: {{ grains.first + n }}, groups: [a]}\n{% endfor %}\n\
         --- salt/top.sls\nbase: {'*': [main]}\n--- salt/lib/data.yaml\nroot: {uid: 0}\n\
         --- salt/main.sls\n{% for who in pillar.users %}\n/{{ who }}: {file.managed: \
         [source: 'salt://file', template: jinja, context: {who: {{ who }}}]}\n{% endfor %}",
    );
    for (map, file) in maps.iter().flat_map(|map| files.map(|file| (map, file))) {
        let import = "{% from 'lib/map.jinja' import users with context %}";
        tree.write("salt/file", &format!("{import}{file}"));
        // An import that looks at `who` must run for each file.
        let [shared, apart] = ["123", "who"].map(|looked_at| {
            tree.write("salt/lib/map.jinja", &format!("{{% do {looked_at} %}}{map}"));
            let workspace = open(&tree);
            ["web1", "web2"].map(|minion| answer(&workspace, minion))
        });
        assert_eq!(shared, apart, "{map} {file}");
    }
}

#[test]
fn a_finding_about_an_unchanged_state_follows_the_files_that_it_rests_on() {
    let tree = site(false);
    tree.write("salt/top.sls", "base: {'*': [first, second]}");
    tree.write(
        "salt/first.sls",
        "/a: {file.managed: [{source: salt://a}, {template: jinja}, {modes: 1}]}\nb: own.made",
    );
    tree.write("salt/second.sls", "/c: {file.directory: [{mode: wide}]}");
    tree.write("pillar/top.sls", "");
    let mut live = open(&tree);
    let mut after_saving = |name: &str, text: &str| {
        save(&tree, name, text);
        live = live.after(&live.engine.sources.changes(&[live.site.checkout.join(name)]));
        let compiled = live.compile(live.site.minion("web1").unwrap(), &CompileRequest::default());
        Vec::from_iter(BTreeSet::from_iter(
            live.findings(&compiled).iter().map(|found| found.code.name()),
        ))
        .join(" ")
    };
    assert_eq!(after_saving("salt/other", "x"), "bad-mode missing-source unknown-state-module");
    assert_eq!(after_saving("salt/a", "x"), "bad-mode swallowed-argument unknown-state-module");
    assert_eq!(after_saving("salt/a", "{{ modes }}"), "bad-mode unknown-state-module");
    assert_eq!(
        after_saving("salt/_states/own.py", "def made(name, size): pass"),
        "bad-mode missing-argument"
    );
    assert_eq!(after_saving("salt/_states/own.py", "def made(name): pass"), "bad-mode");
}

#[test]
fn a_full_cache_keeps_what_is_still_asked_for() {
    let tree = site(false);
    tree.write("salt/top.sls", "base: {'*': [first, second]}");
    let fleet: String =
        (0..40).map(|index| format!("m{index}: {{role: web, cpus: {index}}}\n")).collect();
    tree.write("grains.yaml", &fleet);
    tree.write("salt/first.sls", "shared: test.nop");
    tree.write("salt/second.sls", "own{{ grains.cpus }}: test.nop\n# {{ 'x' * 1000000 }}");
    let workspace = open(&tree);
    let renders = |index: usize| {
        let compiled = workspace.compile(
            workspace.site.minion(&format!("m{index}")).unwrap(),
            &CompileRequest::until(Stage::Highstate),
        );
        let files = compiled.highstate.unwrap().files;
        [0, 1].map(|position| files[position].render.clone())
    };
    let (first, others) = (renders(0), (1..40).map(renders).collect::<Vec<_>>());
    assert!(
        Arc::ptr_eq(&others[24][1], &renders(25)[1]),
        "there is room for the last 16 minions, large as they are"
    );
    let again = renders(0);
    assert_eq!(
        [0, 1].map(|position| Arc::ptr_eq(&first[position], &again[position])),
        [true, false]
    );
}
