//! What a clone lacks is one note and an unknown, and what is misspelt stays an error.

use serde_json::json;

use crate::support::{Tree, place};

const SITE: &str = "--- salt/top.sls\nbase: {'*': [web]}\n--- salt/web.sls\nkettle: test.nop\n\
    --- pillar/top.sls\nbase: {'*': [web]}\n--- pillar/web.sls\ncolour: teal\n";
const ABOUT_ABSENCE: [&str; 3] = ["not-in-clone", "missing-root", "missing-remote"];

fn clone_with(files: &str) -> Tree {
    let tree = Tree::new(&format!("{SITE}{}", files.trim_start()));
    tree.git("", &["init -q"]);
    tree
}

/// Each error and warning, and each note about something absent, with how many follow from it.
fn findings(tree: &Tree, options: &[&str]) -> Vec<String> {
    let report = tree.run(&[&["check", "--out", "json"], options].concat()).json();
    let mut lines = vec![];
    for found in report["problems"].as_array().unwrap() {
        let text = |key: &str| found[key].as_str().unwrap();
        let follows = found["follows"].as_array().map_or(0, Vec::len);
        if text("severity") != "note" {
            lines.push(format!("{} {} +{follows}", text("code"), place(found)));
        } else if ABOUT_ABSENCE.contains(&text("code")) {
            lines.push(format!("{} +{follows}", text("message")));
        }
    }
    lines
}

fn state_ids(tree: &Tree) -> Vec<String> {
    let run = tree.run(&["highstate", "web1", "--out", "json"]);
    assert!(!run.stderr.contains("refuse") && !run.stderr.contains("error"), "{}", run.stderr);
    run.json()["web1"].as_object().unwrap().keys().cloned().collect()
}

const USES_A_FORMULA: &str = "
--- salt/web.sls
{% from 'ntp/map.jinja' import ntp, restart %}
include: [ntp.server]
kettle:
  file.managed:
    - name: {{ ntp.file }}
    - source: salt://ntp/files/ntp.conf
    - require:
      - service: ntpd
{{ restart('kettle') }}
";

#[test]
fn a_namespace_that_is_kept_elsewhere_is_one_note_and_the_rest_renders() {
    let tree = clone_with(USES_A_FORMULA);
    assert_eq!(findings(&tree, &[]), ["the clone lacks the states of `ntp` +3"]);
    assert_eq!(state_ids(&tree), ["kettle", "_unknown"]);
}

#[test]
fn a_site_that_is_whole_or_described_has_errors_instead() {
    let tree = clone_with(&format!("{USES_A_FORMULA}--- master\nfile_roots: {{base: [salt]}}"));
    let refused = ["missing-template salt/web.sls:1 +0"];
    assert!(findings(&tree, &["-c", "."]).contains(&refused[0].into()));
    assert!(tree.run(&["highstate", "web1", "-c", "."]).stderr.contains("Salt would refuse"));
    tree.write("grains.yaml", "web1: {os: Debian}");
    for setting in ["elsewhere: []", "grains: grains.yaml"] {
        tree.write(".saltscope.yaml", setting);
        assert!(findings(&tree, &[]).contains(&refused[0].into()), "{setting}");
    }
    tree.write(".saltscope.yaml", "grains: grains.yaml\nelsewhere: [nt*]");
    assert_eq!(findings(&tree, &[]), ["the clone lacks the states of `ntp` +3"]);
}

#[test]
fn a_slip_is_an_error_whatever_else_is_absent() {
    let tree = clone_with(
        "
--- master
file_roots: {base: [salt, vendor]}
--- .gitignore
*.conf
--- salt/shop/init.sls
--- salt/shop/map.jinja
--- salt/shop/till.conf
--- salt/web.sls
include:
  - shpo
/a: {file.managed: [source: 'salt://shop/tlil.conf']}
--- salt/other.sls
{% import 'shop/mpa.jinja' as map %}",
    );
    let found = findings(&tree, &[]);
    let errors = [
        "missing-template salt/other.sls:1 +0",
        "missing-sls salt/web.sls:2 +0",
        "missing-source salt/web.sls:3 +0",
    ];
    assert_eq!(found[..3], errors);
}

#[test]
fn a_name_is_wrong_if_its_namespace_is_here_or_it_lies_beside_the_file() {
    let tree = clone_with(
        "
--- salt/top.sls
base: {'*': [shop, roles.all]}
--- salt/shop/init.sls
include:
  - shop.basement
  - counter
--- salt/shop/counter.sls
--- salt/roles/all.sls
include: [ntp]
--- salt/roles/ntp.sls
include:
  - ntp",
    );
    let expected = [
        "missing-sls salt/shop/init.sls:2 +0",
        "missing-sls salt/shop/init.sls:3 +0",
        "the clone lacks the states of `ntp` +2",
    ];
    assert_eq!(findings(&tree, &[]), expected);
}

#[test]
fn a_namespace_that_was_just_deleted_is_an_error() {
    let tree = clone_with("--- salt/web.sls\ninclude: [ntp]\n--- salt/ntp/init.sls\n");
    tree.git("", &["add -A", "commit -qm first", "rm -qr salt/ntp"]);
    assert_eq!(findings(&tree, &[]), ["missing-sls salt/web.sls:1 +0"]);
}

#[test]
fn a_top_file_that_lacks_many_names_gets_them_from_elsewhere() {
    let top = |names| format!("--- salt/apt/own.sls\n--- salt/top.sls\nbase:\n  '*': [{names}]");
    let few = findings(&clone_with(&top("web, apt.update")), &[]);
    assert_eq!(few, ["missing-sls salt/top.sls:2 +0"]);
    let many = findings(&clone_with(&top("apt.update, apt.keys, apt.pins, apt.onw")), &[]);
    assert_eq!(many, ["missing-sls salt/top.sls:2 +0", "the clone lacks the states of `apt` +3"]);
}

#[test]
fn without_any_pillar_what_stumbles_over_a_default_is_absent() {
    let tree = clone_with("--- salt/web.sls\n{{ salt['pillar.get']('zones').keys() }}");
    std::fs::remove_dir_all(tree.path("pillar")).unwrap();
    assert_eq!(findings(&tree, &[]), ["the clone has no pillar +1"]);
}

#[test]
fn a_template_in_a_folder_that_only_the_master_has_is_unknown() {
    let tree = clone_with("--- salt/web.sls\n{% import '/srv/pillar/local/site.jinja' as site %}");
    assert_eq!(findings(&tree, &[]), ["the clone lacks some folders of the master +1"]);
}

#[test]
fn one_missing_template_is_one_finding() {
    let import = "{% import 'web/lib.jinja' as lib %}";
    let tree = clone_with(&format!("--- salt/web.sls\n{import}\n--- salt/zoo.sls\n{import}"));
    assert_eq!(findings(&tree, &[]), ["missing-template salt/web.sls:1 +1"]);
}

#[test]
fn an_empty_submodule_stands_for_what_it_would_hold() {
    let submodule = |path| format!("--- .gitmodules\n[submodule \"s\"]\n\tpath = {path}\n");
    let uses = "--- salt/web.sls\ninclude: [shared.users, shared.keys]\n";
    let inside = clone_with(&format!("{uses}{}", submodule("salt/shared")));
    assert_eq!(findings(&inside, &[]), ["the submodule `salt/shared` is not checked out +2"]);
    let roots = "--- master\nfile_roots: {base: [salt, vendor]}\n";
    let as_root = clone_with(&format!("{uses}{roots}{}", submodule("vendor")));
    assert_eq!(findings(&as_root, &[]), ["the submodule `vendor` is not checked out +2"]);
    as_root.write("salt/shared/user.sls", "");
    assert_eq!(findings(&as_root, &[])[0], "missing-sls salt/web.sls:1 +0");
}

#[test]
fn a_remote_that_is_a_formula_excuses_no_name_of_the_trees_own() {
    let tree = clone_with(
        "
--- master
file_roots: {base: [salt]}
fileserver_backend: [roots, gitfs]
gitfs_remotes: ['https://example.invalid/ntp-formula.git']
--- salt/ntp/local.sls
--- salt/web.sls
include:
  - ntp.server
  - web.basement",
    );
    let found = findings(&tree, &[]);
    assert_eq!((found.len(), found[0].as_str()), (2, "missing-sls salt/web.sls:3 +0"));
    assert!(found[1].starts_with("there is no copy") && found[1].ends_with("+1"), "{found:?}");
}

#[test]
fn locked_files_are_unknown_and_so_are_the_keys_that_they_may_set() {
    let tree = clone_with(
        "
--- pillar/top.sls
base: {'*': [web, vault]}
--- salt/web.sls
{% import_yaml 'keys.yaml' as keys %}
kettle: {test.nop: [name: {{ pillar.vault.code }}, key: {{ keys.first }}]}",
    );
    for file in ["pillar/vault.sls", "salt/keys.yaml"] {
        std::fs::write(tree.path(file), b"\0GITCRYPT\0\xff\xfe").unwrap();
    }
    assert_eq!(findings(&tree, &[]), ["some files are locked by git-crypt +3"]);
    let run = tree.run(&["lowstate", "web1", "--out", "json"]);
    assert_eq!(run.json()["web1"][0]["name"], json!("<unknown: the pillar key vault.code>"));
    assert!(run.stderr.contains("git-crypt unlock"), "{}", run.stderr);
}

#[test]
fn beside_absent_pillar_a_blank_is_in_doubt_and_a_misspelt_key_is_not() {
    let tree = clone_with(
        "
--- pillar/top.sls
base: {'*': [web, private]}
--- pillar/web.sls
colour: teal
folder:
package: ''
--- salt/top.sls
base: {'*': [web, paint, tool]}
--- salt/tool.sls
{{ pillar.package }}:
  pkg.installed
--- salt/web.sls
a: {file.directory: [name: '{{ pillar.folder }}']}
--- salt/paint.sls
b: {test.nop: [name: {{ pillar.coluor }}]}",
    );
    let expected =
        ["missing-pillar salt/paint.sls:1 +0", "the clone lacks the pillar of `private` +1"];
    assert_eq!(findings(&tree, &[]), expected);
}

#[test]
fn a_link_out_of_the_clone_is_absent() {
    let tree = clone_with("--- salt/web.sls\ninclude: [web.keys]\n--- salt/web/other.sls");
    std::os::unix::fs::symlink("../../../private/keys.sls", tree.path("salt/web/keys.sls"))
        .unwrap();
    assert_eq!(findings(&tree, &[]), ["the link `keys.sls` leads out of the checkout +1"]);
    assert_eq!(
        findings(&tree, &["--trust"]),
        ["`salt/web/keys.sls` links to what the clone lacks +1"]
    );
}

#[test]
fn ignored_and_generated_files_are_absent() {
    let tree = clone_with(
        "
--- .gitignore
/salt/web/**/*.ini
!public.ini
--- build.sh
date > salt/web/stamp.txt
--- salt/web/.gitignore
private/
--- salt/web/local.conf.example
--- salt/web.sls
/a: {file.managed: [source: 'salt://web/tls/site.ini']}
/b: {file.managed: [source: 'salt://web/tls/public.ini']}
/c: {file.recurse: [source: 'salt://web/private']}
/d: {file.managed: [source: 'salt://web/local.conf']}
/e: {file.managed: [source: 'salt://web/stamp.txt']}
/f: {file.managed: [source: 'salt://web/cache/ring']}
/srv/salt/web/cache: file.directory
/g: {file.managed: [source: 'salt://web/logo.png']}
/h: {file.managed: [source: 'salt://web/shop-1.0.tar.gz']}
--- themes/dark/web/logo.png",
    );
    tree.git("", &["add -A"]);
    let expected = [
        "missing-source salt/web.sls:2 +0",
        "git ignores these files, so no clone has them +1",
        "git ignores these files, so no clone has them +1",
        "`salt/web/local.conf` is not in the clone +1",
        "`salt/web/stamp.txt` is not in the clone +1",
        "`salt/web/cache` is made on the master +1",
        "`themes/dark` has files that the roots lack +1",
        "the clone lacks some keys or downloads +1",
    ];
    assert_eq!(findings(&tree, &[]), expected);
}

#[test]
fn a_pillar_key_is_absent_only_if_nothing_like_it_is_here() {
    let reads = |key: &str| {
        let state = format!("--- salt/web.sls\na: {{test.nop: [name: {{{{ pillar.{key} }}}}]}}");
        findings(&clone_with(&format!("--- pillar/web.sls\nshop: {{tea: 3}}\n{state}")), &[])
    };
    assert_eq!(reads("vault"), ["no pillar file in the clone sets these keys +1"]);
    assert_eq!(reads("shpo"), ["missing-pillar salt/web.sls:1 +0"]);
    assert_eq!(reads("shop.coffee"), ["missing-pillar salt/web.sls:1 +0"]);
}

#[test]
fn a_state_module_is_absent_if_several_files_use_it() {
    let tree = clone_with("--- salt/web.sls\na:\n  qube.present: []");
    assert_eq!(findings(&tree, &[]), ["unknown-state-module salt/web.sls:2 +0"]);
    tree.write("salt/more.sls", "b:\n  qube.present: []");
    assert_eq!(findings(&tree, &[]), ["no root has the state module `qube` +2"]);
}

#[test]
fn an_environment_is_absent_while_no_file_lists_the_roots() {
    let tree =
        clone_with("--- pillar/top.sls\nbase: {'*': [web]}\n--- salt/web.sls\ninclude: [lab: web]");
    assert_eq!(findings(&tree, &[]), ["the clone does not say where each environment lies +1"]);
    tree.write("master", "file_roots: {base: [salt]}");
    assert_eq!(findings(&tree, &[]), ["missing-sls salt/web.sls:1 +0"]);
}

#[test]
fn what_only_an_assumed_release_lacks_is_a_note() {
    let tree = clone_with("--- salt/web.sls\ned: {alternatives.set: [path: /bin/ed]}");
    assert_eq!(findings(&tree, &[]), [""; 0]);
    let told = findings(&tree, &["--salt-version", "3008"]);
    assert_eq!(told, ["needs-extension salt/web.sls:1 +0"]);
}

#[test]
fn the_masters_paths_lead_into_the_checkout() {
    let tree = clone_with(
        "
--- .gitignore
*.key
--- .saltscope.yaml
paths: {/opt/data: data}
--- data/motd
Welcome
--- data/lib.jinja
{% set tea = 3 %}
--- pillar/web.sls
{% from '/opt/data/lib.jinja' import tea %}
tea: {{ tea }}
motd: {{ salt['file.read']('/opt/data/motd') | trim }}
deep: {{ salt['file.read']('/srv/site/data/motd') | trim }}
found: {{ salt['file.find']('/srv/pillar', name='w*.sls', type='f') }}
in_pillar: {{ [salt['pillar.file_exists']('web.sls'), salt['pillar.file_exists']('db.sls')] }}
listed: {{ salt['file.readdir']('/srv/pillar') }}
there:
{% for name in ['top.sls', 'other.sls', 'site.key'] %}
  - {{ salt['file.file_exists']('/srv/pillar/' ~ name) }}
{% endfor %}
  - {{ salt['file.directory_exists']('/opt/data') }}",
    );
    let pillar = &tree.run(&["pillar", "web1", "--out", "json"]).json()["web1"];
    assert_eq!((&pillar["tea"], &pillar["motd"]), (&json!(3), &json!("Welcome")));
    assert_eq!(pillar["deep"], json!("Welcome"));
    assert_eq!(pillar["found"], json!(["/srv/pillar/web.sls"]));
    assert_eq!(pillar["in_pillar"], json!([true, false]));
    assert_eq!(pillar["listed"], json!([".", "..", "top.sls", "web.sls"]));
    let unknown = "<unknown: file.file_exists('/srv/pillar/site.key')>";
    assert_eq!(pillar["there"], json!([true, false, unknown, true]));
}

#[test]
fn with_trust_runners_run_and_open_the_masters_paths() {
    let tree = clone_with(
        "
--- pillar/hosts/oak.txt
web
--- salt/_runners/hosts.py
import os

def names():
    return [name[:-4] for name in os.listdir('/srv/pillar/hosts')]

def roles(times, prefix=''):
    names = __salt__['hosts.names']()
    return {name: prefix + open(f'/srv/pillar/hosts/{name}.txt').read().strip() * times for name in names}
--- pillar/web.sls
roles: {{ salt['saltutil.runner']('hosts.roles', arg=['2'], prefix='is-') | tojson }}",
    );
    let roles = |options: &[&str]| {
        let run = tree.run(&[&["pillar", "web1", "--out", "json"], options].concat());
        (run.json()["web1"]["roles"].clone(), run.stderr)
    };
    let (trusted, said) = roles(&["--trust"]);
    assert_eq!(trusted, json!({"oak": "is-webweb"}), "{said}");
    let (untrusted, said) = roles(&[]);
    assert!(untrusted.to_string().contains("<unknown: saltutil.runner("), "{untrusted}");
    assert!(said.contains("saltscope trust"), "{said}");
}

#[test]
fn an_argument_that_absent_pillar_leaves_empty_is_not_missing() {
    let tree = Tree::new(
        "--- salt/top.sls\nbase: {'*': [web]}\n--- salt/web.sls
{% set given = salt['pillar.get']('shop:given', '') %}
/srv/a:
  file.managed:
    - source: https://example.org/a
    - source_hash: {{ given }}
/srv/b:
  file.append:
    - source: {{ given }}
/srv/c:
  file.managed:
    - source: https://example.org/c
    - user: {{ given }}",
    );
    let mut found = findings(&tree, &[]);
    found.retain(|line| line.starts_with("missing-argument"));
    assert_eq!(found, ["missing-argument salt/web.sls:10 +0"]);
}

#[test]
fn a_harmless_habit_is_one_note_and_a_harmful_case_stays_a_warning() {
    let state = |path: &str, key: &str| {
        format!("{path}:\n  file.managed:\n    - contents: x\n    - context:\n      {key}: 1\n")
    };
    let states = [("/a", "size"), ("/b", "size"), ("/c", "size"), ("/d", "user")];
    let states: String = states.iter().map(|(path, key)| state(path, key)).collect();
    let tree = clone_with(&format!("--- salt/web.sls\n{states}"));
    assert_eq!(findings(&tree, &[]), ["misindented-context salt/web.sls:19 +0"]);
}

#[test]
fn a_watch_that_only_orders_is_one_finding_for_a_state_and_one_note_for_a_habit() {
    let step = |id: &str| format!("{id}: {{cmd.run: [watch: [test: kettle, test: cup]]}}\n");
    let with = |ids: &[&str]| {
        let steps: String = ids.iter().map(|id| step(id)).collect();
        let states = format!("--- salt/web.sls\nkettle: test.nop\ncup: test.nop\n{steps}");
        findings(&clone_with(&states), &[])
    };
    assert_eq!(with(&["boil"]), ["dead-trigger salt/web.sls:3 +0"]);
    assert_eq!(with(&["boil", "pour", "stir"]), [""; 0]);
}

#[test]
fn sources_that_lack_all_over_the_tree_were_left_out() {
    let state = |name: &str| {
        format!(
            "--- salt/{name}/init.sls\n/{name}:\n  file.managed:\n    - source: salt://{name}/list\n"
        )
    };
    let tree = clone_with(&[state("mail"), state("dns")].concat());
    let few = ["missing-source salt/dns/init.sls:3 +0", "missing-source salt/mail/init.sls:3 +0"];
    assert_eq!(findings(&tree, &[]), few);

    let all = ["mail", "dns", "vpn", "shop", "till"].map(state).concat();
    let tree = clone_with(&format!("{all}--- salt/shop/lsit\n--- salt/till/list\n"));
    tree.git("", &["add -A", "commit -qm first", "rm -q salt/till/list"]);
    let expected = [
        "missing-source salt/shop/init.sls:3 +0",
        "missing-source salt/till/init.sls:3 +0",
        "the clone lacks the sources of several states +3",
    ];
    assert_eq!(findings(&tree, &[]), expected);
}

#[test]
fn one_missing_pillar_key_is_one_finding() {
    let reader = |id: &str| {
        format!("--- salt/{id}.sls\n{id}: {{test.nop: [name: {{{{ pillar.shop.rent }}}}]}}\n")
    };
    let tree = clone_with(&format!(
        "--- pillar/web.sls\nshop: {{tea: 3}}\n--- salt/top.sls\nbase: {{'*': [a, b, c]}}\n{}",
        ["a", "b", "c"].map(reader).concat()
    ));
    assert_eq!(findings(&tree, &[]), ["missing-pillar salt/a.sls:1 +2"]);
}
