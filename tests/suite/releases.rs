//! Which release a minion and its master are taken to have, and what patches differ in where
//! nothing is recorded.

use serde_json::{Value as Json, json};

use crate::support::{Tree, saltscope};

const SITE: &str = "--- master
file_roots: {base: [salt]}
pillar_roots: {base: [pillar]}
--- grains.yaml
old7: {os: Debian, saltversion: '3006.29'}
new8: {os: Debian, saltversion: '3008.7'}
--- pillar/top.sls
base: {'*': [data]}
--- pillar/data.sls
found: {{ 'a7' | regex_search('[0-9]+') | list | json }}
is_new: {{ 'cluster_id' in opts }}
--- salt/top.sls
base: {'*': [app]}
--- salt/app.sls
app: {test.nop: [found: {{ 'a7' | regex_search('[0-9]+') | list | json }}]}";

const OPENING: [&str; 6] = ["-c", ".", "--grains", "grains.yaml", "--out", "json"];

fn ask(tree: &Tree, words: &str) -> Json {
    tree.run(&words.split(' ').chain(OPENING).collect::<Vec<_>>()).json()
}

fn argument(tree: &Tree, options: &str) -> Json {
    ask(tree, &format!("lowstate old7 {options}"))["old7"][0]["found"].take()
}

#[test]
fn pillar_follows_the_master_and_states_follow_the_minion() {
    let tree = Tree::new(SITE);
    let (old, new) =
        (json!({"found": [], "is_new": false}), json!({"found": ["7"], "is_new": true}));
    assert_eq!(ask(&tree, "pillar *"), json!({"old7": old, "new8": new}));
    assert_eq!(ask(&tree, "pillar * --master-version 3008"), json!({"old7": new, "new8": new}));
    assert_eq!(ask(&tree, "pillar * --master-version 3006"), json!({"old7": old, "new8": old}));
    assert_eq!(argument(&tree, "--master-version 3008"), json!([]));
    tree.write(".saltscope.yaml", "master_version: 3008\n");
    assert_eq!(ask(&tree, "pillar old7")["old7"], new);
}

#[test]
fn pillar_that_a_state_asks_for_follows_the_master() {
    let tree = Tree::new(SITE);
    tree.write(
        "salt/app.sls",
        "app: {test.nop: [found: {{ salt.pillar.items(pillar={'a': 1}).found }}]}",
    );
    assert_eq!(argument(&tree, "--master-version 3008"), json!(["7"]));
}

#[test]
fn the_master_is_told_by_its_cache_and_its_installed_salt() {
    let found = |bank: &str, installed: &str| {
        let tree = Tree::new(&format!(
            "{SITE}\n--- cache/{bank}/other\n--- pki/minions/old7\n--- venv/bin/salt-master\n\
             --- venv/lib/python3.11/site-packages/salt-{installed}.dist-info/METADATA"
        ));
        let places =
            format!("cachedir: {:?}\npki_dir: {:?}\n", tree.path("cache"), tree.path("pki"));
        tree.write(
            "master",
            &format!("{places}file_roots: {{base: [salt]}}\npillar_roots: {{base: [pillar]}}\n"),
        );
        let mut command = saltscope(&tree.path(""));
        let output = command
            .env("PATH", tree.path("venv/bin"))
            .args(["pillar", "old7"])
            .args(OPENING)
            .output();
        serde_json::from_slice::<Json>(&output.unwrap().stdout).unwrap()["old7"]["found"].take()
    };
    assert_eq!(found("minions", "3006.29"), json!([]));
    assert_eq!(found("minions", "3007.17"), json!(["7"]));
    // A Salt that would not have written this cache is not the master's.
    assert_eq!(found("grains", "3006.29"), json!(["7"]));
}

#[test]
fn an_upgrade_moves_only_a_master_that_is_older() {
    let tree = Tree::new(SITE);
    let changes_pillar = |master: &str| {
        let report =
            ask(&tree, &format!("diff old7 --against salt:3008 --master-version {master}"));
        let changes = report["groups"][0]["changes"].as_array().unwrap().clone();
        changes.iter().any(|change| change["stage"] == "pillar")
    };
    assert!(changes_pillar("3006") && !changes_pillar("3008"));
}

#[test]
fn a_setting_keeps_the_zero_of_its_patch() {
    let tree = Tree::new(&format!("{SITE}\n--- .saltscope.yaml\nsalt_version: 3006.20"));
    assert!(
        tree.run(&["minions", "-c", ".", "--grains", "grains.yaml"]).stdout.contains(" 3006.20 ")
    );
}

#[test]
fn an_unknown_release_is_listed_as_itself_with_a_note() {
    let tree = Tree::new(&SITE.replace("3006.29", "3004.1").replace("3008.7", "3009.0"));
    for command in ["minions", "check"] {
        let run = tree.run(&[command, "-c", ".", "--grains", "grains.yaml"]);
        let text = run.stdout + &run.stderr;
        assert!(
            text.contains("Salt 3004.1, which") && text.contains("Salt 3009.0, which"),
            "{text}"
        );
        assert_eq!(run.status, 0);
    }
    assert_eq!(
        ask(&tree, "pillar * found"),
        json!({"old7": {"found": []}, "new8": {"found": ["7"]}})
    );
}

#[test]
fn older_patches_print_the_jinja_header() {
    let tree = Tree::new(SITE);
    tree.write("salt/app.sls", "/f: {file.managed: [source: 'salt://f', template: jinja]}");
    tree.write("salt/f", "#jinja2: {\"trim_blocks\": true}\n{% if true %}\na\n{% endif %}\nb");
    let text = |release: &str| {
        ask(&tree, &format!("files old7 --salt-version {release}"))["old7"]["/f"].take()
    };
    assert_eq!(text("3006.9"), "#jinja2: {\"trim_blocks\": true}\n\na\n\nb");
    assert_eq!(text("3006.28"), "a\nb");
}

#[test]
fn older_patches_print_a_line_break_in_a_mapping_as_python_does() {
    let tree = Tree::new(SITE);
    tree.write("salt/app.sls", "app: {test.nop: [found: {{ {'a': 'b\\nc'} }}]}");
    assert_eq!(argument(&tree, "--salt-version 3006.9"), json!({"a": "b\\nc"}));
    assert_eq!(argument(&tree, "--salt-version 3006.29"), json!({"a": "b\nc"}));
}

#[test]
fn older_patches_write_an_undefined_value_as_null_in_yaml() {
    let tree = Tree::new(SITE);
    let run = |expression: &str, release: &str| {
        tree.write("salt/app.sls", &format!("app: {{test.nop: [found: {{{{ {expression} }}}}]}}"));
        tree.run(&[&["lowstate", "old7", "--salt-version", release][..], &OPENING].concat())
    };
    for release in ["3006.25", "3007.14"] {
        let written = run("{'a': pillar.nope} | yaml", release).json();
        assert_eq!(written["old7"][0]["found"], json!({"a": null}));
        assert!(run("nope | json | default(1)", release).stderr.contains("`nope` is undefined"));
    }
    for release in ["3006.26", "3007.15", "3008.0"] {
        assert!(run("[nope] | yaml", release).stderr.contains("`nope` is undefined"));
    }
}

#[test]
fn only_some_patches_find_a_name_with_a_leading_slash() {
    let tree = Tree::new(&SITE.replace("[app]", "[/app]"));
    for (release, is_found) in
        [("3006.9", true), ("3006.29", false), ("3008.0", false), ("3008.2", true)]
    {
        let run =
            tree.run(&[&["highstate", "old7", "--salt-version", release][..], &OPENING].concat());
        assert_eq!(
            (run.status == 0, run.stderr.contains("write `app`")),
            (is_found, !is_found),
            "{release}"
        );
    }
}

#[test]
fn an_argument_of_one_platform_is_no_slip_for_that_of_another() {
    let tree = Tree::new(SITE);
    tree.write(
        "salt/app.sls",
        "eth0: {network.managed: [ipv6proto: static, ipv6addrs: [], ipaddrs: [], enabld: true]}",
    );
    let found = tree.run(&["check", "-c", ".", "--grains", "grains.yaml"]).stdout;
    assert!(found.contains("`enabld`") && !found.contains("argument `ip"), "{found}");
}
