//! Questions about the whole fleet: `find`, and `explain` for a target or a path.

use serde_json::{Value as Json, json};

use crate::support::{Tree, place};

const SITE: &str = r"--- .saltscope.yaml
grains: grains.yaml
--- grains.yaml
web1: {roles: [web]}
web2: {roles: [web]}
db1: {roles: [db]}
--- pillar/top.sls
base:
  '*': [common]
--- pillar/common.sls
app:
  port: {{ 8443 if 'web' in grains.roles else 5432 }}
  colour: teal
  password: opensesame-{{ grains.id }}
--- salt/top.sls
base:
  'web*': [web]
  'db*': [db]
  'I@app:colour:red': [paint]
--- salt/web.sls
include: [tools]
/etc/app.conf:
  file.managed:
    - source: salt://app.j2
    - template: jinja
tidy:
  file.append:
    - name: /etc/app.conf
    - text: tidy on
/srv/www:
  file.recurse:
    - source: salt://www
login:
  cmd.run:
    - name: login {{ pillar.app.password }}
--- salt/tools.sls
rsync: pkg.installed
deploy: user.present
--- salt/db.sls
database:
  pkg.installed:
    - pkgs: [pgbouncer, postgresql: '15']
rsync: pkg.removed
{% if grains.get('painted') %}
paint: {test.nop: [name: {{ pillar.app.colour }} ]}
{% endif %}
--- salt/paint.sls
{% set app = pillar.app %}
brush: {test.nop: [name: {{ app.colour }} ]}
--- salt/app.j2
listen {{ pillar.app.port }}
colour {{ pillar.app.colour }}
login {{ pillar.app.password }}
--- salt/www/index.html
<h1>Welcome</h1>
";

/// Each hit as `minions name file:line`.
fn hits(tree: &Tree, words: &[&str]) -> Vec<String> {
    let found = tree.run(&[&["find", "--out", "json"], words].concat()).json();
    let mut lines = vec![];
    for group in found["groups"].as_array().unwrap() {
        for hit in group["hits"].as_array().unwrap() {
            lines.push(format!(
                "{} {} {}",
                names(group),
                hit["name"].as_str().unwrap(),
                place(hit)
            ));
        }
    }
    lines
}

fn names(object: &Json) -> String {
    let minions = object["minions"].as_array().unwrap().iter();
    minions.map(|name| name.as_str().unwrap()).collect::<Vec<_>>().join(",")
}

#[test]
fn states_are_found_by_what_they_touch() {
    let tree = Tree::new(SITE);
    for (what, expected) in [
        ("pkg:postgresql", &["db1 pkg.installed salt/db.sls:3"][..]),
        ("pkg:database", &[]),
        ("pkg:rs*", &["web1,web2 pkg.installed salt/tools.sls:1", "db1 pkg.removed salt/db.sls:4"]),
        ("pkg.removed:*", &["db1 pkg.removed salt/db.sls:4"]),
        ("user:deploy", &["web1,web2 user.present salt/tools.sls:2"]),
        ("state:database", &["db1 pkg.installed salt/db.sls:1"]),
        ("cmd:login", &["web1,web2 cmd.run salt/web.sls:13"]),
        ("sls:tools", &["web1,web2 tools salt/web.sls:1"]),
        ("sls:common", &["db1,web1,web2 common pillar/top.sls:2"]),
        (
            "/etc/",
            &["web1,web2 file.managed salt/web.sls:2", "web1,web2 file.append salt/web.sls:8"],
        ),
        ("/srv/www/index.html", &["web1,web2 file.recurse salt/web.sls:10"]),
        ("/srv/www/absent.html", &[]),
    ] {
        assert_eq!(hits(&tree, &[what]), expected, "{what}");
    }
    assert_eq!(hits(&tree, &["pkg:rsync", "-G", "roles:db"]), ["db1 pkg.removed salt/db.sls:4"]);
    assert_eq!(tree.run(&["find", "pkg:"]).status, 2);
}

#[test]
fn text_is_found_in_pillar_arguments_and_files() {
    let tree = Tree::new(SITE);
    for (what, expected) in [
        ("listen 8443", &["web1,web2 /etc/app.conf salt/app.j2:1"][..]),
        ("5432", &["db1 app:port pillar/common.sls:2"]),
        ("app:colour", &["db1,web1,web2 app:colour pillar/common.sls:3"]),
        ("pgb", &["db1 database:pkgs:0 salt/db.sls:3"]),
        ("welcome", &["web1,web2 /srv/www/index.html salt/www/index.html:1"]),
        ("WELCOME", &[]),
        ("text:/srv/www", &["web1,web2 /srv/www:name salt/web.sls:10"]),
    ] {
        assert_eq!(hits(&tree, &[what]), expected, "{what}");
    }
}

#[test]
fn a_masked_value_never_matches() {
    let tree = Tree::new(SITE);
    for what in ["opensesame", "login o", "cmd:login o*", "state:*sesame*", "•"] {
        assert_eq!(hits(&tree, &[what]), [""; 0], "{what}");
    }
    assert_eq!(hits(&tree, &["teal", "--mask", "all"]), [""; 0]);
    assert_eq!(
        hits(&tree, &["opensesame-db1", "--reveal"]),
        ["db1 app:password pillar/common.sls:4"]
    );
    let beside = tree.run(&["find", "login"]).stdout;
    assert!(beside.contains("login ••••••") && !beside.contains("sesame"), "{beside}");
}

#[test]
fn a_large_fleet_is_searched_with_each_hosts_own_grains() {
    let tree = Tree::new(SITE);
    let host = |number| format!("web{number}: {{roles: [web], ip: 10.0.0.{number}}}\n");
    tree.write("grains.yaml", &(1..=40).map(host).collect::<String>());
    tree.write("salt/app.j2", "bind {{ grains.ip }}\n");
    tree.write("salt/tools.sls", "agent-{{ grains.ip }}: pkg.installed\n");
    assert_eq!(hits(&tree, &["bind 10.0.0.37"]), ["web37 /etc/app.conf salt/app.j2:1"]);
    assert_eq!(hits(&tree, &["pkg:agent-10.0.0.37"]), ["web37 pkg.installed salt/tools.sls:1"]);
}

#[test]
fn without_an_inventory_the_files_of_unknown_minions_are_searched_too() {
    let tree = Tree::new(SITE);
    tree.write(".saltscope.yaml", "{}");
    std::fs::remove_file(tree.path("grains.yaml")).unwrap();
    assert_eq!(hits(&tree, &["pkg:postgresql"]), [" pkg.installed salt/db.sls:3"]);
    assert_eq!(hits(&tree, &["sesame"]), [""; 0]);
}

#[test]
fn a_minion_that_does_not_compile_is_named() {
    let tree = Tree::new(SITE);
    tree.write("salt/db.sls", "{{ broken }}");
    let run = tree.run(&["find", "pkg:postgresql"]);
    assert!(
        run.status == 1 && run.stderr.contains("On db1, only a part compiles"),
        "{}",
        run.stderr
    );
}

#[test]
fn a_key_has_its_values_and_all_its_readers() {
    let tree = Tree::new(SITE);
    let explain = |key| tree.run(&["explain", "*", key, "--out", "json"]).json();
    let values = |key| {
        let all = explain(key)["values"].as_array().unwrap().clone();
        all.iter().map(|it| format!("{} {}", names(it), it["value"])).collect::<Vec<_>>()
    };
    assert_eq!(values("app:port"), ["web1,web2 8443", "db1 5432"]);
    assert_eq!(values("app:password"), ["db1,web1,web2 \"••••••\""]);
    assert_eq!(
        explain("app:port")["values"][0]["origins"],
        json!([{"file": "pillar/common.sls", "line": 2}])
    );

    let colour = explain("app:colour");
    let uses = colour["uses"].as_array().unwrap().iter();
    let expected = [
        "salt/app.j2:2 web1,web2",
        "salt/top.sls:4 db1,web1,web2",
        "salt/db.sls:6 ",
        "salt/paint.sls:2 ",
    ];
    assert_eq!(uses.map(|it| format!("{} {}", place(it), names(it))).collect::<Vec<_>>(), expected);
    assert!(tree.run(&["explain", "*", "unused"]).stdout.contains("No line of the tree reads it"));
    assert_eq!(tree.run(&["explain", "*", "--state", "rsync"]).status, 2);
}

#[test]
fn a_path_has_its_states_and_what_a_minion_lacks_leads_to_who_has_it() {
    let tree = Tree::new(SITE);
    let explain =
        |words: &[&str]| tree.run(&[&["explain", "--out", "json"], words].concat()).json();
    let behind = explain(&["web1", "/etc/app.conf"]);
    let ids: Vec<_> = behind["states"].as_array().unwrap().iter().map(|it| &it["id"]).collect();
    assert_eq!(ids, ["/etc/app.conf", "tidy"]);
    assert_eq!(explain(&["web1", "/srv/www/index.html"])["states"][0]["id"], "/srv/www");
    for words in [&["db1", "/srv/www"][..], &["db1", "--state", "tidy"]] {
        let elsewhere = &explain(words)["elsewhere"][0];
        assert!(
            elsewhere["text"].as_str().unwrap().starts_with("web1, web2 have file."),
            "{elsewhere}"
        );
    }
}

#[test]
fn an_sls_that_no_known_minion_gets_is_found_where_it_is_named() {
    let tree = Tree::new(
        "--- salt/top.sls\nbase:\n  db1: [base]\n  'web*': [web, base]\n--- salt/base.sls\n{}\n\
         --- salt/web.sls\ninclude: [tools]\n--- salt/tools.sls\nt: test.nop",
    );
    assert_eq!(hits(&tree, &["sls:web"]), [" web salt/top.sls:3"]);
    assert_eq!(hits(&tree, &["sls:tools"]), [" tools salt/web.sls:1"]);
    assert_eq!(hits(&tree, &["sls:base"]), ["db1 base salt/top.sls:2", " base salt/top.sls:3"]);
}
