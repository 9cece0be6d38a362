//! How a site is opened at a revision.

use std::fs;

use serde_json::json;

use super::{changes, commit, committed, diff, edit, site};
use crate::support::Tree;

#[test]
fn settings_grains_and_stubs_come_from_the_revision() {
    let tree = committed(
        "--- .saltscope.yaml\ngrains: grains.yaml\nstubs: stubs.yaml\n--- stubs.yaml\n- {call: cmd.run, returns: a}\n\
         --- pillar/web.sls\ncpus: {{ grains.cpus }}\nhost: {{ salt['cmd.run']('hostname') }}",
    );
    let after = |path, old, new| {
        tree.git(".", &["checkout -q ."]);
        edit(&tree, path, old, new);
        diff(&tree, &[])
    };
    assert_eq!(
        changes(&after("grains.yaml", "cpus: 4", "cpus: 6")),
        ["web2 changed cpus @ grains.yaml:2"]
    );
    assert_eq!(
        changes(&after("stubs.yaml", ": a", ": b")),
        ["web1,web2 changed host @ stubs.yaml:1"]
    );
    assert_eq!(
        changes(&after(".saltscope.yaml", "stubs:", "pillar: {x: 1}\nstubs:")),
        ["db1,web1,web2 added x @ .saltscope.yaml:2"]
    );
    let renamed = after("grains.yaml", "web2", "web3").json();
    assert_eq!(
        (&renamed["unchanged"], &renamed["added"], &renamed["removed"]),
        (&json!(2), &json!(["web3"]), &json!(["web2"]))
    );
}

#[test]
fn a_tree_that_has_moved_is_found_where_it_was() {
    let tree = committed("");
    tree.git(".", &["mv salt states"]);
    tree.git(".", &["commit -qm move"]);
    let run = diff(&tree, &["--against", "git:HEAD~1"]);
    assert_eq!((run.status, &run.json()["unchanged"]), (0, &json!(3)), "{}", run.stdout);
}

#[test]
fn what_git_ignores_and_an_untracked_inventory_are_on_both_sides() {
    let tree = site("--- .gitignore\nprivate/\n--- pillar/private/a.sls\na: 1");
    edit(&tree, "pillar/top.sls", "[common]", "[common, 'private.*']");
    tree.git(".", &["init -q", "add salt pillar .gitignore", "commit -qm first"]);
    let run = diff(&tree, &[]);
    assert_eq!((run.status, &run.json()["compiled_twice"]), (0, &json!(0)), "{}", run.stdout);
}

#[test]
fn each_repository_is_taken_at_the_revision() {
    let tree = site("--- .gitignore\n/pillar\n/salt/vendor\n--- salt/vendor/init.sls\nv: test.nop");
    edit(&tree, "salt/top.sls", "- nginx", "- nginx\n  db1: [vendor]");
    [".", "pillar", "salt/vendor"].iter().rev().for_each(|folder| commit(&tree, folder));
    tree.git(".", &["tag release"]);
    tree.git("pillar", &["tag release"]);
    edit(&tree, "pillar/common.sls", "pool", "time");
    commit(&tree, "pillar");
    edit(&tree, "salt/vendor/init.sls", "v:", "v: test.nop\nw:");
    let state = "db1 added w:test.nop @ salt/vendor/init.sls:2";
    assert_eq!(changes(&diff(&tree, &[])), [state]);
    let run = diff(&tree, &["--against", "git:release"]);
    assert_eq!(changes(&run), ["db1,web1,web2 changed ntp @ pillar/common.sls:1", state]);
    assert!(
        run.stdout.contains("salt/vendor is taken at HEAD, since it has no `release`"),
        "{}",
        run.stdout
    );
}

#[test]
fn a_submodule_is_taken_at_the_commit_that_the_revision_records() {
    let (formula, tree) = (Tree::new("--- vim/init.sls\nvim: pkg.installed"), committed(""));
    commit(&formula, ".");
    tree.git(
        ".",
        &[&format!("submodule -q add {} formulas/vim-formula", formula.path("").display())],
    );
    edit(&tree, "salt/top.sls", "- nginx", "- nginx\n  db1: [vim]");
    assert_eq!(
        changes(&diff(&tree, &[])),
        ["db1 added vim:pkg.installed @ formulas/vim-formula/vim/init.sls:1"]
    );
    commit(&tree, ".");
    edit(&tree, "formulas/vim-formula/vim/init.sls", "installed", "latest");
    commit(&tree, "formulas/vim-formula");
    assert_eq!(
        changes(&diff(&tree, &[])),
        ["db1 changed vim:pkg.latest:fun @ formulas/vim-formula/vim/init.sls:1"]
    );

    tree.git(
        ".",
        &[&format!("update-index --cacheinfo 160000,{},formulas/vim-formula", "1".repeat(40))],
    );
    tree.git(".", &["commit -qm elsewhere"]);
    let run = diff(&tree, &[]);
    assert!(run.status == 2 && run.stderr.contains("lacks the commit"), "{}", run.stderr);
}

#[test]
fn a_formula_without_a_top_file_is_compared_with_its_example_pillar() {
    let tree = Tree::new(
        "--- pillar.example\nport: 1\n--- app/init.sls\na:\n  test.nop:\n    - port: {{ pillar.port }}",
    );
    commit(&tree, ".");
    edit(&tree, "pillar.example", "1", "2");
    assert_eq!(
        changes(&diff(&tree, &[])),
        [
            "example changed port @ pillar.example:1",
            "example changed a:test.nop:port @ pillar.example:1"
        ]
    );
}

#[test]
fn a_file_in_the_place_of_a_link_out_of_the_revision_is_a_change() {
    let (outside, tree) = (Tree::new("--- web.sls\nport: 1"), site(""));
    fs::remove_file(tree.path("pillar/web.sls")).unwrap();
    std::os::unix::fs::symlink(outside.path("web.sls"), tree.path("pillar/web.sls")).unwrap();
    commit(&tree, ".");
    fs::remove_file(tree.path("pillar/web.sls")).unwrap();
    tree.write("pillar/web.sls", "port: 2");
    for (options, kind) in [(&["--trust"][..], "changed"), (&[], "added")] {
        let found = changes(&diff(&tree, options));
        assert!(found.contains(&format!("web1,web2 {kind} port @ pillar/web.sls:1")), "{found:?}");
    }
}

#[cfg(unix)]
#[test]
fn a_revision_cannot_lead_outside_the_checkout() {
    let (outside, tree) =
        (Tree::new("--- web.sls\nleak: from-outside\n--- top.sls\nbase: {'*': [web]}"), site(""));
    fs::remove_file(tree.path("pillar/web.sls")).unwrap();
    std::os::unix::fs::symlink(outside.path("web.sls"), tree.path("pillar/web.sls")).unwrap();
    commit(&tree, ".");
    tree.write(
        ".saltscope.yaml",
        &format!("grains: grains.yaml\npillar_root: {}\n", outside.path("").display()),
    );
    commit(&tree, ".");
    tree.write(".saltscope.yaml", "grains: grains.yaml\n");
    edit(&tree, "pillar/top.sls", "[web]", "[common]");
    let unknown = diff(&tree, &["--against", "git:HEAD~1"]).json()["guesses"].to_string();
    assert!(unknown.contains("the content of web.sls"), "{unknown}");
    for revision in ["git:HEAD", "git:HEAD~1"] {
        assert!(!diff(&tree, &["--against", revision]).stdout.contains("from-outside"));
    }
    assert!(diff(&tree, &["--trust"]).stdout.contains("from-outside"));
}
