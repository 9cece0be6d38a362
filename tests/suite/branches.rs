//! `check` on lines that no known minion reaches: what it finds there, what it leaves alone, and
//! what it says it has covered. The marks are those of [`crate::rules`].

use saltscope::dashboard::{Request, Session};
use saltscope::site::CliOptions;
use saltscope::workspace::{Mask, Saves};
use serde_json::json;

use crate::lsp_client::Client;
use crate::rules::{assert_marked, site};
use crate::support::{Tree, place};

/// The place and code of each error and warning.
fn failing(tree: &Tree, arguments: &[&str]) -> Vec<String> {
    let all = tree.run(&[&["check", "--out", "json"], arguments].concat()).json();
    let problems = all["problems"].as_array().unwrap().iter();
    let failing = problems.filter(|problem| problem["severity"] != "note");
    failing.map(|found| format!("{} {}", place(found), found["code"].as_str().unwrap())).collect()
}

#[test]
fn every_arm_loop_and_macro_is_checked() {
    assert_marked(
        "
--- salt/a.sls
{% if grains.os == 'Debian' %}
a: pkg.installed
{% elif grains.os == 'Rocky' %}
a: pkg.instaled  #! error unknown-state-function
{% elif salt['cmd.retcode']('true') %}
a:
  {% if pillar.get('deep') %}
  service.runing: []  #! error unknown-state-function
  {% else %}
  service.ded: []  #! error unknown-state-function
  {% endif %}
{% endif %}
{% for name, user in pillar.get('users', {}).items() %}
{{ name }}:
  user.present:
    - uid: {{ user.uid }}
    - shel: bash  #! error unknown-argument
{% endfor %}
{% for role in grains.roles %}
{{ role }}: test.nop
{% else %}
include: [nowhere]  #! error missing-sls
{% endfor %}
{% macro never(owner) %}{{ onwer }}{% endmacro %}  #! error undefined-variable
{% set size = 4 %}
size: {test.nop: [name: {{ size if size else sise | uper }}]}  #! error undefined-variable #! error unknown-filter",
    );
}

#[test]
fn files_that_no_minion_gets_are_checked_with_their_templates() {
    assert_marked(
        "
--- salt/top.sls
base:
  '*':
    - a
{% if pillar.get('staging') %}
    - lonley  #! error missing-sls
{% endif %}
--- pillar/a.sls
{% if grains.os == 'Arch' %}
port: {{ 80 | itn }}  #! error unknown-filter
{% endif %}
--- salt/map.jinja
{% set map = salt['grains.filter_by']({'Debian': {'package': 'a'}, 'default': {'package': 'b'}}) %}
--- salt/lonely.sls
{% from 'map.jinja' import map with context %}
{{ map.pakcage }}: pkg.installed  #! error missing-key
/etc/one:
  file.managed: [source: 'salt://one.conf', template: jinja, context: {workers: 2}]
two:
  cmd.script: [source: 'salt://two.sh', template: jinja]
/etc/inline:
  file.managed: [contents: '{{ tpldir }}', template: jinja]
/etc/three:
  file.managed: [source: 'salt://three.txt']
--- salt/one.conf
{% if workers > 8 %}{{ salt['mine.get']('*', 'x') }}{{ wokrers }}{% endif %}  #! error undefined-variable
--- salt/two.sh
{% if %}  #! error jinja-syntax
--- salt/three.txt
{% only copied %}",
    );
}

#[test]
fn what_only_a_forced_combination_breaks_is_no_fault() {
    assert_marked(
        "
--- salt/a.sls
{% if pillar.get('tls') %}{% set port = 443 %}{% endif %}
{% if grains.os == 'Gentoo' %}
unit: service.running
{% endif %}
{% if grains.os == 'Debian' %}
unit: service.dead
{% endif %}
web:
  test.nop:
{% if pillar.get('tls') or pillar.get('proxy') %}
    - require:
{% endif %}
{% if pillar.get('tls') %}
      - test: certificate
    - name: port{{ port }}
certificate: test.nop
{% endif %}
    - order: 1
{% if extra is defined %}{{ extra }}: test.nop{% endif %}
{% if grains.os == 'Plan9' %}{{ raise('not supported') }}{% endif %}
{% if grains.os == 'Haiku' %}
{{ this_system_is_not_supported }}
{% endif %}
{% if false %}{{ switched | off }}{% endif %}
{% set names = 'one' %}
{% if names is mapping %}{{ names.keys() | first }}: test.nop{% endif %}
{% if salt['slsutil.file_exists']('local.sls') %}
include: [local]
{% endif %}
{% macro walk(tree) %}{% if tree %}{{ walk(tree.left) }}{{ walk(tree.right) }}{% endif %}{% endmacro %}
{{ walk(none) }}
--- salt/b.sls
{% set dir = salt['pillar.get']('app:dir') %}
{{ dir }}:
  file.directory:
    - user: {{ pillar.app.owner }}
    - require:
      - test: web",
    );
}

#[test]
fn text_is_judged_where_no_choice_of_arms_mends_it() {
    assert_marked(
        "
--- salt/colon.sls
a:
  file.managed
{% if pillar.get('x') %}
    - name: /a  #! error yaml-syntax
{% endif %}
--- salt/loop.sls
{% for port in [80, 443] %}
open: test.nop  #! error duplicate-key
{% endfor %}
--- salt/one.sls
same: test.nop  #! error conflicting-id
--- salt/two.sls
include: [one]
{% if pillar.get('x') %}
same: test.nop
{% endif %}
first: {test.nop: [require: [second]]}  #! error requisite-cycle
second: {test.nop: [require: [first]]}
--- salt/either.sls
{% if pillar.get('old') %}
include: [one]
{% endif %}
{% if pillar.get('new') %}
same: test.nop
{% endif %}
tool:
{% if pillar.get('old') %}
  group.present:
{% else %}
  user.present:
{% endif %}
{% if not pillar.get('legacy') %}
    - shell: /bin/sh
{% endif %}
--- salt/complaint.sls
job:
  cron.present:
    - hour: 3
{% if pillar.get('every', 'day') == 'day' %}
    - dayweek: '*'
{% else %}
    Invalid frequency!
{% endif %}
    - name: backup
--- salt/sshd.sls
/etc/sshd: file.managed
--- salt/addition.sls
more:
  file.accumulated:
    - filename: /etc/sshd
    - text: x
    - require_in:
      - file: /etc/sshd
--- salt/pasted.sls
{% macro body(options) %}{% for key in options %}{{ key }}: []{% endfor %}{% endmacro %}
pasted:
  {{ body(pillar.get('options', []),
     ) }}",
    );
}

#[test]
fn a_tag_that_ends_a_file_is_no_line_of_a_list() {
    let tree = site("");
    tree.write("salt/b.sls", "include:\n  {%- if pillar.get('a') %}\n  - a\n  {%- endif %}");
    assert_eq!(failing(&tree, &[]), [""; 0]);
}

#[test]
fn macros_that_nothing_calls_and_skipped_sides_are_checked() {
    assert_marked(
        "
--- salt/lib.jinja
{% macro site(name) %}
/etc/sites/{{ name }}:
  file.manged: []  #! error unknown-state-function
{% endmacro %}
{% macro words(name) %}
just: some words
{% endmacro %}
{% macro repo(name) %}
{% if grains.os == 'Fedora' %}
/etc/{{ name }}.repo: {file.managed: [source: 'salt://{{ name }}.repo']}
{% endif %}
{% endmacro %}
--- salt/a.sls
{% from 'lib.jinja' import repo %}
{% set ports = {'secure': 443} %}
{{ repo('only-for-debian') }}
a: {test.nop: [name: p{{ ports.secrue if pillar.get('tls') else 80 }}]}  #! error missing-key",
    );
}

#[test]
fn a_variable_is_undefined_only_if_nothing_hands_it_down() {
    assert_marked(
        "
--- salt/role/db.sls
{% set service = 'db' %}
{% include slspath ~ '/common.sls' %}
--- salt/role/common.sls
{{ service }}: service.running
--- salt/lonely.sls
{{ nowhere }}: test.nop  #! error undefined-variable
again {{ nowhere }}: test.nop
/etc/fixed:
  file.managed:
    - source: salt://fixed.conf
    - template: jinja
    - context:
        nodes:
{% for node in pillar.get('nodes', []) %}
          - {{ node }}
{% endfor %}
/etc/open:
  file.managed:
    - source: salt://open.conf
    - template: jinja
    - context: {{ pillar.get('options', {}) | json }}
--- salt/fixed.conf
{% set dquote = '\"' %}{% for node in nodes %}{{ node }}{% endfor %}
{% if pillar.get('tls') %}
ssl on
key {{ key_path }}  #! error undefined-variable
{% include 'part.conf' %}
{% endif %}
{% if proxy_host is defined %}
proxy on
port {{ proxy_port }}
{% endif %}
--- salt/part.conf
{% if pillar.get('a') %}{% set quote = dquote %}{% else %}{{ 1 | uper }}{% endif %}  #! error unknown-filter
--- salt/open.conf
{{ any_option }}",
    );
}

#[test]
fn a_requisite_is_judged_by_all_that_the_tree_could_declare() {
    let tree = Tree::new(
        "--- salt/top.sls\nbase: {'*': [a, lang]}
--- salt/lang.sls\n{% if salt['cmd.run']('lua -v') != '' %}\nmodule_tcl: test.nop\n{% endif %}
--- salt/a.sls\nmodule_tls: test.nop\nweb:\n  test.nop:\n    - require:\n      - module_tcl
--- salt/b.sls\n{% for tool in pillar.get('tools', []) %}\ninstall_{{ tool }}: cmd.run\n{% endfor %}
install_agent: cmd.run\nc:\n  test.nop:\n    - require:\n      - cmd: install_agnet\n      - cmd: install_other",
    );
    assert_eq!(failing(&tree, &[]), ["salt/b.sls:8 unknown-requisite"]);
    tree.write("salt/site.jinja", "root /srv/media;");
    tree.write("salt/b.sls", "/srv/media/: file.directory\nc:\n  test.nop:\n    - require:\n      - file: /srv/media\n      - file:/srv/media/");
    assert_eq!(
        failing(&tree, &[]),
        ["salt/b.sls:5 unknown-requisite", "salt/b.sls:6 unknown-requisite"]
    );
}

#[test]
fn a_formula_that_the_clone_lacks_may_declare_any_state() {
    let tree = Tree::new(
        "--- salt/top.sls\nbase:\n  '*':\n    - a\n--- salt/a.sls\na: test.nop
--- salt/site.sls\nsite:\n  test.nop:\n    - require:\n      - nginx_install",
    );
    assert_eq!(failing(&tree, &[]), ["salt/site.sls:4 unknown-requisite"]);
    tree.write("salt/top.sls", "base:\n  '*':\n    - a\n    - nginx.pkg\n");
    assert_eq!(failing(&tree, &[]), [""; 0]);
}

#[test]
fn each_key_that_a_minion_lacks_is_reported_once() {
    let tree = site(
        "--- salt/a.sls
a: {test.nop: [name: '{{ pillar.app.port }}']}
b: {test.nop: [name: '{{ pillar.app.host }} {{ pillar.owner }}']}
/c: {file.managed: [source: 'salt://c.conf', template: jinja]}
{% if not pillar.get('licence') %}{{ raise('no licence') }}{% endif %}
d: {test.nop: [name: '{{ pillar.licence }}']}
--- salt/c.conf\n{{ grains.rack }}",
    );
    let wanted = ["salt/a.sls:1 missing-pillar", "salt/a.sls:2 missing-pillar"];
    assert_eq!(failing(&tree, &[]), wanted);
    tree.write(
        "salt/a.sls",
        "/c: {file.managed: [source: 'salt://c.conf', template: jinja, x: {{ pillar.x }}]}",
    );
    assert_eq!(
        failing(&tree, &["web1"]),
        ["salt/a.sls:1 missing-pillar", "salt/c.conf:1 missing-grain"]
    );
    // Salt itself stops at the first.
    assert!(!tree.run(&["highstate", "web1"]).stderr.contains("rack"));
}

#[test]
fn what_rests_on_a_made_up_top_or_a_lone_file_is_a_note() {
    let tree = Tree::new(
        "--- app/repo.sls\n/etc/sources: file.managed
--- app/init.sls\nupdate:\n  cmd.run:\n    - require:\n      - file: /etc/sources
data:\n  file.directory:\n    - name: {{ salt['pillar.get']('app:dir') }}\nb: pkg.instaled",
    );
    assert_eq!(failing(&tree, &[]), ["app/init.sls:8 unknown-state-function"]);
}

#[test]
fn an_arm_that_constants_rule_out_has_other_constants() {
    assert_marked(
        "
--- salt/b.sls
{% set limits = none %}
{% set has_limits = limits is not none %}
{% if has_limits %}
/a: {file.managed: [source: 'salt://{{ limits }}.conf', mode: {{ limits + 1 }}]}
b: pkg.instaled  #! error unknown-state-function
{% endif %}
--- salt/c.sls
{% set version = 3 %}
{% if pillar.x is not defined %}
{{ salt['test.exception']('x is needed') }}
{{ 1 / 0 }}
{% elif grains.os == 'Arch' %}
{% set tag = 'v' + version %}  #! error jinja-error
{% elif grains.os == 'Void' %}
c: {test.nop: [name: '{{ nowhere }}']}  #! error undefined-variable
{% endif %}",
    );
}

#[test]
fn names_are_judged_by_their_scope() {
    assert_marked(
        "
--- salt/a.sls
a: {test.nop: [name: '{{ grains.os_famly }}']}  #! error missing-grain
--- grains.yaml
web1: {os: Debian, os_family: Debian}
--- salt/lib.jinja
{% macro install() %}pkg.installed{% endmacro %}
--- salt/b.sls
{% import 'lib.jinja' as lib %}
{% for user in pillar.get('users', []) %}
{{ user }}:
  file.symlink:  #! error missing-argument
    - name: /home/{{ user }}
{% endfor %}
last {{ user }}: test.nop  #! error undefined-variable
{% if grains.get('osfamily') == 'Arch' or grains.get('rack') %}  #! warning misspelt-key
b: {{ lib.instal() }}  #! error undefined-variable
{% for key in pillar.limits.iterkeys() %}{% endfor %}  #! error missing-key
{% endif %}",
    );
}

#[test]
fn every_arm_of_a_top_file_and_of_pillar_is_checked() {
    assert_marked(
        "
--- salt/top.sls
base:
  '*':
    - a
{% if grains.get('rack') %}
    - gone  #! error missing-sls
  'G@os:Arch AND db*': [a]  #! warning dead-target
  'mail*':
    - later
{% endif %}
--- pillar/a.sls
{% if grains.os == 'Arch' %}
include: [lost]  #! error missing-sls
port: 1
port: 2  #! error duplicate-key
{% endif %}",
    );
}

#[test]
fn a_template_is_checked_if_it_is_mentioned_and_not_copied() {
    let tree = site(
        "--- salt/a.sls
/a: {file.managed: [source: '{{ pillar.get('url') or salt['cmd.run']('echo maybe.j2') }}']}
/b: {file.recurse: [source: 'salt://ansible']}  # with play.j2
--- salt/maybe.j2\n{% if %}\n--- salt/ansible/play.j2\n{{ x | bool }}\n--- salt/old.j2\n{% if %}",
    );
    assert_eq!(failing(&tree, &[]), ["salt/maybe.j2:1 jinja-syntax"]);
    let listing = tree.run(&["check", "--coverage"]).stdout;
    assert!(listing.contains("salt/old.j2: it is an example, or no state renders it"), "{listing}");
}

#[test]
fn a_top_file_alone_is_nothing_checked() {
    let tree =
        Tree::new("--- salt/top.sls\nbase: {'*': [a]}\n--- salt/a.sls\n#!py\ndef run(): return {}");
    assert_eq!(tree.run(&["check"]).status, 2);
}

#[test]
fn a_key_is_wrong_only_if_no_row_and_no_pillar_has_it() {
    let tree = Tree::new(
        "--- top.sls\nbase: {'*': [a]}\n--- pillar.example\napp: {ports: [1]}\n--- a.sls
{% set m = salt['grains.filter_by']({'Debian': {'pkg': 'a', 'parts': 1}, 'RedHat': {'repo': 'b'}}) %}
a: {test.nop: [name: '{{ m.repo }}']}
b: {test.nop: [name: '{{ m.ports }}']}
c: {test.nop: [name: '{{ m.service }}']}",
    );
    assert_eq!(failing(&tree, &[]), ["a.sls:4 missing-key"]);
}

#[test]
fn one_failure_hides_nothing_else() {
    let tree = site(
        "--- salt/top.sls\nbase: {'*': [a, b]}
--- salt/a.sls\na:\n  test.nop:\n    - require:\n      - pkg: elsewhere\n      - test: b
--- salt/b.sls\nb:\n  test.nop:\n    - name: x\n    - x: {{ pillar.absent }}\nc: pkg.instaled
--- salt/spare.sls\nelsewhere: pkg.installed
--- pillar/a.sls\nleft_over: 1",
    );
    let wanted = [
        "salt/a.sls:4 unknown-requisite",
        "salt/b.sls:4 missing-pillar",
        "salt/b.sls:5 unknown-state-function",
    ];
    assert_eq!(failing(&tree, &[]), wanted);
    assert_eq!(failing(&tree, &["web1"]), wanted);
    let notes = tree.run(&["check"]).stdout;
    assert!(notes.contains("no minion gets the SLS file `spare`"), "{notes}");
    assert!(notes.contains("read `left_over` from pillar"), "{notes}");
}

#[test]
fn any_template_can_be_named() {
    let tree =
        site("--- salt/motd.txt\n{% if x %}{{ x | uper }}{% endif %}\n--- other/x.j2\n{% if %}");
    assert_eq!(failing(&tree, &["salt/motd.txt"]), ["salt/motd.txt:1 unknown-filter"]);
    assert_eq!(failing(&tree, &["other/x.j2"]), ["other/x.j2:1 jinja-syntax"]);
}

#[test]
fn a_file_with_only_expressions_is_a_template_if_a_state_says_so() {
    let tree = site(
        "--- salt/b.sls
{% for name in pillar.get('names', []) %}
/{{ name }}: {file.managed: [source: 'salt://conf/{{ name }}', template: jinja]}
{% endfor %}
/motd: {file.managed: [source: 'salt://motd', template: jinja]}
/alert: {file.managed: [source: 'salt://conf/alert']}
--- salt/motd\n{{ 1 | uper }}\n--- salt/conf/alert\n{{ .Labels }}\n--- salt/conf/site\n{{ 1 + }}
--- salt/chart\n{{ .Values }}",
    );
    let wanted = ["salt/conf/site:1 jinja-syntax", "salt/motd:1 unknown-filter"];
    assert_eq!(failing(&tree, &[]), wanted);
    assert_eq!(failing(&tree, &["salt/motd", "salt/chart"]).last().unwrap(), wanted[1]);
    assert_eq!(tree.run(&["check", "salt/chart"]).status, 2);
}

#[test]
fn no_secret_shows_in_what_is_found_on_unreached_lines() {
    let tree = site(
        "--- pillar/a.sls\ndb: {password: tr0ub4dor-horse}
--- salt/b.sls
{% if pillar.get('x') %}
a:
  file.manged: [source: 'salt://{{ pillar.db.password }}', password: c0rrect-battery]
b: {{ pillar.db.password }}: x: y
{% endif %}",
    );
    for format in ["nested", "json"] {
        let text = tree.run(&["check", "--notes", "full", "--out", format]).stdout;
        assert!(text.contains("file.manged"), "{text}");
        assert!(!text.contains("tr0ub4dor") && !text.contains("c0rrect"), "{text}");
    }
}

#[test]
fn files_that_nothing_uses_are_noted() {
    let tree = site(
        "--- salt/a.sls
{% if pillar.get('x') %}
/a: {file.managed: [source: 'salt://app/files/used.conf']}
/b: {file.recurse: [source: 'salt://app/files/tree']}
/c: {file.managed: [source: 'salt://app/files/certs/{{ pillar.x }}.pem']}
{% endif %}
--- salt/app/files/used.conf\n--- salt/app/files/tree/leaf\n--- salt/app/files/certs/one.pem
--- salt/app/files/old.conf\n--- salt/app/old.jinja\n--- salt/app/notes.txt",
    );
    let run = tree.run(&["check"]);
    let wanted = "no state or template uses `app/files/old.conf`, `app/old.jinja`\n";
    assert!(run.stdout.contains(wanted), "{}", run.stdout);
    assert_eq!(run.status, 0);
}

#[test]
fn coverage_is_stated() {
    let tree = site(
        "--- salt/a.sls
{% if grains.os == 'Debian' %}a: test.nop
{% elif grains.os == 'Debian' %}b: test.nop
{% endif %}
c: {{ pillar.absent }}
--- salt/b.sls\n#!py\ndef run(): return {}\n--- salt/c.sls\n{% if %}\n--- README\nwords",
    );
    let all = tree.run(&["check", "--coverage", "--out", "json"]).json();
    assert_eq!(
        all["coverage"],
        json!({
            "unchecked_files": [
                {"file": "salt/b.sls", "line": 1, "reason": "its renderer was not run"},
                {"file": "salt/c.sls", "line": 1, "reason": "its Jinja does not parse"},
            ],
            "unrun_branches": [],
            "untaken_branches": [{"file": "salt/a.sls", "line": 2, "kind": "if"}],
            "refused_minions": [{"minion": "web1", "stage": "highstate"}],
        })
    );
    assert_eq!([&all["summary"]["files"], &all["summary"]["branches"]], [4, 2]);
    let text = tree.run(&["check", "--coverage"]).stdout;
    assert!(text.contains("  salt/b.sls: its renderer was not run\n"), "{text}");
    assert!(text.ends_with("Covered 4 of 6 files and 2 branches; 1 minion does not compile.\n"));

    let nothing = tree.run(&["check", "./README"]);
    assert!(nothing.stderr.contains("nothing was checked"), "{}", nothing.stderr);
    assert_eq!(nothing.status, 2);
}

#[test]
fn the_last_of_many_arms_is_checked() {
    let arm = |number| format!("{{% elif pillar.get('k') == {number} %}}\ns{number}: test.nop\n");
    let arms: String = (0..300).map(arm).collect();
    let tree = site(&format!(
        "--- salt/a.sls\n{{% if pillar.get('a') %}}\n{arms}z: pkg.instaled\n{{% endif %}}"
    ));
    assert_eq!(failing(&tree, &[]), ["salt/a.sls:602 unknown-state-function"]);
}

const UNREACHED_SLIP: &str = "{% if grains.os == 'Gentoo' %}\na: pkg.instaled\n{% endif %}\n";

#[test]
fn the_editor_checks_every_branch_of_an_open_file() {
    let mut client =
        Client::start("--- salt/top.sls\nbase: {'*': [a]}\n--- salt/a.sls\na: test.nop");
    client.open("salt/a.sls");
    client.set("salt/a.sls", UNREACHED_SLIP);
    let found = client.diagnostics("salt/a.sls", &["unknown-state-function"]);
    assert_eq!(found[0]["range"]["start"]["line"], 1);
}

#[test]
fn the_dashboard_checks_every_branch_of_a_saved_file() {
    let tree = site("");
    let cli_options = CliOptions { cwd: tree.path(""), ..CliOptions::default() };
    let mut session = Session::open(cli_options, Mask::Secrets, Some("web1")).unwrap();
    tree.write("salt/a.sls", UNREACHED_SLIP);
    let saves = Saves { touched: vec![tree.path("salt/a.sls")], ..Saves::default() };
    let dashboard = session.prepare(&Request::Saved(saves)).unwrap().unwrap();
    assert!(session.show(dashboard).problems.is_empty());
    let explored = session.explored().unwrap();
    assert_eq!(*explored.problems[0].message, *"there is no state function `pkg.instaled`");
}

#[test]
fn a_complaint_and_arguments_from_a_macro_are_left_alone() {
    assert_marked(
        "
--- salt/a.sls
{% if grains.os %}
a: test.nop
{% else %}
this system is not supported
{% endif %}
--- salt/b.sls
{% macro arguments(all) %}
{% for key, value in all.items() %}
    - {{ key }}: {{ value }}
{% endfor %}
{% endmacro %}
{% for package in pillar.get('packages', []) %}
package-{{ loop.index }}:
  pkg.installed:
  {{ arguments(package) }}
{% endfor %}",
    );
}

#[test]
fn a_file_that_no_minion_gets_may_be_for_the_masters_own() {
    assert_marked(
        "
--- salt/a.sls
a: {test.nop: [name: {{ salt['saltutil.runner']('manage.up') }}]}  #! warning misplaced-call
--- salt/b.sls
b: {test.nop: [name: {{ salt['saltutil.runner']('manage.up') }}]}",
    );
}
