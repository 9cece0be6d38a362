//! The rules about arguments, calls, guards, slots and triggers. What can run harmlessly is in a
//! case that real Salt has applied; the rest is here, marked as in [`crate::rules`].

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::Value as Json;

use crate::rules::{assert_marked, site};

fn case() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/cases/arguments-as-salt-judges-them")
}

/// The case's files, each after its line `--- path`.
fn files_of_case() -> String {
    let mut files = String::new();
    for folder in ["salt", "salt/dir", "pillar"] {
        for entry in fs::read_dir(case().join(folder)).unwrap().map(Result::unwrap) {
            if let Ok(text) = fs::read_to_string(entry.path()) {
                files += &format!("--- {folder}/{}\n{text}", entry.file_name().display());
            }
        }
    }
    files
}

#[test]
fn each_wrong_state_is_found_and_its_twin_is_not() {
    assert_marked(&files_of_case());
}

#[test]
fn salt_fails_just_the_states_that_are_called_errors() {
    let (files, mut recordings) = (files_of_case(), 0);
    for entry in fs::read_dir(case()).unwrap().map(Result::unwrap) {
        if !entry.file_name().to_string_lossy().starts_with("applied-") {
            continue;
        }
        let applied: Json = serde_json::from_slice(&fs::read(entry.path()).unwrap()).unwrap();
        let states = applied["web1"]["first"]["states"].as_object().unwrap();
        for (label, _) in states.iter().filter(|(label, _)| !label.starts_with("listener_")) {
            let id = label.split(':').next().unwrap();
            let is_of_it =
                |label: &str| label.trim_start_matches("listener_").split(':').next() == Some(id);
            let has_failed =
                states.iter().any(|(label, result)| is_of_it(label) && result == "failed");
            let line = files.lines().find(|line| is_of_it(&line.replace('\'', ""))).unwrap();
            assert_eq!(has_failed, line.contains("#! error"), "{:?}: {line}", entry.file_name());
        }
        recordings += 1;
    }
    assert!(recordings > 0);
}

#[test]
fn states_that_would_change_the_machine() {
    assert_marked(
        r"
--- salt/a.deb
--- salt/a.sls
p1: {pkg.installed: [pkgs: vim]}  #! error bad-argument
p2: {pkg.installed: [pkgs: [vim, git, vim: '9']]}  #! error bad-argument
p3: {pkg.installed: [pkgs: [[vim, git]]]}  #! error bad-argument
p4: {pkg.installed: [pkgs: [less, nano: '7']]}
p5: {pkg.installed: [sources: ['salt://a.deb']]}  #! error bad-argument
p6: {pkg.installed: [sources: [a: 'salt://a.deb'], pkgs: [b]]}  #! error conflicting-arguments
p7: {pkg.installed: [pkgs: [c], version: '1']}  #! warning ineffective-argument
p8: {pkg.installed: [name: [d, e]]}  #! warning ineffective-argument
p9: {pip.installed: [name: flask=3.0]}  #! error bad-argument
p10: {pip.installed: [pkgs: ['django==5.0', 'six>=1', 'git+https://example.org/a#egg=2a']]}
p11: {pkgrepo.managed: [name: 'deb https://example.org a b', keyid: AB]}  #! error missing-argument
s1: {service.running: [enabled: true]}  #! error bad-argument
s2: {service.running: [enable: 'True']}  #! warning ineffective-argument
u1: {user.present: [groups: sudo]}  #! error bad-argument
u2: {user.present: [fullname: 'Byron, Ada']}  #! error bad-argument
u4: {user.present: [shell: /bin/sh, password: open sesame]}  #! warning ineffective-argument
u5: {user.present: [shell: /bin/sh, password: open sesame, hash_password: true]}
u6: {user.present: [shell: /bin/sh, password: '!']}
u3: {group.present: [members: [], addusers: [ada]]}  #! error conflicting-arguments
c1: {cron.present: [hour: 24]}  #! error bad-argument
c2: {cron.present: [hour: '*/2', minute: random, dayweek: 'mon-fri', daymonth: '1,15-31']}
c3: {cron.present: [special: reboot]}  #! error bad-argument
c4: {cron.present: [name: date +%F]}  #! warning ineffective-argument
c5: {cron.present: [name: date +\%F, special: '@daily']}
g1: {git.latest: [target: app]}  #! error relative-path
g2: {git.latest: [target: /srv/a, force_rest: true]}  #! error unknown-argument
g3: {git.latest: [target: /srv/b, bare: true, rev: HEAD, force_reset: remote-changes]}
h1: {host.present: [ip: 10.0.0.256]}  #! error bad-argument
h2: {host.present: [ip: [10.0.0.1, '::1']]}
/d1: {file.managed: [source: 'https://example.org/x', skip_verify: true]}
/d2: {file.managed: [source: 'https://example.org/x', source_hash: 'https://example.org/x.sum']}
/d3: {archive.extracted: [source: 'https://example.org/x.ZIP?v=1', use_etag: true]}",
    );
}

#[test]
fn what_only_the_minion_knows_is_not_judged() {
    assert_marked(
        "
--- salt/t.j2
{{ app.port }}
--- salt/a.sls
{% set unknown = salt['cmd.run']('x') %}
a: {cmd.run: [env: {{ unknown }}, cwd: {{ unknown }}/a, unless: {{ unknown }}, retry: {{ unknown }}]}
/b: {file.managed: [source: 'https://example.org/x', skip_verify: {{ unknown }}]}
/c: {file.managed: [source: 'salt://t.j2', template: jinja, context: '__slot__:salt:pillar.get(a)']}
/d: {file.managed: [source: 'salt://t.j2', template: jinja, context: {app: '__slot__:salt:pillar.get(a)'}]}
e: {module.run: [name: {{ unknown }}]}
f: {module.run: [from_an.extension: [1]]}
g: {module.run: [{test.ping: null, test.true: null}]}",
    );
}

#[test]
fn calls_follow_the_release_and_the_trees_own_modules() {
    let states = "
--- salt/_modules/site.py
def deploy(version): ...
--- salt/a.sls
a: {module.run: [site.deploy: [1]]}
b: {module.run: [site.deplyo: [1]]}  #! error unknown-function
c: {test.nop: [value: {{ salt['service.status']() }}]}  #! error bad-call
d: {module.run: [test.random_hash: [5]]}";
    assert_marked(states);
    let settings = "--- .saltscope.yaml\ngrains: grains.yaml\nsalt_version: 3006";
    assert_marked(&format!("{states}  #! error bad-call\n{settings}"));
}

#[test]
fn an_argument_that_loses_nothing_is_not_reported_as_lost() {
    assert_marked(
        "
--- salt/a.sls
deb http://example.org/apt stable main:
  pkgrepo.managed:
    - refresh_db: false
/srv/a:
  archive.extracted:
    - source: /a.tgz
    - tar_options: ''  #! note swallowed-argument
/srv/b:
  archive.extracted:
    - source: /b.tgz
    - tar_options: --strip-components=1  #! warning swallowed-argument
sum:
  module.run:
    - name: hashutil.digest_file
    - kwarg:  #! warning misindented-context
      infile: /srv/c",
    );
}

#[test]
fn what_salt_has_removed_names_its_successor() {
    let tree = site(
        "
--- salt/top.sls
base: {'*': [a, b]}
--- salt/b.sls
{{ salt['grains.get_or_set_hash']('a') }}
--- salt/a.sls
a: {user.present: [gid_from_name: true]}
/b: {archive.extracted: [source: /b.tgz, tar_options: z]}
c: {git.config: []}
d: {dockerng.running: []}
e: {test.nop: [value: {{ salt['mine.get']('*', 'a', expr_form='glob') }}]}",
    );
    let report = tree.run(&["check", "--out", "json"]).json();
    let helps = report["problems"].as_array().unwrap().iter().map(|problem| &problem["help"]);
    let mut successors: Vec<_> =
        helps.filter_map(|help| help.as_str()?.strip_prefix("Salt has removed it: ")).collect();
    successors.sort_unstable();
    assert_eq!(
        successors,
        [
            "keep the secret in pillar or sdb",
            "use `docker_container.running`",
            "write `config_set`",
            "write `options`",
            "write `tgt_type`",
            "write `usergroup`"
        ]
    );
}

#[test]
fn windows_takes_no_mode() {
    let states = "--- salt/a.sls\n'C:/a': {file.managed: [mode: 644]}";
    assert_marked(states);
    let grains = "--- grains.yaml\nweb1: {os: Windows, kernel: Windows}";
    assert_marked(&format!("{states}  #! error bad-mode\n{grains}"));
}

#[test]
fn a_condition_of_jinja_is_no_guard() {
    assert_marked(
        "
--- salt/a.sls
a: {test.nop: [onlyif: {{ grains.os == 'Debian' }}]}  #! warning bad-guard
b: {test.nop: [unless: {{ salt['file.file_exists']('/x') }}]}  #! warning bad-guard
c: {test.nop: [unless: {{ pillar.get('test', False) }}]}
d: {test.nop: [onlyif: '{{ (grains.os == 'Debian') | lower }}']}",
    );
}

#[test]
fn triggers_of_services() {
    assert_marked(
        "
--- salt/a.sls
/conf: {file.managed: [contents: x]}
a: {service.running: [watch: [/conf]]}
b: {service.enabled: [watch: [/conf]]}  #! error dead-trigger
c: {service.running: [onchanges: [/conf]]}  #! warning dead-trigger
d: {service.running: []}
/e: {file.managed: [contents: x, watch: [service: d]]}  #! warning dead-trigger
/f: {file.managed: [contents: x, watch: [/conf]]}",
    );
}

#[test]
fn a_state_may_wait_for_what_other_minions_get() {
    assert_marked(
        "
--- salt/other.sls
/conf:
  file.managed:
    - watch_in:
      - cmd: reload-{{ grains.os }}
    - require_in:
      - cmd: lonely
include: [a]
--- salt/a.sls
reload-Debian: {cmd.wait: []}
lonely: {cmd.wait: []}  #! warning dead-trigger",
    );
}

#[test]
fn calls_on_the_wrong_host() {
    let files = "
--- pillar/a.sls
peers: {{ salt['mine.get']('*', 'a') }}  #! warning misplaced-call
address: {{ salt['network.ip_addrs']() }}  #! warning misplaced-call
found: {{ salt['saltutil.runner']('mine.get', tgt='*', fun='a') }}
--- salt/unused.jinja
{{ salt['mine.get']('*', 'a') }}
--- salt/orch/deploy.sls
{% set peers = salt['mine.get']('*', 'a') %}  #! warning misplaced-call
deploy: {salt.state: [tgt: web1, sls: [a]]}
--- salt/a.sls
a: {test.nop: [value: {{ salt['mine.get']('*', 'a') }}]}
b: {test.nop: [value: {{ salt['saltutil.runner']('manage.up') }}]}  #! warning misplaced-call
";
    assert_marked(files);
    let masterless =
        "--- .saltscope.yaml\ngrains: grains.yaml\nminion_options: {file_client: local}";
    assert_marked(&format!("{}{masterless}", files.replace("#!", "#")));
}

#[test]
fn salt_ssh_sends_what_any_state_names() {
    let files = "
--- roster
web1: {host: web1.example.org}
--- salt/lib/map.jinja
--- salt/t.j2
{% import 'lib/map.jinja' as map %}  #! warning unpacked-import
--- salt/a.sls
/a: {file.managed: [source: 'salt://t.j2', template: jinja]}
";
    assert_marked(files);
    let quiet = files.replace("#!", "#");
    assert_marked(&format!("{quiet}b: {{test.nop: [files: ['salt://lib']]}}"));
    assert_marked(&quiet.replace("web1:", "db1:"));
}
