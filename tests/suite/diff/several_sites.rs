//! Without a target, every site of the repository is compared.

use std::fs;

use super::coverage::not_compared;
use super::{changes, commit, diff, edit};
use crate::support::Tree;

fn two_sites() -> Tree {
    let tree = Tree::new(
        "--- one/salt/top.sls\nbase: {web1: [a, b]}\n--- one/salt/a.sls\na: test.nop\n\
         --- one/salt/b.sls\nb: test.nop\n\
         --- two/salt/top.sls\nbase: {web1: [c]}\n--- two/salt/c.sls\nc: test.nop\n\
         --- two/.saltscope.yaml\nsecrets: [pillar/p.sls]\n\
         --- two/pillar/top.sls\nbase: {web1: [p]}\n--- two/pillar/p.sls\ndoor: red",
    );
    commit(&tree, ".");
    tree
}

#[test]
fn an_edit_in_any_site_is_a_change() {
    let tree = two_sites();
    let run = tree.run(&["diff"]);
    assert!(run.stdout.ends_with("No change on 2 minions in 2 sites\n"), "{}", run.stdout);
    assert_eq!((run.status, &*run.stderr), (0, ""));
    edit(&tree, "one/salt/a.sls", "nop", "succeed_with_changes");
    edit(&tree, "two/salt/c.sls", "c:", "c: test.nop\nd:");
    let mut found = changes(&diff(&tree, &[]));
    assert_eq!(found.iter().filter(|change| change.starts_with("web1 (in ")).count(), 1);
    found.retain(|change| change.ends_with(" added d:test.nop @ two/salt/c.sls:2"));
    assert_eq!(found.len(), 1);
    assert_eq!(changes(&diff(&tree, &["--site", "one"])).len(), 1);
}

#[test]
fn a_site_that_one_side_lacks_is_not_passed_over() {
    for gone in ["one", "two"] {
        let tree = two_sites();
        fs::remove_dir_all(tree.path(gone)).unwrap();
        let run = tree.run(&["diff"]);
        assert_eq!(run.status, 1, "{}", run.stdout);
        assert!(run.stdout.contains("1 unchanged; 1 site not compared"), "{}", run.stdout);
    }
}

#[test]
fn a_site_within_a_root_accounts_for_its_own_files() {
    let tree = Tree::new(
        "--- top.sls\nbase: {web1: [a]}\n--- a.sls\na: test.nop\n\
         --- lab/salt/top.sls\nbase: {db1: [b]}\n--- lab/salt/b.sls\nb: test.nop",
    );
    commit(&tree, ".");
    edit(&tree, "lab/salt/b.sls", "nop", "succeed_with_changes");
    let run = diff(&tree, &[]);
    assert_eq!((changes(&run).len(), not_compared(&run)), (1, vec![]));
}

#[test]
fn each_site_masks_its_own_failures() {
    let tree = two_sites();
    tree.write("two/pillar/p.sls", "door: zebrafish: [\n");
    let text = tree.run(&["diff"]).stdout;
    assert!(text.contains("two/pillar/p.sls:1") && !text.contains("zebrafish"), "{text}");
}
