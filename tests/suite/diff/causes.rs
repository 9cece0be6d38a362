//! Which edited line a change is traced to.

use serde_json::{Value as Json, json};

use super::{changes, commit, committed, diff, edit, items, minions};

#[test]
fn a_pillar_edit_reaches_states_however_they_read_it() {
    for (files, path) in [
        ("--- salt/top.sls\nbase:\n  'I@ntp:time*': [base]", "first:test.nop"),
        (
            "--- salt/base.sls\na:\n  test.nop: [name: {{ salt['config.get']('ntp') }}]",
            "a:test.nop:name",
        ),
        ("--- salt/base.sls\na:\n  test.nop: [name: {{ opts.pillar.ntp }}]", "a:test.nop:name"),
        ("--- salt/base.sls\na:\n  test.nop: [all: {{ pillar | json }}]", "a:test.nop:all:ntp"),
    ] {
        let tree = committed(files);
        edit(&tree, "pillar/common.sls", "pool", "time");
        let found = changes(&diff(&tree, &["db1"]));
        assert!(found[1].ends_with(&format!(" {path} @ pillar/common.sls:1")), "{found:?}");
    }
}

#[test]
fn the_cause_is_the_edited_line_and_not_the_value() {
    let tree = committed(
        "--- pillar/common.sls\nnginx: {workers: 1}\nntp: a\nsync: false\n\
         --- salt/base.sls\n{% set port = 80 %}\nfirst:\n  test.nop:\n    - port: {{ port + 1 }}\n\
         {% if pillar.sync %}\nsync: test.nop\n{% endif %}\n{% if grains.cpus > 9 %}\nbig: test.nop\n{% endif %}",
    );
    let after = |path, old, new| {
        tree.git(".", &["checkout -q ."]);
        edit(&tree, path, old, new);
        changes(&diff(&tree, &["-L", "web1,db1"]))
    };
    assert_eq!(
        after("salt/base.sls", "80", "90"),
        ["db1,web1 changed first:test.nop:port @ salt/base.sls:1"]
    );
    assert_eq!(after("salt/base.sls", "> 9", "> 4"), ["db1 added big:test.nop @ salt/base.sls:8"]);
    assert_eq!(
        after("pillar/common.sls", "false", "true")[1],
        "db1,web1 added sync:test.nop @ pillar/common.sls:3"
    );
    assert_eq!(
        after("salt/top.sls", "'web*'", "'*1'"),
        [
            "db1 added /etc/nginx.conf:file.managed @ salt/top.sls:4",
            "db1 added nginx:service.running @ salt/top.sls:4",
            "db1 added /etc/nginx.conf @ salt/top.sls:4"
        ]
    );
    assert_eq!(
        after("pillar/web.sls", "  workers: 4\n", "")[0],
        "web1 changed nginx:workers @ pillar/web.sls:3"
    );
    assert_eq!(diff(&tree, &[]).json()["groups"][0]["changes"][0]["side"], "before");
}

#[test]
fn minions_with_the_same_change_to_a_state_each_have_their_own_cause_and_requisites() {
    let tree = committed(
        "--- pillar/top.sls\nbase: {web1: [one], web2: [two], db1: [two]}\n\
         --- pillar/one.sls\nopen: false\n--- pillar/two.sls\n# Shut for now\nopen: false\n\
         --- salt/top.sls\nbase: {'*': [base], db1: [db]}\n\
         --- salt/db.sls\nbackup: {test.nop: [require_in: [test: wall]]}\n\
         --- salt/base.sls\nfirst: test.nop\nsecond: test.nop\nwall:\n  test.nop:\n    - require: [first]\n\
         {% if pillar.open %}\n    - port: 22\n{% endif %}\n",
    );
    edit(&tree, "pillar/one.sls", "false", "true");
    edit(&tree, "pillar/two.sls", "false", "true");
    let of_port = changes(&diff(&tree, &[]))
        .into_iter()
        .filter(|change| change.contains("port"))
        .collect::<Vec<_>>();
    assert_eq!(
        of_port,
        [
            "db1,web2 added wall:test.nop:port @ pillar/two.sls:2",
            "web1 added wall:test.nop:port @ pillar/one.sls:1"
        ]
    );

    commit(&tree, ".");
    edit(&tree, "salt/base.sls", "[first]", "[second]");
    let groups = diff(&tree, &[]).json()["groups"].clone();
    let after = |group: &Json| (minions(group), group["changes"][0]["after"].clone());
    assert_eq!(
        items(&groups).iter().map(after).collect::<Vec<_>>(),
        [
            ("web1,web2".into(), json!(["second"])),
            ("db1".into(), json!(["second", {"test": "backup"}]))
        ]
    );
}
