//! `explain`, and what the data commands say of unknowns.

mod guesses;
mod uses;

use serde_json::json;

use crate::support::{Tree, place};

const SITE: &str = "\
--- .saltscope.yaml
grains: grains.yaml
pillar_roots: {base: [local, pillar]}
file_roots: {base: [salt]}
--- grains.yaml
web1:
  role: web
  cpus: 4
--- pillar/top.sls
base:
  '*': [defaults, site, mail]
  'web* and G@role:db': [db]
--- pillar/defaults.sls
app:
  workers: 1
  ports: [80]
cache:
  size: 5
--- pillar/site.sls
app:
  workers: {{ grains.cpus * 2 }}
  ports: [443]
cache: ~
--- pillar/db.sls
database: {port: 5432}
--- pillar/spare.sls
leftover: 1
--- local/mail.sls
mail: {port: 25}
--- pillar/mail.sls
mail: {relay: out}
--- salt/top.sls
base: {'*': [app]}
--- salt/defaults.yaml
user: app
--- salt/app.sls
{% import_yaml 'defaults.yaml' as defaults %}
{% set app = salt['pillar.get']('app', defaults, merge=True) %}
run:
  cmd.run:
    - name: start --workers {{ app.workers }}
    - runas: {{ app.user }}
before:
  test.nop:
    - require_in: [run]
";

fn explain(arguments: &[&str]) -> serde_json::Value {
    let run = Tree::new(SITE).run(&[&["explain", "web1", "--out", "json"], arguments].concat());
    assert_eq!(run.status, 0, "{}", run.stderr);
    run.json()
}

#[test]
fn a_value_names_its_rule_its_expression_and_its_users() {
    let answer = explain(&["app:workers"]);
    let (lost, won) = (&answer["origins"][0], &answer["origins"][1]);
    assert_eq!(lost["rule"], "replaced by pillar/site.sls:2: it is later in the top file");
    assert_eq!(
        (&won["role"], &won["value"], &won["via"]),
        (&json!("wins"), &json!(8), &json!(["pillar/top.sls:2"]))
    );
    assert_eq!(won["expression"]["text"], "workers: {{ grains.cpus * 2 }}");
    assert_eq!(place(&won["inputs"][0]), "grains.yaml:3");
    assert_eq!(
        (place(&answer["uses"][0]), &answer["uses"][0]["states"]),
        ("salt/app.sls:5".into(), &json!(["run"]))
    );
    assert!(
        explain(&["app:ports"])["origins"][0]["rule"]
            .as_str()
            .unwrap()
            .starts_with("the list is replaced")
    );
}

#[test]
fn an_absent_key_says_why() {
    for (key, at, words) in [
        (
            "cache:size",
            "pillar/defaults.sls:5",
            "wiped by pillar/site.sls:4, which sets `cache` to null",
        ),
        ("database:port", "pillar/db.sls:1", "`G@role:db`"),
        ("mail:relay", "pillar/mail.sls:1", "merged key by key, the roots would give 'out'"),
        ("leftover", "pillar/spare.sls:1", "no top file gives this file to web1"),
        ("app:wrokers", "pillar/site.sls:2", "did you mean `app:workers`?"),
    ] {
        let reason = &explain(&[key])["absent"][0];
        assert_eq!(place(reason), at);
        assert!(reason["text"].as_str().unwrap().contains(words), "{reason}");
    }
}

#[test]
fn a_states_arguments_lead_back_to_pillar_and_defaults() {
    let state = &explain(&["--state", "run"])["states"][0];
    assert_eq!(place(&state["arguments"][0]["inputs"][0]), "pillar/site.sls:2");
    assert_eq!(place(&state["arguments"][1]["inputs"][0]), "salt/defaults.yaml:1");
    assert_eq!(
        (&state["requires"][0]["id"], &state["requires"][0]["kind"]),
        (&json!("before"), &json!("require_in"))
    );
}

#[test]
fn an_unanswered_call_is_unknown_until_it_is_stubbed() {
    let tree = Tree::new(SITE);
    tree.write(
        "salt/app.sls",
        "run:\n  cmd.run:\n    - name: ping {{ salt['cmd.run']('hostname') }}\n",
    );
    let run = tree.run(&["highstate", "web1", "--out", "json"]);
    assert_eq!(
        (run.status, &run.json()["web1"]["run"]["cmd"][0]["name"]),
        (1, &json!("ping <unknown: cmd.run('hostname')>"))
    );
    let gaps = json!([{"call": "cmd.run('hostname')", "file": "salt/app.sls", "line": 3}]);
    assert_eq!(run.json()["web1"]["_unknown"], gaps);
    assert_eq!(
        tree.run(&["lowstate", "web1", "--out", "json"]).json()["web1"][0]["__unknown__"],
        gaps
    );

    tree.write("stubs.yaml", "- {call: cmd.run, returns: web1}\n");
    let run = tree.run(&["lowstate", "web1", "--stubs", "stubs.yaml", "--out", "json"]);
    assert_eq!((run.status, &run.json()["web1"][0]["name"]), (0, &json!("ping web1")));
}

#[test]
fn names_stay_text_in_a_graph() {
    let tree = Tree::new(SITE);
    tree.write(
        "salt/app.sls",
        "'a\"]; x': test.nop\nb:\n  test.nop:\n    - require: [test: 'a\"*']\n",
    );
    let graph = tree.run(&["lowstate", "web1", "--out", "dot"]).stdout;
    assert!(
        graph.contains(r#"s0 [label="a\"]; x\ntest.nop"];"#) && graph.contains("s0 -> s1"),
        "{graph}"
    );
}

#[test]
fn a_key_is_found_wherever_pillar_get_finds_it() {
    let tree = Tree::new(SITE);
    tree.write("pillar/site.sls", "users:\n  - uid: 1\n  - name: ada\nports: [80, 443]\n");
    for (key, value, at) in [
        ("users:name", json!("ada"), "pillar/site.sls:3"),
        ("ports:-1", json!(443), "pillar/site.sls:4"),
    ] {
        let answer = tree.run(&["explain", "web1", key, "--out", "json"]).json();
        assert_eq!((&answer["value"], place(&answer["origins"][0])), (&value, at.into()));
        assert_eq!(tree.run(&["pillar", "web1", key, "--out", "json"]).json()["web1"][key], value);
    }
}

#[test]
fn a_key_with_dots_or_without_its_parents_is_pointed_out() {
    for key in ["app.workers", "workers"] {
        assert_eq!(explain(&[key])["absent"][0]["text"], "did you mean `app:workers`?");
    }
}

#[test]
fn a_state_that_names_a_key_uses_it() {
    let tree = Tree::new(SITE);
    tree.write("salt/app.sls", "/etc/n:\n  file.managed:\n    - contents_pillar: app:workers\n");
    let uses = &tree.run(&["explain", "web1", "app:workers", "--out", "json"]).json()["uses"];
    assert_eq!(
        (place(&uses[0]), &uses[0]["states"]),
        ("salt/app.sls:3".into(), &json!(["/etc/n"]))
    );
    assert_eq!(
        tree.run(&["explain", "web1", "app:ports", "--out", "json"]).json()["uses"],
        json!([])
    );
    let state =
        &tree.run(&["explain", "web1", "--state", "/etc/n", "--out", "json"]).json()["states"][0];
    assert_eq!(place(&state["arguments"][0]["inputs"][0]), "pillar/site.sls:2");
}

#[test]
fn a_glob_is_not_taken_for_a_name() {
    let tree = Tree::new(SITE);
    assert_eq!(tree.run(&["explain", "w*", "app:workers", "--out", "json"]).json()["value"], 8);
    tree.write("grains.yaml", "web1: {cpus: 1}\nweb2: {cpus: 2}\n");
    let run = tree.run(&["render", "w*", "app"]);
    assert!(run.status == 2 && run.stderr.contains("matches 2 minions"), "{}", run.stderr);
}

#[test]
fn render_takes_a_file_as_a_state_would_name_it() {
    let tree = Tree::new(SITE);
    tree.write("salt/files/motd.j2", "{{ grains.role }}\n");
    for name in ["salt/files/motd.j2", "salt://files/motd.j2", "files/motd.j2"] {
        assert_eq!(tree.run(&["render", "web1", name]).stdout, "1 | web\n");
    }
}

#[test]
fn an_environment_that_does_not_exist_is_reported() {
    let tree = Tree::new(SITE);
    for option in ["--saltenv", "--pillarenv"] {
        assert!(
            tree.run(&["pillar", "web1", option, "bsae"]).stderr.contains("no environment `bsae`")
        );
        assert_eq!(tree.run(&["pillar", "web1", option, "base"]).stderr, "");
    }
}

#[test]
fn a_call_can_be_named_as_diff_names_it() {
    let tree = Tree::new(
        "--- salt/top.sls\nbase: {'*': [a]}\n--- salt/a.sls\nweb: {pkg.installed: [], service.running: []}",
    );
    let run = tree.run(&["explain", "web1", "--state", "web:service.running", "--out", "json"]);
    let states = &run.json()["states"];
    assert_eq!((&states[0]["function"], &states[1]), (&json!("service.running"), &json!(null)));
}

#[test]
fn many_notes_beside_an_answer_take_a_line_each_and_come_before_its_errors() {
    let tree = Tree::new(
        "--- .gitignore\npillar/private.sls\n--- pillar/top.sls\nbase: {'*': [app, private]}\n\
         --- pillar/app.sls\napp: {port: 1}\n--- salt/top.sls\nbase: {'*': [wrong, a]}\n\
         --- salt/wrong.sls\n{{ 1 / 0 }}\n--- salt/a.sls\n\
         {% for key in 'uvwxyz' %}{{ key }}: {test.nop: [name: {{ pillar.app[key] }}]}\n{% endfor %}",
    );
    let said = tree.run(&["highstate", "web1"]).stderr;
    assert_eq!(said.matches("note[missing-pillar]").count(), 1, "{said}");
    let [note, error] = ["`app:u`", "error[jinja-error]"].map(|it| said.find(it).expect(&said));
    assert!(note < error, "{said}");
}
