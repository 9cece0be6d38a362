//! `check --against git:REV`.

use std::fs;

use crate::rules::site;
use crate::support::{Tree, place};

const OLD: &str = "old:\n  file.manged: []\n";

fn committed(files: &str) -> Tree {
    let tree = site(files);
    tree.git(".", &["init -q", "add -A", "commit -qm before"]);
    tree
}

fn with_old_mistake() -> Tree {
    committed(&format!("--- salt/a.sls\ninclude: [b]\n--- salt/b.sls\n{OLD}"))
}

/// The places of the new errors and warnings.
#[track_caller]
fn new_in(tree: &Tree) -> Vec<String> {
    let run = tree.run(&["check", "--against", "git:HEAD", "--notes", "none", "--out", "json"]);
    let places: Vec<_> = run.json()["problems"].as_array().unwrap().iter().map(place).collect();
    assert_eq!(run.status, i32::from(!places.is_empty()));
    places
}

#[test]
fn an_old_finding_stays_old_when_its_line_moves_or_changes() {
    let tree = with_old_mistake();
    for text in [
        "new: test.nop\n\nold:\n    file.manged: []  # to do\n",
        "old:\n  file.manged: [user: ada]\n",
        "renamed:\n  file.manged: []\n",
    ] {
        tree.write("salt/b.sls", text);
        assert_eq!(new_in(&tree), [""; 0], "{text}");
    }
    let run = tree.run(&["check", "--against", "git:HEAD"]);
    assert!(run.stdout.ends_with("Left out: 1 finding that git:HEAD has too.\n"), "{}", run.stdout);
}

#[test]
fn an_old_finding_stays_old_when_its_file_moves() {
    let source = "/x:\n  file.managed:\n    - source: salt://{{ slspath }}/gone\n";
    let tree =
        committed(&format!("--- salt/a.sls\ninclude: [b]\n--- salt/b/init.sls\n{OLD}{source}"));
    fs::rename(tree.path("salt/b"), tree.path("salt/c")).unwrap();
    tree.write("salt/a.sls", "include: [c]\n");
    assert_eq!(new_in(&tree), [""; 0]);
    assert_eq!(tree.run(&["check", "--against", "git:HEAD", "salt/c"]).status, 0);
    assert_eq!(tree.run(&["check"]).status, 1);
}

#[test]
fn a_second_copy_of_an_old_mistake_is_new() {
    let tree = with_old_mistake();
    tree.write("salt/b.sls", &format!("new:\n  file.manged: []\n{OLD}"));
    assert_eq!(new_in(&tree), ["salt/b.sls:2"]);
    tree.write("salt/b.sls", "old: test.nop\nnew:\n  file.manged: []\n");
    assert_eq!(new_in(&tree), ["salt/b.sls:3"]);
}

#[test]
fn a_finding_that_gets_worse_or_spreads_is_new() {
    let guarded = "/x:\n  file.managed:\n    - source: salt://gone\n    - onlyif: 'true'\n";
    let tree = committed(&format!("--- salt/a.sls\n{guarded}"));
    tree.write("salt/a.sls", &guarded.replace("onlyif", "contents_newline"));
    assert_eq!(new_in(&tree), ["salt/a.sls:3"]);

    let fleet = "web1: {os: Debian}\nweb2: {os: Debian}\n";
    let tree = committed(&format!(
        "--- grains.yaml\n{fleet}--- pillar/top.sls\nbase: {{web2: [a]}}\n--- pillar/a.sls\nx: 1\n\
         --- salt/a.sls\na{{{{ pillar.x }}}}: test.nop"
    ));
    tree.write("grains.yaml", &format!("{fleet}web3: {{os: Debian}}\n"));
    assert_eq!(new_in(&tree), [""; 0]);
    tree.write("pillar/a.sls", "{}\n");
    let run = tree.run(&["check", "--against", "git:HEAD", "--out", "json"]);
    assert_eq!(run.json()["problems"][0]["minions"], serde_json::json!(["web2"]));
}

#[test]
fn with_fix_only_new_findings_are_fixed() {
    let tree = with_old_mistake();
    tree.write("salt/b.sls", &format!("new:\n  pkg.instaled: []\n{OLD}"));
    assert_eq!(tree.run(&["check", "--against", "git:HEAD", "--fix"]).status, 0);
    let text = fs::read_to_string(tree.path("salt/b.sls")).unwrap();
    assert_eq!(text, format!("new:\n  pkg.installed: []\n{OLD}"));
}

#[test]
fn all_is_new_in_the_commit_that_adds_the_tree() {
    let tree = site(&format!("--- salt/a.sls\n{OLD}"));
    for commands in [["init -q"], ["commit -q --allow-empty -m empty"]] {
        tree.git(".", &commands);
        assert_eq!(new_in(&tree), ["salt/a.sls:2"]);
    }
}

#[test]
fn what_is_no_revision_is_refused() {
    let tree = with_old_mistake();
    for (against, reason) in [("git:nope", "is not a revision"), ("main", "git:REV")] {
        let run = tree.run(&["check", "--against", against]);
        assert!(run.status == 2 && run.stderr.contains(reason), "{}", run.stderr);
    }
}

#[test]
fn a_renamed_key_is_an_error_though_private_pillar_is_absent() {
    let tree = Tree::new(
        "--- .gitignore\npillar/private.sls\n--- pillar/top.sls\nbase: {'*': [mail, private]}\n\
         --- pillar/mail.sls\nmail: {relay_host: mx}\n--- salt/top.sls\nbase: {web1: [a]}\n\
         --- salt/a.sls\na: {test.nop: [name: {{ pillar.mail.relay_host }}, b: {{ pillar.mail.login }}]}",
    );
    tree.git(".", &["init -q", "add -A", "commit -qm before"]);
    assert_eq!(new_in(&tree), [""; 0]);
    tree.write("pillar/mail.sls", "mail: {relay_hosts: mx}\n");
    assert_eq!(new_in(&tree), ["salt/a.sls:1"]);
}

#[test]
fn a_removed_key_that_private_pillar_may_set_is_a_new_note() {
    let tree = Tree::new(
        "--- .gitignore\npillar/private.sls\n--- pillar/top.sls\nbase: {'*': [mail, private]}\n\
         --- pillar/mail.sls\nmail: {relay: mx, port: 25}\n--- salt/top.sls\nbase: {web1: [a]}\n\
         --- salt/a.sls\na: {test.nop: [name: {{ pillar.mail.login }}]}\n\
         b: {test.nop: [name: {{ pillar.mail.relay }}]}",
    );
    tree.git(".", &["init -q", "add -A", "commit -qm before"]);
    let check = || tree.run(&["check", "--against", "git:HEAD"]);
    assert!(!check().stdout.contains("not-in-clone"), "{}", check().stdout);
    tree.write("pillar/mail.sls", "mail: {port: 25}\n");
    let run = check();
    assert_eq!(run.status, 0, "{}", run.stdout);
    let lost = "salt/a.sls:2: there is no pillar key `mail:relay`";
    assert!(run.stdout.contains(lost) && !run.stdout.contains("login"), "{}", run.stdout);
}

#[test]
fn minions_that_stop_compiling_are_named_though_the_reason_is_only_a_note() {
    let tree = Tree::new("--- salt/top.sls\nbase: {web1: [a]}\n--- salt/a.sls\na: test.nop");
    tree.git(".", &["init -q", "add -A", "commit -qm before"]);
    tree.write("salt/a.sls", "a{{ pillar.region }}: test.nop\n");
    let check = |words: &[&str]| tree.run(&[&["check", "--against", "git:HEAD"], words].concat());
    let run = check(&["--notes", "none"]);
    assert_eq!(run.status, 0, "{}", run.stdout);
    let line = "No longer compiling: 1 minion that did at git:HEAD, namely web1.\n";
    assert!(run.stdout.ends_with(line), "{}", run.stdout);
    assert_eq!(check(&["--out", "json"]).json()["summary"]["newly_refused_minions"], 1);
    tree.git(".", &["commit -qam after"]);
    assert!(!check(&[]).stdout.contains("No longer"));
}

#[test]
fn a_key_that_a_minion_loses_is_an_error_though_others_may_have_it_elsewhere() {
    let tree = Tree::new(
        "--- .gitignore\npillar/private.sls\n--- pillar/net.sls\nnet: {domain: lan}\n\
         --- pillar/top.sls\nbase: {'*': [net, private], web1: [web], db1: [db]}\n\
         --- pillar/web.sls\nnet: {rack_id: a}\n--- pillar/db.sls\nnet: {rack_id: b}\n\
         --- salt/top.sls\nbase: {'*': [a]}\n--- salt/a.sls\n{{ pillar.net.rack_id }}: test.nop",
    );
    tree.git(".", &["init -q", "add -A", "commit -qm before"]);
    tree.write("pillar/web.sls", "net: {rackid: a}\n");
    let run = tree.run(&["check", "--against", "git:HEAD"]);
    assert_eq!(run.status, 1, "{}", run.stdout);
    let error = "error[missing-pillar]: there is no pillar key `net:rack_id`";
    assert_eq!(run.stdout.matches("missing-pillar").count(), 1, "{}", run.stdout);
    assert!(run.stdout.contains(error) && run.stdout.contains("on: web1\n"), "{}", run.stdout);
}

#[test]
fn a_key_without_its_colon_is_an_error_though_it_is_alone_in_its_branch() {
    let arms = |first: &str, second: &str| {
        format!(
            "a: 1\n{{% if grains.num_cpus > 64 %}}\n{first}\n{{% else %}}\n{second}\n{{% endif %}}\nb: 2\n"
        )
    };
    let tree = Tree::new(
        "--- pillar/top.sls\nbase: {'*': [a]}\n--- salt/top.sls\nbase: {web1: [a]}\n--- salt/a.sls\na: test.nop",
    );
    tree.write("pillar/a.sls", &arms("size: large", "size: small"));
    tree.git(".", &["init -q", "add -A", "commit -qm before"]);
    for (first, second, found) in [
        ("size large", "size: small", &["pillar/a.sls:3"][..]),
        ("size: large", "size small", &["pillar/a.sls:5"]),
        ("too many processors", "size: small", &[]),
    ] {
        tree.write("pillar/a.sls", &arms(first, second));
        assert_eq!(new_in(&tree), found, "{first} {second}");
    }
}

#[test]
fn a_further_use_of_a_missing_name_is_new() {
    let state = |path: &str| format!("{path}:\n  file.managed:\n    - contents_pillar: rent\n");
    let tree =
        committed(&format!("--- .saltscope.yaml\nelsewhere: []\n--- salt/a.sls\n{}", state("/a")));
    tree.write("salt/a.sls", &["/a", "/b", "/c"].map(state).concat());
    assert_eq!(new_in(&tree), ["salt/a.sls:6"]);
}
