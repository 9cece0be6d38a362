//! External pillar and gitfs in a checkout. tests/live holds them against a real master.

use serde_json::json;

use crate::support::{Run, Tree, place};

const SITE: &str = "--- grains.yaml
web1: {role: web}
--- salt/top.sls
base: {}
--- pillar/top.sls
base: {'*': [main]}
--- pillar/main.sls
port: 1
";

fn run(tree: &Tree, words: &str) -> Run {
    let words = format!("{words} --grains grains.yaml --out json");
    tree.run(&words.split(' ').collect::<Vec<_>>())
}

fn origins(tree: &Tree, key: &str) -> Vec<String> {
    let explained = run(tree, &format!("explain web1 {key}")).json();

    explained["origins"].as_array().unwrap().iter().map(place).collect()
}

fn assert_leaks_only_with_trust(tree: &Tree) {
    let refused = run(tree, "pillar web1");
    assert!(
        !refused.stdout.contains("private") && refused.stderr.contains("outside the checkout"),
        "{}",
        refused.stderr
    );
    assert_eq!(run(tree, "pillar web1 --trust").json()["web1"]["leak"], "private");
}

#[test]
fn sources_merge_in_order_with_their_origins() {
    let tree = Tree::new(&format!(
        "{SITE}--- .saltscope.yaml
paths: {{/srv/stack: stack, /srv/files: files}}
nodegroups: {{webs: 'G@role:web', dbs: 'db*'}}
ext_pillar:
  - stack: /srv/stack/stack.cfg
  - file_tree: {{root_dir: /srv/files}}
  - nodegroups: {{}}
--- stack/stack.cfg
core.yml
{{{{ __grains__.role }}}}/*.yml
--- stack/core.yml
users: [ada]
port: {{{{ pillar.port + 1 }}}}
--- stack/web/a.yml
users: [{{__: merge-first}}, {{{{ stack.port }}}}]
--- files/nodegroups/webs/port
3
--- files/nodegroups/dbs/other
4"
    ));
    assert_eq!(
        run(&tree, "pillar web1").json(),
        json!({"web1": {"port": "3", "users": [2, "ada"], "nodegroups": ["webs"]}})
    );
    assert_eq!(
        origins(&tree, "port"),
        ["pillar/main.sls:1", "stack/core.yml:2", "files/nodegroups/webs/port:1"]
    );
}

#[test]
fn nodegroups_of_file_tree_that_disagree_leave_the_value_unknown() {
    let tree = Tree::new(&format!(
        "{SITE}--- .saltscope.yaml
paths: {{/srv/files: files}}
nodegroups: {{a: 'web*', b: '*'}}
ext_pillar: [file_tree: {{root_dir: /srv/files}}]"
    ));
    for (group, differs) in [("a", "1"), ("b", "2")] {
        for (name, text) in [("differs", differs), ("own", differs), ("same", "3"), (group, "4")] {
            tree.write(&format!("files/nodegroups/{group}/app/{name}"), text);
        }
    }
    tree.write("files/hosts/web1/app/own", "5");
    let unknown = "<unknown: the nodegroup that the master's disk lists last>";
    assert_eq!(
        run(&tree, "pillar web1").json()["web1"]["app"],
        json!({"a": "4", "b": "4", "differs": unknown, "own": "5", "same": "3"})
    );
}

#[test]
fn a_nodegroup_that_tests_pillar_is_in_doubt_until_all_of_that_is_merged() {
    let is_in_doubt = |target: &str, more: &str| {
        let tree = Tree::new(&format!(
            "{SITE}--- .saltscope.yaml\nnodegroups: {{a: '{target}'}}\next_pillar:\n- nodegroups: {{}}\n{more}"
        ));
        run(&tree, "pillar web1").stderr.contains("the pillar in the master's cache")
    };
    assert!(is_in_doubt("I@port:1", "ext_pillar_first: true"));
    assert!(is_in_doubt("I@port:1", "- stack: []"));
    assert!(!is_in_doubt("I@port:1", ""));
    assert!(!is_in_doubt("db* and I@port:1", "ext_pillar_first: true"));
}

#[test]
fn any_other_is_unknown_until_it_is_stubbed_or_switched_off() {
    let settings = "ext_pillar: [{netbox: {url: x}}]\n";
    let tree = Tree::new(&format!(
        "{SITE}--- .saltscope.yaml\n{settings}--- stubs.yaml\n- {{call: ext_pillar.netbox, returns: {{rack: r7}}}}"
    ));
    let unknown = run(&tree, "pillar web1");
    assert!(
        unknown.status == 1 && unknown.stdout.contains("ext_pillar.netbox"),
        "{}",
        unknown.stdout
    );
    assert_eq!(
        run(&tree, "pillar web1 --stubs stubs.yaml").json(),
        json!({"web1": {"port": 1, "rack": "r7"}})
    );
    tree.write(".saltscope.yaml", &format!("{settings}exclude_ext_pillar: [netbox]"));
    assert_eq!(run(&tree, "pillar web1").json(), json!({"web1": {"port": 1}}));
}

#[test]
fn a_checkout_cannot_name_files_outside_itself() {
    let outside = Tree::new(
        "--- hosts/web1/leak\nprivate\n--- stack.cfg\nleak.yml\n--- leak.yml\nleak: private",
    );
    let folder = outside.path("").display().to_string();
    let tree = Tree::new(&format!(
        "{SITE}--- own.cfg\n{folder}leak.yml\n--- .saltscope.yaml
ext_pillar: [{{file_tree: {{root_dir: {folder}}}}}, {{stack: {folder}stack.cfg}}, {{stack: own.cfg}}]"
    ));
    assert_leaks_only_with_trust(&tree);
}

#[test]
fn a_folder_that_poses_as_a_repository_cannot_borrow_one_outside() {
    let outside = Tree::new("--- top.sls\nbase: {'*': [leak]}\n--- leak.sls\nleak: private");
    outside.git("", &["init -b master", "add -A", "commit -m one"]);
    let tree = Tree::new(&format!(
        "{SITE}--- .saltscope.yaml\n{{ext_pillar: [git: [master x]], clones: {{x: posing}}}}
--- posing/HEAD\nref: refs/heads/master\n--- posing/commondir\n{}",
        outside.path(".git").display()
    ));
    assert_leaks_only_with_trust(&tree);
}

#[test]
fn a_mapped_clone_serves_its_work_tree_and_its_other_branches() {
    let settings = "fileserver_backend: [gitfs, roots]
gitfs_remotes: [{'https://git.example.org/site.git': [root: states, mountpoint: vendor]}]
ext_pillar: [{git: [{'master https://git.example.org/site.git': [root: data]}]}]
";
    let tree = Tree::new(&format!(
        "{SITE}--- .saltscope.yaml\n{settings}--- clone/data/top.sls
base: {{'*': [remote]}}
--- clone/data/remote.sls
port: 2
--- clone/states/web.sls
committed: {{test.nop: []}}"
    ));
    let unmapped = run(&tree, "pillar web1");
    assert!(unmapped.status == 1 && unmapped.stderr.contains("`clones:`"), "{}", unmapped.stderr);

    tree.write(
        ".saltscope.yaml",
        &format!("{settings}clones: {{'https://git.example.org/site.git': clone}}"),
    );
    tree.git("clone", &["init -b master", "add -A", "commit -m one", "branch stable"]);
    tree.write("clone/data/remote.sls", "port: 3");
    tree.write("clone/states/web.sls", "edited: {test.nop: []}");
    assert_eq!(run(&tree, "pillar web1").json(), json!({"web1": {"port": 3}}));
    assert_eq!(origins(&tree, "port"), ["pillar/main.sls:1", "clone/data/remote.sls:1"]);
    for (env, id) in [("base", "edited"), ("stable", "committed")] {
        let states = run(&tree, &format!("highstate web1 --sls vendor.web --saltenv {env}"));
        assert_eq!(states.json()["web1"][id]["__env__"], env, "{}", states.stderr);
    }
}

/// In each of its branches, and in the tag `v1`, the pillar key `from` and the only state have that
/// name.
fn site_with_branches(settings: &str) -> Tree {
    let tree = Tree::new(&format!(
        "{SITE}--- .saltscope.yaml\nclones: {{x: clone}}\n{settings}\n--- clone/top.sls\n{{{{ saltenv }}}}: {{'*': [data]}}"
    ));
    tree.git("clone", &["init -b master"]);
    for name in ["master", "dev", "qa1", "v1"] {
        tree.write("clone/data.sls", &format!("from: {name}"));
        tree.write("clone/state.sls", &format!("{name}: test.nop"));
        let naming = if name == "v1" { "tag v1".into() } else { format!("checkout -B {name}") };
        let detach = if name == "master" { "status" } else { "checkout --detach" };
        tree.git("clone", &[detach, "add -A", "commit -m one", &naming]);
    }
    tree.git("clone", &["checkout master"]);
    tree
}

#[test]
fn git_pillar_follows_the_environment() {
    for (options, expected) in [
        ("", [Some("master"), Some("dev"), Some("v1"), None]),
        ("fallback: qa1", ["master", "dev", "v1", "qa1"].map(Some)),
        ("base: qa1", [Some("qa1"), Some("dev"), Some("v1"), None]),
        ("all_saltenvs: dev", [Some("dev"); 4]),
    ] {
        let tree = site_with_branches(&format!("ext_pillar: [git: [{{__env__ x: [{options}]}}]]"));
        tree.git("clone", &["checkout dev"]);
        for (env, wanted) in ["base", "dev", "v1", "other"].into_iter().zip(expected) {
            let answer = run(&tree, &format!("pillar web1 --pillarenv {env}")).json();
            assert_eq!(answer["web1"]["from"].as_str(), wanted, "{options} in {env}: {answer}");
        }
    }
}

#[test]
fn gitfs_maps_references_to_the_environments_that_are_listed() {
    for (options, expected) in [
        ("", "base=master dev=dev qa1=qa1 v1=v1"),
        ("gitfs_saltenv_whitelist: [base, 'qa*', 'v\\d']", "base=master qa1=qa1 v1=v1"),
        ("gitfs_saltenv_whitelist: [de, 'qa*', v1]\ngitfs_saltenv_blacklist: ['.a1']", "v1=v1"),
        ("gitfs_saltenv: [prod: [ref: v1]]", "base=master dev=dev qa1=qa1 prod=v1"),
        (
            "gitfs_saltenv: [prod: [ref: v1]]\ngitfs_disable_saltenv_mapping: true",
            "base=master prod=v1",
        ),
        (
            "gitfs_saltenv: [prod: [ref: gone]]\ngitfs_fallback: dev\ngitfs_ref_types: [branch]",
            "base=master dev=dev qa1=qa1 prod=dev",
        ),
    ] {
        let tree = site_with_branches(&format!(
            "fileserver_backend: [gitfs]\ngitfs_remotes: [x]\n{options}"
        ));
        let served = |env| {
            let answer = run(&tree, &format!("highstate web1 --sls state --saltenv {env}")).json();
            Some(format!("{env}={}", answer["web1"].as_object()?.keys().next()?))
        };
        let found: Vec<_> =
            ["base", "dev", "qa1", "v1", "prod"].into_iter().filter_map(served).collect();
        assert_eq!(found.join(" "), expected, "{options}");
    }
}

/// For each of these environments that serves the SLS, the ID of its state.
fn served_in(tree: &Tree, sls: &str, envs: &str) -> String {
    let served = |env| {
        let answer = run(tree, &format!("highstate web1 --sls {sls} --saltenv {env}")).json();
        Some(format!("{env}={}", answer["web1"].as_object()?.keys().next()?))
    };
    envs.split(' ').filter_map(served).collect::<Vec<_>>().join(" ")
}

#[test]
fn a_remote_serves_the_environments_of_others() {
    for (options, expected) in [
        ("root: ''", "base=master"),
        ("all_saltenvs: dev", "base=dev other=dev"),
        ("fallback: qa1", "base=master other=qa1 disk=qa1"),
        ("fallback: qa1, saltenv_blacklist: 'base, disk'", "other=qa1"),
        ("saltenv: [base: [ref: dev]]", "base=dev"),
    ] {
        let tree = site_with_branches("");
        tree.write("second/unused.sls", "");
        tree.git("second", &["init -b other", "add -A", "commit -m one"]);
        let settings =
            "fileserver_backend: [roots, gitfs]\nfile_roots: {base: [salt], disk: [salt]}";
        let remotes =
            format!("clones: {{x: clone, y: second}}\ngitfs_remotes: [x: [{options}], y]");
        tree.write(".saltscope.yaml", &format!("{settings}\n{remotes}"));
        assert_eq!(served_in(&tree, "state", "base other disk"), expected, "{options}");
    }
}

#[test]
fn references_are_chosen_as_salt_chooses_them() {
    for (options, expected) in [
        ("", "base=master dev=dev qa1=qa1"),
        ("gitfs_ref_types: [tag, branch]", "base=master dev=v1 qa1=qa1"),
        ("gitfs_ref_types: 'tag, branch'", "base=master dev=v1 qa1=qa1"),
        ("gitfs_ref_types: [tag, branch]\ngitfs_provider: gitcli", "base=master dev=dev qa1=qa1"),
        ("gitfs_saltenv: [base: [ref: qa1]]", "base=master dev=dev"),
        ("gitfs_all_saltenvs: qa1", "base=master dev=dev qa1=qa1"),
    ] {
        let tree = site_with_branches(&format!(
            "fileserver_backend: [gitfs]\ngitfs_remotes: [x]\n{options}"
        ));
        tree.git("clone", &["tag dev v1"]);
        assert_eq!(served_in(&tree, "state", "base dev qa1"), expected, "{options}");
    }
}

#[test]
fn a_root_for_any_environment_serves_those_of_gitfs_too() {
    let roots = "file_roots: {__env__: [envs/__env__]}";
    let tree = site_with_branches(&format!(
        "fileserver_backend: [roots, gitfs]\ngitfs_remotes: [x]\n{roots}"
    ));
    tree.write("envs/dev/state.sls", "disk: test.nop");
    assert_eq!(served_in(&tree, "state", "dev qa1"), "dev=disk qa1=qa1");
}

#[test]
fn gitfs_serves_no_submodule_and_no_link_to_a_folder() {
    let tree = Tree::new(&format!(
        "{SITE}--- .saltscope.yaml\nfileserver_backend: [gitfs]\ngitfs_remotes: [x]\nclones: {{x: clone}}
--- clone/real/init.sls\nreal: test.nop\n--- formula/init.sls\nformula: test.nop"
    ));
    std::os::unix::fs::symlink("real", tree.path("clone/linked")).unwrap();
    std::os::unix::fs::symlink("real/init.sls", tree.path("clone/alias.sls")).unwrap();
    tree.git("formula", &["init -b master", "add -A", "commit -m one"]);
    tree.git(
        "clone",
        &[
            "init -b master",
            "submodule add ../formula sub",
            "add -A",
            "commit -m one",
            "branch dev",
        ],
    );
    for (sls, expected) in [
        ("real", "base=real dev=real"),
        ("alias", "base=real dev=real"),
        ("linked", ""),
        ("sub", ""),
    ] {
        assert_eq!(served_in(&tree, sls, "base dev"), expected, "{sls}");
    }
}

#[test]
fn without_an_environment_git_pillar_names_one_after_its_base_branch() {
    let tree = site_with_branches("ext_pillar: [git: [{master x: [env: __env__]}]]");
    tree.write("clone/data.sls", "env: {{ saltenv }}");
    assert_eq!(run(&tree, "pillar web1").json()["web1"]["env"], "master");
    assert_eq!(run(&tree, "pillar web1 --pillarenv dev").json()["web1"]["env"], "dev");
}

#[test]
fn only_the_paths_that_stack_chooses_follow_the_environment() {
    let tree = Tree::new(&format!(
        "{SITE}--- .saltscope.yaml
paths: {{/srv: srv}}
ext_pillar:
  - stack: /srv/__env__/plain.cfg
  - stack: {{'grains:role': {{web: /srv/__env__/chosen.cfg}}}}
  - file_tree: {{root_dir: /srv/__env__}}
--- srv/base/plain.cfg\nplain.yml\n--- srv/base/plain.yml\nplain: replaced
--- srv/base/chosen.cfg\nchosen.yml\n--- srv/base/chosen.yml\nchosen: replaced
--- srv/base/hosts/web1/file\nreplaced
--- srv/__env__/plain.cfg\nplain.yml\n--- srv/__env__/plain.yml\nplain: literal
--- srv/__env__/hosts/web1/file\nliteral"
    ));
    let expected = json!({"port": 1, "plain": "literal", "chosen": "replaced", "file": "literal"});
    assert_eq!(run(&tree, "pillar web1").json()["web1"], expected);
}
