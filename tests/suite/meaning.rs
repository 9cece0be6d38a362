//! The rules about what Salt lets pass: states that undo each other, things that are used before
//! they are made, and text that is not what was meant. The marks are those of `rules.rs`.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use serde_json::Value as Json;

use crate::recorded::opening;
use crate::rules::{assert_marked, site};
use crate::support::run_in;

/// The IDs in `cases/meaning` are `NAME-1`, `NAME-2` and so on for the states of one mistake.
fn mistake_of(id: &str) -> String {
    id.split('-').next().unwrap().into()
}

#[test]
fn what_is_reported_is_what_real_salt_does_not_settle() {
    let case = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/cases/meaning");
    let applied: Json =
        serde_json::from_slice(&fs::read(case.join("applied-3008.json")).unwrap()).unwrap();
    let ask = |question: &[&str]| run_in(&case, &[question, &opening(&case)].concat()).json();
    for (minion, count) in [("wrong", 15), ("right", 0)] {
        let second = applied[minion]["second"]["states"].as_object().unwrap().iter();
        let unsettled: BTreeSet<_> = second
            .filter(|(_, result)| *result != "unchanged")
            .map(|(id, _)| mistake_of(id))
            .collect();
        let answer = ask(&["check", minion]);
        let mut reported = BTreeSet::new();
        for problem in answer["problems"].as_array().unwrap() {
            let place = problem["notes"].get(0).unwrap_or(problem);
            let file = place["file"].as_str().unwrap();
            if ["salt/settling.sls", "salt/order.sls"].contains(&file) {
                let text = fs::read_to_string(case.join(file)).unwrap();
                let above = text.lines().take(place["line"].as_u64().unwrap() as usize);
                reported
                    .insert(mistake_of(above.filter(|it| !it.starts_with(' ')).last().unwrap()));
            }
        }
        assert_eq!((reported.len(), &reported), (count, &unsettled));
    }
}

#[test]
fn what_is_reported_is_text_that_real_salt_gets_wrong() {
    let case = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/cases/meaning");
    let applied: Json =
        serde_json::from_slice(&fs::read(case.join("applied-3008.json")).unwrap()).unwrap();
    let check = |minion| run_in(&case, &[&["check", minion], &opening(&case)[..]].concat()).stdout;
    let text = |minion: &str, file| {
        applied[minion]["first"]["files"][format!("/scratch/{file}")]["text"].as_str().unwrap()
    };
    let (wrong, right) = (check("wrong"), check("right"));
    for (rule, file, slip) in [
        ("unparsable-file", "app.json", ",]"),
        ("python-repr", "site.conf", "['shop'"),
        ("mismatched-comparison", "slips", "False"),
        ("misspelt-key", "slips", "no greeting\ndown"),
        ("tag-in-string", "strings", "{{"),
        ("stray-escape", "strings", "\u{1}"),
    ] {
        assert!(wrong.contains(rule) && text("wrong", file).contains(slip), "{rule}");
        assert!(!right.contains(rule) && !text("right", file).contains(slip), "{rule}");
    }
}

#[test]
fn present_and_absent() {
    assert_marked(
        "
--- salt/a.sls
a: {service.running: [name: web, enable: true]}
b: {service.disabled: [name: web]}  #! warning undone-state
c: {user.absent: [name: bob]}  #! warning undone-state
d: {file.directory: [name: /srv/bob, user: bob]}
e: {host.present: [name: db, ip: 10.0.0.1]}
f: {host.absent: [name: db, ip: 10.0.0.1]}  #! warning undone-state
g: {host.absent: [name: db, ip: 10.0.0.2]}
h: {ssh_auth.present: [name: AAAA, user: ann]}
i: {ssh_auth.absent: [name: AAAA, user: eve]}
j: {file.comment: [name: /etc/x, regex: ^debug]}  #! warning undone-state
k: {file.uncomment: [name: /etc/x, regex: ^debug]}
l: {pip.installed: [name: six]}
m: {pkg.removed: [name: six]}",
    );
}

#[test]
fn steps_of_one_job_and_guards_that_differ_are_left_alone() {
    assert_marked(
        "
--- salt/a.sls
fetch: {file.managed: [name: /tmp/setup, contents: x]}
run: {cmd.run: [name: sh /tmp/setup]}
tidy: {file.absent: [name: /tmp/setup]}
stop: {service.dead: [name: db]}
start: {service.running: [name: db, require: [stop]]}
yea: {file.managed: [name: /etc/mode, contents: a, onlyif: test -f /a]}
nay: {file.managed: [name: /etc/mode, contents: b, unless: test -f /a]}
{% if grains.os == 'Arch' %}
p: {pkg.installed: [name: vim]}
{% endif %}
{% if grains.os == 'Alpine' %}
q: {pkg.removed: [name: vim]}
{% endif %}
{% if salt['cmd.run']('x') %}{% else %}
r: {pkg.installed: [name: nano]}
{% endif %}
{% if not salt['cmd.run']('x') %}{% else %}
s: {pkg.removed: [name: nano]}
{% endif %}",
    );
}

#[test]
fn two_states_about_one_thing() {
    assert_marked(
        "
--- salt/a.sls
a: {cron.present: [name: backup, hour: 1]}
b: {cron.present: [name: backup, hour: 13]}  #! warning conflicting-states
c: {cron.present: [name: backup, hour: 2, user: mail]}
d: {sysctl.present: [name: vm.swappiness, value: 10]}
e: {sysctl.present: [name: vm.swappiness, value: '10']}
f: {sysctl.present: [name: vm.swappiness, value: 60]}  #! warning conflicting-states
g: {user.present: [name: ann, groups: [adm]]}
h: {group.present: [name: docker, addusers: [ann]]}  #! warning conflicting-states
i: {user.present: [name: bob, groups: [adm], remove_groups: false]}
j: {group.present: [name: audit, addusers: [bob]]}
k: {pkg.installed: [name: nginx, version: '1.2']}
l: {pkg.latest: [name: nginx]}  #! warning conflicting-states
m: {pkg.installed: [name: nginx]}
n1: {file.directory: [name: /srv/a, mode: 755]}
o: {file.directory: [name: /srv/a/, mode: '0755', user: root]}
p: {ini.options_present: [name: /etc/a.ini, sections: {main: {a: 1}}]}
q: {ini.options_present: [name: /etc/a.ini, sections: {main: {b: 2}}]}
r: {ini.options_present: [name: /etc/a.ini, sections: {main: {a: 2}}]}  #! warning conflicting-states",
    );
}

#[test]
fn states_that_edit_a_file_by_the_way() {
    assert_marked(
        "
--- salt/a.sls
/etc/hosts: {file.managed: [contents: 10.0.0.1 db]}
db: {host.present: [ip: 10.0.0.1]}
mail: {host.present: [ip: 10.0.0.2]}  #! warning edited-managed-file
/etc/apt/sources.list.d: {file.directory: [clean: true, exclude_pat: kept*]}
a: {pkgrepo.managed: [file: /etc/apt/sources.list.d/a.list]}  #! warning cleaned-file
b: {pkgrepo.managed: [file: /etc/apt/sources.list.d/kept.list]}",
    );
}

#[test]
fn what_a_later_state_makes() {
    assert_marked(
        "
--- salt/a.sls
a: {cmd.run: [name: id, runas: deploy]}  #! warning used-before-made
b: {service.running: [name: redis]}  #! warning used-before-made
c: {service.running: [name: shop]}  #! warning used-before-made
d: {pkg.installed: [name: postgresql]}
e: {file.directory: [name: /srv/db, user: postgres, group: adm]}
f: {file.managed: [name: /etc/cron.d/a, contents: x]}
deploy: user.present
postgres: user.present
adm: group.present
redis: pkg.installed
/etc/cron.d: file.directory
/etc/systemd/system/shop.service: {file.managed: [contents: x]}
g: {file.directory: [name: {{ salt['user.info']('deploy').home }}]}  #! warning read-before-set",
    );
}

#[test]
fn a_grain_that_marks_a_job_as_done_is_left_alone() {
    assert_marked(
        "
--- salt/a.sls
{% if not salt['grains.get']('is_set_up') %}
setup: cmd.run
is_set_up: {grains.present: [value: true]}
{% endif %}
roles: {grains.list_present: [value: web]}
a: {test.nop: [name: {{ grains.roles[0] }}]}
b: {module.run: [grains.setval: [key: rack, val: r1]]}
/etc/rack: {file.managed: [contents_grains: rack]}",
    );
}

#[test]
fn comparisons_across_types() {
    assert_marked(
        "
--- pillar/a.sls
port: 80
release: '12'
is_on: true
by_family: {4: a}
--- salt/a.sls
{% if pillar.port in ['80', '443'] %}{% endif %}  #! warning mismatched-comparison
{% if pillar.release >= '9' %}{% endif %}  #! warning mismatched-comparison
{% if grains.os == ['Debian', 'Ubuntu'] %}{% endif %}  #! warning mismatched-comparison
{% if grains.roles == 'web' %}{% endif %}  #! warning mismatched-comparison
{% do pillar.by_family.get('4') %}  #! warning mismatched-comparison
{% if pillar.is_on == 'true' or pillar.is_on == true %}{% endif %}
{% if pillar.port == '' or pillar.port == 'auto' or pillar.release >= '11' %}{% endif %}",
    );
}

#[test]
fn strings_that_are_meant_as_they_are() {
    assert_marked(
        r#"
--- salt/a.sls
{% set format = '{{ .Name }} {{ instance }}' %}
{% set colour = '\033[0m\n' ~ 'C:\\temp' ~ '\d+' %}
{% set folder = 'C:\temp' %}  #! warning stray-escape
{% do salt['pillar.get']('sites:{{ folder }}') %}  #! warning tag-in-string
a: {test.nop: [name: "{{ '{{ folder }}' }}"]}
b: {file.directory: [name: "C:\\new"]}
c: {test.nop: [name: "C:\new"]}  #! warning stray-escape"#,
    );
}

#[test]
fn keys_that_are_only_alike_are_left_alone() {
    assert_marked(
        "
--- pillar/a.sls
app: {users: [a], port1: 1, host: h, max-size: 1}
sites:
  a: {check_host: x}
  b: {checkhost: y}  #! warning misspelt-key
--- salt/a.sls
{% do [pillar.app.users, pillar.app.get('user'), pillar.app.get('port2'), pillar.app.get('post')] %}
{% do salt['pillar.get']('app:max_size', 5) %}  #! warning misspelt-key
{% do pillar.sites.b.get('check_host') %}",
    );
}

#[test]
fn text_in_the_wrong_notation() {
    assert_marked(
        r#"
--- pillar/a.sls
names: [a, b]
ports: {a: 1}
groups:
  -wheel  #! warning lossy-scalar
options:
  -Xmx1g
--- salt/a.sls
a: {pkg.installed: [pkgs: {{ pillar.names }}]}
b: {cmd.run: [name: "ping {{ pillar.names }}"]}  #! warning python-repr
c: {test.nop: [name: "{{ pillar.ports.keys() }}"]}  #! warning python-repr
/etc/a.py: {file.managed: [source: 'salt://list', template: jinja]}
/etc/a.toml: {file.managed: [source: 'salt://toml', template: jinja]}
/etc/a.yml: {file.managed: [source: 'salt://yaml', template: jinja]}
/etc/a.json: {file.managed: [contents: '{"a": 1,}']}  #! warning unparsable-file
/etc/key: {file.managed: [contents: {{ salt['random.get_str'](9) }}]}  #! warning never-settles
/etc/seed: {file.managed: [contents: {{ salt['random.get_str'](8) }}, replace: false]}
--- salt/list
NAMES = {{ pillar.names }}
--- salt/toml
debug = {{ true }}  #! warning unparsable-file
--- salt/yaml
title: {{ 'a: b' }}  #! warning unparsable-file"#,
    );
}

#[test]
fn a_failure_names_the_system_that_a_map_lacks() {
    let tree = site(
        "--- salt/a.sls\n{% set map = salt['grains.filter_by']({'Suse': {'a': 1}}, grain='os') %}\n\
         a: {test.nop: [name: {{ map.a }}]}",
    );
    let run = tree.run(&["check"]);
    assert!(run.stdout.contains("`filter_by` has no row for `Debian`"), "{}", run.stdout);
}

#[test]
fn slips_that_the_text_proves_in_a_file_that_no_minion_gets() {
    assert_marked(
        "
--- salt/lonely.sls
web:
  pkg.installed:
    - pkgs:
      - python3-pip
/srv/media/:
  file.directory: []
serve:
  cmd.run:
    - name: serve /srv/media
    - require:
      - pkg:web  #! error unknown-requisite
      - file: /srv/media  #! error unknown-requisite
      - {{ opts.cachedir }}/.config/app/app.ini  #! error unknown-requisite",
    );
}

#[test]
fn the_first_account_of_a_system_is_there_from_the_start() {
    assert_marked(
        "
--- salt/a.sls
/home/ada/notes: {file.managed: [user: ada, group: ada, contents: x]}
/srv/till: {file.directory: [user: till]}  #! warning used-before-made
ada: {group.present: [gid: 1000], user.present: [uid: 1000, home: /home/ada]}
till: {user.present: [uid: 1001]}",
    );
}

#[test]
fn what_is_meant_from_before_the_run_is_left_alone() {
    assert_marked(
        "
--- salt/a.sls
shop: pkg.installed
{% if salt['pkg.version']('shop') not in ('', '2.0') %}
old: {pkg.removed: [name: shop-plugins]}
{% endif %}
/srv/list.yaml:
  file.serialize:
    - dataset:
        {% set old = salt['file.read']('/srv/list.yaml') | load_yaml %}
        {{ old }}
b: {test.nop: [name: {{ salt['pkg.version']('shop') }}]}  #! warning read-before-set",
    );
}
