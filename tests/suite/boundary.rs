//! Nothing in an untrusted checkout makes saltscope show what is outside it.

use std::os::unix::fs::symlink;

use crate::support::{Tree, run_in};

/// The word `canary` is in the content and the names of what is outside, and nowhere in the
/// checkout.
const SCRATCH: &str = "\
--- out/init.sls\ncanary: {test.nop: []}
--- out/canary.sls\ncanary: {test.nop: []}
--- out/defaults.yaml\ncanary: 1
--- out/top.sls\nbase: {'*': [canary]}
--- out/master\ncanary: 1
--- out/hosts/m/canary\n1
--- out/stack.cfg\ncanary.sls
--- out/pki/minions/canary\n
--- checkout/.git/config\ncanary
--- checkout/salt/top.sls\nbase: {'*': [a]}
--- checkout/salt/a.sls\na: {test.nop: []}
--- checkout/pillar/top.sls\nbase: {'*': [a]}
--- checkout/pillar/a.sls\nkey: 1";

/// Each part is `path: text` or `path -> target`. `OUT` is the folder outside, and `HERE` the
/// checkout.
fn scratch(parts: &[&str]) -> Tree {
    let tree = Tree::new(SCRATCH);
    let top = tree.path("").canonicalize().unwrap();
    for part in parts {
        let part = part.replace("OUT", top.join("out").to_str().unwrap());
        let part = part.replace("HERE", top.join("checkout").to_str().unwrap());
        if let Some((path, target)) = part.split_once(" -> ") {
            let path = format!("checkout/{path}");
            tree.write(&path, "");
            std::fs::remove_file(tree.path(&path)).unwrap();
            symlink(target, tree.path(&path)).unwrap();
        } else {
            let (path, text) = part.split_once(": ").unwrap();
            tree.write(&format!("checkout/{path}"), text);
        }
    }
    tree
}

fn shows_canary(tree: &Tree, options: &[&str]) -> bool {
    ["pillar m", "highstate m", "files m", "check", "minions", "config"].iter().any(|command| {
        let arguments: Vec<_> =
            command.split(' ').chain(["--reveal"]).chain(options.iter().copied()).collect();
        let run = run_in(&tree.path("checkout"), &arguments);
        (run.stdout + &run.stderr).contains("canary")
    })
}

/// With trust the same checkout must show the canary, or else the attempt proves nothing.
fn assert_needs_trust(tree: &Tree, parts: &[&str]) {
    assert!(!shows_canary(tree, &[]), "{parts:?} leads outside");
    assert!(
        shows_canary(tree, &["--trust"]),
        "{parts:?} does not reach the canary even with trust"
    );
}

fn printing(expression: &str) -> String {
    format!("salt/a.sls: a: {{test.nop: [x: {{{{ {expression} | json }}}}]}}")
}

#[test]
fn links() {
    let (link, managed) = (
        "salt/o -> OUT",
        "salt/a.sls: /x: {file.managed: [source: 'salt://o/init.sls', template: jinja]}",
    );
    for parts in [
        &["salt/a.sls -> OUT/init.sls"][..],
        &["pillar/a.sls -> ../../out/init.sls"],
        &[link, "salt/a.sls: include: [o]"],
        &[link, "salt/a.sls: {% include 'o/init.sls' %}"],
        &[link, managed],
        &[link, &printing("salt.cp.list_master()")],
        &[link, &printing("salt.cp.get_file_str('salt://o/init.sls')")],
        &[link, &printing("salt.slsutil.renderer('salt://o/init.sls')")],
        &[link, &printing("salt.defaults.get('o')")],
        &["salt/c -> ../.git/config", &printing("salt.cp.get_file_str('salt://c')")],
        &[".saltscope.yaml -> OUT/master"],
        &["roster -> OUT/init.sls"],
        &["master: file_roots: {base: [salt]}", "master.d/a.conf -> OUT/master"],
    ] {
        assert_needs_trust(&scratch(parts), parts);
    }
}

#[test]
fn a_link_in_a_root_does_not_tell_whether_its_target_exists() {
    let link = "salt/o -> OUT";
    for parts in [
        &["salt/a.sls -> OUT/init.sls"][..],
        &["salt/top.sls -> OUT/top.sls"],
        &["pillar/a.sls -> ../../out/init.sls"],
        &["salt/b.sls: b: test.nop", "salt/a.sls -> OUT/../checkout/salt/b.sls"],
        &["salt/b.sls -> OUT/init.sls", "salt/a.sls -> b.sls"],
        &[link, "salt/a.sls: include: [o]"],
        &[link, "salt/a.sls: {% include 'o/init.sls' ignore missing %}"],
        &[link, "salt/a.sls: /x: {file.managed: [source: 'salt://o/init.sls']}"],
        &[link, "salt/a.sls: /x: {file.managed: [source: 'salt://o']}"],
        &[link, "salt/a.sls: /x: {file.recurse: [source: 'salt://o']}"],
        &[link, &printing("[salt.cp.list_master(), salt.cp.list_master_dirs()]")],
        &[link, &printing("salt.cp.get_file_str('salt://o/init.sls')")],
        &[link, &printing("salt.defaults.get('o')")],
    ] {
        let tree = scratch(parts);
        let outputs = || {
            ["pillar m", "highstate m", "files m", "check", "config"].map(|command| {
                let run = run_in(&tree.path("checkout"), &command.split(' ').collect::<Vec<_>>());
                (run.status, run.stdout, run.stderr)
            })
        };
        let with_target = outputs();
        std::fs::remove_dir_all(tree.path("out")).unwrap();
        assert_eq!(with_target, outputs(), "{parts:?}");
    }
}

#[test]
fn the_copy_of_a_link_out_is_unknown() {
    let tree =
        scratch(&["salt/f -> OUT/master", "salt/a.sls: /x: {file.managed: [source: 'salt://f']}"]);
    let run = run_in(&tree.path("checkout"), &["files", "m"]);
    assert!(run.stdout.contains("<unknown: the content of f>"), "{}", run.stdout);
}

#[test]
fn settings_and_configuration() {
    for parts in [
        &[".saltscope.yaml: pillar_roots: {base: [OUT]}"][..],
        &[".saltscope.yaml: pillar_roots: {base: ['../o*']}"],
        &[".saltscope.yaml: {paths: {/srv/p: OUT}, pillar_roots: {base: [/srv/p]}}"],
        &[".saltscope.yaml: config_dir: ../out"],
        &[".saltscope.yaml: ext_pillar: [file_tree: {root_dir: OUT}]"],
        &[".saltscope.yaml: {pillarenv: base, ext_pillar: [file_tree: {root_dir: ../../out}]}"],
        &[".saltscope.yaml: ext_pillar: [stack: OUT/stack.cfg]"],
        &[".saltscope.yaml: ext_pillar: [stack: HERE/s.cfg]", "s.cfg: ../out/c*.sls"],
        &["Saltfile: salt-ssh: {config_dir: OUT}"],
        &["Saltfile: salt-ssh: {roster_file: OUT/master}"],
        &["master: include: OUT/*.sls\nfile_roots: {base: [salt]}"],
        &["master: pki_dir: OUT/pki\nfile_roots: {base: [salt]}"],
    ] {
        assert_needs_trust(&scratch(parts), parts);
    }
}

#[test]
fn paths_in_templates_never_leave_the_roots() {
    for path in ["../../out/init.sls", "x/../../../out/init.sls", "OUT/init.sls"] {
        for part in [
            format!("salt/a.sls: {{% include '{path}' %}}"),
            format!("salt/a.sls: /x: {{file.managed: [source: 'salt://{path}', template: jinja]}}"),
            printing(&format!("salt.cp.get_file_str('salt://{path}')")),
            printing(&format!("salt.slsutil.renderer('{path}')")),
            printing(&format!("salt.defaults.get('{}')", path.trim_end_matches("/init.sls"))),
        ] {
            assert!(!shows_canary(&scratch(&[&part]), &[]), "{part}");
        }
    }
}

#[test]
fn a_committed_repository_cannot_borrow_from_one_outside() {
    let parts = [
        ".saltscope.yaml: {fileserver_backend: [gitfs], gitfs_remotes: [x], clones: {x: fake}}",
        "fake/HEAD: ref: refs/heads/master\n",
        "fake/commondir: OUT/.git\n",
    ];
    let tree = scratch(&parts);
    tree.git("out", &["init -q -b master", "add .", "commit -qm a"]);
    assert_needs_trust(&tree, &parts);
}

#[test]
fn trust_is_not_given_unasked() {
    let tree = scratch(&["salt/a.sls -> OUT/init.sls"]);
    assert_eq!(run_in(&tree.path("checkout"), &["trust"]).status, 2);
    assert!(!shows_canary(&tree, &[]));
}
