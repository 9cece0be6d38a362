//! Files that states copy, and files that are deleted.

use std::fs;

use super::{changes, committed, diff, edit, failures};

#[test]
fn files_that_are_copied_as_they_are_count_too() {
    let tree = committed(
        "--- salt/base.sls\n/etc/motd:\n  file.managed:\n    - source: [salt://own/{{ grains.id }}, salt://motd]\n\
         /opt:\n  file.recurse:\n    - source: salt://opt\n    - exclude_pat: '*.bak'\n\
         --- salt/motd\nhello\nthere\n--- salt/own/db1\nown\n--- salt/opt/a\na\n--- salt/opt/logo\nx\n--- salt/unused\nx",
    );
    edit(&tree, "salt/motd", "there", "you");
    edit(&tree, "salt/unused", "x", "y");
    assert_eq!(changes(&diff(&tree, &[])), ["web1,web2 changed /etc/motd @ salt/motd:2"]);
    tree.git(".", &["checkout -q ."]);
    fs::remove_file(tree.path("salt/own/db1")).unwrap();
    fs::rename(tree.path("salt/opt/a"), tree.path("salt/opt/a.bak")).unwrap();
    fs::write(tree.path("salt/opt/logo"), b"\xff").unwrap();
    assert_eq!(
        changes(&diff(&tree, &["db1"])),
        [
            "db1 changed /etc/motd @ salt/own/db1:1",
            "db1 changed /opt/logo @ salt/opt/logo:1",
            "db1 removed /opt/a @ salt/opt/a:1"
        ]
    );
}

#[test]
fn a_source_that_salt_passes_over_hides_no_edit_to_the_next() {
    let tree = committed(
        "--- salt/base.sls\n/m:\n  file.managed: [source: [salt://d//a, salt://d/b]]\n--- salt/d/a\nx\n--- salt/d/b\ny",
    );
    edit(&tree, "salt/d/a", "x", "z");
    assert_eq!(diff(&tree, &[]).status, 0);
    edit(&tree, "salt/d/b", "y", "z");
    assert_eq!(diff(&tree, &[]).status, 1);
}

#[test]
fn a_deleted_file_reaches_whoever_would_have_found_it() {
    let tree = committed(
        "--- pillar/top.sls\nbase:\n  '*': [common]\n  web1: ['extra.*']\n  web2: [{ignore_missing: true}, optional]\n  db1: [db]\n\
         --- pillar/extra/a.sls\na: 1\n--- pillar/extra/b.sls\nb: 1\n--- pillar/optional.sls\nc: 1\n\
         --- pillar/db.sls\nd: 1\n--- pillar/db/init.sls\nd: 2\n\
         --- salt/nginx/nginx.conf\n{% include 'nginx/more' ignore missing %}\n--- salt/nginx/more\nmore",
    );
    for (file, expected) in [
        ("pillar/extra/b.sls", "web1 removed b @ pillar/extra/b.sls:1"),
        ("pillar/optional.sls", "web2 removed c @ pillar/optional.sls:1"),
        ("pillar/db.sls", "db1 changed d @ pillar/db.sls:1"),
        ("salt/nginx/more", "web1,web2 changed /etc/nginx.conf @ salt/nginx/more:1"),
    ] {
        fs::remove_file(tree.path(file)).unwrap();
        let run = diff(&tree, &[]);
        assert_eq!(changes(&run), [expected]);
        assert_eq!(run.json()["compiled_twice"], run.json()["changed"], "{file}");
        tree.git(".", &["checkout -q ."]);
    }
}

#[test]
fn a_deleted_source_fails_the_minions_that_need_it() {
    let tree = committed(
        "--- salt/base.sls\n/etc/motd:\n  file.managed:\n    - source: salt://motd\n--- salt/motd\nhello",
    );
    fs::remove_file(tree.path("salt/motd")).unwrap();
    assert_eq!(
        failures(&diff(&tree, &["db1"])),
        ["db1 after files missing-source @ salt/base.sls:3"]
    );
    assert!(changes(&diff(&tree, &["db1"])).is_empty());
}
