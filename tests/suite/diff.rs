//! `diff` against a git revision: what it reports, and which minions it compiles twice.

use std::fs;

use serde_json::{Value as Json, json};

use crate::support::{Run, Tree};

mod causes;
mod coverage;
mod filters;
mod fires;
mod output;
mod plan;
mod ranges;
mod revisions;
mod several_sites;
mod sources;
mod states;

const SITE: &str = "\
--- .saltscope.yaml
grains: grains.yaml
--- grains.yaml
web1: {role: web, cpus: 2}
web2: {role: web, cpus: 4}
db1: {role: db, cpus: 8}
--- pillar/top.sls
base:
  '*': [common]
  'web*': [web]
--- pillar/common.sls
ntp: pool.example.org
nginx:
  workers: 1
--- pillar/web.sls
nginx:
  user: www
  workers: 4
--- salt/top.sls
base:
  '*':
    - base
  'web*':
    - nginx
--- salt/base.sls
first: test.nop
second: test.nop
third: test.nop
--- salt/nginx/init.sls
/etc/nginx.conf:
  file.managed:
    - source: salt://nginx/nginx.conf
    - template: jinja
nginx:
  service.running:
    - enable: true
--- salt/nginx/nginx.conf
# {{ grains.id }}
workers {{ pillar.nginx.workers }};
gzip on;
";

pub fn commit(tree: &Tree, folder: &str) {
    tree.git(folder, &["init -q", "add -A", "commit -qm change"]);
}

/// The site with more files, or other ones, not yet in git.
pub fn site(files: &str) -> Tree {
    Tree::new(&format!("{SITE}{files}"))
}

pub fn committed(files: &str) -> Tree {
    let tree = site(files);
    commit(&tree, ".");
    tree
}

pub fn edit(tree: &Tree, path: &str, old: &str, new: &str) {
    let text = fs::read_to_string(tree.path(path)).unwrap();
    assert!(text.contains(old), "{text}");
    tree.write(path, &text.replacen(old, new, 1));
}

pub fn diff(tree: &Tree, words: &[&str]) -> Run {
    tree.run(&[&["diff", "--out", "json"], words].concat())
}

fn items(list: &Json) -> &[Json] {
    list.as_array().unwrap()
}

fn minions(entry: &Json) -> String {
    items(&entry["minions"]).iter().map(|name| name.as_str().unwrap()).collect::<Vec<_>>().join(",")
}

fn words(entry: &Json, keys: [&str; 3]) -> String {
    let [a, b, file] =
        [keys[0], keys[1], "file"].map(|key| entry[key].as_str().unwrap_or_default());
    format!(
        "{a} {b}{} @ {file}:{}",
        entry[keys[2]].as_str().map(|word| format!(" {word}")).unwrap_or_default(),
        entry["line"]
    )
}

/// Each change as `MINIONS KIND PATH @ FILE:LINE`.
pub fn changes(run: &Run) -> Vec<String> {
    let of_group = |group: &Json| -> Vec<_> {
        items(&group["changes"])
            .iter()
            .map(|change| format!("{} {}", minions(group), words(change, ["kind", "path", ""])))
            .collect()
    };
    items(&run.json()["groups"]).iter().flat_map(of_group).collect()
}

/// Each failure as `MINIONS SIDE STAGE CODE @ FILE:LINE`.
pub fn failures(run: &Run) -> Vec<String> {
    let describe = |failure: &Json| {
        format!("{} {}", minions(failure), words(failure, ["side", "stage", "code"]))
    };
    items(&run.json()["failed"]).iter().map(describe).collect()
}

#[test]
fn a_clean_checkout_has_no_change_and_compiles_nothing_twice() {
    let tree = committed("");
    let run = diff(&tree, &[]);
    let all = run.json();
    assert_eq!((run.status, &all["groups"], &all["failed"]), (0, &json!([]), &json!([])));
    assert_eq!((&all["unchanged"], &all["compiled_twice"]), (&json!(3), &json!(0)));
    assert!(tree.run(&["diff"]).stdout.ends_with("No change on 3 minions\n"));
}

#[test]
fn a_pillar_edit_is_grouped_and_followed_into_files() {
    let tree = committed("");
    edit(&tree, "pillar/web.sls", "4", "8");
    let index = fs::read(tree.path(".git/index")).unwrap();
    let run = diff(&tree, &[]);
    assert_eq!(
        changes(&run),
        [
            "web1,web2 changed nginx:workers @ pillar/web.sls:3",
            "web1,web2 changed /etc/nginx.conf @ pillar/web.sls:3"
        ]
    );
    let all = run.json();
    let [key, file] = [0, 1].map(|index| &all["groups"][0]["changes"][index]);
    assert_eq!(
        (&key["stage"], &key["before"], &key["after"]),
        (&json!("pillar"), &json!(4), &json!(8))
    );
    // The line above names each minion, so it is no context for both.
    assert_eq!(file["diff"], "-workers 4;\n+workers 8;\n");
    assert_eq!(
        diff(&tree, &["web1"]).json()["groups"][0]["changes"][1]["diff"],
        " # web1\n-workers 4;\n+workers 8;\n gzip on;\n"
    );
    assert_eq!((run.status, &all["unchanged"], &all["compiled_twice"]), (1, &json!(1), &json!(2)));
    assert_eq!(fs::read(tree.path(".git/index")).unwrap(), index);
    let text = tree.run(&["diff"]).stdout;
    assert!(
        text.contains(
            "2 minions: web1, web2\n  ~ pillar nginx:workers  4 → 8  from pillar/web.sls:3\n"
        ),
        "{text}"
    );
}

#[test]
fn a_large_mapping_that_minions_share_differs_for_each_of_them() {
    let hosts: String =
        (0..100).map(|number| format!("  h{number}: {{rack: {number}}}\n")).collect();
    let tree = committed(&format!("--- pillar/common.sls\nnginx: {{workers: 1}}\nhosts:\n{hosts}"));
    edit(&tree, "pillar/common.sls", "h7: {rack: 7}\n  h8: {rack: 8}", "h7: {rack: 70}\n  new: 1");
    let groups = &diff(&tree, &[]).json()["groups"];
    let paths: Vec<_> = items(&groups[0]["changes"])
        .iter()
        .map(|change| change["path"].as_str().unwrap())
        .collect();
    assert_eq!((items(groups).len(), items(&groups[0]["minions"]).len()), (1, 3));
    assert_eq!(paths, ["hosts:h7:rack", "hosts:new", "hosts:h8"]);
}

#[test]
fn types_count_and_comments_and_key_order_do_not() {
    let tree = committed("");
    tree.write("pillar/web.sls", "# Tuned.\nnginx:\n  workers: 4\n  user: www\n");
    edit(&tree, "salt/base.sls", "first", "# A comment.\nfirst");
    assert_eq!(diff(&tree, &[]).status, 0);
    edit(&tree, "pillar/web.sls", "4", "4.0");
    assert_eq!(changes(&diff(&tree, &[]))[0], "web1,web2 changed nginx:workers @ pillar/web.sls:3");
}

#[test]
fn a_failing_minion_is_never_unchanged() {
    let tree = committed("");
    edit(&tree, "salt/nginx/init.sls", "true", "{{ pillar.absent }}");
    let run = diff(&tree, &[]);
    assert_eq!((run.status, &run.json()["unchanged"], changes(&run)), (1, &json!(1), vec![]));
    let on = |side| [format!("web1,web2 {side} highstate missing-pillar @ salt/nginx/init.sls:7")];
    assert_eq!(failures(&run), on("after"));
    commit(&tree, ".");
    assert_eq!((diff(&tree, &[]).status, failures(&diff(&tree, &[]))), (0, on("both").into()));
    edit(&tree, "salt/nginx/init.sls", "absent", "ntp");
    assert_eq!(failures(&diff(&tree, &[])), on("before"));
    commit(&tree, ".");
    edit(&tree, "salt/nginx/nginx.conf", "nginx.workers", "nginx.absent");
    let run = diff(&tree, &[]);
    assert_eq!(
        (failures(&run), changes(&run)),
        (vec!["web1,web2 after files missing-pillar @ salt/nginx/nginx.conf:2".into()], vec![])
    );
}

#[test]
fn a_minion_that_rests_on_a_guess_says_so() {
    let tree = committed(
        "--- salt/nginx/init.sls\n{% if salt['file.file_exists']('/a') %}\na: test.nop\n{% else %}\nb: test.nop\n{% endif %}",
    );
    edit(&tree, "salt/nginx/init.sls", "a: ", "c: ");
    let run = diff(&tree, &[]);
    let guess = json!({"minions": ["web1", "web2"], "unknown": "file.file_exists('/a')", "file": "salt/nginx/init.sls", "line": 1});
    assert_eq!((run.status, &run.json()["guesses"]), (1, &json!([guess])));
    assert!(tree.run(&["diff"]).stdout.contains("2 minions rest on a guess"));
    edit(&tree, "salt/nginx/init.sls", "b: ", "d: ");
    assert_eq!(diff(&tree, &[]).json()["groups"][0]["changes"][0]["guess"], true);
}

#[test]
fn a_job_that_cannot_be_done_has_status_2() {
    let refused = |tree: &Tree, words: &[&str], reason: &str| {
        let run = tree.run(&[&["diff"], words].concat());
        assert!(
            run.status == 2 && run.stdout.is_empty() && run.stderr.contains(reason),
            "{words:?}: {}",
            run.stderr
        );
    };
    refused(&site(""), &[], "in no git repository");
    let tree = committed("");
    refused(&tree, &["--against", "git:nowhere"], "`nowhere` is not a revision");
    refused(&tree, &["--against", "git:"], "must follow");
    refused(&tree, &["--against", "salt:2019"], "3006, 3007 or 3008");
    refused(&tree, &["--against", "HEAD~1"], "git:REV");
    refused(&tree, &["--against", "grains.yaml"], "--out=json");
    refused(&tree, &["--against", "cache"], "no cached pillar");
    refused(&tree, &["--against", "salt:3008", "--salt-version", "3008"], "already");
    refused(&tree, &["web1", "--against", "minion:web1"], "only minion");
    refused(&tree, &["mail*"], "no minion matches");
    refused(&tree, &["--out", "dot"], "markdown");
}
