//! What each `.sls` file is taken for, and what is checked of it.

use saltscope::salt::SlsKind::{self, *};
use saltscope::site::CliOptions;
use saltscope::workspace::{Mask, Workspace};

use crate::support::{Tree, place};

const TREE: &str = "\
--- pillar/top.sls
base: {'*': [shop]}
--- pillar/shop.sls
{% import_yaml 'prices.sls' as prices %}
shop: {{ prices }}
--- pillar/prices.sls
tea: 3
--- salt/top.sls
base:
  '*':
    - shop
--- salt/shop/init.sls
{% from 'shop/macros.sls' import shelf %}
{% set floor = 2 %}
include:
  - .files
{% include 'shop/part.sls' %}
/srv/copy.sls:
  file.managed:
    - source: salt://{{ slspath }}/copied.sls
/srv/skeleton:
  file.recurse:
    - source: salt://skeleton
--- salt/shop/files/init.sls
till: test.nop
--- salt/shop/files/top.sls
base:
  '*': [gone]
--- salt/shop/macros.sls
{% macro shelf(name) %}
{{ name }}:
  test.nop: []
{% endmacro %}
--- salt/shop/part.sls
floor-{{ floor }}:
  test.nop: []
--- salt/shop/copied.sls
far: {{ away }}
--- salt/skeleton/a.sls
far: {{ away }}
--- salt/shop/pillar.example.sls
shop: {tea: <price>
--- salt/shop/example_org.sls
site:
  pkg:
    - installed
--- salt/shop/settings.sls
sysctl:
  vm.swappiness: 10
--- salt/shop/slip.sls
tea:
  pkg.instaled
--- salt/open.sls
doors:
  salt.state:
    - tgt: {{ pillar.doors }}
    - sls: shop
--- salt/ring.sls
bell:
  local.cmd.run:
    - tgt: {{ data['id'] }}
--- salt/steps/all.sls
{% set who = 'web*' %}
{% include slspath ~ '/shared.sls' %}
--- salt/steps/shared.sls
wake:
  salt.function:
    - name: test.ping
    - tgt: {{ who }}
--- salt/shop/spare_macros.sls
{% macro bin(name) %}
{{ name }}: test.nop
{% endmacro %}
--- salt/shop/sites.sls
sites:
  example.org:
    root: /srv/www
--- salt/shop/begun.sls
kettle:
  pk
--- salt/spare_top.sls
base:
  'salt':
    - salt.master
--- salt/.ci/job.sls
on: push
--- salt/apps/editor.sls
editor:
  '2.0':
    full_name: Editor
    installer: salt://editor.msi
";

#[test]
fn each_file_has_a_kind() {
    let tree = Tree::new(TREE);
    let options = CliOptions { cwd: tree.path(""), ..CliOptions::default() };
    let workspace = Workspace::open(options, Mask::Secrets).unwrap();
    let mut kinds: Vec<(&str, SlsKind)> = (workspace.engine.sls_files().into_iter())
        .map(|(file, kind)| (workspace.path(file).to_str().unwrap(), kind))
        .collect();
    kinds.sort();
    let expected = [
        ("pillar/prices.sls", Fragment),
        ("pillar/shop.sls", Pillar),
        ("pillar/top.sls", Top),
        ("salt/.ci/job.sls", Payload),
        ("salt/apps/editor.sls", WindowsPackage),
        ("salt/open.sls", Orchestration),
        ("salt/ring.sls", Reaction),
        ("salt/shop/begun.sls", State),
        ("salt/shop/copied.sls", Payload),
        ("salt/shop/example_org.sls", State),
        ("salt/shop/files/init.sls", State),
        ("salt/shop/files/top.sls", Payload),
        ("salt/shop/init.sls", State),
        ("salt/shop/macros.sls", Fragment),
        ("salt/shop/part.sls", Fragment),
        ("salt/shop/pillar.example.sls", Example),
        ("salt/shop/settings.sls", Pillar),
        ("salt/shop/sites.sls", Pillar),
        ("salt/shop/slip.sls", State),
        ("salt/shop/spare_macros.sls", Fragment),
        ("salt/skeleton/a.sls", Payload),
        ("salt/spare_top.sls", Top),
        ("salt/steps/all.sls", Orchestration),
        ("salt/steps/shared.sls", Fragment),
        ("salt/top.sls", Top),
    ];
    assert_eq!(kinds, expected);
}

#[test]
fn a_file_is_judged_as_its_kind() {
    let tree = Tree::new(TREE);
    tree.write("salt/shop/begun.sls", "");
    tree.write("salt/ring.sls", "bell:\n  local.cmd.run:\n    - tgt: {{ data['id' }}\n");
    let report = tree.run(&["check", ".", "--out", "json"]).json();
    let failing = report["problems"].as_array().unwrap().iter();
    let failing: Vec<_> = failing.filter(|found| found["severity"] != "note").map(place).collect();
    assert_eq!(failing, ["salt/ring.sls:3", "salt/shop/slip.sls:2"]);
}

#[test]
fn the_names_of_a_pillar_within_the_states_are_not_sought_among_the_states() {
    for folder in ["manual/example-pillar", "lab/data"] {
        let tree = Tree::new(&format!(
            "--- master\nfile_roots: {{base: [salt]}}\n--- salt/top.sls\nbase: {{'*': [a]}}\n\
             --- salt/a.sls\na: test.nop\n\
             --- salt/{folder}/top.sls\nbase:\n  '*':\n    - hosts\n\
             --- salt/{folder}/hosts/init.sls\ninclude:\n  - hosts.oak\n\
             --- salt/{folder}/hosts/oak.sls\nsize: 1"
        ));
        let run = tree.run(&["check", "-c", "."]);
        assert_eq!(run.status, 0, "{}", run.stdout);
    }
}
