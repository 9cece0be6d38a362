//! States that come, go or move.

use super::{changes, committed, diff, edit};

#[test]
fn only_a_real_change_of_sequence_is_shown() {
    let tree = committed("");
    edit(&tree, "salt/base.sls", "first", "zeroth: test.nop\nfirst");
    assert_eq!(changes(&diff(&tree, &["db1"])), ["db1 added zeroth:test.nop @ salt/base.sls:1"]);
    tree.write(
        "salt/base.sls",
        "first:\n  test.nop:\n    - order: 1\nsecond: test.nop\nthird: test.nop\n",
    );
    assert_eq!(diff(&tree, &[]).status, 0);
    edit(&tree, "salt/base.sls", "order: 1", "order: last");
    let run = diff(&tree, &["db1"]);
    assert_eq!(changes(&run), ["db1 moved first:test.nop @ salt/base.sls:3"]);
    assert_eq!(
        run.json()["groups"][0]["changes"][0]["note"],
        "runs after third:test.nop, not first"
    );
}

#[test]
fn names_come_and_go_one_by_one_and_a_reverse_requisite_shows_on_its_target() {
    let tree = committed(
        "--- salt/base.sls\ntools:\n  pkg.installed:\n    - names: [git, vim]\nother:\n  cmd.run:\n    - name: a",
    );
    edit(&tree, "salt/base.sls", "vim", "zsh");
    edit(&tree, "salt/base.sls", "name: a", "name: b\n    - watch_in: [service: nginx]");
    assert_eq!(
        changes(&diff(&tree, &["web1"])),
        [
            "web1 added tools:pkg.installed:zsh @ salt/base.sls:3",
            "web1 changed other:cmd.run:name @ salt/base.sls:6",
            "web1 added other:cmd.run:watch_in @ salt/base.sls:7",
            "web1 added nginx:service.running:watch @ salt/base.sls:7",
            "web1 removed tools:pkg.installed:vim @ salt/base.sls:3",
        ]
    );
}

#[test]
fn calls_with_the_same_name_keep_their_partners_when_another_state_shifts_them() {
    let tree =
        committed("--- salt/base.sls\nboth: {test.nop: [names: [p: [user: a], p: [user: b]]]}\n");
    edit(&tree, "salt/base.sls", "both", "new: test.nop\nboth");
    let run = diff(&tree, &["db1", "--salt-version", "3006"]);
    assert_eq!(changes(&run), ["db1 added new:test.nop @ salt/base.sls:1"]);
}
