//! `saltscope lsp`, as an editor meets it.

mod sites;

use serde_json::{Value, json};

use crate::lsp_client::Client;
use crate::support::Tree;

const SITE: &str = "\
--- .saltscope.yaml
grains: grains.yaml
--- grains.yaml
web1: {os: Debian, os_family: Debian, num_cpus: 2}
web2: {os: Rocky, os_family: RedHat, num_cpus: 8}
db1: {os: Debian, os_family: Debian, num_cpus: 4}
--- pillar/top.sls
base:
  '*':
    - common
  web2:
    - big
--- pillar/common.sls
web:
  workers: 2
  tls:
    cert: /etc/cert.pem
  db-host: db1
  password: hunter2
users:
  ada: {shell: bash}
  bob: {uid: 7}
--- pillar/big.sls
web:
  workers: 16
--- salt/top.sls
base:
  'web*':
    - web
  'db*':
    - db
--- salt/macros.jinja
{% macro owned(owner) -%}
- user: {{ owner.name }}
{%- endmacro %}
--- salt/prints.jinja
{{ pillar.web.password }}
--- salt/web/map.jinja
{% set system = salt['grains.filter_by']({
  'Debian': {'package': 'apache2', 'account': {'name': 'www-data'}},
  'RedHat': {'package': 'httpd', 'account': {'name': 'apache'}},
}) %}
{% set web = salt['pillar.get']('web', system, merge=True) %}
--- salt/web/init.sls
{% from 'web/map.jinja' import web with context %}
{% from 'macros.jinja' import owned %}
include:
  - .service

web-package:
  pkg.installed:
    - name: {{ web.package }}

web-config:
  file.managed:
    - name: /etc/web.conf
    - source: salt://web/files/web.conf
    - template: jinja
    {{ owned(web.account) }}
    - context:
        site: {workers: {{ pillar.web.workers }}, token: {{ web.password }}}
    - require:
      - pkg: web-package
--- salt/web/service.sls
web-service:
  service.running:
    - watch:
      - file: web-config
--- salt/web/files/web.conf
workers {{ site.workers }}
cert {{ salt['pillar.get']('web:tls:cert') }}
--- salt/db.sls
postgres:
  pkg.installed:
    - version: '{{ pillar['web']['workers'] }}'
";
const WEB: &str = "salt/web/init.sls";
const IMPORT: &str = "{% from 'web/map.jinja' import web with context %}\n";

impl Client {
    fn labels(&mut self, file: &str, marked: &str) -> Vec<String> {
        let answer = self.ask("completion", file, marked);
        answer["items"]
            .as_array()
            .into_iter()
            .flatten()
            .map(|item| item["label"].as_str().unwrap().into())
            .collect()
    }

    fn hover(&mut self, file: &str, excerpt: &str) -> String {
        self.ask_within("hover", file, excerpt)["contents"]["value"].as_str().unwrap().into()
    }

    fn follow(&mut self, question: &str, file: &str, excerpt: &str) -> Vec<String> {
        let locations = self.ask_within(question, file, excerpt);
        self.places(&locations)
    }
}

#[track_caller]
fn assert_has(all: &[String], wanted: &[&str]) {
    assert!(
        wanted.iter().all(|label| all.iter().any(|found| found == label)),
        "{wanted:?} in {all:?}"
    );
}

fn range(line: u32, start: u32, end: u32) -> Value {
    json!({"start": {"line": line, "character": start}, "end": {"line": line, "character": end}})
}

#[test]
fn a_mistake_in_unsaved_text_is_marked_and_its_quick_fix_clears_it() {
    let (mut client, file) = (Client::start(SITE), "salt/web/service.sls");
    client.open(file);
    client.diagnostics(file, &[]);
    client.change(file, json!({"range": range(3, 14, 24), "text": "web-confg"}));
    let found = client.diagnostics_until(file, |all| {
        all.iter().any(|one| one["message"].to_string().contains("on web1, web2"))
    });
    assert_eq!(
        (&found[0]["code"], &found[0]["range"]),
        (&json!("unknown-requisite"), &range(3, 14, 23))
    );

    let params = json!({"textDocument": client.document(file), "range": range(3, 0, 0), "context": {"diagnostics": []}});
    let actions = client.request("textDocument/codeAction", params).unwrap();
    let edit = &actions[0]["edit"]["changes"][client.document(file)["uri"].as_str().unwrap()][0];
    assert_eq!(edit["newText"], "web-config");
    client.change(file, json!({"range": edit["range"], "text": edit["newText"]}));
    client.diagnostics(file, &[]);
}

#[test]
fn an_edit_marks_other_files_for_other_minions_until_it_is_given_up() {
    let mut client = Client::start(SITE);
    client.set("pillar/common.sls", "web: {password: x}\n");
    let found = client.diagnostics("salt/db.sls", &["missing-pillar"]);
    assert!(found[0]["message"].as_str().unwrap().ends_with("\non db1"), "{found:?}");
    client.diagnostics(WEB, &["missing-pillar"]);
    client.close("pillar/common.sls");
    client.diagnostics("salt/db.sls", &[]);
    client.diagnostics(WEB, &[]);
}

#[test]
fn neither_an_edit_nor_a_hover_waits_for_a_minion_that_hangs() {
    let files = "--- .saltscope.yaml\ngrains: grains.yaml\npython_timeout: 600\n--- grains.yaml\na: {os: x}\nb: {os: y}\n\
        --- salt/top.sls\nbase: {'*': [main]}\n--- salt/main.sls\n# {{ salt.own.work() }}\n# {{ grains.os }}\n\
        --- salt/_modules/own.py\ndef work():\n    __import__('time').sleep(600 * (__grains__['os'] == 'y'))";
    let (mut client, file) = (Client::spawn(Tree::new(files), &["--trust"]), "salt/main.sls");
    client.initialize(json!({}));
    client.open(file);
    let params =
        json!({"textDocument": client.document(file), "position": {"line": 1, "character": 13}});
    client.send_request("textDocument/hover", params);
    client.notify("$/setTrace", json!({"value": "off"}));
    assert!(client.response().unwrap().to_string().contains("still asking 1 more minion"));
    client.set(file, "{{ salt.own.work() }}{{ absent }}");
    client.diagnostics(file, &["undefined-variable"]);
}

#[test]
fn a_file_that_a_state_only_copies_counts_for_that_minion_and_python_for_all() {
    let mut client = Client::start(
        "--- .saltscope.yaml\ngrains: grains.yaml\n--- grains.yaml\na: {os: x}\nb: {os: y}\n\
        --- salt/top.sls\nbase: {a: [a], b: [b]}\n--- salt/a.sls\na: {own.made: [size: 1]}\n\
        --- salt/b.sls\n/b: {file.managed: [source: 'salt://_states/own.py', mode: wide]}\n\
        --- salt/_states/own.py\ndef made(name, size): pass",
    );
    client.open("salt/b.sls");
    client.diagnostics("salt/b.sls", &["bad-mode"]);
    client.close("salt/b.sls");
    client.open("salt/a.sls");
    client.diagnostics("salt/b.sls", &[]);
    client.open("salt/_states/own.py");
    client.diagnostics("salt/b.sls", &["bad-mode"]);
    client.set("salt/_states/own.py", "def made(name): pass");
    client.diagnostics("salt/a.sls", &["unknown-argument"]);
}

#[test]
fn a_file_that_was_never_saved_can_be_included_sourced_and_globbed() {
    let mut client = Client::start(SITE);
    client.set("salt/db.sls", "include: [new.*]\n");
    client.diagnostics("salt/db.sls", &["missing-sls"]);
    client.set(
        "salt/new/one.sls",
        "/etc/motd:\n  file.managed:\n    - source: salt://new/files/motd\n",
    );
    client.diagnostics("salt/db.sls", &[]);
    client.diagnostics("salt/new/one.sls", &["missing-source"]);
    client.set("salt/new/files/motd", "hello\n");
    client.diagnostics("salt/new/one.sls", &[]);
    client.close("salt/new/files/motd");
    client.diagnostics("salt/new/one.sls", &["missing-source"]);
}

#[test]
fn a_file_that_no_minion_gets_is_checked_and_completed_by_itself() {
    let mut client = Client::start(SITE);
    assert_eq!(client.labels("salt/spare.sls", "a: {{ pillar.web.tls.^\n"), ["cert"]);
    client.diagnostics("salt/spare.sls", &["jinja-syntax"]);
}

#[test]
fn changes_on_disk_are_noticed() {
    let mut client = Client::start(SITE);
    client.set("salt/db.sls", "{{ pillar.role }}-{{ grains.rack }}:\n  test.nop: []\n");
    client.diagnostics("salt/db.sls", &["missing-pillar"]);
    client.tree.write("pillar/common.sls", "role: db\n");
    client.diagnostics("salt/db.sls", &["missing-grain"]);
    client.tree.write("grains.yaml", "db1: {os: Debian, rack: r7}\n");
    client.diagnostics("salt/db.sls", &[]);
}

#[test]
fn a_minion_that_a_saved_top_file_names_joins_the_fleet() {
    let mut client = Client::start("--- salt/top.sls\nbase: {one: [a]}\n--- salt/a.sls\n");
    client.set("salt/a.sls", "{% if grains.id == 'two' %}{{ nope }}{% endif %}");
    client.diagnostics("salt/a.sls", &[]);
    client.tree.write("salt/top.sls", "base:\n  one: [a]\n  two: [a]\n");
    client.notify("textDocument/didSave", json!({"textDocument": client.document("salt/top.sls")}));
    client.diagnostics("salt/a.sls", &["undefined-variable"]);
}

#[test]
fn a_formula_that_is_linked_into_a_root_is_edited_under_its_own_path() {
    let mut client = Client::start(&format!("{SITE}--- vendor/extra/init.sls\n"));
    std::os::unix::fs::symlink("../vendor/extra", client.tree.path("salt/extra")).unwrap();
    client.tree.write("salt/db.sls", "include: [extra]\n");
    client.set("vendor/extra/init.sls", "a: {{ pillar.nope }}\n");
    client.diagnostics("vendor/extra/init.sls", &["missing-pillar"]);
}

#[test]
fn columns_follow_the_agreed_encoding_in_a_file_with_crlf() {
    for (offered, agreed, start) in [
        (json!(null), "utf-16", 31),
        (json!(["utf-7", "utf-8"]), "utf-8", 34),
        (json!(["utf-32"]), "utf-32", 30),
    ] {
        let mut client = Client::spawn(Tree::new(SITE), &[]);
        let result =
            client.initialize(json!({"capabilities": {"general": {"positionEncodings": offered}}}));
        assert_eq!(result["capabilities"]["positionEncoding"], agreed);
        client.set(WEB, "a:\r\n  test.nop:\r\n    - name: é😀  {{ pillar.web.wrkers }}\r\n");
        assert_eq!(
            client.diagnostics(WEB, &["missing-pillar"])[0]["range"],
            range(2, start, start + 6)
        );
        client.change(WEB, json!({"range": range(2, start + 1, start + 1), "text": "o"}));
        client.diagnostics(WEB, &[]);
    }
}

#[test]
fn pillar_and_grains_are_completed_in_every_spelling_while_half_typed() {
    let mut client = Client::start(SITE);
    let keys = ["workers", "tls", "db-host", "password"];
    for typed in [
        "a: {{ pillar['web']['^",
        "a: {{ pillar.web[\"wo^\"] }}",
        "a: {{ salt['pillar.get']('web:^\nb: {{ 1 }}",
        "{% if salt.pillar.get('web:^') %}",
        "{% for x in pillar.get('web', {}).get('^",
        "{% set w = pillar.web %}\n{{ 1 + }}{% set x = 1 + %}\n{{ nope }}\n{% if true %}{{ w | traverse('^",
    ] {
        assert_eq!(client.labels(WEB, typed), keys, "{typed}");
    }
    assert_eq!(client.labels(WEB, "a: {{ pillar.web.^"), ["workers", "tls", "password"]);
    assert_has(&client.labels(WEB, "{{ grains.^ }}"), &["num_cpus", "id"]);
    assert_has(&client.labels(WEB, "{{ salt['grains.get']('^"), &["num_cpus"]);
    let item =
        &client.ask("completion", WEB, "{{ salt['pillar.get']('web:tls:ce^') }}")["items"][0];
    assert_eq!(
        (&item["detail"], &item["textEdit"]),
        (&json!("/etc/cert.pem"), &json!({"range": range(0, 31, 33), "newText": "cert"}))
    );
}

#[test]
fn variables_are_completed_from_their_real_values() {
    let mut client = Client::start(SITE);
    assert_eq!(
        client.labels(
            "salt/macros.jinja",
            "{% macro owned(owner) %}\n- user: {{ owner.^\n{% endmacro %}"
        ),
        ["name"]
    );
    client.close("salt/macros.jinja");
    assert_eq!(client.labels("salt/web/files/web.conf", "workers {{ site.^"), ["workers", "token"]);
    assert_has(&client.labels(WEB, &format!("{IMPORT}a: {{{{ web.^")), &["package", "workers"]);
    assert_eq!(
        client.labels(WEB, &format!("{IMPORT}{{% if false %}}\n{{{{ web.account.^")),
        ["name"]
    );
    assert_eq!(
        client.labels(WEB, "{% for name, user in pillar.users.items() %}\n{{ user.^"),
        ["shell", "uid"]
    );
    assert_has(
        &client.labels(WEB, &format!("{IMPORT}{{% for n in [1] %}}{{{{ ^")),
        &["web", "n", "pillar", "sls"],
    );
    assert_eq!(client.labels(WEB, "{% import 'macros.jinja' as m %}{{ m.^"), ["owned"]);
    assert_eq!(client.labels(WEB, "{% from 'web/map.jinja' import ^"), ["system", "web"]);
    assert_has(&client.labels(WEB, "{{ 1 | ya^"), &["yaml"]);
    assert_has(&client.labels(WEB, "{{ salt['^"), &["pillar.get"]);
    assert_eq!(client.labels(WEB, "{# {{ pillar.^ #}"), [""; 0]);
}

#[test]
fn states_are_completed() {
    let (mut client, file) = (Client::start(SITE), "salt/web/service.sls");
    assert_has(&client.labels(file, "a:\n  file.^"), &["file.managed", "pkg.installed"]);
    let arguments = client.labels(file, "a:\n  file.symlink:\n    - force: true\n    - ^\n");
    assert_has(&arguments, &["target", "require"]);
    assert!(!arguments.iter().any(|name| name == "force" || name == "source"));
    assert_has(&client.labels(file, "a:\n  file:\n  - symlink\n  - ta^"), &["target"]);

    let state = "{{ 'own' }}-unit:\n  cmd.run: []\na:\n  service.running:\n    - watch:\n      - ";
    assert_eq!(client.labels(file, &format!("{state}file: ^")), ["web-config", "/etc/web.conf"]);
    assert_eq!(
        client.labels(file, &format!("{state}^")),
        ["cmd: own-unit", "pkg: web-package", "file: web-config"]
    );
    assert_eq!(
        client.labels(file, &format!("{{% if %}}\nfirst:\n  cmd.run: []\n{state}cmd: ^")),
        ["first"]
    );
    assert_eq!(client.labels(file, "a:\n  file.managed:\n    - contents: |\n        - ^"), [""; 0]);
}

#[test]
fn names_of_files_are_completed() {
    let mut client = Client::start(SITE);
    assert_eq!(client.labels(WEB, "include:\n  - ^"), ["db", "web.service"]);
    assert_eq!(client.labels(WEB, "include:\n  - .s^"), [".service"]);
    assert_eq!(
        client.labels(WEB, "a:\n  file.managed:\n    - source: salt://web/files/^"),
        ["web/files/web.conf"]
    );
    assert_has(&client.labels(WEB, "{% from 'ma^"), &["macros.jinja"]);
    assert_eq!(
        client.labels("salt/top.sls", "base:\n  '*':\n    - ^"),
        ["db", "web", "web.service"]
    );
    assert_eq!(client.labels("pillar/top.sls", "base:\n  '*':\n    - c^"), ["big", "common"]);
}

#[test]
fn hover_gives_a_value_its_origin_and_the_other_minions_values() {
    let mut client = Client::start(SITE);
    let workers = "pillar web:workers on web1\n\n2\n\nwins: pillar/common.sls:2 = 2\n2 values on 2 minions:\n  web1: 2\n  web2: 16";
    assert_eq!(client.hover(WEB, "pillar.web.wor^kers"), workers);
    let package = "value on web1\n\napache2\n\nfrom salt/web/map.jinja:2\n2 values on 2 minions:\n  web1: apache2\n  web2: httpd";
    assert_eq!(client.hover(WEB, "web.pack^age"), package);
    assert!(
        client
            .hover("salt/web/files/web.conf", "web:t^ls")
            .contains("pillar web:tls on web1\n\ncert: /etc/cert.pem")
    );
    assert!(
        client.hover("salt/web/files/web.conf", "pillar.^get").contains("the same on 2 minions")
    );
    assert!(client.hover("salt/db.sls", "'work^ers'").starts_with("pillar web:workers on db1"));
    assert!(
        client.hover(WEB, "web-pack^age:").contains("needed by file.managed web-config (require)")
    );
    assert!(client.hover(WEB, "file.man^aged").contains("required: name"));
    assert!(client.hover(WEB, "web-con^fig:").contains("writes /etc/web.conf (www-data)"));
    assert!(client.hover(WEB, "- sou^rce:").starts_with("/etc/web.conf on web1\n\nworkers "));
    let line = client.hover("salt/web/files/web.conf", "work^ers {{");
    assert!(line.starts_with("line 1 of /etc/web.conf on web1\n\nworkers "), "{line}");
    let mut said = |marked| client.ask("hover", WEB, marked)["contents"]["value"].to_string();
    assert!(said("{% for us^er in pillar.users %}{% endfor %}").contains("ada\\n\\nthen bob"));
    assert!(said("{{ pillar.web.wrk^ers }}").contains("did you mean `workers`?"));
    assert!(
        said("{% if false %}{{ grains.num^_cpus }}{% endif %}")
            .contains("does not reach this line")
    );
}

#[test]
fn the_current_minion_is_a_setting_and_a_command() {
    let mut client = Client::spawn(Tree::new(SITE), &["db1"]);
    client.initialize(json!({"initializationOptions": {"minion": "web2"}}));
    let overridden = client.hover("pillar/common.sls", "work^ers");
    assert!(
        overridden.contains(
            "on web2\n\n16\n\nthis definition is overridden (replaced by pillar/big.sls:2"
        ),
        "{overridden}"
    );
    client.notify(
        "workspace/didChangeConfiguration",
        json!({"settings": {"saltscope": {"minion": "db1"}}}),
    );
    assert!(
        client
            .hover("pillar/common.sls", "work^ers")
            .contains("on db1\n\n2\n\nthis definition wins")
    );
    let mut choose = |name| {
        client.request(
            "workspace/executeCommand",
            json!({"command": "saltscope.setMinion", "arguments": [name]}),
        )
    };
    assert_eq!(choose("mail*").unwrap_err().code, -32803);
    assert_eq!(choose("w*1").unwrap(), "web1");
    assert!(client.hover("pillar/common.sls", "work^ers").contains("on web1"));
}

#[test]
fn no_answer_holds_a_secret_unless_it_is_asked_for() {
    let heard = |arguments| {
        let mut client = Client::spawn(Tree::new(SITE), arguments);
        client.initialize(json!({}));
        client.hover("salt/web/files/web.conf", "si^te");
        client.hover("pillar/common.sls", "pass^word");
        client.hover("pillar/common.sls", "w^eb");
        ["web.pass^word", "import w^eb", "web-con^fig"]
            .iter()
            .for_each(|excerpt| drop(client.hover(WEB, excerpt)));
        client.ask("hover", WEB, "{% import 'prints.jinja' as ^m with context %}");
        client.ask("hover", WEB, "{% import_text 'prints.jinja' as ^m with context %}");
        let copied = "{% set copy = 'x' ~ pillar.web.password %}{% set by = {copy: 1} %}";
        for typed in ["{{ pillar.web.^", "{{ ^", "{{ by['^"] {
            client.labels(WEB, &format!("{copied}{typed}"));
        }
        client.ask("hover", WEB, &format!("{copied}{{{{ copy | low^er }}}}"));
        client.set(
            WEB,
            &format!("{copied}{{{{ copy }}}}:\n  test.nop:\n    - require:\n      - test: {{{{ copy }}}}2\n"),
        );
        client.diagnostics(WEB, &["unknown-requisite"]);
        client.request("workspace/symbol", json!({"query": ""})).unwrap();
        std::mem::take(&mut client.heard)
    };
    assert!(!heard(&[]).contains("hunter2"));
    assert!(!heard(&["--mask", "all"]).contains("cert.pem"));
    assert!(heard(&["--reveal"]).contains("hunter2"));
}

#[test]
fn hover_links_a_state_function_to_the_manual_of_the_minions_release() {
    for (release, function, series, file) in [
        ("3008", "file.managed", 3008, "file"),
        ("3006.9", "pip.installed", 3006, "pip_state"),
        ("3007", "x509.certificate_managed", 3007, "x509"),
        ("3008.4", "x509.certificate_managed", 3008, "x509_v2"),
        ("3010", "network.managed", 3008, "network"),
    ] {
        let mut client = Client::spawn(Tree::new(SITE), &["--salt-version", release]);
        client.initialize(
            json!({"capabilities": {"textDocument": {"hover": {"contentFormat": ["markdown"]}}}}),
        );
        let hover = client.ask("hover", WEB, &format!("one:\n  ^{function}:\n    - name: a\n"));
        let (page, name) = (format!("salt.states.{file}"), function.split_once('.').unwrap().1);
        let folder = format!("https://docs.saltproject.io/en/{series}/ref/states/all");
        let link = format!("\n[Salt's manual]({folder}/{page}.html#{page}.{name})");
        assert!(hover["contents"]["value"].as_str().unwrap().ends_with(&link), "{hover}");
    }
}

#[test]
fn text_from_the_tree_cannot_leave_its_fence() {
    let mut client = Client::spawn(Tree::new(SITE), &[]);
    client.initialize(
        json!({"capabilities": {"textDocument": {"hover": {"contentFormat": ["markdown"]}}}}),
    );
    let hover = client.ask("hover", WEB, "{% set ^x = '``` ![a](b)' %}");
    assert!(
        hover["contents"]["value"].as_str().unwrap().contains("\n````yaml\n``` ![a](b)\n````\n"),
        "{hover}"
    );
}

#[test]
fn definitions_are_found() {
    let mut client = Client::start(SITE);
    for (file, excerpt, place) in [
        (WEB, "pillar.web.wor^kers", "pillar/common.sls:2:3"),
        (WEB, "web.pass^word", "pillar/common.sls:6:3"),
        (WEB, "web.pack^age", "salt/web/map.jinja:2:14"),
        (WEB, "{{ w^eb.package", "salt/web/map.jinja:5:8"),
        (WEB, "'web/m^ap.jinja'", "salt/web/map.jinja:1:1"),
        (WEB, "{{ own^ed(", "salt/macros.jinja:1:10"),
        (WEB, ".serv^ice", "salt/web/service.sls:1:1"),
        (WEB, "salt://web/fi^les", "salt/web/files/web.conf:1:1"),
        ("salt/macros.jinja", "{{ own^er", "salt/macros.jinja:1:16"),
        ("salt/web/service.sls", "web-con^fig", "salt/web/init.sls:10:1"),
        ("salt/web/files/web.conf", "tls:ce^rt", "pillar/common.sls:4:5"),
        ("salt/top.sls", "- d^b", "salt/db.sls:1:1"),
        ("pillar/top.sls", "- b^ig", "pillar/big.sls:1:1"),
    ] {
        assert_eq!(client.follow("definition", file, excerpt), [place], "{excerpt}");
    }
    for (marked, place) in [
        ("{% from tpldir ~ '/map^.jinja' import web %}", "salt/web/map.jinja:1:1"),
        ("{% from './map.jinja' import sys^tem as s %}", "salt/web/map.jinja:1:8"),
        ("include:\n  - {{ sls }}.serv^ice\n", "salt/web/service.sls:1:1"),
        (
            "a:\n  file.managed:\n    - source: salt://{{ tpldir }}/files/we^b.conf\n",
            "salt/web/files/web.conf:1:1",
        ),
    ] {
        let found = client.ask("definition", WEB, marked);
        assert_eq!(client.places(&found), [place], "{marked}");
    }
}

#[test]
fn references_are_found_across_minions() {
    let mut client = Client::start(SITE);
    let files = |places: Vec<String>| {
        places.iter().map(|place| place.rsplit_once(':').unwrap().0.to_string()).collect::<Vec<_>>()
    };
    assert_has(
        &files(client.follow("references", "pillar/common.sls", "work^ers")),
        &["salt/db.sls:3", "salt/web/init.sls:17"],
    );
    // db1 does not get the file that the cursor is in.

    client.hover("salt/db.sls", "'work^ers'");
    assert_has(&files(client.follow("references", WEB, "pillar.web.wor^kers")), &["salt/db.sls:3"]);
    assert_eq!(files(client.follow("references", WEB, "web-con^fig:")), ["salt/web/service.sls:4"]);
}

/// Each of 300 minions reads `web:workers` in a line that no other reaches, and has a number of its
/// own.
fn large_fleet() -> Client {
    let numbers = 1..=300;
    let grains: String = numbers
        .clone()
        .map(|n| format!("web{n}: {{os_family: Debian, num_cpus: {n}}}\n"))
        .collect();
    let own: String = numbers
        .map(|n| format!("--- salt/own/web{n}.sls\n# {{{{ pillar.web.workers }}}}\n"))
        .collect();
    let top = "base:\n  '*': [shared, 'own.{{ grains.id }}']";
    Client::start(&format!(
        "{SITE}--- grains.yaml\n{grains}{own}--- salt/top.sls\n{top}\n--- salt/shared.sls\n# {{{{ grains.num_cpus }}}}"
    ))
}

#[test]
fn references_are_complete_in_a_large_fleet() {
    assert_eq!(large_fleet().follow("references", "pillar/common.sls", "work^ers").len(), 300);
}

#[test]
fn hover_says_how_many_minions_it_has_not_asked_and_goes_on_asking_them() {
    let (mut client, file) = (large_fleet(), "salt/shared.sls");
    client.open(file);
    let params =
        json!({"textDocument": client.document(file), "position": {"line": 0, "character": 14}});
    let mut hover = || {
        client.request("textDocument/hover", params.clone()).unwrap()["contents"]["value"]
            .to_string()
    };
    let whole = (0..3000)
        .inspect(|_| std::thread::sleep(std::time::Duration::from_millis(20)))
        .map(|_| hover())
        .find(|said| !said.contains("still asking"))
        .unwrap();
    assert!(whole.contains("300 values on 300 minions"), "{whole}");
    let edited =
        client.ask("hover", file, "# {{ grains.os_^family }}")["contents"]["value"].to_string();
    assert!(!edited.contains("values"), "{edited}");
}

#[test]
fn symbols_are_listed_even_in_a_broken_file() {
    let mut client = Client::spawn(Tree::new(SITE), &[]);
    client.initialize(
        json!({"capabilities": {"textDocument": {"documentSymbol": {"hierarchicalDocumentSymbolSupport": true}}}}),
    );
    let symbols = client.ask(
        "documentSymbol",
        "salt/db.sls",
        "^{% set v = 1 %}\n{% if %}\na:\n  cmd.run:\n    - name: |\n        b: c\n",
    );
    assert_eq!(
        [&symbols[0]["name"], &symbols[1]["name"], &symbols[1]["children"][0]["name"]],
        ["v", "a", "cmd.run"]
    );
    assert_eq!((&symbols[1]["range"]["end"]["line"], &symbols[2]), (&json!(5), &Value::Null));
    for (query, name, place) in [
        ("tlscert", "web:tls:cert", "pillar/common.sls:4:5"),
        ("owned", "owned", "salt/macros.jinja:1:10"),
        ("web-serv", "web-service", "salt/web/service.sls:1:1"),
    ] {
        let found = client.request("workspace/symbol", json!({"query": query})).unwrap();
        assert_eq!(
            (&found[0]["name"], client.places(&json!([found[0]["location"]]))),
            (&json!(name), vec![place.into()])
        );
    }
}

#[test]
fn every_question_has_an_answer_wherever_the_cursor_is() {
    let mut client = Client::start(SITE);
    let text = "{% from './map.jinja' import web as é %}\r\n{% for a in é['x']|f(b='c:d') if a.b %}\ninclude:\n- .. # c\n'é': {{ salt.pillar.get('a:é').0 }}\n  - x:  \n{% endfor %}{#";
    for (offset, _) in text.char_indices() {
        for marked in
            [format!("{}^{}", &text[..offset], &text[offset..]), format!("{}^", &text[..offset])]
        {
            for question in ["completion", "hover", "definition", "references", "documentSymbol"] {
                client.ask(question, "salt/db.sls", &marked);
            }
        }
    }
    assert_eq!(client.messages, [""; 0]);
}

#[test]
fn a_probe_means_nothing_in_a_real_render() {
    let mut client = Client::start(SITE);
    client.set(WEB, "{% do __probe__(1, pillar) %}");
    client.diagnostics(WEB, &["undefined-variable"]);
}

#[test]
fn the_server_outlives_bad_messages_and_renders() {
    let mut client = Client::spawn(Tree::new(SITE), &[]);
    assert_eq!(client.request("textDocument/hover", json!({})).unwrap_err().code, -32002);
    client.initialize(json!({}));
    client.send_bytes(b"Content-Length: 3\r\n\r\n{]}");
    assert_eq!(client.request("textDocument/rename", json!({})).unwrap_err().code, -32601);
    assert_eq!(
        client.request("textDocument/hover", json!({"position": 3})).unwrap_err().code,
        -32602
    );
    client.set(WEB, "{% macro f() %}{{ f() }}{% endmacro %}{{ f() }}");
    client.diagnostics(WEB, &["limit-exceeded"]);
    assert_eq!(client.request("shutdown", Value::Null).unwrap(), Value::Null);
    assert_eq!(client.exit(), 0);
    assert_eq!(Client::start(SITE).exit(), 1);
}

#[test]
fn a_site_that_does_not_open_is_explained_and_tried_again_on_a_save() {
    let mut client = Client::start(&SITE.replace("grains: grains.yaml", "grains: absent.yaml"));
    client.set(WEB, "{{ nope }}");
    client.receive();
    assert!(client.messages[0].contains("absent.yaml"), "{:?}", client.messages);
    client.tree.write(".saltscope.yaml", "grains: grains.yaml\n");
    client.notify("textDocument/didSave", json!({"textDocument": client.document(WEB)}));
    client.diagnostics(WEB, &["undefined-variable"]);
}

#[test]
fn the_trees_own_states_are_completed_with_their_arguments() {
    let module = "import os\n\ndef present(name, port, tls=False): pass\ndef _helper(): pass\ndef mod_watch(name): pass";
    let mut client = Client::start(&format!("{SITE}--- salt/_states/vhost.py\n{module}"));
    assert_has(&client.labels("salt/db.sls", "a:\n  vh^"), &["vhost.present", "file.managed"]);
    assert_eq!(client.labels("salt/db.sls", "a:\n  vhost:\n    - ^"), ["present"]);
    assert_eq!(
        client.labels("salt/db.sls", "a:\n  vhost.present:\n    - ^")[..3],
        ["name", "port", "tls"]
    );
}

#[test]
fn an_argument_that_names_a_key_is_completed() {
    let mut client = Client::start(SITE);
    let mut labels = |argument: &str| {
        client.labels("salt/db.sls", &format!("/a:\n  file.managed:\n    - {argument}"))
    };
    assert_eq!(labels("contents_pillar: ^"), ["web", "users"]);
    assert_eq!(labels("contents_pillar: web:tls:^"), ["cert"]);
    assert_has(&labels("contents_pillar: 'web:p^'"), &["password"]);
    assert_has(&labels("contents_grains: o^"), &["os_family"]);
    assert!(labels("contents_pillar:^").is_empty());
    assert!(!client.heard.contains("hunter2"));
}

#[test]
fn a_misspelt_relative_include_has_a_quick_fix_that_stays_relative() {
    let mut client = Client::start(SITE);
    client.set(WEB, "include:\n  - .servce\n");
    client.diagnostics(WEB, &["missing-sls"]);
    let params = json!({"textDocument": client.document(WEB), "range": range(1, 0, 0), "context": {"diagnostics": []}});
    let actions = client.request("textDocument/codeAction", params).unwrap();
    let edit = &actions[0]["edit"]["changes"][client.document(WEB)["uri"].as_str().unwrap()][0];
    assert_eq!(edit, &json!({"range": range(1, 4, 11), "newText": ".service"}));
}

#[test]
fn equal_values_from_different_lines_are_one_value() {
    let mut client = Client::start(&SITE.replace("workers: 16", "workers: 2"));
    assert!(client.hover(WEB, "pillar.web.wor^kers").ends_with("the same on 2 minions"));
}

#[test]
fn the_master_answers_for_a_reaction_and_an_orchestration() {
    let reaction = "up:\n  local.state.apply:\n    - tgt: {{ data['id'] }}\n";
    let steps =
        "{% set db = pillar.which %}\nup:\n  salt.state:\n    - tgt: {{ db }}\n    - sls: db\n";
    let files = format!("--- salt/reactor/up.sls\n{reaction}--- salt/orch/up.sls\n{steps}{SITE}");
    let mut client = Client::start(&files);
    let said = client.hover("salt/reactor/up.sls", "da^ta");
    assert!(said.starts_with("value on the master\n\n<unknown: the event's data>"), "{said}");
    let said = client.hover("salt/orch/up.sls", "{{ d^b");
    assert!(said.contains("the caller's pillar which"), "{said}");
}
